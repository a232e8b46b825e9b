"""From the options of `tfs select` or `tfs rank` to a fitted selector."""

import argparse
import sys
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet

import tfs_toolkit as tfs
from tfs_toolkit.datasets.dataset import KEY
from tfs_toolkit.recipes import selector_recipes
from tfs_toolkit.tables.files import read_table
from tfs_toolkit.tables.files.reading import named
from tfs_toolkit.tables.messages import listing, row_numbers
from tfs_toolkit.tables.table import as_list, positions


def _is_saved_dataset(path: Path) -> bool:
    with suppress(pyarrow.ArrowException, OSError):  # read_table says what is wrong
        return path.is_file() and KEY in (pyarrow.parquet.read_schema(path).metadata or {})
    return False


def _read(options: argparse.Namespace) -> tuple[pd.DataFrame, Any, Any]:
    """The table, and the target and focus if it brings its own."""
    path = Path(options.file).expanduser()
    saved = _is_saved_dataset(path)
    if saved or (options.file in tfs.datasets.NAMES and not path.is_file()):
        data = tfs.datasets.load(path if saved else options.file)
        for note in data.notes:
            print(f"Note: {note}", file=sys.stderr)
        options.labels = data.labels
        return pd.concat([data.X, data.y], axis=1), data.y.name, data.focus
    if not path.exists():
        known = ", ".join(tfs.datasets.NAMES)
        raise ValueError(f"{options.file} is neither a file nor one of the datasets: {known}.")
    how = ("sheet", "last_row", "separator", "decimal", "encoding", "as_typed", "missing_markers")
    given = {name: vars(options)[name] for name in (*how, "target")}
    header_row = options.header_row and row_numbers(options.header_row)
    return read_table(path, header_row=header_row, **given), None, None


def _columns(frame: pd.DataFrame, options: argparse.Namespace, option: str) -> list[Any]:
    """The columns that an option names, in whatever case."""
    labels = list(frame)
    typed = as_list(vars(options).get(option))
    wanted = [name if (label := named(name, labels)) is None else label for name in typed]
    return [labels[j] for j in positions(labels, wanted, f"--{option}")]


def fit(options: argparse.Namespace) -> tuple[Any, Any, dict[str, Any]]:
    """The fitted selector, the one to cross-validate, and the rows."""
    frame, own_target, focus = _read(options)
    [target] = _columns(frame, options, "target") or [own_target]
    if target is None:
        raise ValueError(f"Name the column to predict with --target: {listing(frame, 12)}.")
    if target != own_target:
        focus = None
    roles = {"sample_weight": "weights", "groups": "groups", "counts": "counts"}
    per_row = {
        name: label for name, flag in roles.items() for label in _columns(frame, options, flag)
    }
    if len({target, *per_row.values()}) <= len(per_row):
        raise ValueError("The target, --groups, --weights and --counts cannot share a column.")
    X = frame.drop(columns=[target, *per_row.values(), *_columns(frame, options, "exclude")])
    y = frame[target]
    rows = {"X": X, "y": y} | {name: frame[label] for name, label in per_row.items()}
    if options.command == "rank":
        method = "rank"
        own = {name: vars(options)[name] for name in ("task", "criterion", "use_missing")}
    else:
        method = "paper" if options.paper else "select"
        own = {"focus": _label(options.focus or focus, y), "device": options.device}
    recipes = selector_recipes(
        method,
        max(X.shape[1], 1),
        max_features=options.max_features,
        required=_columns(frame, options, "require"),
        categorical=_columns(frame, options, "categorical"),
        missing_values=options.missing_value or None,
        random_state=options.seed,
        **own,
    )
    selector, validated = (attrgetter(maker)(tfs)(**arguments) for maker, arguments in recipes)
    return selector.fit(**rows), validated, rows


def _label(typed: Any, y: pd.Series) -> Any:
    """The class that was typed as text, whatever the labels are."""
    if typed is None or typed in set(y.dropna()):
        return typed
    spellings = {str(label).removesuffix(".0").casefold(): label for label in y.dropna().unique()}
    return spellings.get(str(typed).casefold(), typed)


def report(
    options: argparse.Namespace, selector: Any, validated: Any, rows: dict[str, Any]
) -> str | None:
    """Cross-validate, and write the page. Returns the reason if it had to go without that."""
    evaluation, refusal = None, None
    about = {"File": Path(options.file).name, "Excluded": ", ".join(options.exclude) or "None"}
    try:
        evaluation = tfs.evaluate(validated, **rows, random_state=options.seed)
    except ValueError as error:
        about["Not cross-validated"] = refusal = str(error)
    tfs.write_report(
        options.report, selector, evaluation, about=about, all_levels=options.all_levels
    )
    return refusal
