"""One greedy search on one set of rows: the body of Algorithm 1's loop."""

import numpy as np

from tfs_toolkit.focused.contest import Contest, Referee
from tfs_toolkit.focused.panels import with_panels
from tfs_toolkit.focused.ranking import Diversity, one_of_each
from tfs_toolkit.focused.trainer import Trainer
from tfs_toolkit.tables.copies import find_copies


class Search:
    """Picks features one at a time, on a trainer's rows alone."""

    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self.problem = problem = trainer.problem
        self.models = [trainer.bias_only()]  # then one for each pick
        self.picked: list[int] = []
        self.contests: list[Contest] = []

        plain = trainer.columns[: len(trainer.encoding.feature)]
        self.original = np.arange(len(problem.usable))
        if problem.criterion == "log_score":
            self.original = find_copies(trainer.encoding, plain)
        self.diversity = None
        if any(problem.score_weights[1:]):
            self.diversity = Diversity(trainer.encoding, plain, trainer.sample.weights)
        self.referee = Referee(trainer, self.models[0])

    def is_curved(self, step: int) -> bool:
        """Whether the pick of a step, from 0, entered as a curve."""
        return bool(self.contests[step].curved[0])

    def step(self, needs_evidence: bool, limit: int | None = None) -> str | None:
        """Add a feature. If none can be added, say why: "exhausted", "budget" or "evidence"."""
        problem, picked = self.problem, self.picked
        cost = problem.prices.marginal(picked)
        remaining = problem.usable.copy()
        remaining[picked] = False
        if not remaining.any():
            return "exhausted"
        affordable = problem.affords(problem.prices.total(picked) + cost)
        features = np.flatnonzero(remaining & affordable)
        if not len(features):
            return "budget"

        if len(picked) < len(problem.required):
            features, needs_evidence = np.array([problem.required[len(picked)]]), False
        else:
            # A copy adds no information, but seems to: splitting a weight in two eases its prior.
            repeats = np.bincount(self.original[picked], minlength=len(cost))[self.original]
            new = features[repeats[features] == 0]
            if needs_evidence and not len(new):
                return "evidence"
            features = one_of_each(new if len(new) else features, self.original, cost)

        # The best of m useless features gains about log m by luck, so that is the price of entry.
        bar = np.log(remaining.sum())
        matters = needs_evidence or np.ptp(cost[features]) > 0
        bonus = np.zeros(len(cost))
        if self.diversity is not None:
            bonus = np.dot(problem.score_weights[1:], self.diversity.scores(remaining))

        model = self.models[-1]
        result = self.referee.hold(model, features, bonus, cost, bar if matters else -np.inf)
        room = (limit or len(cost)) - len(picked)
        contest, model = with_panels(self.referee, model, features, cost, bar, room, result)
        self.contests.append(contest)
        if needs_evidence and contest.evidence[0] <= bar:
            return "evidence" if affordable[remaining].all() else "budget"
        self.models.append(model)
        picked.append(int(contest.feature[0]))
        if self.diversity is not None:
            self.diversity.add(picked[-1])
        return None
