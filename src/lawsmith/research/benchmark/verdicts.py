"""Judge a recovered equation against the true one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import sympy

from lawsmith.expression.symbolic import complexity, parse
from lawsmith.research.benchmark.deadline import within
from lawsmith.research.benchmark.domain import make_domain
from lawsmith.research.benchmark.identity import has_form, is_exact
from lawsmith.research.benchmark.srbench_rule import passes_srbench

Ranges = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Verdicts:
    exact: bool
    form: bool
    srbench: bool
    timed_out: bool = False


def compare(
    truth: str | sympy.Expr, candidate: str | sympy.Expr, ranges: Ranges, *, time_limit: float = 10
) -> Verdicts:
    """Say whether `candidate` recovers `truth` on a box of inputs.

    Parameters
    ----------
    truth, candidate : str or SymPy expression
        Text is parsed, never executed. Symbols are matched by name.
    ranges : dict of name -> (low, high)
        One entry for each variable of either formula.
    time_limit : float, default=10
        CPU seconds. Past it every check is false and `timed_out` is true.

    Returns
    -------
    Verdicts
        `exact`: the same function, with constants good to a relative RMS error of 1e-6.
        `form`: within 10%, and exact once its floats are refitted, with no part to spare.
        `srbench`: SRBench's rule, which published solution rates use.

    Examples
    --------
    >>> compare("a*b/(4*pi)", "0.0801*a*b", {"a": (1, 5), "b": (1, 5)})
    Verdicts(exact=False, form=True, srbench=True, timed_out=False)
    """
    box = {str(name): _interval(str(name), bounds) for name, bounds in ranges.items()}
    if not time_limit > 0:
        raise ValueError(f"time_limit must be positive, not {time_limit!r}.")
    try:
        return within(time_limit, lambda: _judge(_read(truth, box), _read(candidate, box), box))
    except TimeoutError:
        return Verdicts(False, False, False, timed_out=True)


def _judge(truth: sympy.Expr, candidate: sympy.Expr, ranges: Ranges) -> Verdicts:
    domain = make_domain(truth, ranges)
    with np.errstate(all="ignore"):
        concise = complexity(candidate) <= 2 * complexity(truth) + 6
        exact = concise and is_exact(candidate, domain)
        form = exact or (concise and has_form(candidate, domain))
        return Verdicts(exact, form, passes_srbench(candidate, domain))


def _read(formula: str | sympy.Expr, ranges: Ranges) -> sympy.Expr:
    if isinstance(formula, str):
        expression = parse(formula, ranges)
    else:
        expression = sympy.sympify(formula, strict=True)
        expression = expression.xreplace({s: sympy.Symbol(s.name) for s in expression.free_symbols})
    if unknown := sorted({symbol.name for symbol in expression.free_symbols} - set(ranges)):
        raise ValueError(f"No range is given for {', '.join(unknown)}, in {expression}.")
    return expression


def _interval(name: str, bounds: tuple[float, float]) -> tuple[float, float]:
    try:
        low, high = map(float, bounds)
    except (TypeError, ValueError):
        low = high = math.nan
    if not -math.inf < low <= high < math.inf:
        raise ValueError(f"The range of {name} must be a finite (low, high), not {bounds!r}.")
    return low, high
