"""Charts as files and images that need no network."""

import io
from base64 import b64encode
from html import escape
from pathlib import Path

import altair as alt

FORMATS = (".png", ".svg", ".pdf")


def save(chart: alt.TopLevelMixin, path: str | Path) -> None:
    """Write a chart in the format that the file's ending names."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    chart.save(path, format=path.suffix.lower()[1:], scale_factor=2)  # type: ignore[arg-type]


def to_html_image(chart: alt.TopLevelMixin) -> str:
    """An <img> tag that holds the chart, and so shows in any notebook without scripts."""
    svg = io.StringIO()
    chart.save(svg, format="svg")
    source = f"data:image/svg+xml;base64,{b64encode(svg.getvalue().encode()).decode()}"
    return f'<img style="max-width: 100%" alt="{escape(chart.description)}" src="{source}">'
