"""Inputs past the limits, given to every entry point under a cap on memory.

`test_limits.py` runs this file in a process of its own. It prints what each call said, as JSON.
"""

import io
import json
import sys
import zipfile
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

import tfs_toolkit as tfs
from tfs_toolkit.cli import main

HEADROOM = 2**29  # bytes


def zeros(*shape):
    """An array of any shape that takes no memory."""
    return np.broadcast_to(np.int8(0), shape)


def tables():
    """From what the refusal must say, to X and y."""
    places = pd.DataFrame({"place": [f"p{k % 10_001}" for k in range(30_003)]})
    return {
        "10,000,001 rows": (zeros(10_000_001, 90), zeros(10_000_001)),
        "100,001 columns": (zeros(9000, 100_001), zeros(9000)),
        "2,000,000,000 cells": (pd.DataFrame(zeros(10**6, 2000), copy=False), zeros(10**6)),
        "1,200,000,000 cells": ([[0] * 1200] * 10**6, zeros(10**6)),
        "10,001 levels": (places, np.arange(30_003) % 2),
        "101 classes": (np.eye(1010, 2), np.arange(1010) % 101),
    }


def sheet(*cells):
    book = openpyxl.Workbook()
    for cell in cells:
        book.active[cell] = 1
    book.save(file := io.BytesIO())
    return file.getvalue()


def files():
    """From what the refusal must say, to a file that is small but would unfold."""
    pa.parquet.write_table(pa.table({"y": pa.nulls(20_000_000, pa.float64())}), "tall")
    Path("lines").write_bytes(b"x,y\n" + b"1,2\n" * 10_000_001)
    Path("wide").write_text(",".join(f"x{j}" for j in range(100_001)) + "\n1,2\n")
    Path("ragged").write_text(
        "y," + ",".join(f"x{j}" for j in range(4999)) + "\n1,2" * 10**6 + "\n"
    )
    Path("stray").write_bytes(sheet("A1", "B1", "A2", "XFD1048576"))
    Path("far").write_bytes(sheet("ALK999999", "ALL1000000"))
    with Path("large").open("wb") as file:
        file.truncate(4_000_000_001)  # a hole, which takes no disk
    with zipfile.ZipFile("packed", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "")
        archive.infolist()[0].file_size = 4_100_000_000
    return {
        "20,000,000 rows": "tall",
        "10,000,001 rows": "lines",
        "100,001 columns": "wide",
        "5,000,000,000 cells": "ragged",
        "more cells than the limit of 100,000,000": "stray",
        "1,000,000,000 cells": "far",
        "4,000,000,001 bytes": "large",
        "4,100,000,000 bytes": "packed",
    }


def command(name, path):
    with redirect_stderr(io.StringIO()) as errors:
        if main([name, path, "--target", "y"]) == 1:
            raise ValueError(errors.getvalue())


def calls():
    """The name of an entry point, what it must say, and the call."""
    bayesian = {
        "selector": tfs.TargetFocusedSelector(0).fit,
        "classifier": tfs.VariationalClassifier().fit,
        "compare": partial(tfs.compare, focus=0),
        "evaluate": partial(tfs.evaluate, tfs.TargetFocusedSelector(0)),
    }
    mrmr = {"MRMRSelector": tfs.MRMRSelector(task="classification").fit, "fscmrmr": tfs.fscmrmr}
    classless = {"fsrmrmr": tfs.fsrmrmr, "matrix": lambda X, _: tfs.mutual_information_matrix(X)}
    for said, (X, y) in tables().items():
        for name, call in (bayesian | mrmr | ({} if "classes" in said else classless)).items():
            yield name, said, partial(call, X, y)
    for name, call in bayesian.items():
        yield name, "60,000,000 pairs", partial(call, zeros(10**6, 1), np.arange(10**6) % 60)
    for call in (tfs.mutual_information, tfs.adaptive_partition):
        yield call.__name__, "900,000,000 rows", partial(call, *[zeros(9 * 10**8)] * 2)
    yield "matrix", "10,001 columns", partial(tfs.mutual_information_matrix, zeros(9, 10_001))

    rows = np.arange(125_000)
    coded = pd.DataFrame({j: pd.Categorical(rows % 100) for j in range(101)})
    yield (
        "fastcan",
        "100,000 training rows x 10,100",
        partial(tfs.compare, coded, rows % 2, methods="fastcan"),
    )

    classes = np.arange(len(rows)) % 60
    for name, call in bayesian.items():
        yield (
            name,
            "encoded columns",
            partial(call, coded.assign(**{f"x{j}": coded[j] for j in range(60)}), rows % 2),
        )
    many = coded.iloc[:6000, :1].assign(more=pd.Categorical(rows[:6000] // 60))
    yield "classifier", "weights", partial(bayesian["classifier"], many, classes[:6000])
    many = many.assign(more=many["more"].mask(rows[:6000] == 0))[["more"]]
    selector = tfs.TargetFocusedSelector(0, cv=None)
    yield "selector", "weights", partial(selector.fit, many, rows[:6000] % 100)

    for said, path in files().items():
        yield "read_table", said, partial(tfs.read_table, path)
        for name in ("select", "rank"):
            yield f"tfs {name}", said, partial(command, name, path)


def answer(call):
    try:
        call()
    except (ValueError, MemoryError) as error:
        return f"{type(error).__name__}: {error}"
    return "accepted"


if __name__ == "__main__":
    import resource  # Windows has none, and pytest imports this file to look for examples

    prepared = list(calls())
    in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_DATA, (in_use + HEADROOM,) * 2)
    prepared.append(("the cap itself", "MemoryError", partial(np.ones, HEADROOM)))
    json.dump([(name, said, answer(call)) for name, said, call in prepared], sys.stdout)
