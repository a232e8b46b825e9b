"""The real tables, where TFS_NHANES_SOURCE names a copy of CDC's files."""

import csv
import os
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tfs_toolkit import TargetFocusedSelector, datasets
from tfs_toolkit.datasets.nhanes import catalogue, recipe, xpt
from tfs_toolkit.focused.costs import read_prices

SOURCE = os.environ.get("TFS_NHANES_SOURCE", "")
pytestmark = pytest.mark.skipif(not SOURCE, reason="TFS_NHANES_SOURCE names no copy of NHANES")
needs_codebook = pytest.mark.skipif(
    not Path(SOURCE, "codebook").is_dir(), reason="TFS_NHANES_SOURCE has no codebook folder"
)
DIABETES = {"no diabetes": 23_204, "diabetes": 2270}
UNDIAGNOSED = {"no diabetes": 16_266, "diabetes": 777}
HEART = {
    "none": 44_205,
    "heart failure": 1705,
    "heart attack": 1409,
    "stroke": 1249,
    "coronary disease": 778,
}
ADMINISTRATIVE = r"SEQN|WT.*|SD[DMJ].*|RIDSTATR|.IA(LANG|PROXY|INTRP).*|.*QUEX.?|(LB|UR)D.*LC|PH.*"
PREFIX = {"": 1, "d": 1e-1, "m": 1e-3, "u": 1e-6, "n": 1e-9, "p": 1e-12}
MOLAR_MASS = {  # grams, by a word of the label
    "b12": 1355, "bilirubin": 585, "cadmium": 112.4, "calcium": 40.1, "carotene": 537,
    "cholesterol": 387, "creatinine": 113.1, "cryptoxanthin": 553, "folate": 441, "glucose": 180.2,
    "iron": 55.8, "lead": 207.2, "lutein": 569, "lycopene": 537, "mercury": 200.6, "phosphorus": 31,
    "retinyl": 286.5, "tocopherol": 417, "triglyceride": 885, "urea nitrogen": 28,
    "uric acid": 168.1, "vitamin a": 286.5, "vitamin e": 431,
}  # fmt: skip
GLUCOSE = "LB[XD]GLU.*|LB[XD]SGL.*|LBXSOSSI|LB[XD]GLT.*|GT[XD].*"


@pytest.fixture(scope="module")
def paths(nhanes_cache):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TFS_DATA", str(nhanes_cache))
        patch.setenv("TFS_NHANES_SOURCE", SOURCE)
        return datasets.fetch_nhanes()


def read_codebook(name):
    path = Path(SOURCE, "codebook", name)
    lines = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False, quoting=csv.QUOTE_NONE)
    ours = {
        name: v.variable for v in catalogue.variables() for name in (v.variable, *v.aliases.split())
    }
    return lines.assign(latest=lines["Variable"].str.upper().map(ours))


def cdc(tables, *names):
    """These variables for everyone, read from the tables that match without the recipe."""
    found = [path for path in Path(SOURCE).glob("*/*/*.xpt") if re.fullmatch(tables, path.stem)]
    return pd.concat(xpt.read(path, set(names)) for path in found)


@pytest.fixture(scope="module")
def tables(paths):
    return {name.removeprefix("nhanes_"): datasets.load(path) for name, path in paths.items()}


@pytest.fixture(scope="module")
def survey():
    if not Path(SOURCE, "1999/DataFiles/PH.xpt").exists():
        pytest.skip("TFS_NHANES_SOURCE is not a folder with the fasting questionnaires")
    return pd.concat(
        [
            cdc(
                "DEMO(_.)?",
                "SDDSRVYR",
                "RIDAGEYR",
                "RIDEXPRG",
                "WTMEC2YR",
                "WTMEC4YR",
                "SDMVSTRA",
                "SDMVPSU",
            ),
            cdc("LAB10AM|L10AM_.|GLU_.", "LBXGLU", "WTSAF2YR", "WTSAF4YR"),
            cdc("DIQ(_.)?", "DIQ010", "DIQ050", "DIQ070", "DID070"),
            cdc("PH(_.)?|FASTQX_.", "PHAFSTHR"),
        ],
        axis=1,
    )


