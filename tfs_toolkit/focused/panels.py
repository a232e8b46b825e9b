"""A panel is worth all that its members bring, since the first one pays for the others."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from tfs_toolkit.focused.candidates import Candidates
from tfs_toolkit.focused.screen import Screen
from tfs_toolkit.focused.search import Model

_DOUBT = 0.9  # the screen may overrate the best single feature


class Panel(NamedTuple):
    """The panel that each fold is trying."""

    members: np.ndarray  # (F, features) bool
    bar: np.ndarray  # (F,) the whole table's, and not one learned from these few


def panel_credit(
    screen: Screen,
    models: list[Model],
    candidates: Candidates,
    search_within: Callable[[Panel], Iterator],
) -> np.ndarray:
    """For a panel's best member, the value of the members that would follow it: (F, features).

    To find that, `search_within` runs Algorithm 1 inside the panel, which takes several steps. So
    a panel is tried only if it could be the best value for money were its members' gains to add up.
    """
    problem, (allowed, cost, _, thrift) = screen.search.problem, candidates
    credit, panel = np.zeros(cost.shape), problem.prices.panel
    unbought = allowed & (cost > 0)
    room = (problem.max_features or len(panel)) - len(models[0].picked)
    if not (problem.prices.has_panels and room > 1 and unbought.any()):
        return credit

    screen.renew(models, np.flatnonzero(allowed.any(axis=0)))
    every_fold = candidates._replace(needs_evidence=allowed.sum(axis=1) > 0)
    bar = screen.provisional_bar(models, every_fold)
    earned = allowed & (screen.evidence > bar[:, None])
    for_money = np.where(earned, np.inf, 0)
    np.divide(screen.value * earned, cost**thrift, for_money, where=cost > 0)
    to_beat = for_money.max(axis=1) * _DOUBT
    hopes = np.array([np.bincount(panel, fold, len(panel)) for fold in for_money])
    hopes[[np.bincount(panel, fold, len(panel)) < 2 for fold in earned & unbought]] = 0

    folds = np.arange(len(cost))
    while (hopeful := hopes.max(axis=1) > to_beat).any():
        tried = hopes.argmax(axis=1)  # each fold's most promising panel
        hopes[folds, tried] = 0
        members = allowed & (panel == tried[:, None]) & hopeful[:, None]
        first, values = _run_through(islice(search_within(Panel(members, bar)), room))
        credit[folds, first] += values[1:].sum(axis=0)
        price = np.where(hopeful, problem.prices.price[tried] ** thrift, np.inf)
        to_beat = np.maximum(to_beat, values.sum(axis=0) / price)
    return credit


def _run_through(steps: Iterator[Any]) -> tuple[np.ndarray, np.ndarray]:
    """Each fold's first pick, (F,), and the value of its picks while they earn a place."""
    picks, values, going = [], [], np.array(True)
    for step in steps:
        going = going & step.is_earned
        best = np.arange(len(going)), step.order[:, 0]
        picks.append(step.trials.feature[best])
        values.append(np.where(going, step.value[best], 0))
        if not going.any():
            break
    return picks[0], np.array(values)
