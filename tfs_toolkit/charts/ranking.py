"""The chart of a ranking."""

import altair as alt
import pandas as pd

from tfs_toolkit.charts.style import BLUE, first_rows, heading, numbered_rows

MOST_BARS = 30


def score_chart(ranking: pd.DataFrame) -> alt.Chart:
    """A bar for the score of each of the first features. A large drop follows a clear-cut pick."""
    base, picks = numbered_rows(ranking[["feature", "score", "relevance"]].head(MOST_BARS))
    subtitle = "A large drop follows a clear-cut pick." + first_rows(len(ranking), MOST_BARS)
    figures = [alt.Tooltip(f"{name}:Q", format=".3f") for name in ("score", "relevance")]
    return (
        base.mark_bar(color=BLUE)
        .encode(
            x=alt.X("score:Q", title="Score (nats)"),
            y=picks,
            tooltip=["pick:N", *figures],
        )
        .properties(
            title=heading("MRMR ranking", subtitle),
            description="The score of each feature, in the order of the ranking.",
        )
    )
