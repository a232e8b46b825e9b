"""What it costs, in nats, to add weights to the model of "focus or not"."""

import numpy as np


def price_of_weights(
    mean: np.ndarray | float, curvature: np.ndarray, prior_variance: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each of the focus class's weights, its Occam charge and its degrees of freedom.

    The charge is what the ELBO takes from the fit at the mean: the weight's KL term, plus the fit
    that its spread loses. To second order, at the best spread, the two come to

        (v mean^2 + log(1 + v curvature)) / 2.

    Under softmax, what matters is the focus's weight less the other classes' average. That is
    v = K / (K - 1) times the focus's weight, and v is also its prior variance. The other classes'
    weights are not charged: with many classes, that would bury a feature that serves only one.
    """
    shrinkage = 1 + prior_variance * curvature
    return (prior_variance * np.square(mean) + np.log(shrinkage)) / 2, 1 - 1 / shrinkage


def design_effect(slopes: np.ndarray, groups: np.ndarray) -> float:
    """How many times over a block's evidence is counted, because rows in a group are alike.

    `slopes`, (columns, n), holds each row's term of the gradient. The effect is the gradient's
    variance with groups as the independent units, over its variance with rows.
    """
    by_group = sum((np.bincount(groups, slope) ** 2).sum() for slope in slopes)
    return max(1, by_group / max((slopes**2).sum(), 1e-30))
