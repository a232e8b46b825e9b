"""Whether a row of a file looks like the others."""

from collections import Counter
from itertools import zip_longest

from tfs_toolkit.tables.columns import looks_like_value

HEAD = 200  # rows that are looked at, at either end
MOST_COLUMNS = 60  # of each end of those rows


def fullness(cells: list[str]) -> int:
    return len(cells) - cells.count("")


class Sample:
    """Some rows, by their numbers, and how each compares with the others."""

    def __init__(self, rows: dict[int, list[str]], missing: set[str]) -> None:
        columns = list(zip_longest(*rows.values(), fillvalue=""))
        columns = columns[:MOST_COLUMNS] + columns[MOST_COLUMNS:][-MOST_COLUMNS:]
        self._rows = dict(zip(rows, zip(*columns, strict=True), strict=True))
        self._counts = [Counter(c for c in column if c not in missing) for column in columns]
        self._numeric = [
            2 * sum(n for cell, n in counts.items() if looks_like_value(cell)) >= counts.total()
            for counts in self._counts
        ]

    def tally(self, number: int) -> Counter[str]:
        """How many of a row's cells are a value, a level, a stray, a novelty or free text.

        A stray is a word among numbers. A novelty occurs once, in a column of repeated levels.
        """
        kinds: Counter[str] = Counter()
        for cell, counts, numeric in zip(
            self._rows[number], self._counts, self._numeric, strict=True
        ):
            if cell not in counts:
                continue
            if looks_like_value(cell):
                kinds["value"] += 1
            elif numeric:
                kinds["stray"] += 1
            elif counts[cell] > 1:
                kinds["level"] += 1
            else:
                kinds["novelty" if 2 * len(counts) <= counts.total() else "text"] += 1
        return kinds

    def is_data(self, number: int) -> bool:
        """A header may have a year or a level among its names, but then it heads some numbers."""
        kinds = self.tally(number)
        suspect = kinds["value"] or kinds["level"] >= kinds.total() / 2 + kinds["novelty"]
        return bool((kinds["value"] and kinds["level"]) or (suspect and not kinds["stray"]))

    def is_strange(self, number: int) -> bool:
        """Whether a row is unlike the others, as names, units and notes are."""
        kinds = self.tally(number)
        odd = kinds["stray"] + kinds["novelty"]
        return odd > kinds["value"] + kinds["level"] and (
            odd > 1 or kinds["stray"] > 0 or kinds.total() > 2
        )
