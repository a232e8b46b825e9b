"""The workbench's settings, written as Python. The code on its screen is the code that it runs."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tfs_toolkit.recipes import selector_recipes

METHODS = {
    "Target-focused selection": "select",
    "The paper's method": "paper",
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
    per_row: dict[str, int] = field(default_factory=dict)  # groups, sample_weight and counts
    costs: dict[int, float] = field(default_factory=dict)
    budget: float | None = None
    validate: bool = False
    measured: bool = False  # whether the target is a measurement
    threshold: str | None = None  # as Python

    def about(self) -> dict[str, str]:
        """What only the panel knows of the analysis, for the report."""
        return {"Excluded": ", ".join(str(self.frame.columns[j]) for j in self.exclude) or "None"}

    def code(self) -> tuple[str, str]:
        """Statements that take `frame` and `tfs` and leave `result`, and any for `evaluation`."""
        if self.target in self.per_row.values():
            raise ValueError("The target cannot also be the patient column, weights or counts.")
        if len(set(self.per_row.values())) < len(self.per_row):
            raise ValueError("The patients, weights and counts each need a column of their own.")
        if self.method == "compare" and set(self.per_row) - {"groups"}:
            raise ValueError("A comparison takes no weights or counts. Choose another Method.")
        dropped = dict.fromkeys([self.target, *self.exclude, *self.per_row.values()])
        if len(dropped) == self.frame.shape[1]:
            raise ValueError("No column is left to choose from. Exclude fewer.")
        lines = [
            f"X = frame.drop(columns={self._labels(dropped)})",
            f"y = frame[{self._label(self.target)}]",
        ]
        rows = {name: f"frame[{self._label(j)}]" for name, j in self.per_row.items()}

        reading, priced = {}, {}
        if categorical := [j for j in self.categorical if j not in dropped]:
            reading["categorical"] = self._labels(categorical)
        if self.missing_values:
            reading["missing_values"] = str(list(self.missing_values))
        if costs := {j: price for j, price in self.costs.items() if j not in dropped}:
            own = ", ".join(f"{self._label(j)}: {price!r}" for j, price in costs.items())
            lines.append(f"costs = dict.fromkeys(X, 1) | {{{own}}}")
            priced["costs"] = "costs"
        thrifty = priced | ({} if self.budget is None else {"budget": repr(self.budget)})
        focus = {} if self.focus is None else {"focus": self._focus(self.focus)}
        size = {} if self.max_features is None else {"max_features": str(self.max_features)}

        if self.method == "compare":
            if thrifty:
                maker = "tfs.RegressionSelector" if self.measured else "tfs.TargetFocusedSelector"
                priced["selectors"] = f"{{'with_costs': {call(maker, **thrifty)}}}"
            options = focus | size | reading | rows | priced
            return "\n".join([*lines, f"result = {call('tfs.compare', 'X', 'y', **options)}"]), ""
        if self.method == "rank":  # a ranking has no focus, but its evaluation does
            settings, options = size | reading, rows | focus
        else:
            cut = {} if self.threshold is None else {"threshold": self.threshold}
            settings, options = focus | size | thrifty | cut | reading | {"random_state": "0"}, rows
        method = "regress" if self.measured and self.method == "select" else self.method
        recipes = selector_recipes(method, "X.shape[1]", **settings)
        selector, validated = (call(f"tfs.{maker}", **arguments) for maker, arguments in recipes)
        lines += [f"selector = {selector}", f"result = {call('selector.fit', 'X', 'y', **rows)}"]
        judged = "result" if validated == selector else validated
        validating = f"evaluation = {call('tfs.evaluate', judged, 'X', 'y', **options)}"
        return "\n".join(lines), validating * self.validate

    def _label(self, j: Any) -> str:
        return literal(self.frame.columns[j]) or f"frame.columns[{j}]"

    def _labels(self, columns: Any) -> str:
        return f"[{', '.join(map(self._label, columns))}]"

    def _focus(self, k: int) -> str:
        label = self.frame.iloc[:, self.target].unique()[k]
        return literal(label) or f"frame[{self._label(self.target)}].unique()[{k}]"


def literal(value: Any) -> str | None:
    """Text and numbers, quoted so that they can only be data. Anything else has no literal."""
    value = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
    plain = type(value) in (str, int, bool) or (type(value) is float and math.isfinite(value))
    return repr(value) if plain else None


def call(function: str, *given: str, **named: str) -> str:
    arguments = [*given, *(f"{name}={source}" for name, source in named.items())]
    if len(function) + len(line := ", ".join(arguments)) < 70:
        return f"{function}({line})"
    return f"{function}(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")"
