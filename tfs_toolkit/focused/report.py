"""A finished selection, as tables and in words."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tfs_toolkit.display import Display
from tfs_toolkit.focused.heldout import FIGURES, MEASUREMENT_FIGURES
from tfs_toolkit.focused.path import CANDIDATE_FIELDS, Path
from tfs_toolkit.focused.problem import Problem
from tfs_toolkit.focused.substitutes import NOTHING, Swaps
from tfs_toolkit.models.predictor import Predictor
from tfs_toolkit.tables.messages import listing, show

STOP_REASONS = {
    "max_features": "max_features was reached",
    "evidence": "no remaining feature has enough evidence",
    "thresholds": "all the thresholds are met",
    "budget": "the budget buys nothing more of use",
    "exhausted": "no usable feature remains",
}
_CHARTS = ("path", "cost", "step", "effects", "curves")


class Report(Predictor):
    """A selector's results, and how they show themselves."""

    _swaps: Swaps | None

    def _record(self, problem: Problem, path: Path, n_splits: int) -> None:
        labels = pd.Series(problem.table.labels, dtype=object).to_numpy()
        self.selected_ = labels[path.picked].tolist()
        self.curved_ = [self.selected_[step] for step in path.curves.feature]
        measured = problem.outcome.values is not None
        self.stop_reason_, self._n_splits = path.stop_reason, n_splits
        self._has_odds = measured or problem.restores_shares

        steps = pd.RangeIndex(1, len(path.picked) + 1, name="step")
        shared = ["elbo", "cost", "chosen"]
        names = [*MEASUREMENT_FIGURES, *shared] if measured else [*FIGURES, *shared, "auc"]
        figures = path.figures.reindex(columns=names)
        self.path_ = figures.astype(float).set_axis(steps)
        self.path_.insert(0, "feature", labels[path.picked])

        by_field = map(np.concatenate, zip(*path.candidates, strict=True))
        fields = dict(zip(CANDIDATE_FIELDS, by_field, strict=False))  # none, if no step was taken
        self.candidates_ = pd.DataFrame(fields, columns=CANDIDATE_FIELDS)
        self.candidates_["feature"] = labels[self.candidates_["feature"].to_numpy(int)].tolist()
        unit = "nats" if problem.criterion == "log_score" else problem.criterion
        self._step_fields = {"gain": f"Gain ({unit})", "evidence": "Evidence (nats)"}
        panels = problem.prices.has_panels
        if panels or any(problem.score_weights[1:]):  # otherwise it only repeats the gain
            self._step_fields["value"] = "Value (eq. 12)"
        if panels or np.ptp(problem.prices.price):
            self._step_fields["cost"] = "Added cost"
        self.scores_ = np.zeros(len(labels))
        self.scores_[path.picked] = [gains[0] for _, _, gains, *_ in path.candidates[: len(steps)]]

    def _display(self) -> Display:
        if self._n_splits > 1:
            figures = f"Figures come from repeating the whole search in {self._n_splits} splits."
        else:
            figures = (
                "Figures come from held-out rows." if self._n_splits else "No rows were held out."
            )
        sentences = [*self._headline(), self._ending(), *([figures] if self.selected_ else [])]
        path = self.path_.assign(feature=list(map(str, self.selected_))).dropna(axis=1, how="all")
        table = path.round(3).round({"elbo": 1}).reset_index()
        return Display(sentences, table, self.chart, self.notes_)

    def _headline(self) -> list[str]:
        """The last step's figures, if it has any."""
        if not self.selected_ or not self._n_splits:
            return []
        last = self.path_.iloc[-1]
        if "r2" in last:
            return [f"R squared {last['r2']:.3f} and RMSE {last['rmse']:.3g}, on held-out rows."]
        cut = "" if self.threshold_ is None else f" The threshold is {self.threshold_:.3g}."
        return [
            f"AUC {last['auc']:.3f}, sensitivity {1 - last['fn_rate']:.3f} and specificity "
            f"{1 - last['fp_rate']:.3f}, on held-out rows.{cut}"
        ]

    def _ending(self) -> str:
        outcome = f"Outcome: {self._subject}"
        if hasattr(self, "focus_"):
            outcome = f"Focus: {show(self.focus_)} ({self.focus_count_:,} rows)"
        return (
            f"{outcome}. Picked {len(self.selected_)} on the {self.device_.upper()}, "
            f"and stopped because {STOP_REASONS[self.stop_reason_]}."
        )

    def summary(self, table: bool = True) -> str:
        """The main figures, the reason for stopping, any notes and the path, as text."""
        check_is_fitted(self)
        return self._display().text(table)

    def substitutes(self, least: float = 0.5) -> pd.DataFrame:
        """For each pick, the columns that would do nearly as well in its place, best first.

        Parameters
        ----------
        least : float
            The share of a pick's gain that a substitute must keep.

        Returns
        -------
        DataFrame
            feature, substitute, loss (in nats), auc_loss (for classes), kept (the share of the
            pick's gain), overlap (the share of its own gain that the pick already gives),
            by_absence (it works mainly through being missing) and cost (the change in the bill).
            A pick has up to six rows. One with no substitute has a row for going without it, where
            `substitute` is empty.
        """
        check_is_fitted(self)
        if not isinstance(least, Real) or not 0 <= least <= 1:
            raise ValueError(f"least must be from 0 to 1, such as 0.5, but is {show(least)}.")
        losses = ["loss", "auc_loss"] if hasattr(self, "focus_") else ["loss"]
        columns = ["feature", "substitute", *losses, "kept", "overlap", "by_absence", "cost"]
        if self._swaps is None:
            return pd.DataFrame(columns=columns)
        swaps = self._swaps.losses()
        without = swaps["substitute"] == NOTHING
        good = ~without & ((swaps["kept"] >= least) | (swaps["loss"] <= 0))
        swaps = swaps[good | (without & ~good.groupby(swaps["step"]).transform("any"))]
        labels = pd.Series([*self._labels, None], dtype=object).to_numpy()
        names = {"feature": np.take(self._picked, swaps["step"]), "substitute": swaps["substitute"]}
        swaps = swaps.reset_index(drop=True)
        named = {side: pd.Series(labels[j], dtype=object) for side, j in names.items()}
        return swaps.assign(**named)[columns]

    def chart(self, kind: str = "path", step: int = 1) -> Any:
        """An Altair chart, which `tfs.charts.save` writes to a file.

        Parameters
        ----------
        kind : {"path", "cost", "step", "effects", "curves"}
            Confidence, F1 and error rates pick by pick; F1 against cost; the candidates at one
            step; the odds ratios; or the odds along each numeric pick.
        step : int
            For "step", counted from 1.
        """
        from tfs_toolkit import charts  # Altair is slow to import

        check_is_fitted(self)
        if kind in ("path", "cost"):
            draw = charts.path_chart if kind == "path" else charts.cost_chart
            return draw(self.path_, f"Features for {self._subject}")
        if kind == "effects":
            return charts.odds_chart(self.effects(), self._effects_title)
        if kind == "curves":
            if not len(curves := self._checked_effects().curves(0.95)):
                raise ValueError('No pick is a measurement with a curve to draw. Try "effects".')
            return charts.curves_chart(curves, self._effects_title)
        if kind != "step":
            raise ValueError(f"kind must be one of {listing(_CHARTS)}, not {show(kind)}.")
        if not len(contest := self.candidates_[self.candidates_["step"] == step]):
            steps = self.candidates_["step"].nunique()
            raise ValueError(f"There is no step {step}. The search took {steps}.")
        title = f"Step {step}" + ": too little evidence to go on" * (step > len(self.selected_))
        return charts.step_chart(contest, self._step_fields, title)
