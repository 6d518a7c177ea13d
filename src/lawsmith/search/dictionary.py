"""The plain terms that may be peeled off a law: small monomials, and functions of one input."""

from functools import cache
from itertools import combinations, product

import numpy as np

from lawsmith.arrays import Indices, Matrix
from lawsmith.expression.constants import ONE, derived, ratio
from lawsmith.expression.structure import COS, EXP, LOG, SIN, TAN, Factor, Term, power
from lawsmith.fitting.least_squares import predictions
from lawsmith.fitting.objective import Objective
from lawsmith.search import tuning
from lawsmith.search.editing import unit_monomial
from lawsmith.search.laurent.blocks import block_columns
from lawsmith.search.scan import Columns
from lawsmith.search.transforms import column, monomial_of

NATURAL_FREQUENCIES = (0.5, 1.0, 2.0, np.pi, 2 * np.pi)  # Of an angle, or of a count of cycles.
RADIANS, E_FOLDS = (0.3, 200.0), (1.0, 40.0)  # Over the bulk of the rows, for a function to show.
WAVES = ((SIN, 1), (COS, 1), (SIN, -1), (COS, -1), (TAN, 1), (TAN, -1))


class Dictionary:
    """On a wide table it has a random few of the features."""

    def __init__(
        self, rows: Objective, functions: frozenset[int], rng: np.random.Generator
    ) -> None:
        self._rows, focus = rows, _at_most(tuning.MAX_FEATURES, np.array(rows.varying, int), rng)
        parts, unit = [np.zeros((1, len(rows.x)))], np.eye(len(rows.x))[focus.tolist()]
        for kind in _small_monomials(len(unit)):
            room = (tuning.MAX_MONOMIALS - sum(map(len, parts))) * 2 // 3
            parts.append(_at_most(room, kind, rng) @ unit)
        self._exponents = exponents = np.vstack(parts)
        values = block_columns(exponents, rows)
        values[((exponents % 1 != 0) & rows.signed).any(axis=1)] = np.nan
        costs = ((exponents != 0) * (1.0 + 0.5 * np.abs(np.abs(exponents) - 1))).sum(axis=1)
        self.monomials = Columns(values, costs)
        factors = (f for j in focus.tolist() for f in _functions_of(j, rows))
        self.function_terms = [Term(1.0, (), (f,)) for f in factors if f.function in functions]
        values = np.reshape([predictions((t,), rows) for t in self.function_terms], (-1, rows.rows))
        self.functions = Columns(values, np.ones(len(values)))

    def monomial(self, candidate: int) -> Term:
        return unit_monomial(monomial_of(self._exponents[candidate]).powers, self._rows)


def _functions_of(feature: int, rows: Objective) -> list[Factor]:
    """With no constant to fit."""
    spread = float(np.ptp(np.quantile(rows.x[feature], [0.05, 0.95])) * rows.scales[feature])
    found = [Factor(LOG, (Term(ONE, (power(feature, ONE, False, rows.signed[feature]),)),))]
    for multiple in (k for k in NATURAL_FREQUENCIES if RADIANS[0] < k * spread < RADIANS[1]):
        angle = (Term(derived(multiple), column(feature).powers),)
        found += [Factor(function, angle, ratio(exponent)) for function, exponent in WAVES]
    if E_FOLDS[0] < spread < E_FOLDS[1]:
        found += [Factor(EXP, (Term(sign, column(feature).powers),)) for sign in (ONE, -ONE)]
    return found


def _at_most(count: int, items: Indices | Matrix, rng: np.random.Generator) -> Matrix:
    return items[np.sort(rng.permutation(len(items))[: max(count, 0)])]  # type: ignore[return-value]


@cache
def _small_monomials(count: int) -> list[Matrix]:
    """Exponents [monomial, feature], the likeliest kind first."""
    unit, kinds = np.eye(count), list[Matrix]()
    singles, small = (1, -1, 2, -2, 3, -3, 4, 0.5, -0.5), (1, -1, 2, -2)
    for size, exponents in ((1, singles), (2, small), (3, (1, -1)), (4, (1, -1)), (3, small)):
        chosen = np.array(list(combinations(range(count), size)), int).reshape(-1, size)
        ws = [w for w in product(exponents, repeat=size) if len(kinds) < 4 or np.abs(w).max() > 1]
        kinds.append((np.array(ws, float) @ unit[chosen]).reshape(-1, count or 1)[:, :count])
    return kinds
