"""The paper's optimiser: Adam, on reparameterised gradients through the layers (eq. 3).

Every model of every fold is trained at once, in one program.
"""

import math
from typing import NamedTuple

import numpy as np

from tfs_toolkit.bayes.design import Design
from tfs_toolkit.bayes.device import Device, Tensor, tf
from tfs_toolkit.bayes.elbo import elbo_terms
from tfs_toolkit.bayes.inference import Inference
from tfs_toolkit.bayes.posterior import Posterior

DIVERGED = "The optimiser diverged. With Adam, lower learning_rate."

each = tf.nest.map_structure


class Minibatches(NamedTuple):
    """All the randomness of a training run.

    It is drawn beforehand, since TensorFlow's generator gives other numbers under XLA. And all the
    models share it, so that they differ by their columns and not by their luck.
    """

    rows: Tensor  # (steps, B)
    inflation: Tensor  # (n,) what makes a minibatch's weights stand for all the rows
    noise: Tensor  # (U, many) standard normal
    offsets: Tensor  # (steps,) where in `noise` each step's B draws begin

    @staticmethod
    def draw(
        codes: np.ndarray, weights: np.ndarray, steps: int, B: int, U: int, rng: np.random.Generator
    ) -> "Minibatches":
        """Each takes a row from each of B slices of equal weight, so classes keep their shares."""
        order = np.argsort(codes, kind="stable")
        running = np.cumsum(weights[order], dtype=float)
        points = (np.arange(B)[:, None] + rng.random((B, steps))) * running[-1] / B
        rows = order[np.searchsorted(running[:-1], points)].T.astype(np.int32, order="C")
        inflation = np.float32(running[-1] / (B * np.maximum(weights, 1e-20)))
        noise = rng.standard_normal((U, 16 * B), np.float32)
        offsets = rng.integers(15 * B, size=steps, dtype=np.int32)
        offsets[1::2] = offsets[:-1:2] + 16 * B  # opposite draws, whose errors cancel
        return Minibatches(rows, inflation, np.hstack([noise, -noise]), offsets)


def train(
    design: Design, start: Posterior, minibatches: Minibatches, inference: Inference, device: Device
) -> tuple[Posterior, np.ndarray]:
    """Train from `start`, (F, K, D + w), which a fold's models share.

    Returns q, (F, S, K, D + w), and each step's estimate of the ELBO: (steps, F, S).
    """
    F, S = design.own.shape[:2]
    real = np.arange(start.mean.shape[-1])
    if device.xla:
        design, start, real = _rounded_up(design, start)
    settings = {"likelihood": inference.likelihood, "learning_rate": inference.learning_rate}
    q, trace = device.run(_train, design, start, minibatches, xla=device.xla, **settings)
    if not np.isfinite(trace[-1]).all():
        raise ValueError(DIVERGED)
    q = q.map(lambda part: part.reshape(F, -1, *part.shape[1:])[:, :S])
    return q.keeping(real), trace.reshape(len(trace), F, -1)[..., :S]


def _rounded_up(design: Design, start: Posterior) -> tuple[Design, Posterior, np.ndarray]:
    """XLA compiles for exact sizes, so D, S and w are filled out to powers of two.

    Also returns where the real columns now lie.
    """
    (_, S, w, _), D = design.own.shape, design.shared.shape[1]
    new_D, new_S, new_w = (size and 1 << (size - 1).bit_length() for size in (max(D, 16), S, w))
    shared = np.pad(design.shared, [(0, 0), (0, new_D - D), (0, 0)])
    own = np.pad(design.own, [(0, 0), (0, new_S - S), (0, new_w - w), (0, 0)])
    real = np.append(np.arange(D), new_D + np.arange(w))
    wider = start.keeping(slice(0)).widened(new_D + new_w)
    wider.mean[..., real], wider.scale[..., real] = start.mean, start.scale
    return design._replace(shared=shared, own=own), wider, real


def _train(
    design: Design,
    start: Posterior,
    minibatches: Minibatches,
    likelihood: str,
    learning_rate: float,
) -> tuple[Posterior, Tensor]:
    """Adam is written out so that the loop holds no variables, and compiles as one pure program.

    The learning rate falls to zero along a cosine, which lets the noise settle.
    """
    steps, S = tf.shape(minibatches.rows)[0], tf.shape(design.own)[1]

    def posterior(parameters: list) -> Posterior:
        return Posterior.of([Posterior(mean, tf.exp(log_scale)) for mean, log_scale in parameters])

    def advance(i: Tensor, parameters: list, m: list, v: list, trace: Tensor) -> tuple:
        with tf.GradientTape() as tape:
            tape.watch(parameters)
            elbo = minibatch_elbo(posterior(parameters), design, minibatches, i, likelihood)
        gradient = tape.gradient(elbo, parameters)  # eq. 3
        t = tf.cast(i + 1, tf.float32)
        rate = learning_rate * (1 + tf.cos(math.pi * t / tf.cast(steps, tf.float32))) / 2

        def moved(x: Tensor, m: Tensor, v: Tensor) -> Tensor:
            return x + rate * (m / (1 - 0.9**t)) / (tf.sqrt(v / (1 - 0.99**t)) + 1e-8)

        m = each(lambda m, g: 0.9 * m + 0.1 * g, m, gradient)
        v = each(lambda v, g: 0.99 * v + 0.01 * tf.square(g), v, gradient)
        return i + 1, each(moved, parameters, m, v), m, v, trace.write(i, elbo)

    start = start.map(lambda part: _for_each_model(part, S))
    first = [(layer.mean, tf.math.log(layer.scale)) for layer in start.layers]
    zeros = each(tf.zeros_like, first)
    state = (0, first, zeros, zeros, tf.TensorArray(tf.float32, steps))
    _, last, _, _, trace = tf.while_loop(lambda i, *_: i < steps, advance, state)
    return posterior(last), trace.stack()


def minibatch_elbo(
    q: Posterior, design: Design, minibatches: Minibatches, step: Tensor, likelihood: str
) -> Tensor:
    """Eq. 2 for all F S models, estimated from one step's rows with one draw for each: (F S,)."""
    rows = minibatches.rows[step]
    shared, own, targets, weights = (tf.gather(part, rows, axis=part.ndim - 1) for part in design)
    F, S, w, B = tf.unstack(tf.shape(own))
    columns = tf.concat([_for_each_model(shared, S), tf.reshape(own, [F * S, w, B])], axis=1)
    weights = _for_each_model(weights * tf.gather(minibatches.inflation, rows), S)
    noise = tf.gather(minibatches.noise, minibatches.offsets[step] + tf.range(B), axis=1)
    by_row, kl = elbo_terms(q, columns, targets, noise[None], likelihood)
    return tf.reduce_sum(by_row * weights, axis=1) - kl


def _for_each_model(by_fold: Tensor, S: Tensor) -> Tensor:
    """(F, ...) -> (F S, ...)."""
    return tf.gather(by_fold, tf.range(tf.shape(by_fold)[0] * S) // S)
