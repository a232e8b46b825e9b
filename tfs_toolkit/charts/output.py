"""Charts as files and images that need no network."""

import io
from base64 import b64encode
from html import escape
from pathlib import Path
from typing import Any

import altair as alt

from tfs_toolkit.charts.style import themed
from tfs_toolkit.saving import written_whole

FORMATS = (".png", ".svg", ".pdf", ".html")


def save(chart: alt.TopLevelMixin, path: str | Path) -> None:
    """Write a chart in the format that the file's ending names. A page holds its own scripts."""
    ending = Path(path).suffix.lower()
    if ending not in FORMATS:
        raise ValueError(f"A chart's file must end in one of {', '.join(FORMATS)}, unlike {path}.")
    options: dict[str, Any] = {"scale_factor": 2} if ending == ".png" else {}
    if ending == ".html":  # the menu's link to Vega's editor would send the chart there
        options = {"inline": True, "embed_options": {"actions": False}}
    with written_whole(path) as draft:
        styled(chart).save(draft, format=ending[1:], **options)


def image(chart: alt.TopLevelMixin) -> str:
    """A chart as an HTML image, which shows anywhere without scripts."""
    svg = io.StringIO()
    styled(chart).save(svg, format="svg")
    source = f"data:image/svg+xml;base64,{b64encode(svg.getvalue().encode()).decode()}"
    return f'<img style="max-width: 100%" alt="{escape(chart.description)}" src="{source}">'


def styled(chart: Any) -> Any:
    """In our theme, unless the user has configured their own."""
    return themed(chart) if chart.config is alt.Undefined else chart
