"""Fix the gauge: of the many ways to write one function, take the plainest.

x·(1 + u) and x + x·u differ only by where a monomial stands, and 2·(1 + u)² and (2 + 2u)²/2 by
where a scale stands. Left free, such choices are redundant constants that hide the exact form.
"""

import math
from functools import lru_cache
from typing import TypeAlias

from lawsmith.expression.constants import ONE, ZERO, Exact, derived, is_integer, simple_numbers
from lawsmith.expression.defined import operator_of
from lawsmith.expression.operators import as_function
from lawsmith.expression.program import of_equation
from lawsmith.expression.structure import EXP, ID, LOG, Factor, Power, Sum, Term, power
from lawsmith.expression.tidy import tidy
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.score import SIGN_COST, likely_exponent_cost

# feature -> (exponent, whether the power changes sign with the feature)
Monomial: TypeAlias = dict[int, tuple[float, bool]]
_ABSENT = (ZERO, False)
ARBITRARY_COST = 9.0  # Nats, of a constant that is no simple number.
NESTED_FRACTION_COST = 0.5  # Tips a near tie towards (u + v)/(1 + u·v), and away from 1 + v/u.


def normalise(equation: Sum, objective: Objective) -> Sum:
    """The same function on the rows' domain, tidy and with its gauge fixed."""
    try:
        return _sum(equation, objective)
    except (ArithmeticError, ValueError):  # Constants out of range: the fit will refuse it.
        return equation


def product(first: Term, second: Term, objective: Objective) -> Term:
    coefficient = _times(first.coefficient, second.coefficient)
    if not (first.powers and second.powers):
        return Term(coefficient, first.powers or second.powers, first.factors + second.factors)
    monomial = _monomial(first, objective)
    for feature, (exponent, odd) in _monomial(second, objective).items():
        _multiply(monomial, feature, exponent, odd)
    return Term(coefficient, _powers(monomial, objective), first.factors + second.factors)


def typical_size(powers: tuple[Power, ...], objective: Objective) -> float:
    """The size of a monomial at the centre of the data."""
    log_size = sum([p.exponent * objective.log_scales[p.feature] for p in powers])
    return math.exp(min(max(log_size, -690), 690))


def _sum(equation: Sum, objective: Objective) -> Sum:
    terms: list[Term] = []
    for term in equation:
        if term.factors:
            term = _term(term, objective)
        match term:
            case Term(coefficient, (), (Factor(function, inner, 1),)) if function == ID and (
                type(term.factors[0].exponent) is Exact
            ):
                terms += [Term(_times(t[0], coefficient), t[1], t[2]) for t in inner]
            case _:
                terms.append(term)
    return tidy(tuple(terms))


def _term(term: Term, objective: Objective) -> Term:
    coefficient, monomial = term.coefficient, _monomial(term, objective)
    pending, factors, exponential = list(term.factors), [], []
    while pending:
        function, argument, exponent = pending.pop()
        if exponent == 0:
            continue
        argument = _sum(argument, objective)
        if not any(t.powers or t.factors for t in argument):
            value = float(sum(t.coefficient for t in argument))
            value = float(as_function(operator_of(function).numpy)(value))
            coefficient = coefficient * math.pow(value, exponent)
        elif function == EXP:
            exponential += [Term(_times(t[0], exponent), t[1], t[2]) for t in argument]
        elif (
            function == ID and len(argument) == 1 and _distributes(argument[0], exponent, objective)
        ):
            (inner,) = argument
            coefficient = _times(coefficient, _raised(inner.coefficient, exponent))
            for feature, (w, odd) in _monomial(inner, objective).items():
                _multiply(monomial, feature, _times(w, exponent), odd and exponent % 2 == 1)
            pending += [f._replace(exponent=_times(f.exponent, exponent)) for f in inner.factors]
        elif function == ID:
            argument = _move_monomial(argument, exponent, monomial, objective)
            argument, scale = _move_scale(argument, objective)
            if is_integer(exponent) and all(t.coefficient < 0 for t in argument):
                argument = tuple([t._replace(coefficient=-t.coefficient) for t in argument])
                scale = -scale
            coefficient = _times(coefficient, _raised(scale, exponent))
            factors.append(Factor(ID, argument, exponent))
        elif function == LOG and len(argument) == 1 and _has_free_scale(argument[0]):
            inner, scale = _root_of_monomial(argument[0], objective)
            coefficient = coefficient * math.pow(scale, exponent)
            factors.append(Factor(LOG, (inner,), exponent))
        else:
            factors.append(Factor(function, argument, exponent))
    varying = tidy(tuple(t for t in exponential if t.powers or t.factors))
    for constant in (t.coefficient for t in exponential if not (t.powers or t.factors)):
        coefficient = coefficient * math.exp(constant)
    if varying:
        factors.append(Factor(EXP, varying))
    return Term(coefficient, _powers(monomial, objective), tuple(factors))


def _distributes(term: Term, exponent: float, objective: Objective) -> bool:
    """Whether (a·b)^v = a^v·b^v here."""
    if is_integer(exponent):
        return True
    signs = sum(odd for _, odd in _monomial(term, objective).values())
    unknown = sum(f.function != EXP for f in term.factors)
    # √(u²) is not u, unless u is positive.
    bases = (Term(1.0, (), (f._replace(exponent=ONE),)) for f in term.factors if f[2] % 2 == 0)
    even = not all(objective.values(of_equation((base,))).min() > 0 for base in bases)
    return term.coefficient > 0 and not signs and unknown <= 1 and not even


