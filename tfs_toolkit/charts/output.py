"""Charts as files and images that need no network."""

import io
from base64 import b64encode
from html import escape
from pathlib import Path

import altair as alt
import pandas as pd

FORMATS = (".png", ".svg", ".pdf")


def save(chart: alt.TopLevelMixin, path: str | Path) -> None:
    """Write a chart in the format that the file's ending names."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    chart.save(path, format=path.suffix.lower()[1:], scale_factor=2)  # type: ignore[arg-type]


def to_html(sentences: list[str], table: pd.DataFrame, chart: alt.TopLevelMixin) -> str:
    """A result for a notebook. The chart is an image, so it shows anywhere without scripts."""
    parts = [f"<p>{escape(sentence)}</p>" for sentence in sentences]
    if len(table):
        svg = io.StringIO()
        chart.save(svg, format="svg")
        source = f"data:image/svg+xml;base64,{b64encode(svg.getvalue().encode()).decode()}"
        parts.append(table.to_html(index=False, max_rows=60))
        parts.append(
            f'<img style="max-width: 100%" alt="{escape(chart.description)}" src="{source}">'
        )
    # These classes stop MathJax from reading a label's dollar signs as maths.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
