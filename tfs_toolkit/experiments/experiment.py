"""One table, its splits, and the run of several methods on one split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tfs_toolkit.experiments.comparison import MEASUREMENT_METRICS, METRICS
from tfs_toolkit.experiments.judges import JUDGES, Holdout, Judge
from tfs_toolkit.experiments.methods import Method
from tfs_toolkit.experiments.training import Picks, Training
from tfs_toolkit.focused.costs import Prices, read_prices
from tfs_toolkit.focused.notes import leaks
from tfs_toolkit.focused.selector import FEWEST_FOCUS_ROWS
from tfs_toolkit.focused.splits import Outcome, Split, held_out_splits
from tfs_toolkit.randomness import generator
from tfs_toolkit.tables.quality import column_notes
from tfs_toolkit.tables.rows import labelled_rows
from tfs_toolkit.tables.table import Table, learn_table
from tfs_toolkit.tables.target import read_outcome

KEYS = ["split", "judge", "method", "features"]


@dataclass(frozen=True)
class Experiment:
    """The checked table, and its splits."""

    X: pd.DataFrame
    y: np.ndarray
    outcome: Outcome
    focus: Any  # None for a measurement
    reading: dict[str, Any]
    prices: Prices
    splits: list[Split]
    seeds: list[int]  # one for each split
    notes: list[str]
    about: dict[str, str]

    @cached_property
    def table(self) -> Table:
        return learn_table(self.X, **self.reading)

    def __getstate__(self) -> dict[str, Any]:
        """A worker reads X for itself, so that the cells travel in one form only."""
        return {name: value for name, value in vars(self).items() if name != "table"}

    def run(
        self, split: int, methods: Mapping[str, Method], judges: Sequence[str], max_features: int
    ) -> pd.DataFrame:
        """Let each method pick on a split's training rows, and judge it on the test rows."""
        training = self.training(split, max_features)
        picks = {name: method(training) for name, method in methods.items()}
        return self.judged(split, picks, {name: JUDGES[name] for name in judges}, max_features)

    def training(self, split: int, max_features: int) -> Training:
        train, _ = self.splits[split]
        seen = (self.X.iloc[train], self.y[train], self.outcome.take(train))
        return Training(*seen, self.focus, self.reading, max_features, self.seeds[split])

    def judged(
        self, split: int, offers: dict[str, Picks], judges: dict[str, Judge], max_features: int
    ) -> pd.DataFrame:
        holdout = Holdout(self.table, self.outcome, *self.splits[split], self.seeds[split])
        rows = []
        for name, offered in offers.items():
            picks = offered.at_most(max_features)
            if offered.sizes and not picks.sizes:
                raise ValueError(
                    f"{name} picks {offered.sizes[0]} features in no order, but max_features is "
                    f"{max_features}. Raise that, or have it pick fewer."
                )
            labels = [str(self.X.columns[j]) for j in picks.features]
            for judge in judges if picks.sizes else []:
                before = 0
                for k, figures in judges[judge](holdout, picks):
                    key = dict(zip(KEYS, (split, judge, name, k), strict=True))
                    cost = self.prices.total(picks.features[:k])
                    rows.append({**key, "added": labels[before:k], **figures, "cost": cost})
                    before = k
        metrics = MEASUREMENT_METRICS if self.focus is None else METRICS
        return pd.DataFrame(rows, columns=[*KEYS, "added", *metrics])

    @property
    def test_share(self) -> float:
        return float(np.mean([len(test) / (len(train) + len(test)) for train, test in self.splits]))

    def notes_on(self, runs: pd.DataFrame, unusable: dict[int, str]) -> list[str]:
        """What was noticed in the table, and the picks that look like leaks."""
        table, picked = self.table, set(runs["added"].explode())
        suspects = [j for j, label in enumerate(table.labels) if str(label) in picked]
        found = leaks(table, self.outcome, suspects, unusable)
        return [*self.notes, *column_notes(table, unusable), *found]


def set_up(
    X: Any,
    y: Any,
    focus: Any,
    *,
    cv: Any,
    repeats: int,
    random_state: Any,
    task: str = "classification",
    groups: Any = None,
    costs: Any = None,
    panels: Mapping | None = None,
    categorical: Any = None,
    missing_values: Any = None,
) -> Experiment:
    """Check the arguments of `compare`, and draw the splits."""
    rows = labelled_rows(X, y, None, groups, missing_values)
    target, code, focus = read_outcome(rows, task, focus, 2 * FEWEST_FOCUS_ROWS)
    outcome, rng = Outcome.of(target, code), generator(random_state)
    splits = [s for _ in range(repeats) for s in held_out_splits(cv, outcome, target.kept, rng)]
    for split in splits:
        _check_split(outcome, *split)
    return Experiment(
        X=rows.frame,
        y=target.outcomes,
        outcome=outcome,
        focus=focus,
        reading={"categorical": categorical, "missing_values": rows.missing_values},
        prices=read_prices(list(rows.frame.columns), costs, panels),
        splits=splits,
        seeds=rng.integers(2**31, size=len(splits)).tolist(),
        notes=target.notes,
        about=target.about,
    )


def _check_split(outcome: Outcome, train: np.ndarray, test: np.ndarray) -> None:
    if outcome.values is not None:
        if not np.ptp(outcome.values[test]):
            raise ValueError("A split's test rows all have one outcome. Use fewer folds.")
    elif (outcome.codes[train] == 0).sum() < FEWEST_FOCUS_ROWS:
        raise ValueError("A split trains on fewer than 3 focus rows. Use more folds.")
    elif len(np.unique(outcome.codes[test] == 0)) < 2:
        raise ValueError(
            "A split's test rows lack the focus class, or hold nothing else, so they cannot "
            "judge. Use fewer folds, or a stratified splitter."
        )
