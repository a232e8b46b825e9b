"""The checks of the book's exercises, with a module for each part."""

from typing import Any

import numpy as np

from tfs_toolkit.course.checking import CHECKS, Verdict, Wrong
from tfs_toolkit.course.exercises import bayes, information, replications, selection, validation  # noqa: F401


def check(number: str, answer: Any) -> Verdict:
    """Try an answer to one of the book's exercises. A wrong one gets a hint, and stops nothing.

    >>> check("5.1", lambda p: -sum(share * np.log2(share) for share in p if share))
    Not yet. That is in bits. Use the natural logarithm, for nats.
    """
    if number not in CHECKS:
        raise ValueError(f'There is no check for {number!r}. Exercises are named like "5.1".')
    try:
        with np.errstate(all="ignore"):
            CHECKS[number](answer)
    except Wrong as fault:
        return Verdict(False, str(fault))
    except Exception as error:
        return Verdict(False, f"Trying your answer raised {type(error).__name__}: {error}")
    return Verdict(True, "")
