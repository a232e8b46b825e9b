"""Results as CSV that is safe to open in a spreadsheet."""

from typing import Any

import pandas as pd


def to_csv(frame: pd.DataFrame) -> str:
    """A leading apostrophe stops a spreadsheet from running a label as a formula."""

    def inert(cell: Any) -> Any:
        runs = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if runs else cell

    return frame.map(inert).to_csv(index=False, float_format="%.6g", lineterminator="\n")
