"""The rows that Algorithm 1 works on, and the model that it has built so far."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tfs_toolkit.bayes.adam import Minibatches
from tfs_toolkit.bayes.inference import Inference
from tfs_toolkit.bayes.likelihoods import LIKELIHOODS, as_targets, noise_precision, one_hot
from tfs_toolkit.bayes.posterior import Posterior, bias_only, padded, starting_scale
from tfs_toolkit.focused.diversity import Diversity
from tfs_toolkit.focused.problem import Problem
from tfs_toolkit.focused.splits import FOLDS, Split, stratified_splits, training_sample, weigh
from tfs_toolkit.tables.copies import find_copies
from tfs_toolkit.tables.curves import fit_curves
from tfs_toolkit.tables.encoding import ZEROS, fit_encoding
from tfs_toolkit.tables.footprint import check_encoded, encoded_width

MINIBATCH = 256
FEW_GROUPS = 50


class Model(NamedTuple):
    """One fold's model of its picks."""

    picked: list[int]
    curved: list[bool]  # for each pick
    columns: np.ndarray  # (D,) among the encoded columns, in the order of the picks
    q: Posterior  # (K, D)
    linear: "Model | None" = None  # beside a network, the linear model of the same picks
    precision: float = 1  # of a measurement's noise: 1 / its variance, in standard units


class Forms(NamedTuple):
    """Some features, each straight and, if it can be, curved."""

    features: np.ndarray
    has_curve: np.ndarray  # (features,) bool
    columns: np.ndarray  # (C,) all their encoded columns
    members: sparse.csr_array  # (2 features, C) which of those make each form

    def sums(self, by_column: np.ndarray) -> np.ndarray:
        """(F, C) -> (straight and curved, F, features)."""
        return (self.members @ by_column.T).reshape(2, -1, len(by_column)).mT


