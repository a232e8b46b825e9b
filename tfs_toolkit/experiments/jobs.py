"""Independent jobs, run through joblib."""

import warnings
from typing import Any

from joblib import Parallel
from tqdm import tqdm

from tfs_toolkit.focused.path import PROGRESS_DELAY


def run_jobs(jobs: list[Any], n_jobs: int | None, progress: bool, what: str) -> list[Any]:
    """The results of `joblib.delayed` calls, in order."""
    with warnings.catch_warnings():
        # joblib takes a worker that has loaded TensorFlow for a leaking one, and replaces it.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        results = Parallel(n_jobs, return_as="generator", pre_dispatch="n_jobs")(jobs)
        options: dict[str, Any] = {"unit": " splits", "leave": False, "delay": PROGRESS_DELAY}
        return list(tqdm(results, what, len(jobs), disable=not progress, **options))
