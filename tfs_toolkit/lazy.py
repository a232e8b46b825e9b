"""Imports that wait until they are needed."""

import importlib
import random
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_lock = threading.Lock()
_saved = ExitStack()
_under_way = 0  # imports, on all threads


def import_late(name: str) -> Any:
    """The module of this name, imported `undisturbed`."""
    if name in sys.modules:
        return importlib.import_module(name)
    with undisturbed():
        return importlib.import_module(name)


@contextmanager
def undisturbed() -> Iterator[None]:
    """Some dependencies install warning filters and draw random numbers as they load: undo that.

    Imports on two threads may overlap. The first to start saves, and the last to end restores.
    """
    global _under_way
    with _uninterrupted():
        with _lock:
            if not _under_way:
                _saved.enter_context(warnings.catch_warnings())
                _saved.callback(random.setstate, random.getstate())
            _under_way += 1
        try:
            yield
        finally:
            with _lock:
                _under_way -= 1
                if not _under_way:
                    _saved.close()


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
