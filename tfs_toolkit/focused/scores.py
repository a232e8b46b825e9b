"""The tensor programs of one search step. They serve the CPU and the GPU, with or without XLA.

`table` holds all C encoded columns and stays on the device. `active` lists the D in play.
"""

from typing import NamedTuple

from tfs_toolkit.bayes.confidence import criterion_by_draws
from tfs_toolkit.bayes.likelihoods import LIKELIHOODS, FocusFit
from tfs_toolkit.bayes.optimise import Method, maximise_elbo
from tfs_toolkit.bayes.posterior import Posterior, Rows, over_rows, product, total
from tfs_toolkit.bayes.runtime import Tensor, tf


def _at_true_shares(
    logits: Tensor, rows: Rows, share_ratio: Tensor, likelihood: str
) -> tuple[FocusFit, Tensor]:
    """Undo the thinning of classes, in the biases and in the rows' weights."""
    fit = LIKELIHOODS[likelihood].focus(logits + tf.math.log(share_ratio)[:, None], rows.targets[0])
    return fit, rows.weights * (share_ratio[None] @ rows.targets)[0]


def screen(
    table: Rows,
    squares: Tensor,
    active: Tensor,
    mask: Tensor,
    mean: Tensor,
    share_ratio: Tensor | None,
    likelihood: str,
) -> tuple[Tensor, Tensor, Tensor]:
    """Try one Newton step on "focus or not" for every column at once.

    With residuals r, curvatures h and the picked columns Z, a new column x gets the weight g / s
    and gains g^2 / 2s, where

        A = Z'hZ + I,    b = Z'hx,    g = x'r,    s = x'hx + 1 - b'A^-1 b.

    s is a Schur complement: the curvature left in x once Z has explained what it can. Returns
    each column's gain at the true class shares, its gain on this sample, and x'hx + 1.
    """
    Z = tf.gather(table.columns, active) * mask[:, None]  # (D, n)
    logits = mean @ Z
    sides = [(LIKELIHOODS[likelihood].focus(logits, table.targets[0]), table.weights)]
    if share_ratio is not None:
        sides.append(_at_true_shares(logits, table, share_ratio, likelihood))
    r = tf.stack([fit.residual * weights for fit, weights in sides])  # (sides, n)
    h = tf.stack([fit.curvature * weights for fit, weights in sides])

    products = tf.matmul(table.columns, tf.concat([r, Z * h[0]], 0), transpose_b=True)
    g, b = products[:, : len(sides)], products[:, len(sides) :]  # (C, sides) and (C, D)
    precision = tf.matmul(squares, h, transpose_b=True) + 1  # (C, sides)
    A = tf.gather(b, active) * mask[:, None]
    A += tf.linalg.diag(1 + 1e-5 * tf.linalg.diag_part(A))
    whitened = tf.linalg.triangular_solve(tf.linalg.cholesky(A), tf.transpose(b))  # (D, C)
    s = tf.maximum(precision[:, 0] - tf.reduce_sum(tf.square(whitened), axis=0), 1)
    weight = g[:, 0] / s
    gain = true_gain = g[:, 0] * weight / 2

    if share_ratio is not None:
        # The model is not at its best for the true shares, so the picked weights' move counts too.
        picked_slope = (tf.gather(g[:, 1], active) * mask)[:, None]
        picked_slope = tf.linalg.triangular_solve(tf.linalg.cholesky(A), picked_slope)
        slope = g[:, 1] - tf.reduce_sum(whitened * picked_slope, axis=0)
        true_gain = slope * weight - gain * precision[:, 1] / precision[:, 0]
    return true_gain, gain, precision[:, 0]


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
    precision = 1 + masks * over_rows(curvature * rows.weights, tf.square(rows.columns))

    if validation is not None:
        judged, draws = validation
        score = criterion_by_draws(fit.posterior, judged.using(active), draws, criterion)
    elif share_ratio is not None:
        corrected, weights = _at_true_shares(logits, rows, share_ratio, method.likelihood)
        score = total(corrected.log_prob * weights)
    residual = residual if residuals else residual[:, :0]
    return Scored(fit.posterior, fit.elbo, score, focus_fit, precision, residual)
