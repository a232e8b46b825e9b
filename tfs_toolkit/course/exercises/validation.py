"""Checks for chapter 17."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit

from tfs_toolkit.course.checking import exercise, expect

_RISKS = np.array([0.05, 0.1, 0.2, 0.2, 0.3, 0.5, 0.7, 0.9])
_ILL = np.array([0, 1, 1, 0, 0, 1, 0, 1], bool)


@exercise("17.1")
def net_benefit(f: Callable) -> None:
    slips = {
        "A risk that equals the threshold reaches it.": (2 - 2 / 4) / 8,
        "Weigh a false alarm by the odds t / (1 - t), and not by t.": (3 - 3 * 0.2) / 8,
        "Divide by the number of people.": 3 - 3 / 4,
    }
    hint = "Count the true and the false positives among those whose risk reaches t."
    expect(f(_RISKS, _ILL, 0.2), (3 - 3 / 4) / 8, hint, slips)
    expect(f(_RISKS, _ILL, 0.6), (1 - 1.5) / 8, hint)


@exercise("17.2")
def recalibrate(f: Callable) -> None:
    slips = {
        "Turn the log odds back into a risk.": -0.4 + 0.7 * logit(_RISKS),
        "The line acts on the log odds, and not on the risk.": -0.4 + 0.7 * _RISKS,
        "Multiply by the slope first, and then add the intercept.": expit(
            0.7 * (logit(_RISKS) - 0.4)
        ),
    }
    hint = "Go to log odds, apply the line, and come back."
    expect(f(_RISKS, -0.4, 0.7), expit(-0.4 + 0.7 * logit(_RISKS)), hint, slips)
    expect(f(_RISKS[:2], 1, 1), expit(1 + logit(_RISKS[:2])), hint)
