"""`read_table` asks where a guess could lose data, and says whatever it tidied."""

import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import tfs_toolkit as tfs
from tests.helpers import NAME, notes, planted, select
from tests.tables.test_files import read, workbook

ROWS = [f"P{i},{30 + i},{'ill' if i % 3 else 'well'}" for i in range(20)]


def lines(*parts):
    return "\n".join(parts).encode()


@pytest.mark.parametrize(
    "more",
    [
        ["Patient,years,at discharge"],
        [",years,"],
        ["Who?,How old are you?,How are you?", '"{""ImportId"":""QID1""}",QID2,QID3'],
    ],
)
def test_more_header_rows_are_asked_about(more):
    content, rows = lines("id,age,y", *more, *ROWS), list(range(1, len(more) + 2))
    for target in (None, "y"):
        with pytest.raises(ValueError, match=f"Set header_row to {','.join(map(str, rows))} if so"):
            read(content, target=target)
    assert read(content, header_row=rows) == read(lines("id,age,y", *ROWS))
    assert len(read(content, header_row=1)["id"]) == 20 + len(more)


def test_a_second_header_row_over_text_alone_is_asked_about():
    rows = [f"name{i}x,{i}@example.org,{'Yes' if i % 2 else 'No'}" for i in range(20)]
    with pytest.raises(ValueError, match="Set header_row to 1,2"):
        read(lines("Q1,Q2,Q3", "Name,Email,Do you smoke?", *rows))


def test_a_question_with_parts_names_each_part():
    cells = [["id", "Which hurt?", None, "Weight", None], [None, "Head", "Back", 2019, 2020]]
    cells += [[i, "Head" if i % 2 else None, "Back", 70 + i, 71 + i] for i in range(9)]
    as_text = pd.DataFrame(cells, dtype=object).to_csv(index=False, header=False)
    for content in (as_text, workbook(data=cells)):
        with pytest.raises(ValueError, match="Set header_row to 1,2"):
            read(content)
        names = ["id", "Which hurt? / Head", "Which hurt? / Back", "Weight / 2019", "Weight / 2020"]
        assert list(read(content, header_row=[1, 2])) == names


@pytest.mark.parametrize(
    "footer",
    [
        ["Total,790,"],
        ["Mean,39.5,", "SD,5.9,", "Min,30,", "Max,49,"],
        ["Everyone,39.5,"],
        ["Total (n=20),790,"],
        [",790,"],
        ["", "Insgesamt,790,"],
        ["", "Source:,ward records,"],
        ["Source:,ward records,", "Exported on Monday"],
        ["", "site,beds,region", "Leeds,40,north", "York,30,north"],
    ],
)
def test_what_follows_the_table_is_asked_about(footer):
    content = lines("id,age,y", *ROWS, *footer)
    with pytest.raises(ValueError, match=r"Set last_row to 2[12] to end the table"):
        read(content)
    assert read(content, last_row=21) == read(lines("id,age,y", *ROWS))
    assert len(read(content, last_row=21 + len(footer))["id"]) == 20 + len([*filter(None, footer)])


def test_a_total_among_the_rows_is_asked_about():
    with pytest.raises(ValueError, match="Row 12 looks like a total"):
        read(lines("id,age,y", *ROWS[:10], "Subtotal,345,", *ROWS[10:]))


def test_a_row_that_ends_early_is_noted():
    frame = tfs.read_table(lines("id,age,y", *ROWS, "P20,5"))
    assert frame.attrs["notes"] == ["Rows that end early got missing cells: row 22."]


def test_codes_that_resemble_numbers_are_kept_as_typed():
    for codes in (["250.00", "250.0", "V45.1", "401.90"], ["038.9", "38.9", "250.00"]):
        assert read(lines("icd,y", *(f"{code},a" for code in codes)))["icd"] == codes


def test_north_america_is_asked_about_even_where_na_also_means_missing():
    with pytest.raises(ValueError, match="'region', 'NA' may be a level"):
        read("region,x\nEMEA,1\nNA,2\nLatAm,NA\n")


