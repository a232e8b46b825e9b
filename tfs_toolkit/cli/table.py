"""The table that a command names, and the columns that its options name."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow.parquet

import tfs_toolkit as tfs
from tfs_toolkit.datasets.dataset import KEY, Dataset
from tfs_toolkit.tables.files import read_table
from tfs_toolkit.tables.files.reading import named
from tfs_toolkit.tables.messages import listing, row_numbers
from tfs_toolkit.tables.table import as_list, positions


class Source(NamedTuple):
    frame: pd.DataFrame  # with the target, and any columns of a survey's design
    dataset: Dataset | None

    def columns(self, typed: Any, option: str) -> list[Any]:
        """The columns that an option names, in whatever case."""
        labels = list(self.frame)
        wanted = [
            name if (label := named(name, labels)) is None else label for name in as_list(typed)
        ]
        return [labels[j] for j in positions(labels, wanted, f"--{option}")]

    def rows(self, options: argparse.Namespace, usual_target: Any = None) -> dict[str, Any]:
        """X, y, and any groups, weights and counts."""
        own = self.dataset.y.name if self.dataset else named(str(usual_target), self.frame)
        [target] = self.columns(options.target, "target") or [own]
        if target is None:
            raise ValueError(
                f"Name the column to predict with --target: {listing(self.frame, 12)}."
            )
        roles = {"sample_weight": "weights", "groups": "groups", "counts": "counts"}
        per_row = {"y": target} | {
            name: label
            for name, flag in roles.items()
            for label in self.columns(vars(options)[flag], flag)
        }
        if len(set(per_row.values())) < len(per_row):
            raise ValueError("The target, --groups, --weights and --counts cannot share a column.")
        left_out = [*per_row.values(), *self.columns(vars(options).get("exclude"), "exclude")]
        if self.dataset:  # its design is no feature
            left_out += self.frame.columns[self.dataset.X.shape[1] + 1 :].tolist()
        X = self.frame.drop(columns=left_out)
        return {"X": X} | {name: self.frame[label] for name, label in per_row.items()}


def read_source(options: argparse.Namespace) -> Source:
    if data := dataset_called(options.file):
        for note in data.notes:
            print(f"Note: {note}", file=sys.stderr)
        frame = pd.concat([data.X, data.y, data.design], axis=1)
        frame = frame.loc[:, ~frame.columns.duplicated()]
        frame.attrs = data.X.attrs
        return Source(frame, data)
    if not (path := Path(options.file).expanduser()).exists():
        known = ", ".join(tfs.datasets.NAMES)
        raise ValueError(f"{options.file} is neither a file nor one of the datasets: {known}.")
    how = ("sheet", "last_row", "separator", "decimal", "encoding", "as_typed", "missing_markers")
    given = {name: vars(options).get(name) for name in (*how, "target")}
    header_row = options.header_row and row_numbers(options.header_row)
    return Source(read_table(path, header_row=header_row, **given), None)


def dataset_called(name: str) -> Dataset | None:
    """One of ours, or a file that `Dataset.save` wrote."""
    path = Path(name).expanduser()
    if not path.is_file():
        return tfs.datasets.load(name) if name in tfs.datasets.NAMES else None
    is_saved = False
    with suppress(pyarrow.ArrowException, OSError):  # read_table says what is wrong
        is_saved = KEY in (pyarrow.parquet.read_schema(path).metadata or {})
    return tfs.datasets.load(path) if is_saved else None
