"""Methods side by side, from `compare` or `replicate`, by dataset, metric, judge and method."""

from functools import partial
from typing import Any

import altair as alt
import pandas as pd

from tfs_toolkit.charts.methods import by_method
from tfs_toolkit.experiments.comparison import JUDGE_NAMES, METRICS, Comparison
from tfs_toolkit.experiments.replication import Replication
from tfs_toolkit.widgets.lessons.inputs import replication_or_stored
from tfs_toolkit.widgets.machinery.controls import Control
from tfs_toolkit.widgets.machinery.explorer import Explorer, Scene, layer

SHOWN = ["average_precision", "f1", "confidence", "general_confidence", "fp_rate", "fn_rate"]


def compute(
    curves: dict[tuple, pd.DataFrame],
    methods: list[str],
    dataset: str,
    metric: str,
    judge: str,
    method: str,
) -> Scene:
    if (dataset, metric, judge) not in curves:
        return Scene(f"With {judge} as the judge there are no figures for this metric.", {})
    frame = curves[dataset, metric, judge]
    own = frame[frame["number"] == methods.index(method)]
    sentence = f"{method} was not run on {dataset}."
    if len(own):
        size, mean, se = own[["features", "mean", "se"]].to_numpy()[own["features"].argmax()]
        error = "" if pd.isna(se) else f" (standard error {se:.3f})"
        sentence = f"{method} ends at {mean:.3f}{error}, with up to {size:.0f} features."
    return Scene(sentence, {"curves": frame})


def chart(named: dict[str, Any], colour: alt.Color) -> Any:
    curves = (
        layer("curves")
        .transform_calculate(**named, low="datum.mean - datum.se", high="datum.mean + datum.se")
        .encode(
            alt.X("features:Q", title="Features").scale(nice=False).axis(tickMinStep=1, format="d"),
            alt.Y("mean:Q", title=None).scale(zero=False),
            colour,
            tooltip=[
                "method:N",
                "features:Q",
                "mean:Q",
                alt.Tooltip("se:Q", title="standard error"),
            ],
        )
    )
    chosen = curves.transform_filter("datum.method == method")
    # An axis's own title cannot follow a control, so the panel's stands in for it.
    label = alt.Title(alt.ExprRef("metric + ' (0 to 1)'"), orient="left", anchor="middle")
    return alt.layer(
        chosen.mark_area(opacity=0.2).encode(y=alt.Y("low:Q", title=None, stack=None), y2="high:Q"),
        curves.mark_line(strokeWidth=1.3, opacity=0.7),
        curves.mark_circle(size=12),
        chosen.mark_line(strokeWidth=4),
    ).properties(width=500, height=320, title=label)


def replication(result: Replication | None = None) -> Explorer:
    """Replication results by dataset, metric, judge and method.

    Parameters
    ----------
    result : Replication, optional
        From `tfs.replicate` or `Replication.load`. By default, `tfs.course.replication()`.
    """
    result = replication_or_stored(result)
    return _explorer("Replication results", {name: result[name] for name in result.names})


def comparison(result: Comparison, title: str | None = None) -> Explorer:
    """A result of `tfs.compare`, or one dataset of a replication, by metric, judge and method."""
    if not isinstance(result, Comparison):
        raise TypeError(f"result must be a Comparison, not a {type(result).__name__}.")
    return _explorer(title or f"Finding {result._subject}", {"this table": result})


def _explorer(title: str, results: dict[str, Comparison]) -> Explorer:
    long = pd.concat(result.to_frame().assign(dataset=name) for name, result in results.items())
    names = next(iter(results.values())).metrics
    shown = SHOWN if names is METRICS else ["r2"]
    long = long[long["metric"].isin(shown)].sort_values("features", kind="stable")
    long = long.assign(metric=long["metric"].map(names), judge=long["judge"].map(JUDGE_NAMES))
    numbered, named, colour = by_method(long)
    methods = long["method"].groupby(numbered["number"].to_numpy()).first().tolist()
    groups = numbered.groupby(["dataset", "metric", "judge"])
    curves = {key: part[["number", "features", "mean", "se"]] for key, part in groups}

    menus = {
        "dataset": ("Dataset", list(results)),
        "metric": ("Metric", [names[key] for key in shown]),
        "judge": (
            "Judged by",
            [name for name in JUDGE_NAMES.values() if name in set(long["judge"])],
        ),
        "method": ("Method", methods),
    }
    return Explorer(
        title,
        "Means over the splits, on test rows. The chosen method is bold, with one standard error "
        "each way. Does its lead survive another judge?",
        {name: Control(label, options, options[0]) for name, (label, options) in menus.items()},
        partial(compute, curves, methods),
        chart(named, colour),
    )
