"""Which features may be picked next, and in what order of preference."""

from typing import NamedTuple

import numpy as np

from tfs_toolkit.focused.search import Model, Search

NONE = -1  # fills out a shortlist


class Candidates(NamedTuple):
    """The features that each fold may pick at one step."""

    allowed: np.ndarray  # (F, features) bool
    cost: np.ndarray  # (F, features) what each would add to the bill
    bar: np.ndarray  # (F,) the evidence that earns a place, in nats
    heeds_bar: np.ndarray  # (F,) whether those that pass it come first

    def priority(self, value: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        """A number for each feature, which is higher for the one preferred: (F, features).

        Those that have earned a place come first, free ones ahead, then by value for money. Among
        the others being free counts for no more than being the cheapest, or free noise would lead.
        """
        cost = self.cost
        cheapest = cost.min(axis=1, where=self.allowed & (cost > 0), initial=1e30)
        for_money = np.where(value > 0, value / np.where(cost > 0, cost, cheapest[:, None]), value)
        earned = (evidence > self.bar[:, None]) | ~self.heeds_bar[:, None]
        tier = earned * (1 + (cost == 0))
        within_tier = np.sign(for_money) * np.log1p(1e100 * np.abs(for_money))  # under 1,000
        return np.where(self.allowed, 2000 * tier + within_tier, -np.inf)

    def best_first(
        self, features: np.ndarray, value: np.ndarray, evidence: np.ndarray
    ) -> np.ndarray:
        """The places in a shortlist, (F, S), in order of preference. Ties go to the earlier one."""
        cost = np.take_along_axis(self.cost, features, axis=1)
        priority = self._replace(allowed=features != NONE, cost=cost).priority(value, evidence)
        return np.argsort(-priority, axis=1, kind="stable")


def candidates_for(search: Search, models: list[Model], within: np.ndarray | None) -> Candidates:
    """Any required feature that is due. Otherwise, the usable features that are affordable."""
    problem = search.problem
    allowed = np.tile(problem.usable, (len(models), 1))
    cost, left = np.zeros(allowed.shape), np.zeros(len(models))
    for f, (picked, *_) in enumerate(models):
        allowed[f, picked] = False
        left[f] = np.count_nonzero(allowed[f])
        if within is None:
            cost[f] = problem.prices.marginal(picked)
            allowed[f] &= problem.affords(problem.prices.total(picked) + cost[f])
        else:
            allowed[f] &= within[f]
        if len(picked) < len(problem.required):
            allowed[f] = np.arange(len(problem.usable)) == problem.required[len(picked)]
        else:
            _drop_copies(search, allowed[f], picked, cost[f])

    # The best of m useless features gains about log m by luck, so that is the price of entry.
    bar = np.log(left.clip(1))
    dearest = cost.max(axis=1, where=allowed, initial=0)
    prices_differ = cost.min(axis=1, where=allowed, initial=np.inf) < dearest
    needs_evidence = problem.max_features is None or within is not None
    return Candidates(allowed, cost, bar, prices_differ | needs_evidence)


def _drop_copies(search: Search, allowed: np.ndarray, picked: list[int], cost: np.ndarray) -> None:
    """Of features that copy each other, allow only the cheapest, and none once one is picked.

    A copy adds no information, but seems to: splitting a weight in two eases its prior. So it
    comes only when a number of features was asked for, and nothing else is left.
    """
    original = search.original
    if not len(copies := search.copies[allowed[search.copies]]):
        return
    allowed[copies] = False
    new = copies[(original[copies, None] != original[picked]).all(axis=1)]
    if len(new) or allowed.any() or search.problem.max_features is None:
        copies = new
    copies = copies[np.argsort(cost[copies], kind="stable")]
    allowed[copies[np.unique(original[copies], return_index=True)[1]]] = True