@pytest.mark.parametrize(("marker", "others"), [("NA", ["SA", "ASIA"]), ("null", ["present"])])
def test_a_marker_that_may_be_a_level_is_asked_about(marker, others):
    cells = [marker, *others] * 5
    content = lines("kind,x", *(f"{cell},{i}" for i, cell in enumerate(cells)))
    with pytest.raises(ValueError, match=f"'kind', '{marker}' may be a level"):
        read(content)
    assert read(content, as_typed="KIND")["kind"] == cells
    assert read(content, missing_markers=[])["kind"] == cells
    assert read(content, missing_markers=marker)["kind"][0] is None
    assert read(content + f"\n{others[0]},{marker}".encode())["kind"][0] is None  # as R writes


def test_named_markers_take_the_place_of_the_usual_ones():
    content = "x,code\n1.5,?\nUnknown,a\n-99.0,.\n2.5,b\n"
    idle = tfs.read_table(content.encode(), missing_markers="-").attrs["notes"]
    assert idle == ["No cell holds the missing marker '-'."]
    assert read(content, missing_markers=[".", -99, "unknown"]) == {
        "x": [1.5, None, None, 2.5],
        "code": ["?", "a", None, "b"],
    }


def test_ticked_boxes_beside_decimal_commas_are_asked_about():
    content = "dose;ticked\n0,5;1,3\n2,25;2\n1;2,4\n"
    with pytest.raises(ValueError, match="'ticked', the comma in 1,3 is ambiguous"):
        read(content)
    assert read(content, as_typed=["ticked"]) == {
        "dose": [0.5, 2.25, 1],
        "ticked": ["1,3", "2", "2,4"],
    }
    assert read(content, decimal=",")["ticked"] == [1.3, 2, 2.4]


def test_a_column_kept_as_typed_is_categories_to_the_selector():
    X, y = planted(noise=0)
    X["b"] = np.where(X["b"] > 0, "1,3", "2")
    frame = tfs.read_table(X.to_csv(index=False).encode(), as_typed="b")
    assert {"1,3 against 2", "2 against 1,3"} & set(select(frame, y).effects()["contrast"])


def test_whatever_is_tidied_is_noted_and_reaches_the_selector():
    body = [f"{i};{i},25;{'Yes' if i % 2 else 'no'};{i}%;{'ab'[i % 2]}" for i in range(30)]
    body[3:6] = ["3;?;YES ;3%;b", "4;4,25;no;4%;a", ";;;;", ";dose;smoker;fat;y", "5;1;Yes;5%;b"]
    frame = tfs.read_table(lines("Ward 7", ";dose;smoker;fat;y", *body, "", "Exported on Monday"))
    assert frame.attrs["notes"] == [
        "Lines above the table were left out: row 1.",
        "Empty rows were left out: row 8.",
        "Repeated headers were left out: row 9.",
        "Remarks were left out: row 36.",
        "The first column has no name and only numbers the rows: left out.",
        "Commas in numbers were read as decimal marks.",
        "'?' was read as missing in 'dose'.",
        "Stray spaces were removed in 'smoker'.",
        "Words typed in several cases were taken for one level in 'smoker'.",
        "Numbers were read without their % in 'fat'.",
    ]
    assert "Empty rows" in notes(select(frame.drop(columns="y"), frame["y"]))
    assert "Empty rows" in tfs.fscmrmr(frame, "y").summary()
    assert tfs.read_table(lines("id,age,y", *ROWS)).attrs["notes"] == []


@pytest.mark.parametrize(
    "content",
    [
        lines(f"{NAME},62,ill", *ROWS),
        lines("id,age,y", *ROWS, f"{NAME},62,ill,1,2"),
        lines("id,age,y", *ROWS, f"{NAME},left early,"),
        f"id,age\n{NAME}é,3\n".encode("cp1252"),
    ],
)
def test_a_refusal_quotes_no_row(content):
    with pytest.raises(ValueError) as caught:
        read(content)
    assert NAME not in str(caught.value)


