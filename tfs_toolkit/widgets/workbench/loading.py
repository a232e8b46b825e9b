"""TensorFlow loads while the user is still choosing."""

from contextlib import suppress
from functools import cache
from threading import Event, Thread

from IPython import get_ipython

from tfs_toolkit.lazy import import_late


@cache
def libraries() -> Event:
    """Start loading, once, on a thread that no interrupt reaches. The event is set at the end."""
    loaded = Event()

    def load() -> None:
        with suppress(Exception):  # Run meets the same error, and says so
            import_late("tfs_toolkit.validation.evaluate")
        loaded.set()

    Thread(target=load).start()
    if shell := get_ipython():  # loading borrows the warning filters, which a cell may want
        shell.events.register("pre_run_cell", lambda _: loaded.wait())
    return loaded
