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


@pytest.fixture
def styled(tmp_path, read):
    def selection(style, header=("x", "y"), rows=ROWS):
        workbook = openpyxl.Workbook()
        for row in (header, *rows):
            workbook.active.append(row)
        style(workbook.active)
        workbook.save(tmp_path / "t.xlsx")
        return read(name="t.xlsx", target=header[-1])

    return selection


def test_hidden_rows_and_columns_are_left_out_and_counted(styled):
    def hide(page):
        page.row_dimensions[3].hidden = page.row_dimensions[5].hidden = True
        page.column_dimensions.group("B", "C", hidden=True)

    selection = styled(hide, ("x", "a", "b", "y"), [[x, y, -y, y] for x, y in ROWS])
    assert (list(selection.X), list(selection.y)) == (["x"], [Y[0], Y[2], *Y[4:]])
    assert selection.notes == ["Left out 2 hidden rows.", "Left out the hidden columns: B, C."]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_passed_over(styled, state):
    def add(page):
        old = page.parent.create_sheet("Old", 0)
        for row in [["x", "y"], *([x, 7 * x] for x, _ in ROWS)]:
            old.append(row)
        old.sheet_state, page.parent.active = state, 1

    assert list(styled(add).y) == Y


@pytest.mark.parametrize(
    ("name", "shown", "factor", "unit"),
    [
        ("y (%)", "0.0%", 100, "%"),
        ("y", "0%", 1, "fraction"),
        ("y (%)", '0.0"%"', 1, "%"),
        ("y (g)", '0.00" kg"', 1000, "g"),
        ("y", "#,##0.00", 1, None),
    ],
)
def test_a_number_has_the_unit_that_its_format_shows(styled, name, shown, factor, unit):
    def show(page):
        for cell in page["B"]:
            cell.number_format = shown

    selection = styled(show, ("x", name))
    assert list(selection.y) == pytest.approx([factor * y for y in Y])
    assert selection.units.get(name) == unit


def test_durations_are_in_the_unit_of_their_header(book):
    selection = book([["t (h)", "y"], *([timedelta(hours=x), y] for x, y in ROWS)])
    assert list(selection.X["t (h)"]) == pytest.approx([x for x, _ in ROWS])
    assert selection.per_cell == {"t (h)": 24}
