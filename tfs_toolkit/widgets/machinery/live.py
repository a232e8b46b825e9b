"""An explorer in a notebook: each move of a control calls Python, and redraws one chart."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any

import altair as alt
import ipywidgets
import pandas as pd

from tfs_toolkit.widgets.machinery.controls import Control
from tfs_toolkit.widgets.machinery.offline import show
from tfs_toolkit.widgets.machinery.packing import pack


class LiveExplorer(ipywidgets.VBox):
    """The controls, a reset button, a line for progress and errors, and the chart."""

    def __init__(
        self,
        page: alt.VConcatChart,
        controls: dict[str, Control],
        frames_at: Callable[..., dict[str, pd.DataFrame]],
        chores: Sequence[Callable[[], Any]],
        words: str,
    ) -> None:
        self.controls, self.frames_at, self.chores = controls, frames_at, chores
        self.words, self.resetting = words, False
        self.inputs = {name: _input(control) for name, control in controls.items()}
        self.reset = ipywidgets.Button(description="Reset", layout={"width": "6em", "flex": "none"})
        self.bar = ipywidgets.IntProgress(max=len(chores) + 1)
        self.status = ipywidgets.HTML().add_class("tex2jax_ignore").add_class("mathjax_ignore")
        self.view: Any = show(None)
        # Altair takes longer to write a chart than a control may take, so that is done once.
        self.spec = page.properties(data=alt.NamedData("scenes")).to_dict()

        for widget in self.inputs.values():
            widget.observe(self.redraw, "value")
        self.reset.on_click(self.go_to_start)
        inputs = ipywidgets.HBox(list(self.inputs.values()), layout={"flex_flow": "row wrap"})
        line = ipywidgets.HBox([self.reset, self.bar, self.status])
        super().__init__([inputs, line, self.view])

    def start(self) -> None:
        """Do the slow work, and draw the first scene."""
        with self.working():
            for chore in self.chores:
                self.bar.value += 1
                chore()
            self.draw()
        self.bar.layout.display = "none"

    def redraw(self, _: Any = None) -> None:
        if not self.resetting:
            with self.working():
                self.draw()

    def go_to_start(self, _: Any = None) -> None:
        self.resetting = True
        for name, widget in self.inputs.items():
            widget.value = self.controls[name].start
        self.resetting = False
        self.redraw()

    def draw(self) -> None:
        values = {name: widget.value for name, widget in self.inputs.items()}
        parameters = [{"name": name, "value": value} for name, value in values.items()]
        packed = pack([self.frames_at(**values)])
        self.view.spec = self.spec | packed | {"params": self.spec.get("params", []) + parameters}

    @contextmanager
    def working(self) -> Iterator[None]:
        """A notebook hides the errors of callbacks, so they are put into words here."""
        self.status.value = "Working…"
        try:
            yield
        except Exception as error:
            self.view.spec = None  # the old picture is not of these values
            self.status.value = f"This could not be drawn. {escape(str(error) or repr(error))}"
        else:
            self.status.value = ""

    def __repr__(self) -> str:
        return self.words


def _input(control: Control) -> Any:
    kind = ipywidgets.Dropdown if control.is_menu else ipywidgets.SelectionSlider
    return kind(
        description=control.label,
        options=list(control.options),
        value=control.start,
        disabled=len(control.options) == 1,
        style={"description_width": "140px"},
        layout={"width": "400px"},
    )
