"""Small pieces of the workbench's page."""

from base64 import b64encode
from typing import Any

import ipywidgets as w


def field(kind: Any, label: str, **options: Any) -> Any:
    layout = {"width": "26em", "max_width": "98%"}
    return kind(description=label, style={"description_width": "9em"}, layout=layout, **options)


def wrapped(*widgets: Any) -> Any:
    return w.HBox(
        widgets, layout={"flex_flow": "row wrap", "max_width": "55em", "margin": "0 0 6px"}
    )


def display(box: Any, visible: bool) -> None:
    box.layout.display = None if visible else "none"


def plain(html: str) -> str:
    """In the notebook's own style, with no label taken for maths."""
    classes = "jp-RenderedHTMLCommon tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}" style="line-height: 1.4">{html}</div>'


def link(name: str, kind: str, content: str, words: str) -> str:
    address = f"data:{kind};charset=utf-8;base64,{b64encode(content.encode()).decode()}"
    style = "margin-left: 1em; white-space: nowrap; text-decoration: underline; "
    style += "color: var(--jp-content-link-color, #0072B2)"
    return f'<a download="{name}" href="{address}" style="{style}">{words}</a>'
