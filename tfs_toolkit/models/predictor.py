"""What a fitted selector and a loaded model both do."""

from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from tfs_toolkit.bayes.estimator import BayesianModel, ClassModel
from tfs_toolkit.models import equation, participants, storage
from tfs_toolkit.models.card import Card, Points
from tfs_toolkit.models.effects import Effects
from tfs_toolkit.models.participants import Fact
from tfs_toolkit.models.points import Patients, whole_points
from tfs_toolkit.saving import written_whole
from tfs_toolkit.tables.checksum import digest
from tfs_toolkit.tables.messages import class_name
from tfs_toolkit.tables.rows import labelled_rows


class Origin(NamedTuple):
    """Where a model came from."""

    checksums: list[str]  # of its picks and its target, in the rows that it has been fitted to
    settings: dict[str, str]  # the selector's, in words
    target_codes: list[str]  # that mean a missing outcome
    participants: list[Fact]


class Predictor(BayesianModel):
    """A model of some picks."""

    selected_: list[Any]
    labels_: dict[Any, str]
    notes_: list[str]
    threshold_: float | None
    _effects: Effects
    _origin: Origin
    _has_odds: bool  # whether its probabilities are those of the user's rows

    def _target_codes(self, name: Hashable) -> Sequence[Any]:
        return self._origin.target_codes

    @property
    def _subject(self) -> str:
        """What is predicted, for a title."""
        return self._about.get("Target", "the outcome")

    @property
    def _effects_title(self) -> str:
        return (
            f"The odds of {self._subject}"
            if hasattr(self, "focus_")
            else f"Effects on {self._subject}"
        )

    @property
    def _identity(self) -> str:
        """The same for any two models that predict alike."""
        weights = [layer.mean.tolist() for layer in self._model.posterior.layers]
        return digest((weights, self._model.line, self.threshold_))

    def effects(
        self, per: Mapping | None = None, level: float = 0.95, all_levels: bool = False
    ) -> pd.DataFrame:
        """Odds ratios of the focus class, in the features' own units, with credible intervals.

        Each is adjusted for the other picks. The intervals are conditional on the selection, which
        favours effects that happened to look large.

        Parameters
        ----------
        per : dict from a column to a number, optional
            The step of a straight numeric pick. By default, a round number near its sd.
        level : float
            The intervals' credible level.
        all_levels : bool
            List the levels of a category that has more than ten. By default it gets one row that
            names none, since they may be patients' names.

        Returns
        -------
        DataFrame
            feature, contrast, odds_ratio, low, high. For a measurement, `difference` takes the
            place of the odds ratio. A level of under 5 patients is left out.
        """
        check_level(level)
        return self._checked_effects().table(per or {}, level, all_levels)

    def _checked_effects(self) -> Effects:
        check_is_fitted(self)
        if not self._has_odds:
            raise ValueError(
                'With likelihood="gaussian" or balance="equal" the probabilities are not those of '
                'your rows, so there are no odds ratios or risks. Use "categorical" and "balanced".'
            )
        return self._effects

    def equation(self, all_levels: bool = False) -> pd.DataFrame:
        """The whole model, as a table of terms in the columns' own units.

        A row of data meets one term for each pick, and the constant. With d = its value - `origin`,
        each term adds `score + slope d` to the log odds, or to a measurement's prediction, and
        `var0 + var1 d + var2 d^2` to the variance of those log odds.

        Parameters
        ----------
        all_levels : bool
            Name every level of a category. By default, one that may be a patient's is hidden.

        Returns
        -------
        DataFrame
            feature, when, level, low, high, origin, score, slope, and for classes var0, var1 and
            var2. With more than two classes, each `class` has terms of its own.
        """
        check_is_fitted(self)
        return equation.as_frame(self._effects, getattr(self, "classes_", None), all_levels)

    def participants(self) -> pd.DataFrame:
        """Each pick's values in the training rows, as in a paper's first table."""
        check_is_fitted(self)
        return participants.as_frame(self.selected_, {"training": self._origin.participants})

    def save(self, path: str | Path, all_levels: bool = False) -> Path:
        """Write one JSON file that `tfs.load_model` opens. It holds no rows and no code.

        Parameters
        ----------
        path : str or Path
            A file already there is replaced. Missing folders are made.
        all_levels : bool
            Name every level of a category. By default, one that may be a patient's is stored as
            a hash, which predicts just the same.

        Returns
        -------
        Path
            The file written.
        """
        check_is_fitted(self)
        text = self._as_text(all_levels)
        with written_whole(path) as draft:
            draft.write_text(text, encoding="utf-8")
        return Path(path).expanduser()

    def _as_text(self, all_levels: bool = False) -> str:
        return storage.as_text(self._parts() | storage.model_parts(self._effects, all_levels))

    def _parts(self) -> dict[str, Any]:
        """All that is saved beside the model itself."""
        reference = self._reference._asdict() | {"listed": list(self._reference.listed.items())}
        del reference["columns"]
        return {
            "about": self._about,
            "labels": [self.labels_[name] for name in self.selected_],
            "notes": [(note, getattr(note, "kind", "other")) for note in self.notes_],
            "threshold": self.threshold_,
            "origin": self._origin,
            "procedure": self._procedure,
            "has_odds": self._has_odds,
            "named": self._named,
            "n_features": self.n_features_in_,
            "positions": self._picked,
            "reference": reference,
        }


