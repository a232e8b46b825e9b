"""Target-focused selection as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from tfs_toolkit.bayes.device import Device
from tfs_toolkit.bayes.estimator import BayesianEstimator
from tfs_toolkit.focused.decision import Rule
from tfs_toolkit.focused.greedy import COUNT, GreedySelector
from tfs_toolkit.focused.path import Thresholds
from tfs_toolkit.focused.splits import EQUAL_CLASSES
from tfs_toolkit.models.predictor import RiskPredictor
from tfs_toolkit.tables.target import find_focus

FEWEST_FOCUS_ROWS = 3
_SHARE = Interval(Real, 0, 1, closed="both")


class TargetFocusedSelector(GreedySelector, RiskPredictor, BayesianEstimator):
    """Pick, one at a time, the features that tell most about one class.

    Parameters
    ----------
    focus : class label, optional
        The class of interest. By default, the rarest.
    max_features : int or "auto"
        How many to pick, required ones included. "auto" stops when no candidate is more likely real
        than not.
    budget : float, optional
        The most that the picks may cost.
    min_confidence, max_fp_rate, max_fn_rate : float, optional
        Stop once all of those given hold on the held-out rows. The default threshold moves to
        meet the error rates, if any cut does.
    costs : dict, Series or array, optional
        A price for every column; 1 by default. Candidates rank by gain per added cost, unless
        less thrift gets more for the `budget`.
    panels : dict from a name to a list of columns, optional
        Columns bought together, once, at the price of the dearest.
    required : list of columns, optional
        Picked first, in this order.
    categorical : list of columns, optional
        Columns whose numbers stand for categories.
    missing_values : list, or dict from column to list, optional
        Codes, such as 999, that mean "missing". They apply to y too, which a dict may name.
    missing_flags : bool
        A missing cell counts as its column's mean. Whether the model is also told it was missing.
    cv : "auto", int, splitter, list of splits, or None
        Where `path_` is measured. "auto" holds out a fifth if there are 500 focus rows or more,
        and otherwise cross-validates the whole search in 5 folds. None measures nothing.
    curves : bool
        Let each number enter straight or as a small curve, whichever has more evidence.
    hidden_units : tuple of int
        The width of each hidden layer, such as (16,), for a Bayesian neural network, which can
        find interactions. It is trained by Adam, whatever `optimizer` says. By default, none.
    likelihood : {"categorical", "gaussian"}
        Softmax, or eq. 5. Only the first can give calibrated probabilities.
    bias_scale : float
        The sd of the biases' prior, in a model without hidden layers. The paper's is 1, which
        doubts that any class is rare.
    balance : {"capped", "none", "balanced", "equal"}
        The search's training rows: the larger classes thinned to a few times the focus, all the
        rows, or equal classes, which the final model then has too. A softmax's probabilities are
        moved back to the true class shares, except under "equal", which is the paper's way.
    criterion : {"log_score", "recall", "precision", "f1"}
        A candidate's worth: the log score of "focus or not" on the training rows, or a mean
        over posterior draws on a validation fifth of them (eq. 6-9).
    overlap : bool
        Whether that validation fifth may be trained on too.
    score_weights : three floats
        Eq. 12's weights on the criterion, CovScore and CosScore.
    similarity : {"absolute", "signed"}
        Whether CovScore takes a negative correlation for a likeness, or for a difference.
    threshold : "f1", "argmax", float, or a dict such as {"sensitivity": 0.9}
        `predict` says focus when P(focus) reaches the threshold with the best training F1, when
        it is the largest (eq. 7), or when it reaches the given number. A sensitivity or a
        specificity sets the threshold on the held-out rows.
    n_draws : int
        Posterior draws behind a confidence (l in eq. 9). Thousands of rows get fewer, down to 32.
    shortlist : int or "all"
        How many candidates are refitted at each step, after a screen of them all.
    optimizer : {"newton", "adam"}
        How the layers' posterior is fitted: Newton's method, or reparameterised gradients (eq. 3).
    adam_steps, learning_rate : int, float
        Adam's number of steps for each fit, and its first step size.
    device : {"auto", "cpu", "gpu"}
        Where the layers run. "auto" takes a GPU only if Adam has thousands of models to train.
    xla : "auto" or bool
        Whether to compile Adam's loop with XLA. "auto" does so on a GPU.
    progress : bool
        Show a progress bar once a fit has taken a few seconds.
    random_state : int or None
        Seeds the splits, the training samples and Adam's draws. With any one number, a table gives
        the same picks whatever the order of its rows.

    Attributes
    ----------
    selected_ : list
        Column labels in pick order (positions, for an array).
    curved_ : list
        Those of them that entered as curves.
    path_ : DataFrame
        A row per step: feature, confidence, confidence_sd, f1, fp_rate, fn_rate,
        general_confidence, elbo, cost, chosen (the share of the folds that made the pick too)
        and auc.
    candidates_ : DataFrame
        The candidates refitted at each step, best first, with their gain, evidence, the bar that
        it had to pass, value (eq. 12), added cost, and whether they are curved.
    scores_, ranking_ : ndarray of shape (features,)
        Each pick's gain, and zero for the others. Its step; the others tie after the last step,
        and unusable columns come last.
    stop_reason_ : {"max_features", "evidence", "thresholds", "budget", "exhausted"}
    notes_ : list of str
        What was noticed in the data, such as a likely leak.
    labels_ : dict
        What a report, a card or a calculator calls each pick. It starts from `X.attrs["labels"]`.
    focus_, focus_count_ : the focus class, and its number of rows
    threshold_ : float, or None for "argmax"
    classes_ : ndarray of shape (classes,)
    model_ : Keras model
    device_ : {"cpu", "gpu"}

    Examples
    --------
    >>> import tfs_toolkit as tfs
    >>> data = tfs.datasets.load("breast_cancer")
    >>> selector = tfs.TargetFocusedSelector(focus="malignant", max_features=2, random_state=0)
    >>> selector.fit(data.X, data.y).selected_
    ['worst perimeter', 'worst smoothness']
    """

    _parameter_constraints: ClassVar[dict] = {
        **BayesianEstimator._parameter_constraints,
        **GreedySelector._parameter_constraints,
        "min_confidence": [_SHARE, None],
        "max_fp_rate": [_SHARE, None],
        "max_fn_rate": [_SHARE, None],
        "balance": [StrOptions({"capped", "none", *EQUAL_CLASSES})],
        "criterion": [StrOptions({"log_score", "recall", "precision", "f1"})],
        "overlap": ["boolean"],
        "score_weights": ["array-like"],
        "similarity": [StrOptions({"absolute", "signed"})],
        "threshold": [_SHARE, StrOptions({"f1", "argmax"}), Mapping],
        "n_draws": [COUNT],
    }

    def __init__(
        self,
        focus: Any = None,
        *,
        max_features: int | str = "auto",
        budget: float | None = None,
        min_confidence: float | None = None,
        max_fp_rate: float | None = None,
        max_fn_rate: float | None = None,
        costs: Any = None,
        panels: Mapping | None = None,
        required: Any = None,
        categorical: Any = None,
        missing_values: Any = None,
        missing_flags: bool = True,
        cv: Any = "auto",
        curves: bool = True,
        hidden_units: Sequence[int] = (),
        likelihood: str = "categorical",
        bias_scale: float = 5.0,
        balance: str = "capped",
        criterion: str = "log_score",
        overlap: bool = False,
        score_weights: tuple[float, float, float] = (1.0, 0.0, 0.0),
        similarity: str = "absolute",
        threshold: str | float | Mapping[str, float] = "f1",
        n_draws: int = 300,
        shortlist: int | str = 3,
        optimizer: str = "newton",
        adam_steps: int = 500,
        learning_rate: float = 0.05,
        device: str = "auto",
        xla: bool | str = "auto",
        progress: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.focus = focus
        self.max_features = max_features
        self.budget = budget
        self.min_confidence = min_confidence
        self.max_fp_rate = max_fp_rate
        self.max_fn_rate = max_fn_rate
        self.costs = costs
        self.panels = panels
        self.required = required
        self.categorical = categorical
        self.missing_values = missing_values
        self.missing_flags = missing_flags
        self.cv = cv
        self.curves = curves
        self.hidden_units = hidden_units
        self.likelihood = likelihood
        self.bias_scale = bias_scale
        self.balance = balance
        self.criterion = criterion
        self.overlap = overlap
        self.score_weights = score_weights
        self.similarity = similarity
        self.threshold = threshold
        self.n_draws = n_draws
        self.shortlist = shortlist
        self.optimizer = optimizer
        self.adam_steps = adam_steps
        self.learning_rate = learning_rate
        self.device = device
        self.xla = xla
        self.progress = progress
        self.random_state = random_state

    @classmethod
    def paper(cls, focus: Any = None, **parameters: Any) -> Self:
        """The paper's Algorithm 1, in our most charitable reading. Any parameter can be overridden.

        Its text leaves six choices open. These are the ones, of 48 readings, that come closest to
        what it reports. They are not known to be its authors'.
        """
        stated: dict[str, Any] = {
            "max_features": 30,
            "curves": False,
            "bias_scale": 1.0,
            "balance": "equal",
            "threshold": "argmax",
            "shortlist": "all",
        }
        reading: dict[str, Any] = {
            "criterion": "precision",
            "score_weights": (0.98, 0.01, 0.01),
            "likelihood": "categorical",
            "similarity": "signed",
            "missing_flags": False,
            "overlap": False,
        }
        return cls(focus, **(stated | reading | parameters))

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, counts: Any = None
    ) -> Self:
        """Select features, then fit the final model on them.

        Parameters
        ----------
        X : array, or pandas or polars frame, of shape (rows, features)
        y : class labels, of shape (rows,)
        sample_weight : numbers of shape (rows,), optional
            Relative weights, such as a survey's. Their scale does not matter.
        groups : labels of shape (rows,), optional
            Rows that belong together, such as a patient's visits. No split separates them,
            and evidence and intervals allow for how alike they are.
        counts : whole numbers of shape (rows,), optional
            For a frequency table: how many cases each row stands for.
        """
        rows, table, target = self._start_fit(X, y, sample_weight, counts, groups)
        thresholds = Thresholds(self.min_confidence, self.max_fp_rate, self.max_fn_rate)
        self._check_settings(thresholds)
        self._focus = find_focus(target, self.focus, FEWEST_FOCUS_ROWS)
        self.focus_ = self.classes_.tolist()[self._focus]
        self.focus_count_ = int((target.codes == self._focus).sum())
        self._threshold_is_a_risk = isinstance(self.threshold, Real)
        return self._select(X, rows, table, target, self._focus, thresholds)

    @property
    def _rule(self) -> Rule:
        return Rule.of(self.threshold, self.max_fn_rate, self.max_fp_rate)

    def _method(self, models: int) -> dict[str, Any]:
        adam_steps = self._inference.by_adam * self.adam_steps * models
        return {
            "inference": self._inference,
            "device": Device.choose(self.device, self.xla, adam_steps),
            "balance": self.balance,
            "criterion": self.criterion,
            "overlap": self.overlap,
            "similarity": self.similarity,
            "score_weights": tuple(self.score_weights),
            "n_draws": self.n_draws,
            "rule": self._rule,
        }

    def _check_settings(self, thresholds: Thresholds) -> None:
        weights = tuple(self.score_weights)
        numbers = all(isinstance(weight, Real) and 0 <= weight < np.inf for weight in weights)
        if len(weights) != 3 or not numbers or not any(weights):
            raise ValueError("score_weights must be three numbers, zero or more, and not all zero.")
        if (self._rule.has_rates or thresholds) and self.cv is None:
            raise ValueError("Thresholds are checked on held-out rows, so cv cannot be None.")
