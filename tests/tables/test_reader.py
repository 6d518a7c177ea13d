import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lawsmith.tables import limits
from lawsmith.tables.reader import read_table
from lawsmith.tables.selection import independent, select

ROWS = [[1.5, -2.25, 1234.5], [0.125, 3, 7e-9], [4, 5.5, -6], [2.5, 1e3, 8.75], [9, 0.5, 3.25]]
CLEAN = "a,b,y\n" + "".join(",".join(map(str, row)) + "\n" for row in ROWS)
BODY = CLEAN.split("\n", 1)[1]


def read(tmp_path, content, target="y", name="t.csv", decimal=None, **options):
    path = tmp_path / name
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return select(read_table(path, [target], decimal), target, **options)


def numbers(selection):
    return np.column_stack([selection.X, selection.y]).tolist()


def each_line(edit, text=CLEAN):
    return "".join(edit(k, line) + "\n" for k, line in enumerate(text.splitlines()))


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "comma and space": CLEAN.replace(",", ", "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": each_line(
        lambda _, line: ",".join(f'"{cell.replace(".", ",")}"' for cell in line.split(","))
    ),
    "runs of spaces": each_line(lambda k, line: " " * k + line.replace(",", " " * (k + 1))),
    "byte-order mark": "\ufeff" + CLEAN,
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title": 'Run 3, second try\nA 5" pipe\n\n' + CLEAN,
    "padded title": "Run 3,,\n,,\n" + CLEAN,
    "title as wide as the table": "Run,of,Monday\n" + CLEAN,
    "settings above": "Temperature,25\nOperator,none\n\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments": "# made by a script, today\n# second\n" + CLEAN + "# the end\n",
    "comment as header": "# a title\n# a b y\n" + BODY.replace(",", " "),
    "comment as header, with commas": "#a,b,y\n" + BODY,
    "comment as header, with other separators": "# a b y\n" + BODY,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "empty first column": each_line(lambda _, line: "," + line),
    "index": each_line(lambda k, line: f"{k - 1 if k else ''},{line}"),
    "index saved twice": each_line(lambda k, line: f"{k - 1 if k else 'Unnamed: 0'},{line}"),
    "R's row names": each_line(lambda k, line: f'"{k}" ' * bool(k) + line.replace(",", " ")),
    "units": "a,b,y\nm,1,kg/s\n" + BODY,
    "units with a gap": "a,b,y\n[m],,[s]\n" + BODY,
    "text and dates": each_line(
        lambda k, line: f'2024-01-0{k},"x, ""y""\nz",{line}' if k else f"day,note,{line}"
    ),
    "total": each_line(lambda k, line: f"r{k},{line}") + "Total,17,1006,1240\n",
    "footer": CLEAN + "\nSource: the lab book\n",
    "header again": CLEAN.replace("4,5.5", "a,b,y\n4,5.5"),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"').replace("1000.0", '"1,000"'),
    "spaced thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1\u202f234"),
    "typeset minus": CLEAN.replace("-", "−"),
    "Fortran exponents": CLEAN.replace("7e-09", "+7.0D-09"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_gives_the_clean_numbers(tmp_path, form):
    selection = read(tmp_path, FORMS[form])
    assert list(selection.X) == ["a", "b"]
    assert numbers(selection) == ROWS


def test_gzip_workbooks_and_parquet_give_the_clean_numbers(tmp_path):
    frame = pd.DataFrame(ROWS, columns=list("aby")).assign(day=pd.Timestamp("2024-01-02"))
    frame.to_excel(tmp_path / "t.xlsx", startrow=2, startcol=1)
    frame.set_axis([5, 3, 4, 1, 9]).to_parquet(tmp_path / "t.parquet")
    assert numbers(read(tmp_path, gzip.compress(CLEAN.encode()), name="t.csv.gz")) == ROWS
    assert numbers(read(tmp_path, None, name="t.xlsx")) == ROWS
    assert numbers(read(tmp_path, None, name="t.parquet")) == ROWS


@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=3),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), (" ", "."), (";", ".")]),
)
def test_any_float_is_read_to_the_last_bit(tmp_path_factory, rows, marks):
    rows = [(0.5, 0.25), *rows]
    text = pd.DataFrame(rows, columns=["x", "y"]).to_csv(
        sep=marks[0], decimal=marks[1], index=False
    )
    assert numbers(read(tmp_path_factory.mktemp("floats"), text)) == list(map(list, rows))


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1252"])
def test_names_keep_their_spelling_and_match_in_any_case(tmp_path, encoding):
    selection = read(tmp_path, f"T (°C),flow rate,d (µm)\n{BODY}".encode(encoding), "D (µM)")
    assert [*selection.X, selection.y.name] == ["T (°C)", "flow rate", "d (µm)"]


