"""Which levels and cells a result, a menu or an error may name. Any of them may be a person's."""

import re

import numpy as np
import pandas as pd

from tfs_toolkit.tables.dates import looks_like_date
from tfs_toolkit.tables.messages import listing

FEWEST_TO_SHOW = 5  # patients who must share a level
MOST_TO_LIST = 10  # levels. More may be the names of patients with several rows each
HIDDEN = "(hidden)"


def patients_at(codes: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """How many groups, or without them how many rows, hold each level: (rows,) -> (levels,)."""
    seen = codes >= 0  # neither NaN nor -1
    levels = codes[seen].astype(np.int64)
    if groups is not None:
        n_groups = groups.max() + 1
        levels = pd.unique(levels * n_groups + groups[seen]) // n_groups
    return np.bincount(levels)


def common_levels(codes: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """The levels that enough patients share. A few groups are sites: most of them is enough."""
    common = patients_at(codes, None) >= FEWEST_TO_SHOW
    if groups is not None:
        common &= patients_at(codes, groups) >= min(FEWEST_TO_SHOW, (groups.max() + 1) // 2 + 1)
    return np.flatnonzero(common)


def listed_levels(codes: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """The levels that are named unasked: the common ones, unless the column has many."""
    rows, common = patients_at(codes, None), common_levels(codes, groups)
    few = np.count_nonzero(rows) <= MOST_TO_LIST
    few_and_slips = len(common) <= MOST_TO_LIST and rows[common].sum() >= 0.9 * rows.sum()
    return common if few or few_and_slips else common[:0]


def quoted(
    cells: pd.Series, most: int = 6, classes: int = 0, groups: np.ndarray | None = None
) -> str:
    """These cells' distinct values, for a message. Any that may be a name are only counted.

    If they are a target's labels, `classes` says how many it has.
    """
    codes, distinct = pd.factorize(cells)
    common, few = set(listed_levels(codes, groups).tolist()), len(distinct) <= MOST_TO_LIST

    def is_safe(k: int, text: str) -> bool:
        if classes and (classes > MOST_TO_LIST or k in common):
            return classes <= MOST_TO_LIST
        if not re.match(r"\W*[^\W\d]", text):  # a value, such as <0.5
            return not may_be_a_record_number(text)
        remark = text.islower() or (k in common and text[1:].islower())
        one_word, coded = not re.search(r"[\s,_]", text), re.search(r"\d{3}|[a-zA-Z]\d|@", text)
        return few and (one_word or remark) and not coded

    safe = np.array([is_safe(k, str(cell)) for k, cell in enumerate(distinct)])
    parts = [listing(distinct[safe], most)] if safe.any() else []
    if not safe.all():
        first = cells.index[~safe[codes]][0]
        where = f", see index {first}" if pd.api.types.is_integer(first) else ""
        parts.append(f"[{(~safe).sum():,} hidden for privacy{where}]")
    return ", and ".join(parts)


def may_be_a_record_number(text: str) -> bool:
    """Six digits or more, unless they are a decimal, a date or a code such as 999999."""
    digits = re.sub(r"\D", "", text)
    other = re.search(r"[.,]\d", text.removesuffix(".0")) or looks_like_date(text)
    return len(digits) >= 6 and len(set(digits)) > 2 and not other
