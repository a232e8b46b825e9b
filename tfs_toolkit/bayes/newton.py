"""The fast optimiser of a linear layer's posterior: Newton's method, in NumPy.

    ELBO = E_q[log p(y | X, W)] - KL(q || prior)

At the top, the gradient in the means is zero, and each weight's precision, 1 / scale^2, is the
prior's 1 plus the likelihood's expected curvature in that weight.

`find_mode` gets near the top cheaply, by taking both expectations at q's mean. Under the Gaussian
likelihood that is exact. `maximise_elbo` takes them over draws, and finishes the climb.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tfs_toolkit.bayes.design import Design, total
from tfs_toolkit.bayes.hessian import Solver, solver
from tfs_toolkit.bayes.likelihoods import Likelihood
from tfs_toolkit.bayes.posterior import Posterior, padded
from tfs_toolkit.threads import batches, on_threads

MAX_ITERATIONS = 12  # with one Hessian


class Point(NamedTuple):
    """Where each model stands, and the way up from there."""

    mean: np.ndarray  # (F, S, K, D + w)
    scale: np.ndarray
    objective: np.ndarray  # (F, S, 1, 1) the log posterior or the ELBO, in nats
    gradient: np.ndarray  # in the means
    best_scale: np.ndarray  # what the curvature here calls for


class Fit(NamedTuple):
    """The end of a climb."""

    q: Posterior  # (F, S, K, D + w)
    trace: list[np.ndarray]  # the objective, (F, S), at each iteration

    @property
    def was_cut_short(self) -> bool:
        return len(self.trace) > MAX_ITERATIONS


def find_mode(
    design: Design, start: np.ndarray, likelihood: Likelihood, tolerance: float, share: float = 0
) -> Fit:
    """Climb the log posterior, from the shared columns' means `start`: (F, K, D).

    A model stops within `tolerance` nats of its top, or within a `share` of what it has gained.
    """
    observed = design.sums(design.targets * design.weights[:, None, None])  # the sum of y x
    no_spread = np.ones((1, 1, 1, 1), np.float32)  # the scales take no part in this climb

    def evaluate(mean: np.ndarray, _: object = None) -> Point:
        def terms(part: Design, rows: slice) -> tuple[np.ndarray, ...]:
            return _normaliser_and_slope(part, *likelihood.expected(part.times(mean)))

        normaliser, slope = _sum_over_rows(terms, design, mean[..., 0].size)
        mean = padded(mean, observed.shape[-1])
        objective = _dot(mean.astype(float), observed - mean / 2) - normaliser
        return Point(mean, no_spread, objective, slope - mean, no_spread)

    newton_step = solver(design, start, likelihood)
    first = evaluate(start[:, None])  # once for each fold, since its models all start alike
    point, last_step, trace = _climb(evaluate, first, newton_step, tolerance, share)
    mean = point.mean + last_step

    def curvature(part: Design, rows: slice) -> tuple[np.ndarray, ...]:
        variance = likelihood.variance(likelihood.expected(part.times(mean))[0])
        return (part.squared().sums(variance * part.weights[:, None, None]),)

    [curvatures] = _sum_over_rows(curvature, design, mean[..., 0].size)
    return Fit(Posterior(mean, _scale_for(curvatures)), trace)


def maximise_elbo(
    design: Design, start: Posterior, likelihood: Likelihood, noise: np.ndarray, tolerance: float
) -> Fit:
    """Climb the ELBO from `start`, (F, 1, K, D), with E_q taken over `noise`: (M, K, n)."""
    observed = design.sums(design.targets * design.weights[:, None, None])

    def evaluate(mean: np.ndarray, scale: np.ndarray) -> Point:
        def terms(part: Design, rows: slice) -> tuple[np.ndarray, ...]:
            squares, e = part.squared(), noise[..., rows]
            sd = np.sqrt(squares.times(np.square(scale)))  # of each logit under q
            draws = sd[:, :, None] * e
            draws += part.times(mean)[:, :, None]  # (F, 1, M, K, n)
            p, normaliser = likelihood.expected(draws)
            # Stein's lemma: E[p (1 - p)] = E[p e] / sd. The right side is the slope that these very
            # draws have, and stays steady on outlying rows, where few draws have p inside (0, 1).
            variance = np.einsum("fsmkn,mkn->fskn", p, e) / (len(e) * sd)
            curvature = squares.sums(variance * part.weights[:, None, None])
            return *_normaliser_and_slope(part, p.mean(axis=2), normaliser.mean(axis=2)), curvature

        normaliser, slope, curvature = _sum_over_rows(terms, design, len(noise) * mean[..., 0].size)
        kl = kl_from_prior(mean, scale).sum(axis=(2, 3), keepdims=True)
        objective = _dot(mean.astype(float), observed) - normaliser - kl
        return Point(mean, scale, objective, slope - mean, _scale_for(curvature))

    newton_step = solver(design, start.mean[:, 0], likelihood)
    point, _, trace = _climb(evaluate, evaluate(start.mean, start.scale), newton_step, tolerance)
    return Fit(Posterior(point.mean, point.scale), trace)


def _climb(
    evaluate: Callable, point: Point, newton_step: Solver, tolerance: float, share: float = 0
) -> tuple[Point, np.ndarray, list[np.ndarray]]:
    """Step until each model is within `tolerance` nats of its top.

    Returns the last point, the short step that is still to take from it, and the trace.
    A step that goes down is undone and halved.
    """
    length = np.ones(point.objective.shape, np.float32)
    history: list[tuple[np.ndarray, ...]] = []
    at_the_start, trace = point.objective, [point.objective[..., 0, 0]]
    while True:
        direction = _bfgs(point.gradient, history, newton_step)
        widening = point.best_scale / point.scale - 1  # its square is about the nats to be had
        expected_gain = length * (_dot(point.gradient, direction) / 2 + _dot(widening, widening))
        going = expected_gain > np.maximum(tolerance, share * (point.objective - at_the_start))
        if not going.any() or len(history) == MAX_ITERATIONS:
            return point, length * direction * ~going, trace

        s = length * going * direction
        trial = evaluate(point.mean + s, point.scale * (1 + length * going * widening))
        y = point.gradient - trial.gradient
        sy = _dot(s, y)
        is_curved = sy > 0.05 * length * np.abs(_dot(s, point.gradient)) + 1e-6  # beyond rounding
        history.append((s, y, 1 / np.where(is_curved, sy, np.inf)))

        rose = trial.objective >= point.objective
        point = Point(*(np.where(rose, new, old) for new, old in zip(trial, point, strict=True)))
        length = np.where(going, np.where(rose, np.minimum(2 * length, 1), length / 2), length)
        trace.append(point.objective[..., 0, 0])


def _bfgs(gradient: np.ndarray, history: list, newton_step: Solver) -> np.ndarray:
    """Newton's step from the first Hessian, corrected by what each step since has shown (BFGS).

    In the history, a step s made the gradient fall by y, and rho = 1 / s.y.
    """
    if not history:
        return newton_step(gradient)
    *earlier, (s, y, rho) = history
    alpha = rho * _dot(s, gradient)
    direction = _bfgs(gradient - alpha * y, earlier, newton_step)
    return direction + (alpha - rho * _dot(y, direction)) * s


def _sum_over_rows(terms: Callable, design: Design, cells_a_row: int) -> list[np.ndarray]:
    """Add up `terms` over batches of rows that are small enough to stay in the cache."""
    parts = batches(design.weights.shape[1], cells_a_row, fewest=256)
    found = on_threads(lambda rows: terms(design.rows(rows), rows), parts)
    return [sum(others, first) for first, *others in zip(*found, strict=True)]


def _normaliser_and_slope(
    design: Design, p: np.ndarray, normaliser: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weighted sums over rows of the normaliser and of the gradient, (y - p) x. Overwrites p."""
    residual = np.subtract(design.targets, p, out=p)
    residual *= design.weights[:, None, None]
    return total(normaliser * design.weights[:, None])[..., None, None], design.sums(residual)


def _scale_for(curvature: np.ndarray) -> np.ndarray:
    """1 / scale^2 = 1 + the sum over rows of var(y) x^2."""
    return 1 / np.sqrt(1 + np.maximum(curvature, 0))


def kl_from_prior(mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """KL(N(m, s^2) || N(0, 1)) = (m^2 + s^2 - 1) / 2 - log s, for each weight."""
    return (np.square(mean) + np.square(scale) - 1) / 2 - np.log(scale)


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...kd,...kd->...", a, b)[..., None, None]
