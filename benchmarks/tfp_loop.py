"""The obvious way: one TensorFlow Probability model for each candidate, trained by Adam.

It is the baseline of the speed benchmark and the oracle of the tests, so it shares no maths with
the library.
"""

import numpy as np

from tfs_toolkit.bayes.device import tf
from tfs_toolkit.bayes.loading import load, quietly


class CandidateModel:
    """One compiled training loop, reused for every candidate of the same width."""

    def __init__(
        self,
        width,
        n_classes,
        likelihood="categorical",
        steps=500,
        xla=False,
        hidden_units=(),
        minibatch=None,
        local=False,
    ):
        tfp, keras = load("tensorflow_probability.python"), load("tf_keras")
        dense = (
            tfp.layers.DenseLocalReparameterization if local else tfp.layers.DenseReparameterization
        )
        with quietly():
            layers = [
                dense(
                    units,
                    activation="relu" if depth < len(hidden_units) else None,
                    bias_posterior_fn=tfp.layers.default_mean_field_normal_fn(),
                    bias_prior_fn=tfp.layers.default_multivariate_normal_fn,
                )
                for depth, units in enumerate([*hidden_units, n_classes])
            ]
            self.model = keras.Sequential([keras.Input((width,)), *layers])
        self.likelihood = likelihood
        optimizer = keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(0.1, steps))
        weights = self.model.trainable_variables
        optimizer.build(weights)
        variables = [*weights, *optimizer.variables]
        starts = [variable.numpy() for variable in variables]

        def step(i, X, Y):
            rows, scale = (X, Y), 1
            if minibatch:  # the caller's rows are in no order
                first = i * minibatch % (X.shape[0] - minibatch)
                rows = (tf.slice(part, [first, 0], [minibatch, part.shape[1]]) for part in rows)
                scale = X.shape[0] / minibatch
            with tf.GradientTape() as tape:
                loss = -one_draw_elbo(self.model, *rows, likelihood, scale)
            optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
            return i + 1, X, Y

        @tf.function(jit_compile=xla, autograph=False)
        def train(X, Y):
            for variable, start in zip(variables, starts, strict=True):
                variable.assign(start)
            return tf.while_loop(lambda i, *_: i < steps, step, (0, X, Y))[0]

        self._train = train

    def fit(self, X, Y):
        """Train from scratch on columns X, (rows, width), and one-hot targets Y."""
        with quietly():
            self._train(np.float32(X), np.float32(Y)).numpy()
        return self

    def mean_logits(self, X):
        layer = self.model.layers[0]
        return X @ layer.kernel_posterior.mean().numpy() + layer.bias_posterior.mean().numpy()


def one_draw_elbo(model, X, Y, likelihood, scale=1):
    """Eq. 2, with the KL terms as the layer itself computes them."""
    logits = model(X)
    if likelihood == "categorical":
        fit = -tf.nn.softmax_cross_entropy_with_logits(Y, logits)
    else:
        fit = -((Y - logits) ** 2 + np.log(2 * np.pi)) / 2
    return scale * tf.reduce_sum(fit) - tf.add_n(model.losses)


def elbo_of(model, X, Y, likelihood, draws=4000):
    """A Keras model's ELBO by Monte Carlo, and its standard error."""
    X, Y = tf.constant(X, tf.float32), tf.constant(Y, tf.float32)
    draw = tf.function(lambda: one_draw_elbo(model, X, Y, likelihood), autograph=False)
    with quietly():
        values = np.array([draw().numpy() for _ in range(draws)], float)
    return values.mean(), values.std() / np.sqrt(draws)
