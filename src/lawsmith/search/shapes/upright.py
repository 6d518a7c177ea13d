"""Of the ways to write one shape, the usual one: a step, sigmoid or wave has a positive height."""

import math
from itertools import chain

from lawsmith.expression.constants import ONE, Exact, derived, is_integer
from lawsmith.expression.structure import (
    COS,
    ID,
    JUMP,
    LOG,
    LOGISTIC,
    SIN,
    Factor,
    Sum,
    Term,
    as_line,
    is_number,
)
from lawsmith.expression.tidy import tidy
from lawsmith.search.editing import with_factor


def _without_scale(term: Term) -> Sum:
    """a·log(k·x) as a·log(x) + b, and a/(k·x − 1) as b/(x − c)."""
    size, powers, factors = term
    line = as_line(factors[0].argument) if len(factors) == 1 and not powers else None
    if not (line and line.is_straight) or Exact in (type(size), type(line.slope)):
        return (term,)
    function, _, exponent = factors[0]
    if function == LOG and exponent == 1 and not line.offset and line.slope > 0:
        plain = Factor(LOG, line._replace(slope=ONE).as_sum())
        return Term(size, (), (plain,)), Term(size * math.log(line.slope))
    if function == ID and is_integer(exponent) and line.offset * line.slope < 0:
        centred = line._replace(slope=ONE, offset=line.offset / line.slope).as_sum()
        return (Term(size * line.slope**exponent, (), (Factor(ID, centred, exponent),)),)
    return (term,)


def upright(equation: Sum) -> Sum:
    terms = list(tidy(tuple(chain.from_iterable(map(_without_scale, equation)))))
    level = next((k for k, term in enumerate(terms) if is_number(term)), None)
    for k, term in enumerate(terms):
        for position, factor in enumerate(term.factors):
            if not (line := as_line(factor.argument)) or factor.exponent != 1:
                continue
            size, is_alone = term.coefficient, len(term.factors) == 1 and not term.powers
            if factor.function in (JUMP, LOGISTIC) and is_alone and size < 0 and level is not None:
                turned = line._replace(slope=-line.slope, offset=line.offset and -line.offset)
                terms[k] = Term(-size, (), (factor._replace(argument=turned.as_sum()),))
                base = terms[level].coefficient
                terms[level] = Term(derived(base + size, base, size))
            elif factor.function in (SIN, COS) and type(line.offset) is not Exact:
                sign = math.copysign(1, line.slope)
                phase = line.offset + math.pi * (size < 0) - math.pi / 2 * (factor.function == SIN)
                turned = line._replace(
                    slope=-line.slope if sign < 0 else line.slope,
                    offset=math.remainder(sign * phase, 2 * math.pi),
                )
                wave = factor._replace(function=COS, argument=turned.as_sum())
                term = terms[k] = with_factor(term, position, wave)._replace(
                    coefficient=-size if size < 0 else size
                )
    return tuple(term for term in terms if term.coefficient) or equation
