"""Everything that the searches of one `fit` share."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tfs_toolkit.bayes.device import Device
from tfs_toolkit.bayes.inference import Inference
from tfs_toolkit.bayes.predict import CPU
from tfs_toolkit.focused.costs import Prices
from tfs_toolkit.focused.decision import ARGMAX, Rule
from tfs_toolkit.focused.splits import Outcome
from tfs_toolkit.tables.table import Table


@dataclass(frozen=True)
class Problem:
    """The checked data and settings. `TargetFocusedSelector` documents each setting."""

    table: Table
    outcome: Outcome
    usable: np.ndarray  # (features,) bool
    required: list[int]
    prices: Prices
    budget: float
    max_features: int | None  # None: until the evidence runs out
    curves: bool
    shortlist: int
    inference: Inference
    device: Device = CPU
    balance: str = "capped"
    criterion: str = "log_score"
    overlap: bool = False
    similarity: str = "absolute"
    score_weights: tuple[float, ...] = (1, 0, 0)
    n_draws: int = 0
    rule: Rule = ARGMAX

    @property
    def restores_shares(self) -> bool:
        """Whether the biases are moved from the sample's class shares to the true ones."""
        return self.inference.likelihood == "categorical" and self.balance != "equal"

    def affords(self, cost: Any) -> Any:
        return cost <= self.budget * (1 + 1e-9)  # 0.1 + 0.2 fits a budget of 0.3
