"""Estimates every feature's gain, so that only the best few need be fitted.

A feature's gain mostly falls as others are picked. So an old estimate is a fair upper bound, and
only those at the top are renewed (Minoux's lazy greedy search). But a gain can also rise, as when a
baseline reading explains a later one. So the steepest slopes are renewed at each step too, and all
the estimates are each time that the picks have tripled, and whenever the search might stop.
"""

from typing import NamedTuple

import numpy as np

from tfs_toolkit.focused.bar import Bar
from tfs_toolkit.focused.candidates import NONE, Candidates
from tfs_toolkit.focused.estimates import NewtonStep
from tfs_toolkit.focused.search import Model, Search
from tfs_toolkit.focused.stopping import mixed_evidence

_FEWEST_RENEWED = 40


class Shortlist(NamedTuple):
    """The features to fit, and what the screen knows of them that a fit does not tell."""

    feature: np.ndarray  # (F, S) in the order of the table, and filled out with `NONE`
    faint: np.ndarray  # (F, S) the evidence for a faint effect
    design_effect: np.ndarray  # (straight and curved, F, S)


class Screen:
    """The latest estimate for each feature, in the better of its two forms: (F, features)."""

    def __init__(self, search: Search, fixed_bar: np.ndarray | None = None) -> None:
        self.search, self.step = search, -1  # the number of picks so far
        self._bar = Bar(search, fixed_bar)
        F, features = len(search.weights), len(search.problem.usable)
        self.value = np.zeros((F, features))  # the first term of eq. 12
        self.evidence = np.zeros((F, features))
        self.design_effect = np.ones((2, F, features))
        self.made_at = np.full(features, -1)  # at which step
        self.s = np.ones((F, len(search.columns)), np.float32)

    def renew(self, models: list[Model], features: np.ndarray) -> None:
        """Estimate some features beside these models, unless that has been done."""
        search, newton = self.search, self._newton_step(models)
        if not len(features := features[self.made_at[features] != self.step]):
            return
        forms = search.forms(features)
        found = newton.estimates(forms.columns)
        self._bar.record(models, forms, found)
        gain, strong = forms.sums(found.gain), forms.sums(found.evidence)
        curved = forms.has_curve & (strong[1] > strong[0])
        gain, strong = (np.where(curved, nats[1], nats[0]) for nats in (gain, strong))

        self.value[:, features] = search.problem.score_weights[0] * gain / search.nats_to_explain
        self.evidence[:, features] = mixed_evidence(self._bar.evidence[0][:, features], strong)
        self.design_effect[..., features] = found.design_effects(forms)
        self.s[:, forms.columns], self.made_at[features] = found.s, self.step

    def bar(self, models: list[Model], candidates: Candidates, fitted: np.ndarray) -> np.ndarray:
        """The evidence that earns a place, once the shortlist's is known: (F, S) -> (F,)."""
        return self._bar.height(models, candidates, fitted.max(axis=1), self._newton)

    def provisional_bar(self, models: list[Model], candidates: Candidates) -> np.ndarray:
        best = self.evidence.max(axis=1, where=candidates.allowed, initial=-np.inf)
        return self._bar.height(models, candidates, best)

    def shortlist(
        self, models: list[Model], candidates: Candidates, bonus: np.ndarray
    ) -> Shortlist:
        chosen = candidates.allowed
        if chosen.sum(axis=1).max() > self.search.problem.shortlist:
            chosen = self._best(models, candidates, bonus)
        self.renew(models, np.flatnonzero(chosen.any(axis=0)))
        counts, folds = chosen.sum(axis=1), np.arange(len(chosen))[:, None]
        feature = np.full((len(chosen), counts.max()), NONE)
        feature[np.arange(counts.max()) < counts[:, None]] = np.nonzero(chosen)[1]
        faint = self._bar.evidence[0, folds, feature]
        return Shortlist(feature, faint, self.design_effect[:, folds, feature])

    def _best(self, models: list[Model], candidates: Candidates, bonus: np.ndarray) -> np.ndarray:
        """Which features have the best estimates, once those are up to date: (F, features)."""
        problem, allowed = self.search.problem, candidates.allowed
        newton = self._newton_step(models)
        everything = np.flatnonzero(allowed.any(axis=0))

        def best(count: int, among: np.ndarray) -> np.ndarray:
            earned = self.evidence > self.provisional_bar(models, candidates)[:, None]
            preferred = _top(candidates.priority(self.value + bonus, earned), count, among)
            # Cheap, marginal candidates must not crowd out the surest one.
            return preferred | _top(self.evidence, 1, among & candidates.needs_evidence[:, None])

        at_a_time = max(_FEWEST_RENEWED, len(everything) // (10 * len(models)))
        is_due = self.step > 3 * self.made_at[everything].min() or len(everything) <= at_a_time
        if is_due or problem.inference.hidden_units:  # an interaction shows in no slope
            self.renew(models, everything)
        else:
            steepness = self.search.all_forms.sums(newton.slopes() ** 2 / self.s).max(axis=0)
            likely = _top(steepness, at_a_time // 4, allowed) | best(at_a_time // 2, allowed)
            self.renew(models, np.flatnonzero(likely.any(axis=0)))
        while (best(problem.shortlist, allowed) & (is_old := self.made_at != self.step)).any():
            self.renew(models, np.flatnonzero(best(at_a_time, allowed & is_old).any(axis=0)))
        surest = self.evidence[0].max(where=allowed[0] & ~is_old, initial=-np.inf)
        if problem.max_features is None and surest < 2 * np.log(len(everything)):  # it may stop
            self.renew(models, everything)
        return best(problem.shortlist, allowed)

    def _newton_step(self, models: list[Model]) -> NewtonStep:
        if (step := max(len(model.picked) for model in models)) != self.step:
            self.step, self._newton = step, NewtonStep(self.search, models)
        return self._newton


def _top(values: np.ndarray, count: int, among: np.ndarray) -> np.ndarray:
    """Which are the highest `count` in each fold: (F, features)."""
    order = np.argpartition(np.where(among, -values, np.inf), min(count, among.shape[1] - 1))
    is_top = np.zeros_like(among)
    np.put_along_axis(is_top, order[:, :count], True, axis=1)
    return is_top & among
