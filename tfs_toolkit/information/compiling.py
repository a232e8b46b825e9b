"""Numba, with a cache wherever there is a place to keep one."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(**options: Any) -> Callable:
    """`njit`. In a read-only install with no writable home, each process compiles afresh."""

    def decorate(function: Callable) -> Any:
        try:
            return njit(function, cache=True, **options)
        except RuntimeError:  # Numba found no folder that it may write to
            return njit(function, **options)

    return decorate
