"""MRMR beside its peers, from a raw frame, warm, on one thread. Run: python -m benchmarks.ranking

praznik is an R package. It is timed if `Rscript` is on the path with praznik installed, as from
`micromamba create -n praznik -c conda-forge r-praznik`.
"""

import os

for variable in ("OMP", "OPENBLAS", "RAYON"):
    os.environ[f"{variable}_NUM_THREADS"] = "1"
os.environ["POLARS_MAX_THREADS"] = "1"

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import mrmr
import mrmrs
import numpy as np
import pandas as pd
import polars as pl
from feature_engine.selection import MRMR

import tfs_toolkit as tfs
from benchmarks.timing import seconds

SHAPES, TOP = [(569, 30), (5_000, 100), (25_000, 500), (200, 20_000)], 30

PRAZNIK = """
a <- commandArgs(TRUE); n <- as.integer(a[2]); p <- as.integer(a[3])
all <- matrix(readBin(a[1], "double", n * (p + 1)), n)
X <- as.data.frame(all[, 1:p]); y <- all[, p + 1]; if (a[5] == "classification") y <- factor(y)
run <- function() { t <- Sys.time(); praznik::MRMR(X, y, as.integer(a[4]), threads = 1)
                    as.numeric(Sys.time() - t, units = "secs") }
invisible(run()); cat(median(replicate(5, run())))
"""
CARS = "import tfs_toolkit as tfs; cars = tfs.datasets.load('cars'); tfs.fsrmrmr(cars.X, cars.y)"


def correlated(rows, columns, task, hidden=20):
    """Each column mixes two hidden factors with noise, and the target follows half the factors."""
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((hidden, rows))
    values = rng.standard_normal((columns, rows))
    for column in values:
        column += rng.normal(0, 1, 2) @ factors[rng.choice(hidden, 2, replace=False)]
    y = rng.normal(0, 1, hidden // 2) @ factors[: hidden // 2] + rng.standard_normal(rows)
    y = (y > 0).astype(int) if task == "classification" else y
    return pd.DataFrame(values.T).add_prefix("x"), pd.Series(y)


def praznik(X, y, count, task):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table"
        np.vstack([X.T, y]).tofile(path)
        command = ["Rscript", "-e", PRAZNIK, *map(str, [path, *X.shape, count, task])]
        return float(subprocess.run(command, capture_output=True, check=True).stdout)


def compare(X, y, task):
    columns = X.shape[1]
    ours = seconds(tfs.MRMRSelector(TOP, task=task).fit, X, y, repeats=5, warm=True)
    function = tfs.fscmrmr if task == "classification" else tfs.fsrmrmr
    result = {"ours, top 30": f"{ours:.3g} s", "ours, all": f"{seconds(function, X, y):.3g} s"}

    peers = {}
    if shutil.which("Rscript"):
        peers["praznik"] = praznik(X, y, TOP, task)
    as_polars = pl.from_pandas(X), pl.from_pandas(y)  # converting is not timed
    peers["mrmrs"] = seconds(mrmrs.mrmr, *as_polars, TOP, task, repeats=5, warm=True)
    if columns <= 500:
        options = {"K": TOP, "n_jobs": 1, "show_progress": False}
        peers["mrmr-selection"] = seconds(
            mrmr.mrmr_regression if task == "regression" else mrmr.mrmr_classif,
            X,
            y,
            warm=True,
            **options,
        )
    if columns <= 100:
        selector = MRMR(
            method="MIQ", max_features=min(TOP, columns - 1), regression=task == "regression"
        )
        peers["feature-engine"] = seconds(selector.fit, X, y)
    return result | {name: f"{time:.3g} s ({time / ours:,.1f}x)" for name, time in peers.items()}


if __name__ == "__main__":
    for task in ("classification", "regression"):
        results = {f"{n:,} x {p:,}": compare(*correlated(n, p, task), task) for n, p in SHAPES}
        results["25,000 x 500, 4 factors"] = compare(*correlated(25_000, 500, task, 4), task)
        if task == "classification":
            satlog = tfs.datasets.load("satlog")
            results["Satlog"] = compare(
                satlog.X.astype(float), pd.Series(satlog.y.factorize()[0]), task
            )
        print(task, pd.DataFrame(results).fillna("not run").to_string(), sep="\n", flush=True)
    cold = seconds(subprocess.run, [sys.executable, "-c", CARS], check=True, repeats=3, warm=True)
    print(f"A new process ranks the cars in {cold:.2f} s.")
