"""When a candidate has earned a place: when it is more likely real than not.

    log odds that it is real = its evidence - the bar

The evidence is a log Bayes factor. The bar is the log odds against any one candidate being real,
which the other candidates tell us (Scott and Berger 2010). If they look like noise, it is about the
log of their number. If many have some evidence, as in a well-planned study, it falls to zero.

There are two guards. While any candidate passes a strict bar, that is the bar, so cheap noise
cannot go first. And correlated noise could talk the bar down, as if its columns were independent
witnesses. So a first pick below the strict bar needs the whole table to beat such noise.
"""

import numpy as np
from scipy.special import expit, logsumexp

FAINT = 0.15  # the prior sd of a faint effect's weights, where the model's own is 1
SHARE_FAINT = 0.9  # of real effects. Most are far smaller than the model's prior allows
EXPECTED = 20  # faint effects, at most, before the data speak
LUCK = 0.05  # the share of noise tables that pass for better
_BETWEEN_GROUPS = 5  # a design effect that marks a trait of the groups, and not of their rows


def normal_evidence(z_squared: np.ndarray, information: np.ndarray) -> np.ndarray:
    """The log Bayes factor of one weight, from its z score and its curvature over its prior's."""
    return (z_squared * information / (1 + information) - np.log1p(information)) / 2


def mixed_evidence(faint: np.ndarray, strong: np.ndarray) -> np.ndarray:
    """The evidence for an effect of either size, from that for each."""
    return np.logaddexp(np.log(SHARE_FAINT) + faint, np.log(1 - SHARE_FAINT) + strong)


def strict_bar(candidates: int) -> float:
    """The best of m useless candidates gains about log m by luck. It seldom gains 2 more."""
    return np.log(candidates) + 2


def among_few_groups(
    faint: np.ndarray, strong: np.ndarray, design_effect: np.ndarray
) -> np.ndarray:
    """The evidence for a faint effect, where a feature that varies between groups can have none.

    A dozen hospitals cannot tell a faint effect from luck, so the prior alone would decide.
    """
    return np.where(design_effect > _BETWEEN_GROUPS, strong + np.log(1 - SHARE_FAINT), faint)


def learned_bar(candidates: np.ndarray, picks: np.ndarray) -> float:
    """The bar for the best candidate, from the faint and strong evidence for each: (2, m).

    What is learned is the share p of features that have a faint effect. A strong one is no sign of
    those. The prior is Beta(1, 1 + m / `EXPECTED`).
    """
    runners_up = np.delete(candidates, mixed_evidence(*candidates).argmax(), axis=1)
    faint, strong = np.hstack([runners_up, picks])
    others = faint - np.logaddexp(0, strong + np.log(1 - SHARE_FAINT))  # against none or strong
    m = len(others) + 1
    p = _shares(m)
    log_prior = np.log(p) + (1 + m / EXPECTED) * np.log(1 - p)  # on a grid even in log odds
    log_joint = log_prior + _log_likelihood(p, others)
    against = logsumexp(log_joint, b=1 - p) - logsumexp(log_joint, b=p)
    return max(against, 0)  # however many are real, a pick needs some evidence of its own


def beats_luck(evidence: np.ndarray) -> bool:
    """Whether the first table says more that some feature is real than the others, of noise, do.

    It takes the faint and strong evidence of their candidates: (2, tables, m).
    """
    p, tables = _shares(evidence.shape[2]), mixed_evidence(*evidence)
    overall, *lucky = logsumexp([_log_likelihood(p, table) for table in tables], axis=1)
    return bool(overall > np.quantile(lucky, 1 - LUCK))


def _shares(features: int) -> np.ndarray:
    """From a tenth of a feature to nearly all of them."""
    return expit(np.linspace(np.log(0.1 / features), 3, 12))


def _log_likelihood(p: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    """Of each share p of real features: the sum of log(1 - p + p exp(evidence))."""
    return np.log1p(np.outer(p, np.expm1(evidence.clip(max=30)))).sum(axis=1)
