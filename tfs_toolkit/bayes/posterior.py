"""The mean-field posterior q, which holds the layers' parameters."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tfs_toolkit.bayes.device import Tensor


class Posterior(NamedTuple):
    """q(W) = product of N(mean, scale^2). A layer's bias is its weight on a constant input.

    With hidden layers, `mean` and `scale` are the first layer's, and K is its number of units.
    """

    mean: Tensor  # (..., K, D)
    scale: Tensor  # (..., K, D)
    deeper: tuple = ()  # each later layer's Posterior: (..., units, 1 + inputs)

    @staticmethod
    def of(layers: Sequence["Posterior"]) -> "Posterior":
        return Posterior(layers[0].mean, layers[0].scale, tuple(layers[1:]))

    @staticmethod
    def stack(posteriors: Sequence["Posterior"], new_scale: float = 1) -> "Posterior":
        """S posteriors as one, (S, K, D). Each is `widened` to the columns of the widest."""
        D = max(q.mean.shape[-1] for q in posteriors)
        by_layer = zip(*(q.widened(D, new_scale).layers for q in posteriors), strict=True)
        return Posterior.of(
            [
                Posterior(np.array([q.mean for q in layer]), np.array([q.scale for q in layer]))
                for layer in by_layer
            ]
        )

    @property
    def layers(self) -> list["Posterior"]:
        return [Posterior(self.mean, self.scale), *self.deeper]

    @property
    def units(self) -> list[int]:
        return [layer.mean.shape[-2] for layer in self.layers]

    def map(self, function: Callable[[Tensor], Tensor]) -> "Posterior":
        """Apply a function to the means and to the scales of every layer."""
        return self.of([Posterior(function(q.mean), function(q.scale)) for q in self.layers])

    def at(self, *index: int | slice | None) -> "Posterior":
        """Index the leading axes, which count models."""
        return self.map(lambda part: part[index])

    def keeping(self, columns: slice | np.ndarray) -> "Posterior":
        """The weights of some of the columns."""
        return Posterior(self.mean[..., columns], self.scale[..., columns], self.deeper)

    def widened(self, D: int, new_scale: float = 1) -> "Posterior":
        """With further weights of mean 0, up to D columns. By default they are at the prior."""
        return Posterior(padded(self.mean, D), padded(self.scale, D, new_scale), self.deeper)

    def shifted(self, log_ratio: np.ndarray) -> "Posterior":
        """With `log_ratio`, (K,), added to the classes' biases."""
        *hidden, last = self.layers
        mean = last.mean.copy()
        mean[..., 0] += log_ratio
        return self.of([*hidden, last._replace(mean=mean)])


def padded(array: np.ndarray, size: int, fill: float = 0) -> np.ndarray:
    """Lengthen the last axis."""
    longer = np.full((*array.shape[:-1], size), fill, array.dtype)
    longer[..., : array.shape[-1]] = array
    return longer


def starting_scale(weights: np.ndarray) -> float:
    """A guess at a new weight's posterior scale, which shrinks with the root of the rows."""
    return min(0.1, float(weights.sum()) ** -0.5)


def bias_only(bias: np.ndarray, scale: float) -> Posterior:
    """A linear model with no features: (K,) -> (K, 1)."""
    mean = bias[:, None].astype(np.float32)
    return Posterior(mean, np.full_like(mean, scale))


def random_network(widths: list[int], scale: float, rng: np.random.Generator) -> Posterior:
    """A start for one network. `widths` counts the inputs, without the bias, then each layer."""
    means = [
        rng.normal(0, (1 + inputs) ** -0.5, (units, 1 + inputs)).astype(np.float32)
        for inputs, units in pairwise(widths)
    ]
    return Posterior.of([Posterior(mean, np.full_like(mean, scale)) for mean in means])
