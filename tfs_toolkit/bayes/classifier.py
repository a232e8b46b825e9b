"""The variational classifier on its own."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tfs_toolkit.bayes.device import Device
from tfs_toolkit.bayes.estimator import BayesianEstimator
from tfs_toolkit.bayes.fitting import fit_model
from tfs_toolkit.display import Display
from tfs_toolkit.randomness import generator
from tfs_toolkit.tables.new_rows import Reference
from tfs_toolkit.tables.quality import column_notes, unusable_columns


class VariationalClassifier(BayesianEstimator):
    """A classifier with N(0, 1) priors on its weights and a mean-field posterior.

    Parameters
    ----------
    hidden_units : tuple of int
        The width of each hidden layer, such as (16,), for a Bayesian neural network. It is
        trained by Adam, whatever `optimizer` says. By default there are none: the model is linear.
    likelihood : {"categorical", "gaussian"}
        Softmax, or the paper's unit-variance Gaussian on one-hot targets (eq. 5). Only the
        first gives calibrated probabilities.
    bias_scale : float
        The sd of the biases' prior, in a model without hidden layers. The paper's is 1, which
        doubts that any class is rare.
    optimizer : {"newton", "adam"}
        Newton's method, or reparameterised gradients (eq. 3). Both maximise the ELBO of the same
        TFP layers.
    adam_steps, learning_rate : int, float
        Adam's number of steps and its first step size.
    categorical : list of column labels, optional
        Columns whose numbers stand for categories.
    missing_values : list, or dict from column label to list, optional
        Codes, such as 999, that mean "missing". They apply to y too, which a dict may name.
    device : {"auto", "cpu", "gpu"}
        Where the layers run. One model seldom repays a GPU, so "auto" is nearly always the CPU.
    xla : "auto" or bool
        Whether to compile Adam's loop with XLA. "auto" does so on a GPU.
    random_state : int, optional
        Seeds Adam's draws. Newton's method is deterministic.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    elbo_ : float
        The ELBO at the end, in nats.
    elbo_trace_ : ndarray
        The ELBO at each iteration. Adam's are one-draw estimates.
    posterior_ : DataFrame
        The mean and standard deviation of each weight, by class and encoded column. With hidden
        layers, by layer, unit and column; the last layer's units are the classes.
    model_ : Keras model
    device_ : str
    notes_ : list of str
        What was noticed in the data.

    Examples
    --------
    >>> import tfs_toolkit as tfs
    >>> data = tfs.datasets.load("breast_cancer")
    >>> X = data.X[["worst radius", "worst texture"]]
    >>> classifier = tfs.VariationalClassifier().fit(X, data.y)
    >>> bool(classifier.elbo_trace_[-1] > classifier.elbo_trace_[0])
    True
    >>> classifier.sample_proba(X, n_draws=50).shape
    (50, 569, 2)
    """

    def __init__(
        self,
        *,
        hidden_units: Sequence[int] = (),
        likelihood: str = "categorical",
        bias_scale: float = 5.0,
        optimizer: str = "newton",
        adam_steps: int = 2000,
        learning_rate: float = 0.05,
        categorical: Any = None,
        missing_values: Any = None,
        device: str = "auto",
        xla: bool | str = "auto",
        random_state: Any = None,
    ) -> None:
        self.hidden_units = hidden_units
        self.likelihood = likelihood
        self.bias_scale = bias_scale
        self.optimizer = optimizer
        self.adam_steps = adam_steps
        self.learning_rate = learning_rate
        self.categorical = categorical
        self.missing_values = missing_values
        self.device = device
        self.xla = xla
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, counts: Any = None) -> Self:
        """Maximise the ELBO on a table X, (rows, features), and its class labels y.

        `sample_weight` is relative. `counts` says how many cases each row stands for.
        """
        _, table, target = self._start_fit(X, y, sample_weight, counts)
        device = Device.choose(self.device, self.xla, self._inference.by_adam * self.adam_steps)
        unusable = unusable_columns(table)
        self.notes_ = [*target.notes, *column_notes(table, unusable)]
        kept = [j for j in range(len(table.labels)) if j not in unusable]
        used = table.take(kept) if unusable else table
        rows, rng = np.arange(len(target.codes)), generator(self.random_state)
        with device.fitting():
            training = (used, rows, target.codes, target.weights)
            model, _ = fit_model(*training, self._inference, device, rng, intervals=False)

        self._model, self.elbo_, self.elbo_trace_ = model, model.elbo, model.trace
        self.device_ = device.name
        self.posterior_ = self._weights_table()
        unlisted = self.posterior_.index.isin(model.encoding.unlisted(used), level="column")
        self._shown, self._reference = self.posterior_[~unlisted], Reference.of(used, None)
        self._remember(X, table.labels, target.about)
        return self

    def _weights_table(self) -> pd.DataFrame:
        hidden = [[f"unit {u + 1}" for u in range(width)] for width in self.hidden_units]
        ends = pairwise([self._model.encoding.names(), *hidden, self.classes_.tolist()])
        names, tables = ["unit" if hidden else "class", "column"], []
        for q, (inputs, units) in zip(self._model.weights.layers, ends, strict=True):
            index = pd.MultiIndex.from_product([units, ["bias", *inputs]], names=names)
            tables.append(pd.DataFrame({"mean": q.mean.ravel(), "sd": q.scale.ravel()}, index))
        return pd.concat(dict(enumerate(tables, 1)), names=["layer"]) if hidden else tables[0]

    def chart(self, kind: str | None = None) -> Any:
        """The posterior's "weights", or the "elbo" at each iteration, as an Altair chart.

        By default it is the weights. With hidden layers there is only the ELBO.
        """
        from tfs_toolkit import charts  # Altair is slow to import

        check_is_fitted(self)
        layered = bool(self._model.posterior.deeper)
        kind = kind or ("elbo" if layered else "weights")
        if kind not in ("weights", "elbo"):
            raise ValueError(f'kind must be "weights" or "elbo", not {kind!r}.')
        if kind == "weights" and layered:
            raise ValueError(
                'With hidden layers no one weight is an effect. Draw "elbo", or see posterior_.'
            )
        if kind == "elbo":
            return charts.trace_chart(self.elbo_trace_, "ELBO")
        return charts.weights_chart(self._shown, "Posterior weights")

    def summary(self) -> str:
        """The ELBO, any notes and the posterior, as text."""
        check_is_fitted(self)
        posterior = self._shown.round(3).to_string(max_rows=60)  # its index names each class once
        return "\n".join([*self._display().lines(), "", posterior])

    def _display(self) -> Display:
        lead = f"ELBO: {self.elbo_:,.1f} nats."
        if len(self._shown) < len(self.posterior_):
            lead += " Levels that are rare, or one of many, are in posterior_ and not shown here."
        return Display([lead], self._shown.round(3).reset_index(), self.chart, self.notes_)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each row."""
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]