class RiskPredictor(Predictor, ClassModel):
    """A model of classes, one of which is the focus."""

    focus_: Any
    _focus: int
    _threshold_is_a_risk: bool  # as the user's own number is, and a cut found on some rows is not
    _patients: Patients

    @property
    def _subject(self) -> str:
        return class_name(self.focus_, self._about)

    def predict(self, X: Any) -> np.ndarray:
        """The focus class where P(focus) reaches `threshold_`, else the likeliest other class."""
        return self._called(self.predict_proba(X))

    def _called(self, probabilities: np.ndarray) -> np.ndarray:
        if self.threshold_ is not None:
            called, probabilities = probabilities[:, self._focus] >= self.threshold_, +probabilities
            probabilities[:, self._focus] = np.where(called, np.inf, -np.inf)
        return self.classes_[probabilities.argmax(axis=1)]

    def predict_interval(self, X: Any, level: float = 0.95) -> np.ndarray:
        """The lower and upper ends of a credible interval of P(focus): (rows, 2).

        It is conditional on the selection: it does not allow for other picks having been possible.
        """
        check_level(level)
        columns = self._columns(X)
        return self._model.interval(columns, self._focus, level)

    def points(self, all_levels: bool = False) -> Card:
        """The model as a card of whole points, with a table of risks.

        It is about the coarsest card that keeps the model's AUC. A model that no card can follow
        to within 0.01, such as one with hidden layers, raises a ValueError that says so.

        Parameters
        ----------
        all_levels : bool
            Allow a category of more than ten levels, which the card must name.
        """
        check_is_fitted(self)
        return Card(self._points(), self, all_levels)

    def _points(self) -> Points:
        return whole_points(self._checked_effects(), self._patients)

    def _parts(self) -> dict[str, Any]:
        """The card needs training rows, so it is made now."""
        try:
            card: Points | str = self._points()
        except ValueError as reason:
            card = str(reason)
        return super()._parts() | {
            "classes": list(self.classes_),
            "threshold_is_a_risk": self._threshold_is_a_risk,
            "card": card,
        }


class MeasurementPredictor(RegressorMixin, Predictor):
    """A model of a numeric outcome."""

    @property
    def noise_(self) -> float:
        check_is_fitted(self)
        return self._model.noise * self._model.line.slope

    def predict(self, X: Any) -> np.ndarray:
        """Each row's expected outcome."""
        columns = self._columns(X)
        return self._model.means(columns)

    def predict_interval(self, X: Any, level: float = 0.95) -> np.ndarray:
        """The lower and upper ends of an interval for each row's own outcome: (rows, 2).

        It allows for the noise, taken to be normal and alike in all rows, and for the weights.
        """
        check_level(level)
        columns = self._columns(X)
        reach = ndtri(0.5 + level / 2) * self._model.predictive_sd(columns)
        return self._model.means(columns)[:, None] + np.outer(reach, [-1, 1])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R squared, on the rows that have a target."""
        predicted = self.predict(X)
        rows = labelled_rows(X, y, sample_weight, None, self._origin.target_codes)
        return float(
            r2_score(rows.y.astype(float), predicted[rows.lines], sample_weight=rows.weights)
        )

    def points(self, all_levels: bool = False) -> Card:
        """A measurement has no card of risks, so this raises a ValueError."""
        raise ValueError(
            "A card of points gives a risk, and a measurement has none. See equation()."
        )


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.95, but is {level}.")
