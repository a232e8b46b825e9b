"""Which rows of a file hold the columns' names."""

from collections import Counter
from statistics import median

from tfs_toolkit.tables.files.reading import Reading, label, named
from tfs_toolkit.tables.files.sample import Sample, fullness
from tfs_toolkit.tables.messages import listing


def find_header(head: list[list], reading: Reading) -> tuple[int, list[list[str]]]:
    """The number of the last row before the data, and the rows of names."""
    rows = {number: list(map(label, cells)) for number, cells in enumerate(head, 1)}
    wide = {number: cells for number, cells in rows.items() if fullness(cells) > 1}
    if not wide:
        raise ValueError(
            "The file holds no table. It needs two columns or more. If it is text, set separator "
            "to what stands between its cells."
        )
    if reading.header_rows == [0]:
        return 0, []
    numbers = reading.header_rows or [_only_header(rows, wide, reading)]
    if numbers[0] not in wide or max(numbers) > len(rows):
        raise ValueError(
            f"Row {max(numbers)} holds no column names. Set header_row to another, counting from "
            f"1: the first with several cells is row {min(wide)}."
        )
    if above := [n for n in range(1, max(numbers)) if any(rows[n]) and n not in numbers]:
        reading.notes.append(f"Lines above the table were left out: row {listing(above)}.")
    return max(numbers), [rows[number] for number in numbers]


def _only_header(rows: dict[int, list[str]], wide: dict[int, list[str]], reading: Reading) -> int:
    """The row that names the target, or else the likeliest. It is an error if there are several."""
    rows = {number: cells for number, cells in rows.items() if any(cells) and number >= min(wide)}
    sample = Sample(rows, reading.missing)
    naming = [n for n, cells in wide.items() if reading.target and named(reading.target, cells)]
    if len({tuple(wide[number]) for number in naming}) == 1:
        header = naming[0]
    elif sample.is_data(header := _likely_header(wide, sample)):
        raise ValueError(
            f"Row {header} looks like data, not column names. Set header_row to the row of names, "
            f"which may be {header} after all, or to 0 if there is none."
        )

    def interlocks(number: int) -> bool:
        """Whether the two rows each fill a gap of the other, as under a question with parts."""
        pairs = list(zip(wide[header], wide.get(number, []), strict=False))
        return any(a and not b for a, b in pairs) and any(b and not a for a, b in pairs[1:])

    first, last = header - interlocks(header - 1), header + interlocks(header + 1)
    while last + 1 in rows and rows[last + 1] != rows[header] and sample.is_strange(last + 1):
        last += 1
    if first < last:
        both = ",".join(map(str, range(first, last + 1)))
        raise ValueError(
            f"Row {first} is followed by more names or units, so it and row {last} may both "
            f"belong to the header. Set header_row to {both} if so, or else to the row just above "
            "the data."
        )
    return header


def _likely_header(wide: dict[int, list[str]], sample: Sample) -> int:
    """The first row about as full as the table's, unless it is a title over a fuller one."""
    sizes = {
        number: 1 + fullness(cells[1:]) for number, cells in wide.items()
    }  # an index has no name
    usual = median(sizes.values())
    best, *rest = [number for number in wide if sizes[number] > usual / 2]
    for number in rest:
        if sample.is_strange(number):
            set_apart = number - 1 not in wide and wide[number] != wide[best]
            best = number if sizes[number] + set_apart > sizes[best] else best
        elif sizes[number] >= usual:
            break
    return best


def column_names(header: list[list[str]], width: int) -> list[str]:
    """The first row's names. Where those are blank or repeat, the rows below tell them apart."""
    names, *lower = [cells + [""] * (width - len(cells)) for cells in header or [[]]]
    for below in lower:
        for j in range(1, width):  # a question is written once, over the first of its parts
            names[j] = names[j] or names[j - 1] * bool(below[j] and below[j - 1])
        counts, parts = Counter(names), zip(names, below, strict=False)
        names = [a if a and counts[a] == 1 else " / ".join(filter(None, [a, b])) for a, b in parts]
    names = [name or f"column {j}" for j, name in enumerate(names, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(
            f"Column names repeat in the header: {listing(repeated)}. Rename them, or set "
            "header_row to the row or rows that tell them apart."
        )
    return names
