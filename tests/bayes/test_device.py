"""The same results on every device, with and without XLA."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import tfs_toolkit as tfs
from benchmarks.tables import interacting
from tests.helpers import planted, select
from tfs_toolkit.bayes import adam
from tfs_toolkit.bayes import device as runtime
from tfs_toolkit.bayes.device import Device, tf
from tfs_toolkit.bayes.loading import load
from tfs_toolkit.focused import trials

HAS_GPU = bool(tf.config.get_visible_devices("GPU"))
GPU = pytest.param("gpu", marks=pytest.mark.skipif(not HAS_GPU, reason="TensorFlow sees no GPU"))
on_each_device = pytest.mark.parametrize("device", ["cpu", GPU])
DEFAULT, PAPER = tfs.TargetFocusedSelector, tfs.TargetFocusedSelector.paper


@pytest.fixture(scope="module")
def awkward():
    """Three classes, missing cells, and a feature that needs its curve."""
    X, y = planted(rows=6000, noise=12)
    X = X.assign(b=np.exp(2 * X["b"])).mask(np.random.default_rng(0).random(X.shape) < 0.1)
    return X, y.mask((y == "well") & (X["c"] > 1), "other")


@on_each_device
@pytest.mark.parametrize("make", [DEFAULT, PAPER])
def test_adam_under_xla_agrees_with_the_plain_program(awkward, make, device):
    X, y = awkward
    options = {"max_features": 2, "optimizer": "adam", "adam_steps": 100, "random_state": 0}
    plain = make("ill", device="cpu", **options).fit(X, y)
    compiled = make("ill", device=device, xla=True, **options).fit(X, y)
    assert (plain.device_, compiled.device_) == ("cpu", device)
    assert compiled.selected_ == plain.selected_
    assert compiled.curved_ == plain.curved_
    assert ("b" in plain.curved_) == plain.curves
    np.testing.assert_allclose(compiled.path_.iloc[:, 1:], plain.path_.iloc[:, 1:], 1e-3, 2e-3)
    np.testing.assert_allclose(compiled.predict_proba(X), plain.predict_proba(X), atol=2e-3)


@on_each_device
def test_hidden_layers_agree_under_xla(device):
    X, y, _ = interacting(rows=1500, noise=4)
    options = {"hidden_units": (6, 4), "adam_steps": 150, "max_features": 2, "shortlist": 2}
    options |= {"criterion": "f1", "cv": [(np.arange(1000), np.arange(1000, 1500))]}
    plain = select(X, y, device="cpu", threshold=0.5, **options)
    compiled = select(X, y, device=device, xla=True, threshold=0.5, **options)
    assert compiled.selected_ == plain.selected_ == ["a", "partner"]
    np.testing.assert_allclose(compiled.path_.iloc[:, 1:], plain.path_.iloc[:, 1:], 1e-3, 5e-3)
    np.testing.assert_allclose(compiled.predict_proba(X), plain.predict_proba(X), atol=5e-3)


@pytest.fixture(scope="module")
def programs(awkward):
    """One call of each program, from every kind of fit and prediction."""
    X, y = (part[:600] for part in awkward)
    calls, run = {}, Device.run

    def recorded(self, program, *arrays, xla=False, **settings):
        kinds = tf.nest.map_structure(lambda array: array.dtype.char, arrays)
        calls[program, kinds, *settings.items()] = program, arrays, settings
        return run(self, program, *arrays, xla=xla, **settings)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Device, "run", recorded)
        for make in (DEFAULT, PAPER):
            for more in ({}, {"optimizer": "adam"}, {"hidden_units": (3,)}):
                fitted = make("ill", max_features=2, shortlist=2, cv=2, adam_steps=5, **more)
                fitted.fit(X, y).predict_proba(X), fitted.predict_interval(X[:40])
    assert {call[0].__name__ for call in calls} == {"_logits", "elbo_terms", "_train"}
    return list(calls.values())


def test_xla_gives_the_results_of_every_plain_program(programs):
    for program, arrays, settings in programs:
        plain, compiled = (Device().run(program, *arrays, xla=x, **settings) for x in (False, True))
        for ours, theirs in zip(*map(tf.nest.flatten, (plain, compiled)), strict=True):
            np.testing.assert_allclose(theirs, ours, rtol=1e-3, atol=1e-3)


def without_a_gpu_kernel(program, arrays):
    """The operations, with their types, that TensorFlow could not place on a GPU."""
    kernels = load("tensorflow.python.framework.kernels")
    graph = runtime.trace(program, arrays, xla=False).graph.as_graph_def()
    nodes = [*graph.node, *(node for f in graph.library.function for node in f.node_def)]

    def serves(kernel, node):
        return kernel.device_type in ("GPU", "DEFAULT") and all(
            node.attr[limit.name].type in limit.allowed_values.list.type
            for limit in kernel.constraint
            if node.attr[limit.name].type
        )

    return {
        node.op
        for node in nodes
        if not any(serves(k, node) for k in kernels.get_registered_kernels_for_op(node.op).kernel)
    }


@pytest.mark.skipif(not tf.test.is_built_with_cuda(), reason="This TensorFlow has no GPU kernels")
def test_every_operation_has_a_gpu_kernel(programs):
    for program, arrays, settings in programs:
        assert not without_a_gpu_kernel(partial(program, **settings), arrays)
    assert without_a_gpu_kernel(tf.strings.as_string, (np.ones(2),)) == {"AsString"}


def test_with_room_each_step_is_one_program_of_every_fold_and_candidate(monkeypatch):
    """And since sizes are rounded up for XLA, the steps share it."""
    sizes, run = [], Device.run

    def recorded(self, program, *arrays, xla=False, **settings):
        if program is adam._train:
            sizes.append((arrays[0].shared.shape, arrays[0].own.shape))
        return run(self, program, *arrays, **settings)

    monkeypatch.setattr(Device, "run", recorded)
    monkeypatch.setattr(Device, "cells", runtime.GPU_CELLS)
    options = {"shortlist": "all", "optimizer": "adam", "adam_steps": 3, "xla": True}
    select(*planted(noise=11), max_features=4, **options)
    *search, _ = sizes
    assert search == 4 * [((6, 16, 500), (6, 32, 4, 500))]


@on_each_device
@pytest.mark.parametrize(
    ("make", "options", "tolerance"),
    [
        (DEFAULT, {}, 1e-3),
        (PAPER, {}, 1e-4),
        (DEFAULT, {"hidden_units": (4,), "adam_steps": 100, "curves": False}, 0.05),
    ],
)
def test_small_batches_give_what_one_whole_batch_gives(
    make, options, tolerance, device, monkeypatch
):
    X, y = planted(noise=9)
    settings = {"max_features": 2, "shortlist": "all", "cv": 2, "random_state": 0, **options}
    fit_batch, sizes = trials._fit_batch, []

    def counted(search, batch, start):
        sizes.append(batch.own[..., :1].size)
        return fit_batch(search, batch, start)

    def result(cells):
        sizes.clear()
        monkeypatch.setattr(trials, "MOST_CELLS", cells)
        monkeypatch.setattr(Device, "cells", cells)
        fitted = make(device=device, **settings).fit(X, y)
        gains = fitted.candidates_.set_index(["step", "feature"])["gain"].sort_index()
        return np.append(gains, fitted.path_["confidence"]), max(sizes)

    monkeypatch.setattr(trials, "_fit_batch", counted)
    (whole, most), (apart, fewest) = result(2**28), result(2**10)
    assert (most >= 3 * 13, fewest) == (True, 1)
    np.testing.assert_allclose(apart, whole, atol=tolerance)


def test_an_absent_gpu_is_a_clear_error(data, monkeypatch):
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: [])
    with pytest.raises(ValueError, match=r'sees no GPU.*pip install "\.\[gpu\]".*conda'):
        select(*data, device="gpu")
    assert select(*data, device="auto").device_ == "cpu"


@pytest.fixture
def card(monkeypatch):
    """A pretend GPU, with TensorFlow's settings as they are before anyone has chosen."""
    card, config = SimpleNamespace(growth=None, limit=None, started=False), tf.config

    def set_memory_growth(gpu, growth):
        if gpu.started:
            raise RuntimeError("Physical devices cannot be modified after being initialized")
        gpu.growth = growth

    monkeypatch.delenv("TF_FORCE_GPU_ALLOW_GROWTH", raising=False)
    monkeypatch.setattr(runtime, "share_the_gpu", runtime.share_the_gpu.__wrapped__)
    monkeypatch.setattr(config, "get_visible_devices", lambda kind: [card])
    monkeypatch.setattr(config, "get_logical_device_configuration", lambda gpu: gpu.limit)
    monkeypatch.setattr(config.experimental, "get_memory_growth", lambda gpu: gpu.growth)
    monkeypatch.setattr(config.experimental, "set_memory_growth", set_memory_growth)
    return card


