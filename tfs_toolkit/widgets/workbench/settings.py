"""The workbench's boxes and menus, and which of them outlast a change of table."""

from contextlib import suppress
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd

from tfs_toolkit.tables.codes import is_missing
from tfs_toolkit.tables.limits import MAX_CLASSES
from tfs_toolkit.tables.privacy import common_levels, listed_levels
from tfs_toolkit.tables.rows import group_numbers
from tfs_toolkit.tables.spelling import spell
from tfs_toolkit.tables.target import is_measurement
from tfs_toolkit.widgets.workbench.parts import field, wrapped
from tfs_toolkit.widgets.workbench.plan import METHODS, Plan
from tfs_toolkit.widgets.workbench.words import read_codes, read_costs, read_number, read_threshold

NOTHING, LIST_ALL = -1, -2  # menu values. A menu whose value is None shows a blank


def chosen(menu: w.Dropdown) -> int | None:
    return None if menu.value is None or menu.value < 0 else menu.value


class Settings:
    """Menus hold columns by position, and classes by position among the target's values."""

    frame: pd.DataFrame | None

    def _make_settings(self) -> w.HBox:
        self.target = field(w.Dropdown, "Target")
        self.focus = field(w.Dropdown, "Focus class")
        self.method = field(w.Dropdown, "Method", options=list(METHODS.items()))
        self.max_features = field(w.Text, "Most features", placeholder="the method's default")
        self.groups = field(w.Dropdown, "Patient column")
        self.weights = field(w.Dropdown, "Survey weights")
        self.counts = field(w.Dropdown, "Counts")
        self.missing_values = field(w.Text, "Missing codes", placeholder="such as 999, pending")
        self.exclude = field(w.SelectMultiple, "Exclude", rows=6)
        self.categorical = field(w.SelectMultiple, "Categories", rows=6)
        self.costs = field(
            w.Textarea, "Costs", rows=3, placeholder="column = price, one a line. Others cost 1."
        )
        self.budget = field(w.Text, "Budget", placeholder="none")
        self.threshold = field(
            w.Text, "Threshold", placeholder="best F1, or 0.2, or sensitivity 0.9"
        )
        self.validate = w.Checkbox(
            True, description="Cross-validate the whole procedure", indent=False
        )
        self._classes: list[str] = []  # the target's values, as text
        self._filling = False  # while menus are filled in, their changes are not the user's

        self.target.observe(lambda _: self._list_classes(None), "value")
        self.focus.observe(self._focus_changed, "value")
        for box in (self.groups, self.missing_values):
            box.observe(lambda _: self._list_classes(self._focus_label()), "value")
        self.method.observe(self._enable, "value")
        task = (self.target, self.focus, self.method, self.max_features)
        self._per_row = {
            "groups": self.groups,
            "sample_weight": self.weights,
            "counts": self.counts,
        }
        columns = (*self._per_row.values(), self.missing_values, self.exclude, self.categorical)
        self._boxes = (*task, *columns, self.costs, self.budget, self.threshold)
        return wrapped(*self._boxes)

    def _plan(self) -> Plan:
        """The settings that are not greyed out."""
        if self.frame is None or (target := chosen(self.target)) is None:
            raise ValueError("Choose the target: the column to predict.")
        priced = not self.costs.disabled
        return Plan(
            self.frame,
            target,
            self.method.value,
            focus=chosen(self.focus),
            max_features=read_number(self.max_features.value, "Most features", whole=True),
            exclude=self.exclude.value,
            categorical=self.categorical.value,
            missing_values=read_codes(self.missing_values.value),
            per_row={name: m.value for name, m in self._per_row.items() if chosen(m) is not None},
            costs=read_costs(self.costs.value, self.frame) if priced else {},
            budget=read_number(self.budget.value, "The budget") if priced else None,
            validate=self.validate.value and not self.validate.disabled,
            measured=self._is_measured(),
            threshold=None if self.threshold.disabled else read_threshold(self.threshold.value),
        )

    def _fit_settings_to(self, frame: pd.DataFrame, new_file: bool) -> list[str]:
        """Keep each choice that the table still offers. Returns the names of those it does not.

        A new file with other columns is another study, so what was typed is cleared.
        """
        columns = [(str(label), j) for j, label in enumerate(frame.columns)]
        where, focus, lost = dict(columns), self._focus_label(), []
        if new_file and set(where) != {label for label, _ in self.exclude.options}:
            for box in (self.max_features, self.missing_values, self.costs, self.budget):
                lost += [box.description] * bool(box.value)
                box.value = ""
        self._filling = True
        for menu in (self.exclude, self.categorical):
            before, menu.options = menu.label, columns
            menu.value = [where[label] for label in before if label in where]
            lost += [menu.description] * (len(menu.value) < len(before))
        for menu, nothing in [
            (self.target, "(choose)"),
            (self.groups, "(one row each)"),
            (self.weights, "(all equal)"),
            (self.counts, "(one case a row)"),
        ]:
            before = None if chosen(menu) is None else menu.label
            menu.options = [(nothing, NOTHING), *columns]
            menu.value = NOTHING if before is None else where.get(before, NOTHING)
            lost += [menu.description] * (before is not None and chosen(menu) is None)
        self.frame, self._filling = frame, False
        self._list_classes(focus)
        return lost + [self.focus.description] * (focus != self._focus_label())

    def _focus_label(self) -> str | None:
        return None if (k := chosen(self.focus)) is None else self._classes[k]

    def _focus_changed(self, _: Any) -> None:
        if self.focus.value == LIST_ALL:
            self._list_classes(None, asked=True)
        self._enable()

    def _target_rows(self) -> pd.Series:
        """The target's cells, which are missing where they hold a code."""
        if self.frame is None or (target := chosen(self.target)) is None:
            return pd.Series([], dtype=object)
        y = self.frame.iloc[:, target].reset_index(drop=True)
        return y.mask(is_missing(y, read_codes(self.missing_values.value)))

    def _list_classes(self, keep: str | None, asked: bool = False) -> None:
        """Fill the Focus menu. Like any result, it names no class that may be a person."""
        if self._filling or self.frame is None:
            return
        options, self._classes = [("(the rarest)", NOTHING)], []
        if 0 < (y := self._target_rows()).nunique() <= MAX_CLASSES:
            codes, labels = pd.factorize(
                self.frame.iloc[:, self.target.value], use_na_sentinel=False
            )
            codes, self._classes = np.where(y.isna(), -1, codes), list(map(spell, labels))
            j = chosen(self.groups)
            groups = None if j is None else group_numbers(self.frame.iloc[:, j]) + 1
            common, rows = common_levels(codes, groups), np.bincount(codes[codes >= 0])
            listed = {*(common if asked else listed_levels(codes, groups)).tolist()}
            listed |= {k for k in np.flatnonzero(rows).tolist() if self._classes[k] == keep}
            by_size = sorted(listed, key=lambda k: (rows[k], k))
            if listed and (fewest := rows[rows > 0].min()) < rows[by_size[0]]:
                options = [(f"(the rarest: unlisted, with {fewest:,} rows)", NOTHING)]
            options += [(f"{self._classes[k]} ({rows[k]:,} rows)", k) for k in by_size]
            options += [(f"(list {len(common)} classes)", LIST_ALL)] * (len(listed) < len(common))
        if len(y) and self._is_measured(unless_focus=False):
            options[0] = ("(none: it is a measurement)", NOTHING)
        kept = [k for _, k in options if k >= 0 and self._classes[k] == keep]
        self.focus.options = options
        self.focus.value = kept[0] if kept else NOTHING
        self._enable()

    def _enable(self, _: Any = None) -> None:
        """Grey out what the method would ignore."""
        ranks = self.method.value == "rank"
        self.costs.disabled = self.budget.disabled = ranks
        self.validate.disabled = self.method.value == "compare"
        self.threshold.disabled = ranks or self.validate.disabled or self._is_measured()

    def _is_measured(self, unless_focus: bool = True) -> bool:
        focus = chosen(self.focus) if unless_focus else None
        with suppress(ValueError):  # Run says what is wrong with such a target
            return is_measurement(self._target_rows().dropna(), "auto", focus)
        return False
