"""No summary, chart, report or error names a patient."""

import numpy as np
import pandas as pd
import pytest

import tfs_toolkit as tfs
from tests.charts.test_results import unpacked
from tests.helpers import NAME, notes, select, visits


def everything_shown(fitted, folder):
    pages = list(fitted._repr_mimebundle_().values())
    if not isinstance(fitted, tfs.VariationalClassifier):
        tfs.write_report(folder / "report.html", fitted)
        pages.append((folder / "report.html").read_text("utf-8"))
    return unpacked(" ".join(pages))


SLIPS = {
    "none": lambda names: names,
    "mistyped": lambda names: names.mask(names.index == 0, "Qu1llfeather"),
    "blank": lambda names: names.mask(names.index < 11),
    "shared": lambda names: names.replace(names[0], names[8]),
    "ten mistyped": lambda names: names.mask(names.index % 64 == 1, names + "x"),
    "serial numbers": lambda names: (
        1000 + pd.Series(pd.factorize(names)[0]).mask(names.index == 0, 7000)
    ),
    "record numbers": lambda names: (
        (1 + pd.Series(pd.factorize(names)[0]).mask(names.index == 0, 99)) * 7_654_321 % 9_999_991
    ),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_column_that_nearly_names_the_groups_is_set_aside(slip):
    X, y, patient = visits()
    X["name"] = SLIPS[slip](X["name"])
    for fitted in (select(X, y, groups=patient), tfs.MRMRSelector(9).fit(X, y, groups=patient)):
        assert "name" not in fitted.selected_
        assert "identifiers or free text: 'name'" in notes(fitted)
    assert "name" not in tfs.evaluate(fitted, X, y, groups=patient, cv=2, repeats=1).picks


def test_no_method_of_a_comparison_picks_a_column_that_names_the_groups():
    X, y, patient = visits()
    options = {"methods": ["default", "mi", "mrmr_miq", "mrmr_mid"], "judges": "bayes", "cv": 2}
    assert tfs.compare(X, y, groups=patient, **options).picks().index.tolist() == ["dose"]


def test_what_is_measured_once_for_each_patient_is_kept():
    X, y, patient = visits()
    rng = np.random.default_rng(0)
    once = {
        "height": rng.normal(170, 10, 80),
        "age": rng.integers(20, 90, 80),
        "birth weight": rng.normal(3300, 500, 80).round(),
        "site": rng.choice([*"abcdefghijkl"], 80),
    }
    X = pd.DataFrame(once).iloc[patient].reset_index(drop=True)
    assert len(select(X, y, groups=patient, max_features=4).selected_) == 4


@pytest.mark.parametrize("patients", [12, 80, 150])
@pytest.mark.parametrize("dtype", [object, pd.CategoricalDtype(ordered=True)])
def test_without_groups_many_levels_are_summarised(patients, dtype, tmp_path):
    X, y, _ = visits(patients)
    X = X.astype({"name": dtype})
    selector = select(X, y, required="name", cv=None)
    assert f"a high-risk against a low-risk level, of {patients}" in [
        *selector.effects()["contrast"]
    ]
    assert dtype is not object or "A pick has many levels: 'name'" in notes(selector)
    assert selector.effects(all_levels=True)["contrast"].str.contains(NAME).sum() > 10
    for fitted in (selector, tfs.VariationalClassifier().fit(X, y), tfs.MRMRSelector(2).fit(X, y)):
        assert NAME not in everything_shown(fitted, tmp_path)
    cells = tfs.adaptive_partition(X["name"].astype(object), y)
    assert NAME not in unpacked(repr(cells) + cells._repr_html_() + cells.chart().to_json())
    with pytest.raises(ValueError, match="No level of column 'name'") as caught:
        selector.predict(X.assign(name="another"))
    assert NAME not in str(caught.value)


def test_a_level_is_named_only_if_enough_patients_share_it():
    X, y, patient = visits()
    X["drug"] = np.where(patient < 2, f"as for {NAME}", np.where(patient % 3, "none", "statin"))
    by_patient = select(X, y, groups=patient, required="drug").effects(all_levels=True)
    assert by_patient.query("feature == 'drug'")["contrast"].tolist() == ["statin against none"]
    by_site = select(X, y, groups=patient // 20, required="drug").effects()
    assert by_site.query("feature == 'drug'")["contrast"].tolist() == ["statin against none"]


@pytest.mark.parametrize(
    "call",
    [
        lambda X, y, patient: select(X[["dose"]], X["name"]),
        lambda X, y, patient: select(X[["dose"]], X["name"], focus="ill"),
        lambda X, y, patient: select(X[["dose"]][:160], X["name"][:160], groups=patient[:160]),
        lambda X, y, patient: select(X, y.mask(y.index == 0, X["name"])),
        lambda X, y, patient: select(X, y.mask(y.index == 0, X["name"]), focus="sick"),
        lambda X, y, patient: select(X[["dose"]][:160], X["name"][:160]),
        lambda X, y, patient: select(
            X.assign(dose=X["dose"].astype(object).mask(patient == 0, f"Ann {NAME}")), y
        ),
        lambda X, y, patient: select(X, y.mask(patient == 0, X["name"]), groups=patient, focus="x"),
        lambda X, y, patient: tfs.fscmrmr(X, y.mask(y.index == 0, X["name"]), prior=[1]),
        lambda X, y, patient: tfs.fsrmrmr(X, "name"),
        lambda X, y, patient: tfs.fscmrmr(X, "name", prior=[1]),
        lambda X, y, patient: select(X.assign(dose=[X["name"][0], *X["dose"][1:]]), y),
    ],
)
def test_an_error_names_nobody(call):
    with pytest.raises(ValueError) as caught:
        call(*visits())
    assert NAME not in str(caught.value)


def test_a_record_number_is_never_quoted():
    X, y, patient = visits()
    number = pd.Series(4_011_948 + 7919 * patient)
    spaced = select(X.assign(name=[f"943 476 {5000 + k}" for k in patient]), y, groups=patient)
    assert "identifiers or free text: 'name'" in notes(spaced)
    said = tfs.fscmrmr(X, number.mask(number.index == 0, 4_011_984)).summary()
    said += tfs.fscmrmr(X.assign(name=number.mask(patient == 0, 840_119_483)), y).summary()
    with pytest.raises(ValueError, match="holds numbers") as caught:
        select(X.assign(name=number.astype(str).mask(patient == 0, "4011948-A")), y)
    assert "40119" not in said + str(caught.value)


def test_a_note_names_nobody_but_says_where_to_look():
    X, y, _ = visits()
    found = notes(select(X, y.mask(y.index == 17, X["name"]), focus="ill"))
    assert "only one row may be a slip: [1 hidden for privacy, see index 17]" in found
    assert NAME not in tfs.fscmrmr(X, X["name"].mask(X.index == 0, X["name"].str.upper())).summary()


def test_a_patient_is_one_group_however_the_id_is_typed_and_a_blank_one_is_refused():
    X, y, patient = visits()
    ids = pd.Series([f"P{k}" for k in patient])
    untidy = ids.mask(ids.index % 3 == 0, ids.str.lower() + " ")
    pd.testing.assert_frame_equal(select(X, y, groups=untidy).path_, select(X, y, groups=ids).path_)
    with pytest.raises(ValueError, match="groups is missing in 2 rows"):
        select(X, y, groups=ids.mask(ids.index < 2, " "))
