"""A fitted model: NumPy arrays that pickle, and the predictions that follow from them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, special

from tfs_toolkit.bayes import newton
from tfs_toolkit.bayes.layers import keras_model
from tfs_toolkit.bayes.optimise import Method, maximise_elbo
from tfs_toolkit.bayes.posterior import (
    Fit,
    Posterior,
    Rows,
    fixed_noise,
    one_hot,
    predictive,
    row_noise,
    softmax,
    starting_scale,
)
from tfs_toolkit.bayes.runtime import Runtime, Tensor
from tfs_toolkit.tables.curves import Curves
from tfs_toolkit.tables.encoding import Encoding, fit_encoding
from tfs_toolkit.tables.table import Table, read_like

PREDICTIVE_DRAWS, _INTERVAL_DRAWS = 128, 2048
_MOST_CLIMBS = 100


@dataclass(frozen=True)
class FittedModel:
    """The mean-field posterior, and a full-covariance Gaussian around it for intervals."""

    encoding: Encoding
    posterior: Posterior  # (K, D)
    precision_factor: np.ndarray  # lower Cholesky factor of the precision in `newton`
    likelihood: str
    elbo: float
    trace: np.ndarray

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "keras"}

    @cached_property
    def keras(self) -> Any:
        return keras_model(self.posterior)

    def shifted(self, log_ratio: np.ndarray) -> "FittedModel":
        """The same model with `log_ratio`, (K,), added to the biases."""
        mean = self.posterior.mean.copy()
        mean[:, 0] += log_ratio
        return replace(self, posterior=self.posterior._replace(mean=mean))

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        """New rows, found by column label: (D, n)."""
        return self.encoding.encode(read_like(frame, self.encoding.columns).values)

    def probabilities(self, columns: np.ndarray, draws: int = PREDICTIVE_DRAWS) -> np.ndarray:
        """E_q[softmax(logits)] over fixed draws, so the same row always gives the same: (n, K)."""
        q = Posterior(*(part[None].astype(float) for part in self.posterior))
        noise = fixed_noise(draws, q.mean.shape[1]).astype(float)
        return _in_batches(
            lambda batch: Runtime().run(predictive, q, batch, noise)[0], columns, noise.size
        )

    def log_odds(self, code: int) -> Callable[[np.ndarray], np.ndarray]:
        """Draws of one class's log odds against all the others, as a function: (D, n) -> (n, M).

        Mean-field intervals are too narrow or too wide wherever columns are correlated, so these
        draws come from the full-covariance Gaussian.
        """
        rivals = self._rival_weights(code)
        return lambda columns: -np.log(self._odds_against(rivals, columns))

    def interval(self, columns: np.ndarray, code: int, level: float) -> np.ndarray:
        """The central credible interval of one class's probability, from those draws: (n, 2)."""
        rivals = self._rival_weights(code)
        ranks = np.round((0.5 + np.array([level, -level]) / 2) * (_INTERVAL_DRAWS - 1)).astype(int)

        def bounds(batch: np.ndarray) -> np.ndarray:
            return 1 / (1 + np.sort(self._odds_against(rivals, batch))[:, ranks].T)

        return _in_batches(bounds, columns, _INTERVAL_DRAWS * len(self.posterior.mean))

    def _rival_weights(self, code: int) -> np.ndarray:
        """Draws of each other class's weights, less one class's: (D, K - 1, M)."""
        K, D = self.posterior.mean.shape
        size = len(self.precision_factor)
        copies = K if self.likelihood == "gaussian" else 1  # its classes are independent
        noise = fixed_noise(_INTERVAL_DRAWS, size * copies).reshape(-1, size)
        spread = linalg.solve_triangular(self.precision_factor, noise.T, lower=True, trans="T")
        spread = spread.T.reshape(_INTERVAL_DRAWS, -1, D)
        weights = np.tile(self.posterior.mean.astype(float), (_INTERVAL_DRAWS, 1, 1))
        weights[:, : spread.shape[1]] += spread  # (M, K, D)
        return np.delete(weights - weights[:, [code]], code, axis=1).transpose(2, 1, 0)

    @staticmethod
    def _odds_against(rivals: np.ndarray, columns: np.ndarray) -> np.ndarray:
        logits = np.tensordot(columns.T, rivals, axes=1)  # (n, K - 1, M)
        return np.exp(logits.clip(-700, 700)).sum(axis=1)

    def sample(self, columns: np.ndarray, n_draws: int, rng: np.random.Generator) -> np.ndarray:
        """Eq. 6-7 for fresh draws of the weights from q: (draws, n, K)."""
        mean, scale = self.posterior
        weights = mean + scale * rng.standard_normal((n_draws, *mean.shape))
        return special.softmax(weights @ columns, axis=1).transpose(0, 2, 1)


