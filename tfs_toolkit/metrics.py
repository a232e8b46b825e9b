"""Figures of merit for predictions of rows whose outcome is known.

Every figure is a function of a few weighted sums. So it is computed for M weightings of the rows
at once: one for the estimate, or a thousand for its interval.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

RISK_FIGURES = {
    "auc": "AUC",
    "average_precision": "Average precision",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "f1": "F1",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "observed_over_expected": "Observed over expected",
}
MEASUREMENT_FIGURES = {
    "r2": "R squared",
    "rmse": "Root mean squared error",
    "mae": "Mean absolute error",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
}
DRAWS = 1000
_MOST_BLOCKS = 1000


class Weighting(NamedTuple):
    """M ways to weigh n rows. In the m-th, row i counts weights[i] factors[m, block[i]]."""

    weights: np.ndarray  # (n,)
    block: np.ndarray  # (n,)
    factors: np.ndarray  # (M, blocks)
    imagined: np.ndarray  # (M, 4) further true negatives, false alarms, misses and true positives

    @staticmethod
    def plain(weights: np.ndarray) -> "Weighting":
        return Weighting(weights, np.zeros(len(weights), int), np.ones((1, 1)), np.zeros((1, 4)))

    @staticmethod
    def bootstrap(weights: np.ndarray, units: np.ndarray, rng: np.random.Generator) -> "Weighting":
        """The Bayesian bootstrap, which gives each independent unit an exponential weight.

        Many units are dealt into blocks at random, which leaves a sum's variance as it was.
        Jeffreys' prior, half a row in each cell, keeps 20 found out of 20 from looking certain.
        """
        block = rng.permutation(units.max() + 1) % _MOST_BLOCKS
        factors = rng.standard_exponential((DRAWS, block.max() + 1))
        return Weighting(weights, block[units], factors, rng.standard_gamma(0.5, (DRAWS, 4)))

    def rows(self, rows: np.ndarray) -> "Weighting":
        return self._replace(weights=self.weights[rows], block=self.block[rows])

    def draws(self, which: np.ndarray | slice) -> "Weighting":
        return self._replace(factors=self.factors[which], imagined=self.imagined[which])

    def sums(self, values: np.ndarray | int, cell: np.ndarray, cells: int) -> np.ndarray:
        """The weighted sum of the values in each cell: (M, cells)."""
        size = self.factors.shape[1] * cells
        by_block = np.bincount(self.block * cells + cell, self.weights * values, size)
        return self.factors @ by_block.reshape(-1, cells)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """(n,) -> (M,)."""
        together = np.zeros(len(values), int)
        return self.sums(values, together, 1)[:, 0] / self.sums(1, together, 1)[:, 0]


def tiers(score: np.ndarray) -> np.ndarray:
    """0 for the highest score, and so on down. Equal scores share a tier."""
    return np.unique(-score, return_inverse=True)[1]


def merged(tier: np.ndarray, mass: np.ndarray, most: int) -> np.ndarray:
    """Join neighbouring tiers into so many, of about equal mass. Some may be left empty."""
    by_tier = np.bincount(tier, mass)
    above = (by_tier.cumsum() - by_tier / 2) / by_tier.sum()
    return (above * most).astype(int).clip(max=most - 1)[tier]


def area_under_roc(events: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The chance that an event outranks a non-event, from each tier's weights: (..., tiers)."""
    outranking = events.cumsum(axis=-1) - events / 2
    return (others * outranking).sum(axis=-1) / (events.sum(axis=-1) * others.sum(axis=-1))


def auc(score: np.ndarray, is_event: np.ndarray, weights: np.ndarray) -> float:
    """The AUC of some scores. `is_event` may be each row's chance of being one."""
    tier = tiers(score)
    events, others = (np.bincount(tier, weights * share) for share in (is_event, 1 - is_event))
    with np.errstate(invalid="ignore"):  # with one class alone there is none
        return float(area_under_roc(events, others))


