"""An explorer's sliders and menus."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tfs_toolkit.tables.messages import listing, show


@dataclass(frozen=True)
class Control:
    """A choice among a few values.

    Attributes
    ----------
    label : str
    options : list of numbers, for a slider, or of strings, for a menu
    start : one of the options
    """

    label: str
    options: Sequence[Any]
    start: Any

    def __post_init__(self) -> None:
        self.check(self.start)

    @property
    def is_menu(self) -> bool:
        return isinstance(self.start, str)

    def check(self, value: Any) -> None:
        if value not in self.options:
            raise ValueError(
                f"{self.label} must be one of {listing(self.options, 30)}, not {show(value)}."
            )
