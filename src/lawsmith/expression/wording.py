"""A search's equation as a formula."""

from collections.abc import Sequence

from lawsmith.expression.constants import ONE, Exact, derived, ratio, short_decimal
from lawsmith.expression.formula import Formula, call, negated, number, quotient, size, total
from lawsmith.expression.landmarks import SIZES, Frame, Landmarks, Roles, applied
from lawsmith.expression.numerals import Powers, multiplied, raised, size_of
from lawsmith.expression.structure import (
    EXP,
    LOG,
    ODD,
    PEAKS,
    PLAIN,
    RISE,
    Factor,
    Sum,
    Term,
    as_line,
    is_number,
)

OWN_COLUMNS = Frame()


def to_formula(
    equation: Sum, names: Sequence[str] | None = None, frame: Frame = OWN_COLUMNS
) -> Formula:
    """Without `names` the columns are x0, x1, …."""
    return _sum(equation, Landmarks(names, frame))


def with_roles(equation: Sum, names: Sequence[str], frame: Frame) -> tuple[Formula, Roles]:
    """The formula, and what its constants mean."""
    marks = Landmarks(names, frame)
    formula = _sum(equation, marks)
    for term in equation:
        kinds = [SIZES.get(f.function) for f in term.factors if as_line(f.argument)]
        if marks.roles and is_number(term):
            marks.named("baseline", term.coefficient)
        elif marks.roles and kinds and kinds[0] and not term.powers:
            marks.named(kinds[0], term.coefficient)
    return formula, marks.roles


def with_short_decimals(formula: Formula) -> Formula:
    return formula.mapped(
        lambda node: number(short_decimal(node.value)) if type(node.value) is float else None
    )


def printed_size(equation: Sum) -> int:
    return size(to_formula(equation))


def _sum(equation: Sum, marks: Landmarks) -> Formula:
    def place(term: Term) -> tuple[bool, int, float]:
        is_one = is_number(term) and type(term.coefficient) is Exact and term.coefficient == 1
        peaks = [as_line(f.argument) for f in term.factors if f.function in PEAKS]
        centre = next((-line.offset / line.slope for line in peaks if line), float("-inf"))
        return term.coefficient < 0, -1 if is_one else is_number(term), centre

    return total(_term(term, marks) for term in sorted(equation, key=place))


def _term(term: Term, marks: Landmarks) -> Formula:
    powers: Powers = []
    for feature, exponent, sign in term.powers:
        column = marks.column(feature)
        powers += [(call("sign", column), ONE)] * (sign == ODD)
        powers.append((column if sign == PLAIN else call("abs", column), exponent))
    powers = size_of(term.coefficient) + _under_one_root(powers)
    if pulse := _pulse(term.factors, marks):
        powers.append((pulse, ONE))
    for factor in () if pulse else term.factors:
        powers += _factor(factor, marks)
    return negated(multiplied(powers)) if term.coefficient < 0 else multiplied(powers)


def _pulse(factors: tuple[Factor, ...], marks: Landmarks) -> Formula | None:
    if [(f.function, f.exponent) for f in factors] != [(EXP, 1), (RISE, 1)]:
        return None
    decay, rise = (as_line(f.argument) for f in factors)
    if not (decay and rise and decay.feature == rise.feature and decay.slope < 0 < rise.slope):
        return None
    is_plain = all(line.is_straight and not line.offset for line in (decay, rise))
    return marks.pulse(decay, rise) if is_plain else None


def _factor(factor: Factor, marks: Landmarks) -> Powers:
    (function, argument, exponent), powers = factor, Powers()
    if function == EXP:  # exp(n·log u) reads better as uⁿ.
        logs = [t for t in argument if [(f[0], f[2]) for f in t.factors] == [(LOG, 1)]]
        for coefficient, monomial, (log,) in logs:
            height = Term(derived(coefficient * exponent, coefficient, exponent), monomial)
            powers.append((call("pow", _sum(log.argument, marks), _term(height, marks)), ONE))
        if not (argument := tuple(t for t in argument if t not in logs)):
            return powers
    line = as_line(argument)
    parts = (line and marks.factor(function, line)) or applied(function, _sum(argument, marks))
    if len(parts) > 1 and exponent != 1:
        parts = [(multiplied(parts), ONE)]
    return powers + [(base, derived(w * exponent, w, exponent)) for base, w in parts]


def _under_one_root(powers: Powers) -> Powers:
    """Write √a·√b/√c as √(a·b/c), the way that laws are stated."""
    halves = [(b, w) for b, w in powers if b.kind == "name" and type(w) is Exact and w % 1 == 0.5]
    if len(halves) < 2:
        return powers
    sign = 1 if any(w > 0 for _, w in halves) else -1
    doubled = [(base, round(2 * sign * w)) for base, w in halves]
    root = quotient(
        [raised(base, ratio(w)) for base, w in doubled if w > 0],
        [raised(base, ratio(-w)) for base, w in doubled if w < 0],
    )
    return [*(each for each in powers if each not in halves), (root, ratio(sign, 2))]
