"""Estimates every feature's gain, so that only the best few need be fitted.

A feature's gain mostly falls as others are picked. So an old estimate is a fair upper bound, and
only those at the top are renewed (Minoux's lazy greedy search). But a gain can also rise, as when a
baseline reading explains a later one. So the steepest slopes are renewed at each step too, and all
the estimates are each time that the picks have tripled, and whenever the search might stop.
"""

import numpy as np
from scipy import sparse

from tfs_toolkit.focused.candidates import NONE, Candidates
from tfs_toolkit.focused.estimates import NewtonStep
from tfs_toolkit.focused.search import Model, Search

_FEWEST_RENEWED = 40


class Screen:
    """The latest estimate for each feature, in the better of its two forms: (F, features)."""

    def __init__(self, search: Search) -> None:
        self.search, self.step = search, -1  # the number of picks so far
        F, features = len(search.weights), len(search.problem.usable)
        self.value = np.zeros((F, features))  # the first term of eq. 12
        self.evidence = np.zeros((F, features))
        self.made_at = np.full(features, -1)  # at which step
        self.s = np.ones((F, len(search.columns)), np.float32)

    def renew(self, models: list[Model], features: np.ndarray) -> None:
        """Estimate some features beside these models, unless that has been done."""
        search, newton = self.search, self._newton_step(models)
        if not len(features := features[self.made_at[features] != self.step]):
            return
        members = search.members[np.append(features, features + len(self.made_at))]
        columns = np.flatnonzero(np.bincount(members.indices))
        *by_column, self.s[:, columns] = newton.estimates(columns)
        gain, evidence = (_by_form(members[:, columns], nats) for nats in by_column)
        curved = (search.encoding.curve_of[features] >= 0) & (evidence[1] > evidence[0])
        w1 = search.problem.score_weights[0]
        self.value[:, features] = w1 * np.where(curved, gain[1], gain[0]) / search.nats_to_explain
        self.evidence[:, features] = np.where(curved, evidence[1], evidence[0])
        self.made_at[features] = self.step

    def shortlist(
        self, models: list[Model], candidates: Candidates, bonus: np.ndarray
    ) -> np.ndarray:
        """The features to fit, in the order of the table and filled out with `NONE`: (F, S)."""
        chosen = candidates.allowed
        if chosen.sum(axis=1).max() > self.search.problem.shortlist:
            chosen = self._best(models, candidates, bonus)
        counts = chosen.sum(axis=1)
        shortlist = np.full((len(chosen), counts.max()), NONE)
        shortlist[np.arange(counts.max()) < counts[:, None]] = np.nonzero(chosen)[1]
        return shortlist

    def _best(self, models: list[Model], candidates: Candidates, bonus: np.ndarray) -> np.ndarray:
        """Which features have the best estimates, once those are up to date: (F, features)."""
        problem, allowed, newton = (
            self.search.problem,
            candidates.allowed,
            self._newton_step(models),
        )
        everything = np.flatnonzero(allowed.any(axis=0))

        def best(count: int, among: np.ndarray) -> np.ndarray:
            preferred = _top(candidates.priority(self.value + bonus, self.evidence), count, among)
            # Cheap, marginal candidates must not crowd out the surest one.
            return preferred | _top(self.evidence, 1, among & candidates.heeds_bar[:, None])

        at_a_time = max(_FEWEST_RENEWED, len(everything) // (10 * len(models)))
        is_due = self.step > 3 * self.made_at[everything].min() or len(everything) <= at_a_time
        if is_due or problem.inference.hidden_units:  # an interaction shows in no slope
            self.renew(models, everything)
        else:
            steepness = _by_form(self.search.members, newton.slopes() ** 2 / self.s).max(axis=0)
            likely = _top(steepness, at_a_time // 4, allowed) | best(at_a_time // 2, allowed)
            self.renew(models, np.flatnonzero(likely.any(axis=0)))
        while (best(problem.shortlist, allowed) & (is_old := self.made_at != self.step)).any():
            self.renew(models, np.flatnonzero(best(at_a_time, allowed & is_old).any(axis=0)))
        is_clear = (self.evidence[0] > 2 * candidates.bar[0])[allowed[0] & ~is_old].any()
        if problem.max_features is None and not is_clear:
            self.renew(models, everything)
        return best(problem.shortlist, allowed)

    def _newton_step(self, models: list[Model]) -> NewtonStep:
        if (step := max(len(model.picked) for model in models)) != self.step:
            self.step, self._newton = step, NewtonStep(self.search, models)
        return self._newton


def _by_form(members: sparse.csr_array, by_column: np.ndarray) -> np.ndarray:
    """Sum over each feature's columns: (F, C) -> (straight and curved, F, features)."""
    return (members @ by_column.T).reshape(2, -1, len(by_column)).mT


def _top(values: np.ndarray, count: int, among: np.ndarray) -> np.ndarray:
    """Which are the highest `count` in each fold: (F, features)."""
    order = np.argpartition(np.where(among, -values, np.inf), min(count, among.shape[1] - 1))
    is_top = np.zeros_like(among)
    np.put_along_axis(is_top, order[:, :count], True, axis=1)
    return is_top & among
