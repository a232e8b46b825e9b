"""A fitted model: NumPy arrays that pickle, and the predictions that follow from them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, special

from tfs_toolkit.bayes.layers import keras_model
from tfs_toolkit.bayes.posterior import Posterior, fixed_noise, predictive
from tfs_toolkit.bayes.runtime import Runtime, each_at_once
from tfs_toolkit.tables.encoding import Encoding

PREDICTIVE_DRAWS, _INTERVAL_DRAWS, _SLOPE_DRAWS = 128, 2048, 64


@dataclass(frozen=True)
class FittedModel:
    """The mean-field posterior and, if it is linear, a full-covariance Gaussian for intervals."""

    encoding: Encoding
    posterior: Posterior  # (K, D)
    precision_factor: np.ndarray | None  # lower Cholesky factor of the precision in `newton`
    likelihood: str
    elbo: float
    trace: np.ndarray

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "keras"}

    @cached_property
    def keras(self) -> Any:
        return keras_model(self.posterior)

    @property
    def units(self) -> int:
        return sum(len(layer.mean) for layer in self.posterior.layers)

    def probabilities(self, columns: np.ndarray, draws: int = PREDICTIVE_DRAWS) -> np.ndarray:
        """E_q[softmax(logits)] over fixed draws, so the same row always gives the same: (n, K)."""
        q = self.posterior.map(lambda part: part[None].astype(float))
        noise = fixed_noise(draws, self.units).astype(float)

        def average(batch: np.ndarray) -> np.ndarray:
            return Runtime().run(predictive, q, batch.astype(float), noise)[0].T

        return _in_batches(average, columns, draws * len(self.posterior.layers[-1].mean))

    def sample(self, columns: np.ndarray, n_draws: int, rng: np.random.Generator) -> np.ndarray:
        """Eq. 6-7 for fresh draws of the weights from q: (draws, n, K)."""
        weights = self._mean_field_weights(n_draws, rng)

        def draws(batch: np.ndarray) -> np.ndarray:
            return special.softmax(_forward(weights, batch), axis=1).transpose(2, 0, 1)

        return _in_batches(draws, columns, n_draws * self.units).transpose(1, 0, 2)

    def log_odds(self, code: int, M: int = _INTERVAL_DRAWS) -> Callable[[np.ndarray], np.ndarray]:
        """Draws of one class's log odds against all the others, as a function: (D, n) -> (n, M).

        Mean-field intervals are too narrow or too wide wherever columns are correlated, so a
        linear model's draws come from the full-covariance Gaussian.
        """
        if self.posterior.deeper:
            *hidden, last = self._mean_field_weights(M, np.random.default_rng(0))
        else:
            hidden, last = [], self._full_covariance_weights(M)
        rivals = np.delete(last - last[:, [code]], code, axis=1)  # each other class's lead
        weights = [layer.astype(np.float32) for layer in (*hidden, rivals)]
        flat = weights[0].transpose(2, 1, 0).copy()  # (D, K - 1, M), for one large product

        def draws(columns: np.ndarray) -> np.ndarray:
            leads = _forward(weights, columns).T if hidden else np.tensordot(columns.T, flat, 1)
            if leads.shape[1] == 1:
                return -leads[:, 0]
            most = np.log(np.finfo(leads.dtype).max) - 5  # so that a sum of 100 odds is finite
            return -np.log(np.exp(leads.clip(-most, most, out=leads), out=leads).sum(axis=1))

        return draws

    def interval(self, columns: np.ndarray, code: int, level: float) -> np.ndarray:
        """The central credible interval of one class's probability, from those draws: (n, 2)."""
        log_odds = self.log_odds(code)
        ranks = np.round((0.5 + np.array([-level, level]) / 2) * (_INTERVAL_DRAWS - 1)).astype(int)

        def bounds(batch: np.ndarray) -> np.ndarray:
            draws = np.ascontiguousarray(log_odds(batch))
            draws.partition(ranks[0])  # two single partitions are far quicker than a sort
            low = draws[:, ranks[0]].copy()
            draws.partition(ranks[1])
            return special.expit(np.column_stack([low, draws[:, ranks[1]]]).astype(float))

        return _in_batches(bounds, columns, _INTERVAL_DRAWS * self.units)

    def slopes(self, columns: np.ndarray, code: int) -> tuple[np.ndarray, np.ndarray]:
        """What each column adds to one class's log odds, and the sd of that: (D,) and (D,).

        A network's are those of the straight line that is nearest to it on these rows.
        """
        mean, scale, deeper = self.posterior
        if not deeper:
            return mean[code] - np.delete(mean, code, axis=0).mean(axis=0), scale[code]
        log_odds = _in_batches(
            self.log_odds(code, _SLOPE_DRAWS), columns, _SLOPE_DRAWS * self.units
        )
        lines = np.linalg.pinv(columns.T, rcond=1e-4) @ log_odds  # (D, M)
        return lines.mean(axis=1), lines.std(axis=1)

    def _mean_field_weights(self, draws: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Each layer's: (M, units, 1 + inputs)."""
        return [
            q.mean + q.scale * rng.standard_normal((draws, *q.mean.shape))
            for q in self.posterior.layers
        ]

    def _full_covariance_weights(self, M: int) -> np.ndarray:
        """(M, K, D)."""
        assert self.precision_factor is not None
        K, D = self.posterior.mean.shape
        size = len(self.precision_factor)
        copies = K if self.likelihood == "gaussian" else 1  # its classes are independent
        noise = fixed_noise(M, size * copies).reshape(-1, size)
        spread = linalg.solve_triangular(self.precision_factor, noise.T, lower=True, trans="T")
        spread = spread.T.reshape(M, -1, D)
        weights = np.tile(self.posterior.mean.astype(float), (M, 1, 1))
        weights[:, : spread.shape[1]] += spread
        return weights


def _forward(weights: list[np.ndarray], columns: np.ndarray) -> np.ndarray:
    """Eq. 6 for M draws of each layer's weights: (D, n) -> (M, K, n)."""
    values = np.tensordot(weights[0], columns, axes=1)
    for W in weights[1:]:
        values = W[:, :, :1] + W[:, :, 1:] @ np.maximum(values, 0, out=values)
    return values


def _in_batches(
    function: Callable[[np.ndarray], np.ndarray], columns: np.ndarray, cells_a_row: int
) -> np.ndarray:
    """Apply (D, n) -> (n, ...) to a few rows at a time, so that its arrays stay in the cache."""
    size = max(16, 2**18 // cells_a_row)
    batches = [columns[:, i : i + size] for i in range(0, columns.shape[1], size)]
    with Runtime().fitting():
        return np.concatenate(each_at_once(function, batches))
