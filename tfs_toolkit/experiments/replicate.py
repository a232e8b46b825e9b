"""Runs the paper's experiments, and keeps each finished split so that a run can resume."""

import hashlib
import json
import platform
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count

from tfs_toolkit import __version__, datasets
from tfs_toolkit.experiments import baselines
from tfs_toolkit.experiments.experiment import Experiment, set_up
from tfs_toolkit.experiments.judges import JUDGES
from tfs_toolkit.experiments.methods import METHODS, Method, half_cost, ours
from tfs_toolkit.experiments.replication import PAPER, Replication
from tfs_toolkit.focused.selector import TargetFocusedSelector
from tfs_toolkit.jobs import run_jobs
from tfs_toolkit.saving import written_whole
from tfs_toolkit.tables.messages import listing, show
from tfs_toolkit.tables.table import as_list

_LIBRARIES = ["fastcan", "numba", "numpy", "pandas", "scikit-learn", "scipy", "tensorflow"]


@dataclass(frozen=True)
class Settings:
    max_features: int = 30
    splits: int = 10  # five folds, drawn twice
    most_rows: int | None = None
    trees: int = 1000
    seed: int = 0


QUICK = Settings(max_features=10, splits=2, most_rows=4000, trees=100)


def replicate(
    names: Any = None,
    *,
    quick: bool = False,
    n_jobs: int | None = -1,
    progress: bool = True,
    random_state: int = 0,
) -> Replication:
    """Repeat the paper's experiments, with our default and fastcan beside its methods.

    Finished splits are kept under `datasets.cache_folder()`, and reused for as long as the data,
    the settings, the code and the libraries are the same.

    Parameters
    ----------
    names : str or list of str, optional
        By default all of "breast_cancer", "satlog", "nhanes_diabetes",
        "nhanes_diabetes_screening" and "nhanes_heart".
    quick : bool
        A rehearsal: 2 splits of at most 4,000 rows, 10 features, and 100 extra trees.
    n_jobs : int, optional
        How many splits run at once, through joblib. By default, one for each core.
    progress : bool
    random_state : int

    Returns
    -------
    Replication
    """
    wanted = as_list(names) or list(PAPER)
    for name in set(wanted) - set(PAPER):
        raise ValueError(f"The paper has no experiment {show(name)}, only {listing(PAPER)}.")
    settings = replace(QUICK if quick else Settings(), seed=int(random_state))
    tables = {name: datasets.load(name) for name in PAPER if name in wanted}
    versions = {name: version(name) for name in _LIBRARIES}
    versions |= {"python": platform.python_version(), "tfs_toolkit": __version__}

    code = _code_hash()
    hashes, folders, experiments = {}, {}, {}
    for name, data in tables.items():
        hashes[name] = data_hash(data)
        identity = json.dumps([hashes[name], asdict(settings), versions, code])
        folders[name] = datasets.cache_folder() / "runs" / f"{name}-{_digest(identity.encode())}"
        experiments[name] = experiment_on(data, settings)

    files = {(n, s): folders[n] / f"{s}.parquet" for n in tables for s in range(settings.splits)}
    to_do = [key for key in reversed(files) if _read(files[key]) is None]  # the long ones first
    judging = (list(JUDGES), settings.max_features)
    jobs = [(experiments[n], s, methods_for(tables[n], settings), *judging) for n, s in to_do]

    def keep(job: int, runs: pd.DataFrame) -> None:  # here, since a worker may have another disk
        _keep(files[to_do[job]], runs)

    # Each process holds its own copy of a table, so memory sets the limit before the cores do.
    workers = min(cpu_count(), 4, max(len(jobs), 1)) if n_jobs == -1 else n_jobs
    run_jobs(Experiment.run, jobs, workers, progress, "Replicating", keep)

    largest = max(tables, key=lambda name: tables[name].X.size)
    if _read(timed := folders[largest] / "timing.parquet") is None:
        _keep(timed, running_times(experiments[largest], settings))
    runs = [pd.read_parquet(file).assign(dataset=name) for (name, _), file in files.items()]
    flags = ["--quick"] * quick + [f"--seed {settings.seed}"] * bool(settings.seed)
    record = {
        "command": " ".join(["tfs replicate", *(tables if as_list(names) else []), *flags]),
        "settings": asdict(settings),
        "versions": versions,
        "cores": cpu_count(),
        "datasets": {
            name: _describe(data) | {"hash": hashes[name]} for name, data in tables.items()
        },
        "timed_on": largest,
    }
    return Replication(pd.concat(runs, ignore_index=True), pd.read_parquet(timed), record)


