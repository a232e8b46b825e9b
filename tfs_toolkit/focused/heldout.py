"""Follows a search with its full posterior, and measures it on rows that it has never seen."""

from typing import NamedTuple

import numpy as np

from tfs_toolkit.bayes.confidence import calls_focus, confidence_sums
from tfs_toolkit.bayes.optimise import Method, maximise_elbo
from tfs_toolkit.bayes.posterior import Posterior, Rows, fixed_noise, predictive, row_noise
from tfs_toolkit.bayes.runtime import Tensor, pad, tf
from tfs_toolkit.focused.decision import decision_threshold
from tfs_toolkit.focused.search import Search

FIGURES = ["confidence", "confidence_sd", "f1", "fp_rate", "fn_rate", "general_confidence"]


class Tally(NamedTuple):
    """Weighted sums over held-out rows, which add up across folds."""

    rows: np.ndarray  # (K,)
    right: np.ndarray  # (K,) the share of draws that give the true class
    spread: float  # the posterior sd of P(focus), over focus rows
    true_positives: float
    false_positives: float


def figures(tallies: list[Tally]) -> dict[str, float]:
    """The held-out columns of `path_`. With nothing held out, they are empty."""
    if not tallies:
        return dict.fromkeys(FIGURES, np.nan)
    rows, right, spread, tp, fp = (np.sum(part, axis=0) for part in zip(*tallies, strict=True))
    positives, negatives = rows[0] or np.nan, rows[1:].sum() or np.nan
    values = [
        right[0] / positives,  # eq. 9
        spread / positives,
        2 * tp / (tp + fp + positives),
        fp / negatives,
        1 - tp / positives,
        np.mean(right[rows > 0] / rows[rows > 0]),
    ]
    return dict(zip(FIGURES, np.clip(values, 0, 1).tolist(), strict=True))


class Judge:
    """Keeps the ELBO's optimum for a search's picks, and tallies its held-out rows."""

    def __init__(self, search: Search, held_out: np.ndarray | None) -> None:
        self.search, self.problem = search, search.problem
        self.q = search.models[0].posterior
        self.mode = self.q.mean
        self.elbo = np.nan
        self.tally: Tally | None = None

        outcome, runtime = self.problem.outcome, self.problem.runtime
        self.held_out = held_out
        if held_out is not None:
            # Focus rows get all the draws. The others are many, so each needs only a few.
            is_focus = outcome.codes[held_out] == 0
            self.sides = [held_out[is_focus], held_out[~is_focus]]
            self.held = [
                search.trainer.on_device(np.ones((1, len(side))), side, outcome.weights[side])
                for side in self.sides
            ]
            self.columns = [np.ones((1, len(side)), np.float32) for side in self.sides]
            self.draws = (
                fixed_noise(self.problem.n_draws, outcome.n_classes),
                runtime.put(row_noise(outcome.n_classes, max(1, len(self.sides[1])), 2**12)),
            )
        many_rows = len(search.trainer.sample.rows) > 2000
        self.nodes = fixed_noise(8 if many_rows else 16, outcome.n_classes)

    def update(self, step: int) -> None:
        """Catch up with a step, from 0. A search that ended earlier keeps its last figures."""
        if step >= len(self.search.picked):
            return
        problem, trainer, model = self.problem, self.search.trainer, self.search.models[step + 1]
        self.elbo, start = model.elbo, model.posterior
        if trainer.modes_only:  # move the last optimum as far as the mode has moved
            width = len(model.active)
            start = Posterior(
                start.mean + pad(self.q.mean - self.mode, width), pad(self.q.scale, width)
            )
            self.mode = model.posterior.mean
        active, mask, start = trainer.padded(model.active, start)
        q, corrected, elbo, p_focus = problem.runtime.run(
            _settle,
            *(trainer.table, active, mask, start, trainer.noise, trainer.share_ratio),
            self.nodes if self.held_out is not None else None,
            method=problem.method._replace(tolerance=0.1) if trainer.modes_only else None,
        )
        self.q = Posterior(*(part[0, :, : len(model.active)] for part in q))
        self.elbo = float(elbo[0]) if trainer.modes_only else self.elbo
        if self.held_out is not None:
            self._measure(self.search.picked[step], corrected, p_focus)

    def _measure(self, feature: int, q: Posterior, p_focus: np.ndarray) -> None:
        problem, trainer = self.problem, self.search.trainer
        sample, codes = trainer.sample, problem.outcome.codes[trainer.sample.rows]
        threshold = decision_threshold(
            problem.threshold,
            p_focus[: len(codes)],
            codes == 0,
            sample.weights * sample.share_ratio[codes],
        )
        sides = []
        for i, side in enumerate(self.sides):
            values = problem.table.values[feature][side][None]
            new = trainer.encoding.encode(values, trainer.encoding.blocks[feature])
            self.columns[i] = np.vstack([self.columns[i], new])
            columns = np.zeros((q.mean.shape[-1], self.held[i].weights.shape[0]), np.float32)
            columns[: len(self.columns[i]), : len(side)] = self.columns[i]
            sides.append(self.held[i]._replace(columns=columns))
        cut = None if threshold is None else np.array(threshold, np.float32)
        right, spread, tp, fp = problem.runtime.run(
            _tally, q, tuple(sides), self.draws, self.nodes, cut
        )
        self.tally = Tally(problem.outcome.totals(self.held_out), right, spread, tp, fp)


def _settle(
    table: Rows,
    active: Tensor,
    mask: Tensor,
    q: Posterior,
    noise: Tensor | None,
    share_ratio: Tensor | None,
    nodes: Tensor | None,
    method: Method | None,
) -> tuple[Posterior, Posterior, Tensor, Tensor]:
    """Maximise the ELBO if a method is given, correct the biases, and predict the training rows."""
    rows, elbo = table.using(active), tf.zeros([1])
    if method is not None:
        q, elbo, _ = maximise_elbo(rows, mask[None], q, noise, None, method)
    corrected = q
    if share_ratio is not None:
        shift = tf.math.log(share_ratio)[:, None] * tf.one_hot(0, tf.shape(mask)[0])
        corrected = Posterior(q.mean + shift, q.scale)
    p_focus = tf.zeros([0]) if nodes is None else predictive(corrected, rows.columns, nodes)[0, 0]
    return q, corrected, elbo, p_focus


def _tally(
    q: Posterior, sides: tuple[Rows, ...], draws: tuple, nodes: Tensor, threshold: Tensor | None
) -> tuple[Tensor, ...]:
    (right_focus, spread), (right_rest, _) = (
        confidence_sums(q, side, noise, threshold) for side, noise in zip(sides, draws, strict=True)
    )
    called = [calls_focus(predictive(q, side.columns, nodes)[0], threshold) for side in sides]
    tp, fp = (
        tf.reduce_sum(tf.where(call, side.weights, 0))
        for call, side in zip(called, sides, strict=True)
    )
    return right_focus + right_rest, spread[0], tp, fp
