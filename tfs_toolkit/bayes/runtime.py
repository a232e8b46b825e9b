"""Runs programs on the CPU or the GPU, with or without XLA."""

import contextlib
import functools
import os
import shutil
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import repeat
from typing import Any, TypeAlias

import numpy as np
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from tfs_toolkit.bayes.loading import gpu_diagnosis, load, quietly

Tensor: TypeAlias = Any  # a tf.Tensor, or a NumPy array on its way to becoming one


tf = load("tensorflow")

THREADS = min(cpu_count(), 6)  # programs run at once; each frees the interpreter while it runs

_programs: dict[tuple, Any] = {}
_tracing = threading.Lock()
_thread_pools = ThreadpoolController()
_fits: list["Runtime"] = []  # under way
_settings, _settings_lock = contextlib.ExitStack(), threading.Lock()


@functools.cache
def share_the_gpu() -> None:
    """Have TensorFlow take GPU memory as it needs it, and not all at once: others need the card.

    A setting of the caller's stands. And once TensorFlow has run anything, it is too late.
    """
    config, gpus = tf.config.experimental, tf.config.get_visible_devices("GPU")
    chosen = "TF_FORCE_GPU_ALLOW_GROWTH" in os.environ or any(
        config.get_memory_growth(gpu) is not None or tf.config.get_logical_device_configuration(gpu)
        for gpu in gpus
    )
    with contextlib.suppress(RuntimeError):
        for gpu in [] if chosen else gpus:
            config.set_memory_growth(gpu, True)


@functools.cache
def _warn_of_an_idle_card() -> None:
    """With a driver and CUDA's libraries installed, and not switched off, a GPU was expected."""
    switched_off = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    installed = shutil.which("nvidia-smi") and find_spec("nvidia") and find_spec("nvidia.cudnn")
    if installed and not switched_off and not tf.config.list_physical_devices("GPU"):
        warnings.warn(
            'TensorFlow cannot use the GPU, so fits run on the CPU. Pass device="cpu" if that is '
            f"what you want. It says: {gpu_diagnosis() or 'nothing'}",
            stacklevel=5,
        )


