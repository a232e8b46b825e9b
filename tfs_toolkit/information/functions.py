"""`fsrmrmr` and `fscmrmr`, with the call forms and options of MATLAB's functions."""

import re
from collections.abc import Hashable
from numbers import Integral
from typing import Any

import numpy as np
from pandas.api.types import is_list_like

from tfs_toolkit.information.core import Options, rank_table
from tfs_toolkit.information.result import Ranking
from tfs_toolkit.tables.table import as_frame, as_list, is_frame, positions


def fsrmrmr(
    X: Any,
    y: Any,
    *,
    categorical_predictors: Any = None,
    use_missing: bool = False,
    weights: Any = None,
    verbose: int = 0,
    criterion: str = "miq",
    lookahead: bool = True,
    noise_gate: bool = True,
    missing_values: Any = None,
    required: Any = None,
    random_state: Any = 0,
) -> Ranking:
    """Rank predictors of a numeric response by minimum redundancy and maximum relevance.

    Parameters
    ----------
    X : pandas or polars frame, or array, of shape (rows, columns)
    y : column label, formula, or vector of shape (rows,)
        The response. In a formula, "MPG ~ Weight + Origin", put a name that holds + or ~ between
        backticks. Rows with no response are left out.
    categorical_predictors : positions, mask, names or "all", optional
        Predictors to treat as categories, besides text, booleans and unordered categories.
    use_missing : bool
        Give missing values a bin of their own. Otherwise each pair uses the rows where both exist.
    weights : column label, or vector of shape (rows,), optional
        Their scale does not matter.
    verbose : int
        1 prints the time taken, and 2 also each predictor's bins and relevance.
    criterion : {"miq", "mid"}
        Relevance over redundancy, or relevance minus redundancy.
    lookahead : bool
        Test finer grids too, which finds weak trends, U shapes, circles and seasons.
    noise_gate : bool
        A predictor competes only if its dependence is significant at 0.05 / predictors, and its
        relevance and redundancy count only for the share of the rows that it fills.
    missing_values : list, or dict from column label to list, optional
        Codes, such as 999, that mean "missing". They apply to y too, which a dict may name.
    required : list of column labels, optional
        Ranked first, in this order. Each scores its relevance.
    random_state : int or None
        Orders the predictors of zero relevance.

    Returns
    -------
    Ranking
        It unpacks as `idx, scores`. Both count only the ranked predictors, in the table's order
        and from 0: not the response, the weights, or columns that a formula leaves out.

    Examples
    --------
    >>> import tfs_toolkit as tfs
    >>> cars = tfs.datasets.load("cars")
    >>> idx, scores = tfs.fsrmrmr(cars.X, cars.y)
    >>> list(cars.X.columns[idx[:2]])
    ['Displacement', 'Model_Year']
    """
    return _rank("regression", **locals())


def fscmrmr(
    X: Any,
    y: Any,
    *,
    prior: Any = "empirical",
    categorical_predictors: Any = None,
    use_missing: bool = False,
    weights: Any = None,
    verbose: int = 0,
    criterion: str = "miq",
    lookahead: bool = True,
    noise_gate: bool = True,
    missing_values: Any = None,
    required: Any = None,
    random_state: Any = 0,
) -> Ranking:
    """Rank predictors of class labels. It takes the arguments of `fsrmrmr`, and one more.

    Parameters
    ----------
    prior : "empirical", "uniform", dict from label to share, or shares in sorted label order
        Each class's weights are scaled to add up to its share.
    """
    return _rank("classification", **locals())


def _rank(
    task: str, X: Any, y: Any, weights: Any, categorical_predictors: Any, **options: Any
) -> Ranking:
    X, y, weights = _separate(X, y, weights)
    categorical = _categorical(X, categorical_predictors)
    return rank_table(X, y, weights, Options(task, categorical, **options))


def _separate(X: Any, y: Any, weights: Any) -> tuple[Any, Any, Any]:
    """Take a response and weights that are given by name out of the table."""

    def is_name(argument: Any) -> bool:
        if isinstance(argument, tuple):
            return is_frame(X) and argument in list(X.columns)
        return argument is not None and not is_list_like(argument)

    if not (is_name(y) or is_name(weights)):
        return X, y, weights
    if not is_frame(X):
        raise ValueError("An array has no column names, so give y and weights as vectors.")
    frame = as_frame(X)
    labels = list(frame.columns)
    predictors = set(range(len(labels)))
    if is_name(y):
        if isinstance(y, str) and y not in labels and "~" in y:
            y, names = _parse(y)
            predictors = set(positions(labels, names, "The formula"))
        [j] = positions(labels, [y], "The response")
        y, predictors = frame.iloc[:, j], predictors - {j}
    if is_name(weights):
        [j] = positions(labels, [weights], "weights")
        weights, predictors = frame.iloc[:, j], predictors - {j}
    return frame.iloc[:, sorted(predictors)], y, weights


def _parse(formula: str) -> tuple[str, list[str]]:
    name = r"\s*(?:`[^`]+`|[^~+`\s][^~+`]*?)\s*"
    if not re.fullmatch(rf"{name}~{name}(?:\+{name})*", formula):
        raise ValueError(f'Cannot read the formula {formula!r}. Write it as "y ~ a + b".')
    terms = [term.strip() for term in re.findall(r"`[^`]+`|[^~+`]+", formula)]
    response, *names = (term.strip("`") for term in terms if term)
    return response, names


def _categorical(X: Any, given: Any) -> list[Hashable]:
    """The labels that `categorical_predictors` means. Whole numbers are always positions."""
    if not (items := as_list(given)):
        return []
    labels = list(as_frame(X).columns)
    if isinstance(given, str) and given == "all":
        return labels
    if all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != len(labels):
            raise ValueError(f"A mask for categorical_predictors needs {len(labels)} entries.")
        return [label for label, chosen in zip(labels, items, strict=True) if chosen]
    if all(isinstance(item, Integral) for item in items):
        if not all(0 <= item < len(labels) for item in items):
            raise ValueError(
                f"Positions in categorical_predictors run from 0 to {len(labels) - 1}."
            )
        return [labels[item] for item in items]
    return [labels[j] for j in positions(labels, items, "categorical_predictors")]
