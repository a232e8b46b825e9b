"""TensorFlow loads without its chatter, but what it says of a real fault is never lost."""

import contextlib
import functools
import gc
import logging
import os
import re
import subprocess
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from tfs_toolkit.lazy import import_late

_LEVEL = "TF_CPP_MIN_LOG_LEVEL"
# Another process holds the log, since an abort leaves this one no chance to print it.
_KEEPER = """
import sys
log = sys.stdin.buffer.read()
if not log.endswith(b"\\0"):
    sys.stderr.buffer.write(log)
"""


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Hide TensorFlow's deprecation notices, and leave the warning filters as they were."""
    logger = logging.getLogger("tensorflow")

    def errors_only(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.ERROR

    logger.addFilter(errors_only)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.removeFilter(errors_only)


@functools.cache
def load(name: str) -> Any:
    """Import part of the TensorFlow stack. Whoever has set its log level sees its log."""
    collecting = gc.isenabled()
    gc.disable()  # it would search the new modules for garbage many times over
    try:
        with quietly(), contextlib.nullcontext() if _LEVEL in os.environ else _log_held():
            return import_late(name)
    finally:
        if collecting:
            gc.enable()


@contextlib.contextmanager
def _log_held() -> Iterator[None]:
    """TensorFlow's C++ code logs straight to standard error. Show that only if it fails."""
    command = [sys.executable, "-I", "-S", "-c", _KEEPER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as keeper:
        assert keeper.stdin is not None
        standard_error = os.dup(2)
        os.dup2(keeper.stdin.fileno(), 2)
        os.environ[_LEVEL] = "3"
        try:
            yield
        finally:
            del os.environ[_LEVEL]
            os.dup2(standard_error, 2)
            os.close(standard_error)
        keeper.stdin.write(b"\0")  # all is well


@functools.cache
def gpu_diagnosis() -> str:
    """What TensorFlow logs as it looks for a GPU. It says so once, so a new process is asked."""
    script = "import tensorflow as tf; tf.config.list_physical_devices('GPU')"
    environment = os.environ | {_LEVEL: "0"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    lines = done.stderr.decode(errors="replace").splitlines()
    said = [line.split("] ", 1)[-1] for line in lines if re.search("(?i)cuda|cudnn|gpu", line)]
    return " ".join(dict.fromkeys(line for line in said if " " in line))
