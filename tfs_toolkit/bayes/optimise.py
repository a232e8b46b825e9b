"""One way in to both optimisers."""

from typing import NamedTuple

from tfs_toolkit.bayes import adam, newton
from tfs_toolkit.bayes.posterior import Fit, Posterior, Rows
from tfs_toolkit.bayes.runtime import Tensor


class Method(NamedTuple):
    """Which ELBO to maximise, and how."""

    likelihood: str = "categorical"
    optimizer: str = "newton"
    adam_steps: int = 500
    learning_rate: float = 0.05
    tolerance: float = 0.02  # nats that the second-order optimiser may leave

    @property
    def trains_layers(self) -> bool:
        return self.optimizer == "adam"

    @property
    def needs_noise(self) -> bool:
        return self.optimizer == "newton" and self.likelihood == "categorical"


def maximise_elbo(
    rows: Rows, masks: Tensor, start: Posterior, noise: Tensor | None, seed: Tensor, method: Method
) -> Fit:
    """Fit a batch of models. Adam draws from `seed`; the fast optimiser uses fixed `noise`."""
    if method.trains_layers:
        return adam.train(
            rows, masks, start, seed, method.likelihood, method.adam_steps, method.learning_rate
        )
    if method.likelihood == "gaussian":
        return newton.solve_gaussian(rows, masks)
    return newton.climb_categorical(rows, masks, start, noise, method.tolerance)
