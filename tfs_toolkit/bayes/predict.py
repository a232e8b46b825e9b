"""What follows from a posterior: probabilities, draws and intervals, all through the layers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from tfs_toolkit.bayes import layers
from tfs_toolkit.bayes.device import Device
from tfs_toolkit.bayes.likelihoods import CATEGORICAL, LIKELIHOODS, softmax
from tfs_toolkit.bayes.noise import fixed_noise
from tfs_toolkit.bayes.posterior import Posterior
from tfs_toolkit.bayes.spread import Laplace
from tfs_toolkit.metrics import log_odds
from tfs_toolkit.tables.encoding import Encoding
from tfs_toolkit.threads import batches, on_threads

PREDICTIVE_DRAWS, _INTERVAL_DRAWS, _SLOPE_DRAWS = 128, 2048, 64
CPU = Device()


def from_draws(
    summary: Callable[[np.ndarray, slice], np.ndarray],
    q: Posterior,
    columns: np.ndarray,
    noise: np.ndarray | tuple,
    device: Device = CPU,
) -> np.ndarray:
    """Draw the logits of S models on columns that they share, (D, n), and summarise them.

    `summary(logits, rows)` turns (S, M, K, rows) into (..., rows). It gets a few rows at a time,
    so that the draws for all the rows are never in memory.
    """
    M = len(noise[0] if isinstance(noise, tuple) else noise)

    def summarise(rows: slice) -> np.ndarray:
        return summary(layers.draw_logits(q, columns[None, :, rows], noise, device), rows)

    parts = batches(columns.shape[1], len(q.mean) * M * sum(q.units) + len(columns), fewest=16)
    with device.fitting():
        return np.concatenate(on_threads(summarise, parts), axis=-1)


def probabilities(q: Posterior, columns: np.ndarray, M: int, device: Device = CPU) -> np.ndarray:
    """E_q[softmax(logits)], over the same draws for every row: (S, K, n)."""
    noise = fixed_noise(M, sum(q.units)).astype(columns.dtype)
    return from_draws(lambda logits, _: softmax(logits).mean(axis=1), q, columns, noise, device)


def means(q: Posterior, columns: np.ndarray) -> np.ndarray:
    """E_q of a linear layer's one output, which is its draw with no noise: (S, n)."""
    no_noise = np.zeros((1, 1, 1), columns.dtype)
    return from_draws(lambda logits, _: logits[:, 0, 0], q, columns, no_noise)


def draws_for_a_threshold(q: Posterior, rows: int) -> int:
    """A threshold needs only rough probabilities, and the more rows, the narrower q is."""
    return 32 if q.deeper else 4 if rows > 2000 else 8


class Line(NamedTuple):
    """A last step, intercept + slope x. It recalibrates the log odds of the class `code`, or takes
    a measurement from standard units to its own.
    """

    code: int = 0
    intercept: float = 0
    slope: float = 1

    def __call__(self, x: Any) -> Any:
        return self.intercept + self.slope * x

    def then(self, later: "Line") -> "Line":
        return Line(later.code, later(self.intercept), later.slope * self.slope)

    def applied(self, p: np.ndarray) -> np.ndarray:
        """To class probabilities, (..., K). The other classes keep their proportions."""
        if self.is_idle:
            return p
        focus = special.expit(self(log_odds(p[..., self.code])))
        others = np.delete(p, self.code, axis=-1) + 1e-300
        others *= ((1 - focus) / others.sum(axis=-1))[..., None]
        return np.insert(others, self.code, focus, axis=-1)

    @property
    def is_idle(self) -> bool:
        return (self.intercept, self.slope) == (0, 1)


