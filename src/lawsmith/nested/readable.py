"""Write inner sums as people do: free of fractions, or as 1 plus smaller ratios.

To the search, m/√(1/v² − 1/c²) and m·v/√(1 − v²/c²) are one equation. The second is easier to
read, and still holds at v = 0.
"""

import math
from collections.abc import Sequence
from itertools import product
from typing import TypeAlias

import sympy
from sympy.simplify.fu import TR11

from lawsmith.equation.symbolic import complexity
from lawsmith.fitting.sample import Sample

Exponents: TypeAlias = dict[sympy.Symbol, sympy.Rational]

# In nodes: what a sum in neither form counts extra, and what 1 + … counts less.
AWKWARD_COST, UNIT_CREDIT = 1, 3
MAX_SUMS = 4  # In one term. Every combination of their forms is tried.


def readable(expression: sympy.Expr, sample: Sample, names: Sequence[str]) -> sympy.Expr:
    """The same function wherever the inputs have the signs that they have in `sample`."""
    worded = _with_plus_sign(_with_usual_sums(expression, sample, names))
    # The search meets sin² u as (1 − cos 2u)/2, since that is what a scan of frequencies sees.
    squared = worded.replace(lambda part: part.is_Add, _as_square)
    return min([worded, squared, TR11(squared)], key=complexity)


def _with_plus_sign(term: sympy.Expr) -> sympy.Expr:
    """−2.5/(1 − u) as 2.5/(u − 1)."""
    number, rest = term.as_coeff_Mul()
    for part in sympy.Mul.make_args(rest) if number.is_Float and number < 0 else ():
        base, exponent = part.as_base_exp()
        is_difference = base.is_Add and any(t.as_coeff_Mul()[0] < 0 for t in base.args)
        if is_difference and exponent.is_odd:
            return sympy.Mul(-number, rest / part, (-base) ** exponent)
    return term


def _as_square(total: sympy.Add) -> sympy.Expr:
    level, rest = total.as_coeff_Add()
    height, wave = rest.as_coeff_Mul()
    if not (isinstance(wave, sympy.cos) and abs(height) == abs(level)):
        return total
    return 2 * level * (sympy.cos if height == level else sympy.sin)(wave.args[0] / 2) ** 2


def _with_usual_sums(expression: sympy.Expr, sample: Sample, names: Sequence[str]) -> sympy.Expr:
    if expression.is_Atom:
        return expression
    if not (expression.is_Mul or expression.is_Pow):
        return expression.func(*(_with_usual_sums(part, sample, names) for part in expression.args))
    rest: list[sympy.Expr] = []
    sums: list[list[tuple[sympy.Expr, int]]] = []
    for part in sympy.Mul.make_args(expression):
        base, exponent = part.args if part.is_Pow else (part, sympy.S.One)
        # A product under a root stays as it is: its factors' signs are not its own.
        base = base if base.is_Mul else _with_usual_sums(base, sample, names)
        if base.is_Add and exponent.is_Rational and len(sums) < MAX_SUMS:
            sums.append(_forms(base, exponent, sample, names))
        else:
            rest.append(base**exponent)
    versions = (
        (sympy.Mul(*rest, *(form for form, _ in choice)), sum(cost for _, cost in choice))
        for choice in product(*sums)
    )
    return min(versions, key=lambda version: complexity(version[0]) + version[1])[0]


def _forms(
    total: sympy.Add, exponent: sympy.Rational, sample: Sample, names: Sequence[str]
) -> list[tuple[sympy.Expr, int]]:
    """Ways to write total**exponent, each with its cost beyond its nodes."""
    feature = {sympy.Symbol(name): j for j, name in enumerate(names)}
    monomials = [_exponents(term) for term in total.args]

    def log_size(k: int) -> float:
        number = abs(float(total.args[k].as_independent(*feature, as_Add=False)[0]))
        powers = monomials[k].items()
        return math.log(number) + sum(float(w) * sample.log_scales[feature[s]] for s, w in powers)

    def may_move(symbol: sympy.Symbol, w: sympy.Rational) -> bool:
        j, whole = feature[symbol], exponent.is_Integer and w.is_Integer
        return not w or not (sample.has_zero[j] or (sample.signed[j] and not whole))

    lowest = {s: min(m.get(s, sympy.S.Zero) for m in monomials) for m in monomials for s in m}
    largest = monomials[max(range(len(monomials)), key=log_size)]
    forms = []
    # Outside a root, 1 + … is worth keeping but not worth seeking.
    credit = UNIT_CREDIT if not (largest and exponent.is_Integer) else 0
    for taken, cost in ((lowest, 0), (largest, -credit)):
        if all(may_move(symbol, w) for symbol, w in taken.items()):
            divisor = sympy.Mul(*(symbol**-w for symbol, w in taken.items()))
            outside = (symbol ** (w * exponent) for symbol, w in taken.items())
            inside = sympy.Add(*(term * divisor for term in total.args))
            forms.append((sympy.Mul(inside**exponent, *outside), cost))
    return [*forms, (total**exponent, AWKWARD_COST)]


def _exponents(term: sympy.Expr) -> Exponents:
    pairs = (part.as_base_exp() for part in sympy.Mul.make_args(term))
    return {base: w for base, w in pairs if base.is_Symbol and w.is_Rational}