def test_spaced_columns_may_have_names_with_spaces(tmp_path):
    selection = read(tmp_path, "T (K)   flow rate   y\n" + BODY.replace(",", "   "))
    assert list(selection.X) == ["T (K)", "flow rate"]


@pytest.mark.parametrize("target", ["3", "column3"])
def test_without_a_header_the_first_row_is_data(tmp_path, target):
    assert numbers(read(tmp_path, BODY, target)) == ROWS


@pytest.mark.parametrize("header", ["x,column2\n", ""])
def test_a_first_row_of_zero_and_one_is_data(tmp_path, header):
    assert list(read(tmp_path, f"{header}0,1\n0.5,1.6\n1,2.7\n", "column2").y) == [1, 1.6, 2.7]


def test_the_numbers_that_pandas_gives_unnamed_columns_are_a_header(tmp_path):
    assert numbers(read(tmp_path, pd.DataFrame(ROWS).to_csv(index=False), "2")) == ROWS


def test_rows_with_gaps_are_left_out_and_counted(tmp_path):
    selection = read(tmp_path, CLEAN.replace("\n", "\n,1,2\n#N/A,1,2\n1,NA,2\n1,2,NaN\n", 1))
    assert numbers(selection) == ROWS
    assert "4 of 9 rows" in selection.notes[0]


def test_text_columns_are_named(tmp_path):
    notes = " ".join(read(tmp_path, FORMS["text and dates"]).notes)
    assert '"day"' in notes
    assert '"note"' in notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("5.5", "29o.5"), 'line 4, column "b": "29o.5" is not a number.*--ignore'),
        (CLEAN.replace("1.5", "1.S"), 'line 2, column "a": "1.S" is not'),
        (CLEAN.replace("3.25", "3_25"), 'line 6, column "y"'),
        (CLEAN.replace("a,b", "a,a"), 'columns 1 and 2 are both named "a"'),
        (
            "x\ty\n1\t1,234\n2\t2,468\n3\t987\n",
            'line 2, column "y": "1,234" could be 1234 or 1.234',
        ),
        (CLEAN.replace("8.75", '"1,234"'), 'line 5, column "y": "1,234" could be'),
        ("x;y\n1;1.234\n2;2.468\n3;987\n", '"1.234" could be'),
        (CLEAN.replace("8.75", '"8,75"'), "line 5.*has a decimal comma"),
        (CLEAN.replace("8.75", "8,75"), "line 5 has 4 cells"),
        (CLEAN.replace(",", " ").replace(" 5.5", ""), "line 4 has 2 cells"),
        (CLEAN.replace("8.75", '"8.75'), "line 5: a quotation mark"),
        (CLEAN.replace("y", "z"), '"y" is not among the columns, which are "a", "b", "z"'),
        ("a,b,y\n", "no rows of numbers"),
        ("", "is empty"),
        (b"\x00\x01\x02" * 50, "not text"),
    ],
)
def test_a_doubtful_file_gets_a_message_with_the_place(tmp_path, text, message):
    with pytest.raises(ValueError, match=f"t.csv.*{message}"):
        read(tmp_path, text)


@pytest.mark.parametrize(("decimal", "first"), [("point", 1234), ("comma", 1.234)])
def test_the_decimal_mark_can_be_stated(tmp_path, decimal, first):
    text = "x\ty\n1\t1,234\n2\t2,468\n3\t987\n"
    assert read(tmp_path, text, decimal=decimal).y.iloc[0] == first


def test_a_slip_in_an_unused_column_does_no_harm(tmp_path):
    assert list(read(tmp_path, CLEAN.replace("5.5", "29o.5"), ignore=["B"]).X) == ["a"]


def test_copies_and_constants_are_left_out_and_named(tmp_path):
    frame = pd.DataFrame(ROWS, columns=list("aby")).eval("twice = 2 * a").assign(g=9.81)
    selection = independent(read(tmp_path, frame.to_csv(index=False)))
    assert list(selection.X) == ["a", "b"]
    assert '"g" is 9.81 in every row' in selection.notes[0]
    assert '"twice" is 2 times "a"' in selection.notes[1]


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_a_table_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(ValueError, match=r"over 2 \w+, the limit"):
        read(tmp_path, CLEAN)
