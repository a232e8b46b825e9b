"""Seeds."""

from typing import Any

import numpy as np


def generator(random_state: Any) -> np.random.Generator:
    """A source of randomness that never touches NumPy's global one."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    return np.random.default_rng(random_state)
