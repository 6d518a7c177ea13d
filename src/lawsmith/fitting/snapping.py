"""Fix constants at simple values, and drop terms, wherever the data allow it."""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.constants import ONE, ZERO, Exact, ratio, simple_numbers
from lawsmith.expression.structure import (
    JUMP,
    PLAIN,
    Factor,
    Node,
    Power,
    Sum,
    Term,
    all_factors,
    nodes,
)
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.score import (
    EXACT_LOSS,
    SIGN_COST,
    constant_cost,
    exponent_cost,
    feature_cost,
    structure_cost,
)

LAW_PRECISION = 1e-8  # Relative. The constants of an exact law come out far finer.
REFUSALS = 3  # Snaps that may fail in a row before the rest are taken to be worse.
EXPONENT_DENOMINATORS = (2, 3, 4, 5)
# A coefficient is snapped only when it is measured this many nats more finely than the simple
# value takes to state. An arbitrary constant then seldom passes for a simple one.
COINCIDENCE_MARGIN = 4.0
LARGEST_DEVIATION = 4.0  # In standard errors, between a coefficient and its simple value.


class Option(NamedTuple):
    """A value that a free constant could be fixed at, and the nats that this would save."""

    value: Exact
    saving: float


Options = Callable[[Node, float, Fit], list[Option]]


def simplify(fit: Fit) -> Fit:
    """Drop terms and snap exponents while that shortens the description."""
    return snap(fit, structural_options)


def snap_coefficients(fit: Fit, margin: float = COINCIDENCE_MARGIN) -> Fit:
    """Snap the coefficients that are too close to a simple number for it to be chance."""
    return snap(fit, partial(_coefficient_options, margin=margin))


def snap(
    fit: Fit,
    options: Options,
    is_better: Callable[[Fit, Fit], bool] = lambda trial, best: trial.length < best.length,
    solve: Callable[[Sum, Fit], Fit] = lambda equation, fit: Fit(equation, fit.objective),
    rows: float | None = None,
) -> Fit:
    """Take `options`, the surest first, for as long as the refitted equation `is_better`.

    `rows` is how many independent errors the residual is worth; by default, all of them.
    """
    if options is structural_options:
        # In a valley, the plan's quadratic picture is poor, and exponents that look whole are.
        for reach in (0.1, 0.01):
            changes = nearly_whole(fit, reach)
            if changes and math.isfinite(fit.loss):
                trial = solve(normalise(set_constants(fit, changes), fit.objective), fit)
                if is_better(trial, fit):
                    fit = trial
                    break
    refused: set[int] = set()
    while len(refused) < REFUSALS and math.isfinite(fit.loss):
        plan = _plan(fit, options, refused, rows or fit.objective.rows)
        if not plan:
            break
        count = len(plan)
        while count:
            trial = solve(normalise(set_constants(fit, plan[count - 1][1]), fit.objective), fit)
            if is_better(trial, fit):
                fit, refused = trial, set()
                break
            count //= 2
        else:
            refused.add(plan[0][0])
    return fit


def nearly_whole(fit: Fit, reach: float) -> dict[int, float]:
    return {
        number: ratio(round(node.exponent))
        for number, node in enumerate(nodes(fit.equation))
        if not isinstance(node, Term)
        and type(node.exponent) is not Exact
        and abs(node.exponent - round(node.exponent)) < reach
    }


def set_constants(fit: Fit, changes: dict[int, float]) -> Sum:
    """The equation with the numbered constants changed.

    A free coefficient makes up for changes in its term's exponents at the centre of the data,
    which may lie at 1e24 and not at 1.
    """

    def visit(equation: Sum, numbers: Iterator[int]) -> Sum:
        terms = []
        for term in equation:
            coefficient = changes.get(next(numbers), term.coefficient)
            powers, shift = [], 0.0
            for feature, old, sign in term.powers:
                exponent = changes.get(next(numbers), old)
                shift += (old - exponent) * fit.objective.log_scales[feature]
                powers.append(Power(feature, exponent, sign))
            if type(coefficient) is not Exact:
                coefficient *= math.exp(min(max(shift, -600), 600))
            factors = []
            for function, argument, old in term.factors:
                exponent = changes.get(next(numbers), old)
                factors.append(Factor(function, visit(argument, numbers), exponent))
            terms.append(Term(coefficient, tuple(powers), tuple(factors)))
        return tuple(terms)

    return visit(fit.equation, iter(range(len(fit.program.nodes))))


def covariance(fit: Fit, rows: float) -> Matrix:
    """Of the free constants; relative for coefficients. Redundant ones get a huge variance."""
    variance = max(fit.loss, EXACT_LOSS) * fit.objective.rows / max(rows - fit.free, 1)
    information = np.nan_to_num(fit.information, nan=0.0, posinf=0.0, neginf=0.0)
    norms = np.sqrt(np.maximum(information.diagonal(), 1e-200))
    strengths, directions = np.linalg.eigh(information / norms / norms[:, None])
    spread = np.where(strengths > 1e-14, variance / np.maximum(strengths, 1e-14), 1e4)
    directions = directions / norms[:, None]
    return (directions * spread) @ directions.T


def is_well_determined(fit: Fit) -> bool:
    """Whether every constant of an exact fit is known to many digits.

    A series can also reach rounding error, but its last terms then fade into the rounding.
    """
    if not fit.free:
        return True
    variances = covariance(fit, fit.objective.rows).diagonal()
    steps = sum(factor.function == JUMP for factor in all_factors(fit.equation))
    return bool(np.sum(~(variances < LAW_PRECISION**2)) <= steps)  # No rows fix a step's place.


