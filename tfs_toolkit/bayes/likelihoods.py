"""How logits explain one-hot targets y. Both have shape (..., K, n), and class 0 is the focus.

The layers need only `log_prob`. The rest is the calculus for Newton's method, in NumPy. Both
likelihoods have the form

    log p(y | logits) = y . logits - normaliser(logits),

so their gradient in the logits is y - E[y], and their curvature is the variance of y.
"""

import math

import numpy as np

from tfs_toolkit.bayes.device import Tensor, tf


class Categorical:
    """p(y | logits) = softmax(logits)[y]."""

    is_quadratic = False

    def log_prob(self, logits: Tensor, y: Tensor) -> Tensor:
        return tf.reduce_sum(y * logits, axis=-2) - tf.reduce_logsumexp(logits, axis=-2)

    def expected(self, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """E[y], which is the softmax of eq. 7, and the normaliser: (..., K, n) and (..., n).

        It works in place if the logits can be written to.
        """
        top = logits.max(axis=-2, keepdims=True)
        p = np.subtract(logits, top, out=logits if logits.flags.writeable else None)
        whole = np.exp(p, out=p).sum(axis=-2, keepdims=True)
        p *= 1 / whole
        return p, (top + np.log(whole))[..., 0, :]

    def variance(self, p: np.ndarray) -> np.ndarray:
        return p * (1 - p)

    def focus_log_prob(self, p: np.ndarray, is_focus: np.ndarray) -> np.ndarray:
        """How well E[y] explains "focus or not": (..., n)."""
        rest = p[..., 1:, :].sum(axis=-2)  # 1 - p[0] would round to 0
        return np.log(is_focus * p[..., 0, :] + (1 - is_focus) * rest + 1e-30)

    def bias_for(self, shares: np.ndarray) -> np.ndarray:
        """The logits that give the classes these shares."""
        return np.log(shares) - np.log(shares).mean()

    def focus_prior_variance(self, K: int) -> float:
        """Of the weight that matters to the focus: its own, less the other classes' average."""
        return K / (K - 1)

    # Softmax sees only differences between classes. So the free weights are those of J = K - 1
    # classes less the last one's, listed column by column.

    def free(self, gradient: np.ndarray) -> np.ndarray:
        """The gradient in the free weights: (..., K, D) -> (..., D J, 1)."""
        return gradient[..., :-1, :].mT.reshape(*gradient.shape[:-2], -1, 1)

    def full(self, step: np.ndarray, K: int) -> np.ndarray:
        """A step in the free weights, centred as the prior likes: (..., D J, 1) -> (..., K, D)."""
        centring = np.eye(K, K - 1, dtype=step.dtype) - 1 / K
        return centring @ step.reshape(*step.shape[:-2], -1, K - 1).mT

    def prior_precision(self, K: int) -> np.ndarray:
        """Of one column's free weights: (J, J)."""
        return np.eye(K - 1, dtype=np.float32) - 1 / K

    def information(self, a: np.ndarray, b: np.ndarray, p: np.ndarray) -> np.ndarray:
        """Minus the Hessian between two sets of columns: (..., Da J, Db J).

        For classes k and l, it is the sum over rows of a b' (p_k [k = l] - p_k p_l).
        """
        J, Da, Db = p.shape[-2] - 1, a.shape[-2], b.shape[-2]

        def times_p(x: np.ndarray) -> np.ndarray:
            products = x[..., None, :] * p[..., None, :-1, :]
            return products.reshape(*products.shape[:-3], -1, x.shape[-1])

        pa = times_p(a)
        between = pa @ (pa if b is a else times_p(b)).mT
        within = (pa @ b.mT).reshape(*between.shape[:-2], Da, J, Db, 1)
        within = (within * np.eye(J, dtype=p.dtype)[:, None]).reshape(between.shape)
        return (definite(within) if b is a else within) - between


class Gaussian:
    """Eq. 5: each target is N(logit, 1). The targets share one Hessian.

    A measurement is one target. Noise of variance v is the same as a weight of 1 / v on its rows.
    """

    is_quadratic = True  # so one Newton step reaches the top

    def log_prob(self, logits: Tensor, y: Tensor) -> Tensor:
        return -tf.reduce_sum(tf.square(y - logits) + math.log(2 * math.pi), axis=-2) / 2

    def expected(self, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        constant = 1 + logits.shape[-2] * math.log(2 * math.pi)
        return logits, (np.square(logits).sum(axis=-2) + constant) / 2

    def variance(self, p: np.ndarray) -> np.ndarray:
        return np.ones_like(p)

    def focus_log_prob(self, p: np.ndarray, is_focus: np.ndarray) -> np.ndarray:
        return -np.square(is_focus - p[..., 0, :]) / 2

    def bias_for(self, shares: np.ndarray) -> np.ndarray:
        return shares

    def focus_prior_variance(self, K: int) -> float:
        return 1

    def free(self, gradient: np.ndarray) -> np.ndarray:
        return gradient.mT

    def full(self, step: np.ndarray, K: int) -> np.ndarray:
        return step.mT

    def prior_precision(self, K: int) -> np.ndarray:
        return np.eye(1, dtype=np.float32)

    def information(self, a: np.ndarray, b: np.ndarray, p: np.ndarray) -> np.ndarray:
        return definite(a @ a.mT) if b is a else a @ b.mT


type Likelihood = Categorical | Gaussian
CATEGORICAL = Categorical()
LIKELIHOODS: dict[str, Likelihood] = {"categorical": CATEGORICAL, "gaussian": Gaussian()}


def definite(squares: np.ndarray) -> np.ndarray:
    """Raise the diagonal of a float32 X X' in place, by more than rounding can have taken."""
    np.einsum("...ii->...i", squares)[:] *= 1 + 1e-5
    return squares


def softmax(logits: np.ndarray) -> np.ndarray:
    """Eq. 7, whichever likelihood the logits were trained under."""
    return CATEGORICAL.expected(logits)[0]


def as_targets(y: np.ndarray) -> np.ndarray:
    """Class numbers, one-hot, or a measurement as it is: (n,) -> (K, n)."""
    return y[None].astype(np.float32) if y.dtype.kind == "f" else one_hot(y, int(y.max()) + 1)


def noise_precision(residuals: np.ndarray, weights: np.ndarray, D: int) -> float:
    """1 / the noise's variance, for a standardised measurement that D weights were fitted to.

    As D nears the number of rows, the residuals vanish whatever the noise is. So part of a row that
    the model does not explain is imagined. The cap is as fine as float32 can tell.
    """
    n, squares = float(weights.sum()), float(np.square(residuals, dtype=float) @ weights)
    return min(max(n - D, 1) / (squares + min(D / n, 1) ** 2), 1e6)


def one_hot(codes: np.ndarray, n_classes: int) -> np.ndarray:
    return (codes == np.arange(n_classes)[:, None]).astype(np.float32)
