"""What the classifier, the selectors and a saved model share as scikit-learn estimators."""

from collections.abc import Hashable, Sequence
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from tfs_toolkit.bayes.inference import Inference
from tfs_toolkit.bayes.likelihoods import LIKELIHOODS
from tfs_toolkit.bayes.predict import FittedModel
from tfs_toolkit.randomness import generator
from tfs_toolkit.tables.codes import codes_for, is_missing
from tfs_toolkit.tables.estimator import TableEstimator
from tfs_toolkit.tables.new_rows import Reference
from tfs_toolkit.tables.rows import Labelled, as_vector, labelled_rows, read_weights
from tfs_toolkit.tables.table import Table, learn_table
from tfs_toolkit.tables.target import Target, read_target

MOST_HIDDEN_UNITS = 1024


class BayesianModel(TableEstimator):
    """Reads new rows for a `FittedModel`."""

    _model: FittedModel
    _reference: Reference
    _checks_new_rows = True

    def _columns(self, X: Any) -> np.ndarray:
        values, blank = self._read(X)
        return self._model.encoding.encode(values, blank)

    def _read(self, X: Any, features: list[int] | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The values of the model's features, or of some, and which cells are blank."""
        frame = self._frame(X)
        reference = self._reference if features is None else self._reference.take(features)
        values, blank = reference.read(frame)
        if self._checks_new_rows:
            reference.check(values, blank)
        return values, blank

    @property
    def model_(self) -> Any:
        """A Keras model made of `tfp.layers` that holds the posterior, built on first use.

        It takes `encode(X)`, and each call draws new weights and returns logits in the order of
        `classes_`. It is a copy: training it does not change this estimator's predictions.
        """
        check_is_fitted(self)
        return self._model.keras

    @property
    def encoded_names_(self) -> list[str]:
        """What each column of `encode(X)` holds."""
        check_is_fitted(self)
        return self._model.encoding.names()

    def encode(self, X: Any) -> np.ndarray:
        """The centred columns that the model sees, which are the input of `model_`."""
        return self._columns(X)[1:].T


class ClassModel(ClassifierMixin, BayesianModel):
    """Gives the probabilities of classes."""

    def predict_proba(self, X: Any) -> np.ndarray:
        """Class probabilities, averaged over the posterior: (rows, classes), as in `classes_`."""
        columns = self._columns(X)
        return self._model.probabilities(columns)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, on the rows that have a target."""
        called = self.predict(X)
        y = as_vector(y, len(called), "y")
        labelled = ~is_missing(y, self._target_codes(y.name))
        right = called[labelled].astype(object) == y[labelled].to_numpy(object)
        return float(np.average(right, weights=read_weights(sample_weight, len(y))[labelled]))

    def _target_codes(self, name: Hashable) -> Sequence[Any]:
        return codes_for(name, self.missing_values)

    def sample_proba(self, X: Any, n_draws: int = 300, random_state: Any = None) -> np.ndarray:
        """Class probabilities under draws of the weights (eq. 6-7): (draws, rows, classes)."""
        columns = self._columns(X)
        return self._model.sample(columns, n_draws, generator(random_state))


class BayesianEstimator(ClassModel):
    """The settings and the reading of a table that go with fitting a model of classes."""

    _parameter_constraints: ClassVar[dict] = {
        "hidden_units": [tuple, list],
        "likelihood": [StrOptions(set(LIKELIHOODS))],
        "bias_scale": [Interval(Real, 0.1, 100, closed="both")],
        "optimizer": [StrOptions({"newton", "adam"})],
        "adam_steps": [Interval(Integral, 1, None, closed="left")],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "device": [StrOptions({"auto", "cpu", "gpu"})],
        "xla": ["boolean", StrOptions({"auto"})],
        "random_state": ["random_state", np.random.Generator],
    }

    def _start_fit(
        self, X: Any, y: Any, sample_weight: Any, counts: Any, groups: Any = None
    ) -> tuple[Labelled, Table, Target]:
        self._forget()
        are_widths = all(
            isinstance(units, Integral) and int(units) > 0 for units in self.hidden_units
        )
        if not are_widths or sum(self.hidden_units) > MOST_HIDDEN_UNITS:
            raise ValueError(
                "hidden_units must give each hidden layer's width, such as (16,), with at most "
                f"{MOST_HIDDEN_UNITS:,} units in all, but is {self.hidden_units!r}."
            )
        rows = labelled_rows(X, y, sample_weight, groups, self.missing_values, counts)
        target = read_target(rows)
        table = learn_table(rows.frame, self.categorical, self.missing_values)
        self.classes_ = target.classes
        return rows, table, target

    @property
    def _inference(self) -> Inference:
        optimiser = self.optimizer, self.adam_steps, self.learning_rate
        return Inference(
            tuple(map(int, self.hidden_units)), self.likelihood, *optimiser, self.bias_scale
        )
