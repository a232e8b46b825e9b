"""How logits explain one-hot targets. Logits have shape (..., K, n), and class 0 is the focus."""

import math
from typing import NamedTuple

from tfs_toolkit.bayes.runtime import Tensor, tf


class FocusFit(NamedTuple):
    """How well each row's "focus or not" is explained. Each has shape (..., n)."""

    log_prob: Tensor
    residual: Tensor  # the slope of log_prob in the focus logit
    curvature: Tensor  # minus its second derivative


class Categorical:
    """p(y | logits) = softmax(logits)[y]."""

    @staticmethod
    def log_prob(logits: Tensor, targets: Tensor) -> Tensor:
        return tf.reduce_sum(targets * logits, axis=-2) - tf.reduce_logsumexp(logits, axis=-2)

    @staticmethod
    def focus(logits: Tensor, is_focus: Tensor, share_ratio: Tensor | None = None) -> FocusFit:
        """`share_ratio`, (K,), multiplies each class's odds."""
        odds = tf.exp(logits - tf.reduce_max(logits, axis=-2, keepdims=True))
        odds = odds if share_ratio is None else odds * share_ratio[:, None]
        focus, rest = odds[..., 0, :], tf.reduce_sum(odds[..., 1:, :], axis=-2)
        whole = focus + rest
        focus, rest = focus / whole, rest / whole  # 1 - focus would round to 0
        truth = is_focus * focus + (1 - is_focus) * rest
        return FocusFit(tf.math.log(truth + 1e-30), is_focus - focus, focus * rest)


class Gaussian:
    """Eq. 5: each one-hot target is N(logit, 1)."""

    @staticmethod
    def log_prob(logits: Tensor, targets: Tensor) -> Tensor:
        return -tf.reduce_sum(tf.square(targets - logits) + math.log(2 * math.pi), axis=-2) / 2

    @staticmethod
    def focus(logits: Tensor, is_focus: Tensor) -> FocusFit:
        residual = is_focus - logits[..., 0, :]
        return FocusFit(-tf.square(residual) / 2, residual, tf.ones_like(residual))


LIKELIHOODS: dict[str, type[Categorical | Gaussian]] = {
    "categorical": Categorical,
    "gaussian": Gaussian,
}
