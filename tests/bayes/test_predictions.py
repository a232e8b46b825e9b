"""What follows from a posterior: probabilities, intervals, confidence and the Keras model."""

import numpy as np
import pytest
from scipy import special

import tfs_toolkit as tfs
from tests.helpers import indicators, select
from tfs_toolkit.bayes.confidence import confidence
from tfs_toolkit.bayes.device import Device, tf
from tfs_toolkit.bayes.likelihoods import one_hot
from tfs_toolkit.bayes.loading import load, quietly
from tfs_toolkit.bayes.posterior import Posterior
from tfs_toolkit.focused.decision import calls


def mcmc_draws(X, Y):
    """Draws of the weights, (draws, columns, classes), from the exact posterior."""
    mcmc = load("tensorflow_probability.python.mcmc")

    def log_posterior(W):
        fit = tf.reduce_sum(Y * tf.nn.log_softmax(tf.einsum("nd,cdk->cnk", X, W)), axis=[1, 2])
        return fit - tf.reduce_sum(W**2, axis=[1, 2]) / 2

    kernel = mcmc.HamiltonianMonteCarlo(log_posterior, step_size=0.03, num_leapfrog_steps=25)
    start = tf.zeros([32, X.shape[1], Y.shape[1]])
    options = {"kernel": kernel, "num_burnin_steps": 100, "trace_fn": None, "seed": (1, 2)}
    with quietly():
        draws = tf.function(lambda: mcmc.sample_chain(400, start, **options), autograph=False)()
    return draws.numpy().reshape(-1, *start.shape[1:])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_means_and_intervals_agree_with_mcmc_on_correlated_columns(n_classes):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(300, 1)) + 0.35 * rng.normal(size=(300, 3))  # correlation 0.9
    y = (table @ rng.normal(size=(3, n_classes)) + rng.gumbel(size=(300, n_classes))).argmax(1)
    selector = select(table, y, focus=1, required=[0, 1, 2], cv=None, bias_scale=1)
    X = np.float32(np.column_stack([np.ones(300), selector.encode(table)]))
    draws = mcmc_draws(X, indicators(y, selector.classes_))

    layer = selector.model_.layers[0]
    means = np.vstack([layer.bias_posterior.mean(), layer.kernel_posterior.mean()])
    assert (np.abs(means - draws.mean(axis=0)) < 0.15 * draws.std(axis=0)).all()

    exact = np.quantile(special.softmax(X @ draws, axis=2)[:, :, 1], [0.025, 0.975], axis=0).T
    ours = selector.predict_interval(table)
    ratio = np.diff(ours) / np.diff(exact)
    assert np.median(ratio) == pytest.approx(1, abs=0.05)
    assert ratio.min() > 0.8
    assert ratio.max() < 1.2

    # The test has teeth: mean-field intervals fail it.
    mean_field = np.quantile(selector.sample_proba(table, 4000, 0)[:, :, 1], [0.025, 0.975], axis=0)
    assert (np.diff(mean_field.T) / np.diff(exact)).min() < 0.8


def test_gaussian_intervals_are_exact(data):
    X, y = data
    selector = select(X, y, max_features=3, likelihood="gaussian", focus="well")
    Z = np.column_stack([np.ones(len(X)), selector.encode(X)])
    covariance = np.linalg.inv(Z.T @ Z + np.eye(4))
    mean = Z @ covariance @ Z.T @ np.where(y == "well", 1, -1)
    sd = np.sqrt(2 * np.einsum("nd,de,ne->n", Z, covariance, Z))
    exact = special.expit(mean[:, None] + np.outer(sd, special.ndtri([0.1, 0.9])))
    np.testing.assert_allclose(selector.predict_interval(X, level=0.8), exact, atol=0.003)


def test_the_keras_model_holds_the_posterior_behind_the_predictions():
    data = tfs.datasets.load("satlog")
    selector = select(data.X[:900], data.y[:900], focus=data.focus, max_features=3, cv=None)
    [layer] = selector.model_.layers
    assert isinstance(layer, load("tensorflow_probability.python.layers").DenseReparameterization)
    for prior, scale in [(layer.kernel_prior, 1), (layer.bias_prior, 5)]:
        assert not prior.mean().numpy().any()
        assert (prior.stddev().numpy() == scale).all()

    X = data.X[-40:]
    encoded = selector.encode(X)
    tf.random.set_seed(0)
    draw = tf.function(lambda: tf.nn.softmax(selector.model_(encoded)), autograph=False)
    with quietly():
        draws = np.array([draw() for _ in range(4000)])
    np.testing.assert_allclose(draws.mean(axis=0), selector.predict_proba(X), atol=0.01)
    np.testing.assert_allclose(draws.std(0), selector.sample_proba(X, 4000, 0).std(0), atol=0.01)


def test_a_row_gets_the_same_probability_in_any_company(data):
    X, y = data
    fitted = tfs.VariationalClassifier().fit(X, y)
    together = fitted.predict_proba(X)
    np.testing.assert_allclose(fitted.predict_proba(X[::-7]), together[::-7], rtol=1e-10)
    np.testing.assert_allclose(together.sum(axis=1), 1)


@pytest.fixture
def literal():
    """Eq. 6-7 word for word: draw W, multiply, and take the softmax."""
    rng = np.random.default_rng(0)
    X, codes, w = rng.normal(size=(4, 150)), rng.integers(3, size=150), rng.random(150)
    X[:3] += one_hot(codes, 3)
    mean, scale = np.eye(3, 4), rng.uniform(0.1, 0.6, (3, 4))
    p = special.softmax((mean + scale * rng.normal(size=(20_000, 3, 4))) @ X, axis=1)
    q = Posterior(np.float32(mean[None]), np.float32(scale[None]))
    return q, np.float32(X), np.float32(w), p, codes


@pytest.mark.parametrize("criterion", ["recall", "precision", "f1"])
def test_criteria_match_literal_draws_of_the_weights(literal, criterion):
    q, X, w, p, codes = literal
    called = (p.argmax(axis=1) == 0) * w
    found, actual = called[:, codes == 0].sum(axis=1), w[codes == 0].sum()
    out_of = {"recall": actual, "precision": called.sum(1), "f1": (called.sum(1) + actual) / 2}
    [ours] = confidence(q, X[None], codes == 0, w[None], criterion, 20_000, Device())
    assert ours == pytest.approx(np.mean(found / out_of[criterion]), abs=0.01)


@pytest.mark.parametrize("threshold", [None, 0.2])
def test_a_draw_calls_the_focus_by_its_threshold_and_otherwise_the_likeliest(literal, threshold):
    *_, p, codes = literal
    decided = p.argmax(axis=1)
    if threshold:
        decided = np.where(p[:, 0] >= threshold, 0, 1 + p[:, 1:].argmax(axis=1))
    thresholds = threshold and np.array([threshold])
    np.testing.assert_array_equal(calls(p[None], thresholds, codes)[0], decided == codes)
    np.testing.assert_array_equal(calls(p[None], thresholds)[0], decided == 0)
