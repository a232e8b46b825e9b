"""The whole public `fit`, for 20 features, beside each peer. Run: python -m benchmarks.speed

Each peer gets the fastest of its settings, and a table that is already imputed and standardised,
with an indicator for each level of a category but no missing flags.
Times marked ~ are scaled up from single candidates, timed at 1, 10 and 20 features.
"""

import itertools
import sys

import numpy as np
import pandas as pd
from fastcan import FastCan
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import tfs_toolkit as tfs
from benchmarks.tables import load
from benchmarks.tfp_loop import CandidateModel
from benchmarks.timing import seconds
from tfs_toolkit.focused import splits as sampling
from tfs_toolkit.tables.encoding import FLAG, fit_encoding
from tfs_toolkit.tables.rows import labelled_rows
from tfs_toolkit.tables.table import learn_table
from tfs_toolkit.tables.target import find_focus, read_target

NAMES = ["breast_cancer", "satlog", "nhanes_diabetes", "nhanes_heart"]
FEATURES, WIDTHS = 20, (1, 10, 20)


def whole_search(per_candidate, columns):
    """From the time of one candidate at each of WIDTHS, that of all candidates at all steps."""
    steps = np.arange(1, FEATURES + 1)
    return np.interp(steps, WIDTHS, per_candidate) @ (columns + 1 - steps)


def tfp_loop(X, y, focus, features, paper):
    """Training alone, on the rows that our searches train on. Scoring and compiling are free."""
    rng, target = np.random.default_rng(0), read_target(labelled_rows(X, y))
    outcome = sampling.Outcome.of(target, find_focus(target, focus, 1))
    parts = [train for train, _ in sampling.held_out_splits("auto", outcome, target.kept, rng)]
    parts += [np.arange(len(X))] if len(parts) > 1 else []
    if paper:
        parts = [sampling.stratified_splits(outcome, rows, 5, rng)[0][0] for rows in parts]
    balance, likelihood = ("balanced", "gaussian") if paper else ("capped", "categorical")
    samples = [sampling.training_sample(outcome, rows, balance, rng).rows for rows in parts]
    rows, Y = samples[0], np.eye(outcome.n_classes)[outcome.codes]  # a fold's, and the smallest

    def one_candidate(width, xla):
        model = CandidateModel(width, outcome.n_classes, likelihood, xla=xla)
        return seconds(model.fit, X[rows, :width], Y[rows], repeats=3, warm=True)

    times = [min(one_candidate(width, xla) for xla in (False, True)) for width in WIDTHS]
    return len(samples) * whole_search(times, features)


def sequential(X, y, features):
    """Returns the time, and whether it was scaled up."""
    solvers = ["lbfgs", "newton-cholesky", *(["liblinear"] if y.nunique() == 2 else [])]
    y, estimates = pd.factorize(y)[0], {}
    for solver, jobs in itertools.product(solvers, (1, -1)):
        model = LogisticRegression(solver=solver, max_iter=1000)
        times = [
            seconds(cross_val_score, model, X[:, :width], y, n_jobs=jobs, repeats=3, warm=True)
            for width in WIDTHS
        ]
        estimates[model, jobs] = whole_search(times, features)
    model, jobs = min(estimates, key=estimates.get)
    print(f"  SequentialFeatureSelector: {model.solver}, n_jobs={jobs}", file=sys.stderr)
    if estimates[model, jobs] > 120:
        return estimates[model, jobs], True
    selector = SequentialFeatureSelector(model, n_features_to_select=FEATURES, n_jobs=jobs)
    return seconds(selector.fit, X, y), False


def fastcan(X, y, focus):
    is_focus = (y == focus).to_numpy(float)
    return min(
        seconds(
            FastCan(FEATURES, eta=eta, verbose=0).fit,
            np.asarray(X, order=order),
            is_focus,
            repeats=3,
        )
        for eta, order in itertools.product((False, True), "CF")
    )


def peer_tables(table):
    """The table imputed and standardised: without missing flags, and with them."""
    everything = np.arange(len(table)), np.ones(len(table)), np.ones(table.shape[1], bool)
    encoding, columns = fit_encoding(learn_table(table), *everything)
    return [columns[kept][1:].T.astype(float) for kept in (encoding.role != FLAG, ...)]


def compare(name):
    table, y, focus = load(name)
    X, flagged = peer_tables(table)
    features = table.shape[1]
    options = {"max_features": FEATURES, "progress": False, "random_state": 0}
    ours = seconds(tfs.TargetFocusedSelector(focus, **options).fit, table, y, repeats=9, warm=True)
    straight = tfs.TargetFocusedSelector(focus, curves=False, **options)
    straight = seconds(straight.fit, table, y, repeats=9, warm=True)
    peer = fastcan(X, y, focus)
    paper = tfs.TargetFocusedSelector.paper(focus, **options)
    paper = seconds(paper.fit, table, y, repeats=3, warm=True)

    def against(mine, theirs, scaled):
        ratio = theirs / mine
        shown = f"{theirs:,.0f}" if theirs >= 100 else f"{theirs:.3g}"
        return f"{'~' * scaled}{shown} s ({ratio:,.{0 if ratio >= 10 else 2}f}x)"

    return {
        "default": f"{ours:.2f} s",
        "fastcan": against(ours, peer, False),
        "fastcan, with missing flags": against(ours, fastcan(flagged, y, focus), False),
        "TFP loop": against(ours, tfp_loop(X, y, focus, features, paper=False), True),
        "SequentialFeatureSelector": against(ours, *sequential(X, y, features)),
        "curves=False": f"{straight:.2f} s",
        "fastcan, curves=False": against(straight, peer, False),
        "paper": f"{paper:.2f} s",
        "TFP loop, paper": against(paper, tfp_loop(X, y, focus, features, paper=True), True),
    }


if __name__ == "__main__":
    print(pd.DataFrame({name: compare(name) for name in sys.argv[1:] or NAMES}).to_string())
