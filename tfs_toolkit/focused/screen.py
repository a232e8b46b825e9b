"""Estimates every feature's gain, so that only the best few need be fitted.

A feature's gain mostly falls as others are picked. So an old estimate is a fair upper bound, and
only those at the top are renewed (Minoux's lazy greedy search). But a gain can also rise, as when a
baseline reading explains a later one. So the steepest slopes are renewed at each step too, and all
the estimates are each time that the picks have tripled, and whenever the search might stop.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tfs_toolkit.focused import stopping
from tfs_toolkit.focused.candidates import NONE, Candidates
from tfs_toolkit.focused.estimates import NewtonStep
from tfs_toolkit.focused.search import Model, Search

_FEWEST_RENEWED = 40
_LUCKY_TABLES = 300


class Shortlist(NamedTuple):
    """The features to fit, and what the screen knows of them that a fit does not tell."""

    feature: np.ndarray  # (F, S) in the order of the table, and filled out with `NONE`
    faint: np.ndarray  # (F, S) the evidence for a faint effect
    design_effect: np.ndarray  # (straight and curved, F, S)


class Screen:
    """The latest estimate for each feature, in the better of its two forms: (F, features)."""

    def __init__(self, search: Search, bar: np.ndarray | None = None) -> None:
        self.search, self.step = search, -1  # the number of picks so far
        self.given_bar = bar
        self.has_beaten_luck = False
        F, features = len(search.weights), len(search.problem.usable)
        self.value = np.zeros((F, features))  # the first term of eq. 12
        self.evidence = np.zeros((F, features))
        self.scored = np.zeros((2, F, features))  # faint and strong evidence, from z scores alone
        self.design_effect = np.ones((2, F, features))
        self.made_at = np.full(features, -1)  # at which step
        self.s = np.ones((F, len(search.columns)), np.float32)

    def renew(self, models: list[Model], features: np.ndarray) -> None:
        """Estimate some features beside these models, unless that has been done."""
        search, newton = self.search, self._newton_step(models)
        if not len(features := features[self.made_at[features] != self.step]):
            return
        members, columns = self._members(features)
        found = newton.estimates(columns)
        gain, strong = _by_form(members, found.gain), _by_form(members, found.evidence)
        curved = (search.encoding.curve_of[features] >= 0) & (strong[1] > strong[0])
        gain, strong = (np.where(curved, nats[1], nats[0]) for nats in (gain, strong))
        weighted = _by_form(members, found.z_squared * found.design_effect + 1e-9)
        design_effect = (weighted / (_by_form(members, found.z_squared + 1e-9) + 1e-30)).clip(1)
        self.design_effect[..., features] = design_effect
        scored = self._scored(
            features, members, found.z_squared, found.information, design_effect[0]
        )

        self.value[:, features] = search.problem.score_weights[0] * gain / search.nats_to_explain
        self.evidence[:, features] = stopping.mixed_evidence(scored[0], strong)
        is_picked = np.array([np.isin(features, model.picked) for model in models])
        self.scored[..., features] = np.where(is_picked, self.scored[..., features], scored)
        self.s[:, columns], self.made_at[features] = found.s, self.step

    def _members(self, features: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        """These features' encoded columns, and before them, which belong to each form of each."""
        members = self.search.members[np.append(features, features + len(self.made_at))]
        columns = np.flatnonzero(np.bincount(members.indices))
        return members[:, columns], columns

    def _scored(
        self,
        features: np.ndarray,
        members: sparse.csr_array,
        z_squared: np.ndarray,
        information: np.ndarray,
        design_effect: np.ndarray,
    ) -> np.ndarray:
        """The evidence for a faint and for a strong effect, in either form: (2, F, features)."""
        has_curve = self.search.encoding.curve_of[features] >= 0

        def at(scale: float) -> np.ndarray:
            by_column = stopping.normal_evidence(z_squared, scale**2 * information)
            straight, curved = _by_form(members, by_column)
            return np.where(has_curve, np.logaddexp(straight, curved) - np.log(2), straight)

        faint, strong = at(stopping.FAINT), at(1)
        if self.search.has_few_groups:
            faint = stopping.among_few_groups(faint, strong, design_effect)
        return np.array([faint, strong])

    def bar(
        self, models: list[Model], candidates: Candidates, fitted: np.ndarray | None = None
    ) -> np.ndarray:
        """The evidence that earns a place, (F,), which is -inf where none is needed.

        It is provisional until the shortlist's `fitted` evidence is known: (F, S).
        """
        if self.given_bar is not None:
            return self.given_bar
        bar, required = np.full(len(models), -np.inf), len(self.search.problem.required)
        for f in np.flatnonzero(candidates.needs_evidence):
            features, picks = np.flatnonzero(candidates.allowed[f]), models[f].picked[required:]
            best = (self.evidence[f, features] if fitted is None else fitted[f]).max()
            bar[f] = stopping.strict_bar(len(features))
            if best > bar[f]:
                continue
            learned = stopping.learned_bar(self.scored[:, f, features], self.scored[:, f, picks])
            is_decisive = f == 0 and fitted is not None and best > learned  # fold 0 ends the search
            if not is_decisive or self._beats_luck(models, features):
                bar[f] = min(bar[f], learned)
        return bar

    def _beats_luck(self, models: list[Model], features: np.ndarray) -> bool:
        """Whether these features, or those of an earlier step, had more evidence than noise."""
        if not self.has_beaten_luck:
            self.renew(models, features)
            members, columns = self._members(features)
            z_squared = self._newton.z_squared_by_luck(columns, _LUCKY_TABLES)
            others = (
                self._newton.estimates(columns).information[0],
                self.design_effect[0, 0, features],
            )
            by_luck = self._scored(features, members, z_squared, *others)
            self.has_beaten_luck = stopping.beats_luck(self.scored[:, 0, features], by_luck)
        return self.has_beaten_luck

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
        return Shortlist(
            feature, self.scored[0, folds, feature], self.design_effect[:, folds, feature]
        )

    def _best(self, models: list[Model], candidates: Candidates, bonus: np.ndarray) -> np.ndarray:
        """Which features have the best estimates, once those are up to date: (F, features)."""
        problem, allowed = self.search.problem, candidates.allowed
        newton = self._newton_step(models)
        everything = np.flatnonzero(allowed.any(axis=0))

        def best(count: int, among: np.ndarray) -> np.ndarray:
            earned = self.evidence > self.bar(models, candidates)[:, None]
            preferred = _top(candidates.priority(self.value + bonus, earned), count, among)
            # Cheap, marginal candidates must not crowd out the surest one.
            return preferred | _top(self.evidence, 1, among & candidates.needs_evidence[:, None])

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
        surest = self.evidence[0].max(where=allowed[0] & ~is_old, initial=-np.inf)
        if problem.max_features is None and surest < 2 * np.log(len(everything)):  # it may stop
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
