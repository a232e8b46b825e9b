"""When two cells of text are the same level."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from hashlib import sha256
from numbers import Real
from string import ascii_lowercase
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from tfs_toolkit.tables.messages import show

SPACES = " \t\r\n\u00a0\u2009\u202f\u3000\u200b\ufeff"
MERGED = "Words typed in several cases were taken for one level"
KEPT_APART = "Levels that differ only in case were kept apart, as genotypes must be,"
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_SHORT_WORDS = {"yes", "no", "y", "n", "m", "f", "ja", "si", "sí", "ok"}


def spell(cell: Any) -> str:
    """One spelling for a cell, so that 2, 2.0 and " 2" are the same level."""
    if (
        type(cell) is not str
        and isinstance(cell, Real)
        and not isinstance(cell, bool)
        and float(cell).is_integer()
    ):
        return str(int(cell))  # type: ignore[call-overload]
    text = " ".join(str(cell).strip(SPACES).split())
    return text if text.isascii() else normalize("NFC", text.translate(_FULL_WIDTH))


def distinct_cells(cells: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each cell's position (-1 if it is missing) in a list of the column's distinct cells."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return cells.array.codes, cells.dtype.categories.tolist()
    try:
        positions, distinct = cells.array.factorize()
    except (TypeError, NotImplementedError):  # the second is Arrow's
        raise TypeError(
            f"Column {show(cells.name)} holds lists or dictionaries. Each cell of the X "
            "argument must be a string, a number or a date."
        ) from None
    return positions, distinct.tolist()


def spellings(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """`distinct_cells`, each as `spell` writes it."""
    positions, distinct = distinct_cells(cells)
    return positions, list(map(spell, distinct))


def count_spellings(positions: np.ndarray, texts: Sequence[str]) -> dict[str, int]:
    """Rows for each spelling that occurs, commonest first. Blank cells are missing."""
    rows = np.bincount(np.add(positions, 1, dtype=np.intp), minlength=len(texts) + 1)[1:]
    counts: dict[str, int] = {}
    for text, count in zip(texts, rows.tolist(), strict=True):
        if text and count:
            counts[text] = counts.get(text, 0) + count
    return {text: counts[text] for text in sorted(sorted(counts), key=lambda text: -counts[text])}


def merge_levels(counts: dict[str, int]) -> tuple[str, ...]:
    """The levels, commonest first. A word typed in several cases is one, under its commonest.

    Only the spellings that differ in case are consulted, so no other cell can change the answer.
    """
    if len(set(map(str.casefold, counts))) == len(counts):
        return tuple(counts)
    families: dict[str, dict[str, int]] = defaultdict(dict)
    for text, rows in counts.items():
        families[text.casefold()][text] = rows
    levels: dict[str, int] = {}
    for family in families.values():
        levels |= {next(iter(family)): sum(family.values())} if _one_word(family) else family
    return tuple(sorted(levels, key=lambda text: -levels[text]))


def find_levels(levels: Sequence[str], texts: Sequence[str]) -> list[int | None]:
    """Each text's position among the levels, or None. Only a word matches in another case."""
    exact = {level: k for k, level in enumerate(levels)}
    if all(text in exact for text in texts):
        return [exact[text] for text in texts]
    if any(map(is_disguised, levels)):
        exact |= {
            text: exact[alias]
            for text in texts
            for alias in (_alias(text.casefold(), "any case"), _alias(text, "as typed"))
            if alias in exact
        }
    caseless = _caseless(levels)
    return [exact.get(text, caseless.get(text.casefold())) for text in texts]


def _caseless(levels: Sequence[str]) -> dict[str, int | None]:
    caseless: dict[str, int | None] = {}
    for k, level in enumerate(levels):
        key = level.casefold()
        caseless[key] = k if key not in caseless and _is_word(level) else None
    return caseless


def disguised(levels: Sequence[str], shown: Collection[int]) -> list[str]:
    """The levels, with a hash for any that is not `shown`. `find_levels` still finds them all."""
    caseless = _caseless(levels)

    def alias(level: str) -> str:
        any_case = caseless[level.casefold()] is not None
        return _alias(level.casefold(), "any case") if any_case else _alias(level, "as typed")

    kept = {*shown, *(k for k, level in enumerate(levels) if is_disguised(level))}
    return [level if k in kept else alias(level) for k, level in enumerate(levels)]


def is_disguised(level: str) -> bool:
    return level.startswith("(hidden ")


def _alias(text: str, match: str) -> str:
    return f"(hidden {sha256(f'{match}: {text}'.encode()).hexdigest()[:12]})"


def rewritten(cells: pd.Series, change: Callable[[Any], Any]) -> pd.Series:
    """The column with a change made to each distinct cell. Those that become "" are missing."""
    positions, distinct = distinct_cells(cells)
    changed = list(map(change, distinct))
    if changed == distinct and "" not in changed and cells.dtype != object:
        return cells
    values = pd.Series([np.nan if cell == "" else cell for cell in changed])
    return pd.Series(values.array.take(positions, allow_fill=True), cells.index, name=cells.name)


def one_spelling(cells: pd.Series) -> pd.Series:
    """Text with each level spelt in one way. If it is so already, the very same column."""
    positions, texts = spellings(cells)
    if len(set(map(str.casefold, texts))) == len(texts):
        return cells
    levels = merge_levels(count_spellings(positions, texts))
    found = zip(texts, find_levels(levels, texts), strict=True)
    spelt = {text: "" if k is None else levels[k] for text, k in found}
    return cells if len(levels) == len(texts) else rewritten(cells, lambda cell: spelt[spell(cell)])


def _is_word(text: str) -> bool:
    """Whether case means nothing here. It may in a symbol (mM, Co) or a genotype (Wt/wt)."""
    letters = "".join(filter(str.isalpha, text.casefold()))
    paired = re.fullmatch(r"(?:(.{1,4})\1)+", letters)
    loci = letters in ascii_lowercase  # a haplotype's are named by successive letters: CDE
    return letters in _SHORT_WORDS or (len(letters) > 2 and not paired and not loci)


def _one_word(family: dict[str, int]) -> bool:
    """Words are typed as yes, Yes or YES. Capitals elsewhere, as in cDe, are a slip or a code."""

    def usual(text: str) -> bool:
        parts = re.split("[ -]", text)
        return all(part in (part.upper(), part.title()) or part[1:].islower() for part in parts)

    text = next(iter(family))
    unusual = sum(rows for text, rows in family.items() if not (text.islower() or usual(text)))
    slips = text.casefold() in _SHORT_WORDS or unusual <= sum(family.values()) / 20
    return _is_word(text) and slips
