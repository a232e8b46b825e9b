"""The JSON file of a model: numbers, names and a checksum."""

import json
import math
from dataclasses import asdict, replace
from datetime import date
from hashlib import sha256
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from tfs_toolkit.bayes.posterior import Posterior
from tfs_toolkit.bayes.predict import FittedModel, Line
from tfs_toolkit.bayes.spread import Laplace
from tfs_toolkit.models.effects import Effects, Landmarks
from tfs_toolkit.tables.columns import Column
from tfs_toolkit.tables.curves import Curves, Detail
from tfs_toolkit.tables.dates import DateStyle
from tfs_toolkit.tables.encoding import Encoding
from tfs_toolkit.tables.messages import show
from tfs_toolkit.tables.spelling import disguised, spell

# Users keep these files, so `read` must go on opening every format that was ever written.
FORMAT = 1
KIND = "tfs_toolkit model"


def as_text(parts: dict[str, Any]) -> str:
    """A line for each part, between the format and the checksum."""
    document = {"kind": KIND, "format": FORMAT, "written_by": version("tfs_toolkit")}
    document |= _plain(parts)
    document["checksum"] = _checksum(document)
    lines = [f"{json.dumps(name)}: {json.dumps(part)}" for name, part in document.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def read(content: bytes, name: str) -> dict[str, Any]:
    """The parts that `as_text` was given. Named tuples come back as dicts, and others as lists."""
    damaged = f"{name} is damaged or has been edited. Get a fresh copy of the file that save wrote."
    foreign = f"{name} is not a saved model. Write one with a fitted selector's save."
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        raise ValueError(damaged if KIND.encode() in content[:100] else foreign) from None
    if not isinstance(document, dict) or document.get("kind") != KIND:
        raise ValueError(foreign)
    if isinstance(number := document.get("format"), int) and number > FORMAT:
        raise ValueError(
            f"{name} is in format {number}, and this release reads formats up to {FORMAT}. "
            "Upgrade tfs_toolkit."
        )
    if document.pop("checksum", None) != _checksum(document):
        raise ValueError(damaged)
    return json.loads(content, object_hook=_restored)


def _checksum(document: dict[str, Any]) -> str:
    """Of the content, so that other line endings or indentation do no harm."""
    content = json.loads(json.dumps(document), parse_int=float)  # some tools write 1.0 as 1
    return sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _plain(value: Any) -> Any:
    """In the types that strict JSON has."""
    match value:
        case np.ndarray():
            short = value.astype(str).astype(float) if value.dtype == np.float32 else value + 0
            cells = _plain(short.ravel().tolist())
            return {"dtype": value.dtype.name, "shape": value.shape, "cells": cells}
        case np.datetime64() | date():
            return {"timestamp": pd.Timestamp(value).isoformat(), "day": type(value) is date}
        case np.generic():
            return _plain(value.item())
        case float():
            return value + 0.0 if math.isfinite(value) else {"float": str(value)}
        case tuple() if hasattr(value, "_asdict"):
            return _plain(value._asdict())
        case dict():
            return {name: _plain(part) for name, part in value.items()}
        case list() | tuple():
            return list(map(_plain, value))
        case str() | int() | None:
            return value
    raise ValueError(
        f"To be saved, a column or a class must be named by text, a number or a date, unlike "
        f"{show(value)}."
    )


def _restored(part: dict[str, Any]) -> Any:
    match part:
        case {"dtype": dtype, "shape": shape, "cells": cells}:
            return np.array(cells, dtype).reshape(shape)
        case {"timestamp": text, "day": is_day}:
            return pd.Timestamp(text).date() if is_day else pd.Timestamp(text)
        case {"float": text}:
            return float(text)
    return part


def hashable(label: Any) -> Any:
    """JSON has turned a label that was a tuple into a list."""
    return tuple(map(hashable, label)) if isinstance(label, list) else label


def model_parts(effects: Effects, all_levels: bool) -> dict[str, Any]:
    """The columns, their encoding and the weights."""
    model, encoding = effects.model, effects.model.encoding

    def column_part(j: int, column: Column) -> dict[str, Any]:
        levels = disguised(column.levels, effects.level_names(j, all_levels))
        codes = list(map(spell, column.missing_values))
        return asdict(replace(column, levels=tuple(levels), missing_values=tuple(codes)))

    return {
        "columns": [column_part(j, column) for j, column in enumerate(encoding.columns)],
        "landmarks": effects.marks,
        "encoding": {name: vars(encoding)[name] for name in ("feature", "role", "centre", "scale")},
        "curves": encoding.curves,
        "details": [(j, detail.heights) for j, detail in encoding.details.items()],
        "posterior": model.posterior,
        "spread": model.spread,
        "likelihood": model.likelihood,
        "elbo": model.elbo,
        "noise": model.noise,
        "line": model.line,
        "focus": effects.focus,
    }


def effects_from(parts: dict[str, Any]) -> Effects:
    """The reverse of `model_parts`."""

    def column(part: dict[str, Any]) -> Column:
        tuples = {name: hashable(part[name]) for name in ("label", "levels", "missing_values")}
        return replace(Column(**part), **tuples, date_style=DateStyle(**part["date_style"]))

    def posterior(part: dict[str, Any]) -> Posterior:
        return Posterior(part["mean"], part["scale"], tuple(map(posterior, part["deeper"])))

    columns, curves = list(map(column, parts["columns"])), Curves(**parts["curves"])
    details = {j: Detail(curves.take(curves.feature == j), h) for j, h in parts["details"]}
    spread = parts["spread"]
    model = FittedModel(
        encoding=Encoding(columns, **parts["encoding"], curves=curves, details=details),
        posterior=posterior(parts["posterior"]),
        spread=Laplace(**spread) if "root" in spread else posterior(spread),
        likelihood=parts["likelihood"],
        elbo=parts["elbo"],
        trace=np.array([parts["elbo"]]),
        noise=parts["noise"],
        line=Line(**parts["line"]),
    )
    return Effects(model, parts["focus"], [Landmarks(**part) for part in parts["landmarks"]])
