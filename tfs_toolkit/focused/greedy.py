"""What the two selectors share: from a checked table to picks and their model."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from tfs_toolkit.focused.costs import read_prices
from tfs_toolkit.focused.final import final_model
from tfs_toolkit.focused.notes import result_notes
from tfs_toolkit.focused.path import Thresholds, walk
from tfs_toolkit.focused.problem import Problem
from tfs_toolkit.focused.report import Report
from tfs_toolkit.focused.search import Search
from tfs_toolkit.focused.splits import Outcome, check_counts, held_out_splits
from tfs_toolkit.focused.substitutes import Swaps
from tfs_toolkit.models.effects import Effects
from tfs_toolkit.models.participants import describe
from tfs_toolkit.models.points import Patients
from tfs_toolkit.models.predictor import Origin
from tfs_toolkit.randomness import generator
from tfs_toolkit.tables.checksum import checksum
from tfs_toolkit.tables.codes import codes_for
from tfs_toolkit.tables.estimator import TableSelector
from tfs_toolkit.tables.labels import labels_for
from tfs_toolkit.tables.messages import price_list
from tfs_toolkit.tables.new_rows import Reference
from tfs_toolkit.tables.order import fixed_order
from tfs_toolkit.tables.quality import check_required, column_notes, unusable_columns
from tfs_toolkit.tables.rows import Labelled
from tfs_toolkit.tables.spelling import spell
from tfs_toolkit.tables.table import Table, as_list, positions
from tfs_toolkit.tables.target import Target

COUNT = Interval(Integral, 1, None, closed="left")


class GreedySelector(Report, TableSelector):
    """Runs Algorithm 1, and keeps its results. A subclass says which model it searches with."""

    _parameter_constraints: ClassVar[dict] = {
        "max_features": [COUNT, StrOptions({"auto"})],
        "budget": [Interval(Real, 0, None, closed="left"), None],
        "panels": [Mapping, None],
        "missing_flags": ["boolean"],
        "cv": ["cv_object", StrOptions({"auto"})],
        "curves": ["boolean"],
        "shortlist": [COUNT, StrOptions({"all"})],
        "progress": ["boolean"],
        "random_state": ["random_state", np.random.Generator],
    }
    _finds_substitutes = True  # nobody asks a fold of a cross-validation for them

    def _method(self, models: int) -> dict[str, Any]:
        """The fields of a `Problem` from `inference` on, for a search that fits so many models."""
        raise NotImplementedError

    def _select(
        self, X: Any, rows: Labelled, table: Table, target: Target, focus: int, stop: Thresholds
    ) -> Self:
        table = table if self.missing_flags else replace(table, missing_flags=False)
        check_counts(self.cv, rows.about)
        required = positions(table.labels, as_list(self.required), "required")
        unusable = unusable_columns(table, target.groups, trusted=required)
        check_required(table, required, unusable, self.max_features)
        outcome = Outcome.of(target, focus, fixed_order(table, target, unusable))
        rng = generator(self.random_state)
        splits = held_out_splits(self.cv, outcome, target.kept, rng)
        problem = self._problem(table, outcome, required, list(unusable), len(splits))
        if not problem.affords(cost := problem.prices.total(required)):
            raise ValueError(
                f"The required columns cost {cost:g}, over the budget of {self.budget:g}."
            )

        with problem.device.fitting():
            search = Search(problem, splits, rng)
            path = walk(search, stop, self.progress)
            wanted = self._finds_substitutes and path.picked
            self._swaps = Swaps.of(search, path.model) if wanted else None
            del search  # its columns are the largest thing in memory
            picks = table.take(path.picked)
            model, columns, self.threshold_ = final_model(problem, picks, path, target, focus, rng)

        self._model, self._picked, self.device_ = model, path.picked, problem.device.name
        self._record(problem, path, len(splits))
        self._effects = Effects.of(model, focus, picks, target.groups)
        self._reference = Reference.of(picks, target.groups)
        self._patients = Patients.of(picks, outcome.codes == 0, outcome.weights, outcome.order)
        self._origin = Origin(
            checksums=[checksum(rows.frame, rows.y, self.selected_)],
            settings=self._settings(problem),
            target_codes=list(map(spell, codes_for(rows.y.name, self.missing_values))),
            participants=describe(self._effects, picks.values, np.isnan(picks.values)),
        )
        self.notes_ = [
            *target.notes,
            *column_notes(table, unusable),
            *result_notes(problem, path, stop, unusable, self._effects.through_missing(columns)),
        ]
        self._rank_columns(len(table.labels), list(unusable))
        self._remember(X, table.labels, target.about)
        self.labels_ = labels_for(self.selected_, self._known_labels)
        return self

    def _problem(
        self, table: Table, outcome: Outcome, required: list[int], unusable: list[int], splits: int
    ) -> Problem:
        features = len(table.labels)
        count = None if isinstance(self.max_features, str) else self.max_features
        shortlist = features if isinstance(self.shortlist, str) else self.shortlist
        models = (1 + splits * (splits > 1)) * min(count or 5, features) * min(shortlist, features)
        return Problem(
            table=table,
            outcome=outcome,
            usable=~np.isin(np.arange(len(table.labels)), unusable),
            required=required,
            prices=read_prices(table.labels, self.costs, self.panels),
            budget=np.inf if self.budget is None else self.budget,
            max_features=count,
            curves=bool(self.curves),
            shortlist=shortlist,
            **self._method(models),
        )

    def _settings(self, problem: Problem) -> dict[str, str]:
        settings = self._settings_in_words()
        if self.costs is not None:
            settings["costs"] = price_list(problem.table.labels, problem.prices.price)
        return settings
