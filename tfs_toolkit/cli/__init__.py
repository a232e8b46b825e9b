"""The `tfs` command."""

import argparse
import io
import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import tfs_toolkit as tfs
from tfs_toolkit.cli.arguments import parser

_FLAGS = {  # how Python's messages name an argument, and what is typed here
    r"\bheader_row\b": "--header-row",
    r"\blast_row or separator\b": "--last-row or --separator",
    r"\blast_row\b": "--last-row",
    **{rf"(?<=[Ss]et ){n}\b": f"--{n}" for n in ("sheet", "decimal", "encoding", "separator")},
    r"(?<=set )task\b": "--task",
    r"\bin as_typed\b": "with --as-typed",
    r"^as_typed\b": "--as-typed",
    r"\bin missing_markers\b": "with --missing-marker",
    r"\bin missing_values\b": "with --missing-value",
    r"(?<=name it )in categorical\b": "with --categorical",
    r"(?<=name it )in required\b": "with --require",
    r"\bname the focus\b": "name one with --focus",
    r"use RegressionSelector or fsrmrmr": "pass --task regression",
    r"use TargetFocusedSelector": "pass --task classification",
    r"all_levels=True": "--all-levels",
    r"a fitted selector's save": "tfs select --save",
    r"^X\b": "The file",
    r"^by\b": "--by",
    r"^costs\b": "--costs",
    r"(?<=declare it )as groups\b": "with --groups",
    r"^groups\b": "The --groups column",
    r"^counts\b": "The --counts column",
    r"(?<=give them )as counts\b": "with --counts",
    r"\bas sample_weight\b": "with --weights",
    r"^y\b": "The target",
    r"(?<=[^,] )y\b": "the target",
}


def _in_flags(message: str) -> str:
    from tfs_toolkit.tables.messages import reworded  # loads NumPy

    return reworded(message, _FLAGS)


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
        from tfs_toolkit.tables.spreadsheet import to_csv

        print(to_csv(path), end="")
        print(selector.summary(table=False), file=sys.stderr)


def _select(options: argparse.Namespace) -> None:
    from tfs_toolkit.cli import fitting  # loads pandas, which --help should not wait for

    selector, validated, rows = fitting.fit(options)

    def report(path: Path) -> None:
        if refusal := fitting.report(options, selector, validated, rows):
            print(f"Not cross-validated. {_in_flags(refusal)}", file=sys.stderr)

    levels = {"all_levels": options.all_levels}
    try:
        _write(
            options,
            save=lambda path: selector.save(path, **levels),
            chart=lambda path: tfs.charts.save(selector.chart(), path),
            report=report,
            calculator=lambda path: tfs.write_calculator(path, selector, **levels),
            card=lambda path: tfs.write_report(path, selector.points(**levels)),
        )
    finally:  # a file that cannot be written must not cost the result
        selector.notes_[:] = map(_in_flags, selector.notes_)
        _print(selector, options.format)
        if options.format == "table":  # a dataset's codes need a key
            key = [
                (name, selector._known_labels.get(name, str(name))) for name in selector.selected_
            ]
            lines = [f"{name}: {label}" for name, label in key if str(name) not in label]
            print("", *lines, sep="\n", end="\n" * bool(lines))
        sys.stdout.flush()


def _write(options: argparse.Namespace, **writers: Callable[[Path], object]) -> None:
    """Write each file that an option asks for."""
    for option, write in writers.items():
        if path := vars(options).get(option):
            write(path)
            what = "Model" if option == "save" else option.capitalize()
            print(f"{what} written to {path}", file=sys.stderr)


def _predict(options: argparse.Namespace) -> None:
    from tfs_toolkit.cli import using
    from tfs_toolkit.tables.spreadsheet import to_csv

    table, notes = using.predict(options)
    for note in notes:
        print(f"Note: {_in_flags(note)}", file=sys.stderr)
    print(to_csv(table), end="")


def _validate(options: argparse.Namespace) -> None:
    from tfs_toolkit.cli import using
    from tfs_toolkit.tables.spreadsheet import to_csv

    model, result = using.validate(options)
    result.notes[:] = map(_in_flags, result.notes)
    if options.format == "table":
        print(result.summary())
    else:
        table = result.to_frame()
        print(
            (to_csv(table) if options.format == "csv" else table.to_json(orient="records")).strip()
        )
        print(result._display().text(table=False), file=sys.stderr)
    _write(
        options,
        chart=lambda path: tfs.charts.save(result.chart(), path),
        report=lambda path: tfs.write_report(path, model, result, all_levels=options.all_levels),
    )


def _replicate(options: argparse.Namespace) -> None:
    if options.out:  # fail now, and not in half an hour
        options.out.expanduser().mkdir(parents=True, exist_ok=True)
    result = tfs.replicate(
        options.names,
        readings=options.readings,
        quick=options.quick,
        n_jobs=options.jobs,
        random_state=options.seed,
    )
    files = result.export(options.out) if options.out else []
    print(result.summary())
    if files:
        print(f"{len(files)} files written to {options.out}", file=sys.stderr)


def _fetch(options: argparse.Namespace) -> None:
    print(*tfs.datasets.fetch_nhanes().values(), sep="\n")


_COMMANDS = {
    "select": _select,
    "rank": _select,
    "predict": _predict,
    "validate": _validate,
    "replicate": _replicate,
    "fetch": _fetch,
}


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename2 or error.filename}: {error.strerror}."
    return _in_flags(" ".join(str(error).splitlines()))


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label need not fit the terminal's encoding. CSV is data, so it is always UTF-8.
        is_csv = options.command == "predict" or vars(options).get("format") == "csv"
        encoding = "utf-8" if is_csv else None
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        _COMMANDS[options.command](options)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as head, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for Python's last flush
        return 141
    except (ValueError, TypeError, OSError) as error:
        print(f"tfs: {_one_line(error)}", file=sys.stderr)
        return 1
    except MemoryError:
        print("tfs: out of memory. Use a sample of the rows, or fewer columns.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        resumes = " Run it again to resume." * (options.command in ("replicate", "fetch"))
        print(f"tfs: interrupted.{resumes}", file=sys.stderr)
        return 130
    return 0
