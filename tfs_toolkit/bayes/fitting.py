"""Fits one model to every feature of a table."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from tfs_toolkit.bayes import adam, hessian, newton
from tfs_toolkit.bayes.design import Design
from tfs_toolkit.bayes.device import Device
from tfs_toolkit.bayes.elbo import elbo
from tfs_toolkit.bayes.inference import Inference
from tfs_toolkit.bayes.likelihoods import LIKELIHOODS, Likelihood, as_targets, noise_precision
from tfs_toolkit.bayes.noise import row_noise
from tfs_toolkit.bayes.posterior import Posterior, bias_only, random_network, starting_scale
from tfs_toolkit.bayes.predict import FittedModel
from tfs_toolkit.bayes.spread import Laplace, laplace
from tfs_toolkit.tables.curves import Curves, Detail
from tfs_toolkit.tables.encoding import fit_encoding
from tfs_toolkit.tables.footprint import check_encoded, check_model, encoded_width
from tfs_toolkit.tables.table import Table

_MOST_CLIMBS = 100
_MINIBATCH = 2048  # this model is alone, so it can afford more than the search's do
_REFITS = 7


def fit_model(
    table: Table,
    rows: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    inference: Inference,
    device: Device,
    rng: np.random.Generator,
    curves: Curves | None = None,
    details: Mapping[int, Detail] | None = None,
    units: np.ndarray | None = None,
    intervals: bool = True,
) -> tuple[FittedModel, np.ndarray]:
    """Fit every feature of a table to these rows, which come back encoded beside the model.

    y holds class numbers, or a centred measurement. `units` numbers the independent groups
    among the rows, if there are any.
    """
    check_encoded(len(rows), encoded_width(table))
    usable = np.ones(len(table.columns), bool)
    encoding, columns = fit_encoding(table, rows, weights, usable, curves, inference.bias_input)
    if details:
        encoding = replace(encoding, details=details)
        columns = encoding.with_detail(columns, table.cells(np.arange(len(usable)), rows))
    precision = _precision(columns, y, weights) if y.dtype.kind == "f" else 1
    targets, weights = as_targets(y), weights * precision
    every_row = Design.of(columns[None], targets, weights[None].astype(np.float32))
    distinct, weights = _merge_repeats(columns, y, weights)
    y, likelihood = y[distinct], LIKELIHOODS[inference.likelihood]
    K, D, n = len(targets), len(columns), len(distinct)
    check_model(n, n if hessian.is_wide(D, n) and not intervals else D, K)
    X = columns.take(distinct, axis=1)
    design = Design.of(X[None], as_targets(y), weights[None].astype(np.float32))

    scale, U = starting_scale(weights), sum(inference.hidden_units) + K
    bias = likelihood.bias_for(design.targets @ weights / weights.sum())
    start = bias_only(bias / encoding.bias_input, scale).widened(D, scale)
    if inference.hidden_units:
        start = _new_network(design, inference, rng)
    noise = row_noise(U, n, budget=2**16)
    if inference.by_adam:
        sizes = inference.adam_steps, _MINIBATCH, U
        minibatches = adam.Minibatches.draw(y, weights, *sizes, rng)
        q, trace = adam.train(design, start.at(None), minibatches, inference, device)
    else:
        q, trace = _by_newton(design, start, likelihood, noise)
    [final_elbo] = elbo(q.at(0), design, noise, inference.likelihood, device)
    if not np.isfinite(final_elbo):
        raise ValueError(adam.DIVERGED)

    q, trace = q.at(0, 0), np.append(trace[:-1], final_elbo)
    spread: Laplace | Posterior | None = None
    if intervals and inference.hidden_units:
        spread = _with_refits(q, every_row, units, inference, device, rng)
    elif intervals:
        spread = laplace(design if units is None else every_row, q.mean, likelihood, units)
    model = FittedModel(encoding, q, spread, inference.likelihood, float(final_elbo), trace)
    return replace(model, noise=precision**-0.5), columns


def _precision(columns: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    """Of a measurement's noise. The noise and the weights that it implies are found in turn."""
    X, precision = columns.astype(float), 1.0
    squares, products = (X * weights) @ X.T, X @ (weights * y)
    for _ in range(3):
        mean = np.linalg.solve(precision * squares + np.eye(len(X)), precision * products)
        precision = noise_precision(y - mean @ X, weights, len(X))
    return precision


def _new_network(design: Design, inference: Inference, rng: np.random.Generator) -> Posterior:
    (_, D, _), weights = design.shared.shape, design.weights[0]
    bias = LIKELIHOODS[inference.likelihood].bias_for(design.targets @ weights / weights.sum())
    widths = [D - 1, *inference.hidden_units, len(bias)]
    return random_network(widths, starting_scale(weights), rng).shifted(bias)


def _with_refits(
    q: Posterior,
    design: Design,
    units: np.ndarray | None,
    inference: Inference,
    device: Device,
    rng: np.random.Generator,
) -> Posterior:
    """A network, and others from new starts with its units reweighted (the Bayesian bootstrap).

    One mean-field posterior sees only the neighbourhood of the optimum that it happened on.
    """
    (_, D, n), weights = design.shared.shape, design.weights[0]
    units = np.arange(n) if units is None else units
    resampled = weights * rng.standard_exponential((_REFITS, units.max() + 1), np.float32)[:, units]
    refits = Design.of(np.broadcast_to(design.shared, (_REFITS, D, n)), design.targets, resampled)
    starts = Posterior.stack([_new_network(design, inference, rng) for _ in range(_REFITS)])
    sizes = inference.adam_steps, _MINIBATCH // 4, sum(q.units)
    minibatches = adam.Minibatches.draw(design.targets.argmax(axis=0), weights, *sizes, rng)
    fitted, _ = adam.train(refits, starts, minibatches, inference, device)
    return Posterior.stack([q, *(fitted.at(f, 0) for f in range(_REFITS))])


def _by_newton(
    design: Design, start: Posterior, likelihood: Likelihood, noise: np.ndarray
) -> tuple[Posterior, np.ndarray]:
    """The top of the ELBO, by way of the mode, and the ELBO at each iteration."""

    def to_the_top(climb: Callable[[Posterior], newton.Fit], q: Posterior) -> tuple:
        """A climb that runs out of iterations goes on with a fresh Hessian, while it gains."""
        trace: list[np.ndarray] = []
        for _ in range(_MOST_CLIMBS):
            fit = climb(q)
            q, trace = fit.q, trace + fit.trace
            if not fit.was_cut_short or fit.trace[-1] - fit.trace[0] < enough:
                break
        return q, np.unique(trace)  # it never falls, and repeats where a step was undone

    enough = max(0.1, 1e-5 * design.weights.size)
    tolerance = 1e-6 if likelihood.is_quadratic else 0.02
    mode, trace = to_the_top(
        lambda q: newton.find_mode(design, q.mean[0], likelihood, tolerance), start.at(None, None)
    )
    if likelihood.is_quadratic:
        return mode, trace[-1:]
    return to_the_top(lambda q: newton.maximise_elbo(design, q, likelihood, noise, tolerance), mode)


def _merge_repeats(
    columns: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows in a fixed order, and their total weights.

    Each row gets its own fixed draws. Without this, the order of the rows, or writing a row
    twice rather than weighting it, would move the result in its third digit.
    """
    keys = y.astype(float)  # rows that differ all but never share a random sum in float64
    for column, factor in zip(columns, np.random.default_rng(0).random(len(columns)), strict=True):
        keys += factor * column.astype(float)
    _, distinct, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return distinct, np.bincount(inverse, weights)
