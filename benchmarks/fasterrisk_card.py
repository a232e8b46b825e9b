"""FasterRisk on one split that `cards.py` wrote. It runs in FasterRisk's own environment.

Its classic card has one line for each feature. It is also let spread more lines over them.
"""

import json
import sys
import time

import numpy as np
from fasterrisk.fasterrisk import RiskScoreOptimizer
from sklearn.metrics import roc_auc_score

if __name__ == "__main__":
    split, found = np.load(sys.argv[1]), {}
    X, y, most = split["X"].astype(float), np.where(split["y"], 1.0, -1.0), int(split["most"])
    train, test = split["train"], split["test"]
    for lines in (most, 2 * most, 4 * most):
        start = time.perf_counter()
        groups = {"group_sparsity": most, "featureIndex_to_groupIndex": split["features"]}
        search = RiskScoreOptimizer(X[train], y[train], lines, **groups)
        search.optimize()
        points = search.get_models(0)[2]
        found[f"{lines} lines"] = roc_auc_score(y[test], X[test] @ points)
        found[f"seconds for {lines}"] = time.perf_counter() - start
    print(json.dumps(found))
