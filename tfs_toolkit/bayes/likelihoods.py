"""How logits explain one-hot targets. Logits have shape (..., K, n), and class 0 is the focus."""

import math
from typing import NamedTuple

from tfs_toolkit.bayes.posterior import softmax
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
    def focus(logits: Tensor, is_focus: Tensor) -> FocusFit:
        probabilities = softmax(logits)
        focus = probabilities[..., 0, :]
        rest = tf.reduce_sum(probabilities[..., 1:, :], axis=-2)  # 1 - focus would round to 0
        truth = tf.where(is_focus > 0, focus, rest)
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
