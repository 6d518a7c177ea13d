"""The checks `exact` and `form`: is a candidate the true law, or only close to it?"""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import mpmath
import numpy as np
import sympy

from lawsmith.arrays import Vector
from lawsmith.research.benchmark.domain import Domain

_UNLIKE_MPMATH: dict[str, Any] = {
    "Add": lambda *parts: sum(parts),
    "Mul": lambda *parts: math.prod(parts),
    "Tuple": lambda *parts: list(parts),
    "TupleArg": lambda *parts: list(parts),
    "Heaviside": lambda x, at_zero: x > 0 if x else at_zero,
    **{"Pow": pow, "Abs": abs, "Min": min, "Max": max},
}
EXACT_ERROR = 1e-6
FORM_ERROR = 0.1
ROUNDING_ERROR = 1e-12
# No approximant of a size that gets this far agrees with the truth to 100 digits.
DIGITS = 120
IDENTITY_ERROR = 1e-100
SPARE_POINTS = 24  # Beyond two for each constant, so that the constants cannot interpolate.
REFIT_STEPS = 40
SIMPLE_DENOMINATOR = 4  # Exponents such as 0.5 and 0.75 are fractions, however they are typed.


def is_exact(candidate: sympy.Expr, domain: Domain) -> bool:
    """Within 1e-6 of the truth, and the very same function once rounding is taken back."""
    return domain.error(candidate) <= EXACT_ERROR and _is_identity(candidate, domain)


def has_form(candidate: sympy.Expr, domain: Domain) -> bool:
    """Within 10% of the truth, and exact after a refit in which every part is needed."""
    if not domain.error(candidate) <= FORM_ERROR:
        return False
    template, starts = _template(_with_fraction_exponents(candidate), "c")
    fitted = _refit(template, starts, domain)
    if not fitted or not all(fitted.values()):
        return False
    exponents = {
        s.name for p in template.atoms(sympy.Pow) for s in p.exp.free_symbols if p.exp == s
    }
    if any(_is_simple_exponent(fitted[name], domain.truth) for name in exponents & set(fitted)):
        return False
    if not is_exact(_filled(template, fitted), domain):
        return False
    # A term that cancels or repeats another shows itself: the refit can do without it.
    shorter = ((part, _refit(part, fitted, domain)) for part in _without_one_term(template))
    misses = (domain.of(part, values) - domain.values for part, values in shorter)
    return not any((np.abs(miss) <= ROUNDING_ERROR * domain.row_sizes).all() for miss in misses)


