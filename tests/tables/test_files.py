"""`read_table`, on files as people save them."""

import bz2
import gzip
import io
import lzma
import pickle
import zipfile
from datetime import date, datetime, time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.helpers import planted
from tfs_toolkit.tables.files import read_table


@pytest.fixture
def frame():
    X, y = planted(rows=300, noise=1)
    X = X.round(2).assign(b=pd.qcut(X["b"], 3, labels=["None", "légère", "high"]).astype(str))
    return X.assign(a=X["a"].mask(X.index % 20 == 1), status=y)


def text(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def rows(frame):
    return [list(frame), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]


def workbook(change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for row in cells:
            sheet.append(row)
    change(book)
    book.save(file := io.BytesIO())
    return file.getvalue()


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def read(content, **options):
    """The columns as lists, with None for missing."""
    table = read_table(content.encode() if isinstance(content, str) else content, **options)
    return {name: [None if pd.isna(c) else c for c in cells] for name, cells in table.items()}


SAVED = {
    "clean": text,
    "semicolons and decimal commas": lambda f: text(f, sep=";", decimal=","),
    "semicolons and decimal points": lambda f: text(f, sep=";"),
    "quoted decimal commas": lambda f: text(f, decimal=","),
    "tabs": lambda f: text(f, sep="\t"),
    "bars": lambda f: text(f, sep="|"),
    "byte-order mark and CRLF": lambda f: "\ufeff" + text(f, quoting=1).replace("\n", "\r\n"),
    "CR": lambda f: text(f).replace("\n", "\r"),
    "Unicode text": lambda f: text(f, sep="\t").encode("utf-16"),
    "UTF-16 with no mark": lambda f: text(f).encode("utf-16-be"),
    "sep line": lambda f: "sep=;\n" + text(f, sep=";", decimal=","),
    "title": lambda f: "Ward 7 export,,,,\n\nAs of today\n" + text(f),
    "title with commas": lambda f: "Ward 7, east, 2024\n" + text(f, sep=";"),
    "details above": lambda f: "Site,Leeds,north\nRows,300,all\n" + text(f),
    "full title, set apart": lambda f: "Ward,seven,east,wing,export\n\n" + text(f),
    "column groups": lambda f: "Labs,,Signs,,Outcome\n" + text(f),
    "empty rows": lambda f: text(f).replace("\n", "\n,,,,\n\n"),
    "spaces": lambda f: text(f).replace(",", " , "),
    "no-break spaces": lambda f: text(f).replace(",", "\u00a0,"),
    "NA": lambda f: text(f, na_rep="NA"),
    "question marks": lambda f: text(f, na_rep="? "),
    "error cells": lambda f: text(f, na_rep="#DIV/0!"),
    "repeated header": lambda f: text(f[:100]) + "\ufeff" + text(f[100:]),
    "typeset minus": lambda f: text(f).replace("-", "\u2212"),
    "trailing separators": lambda f: text(f).replace("\n", ",\n"),
    "trailing separators on rows": lambda f: text(f).replace("ll\n", "ll,,\n"),
    "spellings of a class": lambda f: text(f).replace(",ill\n", ",ILL \n", 5),
    "pandas index": lambda f: text(f, index=True),
    "full-width digits": lambda f: text(f).replace("1.", "\uff11\uff0e"),
    "fences": lambda f: f"```\n{text(f)}```\n",
    "remarks": lambda f: text(f) + "\nExported on Monday\nWard 7 only,,,,\n",
    "comments": lambda f: "# Ward 7\n# by night, and by day\n" + text(f),
    "spaces between cells": lambda f: text(f, sep=" ", na_rep="NA"),
    "aligned columns": lambda f: f.to_string(index=False),
    "R's write.table": lambda f: text(
        f.set_axis(f.index + 1), sep=" ", index=True, index_label=False, na_rep="NA", quoting=2
    ),
    "R's short header": lambda f: text(f, sep="\t", index=True, index_label=False),
    "gzip": lambda f: gzip.compress(text(f).encode()),
    "bzip2": lambda f: bz2.compress(text(f, sep=";", decimal=",").encode()),
    "xz": lambda f: lzma.compress(text(f).encode()),
    "zip": lambda f: zipped({"ward/visits.csv": text(f), "__MACOSX/ward/._visits.csv": "x"}),
    "zipped workbook": lambda f: zipped({"visits.xlsx": workbook(data=rows(f))}),
    "percentages": lambda f: text(f.assign(c=f["c"].map("{} %".format))),
    "prices": lambda f: text(f.assign(c=f["c"].map("{} €".format)), sep=";").replace(".", ","),
    "workbook": lambda f: workbook(data=rows(f)),
    "workbook with margins": lambda f: workbook(data=[[], *([None, *row] for row in rows(f))]),
    "workbook of text": lambda f: workbook(
        data=[line.split(";") for line in text(f, sep=";", decimal=",").splitlines()]
    ),
    "workbook with repeats": lambda f: workbook(data=[*rows(f[:9]), [], *rows(f[9:])]),
    "workbook with a merged title": lambda f: workbook(
        lambda book: book["data"].merge_cells("A1:E2"), data=[["Ward 7"], [], *rows(f)]
    ),
    "workbook with other sheets": lambda f: workbook(
        lambda book: setattr(book["old"], "sheet_state", "hidden"),
        about=[["Collected in 2024"], ["by ward 7"]],
        key=[["column", "meaning"], ["a", "albumin"], ["status", "outcome"]],
        old=rows(f[:50]),
        data=rows(f),
        empty=[],
    ),
    "Parquet": lambda f: f.set_axis(f.index[::-1]).to_parquet(),
    "Parquet with a named index": lambda f: f.set_index(f.columns[0]).to_parquet(),
    "Parquet with spellings": lambda f: f.assign(
        status=f["status"].mask(f.index < 20, f["status"].str.upper())
    ).to_parquet(),
}


@pytest.mark.parametrize("target", [None, "status"])
@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(frame, form, target):
    content = SAVED[form](frame)
    table = read_table(content.encode() if isinstance(content, str) else content, target=target)
    pd.testing.assert_frame_equal(table, frame)


def test_every_kind_of_source_whatever_its_extension(tmp_path):
    path = tmp_path / "mine.xlsx"
    path.write_text("PAR1,y\n1,a\n")
    upload = io.BytesIO(path.read_bytes())
    with path.open("rb") as file:
        for source in (path, str(path), file, upload, upload, upload.getbuffer()):
            assert read_table(source).to_dict("list") == {"PAR1": [1], "y": ["a"]}
    with pytest.raises(IsADirectoryError, match="is a folder"):
        read_table(tmp_path)
    with pytest.raises(FileNotFoundError, match="no file at"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(TypeError, match="opened with 'rb'"):
        read_table(io.StringIO("x,y\n1,2\n"))


@pytest.mark.parametrize(
    ("word", "encoding", "shown"), [("légère", "cp1252", "èé"), ("płeć", "cp1250", "³æ")]
)
def test_a_code_page_is_never_guessed(word, encoding, shown):
    content = ("x,y\n" + "1,a\n" * 100_000 + f"2,{word}\n").encode(encoding)
    with pytest.raises(ValueError, match=f"If it has the letters {shown}, set encoding"):
        read_table(content)
    assert read(content, encoding=encoding)["y"][-1] == word


@pytest.mark.parametrize(
    "cell", ["38,811.0", "38.811,0", "38\u00a0811,0", "38 811", "38'811", "3,8811E+04", "+38811,0"]
)
def test_marks_that_are_clear(cell):
    assert read(f"x;status\n{cell};a\n12;b\n")["x"] == [38811, 12]


@pytest.mark.parametrize(
    ("cell", "comma", "point"), [("1,234", 1.234, 1234), ("1.234", 1234, 1.234)]
)
def test_a_mark_that_may_be_for_thousands_is_not_guessed(cell, comma, point):
    content = f"x;status\n{cell};a\n12;b\n"
    with pytest.raises(ValueError, match=f"'x', the .* in {cell} is ambiguous. Set decimal"):
        read(content)
    assert read(content, decimal=",")["x"] == [comma, 12]
    assert read(content, decimal=".")["x"] == [point, 12]
    assert read(f"x;z\n{cell};0,5\n")["x"] == [comma]
    assert read(f"x;z\n{cell};0.5\n")["x"] == [point]


def test_marks_far_down_a_file_count():
    columns = read("x\tz\n" + "900\t1\n" * 5000 + "1.200\t0,5\n")
    assert (columns["x"][-1], columns["z"][-1]) == (1200, 0.5)


def test_codes_with_commas_are_not_taken_for_decimals():
    content = 'age,ticked\n40,"1,3"\n50,"2,4"\n60,2\n'
    with pytest.raises(ValueError, match=r"1,3 is ambiguous.*list of codes"):
        read(content)
    assert read(content, decimal=".")["ticked"] == ["1,3", "2,4", "2"]
    assert read(content, decimal=",")["ticked"] == [1.3, 2.4, 2]
    assert read('dose,ticked\n2.345,"1,3"\n2.34,"2,4"\n') == {
        "dose": [2.345, 2.34],
        "ticked": ["1,3", "2,4"],
    }
    assert read("dose;ticked\n0,5;1,3\n2;1,2,4\n") == {"dose": [0.5, 2], "ticked": ["1,3", "1,2,4"]}


def test_a_column_that_shows_the_mark_may_end_in_text():
    assert read("x;z\n0,5;1,234\n" + "7,25;2\n" * 300 + "<1;3\n")["z"][0] == 1.234
    with pytest.raises(
        ValueError, match=r"both decimal marks: a point in column 'x', and a comma in 'z'"
    ):
        read("x;z\n" + "0.5;2\n" * 300 + "0.5;7,25\n")


@pytest.mark.parametrize("others", [2, 2000])
@pytest.mark.parametrize(
    ("cell", "tidied"), [("ward1 ", "ward1"), ("WARD1", "ward1"), ("NA ", None)]
)
def test_one_untidy_cell_among_few_words_or_many(others, cell, tidied):
    words = "".join(f"ward{k},1\n" for k in [1, *range(others)])
    assert read(f"x,y\n{words}{cell},1\n")["x"][-1] == tidied


def test_both_decimal_marks():
    content = "x;z\n2.345;0,5\n2.34;7,25\n"
    with pytest.raises(
        ValueError, match=r"both decimal marks: a point in column 'x', and a comma in 'z'"
    ):
        read(content)
    assert read(content, decimal=",") == {"x": [2.345, 2.34], "z": [0.5, 7.25]}


def test_cells_that_are_not_numbers_stay_for_the_selector_to_name():
    assert read("x;y\n0,5;a\n<0,1;b\n7,25;a\n")["x"] == ["0.5", "<0,1", "7.25"]
    assert read(workbook(data=[["x", "y"], [2, "a"], ["pending", "b"], [0.5, "a"]]))["x"] == [
        "2",
        "pending",
        "0.5",
    ]


def test_identifiers_keep_their_digits():
    long = "12345678901234567"
    content = f"id,card,n\n007,{long}1,1\n07,{long}2,2\n7,,3\n"
    assert read(content) == {
        "id": ["007", "07", "7"],
        "card": [f"{long}1", f"{long}2", None],
        "n": [1, 2, 3],
    }


def test_labels_are_kept_as_typed():
    names = ["<script>", "a.b[1]", '=SUM(1,"2")', "it's", "NA", "Weight, kg"]
    table = pd.DataFrame([[1, 2, 3, 4, 5, "=1+1"], [2, 3, 4, 5, 6, "None"]], columns=names)
    for separator in ",;":
        assert read(text(table, sep=separator)) == table.to_dict("list")


def test_case_that_is_the_data_is_kept():
    assert read("gene,x\nAA,1\nAa,2\naa,3\n")["gene"] == ["AA", "Aa", "aa"]


def test_unnamed_columns_and_short_rows():
    assert read("x,,y,\n1,5,a,\n2,6\n") == {"x": [1, 2], "column 2": [5, 6], "y": ["a", None]}
    assert read(",x,y\nP1,a,b\nP2,c,d\n")["column 1"] == ["P1", "P2"]


@pytest.mark.parametrize(
    "content",
    [
        "surgery,age\nTotal,50\nPartial,60\nTotal,70\n",
        "surgery,age,status\nPartial,50,ill\nPartial,60,well\nTotal,70,ill\n",
        "id,age\nP1,50\nP2,60\nP3,\n",
        "state,rate\nSC,5.1\nSD,6.2\nTN,7.3\n",
        "name,age\nAnn,50\nBo,60\nMax,70\n",
        "name,age\nAnn Lee,50\nBo Li,60\nCy Wu,\n",
    ],
)
def test_a_last_row_of_data_is_no_footer(content):
    assert len(read_table(content.encode())) == 3


def test_a_first_row_of_data_is_no_row_of_units():
    assert read("x,y\npending,ill\n2,well\n3,ill\n", header_row=1)["x"] == ["pending", "2", "3"]
    assert read("x,y\n<0.5,rare\n2,well\n3,ill\n")["x"] == ["<0.5", "2", "3"]


def test_a_level_that_is_spelt_like_the_target_is_no_header():
    content = ",age,Stroke\n0,50,none\n1,60,stroke\n2,70,stroke\n"
    expected = {"age": [50, 60, 70], "Stroke": ["none", "stroke", "stroke"]}
    assert read(content, target="stroke") == expected


def test_the_target_shows_the_separator():
    content = "Signs, all;status\n" + "a, b;ill\nc, d;well\ne, f, g;ill\n" * 9
    assert list(read(content, target="status")) == ["Signs, all", "status"]


def test_header_row_counts_as_a_spreadsheet_does():
    cells = [[], ["Leeds", "spring"], ["x", "y"], [1, "a"], [2, "b"]]
    lines = "\n".join(",".join(map(str, row)) for row in cells)
    for content in (lines, f"sep=,\n{lines}", workbook(data=cells)):
        with pytest.raises(ValueError, match=r"Row 2 .* and row 3 .* Set header_row"):
            read(content)
        expected = {"x": [1, 2], "y": ["a", "b"]}
        assert read(content, header_row=3) == read(content, target="Y") == expected


@pytest.mark.parametrize("content", ["1.5,ill\n2.5,well\n", "yes,ill\nno,ill\nyes,well\n"])
def test_a_file_with_no_header_loses_no_row(content):
    with pytest.raises(ValueError, match=r"Row 1 looks like data.*or to 0"):
        read(content)
    assert read(content, header_row=0)["column 2"] == [
        line.split(",")[1] for line in content.splitlines()
    ]


def test_several_tables_need_a_sheet(frame):
    content = workbook(**{"2": rows(frame), "few": rows(frame[:3]), "sums": [["n", 3], ["m", 4]]})
    for target in (None, "status"):
        with pytest.raises(ValueError, match=r"several tables. Set sheet to one of '2', 'few'"):
            read(content, target=target)
    sizes = [len(read_table(content, sheet=sheet)) for sheet in ("FEW", 2, "2", 1, "1")]
    assert sizes == [3, 3, 300, 300, 300]
    with pytest.raises(ValueError, match=r"no sheet 0. Set sheet"):
        read(content, sheet=0)


def test_the_target_chooses_between_sheets(frame):
    content = workbook(other=rows(frame[["a", "c"]]), data=rows(frame))
    assert list(read(content, target="status")) == list(frame)


def test_the_cells_of_a_workbook():
    content = workbook(
        lambda book: book["data"].merge_cells("A2:A3"),
        data=[
            ["id", "seen", "at", "stay", "ratio", "Dose\n(mg)", 2024, "ok"],
            ["007", date(2024, 1, 31), time(7, 30), timedelta(hours=30), "#DIV/0!", " 2", 1, True],
            [None, datetime(2024, 2, 1, 9), time(8), "NA", 0.5, 1.234, 2, False],
        ],
    )
    assert read(content) == {
        "id": ["007", "007"],
        "seen": [datetime(2024, 1, 31), datetime(2024, 2, 1, 9)],
        "at": [timedelta(hours=7.5), timedelta(hours=8)],
        "stay": [timedelta(hours=30), None],
        "ratio": [None, 0.5],
        "Dose (mg)": [2, 1.234],
        "2024": [1, 2],
        "ok": [True, False],
    }


def test_a_date_that_stands_for_never():
    content = workbook(data=[["left", "y"], [date(9999, 12, 31), "a"], [None, "b"]])
    assert read(content)["left"] == [datetime(9999, 12, 31), None]


def test_a_workbook_s_own_numbers_have_no_marks():
    content = workbook(data=[["x", "y"], [1.234, "a"], ["0,5", "b"]])
    assert read(content)["x"] == [1.234, 0.5]


def test_a_wide_table():
    table = pd.DataFrame(np.arange(9000).reshape(3, -1) + 0.5).add_prefix("a rather long name " * 2)
    pd.testing.assert_frame_equal(
        read_table(("Title, long\n" + text(table, sep="\t")).encode()), table
    )


REFUSED = {
    "empty": (b"", {}, "holds no table"),
    "one column": (b"x\n1\n2\n", {}, "holds no table"),
    "header only": (b"x,y\n\n", {}, "no rows below it"),
    "empty workbook": (workbook(data=[]), {}, "holds no table"),
    "cut workbook": (workbook(data=[])[:200], {}, "damaged, has a password"),
    "cut Parquet": (pd.DataFrame({"x": [1]}).to_parquet()[:-9], {}, "damaged or cut short"),
    "picture": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", {}, "is a picture, not CSV"),
    "web page": (b"<html><table><tr><td>1,2", {}, "is a web page"),
    "JSON": (b'[{"x": 1, "y": 2}]', {}, "is JSON"),
    "XML": (b'<?xml version="1.0"?><Workbook>', {}, "is XML"),
    "ARFF": (b"% iris, by Fisher\n@RELATION iris\n@DATA\n1,2\n", {}, "is an ARFF file"),
    "R": (gzip.compress(b"X\n\0\0\0\3\0\4\3\1"), {}, "is an R data file"),
    "MATLAB": (b"MATLAB 5.0 MAT-file, Platform\0", {}, "is a MATLAB file"),
    "pickle": (pickle.dumps([1]), {}, "is a Python pickle"),
    "Word": (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), {}, "Word document"),
    "unknown": (bytes(range(1, 99)) + b"\0", {}, "binary kind that is not known"),
    "two zipped files": (zipped({"a.csv": "", "b.csv": ""}), {}, "holds 2 files"),
    "cut gzip": (gzip.compress(b"x,y\n1,2\n" * 99)[:-12], {}, "cut short"),
    "cut Stata": (b"<stata_dta><header>", {}, "dta file cannot be read"),
    "rows between two quotes": (b'x,y,z\n1,"a,2\n2,b,3\n3,c",4\n', {}, "quotation mark"),
    "a gap between spaces": (b"x y z\n1.5 2 3\n2.5   4\n3.5 4 5\n", {}, "do not fit its header"),
    "as_typed": (b"x,y\n1,2\n", {"as_typed": "z"}, "as_typed names 'z'"),
    "separator": (b"x,y\n1,2\n", {"separator": "::"}, "Set separator to one character"),
    "last row": (b"x,y\n1,2\n", {"last_row": 0}, "Set last_row to a row number"),
    "repeated names": (b"x,x,y\n1,2,3\n", {}, "names repeat in the header: 'x'"),
    "long row": (b"x,y\n1,a\n2,5,b\n3,c\n", {}, "do not fit its header"),
    "late long row": (b"x,y\n" + b"1,a\n" * 500 + b"2,5,b\n", {}, "do not fit its header"),
    "open quote": (b'x,y\n1,"a\n2,b\n', {}, "quotation mark"),
    "decimal": (b"x,y\n1,2\n", {"decimal": ";"}, "Set decimal to"),
    "encoding": (b"x,y\n1,2\n", {"encoding": "ansi?"}, "No encoding is called"),
    "wrong encoding": (b"x,y\n1,2\n", {"encoding": "utf-16"}, "not in the encoding utf-16"),
    "negative row": (b"x,y\n1,2\n", {"header_row": -1}, "Set header_row to a row number"),
    "row past the end": (b"x,y\n1,2\n", {"header_row": 9}, "Row 9 holds no column names"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_is_one_line_that_names_the_cause(case):
    content, options, message = REFUSED[case]
    with pytest.raises(ValueError, match=message) as caught:
        read_table(content, **options)
    assert "\n" not in str(caught.value)


def test_a_stray_word_does_not_make_the_first_row_of_data_a_header():
    with pytest.raises(ValueError, match="Row 1 looks like data"):
        read("62,pending,well\n71,1.5,ill\n45,2.5,well\n")
    assert list(read("id,2019,2020\n1,2019,2.5\n2,3.5,4.5\n")) == ["id", "2019", "2020"]
