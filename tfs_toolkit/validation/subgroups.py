"""The `by` of `evaluate` and `validate`."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from tfs_toolkit.tables.labels import labels_for, labels_of
from tfs_toolkit.tables.messages import show
from tfs_toolkit.tables.privacy import FEWEST_TO_SHOW
from tfs_toolkit.tables.rows import Labelled, as_vector, check_indexes
from tfs_toolkit.tables.spelling import one_spelling, spellings
from tfs_toolkit.tables.table import as_frame, is_frame, positions
from tfs_toolkit.validation import scoring
from tfs_toolkit.validation.performance import Performance
from tfs_toolkit.validation.scoring import Scored

MOST_SUBGROUPS = 50


def read_subgroups(by: Any, X: Any, rows: Labelled) -> tuple[dict[str, np.ndarray], list[str]]:
    """Which rows are in each subgroup, under a name such as "sex: female", and any notes."""
    found, notes = dict[str, np.ndarray](), []
    for name, cells in _variables(by, X):
        cells = cells if cells.dtype.kind in "biuf" else one_spelling(cells)
        codes, texts = spellings(cells.take(rows.lines).astype("category"))
        codes = np.where(np.isin(codes, [k for k, text in enumerate(texts) if not text]), -1, codes)
        if (count := len(np.unique(codes))) > MOST_SUBGROUPS:
            raise ValueError(
                f"by divides the rows into {count:,} subgroups of {show(name)}, and at most "
                f"{MOST_SUBGROUPS} can be shown. Cut a number into bands with pandas.cut."
            )
        members = {f"{name}: {text}": codes == k for k, text in enumerate(texts)}
        members[f"{name}: (missing)"] = codes < 0
        found |= {text: own for text, own in members.items() if own.sum() >= FEWEST_TO_SHOW}
        if small := sum(0 < own.sum() < FEWEST_TO_SHOW for own in members.values()):
            notes.append(f"Subgroups of {show(name)} with under 5 rows are not shown: {small}.")
    return found, notes


def _variables(by: Any, X: Any) -> Iterator[tuple[str, pd.Series]]:
    frame = as_frame(X, any_size=True)
    if by is None:
        return
    if is_frame(by) or isinstance(by, Mapping):
        vectors = dict((as_frame(by, any_size=True) if is_frame(by) else by).items())
    elif np.isscalar(by) or (isinstance(by, list | tuple) and len(by) != len(frame)):
        wanted: list[Hashable] = [by] if np.isscalar(by) else list(by)
        vectors = dict(frame.iloc[:, positions(list(frame), wanted, "by")].items())
    else:
        vectors = {getattr(by, "name", None) or "subgroup": by}
    for name, label in labels_for(vectors, labels_of(X)).items():
        check_indexes(X=X, by=vectors[name])
        yield label, as_vector(vectors[name], len(frame), "by")


def by_subgroup(
    scored: Scored,
    subgroups: dict[str, np.ndarray],
    focus: Any,
    groups: np.ndarray | None,
    rng: np.random.Generator,
) -> dict[str, Performance]:
    """A subgroup that is one whole group, such as a site, has only its own rows to resample."""
    found = {}
    for name, rows in subgroups.items():
        own = scored.rows(rows)
        if groups is not None and not np.ptp(groups[rows]):
            order = np.argsort(own.rounds[0].predicted, kind="stable")
            own = own._replace(
                bootstrap=scoring.bootstrap_of(own.bootstrap.weights, None, order, rng)
            )
        if any(own.each()):
            found[name] = Performance(focus=focus, **scoring.fields(own))
    return found
