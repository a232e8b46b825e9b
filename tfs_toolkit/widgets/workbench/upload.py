"""A button that sends a file to the kernel's memory, and to neither its disk nor the notebook."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from tfs_toolkit.tables.limits import check_size

MOST_BYTES = 1_000_000_000
_uploads: dict[str, io.BytesIO] = {}


def uploaded(name: str) -> io.BytesIO | str:
    """The file of this name that was uploaded to a workbench, for `read_table`.

    It lasts as long as the kernel. After that, the name is taken for a path.
    """
    return _uploads.get(name, name)


class Upload(anywidget.AnyWidget):
    """`receive` takes the pieces that the browser sends, and gives `arrived` the file's name."""

    _esm = Path(__file__).with_suffix(".js").read_text("utf-8")
    most_bytes = traitlets.Int(MOST_BYTES).tag(sync=True)

    def __init__(self, arrived: Callable[[str], None]) -> None:
        super().__init__()
        self._arrived, self._file = arrived, io.BytesIO()
        self.taken = ""  # the name of another file that is in use, which must not be replaced

    def receive(self, about: dict[str, Any], pieces: list) -> None:
        name, size = about["name"], about["size"]
        if size is None:
            raise ValueError(f"The browser cannot read {name}. Close it in any other program.")
        check_size(name, size, "bytes", self.most_bytes, "Give its path to tfs.explore instead.")
        name = f"second/{name}" if name == self.taken else name
        if about["start"] == 0:
            self._file = io.BytesIO()
            self._file.name = name
        self._file.write(b"".join(pieces))
        if self._file.tell() == size:
            _uploads[name] = self._file
            self._arrived(name)
