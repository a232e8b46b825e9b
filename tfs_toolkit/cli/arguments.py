"""The options of `tfs`, and its help."""

import argparse
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import tfs_toolkit as tfs

_EXAMPLES = {
    "select": [
        "satlog --max-features 5 --chart satlog.png",
        "visits.xlsx --target diagnosis --focus relapse --groups patient --report out.html",
        "visits.csv --target diagnosis --threshold sensitivity=0.9 --save model.json",
    ],
    "predict": ["model.json new.csv --keep patient > risks.csv"],
    "validate": ["model.json later.csv --by sex --report validation.html"],
    "rank": ["cars", "visits.csv --target diagnosis --exclude notes --format csv > ranks.csv"],
    "replicate": ["satlog --quick --out results"],
    "fetch": ["nhanes"],
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"tfs: {message}. See {self.prog} --help.\n")


def _examples(*commands: str) -> str:
    lines = [f"  tfs {command} {rest}" for command in commands for rest in _EXAMPLES[command]]
    return "\n".join(["examples:", *lines])


def _count(text: str) -> int | str:
    if text != "auto" and not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"must be a whole number from 1, or auto, not {text!r}")
    return text if text == "auto" else int(text)


def _threshold(text: str) -> Any:
    kind, _, number = text.rpartition("=")
    with suppress(ValueError):
        if kind in ("", "sensitivity", "specificity") and 0 <= float(number) <= 1:
            return {kind: float(number)} if kind else float(number)
    if text not in ("f1", "argmax"):
        forms = "a risk from 0 to 1, sensitivity=0.9, specificity=0.9, f1 or argmax"
        raise argparse.ArgumentTypeError(f"must be {forms}, not {text!r}")
    return text


def _out_file(text: str, endings: Sequence[str] = ()) -> Path:
    """The ending is checked, so that a slip cannot overwrite a table."""
    if Path(text).suffix.lower() not in (endings := endings or tfs.charts.FORMATS):
        raise argparse.ArgumentTypeError(f"must end in one of {', '.join(endings)}")
    return Path(text)


_PAGE = partial(_out_file, endings=[".html"])


def _rows() -> _Parser:
    """For commands that need the outcome."""
    options = _Parser(add_help=False)
    add: Callable[..., object] = options.add_argument
    add("--target", metavar="COLUMN", help="the column to predict (a dataset brings its own)")
    add("--groups", metavar="COLUMN", help="rows that belong together, such as a patient's")
    add("--weights", metavar="COLUMN", help="relative weights, such as a survey's")
    add("--counts", metavar="COLUMN", help="in a frequency table, the cases in each row")
    add("--seed", metavar="N", type=int, default=0, help="default: 0")
    add("--format", choices=["table", "csv", "json"], default="table", help="default: table")
    add("--chart", metavar="OUT", type=_out_file, help="write a chart: .png, .svg, .pdf or .html")
    add("--report", metavar="OUT.html", type=_PAGE, help="validate, and write a page to share")
    add(
        "--all-levels",
        action="store_true",
        help="in what is written, name a category's many levels",
    )
    return options


def _search() -> _Parser:
    """For commands that pick or rank."""
    options = _Parser(add_help=False)
    add: Callable[..., object] = options.add_argument
    add(
        "--max-features",
        metavar="N",
        type=_count,
        help="how many to pick, or auto to stop when the evidence runs out",
    )
    for flag, name, what in [
        ("--exclude", "COLUMN", "a column to leave out"),
        ("--require", "COLUMN", "a column to pick first"),
        ("--categorical", "COLUMN", "a column whose numbers stand for categories"),
        ("--missing-value", "CODE", "a code, such as 999, that means missing"),
    ]:
        add(flag, metavar=name, action="append", default=[], help=f"{what} (may be repeated)")
    add(
        "--task",
        choices=["auto", "regression", "classification"],
        default="auto",
        help="auto takes labels, and a few whole numbers, for classes",
    )
    return options


