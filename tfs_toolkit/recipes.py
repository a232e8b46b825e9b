"""From the options of the command line or the workbench to a selector."""

from typing import Any, NamedTuple

_MAKERS = {
    "select": "TargetFocusedSelector",
    "paper": "TargetFocusedSelector.paper",
    "regress": "RegressionSelector",
    "rank": "MRMRSelector",
}


class Recipe(NamedTuple):
    """The call `tfs.<maker>(**arguments)`. The command makes it, and the workbench writes it."""

    maker: str
    arguments: dict[str, Any]


def selector_recipes(method: str, n_columns: Any, **options: Any) -> tuple[Recipe, Recipe]:
    """The selector to fit, and the one to cross-validate. Options that are None are left out.

    The two differ only for a ranking of no stated length. It lists every column, but is
    validated only down to where features stop adding information.

    >>> fitted, validated = selector_recipes("rank", 30, max_features=None, criterion="mid")
    >>> fitted.arguments, validated.arguments
    ({'max_features': 30, 'criterion': 'mid'}, {'criterion': 'mid'})
    """
    given = {name: value for name, value in options.items() if value is not None}
    validated = Recipe(_MAKERS[method], given)
    if method == "rank" and "max_features" not in given:
        return Recipe(validated.maker, {"max_features": n_columns, **given}), validated
    return validated, validated
