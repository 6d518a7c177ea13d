"""The check `srbench`: the rule behind published solution rates (La Cava et al., 2021)."""

import numpy as np
import sympy

from lawsmith.arrays import Vector
from lawsmith.fitting.score import r_squared
from lawsmith.research.benchmark.domain import Domain

MIN_R2 = 0.5
DECIMALS = 3  # So every float under 5e-4 becomes 0, which covers the rule's own 1e-4.


def passes_srbench(candidate: sympy.Expr, domain: Domain) -> bool:
    """R² > 0.5 and, once rounded, truth − model or model / truth simplifies to a constant."""
    if not r_squared(domain.values, domain.of(candidate)) > MIN_R2:
        return False
    # The rule also rounds after subtracting, which lets 0.333 cancel 1/3: hence the second pass.
    for exact_too in (False, True):
        truth, model = _rounded(domain.truth, exact_too), _rounded(candidate, exact_too)
        if model == 0 or (model.is_number and not domain.truth.is_number):
            continue
        true_values, values = domain.of(truth), domain.of(model)
        # Numbers refute at once what `simplify` could spend minutes on.
        size = np.abs(true_values) + np.abs(values)
        if _is_level(true_values - values, size) and _simplifies_to_constant(truth - model):
            return True
        ratio = values / true_values
        if _is_level(ratio, np.abs(ratio)) and _simplifies_to_constant(model / truth):
            return True
    return False


def _rounded(expression: sympy.Expr, exact_too: bool) -> sympy.Expr:
    """Floats as fractions with three decimals; with `exact_too`, fractions and π as well."""
    if isinstance(expression, sympy.Tuple):  # The parameters of a G-function.
        return expression
    if expression.is_number:
        if not expression.is_real or not (exact_too or expression.has(sympy.Float)):
            return expression
        return sympy.Rational(f"{float(expression):.{DECIMALS}f}")
    if expression.is_Atom:
        return expression
    if expression.is_Pow and expression.exp.is_Rational:
        return _rounded(expression.base, exact_too) ** expression.exp
    parts = expression.args
    if expression.is_Add or expression.is_Mul:
        numbers = expression.func(*(part for part in parts if part.is_number))
        parts = (numbers, *(part for part in parts if not part.is_number))
    return expression.func(*(_rounded(part, exact_too) for part in parts))


def _is_level(values: Vector, size: Vector) -> bool:
    level = np.abs(values - np.median(values)) <= 1e-7 * (size + np.median(size))
    return bool(level.mean() > 0.9)  # The rest may be cancellation near a zero or a pole.


def _simplifies_to_constant(expression: sympy.Expr) -> bool:
    cheapest_first = (sympy.sympify, sympy.expand, sympy.cancel, sympy.simplify)
    return any(simplify(expression).is_number for simplify in cheapest_first)
