"""Imports that wait until they are needed."""

import importlib
import random
import sys
import warnings
from typing import Any


def import_late(name: str) -> Any:
    """Some dependencies install warning filters and draw random numbers as they load: undo that."""
    if name in sys.modules:
        return importlib.import_module(name)
    state = random.getstate()
    with warnings.catch_warnings():
        module = importlib.import_module(name)
    random.setstate(state)
    return module
