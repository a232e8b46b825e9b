"""Imports that wait until they are needed."""

import importlib
import random
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def import_late(name: str) -> Any:
    """Some dependencies install warning filters and draw random numbers as they load: undo that."""
    if name in sys.modules:
        return importlib.import_module(name)
    state = random.getstate()
    with _uninterrupted(), warnings.catch_warnings():
        module = importlib.import_module(name)
        random.setstate(state)
    return module


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the end. Half an import of TensorFlow can never be finished."""
    handler, held = signal.getsignal(signal.SIGINT), []
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    signal.signal(signal.SIGINT, lambda *interrupt: held.append(interrupt))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if held:
            handler(*held[0])
