"""The fast optimiser: second-order steps up the ELBO of eq. 2.

    ELBO = E_q[log p(y | X, W)] - KL(q || prior)

At the top, the gradient in the means is zero, and each weight's precision 1 / scale^2 is the
prior's 1 plus the likelihood's expected curvature in that weight.
"""

from collections.abc import Callable
from typing import NamedTuple

from tfs_toolkit.bayes.likelihoods import Gaussian
from tfs_toolkit.bayes.posterior import (
    Fit,
    Posterior,
    Rows,
    draw_logits,
    kl_from_prior,
    product,
    softmax,
    total,
)
from tfs_toolkit.bayes.runtime import Tensor, tf

MAX_ITERATIONS = 40


def gaussian_precision(rows: Rows) -> Tensor:
    """X'X + I, which is the same for every class: (D, D), in float64."""
    X = tf.cast(rows.columns, tf.float64)
    gram = tf.matmul(X * tf.cast(rows.weights, tf.float64), X, transpose_b=True)
    return gram + tf.eye(tf.shape(X)[0], dtype=tf.float64)


def solve_gaussian(rows: Rows, masks: Tensor) -> Fit:
    """With the Gaussian likelihood, one Newton step is exact: the means are a ridge regression."""
    X, Y, w = rows
    precision = gaussian_precision(rows)
    moments = tf.matmul(Y * w, X, transpose_b=True) * masks[:, None]  # (S, K, D)
    factor = _masked_cholesky(precision, tf.cast(masks, tf.float64))
    mean = tf.linalg.cholesky_solve(
        factor, tf.cast(tf.linalg.matrix_transpose(moments), tf.float64)
    )
    mean = tf.cast(tf.linalg.matrix_transpose(mean), tf.float32)
    diagonal = tf.cast(tf.linalg.diag_part(precision), tf.float32)
    q = Posterior(mean, masks[:, None] * tf.math.rsqrt(diagonal) * tf.ones_like(mean))

    fit_at_mean = total(Gaussian.log_prob(product(mean, X), Y) * w)
    cost_of_spread = tf.reduce_sum(q.scale**2 * (diagonal - 1), axis=[1, 2]) / 2
    elbo = fit_at_mean - cost_of_spread - kl_from_prior(q, masks)
    return Fit(q, elbo, elbo[:1])


def categorical_precision(rows: Rows, probabilities: Tensor) -> Tensor:
    """Minus the Hessian of the log posterior: (J D, J D), where J = K - 1.

    Softmax sees only differences between classes, so the variables are each class's weights
    minus the last class's. Their prior precision is I - 1/K, and block (k, l) of the likelihood's
    part is X' diag(p_k [k = l] - p_k p_l) X.
    """
    p = probabilities[:-1]  # (J, n)
    J, D = tf.shape(p)[0], tf.shape(rows.columns)[0]
    X = rows.columns * tf.sqrt(rows.weights)
    pX = tf.reshape(p[:, None] * X, [J * D, -1])
    within = tf.reshape(tf.matmul(pX, X, transpose_b=True), [J, D, 1, D])
    same_class, same_column = tf.eye(J)[:, None, :, None], tf.eye(D)[:, None]
    prior = (same_class - 1 / tf.cast(J + 1, tf.float32)) * same_column
    blocks = tf.reshape(same_class * within + prior, [J * D, J * D])
    rounding = tf.linalg.diag(1e-5 * tf.linalg.diag_part(blocks))  # keeps float32 positive definite
    return blocks - tf.matmul(pX, pX, transpose_b=True) + rounding


class _Point(NamedTuple):
    """A posterior, its objective, and the way up from it."""

    q: Posterior
    value: Tensor  # (S,)
    gradient: Tensor  # (S, K, D) in the means
    direction: Tensor  # (S, K, D) the Newton step for the means
    best_scale: Tensor  # (S, K, D) the scales that the present curvature calls for


