"""A paper's first table: each pick's values among some rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tfs_toolkit.models.effects import Effects

Fact = tuple[int, str, str]  # the pick, what is counted, and the result in words


def describe(effects: Effects, values: np.ndarray, blank: np.ndarray) -> list[Fact]:
    """Any two sets of rows get the same lines. Weights play no part."""
    picks = enumerate(zip(values, blank, strict=True))
    return [(j, *line) for j, cells in picks for line in _lines(effects, j, *cells)]


def as_frame(picks: list, cohorts: dict[str, list[Fact]]) -> pd.DataFrame:
    """A column for each cohort. A count that is zero in them all is left out."""
    lines = [
        (picks[facts[0][0]], facts[0][1], *(result for _, _, result in facts))
        for facts in zip(*cohorts.values(), strict=True)
        if not all(result == "0 (0.0%)" for _, _, result in facts)
    ]
    return pd.DataFrame(lines, columns=["feature", "value", *cohorts])


def _lines(effects: Effects, j: int, x: np.ndarray, blank: np.ndarray) -> Iterator[tuple[str, str]]:
    column, marks = effects.model.encoding.columns[j], effects.marks[j]

    def count(rows: np.ndarray) -> str:
        return f"{np.count_nonzero(rows):,} ({np.mean(rows):.1%})"

    def rounded(value: float) -> str:
        """To a hundredth of the spread, or so."""
        digits = 2 - int(np.floor(np.log10(marks.step)))
        return marks.name(column, round(float(value) * marks.unit[1], digits) / marks.unit[1])

    if column.levels:
        names = effects.level_names(j, all_levels=False)
        yield from ((name, count(x == k)) for k, name in names.items())
        yield "any other", count(~np.isin(x, list(names)) & ~blank)
    elif not marks.step:
        yield from ((marks.name(column, value), count(x == value)) for value in marks.values)
    elif blank.all():
        yield "median (quartiles)", ""
    else:
        low, median, high = map(
            rounded, np.quantile(x[~blank], [0.25, 0.5, 0.75], method="nearest")
        )
        yield "median (quartiles)", f"{median} ({low} to {high})"
    yield "missing", count(blank)