def _move_monomial(argument: Sum, exponent: float, outer: Monomial, objective: Objective) -> Sum:
    """Move powers between a sum and the term around it, to where they are cheapest to state."""
    inner = [_monomial(term, objective) for term in argument]
    for feature in set().union(*inner):
        own = [monomial.get(feature, _ABSENT) for monomial in inner]
        outside, outside_odd = outer.get(feature, _ABSENT)
        signed, choices = objective.signed[feature], []
        lowest = min(w for w, _ in own)
        for shift, odd in dict.fromkeys([*own, _ABSENT]):
            if (odd and not is_integer(exponent)) or (
                objective.has_zero[feature] and shift > lowest
            ):
                continue
            moved = [(_plus(w, -shift) if w != shift else ZERO, o ^ odd) for w, o in own]
            if all(type(w) is not Exact for w, _ in moved):
                continue
            out = (
                _plus(outside, _times(shift, exponent)) if shift else outside,
                outside_odd ^ (odd and exponent % 2 == 1),
            )
            if objective.has_zero[feature] and out[0] < 0:
                continue
            cost = sum([_power_cost(w, o, signed) for w, o in (*moved, out)])
            cost += NESTED_FRACTION_COST * sum([w < -0.3 for w, _ in moved])
            choices.append((cost, shift, moved, out))
        if choices:
            _, _, moved, outer[feature] = min(choices)
            for monomial, entry in zip(inner, moved, strict=True):
                monomial[feature] = entry
    terms = zip(argument, inner, strict=True)
    return tidy(tuple([Term(t.coefficient, _powers(m, objective), t.factors) for t, m in terms]))


def _move_scale(argument: Sum, objective: Objective) -> tuple[Sum, float]:
    """Fix one coefficient at ±1: that of the largest term, which is the least likely to vanish."""
    if not argument or any(type(term.coefficient) is Exact for term in argument):
        return argument, ONE
    pivot = max(argument, key=lambda t: abs(t.coefficient) * typical_size(t.powers, objective))
    return scaled_by(argument, pivot), abs(pivot.coefficient)


def scaled_by(argument: Sum, pivot: Term) -> Sum:
    """The sum divided by the size of one of its coefficients, which becomes exactly ±1."""
    unit, size = ONE if pivot.coefficient > 0 else -ONE, abs(pivot.coefficient)
    return tuple([Term(unit if t is pivot else t[0] / size, t[1], t[2]) for t in argument])


def with_plain_scales(equation: Sum) -> Sum:
    """Each sum under a power divided by the coefficient that leaves the most of them simple."""

    def cost(total: Sum) -> float:
        sizes = [abs(term.coefficient) for term in total]
        near = (simple_numbers(size * (1 - 1e-9), size * (1 + 1e-9)) for size in sizes)
        return sum(min((value.cost for value in each), default=ARBITRARY_COST) for each in near)

    terms = []
    for coefficient, powers, old in equation:
        factors = []
        for function, argument, exponent in old:
            argument = with_plain_scales(argument)
            if function == ID and len(argument) > 1:
                pivot = min(argument, key=lambda t: cost(scaled_by(argument, t)) - (abs(t[0]) == 1))
                if abs(pivot.coefficient) != 1:
                    coefficient = coefficient * abs(pivot.coefficient) ** exponent
                    argument = scaled_by(argument, pivot)
            factors.append(Factor(function, argument, exponent))
        terms.append(Term(coefficient, powers, tuple(factors)))
    return tuple(terms)


def _has_free_scale(term: Term) -> bool:
    return bool(term.powers) and not term.factors and not any(p[1] == 1 for p in term.powers)


def _root_of_monomial(term: Term, objective: Objective) -> tuple[Term, float]:
    """log(m) = w·log(m^(1/w)): choose w so that the largest exponent becomes 1."""
    scale = max((p.exponent for p in term.powers), key=lambda w: round(abs(w), 1) + 1e-3 * (w > 0))
    monomial = {
        j: (ONE if w is scale else derived(w / scale, w, scale), False)
        for j, (w, _) in _monomial(term, objective).items()
    }
    return Term(abs(term.coefficient) ** (1 / scale), _powers(monomial, objective)), scale


@lru_cache(maxsize=4096, typed=True)
def _power_cost(exponent: float, odd: bool, signed: bool) -> float:
    mismatch = signed and round(exponent) % 2 != odd
    return likely_exponent_cost(exponent, type(exponent) is Exact, 2.0) + SIGN_COST * mismatch


def _monomial(term: Term, objective: Objective) -> Monomial:
    return {p.feature: (p.exponent, objective.signed[p.feature] and p.odd) for p in term.powers}


def _powers(monomial: Monomial, objective: Objective) -> tuple[Power, ...]:
    present = sorted(item for item in monomial.items() if item[1] != _ABSENT)
    return tuple([power(j, w, odd, objective.signed[j]) for j, (w, odd) in present])


def _multiply(monomial: Monomial, feature: int, exponent: float, odd: bool) -> None:
    known, known_odd = monomial.get(feature, _ABSENT)
    monomial[feature] = _plus(known, exponent), known_odd ^ odd


def _plus(a: float, b: float) -> float:
    return derived(a + b, a, b)


def _times(a: float, b: float) -> float:
    return derived(a * b, a, b)


def _raised(base: float, exponent: float) -> float:
    return ONE if base is ONE else derived(math.pow(base, exponent), base, exponent)
