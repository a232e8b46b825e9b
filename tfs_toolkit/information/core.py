"""From a user's table and target to a ranking. Every public face goes through `rank_table`."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, islice
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from tfs_toolkit.information.binning import Binned, Groups, Weights, bin_table
from tfs_toolkit.information.grid import Estimator
from tfs_toolkit.information.groups import Grouping
from tfs_toolkit.information.partition import against
from tfs_toolkit.information.ranking import Pick, rank
from tfs_toolkit.information.result import Ranking
from tfs_toolkit.information.stopping import until_nothing_is_added
from tfs_toolkit.randomness import generator
from tfs_toolkit.tables.columns import Column
from tfs_toolkit.tables.copies import mirrored_pairs
from tfs_toolkit.tables.privacy import quoted
from tfs_toolkit.tables.quality import check_required, column_notes, leak_notes, unusable_columns
from tfs_toolkit.tables.rows import RELATIVE_WEIGHTS, labelled_rows
from tfs_toolkit.tables.table import Table, as_list, learn_table, positions
from tfs_toolkit.tables.target import class_list, guess_task, read_classes

_GIVEAWAY = 2.3  # nats, as from a correlation of 0.995


@dataclass(frozen=True)
class Options:
    """`fsrmrmr` and `MRMRSelector` document each of these."""

    task: str
    categorical: Any
    missing_values: Any
    use_missing: bool
    criterion: str
    lookahead: bool
    noise_gate: bool
    random_state: Any
    prior: Any = "empirical"
    max_features: int | str | None = None  # None ranks every column
    required: Any = None
    verbose: int = 0


def rank_table(
    X: Any, y: Any, weights: Any, options: Options, groups: Any = None, counts: Any = None
) -> Ranking:
    if options.criterion not in ("miq", "mid"):
        raise ValueError(f'criterion must be "miq" or "mid", not {options.criterion!r}.')
    start = time.perf_counter()
    rows = labelled_rows(X, y, weights, groups, options.missing_values, counts)
    weights, notes = rows.weights, rows.notes
    if "Weights" in rows.about and options.max_features:  # MATLAB's call forms have no counts
        notes.append(RELATIVE_WEIGHTS)
    response, prior_weights = _read_response(rows.y, weights, options, notes)
    table = learn_table(rows.frame, options.categorical, options.missing_values)
    required = positions(table.labels, as_list(options.required), "required")
    unusable = unusable_columns(table, rows.groups, trusted=required)
    check_required(table, required, unusable, options.max_features or "auto")

    p = len(table.labels)  # the response is variable p
    sides = bin_table(table, options.use_missing), bin_table(response, False)
    data = Binned(*map(np.concatenate, zip(*sides, strict=True)))
    lookahead, per_row = bool(options.lookahead), bool(options.noise_gate)
    estimator = Estimator(data, Weights.of(prior_weights), lookahead, per_row)
    own_weights = estimator.weights if prior_weights is weights else Weights.of(weights)
    grouping = None
    if rows.groups is not None:
        grouping = Grouping(data, own_weights.of_row / own_weights.of_row.mean(), rows.groups)
        likeness = np.array([grouping.likeness(j) for j in range(p + 1)])
        estimator = estimator._replace(groups=Groups(rows.groups, rows.groups.max() + 1, likeness))
    usable = np.setdiff1d(np.arange(p), list(unusable))
    relevance, relevant = _relevance(estimator, usable, own_weights, grouping, options.noise_gate)
    # A column and its negative are one variable, but their bins round in opposite directions.
    for copy, original in mirrored_pairs(table, relevant[data.ordered[relevant] > 0]):
        for part in (*data, relevance):  # the two now tie, and the earlier column wins
            part[copy] = part[original]
    middle = time.perf_counter()

    picks = rank(estimator, relevance, relevant, required, options.criterion == "miq")
    if options.max_features == "auto":
        ranked = until_nothing_is_added(picks, len(required), estimator)
    else:
        # Step 6. The others follow by raw relevance, with the true zeros in random order.
        shuffled = generator(options.random_state).permutation(usable)
        shuffled = shuffled[~np.isin(shuffled, [*relevant, *required])]
        rest = shuffled[np.argsort(-relevance[shuffled], kind="stable")].tolist()
        rest += sorted(unusable) if options.max_features is None else []
        zeros = (Pick(j, relevance[j], np.nan, np.nan, 0) for j in rest)
        ranked = list(islice(chain(picks, zeros), int(options.max_features or p)))

    if options.verbose >= 2:
        for j, label in enumerate(table.labels):
            kind = "ordered bins" if data.ordered[j] else "levels"
            detail = unusable.get(j) or f"{data.bins[j]} {kind}, relevance {relevance[j]:.4f} nats"
            print(f"{label}: {detail}{'' if j in relevant else ', scores zero'}")
    if options.verbose:
        print(f"Binning and relevance took {middle - start:.3f} s.")
        print(f"Redundancy and ranking took {time.perf_counter() - middle:.3f} s.")

    scored = [pick.feature for pick in ranked if pick.score > 0]
    notes += column_notes(table, unusable) + _leaks(table, estimator, relevance, scored, unusable)
    if not len(relevant):
        notes.append("No column shows a dependence on the target.")
    elif options.max_features and len(scored) < len(ranked):
        notes.append(f"Only {len(scored)} of the picks show a dependence. The others score zero.")
    results = (ranked, relevance, list(unusable), options.criterion)
    return Ranking.of(table.labels, *results, notes, rows.about)


def _relevance(
    estimator: Estimator,
    usable: np.ndarray,
    own_weights: Weights,
    grouping: Grouping | None,
    noise_gate: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Every column's information about the response, and the columns that may compete."""
    response = len(estimator.data.bins) - 1
    relevance = np.zeros(response)
    relevance[usable], z = against(estimator, usable, response)
    if own_weights is not estimator.weights:  # a prior makes no dependence, but blurs its test
        _, z = against(estimator._replace(weights=own_weights), usable, response)
    # Among many useless columns some pass a 5% test, and having no redundancy, would rank next.
    bar = -NormalDist().inv_cdf(0.05 / max(len(usable), 1) if noise_gate else 0.05)
    if grouping:
        for k in np.flatnonzero(z <= bar):
            nats, z[k] = grouping.trend_within(usable[k], response)
            if z[k] > bar:
                relevance[usable[k]] = max(relevance[usable[k]], nats)
    return relevance, usable[((z > bar) | (not noise_gate)) & (relevance[usable] > 0)]


