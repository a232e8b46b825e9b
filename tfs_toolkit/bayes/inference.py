"""Which model to fit, and with which optimiser."""

from typing import NamedTuple


class Inference(NamedTuple):
    """The estimators' parameters of the same names."""

    hidden_units: tuple[int, ...] = ()
    likelihood: str = "categorical"
    optimizer: str = "newton"
    adam_steps: int = 500
    learning_rate: float = 0.05

    @property
    def by_adam(self) -> bool:
        """Newton's method serves only a linear model."""
        return self.optimizer == "adam" or bool(self.hidden_units)
