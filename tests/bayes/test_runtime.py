"""One search step on every device, with and without XLA."""

import numpy as np
import pytest

import tfs_toolkit as tfs
from tests.helpers import planted, select
from tfs_toolkit.bayes import runtime

HAS_GPU = bool(runtime.tf.config.get_visible_devices("GPU"))
GPU = pytest.param("gpu", marks=pytest.mark.skipif(not HAS_GPU, reason="TensorFlow sees no GPU"))


@pytest.mark.parametrize("device", ["cpu", GPU])
@pytest.mark.parametrize("make", [tfs.TargetFocusedSelector, tfs.TargetFocusedSelector.paper])
def test_padded_xla_programs_agree_with_the_plain_ones(make, device):
    X, y = planted(rows=6000, noise=12)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    y = y.mask((y == "well") & (X["c"] > 1), "other")
    plain = make("ill", max_features=3, device="cpu", random_state=0).fit(X, y)
    compiled = make("ill", max_features=3, device=device, xla=True, random_state=0).fit(X, y)
    assert (plain.device_, compiled.device_) == ("cpu", device)
    assert compiled.selected_ == plain.selected_
    np.testing.assert_allclose(compiled.path_.iloc[:, 1:], plain.path_.iloc[:, 1:], 1e-3, 2e-3)
    np.testing.assert_allclose(compiled.predict_proba(X), plain.predict_proba(X), atol=2e-3)


def test_adam_runs_under_xla(data):
    selector = select(*data, max_features=2, optimizer="adam", xla=True, cv=None)
    assert selector.selected_ == ["a", "b"]


def test_an_absent_gpu_is_a_clear_error(data, monkeypatch):
    monkeypatch.setattr(runtime.tf.config, "get_visible_devices", lambda kind: [])
    with pytest.raises(ValueError, match="TensorFlow sees no GPU"):
        select(*data, device="gpu")
    assert select(*data, device="auto").device_ == "cpu"


def test_a_visible_gpu_is_used_with_xla(monkeypatch):
    monkeypatch.setattr(runtime.tf.config, "get_visible_devices", lambda kind: ["a card"])
    assert runtime.Runtime.choose("auto", "auto") == runtime.Runtime("gpu", xla=True)
    assert runtime.Runtime.choose("cpu", "auto") == runtime.Runtime("cpu", xla=False)


def test_a_table_of_another_size_traces_nothing_new():
    select(*planted(rows=300, noise=12), max_features=2, device="cpu")
    before = len(runtime._programs)
    select(*planted(rows=451, noise=20), max_features=6, device="cpu")
    assert len(runtime._programs) == before
