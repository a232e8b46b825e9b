"""The search under a budget, against every affordable set. Run: python -m benchmarks.budgets"""

import itertools

import numpy as np
from sklearn.linear_model import LogisticRegression

import tfs_toolkit as tfs

COLUMNS, ROWS = 7, 2000


def shortfall(seed):
    """On one random table: the share of the best set's gain in log likelihood that ours lacks, and
    the shares that the best single column and picking by gain alone lack.
    """
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(ROWS, COLUMNS)) + 0.5 * rng.normal(size=(ROWS, 1))
    effects = rng.exponential(0.6, COLUMNS) * (rng.random(COLUMNS) < 0.8)
    y = rng.logistic(size=ROWS) < X @ effects - 1
    costs = rng.choice([1, 2, 5, 10, 20], COLUMNS)
    budget = max(rng.choice([5, 10, 20, 25]), costs.min())

    def log_likelihood(columns):
        Z = np.column_stack([np.ones(ROWS), X[:, list(columns)]])
        p = LogisticRegression(fit_intercept=False).fit(Z, y).predict_proba(Z)[:, 1]
        return np.log(np.where(y, p, 1 - p)).sum() - len(columns)  # Akaike's correction

    sets = (itertools.combinations(range(COLUMNS), size) for size in range(COLUMNS + 1))
    affordable = [s for s in itertools.chain(*sets) if costs[list(s)].sum() <= budget]
    fits = {frozenset(columns): log_likelihood(columns) for columns in affordable}
    greedy = frozenset()
    while larger := [s for s in fits if s > greedy and len(s) == len(greedy) + 1]:
        greedy = max(larger, key=fits.get)
    single = max((s for s in fits if len(s) == 1), key=fits.get)

    selector = tfs.TargetFocusedSelector(True, costs=costs, budget=budget, curves=False, cv=None)
    ours, best = frozenset(selector.fit(X, y).selected_), max(fits.values())
    to_gain = max(best - fits[frozenset()], 20)  # under 20 nats, a share would mean little
    return [(best - fits[columns]) / to_gain for columns in (ours, single, greedy)]


if __name__ == "__main__":
    lacking = np.array([shortfall(seed) for seed in range(200)])
    for name, shares in zip(["Ours", "Best single", "By gain alone"], lacking.T, strict=True):
        print(f"{name}: mean {shares.mean():.1%}, worst {shares.max():.1%}")
    behind = lacking[:, 0] - lacking[:, 1:].min(axis=1)
    print(f"Ours, against the better of those two: worst {behind.max():.1%}")
