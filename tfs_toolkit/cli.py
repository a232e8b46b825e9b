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
    shared = argparse.ArgumentParser(add_help=False)
    add = shared.add_argument
    add("file", metavar="FILE", help="a CSV file, a saved dataset, or a name such as satlog")
    add("--target", metavar="COLUMN", help="the column to predict (a dataset brings its own)")
    add("--max-features", metavar="N", type=_count, help="a number, or auto")
    for flag, name, what in [
        ("--exclude", "COLUMN", "a column to leave out"),
        ("--require", "COLUMN", "a column to pick first"),
        ("--categorical", "COLUMN", "a column whose numbers stand for categories"),
        ("--missing-value", "CODE", "a code, such as 999, that means missing"),
    ]:
        add(flag, metavar=name, action="append", default=[], help=f"{what} (may be repeated)")
    add("--weights", metavar="COLUMN", help="a column of row weights")
    add("--seed", metavar="N", type=int, default=0, help="default: 0")
    add("--format", choices=["table", "csv", "json"], default="table")
    add("--chart", metavar="OUT", type=_chart_file, help="write a chart as .png, .svg or .pdf")
    add("--encoding", default="utf-8-sig", help="the file's encoding (default: UTF-8)")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, if ambiguous")

    parser = argparse.ArgumentParser(prog="tfs", description="Feature selection.")
    parser.add_argument("--version", action="version", version=tfs.__version__)
    commands = parser.add_subparsers(required=True, dest="command")

    about = "Pick the features that tell most about one class, until the evidence runs out."
    add = commands.add_parser(
        "select", parents=[shared], help=about, description=about
    ).add_argument
    add("--focus", metavar="LABEL", help="the class of interest (default: the rarest)")
    add("--groups", metavar="COLUMN", help="a column, such as a patient's, that no split divides")
    add("--paper", action="store_true", help="use the method as published")
    add("--device", choices=["auto", "cpu", "gpu"], default="auto")

    about = "Rank every feature by minimum redundancy and maximum relevance."
    add = commands.add_parser("rank", parents=[shared], help=about, description=about).add_argument
    add("--task", choices=["auto", "regression", "classification"], default="auto")
    add("--criterion", choices=["miq", "mid"], default="miq")
    add("--use-missing", action="store_true", help="give missing values a bin of their own")

    about = "Repeat the paper's experiments, and check its claims. An interrupted run resumes."
    add = commands.add_parser("replicate", help=about, description=about).add_argument
    add("names", metavar="NAME", nargs="*", help="a dataset, such as satlog (default: all five)")
    add("--quick", action="store_true", help="rehearse on few rows, splits and features")
    add("--out", metavar="FOLDER", type=Path, help="write the tables and figures there")
    add("--jobs", metavar="N", type=int, default=-1, help="splits at once (default: one a core)")
    add("--seed", metavar="N", type=int, default=0, help="default: 0")

    about = "Download and build the NHANES tables, and print their paths."
    add = commands.add_parser("fetch", help=about, description=about).add_argument
    add("what", choices=["nhanes"])
    return parser


def _read(options: argparse.Namespace) -> tuple[Any, dict[str, Any], str | None]:
    """The predictors, the columns named by --target, --weights and --groups, and a focus."""
    # These load pandas, which --help should not wait for.
    import pandas as pd

    from tfs_toolkit.tables.columns import without_codes
    from tfs_toolkit.tables.files import read_table
    from tfs_toolkit.tables.table import positions

    target, focus = options.target, None
    saved = options.file.lower().endswith(".parquet")
    if Path(options.file).exists() and not Path(options.file).is_dir() and not saved:
        if target is None:
            raise ValueError("Name the column to predict with --target.")
        frame = read_table(
            options.file, target=target, encoding=options.encoding, decimal=options.decimal
        )
    elif saved or options.file in tfs.datasets.NAMES:
        data = tfs.datasets.load(options.file)
        for note in data.notes:
            print(f"Note: {note}", file=sys.stderr)
        frame = pd.concat([data.X, data.y], axis=1)
        if target in (None, data.y.name):
            target, focus = data.y.name, data.focus
    else:
        known = ", ".join(tfs.datasets.NAMES)
        raise ValueError(f"{options.file} is neither a file nor one of the datasets: {known}.")

    roles = {"target": target, "weights": options.weights, "groups": vars(options).get("groups")}
    roles = {role: name for role, name in roles.items() if name is not None}
    for role, name in [*roles.items(), *(("exclude", name) for name in options.exclude)]:
        positions(list(frame), [name], f"--{role}")
    columns = {role: frame[name] for role, name in roles.items()}
    columns["target"] = without_codes(columns["target"], options.missing_value)
    return frame.drop(columns=[*roles.values(), *options.exclude]), columns, focus


