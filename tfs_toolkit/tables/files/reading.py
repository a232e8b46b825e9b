"""What the user said about a file, and what was found in it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tfs_toolkit.tables.messages import listing, show
from tfs_toolkit.tables.spelling import SPACES
from tfs_toolkit.tables.table import positions

_MISSING = "NA N/A n/a NaN nan NULL null ? #N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL!"


@dataclass
class Reading:
    """`read_table` documents the options."""

    sheet: str | int | None
    header_rows: list[int]
    last_row: int | None
    separator: str | None
    decimal: str | None
    encoding: str | None
    as_typed: list[str]
    missing_markers: list[str] | None
    target: str | None

    def __post_init__(self) -> None:
        self.usual_markers = {"", *(_MISSING.split() if self.missing_markers is None else [])}
        self.missing = self.usual_markers | set(map(label, self.missing_markers or []))
        self.usual_mark: str | None = None  # the decimal mark that goes with the separator
        self.proofs: dict[str, Any] = {}  # from a decimal mark to a column that shows it
        self.marked: dict[Any, list] = defaultdict(list)  # from a marker to its columns
        self.notes: list[str] = []
        self.labels: dict[str, str] = {}  # from a column's name to its description
        self._tidied: dict[str, list] = defaultdict(list)

    def typed_columns(self, names: list[str]) -> list[str]:
        wanted = [named(name, names) or name for name in self.as_typed]
        return [names[j] for j in positions(names, wanted, "as_typed")]

    def tidied(self, how: str, column: Any) -> None:
        if how:
            self._tidied[how].append(column)

    def all_notes(self) -> list[str]:
        marked = {
            f"{show(m)} was read as missing": names
            for m, names in self.marked.items()
            if m and names
        }
        idle = [m for m in self.missing_markers or [] if label(m) and not self.marked[m]]
        self.notes += [f"No cell holds the missing marker {listing(idle)}."] * bool(idle)
        by_column = (marked | self._tidied).items()
        return self.notes + [
            f"{how} in {listing(dict.fromkeys(names))}." for how, names in by_column
        ]


def label(cell: Any) -> str:
    """A cell as one line of text. A workbook's 2 is a float."""
    text = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip(SPACES)
    return text if text.isprintable() else re.sub(r"\s*[\r\n]\s*", " ", text)


def named(wanted: str, names: Iterable[Any]) -> Any:
    """The name as typed, or else the only one that differs in case or outer spaces. Or None."""
    caseless = label(wanted).casefold()
    alike = [name for name in names if label(name).casefold() == caseless]
    return wanted if wanted in alike else alike[0] if len(alike) == 1 else None
