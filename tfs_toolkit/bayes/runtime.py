"""Loads TensorFlow quietly, and runs functions of tensors on the CPU or GPU, with or without XLA."""

import contextlib
import functools
import importlib
import logging
import os
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

Tensor: TypeAlias = Any  # a tf.Tensor, or a NumPy array on its way to becoming one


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
    """Import part of the TensorFlow stack, whose C++ code logs straight to standard error."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with quietly(), tempfile.TemporaryFile() as sink:
        standard_error = os.dup(2)
        os.dup2(sink.fileno(), 2)
        try:
            return importlib.import_module(name)
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)


tf = load("tensorflow")

_programs: dict[tuple, Any] = {}
_tracing = threading.Lock()


@dataclass(frozen=True)
class Runtime:
    """Where programs run. A program is a pure function of tensors.

    Without XLA, a program is traced once and takes any sizes. XLA compiles for exact sizes, so
    callers pad to `padded` sizes, with zero weights and masks, and few programs are needed.
    """

    device: str = "cpu"
    xla: bool = False

    @staticmethod
    def choose(device: str, xla: bool | str) -> "Runtime":
        has_gpu = device != "cpu" and bool(tf.config.get_visible_devices("GPU"))
        if device == "gpu" and not has_gpu:
            raise RuntimeError(
                'device="gpu" was asked for, but TensorFlow sees no GPU. Use device="auto" or '
                '"cpu", or on Linux install GPU support: pip install "tensorflow[and-cuda]".'
            )
        return Runtime("gpu" if has_gpu else "cpu", has_gpu if xla == "auto" else bool(xla))

    def padded(self, size: int) -> int:
        """Under XLA, the next of 64, 96, 128, 192, 256, ..."""
        if not self.xla:
            return size
        power = max(64, 1 << (size - 1).bit_length())
        return power * 3 // 4 if 64 < size <= power * 3 // 4 else power

    def put(self, array: np.ndarray) -> Tensor:
        """Move an array to the device, with its last axis (the rows) padded by zeros."""
        rows = array.shape[-1]
        with tf.device(self.device):
            return tf.identity(pad(array.astype(np.float32, copy=False), self.padded(rows)))

    def run(self, program: Callable, *arguments: Any, fixed: bool = False, **settings: Any) -> Any:
        """Call `program(*arguments, **settings)`, and return its results as NumPy arrays.

        Arguments are arrays, tensors, None, or tuples of those. Settings are Python values that
        are built into the program. `fixed` builds the sizes in too, as Keras layers require.
        """
        leaves = tf.nest.flatten(arguments)
        tensors = [leaf for leaf in leaves if leaf is not None]
        sizes = [tuple(t.shape) if fixed or self.xla else (None,) * t.ndim for t in tensors]
        dtypes = [None if leaf is None else leaf.dtype.name for leaf in leaves]
        key = (self, program, *settings.items(), *sizes, *dtypes)
        with tf.device(self.device):
            if key not in _programs:
                with _tracing:
                    if key not in _programs:
                        bound = functools.partial(program, **settings)
                        _programs[key] = self._trace(bound, arguments, sizes, dtypes)
            function, layout = _programs[key]
            results = self._call(function, tensors)
        return tf.nest.pack_sequence_as(layout, [tensor.numpy() for tensor in results])

    def _trace(self, program: Callable, arguments: Any, sizes: list, dtypes: list) -> tuple:
        """The program as a graph from a list of tensors to another, and its results' layout."""
        inputs = tf.nest.map_structure(lambda _: None, arguments)  # keeps no user data alive
        outputs = []

        def flat(*tensors: Tensor) -> list[Tensor]:
            remaining = iter(tensors)
            leaves = [next(remaining) if dtype else None for dtype in dtypes]
            outputs.append(program(*tf.nest.pack_sequence_as(inputs, leaves)))
            return tf.nest.flatten(outputs[-1])

        signature = map(tf.TensorSpec, sizes, filter(None, dtypes))
        with quietly(), tf.experimental.function_executor_type(self._executor):
            traced = tf.function(flat, autograph=False, jit_compile=self.xla)
            function = traced.get_concrete_function(*signature)
        function.add_to_graph()
        return function, outputs[-1]

    @property
    def _executor(self) -> str | None:
        """On the CPU, operations start in the calling thread. Large ones still use every core."""
        return "SINGLE_THREADED_EXECUTOR" if self == Runtime("cpu", False) else None

    def _call(self, function: Any, tensors: list[Tensor]) -> list[Tensor]:
        if self._executor is None:
            return function(*tensors)
        # The usual call spends 0.3 ms checking arguments, as long as a small step takes to run.
        return tf.raw_ops.PartitionedCall(
            args=tensors, Tout=function.output_dtypes, f=function, executor_type=self._executor
        )

    @contextlib.contextmanager
    def full_precision(self) -> Iterator[None]:
        """Recent GPUs multiply float32 to three digits by default: too few for a Cholesky factor."""
        switch = tf.config.experimental
        reduced = self.device == "gpu" and switch.tensor_float_32_execution_enabled()
        if reduced:
            switch.enable_tensor_float_32_execution(False)
        try:
            yield
        finally:
            if reduced:
                switch.enable_tensor_float_32_execution(True)


def pad(array: np.ndarray, size: int) -> np.ndarray:
    """Lengthen the last axis with zeros."""
    if array.shape[-1] == size:
        return array
    longer = np.zeros((*array.shape[:-1], size), array.dtype)
    longer[..., : array.shape[-1]] = array
    return longer
