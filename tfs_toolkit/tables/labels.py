"""Columns' labels for readers: "Told to lower cholesterol" where the name is BPQ070."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any, Self


class Labels(dict):
    """They travel in a frame's `attrs["labels"]`, which pandas would copy for every column read."""

    def __deepcopy__(self, _: dict) -> Self:
        return self


def labels_for(names: Iterable[Hashable], known: Any) -> dict[Hashable, str]:
    """A text for each column: its label if one is `known`, with its name if that is shared."""
    texts = {name: known.get(name) for name in names}
    texts = {
        name: text if isinstance(text, str) and text else str(name) for name, text in texts.items()
    }
    uses = Counter(texts.values())
    return {
        name: text if uses[text] == 1 or text == str(name) else f"{text} ({name})"
        for name, text in texts.items()
    }


def labels_of(X: Any) -> Labels:
    return Labels(getattr(X, "attrs", {}).get("labels", {}))
