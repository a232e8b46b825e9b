"""One self-contained page about a model, a ranking, a comparison or a card, to send to a colleague.

The facts are gathered here, and `templates/` lays them out.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tfs_toolkit.experiments.comparison import Comparison
from tfs_toolkit.models.card import Card
from tfs_toolkit.models.predictor import Predictor
from tfs_toolkit.tables.estimator import TableSelector
from tfs_toolkit.tables.notes import of_kind
from tfs_toolkit.validation import sections
from tfs_toolkit.validation.belonging import check_results
from tfs_toolkit.validation.evaluation import Evaluation
from tfs_toolkit.validation.html import SECTIONS, render, write_page
from tfs_toolkit.validation.sections import Names


def write_report(
    path: str | Path,
    selector: Any,
    evaluation: Any = None,
    *validations: Any,
    about: Mapping[str, Any] | None = None,
    labels: Mapping[Any, str] | None = None,
    all_levels: bool = False,
) -> None:
    """Write an HTML page with what was analysed, the picks, the figures, the model and settings.

    It has no scripts, makes no request, and holds aggregates only.

    Parameters
    ----------
    path : str or Path
    selector : a fitted selector, or what `load_model`, `compare` or `points` gave
    evaluation, *validations : optional
        What `evaluate` gave for the same settings and table, and what `validate` gave for this
        very model. Any other is refused.
    about : dict, optional
        More facts about the analysis, such as {"Excluded": "notes, surgeon"}.
    labels : dict or Series, optional
        What to call the columns, beyond any `labels_` that the model has.
    all_levels : bool
        As for `effects` and `equation`.
    """
    results = [result for result in (evaluation, *validations) if result is not None]
    write_page(path, report_page(selector, results, about or {}, all_levels, labels))


def report_page(
    subject: Any,
    results: list[Any],
    about: Mapping[str, Any],
    all_levels: bool = False,
    labels: Any = None,
) -> str:
    if isinstance(subject, Card):
        card = subject._display(Names.of(subject._owner, labels))
        return render("card.html", title=f"The risk of {subject._owner._subject}", card=card)
    if isinstance(subject, Comparison):
        template, parts = "comparison.html", _comparison_parts(subject, Names.of(subject, labels))
    elif isinstance(subject, TableSelector | Predictor):
        check_is_fitted(subject)
        check_results(subject, results)
        names = Names.of(subject, labels)
        template, parts = "selection.html", _selection_parts(subject, results, names, all_levels)
    else:
        raise ValueError(
            "A report needs a fitted selector, a loaded model, a comparison or a card."
        )
    focus = getattr(subject, "focus_", getattr([*results, subject][0], "focus", None))
    facts = {**subject._about, **({} if focus is None else {"Focus class": focus}), **about}
    if "Columns" in facts:
        facts["Columns"] = Names.of(subject, labels).note(facts["Columns"])
    notes = dict.fromkeys(parts.pop("notes"))
    leaks = of_kind(notes, "leak")
    return render(
        template,
        **parts,
        facts={name: str(fact) for name, fact in facts.items()},
        leaks=leaks,
        other_notes=[note for note in notes if note not in leaks],
    )


def _comparison_parts(result: Comparison, names: Names) -> dict[str, Any]:
    return {
        "title": f"Methods compared, for {result._subject}",
        "display": result._display(),
        "notes": list(map(names.note, result.notes)),
        "charts": [result.chart(judge=judge) for judge in result.judges],
        "shares": sections.shares(result, names),
    }


def _selection_parts(
    model: Any, results: list[Any], names: Names, all_levels: bool
) -> dict[str, Any]:
    evaluations = [result for result in results if isinstance(result, Evaluation)]
    notes = [*model.notes_, *(note for result in evaluations for note in result.notes)]
    shown = names.selector(model)
    parts = {
        "lead": model._ending()
        if hasattr(model, "stop_reason_")
        else shown._display().sentences[0],
        "picks": _picks(model, evaluations, names),
        "participants": pd.DataFrame(),
        "notes": list(map(names.note, notes)),
        "results": [sections.performance(model, result, names, notes=False) for result in results],
        "steps": sections.steps(shown),
        "estimator": "A saved model" if not hasattr(model, "path_") else type(model).__name__,
    }
    if not isinstance(model, Predictor):
        title = " for ".join(filter(None, ["MRMR ranking", model._about.get("Target")]))
        return parts | {"title": title, "model": "", "settings": model._settings_in_words()}
    return parts | {
        "title": f"Features for {model._subject}",
        "participants": names.frame(model.participants()),
        "model": SECTIONS.headed(
            {
                "Effects": sections.effects(model, names, all_levels),
                "Substitutes": sections.substitutes(model, names),
                "Points": sections.card(model, names, all_levels),
                "The equation": sections.equation(model, names, all_levels),
            }
        ),
        "settings": model._origin.settings,
    }


def _picks(model: Any, evaluations: list[Evaluation], names: Names) -> pd.DataFrame:
    table = pd.DataFrame({"feature": list(map(names, model.selected_))})
    table.insert(0, "step", table.index + 1)
    if (columns := list(map(str, model.selected_))) != table["feature"].tolist():
        table["column"] = columns
    for evaluation in evaluations[:1]:
        shares = dict(evaluation.picks.items())
        table["picked in"] = [f"{shares.get(name, 0):.0%} of refits" for name in model.selected_]
    return table
