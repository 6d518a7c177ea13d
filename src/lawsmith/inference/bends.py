"""For the forms that were not met stands the chosen one, with a further bend in each input."""

import numpy as np

from lawsmith.expression.formula import UNITY, Formula, call, name, number, quotient, total
from lawsmith.fitting.least_squares import tangent_basis
from lawsmith.models.curve import Curve

BENDS, HIGHEST_DEGREE, MOST_INPUTS = 1, 6, 6
NOVEL = 1e-4  # Of a bend's square: the least that a change in the constants must leave of it.
SPARE_ROWS = 3


def with_bends(curve: Curve, is_relative: bool) -> Curve | None:
    """Each is the lowest power that the constants cannot imitate, with a coefficient of 0."""
    rows, terms = curve.objective, list[Formula]()
    weights = rows.working(curve.values).weights * (curve.values if is_relative else 1)
    if not np.isfinite(slopes := curve.slopes()).all():
        return None
    known = tangent_basis(slopes) if len(slopes) else slopes
    for j in curve.used[:MOST_INPUTS]:
        x, found = rows.x[j] * rows.scales[j], 0
        middle, half = float(x.min() + x.max()) / 2, float(np.ptp(x)) / 2
        u = quotient([total([name(curve.symbols[j]), number(-middle)])], [number(half)])
        for degree in range(1, min(HIGHEST_DEGREE, len(np.unique(x)) - 1) + 1):
            column = weights * ((x - middle) / half) ** degree
            novel = column - (known @ column) @ known
            if (
                novel @ novel > NOVEL * (column @ column)
                and len(terms) + SPARE_ROWS < curve.freedom
            ):
                known, found = np.vstack([known, novel / np.linalg.norm(novel)]), found + 1
                terms.append(call("pow", u, number(degree)))
            if found == BENDS:
                break
    if not terms:
        return None
    taken = {*curve.symbols, *curve.constants}
    words = [word for k in range(99) if (word := f"bend{k}") not in taken][: len(terms)]
    bends = [quotient([name(word), term]) for word, term in zip(words, terms, strict=True)]
    form = (
        quotient([curve.form, total([UNITY, *bends])])
        if is_relative
        else total([curve.form, *bends])
    )
    return Curve.of(form, curve.constants | dict.fromkeys(words, 0.0), curve.symbols, rows)
