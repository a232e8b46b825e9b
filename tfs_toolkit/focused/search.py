"""One greedy search on one set of rows: the body of Algorithm 1's loop."""

from typing import NamedTuple

import numpy as np

from tfs_toolkit.focused.ranking import Diversity, one_of_each, preference
from tfs_toolkit.focused.trainer import Model, Trainer
from tfs_toolkit.tables.copies import find_copies


class Contest(NamedTuple):
    """The refitted candidates of one step, best first."""

    feature: np.ndarray
    gain: np.ndarray  # in the criterion, over the model without the candidate
    evidence: np.ndarray  # gain in the focus-against-the-rest ELBO, in nats
    value: np.ndarray  # eq. 12
    cost: np.ndarray  # marginal


class Search:
    """Picks features one at a time, on a trainer's rows alone."""

    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self.problem = problem = trainer.problem
        self.models = [trainer.bias_only()]  # then one for each pick
        self.picked: list[int] = []
        self.contests: list[Contest] = []

        self.original = np.arange(len(problem.usable))
        if problem.criterion == "log_score":
            self.original = find_copies(trainer.encoding, trainer.columns)
        self.diversity = None
        if any(problem.score_weights[1:]):
            self.diversity = Diversity(trainer.encoding, trainer.columns, trainer.sample.weights)
        # Eq. 12 mixes terms on [0, 1], so nats enter it as a share of all there is to explain.
        self.unexplained = -self.models[0].focus_fit
        self.unit = -self.models[0].score if problem.criterion == "log_score" else 1

    def step(self, needs_evidence: bool) -> str | None:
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
        varied_costs = np.ptp(cost[features]) > 0
        if not needs_evidence and not varied_costs:
            bar = -np.inf
        bonus = np.zeros(len(cost))
        if self.diversity is not None:
            bonus = np.dot(problem.score_weights[1:], self.diversity.scores(remaining))

        shortlist = self._shortlist(features, bonus, cost, bar)
        baseline, *models = self.trainer.extend(self.models[-1], shortlist)
        gain, evidence = np.array([self._gains(baseline, model) for model in models]).T
        if not np.isfinite(gain).all():
            raise ValueError("The optimiser diverged. With Adam, lower learning_rate.")
        value = problem.score_weights[0] * gain / self.unit + bonus[shortlist]  # eq. 12
        order = preference(value, cost[shortlist], evidence > bar)
        contest = (shortlist, gain, evidence, value, cost[shortlist])
        self.contests.append(Contest(*(part[order] for part in contest)))

        best = order[0]
        if needs_evidence and evidence[best] <= bar:
            return "evidence" if affordable[remaining].all() else "budget"
        self.models.append(models[best])
        picked.append(int(shortlist[best]))
        if self.diversity is not None:
            self.diversity.add(picked[-1])
        return None

    def _shortlist(
        self, features: np.ndarray, bonus: np.ndarray, cost: np.ndarray, bar: float
    ) -> np.ndarray:
        size = self.problem.shortlist
        if len(features) <= size:
            return features
        gain, rivals_gain, evidence = (
            part[features] for part in self.trainer.screen(self.models[-1])
        )

        def order(gain: np.ndarray, earned: np.ndarray) -> np.ndarray:
            value = self.problem.score_weights[0] * gain / self.unexplained + bonus[features]
            return preference(value, cost[features], earned)

        best = order(gain, evidence > bar)[:size]
        if self.problem.outcome.n_classes > 2:  # half the places go by the gain against rivals
            best = best[: size - size // 2]
            others = order(rivals_gain, rivals_gain - gain + evidence > bar)
            best = np.append(best, others[~np.isin(others, best)][: size - len(best)])
        if bar > -np.inf:  # cheap, marginal candidates must not crowd out the surest one
            best = np.append(best, evidence.argmax())
        return features[np.unique(best)]

    def _gains(self, baseline: Model, model: Model) -> tuple[float, float]:
        """What a candidate adds to the criterion, and to the focus-against-the-rest ELBO."""
        gain = model.score - baseline.score
        if self.problem.criterion == "log_score":
            # Each free weight flatters a training score by about a nat (Akaike's correction).
            gain -= (model.freedom - baseline.freedom) * model.design_effect
        fit = (model.focus_fit - baseline.focus_fit) / model.design_effect
        return gain, fit - (model.occam - baseline.occam)
