"""Which rows are in use, and what comes with each: its target, its weight and its group."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tfs_toolkit.lazy import import_late
from tfs_toolkit.tables.checksum import checksum
from tfs_toolkit.tables.codes import codes_for, idle_code_notes, is_missing
from tfs_toolkit.tables.limits import check_shape
from tfs_toolkit.tables.messages import listing
from tfs_toolkit.tables.spelling import spellings
from tfs_toolkit.tables.table import as_frame, as_list, positions

RELATIVE_WEIGHTS = (
    "The weights are read as relative, so their scale does not matter. If each says how many cases "
    "its row stands for, give them as counts."
)
NO_GROUPS = "None: rows count as independent"


class Labelled(NamedTuple):
    """The rows that have a target and a positive weight."""

    frame: pd.DataFrame
    y: pd.Series
    weights: np.ndarray
    groups: np.ndarray | None  # group numbers from 0
    kept: np.ndarray  # (rows given,) bool
    lines: np.ndarray  # each row's position in X
    missing_values: Any  # the argument, less any entry for the target
    notes: list[str]
    about: dict[str, str]  # what is being analysed, in words, for a report


def labelled_rows(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    groups: Any = None,
    missing_values: Any = None,
    counts: Any = None,
) -> Labelled:
    """Check the per-row arguments of a `fit` against X and against each other.

    A row with a count is written out that many times, so nothing later need know of counts.
    """
    frame = as_frame(X)
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    check_indexes(X=X, y=y, sample_weight=sample_weight, groups=groups, counts=counts)
    y, weights = as_vector(y, len(frame), "y"), read_weights(sample_weight, len(frame))
    groups = None if groups is None else as_vector(groups, len(frame), "groups")
    lines = np.arange(len(frame))
    if counts is not None:
        lines = _written_out(counts, *frame.shape)
        frame, y, weights = frame.take(lines), y.take(lines), weights[lines]
        groups = None if groups is None else groups.take(lines)
    notes = [*as_list(frame.attrs.get("notes")), *_check_codes(frame, y, missing_values)]

    labelled = _has_target(y, codes_for(y.name, missing_values))
    if not labelled.all():
        notes.append(f"Rows left out because they have no target: {(~labelled).sum():,}.")
    kept = labelled & (weights > 0)
    numbered = None if groups is None else _read_groups(groups[kept])
    if isinstance(missing_values, Mapping):
        missing_values = {label: codes for label, codes in missing_values.items() if label in frame}

    about = {
        "File": frame.attrs.get("file"),
        "Read with": frame.attrs.get("options"),
        "Target": _name(y, None),
        "Rows": f"{kept.sum():,}" + f" of {len(kept):,}" * (not kept.all()),
        "Columns": f"{frame.shape[1]:,}: {listing(frame.columns.tolist(), 100)}",
        "Groups": NO_GROUPS,
        "Weights": None if sample_weight is None else _name(sample_weight),
        "Counts": None if counts is None else _name(counts),
    }
    if numbered is not None:
        about["Groups"] = f"{_name(groups)} ({len(np.unique(numbered)):,} groups)"
    frame, y = (frame, y) if kept.all() else (frame[kept], y[kept])
    about["Checksum"] = checksum(frame, y, frame.columns)
    stated = {fact: words for fact, words in about.items() if words}
    return Labelled(
        frame, y, weights[kept], numbered, kept, lines[kept], missing_values, notes, stated
    )


def _written_out(counts: Any, n_rows: int, n_columns: int) -> np.ndarray:
    """Each row's position, as many times as it is counted."""
    counts = _numbers(counts, n_rows, "counts")
    if not (np.isfinite(counts) & (counts >= 0) & (counts == counts.round())).all():
        raise ValueError(
            "counts must be whole numbers, zero or more. Give survey weights as sample_weight."
        )
    if not counts.any():
        raise ValueError("counts is zero throughout, so there are no rows to fit.")
    check_shape("With its counts, X", int(counts.clip(max=1e18).sum()), n_columns)
    return np.repeat(np.arange(n_rows), counts.astype(int))


def _name(vector: Any, otherwise: str | None = "Given") -> str | None:
    name = getattr(vector, "name", None)
    return otherwise if name is None or name == "" else str(name)


def _check_codes(frame: pd.DataFrame, y: pd.Series, missing_values: Any) -> list[str]:
    if missing_values is None:
        return []
    if isinstance(missing_values, Mapping):
        positions([*frame.columns, *{y.name} - {None}], missing_values, "missing_values")
    return idle_code_notes([(y.name, y), *frame.items()], missing_values)


def _has_target(y: pd.Series, codes: tuple) -> np.ndarray:
    filled = ~is_missing(y)
    labelled = ~is_missing(y, codes) if codes else filled
    if labelled.sum() < filled.sum() and y[labelled].nunique() < 2:
        raise ValueError(
            f"y has one class only, or none, once {listing(codes)} in missing_values is left out. "
            "Those codes apply to the target too."
        )
    return labelled


def group_numbers(cells: pd.Series) -> np.ndarray:
    """Each row's group from 0, or -1 if it is blank. P1, p1 and "P1 " are one patient."""
    positions, names = spellings(cells)
    numbers = pd.factorize(pd.Series([name.casefold() or None for name in names]))[0]
    return np.append(numbers, -1)[positions]


def _read_groups(cells: pd.Series) -> np.ndarray:
    groups = group_numbers(cells)
    if (groups < 0).any():
        raise ValueError(
            f"groups is missing in {(groups < 0).sum():,} rows. Fill those in, or remove the rows."
        )
    return pd.factorize(groups)[0]


def check_indexes(**arguments: Any) -> None:
    indexed = [(n, a) for n, a in arguments.items() if isinstance(a, pd.Series | pd.DataFrame)]
    for name, argument in indexed[1:]:
        first_name, first = indexed[0]
        if len(argument) == len(first) and not argument.index.equals(first.index):
            raise ValueError(
                f"{first_name} and {name} have different pandas indexes, so their rows may not "
                f"match. Pass {name}.loc[{first_name}.index] to match them by label, or "
                f"{name}.to_numpy() to match them by position."
            )


def as_vector(values: Any, n_rows: int, name: str) -> pd.Series:
    if not isinstance(values, pd.Series):
        array = np.asarray(values, dtype=object if isinstance(values, list) else None)
        if array.ndim == 0 or array.shape[1:] not in [(), (1,)]:
            raise ValueError(f"{name} must hold one value a row, but has shape {array.shape}.")
        if array.ndim > 1:
            array = import_late("sklearn.utils").column_or_1d(array, warn=True)
        values = pd.Series(array, name=getattr(values, "name", None))
    elif isinstance(values.dtype, pd.ArrowDtype) and hasattr(values.dtype.pyarrow_dtype, "ordered"):
        values = values.astype(object)  # an Arrow dictionary lists labels that no row may have
    if len(values) != n_rows:
        raise ValueError(f"X has {n_rows:,} rows, but {name} has {len(values):,}.")
    return values


def _numbers(values: Any, n_rows: int, name: str) -> np.ndarray:
    cells = pd.to_numeric(as_vector(values, n_rows, name), errors="coerce")
    return cells.to_numpy(dtype=float, na_value=np.nan)


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = _numbers(sample_weight, n_rows, "sample_weight")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("Each sample weight must be a finite number, zero or more.")
    if not weights.any():
        raise ValueError("Every sample weight is zero, so there are no rows to fit.")
    return weights
