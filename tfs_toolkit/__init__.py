"""Which few measurements tell you, with confidence, about the one class you care about?

Names load on first use, so importing the package costs nothing and never starts TensorFlow.
`__init__.pyi` lists them.
"""

from typing import Any

import lazy_loader

from tfs_toolkit.lazy import undisturbed

__version__ = "0.1.0"

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with undisturbed():
        globals()[name] = _load(name)
    return globals()[name]
