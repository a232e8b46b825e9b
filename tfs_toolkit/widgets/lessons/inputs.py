"""The user's own table, or a built-in one."""

from typing import Any

from tfs_toolkit import datasets


def table_or_default(X: Any, y: Any, default: str) -> tuple[Any, Any]:
    if X is None and y is None:
        data = datasets.load(default)
        return data.X, data.y
    if X is None or y is None:
        raise ValueError(f"Give both X and y, or neither to explore the {default} data.")
    return X, y
