"""The part of the workbench that chooses a file, and says how to read it."""

from collections.abc import Callable
from html import escape
from typing import Any

import ipywidgets as w
import pandas as pd

from tfs_toolkit.tables.files import read_table
from tfs_toolkit.tables.messages import row_numbers
from tfs_toolkit.widgets.workbench.parts import field, plain, wrapped
from tfs_toolkit.widgets.workbench.plan import call
from tfs_toolkit.widgets.workbench.upload import Upload, uploaded
from tfs_toolkit.widgets.workbench.words import read_list, read_number

_READERS: dict[str, Callable[[str], Any]] = {  # of the boxes that do not just hold a word
    "header_row": row_numbers,
    "last_row": lambda text: read_number(text, "Last row", whole=True),
    "as_typed": lambda text: [line.strip() for line in text.splitlines() if line.strip()],
    "missing_markers": read_list,
}


class FileChooser(w.VBox):
    """Calls `changed` whenever there is a new file, or a new way to read it."""

    def __init__(self, changed: Callable[[], None], guarded: Callable[..., None]) -> None:
        self.name, self._changed = "", changed
        self.source: Any = None  # a path, or an upload
        self.options = {
            "sheet": field(w.Text, "Sheet", placeholder="name or number"),
            "encoding": field(w.Text, "Encoding", placeholder="such as cp1252"),
            "header_row": field(w.Text, "Header row", placeholder="such as 3, or 1,2,3"),
            "last_row": field(w.Text, "Last row", placeholder="above any totals or notes"),
            "separator": field(w.Text, "Separator", placeholder="such as ; or tab or space"),
            "decimal": field(w.Dropdown, "Decimal mark", options=["", ".", ","]),
            "missing_markers": field(w.Text, "Missing markers", placeholder="NA, NULL, ?, #N/A"),
            "as_typed": field(w.Textarea, "Keep as typed", rows=2, placeholder="a column a line"),
        }
        for option in self.options.values():
            option.continuous_update = False
            option.observe(lambda _: guarded(changed) if self.name else None, "value")
        self.upload, self._in_use = Upload(lambda name: self.use(name, uploaded(name))), w.HTML()
        self.upload.on_msg(lambda _, about, pieces: guarded(self.upload.receive, about, pieces))
        self._how = w.Accordion([wrapped(*self.options.values())], layout={"max_width": "59em"})
        self._how.set_title(0, "How to read the file")
        self._how.selected_index = None
        super().__init__([wrapped(self.upload, self._in_use), self._how])

    def use(self, name: str, source: Any) -> None:
        self.name = ""  # the last file's options need not suit this one
        for option in self.options.values():
            option.value = ""
        self.name, self.source = name, source
        self._in_use.value = plain(f"Using <b>{escape(name)}</b>.")
        self._changed()

    def read(self, variable: str = "frame") -> tuple[pd.DataFrame, str]:
        """The table, and the Python that reads it."""
        self._how.selected_index = 0  # so that it stays open if the file is refused
        typed = {key: box.value.strip() for key, box in self.options.items()}
        options = {key: _READERS.get(key, str)(text) for key, text in typed.items() if text}
        frame = read_table(self.source, **options)
        self._how.selected_index = 0 if options else None
        name = repr(self.name)
        source = name if isinstance(self.source, str) else call("tfs.widgets.uploaded", name)
        arguments = {option: repr(value) for option, value in options.items()}
        return frame, f"{variable} = {call('tfs.read_table', source, **arguments)}"