@dataclass(frozen=True)
class FittedModel:
    """The mean-field posterior, which predicts, and a truer account of its spread for intervals."""

    encoding: Encoding
    posterior: Posterior  # (K, D)
    spread: Laplace | Posterior | None  # for hidden layers, S networks
    likelihood: str
    elbo: float
    trace: np.ndarray
    noise: float = 1  # the sd of a measurement about its mean, in standard units
    line: Line = Line()  # noqa: RUF009

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "keras"}

    def shifted(self, log_ratio: np.ndarray) -> "FittedModel":
        """With `log_ratio`, (K,), added to the classes' logits."""
        shift, spread = log_ratio / self.encoding.bias_input, self.spread
        posterior = self.posterior.shifted(shift)
        if isinstance(spread, Laplace):
            spread = spread._replace(mean=spread.mean + posterior.mean - self.posterior.mean)
        elif spread is not None:
            spread = spread.shifted(shift)
        return replace(self, posterior=posterior, spread=spread)

    @property
    def weights(self) -> Posterior:
        """The posterior, with each bias in logits."""
        units = np.ones(self.posterior.mean.shape[1], np.float32)
        units[0] = self.encoding.bias_input
        mean, scale, deeper = self.posterior
        return Posterior(mean * units, scale * units, deeper)

    @cached_property
    def keras(self) -> Any:
        return layers.keras_model(self.weights, self.encoding.bias_input)

    def probabilities(self, columns: np.ndarray) -> np.ndarray:
        """Each class's probability, (n, K). In float64, a row's is the same in any company."""
        q = self.posterior.map(lambda part: part[None].astype(float))
        return self.line.applied(probabilities(q, columns.astype(float), PREDICTIVE_DRAWS)[0].T)

    def means(self, columns: np.ndarray) -> np.ndarray:
        """A measurement's expected value: (n,)."""
        q = self.posterior.map(lambda part: part[None].astype(float))
        return self.line(means(q, columns.astype(float))[0])

    def predictive_sd(self, columns: np.ndarray) -> np.ndarray:
        """Of a new measurement, from the noise and from the spread of the weights: (n,)."""
        variance = self.log_odds(0, 512, lambda draws: draws.var(axis=0))(columns)
        return np.sqrt(variance + self.noise**2, dtype=float) * self.line.slope

    def sample(self, columns: np.ndarray, n_draws: int, rng: np.random.Generator) -> np.ndarray:
        """Eq. 6-7 for fresh draws of the weights from q: (draws, n, K)."""
        q, noise = self.posterior.at(None), self._mean_field_noise(n_draws, rng)
        p = from_draws(lambda logits, _: softmax(logits[0].astype(float)), q, columns, noise)
        return self.line.applied(p.mT)

    def log_odds(
        self, code: int, M: int = _INTERVAL_DRAWS, summary: Callable = np.asarray
    ) -> Callable[[np.ndarray], np.ndarray]:
        """Draws of one class's log odds against all the others, as a function: (D, n) -> (M, n).

        For a measurement they are draws of its mean. Both come before `line`.
        """
        if isinstance(self.spread, Posterior):
            q = self.spread
            noise = self._mean_field_noise(M // len(q.mean), np.random.default_rng(0))
        else:  # the noise that turns mean + scale noise into draws of the Laplace approximation
            assert self.spread is not None
            q, weights = self.posterior.at(None), self.spread.draws(M, LIKELIHOODS[self.likelihood])
            noise = (((weights - q.mean) / q.scale).astype(np.float32),)

        def against_the_rest(logits: np.ndarray, _: slice) -> np.ndarray:
            logits = logits.reshape(M, *logits.shape[2:])
            if logits.shape[1] == 1:
                return summary(logits[:, 0])
            if logits.shape[1] == 2:
                return summary(logits[:, code] - logits[:, 1 - code])
            rivals = np.delete(logits.T, code, axis=1)  # (n, K - 1, M)
            return summary(logits[:, code] - CATEGORICAL.expected(rivals)[1].T)

        return lambda columns: from_draws(
            against_the_rest, q, columns.astype(np.float32, copy=False), noise
        )

    def interval(self, columns: np.ndarray, code: int, level: float) -> np.ndarray:
        """The central credible interval of one class's probability, from those draws: (n, 2)."""
        ranks = np.round((0.5 + np.array([-level, level]) / 2) * (_INTERVAL_DRAWS - 1)).astype(int)
        ends = self.log_odds(code, summary=lambda draws: np.sort(draws.T)[:, ranks].T)
        return special.expit(self.line(ends(columns).T.astype(float)))

    def slopes(self, columns: np.ndarray, code: int) -> tuple[np.ndarray, np.ndarray]:
        """What each column adds to one class's log odds, and the sd of that: (D,) and (D,).

        A network's are those of the straight line that is nearest to it on these rows.
        """
        mean, scale, deeper = self.posterior
        if not deeper:
            rivals = np.delete(mean, code, axis=0).sum(axis=0) / max(len(mean) - 1, 1)
            return mean[code] - rivals, scale[code]
        lines = self.log_odds(code, _SLOPE_DRAWS)(columns) @ np.linalg.pinv(columns, rcond=1e-4)
        return lines.mean(axis=0), lines.std(axis=0)

    def _mean_field_noise(self, M: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """For each layer's weights: (M, units, 1 + inputs)."""
        shapes = (layer.mean.shape for layer in self.posterior.layers)
        return tuple(rng.standard_normal((M, *shape), np.float32) for shape in shapes)
