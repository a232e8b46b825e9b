"""Altair charts in a notebook, with tooltips and no network."""

from typing import Any

import altair as alt

from tfs_toolkit.charts.output import styled

MENU = {"export": True, "source": False, "compiled": False, "editor": False}  # nothing online
# As SVG, widgets on one page would mix up their clip paths and gradients.
_OPTIONS = {"renderer": "canvas", "actions": MENU}


class OfflineChart(alt.JupyterChart):
    """A subclass, so that going offline leaves the user's own `JupyterChart` as it was."""


def show(chart: Any) -> alt.JupyterChart:
    """Any Altair chart as a widget that needs no network. Altair's settings stay as they were.

    Parameters
    ----------
    chart : Altair chart, or None for an empty place
        It gets our theme, unless it has been configured.

    Returns
    -------
    JupyterChart
        Assign its `.chart` to draw another in the same place. Each widget carries Vega itself,
        about 1 MB, so reuse one rather than making many.
    """
    if not (chart is None or isinstance(chart, alt.TopLevelMixin)):
        raise TypeError(
            f"show takes an Altair chart, such as result.chart(), not a {type(chart).__name__}."
        )
    OfflineChart.enable_offline()
    shown: Any = None if chart is None else styled(chart)
    with alt.data_transformers.disable_max_rows():
        return OfflineChart(shown, embed_options=_OPTIONS)
