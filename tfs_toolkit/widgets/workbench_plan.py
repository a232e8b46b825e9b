"""The workbench's settings, written as Python. The code on its screen is the code that it runs."""

import ast
import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tfs_toolkit.tables.messages import FEWEST_TO_SHOW, nearest, show

METHODS = {
    "Target-focused selection": "select",
    "The same, as published": "paper",
    "MRMR ranking": "rank",
    "Compare all methods": "compare",
}


@dataclass(frozen=True)
class Plan:
    """Columns go by position. The focus is a position among the target's distinct values."""

    frame: pd.DataFrame
    target: int
    method: str
    focus: int | None = None
    max_features: int | None = None
    exclude: tuple[int, ...] = ()
    categorical: tuple[int, ...] = ()
    missing_values: tuple[Any, ...] = ()
    groups: int | None = None
    costs: dict[int, float] = field(default_factory=dict)
    budget: float | None = None
    validate: bool = False

    def code(self) -> str:
        """Statements that take `frame` and `tfs`, and leave `result` and perhaps `evaluation`."""
        if self.groups == self.target:
            raise ValueError("The target cannot also be the column that groups the rows.")
        dropped = dict.fromkeys([self.target, *self.exclude, *{self.groups} - {None}])
        if len(dropped) == self.frame.shape[1]:
            raise ValueError("No column is left to choose from. Exclude fewer.")
        lines = [
            f"X = frame.drop(columns={self._labels(dropped)})",
            f"y = frame[{self._label(self.target)}]",
        ]
        if self.frame.iloc[:, self.target].isin(self.missing_values).any():
            lines.append(f"y = y.mask(y.isin({list(self.missing_values)}))")
        grouped = {}
        if self.groups is not None:
            grouped["groups"] = f"frame[{self._label(self.groups)}]"

        reading, priced = {}, {}
        if categorical := [j for j in self.categorical if j not in dropped]:
            reading["categorical"] = self._labels(categorical)
        if self.missing_values:
            reading["missing_values"] = str(list(self.missing_values))
        if self.costs and self.method != "rank":
            own = ", ".join(f"{self._label(j)}: {price!r}" for j, price in self.costs.items())
            lines.append(f"costs = dict.fromkeys(X, 1) | {{{own}}}")
            priced["costs"] = "costs"
        thrifty = priced | ({} if self.budget is None else {"budget": repr(self.budget)})
        focus = {} if self.focus is None else {"focus": self._focus(self.focus)}
        size = {} if self.max_features is None else {"max_features": str(self.max_features)}

        if self.method == "compare":
            if thrifty:
                priced["selectors"] = (
                    f"{{'with_costs': {_call('tfs.TargetFocusedSelector', **thrifty)}}}"
                )
            options = focus | size | reading | grouped | priced
            return "\n".join([*lines, f"result = {_call('tfs.compare', 'X', 'y', **options)}"])
        if self.method == "rank":
            size = size or {"max_features": "X.shape[1]"}
            lines.append(f"result = {_call('tfs.MRMRSelector', **size, **reading)}.fit(X, y)")
        else:
            make = "tfs.TargetFocusedSelector" + ".paper" * (self.method == "paper")
            selector = _call(make, **focus, **size, **thrifty, **reading, random_state="0")
            lines += [
                f"selector = {selector}",
                f"result = {_call('selector.fit', 'X', 'y', **grouped)}",
            ]
        if self.validate:
            judged, options = "result", grouped | (focus if self.method == "rank" else {})
            if self.method == "rank" and self.max_features is None:  # cut where the score drops
                judged = _call("tfs.MRMRSelector", **reading)
            lines.append(f"evaluation = {_call('tfs.evaluate', judged, 'X', 'y', **options)}")
        return "\n".join(lines)

    def _label(self, j: Any) -> str:
        return _literal(self.frame.columns[j]) or f"frame.columns[{j}]"

    def _labels(self, columns: Any) -> str:
        return f"[{', '.join(map(self._label, columns))}]"

    def _focus(self, k: int) -> str:
        label = self.frame.iloc[:, self.target].unique()[k]
        return _literal(label) or f"frame[{self._label(self.target)}].unique()[{k}]"


def _literal(value: Any) -> str | None:
    """Text and numbers, quoted so that they can only be data. Anything else has no literal."""
    value = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
    plain = type(value) in (str, int, bool) or (type(value) is float and math.isfinite(value))
    return repr(value) if plain else None


def _call(function: str, *given: str, **named: str) -> str:
    arguments = [*given, *(f"{name}={source}" for name, source in named.items())]
    if len(function) + len(line := ", ".join(arguments)) < 70:
        return f"{function}({line})"
    return f"{function}(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")"


def reading_code(name: str, options: dict[str, Any]) -> str:
    named = {option: repr(value) for option, value in options.items()}
    return f"frame = {_call('tfs.read_table', repr(name), **named)}"


def read_number(text: str, what: str, whole: bool = False) -> Any:
    """What was typed in a box, which may be empty."""
    if not text.strip():
        return None
    number = pd.to_numeric(text.strip(), errors="coerce")
    if not (0 <= number < np.inf) or (whole and number % 1):
        kind = "a whole number" if whole else "a number such as 2.5"
        raise ValueError(f"{what} must be {kind}, and not negative, unlike {show(text.strip())}.")
    return float(number) if number % 1 else int(number)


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


def read_codes(text: str) -> tuple[Any, ...]:
    """Codes for "missing", between commas."""
    codes = [code.strip() for code in text.split(",") if code.strip()]
    numbers = [pd.to_numeric(code, errors="coerce").item() for code in codes]
    return tuple(n if math.isfinite(n) else code for code, n in zip(codes, numbers, strict=True))


def without_rare_cells(message: str, frame: pd.DataFrame | None) -> str:
    """A message for the panel, which a notebook may save. A rare cell may be somebody's name."""

    def may_be_a_name(text: str) -> bool:
        if frame is None:  # the reader quotes rows only when it cannot tell which is the header
            return "header_row" in message
        worded = frame.select_dtypes(exclude=["number", "bool", "datetime"])
        rows = sum((cells.astype(str).str.strip() == text).sum() for _, cells in worded.items())
        return 0 < rows < FEWEST_TO_SHOW and text not in frame.columns

    def masked(quoted: re.Match) -> str:
        with suppress(SyntaxError, ValueError):
            text = ast.literal_eval(quoted[0]).strip()
            return "(hidden)" if any(map(str.isalpha, text)) and may_be_a_name(text) else quoted[0]
        return quoted[0]

    shown = re.sub(r"""(?<!\w)(['"])(?:\\.|(?!\1)[^\\\n])*\1""", masked, message)
    return shown + " Cells that may name a person are hidden." * (shown != message)
