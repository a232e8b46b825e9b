"""The equation, the card and the calculator, each against the model's own predictions."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, ndtri, softmax
from sklearn.metrics import roc_auc_score

import tfs_toolkit as tfs
from tests.browser import browser, new_page  # noqa: F401
from tests.helpers import NAME, planted, select, ward
from tests.models.kinds import ADDITIVE, fitted


def as_typed(model, X):
    """Each row's picks as a person would read them off: a level's name, a number, or None."""
    values, _ = model._reference.read(X)

    def cell(column, x):
        return None if np.isnan(x) else column.levels[int(x)] if column.levels else x

    columns = model._reference.columns
    return [{c.label: cell(c, x) for c, x in zip(columns, row, strict=True)} for row in values.T]


def by_the_sheet(sheet, row):
    """What the manual tells a spreadsheet to do, from the text of a CSV file alone."""
    totals, last = {}, None
    for term in csv.DictReader(io.StringIO(sheet)):
        x, d = row.get(term["feature"]), 0
        if term["when"] == "last":
            last = float(term["score"]), float(term["slope"])
        fits = {"always": True, "missing": x is None, "level": x == term["level"]}.get(term["when"])
        if term["when"] == "between" and x is not None:
            fits = float(term["low"] or "-inf") <= x < float(term["high"] or "inf")
            d = x - float(term["origin"])
        if fits:
            score = float(term["score"]) + float(term["slope"]) * d
            variance = sum(float(term.get(f"var{k}", 0)) * d**k for k in range(3))
            totals[term.get("class")] = totals.get(term.get("class"), 0) + np.array(
                [score, variance]
            )
    if "var0" not in sheet:
        return totals[None][0]
    if None not in totals:
        L, V = np.transpose(list(totals.values()))
        z = L + np.sqrt(V) * np.random.default_rng(0).normal(size=(20_000, len(L)))
        return softmax(z, axis=1).mean(axis=0)[list(totals).index("damp grey soil")]
    L, V = totals[None]
    risk = expit(L + np.sqrt(V) * ndtri((np.arange(1, 101) - 0.5) / 100)).mean()
    return risk if last is None else expit(last[0] + last[1] * logit(risk))


def predictions(model, X):
    return model.predict_proba(X)[:, model._focus] if hasattr(model, "focus_") else model.predict(X)


@pytest.mark.parametrize("kind", ADDITIVE)
def test_the_equation_can_be_redone_from_its_csv(kind):
    model, X, _ = fitted(kind)
    sheet, X = model.equation(all_levels=True).to_csv(index=False), X[:40]
    found = [by_the_sheet(sheet, row) for row in as_typed(model, X)]
    within = 1e-4 if kind == "measurement" else 0.01 if kind == "six classes" else 0.003
    np.testing.assert_allclose(found, predictions(model, X), atol=within)


def test_a_straight_term_is_the_log_of_its_odds_ratio():
    model, _, _ = fitted("ward")
    age = model.equation().query("feature == 'age' and when == 'between'")
    assert np.exp(age["slope"].item()) == pytest.approx(1.05, abs=0.005)
    assert NAME not in model.equation().to_csv()


def test_the_card_keeps_the_auc_on_new_rows_and_its_risks_are_calibrated():
    (model, _, _), (X, y) = fitted("ward"), ward(20_000, seed=1)
    X = X[2:].assign(troponin=X["troponin"].clip(upper=20), sodium=X["sodium"].clip(128, 152))
    card, ill = model.points(), y[2:] == "ill"
    assert roc_auc_score(ill, card.score(X)) > roc_auc_score(ill, predictions(model, X)) - 0.01
    bins = pd.DataFrame({"risk": card.risk(X), "ill": ill}).groupby(card.score(X) // 5)
    means = bins.mean()[bins.size() > 500]
    np.testing.assert_allclose(means["risk"], means["ill"], atol=0.04)
    assert len(card.table) < 45 and card.table["points"].dtype.kind == "i"
    assert NAME not in card.summary() + card._repr_html_()


@pytest.mark.parametrize("kind", ["ward", "awkward", "recalibrated"])
def test_reading_the_card_by_its_words_gives_its_score(kind):
    model, X, _ = fitted(kind)
    card, X = model.points(), X[:150]

    def number(text):
        if text.endswith("minutes"):
            return float(text.split()[0]) / 1440
        return (pd.Timestamp(text) - pd.Timestamp(0)).days if text.count("-") == 2 else float(text)

    def fits(answer, x):
        if x is None or isinstance(x, str) or answer == "not known":
            return answer == ("not known" if x is None else "any other" if NAME in str(x) else x)
        words = answer.replace("before", "under").replace("or later", "or more")
        if "under" not in words and "or more" not in words:
            return answer == "any value" or float(answer) == x
        low, _, high = words.removesuffix(" or more").partition("under ")
        low = low.removesuffix(" to ")
        return (not low or number(low) <= x + 1e-12) and (not high or x + 1e-12 < number(high))

    lines = list(card.table.itertuples(index=False))
    by_hand = [
        sum(points for name, answer, points in lines if fits(answer, row[name]))
        for row in as_typed(model, X)
    ]
    assert by_hand == card.score(X).tolist()
    assert card.risk(X).mean() == pytest.approx(predictions(model, X).mean(), abs=0.02)


def test_a_card_is_refused_where_the_classes_do_not_add_up():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1500, 2))
    y = np.digitize(X.sum(axis=1), [-0.2, 0.2])  # the focus is a diagonal stripe
    with pytest.raises(ValueError, match="No card of points follows this model"):
        select(X, y, focus=1, required=[0, 1], cv=None).points()


def test_a_model_says_which_forms_it_lacks(tmp_path):
    network = fitted("network")[0]
    for model in (network, tfs.load_model(network.save(tmp_path / "model.json"))):
        for form in (model.equation, model.points):
            with pytest.raises(ValueError, match="With hidden layers"):
                form()
        with pytest.raises(ValueError, match="there is no calculator"):
            tfs.write_calculator(tmp_path / "risk.html", model)
    with pytest.raises(ValueError, match="a measurement has none"):
        fitted("measurement")[0].points()
    with pytest.raises(ValueError, match="not those of your rows"):
        fitted("gaussian")[0].points()
    assert len(fitted("no picks")[0].points().risks) == 1


def test_a_card_outlasts_a_refit_of_its_selector():
    X, y = planted()
    selector = select(X, y, cv=None)
    card = selector.points()
    before = card.score(X)
    selector.fit(X[["b"]], y)
    np.testing.assert_array_equal(card.score(X), before)


def answer(page, model, row):
    for j, column in enumerate(model._reference.columns):
        box, x = page.locator(f"#answer{j}"), row[column.label]
        if box.evaluate("box => box.tagName") == "SELECT":
            label = x if isinstance(x, str) else {None: "Not known", 0: "0 (no)", 1: "1 (yes)"}[x]
            box.select_option(label=label)
            continue
        page.locator("fieldset").nth(j).get_by_label("Not known").set_checked(x is None)
        if x is not None and column.kind == "date":
            box.fill(str(np.datetime64(int(x), "D")))
        elif x is not None:
            box.fill(repr(float(x * (1440 if column.kind == "duration" else 1))))


@pytest.mark.parametrize("kind", [kind for kind in ADDITIVE if kind != "few rows"])
def test_the_calculator_gives_the_models_prediction_on_a_phone(kind, new_page, tmp_path):  # noqa: F811
    (model, X, _), page = fitted(kind), new_page()
    tfs.write_calculator(tmp_path / "risk.html", model)
    assert NAME not in (tmp_path / "risk.html").read_text()
    page.set_viewport_size({"width": 320, "height": 640})
    page.on("pageerror", lambda error: pytest.fail(str(error)))
    page.goto((tmp_path / "risk.html").as_uri())
    value, X = page.locator("#value"), X[2:6]
    assert bool(value.inner_text()) == (kind == "no picks")  # no number before every answer
    for row, expected, call in zip(
        as_typed(model, X), predictions(model, X), model.predict(X), strict=True
    ):
        answer(page, model, row)
        assert float(value.get_attribute("data-exact")) == pytest.approx(expected, rel=1e-4)
        if kind != "measurement":
            assert ("At or above" in page.inner_text("#verdict")) == (call == model.focus_)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_the_calculator_warns_of_other_units_and_clears(new_page, tmp_path):  # noqa: F811
    (model, X, _), page = fitted("ward"), new_page()
    tfs.write_calculator(tmp_path / "risk.html", model)
    page.goto((tmp_path / "risk.html").as_uri())
    answer(page, model, as_typed(model, X[2:3])[0])
    assert not page.locator(".warning:visible").count()
    page.get_by_label("age", exact=True).fill("720")
    assert "Check the units" in page.inner_text(".warning:visible")
    page.get_by_text("Clear").click()
    page.get_by_text("6 of 6 still to answer").wait_for()
    assert not page.inner_text("#value")