def logistic_fit(
    events: np.ndarray, others: np.ndarray, X: np.ndarray, offset: np.ndarray | float = 0
) -> np.ndarray:
    """M regressions, logit P(event) = offset + b X: (M, tiers) and (D, tiers) -> b, (M, D)."""
    D, rows = len(X), events + others
    products = (X[:, None] * X).reshape(D * D, -1).T
    b = np.zeros((len(rows), D))
    if len(rows) > 1:  # they all lie near the fit to their mean
        b += logistic_fit(events.mean(axis=0)[None], others.mean(axis=0)[None], X, offset)
    for _ in range(100):  # Newton's method, in steps that move no typical row far
        p = expit(offset + b @ X)
        curvature = ((rows * p * (1 - p)) @ products).reshape(-1, D, D) + 1e-9 * np.eye(D)
        step = np.linalg.solve(curvature, ((events - rows * p) @ X.T)[..., None])[..., 0]
        b += step / np.maximum(1, np.abs(step @ X).mean(axis=1, keepdims=True) / 2)
        if np.abs(step).max() < 1e-3:
            break
    return b


def log_odds(p: np.ndarray) -> np.ndarray:
    """A risk of 0 or 1 gets large odds, and not infinite ones."""
    return logit(p.clip(1e-12, 1 - 1e-12))