@dataclass(frozen=True)
class Runtime:
    """Where programs run. A program is a pure function of tensors.

    Without XLA, a program is traced once and takes any sizes. XLA compiles for exact sizes, so
    callers pad to `padded` sizes, with zero weights and masks, and few programs are needed.
    """

    device: str = "cpu"
    xla: bool = False

    def __post_init__(self) -> None:
        share_the_gpu()  # even work on the CPU starts TensorFlow's GPU

    @staticmethod
    def choose(device: str, xla: bool | str) -> "Runtime":
        has_gpu = device != "cpu" and bool(tf.config.get_visible_devices("GPU"))
        if device == "gpu" and not has_gpu:
            raise ValueError(
                'device="gpu" was asked for, but TensorFlow sees no GPU. Use device="auto" or '
                '"cpu". On Linux, install GPU support by running pip install ".[gpu]" in a clone '
                'of tfs_toolkit; with conda, run it after "conda activate tfs". '
                f"TensorFlow says: {gpu_diagnosis() or 'nothing'}"
            )
        if device == "auto" and not has_gpu:
            _warn_of_an_idle_card()
        return Runtime("gpu" if has_gpu else "cpu", has_gpu if xla == "auto" else bool(xla))

    def padded(self, size: int) -> int:
        """Under XLA, the next of 64, 96, 128, 192, 256, ..."""
        if not self.xla:
            return size
        power = max(64, 1 << (size - 1).bit_length())
        return power * 3 // 4 if 64 < size <= power * 3 // 4 else power

    def put(self, array: np.ndarray) -> Tensor:
        """Move an array to the device, with its last axis (the rows) padded by zeros."""
        array = array.astype(np.float32, copy=False)
        return self.keep(pad(array, self.padded(array.shape[-1])))

    def keep(self, arrays: Any) -> Any:
        """Move an array, or a tuple of them, to the device as it is."""
        with tf.device(self.device):
            return _filled(arrays, (tf.raw_ops.Identity(input=part) for part in _leaves(arrays)))

    def stack(self, blocks: list[Tensor], size: int) -> Tensor:
        """Stack blocks of columns that are on the device, and add columns of zeros up to `size`."""
        with tf.device(self.device):
            stacked = tf.concat(blocks, axis=0)
            missing = size - len(stacked)
            return tf.pad(stacked, [[0, missing], [0, 0]]) if missing else stacked

    def square(self, tensor: Tensor) -> Tensor:
        """Square a tensor without bringing it back from the device."""
        with tf.device(self.device):
            return tf.square(tensor)

    def run(self, program: Callable, *arguments: Any, fixed: bool = False, **settings: Any) -> Any:
        """Call `program(*arguments, **settings)`, and return its results as NumPy arrays.

        Arguments are arrays, tensors, None, or tuples of those. Settings are Python values that
        are built into the program. `fixed` builds the sizes in too, as Keras layers require.
        """
        leaves = _leaves(arguments)
        tensors = [leaf for leaf in leaves if leaf is not None]
        sizes = [tuple(t.shape) if fixed or self.xla else (None,) * t.ndim for t in tensors]
        dtypes = [None if leaf is None else leaf.dtype for leaf in leaves]
        key = (self, program, *settings.items(), *sizes, *dtypes)
        with tf.device(self.device):
            if key not in _programs:
                with _tracing:
                    if key not in _programs:
                        bound = functools.partial(program, **settings)
                        _programs[key] = self._trace(bound, arguments, sizes, dtypes)
            try:
                return _programs[key](tensors)
            except tf.errors.ResourceExhaustedError as error:
                raise MemoryError("Out of memory. Use fewer rows, columns or classes.") from error

    def _trace(self, program: Callable, arguments: Any, sizes: list, dtypes: list) -> Callable:
        """Turn a program into a graph. Returns a function of the arguments' tensors."""
        inputs = _filled(arguments, repeat(None))  # their nesting, without the user's data
        outputs = None

        def flat(*tensors: Tensor) -> list[Tensor]:
            nonlocal outputs
            remaining = iter(tensors)
            leaves = (None if dtype is None else next(remaining) for dtype in dtypes)
            outputs = program(*_filled(inputs, leaves))
            return _leaves(outputs)

        # On the CPU, operations start in the calling thread. Large ones still use every core.
        executor = "SINGLE_THREADED_EXECUTOR" if self == Runtime("cpu", xla=False) else None
        signature = map(tf.TensorSpec, sizes, [dtype for dtype in dtypes if dtype is not None])
        with quietly(), tf.experimental.function_executor_type(executor):
            traced = tf.function(flat, autograph=False, jit_compile=self.xla)
            graph = traced.get_concrete_function(*signature)
        graph.add_to_graph()
        options = {"f": graph, "Tout": graph.output_dtypes, "executor_type": executor}

        def call(tensors: list[Tensor]) -> Any:
            # graph(...) spends 0.3 ms checking its arguments: as long as a small step takes.
            if executor:
                results = tf.raw_ops.PartitionedCall(args=tensors, **options)
            else:
                results = graph(*tensors)
            return _filled(outputs, (result.numpy() for result in results))

        return call

    @contextlib.contextmanager
    def fitting(self) -> Iterator[None]:
        """Two process-wide settings that hold while any fit runs, and are then put back.

        NumPy's BLAS keeps to one thread, since its idle threads spin on the cores that TensorFlow
        needs. And a GPU multiplies float32 in full: its usual three digits ruin a Cholesky factor.
        """
        switch = tf.config.experimental
        with _settings_lock:
            if not _fits:
                _settings.enter_context(_thread_pools.limit(limits=1, user_api="blas"))
            if self.device == "gpu" and switch.tensor_float_32_execution_enabled():
                switch.enable_tensor_float_32_execution(False)
                _settings.callback(switch.enable_tensor_float_32_execution, True)
            _fits.append(self)
        try:
            yield
        finally:
            with _settings_lock:
                _fits.pop()
                if not _fits:  # fits on other threads may end in any order
                    _settings.close()


def each_at_once(function: Callable, *arguments: Sequence) -> list:
    """`map` on threads, for work in TensorFlow or NumPy, which free the interpreter."""
    if len(arguments[0]) == 1:
        return list(map(function, *arguments))
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(function, *arguments))


def _leaves(tree: Any) -> list:
    """The contents of nested tuples. `tf.nest` does this too, but takes a fifth of a small fit."""
    return [leaf for part in tree for leaf in _leaves(part)] if isinstance(tree, tuple) else [tree]


def _filled(tree: Any, leaves: Iterator) -> Any:
    """The same nested tuples, with new contents."""
    if not isinstance(tree, tuple):
        return next(leaves)
    return tuple.__new__(type(tree), [_filled(part, leaves) for part in tree])


def pad(array: np.ndarray, size: int) -> np.ndarray:
    """Lengthen the last axis with zeros."""
    if array.shape[-1] == size:
        return array
    longer = np.zeros((*array.shape[:-1], size), array.dtype)
    longer[..., : array.shape[-1]] = array
    return longer
