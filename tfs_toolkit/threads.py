"""Large jobs are cut into batches that fit the processor's cache, and shared among its cores."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from tfs_toolkit.lazy import import_late

CACHED_CELLS = 2**20
_NAME = "tfs_toolkit"


def batches(count: int, cells_each: int, cells: int = CACHED_CELLS, fewest: int = 1) -> list[slice]:
    """Cut `count` items into even slices of about so many cells."""
    parts = -(-count // max(cells // max(cells_each, 1), fewest))
    return [slice(count * i // parts, count * (i + 1) // parts) for i in range(parts)]


@cache
def _threads() -> int:
    return min(import_late("joblib").cpu_count(), 6)  # it heeds a container's limits


def on_threads(function: Callable[[Any], Any], items: Sequence) -> list:
    """`map`, for work in NumPy or TensorFlow, which both free the interpreter while they run."""
    already_shared = threading.current_thread().name.startswith(_NAME)
    if len(items) <= 1 or already_shared:
        return list(map(function, items))
    with ThreadPoolExecutor(_threads(), _NAME) as pool:
        return list(pool.map(function, items))
