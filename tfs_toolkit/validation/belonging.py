"""A report must not set one model's odds ratios beside the performance of another."""

from typing import Any

from tfs_toolkit.tables.checksum import digest
from tfs_toolkit.tables.messages import listing, show
from tfs_toolkit.tables.rows import NO_GROUPS
from tfs_toolkit.validation.evaluation import Evaluation
from tfs_toolkit.validation.validation import Validation


def check_results(model: Any, results: list[Any]) -> None:
    for result in results:
        if isinstance(result, Evaluation):
            _check_evaluation(model, result)
        elif not isinstance(result, Validation):
            raise ValueError("A report takes what evaluate or validate gave, beside its model.")
        elif result._model._identity != getattr(model, "_identity", None):
            raise ValueError("The validation is of another model. Run validate on this one.")


def _check_evaluation(model: Any, evaluation: Evaluation) -> None:
    if getattr(model, "focus_", evaluation.focus) != evaluation.focus:
        raise ValueError(
            f"The selector's focus is {show(model.focus_)}, but the evaluation's is "
            f"{show(evaluation.focus)}. Evaluate this selector."
        )
    ours, theirs = model._about, evaluation._about
    if ours["Checksum"] != theirs["Checksum"]:
        raise ValueError(
            "The evaluation refitted the selector on another table than the model's own, so its "
            "figures are not this model's. To test this model on other rows, use validate."
        )
    used = [
        {"Weights": "Weights" in about, "Groups": about["Groups"] != NO_GROUPS}
        for about in (ours, theirs)
    ]
    own, validated = used[0] | model._procedure, used[1] | evaluation._procedure
    if hasattr(model, "relevance_") and validated["max_features"] == digest("auto"):
        own["max_features"] = digest("auto")  # a ranking may be validated down to its score's drop
    differing = [name for name in own | validated if own.get(name) != validated.get(name)]
    if differing:
        raise ValueError(
            f"The evaluation is of another procedure: it differs in {listing(differing)}. "
            "Evaluate this selector, with the groups and weights that it was fitted with."
        )
