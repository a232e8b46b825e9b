"""One self-contained page about a selection or a comparison, to send to a colleague."""

from collections.abc import Mapping
from contextlib import suppress
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tfs_toolkit import __version__, charts
from tfs_toolkit.experiments.comparison import Comparison
from tfs_toolkit.saving import written_whole
from tfs_toolkit.tables.estimator import TableSelector
from tfs_toolkit.tables.messages import class_name, price_list, show
from tfs_toolkit.tables.notes import of_kind
from tfs_toolkit.validation.evaluation import Evaluation

Sections = dict[str, list[str]]  # from a heading to its pieces of HTML

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 58rem; margin: 2rem auto; padding: 0 1rem;
  color: #222; background: white; overflow-wrap: anywhere }}
h2 {{ margin-top: 2.2rem; border-bottom: 1px solid #ddd }}
table {{ border: 0; border-collapse: collapse; font-size: 14px; display: block; overflow-x: auto;
  margin: 1rem 0; overflow-wrap: normal }}
th, td {{ border: 0; border-bottom: 1px solid #e4e4e4; padding: .2rem .6rem; text-align: left }}
.facts th {{ white-space: nowrap; vertical-align: top }}
.facts td {{ overflow-wrap: anywhere }}
img {{ display: block; margin: 1.2rem 0 }}
.leak {{ border-left: 4px solid #D55E00; background: #fdf1e8; padding: .5rem .8rem }}
</style>
<h1>{title}</h1>
{body}
</html>
"""


def write_report(
    path: str | Path,
    selector: Any,
    evaluation: Evaluation | None = None,
    *,
    about: Mapping[str, Any] | None = None,
    all_levels: bool = False,
) -> None:
    """Write an HTML page with what was analysed, the picks, likely leaks, figures and settings.

    It has no scripts, makes no request, and holds aggregates only.

    Parameters
    ----------
    path : str or Path
    selector : fitted TargetFocusedSelector or MRMRSelector, or what `compare` gave
    evaluation : Evaluation, optional
        What `evaluate` gave for the same selector and table.
    about : dict, optional
        More facts about the analysis, such as {"Excluded": "notes, surgeon"}.
    all_levels : bool
        As for `TargetFocusedSelector.effects`.
    """
    page = report_page(selector, evaluation, about or {}, all_levels)
    with written_whole(path) as draft:
        draft.write_text(page, encoding="utf-8")


def report_page(
    result: Any, evaluation: Evaluation | None, about: Mapping[str, Any], all_levels: bool = False
) -> str:
    if isinstance(result, Comparison):
        title, sections = _comparison_report(result)
    else:
        title, sections = _selector_report(result, evaluation, all_levels)
    focus = getattr(result, "focus_", getattr(evaluation or result, "focus", None))
    facts = {**result._about, **({} if focus is None else {"Focus class": focus}), **about}
    sections = {"What was analysed": [_facts(facts)], **sections}
    body = [f"<h2>{name}</h2>\n" + "\n".join(parts) for name, parts in sections.items() if parts]
    return _PAGE.format(title=escape(title), body="\n".join(body))


def _selector_report(
    selector: Any, evaluation: Evaluation | None, all_levels: bool
) -> tuple[str, Sections]:
    if not isinstance(selector, TableSelector):
        raise ValueError(
            "A report needs a fitted TargetFocusedSelector or MRMRSelector, or a comparison."
        )
    check_is_fitted(selector)
    focused = hasattr(selector, "focus_")
    if focused and evaluation is not None and evaluation.focus != selector.focus_:
        raise ValueError(
            f"The selector's focus is {show(selector.focus_)}, but the evaluation's is "
            f"{show(evaluation.focus)}. Evaluate this selector."
        )
    sections = {
        "The picks": _picks(selector, evaluation),
        **_notes([*selector.notes_, *(evaluation.notes if evaluation else [])]),
        "On new rows": validation_section(selector, evaluation, notes=False),
        "Effects": effects_section(selector, all_levels) if focused and selector.selected_ else [],
        "Step by step": _steps(selector, focused) if selector.selected_ else [],
        "Settings": _settings(selector),
    }
    if focused:
        return f"Features for {class_name(selector.focus_, selector._about)}", sections
    return " for ".join(filter(None, ["MRMR ranking", selector._about.get("Target")])), sections


def _comparison_report(result: Comparison) -> tuple[str, Sections]:
    pictures = [charts.image(result.chart(judge=judge)) for judge in result.judges]
    sections = {
        "The methods": [
            *map(_text, result._display().sentences),
            _table(result._overview()),
            *pictures,
        ],
        **_notes(result.notes),
        "What each picked": shares_section(result),
    }
    return f"Methods compared, for {class_name(result.focus, result._about)}", sections


def shares_section(result: Comparison) -> list[str]:
    size = min(5, result.runs["features"].max())
    table = result.picks(size).map("{:.0%}".format).rename_axis(columns=None).reset_index()
    about = f"The share of splits in which a feature was among a method's first {size}."
    return [_text(about), _table(table)]


def _notes(notes: list[str]) -> Sections:
    leaks = of_kind(dict.fromkeys(notes), "leak")
    no_leak = (
        "No pick gives the outcome away by itself. Subtler leaks need a human eye: check that each "
        "pick is known before the outcome is."
    )
    return {
        "Likely leaks": [f'<p class="leak">{escape(leak)}</p>' for leak in leaks]
        or [_text(no_leak)],
        "Other notes": [_text(note) for note in dict.fromkeys(notes) if note not in leaks],
    }


def _picks(selector: Any, evaluation: Evaluation | None) -> list[str]:
    table = pd.DataFrame({"feature": list(map(str, selector.selected_))})
    table.insert(0, "step", table.index + 1)
    if evaluation is not None:
        shares = dict(evaluation.picks.items())
        table["picked in"] = [f"{shares.get(name, 0):.0%} of refits" for name in selector.selected_]
    return [_text(selector.summary(table=False).splitlines()[0]), _table(table)]


def validation_section(
    selector: Any, evaluation: Evaluation | None, notes: bool = True
) -> list[str]:
    if evaluation is None:
        return [_text("The procedure was not cross-validated.")]
    display = evaluation._display()
    sentences = display.lines() if notes else display.sentences
    if not hasattr(selector, "focus_"):
        fed = "Each fold fed its picks to a Bayesian classifier."
        if (ranked := len(selector.selected_)) > evaluation.sizes.max():
            fed += (
                " It kept only the top of its ranking, down to where the score drops. So these are "
                f"the figures of that short list, and not of all {ranked} ranked features."
            )
        sentences.insert(2, fed)
    return [
        *map(_text, sentences),
        _table(evaluation._table()),
        _text(
            "The intervals allow for the luck of this sample. They do not allow for another "
            "site, period or population."
        ),
        charts.image(evaluation.chart()),
    ]


def effects_section(selector: Any, all_levels: bool = False) -> list[str]:
    if selector.likelihood != "categorical":
        return []
    effects = selector.effects(all_levels=all_levels)
    focus = class_name(selector.focus_, selector._about)
    parts = [
        _text(
            "Odds ratios with 95% credible intervals, each adjusted for the other picks. "
            "Selection favours effects that happened to look large, and none need be causal."
        ),
        _table(
            effects.astype({"feature": str}),
            float_format=lambda x: f"{x:,.0f}" if 100 <= x < 1e9 else f"{x:#.3g}",
        ),
        charts.image(charts.odds_chart(effects, f"The odds of {focus}")),
    ]
    if selector.curved_:
        with suppress(ValueError):  # the curved picks may all be ordered categories
            parts.append(charts.image(selector.chart("curves")))
    return parts


def _steps(selector: Any, focused: bool) -> list[str]:
    path = selector._display().table
    parts = [_table(path), charts.image(selector.chart())]
    if not focused:
        parts.append(charts.image(selector.chart("redundancy")))
    if focused and selector.costs is not None:
        parts.append(charts.image(selector.chart("cost")))
    return parts


def _settings(selector: Any) -> list[str]:
    """Row-level settings, such as a list of splits, are named and not spelled out."""
    values = selector.get_params(deep=False)
    shown = {name: show(value) for name, value in values.items() if value is not None}
    if not isinstance(values.get("cv"), str | int | None):
        shown["cv"] = type(values["cv"]).__name__
    if "costs" in shown:
        shown["costs"] = price_list(selector._labels, selector._prices)
    return [_text(f"{type(selector).__name__}, from tfs_toolkit {__version__}."), _facts(shown)]


def _facts(facts: Mapping[str, Any]) -> str:
    rows = (f"<tr><th>{escape(name)}<td>{escape(str(fact))}" for name, fact in facts.items())
    return f'<table class="facts">{"".join(rows)}</table>'


def _text(sentence: str) -> str:
    return f"<p>{escape(sentence)}</p>"


def _table(frame: pd.DataFrame, **options: Any) -> str:
    return frame.to_html(index=False, na_rep="", max_rows=200, **options) if len(frame) else ""
