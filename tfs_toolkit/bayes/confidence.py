"""Eq. 6-9: how often draws from the posterior call a row the focus, which is class 0."""

from tfs_toolkit.bayes.device import Tensor, tf
from tfs_toolkit.bayes.layers import logits
from tfs_toolkit.bayes.posterior import Posterior


def confidence(
    q: Posterior, columns: Tensor, is_focus: Tensor, weights: Tensor, noise: tuple, criterion: str
) -> Tensor:
    """The confidence of S models on validation rows with these weights, (S, n): (S,).

    As eq. 8 is written, it is the focus class's recall. The paper names it precision.
    """
    draws = logits(q, columns, noise)  # eq. 6: (S, M, K, n)
    called = draws[:, :, 0] >= tf.reduce_max(draws, axis=2)  # eq. 7: softmax keeps their order
    counts = tf.cast(called, tf.float32) @ tf.stack([weights * is_focus, weights], axis=2)
    found, claimed = tf.unstack(counts, 2, axis=2)  # (S, M) each
    actual = tf.reduce_sum(weights * is_focus, axis=1, keepdims=True)
    out_of = {"recall": actual, "precision": claimed, "f1": (actual + claimed) / 2}[criterion]
    return tf.reduce_mean(tf.math.divide_no_nan(found, out_of), axis=1)  # eq. 8, then eq. 9