def fit_model(
    table: Table,
    rows: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    method: Method,
    runtime: Runtime,
    rng: np.random.Generator,
    curves: Curves | None = None,
) -> tuple[FittedModel, np.ndarray]:
    """Fit every feature of a table to these rows, which come back encoded beside the model."""
    usable = np.ones(len(table.columns), bool)
    encoding, columns = fit_encoding(table, rows, weights, usable, curves)
    K, D = codes.max() + 1, len(columns)
    distinct, totals = _merge_repeats(columns, codes, weights)
    data = Rows(*map(runtime.put, (columns[:, distinct], one_hot(codes[distinct], K), totals)))
    seed = rng.integers(2**31, size=2, dtype=np.int32)
    mean = np.zeros((1, K, D), np.float32)
    if method.likelihood == "categorical":
        log_shares = np.log(np.bincount(codes, weights))
        mean[0, :, 0] = log_shares - log_shares.mean()
    q = Posterior(mean, np.full_like(mean, starting_scale(weights)))

    def climb(q: Posterior, noise: Tensor | None) -> Fit:
        arguments = (data, np.ones((1, D), np.float32), q, noise, seed)
        return runtime.run(maximise_elbo, *arguments, fixed=method.trains_layers, method=method)

    def to_the_top(q: Posterior, noise: Tensor | None, enough: float) -> Fit:
        """A climb that runs out of iterations (it leaves no NaN) goes on with a fresh Hessian."""
        fits = [climb(q, noise)]
        while len(fits) < _MOST_CLIMBS and fits[-1].trace[-1] - fits[-1].trace[0] > enough:
            fits.append(climb(fits[-1].posterior, noise))
        trace = np.concatenate([fit.trace for fit in fits])
        return fits[-1]._replace(trace=trace[~np.isnan(trace)])

    if method.needs_noise:
        mode = to_the_top(q, None, enough=0).posterior  # cheap, and close
        noise = runtime.put(row_noise(K, len(distinct), budget=2**16))
        q, elbo, trace = to_the_top(mode, noise, enough=max(0.1, 1e-4 * len(distinct)))
    else:
        q, elbo, trace = climb(q, None)

    precision = runtime.run(_precision, data, q, likelihood=method.likelihood)
    factor = np.linalg.cholesky(precision.astype(float))
    posterior = Posterior(q.mean[0], q.scale[0])
    return FittedModel(
        encoding, posterior, factor, method.likelihood, float(elbo[0]), trace
    ), columns


def _precision(rows: Rows, q: Posterior, likelihood: str) -> Tensor:
    if likelihood == "gaussian":
        return newton.gaussian_precision(rows)
    return newton.categorical_precision(rows, softmax(q.mean[0] @ rows.columns))


def _merge_repeats(
    columns: np.ndarray, codes: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows in a fixed order, and their total weights.

    Each row gets its own fixed draws. Without this, the order of the rows, or writing a row
    twice rather than weighting it, would move the result in its third digit.
    """
    keys = codes.astype(float)  # rows that differ all but never share a random sum in float64
    for column, factor in zip(columns, np.random.default_rng(0).random(len(columns)), strict=True):
        keys += factor * column.astype(float)
    _, distinct, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return distinct, np.bincount(inverse, weights)


def _in_batches(
    function: Callable[[np.ndarray], np.ndarray], columns: np.ndarray, cells_a_row: int
) -> np.ndarray:
    """Apply (D, n) -> (k, n) to a few rows at a time, and return (n, k)."""
    size = max(1, 2**20 // cells_a_row)
    starts = range(0, columns.shape[1], size)
    return np.hstack([function(columns[:, i : i + size].astype(float)) for i in starts]).T
