"""Algorithm 1 of Goldstein et al."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tfs_toolkit.focused.candidates import Candidates, candidates_for
from tfs_toolkit.focused.panels import panel_credit
from tfs_toolkit.focused.screen import Screen
from tfs_toolkit.focused.search import Model, Search
from tfs_toolkit.focused.trials import Trials

FitCandidates = Callable[[Search, list[Model], np.ndarray], Trials]


class Step(NamedTuple):
    """One round of the search."""

    models: list[Model]  # each fold's, with its pick
    candidates: Candidates
    trials: Trials
    value: np.ndarray  # (F, S) eq. 12
    order: np.ndarray  # (F, S) the trials, best first

    @property
    def is_earned(self) -> np.ndarray:
        """Whether each fold's pick has more evidence than luck would give it: (F,)."""
        evidence = np.take_along_axis(self.trials.evidence, self.order[:, :1], axis=1)
        return evidence[:, 0] > self.candidates.bar


def algorithm_1(
    search: Search, models: list[Model], fit: FitCandidates, within: np.ndarray | None = None
) -> Iterator[Step]:
    """Add one feature at a time to each fold's model, and yield each step.

    It ends when no feature is left to buy. The caller stops it sooner if the model is good enough.
    `within`, (F, features), confines it to the members of a panel.
    """
    w1, w2, w3 = search.problem.score_weights
    screen = Screen(search)
    while (candidates := candidates_for(search, models, within)).allowed.any():
        bonus = np.zeros(candidates.cost.shape)  # (F, features)
        if w2 or w3:
            cov_score, cos_score = search.diversity.scores([model.picked for model in models])
            bonus = w2 * cov_score + w3 * cos_score  # eq. 10-11

        # Two additions of ours. The paper tries every candidate, and has no prices.
        bonus += panel_credit(screen, models, candidates, partial(algorithm_1, search, models, fit))
        shortlist = screen.shortlist(models, candidates, bonus)  # (F, S)

        trials = fit(search, models, shortlist)  # eq. 1-9: a model for each, and what it gains
        gain = trials.gain / search.gain_unit
        value = w1 * gain + np.take_along_axis(bonus, shortlist, axis=1)  # eq. 12

        order = candidates.best_first(shortlist, value, trials.evidence)
        models = trials.models_at(order[:, 0])
        yield Step(models, candidates, trials, value, order)
