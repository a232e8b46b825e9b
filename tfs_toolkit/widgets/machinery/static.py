"""An explorer on a web page: every scene is worked out beforehand, and Vega picks one."""

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from tfs_toolkit.charts.style import literal
from tfs_toolkit.progress import progress_bar
from tfs_toolkit.widgets.machinery.controls import Control
from tfs_toolkit.widgets.machinery.offline import MENU
from tfs_toolkit.widgets.machinery.packing import pack

MOST_SCENES = 10_000


def static_chart(
    page: alt.VConcatChart,
    controls: dict[str, Control],
    frames_at: Callable[..., dict[str, pd.DataFrame]],
    chores: Sequence[Callable[[], Any]],
    progress: bool,
) -> Any:
    """The page, holding what `frames_at` gives for every setting of the controls."""
    options = [list(control.options) for control in controls.values()]
    if (count := math.prod(map(len, options))) > MOST_SCENES:
        raise ValueError(
            f"The controls have {count:,} settings, and a page holds at most {MOST_SCENES:,}. "
            "Give them fewer options."
        )

    def watched(work: Any) -> Any:
        return progress_bar(work, "Preparing", progress)

    for chore in watched(chores):
        chore()
    settings = [dict(zip(controls, values, strict=True)) for values in product(*options)]
    position = "0"  # in `settings`, where the last control changes fastest
    for name, values in zip(controls, options, strict=True):
        position = f"({position}) * {len(values)} + indexof({literal(values)}, {name})"
    packed = pack((frames_at(**values) for values in watched(settings)), position)

    parameters = [alt.param(name, c.start, _binding(c)) for name, c in controls.items()]
    chart = page.add_params(*parameters)
    chart.data, chart.transform = alt.InlineData(**packed["data"]), packed["transform"]
    # With no menu at all, a saved page would squeeze the controls in beside the chart.
    chart.usermeta = {"embedOptions": {"actions": MENU}}
    chart.autosize = {"type": "pad", "resize": True}  # another scene's labels may be longer
    return chart


def _binding(control: Control) -> Any:
    """A page's slider takes even steps only, so other numbers get a row of buttons."""
    name, options = f"{control.label} ", list(control.options)
    if len(options) == 1:
        return alt.Undefined
    if control.is_menu:
        return alt.binding_select(options=options, name=name)
    step = round(options[1] - options[0], 10)
    if step > 0 and options == np.round(options[0] + step * np.arange(len(options)), 10).tolist():
        return alt.binding_range(min=options[0], max=options[-1], step=step, name=name)
    return alt.binding_radio(options=options, name=name)
