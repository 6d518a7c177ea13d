"""Write a table out again with columns added, in the format that the file's name says."""

import re
from contextlib import suppress
from pathlib import Path

import pandas as pd

from lawsmith.grouping import are_plain_numbers
from lawsmith.tables.cells import marks_shown
from lawsmith.tables.notation import GROUP_GAP, KINDS, SIGNS
from lawsmith.tables.number_formats import percent_text
from lawsmith.tables.reader import PARQUETS, WORKBOOKS
from lawsmith.tables.table import Table

MAX_SHEET_ROWS = 1_048_575  # Under the header.
_ISO_DATE = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?"


def write_table(table: Table, added: pd.DataFrame, path: Path) -> None:
    endings = [ending.lower() for ending in path.suffixes]
    if path.suffix.lower() == ".xlsx":
        _write_workbook(_typed_frame(table, added), path)
    elif path.suffix.lower() in PARQUETS:
        _typed_frame(table, added).to_parquet(path, index=False)
    else:
        separator = "\t" if {".tsv", ".tab"} & {*endings[-2:]} else ","
        text_frame(table, added).to_csv(path, sep=separator, index=False)


def require_replaceable(table: Table, out: Path) -> None:
    """The output has only the rows, so it may take the table's place only if that has no more."""
    is_plain = not (table.notes or out.suffix.lower() in WORKBOOKS)
    if out.exists() and out.samefile(table.path) and not is_plain:
        raise ValueError(
            f"--out would replace {table.path}, and lose all of it but the rows. Name another file."
        )


def text_frame(table: Table, added: pd.DataFrame) -> pd.DataFrame:
    """For CSV, so with decimal points, and with no cell that a spreadsheet would run."""
    columns = []
    for name, cells in table.columns.items():
        written = _as_written(table, name)
        is_text = written.index.isin(cells.where("text").index) | bool(cells.uncertainty)
        columns.append(as_text(written).where(is_text, written))
    frame = _beside(table, columns, added)
    return frame.set_axis(as_text(pd.Series(frame.columns)), axis=1)


def as_text(texts: pd.Series) -> pd.Series:
    """A spreadsheet would run a cell that begins like a formula."""
    return texts.mask(texts.str.match("[=+@-]"), "'" + texts)


def _beside(table: Table, columns: list[pd.Series], added: pd.DataFrame) -> pd.DataFrame:
    if taken := [name for name in added if name in table.columns]:
        raise ValueError(f'{table.path} has a column "{taken[0]}" already. Rename it.')
    return pd.concat([*columns, added], axis=1).set_axis([*table.columns, *added], axis=1)


def _as_written(table: Table, name: str) -> pd.Series:
    """Numbers get a decimal point, and lose their thousands' marks. No digit changes."""
    cells = table.columns[name]
    text = cells.text.str.replace("−", "-", regex=False)
    with suppress(ValueError):  # A column with a slip in it keeps its spelling.
        table.values(name)
        is_number = text.index.isin(cells.where(*KINDS).index)
        thousands = SIGNS["point" if table.mark(cells) == "comma" else "comma"]
        plain = text.str.replace(rf"(\d)(?:[{thousands}]|{GROUP_GAP})(\d)", r"\1\2", regex=True)
        is_number &= len(marks_shown(table.kinds)) < 2  # Beside 1.5, "1,2" may be a label.
        text = text.mask(is_number, plain.str.replace(",", ".", regex=False))
    numbers = cells.stored.dropna()
    if cells.unit == "%":
        stored = numbers.map(percent_text).astype(str)
    else:
        stored = numbers.astype(str).str.removesuffix(".0") + f" {cells.unit}".rstrip()
    return pd.concat([stored, text]).reindex(table.lines, fill_value="")


def _typed_frame(table: Table, added: pd.DataFrame) -> pd.DataFrame:
    return _beside(table, [_typed(table, name) for name in table.columns], added)


def _typed(table: Table, name: str) -> pd.Series:
    """Numbers or dates where that loses nothing, and otherwise text."""
    cells, written = table.columns[name], _as_written(table, name)
    given = written.drop(cells.where("missing").index)
    if cells.is_numeric and not (cells.unit or cells.uncertainty or cells.count("text")):
        numbers = pd.Series(table.unchecked(cells), table.lines)
        texts = given[given.index.isin(cells.text.index)]
        is_label = texts.str.match(r"0\d|-?\d{16,}$|\d+E\d+$").any() or (
            texts.nunique() > numbers[texts.index].nunique()
            and not are_plain_numbers(texts.unique())
        )
        with suppress(ValueError):
            table.values(name)
            if not is_label:
                return numbers.convert_dtypes(convert_floating=False)
    if len(given) and given.str.fullmatch(_ISO_DATE).all():
        with suppress(ValueError):
            return pd.to_datetime(given, format="ISO8601").reindex(table.lines)
    return written.mask(written == "")


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if len(frame) > MAX_SHEET_ROWS:
        raise ValueError(
            f"A workbook holds {MAX_SHEET_ROWS:,} rows, not {len(frame):,}. Name a .csv file."
        )
    frame = frame.replace(ILLEGAL_CHARACTERS_RE, " ", regex=True)
    frame = frame.rename(columns=lambda name: re.sub(ILLEGAL_CHARACTERS_RE, " ", name))
    with path.open("wb") as file, pd.ExcelWriter(file, engine="openpyxl") as writer:
        frame.to_excel(writer, index=False)
        for row in writer.book.active.rows:
            for cell in row:
                if isinstance(cell.value, str):  # openpyxl takes "=…" for a formula.
                    cell.data_type = "s"