@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        ({}, ("cpu", False)),
        ({"shortlist": "all", "max_features": 20}, ("cpu", False)),
        ({"hidden_units": (16,)}, ("cpu", False)),
        ({"optimizer": "adam", "shortlist": "all", "max_features": 20}, ("gpu", True)),
        ({"hidden_units": (16,), "shortlist": "all"}, ("gpu", True)),
        ({"hidden_units": (16,), "shortlist": "all", "device": "cpu"}, ("cpu", False)),
        ({"device": "gpu"}, ("gpu", True)),
    ],
)
def test_auto_takes_a_gpu_only_for_work_that_repays_compiling(card, options, chosen, monkeypatch):
    def stop(problem, *_):
        raise InterruptedError(problem.device)

    monkeypatch.setattr("tfs_toolkit.focused.greedy.Search", stop)
    with pytest.raises(InterruptedError) as stopped:
        select(*planted(noise=300), **options)
    assert stopped.value.args == (chosen,)


def test_a_gpus_memory_is_taken_as_needed(card):
    Device().run(tf.negative, np.ones(1))
    assert card.growth


@pytest.mark.parametrize("own", [{"growth": False}, {"limit": ["1 GB"]}, {"started": True}, {}])
def test_the_callers_own_memory_setting_stands(card, own, monkeypatch):
    vars(card).update(own)
    if not own:
        monkeypatch.setenv("TF_FORCE_GPU_ALLOW_GROWTH", "false")
    Device().run(tf.negative, np.ones(1))
    assert not card.growth


def test_overlapping_fits_hold_the_settings_until_the_last_one_ends():
    def settings():
        blas = runtime._thread_pools.select(user_api="blas").info()
        reduced = tf.config.experimental.tensor_float_32_execution_enabled()
        return {pool["num_threads"] for pool in blas}, reduced

    with runtime._thread_pools.limit(limits=2, user_api="blas"):
        before = settings()
        first, second = (Device("gpu").fitting() for _ in range(2))
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        during = settings()
        second.__exit__(None, None, None)
        assert (during, settings()) == (({1}, False), before)


def test_a_table_of_another_size_traces_nothing_new():
    select(*planted(rows=300, noise=12), max_features=2, device="cpu")
    before = len(runtime._graphs)
    select(*planted(rows=451, noise=20), max_features=6, device="cpu")
    assert len(runtime._graphs) == before
