import pytest

ROWS = [[0.5, 1.75], [1.25, 5.5], [2, 13], [3.5, 37.75], [4.25, 55.5]]
TABLE = [["x", "y"], *ROWS]
SETTINGS = [[f"Setting {letter}", k + 0.5] for k, letter in enumerate("abcdefghijklmnopqrst")]


def labelled(labels, name="id"):
    return [[label, *row] for label, row in zip([name, *labels], TABLE, strict=True)]


TABLES = {
    "settings as a table": [["From", "To"], [0.5, 4.25], [], *TABLE],
    "with no gap": [["From", "To"], [0.5, 4.25], *TABLE],
    "of several rows": [["Gain", "Offset"], *[[1, 2]] * 7, [], *TABLE],
    "of another width": [["From", "To", "Step"], [0.5, 4.25, 1], [], *TABLE],
    "twice": [["From", "To"], [0.5, 4.25], [], ["Gain", "Offset"], [1, 2], [], *TABLE],
    "bare numbers above": [["Scan 4"], [5, 2], ["[Data]"], *TABLE],
    "more settings than rows": [*SETTINGS, *TABLE],
    "settings in prose": [*([f"{name} = {value}"] for name, value in SETTINGS), *TABLE],
    "settings above labels": [["Slit", 2.0], ["Points", 5], *labelled("abcde")],
    "settings, then units": [["From", "To"], [1, 2], [], TABLE[0], ["m", "kg"], *ROWS],
    "settings that name a column": [["x", 0.5], ["y", 7], [], *TABLE],
    "a small table that names it": [["y", "gain"], [1, 2], [], *TABLE],
    "a number after the end": [*TABLE, ["[End]"], [9021]],
    "results by name": [*TABLE, [], ["R2", 0.99], ["slope", 14.2]],
    "a checksum": [*TABLE, ["Checksum", 9021]],
    "an end mark": [["[Data]"], *([*row, ""] for row in TABLE), ["[End]"], ["CRC32", 77]],
    "settings below": [*TABLE, [], *SETTINGS],
    "results below": [*TABLE, [], ["slope", "intercept"], [14.2, -9.6]],
    "titled results below": [*TABLE, ["[Peaks]"], ["place", "height"], [4.25, 55.5]],
    "numbered samples": labelled(f"#{k}" for k in range(5)),
    "lettered samples": labelled(f"#A{k}" for k in range(5)),
    "some numbered": labelled(["blank", "#1", "ref", "#2", "last"]),
    "numbered, with comments": [["# a title"], *labelled([f"#{k}" for k in range(5)], "#id")],
    "a row commented out": [*TABLE[:3], ["#2", 99], *TABLE[3:]],
    "most commented out": [*TABLE, *[["#2", 99]] * 9],
    "a labelled row commented out": [*labelled("abcde"), ["#f", 2, 99]],
    "two columns of units": [["x", "unit", "y", "unit"], *([x, "m", y, "J"] for x, y in ROWS)],
    "two empty remarks": [["x", "note", "y", "note"], *([x, "", y, ""] for x, y in ROWS)],
    "text under a number's name": [["y", "x", "y"], *(["high", x, y] for x, y in ROWS)],
}


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("table", TABLES)
def test_the_table_is_found_among_what_surrounds_it(read, table, separator):
    selection = read(TABLES[table], separator=separator)
    assert selection.X.to_dict("list") == {"x": [x for x, _ in ROWS]}
    assert list(selection.y) == [y for _, y in ROWS]


def test_settings_are_skipped_when_the_target_is_a_column_number(read):
    assert list(read(TABLES["settings as a table"], "2").y) == [y for _, y in ROWS]


@pytest.mark.parametrize("line", [["Second run"], ["overload", "error"], ["x2", "y2"]])
def test_rows_after_a_line_of_words_are_not_lost(read, line):
    with pytest.raises(ValueError, match=r'line 7, column "[xy]"'):
        read([*TABLE, line, *ROWS[:3]])


@pytest.mark.parametrize(
    ("upper", "lower", "target", "features"),
    [
        ("y,Inputs,", ",a,b", "y", ["a", "b"]),
        ("Out,Inputs,", "y,a,b", "y", ["a", "b"]),
        ("Inputs,,y", "a,b,", "y", ["a", "b"]),
        ("Inputs,,y", "a,b,", "a", ["b", "y"]),
        ("Left,,Right", "mean,sd,mean", "Right mean", ["Left mean", "sd"]),
        ("T,,y", "K,°C,", "y", ["K", "°C"]),
    ],
)
def test_a_header_of_two_rows_names_every_column(read, upper, lower, target, features):
    selection = read([[upper], [lower], *([x, x + y, y] for x, y in ROWS)], target)
    assert (list(selection.X), len(selection.y)) == (features, 5)


@pytest.mark.parametrize("header", ["float,_,2020", "id,2019,2020", "Census,of,towns\nid,b,2020"])
def test_a_name_may_be_a_number(read, header):
    rows = [[x if "float" in header else "town", x, y] for x, y in ROWS]
    assert read([[header], *rows], "2020").y.tolist() == [y for _, y in ROWS]


def test_a_unit_that_changes_is_refused(read):
    rows = [["x", "unit", "y"], *([x, "mm" if x == 2 else "m", y] for x, y in ROWS)]
    with pytest.raises(ValueError, match='line 4, column "x": the unit changes from "m" to "mm"'):
        read(rows)
    assert len(read(rows, ignore=["unit"]).y) == 5


def test_rows_are_indexed_by_their_lines(read):
    selection = read([["Title"], TABLE[0], ROWS[0], [], [1, "NA"], ["# a remark"], *ROWS[1:]])
    assert list(selection.X.index) == list(selection.y.index) == [3, 7, 8, 9, 10]


@pytest.mark.parametrize("length", [5, 600])
def test_a_table_on_its_side_is_named_as_that(read, length):
    with pytest.raises(ValueError, match="on its side"):
        read([["x", *range(length)], ["y", *range(5, length + 5)]])


@pytest.mark.parametrize("cell", ["29o.5", "<LOD", "n.d.", "about 6.5"])
def test_a_slip_under_the_header_is_no_row_of_units(read, cell):
    with pytest.raises(ValueError, match='line 2, column "y"'):
        read([["day", "y"], ["a", cell], *([f"b{k}", k * k] for k in range(5))])