def _fit(options: argparse.Namespace) -> Any:
    X, columns, focus = _read(options)
    y, weights = columns["target"], columns.get("weights")
    shared = {
        "required": options.require,
        "categorical": options.categorical,
        "missing_values": options.missing_value,
        "random_state": options.seed,
    }
    if options.command == "rank":
        own = {name: vars(options)[name] for name in ("task", "criterion", "use_missing")}
        count = options.max_features or max(X.shape[1], 1)
        return tfs.MRMRSelector(count, **own, **shared).fit(X, y, weights)

    if (focus := options.focus or focus) is not None:  # typed as text, whatever the labels are
        spellings = {
            str(label).removesuffix(".0").casefold(): label for label in y.dropna().unique()
        }
        focus = focus if focus in set(y.dropna()) else spellings.get(focus.casefold(), focus)
    make = tfs.TargetFocusedSelector.paper if options.paper else tfs.TargetFocusedSelector
    selector = make(focus, device=options.device, progress=sys.stderr.isatty(), **shared)
    if options.max_features:
        selector.set_params(max_features=options.max_features)
    return selector.fit(X, y, weights, columns.get("groups"))


def _print(selector: Any, style: str) -> None:
    path = selector.path_.reset_index()
    if style == "table":
        print(selector.summary())
    elif style == "json":
        names = ("focus", "focus_count", "selected", "stop_reason", "device", "notes")
        result = {n: getattr(selector, f"{n}_") for n in names if hasattr(selector, f"{n}_")}
        result["path"] = json.loads(path.to_json(orient="records", double_precision=6))
        print(json.dumps(result, indent=2))
    else:
        # A leading apostrophe stops a spreadsheet from running a label as a formula.
        path["feature"] = [f"'{name}" if name[0] in "=+-@" else name for name in path["feature"]]
        print(path.to_csv(index=False, float_format="%.6g", lineterminator="\n"), end="")
        print(selector.summary(table=False), file=sys.stderr)


def _select(options: argparse.Namespace) -> None:
    selector = _fit(options)
    try:
        if options.chart:
            tfs.charts.save(selector.chart(), options.chart)
    finally:  # a chart that cannot be written must not cost the result
        _print(selector, options.format)
        sys.stdout.flush()
    if options.chart:
        print(f"Chart written to {options.chart}", file=sys.stderr)


def _replicate(options: argparse.Namespace) -> None:
    if options.out:  # fail now, and not in half an hour
        options.out.mkdir(parents=True, exist_ok=True)
    result = tfs.replicate(
        options.names, quick=options.quick, n_jobs=options.jobs, random_state=options.seed
    )
    files = result.export(options.out) if options.out else []
    print(result.summary())
    if files:
        print(f"{len(files)} files written to {options.out}", file=sys.stderr)


def _fetch(options: argparse.Namespace) -> None:
    print(*tfs.datasets.fetch_nhanes().values(), sep="\n")


_COMMANDS = {"select": _select, "rank": _select, "replicate": _replicate, "fetch": _fetch}


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _COMMANDS[options.command](options)
    except (ValueError, OSError) as error:
        print(f"tfs: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        resumes = " Run it again to resume." * (options.command in ("replicate", "fetch"))
        print(f"tfs: interrupted.{resumes}", file=sys.stderr)
        return 130
    return 0
