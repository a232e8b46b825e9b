"""The ways in which the workbench can show a result, and the files that it offers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import tfs_toolkit as tfs
from tfs_toolkit.experiments.comparison import JUDGE_NAMES, Comparison
from tfs_toolkit.tables.spreadsheet import to_csv
from tfs_toolkit.widgets.workbench.parts import link
from tfs_toolkit.widgets.workbench.words import in_panel_words

Views = dict[str, Callable[[], str]]  # from a name to what makes its HTML
SECOND_FILE = "On the second file"


def views_of(result: Any, evaluation: Any, validation: Any) -> Views:
    from tfs_toolkit.validation import sections  # the panel must open before TensorFlow loads

    overview, names = partial(result._display().html, in_panel_words), sections.Names.of(result)
    if isinstance(result, Comparison):
        views: Views = {
            "Overview": overview,
            "What each picked": partial(sections.shares, result, names),
        }
        views |= {name: partial(_drawn, result, metric) for metric, name in result.metrics.items()}
        views[f"Judged by {JUDGE_NAMES['trees']}"] = partial(_drawn, result, judge="trees")
        return views

    views = {"The picks": overview}
    for name, figures in {"On new rows": evaluation, SECOND_FILE: validation}.items():
        if figures is not None:
            views[name] = partial(sections.performance, result, figures, names)
    if not is_model(result):
        views["Relevance against redundancy"] = partial(_drawn, result, "redundancy")
    elif result.selected_:
        of_classes = hasattr(result, "focus_")
        if result._has_odds:
            views["Odds ratios" if of_classes else "Effects"] = partial(
                sections.effects, result, names
            )
        views["Substitutes"] = partial(sections.substitutes, result, names)
        if of_classes:
            views["Points"] = partial(sections.card, result, names)
        views["The equation"] = partial(sections.equation, result, names)
        views[f"{'F1' if of_classes else 'R squared'} against cost"] = partial(
            _drawn, result, "cost"
        )
        for step, feature in enumerate(result.selected_, start=1):
            views[f"Why {step}. {feature}"] = partial(_drawn, result, "step", step)
    return views


def is_model(result: Any) -> bool:
    return hasattr(result, "equation")


def downloads(result: Any, figures: list[Any], about: dict) -> tuple[str, list[str]]:
    """The links, and why any is missing."""
    from tfs_toolkit.validation.calculator import calculator_page
    from tfs_toolkit.validation.page import report_page

    table = result.to_frame() if isinstance(result, Comparison) else result.path_.reset_index()
    files = {
        "result.csv": ("table", "text/csv", lambda: "\ufeff" + to_csv(table)),
        "report.html": ("report", "text/html", lambda: report_page(result, figures, about)),
    }
    if is_model(result):
        files["model.json"] = ("model", "application/json", result._as_text)
    if is_model(result) and result._has_odds and result.selected_:
        if hasattr(result, "focus_"):
            files["card.html"] = ("card", "text/html", lambda: report_page(result.points(), [], {}))
        files["calculator.html"] = ("calculator", "text/html", lambda: calculator_page(result))
    links, reasons = [], []
    for name, (what, kind, content) in files.items():
        try:
            links.append(link(name, kind, content(), f"Download the {what}"))
        except ValueError as reason:
            reasons.append(f"There is no {what}. {in_panel_words(str(reason))}")
    return " ".join(links), reasons


def _drawn(result: Any, *arguments: Any, **options: Any) -> str:
    return tfs.charts.image(result.chart(*arguments, **options))
