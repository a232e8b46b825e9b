"""Small phrases that errors and notes share."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

import numpy as np

FEWEST_TO_SHOW = 5  # a value in fewer rows may point to a person, so shared results leave it out


def show(value: Any) -> str:
    """A label or cell as its owner would type it."""
    return repr(value.item() if isinstance(value, np.generic) else value)


def listing(values: Iterable[Any], most: int = 6) -> str:
    """The first few values, and how many more there are."""
    values = list(values)
    text = ", ".join(map(show, values[:most]))
    return text if len(values) <= most else f"{text} and {len(values) - most:,} more"


def nearest(wanted: Any, options: Iterable[Any]) -> str:
    """A sentence that names the option most like the one wanted."""
    by_text = {str(option).casefold(): option for option in options}
    matches = get_close_matches(str(wanted).casefold(), by_text, n=1, cutoff=0)
    return f"The nearest is {show(by_text[matches[0]])}."
