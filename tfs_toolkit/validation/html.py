"""Fills in `templates/`, which escape whatever they are given."""

from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup

from tfs_toolkit import __version__, charts
from tfs_toolkit.saving import written_whole


def _table(frame: pd.DataFrame, max_rows: int | None = 200, **options: Any) -> Markup:
    """pandas escapes the cells and the labels."""
    html = frame.to_html(index=False, na_rep="", max_rows=max_rows, **options)
    return Markup(html if len(frame) else "")


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("tfs_toolkit.validation"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)
_TEMPLATES.filters.update(table=_table, image=lambda chart: Markup(charts.image(chart)))
SECTIONS: Any = _TEMPLATES.get_template("sections.html").module


def render(template: str, **parts: Any) -> str:
    return _TEMPLATES.get_template(template).render(parts, version=__version__)


def write_page(path: str | Path, page: str) -> None:
    with written_whole(path) as draft:
        draft.write_text(page, encoding="utf-8")
