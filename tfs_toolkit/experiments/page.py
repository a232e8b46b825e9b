"""One self-contained page about a selection, to send to a colleague."""

from contextlib import suppress
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tfs_toolkit import __version__, charts
from tfs_toolkit.experiments.evaluation import Evaluation
from tfs_toolkit.saving import written_whole
from tfs_toolkit.tables.estimator import TableSelector
from tfs_toolkit.tables.messages import show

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
img {{ display: block; margin: 1.2rem 0 }}
.leak {{ border-left: 4px solid #D55E00; background: #fdf1e8; padding: .5rem .8rem }}
</style>
<h1>{title}</h1>
{body}
</html>
"""


def write_report(path: str | Path, selector: Any, evaluation: Evaluation | None = None) -> None:
    """Write an HTML page with the picks, likely leaks, figures, charts and settings.

    It has no scripts, makes no request, and holds aggregates only.

    Parameters
    ----------
    path : str or Path
    selector : fitted TargetFocusedSelector or MRMRSelector
    evaluation : Evaluation, optional
        What `evaluate` gave for the same selector and table.
    """
    page = report_page(selector, evaluation)
    with written_whole(path) as draft:
        draft.write_text(page, encoding="utf-8")


def report_page(selector: Any, evaluation: Evaluation | None) -> str:
    if not isinstance(selector, TableSelector):
        raise ValueError("A report needs a fitted TargetFocusedSelector or MRMRSelector.")
    check_is_fitted(selector)
    focused = hasattr(selector, "focus_")
    if focused and evaluation is not None and evaluation.focus != selector.focus_:
        raise ValueError(
            f"The selector's focus is {show(selector.focus_)}, but the evaluation's is "
            f"{show(evaluation.focus)}. Evaluate this selector."
        )
    notes = dict.fromkeys([*selector.notes_, *(evaluation.notes if evaluation else [])])
    leaks = [note for note in notes if note.startswith("Likely leak")]
    sections = {
        "The picks": _picks(selector, evaluation),
        "Likely leaks": [f'<p class="leak">{escape(leak)}</p>' for leak in leaks]
        or [
            _text(
                "No pick gives the outcome away by itself. Subtler leaks need a human eye: "
                "check that each pick is known before the outcome is."
            )
        ],
        "Other notes": [_text(note) for note in notes if note not in leaks],
        "On new rows": _validation(evaluation, focused),
        "Effects": effects_section(selector) if focused and selector.selected_ else [],
        "Step by step": _steps(selector, focused) if selector.selected_ else [],
        "Settings": _settings(selector),
    }
    body = [f"<h2>{name}</h2>\n" + "\n".join(parts) for name, parts in sections.items() if parts]
    title = f"Features for {selector.focus_}" if focused else "MRMR ranking"
    return _PAGE.format(title=escape(title), body="\n".join(body))


def _picks(selector: Any, evaluation: Evaluation | None) -> list[str]:
    table = pd.DataFrame({"feature": list(map(str, selector.selected_))})
    table.insert(0, "step", table.index + 1)
    if evaluation is not None:
        shares = dict(evaluation.picks.items())
        table["picked in"] = [f"{shares.get(name, 0):.0%} of refits" for name in selector.selected_]
    return [_text(selector.summary(table=False).splitlines()[0]), _table(table)]


def _validation(evaluation: Evaluation | None, focused: bool) -> list[str]:
    if evaluation is None:
        return [_text("The procedure was not cross-validated.")]
    return [
        *map(_text, evaluation._sentences()[:2]),
        *(
            []
            if focused
            else [_text("Each fold fed those first features to a Bayesian classifier.")]
        ),
        _table(evaluation._table()),
        _text(
            "The intervals allow for the luck of this sample. They do not allow for another "
            "site, period or population."
        ),
        charts.image(evaluation.chart()),
    ]


def effects_section(selector: Any) -> list[str]:
    if selector.likelihood != "categorical":
        return []
    effects = selector.effects()
    parts = [
        _text(
            "Odds ratios with 95% credible intervals, each adjusted for the other picks. "
            "Selection favours effects that happened to look large, and none need be causal."
        ),
        _table(
            effects.astype({"feature": str}),
            float_format=lambda x: f"{x:,.0f}" if 100 <= x < 1e9 else f"{x:#.3g}",
        ),
        charts.image(selector.chart("effects")),
    ]
    if selector.curved_:
        with suppress(ValueError):  # the curved picks may all be ordered categories
            parts.append(charts.image(selector.chart("curves")))
    return parts


def _steps(selector: Any, focused: bool) -> list[str]:
    path = (selector if focused else selector._result)._table()
    parts = [_table(path), charts.image(selector.chart())]
    if not focused:
        parts.append(charts.image(selector.chart("redundancy")))
    if focused and selector.costs is not None:
        parts.append(charts.image(selector.chart("cost")))
    return parts


def _settings(selector: Any) -> list[str]:
    """Row-level settings, such as a list of splits, are named and not spelled out."""
    values = selector.get_params(deep=False)
    for name, value in values.items():
        if name == "cv" and not isinstance(value, str | int | None):
            values[name] = type(value).__name__
        elif isinstance(value, pd.Series):
            values[name] = value.to_dict()
    shown = {name: show(value) for name, value in values.items() if value is not None}
    shown = {name: text if len(text) < 400 else f"{text[:400]}..." for name, text in shown.items()}
    table = pd.DataFrame({"setting": shown.keys(), "value": shown.values()})
    return [_text(f"{type(selector).__name__}, from tfs_toolkit {__version__}."), _table(table)]


def _text(sentence: str) -> str:
    return f"<p>{escape(sentence)}</p>"


def _table(frame: pd.DataFrame, **options: Any) -> str:
    return frame.to_html(index=False, na_rep="", max_rows=200, **options) if len(frame) else ""
