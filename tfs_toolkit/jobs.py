"""Independent jobs, run through joblib: in turn, on several cores, or on a Dask cluster."""

import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs, parallel_config

from tfs_toolkit.progress import progress_bar


@dataclass
class _Parcel:
    """Data that many jobs need. Dask sends an argument only once if it looks larger than 1 kB."""

    content: Any

    def __sizeof__(self) -> int:
        return 10_000  # told the true size, Dask would keep jobs waiting where the data landed


def run_jobs(
    work: Callable[..., Any],
    jobs: list[tuple],
    n_jobs: int | None,
    progress: bool,
    what: str,
    keep: Callable[[int, Any], None] | None = None,
) -> list[Any]:
    """`work(*job)` for each job, in order. A job's first item is its data, which jobs may share.

    `keep` gets each job's number and result as soon as it ends, in this process.
    """
    parcels = {id(data): _Parcel(data) for data, *_ in jobs}
    calls = [
        delayed(partial(_run, number, work, arguments))(parcels[id(data)])
        for number, (data, *arguments) in enumerate(jobs)
    ]
    parallel = Parallel(
        n_jobs, return_as="generator_unordered", pre_dispatch="n_jobs", batch_size=1
    )
    results = [None] * len(jobs)
    with warnings.catch_warnings():
        # joblib takes a worker that has loaded TensorFlow for a leaking one, and replaces it.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        ended = progress_bar(parallel(calls), what, progress, total=len(jobs), unit=" splits")
        for number, result in ended:
            results[number] = result
            if keep is not None:
                keep(number, result)
    return results


def _run(
    number: int, work: Callable[..., Any], arguments: list, parcel: _Parcel
) -> tuple[int, Any]:
    # On a Dask worker, scikit-learn's own loops would send the rows round the cluster again.
    spread = effective_n_jobs(None) > 1
    with parallel_config(backend="threading") if spread else nullcontext():
        return number, work(parcel.content, *arguments)
