"""Seconds for each step after a fit, on NHANES. Run: python -m benchmarks.finishing

Each time is the median of three warm calls. New rows are the whole table.
"""

import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import tfs_toolkit as tfs

CASES = [
    ("nhanes_undiagnosed", 5),
    ("nhanes_undiagnosed", 20),
    ("nhanes_heart", 5),
    ("nhanes_heart", 20),
]


def seconds(call):
    times = []
    for _ in range(4):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return np.median(times[1:])


def steps(name, features, folder):
    data, file = tfs.datasets.load(name), Path(folder, "model.json")
    X, y, weights = data.X, data.y, data.design["weight"]
    model = tfs.TargetFocusedSelector(data.focus, max_features=features, progress=False).fit(X, y)
    full = {"by": "RIAGENDR", "against": "RIDAGEYR", "sample_weight": weights}
    validation = tfs.validate(model, X, y, **full)
    calls = {
        "fit": lambda: model.fit(X, y),
        "save": lambda: model.save(file),
        "load_model": lambda: tfs.load_model(file),
        "equation": model.equation,
        "points": model.points,
        "substitutes": model.substitutes,
        "write_calculator": lambda: tfs.write_calculator(Path(folder, "risk.html"), model),
        "validate": lambda: tfs.validate(model, X, y),
        "validate, with weights, by sex, against age": lambda: tfs.validate(model, X, y, **full),
        "recalibrated": validation.recalibrated,
        "write_report": lambda: tfs.write_report(Path(folder, "report.html"), model, validation),
    }
    return {step: seconds(call) for step, call in calls.items()} | {"kB": file.stat().st_size / 1e3}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        print(pd.DataFrame({case: steps(*case, folder) for case in CASES}).round(2).to_string())
