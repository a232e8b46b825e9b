"""Which few measurements tell you, with confidence, about the one class you care about?

Names load on first use, so importing the package costs nothing and never starts TensorFlow.
"""

import importlib
import random
import warnings
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tfs_toolkit import charts, datasets
    from tfs_toolkit.bayes.classifier import VariationalClassifier
    from tfs_toolkit.focused.selector import TargetFocusedSelector

__version__ = "0.1.0"
__all__ = ["TargetFocusedSelector", "VariationalClassifier", "charts", "datasets"]

_HOMES = {"TargetFocusedSelector": "focused.selector", "VariationalClassifier": "bayes.classifier"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # As they load, some dependencies install warning filters and draw random numbers.
    random_state = random.getstate()
    with warnings.catch_warnings():
        module = importlib.import_module(f"{__name__}.{_HOMES.get(name, name)}")
    random.setstate(random_state)
    globals()[name] = getattr(module, name) if name in _HOMES else module
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
