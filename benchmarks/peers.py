"""The peers of the speed benchmarks. Each is timed at the fastest of its settings."""

import itertools

import numpy as np
from fastcan import FastCan
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.timing import seconds
from tfs_toolkit.focused.splits import FOLDS, PLENTY_OF_FOCUS_ROWS
from tfs_toolkit.tables.encoding import FLAG, fit_encoding
from tfs_toolkit.tables.table import learn_table


def fastest(function, **choices):
    """Try every mix of the choices once, on one thread and on all. Then time the best."""
    mixes = itertools.product(*choices.values())
    calls = [(dict(zip(choices, mix, strict=True)), n) for mix in mixes for n in (1, None)]

    def timed(call, repeats=1):
        with threadpool_limits(call[1]):
            return seconds(function, repeats=repeats, **call[0])

    return timed(min(calls, key=timed), repeats=5)


def ready_table(table):
    """Imputed and standardised, with an indicator for each level of a category, and no flags."""
    everything = np.arange(len(table)), np.ones(len(table)), np.ones(table.shape[1], bool)
    encoding, columns = fit_encoding(learn_table(table), *everything)
    return columns[encoding.role != FLAG][1:].T.astype(float)


def bare_fastcan(X, is_focus, picks):
    """One search, on a table that is ready for it."""
    layouts = [np.asarray(X, order=order) for order in "CF"]
    y = is_focus.astype(float)
    etas = [False, True] if X.shape[0] > X.shape[1] else [False]  # it needs more rows than columns
    return fastest(lambda X, eta: FastCan(picks, eta=eta, verbose=0).fit(X, y), X=layouts, eta=etas)


def the_same_job(table, is_focus, picks):
    """What a fastcan user writes to get picks, a held-out figure at every size, and a model."""
    numbers = table.to_numpy(float) if all(d.kind in "iuf" for d in table.dtypes) else None
    X = ready_table(table) if numbers is None else numbers
    splits = list(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(X, is_focus))
    plenty = is_focus.sum() >= PLENTY_OF_FOCUS_ROWS
    searches = splits[:1] if plenty else [*splits, (slice(None), None)]

    def job(solver):
        for train, test in searches:
            prepare = make_pipeline(SimpleImputer(), StandardScaler())
            Z, y = prepare.fit_transform(X[train]), is_focus[train]
            order = FastCan(picks, verbose=0).fit(Z, y.astype(float)).indices_
            if test is not None:
                held_out = prepare.transform(X[test])
                for size in range(1, picks + 1):
                    model = LogisticRegression(solver=solver, max_iter=1000)
                    model.fit(Z[:, order[:size]], y).predict_proba(held_out[:, order[:size]])
        model = LogisticRegression(solver=solver, max_iter=1000)
        make_pipeline(SimpleImputer(), StandardScaler(), model).fit(X[:, order], is_focus)

    return fastest(job, solver=["lbfgs", "newton-cholesky", "liblinear"])


def bare_abess(X, is_focus, picks):
    """One best-subset search of that size, on a table that is ready for it."""
    import abess

    def search(thread):
        abess.LogisticRegression(support_size=[picks], thread=thread).fit(X, is_focus.astype(int))

    return min(seconds(search, thread) for thread in (1, 0))
