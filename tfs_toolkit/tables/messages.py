"""Small phrases that errors and notes share."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

_ANSWERS = ("yes", "no", "true", "false")


def show(value: Any) -> str:
    """A label or cell as its owner would type it."""
    return repr(value.item() if isinstance(value, np.generic) else value)


def listing(values: Iterable[Any], most: int = 6) -> str:
    """The first few values, and how many more there are."""
    values = list(values)
    text = ", ".join(map(show, values[:most]))
    return text if len(values) <= most else f"{text} and {len(values) - most:,} more"


def nearest(wanted: Any, options: Iterable[Any], likeness: float = 0) -> str:
    """A sentence that names the option most like the one wanted, if one is alike enough."""
    by_text = {str(option).casefold(): option for option in options}
    matches = get_close_matches(str(wanted).casefold(), by_text, n=1, cutoff=likeness)
    return f"The nearest is {show(by_text[matches[0]])}." if matches else ""


def reworded(message: str, words: Mapping[str, str]) -> str:
    """A message with another interface's names for Python's arguments. Quoted text is kept.

    `words` goes from a pattern, which captures nothing, to what replaces it.
    """
    quoted = r"""(?<!\w)(?:'(?:\\.|[^\\'])*'|"(?:\\.|[^\\"])*")"""
    either = re.compile("|".join([quoted, *(f"({pattern})" for pattern in words)]))
    replacements = list(words.values())
    return either.sub(lambda m: replacements[m.lastindex - 1] if m.lastindex else m[0], message)


def row_numbers(text: str) -> list[int]:
    """Header rows as they are typed in a box or a command: 2, or 1,2,3."""
    if not re.fullmatch(r"\s*\d+([\s,]+\d+)*\s*", text):
        raise ValueError(f"Set header_row to a row number, or several as 1,2,3, not {show(text)}.")
    return list(map(int, re.findall(r"\d+", text)))


def class_name(label: Any, about: Mapping[str, str]) -> str:
    """A class, for a title. One such as 1 or Yes says nothing without its column."""
    mute = not re.search(r"[^\W\d]{2}", str(label)) or str(label).lower() in _ANSWERS
    return f"{about['Target']} = {label}" if mute and "Target" in about else str(label)


def price_list(labels: Sequence[Any], prices: np.ndarray) -> str:
    """Every column's price, dearest first. If many share the commonest, they are not listed."""
    columns = {price: np.flatnonzero(prices == price).tolist() for price in np.unique(prices)[::-1]}
    commonest = max(columns, key=lambda price: len(columns[price]))
    rest = [f"{commonest:g} for each other column"] if len(columns[commonest]) > 10 else []
    named = {price: js for price, js in columns.items() if not rest or price != commonest}
    lists = [f"{p:g} for {listing((labels[j] for j in js), len(js))}" for p, js in named.items()]
    return "; ".join(lists + rest)
