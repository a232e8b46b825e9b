"""The batched networks, against one plain Keras model at a time."""

import pickle

import numpy as np
import pytest
from scipy import special

import tfs_toolkit as tfs
from benchmarks.tables import interacting
from benchmarks.tfp_loop import CandidateModel, elbo_of
from tests.helpers import indicators
from tfs_toolkit.bayes import adam
from tfs_toolkit.bayes.design import Design
from tfs_toolkit.bayes.device import Device, tf
from tfs_toolkit.bayes.elbo import elbo
from tfs_toolkit.bayes.layers import keras_model
from tfs_toolkit.bayes.likelihoods import one_hot
from tfs_toolkit.bayes.loading import load, quietly
from tfs_toolkit.bayes.noise import row_noise
from tfs_toolkit.bayes.posterior import Posterior, random_network


@pytest.mark.parametrize(("hidden", "likelihood"), [([5], "categorical"), ([4, 3], "gaussian")])
def test_both_batched_elbos_match_one_keras_model_for_each_fold(hidden, likelihood):
    rng = np.random.default_rng(0)
    X, codes = np.float32(rng.normal(size=(60, 2))), rng.integers(3, size=60)
    repeats, U = np.array([rng.integers(1, 3, 60), rng.integers(0, 3, 60)]), sum(hidden) + 3
    columns = np.array([np.insert(X.T, 0, 1, axis=0)] * 2)
    columns[0, 2] = 0  # the first fold's model has one feature, and the second's has two
    design = Design.of(columns, one_hot(codes, 3), np.float32(repeats))
    nets = [random_network([width, *hidden, 3], 0.1 * width, rng) for width in (1, 2)]

    def average(q, design, minibatches):
        def one_step(step):
            return adam.minibatch_elbo(q, design, minibatches, step, likelihood)

        return tf.reduce_mean(tf.map_fn(one_step, tf.range(300), fn_output_signature="float32"), 0)

    q, minibatches = (
        Posterior.stack(nets),
        adam.Minibatches.draw(codes, repeats[0], 300, 1024, U, rng),
    )
    judged = elbo(q, design, row_noise(U, 60, 2**14), likelihood, Device())
    trained = Device().run(average, q, design, minibatches)
    tf.random.set_seed(0)
    for s, net in enumerate(nets):
        alone = keras_model(net)
        data = (part.repeat(repeats[s], axis=0) for part in (X[:, : s + 1], design.targets.T))
        expected, error = elbo_of(alone, *data, likelihood, draws=7000)
        assert error < 0.5
        assert abs(judged[s] - expected) < 3 * error + 0.1
        assert abs(trained[s] - expected) < 3 * error + 0.5


@pytest.fixture(scope="module")
def fitted():
    X, y, _ = interacting(noise=1)
    return tfs.VariationalClassifier(hidden_units=(8, 4), random_state=0).fit(X, y), X, y


def test_training_reaches_the_elbo_of_a_long_plain_run():
    X, y, _ = interacting(rows=500, noise=0)
    ours = tfs.VariationalClassifier(hidden_units=(8,), random_state=0).fit(X, y)
    data = ours.encode(X), indicators(y, ours.classes_)
    tf.keras.utils.set_random_seed(0)
    plain = CandidateModel(2, 2, steps=10_000, hidden_units=(8,)).fit(*data)
    (mine, error), (theirs, _) = (
        elbo_of(model, *data, "categorical", 1000) for model in (ours.model_, plain.model)
    )
    assert abs(ours.elbo_ - mine) < 3 * error + 0.5
    assert mine > theirs - 3  # each lands in an optimum of its own


def test_the_keras_model_is_the_posterior_behind_the_predictions(fitted):
    classifier, X, _ = fitted
    dense = load("tensorflow_probability.python.layers").DenseReparameterization
    assert [type(layer) for layer in classifier.model_.layers] == [dense] * 3
    for number, layer in enumerate(classifier.model_.layers, start=1):
        weights = np.vstack([layer.bias_posterior.stddev(), layer.kernel_posterior.stddev()])
        np.testing.assert_allclose(weights.T.ravel(), classifier.posterior_["sd"][number], 1e-4)
        assert (layer.kernel_prior.stddev().numpy() == 1).all()

    encoded = classifier.encode(X[:30])
    tf.random.set_seed(0)
    draw = tf.function(lambda: classifier.model_(encoded), autograph=False)
    with quietly():
        draws = special.softmax([draw() for _ in range(3000)], axis=2)
    sampled = classifier.sample_proba(X[:30], 3000, random_state=0)
    np.testing.assert_allclose(draws.mean(axis=0), classifier.predict_proba(X[:30]), atol=0.015)
    np.testing.assert_allclose(draws.mean(axis=0), sampled.mean(axis=0), atol=0.015)
    np.testing.assert_allclose(draws.std(axis=0), sampled.std(axis=0), atol=0.015)


def test_two_layers_learn_what_a_line_cannot_and_show_themselves(fitted):
    classifier, X, y = fitted
    assert classifier.elbo_ > tfs.VariationalClassifier().fit(X, y).elbo_ + 20
    copy = pickle.loads(pickle.dumps(classifier))
    np.testing.assert_allclose(copy.predict_proba(X[::-7]), classifier.predict_proba(X)[::-7], 1e-9)
    assert ("ill", "unit 4") in classifier.posterior_.loc[3].index
    assert "<img" in classifier._repr_mimebundle_()["text/html"]
    with pytest.raises(ValueError, match="hidden layers"):
        classifier.chart("weights")


def test_minibatches_take_rows_by_weight_and_keep_class_shares():
    codes, weights = np.arange(1000) % 50 == 0, 1.0 + np.arange(1000) % 3
    rows = adam.Minibatches.draw(codes, weights, 4000, 200, 1, np.random.default_rng(0)).rows
    np.testing.assert_allclose(np.bincount(rows.ravel()) / rows.size, weights / weights.sum(), 0.25)
    assert np.ptp(codes[rows].sum(axis=1)) <= 1


@pytest.mark.parametrize("hidden_units", [16, "16", (0,), (2.5,), (1000, 1000)])
def test_bad_layers_are_refused_by_name(data, hidden_units):
    with pytest.raises(ValueError, match="hidden_units"):
        tfs.VariationalClassifier(hidden_units=hidden_units).fit(*data)


def test_a_run_that_diverges_says_so(data):
    with pytest.raises(ValueError, match="lower learning_rate"):
        tfs.VariationalClassifier(hidden_units=(4,), learning_rate=1e3, adam_steps=20).fit(*data)
