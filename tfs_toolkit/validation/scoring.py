"""From predictions to figures with intervals, curves, and the same for each subgroup."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tfs_toolkit import metrics
from tfs_toolkit.metrics import Predictions, Risks, Weighting


class Scored(NamedTuple):
    """One round of predictions, or several, and the draws that all comparisons of them share.

    A row that a round did not hold out has NaN for its prediction.
    """

    rounds: list[Any]
    bootstrap: Weighting
    figures_known: tuple[str, ...] = ()  # if not all: a bare score has no calibration

    def rows(self, rows: np.ndarray) -> "Scored":
        rounds = [predictions.rows(rows) for predictions in self.rounds]
        return self._replace(rounds=rounds, bootstrap=self.bootstrap.rows(rows))

    def each(self) -> Iterator[tuple[Predictions, Weighting]]:
        """Each round's rows, with its share of the draws: the luck of the folds counts too."""
        for r, predictions in enumerate(self.rounds):
            if (rows := ~np.isnan(predictions.predicted)).any():
                its_draws = slice(r % metrics.DRAWS, None, len(self.rounds))
                yield predictions.rows(rows), self.bootstrap.rows(rows).draws(its_draws)

    @property
    def are_risks(self) -> bool:
        return isinstance(self.rounds[0], Risks)

    def estimate_and_draws(self) -> tuple[pd.Series, pd.DataFrame]:
        """Each figure's mean over the rounds, and its bootstrap draws."""
        names = list(metrics.RISK_FIGURES if self.are_risks else metrics.MEASUREMENT_FIGURES)
        with np.errstate(all="ignore"):  # a figure that does not exist is NaN
            exact = [found.figures(Weighting.plain(draws.weights)) for found, draws in self.each()]
            drawn = [found.draws(draws) for found, draws in self.each()]
        estimates, draws = (pd.DataFrame(np.vstack(part), columns=names) for part in (exact, drawn))
        known = estimates.mean()[list(self.figures_known or names)]
        return known.reindex(names), draws


def with_intervals(estimate: pd.Series, draws: pd.DataFrame) -> pd.DataFrame:
    low, high = draws.where(np.isfinite(draws)).quantile([0.025, 0.975]).to_numpy()
    ends = {"low": np.minimum(low, estimate), "high": np.maximum(high, estimate)}
    return pd.DataFrame({"estimate": estimate, **ends}).rename_axis("figure")


def fields(scored: Scored, figures: pd.DataFrame | None = None) -> dict[str, Any]:
    """What a `Performance` holds of these predictions."""
    rounds = list(scored.each())
    tested = np.any([~np.isnan(found.predicted) for found in scored.rounds], axis=0)
    found: dict[str, Any] = {
        "rows": int(tested.sum()),
        "figures": with_intervals(*scored.estimate_and_draws()) if figures is None else figures,
        "calibration": _calibration(scored),
    }
    if not scored.are_risks:
        return found | dict.fromkeys(["events", "confusion", "roc", "decision"])
    y, predicted, called, informative, _ = zip(*(risks for risks, _ in rounds), strict=True)
    pooled = Risks(np.hstack(y), np.hstack(predicted), np.hstack(called), any(informative))
    weights = np.concatenate([draws.weights for _, draws in rounds])
    cells = pooled.confusion(Weighting.plain(np.ones(len(weights))))[0] / len(rounds)
    with np.errstate(invalid="ignore"):
        return found | {
            "events": int(scored.rounds[0].y[tested].sum()),
            "confusion": pd.Series(cells, ["tn", "fp", "fn", "tp"]),
            "roc": pooled.roc(weights),
            "decision": pooled.decision(weights),
        }


def _calibration(scored: Scored) -> pd.DataFrame:
    """Up to ten bins, that expect equally many events or hold equally many measurements."""
    y, sums, draws = scored.rounds[0].y, [], []
    count = int(np.clip((min(y.sum(), (~y).sum()) if scored.are_risks else len(y)) // 10, 2, 10))
    for found, bootstrap in scored.each():
        mass = bootstrap.weights * (found.predicted + 1e-12 if scored.are_risks else 1)
        tier = metrics.tiers(found.predicted * found.informative)
        bins = count - 1 - metrics.merged(tier, mass, count)
        plain = Weighting.plain(bootstrap.weights)
        sums.append([plain.sums(x, bins, count)[0] for x in (1, found.predicted, found.y)])
        others, events = bootstrap.imagined.T[1:3, :, None] * scored.are_risks
        rows = bootstrap.sums(1, bins, count)
        total = bootstrap.sums(found.y, bins, count) + events
        draws.append(total / np.where(rows > 0, rows + events + others, np.nan))
    rows, predicted, observed = np.mean(sums, axis=0)
    filled = rows > 0
    ends = with_intervals(
        pd.Series(observed[filled] / rows[filled]), pd.DataFrame(np.vstack(draws)[:, filled])
    )
    ends = ends.rename(columns={"estimate": "observed"}).reset_index(drop=True)
    ends.insert(0, "predicted", predicted[filled] / rows[filled])
    return ends.assign(rows=rows[filled])


def few_units_notes(scored: Scored, groups: np.ndarray | None) -> list[str]:
    y = scored.rounds[0].y
    units = np.arange(len(y)) if groups is None else groups
    sides = (y, ~y) if scored.are_risks else (slice(None),)
    if (fewest := min(len(np.unique(units[side])) for side in sides)) >= 20:
        return []
    what = "rows" if groups is None else "groups"
    lead = "One side has" if scored.are_risks else "There are"
    return [f"{lead} only {fewest} {what}, so the intervals may be too narrow."]


def bootstrap_of(
    weights: np.ndarray, groups: np.ndarray | None, order: np.ndarray, rng: np.random.Generator
) -> Weighting:
    """Units are numbered in `order`, which gives the same draws however the rows came."""
    units = np.empty(len(order), int)
    units[order] = pd.factorize(order if groups is None else groups[order])[0]
    return Weighting.bootstrap(weights, units, rng)