def structural_options(node: Node, error: float, fit: Fit) -> list[Option]:
    """Zero for a coefficient; zero, whole numbers and simple fractions for an exponent."""
    digits = constant_cost(fit.loss, fit.objective.rows)
    n_features = len(fit.objective.varying)
    if isinstance(node, Term):
        free = sum(type(constant_of(part)) is not Exact for part in nodes((node,)))
        return [Option(ZERO, structure_cost((node,), n_features) + free * digits)]
    options = []
    for value in _simple_exponents(round(120 * min(max(node.exponent, -1e3), 1e3))):
        saving = digits + exponent_cost(node.exponent) - exponent_cost(value)
        if isinstance(node, Power) and node.sign != PLAIN and value % 2 == node.odd:
            saving += SIGN_COST
        if value == 0 and isinstance(node, Factor):
            saving += structure_cost((Term(1.0, (), (node,)),), n_features)
        elif value == 0 and not (isinstance(node, Power) and node.sign != PLAIN and node.odd):
            saving += feature_cost(n_features) + exponent_cost(ZERO)
        options.append(Option(value, saving))
    return options


@cache
def _simple_exponents(in_120ths: int) -> tuple[Exact, ...]:
    below = in_120ths // 120
    fractions = [ratio(round(in_120ths * q / 120), q) for q in EXPONENT_DENOMINATORS]
    return tuple(dict.fromkeys([ZERO, ONE, ratio(below), ratio(below + 1), *fractions]))


def _coefficient_options(node: Node, error: float, fit: Fit, margin: float) -> list[Option]:
    if not isinstance(node, Term):
        return []
    # Beside a free exponent, `error` holds at the centre of the data and not in the user's units.
    if not fit.is_exact and any(type(p.exponent) is not Exact for p in node.powers):
        return []
    budget = -math.log(max(error, 1e-16)) - margin
    if budget <= 0:
        return []
    size, reach = abs(node.coefficient), max(LARGEST_DEVIATION * error, 1e-13)
    near = simple_numbers(size * (1 - reach), size * (1 + reach))
    return [
        Option(value if node.coefficient > 0 else -value, budget - value.cost)
        for value in sorted(near, key=lambda value: value.cost)[:3]
        if value.cost < budget
    ]


def constant_of(node: Node) -> float:
    return node.coefficient if isinstance(node, Term) else node.exponent


def _plan(
    fit: Fit, options: Options, refused: set[int], rows: float
) -> list[tuple[int, dict[int, float]]]:
    """A sequence of snaps, each as the constant's number and all the changes up to it.

    Near the optimum the constants are jointly Gaussian, so the effect of a snap on the others
    is known without a refit.
    """
    free = [(i, n) for i, n in enumerate(nodes(fit.equation)) if type(constant_of(n)) is not Exact]
    if not free:
        return []
    spread = covariance(fit, rows)
    errors = np.sqrt(np.maximum(spread.diagonal(), 0)).tolist()
    # In the covariance's terms: an exponent as it is, a coefficient as a multiple of its value.
    units = [(n.coefficient or 1.0) if isinstance(n, Term) else 1.0 for _, n in free]
    mean: Vector = np.array(
        [constant_of(n) / unit for (_, n), unit in zip(free, units, strict=True)]
    )
    offered = {
        k: options(node, errors[k], fit) for k, (i, node) in enumerate(free) if i not in refused
    }
    offered = {k: choices for k, choices in offered.items() if choices}
    fixed: dict[int, float] = {}
    plan = []
    while offered:
        surest = _surest(offered, units, mean.tolist(), spread.diagonal().tolist(), rows - fit.free)
        if surest is None:
            break
        k, value = surest
        number, node = free[k]
        pull = spread[k] / max(spread[k, k], 1e-300)
        redundant = spread[k, k] > 1e-8 and spread[k, k] * fit.information[k, k] > 1e12 * fit.loss
        mean = mean + pull * (value / units[k] - mean[k])
        spread = spread - np.outer(pull, spread[k])
        fixed[number] = value
        del offered[k]
        moved = {i: m * unit for (i, _), m, unit in zip(free, mean.tolist(), units, strict=True)}
        drops_parts = value == 0 and not isinstance(node, Power)
        plan.append((number, (moved if np.isfinite(mean).all() else {}) | fixed))
        if redundant or drops_parts:  # The Gaussian picture no longer holds.
            break
    return plan


def _surest(
    offered: dict[int, list[Option]],
    units: list[float],
    mean: list[float],
    variance: list[float],
    freedom: float,
) -> tuple[int, Exact] | None:
    """The option that is furthest ahead of both its best rival and staying free."""
    surest, widest, freedom = None, 0.0, max(freedom, 1)
    for k, choices in offered.items():
        best, rival, chosen = 0.0, 0.0, None
        spread = max(variance[k], 1e-300) * freedom
        for value, saving in choices:
            gap = value / units[k] - mean[k]
            gain = saving - 0.5 * (freedom + 1) * math.log1p(gap * gap / spread)
            if gain > best:
                best, rival, chosen = gain, best, value
            elif gain > rival:
                rival = gain
        if chosen is not None and best - rival >= widest:
            surest, widest = (k, chosen), best - rival
    return surest
