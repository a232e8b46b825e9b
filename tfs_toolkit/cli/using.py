"""`tfs predict` and `tfs validate`, which use a saved model."""

import argparse
import warnings
from typing import Any

import numpy as np
import pandas as pd

import tfs_toolkit as tfs
from tfs_toolkit.cli.table import Source, read_source
from tfs_toolkit.tables.files.reading import named
from tfs_toolkit.tables.spelling import spell
from tfs_toolkit.tables.table import as_list


def predict(options: argparse.Namespace) -> tuple[pd.DataFrame, list[str]]:
    """A row for each of the file's, and any notes."""
    model = tfs.load_model(options.model)
    only_copied = [name for name in options.keep if name not in model.selected_]
    options.as_typed = [*as_list(options.as_typed), *only_copied]  # so that 007 stays 007
    source = _source_for(model, options)
    frame = source.frame
    with warnings.catch_warnings(record=True, action="always") as caught:
        if hasattr(model, "focus_"):
            p = model.predict_proba(frame)
            found = {"call": model._called(p), "risk": p[:, model._focus]}
        else:
            found = {"prediction": model.predict(frame)}
        found["low"], found["high"] = model.predict_interval(frame).T
    kept = frame[source.columns(options.keep, "keep")].map(spell, na_action="ignore")
    table = pd.concat([kept, pd.DataFrame(found, frame.index)], axis=1)
    table.insert(0, "row", np.arange(1, len(frame) + 1), allow_duplicates=True)
    notes = [*as_list(frame.attrs.get("notes")), *(str(warning.message) for warning in caught)]
    return table, list(dict.fromkeys(notes))


def validate(options: argparse.Namespace) -> tuple[Any, Any]:
    """The model, and its validation."""
    model = tfs.load_model(options.model)
    source = _source_for(model, options)
    rows = source.rows(options, usual_target=model._about.get("Target"))
    by, against = (source.frame[source.columns(vars(options)[n], n)] for n in ("by", "against"))
    return model, tfs.validate(model, **rows, by=by, against=against, random_state=options.seed)


def _source_for(model: Any, options: argparse.Namespace) -> Source:
    """The file, with the model's own spelling of the picks' names."""
    source = read_source(options)
    picks = [pick for pick in model.selected_ if pick not in source.frame]
    names = {named(str(pick), source.frame): pick for pick in picks}
    return source._replace(frame=source.frame.rename(columns=names))
