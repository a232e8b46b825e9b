"""The TFP layers are the model: whatever is reported has come out of them."""

import numpy as np
import pytest

import tfs_toolkit as tfs
from tfs_toolkit.bayes import device, layers
from tfs_toolkit.bayes.device import Device
from tfs_toolkit.bayes.noise import fixed_noise
from tfs_toolkit.bayes.posterior import Posterior, random_network

DEFAULT, PAPER = tfs.TargetFocusedSelector, tfs.TargetFocusedSelector.paper


def tamper(monkeypatch, method, changed):
    """Change what a method of TFP's own dense layers does, in every program from now on."""
    monkeypatch.setattr(device, "_graphs", {})
    for kind in (
        layers.tfp_layers.DenseReparameterization,
        layers.tfp_layers.DenseLocalReparameterization,
    ):
        monkeypatch.setattr(kind, method, changed(getattr(kind, method)))


@pytest.mark.parametrize(
    ("make", "options"),
    [(DEFAULT, {}), (PAPER, {}), (DEFAULT, {"hidden_units": (4,), "adam_steps": 100})],
)
def test_with_the_layers_silenced_nothing_that_is_reported_knows_anything(
    data, make, options, monkeypatch
):
    X, y = data
    selector = make("ill", max_features=1, required=["a"], cv=2, random_state=0, **options)
    honest = selector.fit(X, y).path_.iloc[0]
    assert honest["confidence_sd"] > 0
    assert selector.predict_proba(X).std(axis=0).min() > 0.05

    tamper(monkeypatch, "call", lambda call: lambda self, inputs: 0 * call(self, inputs))
    silenced = selector.fit(X, y).path_.iloc[0]
    assert silenced["elbo"] < honest["elbo"] - 20
    assert silenced["confidence_sd"] == 0
    assert (silenced["confidence"], silenced["fp_rate"], silenced["fn_rate"]) == (1, 1, 0)
    for found in (selector.predict_proba, selector.predict_interval, selector.sample_proba):
        np.testing.assert_allclose(found(X), 0.5)
    if make == PAPER:  # its criterion, eq. 6-9
        assert selector.scores_.max() == 0
    else:
        np.testing.assert_allclose(selector.effects()["odds_ratio"], 1)


@pytest.mark.parametrize("estimator", [DEFAULT(max_features=1), tfs.VariationalClassifier()])
def test_the_reported_elbo_takes_its_kl_term_from_the_layers(data, estimator, monkeypatch):
    def reported():
        estimator.fit(*data)
        return estimator.path_["elbo"].item() if hasattr(estimator, "path_") else estimator.elbo_

    honest = reported()
    tamper(monkeypatch, "add_loss", lambda add_loss: lambda self, kl: add_loss(self, kl + 1000))
    assert reported() == pytest.approx(honest - 1000, abs=0.01)


def test_the_kl_of_one_weight_worked_by_hand():
    q = Posterior(np.float32([[[1, 0]]]), np.float32([[[2, 1]]]))  # the second is at its prior
    _, kl = Device().run(layers.forward, q, np.ones((1, 2, 3), np.float32), fixed_noise(2, 1))
    assert kl == pytest.approx(2 - np.log(2))


def test_draws_of_the_weights_equal_a_loop_over_models_and_draws():
    rng = np.random.default_rng(0)
    nets = [random_network([3, 4, 2], scale, rng) for scale in (0.1, 0.5)]
    noise = tuple(rng.standard_normal((5, *q.mean.shape), np.float32) for q in nets[0].layers)
    X = rng.standard_normal((4, 7), np.float32)
    found = layers.draw_logits(Posterior.stack(nets), X[None], noise, Device())
    for s, m in np.ndindex(2, 5):
        W1, W2 = (q.mean + q.scale * e[m] for q, e in zip(nets[s].layers, noise, strict=True))
        expected = W2[:, :1] + W2[:, 1:] @ np.maximum(W1 @ X, 0)
        np.testing.assert_allclose(found[s, m], expected, atol=1e-5)
