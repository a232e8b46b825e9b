"""The same search, for an outcome that is a measurement."""

from collections.abc import Mapping
from typing import Any, Self

from tfs_toolkit.bayes.inference import Inference
from tfs_toolkit.focused.greedy import GreedySelector
from tfs_toolkit.focused.path import Thresholds
from tfs_toolkit.models.predictor import MeasurementPredictor
from tfs_toolkit.tables.rows import labelled_rows
from tfs_toolkit.tables.table import learn_table
from tfs_toolkit.tables.target import read_measurement


class RegressionSelector(GreedySelector, MeasurementPredictor):
    """Pick, one at a time, the features that tell most about a numeric outcome.

    The outcome is a sum of a line or a small curve for each pick, plus Gaussian noise. The size of
    the noise is estimated again after each pick.

    Parameters
    ----------
    max_features : int or "auto"
        How many to pick. "auto" stops when no candidate is more likely real than not.
    cv : "auto", int, splitter, list of splits, or None
        Where `path_` is measured. "auto" holds out a fifth if there are 2,500 rows or more, and
        otherwise cross-validates the whole search in 5 folds.
    budget, costs, panels, required, categorical, missing_values, missing_flags, curves
        As for `TargetFocusedSelector`.
    shortlist, progress, random_state
        Likewise.

    Attributes
    ----------
    selected_, curved_, candidates_, scores_, ranking_, stop_reason_, notes_, labels_, model_
        As for `TargetFocusedSelector`.
    path_ : DataFrame
        A row per step: feature, and on held-out rows r2, rmse and mae; then elbo, cost and chosen.
    noise_ : float
        The sd of the outcome about the model's prediction, in its own units.

    Examples
    --------
    >>> import tfs_toolkit as tfs
    >>> cars = tfs.datasets.load("cars")
    >>> tfs.RegressionSelector(max_features=2).fit(cars.X, cars.y).selected_
    ['Weight', 'Model_Year']
    """

    def __init__(
        self,
        max_features: int | str = "auto",
        *,
        budget: float | None = None,
        costs: Any = None,
        panels: Mapping | None = None,
        required: Any = None,
        categorical: Any = None,
        missing_values: Any = None,
        missing_flags: bool = True,
        cv: Any = "auto",
        curves: bool = True,
        shortlist: int | str = 3,
        progress: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.max_features = max_features
        self.budget = budget
        self.costs = costs
        self.panels = panels
        self.required = required
        self.categorical = categorical
        self.missing_values = missing_values
        self.missing_flags = missing_flags
        self.cv = cv
        self.curves = curves
        self.shortlist = shortlist
        self.progress = progress
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, counts: Any = None
    ) -> Self:
        """Select features for the numbers y. The rest is as in `TargetFocusedSelector.fit`."""
        self._forget()
        rows = labelled_rows(X, y, sample_weight, groups, self.missing_values, counts)
        target = read_measurement(rows)
        table = learn_table(rows.frame, self.categorical, self.missing_values)
        return self._select(X, rows, table, target, 0, Thresholds())

    def _method(self, models: int) -> dict[str, Any]:
        return {"inference": Inference(likelihood="gaussian", bias_scale=1)}
