"""Figures of merit for held-out predictions, and how far another sample would move them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

FIGURES = {
    "auc": "AUC",
    "average_precision": "Average precision",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "f1": "F1",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
}
_DRAWS = 1000


class Predictions(NamedTuple):
    """One prediction for each row, made by a fit that never saw it."""

    is_focus: np.ndarray
    p: np.ndarray
    called: np.ndarray
    tier: np.ndarray  # 0 for the highest p, and so on down; equal p share one
    informative: bool  # whether any fit told one row from another
    thresholds: tuple[float, ...] = ()  # of the fits, if they have them

    @staticmethod
    def of(
        is_focus: np.ndarray, p: np.ndarray, called: np.ndarray, informative: bool
    ) -> "Predictions":
        tier = np.unique(-p * informative, return_inverse=True)[1]
        return Predictions(is_focus, p, called, tier, informative)

    def as_one_fit(self, rng: np.random.Generator) -> "Predictions":
        """With one fit's threshold for all rows. The user will have one, and not their average."""
        if not self.thresholds:
            return self
        return self._replace(called=self.p >= rng.choice(self.thresholds))

    def confusion(self, weights: np.ndarray) -> np.ndarray:
        """True negatives, false positives, false negatives and true positives."""
        return np.bincount(2 * self.is_focus + self.called, weights, minlength=4)

    def figures(self, weights: np.ndarray, prior: np.ndarray | None = None) -> np.ndarray:
        """In the order of FIGURES. `prior`, (4,), adds imagined rows to `confusion`'s cells."""
        prior = np.zeros(4) if prior is None else prior
        tn, fp, fn, tp = self.confusion(weights) + prior
        events = np.bincount(self.tier, weights * self.is_focus)
        others = np.bincount(self.tier, weights * ~self.is_focus)
        # An imagined miss scores like a non-event, and an imagined false alarm like an event.
        events, others = (
            events + prior[2] * others / others.sum(),
            others + prior[1] * events / events.sum(),
        )
        found, alarms = events.cumsum(), others.cumsum()
        auc = others @ (found - events / 2) / (found[-1] * alarms[-1])
        average_precision = events @ (found / np.maximum(found + alarms, 1e-300)) / found[-1]
        brier = np.average((self.p - self.is_focus) ** 2, weights=weights)
        ppv = tp / (tp + fp) if self.called.any() else np.nan
        rates = [tp / (tp + fn), tn / (tn + fp), ppv, 2 * tp / (2 * tp + fp + fn)]
        return np.array([auc, average_precision, *rates, brier, self.slope(weights)])

    def slope(self, weights: np.ndarray) -> float:
        """Of a logistic regression of the outcome on logit(p). It is 1 if p is calibrated, and less
        if p is too extreme. There is none if p never varies, or separates the classes.
        """
        y, z = self.is_focus, special.logit(self.p.clip(1e-12, 1 - 1e-12))
        if not self.informative or z[y].min() >= z[~y].max() or z[y].max() <= z[~y].min():
            return np.nan
        X, b = (
            np.stack([np.ones(len(z)), z]),
            np.array([special.logit(weights @ y / weights.sum()), 0]),
        )
        for _ in range(50):  # Newton's method, in steps that move no typical row far
            fitted = special.expit(b @ X)
            curvature = (X * (weights * fitted * (1 - fitted))) @ X.T
            step = np.linalg.solve(curvature + 1e-9 * np.eye(2), X @ (weights * (y - fitted)))
            b += step / max(1, np.abs(step @ X).mean() / 2)
            if abs(step[1]) < 1e-3:
                break
        return b[1]


def with_intervals(
    repeats: list[Predictions], weights: np.ndarray, units: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """Each figure's mean over the repeats, and a 95% interval from the Bayesian bootstrap.

    Each draw reweights the `units` (rows, or groups) at random, and takes one repeat's predictions
    and one fit's threshold, so the luck of the sample and of the fits both count. Jeffreys' prior,
    half a row in each cell, keeps 20 events found out of 20 from claiming a sensitivity of 1.
    """
    draws = [
        repeats[i % len(repeats)]
        .as_one_fit(rng)
        .figures(
            weights * rng.standard_exponential(units.max() + 1)[units], rng.standard_gamma(0.5, 4)
        )
        for i in range(_DRAWS)
    ]
    estimate = pd.DataFrame([repeat.figures(weights) for repeat in repeats]).mean()
    low, high = pd.DataFrame(draws).quantile([0.025, 0.975]).to_numpy()
    ends = {"low": np.minimum(low, estimate), "high": np.maximum(high, estimate)}
    return pd.DataFrame({"estimate": estimate, **ends}).set_axis(pd.Index(FIGURES, name="figure"))


def calibration(repeats: list[Predictions], weights: np.ndarray) -> pd.DataFrame:
    """Up to ten bins of predictions that expect equally many events, as a mean of the repeats."""
    is_focus = repeats[0].is_focus
    count = int(np.clip(min(is_focus.sum(), (~is_focus).sum()) // 10, 2, 10))
    sums = np.zeros((3, count))
    for repeat in repeats:
        expected = np.bincount(repeat.tier, weights * (repeat.p + 1e-12))
        bins = (count * (1 - (expected.cumsum() - expected / 2) / expected.sum())).astype(int)
        bins = bins.clip(max=count - 1)[repeat.tier]
        sums += [np.bincount(bins, weights * x, count) for x in (1, repeat.p, is_focus)]
    rows, predicted, events = (sums / len(repeats))[:, sums[0] > 0]
    low, high = stats.beta(events + 0.5, rows - events + 0.5).interval(0.95)
    observed = events / rows
    ends = {"low": np.minimum(low, observed), "high": np.maximum(high, observed)}
    return pd.DataFrame({"predicted": predicted / rows, "observed": observed, **ends, "rows": rows})
