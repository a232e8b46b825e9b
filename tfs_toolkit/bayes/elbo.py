"""Eq. 2:  ELBO = E_q[log p(y | X, W)] - KL(q || prior).  Both terms come from the layers."""

import numpy as np

from tfs_toolkit.bayes.design import Design, total
from tfs_toolkit.bayes.device import Device, Tensor, tf
from tfs_toolkit.bayes.layers import forward
from tfs_toolkit.bayes.likelihoods import LIKELIHOODS
from tfs_toolkit.bayes.posterior import Posterior
from tfs_toolkit.threads import batches, on_threads


def elbo_terms(
    q: Posterior, columns: Tensor, targets: Tensor, noise: Tensor, likelihood: str
) -> tuple[Tensor, Tensor]:
    """Each row's E_q[log p(y | x, W)], (S, n), and the KL term, (S,)."""
    logits, kl = forward(q, columns, noise)
    return tf.reduce_mean(LIKELIHOODS[likelihood].log_prob(logits, targets), axis=1), kl


def elbo(
    q: Posterior, design: Design, noise: np.ndarray, likelihood: str, device: Device
) -> np.ndarray:
    """The ELBO of one model in each fold: (F, K, D) -> (F,)."""
    (F, D, n), (M, U, _) = design.shared.shape, noise.shape

    def terms(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        data = design.shared[..., rows], design.targets[:, rows], noise[..., rows]
        by_row, kl = device.run(elbo_terms, q, *data, likelihood=likelihood)
        return total(by_row * design.weights[:, rows]), kl

    fits, kls = zip(*on_threads(terms, batches(n, F * (M * U + D), fewest=16)), strict=True)
    return np.sum(fits, axis=0) - kls[0]
