"""The model as a TensorFlow Probability layer."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tfs_toolkit.bayes.loading import load, quietly
from tfs_toolkit.bayes.posterior import Posterior
from tfs_toolkit.bayes.runtime import Tensor, share_the_gpu, tf


def variational_dense(units: int, kernel: Callable, bias: Callable, **options: Any) -> Any:
    """A dense layer with N(0, 1) priors on the weights and on the bias.

    `kernel` and `bias` build the posteriors. Each call of the layer draws weights by
    reparameterisation, and leaves the two KL terms of the ELBO in `layer.losses`.
    """
    layers = load("tensorflow_probability.python.layers")
    return layers.DenseReparameterization(
        units,
        kernel_posterior_fn=kernel,
        bias_posterior_fn=bias,
        kernel_prior_fn=layers.default_multivariate_normal_fn,
        bias_prior_fn=layers.default_multivariate_normal_fn,  # TFP's default is no prior
        **{"bias_posterior_tensor_fn": lambda q: q.sample(), **options},
    )


def mean_field(mean: Tensor, scale: Tensor) -> Any:
    """Independent normals, as one distribution over the whole array."""
    tfd = load("tensorflow_probability.python.distributions")
    return tfd.Independent(tfd.Normal(mean, scale), reinterpreted_batch_ndims=len(mean.shape))


def local_dense(q: Posterior, noise: Tensor, inputs: Tensor) -> Tensor:
    """Draw the outputs of S layers at once: (..., B, D) and noise (B, units) -> (S, B, units).

    q is (S, units, D), and holds the bias as the weights on an input of ones. The layer is given
    no prior, since its KL term would be one sum over all S.
    """
    kernel = mean_field(*map(tf.linalg.matrix_transpose, (q.mean, q.scale)))
    layer = load("tensorflow_probability.python.layers").DenseLocalReparameterization(
        units=None,
        kernel_posterior_fn=lambda *_: kernel,
        kernel_posterior_tensor_fn=lambda outputs: outputs.loc + outputs.scale * noise,
        kernel_prior_fn=None,
        bias_posterior_fn=None,
    )
    layer.build((None, inputs.shape[-1] or 1))  # left to itself, Keras would insist on a fixed D
    return layer(inputs)


def keras_model(q: Posterior) -> Any:
    """A trainable Keras model that starts at q, (K, D): encoded columns -> a draw of the logits."""
    keras, layers = load("tf_keras"), load("tensorflow_probability.python.layers")

    def starting_at(mean: np.ndarray, scale: np.ndarray) -> Callable:
        return layers.default_mean_field_normal_fn(
            loc_initializer=tf.constant_initializer(mean),
            untransformed_scale_initializer=tf.constant_initializer(np.log(np.expm1(scale))),
        )

    def dense(q: Posterior, activation: str | None) -> Any:
        mean, scale = q.mean.T, q.scale.T  # (D, K), as Keras lays weights out
        kernel, bias = starting_at(mean[1:], scale[1:]), starting_at(mean[0], scale[0])
        return variational_dense(len(q.mean), kernel, bias, activation=activation)

    share_the_gpu()
    with quietly():
        stack = map(dense, q.layers, [*["relu"] * len(q.deeper), None])
        return keras.Sequential([keras.Input((q.mean.shape[1] - 1,)), *stack])
