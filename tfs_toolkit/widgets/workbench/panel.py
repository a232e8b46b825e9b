"""The workbench's panel: it reads a table, runs the settings, and shows the result."""

from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets as w
import pandas as pd
from IPython import get_ipython

import tfs_toolkit as tfs
from tfs_toolkit.tables.files import checked_path
from tfs_toolkit.tables.notes import of_kind
from tfs_toolkit.tables.table import as_frame, as_list, is_frame
from tfs_toolkit.widgets.workbench.file import FileChooser
from tfs_toolkit.widgets.workbench.loading import libraries
from tfs_toolkit.widgets.workbench.parts import display, field, plain, wrapped
from tfs_toolkit.widgets.workbench.second import SecondFile
from tfs_toolkit.widgets.workbench.settings import Settings
from tfs_toolkit.widgets.workbench.views import SECOND_FILE, Views, downloads, is_model, views_of
from tfs_toolkit.widgets.workbench.words import in_panel_words


def explore(frame: Any = None) -> "Workbench":
    """A panel for choosing features from a table, in JupyterLab.

    Parameters
    ----------
    frame : pandas or polars frame, or the path of a file, optional
        It holds the target too. Without it, the panel asks for a file.

    Returns
    -------
    Workbench
        It shows itself. Its `frame`, `result`, `evaluation`, `validation` and `code` are those on
        screen.
    """
    return Workbench(frame)


