"""From the options of `tfs select` or `tfs rank` to a fitted selector."""

import argparse
from operator import attrgetter
from pathlib import Path
from typing import Any

import pandas as pd

import tfs_toolkit as tfs
from tfs_toolkit.cli.table import Source, dataset_called, read_source
from tfs_toolkit.recipes import selector_recipes
from tfs_toolkit.tables.codes import is_missing
from tfs_toolkit.tables.files import read_table
from tfs_toolkit.tables.files.reading import named
from tfs_toolkit.tables.messages import show
from tfs_toolkit.tables.target import is_measurement


def fit(options: argparse.Namespace) -> tuple[Any, Any, dict[str, Any]]:
    """The fitted selector, the one to cross-validate, and the rows."""
    source = read_source(options)
    rows = source.rows(options)
    if options.command == "rank":
        method = "rank"
        own = {name: vars(options)[name] for name in ("task", "criterion", "use_missing")}
    else:
        method, own = _method(options, source, rows["y"])
        own |= {"budget": options.budget, **_prices(options, source, list(rows["X"]))}
    recipes = selector_recipes(
        method,
        max(rows["X"].shape[1], 1),
        max_features=options.max_features,
        required=source.columns(options.require, "require"),
        categorical=source.columns(options.categorical, "categorical"),
        missing_values=options.missing_value or None,
        random_state=options.seed,
        **own,
    )
    selector, validated = (attrgetter(maker)(tfs)(**arguments) for maker, arguments in recipes)
    return selector.fit(**rows), validated, rows


def _method(options: argparse.Namespace, source: Source, y: pd.Series) -> tuple[str, dict]:
    """Which selector `tfs select` means, and the options that only it takes."""
    focus = options.focus
    if focus is None and source.dataset and y.name == source.dataset.y.name:
        focus = source.dataset.focus
    if not is_measurement(y[~is_missing(y, options.missing_value)], options.task, focus):
        own = {"focus": _label(focus, y), "device": options.device, "threshold": options.threshold}
        return "paper" if options.paper else "select", own
    if options.focus or options.paper or options.threshold is not None or options.device == "gpu":
        raise ValueError(
            "The target is taken for a measurement, which has no --focus, --threshold, --paper or "
            "GPU. If it holds classes, pass --task classification."
        )
    return "regress", {}


def _prices(options: argparse.Namespace, source: Source, columns: list[Any]) -> dict[str, Any]:
    """The selector's costs and panels. A table of prices may list columns that are not in use."""
    costs, panels = dict.fromkeys(columns, 1), None
    if options.costs and (data := dataset_called(options.costs)):
        costs = data.costs.to_dict()
        panels = {
            name: [c for c in panel if c in columns] for name, panel in (data.panels or {}).items()
        }
    elif options.costs:
        table = read_table(options.costs)
        if table.shape[1] != 2 or table.iloc[:, 0].duplicated().any():
            raise ValueError(
                "--costs needs a header, and a line for each column: its name and price."
            )
        costs = {named(name, columns): price for name, price in table.to_numpy().tolist()}
    elif not options.cost:
        return {}
    for entry in options.cost:
        name, equals, price = entry.rpartition("=")
        if not equals:
            raise ValueError(f"Write --cost as COLUMN=PRICE, unlike {show(entry)}.")
        costs |= dict.fromkeys(source.columns(name, "cost"), price)
    return {"costs": costs, "panels": panels or None}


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
