"""Which model to fit, and with which optimiser."""

from typing import NamedTuple


class Inference(NamedTuple):
    """The estimators' parameters of the same names."""

    hidden_units: tuple[int, ...] = ()
    likelihood: str = "categorical"
    optimizer: str = "newton"
    adam_steps: int = 500
    learning_rate: float = 0.05
    bias_scale: float = 5.0

    @property
    def bias_input(self) -> float:
        """What the bias's column holds. An N(0, 1) weight on c is a bias with prior N(0, c^2)."""
        return 1.0 if self.hidden_units else float(self.bias_scale)

    @property
    def by_adam(self) -> bool:
        """Newton's method serves only a linear model."""
        return self.optimizer == "adam" or bool(self.hidden_units)
