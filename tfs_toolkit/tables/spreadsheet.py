"""Results as CSV that is safe to open in a spreadsheet."""

from typing import Any

import pandas as pd


def to_csv(frame: pd.DataFrame) -> str:
    """A leading apostrophe stops a spreadsheet from running a label as a formula."""

    def inert(cell: Any) -> Any:
        runs = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if runs else cell

    header = list(map(inert, frame.columns))
    cells = frame.map(inert)
    return cells.to_csv(index=False, header=header, float_format="%.6g", lineterminator="\n")
