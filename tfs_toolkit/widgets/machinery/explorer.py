"""An explorer: controls, a function from their values to tidy frames, and a chart of those."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from textwrap import fill, wrap
from typing import Any, NamedTuple

import altair as alt
import pandas as pd

from tfs_toolkit.charts.style import heading, themed
from tfs_toolkit.tables.messages import listing, show
from tfs_toolkit.widgets.machinery.controls import Control
from tfs_toolkit.widgets.machinery.live import LiveExplorer
from tfs_toolkit.widgets.machinery.static import static_chart

_LINE = 105  # characters that fit across a chart


class Scene(NamedTuple):
    """What one setting of the controls shows.

    Attributes
    ----------
    sentence : str
        What the picture says, in words.
    frames : dict from a name to a tidy DataFrame
    """

    sentence: str
    frames: dict[str, pd.DataFrame]


def layer(name: str) -> alt.Chart:
    """An Altair chart of the scene's frame of this name, ready for a mark and its encodings."""
    return alt.Chart().transform_filter(alt.datum.frame_name == name)


@dataclass(frozen=True, repr=False)
class Explorer:
    """One definition with two homes: live in a notebook, and `static()` on a web page.

    Attributes
    ----------
    title, hint : str
        The hint says what to look for.
    controls : dict from a name to a `Control`
    compute : function
        Takes each control's value by name, and returns a `Scene`.
    chart : Altair chart
        Made of calls to `layer`. Its expressions may use a control's name for that control's value.
    chores : list of functions
        Slow work that `compute` relies on and caches, to be done first behind a progress bar.
    """

    title: str
    hint: str
    controls: dict[str, Control]
    compute: Callable[..., Scene]
    chart: Any
    chores: Sequence[Callable[[], Any]] = ()

    def scene(self, **values: Any) -> Scene:
        """The sentence and the numbers for one setting. Controls left out are at their start."""
        for name, value in values.items():
            if name not in self.controls:
                raise ValueError(f"The controls are {listing(self.controls)}, not {show(name)}.")
            self.controls[name].check(value)
        return self.compute(**{name: c.start for name, c in self.controls.items()} | values)

    def live(self) -> Any:
        """An ipywidget whose controls call Python. This is what a notebook shows."""
        widget = self._widget()
        widget.start()
        return widget

    def static(self, progress: bool = True) -> Any:
        """An Altair chart that holds every setting's scene, so its controls need no Python.

        Parameters
        ----------
        progress : bool
            Show a progress bar once the work has taken a few seconds.
        """
        return static_chart(self.page(), self.controls, self.drawn_frames, self.chores, progress)

    def page(self) -> Any:
        """The title, the hint, the scene's sentence and the chart, still without data."""
        sentence = (
            layer("sentence")
            .mark_text(align="left", baseline="top", x=0, y=0, lineBreak="\n", fontSize=13)
            .encode(text="text:N")
            .properties(height=30, view={"stroke": None})
        )
        hint: Any = wrap(self.hint, _LINE)
        title = heading(self.title, hint)
        title.fontSize = 17
        apart: Any = "independent"  # which keeps the legends with the chart, above the sentence
        page = alt.vconcat(self.chart, sentence, title=title, description=self.hint)
        return themed(page.resolve_scale(**dict.fromkeys(["color", "fill", "shape"], apart)))

    def drawn_frames(self, **values: Any) -> dict[str, pd.DataFrame]:
        """A scene's frames, and its sentence as one more."""
        sentence, frames = self.scene(**values)
        return {**frames, "sentence": pd.DataFrame({"text": [fill(sentence, _LINE - 15)]})}

    def _widget(self) -> LiveExplorer:
        return LiveExplorer(self.page(), self.controls, self.drawn_frames, self.chores, repr(self))

    def __repr__(self) -> str:
        return f"{self.title}. {self.hint} Controls: {', '.join(self.controls)}."

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(widget := self._widget())  # first, so that its progress bar can be seen
        widget.start()