@pytest.mark.parametrize("seed", range(10))
def test_numbers_that_pandas_parses_are_those_read_cell_by_cell(seed, monkeypatch):
    rng, mark = np.random.default_rng(seed), ".,"[seed % 2]
    frame = pd.DataFrame({f"x{j}": rng.normal(0, 10**j, 300).round(3 - j) for j in range(5)})
    content = frame.mask(rng.random(frame.shape) < 0.1).to_csv(sep=";", decimal=mark, na_rep="NA")
    quick = tfs.read_table(content.encode())
    monkeypatch.setattr("tfs_toolkit.tables.files.delimited._plain_numbers", lambda *_: (".", ()))
    pd.testing.assert_frame_equal(quick, tfs.read_table(content.encode()))


@pytest.fixture
def coded():
    days = pd.to_datetime(["2024-01-31", "2024-02-01", None, "2024-02-03"]).date
    columns = {"stage": [2, 1, np.nan, 2], "age": [50, 99, 0, 61], "seen": days}
    return pd.DataFrame(columns | {"smoker": ["Yes", "YES", "", "Yes"]}).astype({"age": float})


@pytest.mark.parametrize("kind", ["dta", "sav"])
def test_stata_and_spss_files_keep_their_value_labels(coded, kind, tmp_path):
    labels = {"stage": {1: "early", 2: "late", 3: "unused"}, "age": {99: "Refused"}}
    getattr(pyreadstat, f"write_{kind}")(coded, tmp_path / "mine", variable_value_labels=labels)
    columns = read(tmp_path / "mine")
    assert columns["stage"] == ["late", "early", None, "late"]
    assert columns["age"] == ["50", "Refused", "0", "61"]
    assert columns["seen"][0] == pd.Timestamp("2024-01-31")
    assert columns["smoker"] == ["Yes", "Yes", None, "Yes"]
    assert not tfs.read_table(tmp_path / "mine")["stage"].cat.ordered
    assert read(tmp_path / "mine", missing_markers=99)["age"] == [50, None, 0, 61]
    assert read(tmp_path / "mine", as_typed="age")["age"] == [50, 99, 0, 61]


@pytest.mark.parametrize("kind", ["xport", "por"])
def test_sas_transport_and_spss_portable_files(coded, kind, tmp_path):
    getattr(pyreadstat, f"write_{kind}")(coded[["stage", "age"]], tmp_path / "mine")
    assert list(read(tmp_path / "mine").values()) == [[2, 1, None, 2], [50, 99, 0, 61]]


@pytest.mark.parametrize("version", [114, 118])
def test_a_stata_file_from_pandas(version):
    frame = pd.DataFrame({"stage": pd.Categorical(["early", "late"]), "age": [50.5, 60]})
    frame.to_stata(file := io.BytesIO(), write_index=False, version=version)
    assert read(file) == frame.to_dict("list")


def test_a_repeated_header_of_years_is_no_row_of_data():
    rows = [f"P{i},{i}.5,{i}" for i in range(300)]
    content = lines("id,2019,2020", *rows, "id,2019,2020", *rows)
    assert len(read(content, header_row=1)["id"]) == 600


def test_sas_codes_whose_labels_are_elsewhere_are_pointed_out(coded, tmp_path):
    formats = {"stage": "STAGEFMT", "age": "BEST12"}
    pyreadstat.write_xport(coded[["stage", "age"]], tmp_path / "mine", variable_format=formats)
    [note] = tfs.read_table(tmp_path / "mine").attrs["notes"]
    assert note == "No catalogue has the labels, so codes were read as numbers, in 'stage'."


def test_a_frames_own_note_stays_whole():
    X, y = planted()
    X.attrs["notes"] = "From ward 7."
    assert tfs.fscmrmr(X, y).notes == ["From ward 7."]


def test_an_empty_cell_of_text_is_missing_in_a_typed_file_too():
    assert read(pd.DataFrame({"sex": ["f", "", "m"]}).to_parquet())["sex"] == ["f", None, "m"]
