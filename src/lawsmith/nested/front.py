"""The table of equations by size."""

from collections.abc import Iterable, Sequence

import pandas as pd
from sympy import Expr

from lawsmith.equation.structure import Sum
from lawsmith.equation.symbolic import complexity, to_sympy
from lawsmith.fitting.least_squares import Fit, refine
from lawsmith.fitting.sample import Sample
from lawsmith.nested.limits import Limits

FRONT_ROWS = 1000  # Enough for two digits of an error.
MAX_ALTERNATIVES = 25  # Each takes a few milliseconds to turn into a formula.


def front_table(
    selected: Fit,
    chosen: Expr,
    others: Iterable[Sum],
    rows: Sample,
    limits: Limits,
    names: Sequence[str],
) -> pd.DataFrame:
    """For each size, the best equation if it beats every smaller one; and the selected one."""
    front: list[Fit] = []
    for fit in sorted((refine(other, rows, 0) for other in others), key=lambda fit: fit.structure):
        if fit.loss < (0.98 * front[-1].loss if front else float("inf")):
            front.append(fit)
    entries = [(complexity(chosen), refine(selected.equation, rows, 0).loss ** 0.5, chosen, True)]
    for fit in front[:MAX_ALTERNATIVES]:
        expression = to_sympy(fit.equation, names)
        if limits.allows(expression) and complexity(expression) != entries[0][0]:
            entries.append((complexity(expression), fit.loss**0.5, expression, False))
    table = pd.DataFrame(entries, columns=["complexity", "error", "equation", "selected"])
    table = table.sort_values(["complexity", "error"]).drop_duplicates("complexity")
    lowest_so_far = table["error"].clip(lower=1e-13).cummin().shift(fill_value=float("inf"))
    return table[
        (table["error"].clip(lower=1e-13) < lowest_so_far) | table["selected"]
    ].reset_index(drop=True)
