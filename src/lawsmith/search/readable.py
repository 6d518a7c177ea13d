"""Write inner sums as people do: free of fractions, or as 1 plus smaller ratios.

To the search, m/√(1/v² − 1/c²) and m·v/√(1 − v²/c²) are one equation. The second is easier to
read, and still holds at v = 0.
"""

from collections.abc import Iterator
from functools import reduce
from itertools import combinations
from itertools import product as choices

from lawsmith.expression.constants import ONE, ZERO, Exact, derived, is_integer, ratio
from lawsmith.expression.structure import (
    ASIN,
    ATAN,
    COS,
    COSH,
    ID,
    PLAIN,
    SIN,
    SINH,
    TAN,
    TANH,
    Factor,
    Power,
    Sum,
    Term,
)
from lawsmith.expression.tidy import tidy
from lawsmith.expression.wording import printed_size
from lawsmith.fitting.gauge import normalise, product, typical_size
from lawsmith.fitting.objective import Objective

# In nodes: what a sum in neither form counts extra, and what 1 + … counts less.
AWKWARD_COST, UNIT_CREDIT = 1, 3
MAX_SUMS = 4  # In one term. Every combination of their forms is tried.
PARITY = dict.fromkeys((SIN, TAN, ASIN, ATAN, SINH, TANH), -ONE) | dict.fromkeys((COS, COSH), ONE)


def readable(equation: Sum, objective: Objective) -> Sum:
    """The same function wherever the inputs have the signs that they have in `objective`."""
    worded = tidy(tuple(_term(term, objective) for term in equation))
    squares = [(term,) for term in _as_square(worded, ONE)] + list(_completed(worded, objective))
    return min([worded, *(readable(square, objective) for square in squares)], key=printed_size)


def _completed(total: Sum, objective: Objective) -> Iterator[Sum]:
    """With u² + 2k·u·v + k²·v² as (u + k·v)²."""
    plain = {
        t.powers: t for t in total if not t.factors and all(is_integer(p[1]) for p in t.powers)
    }
    even = [t for powers, t in plain.items() if all(p.exponent % 2 == 0 for p in powers)]
    for first, last in combinations(even, 2):
        u, v = (
            Term(ONE, tuple(Power(j, ratio(int(w), 2)) for j, w, _ in t.powers))
            for t in (first, last)
        )
        if middle := plain.get(product(u, v, objective).powers):
            k = derived(middle.coefficient / (2 * first.coefficient), middle[0], first[0])
            if abs(k * k * first.coefficient - last.coefficient) <= 1e-13 * abs(last.coefficient):
                square = Factor(ID, tidy((u, Term(k, v.powers))), ratio(2))
                rest = (t for t in total if t not in (first, middle, last))
                yield (*rest, Term(first.coefficient, (), (square,)))


def _term(term: Term, objective: Objective) -> Term:
    factors = [Factor(f, readable(inner, objective), v) for f, inner, v in term.factors]
    if any(f == ID and len(inner) == 1 for f, inner, _ in factors):  # A sum has become a square.
        flat = normalise((Term(term.coefficient, term.powers, tuple(factors)),), objective)
        term, factors = (flat[0], list(flat[0].factors)) if len(flat) == 1 else (term, factors)
    ways = [
        list(_ways(factor, objective))[: None if k < MAX_SUMS else 1]
        for k, factor in enumerate(factors)
    ]
    versions = []
    for choice in choices(*ways):
        parts = [Term(term.coefficient, term.powers), *(part for part, _ in choice)]
        (version,) = tidy((reduce(lambda a, b: product(a, b, objective), parts),)) or (term,)
        version = _with_plain_signs(version)
        versions.append((printed_size((version,)) + sum(cost for _, cost in choice), version))
    return min(versions, key=lambda version: version[0])[1]


def _ways(factor: Factor, objective: Objective) -> Iterator[tuple[Term, int]]:
    """Terms that equal the factor, each with its cost beyond its nodes."""
    function, total, exponent = factor
    as_it_is = Term(ONE, (), (factor,))
    if function == SIN and is_integer(exponent):  # Its halves may cancel against a square.
        halves = (Factor(f, _scaled(total, ratio(1, 2)), exponent) for f in (SIN, COS))
        yield from ((as_it_is, 0), (Term(derived(2.0**exponent), (), tuple(halves)), 1))
        return
    if function != ID or type(exponent) is not Exact:
        yield as_it_is, 0
        return
    monomials = [
        {j: w for j, w, sign in t.powers if type(w) is Exact and sign == PLAIN} for t in total
    ]
    lowest = {j: min(m.get(j, ZERO) for m in monomials) for m in monomials for j in m}
    sizes = [abs(t.coefficient) * typical_size(t.powers, objective) for t in total]
    largest = monomials[sizes.index(max(sizes))]
    # Outside a root, 1 + … is worth keeping, but not worth seeking.
    credit = 0 if largest and is_integer(exponent) else UNIT_CREDIT
    for taken, cost in ((lowest, 0), (largest, -credit)):
        moved = {j: w for j, w in sorted(taken.items()) if w}
        is_whole = is_integer(exponent) and all(map(is_integer, moved.values()))
        if not any(objective.has_zero[j] or (objective.signed[j] and not is_whole) for j in moved):
            divisor = Term(ONE, tuple(Power(j, -w) for j, w in moved.items()))
            inside = tidy(tuple(product(t, divisor, objective) for t in total))
            outside = tuple(Power(j, derived(w * exponent)) for j, w in moved.items())
            yield Term(ONE, outside, (Factor(ID, inside, exponent),)), cost
    yield as_it_is, AWKWARD_COST
    if is_integer(exponent):
        yield from ((square, -UNIT_CREDIT) for square in _as_square(total, exponent))


def _as_square(total: Sum, exponent: float) -> Iterator[Term]:
    """The search meets sin² u as (1 − cos 2u)/2, since that is what a scan of frequencies sees."""
    match total:
        case (Term(level, powers, ()), Term(height, same, (Factor(f, angle, 1),))) if (
            f == COS
            and abs(height) == abs(level)
            and powers == same
            and (exponent == 1 or not powers)
        ):
            half = Factor(
                COS if height == level else SIN, _scaled(angle, ratio(1, 2)), derived(2 * exponent)
            )
            yield Term(derived((2 * level) ** exponent, level), powers, (half,))


def _with_plain_signs(term: Term) -> Term:
    """sin(−u) as −sin(u), and −2.5/(1 − u) as 2.5/(u − 1)."""
    coefficient, factors = term.coefficient, []
    for function, argument, exponent in term.factors:
        if is_integer(exponent):
            leading = next((t for t in argument if t.powers or t.factors), Term(ONE))
            is_difference = function == ID and any(t.coefficient < 0 for t in argument)
            if (function in PARITY and leading.coefficient < 0) or (
                is_difference and coefficient < 0 and exponent % 2
            ):
                argument = _scaled(argument, -ONE)
                coefficient = (
                    -coefficient if PARITY.get(function, -1) ** exponent < 0 else coefficient
                )
        factors.append(Factor(function, argument, exponent))
    return Term(coefficient, term.powers, tuple(factors))


def _scaled(terms: Sum, multiple: float) -> Sum:
    return tuple(Term(derived(t[0] * multiple, t[0]), t[1], t[2]) for t in terms)
