"""Columns that cannot help, and columns that deserve a second look."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from tfs_toolkit.tables.columns import Column
from tfs_toolkit.tables.identifiers import identifiers
from tfs_toolkit.tables.limits import MAX_LEVELS, check_size
from tfs_toolkit.tables.messages import listing, show
from tfs_toolkit.tables.notes import Note
from tfs_toolkit.tables.privacy import MOST_TO_LIST, listed_levels, may_be_a_record_number
from tfs_toolkit.tables.table import Table

CONSTANT, IDENTIFIER = "constant or empty", "identifiers or free text"


def unusable_columns(
    table: Table, groups: np.ndarray | None = None, trusted: Collection[int] = ()
) -> dict[int, str]:
    """Why each useless column is useless. `trusted` numbers are never taken for identifiers."""
    varies = (table.low < table.high) | (table.flagged & ~np.isnan(table.low))
    reasons = dict.fromkeys(identifiers(table, groups, trusted), IDENTIFIER)
    reasons |= dict.fromkeys(np.flatnonzero(~varies).tolist(), CONSTANT)
    for j, column in enumerate(table.columns):
        if column.kind == "category" and j not in reasons:
            check_levels(column)
    return reasons


def check_levels(column: Column) -> None:
    remedy = "Group its levels, or leave it out."
    check_size(f"Column {show(column.label)}", len(column.levels), "levels", MAX_LEVELS, remedy)


def check_required(
    table: Table, required: list[int], unusable: dict[int, str], max_features: int | str
) -> None:
    for j in set(required) & set(unusable):
        raise ValueError(
            f"The required column {show(table.labels[j])} is set aside as {unusable[j]}. "
            "Remove it from required."
        )
    if not isinstance(max_features, str) and len(required) > max_features:
        raise ValueError(
            f"{len(required)} columns are required, but max_features is {max_features}."
        )


def separation(values: np.ndarray, is_focus: np.ndarray, unordered: bool = False) -> float:
    """Sensitivity + specificity - 1 for the best simple rule on one column: 1 gives y away.

    The rule is a set of levels, or the inside or outside of a range. Missing cells may go on
    either side.
    """
    worth = np.where(is_focus, 1 / is_focus.sum(), -1 / (~is_focus).sum())
    seen = ~np.isnan(values)
    by_value = np.bincount(np.unique(values[seen], return_inverse=True)[1], worth[seen])
    missing = worth[~seen].sum()
    if unordered:
        return float(by_value.clip(0).sum() + max(missing, 0))
    running = np.concatenate([[0], by_value.cumsum()])
    inside = (running - np.minimum.accumulate(running)).max() + max(missing, 0)
    outside = (np.maximum.accumulate(running) - running).max() + max(-missing, 0)
    return float(max(inside, outside))


def likely_leaks(
    table: Table, is_focus: np.ndarray, picked: list[int], unusable: dict[int, str]
) -> list[str]:
    """`leak_notes` for one class against the rest."""
    rows = np.concatenate(  # an even spread of each side is plenty
        [side[:: len(side) // 2000 + 1] for side in map(np.flatnonzero, (is_focus, ~is_focus))]
    )

    def reveals(j: int) -> float:
        unordered = table.columns[j].kind == "category"
        return separation(table.values[j][rows], is_focus[rows], unordered)

    return leak_notes(table, picked, unusable, reveals)


def measurement_leaks(
    table: Table, y: np.ndarray, picked: list[int], unusable: dict[int, str]
) -> list[str]:
    """`leak_notes` for a numeric outcome, from the squared correlation of the ranks."""
    rows = slice(None, None, len(y) // 4000 + 1)

    def reveals(j: int) -> float:
        ranks = pd.DataFrame({"x": table.values[j][rows], "y": y[rows]}).corr("spearman", 10)
        return float(ranks.loc["x", "y"] ** 2)

    return leak_notes(table, picked, unusable, reveals)


def leak_notes(
    table: Table, picked: list[int], unusable: dict[int, str], reveals: Callable[[int], float]
) -> list[str]:
    """Picks and row numbers that give the outcome away. `reveals` scores a column from 0 to 1."""
    notes: list[str] = []
    if leaks := [table.labels[j] for j in picked if reveals(j) >= 0.97]:
        text = (
            f"Likely leak: {listing(leaks)} alone gives the outcome away. Check that it would be "
            "known before the outcome is."
        )
        notes.append(Note(text, "leak"))
    if many := [table.labels[j] for j in picked if _has_many_levels(table, j)]:
        notes.append(
            f"A pick has many levels: {listing(many)}. If they are patients, the figures are too "
            "good: declare it as groups."
        )
    numbered = [j for j in unusable if unusable[j] == IDENTIFIER]
    numbered = [j for j in numbered if table.columns[j].kind == "number" and reveals(j) >= 0.8]
    if numbered:
        text = (
            f"Likely leak: {listing(table.labels[j] for j in numbered)} looks like a row number, "
            "yet follows the outcome, so the rows are probably sorted by it. If it is a "
            "measurement, name it in required."
        )
        notes.append(Note(text, "leak"))
    return notes


def _has_many_levels(table: Table, j: int) -> bool:
    column = table.columns[j]
    many = column.kind == "category" and len(column.levels) > MOST_TO_LIST
    return many and not len(listed_levels(table.values[j]))


def column_notes(table: Table, unusable: dict[int, str]) -> list[str]:
    """What was set aside, how text was read, and which numbers look like codes for "missing"."""
    notes = [
        f"Set aside as {reason}: {listing(labels)}."
        for reason in (CONSTANT, IDENTIFIER)
        if (labels := [table.labels[j] for j in sorted(unusable) if unusable[j] == reason])
    ]
    used = [c for j, c in enumerate(table.columns) if c.remark and j not in unusable]
    for remark in dict.fromkeys(column.remark for column in used):
        notes.append(f"{remark} in {listing(c.label for c in used if c.remark == remark)}.")
    for (value, piled), columns in _strays(table).items():
        labels, what = [table.labels[j] for j in columns], f"The value {value:.10g}"
        if may_be_a_record_number(f"{value:.15g}") and table.low[columns].min() >= 10_000:
            what = "A long number"
        notes.append(
            f"{what} {'piles up' if piled else 'lies'} far from the rest in "
            f'{listing(labels)}. If it is a slip or means "missing", declare it in missing_values.'
        )
    return notes


def _strays(table: Table) -> dict[tuple[float, bool], list]:
    """Extremes that look like codes or slips, and whether they are piles.

    A pile is a whole number that repeats, further from the other values than those are from each
    other. A lone value must be twenty times further.
    """

    def gap_and_spread(values: np.ndarray, extreme: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        distance = np.abs(values - extreme[:, None])
        distance[distance == 0] = np.nan
        gap = np.fmin.reduce(distance, axis=1)
        return gap, np.fmax.reduce(distance, axis=1) - gap

    numbers = np.array([column.kind == "number" for column in table.columns])
    few_rows = table.values[:, :: table.values.shape[1] // 200 + 1]
    strays: dict[tuple[float, bool], list] = {}
    for extreme in (table.low, table.high):
        whole = (extreme % 1 == 0) & (table.high - table.low > 2)
        gap, spread = gap_and_spread(few_rows, extreme)  # more rows could only close the gap
        for j in np.flatnonzero(numbers & ~(gap < np.where(whole, 1, 20) * spread)):
            if table.high[j] - table.low[j] == 1 and table.low[j] % 1 == 0:
                continue  # yes or no
            [gap_j], [spread_j] = gap_and_spread(table.values[j][None], extreme[[j]])
            piled = bool(whole[j] and gap_j > 1 and (table.values[j] == extreme[j]).sum() >= 3)
            if gap_j >= (1 if piled else 20) * spread_j > 0:
                strays.setdefault((extreme[j], piled), []).append(j)
    return strays