class Search:
    """One training sample, encoded once. The encoding never looks at the target.

    With one split, the picks are made on its training rows and measured on the rest. With more,
    fold 0 makes them on all the rows, and each split gets a fold that repeats the whole search.
    """

    def __init__(self, problem: Problem, splits: list[Split], rng: np.random.Generator) -> None:
        self.problem, self.rng = problem, rng
        self.likelihood = LIKELIHOODS[problem.inference.likelihood]
        outcome, everything = problem.outcome, problem.outcome.order
        folds = splits if len(splits) == 1 else [(everything, everything[:0]), *splits]
        self.held_out = [test for _, test in folds]
        is_used = np.array([np.bincount(train, minlength=len(everything)) for train, _ in folds])

        rows, validation = outcome.in_order(folds[0][0]), everything[:0]
        if problem.criterion != "log_score":  # the paper's X', at the true class shares
            rest, validation = stratified_splits(outcome, rows, FOLDS, rng)[0]
            rows = rows if problem.overlap else rest
        self.rows = training_sample(outcome, rows, problem.balance, rng).rows
        samples = [weigh(outcome, used, rows, self.rows, problem.balance) for used in is_used]
        self.weights = np.array([sample.weights for sample in samples], np.float32)  # (F, n)
        self.share_ratio = np.array([sample.share_ratio for sample in samples], np.float32)
        self.codes = outcome.codes[self.rows]
        self.targets = one_hot(self.codes, outcome.n_classes)  # (K, n)
        totals = self.weights @ self.targets.T + 0.5
        self.shares = totals / totals.sum(axis=1, keepdims=True)  # (F, K) the targets' means
        if outcome.values is not None:
            self.targets = as_targets(outcome.y[self.rows])
            self.shares = self.weights @ self.targets.T / totals
        self.true_weights = self.weights * self.share_ratio[:, self.codes]  # at the true shares
        self.new_scale = starting_scale(self.weights[0])

        width = encoded_width(problem.table, problem.usable, problem.curves)
        check_encoded(len(self.rows), width)
        sample = (problem.table, self.rows, samples[0].weights)
        curves = fit_curves(*sample, allowed=problem.usable & problem.curves)
        layout = problem.usable, curves, problem.inference.bias_input
        self.encoding, self.columns = fit_encoding(*sample, *layout, for_search=True)

        if problem.inference.by_adam:
            units = sum(problem.inference.hidden_units) + outcome.n_classes
            sizes = problem.inference.adam_steps, MINIBATCH, units
            self.minibatches = Minibatches.draw(self.codes, self.weights[0], *sizes, rng)

        if problem.criterion == "recall":  # it looks at no other rows
            validation = validation[outcome.codes[validation] == 0]
        self.validation_rows = validation
        weights = is_used[:, validation] * outcome.weights[validation]
        self.validation_weights = weights.astype(np.float32)  # (F, validation rows)

    @cached_property
    def linear(self) -> "Search":
        """The same rows and columns, for a model without hidden layers."""
        linear, inference = copy(self), Inference(likelihood=self.problem.inference.likelihood)
        linear.problem = replace(self.problem, inference=inference)
        return linear

    @cached_property
    def validation_columns(self) -> np.ndarray:
        encoded = self.encoding.encode(self.problem.table.values[:, self.validation_rows])
        return np.pad(encoded, [(0, 1), (0, 0)])  # for ZEROS

    @cached_property
    def all_forms(self) -> Forms:
        count = len(self.problem.usable)
        blocks = self.encoding.blocks[:, :-1].reshape(2 * count, -1)
        forms, places = np.nonzero(blocks != ZEROS)
        cells = np.ones(len(forms), np.float32), (forms, blocks[forms, places])
        members = sparse.csr_array(cells, shape=(len(blocks), len(self.columns)))
        has_curve = self.encoding.curve_of >= 0
        return Forms(np.arange(count), has_curve, np.arange(len(self.columns)), members)

    def forms(self, features: np.ndarray) -> Forms:
        _, has_curve, _, members = self.all_forms
        members = members[np.append(features, features + len(has_curve))]
        columns = np.flatnonzero(np.bincount(members.indices))
        return Forms(features, has_curve[features], columns, members[:, columns])

    @cached_property
    def unit_members(self) -> sparse.csr_array | None:
        """Which rows make each independent unit: (n, units)."""
        if (units := self.problem.outcome.units_of(self.rows)) is None:
            return None
        n = len(units)
        return sparse.csr_array((np.ones(n, np.float32), (np.arange(n), units)))

    @property
    def has_few_groups(self) -> bool:
        groups = self.problem.outcome.groups
        return groups is not None and groups.max() < FEW_GROUPS

    @cached_property
    def level_discount(self) -> np.ndarray:
        """A category's indicators overlap. Times 1 - share, their gains add up to Pearson's."""
        discount, levels = np.ones(len(self.columns), np.float32), self.encoding.role >= 0
        discount[np.flatnonzero(levels)] -= self.encoding.centre[levels]
        return discount

    @cached_property
    def original(self) -> np.ndarray:
        """For each feature, the first that it copies. The paper leaves copies to eq. 10-11."""
        if self.problem.criterion != "log_score":
            return np.arange(len(self.problem.usable))
        return find_copies(self.problem.table, np.flatnonzero(self.problem.usable), self.rows)

    @cached_property
    def copies(self) -> np.ndarray:
        """The features that copy another, or are copied."""
        return np.flatnonzero(np.bincount(self.original)[self.original] > 1)

    @cached_property
    def diversity(self) -> Diversity:
        plain = self.columns[: len(self.encoding.feature)]
        return Diversity(self.encoding, plain, self.weights[0], self.problem.similarity == "signed")

    @cached_property
    def nats_to_explain(self) -> np.ndarray:
        """Minus the log score of "focus or not" with no features: (F, 1)."""
        by_row = self.likelihood.focus_log_prob(self.shares[:, :, None], self.targets[0])
        return np.maximum(-np.sum(by_row * self.weights, axis=1, keepdims=True), 1e-6)

    @property
    def gain_unit(self) -> np.ndarray | float:
        """Eq. 12 mixes terms on [0, 1], so nats enter it as a share of all there are to explain."""
        return self.nats_to_explain if self.problem.criterion == "log_score" else 1

    def weights_for(self, models: Sequence[Model], folds: slice | list[int]) -> np.ndarray:
        """The rows' weights in these models' likelihoods: (models, n)."""
        return self.weights[folds] * np.array([[model.precision] for model in models], np.float32)

    def with_noise(self, fold: int, model: Model) -> Model:
        """For a measurement, estimate the noise from what the model leaves unexplained."""
        if self.problem.outcome.values is None:
            return model
        residuals = self.targets[0] - model.q.mean[0] @ self.columns[model.columns]
        precision = noise_precision(residuals, self.weights[fold], len(model.columns))
        return model._replace(precision=precision)

    def empty_models(self) -> list[Model]:
        """Each fold's model of the class shares alone."""
        biases = np.array([*map(self.likelihood.bias_for, self.shares)]) / self.encoding.bias_input
        return [Model([], [], np.zeros(1, int), bias_only(bias, self.new_scale)) for bias in biases]


def columns_of(models: Sequence[Model]) -> np.ndarray:
    """The models' encoded columns, filled out with `ZEROS`: (F, D)."""
    D = max(len(model.columns) for model in models)
    return np.array([padded(model.columns, D, ZEROS) for model in models])
