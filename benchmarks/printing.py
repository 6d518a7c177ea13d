"""A benchmark prints its tables as Markdown, and each case to standard error."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd


def show(rows: pd.DataFrame | Iterable[Mapping[str, Any]]) -> None:
    table = pd.DataFrame(rows)
    table = table if table.index.names == [None] else table.reset_index()
    heading = [name[:1].upper() + name[1:] for name in map(str, table.columns)]
    cells = [[_cell(value) for value in row] for row in table.itertuples(index=False)]
    for row in (heading, ["---"] * len(heading), *cells):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def detail(*words: object) -> None:
    print(*words, file=sys.stderr, flush=True)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return str(value).replace("|", r"\|")
