import zipfile
from datetime import timedelta

import openpyxl
import pytest

ROWS = [[0.5, 1.75], [1.125, 5.5], [2, 13], [3.5, 37.75], [4.25, 55.5], [0.1 + 0.25, 1.001]]
Y = [y for _, y in ROWS]
SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def book(tmp_path, read):
    def selection(rows, merged=(), edit=None, part=SHEET, **options):
        workbook, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
        for row in rows:
            workbook.active.append(row)
        for span in merged:
            workbook.active.merge_cells(span)
        workbook.save(path)
        if edit:
            with zipfile.ZipFile(path) as archive:
                parts = {name: archive.read(name) for name in archive.namelist()}
            with zipfile.ZipFile(path, "w") as archive:
                for name, content in parts.items():
                    archive.writestr(name, edit(content) if name == part else content)
        return read(name="t.xlsx", **options)

    return selection


def test_a_merged_cell_holds_for_each_of_its_rows(book):
    rows = [
        ["A title"],
        ["T", "x", "y"],
        *([t, *row] for t, row in zip([280, 0, 0, 295, 0, 310], ROWS, strict=True)),
    ]
    assert list(book(rows, ["A1:C1", "A3:A5", "A6:A7"]).X["T"]) == [280] * 3 + [295] * 2 + [310]


@pytest.mark.parametrize("merged", [[], ["A1:B1", "C1:C2"]])
@pytest.mark.parametrize("units", [[], [["m", "s", "J"]]])
def test_a_header_of_two_rows_loses_no_column(book, merged, units):
    rows = [["Inputs", None, "y"], ["a", "b"], *units, *([x, x * x, y] for x, y in ROWS)]
    selection = book(rows, merged)
    assert (list(selection.X), list(selection.y)) == (["a", "b"], Y)


def test_statistics_under_a_sheet_are_left_out(book):
    rows = [["x", "y"], *ROWS, [], [sum(x for x, _ in ROWS) / 6, sum(Y) / 6, "Mittel"]]
    assert list(book(rows).y) == Y


def test_numbers_and_numbers_as_text_may_share_a_column(book):
    assert list(book([["x", "y"], *ROWS, [6, "7,5"]]).y) == [*Y, 7.5]


def test_durations_are_seconds(book):
    selection = book([["t", "y"], *([timedelta(seconds=x), y] for x, y in ROWS)])
    assert list(selection.X.t) == pytest.approx([x for x, _ in ROWS])
    assert "seconds" in selection.notes[0]


FORMULAS = {
    "the target": [[x, f"=A{k}^2"] for k, (x, _) in enumerate(ROWS, 2)],
    "the feature": [[f"=B{k}^2", y] for k, (_, y) in enumerate(ROWS, 2)],
    "all": [["=ROW()", "=ROW()^2"]] * 6,
    "one cell": [*ROWS[:3], [3, "=A5^2"], *ROWS[3:]],
    "the last row": [*ROWS, ["=A7+1", "=A8^2"]],
}


@pytest.mark.parametrize("saved", [b"<v />", b"<v>0</v>", b""])
@pytest.mark.parametrize("where", FORMULAS)
def test_formulas_without_saved_values_are_named(book, where, saved):
    with pytest.raises(ValueError, match=r"formula without a saved value\. Open the workbook"):
        book([["x", "y"], *FORMULAS[where]], edit=lambda xml: xml.replace(b"<v />", saved))


def test_formulas_that_are_not_needed_do_no_harm(book):
    rows = [["x", "y", "z"], *([*row, "=1+1"] for row in ROWS), ["=SUM(A2:A7)", "=SUM(B2:B7)"]]
    selection = book(rows)
    assert list(selection.y) == Y
    assert '"z", which holds a formula without a saved value' in selection.notes[-1]


@pytest.mark.parametrize("part", [SHEET, "xl/workbook.xml", "xl/styles.xml", "[Content_Types].xml"])
@pytest.mark.parametrize("edit", [lambda xml: xml[: len(xml) * 3 // 4], lambda _: b"\xff\x00"])
def test_a_damaged_part_gets_one_line(book, part, edit):
    with pytest.raises(ValueError, match=r"^\S+t\.xlsx is damaged.*again\.$"):
        book([["x", "y"], *ROWS], edit=edit, part=part)


def test_a_changed_byte_gives_the_right_numbers_or_one_line(book, read, tmp_path, rng):
    book([["x", "y"], *ROWS])
    sound = (tmp_path / "t.xlsx").read_bytes()
    for place in rng.integers(len(sound), size=40):
        try:
            outcome = list(read(sound[:place] + b"\xa5" + sound[place + 1 :], name="t.xlsx").y)
        except ValueError as error:
            outcome = Y if "is damaged" in str(error) and "\n" not in str(error) else error
        assert outcome == Y
