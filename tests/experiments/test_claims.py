"""Verdicts follow from the figures."""

import numpy as np
import pandas as pd
import pytest

from tfs_toolkit.experiments.claims import BASELINES, check_claims
from tfs_toolkit.experiments.comparison import METRICS, Comparison


def made_up(leads):
    """Our methods score 0.5, and each baseline that much less, give or take 0.01 by split."""
    scores = {"default": 0.5, "paper": 0.5} | dict(
        zip(BASELINES, 0.5 - np.array(leads), strict=True)
    )
    rows = [
        {"split": split, "judge": judge, "method": method, "features": k}
        | dict.fromkeys(METRICS, score + noise * (method in BASELINES))
        for method, score in scores.items()
        for judge in ("bayes", "paper")
        for split, noise in enumerate([-0.01, 0.01])
        for k in range(1, 11)
    ]
    return Comparison(pd.DataFrame(rows), "ill", 0.2, [])


def timing(power):
    rows = [(m, "rows", n, 10, n**power) for m in ("default", "paper") for n in (10, 20, 40)]
    return pd.DataFrame(rows, columns=["method", "varied", "rows", "columns", "seconds"])


def verdict(claims, words):
    [found] = claims.loc[claims["claim"].str.contains(words), "default"]
    return found


@pytest.mark.parametrize(
    ("leads", "better", "on_a_par"),
    [
        ([0.02] * 5, "reproduced", "reproduced"),
        ([0.02, 0.02, 0.02, 0, -0.02], "partly", "partly"),
        ([0.005] * 5, "not", "reproduced"),  # within one standard error
        ([-0.02] * 5, "not", "not"),
    ],
)
def test_a_lead_counts_only_beyond_its_standard_error(leads, better, on_a_par):
    claims = check_claims({"breast_cancer": made_up(leads)}, timing(1))
    assert verdict(claims, "F1 is better") == better
    assert verdict(claims, "on a par") == on_a_par
    assert verdict(claims, "does well") == "not"


def test_lower_error_rates_are_the_better_ones():
    for lead, expected in [(-0.1, "reproduced"), (0.1, "not")]:
        claims = check_claims({"nhanes_diabetes": made_up([lead] * 5)}, timing(1))
        assert verdict(claims, "FP and FN fall sooner") == expected


def test_growth_is_read_from_the_timings():
    assert verdict(check_claims({}, timing(3)), "Time") == "not"
    assert check_claims({}, timing(1.5))["preset_evidence"].item() == "time goes as rows^1.5"
