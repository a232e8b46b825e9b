"""Algorithm 1 of Goldstein et al."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tfs_toolkit.focused.candidates import Candidates, candidates_for
from tfs_toolkit.focused.panels import Panel, panel_credit
from tfs_toolkit.focused.screen import Screen, Shortlist
from tfs_toolkit.focused.search import Model, Search
from tfs_toolkit.focused.trials import Trials

FitCandidates = Callable[[Search, list[Model], Shortlist], Trials]


class Step(NamedTuple):
    """One round of the search."""

    models: list[Model]  # each fold's, with its pick
    candidates: Candidates
    trials: Trials
    value: np.ndarray  # (F, S) eq. 12
    order: np.ndarray  # (F, S) the trials, best first
    bar: np.ndarray  # (F,) the evidence that earns a place

    @property
    def is_earned(self) -> np.ndarray:
        """Whether each fold's pick is more likely real than not: (F,)."""
        evidence = np.take_along_axis(self.trials.evidence, self.order[:, :1], axis=1)
        return evidence[:, 0] > self.bar


def algorithm_1(
    search: Search,
    models: list[Model],  # one for each of the F folds
    fit: FitCandidates,
    thrift: float = 1,  # 1 ranks by value for money, and 0 by value alone
    panel: Panel | None = None,  # to search only its members
) -> Iterator[Step]:
    """Add one feature at a time to each fold's model, and yield each step.

    It ends when nothing is left to buy. The caller may stop it sooner.
    """
    w1, w2, w3 = search.problem.score_weights
    within, panel_bar = panel or (None, None)
    screen = Screen(search, panel_bar)
    while (candidates := candidates_for(search, models, thrift, within)).allowed.any():
        bonus = np.zeros(candidates.cost.shape)  # (F, features)
        if w2 or w3:
            picks = [model.picked for model in models]
            cov_score, cos_score = search.diversity.scores(picks)  # eq. 10-11
            bonus = w2 * cov_score + w3 * cos_score

        # Two additions of ours. The paper has no prices, and tries every candidate.
        search_a_panel = partial(algorithm_1, search, models, fit, thrift)
        bonus += panel_credit(screen, models, candidates, search_a_panel)
        shortlist = screen.shortlist(models, candidates, bonus)

        trials = fit(search, models, shortlist)  # eq. 1-9: a model for each
        gain = trials.gain / search.gain_unit  # (F, S)
        value = w1 * gain + np.take_along_axis(bonus, trials.feature, 1)  # eq. 12

        bar = screen.bar(models, candidates, trials.evidence)
        earned = trials.evidence > bar[:, None]
        order = candidates.best_first(trials.feature, value, earned)
        models = trials.models_at(order[:, 0])
        yield Step(models, candidates, trials, value, order, bar)