def _file() -> _Parser:
    options = _Parser(add_help=False)
    options.add_argument(
        "file",
        metavar="FILE",
        help="a CSV, Excel, Parquet, Stata, SPSS or SAS file, or a name such as satlog",
    )
    add: Callable[..., object] = options.add_argument_group(
        "reading the file (a message says when one is needed)"
    ).add_argument
    add("--sheet", metavar="NAME", help="a workbook's sheet, by name or by position from 1")
    add("--header-row", metavar="N", help="the row of names, from 1; several, as 1,2,3; or 0")
    add("--last-row", metavar="N", type=int, help="the last row of data, above any totals or notes")
    add("--separator", metavar="MARK", help="between cells: one character, tab or space")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", help="such as cp1252, if the file is not Unicode")
    add("--as-typed", metavar="COLUMN", action="append", help="keep it as text (may be repeated)")
    add(
        "--missing-marker",
        dest="missing_markers",
        metavar="TEXT",
        action="append",
        help="marks a missing cell, in place of NA, NULL and the like (may be repeated)",
    )
    return options


def parser() -> argparse.ArgumentParser:
    as_typed = argparse.RawDescriptionHelpFormatter
    top = _Parser(
        prog="tfs",
        description="Find the few columns of a table that tell most about an outcome.",
        epilog=_examples("select", "predict", "rank"),
        formatter_class=as_typed,
    )
    top.add_argument("--version", action="version", version=tfs.__version__)
    commands = top.add_subparsers(required=True, dest="command")

    def command(name: str, about: str, *parents: _Parser) -> Callable[..., object]:
        return commands.add_parser(
            name,
            parents=parents,
            help=about,
            description=about,
            epilog=_examples(name),
            formatter_class=as_typed,
        ).add_argument

    about = "Pick the features that tell most about one class, or about a measurement."
    add = command("select", about, _file(), _rows(), _search())
    add("--focus", metavar="LABEL", help="the class of interest (default: the rarest)")
    add("--paper", action="store_true", help="use the paper's method, and not our default")
    add("--device", choices=["auto", "cpu", "gpu"], default="auto", help="where to fit")
    add(
        "--threshold",
        metavar="RULE",
        type=_threshold,
        help="a risk such as 0.2, or sensitivity=0.9",
    )
    add("--costs", metavar="FILE", help="a table of columns and their prices, or a dataset's name")
    priced = "one column's price (may be repeated). Others cost 1"
    add("--cost", metavar="COLUMN=PRICE", action="append", default=[], help=priced)
    add("--budget", metavar="N", type=float, help="the most that the picks may cost")
    saved = partial(_out_file, endings=[".json"])
    add("--save", metavar="OUT.json", type=saved, help="write the model, for predict and validate")
    add("--card", metavar="OUT.html", type=_PAGE, help="write a card of points")
    add("--calculator", metavar="OUT.html", type=_PAGE, help="write a page that computes the risk")

    model = _Parser(add_help=False)
    model.add_argument("model", metavar="MODEL", help="a file that select --save wrote")
    add = command(
        "predict", "Print a saved model's prediction for each row, as CSV.", model, _file()
    )
    copied = "a column to copy out, such as an identifier (may be repeated)"
    add("--keep", metavar="COLUMN", action="append", default=[], help=copied)

    about = "Test a saved model on other rows, without fitting it again."
    add = command("validate", about, model, _file(), _rows())
    for flag, what in [("--by", "subgroups"), ("--against", "an existing score to compare with")]:
        add(flag, metavar="COLUMN", action="append", default=[], help=f"{what} (may be repeated)")

    about = "Rank every feature by minimum redundancy and maximum relevance."
    add = command("rank", about, _file(), _rows(), _search())
    add("--criterion", choices=["miq", "mid"], default="miq", help="quotient or difference")
    add("--use-missing", action="store_true", help="give missing values a bin of their own")

    about = "Repeat the paper's experiments, and check its claims. An interrupted run resumes."
    add = command("replicate", about)
    add("names", metavar="NAME", nargs="*", help="a dataset, such as satlog (default: all five)")
    add("--readings", action="store_true", help="also run 48 readings of the paper's text")
    add("--quick", action="store_true", help="rehearse on few rows, splits and features")
    add("--out", metavar="FOLDER", type=Path, help="write the tables and figures there")
    add("--jobs", metavar="N", type=int, default=-1, help="splits at once (default: one a core)")
    add("--seed", metavar="N", type=int, default=0, help="default: 0")

    about = "Download and build the NHANES tables, and print their paths."
    add = command("fetch", about)
    add("what", choices=["nhanes"])
    return top
