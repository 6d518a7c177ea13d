"""What a form costs by the habits of those who write laws.

`costs.toml` has a cost for each trait. `benchmarks/learn_prior.py` learns them from tables of
published laws, as those under which each law is likeliest among the forms that fit its rows.
"""

import math
import tomllib
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from lawsmith.expression.constants import Exact
from lawsmith.expression.defined import operator_of
from lawsmith.expression.program import PARENT
from lawsmith.expression.structure import (
    COS,
    EXP,
    GAUSSIAN,
    ID,
    LOG,
    SIN,
    Factor,
    Sum,
    Term,
    all_factors,
    as_line,
    features,
    is_number,
)
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import VALUE
from lawsmith.fitting.prior import is_shaped
from lawsmith.fitting.score import EXACT_LOSS

CANCELS = 3.0  # Terms cancel if one varies so many times more than their sum.
SHORTEST = "shortest description"  # A trait of one form among those that were met.
STEEP = 4.0  # An exponent counts for each unit beyond this.
POWERS = {1: "1", -1: "-1", 2: "2", -2: "-2", 0.5: "1/2", -0.5: "-1/2"}
Traits = Mapping[str, float]


@cache
def learnt(table: str) -> Traits:
    return tomllib.loads(files(__package__).joinpath("costs.toml").read_text("utf-8"))[table]


def weighed(traits: Traits, table: str = "form") -> float:
    costs = learnt(table)
    return sum(costs.get(trait, 0.0) * count for trait, count in traits.items())


def traits_of(fit: Fit) -> Traits:
    equation, rows = fit.equation, fit.objective
    found: dict[str, float] = defaultdict(float)
    _count(equation, found, 0)
    used = features(equation)
    columns = {rows.column_of(j) for j in used}
    found["repeat of an input"] = found.pop("inputs", 0) - len(columns)
    found["input"] = len(columns)
    found["moved origin"] = len(set(used) & set(rows.frame.origins))
    found["constant"] = fit.free
    found["baseline"] = any(map(is_number, equation)) and len(equation) > 1
    found["sum of shapes"] = is_shaped(equation)
    found["straight line"] = bool((line := as_line(equation)) and line.is_straight)
    found["monomial"] = len(equation) == 1 and not equation[0].factors
    kinds = {tuple(f.function for f in term.factors) for term in equation if not is_number(term)}
    found["unlike terms"] = max(len(kinds) - 1, 0)
    return {
        **found,
        "errors and digits": fit.length - fit.structure,
        "structure": fit.structure,
        **_on_rows(fit),
    }


def _count(equation: Sum, found: dict[str, float], depth: int, around: int | None = None) -> None:
    for term in equation:
        found["inner term" if depth else "term"] += 1
        is_one = type(term.coefficient) is Exact and abs(term.coefficient) == 1
        found["coefficient of 1"] += is_one and not is_number(term)
        found["inputs"] += len(term.powers)
        found["product inside"] += bool(depth) and len(term.powers) > 1
        found["product of functions"] += max(len(term.factors) - 1, 0)
        found["function times its input"] += _has_own_input(term)
        for _, exponent, sign in term.powers:
            place = "outside" if not depth else "in a bracket" if around == ID else "in a function"
            found[f"{_power(exponent)} {place}"] += 1
            found["size or sign"] += bool(sign)
            found["steepness"] += min(max(abs(exponent) - STEEP, 0), 20)
        for factor in term.factors:
            _count_factor(factor, found, depth)


def _count_factor(factor: Factor, found: dict[str, float], depth: int) -> None:
    function, argument, exponent = factor
    if function == ID:
        found[f"bracket, {_power(exponent)}"] += 1
        found["steepness"] += min(max(abs(exponent) - STEEP, 0), 20)
    else:
        is_named = function in (EXP, LOG) or function >= GAUSSIAN
        kind = "wave" if function in (SIN, COS) else "rare function"
        found[operator_of(function).name if is_named else kind] += 1
        found["power of a function"] += exponent != 1
        found["function of a sum"] += sum(not is_number(term) for term in argument) > 1
        found["shifted logarithm"] += function == LOG and len(argument) > 1
    found["nesting"] += bool(depth)
    found["function of no line"] += not as_line(argument)
    _count(argument, found, depth + 1, function)


def _power(exponent: float) -> str:
    if type(exponent) is not Exact:
        return "free power"
    other = "of a fraction" if 2 * exponent % 1 else "3/2 or more" if exponent % 1 else "3 or more"
    return f"power {POWERS.get(exponent, other)}"


def _has_own_input(term: Term) -> bool:
    inside = {j for factor in all_factors((term,)) for j in features(factor.argument)}
    return any(power.feature in inside for power in term.powers)


def _on_rows(fit: Fit) -> Traits:
    """How far its terms cancel, and how finely the rows fix its constants."""
    rows, tops, found = fit.objective, np.flatnonzero(fit.program.nodes[:, PARENT] < 0), {}
    if len(tops) > 1:
        few = rows.at_most(200)
        terms = few.linearised(fit.program)[0][VALUE, tops]
        # A level makes up for any origin, so only how the terms vary counts.
        terms = (terms - terms @ few.weights[:, None] ** 2 / np.sum(few.weights**2)) * few.weights
        sizes, whole = np.linalg.norm(terms, axis=1), np.linalg.norm(terms.sum(axis=0))
        found["cancelling"] = min(math.log(max(sizes.max() / (CANCELS * whole + 1e-300), 1)), 8)
    if fit.free and np.isfinite(fit.information).all():
        strengths = np.linalg.eigvalsh(fit.information) / max(fit.loss, EXACT_LOSS)
        found["digits fixed"] = float(np.log(np.maximum(strengths, 1)).sum() / 2)
        found["loose constant"] = float(np.sum(strengths < 10))
    return found
