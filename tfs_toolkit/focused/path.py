"""Algorithm 1's loop: step, measure on held-out rows, and stop."""

from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from typing import NamedTuple

import numpy as np

from tfs_toolkit.bayes.runtime import THREADS
from tfs_toolkit.focused.contest import Contest
from tfs_toolkit.focused.exact import ExactTrainer
from tfs_toolkit.focused.heldout import Judge, figures
from tfs_toolkit.focused.networks import NetworkTrainer
from tfs_toolkit.focused.problem import Problem
from tfs_toolkit.focused.sampling import Split, training_sample
from tfs_toolkit.focused.search import Search
from tfs_toolkit.focused.trainer import Trainer
from tfs_toolkit.progress import progress_bar
from tfs_toolkit.tables.curves import Curves
from tfs_toolkit.tables.footprint import check_encoded, encoded_width


class Limits(NamedTuple):
    """When to stop, besides the budget."""

    max_features: int | None  # None: when the evidence runs out
    min_confidence: float | None
    max_fp_rate: float | None
    max_fn_rate: float | None

    @property
    def has_thresholds(self) -> bool:
        return any(limit is not None for limit in self[1:])

    def met_by(self, row: dict[str, float]) -> bool:
        """All the given thresholds must hold: calling everyone ill would meet one of them."""
        return self.has_thresholds and (
            (self.min_confidence is None or row["confidence"] >= self.min_confidence)
            and (self.max_fp_rate is None or row["fp_rate"] <= self.max_fp_rate)
            and (self.max_fn_rate is None or row["fn_rate"] <= self.max_fn_rate)
        )


class Path(NamedTuple):
    picked: list[int]
    rows: list[dict[str, float]]
    contests: list[Contest]
    stop_reason: str
    curves: Curves  # of the curved picks, whose features are numbered in pick order


def trainer_for(problem: Problem) -> type[Trainer]:
    """The search is the same whatever model stands behind it."""
    method = problem.method
    if method.hidden_units:
        return NetworkTrainer
    closed_form = method.likelihood == "gaussian" and not method.trains_layers
    plain = problem.criterion != "log_score" and problem.outcome.groups is None
    return ExactTrainer if closed_form and plain else Trainer


def walk(
    problem: Problem, splits: list[Split], limits: Limits, rng: np.random.Generator, progress: bool
) -> Path:
    """Run the search that picks, and beside it those that judge.

    With one split, the picks are made on its training rows and measured on the rest. With more,
    they are made on all rows, and each fold repeats the whole search to say how good k picks are.
    """
    everything = (np.arange(len(problem.outcome.codes)), None)
    parts = splits if len(splits) == 1 else [everything, *splits]
    spare = np.random.default_rng(0)  # these samples are only counted
    samples = (training_sample(problem.outcome, part[0], problem.balance, spare) for part in parts)
    width = encoded_width(problem.table, problem.usable, problem.curves)
    check_encoded(sum(len(sample.rows) for sample in samples), width)

    def start(part: tuple, rng: np.random.Generator) -> Judge:
        draws = 2**15 if part is parts[0] else 2**12  # for all rows; only the first ELBO is shown
        return Judge(Search(trainer_for(problem)(problem, part[0], rng, draws)), part[1])

    def step(judge: Judge) -> str | None:
        needs_evidence = limits.max_features is None and judge is main
        return judge.search.step(needs_evidence, limits.max_features)

    rows: list[dict[str, float]] = []
    total = limits.max_features and min(limits.max_features, int(problem.usable.sum()))
    bar = progress_bar(None, "Selecting", progress, total=total, unit=" features")
    with bar, ThreadPoolExecutor(THREADS) as pool:
        judges = list(pool.map(start, parts, rng.spawn(len(parts))))
        main, picked = judges[0], judges[0].search.picked
        reason, *_ = pool.map(step, judges)
        while reason is None:
            # Step k is measured while step k + 1 is searched for: TensorFlow frees the interpreter.
            k = len(rows)
            last = k + 1 == limits.max_features
            ahead = pool.map(step, [] if last else judges)
            list(pool.map(Judge.update, judges, repeat(k)))
            reason, *_ = *ahead, "max_features"

            row = figures([judge.tally for judge in judges if judge.tally is not None])
            rows.append({**row, "elbo": main.elbo, "cost": problem.prices.total(picked[: k + 1])})
            bar.update()
            if k + 1 >= len(problem.required) and limits.met_by(row):
                reason = "thresholds"
                del picked[k + 1 :], main.search.contests[k + 1 :]

    encoding = main.search.trainer.encoding
    bent = np.flatnonzero([main.search.is_curved(k) for k in range(len(picked))])
    curves = encoding.curves.take(encoding.curve_of[picked][bent])._replace(feature=bent)
    return Path(picked, rows, main.search.contests, reason, curves)
