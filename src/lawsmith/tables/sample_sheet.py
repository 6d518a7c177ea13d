"""A sample sheet: one row for each of a user's tables."""

import csv
import io
from pathlib import Path

from lawsmith.tables.text import read_text
from lawsmith.tables.workbook import workbook_rows


def read_sheet(path: Path) -> dict[str, dict[str, str]]:
    """Each row's filled cells by heading, under the row's place for a message."""
    if not path.is_file():
        raise ValueError(f"The sample sheet {path} does not exist.")
    if path.suffix.lower() == ".xlsx":
        readings = [[["" if c is None else str(c) for c in row] for row in workbook_rows(path)[0]]]
    else:
        text = read_text(path)
        readings = [list(csv.reader(io.StringIO(text, newline=""), delimiter=d)) for d in ",;\t"]
    for rows in readings:
        for start, header in enumerate(rows):
            names = [cell.strip("# ").lower() for cell in header]
            if "file" in names and {"target", "time"} & set(names):
                numbered = enumerate(rows[start + 1 :], start + 2)
                return {
                    f"{path}, line {number}": _entry(f"{path}, line {number}", names, row)
                    for number, row in numbered
                    if "".join(row).strip() and not row[0].startswith("#")
                }
    raise ValueError(f"{path} needs a header with the columns file and target, or file and time.")


def _entry(place: str, names: list[str], row: list[str]) -> dict[str, str]:
    if "".join(row[len(names) :]).strip():
        raise ValueError(
            f"{place} has more cells than the header. Quote a cell with a comma in it."
        )
    return {name: cell.strip() for name, cell in zip(names, row, strict=False) if cell.strip()}
