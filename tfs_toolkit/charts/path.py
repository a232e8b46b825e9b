"""The chart of a selection path."""

from typing import Any

import altair as alt
import pandas as pd

from tfs_toolkit.charts.style import BLUE, RATES, first_rows, heading, numbered_rows


def path_chart(path: pd.DataFrame, title: str = "Selection path") -> alt.HConcatChart:
    """One row for each pick: the confidence so far with its band, and the error rates beside it.

    A measurement's path shows R squared instead, and one with no held-out figures its ELBO.
    """
    base, picks = numbered_rows(path)
    named = base.encode(y=picks)
    share: dict[str, Any] = {"scale": alt.Scale(domain=[0, 1]), "axis": alt.Axis(tickCount=5)}

    def line(field: str, x: alt.X) -> alt.Chart:
        return named.mark_line(color=BLUE, point={"color": BLUE}).encode(
            x=x, order="step:Q", tooltip=["pick:N", alt.Tooltip(f"{field}:Q", format=".3f")]
        )

    if path["r2" if "r2" in path else "confidence"].isna().all():
        subtitle = "No rows were held out." if len(path) else "Nothing was picked."
        panels = [line("elbo", alt.X("elbo:Q", title="ELBO (nats)").scale(zero=False))]
    elif "r2" in path:
        subtitle = "Measured on held-out rows."
        panels = [line("r2", alt.X("r2:Q", title="R squared").axis(tickCount=5))]
    else:
        subtitle = "Measured on held-out rows. The band is one posterior sd of P(focus) each way."
        label = "Confidence (share of focus rows found)"
        band = named.transform_calculate(
            low="max(datum.confidence - datum.confidence_sd, 0)",
            high="min(datum.confidence + datum.confidence_sd, 1)",
        )
        band = band.mark_area(color=BLUE, opacity=0.2, orient="horizontal").encode(
            x=alt.X("low:Q", title=label, stack=None, **share), x2="high:Q"
        )
        names, colours = map(list, zip(*RATES.values(), strict=True))
        renamed: dict[str, Any] = {name: f"datum.{key}" for key, (name, _) in RATES.items()}
        rates = (
            base.transform_calculate(**renamed)
            .transform_fold(names, as_=["figure", "value"])
            .mark_line(point=True)
            .encode(
                x=alt.X("value:Q", title="F1 and error rates (0 to 1)", **share),
                y=picks.axis(None),
                order="step:Q",
                color=alt.Color("figure:N", title=None).scale(domain=names, range=colours),
                tooltip=["pick:N", "figure:N", alt.Tooltip("value:Q", format=".3f")],
            )
        )
        panels = [band + line("confidence", alt.X("confidence:Q", title=label, **share)), rates]
    return alt.hconcat(*panels).properties(
        title=heading(title, subtitle + first_rows(len(path))),
        description=f"How the figures change as each of {len(path)} features is added.",
    )
