"""New rows that differ from the training rows are never scored in silence."""

import numpy as np
import pandas as pd
import pytest

import tfs_toolkit as tfs
from tests.helpers import select


def clinic(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "smoker": rng.choice(["Yes", "No"], rows, p=[0.3, 0.7]),
            "ward": rng.choice(["east", "west", "north", None], rows, p=[0.3, 0.3, 0.3, 0.1]),
            "grade": pd.Categorical.from_codes(rng.integers(-1, 3, rows), [*"abc"], ordered=True),
            "diabetic": (rng.random(rows) < 0.1) * 1,
            "waist": rng.normal(98, 12, rows),
            "crp": rng.lognormal(size=rows),
        }
    )
    logit = 2 * (X["smoker"] == "Yes") + 4 * X["ward"].isna() + 3 * X["grade"].isna() - 4
    logit += 2 * X["diabetic"] + (X["waist"] - 98) / 12 + np.log(X["crp"])
    return X, rng.logistic(size=rows) < logit


@pytest.fixture(scope="module", params=["selector", "classifier"])
def model(request):
    X, y = clinic(2000, seed=0)
    if request.param == "classifier":
        return tfs.VariationalClassifier().fit(X, y)
    return select(X, y, focus=True, required=list(X), cv=None)


@pytest.fixture
def new():
    return clinic(200, seed=1)[0]


def test_rows_from_the_same_source_raise_no_alarm(model, new):
    """Any warning fails a test."""
    many = clinic(20_000, seed=2)[0]
    assert model.predict_proba(many).shape == (20_000, 2)
    one_by_one = [model.predict(new[i : i + 1])[0] for i in range(40)]
    assert one_by_one == model.predict(new[:40]).tolist()
    assert model.predict(new.assign(smoker=new["smoker"].str.upper())).tolist() == [
        *model.predict(new)
    ]


@pytest.mark.parametrize("codes", [(1, 2), (True, False), ("Y", "N")])
@pytest.mark.parametrize("method", ["predict", "predict_proba", "sample_proba", "encode"])
def test_a_column_with_no_known_level_is_refused(model, new, codes, method):
    recoded = new.assign(smoker=np.where(new["smoker"] == "Yes", *codes))
    with pytest.raises(ValueError, match=r"No level of column 'smoker' .* had 'No', 'Yes'"):
        getattr(model, method)(recoded)


@pytest.mark.parametrize(
    ("column", "change", "words"),
    [
        ("waist", lambda x: x / 2.54, "far outside"),
        ("waist", lambda x: x * 10, "far outside"),
        ("waist", lambda x: x.mask(x.index == 7, 999), "far outside"),
        ("crp", lambda x: x / 100, "far outside"),
        ("waist", lambda x: x.mask(x.index < 8, 0), "far outside"),
        ("crp", lambda x: 0.04 + x / 1000, "far outside"),
        ("waist", lambda x: x.where(x.index == 0), "is blank"),
        ("diabetic", lambda x: x + 1, "far outside"),
        ("waist", lambda x: np.nan, "is blank"),
        ("ward", lambda x: " ", "is blank"),
        ("smoker", lambda x: x.replace("Yes", "Current"), "not seen in training"),
    ],
)
def test_a_changed_column_is_named(model, new, column, change, words):
    with pytest.warns(UserWarning, match=f"{words}.* in '{column}'") as caught:
        model.predict(new.assign(**{column: change(new[column])}))
    assert len(caught) == 1


def test_yes_and_no_may_come_as_true_and_false_with_gaps(model, new):
    typed = new["diabetic"].map({1: "TRUE", 0: "FALSE"})
    np.testing.assert_array_equal(model.encode(new.assign(diabetic=typed)), model.encode(new))


def test_one_patient_in_other_units_is_enough(model, new):
    with pytest.warns(UserWarning, match="'waist'"):
        model.predict(new[:1].assign(waist=36))


@pytest.mark.parametrize(("column", "levels"), [("ward", ["east", "west"]), ("grade", [*"abc"])])
def test_a_new_level_has_an_average_risk_and_not_that_of_an_empty_cell(model, new, column, levels):
    cells = [*levels, "new", None]
    rows = new.iloc[[0] * len(cells)].assign(ward="east", grade="b").assign(**{column: cells})
    with pytest.warns(UserWarning, match="not seen in training"):
        *known, unseen, empty = np.log(np.divide(*model.predict_proba(rows).T[::-1]))
    assert unseen == pytest.approx(np.mean(known), abs=0.3)
    assert empty > unseen + 2


def test_the_folds_of_an_evaluation_are_not_new_rows():
    X, y = clinic(60, seed=0)
    selector = tfs.TargetFocusedSelector(required=["ward", "crp"])
    X["crp"] = X["crp"].mask(X.index == 0, 1e6)
    X["ward"] = X["ward"].mask(X.index == 1, "annexe")
    assert tfs.evaluate(selector, X, y, cv=10, repeats=1).rows == 60
