"""An equation as a spreadsheet formula."""

from collections.abc import Mapping

import sympy

from lawsmith.export.printing import ELEMENTARY, Language

SPREADSHEET = Language(
    "A spreadsheet",
    {name: f"{name.upper()}({{}})" for name in (*ELEMENTARY, "Abs", "sign")}
    | {
        "log": "LN({})",
        "Min": "MIN({}, {})",
        "Max": "MAX({}, {})",
        "j0": "BESSELJ({}, 0)",
        "j1": "BESSELJ({}, 1)",
    },
    "{}^{}",
    True,
    "PI()",
)


def as_spreadsheet(equation: sympy.Expr, positions: Mapping[str, int]) -> str:
    """For row 2 of a sheet that has each column where the user's table has it."""
    cells = {symbol: cell(position) for symbol, position in positions.items()}
    return "=" + SPREADSHEET.write(equation, cells).replace(" ", "")


def cell(position: int) -> str:
    from openpyxl.utils import get_column_letter

    return f"{get_column_letter(position + 1)}2"
