"""Progress bars, which are for people: in a log, every redraw would be kept."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

DELAY = 3  # seconds before a bar appears


def progress_bar(work: Iterable | None, what: str, wanted: bool = True, **options: Any) -> tqdm:
    """A bar that shows only in a terminal or a notebook, once the work has taken a while."""
    in_notebook = type(sys.stderr).__module__.startswith(("ipykernel", "google.colab"))
    watched = in_notebook or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(work, what, disable=not (wanted and watched), delay=DELAY, leave=False, **options)
