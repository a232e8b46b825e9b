"""Whole fits on a GPU, against the same machine's CPU. Each command takes names of cases too.

    python -m benchmarks.gpu compare           # where TensorFlow sees a GPU

For a GPU that has JAX but no TensorFlow:

    python -m benchmarks.gpu export FOLDER     # where TensorFlow is: fit on the CPU, save programs
    python -m benchmarks.gpu replay FOLDER     # where the GPU is: fit again with those programs

The library's own search drives the replay, and only `Device.run` is replaced. So this checks and
times the XLA programs on a GPU. It does not check TensorFlow's own GPU runtime.
"""

import json
import pickle
import sys
import threading
import time
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np

import tfs_toolkit as tfs
from benchmarks.tables import load

TFP = "tensorflow_probability.python"
EVERY_CANDIDATE = {"shortlist": "all", "max_features": 3}
CASES = {
    "satlog, adam": ("satlog", False, {"optimizer": "adam", **EVERY_CANDIDATE}),
    "satlog, hidden": ("satlog", False, {"hidden_units": (16,), **EVERY_CANDIDATE}),
    "satlog, paper": ("satlog", True, {"optimizer": "adam", **EVERY_CANDIDATE}),
    "heart_shape, adam": ("heart_shape", False, {"optimizer": "adam", **EVERY_CANDIDATE}),
    "heart_shape, hidden": ("heart_shape", False, {"hidden_units": (16,), **EVERY_CANDIDATE}),
    "heart_shape, newton": ("heart_shape", False, {"max_features": 20}),
}


def fit(case, repeats=1, **options):
    """The last of some fits, and the time of each."""
    name, paper, settings = CASES[case]
    X, y, focus = load(name)
    make = tfs.TargetFocusedSelector.paper if paper else tfs.TargetFocusedSelector
    selector = make(focus, **settings, progress=False, random_state=0)
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        selector.set_params(**options).fit(X, y)
        times.append(round(time.perf_counter() - start, 2))
    return selector.path_, times


def agreement(case, path, times, expected):
    same = np.cumprod(path["feature"].to_numpy() == expected["feature"]).sum()
    gaps = {
        name: float(f"{np.abs(path[name] - expected[name]).iloc[:same].max():.2g}")
        for name in ("confidence", "f1", "elbo")
    }
    return (
        f"{case}: first fit {times[0]} s, warm {np.median(times[1:])} s; the first {same} of "
        f"{len(path)} picks are the CPU's; largest differences {gaps}"
    )


def compare(cases):
    for case in cases:
        path, times = fit(case, repeats=4, device="gpu")
        expected, (_, cpu) = fit(case, repeats=2, device="cpu")
        print(f"{agreement(case, path, times, expected)}; the CPU, warm, {cpu} s", flush=True)


def signature(program, leaves, settings):
    return repr((program.__name__, settings, [(x.shape, x.dtype.char) for x in leaves]))


def export(folder, cases):
    from tfs_toolkit.bayes.device import GPU_CELLS, Device, tf
    from tfs_toolkit.bayes.loading import quietly

    tf.config.experimental.enable_tensor_float_32_execution(False)  # as a fit on a GPU does
    programs, run, lock = {}, Device.run, threading.Lock()

    def record(self, program, *arrays, xla=False, **settings):
        result, leaves = run(self, program, *arrays, xla=xla, **settings), tf.nest.flatten(arrays)

        def flat(*tensors):
            return tf.nest.flatten(program(*tf.nest.pack_sequence_as(arrays, tensors), **settings))

        with lock, quietly():
            if (key := signature(program, leaves, settings)) not in programs:
                function = tf.function(flat, jit_compile=True, autograph=False)
                compiler = function.experimental_get_compiler_ir(*map(tf.constant, leaves))
                programs[key] = compiler(stage="stablehlo"), tf.nest.map_structure(np.ndim, result)
        return result

    expected = {}
    for case in cases:
        path, times = fit(case, device="cpu")
        expected[case] = {**path.to_dict("list"), "seconds": times[0]}
    Device.run, Device.cells = record, GPU_CELLS
    for case in cases:
        fit(case, device="cpu", xla=True)
    folder.mkdir(exist_ok=True)
    (folder / "programs.pickle").write_bytes(pickle.dumps(programs))
    (folder / "expected.json").write_text(json.dumps(expected))


def replay(folder, cases):
    import jax
    from jaxlib.xla_client import CompileOptions, DeviceList

    for name in ("tensorflow", "tf_keras", *(f"{TFP}.{x}" for x in ("layers", "distributions"))):
        sys.modules[name] = MagicMock()
    from tfs_toolkit.bayes.device import GPU_CELLS, Device

    jax.config.update("jax_enable_x64", True)
    programs = pickle.loads((folder / "programs.pickle").read_bytes())
    expected = json.loads((folder / "expected.json").read_text())
    device, compiled, lock = jax.devices()[0], {}, threading.Lock()

    def run(self, program, *arrays, xla=False, **settings):
        leaves = jax.tree.leaves(arrays)
        text, layout = programs[key := signature(program, leaves, settings)]
        with lock:
            if key not in compiled:
                on = DeviceList((device,))
                compiled[key] = device.client.compile_and_load(text, on, CompileOptions())
        inputs = jax.device_put([x for x in leaves if x.size], device)  # XLA builds empty ones in
        results = jax.device_get(compiled[key].execute(inputs))
        return jax.tree.unflatten(jax.tree.structure(layout), results)

    Device.run, Device.cells = run, GPU_CELLS
    print(device.device_kind)
    for case in cases:
        path, times = fit(case, repeats=3, device="cpu", xla=True)
        report = agreement(case, path, times, expected[case])
        print(f"{report}; the exporting CPU took {expected[case]['seconds']} s", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "compare":
        compare(sys.argv[2:] or CASES)
    else:
        {"export": export, "replay": replay}[sys.argv[1]](Path(sys.argv[2]), sys.argv[3:] or CASES)
