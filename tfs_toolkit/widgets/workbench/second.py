"""The part of the workbench that tests a finished model on a second file."""

from collections.abc import Callable
from typing import Any

import ipywidgets as w
import pandas as pd

from tfs_toolkit.tables.messages import show
from tfs_toolkit.widgets.workbench.file import FileChooser
from tfs_toolkit.widgets.workbench.parts import field, wrapped
from tfs_toolkit.widgets.workbench.plan import Plan, call, literal
from tfs_toolkit.widgets.workbench.settings import NOTHING, chosen


class SecondFile(w.Accordion):
    """Calls `validate` whenever there is a new file, or a new choice of subgroups."""

    def __init__(self, validate: Callable[[], None], guarded: Callable[..., None]) -> None:
        self.frame: pd.DataFrame | None = None
        self._validate, self.reading = validate, ""
        self.file = FileChooser(self._read, guarded)
        self.by = field(w.Dropdown, "Subgroups", options=[("(none)", NOTHING)])
        self.by.observe(lambda _: None if self.frame is None else guarded(validate), "value")
        super().__init__([w.VBox([self.file, wrapped(self.by)])], layout={"max_width": "62em"})
        self.set_title(0, "Validate this model on a second file")
        self.selected_index = None

    def _read(self) -> None:
        self.frame = None
        try:
            frame, self.reading = self.file.read("second")
            self.by.options = [("(none)", NOTHING), *((str(c), j) for j, c in enumerate(frame))]
            self.by.value, self.frame = NOTHING, frame
        finally:  # the last file's figures must not stand under this one's name
            self._validate()

    def code(self, plan: Plan) -> str:
        """Statements that take `result` and `second`, and leave `validation`."""
        names = [] if self.frame is None else list(self.frame)

        def column(label: Any) -> str:
            if label not in names:
                raise ValueError(
                    f"The second file has no column {show(label)}, which the first has."
                )
            return f"second[{literal(label) or f'second.columns[{names.index(label)}]'}]"

        labels = plan.frame.columns
        rows = {name: column(labels[j]) for name, j in plan.per_row.items()}
        if (j := chosen(self.by)) is not None:
            rows["by"] = column(names[j])
        y = column(labels[plan.target])
        return f"validation = {call('tfs.validate', 'result', 'second', y, **rows)}"
