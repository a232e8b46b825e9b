"""The tensor programs of one search step. They serve the CPU and the GPU, with or without XLA.

`table` holds all C encoded columns and stays on the device. `active` lists the D in play.
"""

from typing import NamedTuple

from tfs_toolkit.bayes.confidence import criterion_by_draws
from tfs_toolkit.bayes.likelihoods import LIKELIHOODS
from tfs_toolkit.bayes.optimise import Method, maximise_elbo
from tfs_toolkit.bayes.posterior import Posterior, Rows, product, total
from tfs_toolkit.bayes.runtime import Tensor, tf


def screen(
    table: Rows, squares: Tensor, active: Tensor, mask: Tensor, mean: Tensor, likelihood: str
) -> tuple[Tensor, Tensor]:
    """For every column at once, the gain of one Newton step on "focus or not", and its precision.

    With residuals r, curvatures h and the picked columns Z, a new column x gains g^2 / 2s, where

        A = Z'hZ + I,    b = Z'hx,    g = x'r,    s = x'hx + 1 - b'A^-1 b.

    s is a Schur complement: the curvature left in x once Z has explained what it can.
    """
    Z = tf.gather(table.columns, active) * mask[:, None]  # (D, n)
    _, r, h = LIKELIHOODS[likelihood].focus(mean @ Z, table.targets[0])
    r, h = r * table.weights, h * table.weights
    products = tf.matmul(table.columns, tf.concat([r[None], Z * h], 0), transpose_b=True)
    g, b = products[:, 0], products[:, 1:] * mask  # (C,) and (C, D), in one pass over the table
    precision = tf.linalg.matvec(squares, h) + 1

    A = tf.gather(b, active) * mask[:, None]
    A += tf.linalg.diag(1 + 1e-5 * tf.linalg.diag_part(A))
    whitened = tf.linalg.triangular_solve(tf.linalg.cholesky(A), tf.transpose(b))
    s = tf.maximum(precision - tf.reduce_sum(tf.square(whitened), axis=0), 1)
    return tf.square(g) / (2 * s), precision


class Scored(NamedTuple):
    """A batch of refitted candidates."""

    posterior: Posterior  # (S, K, D)
    elbo: Tensor  # (S,)
    score: Tensor  # (S,) the criterion
    focus_fit: Tensor  # (S,) log likelihood of "focus or not" on the training sample
    precision: Tensor  # (S, D) of the focus class's weights; 1 where unused
    residual: Tensor  # (S, n) of "focus or not", or empty if not asked for


def refit(
    table: Rows,
    active: Tensor,
    masks: Tensor,
    start: Posterior,
    noise: Tensor | None,
    seed: Tensor,
    share_ratio: Tensor | None,
    validation: tuple[Rows, Tensor] | None,
    method: Method,
    criterion: str,
    residuals: bool,
) -> Scored:
    """Train a model for each candidate, all together, and score them."""
    rows = table.using(active)
    fit = maximise_elbo(rows, masks, start, noise, seed, method)
    likelihood, is_focus = LIKELIHOODS[method.likelihood], rows.targets[0]
    logits = product(fit.posterior.mean, rows.columns)  # (S, K, n)
    log_prob, residual, curvature = likelihood.focus(logits, is_focus)
    focus_fit = score = total(log_prob * rows.weights)
    precision = 1 + masks * product(curvature * rows.weights, tf.square(rows.columns), True)

    if validation is not None:
        judged, draws = validation
        score = criterion_by_draws(fit.posterior, judged.using(active), draws, criterion)
    elif share_ratio is not None:  # undo the thinning of classes, in the biases and the weights
        log_prob = likelihood.focus(logits + tf.math.log(share_ratio)[:, None], is_focus).log_prob
        score = total(log_prob * (rows.weights * (share_ratio[None] @ rows.targets)))
    residual = residual if residuals else residual[:, :0]
    return Scored(fit.posterior, fit.elbo, score, focus_fit, precision, residual)
