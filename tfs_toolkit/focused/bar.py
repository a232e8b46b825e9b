"""Keeps the bar of `stopping` up to date, from the screen's z scores."""

import numpy as np

from tfs_toolkit.focused import stopping
from tfs_toolkit.focused.candidates import Candidates
from tfs_toolkit.focused.estimates import Estimates, NewtonStep
from tfs_toolkit.focused.search import Forms, Model, Search

_LUCKY_TABLES = 300


class Bar:
    """The evidence that earns a place. It is `fixed`, (F,), in the search of a panel."""

    def __init__(self, search: Search, fixed: np.ndarray | None = None) -> None:
        self.search, self.fixed = search, fixed
        # Each feature's evidence for a faint and for a strong effect. A pick keeps what it had.
        self.evidence = np.zeros((2, len(search.weights), len(search.problem.usable)))

    def record(self, models: list[Model], forms: Forms, found: Estimates) -> None:
        is_picked = np.array([np.isin(forms.features, model.picked) for model in models])
        old, new = self.evidence[..., forms.features], self._faint_and_strong(forms, found)
        self.evidence[..., forms.features] = np.where(is_picked, old, new)

    def height(
        self,
        models: list[Model],
        candidates: Candidates,
        best: np.ndarray,
        newton: NewtonStep | None = None,
    ) -> np.ndarray:
        """For each fold, given its `best` candidate's evidence: (F,). -inf if none is needed.

        Without `newton` it is provisional, and skips the test against luck. So do the later folds,
        which never end the search.
        """
        if self.fixed is not None:
            return self.fixed
        bar, required = np.full(len(models), -np.inf), len(self.search.problem.required)
        for f in np.flatnonzero(candidates.needs_evidence):
            features, picks = np.flatnonzero(candidates.allowed[f]), models[f].picked[required:]
            bar[f] = stopping.strict_bar(len(features))
            if best[f] > bar[f]:
                continue
            evidence = self.evidence[:, f]
            learned = stopping.learned_bar(evidence[:, features], evidence[:, picks])
            is_first_pick = f == 0 and not picks and best[f] > learned
            if newton and is_first_pick and not self._beats_luck(newton, features):
                continue
            bar[f] = min(bar[f], learned)
        return bar

    def _beats_luck(self, newton: NewtonStep, features: np.ndarray) -> bool:
        """Whether these features, taken together, have more evidence than noise would."""
        forms = self.search.forms(features)
        ours = Estimates(*(by_fold[:1] for by_fold in newton.estimates(forms.columns)))
        by_luck = newton.z_squared_by_luck(forms.columns, _LUCKY_TABLES)
        tables = ours._replace(z_squared=np.vstack([ours.z_squared, by_luck]))
        return stopping.beats_luck(self._faint_and_strong(forms, tables))

    def _faint_and_strong(self, forms: Forms, found: Estimates) -> np.ndarray:
        """The evidence for an effect of each size, in either form: (2, F, features)."""

        def at(scale: float) -> np.ndarray:
            by_column = stopping.normal_evidence(found.z_squared, scale**2 * found.information)
            straight, curved = forms.sums(by_column)
            return np.where(forms.has_curve, np.logaddexp(straight, curved) - np.log(2), straight)

        faint, strong = at(stopping.FAINT), at(1)
        if self.search.has_few_groups:
            faint = stopping.among_few_groups(faint, strong, found.design_effects(forms)[0])
        return np.array([faint, strong])
