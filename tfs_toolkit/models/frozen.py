"""A model that has left its training rows behind: one that was loaded, or recalibrated."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from tfs_toolkit.bayes.predict import Line
from tfs_toolkit.display import Display
from tfs_toolkit.metrics import log_odds
from tfs_toolkit.models import storage
from tfs_toolkit.models.card import Item, Points
from tfs_toolkit.models.predictor import MeasurementPredictor, Origin, Predictor, RiskPredictor
from tfs_toolkit.tables.files import checked_path
from tfs_toolkit.tables.messages import show
from tfs_toolkit.tables.new_rows import Reference
from tfs_toolkit.tables.notes import Note


def load_model(path: str | Path) -> "FrozenRisk | FrozenMeasurement":
    """Open a file that a selector's `save` wrote. Nothing in the file is run.

    Returns
    -------
    model
        It has the selector's `predict`, `predict_proba`, `predict_interval`, `effects`,
        `equation`, `points`, `participants` and `save`, and its `selected_`, `labels_`, `notes_`,
        `classes_`, `focus_` and `threshold_`. It cannot be fitted.
    """
    content = checked_path(path).read_bytes()
    return _from_parts(storage.read(content, str(path)))


def frozen_copy(model: Predictor) -> "FrozenRisk | FrozenMeasurement":
    """What saving the model and loading it would give."""
    return _from_parts(storage.read(model._as_text(all_levels=True).encode(), "The model"))


def _from_parts(parts: dict[str, Any]) -> "FrozenRisk | FrozenMeasurement":
    model = FrozenRisk() if "classes" in parts else FrozenMeasurement()
    model._restore(parts)
    return model


class Frozen(Predictor):
    def _restore(self, parts: dict[str, Any]) -> None:
        """The reverse of `Predictor._parts`."""
        self._effects = storage.effects_from(parts)
        self._model, columns = self._effects.model, self._effects.model.encoding.columns
        self.selected_ = [column.label for column in columns]
        self.labels_ = dict(zip(self.selected_, parts["labels"], strict=True))
        self.notes_ = [Note(*note) for note in parts["notes"]]
        self._origin, self._about = Origin(**parts["origin"]), parts["about"]
        self._procedure, self._has_odds = parts["procedure"], parts["has_odds"]
        self.threshold_ = parts["threshold"]
        reference = parts["reference"] | {"listed": dict(parts["reference"]["listed"])}
        self._reference = Reference(columns, **reference)

        # A table without names gives its columns by position. Only the picks' need a label.
        self._named, self.n_features_in_ = parts["named"], parts["n_features"]
        self._picked, self._labels = (
            parts["positions"],
            [object() for _ in range(parts["n_features"])],
        )
        for j, label in zip(self._picked, self.selected_, strict=True):
            self._labels[j] = label

    def fit(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError("A loaded model is frozen. Test it with validate, or fit a new selector.")

    def __sklearn_clone__(self) -> Self:
        return self

    def __repr__(self) -> str:
        return self.summary()

    def _recalibrate(self, line: Line, note: str, checksum: str) -> None:
        self._model = replace(self._model, line=self._model.line.then(line))
        self._effects = self._effects._replace(model=self._model)
        self._origin.checksums.append(checksum)
        self.notes_.append(note)

    def summary(self) -> str:
        """What it predicts, from which columns, and any notes."""
        return self._display().text()

    def _display(self) -> Display:
        sentences = [f"A frozen model of {self._subject}, fitted to {self._about['Rows']} rows."]
        if self.threshold_ is not None:
            sentences.append(f"It calls {show(self.focus_)} from a risk of {self.threshold_:.3g}.")
        table = pd.DataFrame({"feature": map(str, self.selected_), "label": self.labels_.values()})
        table = table[["feature"]] if table["feature"].equals(table["label"]) else table
        return Display(sentences, table, None, self.notes_)


class FrozenMeasurement(Frozen, MeasurementPredictor):
    """What `load_model` gives for a numeric outcome."""

    def _recalibrate(self, line: Line, note: str, checksum: str) -> None:
        self._model = replace(self._model, noise=self._model.noise / line.slope)  # as it was
        super()._recalibrate(line, note, checksum)


class FrozenRisk(Frozen, RiskPredictor):
    """What `load_model` gives for classes."""

    def _restore(self, parts: dict[str, Any]) -> None:
        super()._restore(parts)
        self.classes_ = pd.Series(list(map(storage.hashable, parts["classes"]))).to_numpy()
        self._focus, self._threshold_is_a_risk = parts["focus"], parts["threshold_is_a_risk"]
        self.focus_ = self.classes_.tolist()[self._focus]
        self._card: Points | str = parts["card"]  # or why there is none
        if isinstance(card := parts["card"], dict):
            self._card = Points(**card)._replace(items=[Item(**item) for item in card["items"]])

    def _points(self) -> Points:
        if isinstance(self._card, str):
            raise ValueError(self._card)
        return self._card

    def _recalibrate(self, line: Line, note: str, checksum: str) -> None:
        super()._recalibrate(line._replace(code=self._focus), note, checksum)
        if (
            self.threshold_ is not None and not self._threshold_is_a_risk
        ):  # the same rows are called
            self.threshold_ = float(expit(line(log_odds(np.array(self.threshold_)))))
        if isinstance(card := self._card, Points):
            per_point = line.slope * card.per_point
            self._card = card._replace(intercept=line(card.intercept), per_point=per_point)
