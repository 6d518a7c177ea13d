"""A search's equation as a formula."""

from collections.abc import Sequence

from lawsmith.expression.constants import Exact, derived, ratio
from lawsmith.expression.formula import (
    PI,
    Formula,
    call,
    name,
    negated,
    number,
    quotient,
    size,
    total,
)
from lawsmith.expression.operators import OPERATORS
from lawsmith.expression.structure import EXP, ID, LOG, ODD, PLAIN, Sum, Term

Powers = list[tuple[Formula, float]]


def to_formula(equation: Sum, names: Sequence[str] | None = None) -> Formula:
    """Exact constants become integers, ratios and π; free ones keep every bit.

    Without `names` the columns are x0, x1, ….
    """

    def place(term: Term) -> tuple[bool, int]:
        is_number = not (term.powers or term.factors)
        is_one = is_number and type(term.coefficient) is Exact and term.coefficient == 1
        return term.coefficient < 0, -1 if is_one else is_number

    return total(_term(term, names) for term in sorted(equation, key=place))


def printed_size(equation: Sum) -> int:
    return size(to_formula(equation))


def _term(term: Term, names: Sequence[str] | None) -> Formula:
    powers: Powers = []
    for feature, exponent, sign in term.powers:
        column = name(f"x{feature}" if names is None else names[feature])
        powers += [(call("sign", column), ratio(1))] * (sign == ODD)
        powers.append((column if sign == PLAIN else call("abs", column), exponent))
    powers = _under_one_root(powers)
    for function, argument, exponent in term.factors:
        if function == EXP:  # exp(n·log u) reads better as uⁿ.
            raised = [t for t in argument if [(f[0], f[2]) for f in t.factors] == [(LOG, 1)]]
            for coefficient, monomial, (log,) in raised:
                height = Term(derived(coefficient * exponent, coefficient, exponent), monomial)
                base = to_formula(log.argument, names)
                powers.append((call("pow", base, _term(height, names)), ratio(1)))
            if not (argument := tuple(t for t in argument if t not in raised)):
                continue
        inner = to_formula(argument, names)
        powers.append(
            (inner if function == ID else call(OPERATORS[function].name, inner), exponent)
        )
    powers = _number(abs(term.coefficient), term.coefficient) + powers
    # A fitted exponent keeps its sign, which is part of what was measured.
    below = [(base, -w) for base, w in powers if w < 0 and type(w) is Exact]
    above = [(base, w) for base, w in powers if w > 0 or type(w) is not Exact]
    result = quotient([_raised(*each) for each in above], [_raised(*each) for each in below])
    return negated(result) if term.coefficient < 0 else result


def _raised(base: Formula, exponent: float) -> Formula:
    if type(exponent) is Exact and exponent in (1, 0.5):
        return base if exponent == 1 else call("sqrt", base)
    return call("pow", base, _term(Term(exponent), None))


def _under_one_root(powers: Powers) -> Powers:
    """Write √a·√b/√c as √(a·b/c), the way that laws are stated."""
    halves = [(b, w) for b, w in powers if b.kind == "name" and type(w) is Exact and w % 1 == 0.5]
    if len(halves) < 2:
        return powers
    sign = 1 if any(w > 0 for _, w in halves) else -1
    doubled = [(base, round(2 * sign * w)) for base, w in halves]
    root = quotient(
        [_raised(base, ratio(w)) for base, w in doubled if w > 0],
        [_raised(base, ratio(-w)) for base, w in doubled if w < 0],
    )
    return [*(each for each in powers if each not in halves), (root, ratio(sign, 2))]


def _number(magnitude: float, constant: float) -> Powers:
    if type(constant) is not Exact:
        return [(number(float(magnitude)), ratio(1))]
    p, q, k = abs(constant.numerator), constant.denominator, constant.pi_power
    parts = [(number(p), 1)] * (p != 1) + [(number(q), -1)] * (q != 1) + [(PI, k)] * (k != 0)
    if not constant.root:
        return [(base, ratio(w)) for base, w in parts]
    above, below = ([base for base, w in parts if sign * w > 0] for sign in (1, -1))
    return [(quotient(above, below), ratio(1, 2)) if above else (quotient(below), ratio(-1, 2))]
