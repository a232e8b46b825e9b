"""Files whose columns have names and types: Parquet, Stata, SPSS and SAS."""

import io
import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow
import pyarrow.parquet
from pandas.api.types import infer_dtype

from tfs_toolkit.tables.files.cells import cleaned, finished, words
from tfs_toolkit.tables.files.reading import Reading, label
from tfs_toolkit.tables.limits import check_shape

_SAS_FORMATS = r"(?i)(BEST|COMMAX?|DOLLAR|EURO|PERCENT|[DEFZ])?[\d.]*"  # its own, for numbers


def read_parquet(data: bytes, reading: Reading) -> pd.DataFrame:
    try:
        file = pyarrow.parquet.ParquetFile(
            pyarrow.BufferReader(data), page_checksum_verification=True
        )
        check_shape("The file", file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas()
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError("This Parquet file is damaged or cut short. Get a fresh copy.") from error
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return _tidy_words(frame.reset_index(named).reset_index(drop=True), reading)


def read_statistical(data: bytes, kind: str, path: Path | None, reading: Reading) -> pd.DataFrame:
    """`kind` is pyreadstat's name for the format. Codes become their value labels."""
    import pyreadstat  # other files need not wait for it

    read = getattr(pyreadstat, f"read_{kind}")
    options = {"encoding": reading.encoding} if reading.encoding else {}
    try:
        about = read(io.BytesIO(data), metadataonly=True, **options)[1]
        check_shape("The file", about.number_rows or 0, about.number_columns)
        frame, about = read(io.BytesIO(data), **options)
        formats = about.value_labels
        if path and kind == "sas7bdat":  # SAS keeps its labels in a catalogue, beside the table
            catalogues = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
            for catalogue in list(filter(Path.exists, catalogues))[:1]:
                formats = pyreadstat.read_sas7bcat(catalogue)[1].value_labels
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        UnicodeError,
        OverflowError,
    ) as error:
        raise ValueError(
            f"This .{kind} file cannot be read: {error}. If its text is not Unicode, set encoding "
            "to a name such as cp1252. Otherwise, export it again."
        ) from error
    if not len(frame):
        raise ValueError("The file has columns, but no rows.")
    reading.labels = {name: text for name, text in about.column_names_to_labels.items() if text}
    frame, as_codes = (
        _tidy_words(frame.apply(finished), reading),
        reading.typed_columns(list(frame)),
    )
    for name, format_name in about.variable_to_label.items():
        unknown = format_name not in formats and not re.fullmatch(_SAS_FORMATS, format_name)
        if unknown and kind in ("sas7bdat", "xport") and frame[name].dtype.kind in "if":
            reading.tidied("No catalogue has the labels, so codes were read as numbers,", name)
        if name not in as_codes and (labels := formats.get(format_name)):
            cells = _labelled(frame[name], labels, about.variable_measure.get(name))
            frame[name] = cleaned(cells, reading)
            partly = infer_dtype(frame[name]) == "string"
            reading.tidied("Labels stand among unlabelled codes" * partly, name)
    return frame


def _labelled(codes: pd.Series, labels: dict[Any, str], measure: str | None) -> pd.Series:
    """Categories if every code has a label. Otherwise text, so that a 99 for Refused stands out."""
    present = sorted(codes.dropna().unique().tolist())
    if not labels.keys() & present:
        return codes
    texts = {code: labels.get(code) or label(code) for code in present}
    levels = pd.CategoricalDtype(list(dict.fromkeys(texts.values())), measure == "ordinal")
    return codes.map(texts).astype(levels) if labels.keys() >= set(present) else codes.map(texts)


def _tidy_words(frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """These formats have missing cells of their own, so only markers that are asked for count."""
    reading.usual_markers = {""}
    for name, cells in frame.drop(columns=reading.typed_columns(list(frame))).items():
        if infer_dtype(cells) == "string":
            frame[name] = words(cleaned(cells, reading), reading)
        elif reading.missing_markers:
            frame[name] = cleaned(cells, reading)
    return frame
