"""The chart of a ranking."""

import altair as alt
import pandas as pd

from tfs_toolkit.charts.style import BLUE, heading, numbered_rows

MOST_BARS = 30


def score_chart(ranking: pd.DataFrame) -> alt.Chart:
    """A bar for the score of each of the first features. A large drop follows a clear-cut pick."""
    base, picks = numbered_rows(ranking[["feature", "score", "relevance"]].head(MOST_BARS))
    shown = f"The first {MOST_BARS} of {len(ranking):,}. " if len(ranking) > MOST_BARS else ""
    figures = [alt.Tooltip(f"{name}:Q", format=".3f") for name in ("score", "relevance")]
    return (
        base.mark_bar(color=BLUE)
        .encode(
            x=alt.X("score:Q", title="Score (nats)"),
            y=picks.axis(labelLimit=400),
            tooltip=["pick:N", *figures],
        )
        .properties(
            title=heading("MRMR ranking", f"{shown}A large drop follows a clear-cut pick."),
            description="The score of each feature, in the order of the ranking.",
        )
    )