@pytest.fixture(scope="module")
def codebook():
    """The codebook's lines for our variables in our files, with each one's latest name."""
    codes = read_codebook("codes.tsv")
    tables = {source.table for source in catalogue.sources(*datasets.nhanes.NAMES)}
    codes["code"] = pd.to_numeric(codes["CodeOrValue"], errors="coerce")
    codes["refusal"] = codes["ValueDescription"].str.fullmatch(r"(?i)\s*(refused?|don.?t know)\s*")
    return dict(list(codes[codes["TableName"].isin(tables)].groupby("latest")))


@pytest.mark.parametrize(
    ("name", "columns", "classes", "leaks"),
    [
        ("nhanes_diabetes", 498, DIABETES, GLUCOSE),
        ("nhanes_diabetes_screening", 492, DIABETES, f"{GLUCOSE}|LBXGH|DI[QD].*"),
        ("nhanes_heart", 497, HEART, "MCQ160[BCEF]|MC[QD]180.*"),
        ("nhanes_undiagnosed", 191, UNDIAGNOSED, f"{GLUCOSE}|LB.*|DI[QD].*|RIDEXPRG"),
    ],
    ids=datasets.nhanes.NAMES,
)
def test_each_table_has_its_rows_and_no_leaks(paths, name, columns, classes, leaks):
    start = time.process_time()
    data = datasets.load(paths[name])
    assert time.process_time() - start < 1
    assert data.X.shape == (sum(classes.values()), columns)
    assert data.y.value_counts().to_dict() == classes
    assert data.notes == recipe.TASKS[name].notes  # and none of a revised file
    assert [name for name in data.X if re.fullmatch(f"{leaks}|{ADMINISTRATIVE}", name)] == []
    assert data.X.notna().mean().min() >= 0.35
    assert data.X.nunique().min() >= 2
    assert data.labels.is_unique

    prices = read_prices(list(data.X), data.costs, data.panels)
    laboratory = np.flatnonzero(data.costs == 9).tolist()
    assert set(data.costs) == {2, 4, 5, 9}
    assert prices.total(laboratory) == 9 * len(data.panels)


def test_the_notes_figures_are_the_surveys(tables, survey):
    data = tables["diabetes_screening"]
    people = survey.loc[data.design["person"]]
    positive, diagnosed = people["LBXGLU"] >= 126, people["DIQ010"] == 1
    assert positive.to_list() == (data.y == data.focus).to_list()
    unfasted, young = people["PHAFSTHR"] < 8, people["RIDAGEYR"] < 20
    target, rows = data.notes
    assert tables["diabetes"].notes == (target,)
    for words in [
        f"the {diagnosed.sum():,} people with a diagnosis, {sum(diagnosed & ~positive)} are neg",
        f"{sum(positive & unfasted)} of the {positive.sum():,} positives had fasted for under 8",
    ]:
        assert words in target
    assert f"{sum(positive & diagnosed):,} of the {positive.sum():,} positives already" in rows
    assert f"{young.sum():,} of the {len(people):,} people are under 20" in rows


def test_the_undiagnosed_by_their_own_hours_of_fasting(tables, survey):
    data = tables["undiagnosed"]
    people = survey.query(
        "RIDAGEYR >= 20 and 8 <= PHAFSTHR < 24 and LBXGLU > 0 and WTSAF2YR > 0 and "
        "DIQ010 in (2, 3) and DIQ050 != 1 and DIQ070 != 1 and DID070 != 1 and RIDEXPRG != 1"
    ).sort_index()
    assert data.design["person"].to_list() == people.index.to_list()
    assert (data.y == data.focus).to_list() == (people["LBXGLU"] >= 126).to_list()
    assert data.X.notna().groupby(data.design["cycle"]).mean().min(axis=None) >= 0.35
    assert list(data.panels) == ["Urine albumin and creatinine"]


