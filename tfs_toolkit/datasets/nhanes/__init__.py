"""The paper's two NHANES tasks, built from CDC's files once and then read from the cache."""

import sys
from hashlib import sha256
from pathlib import Path

from tqdm import tqdm

from tfs_toolkit.datasets.cache import cache_folder
from tfs_toolkit.datasets.dataset import Dataset, read
from tfs_toolkit.datasets.nhanes import catalogue, download, recipe

NAMES = tuple(recipe.TASKS)


def load(name: str) -> Dataset:
    """The table from the cache, which is filled first if it lacks a sound copy."""
    path = _cached(name)
    if path.exists():
        try:
            return read(path)
        except ValueError:
            print(f"{path} is damaged, so it will be built again.", file=sys.stderr)
    files = download.obtain(catalogue.sources(name))
    progress = tqdm(files.items(), desc=f"Building {name}", unit="file")
    data = recipe.build(recipe.TASKS[name], progress, catalogue.variables())
    for note in data.notes:
        print(note, file=sys.stderr)
    return read(data.save(path))


def fetch_nhanes() -> dict[str, Path]:
    """Download and build whichever of the three NHANES tables the cache lacks.

    Returns
    -------
    dict
        The Parquet file of each table, by name. `load` opens these on any machine.
    """
    if unbuilt := [name for name in NAMES if not _cached(name).exists()]:
        download.obtain(catalogue.sources(*unbuilt))  # at once, so as to announce the whole size
    for name in NAMES:
        load(name)
    return {name: _cached(name) for name in NAMES}


def _cached(name: str) -> Path:
    """Each recipe has its own folder, so a table built by an older one is never served."""
    parts = ("files.csv", "variables.csv", "catalogue.py", "recipe.py", "xpt.py")
    identity = sha256(b"".join((catalogue.FOLDER / part).read_bytes() for part in parts))
    return cache_folder() / "nhanes" / f"recipe-{identity.hexdigest()[:8]}" / f"{name}.parquet"
