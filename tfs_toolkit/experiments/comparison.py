"""The result of `compare`: means over splits, and differences paired by split."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from tfs_toolkit.display import Display, Displayed
from tfs_toolkit.metrics import MEASUREMENT_FIGURES
from tfs_toolkit.tables.messages import class_name, listing, show
from tfs_toolkit.tables.table import as_list

METRICS = {
    "average_precision": "Average precision",
    "f1": "F1",
    "confidence": "Confidence in the focus class",
    "confidence_sd": "Posterior sd of P(focus)",
    "general_confidence": "General confidence",
    "fp_rate": "False-positive rate",
    "fn_rate": "False-negative rate",
    "cost": "Cost",
}
MEASUREMENT_METRICS = {name: MEASUREMENT_FIGURES[name] for name in ("r2", "rmse", "mae")} | {
    "cost": "Cost"
}
JUDGE_NAMES = {"bayes": "the default model", "trees": "boosted trees", "paper": "the paper's model"}


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    """How each method's first k picks did on test rows.

    Wherever a judge, a method or a metric is left unnamed, the first is meant. The first metric is
    average precision, or for a measurement r2.

    Attributes
    ----------
    runs : DataFrame
        A row for each split, judge, method and number of features, with the newest pick and
        every metric.
    focus : the class of interest, or None for a measurement
    test_share : float
        The share of a split's rows that it tests on.
    notes : list of str
    """

    runs: pd.DataFrame
    focus: Any
    test_share: float
    notes: list[str]
    _about: dict[str, str] = field(default_factory=dict)
    _known_labels: dict[Any, str] = field(default_factory=dict)

    @property
    def metrics(self) -> dict[str, str]:
        """The metrics that `runs` holds, with their names in words."""
        return MEASUREMENT_METRICS if self.focus is None else METRICS

    @property
    def _subject(self) -> str:
        if self.focus is None:
            return self._about.get("Target", "the outcome")
        return class_name(self.focus, self._about)

    @property
    def methods(self) -> list[str]:
        return self.runs["method"].unique().tolist()

    @property
    def judges(self) -> list[str]:
        return self.runs["judge"].unique().tolist()

    def to_frame(self) -> pd.DataFrame:
        """A row for each judge, method, number of features and metric.

        Its columns are the `mean` over `splits`, its standard error `se`, and a 95% interval.
        """
        keys = ["judge", "method", "features"]
        long = self._even.melt(keys, list(self.metrics), "metric").dropna()
        return self._spread(long.groupby([*keys, "metric"], sort=False)["value"]).reset_index()

    def table(self, metric: str | None = None, judge: str | None = None) -> pd.DataFrame:
        """A metric's mean, with a row for each number of features and a column for each method."""
        means = self._values(metric, judge).groupby(["features", "method"]).mean().unstack()
        return means.reindex(columns=[name for name in self.methods if name in means])

    def differences(
        self,
        metric: str | None = None,
        method: str | None = None,
        *,
        features: int | Iterable[int] | None = None,
        rival_features: int | Iterable[int] | None = None,
        judge: str | None = None,
    ) -> pd.DataFrame:
        """How far one method is above each rival, on the same test rows.

        Parameters
        ----------
        features : int or range, optional
            The numbers of features to average over. By default, all that both were judged at.
        rival_features : int or range, optional
            The same for the rivals, if it differs: `features=5, rival_features=10`.

        Returns
        -------
        DataFrame
            A row for each rival, with the columns of `to_frame`.
        """
        values = self._values(metric, judge).unstack("method")  # (split and features, method)
        method = _one_of(method, self.methods, "method")
        rivals = values.reindex(columns=[name for name in self.methods if name != method])
        if rival_features is None:
            gaps = _mean_over(rivals.rsub(values[method], axis=0), features)
        else:
            own = _mean_over(values[method], features)
            gaps = _mean_over(rivals, rival_features).rsub(own, axis=0)
        return self._spread(gaps.melt(var_name="rival").groupby("rival", sort=False)["value"])

    def picks(self, features: int | None = None) -> pd.DataFrame:
        """The share of splits in which each feature is among a method's first `features`."""
        runs = self.runs[self.runs["judge"] == self.judges[0]]
        runs = runs[runs["features"] <= (features or np.inf)]
        picked = runs.explode("added").groupby(["added", "method"])["split"].nunique()
        shares = picked.unstack(fill_value=0).reindex(columns=self.methods, fill_value=0)
        order = np.argsort(-shares.sum(axis=1).to_numpy(), kind="stable")
        return shares.iloc[order].rename_axis("feature") / self.runs["split"].nunique()

    def chart(self, metric: str | None = None, judge: str | None = None) -> Any:
        """A metric against the number of features, for each method, as an Altair chart."""
        from tfs_toolkit.charts import methods_chart  # Altair is slow to import

        judge = _one_of(judge, self.judges, "judge")
        by_size = self._values(metric, judge).groupby(["method", "features"], sort=False)
        return methods_chart(
            self._spread(by_size).rename(columns={"se": "band"}).reset_index(),
            self.metrics[_one_of(metric, list(self.metrics), "metric")],
            title=f"{'Predicting' if self.focus is None else 'Finding'} {self._subject}",
            subtitle=f"Test rows, judged by {JUDGE_NAMES[judge]}. Bands are one standard error.",
        )

    def _display(self) -> Display:
        lead = f"Focus: {show(self.focus)}. Average precision"
        lead = f"Outcome: {self._subject}. R squared" if self.focus is None else lead
        sentences = [
            f"{lead} on test rows, as a mean of "
            f"{self.runs['split'].nunique()} splits, judged by {JUDGE_NAMES[self.judges[0]]}.",
            f"The last column is how far {self.methods[0]} is ahead, averaged over all numbers "
            "of features, with its paired standard error.",
        ]
        return Display(sentences, self._overview(), self.chart, self.notes)

    def _overview(self) -> pd.DataFrame:
        table = self.table()
        sizes = {1, 3, 5, 10, 20, *(table[name].last_valid_index() for name in table)}
        table = table[table.index.isin(sizes)].T.map("{:.3f}".format, na_action="ignore")
        lead = {row.Index: f"{row.mean:+.3f} ({row.se:.3f})" for row in self._leads()}
        table = table.rename(columns="with {}".format).assign(lead=pd.Series(lead, dtype=object))
        return table.fillna("").rename_axis(columns=None).reset_index()

    def _leads(self) -> Iterable[Any]:
        return self.differences().dropna(subset="mean").itertuples()

    @cached_property
    def _even(self) -> pd.DataFrame:
        """The runs, with every split at every size that is shown.

        A method may stop early in some splits, as under a budget. A mean of only those that went
        on would flatter it, so the others keep their last figures.
        """
        keys = ["judge", "method"]
        last = self.runs.groupby([*keys, "split"], sort=False).tail(1)
        later = last.merge(
            self.runs[[*keys, "features"]].drop_duplicates(), on=keys, suffixes=("_last", "")
        )
        later = later.query("features > features_last").drop(columns="features_last")
        runs = pd.concat([self.runs, later], ignore_index=True)
        splits = runs.groupby([*keys, "features"])["split"].transform("size")
        return runs[splits == runs.groupby(keys)["split"].transform("nunique")]

    def _values(self, metric: str | None, judge: str | None) -> pd.Series:
        metric, judge = (
            _one_of(metric, list(self.metrics), "metric"),
            _one_of(judge, self.judges, "judge"),
        )
        runs = self._even[self._even["judge"] == judge]
        if runs[metric].isna().all():
            raise ValueError(f"{metric} needs a posterior, which {JUDGE_NAMES[judge]} lack.")
        return runs.set_index(["split", "features", "method"])[metric]

    def _spread(self, groups: Any) -> pd.DataFrame:
        """`se` is the plain standard error over splits. But splits share training rows, so for the
        interval it is widened as in Nadeau and Bengio (2003), Machine Learning 52, 239-281.
        """
        found = groups.agg(mean="mean", se="sem", splits="count")
        overlap = 1 + found["splits"] * self.test_share / (1 - self.test_share)
        half = stats.t.ppf(0.975, found["splits"] - 1) * found["se"] * np.sqrt(overlap)
        found = found.assign(low=found["mean"] - half, high=found["mean"] + half)
        return found[["mean", "se", "low", "high", "splits"]]


def _one_of(name: str | None, names: list[str], argument: str) -> str:
    if name is not None and name not in names:
        raise ValueError(f"{argument} must be one of {listing(names, 20)}, not {show(name)}.")
    return names[0] if name is None else name


def _mean_over(values: Any, features: Any) -> Any:
    """For each split, the mean over some numbers of features."""
    if features is not None:
        sizes = values.index.get_level_values("features")
        if absent := sorted(set(features := as_list(features)) - set(sizes)):
            raise ValueError(f"This judge has no figures for {listing(absent)} features.")
        values = values[sizes.isin(features)]
    return values.groupby("split").mean()