def _is_identity(candidate: sympy.Expr, domain: Domain) -> bool:
    """Newton's method on the floats of both formulas, at high precision.

    If they are one function, their difference falls to nothing and no constant goes far.
    """
    if _to_nine_digits(candidate) == _to_nine_digits(domain.truth):
        return True
    left, starts = _template(_with_fraction_exponents(candidate), "c")
    right, truth_starts = _template(_with_fraction_exponents(domain.truth), "t")
    starts |= truth_starts
    rows = range(min(2 * len(starts) + SPARE_POINTS, len(domain.values)))
    with mpmath.workdps(DIGITS):
        points = [{name: mpmath.mpf(x[i]) for name, x in domain.columns.items()} for i in rows]
        sizes = domain.row_sizes[: len(points)].tolist()

        def gaps(multiples: np.ndarray) -> np.ndarray:
            constants = {name: m * starts[name] for name, m in zip(starts, multiples, strict=True)}
            found = [
                (_precisely(left, p | constants) - _precisely(right, p | constants)) / size
                for p, size in zip(points, sizes, strict=True)
            ]
            return np.array(found, dtype=object)

        multiples = np.array([mpmath.mpf(1)] * len(starts), dtype=object)
        nudge, previous = mpmath.mpf(10) ** -30, mpmath.inf
        try:
            for step in range(DIGITS // 2):
                gap = gaps(multiples)
                worst = max(abs(gap))
                if worst < IDENTITY_ERROR:
                    return all(0.25 < multiple < 4 for multiple in multiples)
                if not starts or not worst < previous / 10:
                    return False
                if step < 3:  # By then the constants have settled to more digits than it holds.
                    moved = [gaps(multiples + nudge * unit) for unit in np.eye(len(starts))]
                    jacobian = ((np.array(moved) - gap) / nudge).astype(float).T
                    norms = np.maximum(np.linalg.norm(jacobian, axis=0), 1e-300)
                change = np.linalg.lstsq(jacobian / norms, (gap / worst).astype(float), 1e-13)[0]
                multiples, previous = multiples - (change / norms).astype(object) * worst, worst
        except (TypeError, ZeroDivisionError, OverflowError, np.linalg.LinAlgError):
            pass  # A step left the real domain.
    return False


def _to_nine_digits(expression: sympy.Expr) -> sympy.Expr:
    floats = expression.atoms(sympy.Float)
    return expression.xreplace({f: sympy.Float(f"{float(f):.8e}") for f in floats})


def _refit(template: sympy.Expr, starts: dict[str, float], domain: Domain) -> dict[str, float]:
    names = sorted(s.name for s in template.free_symbols if s.name in starts)
    if not names:
        return {}
    start, sizes = np.array([starts[name] for name in names]), domain.row_sizes

    def misses(multiples: Vector) -> Vector:
        values = domain.of(template, dict(zip(names, multiples * start, strict=True)))
        return np.clip(np.nan_to_num((values - domain.values) / sizes, nan=1e6), -1e6, 1e6)

    # The start is within 10%, so Gauss–Newton with step halving serves. SciPy's solvers take
    # longer to import than a whole check job takes.
    multiples = np.ones(len(names))
    for _ in range(REFIT_STEPS):
        miss = misses(multiples)
        slopes = [misses(multiples + h) - misses(multiples - h) for h in 1e-6 * np.eye(len(names))]
        step = np.linalg.lstsq(np.array(slopes).T / 2e-6, miss, rcond=1e-9)[0]
        trials = (multiples - step / 2**halvings for halvings in range(12))
        better = next((m for m in trials if np.sum(misses(m) ** 2) < 0.999 * miss @ miss), None)
        if better is None:
            break
        multiples = better
    return dict(zip(names, (multiples * start).tolist(), strict=True))


def _template(expression: sympy.Expr, prefix: str) -> tuple[sympy.Expr, dict[str, float]]:
    """The expression with a symbol in the place of each float, and the floats by name."""
    values: dict[str, float] = {}

    def visit(part: sympy.Expr) -> sympy.Expr:
        if part.is_Float:
            name = f"{prefix} {len(values)}"  # With a space, it can be no variable's name.
            values[name] = float(part)
            return sympy.Symbol(name)
        return part.func(*map(visit, part.args)) if part.has(sympy.Float) else part

    return visit(expression), values


def _filled(template: sympy.Expr, values: dict[str, float]) -> sympy.Expr:
    return template.xreplace({sympy.Symbol(name): sympy.Float(v) for name, v in values.items()})


def _with_fraction_exponents(expression: sympy.Expr) -> sympy.Expr:
    def as_fraction(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
        fraction = exponent.is_Float and _near_fraction(float(exponent), SIMPLE_DENOMINATOR)
        return base ** (sympy.Rational(fraction) if fraction else exponent)

    return expression.replace(sympy.Pow, as_fraction)


def _is_simple_exponent(value: float, truth: sympy.Expr) -> bool:
    written = [abs(p.exp) for p in truth.atoms(sympy.Pow) if p.exp.is_Rational]
    return _near_fraction(value, SIMPLE_DENOMINATOR) is not None or any(
        abs(abs(value) - float(exponent)) < EXACT_ERROR for exponent in written
    )


def _near_fraction(value: float, largest_denominator: int) -> Fraction | None:
    fraction = Fraction(value).limit_denominator(largest_denominator)
    return fraction if abs(value - fraction) < EXACT_ERROR else None


def _without_one_term(expression: sympy.Expr) -> Iterator[sympy.Expr]:
    for k, part in enumerate(expression.args):
        before, after = expression.args[:k], expression.args[k + 1 :]
        if expression.is_Add:
            yield sympy.Add(*before, *after)
        for shorter in _without_one_term(part):
            yield expression.func(*before, shorter, *after)


def _precisely(expression: sympy.Expr, point: dict[str, Any]) -> Any:
    """The value at one point, at mpmath's working precision."""
    if expression.is_Symbol:
        return point[expression.name]
    if expression.is_Atom:
        return expression._to_mpmath(mpmath.mp.prec)
    parts, name = [_precisely(part, point) for part in expression.args], expression.func.__name__
    return (_UNLIKE_MPMATH.get(name) or getattr(mpmath, name))(*parts)
