"""The `tfs` command."""

import argparse
import io
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tfs_toolkit as tfs


def _count(text: str) -> int | str:
    if text != "auto" and not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"must be a whole number from 1, or auto, not {text!r}")
    return text if text == "auto" else int(text)


def _chart_file(text: str) -> Path:
    if Path(text).suffix.lower() not in tfs.charts.FORMATS:
        raise argparse.ArgumentTypeError(f"must end in one of {', '.join(tfs.charts.FORMATS)}")
    return Path(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tfs", description="Feature selection for one class.")
    parser.add_argument("--version", action="version", version=tfs.__version__)
    about = "Pick the features that tell most about one class."
    select = parser.add_subparsers(required=True, dest="command").add_parser(
        "select", help=about, description=about
    )
    add = select.add_argument
    add("file", metavar="FILE", help="a CSV file, or a dataset: breast_cancer or satlog")
    add("--target", metavar="COLUMN", help="the column of class labels (a dataset brings its own)")
    add("--focus", metavar="LABEL", help="the class of interest (default: the rarest)")
    add("--max-features", metavar="N", type=_count, help="default: until the evidence runs out")
    add("--groups", metavar="COLUMN", help="a column, such as a patient's, that no split divides")
    for flag, name, what in [
        ("--exclude", "COLUMN", "a column to leave out"),
        ("--require", "COLUMN", "a column to pick first"),
        ("--categorical", "COLUMN", "a column whose numbers stand for categories"),
        ("--missing-value", "CODE", "a code, such as 999, that means missing"),
    ]:
        add(flag, metavar=name, action="append", default=[], help=f"{what} (may be repeated)")
    add("--paper", action="store_true", help="use the method as published")
    add("--seed", metavar="N", type=int, default=0, help="default: 0")
    add("--device", choices=["auto", "cpu", "gpu"], default="auto")
    add("--format", choices=["table", "csv", "json"], default="table")
    add("--chart", metavar="OUT", type=_chart_file, help="write the path as .png, .svg or .pdf")
    add("--encoding", default="utf-8-sig", help="the file's encoding (default: UTF-8)")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, if ambiguous")
    return parser


def _select(options: argparse.Namespace) -> Any:
    # These load pandas, which --help should not wait for.
    from tfs_toolkit.tables.files import read_csv
    from tfs_toolkit.tables.table import positions

    focus, target = options.focus, options.target
    if Path(options.file).exists() and not Path(options.file).is_dir():
        if target is None:
            raise ValueError("Name the column of class labels with --target.")
        frame = read_csv(options.file, target, options.encoding, options.decimal)
    elif options.file in tfs.datasets.NAMES:
        data = tfs.datasets.load(options.file)
        frame = data.X.join(data.y)
        if target in (None, data.y.name):
            target, focus = data.y.name, focus or data.focus
    else:
        known = ", ".join(tfs.datasets.NAMES)
        raise ValueError(f"{options.file} is neither a file nor one of the datasets: {known}.")

    groups = [] if options.groups is None else [options.groups]
    for flag, names in {
        "--target": [target],
        "--groups": groups,
        "--exclude": options.exclude,
    }.items():
        positions(list(frame), names, flag)
    y = frame[target].mask(frame[target].map(str).isin(options.missing_value))
    spellings = {str(label).casefold(): label for label in y.dropna().unique()}
    if focus is not None and focus not in set(y.dropna()):
        focus = spellings.get(focus.casefold(), focus)

    make = tfs.TargetFocusedSelector.paper if options.paper else tfs.TargetFocusedSelector
    selector = make(
        focus,
        required=options.require,
        categorical=options.categorical,
        missing_values=options.missing_value,
        device=options.device,
        progress=sys.stderr.isatty(),
        random_state=options.seed,
    )
    if options.max_features:
        selector.set_params(max_features=options.max_features)
    X = frame.drop(columns=[target, *groups, *options.exclude])
    return selector.fit(X, y, groups=frame[options.groups] if groups else None)


def _print(selector: Any, style: str) -> None:
    path = selector.path_.reset_index()
    if style == "table":
        print(selector.summary())
    elif style == "json":
        result = {
            "focus": selector.focus_,
            "focus_count": selector.focus_count_,
            "selected": selector.selected_,
            "stop_reason": selector.stop_reason_,
            "device": selector.device_,
            "notes": selector.notes_,
            "path": json.loads(path.to_json(orient="records", double_precision=6)),
        }
        print(json.dumps(result, indent=2))
    else:
        # A leading apostrophe stops a spreadsheet from running a label as a formula.
        path["feature"] = [f"'{name}" if name[0] in "=+-@" else name for name in path["feature"]]
        print(path.to_csv(index=False, float_format="%.6g", lineterminator="\n"), end="")
        print(selector.summary(table=False), file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        selector = _select(options)
        _print(selector, options.format)
        if options.chart:
            tfs.charts.save(selector.chart(), options.chart)
            sys.stdout.flush()
            print(f"Chart written to {options.chart}", file=sys.stderr)
    except (ValueError, OSError) as error:
        print(f"tfs: {error}", file=sys.stderr)
        return 1
    return 0
