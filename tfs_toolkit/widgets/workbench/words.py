"""What is typed in the panel's boxes, and Python's messages in the panel's words."""

import math
import re
from typing import Any

import pandas as pd

from tfs_toolkit.tables.messages import nearest, reworded, show

_PANEL_WORDS = {
    r"\bheader_row\b": "Header row",
    r"\blast_row or separator\b": "Last row or Separator",
    r"\blast_row\b": "Last row",
    r"(?<=[Ss]et )sheet\b": "Sheet",
    r"(?<=[Ss]et )encoding\b": "Encoding",
    r"(?<=[Ss]et )separator\b": "Separator",
    r"(?<=[Ss]et )decimal\b": "Decimal mark",
    r"\bas_typed\b": "Keep as typed",
    r"\bmissing_markers\b": "Missing markers",
    r"\bmissing_values\b": "Missing codes",
    r"\bmax_features\b": "Most features",
    r"(?<=name it in )categorical\b": "Categories",
    r" If it is a measurement, name it in required\.": "",
    r"use RegressionSelector or fsrmrmr": "set Method to Target-focused selection",
    r" If they are not, pass all_levels=True, and save the model with that too\.": "",
    r", or pass cv=None with the default criterion": "",
    r"\bname the focus\b": "choose a Focus class",
    r"(?<=declare it as )groups\b": "the Patient column",
    r"^groups\b": "The patient column",
    r"^counts\b": "The Counts column",
    r"(?<=give them as )counts\b": "Counts",
    r"\bsample_weight\b": "Survey weights",
    r"^y\b": "The target",
    r"^X\b": "The table",
    r"\by\b": "the target",
    r"\bX\b": "the table",
}


def in_panel_words(message: str) -> str:
    return reworded(message, _PANEL_WORDS)


def read_number(text: str, what: str, whole: bool = False) -> Any:
    """What was typed in a box, which may be empty."""
    if not text.strip():
        return None
    number = pd.to_numeric(text.strip(), errors="coerce")
    if not (whole <= number < math.inf) or (whole and number % 1):
        kind = "a whole number from 1" if whole else "a number such as 2.5, and not negative"
        raise ValueError(f"{what} must be {kind}, unlike {show(text.strip())}.")
    return float(number) if number % 1 else int(number)


def read_threshold(text: str) -> str | None:
    """A risk, or a sensitivity or a specificity, as Python."""
    if not text.strip():
        return None
    found = re.fullmatch(
        r"\s*(sensitivity|specificity)?[\s=:]*(0?\.\d+|[01](?:\.0*)?)\s*", text.lower()
    )
    if not found:
        raise ValueError(
            f"Write the threshold as a risk, 0.2, or as sensitivity 0.9, unlike {show(text)}."
        )
    return repr({found[1]: float(found[2])} if found[1] else float(found[2]))


def read_costs(text: str, frame: pd.DataFrame) -> dict[int, float]:
    """Lines of "column = price"."""
    names, costs = {str(label).strip(): j for j, label in enumerate(frame.columns)}, {}
    for line in filter(str.strip, text.splitlines()):
        name, equals, price = (part.strip() for part in line.rpartition("="))
        if not equals or (cost := read_number(price, f"The cost of {show(name)}")) is None:
            raise ValueError(f"Write each cost as column = price, unlike {show(line)}.")
        if name not in names:
            raise ValueError(f"There is no column {show(name)} to price. {nearest(name, names)}")
        costs[names[name]] = cost
    return costs


def read_list(text: str) -> list[str]:
    """Items between commas or semicolons."""
    return [item.strip() for item in re.split("[,;]", text) if item.strip()]


def read_codes(text: str) -> tuple[Any, ...]:
    """Codes for "missing", as numbers where they are."""
    numbers = {code: pd.to_numeric(code, errors="coerce") for code in read_list(text)}
    return tuple(n.item() if math.isfinite(n) else code for code, n in numbers.items())
