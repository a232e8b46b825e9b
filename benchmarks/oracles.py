"""Prints the decision curve that `tests/validation/test_validate.py` holds ours to.

dcurves pins old versions of pandas and statsmodels, so give it an environment of its own:

    python3.11 -m venv build/dcurves && build/dcurves/bin/pip install dcurves
    build/dcurves/bin/python -m benchmarks.oracles
"""

import numpy as np
import pandas as pd
from dcurves import dca

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    p = rng.beta(1, 3, 500).round(2)
    data = pd.DataFrame({"y": (rng.random(500) < p).astype(int), "risk": p})
    curves = dca(data, "y", ["risk"], thresholds=[0.01, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75])
    table = curves.pivot(index="threshold", columns="model", values="net_benefit")
    print(table[["risk", "all"]].to_csv(header=["net_benefit", "treat_all"], float_format="%.10f"))