@pytest.mark.parametrize(
    ("name", "weight", "cycles", "zeros", "millions"),
    [
        ("diabetes", "WTSAF", 8, 1994, 245),  # everyone of 12 or more
        ("diabetes_screening", "WTSAF", 8, 1994, 245),
        ("heart", "WTMEC", 9, 2365, 214),  # of 20 or more
        ("undiagnosed", "WTSAF", 9, 0, 193),
    ],
)
def test_the_design_is_cdcs(tables, survey, name, weight, cycles, zeros, millions):
    X, design = tables[name].X, tables[name].design
    people = survey.loc[design["person"]].set_index(X.index)
    pd.testing.assert_series_equal(X["RIDAGEYR"], people["RIDAGEYR"].clip(upper=80))
    assert design["cycle"].eq(1997 + 2 * people["SDDSRVYR"]).all()
    early = people["SDDSRVYR"] <= 2
    pooled = np.where(early, 2 / cycles * people[f"{weight}4YR"], people[f"{weight}2YR"] / cycles)
    np.testing.assert_allclose(design["weight"], pooled, rtol=1e-4)  # CDC's tables round it unalike
    assert ((design["weight"] == 0).sum(), round(design["weight"].sum() / 1e6)) == (zeros, millions)
    assert design["stratum"].eq(people["SDMVSTRA"]).all()
    units = people.groupby(["SDDSRVYR", "SDMVSTRA", "SDMVPSU"]).ngroup()
    assert design.groupby("cluster").ngroup().equals(units)


def test_a_selector_takes_the_design_as_it_comes(tables):
    data = tables["diabetes"]
    rows = data.design["cycle"] < 2003
    X, y, design = data.X.loc[rows, ["BMXARML", "LBXGH"]], data.y[rows], data.design[rows]
    assert (design["weight"] == 0).any()
    selector = TargetFocusedSelector(focus=data.focus, max_features=1, random_state=0)
    selector.fit(X, y, sample_weight=design["weight"], groups=design["cluster"])
    assert list(selector.selected_) == ["LBXGH"]


def test_a_substance_in_two_units_agrees_with_its_labels_in_every_cycle(tables):
    checked = set()
    for data in (tables["diabetes"], tables["heart"]):
        parts = data.labels.str.lower().str.extract(r"(.*?) ?\((\w?)(g|mol)/(\w?)l\b").dropna()
        for substance, columns in parts.groupby(0):
            if len(columns) == 1:
                continue
            [molar_mass] = [mass for word, mass in MOLAR_MASS.items() if word in substance] or [
                None
            ]
            one, other = (  # in grams a litre
                data.X[name]
                * PREFIX[amount]
                / PREFIX[volume]
                * (molar_mass if unit == "mol" else 1)
                for name, (_, amount, unit, volume) in columns.iterrows()
            )
            ratios = (one / other).groupby(data.design["cycle"]).median().dropna()
            np.testing.assert_allclose(ratios, 1, rtol=0.04, err_msg=substance)
            checked.add(substance)
    assert len(checked) == 40


def test_no_cycle_piles_up_at_a_limit_that_another_passes(tables):
    piled = set()
    for data in (tables["diabetes"], tables["heart"]):
        X = data.X.select_dtypes("number")
        cycles = X.groupby(data.design["cycle"])
        for end, pile in [("min", 0.05), ("max", 0.005)]:
            limit = cycles.transform(end)
            at_limit = (X.eq(limit) & limit.ne(X.agg(end))).groupby(data.design["cycle"]).sum()
            piled |= set(X.columns[(at_limit / cycles.count() > pile).any()])
    # These are no limits: 7 days a week, 3 meals a day, and five people who were 77 inches tall.
    assert piled == {"ALQ120Q", "ALQ140Q", "DBD895", "WHD130"}


@pytest.mark.parametrize(
    "variable", [v for v in catalogue.variables() if v.recode], ids=lambda v: v.variable
)
def test_a_recoded_variable_is_spread_alike_in_neighbouring_cycles(tables, variable):
    data = tables["heart"]
    ranks = data.X[variable.variable].rank(pct=True).groupby(data.design["cycle"]).mean().dropna()
    assert ranks.diff().abs().max() < 0.06


@needs_codebook
def test_every_top_code_and_bottom_code_holds_in_all_cycles(tables, codebook):
    X = pd.concat(data.X.select_dtypes("number") for data in tables.values())
    for variable in (v for v in catalogue.variables() if v.variable in X):
        lines, cells = codebook[variable.variable], X[variable.variable]
        said = lines["ValueDescription"].str.lower()
        tops = lines["code"][said.str.contains("or more|or older|and over|>=|more than|greater")]
        bottoms = lines["code"][said.str.contains("or younger|or fewer")]
        assert not (variable.decode(tops) < cells.max()).any(), variable
        assert not (variable.decode(bottoms) > cells.min()).any(), variable


