"""The user's codes for "missing", such as 999 or "unknown"."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from tfs_toolkit.tables.messages import listing, show
from tfs_toolkit.tables.notes import Note
from tfs_toolkit.tables.numbers import parse_number
from tfs_toolkit.tables.spelling import spell, spellings


def codes_for(label: Hashable, missing_values: Any) -> tuple[Any, ...]:
    """The codes of one column, from a list for all columns or a dict of lists."""
    codes = missing_values.get(label) if isinstance(missing_values, Mapping) else missing_values
    return () if codes is None else tuple(codes) if is_list_like(codes) else (codes,)


def is_coded(cells: pd.Series, codes: Sequence[Any]) -> np.ndarray:
    """Which cells hold one of the codes, in any case, as a number or as text: (rows,)."""
    keys = {match_key(spell(code)) for code in codes}
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf":
        precision = cells.dtype if cells.dtype.kind == "f" else float  # 99.9 differs in float32
        with np.errstate(over="ignore"):
            numbers = np.array([key for key in keys if isinstance(key, float)], precision)
        return np.isin(cells.to_numpy(), numbers)
    positions, texts = spellings(cells)
    return np.array([*(match_key(text) in keys for text in texts), False])[positions]


def is_missing(cells: pd.Series, codes: Sequence[Any] = ()) -> np.ndarray:
    """Which cells are empty, blank or coded: (rows,)."""
    return cells.isna().to_numpy() | is_coded(cells, ["", *codes])


def without_codes(cells: pd.Series, codes: Sequence[Any]) -> pd.Series:
    return cells.mask(is_coded(cells, codes)) if codes else cells


def idle_code_notes(
    columns: Iterable[tuple[Hashable, pd.Series]], missing_values: Any
) -> list[str]:
    """A code that matches nothing is probably mistyped, and the real one is then taken for data."""

    def real(codes: Iterable[Any]) -> list[Any]:
        return [code for code in codes if not pd.isna(code) and spell(code)]

    if isinstance(missing_values, Mapping):
        return [
            Note(f"No cell of {show(label)} holds the missing code {listing(idle)}.", "idle code")
            for label, cells in columns
            for codes in [real(codes_for(label, missing_values))]
            if (idle := [code for code in codes if not is_coded(cells, [code]).any()])
        ]
    idle = real(codes_for(None, missing_values))
    for _, cells in columns:
        if not (idle := [code for code in idle if not is_coded(cells, [code]).any()]):
            return []
    return [Note(f"No cell holds the missing code {listing(idle)}.", "idle code")]


def match_key(text: str) -> float | str:
    """What is the same in 999, 999.0 and 999%, and in Unknown and unknown."""
    number = parse_number(text)
    value, is_boolean = number.value(number.mark), text.lower() in ("true", "false")
    if not (np.isnan(value) or is_boolean):
        return value
    return text.casefold().removesuffix(" 00:00:00")  # a date is its midnight