class Risks(NamedTuple):
    """A risk and a call for each row."""

    y: np.ndarray  # (n,) whether it is of the focus class
    predicted: np.ndarray  # (n,) P(focus)
    called: np.ndarray  # (n,)
    informative: bool = True  # whether the model tells any row from another
    thresholds: tuple[float, ...] = ()  # of the fits, if there were several

    def rows(self, rows: np.ndarray) -> "Risks":
        return self._replace(
            y=self.y[rows], predicted=self.predicted[rows], called=self.called[rows]
        )

    def tiers(self, most: int | None = None) -> np.ndarray:
        """Each row's tier of risk. If they are merged, the two classes count alike."""
        tier = tiers(self.predicted * self.informative)
        if most is None or tier.max() < most:
            return tier
        return tiers(-merged(tier, 1 / np.bincount(self.y)[self.y.astype(int)], most))

    def confusion(self, weighting: Weighting) -> np.ndarray:
        """True negatives, false positives, false negatives and true positives: (M, 4)."""
        return weighting.sums(1, 2 * self.y + self.called, 4)

    def figures(self, weighting: Weighting, tier: np.ndarray | None = None) -> np.ndarray:
        """(M, `RISK_FIGURES`). One that does not exist is NaN."""
        tier = self.tiers() if tier is None else tier
        by_class = weighting.sums(1, 2 * tier + self.y, 2 * tier.max() + 2)
        others, events = by_class[:, 0::2].copy(), by_class[:, 1::2].copy()  # (M, tiers)
        tn, fp, fn, tp = (self._confusion_of_one_fit(weighting) + weighting.imagined).T
        ppv = tp / (tp + fp) if self.called.any() else np.nan * tp
        rates = tp / (tp + fn), tn / (tn + fp), ppv, 2 * tp / (2 * tp + fp + fn)
        brier = weighting.mean(np.square(self.predicted - self.y))

        _, false_alarms, misses, _ = weighting.imagined.T[..., None]
        observed = events.sum(axis=1) + misses[:, 0]
        expected = weighting.mean(self.predicted) * by_class.sum(axis=1)
        z = np.bincount(tier, log_odds(self.predicted)) / np.bincount(tier)
        slope, intercept = np.full((2, len(events)), np.nan)
        if self.has_slope():
            slope = logistic_fit(events, others, np.stack([z**0, z]))[:, 1]
        if 0 < self.y.sum() < len(self.y):
            intercept = logistic_fit(events, others, np.stack([z**0]), offset=z)[:, 0]

        # An imagined miss scores like a non-event, and an imagined false alarm like an event.
        like_events, like_others = (x / x.sum(axis=1, keepdims=True) for x in (events, others))
        events, others = events + misses * like_others, others + false_alarms * like_events
        found, alarms = events.cumsum(axis=1), others.cumsum(axis=1)
        precision = found / np.maximum(found + alarms, 1e-300)
        order = area_under_roc(events, others), (events * precision).sum(axis=1) / found[:, -1]
        return np.column_stack([*order, *rates, brier, slope, intercept, observed / expected])

    def draws(self, bootstrap: Weighting) -> np.ndarray:
        """`figures` for many weightings. Tiers are merged for speed, and that error taken out."""
        plain, coarse = Weighting.plain(bootstrap.weights), self.tiers(most=128)
        error = self.figures(plain, coarse) - self.figures(plain)
        draws = self.figures(bootstrap, coarse) - error
        draws[:, :2] = draws[:, :2].clip(0, 1)
        return draws

    def has_slope(self) -> bool:
        """There is no calibration slope if the risk never varies, or separates the classes."""
        events, others = self.predicted[self.y], self.predicted[~self.y]
        overlap = events.min(initial=1) < others.max(initial=0)
        return self.informative and overlap and events.max() > others.min()

    def _confusion_of_one_fit(self, weighting: Weighting) -> np.ndarray:
        """Each draw takes one fit's threshold. The user will have one, and not their average."""
        confusion = self.confusion(weighting)
        for k, threshold in enumerate(self.thresholds if len(confusion) > 1 else ()):
            its_draws = slice(k, None, len(self.thresholds))
            one_fit = self._replace(called=self.predicted >= threshold)
            confusion[its_draws] = one_fit.confusion(weighting.draws(its_draws))
        return confusion

    def roc(self, weights: np.ndarray) -> pd.DataFrame:
        """Up to 200 thresholds, with the points of the ROC and precision-recall curves at each."""
        tier = self.tiers(most=200)
        found, alarms = (np.bincount(tier, weights * side).cumsum() for side in (self.y, ~self.y))
        curves = {
            "threshold": pd.Series(self.predicted).groupby(tier).min(),
            "sensitivity": found / found[-1],
            "specificity": 1 - alarms / alarms[-1],
            "ppv": found / (found + alarms),
        }
        return pd.DataFrame(curves)

    def decision(self, weights: np.ndarray) -> pd.DataFrame:
        """Vickers and Elkin's net benefit of treating at each risk t, for the model and for all:

        (true positives - false positives t / (1 - t)) / rows.
        """
        t = np.arange(1, 100) / 100
        passed = np.searchsorted(t, self.predicted, side="right")  # how many thresholds it reaches
        tp, fp = (
            np.bincount(passed, weights * side, 100)[::-1].cumsum()[::-1] / weights.sum()
            for side in (self.y, ~self.y)
        )
        odds = t / (1 - t)
        benefits = {"net_benefit": tp[1:] - fp[1:] * odds, "treat_all": tp[0] - fp[0] * odds}
        return pd.DataFrame({"threshold": t, **benefits})


class Measurements(NamedTuple):
    """A predicted value for each row."""

    y: np.ndarray
    predicted: np.ndarray
    informative: bool = True

    def rows(self, rows: np.ndarray) -> "Measurements":
        return self._replace(y=self.y[rows], predicted=self.predicted[rows])

    def figures(self, weighting: Weighting) -> np.ndarray:
        """(M, `MEASUREMENT_FIGURES`). The intercept is the mean of observed less predicted."""
        mean, error = weighting.mean, self.y - self.predicted
        y, x = self.y - self.y.mean(), self.predicted - self.predicted.mean()
        squared_error = mean(error**2)
        r2 = 1 - squared_error / (mean(y**2) - mean(y) ** 2)
        slope = (mean(x * y) - mean(x) * mean(y)) / (mean(x**2) - mean(x) ** 2)
        r2 *= 1 if np.ptp(y) else np.nan
        slope *= 1 if self.informative and np.ptp(x) else np.nan
        return np.column_stack([r2, np.sqrt(squared_error), mean(abs(error)), slope, mean(error)])

    def draws(self, bootstrap: Weighting) -> np.ndarray:
        return self.figures(bootstrap)


type Predictions = Risks | Measurements
