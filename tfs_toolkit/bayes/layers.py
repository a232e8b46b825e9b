"""The model: TensorFlow Probability's variational layers, and the one forward pass through them.

    a_1 = W_1 x,    a_2 = W_2 [1, relu(a_1)],    ...,    logits = a_last

The ELBO, confidence, the held-out figures and every prediction come from `forward`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from tfs_toolkit.bayes.device import Device, Tensor, share_the_gpu, tf
from tfs_toolkit.bayes.loading import load, quietly
from tfs_toolkit.bayes.posterior import Posterior

keras = load("tf_keras")
tfd = load("tensorflow_probability.python.distributions")
tfp_layers = load("tensorflow_probability.python.layers")

transpose = tf.linalg.matrix_transpose  # Keras puts rows first, and we put them last
_SWAP = (0, 3, 2, 1)  # between (S, M, K, n) and (S, n, K, M)


def forward(q: Posterior, columns: Tensor, noise: Tensor | tuple) -> tuple[Tensor, Tensor]:
    """Eq. 6 for S models: M draws of their logits, (S, M, K, n), and their KL terms, (S,).

    q is (S, K, D). The columns are (S, D, n), or (1, D, n) if the models share them.

    `noise` is standard normal, and its form says what is drawn. An array, (M, U, n or 1), draws
    each unit's output. That serves wherever rows are summed or taken one at a time. A tuple, with
    (M, units, inputs) for each layer, draws the weights: then a draw is one model of all the rows.
    """
    dense = _drawing_weights if isinstance(noise, tuple) else _drawing_outputs
    if not isinstance(noise, tuple):
        noise = tf.split(noise, [tf.shape(layer.mean)[1] for layer in q.layers], axis=1)
    values, kl = transpose(columns)[:, None], 0  # (S, 1, n, D), and later (S, M, n, units)
    for depth, (layer_q, layer_noise) in enumerate(zip(q.layers, noise, strict=True)):
        if depth:
            values = tf.concat([tf.ones_like(values[..., :1]), tf.nn.relu(values)], axis=3)
        values, layer = dense(layer_q, layer_noise, values, depth, is_last=depth == len(q.deeper))
        kl += layer.losses[0]
    return values, kl


def draw_logits(
    q: Posterior, columns: np.ndarray, noise: np.ndarray | tuple, device: Device
) -> np.ndarray:
    """Run `forward` for the logits alone: (S, M, K, n)."""
    logits = device.run(_logits, q, columns, noise)
    return logits.transpose(_SWAP) if isinstance(noise, tuple) else logits


def _logits(q: Posterior, columns: Tensor, noise: Tensor | tuple) -> Tensor:
    """Draws of the weights come out side by side. Swapping twice lets TensorFlow leave them so."""
    logits, _ = forward(q, columns, noise)
    return tf.transpose(logits, _SWAP) if isinstance(noise, tuple) else logits


def _drawing_outputs(
    q: Posterior, noise: Tensor, inputs: Tensor, depth: int, is_last: bool
) -> tuple[Tensor, Any]:
    """Under q, a unit's output is normal, with mean x.m and variance x^2.s^2. Draw it directly."""

    def draw(outputs: Any) -> Tensor:
        if is_last:
            return transpose(outputs.loc) + transpose(outputs.scale) * noise
        return outputs.loc + outputs.scale * transpose(noise)

    layer = _layer(tfp_layers.DenseLocalReparameterization, q, draw)
    return layer(inputs), layer


def _drawing_weights(
    q: Posterior, noise: Tensor, inputs: Tensor, depth: int, is_last: bool
) -> tuple[Tensor, Any]:
    """W = m + s noise. The first layer's draws share their inputs, so they make one wide layer."""
    S, (M, units, D) = tf.shape(q.mean)[0], tf.unstack(tf.shape(noise))

    def draw(weights: Any) -> Tensor:
        mean, scale = weights.mean(), weights.stddev()  # (S, 1, D, units)
        if depth:
            return mean + scale * transpose(noise)
        W = mean[:, 0, :, :, None] + scale[:, 0, :, :, None] * tf.transpose(noise)
        return tf.reshape(W, [S, 1, D, units * M])

    layer = _layer(tfp_layers.DenseReparameterization, q, draw)
    outputs = layer(inputs)
    if depth:
        return transpose(outputs) if is_last else outputs, layer
    outputs = tf.reshape(outputs, [S, -1, units, M])
    return tf.transpose(outputs, _SWAP if is_last else (0, 3, 1, 2)), layer


def _layer(kind: type, q: Posterior, draw: Callable) -> Any:
    """A layer for S models, with q as its posterior and N(0, 1) as its prior."""
    mean, scale = transpose(q.mean)[:, None], transpose(q.scale)[:, None]  # (S, 1, D, units)
    posterior = tfd.Independent(tfd.Normal(mean, scale), 2)
    prior = tfd.Normal(tf.zeros([], mean.dtype), 1)

    def kl_of_each_model(posterior: Any, prior: Any, _: Tensor) -> Tensor:
        return tf.reduce_sum(tfd.kl_divergence(posterior.distribution, prior), axis=[1, 2, 3])

    layer = kind(
        units=None,
        kernel_posterior_fn=lambda *_: posterior,
        kernel_prior_fn=lambda *_: prior,
        kernel_posterior_tensor_fn=draw,
        kernel_divergence_fn=kl_of_each_model,
        bias_posterior_fn=None,  # the bias is the weight of the first input
        dtype=mean.dtype,
    )
    layer.build((None, 1))
    layer.input_spec = None  # Keras would insist on a fixed number of columns
    return layer


def keras_model(q: Posterior, bias_scale: float = 1) -> Any:
    """The same layers as a trainable Keras model that starts at q, (K, D), and draws for itself."""

    def starting_at(mean: np.ndarray, scale: np.ndarray) -> Callable:
        return tfp_layers.default_mean_field_normal_fn(
            loc_initializer=tf.constant_initializer(mean),
            untransformed_scale_initializer=tf.constant_initializer(np.log(np.expm1(scale))),
        )

    def bias_prior(dtype: Any, shape: list[int], *_: Any) -> Any:
        return tfd.Independent(tfd.Normal(tf.zeros(shape, dtype), bias_scale), 1)

    def dense(q: Posterior, activation: str | None) -> Any:
        mean, scale = q.mean.T, q.scale.T  # (D, K)
        return tfp_layers.DenseReparameterization(
            len(q.mean),
            activation,
            kernel_posterior_fn=starting_at(mean[1:], scale[1:]),
            bias_posterior_fn=starting_at(mean[0], scale[0]),
            bias_prior_fn=bias_prior,  # TFP's default is no prior
        )

    share_the_gpu()
    with quietly():
        stack = map(dense, q.layers, [*["relu"] * len(q.deeper), None])
        return keras.Sequential([keras.Input((q.mean.shape[1] - 1,)), *stack])
