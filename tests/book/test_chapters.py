"""What every chapter promises, as far as it can be read without running it."""

import re

import nbformat
import pytest

from book.tools import ROOT, address, chapters
from book.tools.chapters import COMMENT, FIGURE, tagged
from tfs_toolkit.course.checking import CHECKS

NOTEBOOKS = {path.stem: chapters.read(path) for path in chapters.paths()}
every_chapter = pytest.mark.parametrize("name", NOTEBOOKS)


def text(notebook, kind):
    return "\n\n".join(cell.source for cell in notebook.cells if cell.cell_type == kind)


def exercises(notebook):
    return re.findall(r"^### (\d+\.\d+) ", text(notebook, "markdown"), re.MULTILINE)


def unheld_numbers(notebook):
    """Decimals, percentages and thousands in the prose that neither a comment nor the code has."""
    prose = COMMENT.sub("", FIGURE.sub("", text(notebook, "markdown")))
    names = r"^#+ \S+|[Ee]xercise \d+\.\d+|\b9[05]%"  # and the levels of intervals
    prose = re.sub(rf"```.*?```|`.*?`|\$\$.*?\$\$|\$.*?\$|{names}", "", prose, flags=re.S | re.M)
    settings = set(re.findall(r"\d+(?:\.\d+)?", text(notebook, "code").replace("_", "")))
    found = re.findall(r"\d+(?:\.\d+|,\d{3})+%?|\d+%", prose)
    return [number for number in found if number.replace(",", "") not in settings]


def test_there_are_a_tour_seventeen_chapters_and_fifty_exercises_that_can_be_checked():
    assert [name[:2] for name in NOTEBOOKS] == [f"{k:02}" for k in range(18)]
    calls = [re.findall(r'^check\("(.+?)"', text(n, "code"), re.M) for n in NOTEBOOKS.values()]
    assert sorted(number for found in calls for number in found) == sorted(CHECKS)
    assert len(CHECKS) >= 50


@every_chapter
def test_a_chapter_has_every_part(name):
    notebook = NOTEBOOKS[name]
    nbformat.validate(notebook)
    opening, prose = notebook.cells[0].source, text(notebook, "markdown")
    assert "?**" in opening and "**You will**" in opening and "**Length:**" in opening
    assert "**Predict first.**" in prose
    assert re.search(r"^(tfs\.widgets\.\w+|Explorer)\(", text(notebook, "code"), re.MULTILINE)
    assert "## Recap" in notebook.cells[-1].source
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    assert notebook.cells[1].source == NOTEBOOKS["00-tour"].cells[1].source  # the installer


@every_chapter
def test_each_exercise_has_a_solution_and_each_blank_its_own_check(name):
    cells, numbers = NOTEBOOKS[name].cells, exercises(NOTEBOOKS[name])
    assert len(numbers) >= 3
    assert numbers == [f"{int(name[:2])}.{k + 1}" for k in range(len(numbers))]
    for number in numbers:
        at = next(k for k, cell in enumerate(cells) if f"### {number} " in cell.source) + 1
        if tagged(cells[at], "exercise"):
            assert "..." in cells[at].source
            assert cells[at].source.splitlines()[-1].startswith(f'check("{number}", ')
            at += 1
        assert tagged(cells[at], "solution") and cells[at].source.startswith("<details>")


@every_chapter
def test_the_numbers_in_the_prose_are_held_to_the_code(name):
    assert unheld_numbers(NOTEBOOKS[name]) == []
    prose = text(NOTEBOOKS[name], "markdown")
    assert "<!--" not in chapters.CLAIM.sub("", FIGURE.sub("", prose))  # none that holds nothing


def test_a_number_that_nothing_holds_is_found():
    cells = [
        nbformat.v4.new_code_cell("rows = 1_000"),
        nbformat.v4.new_markdown_cell("On 1,000 rows, 0.5<!-- x --> and $0.1$ beat 0.93 by 7%."),
    ]
    assert unheld_numbers(nbformat.v4.new_notebook(cells=cells)) == ["0.93", "7%"]


def test_students_get_the_same_code_and_no_answers(tmp_path):
    chapters.write_student_copies(tmp_path / "class")
    for name, notebook in NOTEBOOKS.items():
        copy = chapters.read(tmp_path / "class" / f"{name}.ipynb")
        assert text(copy, "code") == text(notebook, "code")
        assert exercises(copy) == exercises(notebook)
        assert not re.search(r"<details>|<!--|```python|\]\(\.\./", text(copy, "markdown"))


def test_a_students_work_is_never_replaced(tmp_path):
    chapters.write_student_copies(tmp_path)
    chapters.write_student_copies(tmp_path)  # untouched copies are no obstacle
    (mine := tmp_path / "16-your-data.ipynb").write_text("my work")
    with pytest.raises(ValueError, match=r"16-your-data\.ipynb differs"):
        chapters.write_student_copies(tmp_path)
    assert mine.read_text() == "my work"


def test_the_notebooks_name_the_address_in_the_settings():
    config = address.read_config(ROOT / "book/_config.yml")
    assert address.stamp(config, chapters.paths(), write=False) == []
