"""Which levels and cells a result, a menu or an error may name. Any of them may be a person's."""

import re

import numpy as np
import pandas as pd

from tfs_toolkit.tables.messages import listing

FEWEST_TO_SHOW = 5  # patients who must share a level
MOST_TO_LIST = 10  # levels. More may be the names of patients with several rows each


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


def quoted(cells: pd.Series, most: int = 6, of_many: bool = False) -> str:
    """These cells' distinct values, for a message. Any that may be a name are only counted.

    `of_many` says that they come from a column of many levels.
    """
    codes, distinct = pd.factorize(cells)
    listed = set() if of_many else set(listed_levels(codes).tolist())
    few = len(distinct) <= MOST_TO_LIST and not of_many
    safe = np.array([k in listed or _is_no_name(str(cell), few) for k, cell in enumerate(distinct)])
    parts = [listing(distinct[safe], most)] if safe.any() else []
    if not safe.all():
        first = cells.index[~safe[codes]][0]
        where = f", see index {first}" if pd.api.types.is_integer(first) else ""
        parts.append(f"[{(~safe).sum():,} hidden for privacy{where}]")
    return ", and ".join(parts)


def _is_no_name(text: str, few: bool) -> bool:
    """A value such as <0.5, or, among few, a single word or a remark with no capitals."""
    one_word, identifying = not re.search(r"[\s,_]", text), re.search(r"\w\d{3}|[a-zA-Z]\d|@", text)
    remark = (one_word or text.islower()) and not identifying
    return not re.match(r"\W*[^\W\d]", text) or (few and remark)