def climb_categorical(
    rows: Rows, masks: Tensor, start: Posterior, noise: Tensor | None, tolerance: float
) -> Fit:
    """Maximise the ELBO of S models from one start, (1, K, D), until `tolerance` nats remain.

    `noise` holds the fixed draws behind E_q. Without it the spread of q is ignored, and this finds
    the posterior's mode: `elbo` is then the log posterior, and the scales are left as they were.
    """
    X, Y, w = rows
    used = masks[:, None]  # (S, 1, D)
    newton_step = _newton_solver(rows, masks, softmax(start.mean[0] @ X))

    def look(q: Posterior) -> _Point:
        at_mean = product(q.mean, X)  # (S, K, n)
        logits = at_mean if noise is None else draw_logits(q, X, noise)
        top = tf.reduce_max(logits, axis=-2, keepdims=True)
        odds = tf.exp(logits - top)
        whole = tf.reduce_sum(odds, axis=-2, keepdims=True)
        p, normaliser = odds / whole, (top + tf.math.log(whole))[..., 0, :]
        if noise is None:
            best_scale, penalty = q.scale, tf.reduce_sum(tf.square(q.mean), axis=[1, 2]) / 2
        else:
            curvature = tf.reduce_mean(p - tf.square(p), axis=1) * w
            best_scale = used * tf.math.rsqrt(1 + product(curvature, tf.square(X), True))
            p, normaliser = tf.reduce_mean(p, axis=1), tf.reduce_mean(normaliser, axis=1)
            penalty = kl_from_prior(q, masks)
        value = total((tf.reduce_sum(Y * at_mean, axis=1) - normaliser) * w) - penalty
        gradient = used * (product((Y - p) * w, X, True) - q.mean)
        return _Point(q, value, gradient, newton_step(gradient), best_scale)

    def within_reach(point: _Point, length: Tensor) -> Tensor:
        """The nats that a step of this length should gain: (S,)."""
        from_scales = tf.square(
            tf.math.divide_no_nan(point.best_scale - point.q.scale, point.q.scale)
        )
        from_means = point.gradient * point.direction / 2
        return _dot(length * from_means + tf.minimum(length, 1) * from_scales)

    def unfinished(i: Tensor, point: _Point, length: Tensor, trace: Tensor) -> Tensor:
        return (i < MAX_ITERATIONS) & (tf.reduce_max(within_reach(point, length)) > tolerance)

    def advance(i: Tensor, point: _Point, length: Tensor, trace: Tensor) -> tuple:
        mean = point.q.mean + length * point.direction
        scale = point.q.scale + tf.minimum(length, 1) * (point.best_scale - point.q.scale)
        trial = look(Posterior(mean, scale))
        # The Hessian is the start's. How fast the slope fell along this step shows how far off it
        # now is, and sets the next step's length. A step that went down is retried shorter.
        before = _dot(point.gradient * point.direction)
        after = _dot(trial.gradient * point.direction)
        secant = tf.math.divide_no_nan(before, tf.maximum(before - after, before / 8))
        rose = (trial.value >= point.value - 1e-6 * tf.abs(point.value))[:, None, None]
        length *= tf.where(rose, tf.maximum(secant, 0.1)[:, None, None], 0.3)
        value = tf.where(rose[:, 0, 0], trial.value, point.value)
        point = tf.nest.map_structure(
            lambda new, old: value if new is trial.value else tf.where(rose, new, old), trial, point
        )
        return i + 1, point, length, tf.tensor_scatter_nd_update(trace, [[i + 1]], value[:1])

    # Every model starts with the same means, so the mode search looks only once.
    first = look(start if noise is None else Posterior(start.mean * used, start.scale * used))
    everyone = tf.ones_like(first.gradient)
    first = _Point(
        Posterior(first.q.mean * everyone, first.q.scale * used),
        first.value * everyone[:, 0, 0],
        first.gradient,
        first.direction,
        first.best_scale * used,
    )
    trace = tf.concat([first.value[:1], tf.fill([MAX_ITERATIONS], float("nan"))], axis=0)
    state = (tf.constant(0), first, everyone[:, :1, :1], trace)
    sizes = tf.nest.map_structure(lambda part: tf.TensorShape([None] * part.shape.rank), state)
    _, top, _, trace = tf.while_loop(unfinished, advance, state, shape_invariants=sizes)
    return Fit(top.q, top.value, trace)


def _newton_solver(rows: Rows, masks: Tensor, probabilities: Tensor) -> Callable[[Tensor], Tensor]:
    """gradient -> Hessian^-1 gradient, (S, K, D), from one Cholesky factor for each model."""
    J = tf.shape(probabilities)[0] - 1
    factor = _masked_cholesky(categorical_precision(rows, probabilities), tf.tile(masks, [1, J]))

    def solve(gradient: Tensor) -> Tensor:
        free = gradient[:, :-1]
        step = tf.linalg.cholesky_solve(factor, tf.reshape(free, [tf.shape(free)[0], -1, 1]))
        step = tf.pad(tf.reshape(step, tf.shape(free)), [[0, 0], [0, 1], [0, 0]])
        return step - tf.reduce_mean(step, axis=1, keepdims=True)  # the prior centres the classes

    return solve


def _masked_cholesky(matrix: Tensor, masks: Tensor) -> Tensor:
    """Factor each model's part of a matrix, with the identity in the rows that it leaves out."""
    return tf.linalg.cholesky(
        matrix * (masks[:, :, None] * masks[:, None]) + tf.linalg.diag(1 - masks)
    )


def _dot(products: Tensor) -> Tensor:
    return tf.reduce_sum(products, axis=[1, 2])