def experiment_on(data: datasets.Dataset, settings: Settings) -> Experiment:
    X, y = data.X, data.y
    if settings.most_rows is not None and len(y) > settings.most_rows:
        X = X.sample(settings.most_rows, random_state=settings.seed)
        y = y.loc[X.index]
    prices = {"costs": data.costs, "panels": data.panels}
    repeats = -(-settings.splits // 5)
    return set_up(X, y, data.focus, cv=5, repeats=repeats, random_state=settings.seed, **prices)


def methods_for(data: datasets.Dataset, settings: Settings) -> dict[str, Method]:
    """The methods of `compare`, and where features have prices, two that heed them."""
    methods = METHODS | {"extra_trees": partial(baselines.extra_trees, trees=settings.trees)}
    if data.costs.nunique() > 1:
        thrifty = TargetFocusedSelector(costs=data.costs, panels=data.panels)
        methods["with_costs"] = partial(ours, selector=thrifty)
        methods["half_cost"] = partial(half_cost, selector=thrifty)
    return methods


def running_times(experiment: Experiment, settings: Settings) -> pd.DataFrame:
    """Seconds for a warm `fit` on random parts of a table, with all its rows or all its columns."""
    rng, rows = np.random.default_rng(settings.seed), []
    orders = [rng.permutation(size) for size in experiment.X.shape]
    makers: dict[str, Any] = {
        "default": TargetFocusedSelector,
        "paper": TargetFocusedSelector.paper,
    }
    for axis, varied in enumerate(["rows", "columns"]):
        for parts in (8, 4, 2, 1):
            kept: list[Any] = [slice(None), slice(None)]
            kept[axis] = np.sort(orders[axis][: len(orders[axis]) // parts])
            X, y = experiment.X.iloc[kept[0], kept[1]], experiment.y[kept[0]]
            for method, make in makers.items():
                size = min(settings.max_features, experiment.X.shape[1] // 8)
                selector = make(experiment.focus, max_features=size, cv=None, progress=False)
                seconds = min(_seconds(partial(selector.fit, X, y)) for _ in range(3))
                rows.append((method, varied, *X.shape, size, seconds))
    return pd.DataFrame(rows, columns=["method", "varied", "rows", "columns", "picks", "seconds"])


def data_hash(data: datasets.Dataset) -> str:
    """Changes with any cell, name, type, order of levels, price or panel."""
    frame = data.X.assign(**{str(data.y.name): data.y})
    kinds = [list(map(str, getattr(dtype, "categories", []))) for dtype in data.X.dtypes]
    ordered = [getattr(dtype, "ordered", None) for dtype in data.X.dtypes]
    about = [
        list(frame),
        kinds,
        ordered,
        data.focus,
        data.costs.astype(float).tolist(),
        data.panels,
    ]
    cells = pd.util.hash_pandas_object(frame, index=False).to_numpy().astype("<u8")
    return _digest(json.dumps(about).encode() + cells.tobytes())


def _code_hash() -> str:
    package = Path(__file__).parents[1]
    parts = ("tables", "bayes", "focused", "information", "experiments")
    sources = sorted(file for part in parts for file in (package / part).glob("*.py"))
    reporting = ("claims", "comparison", "replication")  # these only read the runs
    return _digest(b"".join(file.read_bytes() for file in sources if file.stem not in reporting))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _describe(data: datasets.Dataset) -> dict[str, Any]:
    return {
        "rows": len(data.X),
        "features": data.X.shape[1],
        "classes": data.y.nunique(),
        "focus": data.focus,
        "focus_rows": int((data.y == data.focus).sum()),
        "missing": float(data.X.isna().to_numpy().mean()),
        "notes": list(data.notes),
    }


def _seconds(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _keep(file: Path, frame: pd.DataFrame) -> None:
    with written_whole(file) as draft:
        frame.to_parquet(draft)


def _read(file: Path) -> pd.DataFrame | None:
    """A kept run, or None if it is absent or damaged."""
    try:
        return pd.read_parquet(file)
    except (OSError, ValueError):
        return None