@needs_codebook
def test_no_variable_is_blank_in_a_cycle_that_has_it_under_another_name():
    lines = read_codebook("variables.tsv")
    years = {path.stem: path.parts[-3] for path in Path(SOURCE).glob("*/*/*.xpt")}
    lines = lines.assign(year=lines["TableName"].map(years)).dropna(subset="year")
    ours = lines.dropna(subset="latest")
    has = set(zip(ours["latest"], ours["year"], strict=True))
    apart = set()
    for text in ("SasLabel", "Description"):
        lines["words"] = lines[text].str.lower().str.replace(r"\W|\(.*\)", "", regex=True)
        others = lines[lines["latest"].isna() & (lines["words"] != "")]
        pairs = lines.dropna(subset="latest").merge(others, on="words")
        for name, other, year in pairs[["latest_x", "Variable_y", "year_y"]].to_numpy():
            if (name, year) not in has:
                apart.add(other)
    water = {"DRXTWATE", "DRXTMOIS", "DRD320GW", "DRD330GW", "DR1_320", "DR1_330", "DR1BWATR"}
    assert apart == {  # described alike, but not the same
        *water,  # which was measured apart from food until 2005
        "DMDEDUC3",  # a child's grade
        "RHQ030",  # regular periods, and not any period
    }


def test_no_code_is_left_as_a_number(paths):
    numbers = pd.concat(datasets.load(path).X.select_dtypes("number") for path in paths.values())
    assert not ((numbers > 0) & (numbers < 1e-6)).any(axis=None)
    coded = numbers.max().map("{:g}".format).str.fullmatch(r"([5-9])\1+")
    # These are real: a smoker since 77, and a serum glucose of 777 mg/dL.
    assert set(numbers.columns[coded]) == {"SMD030", "LBXSGL"}
    assert (numbers["RIDAGEYR"] == 77).any()
    assert (numbers["HSQ470"] == 7).any()
    assert numbers["LBXHCT"].min() > 10  # not hydroxycotinine


def test_merged_names_keep_their_units(paths):
    X = datasets.load(paths["nhanes_heart"]).X
    for usual, si, factor in [
        ("LBXSCR", "LBDSCRSI", 88.4),
        ("LBDHDD", "LBDHDDSI", 0.02586),
        ("URXUCR", "URXCRS", 88.4),
        ("LBXIN", "LBDINSI", 6),
    ]:
        assert X[usual].count() == pytest.approx(X[si].count(), rel=0.001)
        assert np.isclose(X[usual] * factor, X[si], rtol=0.1).sum() > 0.99 * X[si].count()


@needs_codebook
def test_every_refusal_becomes_missing_and_no_measurement_does(codebook):
    for variable in catalogue.variables():
        lines = codebook[variable.variable]
        assert variable.decode(lines["code"][lines["refusal"]]).isna().all(), variable
        ranges = lines["CodeOrValue"].str.extract(r"(\S+) to (\S+)").astype(float)
        for code in set(map(float, variable.missing.split())) - {0}:
            # A refusal of one cycle may be inside the range of another, so long as nobody has it.
            inside = lines[(ranges[0] <= code) & (code <= ranges[1])]
            for table, name in inside[["TableName", "Variable"]].to_numpy():
                [path] = Path(SOURCE).glob(f"*/DataFiles/{table}.xpt")
                assert code not in xpt.read(path, {name})[name].to_numpy(), (table, name)


@needs_codebook
def test_levels_agree_with_the_codebook(codebook):
    unnamed = set()
    for variable in catalogue.variables():
        lines = codebook[variable.variable]
        answers = lines[lines["code"].notna() & ~lines["refusal"]]
        by_name = answers.groupby(answers["Variable"].str.upper())["code"]
        decoded = variable.decode(by_name.transform(variable.harmonise, year=2015))
        if variable.scale == "number":
            assert not (decoded >= 666).any(), variable
            continue
        assert not lines["CodeOrValue"].str.contains(" to ").any(), variable
        said = answers["ValueDescription"].str.strip().str.lower()
        plain = said.isin(["yes", "no", "male", "female", "positive", "negative", "married"])
        assert said[plain].to_list() == [level.lower() for level in decoded[plain]], variable
        unnamed |= set(said[decoded.isna() & (answers["Count"] != "0")])
    assert unnamed == {  # answers that have no place on their scale
        "$20,000 and over",
        "over $20,000",
        "under $20,000",
        "do not do this activity",
        "don't go out in the sun",
        "other",
        "varied",
    }
