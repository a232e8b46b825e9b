"""The paper's baselines, with its settings, and fastcan."""

import warnings

import numpy as np
from fastcan import FastCan
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression
from sklearn.linear_model import MultiTaskLasso, lars_path, lasso_path
from sklearn.model_selection import KFold

from tfs_toolkit.experiments.training import Matrix, Picks, Training
from tfs_toolkit.information.selector import MRMRSelector

ALPHAS = (1, 0.1, 0.01, 0.001, 0.0001)
_LEAVES_AT_ONCE = 2_000_000


def mutual_information(training: Training) -> Picks:
    """Each column's own information about the outcome, from its 3 nearest neighbours."""
    X, y, _ = rows = training.balanced
    estimate = mutual_info_regression if training.focus is None else mutual_info_classif
    # Neighbours mean nothing among a few repeated values, so those are counted instead.
    distinct = [np.unique(x, return_inverse=True)[1] for x in X.T]
    discrete = np.array([x.max() < 10 for x in distinct])
    X = np.where(discrete, np.transpose(distinct), X)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # "labels are floats"
        information = estimate(
            X, y, discrete_features=discrete, n_neighbors=3, random_state=training.seed
        )
    return rows.by_score(information)


def mrmr(training: Training, criterion: str) -> Picks:
    """Relevance over redundancy (MIQ), or less redundancy (MID)."""
    rows = training.balanced_rows
    selector = MRMRSelector(
        training.max_features,
        task="regression" if training.focus is None else "classification",
        criterion=criterion,
        use_missing=training.missing_flags,
        random_state=training.seed,
        **training.reading,
    )
    selector.fit(training.X.iloc[rows], training.y[rows], groups=training.outcome.take(rows).groups)
    return Picks.in_order(selector._picked)


def lasso(training: Training) -> Picks:
    """The size of each feature's weights in an L1 regression on one-hot targets."""
    X, codes, _ = rows = training.balanced
    if training.focus is None:
        return _lasso_path(rows)
    X, Y = X.astype(float), (codes[:, None] == np.unique(codes)).astype(float)
    folds = KFold(min(10, len(X)), shuffle=True, random_state=training.seed)
    alphas, settings = np.sort(ALPHAS)[::-1], {"max_iter": 1000, "tol": 0.1}

    def errors(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        _, W, _ = lasso_path(*condensed(X[train], Y[train]), alphas=alphas, **settings)
        predicted = (X[test] - X[train].mean(axis=0)) @ W.T  # (alphas, rows, classes)
        return np.square(Y[test] - Y[train].mean(axis=0) - predicted).mean(axis=(1, 2))

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        best = alphas[np.mean([errors(*split) for split in folds.split(X)], axis=0).argmin()]
        # Features that this penalty leaves out follow as the lighter penalties let them in.
        columns: list[int] = []
        whole = condensed(X, Y)
        for alpha in (alpha for alpha in ALPHAS if alpha <= best):
            weights = MultiTaskLasso(alpha, fit_intercept=False, **settings).fit(*whole).coef_
            size = np.linalg.norm(weights * X.std(axis=0), axis=0)
            columns += list(np.argsort(-size, kind="stable")[: np.count_nonzero(size)])
            if len(rows.features_of(columns)) >= training.max_features:
                break
    return Picks.in_order(rows.features_of([*columns, *range(X.shape[1])]))


def _lasso_path(rows: Matrix) -> Picks:
    """For a measurement, the order in which features enter as the penalty falls."""
    X, Y = condensed(rows.X / rows.X.std(axis=0, dtype=float), rows.y[:, None])
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        _, _, W = lars_path(X, Y[:, 0], method="lasso")  # (columns, penalties)
    entry = np.where(W.any(axis=1), (W != 0).argmax(axis=1), np.inf)
    return rows.by_score(-entry)


def condensed(X: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centre a regression, and restate it in no more rows than it has columns.

    Any weights have the same mean squared error on both, and each pass of the Lasso is far shorter.
    """
    both = np.hstack([X - X.mean(axis=0), Y - Y.mean(axis=0)])
    R = np.asarray(np.linalg.qr(both, mode="r"))
    R = np.asfortranarray(R * np.sqrt(len(R) / len(both)))
    return R[:, : X.shape[1]], R[:, X.shape[1] :]


def extra_trees(training: Training, trees: int = 1000) -> Picks:
    """How much impurity each feature removes in a forest of fully grown random trees."""
    # Trees can split off an imputed value themselves, and flags only dilute their random choices.
    X, y, _ = rows = training.matrix(training.balanced_rows, flags=False)
    # A tree has a leaf for nearly every row, so a large table's forest is grown a part at a time.
    rng, at_once = np.random.RandomState(training.seed), max(_LEAVES_AT_ONCE // len(X), 2)
    importances, kind = [], ExtraTreesRegressor if training.focus is None else ExtraTreesClassifier
    for grown in range(0, trees, at_once):
        forest = kind(min(at_once, trees - grown), n_jobs=-1, random_state=rng)
        importances += [tree.feature_importances_ for tree in forest.fit(X, y)]
    return rows.by_total(np.mean(importances, axis=0))


def fastcan(training: Training) -> Picks:
    """Greedy least squares for a measurement, or the focus against the rest, on all the rows."""
    X, y, _ = rows = training.matrix()
    y = y if training.focus is None else (y == 0).astype(float)
    most = min(X.shape[1], len(X) - 1)
    size = min(2 * training.max_features, most)  # a feature may take several of the picks
    while True:
        try:
            columns = FastCan(size, verbose=0).fit(X, y).indices_
        except RuntimeError:  # the columns left are all sums of those picked
            size = most = min(size - 1, np.linalg.matrix_rank(X))
            continue
        if len(rows.features_of(columns)) >= training.max_features or size == most:
            return Picks.in_order(rows.features_of(columns))
        size = min(2 * size, most)