def _leaks(
    table: Table,
    estimator: Estimator,
    relevance: np.ndarray,
    picked: list[int],
    unusable: dict[int, str],
) -> list[str]:
    response = len(relevance)

    def information(j: int) -> float:
        return against(estimator, np.array([j]), response)[0, 0]

    # An adaptive partition blurs a sharp boundary, so nine tenths of the whole is all of it.
    most = _GIVEAWAY if estimator.data.ordered[response] else np.inf
    whole = 0.9 * min(information(response), most) or np.inf
    return leak_notes(
        table,
        picked,
        unusable,
        lambda j: (information(j) if j in unusable else relevance[j]) / whole,
    )


def _read_response(
    y: pd.Series, weights: np.ndarray, options: Options, notes: list[str]
) -> tuple[Table, np.ndarray]:
    """The response as a table of one column, and the weights after any class prior."""
    if not len(y):
        raise ValueError("y has no values.")
    empirical = isinstance(options.prior, str) and options.prior == "empirical"
    if (guess_task(y) if options.task == "auto" else options.task) == "regression":
        if not empirical:
            raise ValueError('A prior needs classes. Leave it out, or set task="classification".')
        table = learn_table(y.to_frame("y"))
        if table.columns[0].kind == "category":
            raise ValueError(f"y holds labels: {quoted(y, 3, y.nunique())}. Use fscmrmr.")
        if table.low[0] == table.high[0]:
            raise ValueError("y has one value only, so nothing can tell about it.")
        return table, weights

    classes, codes, more = read_classes(y)
    notes += more
    table = Table([Column("y", "category", tuple(map(str, classes)))], codes[None].astype(float))
    if empirical:
        return table, weights
    shares = _prior(options.prior, classes, codes)
    return table, weights * (shares / np.bincount(codes, weights))[codes]


def _prior(prior: Any, labels: np.ndarray, codes: np.ndarray) -> np.ndarray:
    classes = labels.tolist()
    if isinstance(prior, str):
        prior = [1] * len(classes) if prior == "uniform" else None
    elif isinstance(prior, Mapping | pd.Series):
        prior = [prior[label] for label in classes] if set(dict(prior)) == set(classes) else None
    shares = pd.to_numeric(pd.Series(as_list(prior)), errors="coerce").to_numpy(float)
    if len(shares) != len(classes) or not (np.isfinite(shares) & (shares > 0)).all():
        raise ValueError(
            'prior must be "empirical", "uniform", or a positive number for each class, by label '
            f"or in this order: {class_list(labels, codes)}."
        )
    return shares
