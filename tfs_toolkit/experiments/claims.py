"""The paper's claims, each as a few checks that the results pass or fail.

A claim is reproduced if it passes all of its checks, partly if at least half, and otherwise not.
"Ahead" and "behind" mean by more than one paired standard error.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from tfs_toolkit.experiments.comparison import Comparison

BASELINES = ("mi", "mrmr_miq", "mrmr_mid", "lasso", "extra_trees")  # the paper's
EARLY = range(1, 11)  # "sooner" is averaged over these numbers of features
Checks = tuple[list[bool], str]  # and the evidence, in words


class Side(NamedTuple):
    """One of our methods on one dataset, under the judge that goes with it."""

    comparison: Comparison
    method: str
    judge: str

    def curves(self, metric: str) -> pd.DataFrame:
        return self.comparison.table(metric, self.judge)

    def leads(self, metric: str, features: range | None = None) -> pd.DataFrame:
        found = self.comparison.differences(
            metric, self.method, features=features, judge=self.judge
        )
        return found.loc[list(BASELINES)]


def stands(
    side: Side,
    metric: str,
    how: str = "ahead of",
    features: range | None = None,
    rivals: Iterable[str] = BASELINES,
) -> Checks:
    """One check for each rival."""
    leads = side.leads(metric, features).loc[list(rivals)]
    lead, se = leads["mean"], leads["se"]
    passed = {"ahead of": lead > se, "not behind": lead >= -se, "behind": lead < -se}[how]
    counts = f"ahead of {(lead > se).sum()} and behind {(lead < -se).sum()} of {len(lead)}"
    return list(passed), f"{counts}; leads {_span(lead)}"


def errors_fall_sooner(side: Side) -> Checks:
    """Against the three baselines of Figure 6, in each rate."""
    passed, evidence = [], []
    for rate, name in [("fp_rate", "FP"), ("fn_rate", "FN")]:
        lower, _ = stands(side, rate, "behind", EARLY, ["mrmr_miq", "lasso", "extra_trees"])
        passed += lower
        evidence.append(f"{name} rate lower than {sum(lower)} of {len(lower)}")
    return passed, "; ".join(evidence)


def errors_fall_steadily(side: Side) -> Checks:
    """FP ends lower and never jumps by 0.02. FN is always under a quarter."""
    fp, fn = (side.curves(rate)[side.method] for rate in ("fp_rate", "fn_rate"))
    passed = [fp.iloc[-1] < fp.iloc[0] and fp.diff().max() < 0.02, fn.max() < 0.25]
    return passed, (
        f"FP from {fp.iloc[0]:.2f} to {fp.iloc[-1]:.2f}, largest rise {fp.diff().max():.3f}; "
        f"FN {fn.min():.2f} to {fn.max():.2f}"
    )


def all_do_well(side: Side) -> Checks:
    """Each method's F1 passes 0.9 with 10 features."""
    f1 = side.curves("f1").loc[EARLY[-1], [side.method, *BASELINES]]
    return list(f1 > 0.9), f"F1 with {EARLY[-1]} features is {f1.min():.2f} to {f1.max():.2f}"


def focus_is_hard(side: Side) -> Checks:
    """Under each baseline, the focus's confidence is below the mean over classes."""
    gap = (side.curves("confidence") - side.curves("general_confidence"))[list(BASELINES)].mean()
    return list(gap < 0), f"focus less general confidence: {_span(gap)}"


def only_ours_rises(side: Side) -> Checks:
    """From the first feature to the last, ours gains 0.05 in confidence, and no baseline does."""
    confidence = side.curves("confidence")
    rise = confidence.iloc[-1] - confidence.iloc[0]
    ours, theirs = rise[side.method], rise[list(BASELINES)]
    return list((theirs < 0.05) & (ours >= 0.05)), f"ours {ours:+.3f}; baselines {_span(theirs)}"


_better_f1 = partial(stands, metric="f1")
_confident_sooner = partial(stands, metric="confidence", features=EARLY)
CLAIMS: list[tuple[str, str, Callable[[Side], Checks]]] = [
    (
        "breast_cancer",
        "Confidence is on a par with MI and Extra Trees (Figure 1)",
        partial(stands, metric="confidence", how="not behind", rivals=["mi", "extra_trees"]),
    ),
    ("breast_cancer", "F1 is better (Table 2)", _better_f1),
    ("breast_cancer", "Every method does well", all_do_well),
    ("satlog", "Confidence comes sooner (Figure 2)", _confident_sooner),
    ("satlog", "F1 is better (Table 2)", _better_f1),
    ("satlog", "The baselines find the focus class hard", focus_is_hard),
    ("satlog", "FP falls steadily, and FN stays low (Figure 3)", errors_fall_steadily),
    ("nhanes_diabetes", "F1 is better (Table 3)", _better_f1),
    ("nhanes_diabetes", "FP and FN fall sooner (Figure 6)", errors_fall_sooner),
    (
        "nhanes_diabetes",
        "The baselines are confident sooner (Figure 5)",
        partial(_confident_sooner, how="behind"),
    ),
    ("nhanes_heart", "F1 is better (Table 3)", _better_f1),
    ("nhanes_heart", "Confidence comes sooner (Figure 4)", _confident_sooner),
    ("nhanes_heart", "Confidence rises, and the baselines' does not (Figure 4)", only_ours_rises),
]
_ACROSS = {
    "F1 is behind no baseline, on any dataset": "f1",
    "General confidence is behind no baseline, on any dataset": "general_confidence",
}
_SIDES = {"preset": ("paper", "paper"), "default": ("default", "bayes")}  # method and judge


def check_claims(comparisons: dict[str, Comparison], timing: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim that these datasets bear on."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for column, (method, judge) in _SIDES.items():
        sides = {name: Side(found, method, judge) for name, found in comparisons.items()}
        checked = {(n, claim): check(sides[n]) for n, claim, check in CLAIMS if n in sides}
        if {name for name, _, _ in CLAIMS} <= set(sides):
            for claim, metric in _ACROSS.items():
                checked["all four", claim] = _never_behind(sides, metric)
        checked["largest", "Time grows polynomially"] = _growth(timing[timing["method"] == method])
        for key, (passed, evidence) in checked.items():
            share = np.mean(passed)
            verdict = "reproduced" if share == 1 else "partly" if share >= 0.5 else "not"
            rows.setdefault(key, {}).update({column: verdict, f"{column}_evidence": evidence})
    return pd.DataFrame(rows).T.rename_axis(["dataset", "claim"]).reset_index()


def _never_behind(sides: dict[str, Side], metric: str) -> Checks:
    """One check for each of the paper's datasets."""
    names = list(dict.fromkeys(name for name, _, _ in CLAIMS))
    behind = [name for name in names if not all(stands(sides[name], metric, "not behind")[0])]
    return [name not in behind for name in names], f"behind on {len(behind)} of {len(names)}"


def _growth(timing: pd.DataFrame) -> Checks:
    """On logarithmic axes, time rises no faster than the square of the rows, or of the columns."""
    powers = {
        varied: np.polyfit(np.log(part[varied]), np.log(part["seconds"]), 1)[0]
        for varied, part in timing.groupby("varied", sort=False)
    }
    evidence = " and ".join(f"{varied}^{power:.1f}" for varied, power in powers.items())
    return [power <= 2 for power in powers.values()], f"time goes as {evidence}"


def _span(values: pd.Series) -> str:
    return f"{values.min():+.3f} to {values.max():+.3f}"