class Workbench(Settings, w.VBox):
    def __init__(self, frame: Any = None) -> None:
        w.VBox.__init__(self)
        self.frame = None
        self.result: Any = None
        self.evaluation: Any = None
        self.validation: Any = None
        self.code, self._reading, self._source = "", "", None
        self._views: Views = {}

        self.file = FileChooser(self._read, self._guarded)
        self.second = SecondFile(self._validate_on_second, self._guarded)
        boxes = self._make_settings()
        self.run_button = w.Button(description="Run", button_style="primary", icon="play")
        self.view = field(w.Dropdown, "Show")
        self.status, self.shown, self.downloads, self.source = (w.HTML() for _ in range(4))
        self.progress = w.Output()

        self.view.observe(lambda _: self._guarded(self._draw), "value")
        self.run_button.on_click(lambda _: self.run())
        for box in (*self._boxes, self.validate):
            box.observe(self._mark_stale, "value")

        self._settings = w.VBox([boxes, wrapped(self.run_button, self.validate)])
        self._results = w.VBox([wrapped(self.view, self.downloads), self.second, self.shown])
        display(self._settings, False)
        display(self._results, False)
        parts = [self._settings, self.status, self.progress, self._results, self.source]
        self.children = [self.file, *parts]
        if frame is None:
            self._say(
                "Choose a CSV, Excel, Parquet, Stata, SPSS or SAS file. It goes only to the kernel."
            )
        elif isinstance(frame, str | Path):
            checked_path(frame)  # a wrong path is the caller's error, and not the panel's
            self._guarded(self.file.use, str(frame), str(frame))
        elif is_frame(frame):
            self.children, self._reading = parts, _naming(frame)
            self._set_frame(as_frame(frame), "The table", new_file=True)
        else:
            raise ValueError("explore takes a frame that holds the target too, or a file's path.")
        libraries()

    def run(self) -> None:
        """What the Run button does."""
        self.run_button.disabled = True
        try:
            self._guarded(self._run)
        finally:
            self.run_button.disabled = self.frame is None

    def _run(self) -> None:
        self._clear()
        plan = self._plan()
        (fitting, validating), names = plan.code(), {"tfs": tfs, "frame": self.frame}
        self._show_code(fitting, validating)
        self._say("Working. To stop, interrupt the kernel.")
        libraries().wait()
        self._execute(fitting, names)
        about, cautions = plan.about(), []
        try:
            self._execute(validating, names)
        except ValueError as error:
            about["Not cross-validated"] = reason = in_panel_words(str(error))
            cautions.append(f"It could not be cross-validated. {reason}")
            validating = ""

        self.result, self.evaluation = names["result"], names.get("evaluation")
        self._ran = plan, about, [fitting, validating]
        cautions += self._show("The picks")
        display(self.second, is_model(self.result))
        display(self._results, True)
        notes = self.result.notes if plan.method == "compare" else self.result.notes_
        cautions += of_kind(notes, "idle code")
        self._say(" ".join(["Done.", *cautions]), alert=bool(cautions))
        if self.second.frame is not None and is_model(self.result):
            self._validate_on_second()

    def _validate_on_second(self) -> None:
        """If it fails, the result is shown with no validation."""
        self.validation, steps = None, []
        try:
            if self.second.frame is not None:
                code = self.second.code(self._ran[0])
                names = {"tfs": tfs, "result": self.result, "second": self.second.frame}
                self._execute(code, names)
                self.validation, steps = names["validation"], [self.second.reading, code]
                self._say(f"Validated on {self.second.file.name}, with nothing fitted again.")
        finally:
            self._show(SECOND_FILE, *steps)

    def _show(self, first: str, *more_code: str) -> list[str]:
        """Fill in the views, the links and the code. Returns why any link is missing."""
        _, about, steps = self._ran
        figures = [found for found in (self.evaluation, self.validation) if found is not None]
        self._views, views = {}, views_of(self.result, self.evaluation, self.validation)
        self.view.options = list(views)
        self.view.value = first if first in views else next(iter(views))
        self._views = views  # only now, or the menu's change would draw the view as well
        self._draw()
        self.downloads.value, reasons = downloads(self.result, figures, about)
        self._show_code(*filter(None, steps), *more_code)
        return reasons

    def _execute(self, code: str, names: dict[str, Any]) -> None:
        error = None
        with self.progress:  # it shows the progress bars, but would swallow an error
            try:
                exec(code, names)
            except (Exception, KeyboardInterrupt) as caught:
                error = caught
        self.progress.clear_output()
        if error is not None:
            raise error

    def _show_code(self, *steps: str) -> None:
        self.code = "\n".join(["import tfs_toolkit as tfs\n", self._reading, *steps]).strip()
        self.source.value = plain(
            f"<b>The same in Python</b><pre style='line-height: 1.4'>{escape(self.code)}</pre>"
        )

    def _draw(self) -> None:
        if self.view.value in self._views:
            self.shown.value = plain(self._views[self.view.value]())

    def _clear(self) -> None:
        self.result = self.evaluation = self.validation = None
        self._views, self.code = {}, ""
        self.shown.value = self.downloads.value = self.source.value = ""
        display(self._results, False)

    def _mark_stale(self, _: Any) -> None:
        if self.result is not None:
            self._say("The result below is stale: the settings have changed. Run again.", True)

    def _guarded(self, action: Callable[..., None], *arguments: Any) -> None:
        """Whatever goes wrong becomes a sentence, and the settings stay as they are."""
        try:
            action(*arguments)
        except KeyboardInterrupt:
            self._say("Interrupted.")
        except Exception as error:
            self._say(in_panel_words(str(error)) or type(error).__name__, alert=True)

    def _say(self, sentence: str, alert: bool = False) -> None:
        style = "border-left: 4px solid #D55E00; padding-left: 8px" if alert else ""
        role = "alert" if alert else "status"
        self.status.value = plain(f'<p role="{role}" style="{style}">{escape(sentence)}</p>')

    def _read(self) -> None:
        self.frame, self.run_button.disabled = None, True  # never run on the last file by mistake
        self._clear()
        frame, self._reading = self.file.read()
        new_file, self._source = self.file.source is not self._source, self.file.source
        self.second.file.upload.taken = self.file.name
        self._set_frame(frame, self.file.name, new_file)

    def _set_frame(self, frame: pd.DataFrame, name: str, new_file: bool) -> None:
        lost = self._fit_settings_to(frame, new_file)
        self.run_button.disabled = False
        display(self._settings, True)
        size = f"{name} has {len(frame):,} rows and {frame.shape[1]:,} columns."
        reset = [f"These did not suit it, and were reset: {', '.join(lost)}."] * bool(lost)
        notes = as_list(frame.attrs.get("notes"))
        self._say(" ".join([size, *notes, *reset, "Choose the target, then Run."]), bool(lost))


def _naming(frame: Any) -> str:
    """The line of Python that finds the caller's table, by its name in the notebook."""
    variables = getattr(get_ipython(), "user_ns", {})
    for name in (name for name, value in variables.items() if value is frame and name[0] != "_"):
        return f"frame = {name}" + ".to_pandas()" * (not isinstance(frame, pd.DataFrame))
    return "# frame is the table that was passed to tfs.explore"
