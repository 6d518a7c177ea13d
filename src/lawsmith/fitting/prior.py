"""What an equation's form costs, given that measured curves mostly have one of a few shapes."""

import math
from collections.abc import Collection

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.constants import Exact
from lawsmith.expression.defined import Defined
from lawsmith.expression.structure import (
    COS,
    EXP,
    GAUSSIAN,
    HINGE,
    ID,
    JUMP,
    KINKS,
    LOG,
    LOGISTIC,
    LORENTZIAN,
    PEAKS,
    RISE,
    SATURATION,
    SIN,
    VEE,
    Factor,
    Line,
    Sum,
    Term,
    all_factors,
    as_line,
    features,
    is_number,
    nodes,
)
from lawsmith.fitting.dimensions import dimensioned
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.score import TERM_COST, exponent_cost, feature_cost, structure_cost

# Nats for a term that is a number times these functions, of straight lines in one column.
SHAPE_COSTS = {
    (EXP,): 1.5, (RISE,): 2.0, (SATURATION,): 2.0, (LOGISTIC,): 1.0, (EXP, RISE): 1.0,
    (GAUSSIAN,): 2.0, (LORENTZIAN,): 2.5, (SIN,): 2.5, (EXP, SIN): 3.5,
    (HINGE,): 2.5, (JUMP,): 2.5, (VEE,): 2.5, (ID,): 3.5, (LOG,): 2.0,
}  # fmt: skip
DEFINED_SHAPE_COST = 0.0
DIMENSIONED_COST = 3.0  # For a constant that has a unit, where the columns' units might balance.
LEVEL_CREDIT = 1.5  # A shape or a line stands on a baseline as often as not.
SIGMOIDS = {(LOGISTIC,), (SATURATION,), (RISE,)}  # Enough of these imitate anything.
EXPONENTIATED_COST = 2.5  # For exp of a power, a pole or a decay: Arrhenius, Antoine, Gompertz.
NEW_KIND_COST = 1.5
MIXTURE_COST = 3.0  # Unlike trends, such as a rise and a root, mostly stand in for one shape.
POWER_CREDIT = 2.0  # A power law is a shape too.
VARYING_POWER_CREDIT = 4.0  # exp(n·log u) is one operation, uⁿ, and not two.
STEEP_POWER, STEEP_COST = 6.0, 3.0  # A steeper one stands in for an exponential.
# A column that is far from zero passes for a constant, and inside a wave it hides a phase.
FAR_COST, FAR_WAVE_COST = 3.0, 10.0
YEAR_COST, YEARS = 5.0, (1600, 2200)  # Nothing is in proportion to the date.
CONSTANT_RANGE = 2.0  # In e-folds of a coefficient, units of an exponent, or half spans of a place.
REPEAT_CREDIT = 1.5  # A spectrum with one Lorentzian is likely to have another.
# Half a peak passes for a sigmoid, and part of a cycle for any bend.
OUT_OF_VIEW_COST, PART_CYCLE_COST = 4.0, 6.0
SCALE_E_FOLDS = 2.5  # A column that spans more has more places for a bend.
NO_PHASE_COST = 2.5  # A fitted wave begins near a peak or a zero by chance as often as not.
LONG_CURVE = 15.0  # Nats. A law of one column is seldom longer, so beyond this they count twice.
RISEN = 0.85  # Of its peak. A pulse that is higher at its first row does not show its rise.
STEEPEST_HILL = 40
STRAIGHT_E_FOLDS = 0.25  # An exponential that changes by less stands in for a line.
SIGMOID_SPAN = 1.5  # Widths. So does a sigmoid over less.
SHIFTED_LOG_COST = 2.0  # log(1 + x/k) passes for any curve that levels off slowly.
DOSE_CREDIT, LINEAR_DOSE_COST = 2.5, 2.5
LOGIT_CREDIT = 3.0  # A chance is expected to run from 0 to 1.
STEEPEST_LOGIT = 12.0  # A steeper Hill curve stands in for a logistic.
ROWS_PER_CYCLE, ROWS_PER_SIDE, UNSEEN_COST = 3.0, 3, 6.0  # Fewer rows do not show a shape.
MOST_E_FOLDS = 3.0  # Of groups. Each adds the costs below once more.
UNUSUAL_COST = 4.0  # Nats, for being no named curve.
UNUSUAL_SHARE = 0.3  # Of an unusual term's own cost, which grows too. A mixed sum's does in full.
ORNAMENT_COST = 2.0  # For a level or a free power in a named curve; twice for a further peak.
PLAIN_SHAPE = 6.5  # A shape that costs more lies oddly on the rows.


def prior_cost(equation: Sum, rows: Objective) -> float:
    """Nats for all of an equation but the digits of its fitted constants."""
    cost, seen, trends = 0.0, set[tuple](), 0
    for term in equation:
        own = structure_cost((term,), len(rows.own))
        if kind := shape_of(term):
            named = (
                TERM_COST + feature_cost(len(rows.own)) + SHAPE_COSTS.get(kind, DEFINED_SHAPE_COST)
            )
            is_repeat = kind in seen - SIGMOIDS
            own = min(own, named + _stated_cost(term) - REPEAT_CREDIT * is_repeat)
            own += OUT_OF_VIEW_COST * (kind == (EXP, RISE) and not _is_rise_seen(term, rows))
            own += NEW_KIND_COST * (bool(seen) and not is_repeat)
            trends += not (is_repeat or kind[-1] in (*PEAKS, SIN))
            seen.add(kind)
        elif inner := _exponentiated(term):
            own = min(own, prior_cost(inner, rows) + EXPONENTIATED_COST)
        elif line := as_line((term,)):
            own += STEEP_COST * (abs(line.exponent) > STEEP_POWER)
            own -= POWER_CREDIT * (len(equation) == 1 and line.exponent % 1 != 0)
            trends += 1
        cost += own
        for function, argument, exponent in term.factors:
            cost += OUT_OF_VIEW_COST * (function >= GAUSSIAN and exponent != 1)
            is_power = all(t.powers and [f[0] for f in t.factors] == [LOG] for t in argument)
            cost -= VARYING_POWER_CREDIT * (function == EXP and is_power)
            is_placed = function not in (ID, LOG) if kind else function >= GAUSSIAN
            is_placed &= not isinstance(function, Defined)
            if is_placed and (line := as_line(argument)):
                cost += (_placing_cost if line.is_straight else _hill_cost)(function, line, rows)
    cost += dose_cost(equation, rows.doses)
    cost += _logit_cost(equation) if rows.family.high == 1 else 0
    if len(rows.own) == 1 and not is_shaped(equation):
        cost += max(cost - LONG_CURVE, 0)
    if rows.dimensions is not None:
        cost += DIMENSIONED_COST * dimensioned(equation, rows.dimensions)
    for far in rows.far:
        waves = [f.argument for f in all_factors(equation) if f.function in (SIN, COS)]
        cost += FAR_WAVE_COST * sum(far in features(angle) for angle in waves)
        cost += FAR_COST * (bool(seen) and far in features(equation))
        cost += YEAR_COST * _counts_from_year_zero(equation, far, rows)
    if any(map(is_number, equation)):
        line = as_line(equation)
        cost -= LEVEL_CREDIT * bool(seen or (line and line.is_straight))
    return cost + MIXTURE_COST * max(trends - 1, 0) * bool(seen)


def _counts_from_year_zero(equation: Sum, far: int, rows: Objective) -> bool:
    """Whether the column looks like calendar years, and is more than the slope of a line."""
    terms = [term for term in equation if far in features((term,))]
    is_slope = all((line := as_line((term,))) and line.is_straight for term in terms)
    if not terms or (is_slope and any(map(is_number, equation))):
        return False
    years = np.abs(rows.x[far] * rows.scales[far])
    return bool(YEARS[0] < years.min() and years.max() < YEARS[1])


def stiffness(equation: Sum, information: Matrix, loss: float, rows: Objective) -> Vector | None:
    """The eigenvalues of JᵀJ, with each constant in units of the range that it might have had.

    Only a sum of shapes has such ranges. Three decays have six constants, but the rows fix few of
    their digits, so they are no longer to state than an imitation with four.
    """
    line, has_shapes = as_line(equation), any(term.factors for term in equation)
    is_simple = line and (line.is_straight or not line.offset)
    if (
        not (is_simple or (has_shapes and is_shaped(equation)))
        or not np.isfinite(information).all()
    ):
        return None
    ranges = []
    for term in equation:
        level = rows.variance**0.5 * rows.scales[-1] if is_number(term) else 0.0
        spans = {}
        for factor in term.factors:
            if line := as_line(factor.argument):
                span = abs(line.slope) * np.ptp(rows.x[line.feature]) * rows.scales[line.feature]
                spans[line.offset] = 1.0 if factor.function in (SIN, COS) else span / 2
        for node in nodes((term,)):
            value = node.coefficient if isinstance(node, Term) else node.exponent
            if type(value) is not Exact:
                share = spans.get(value, level if node is term else 0.0) / (abs(value) + 1e-300)
                ranges.append(CONSTANT_RANGE * min(max(share, 1.0), 1e12))
    scaled = information * np.outer(ranges, ranges)
    # A step's place has no slope, and takes a gap's worth of digits.
    jumps = np.flatnonzero(information.diagonal() == 0)
    scaled[jumps, jumps] = rows.rows**2 * loss
    return np.linalg.eigvalsh(scaled) if ranges and np.isfinite(scaled).all() else None


def is_shaped(equation: Sum) -> bool:
    """Whether it is a sum of shapes and of powers of one column."""
    return all(is_number(term) or shape_of(term) or as_line((term,)) for term in equation)


def cost_in_groups(
    equation: Sum, structure: float, groups: int, doses: Collection[int] = ()
) -> float:
    """From its `prior_cost`. A law's slight misfit comes back in every group, so whatever departs
    from a named curve costs more, the more groups there are.
    """
    if groups == 1:
        return structure
    weight = 1 + min(math.log(groups), MOST_E_FOLDS)
    shapes = sum(bool(term.factors) for term in equation)
    if not _is_named_curve(equation):
        share = 1 if shapes and len(equation) > 1 else UNUSUAL_SHARE
        return structure + weight * UNUSUAL_COST + (weight - 1) * share * structure
    if not shapes:
        return structure
    lines = [line for factor in all_factors(equation) if (line := as_line(factor.argument))]
    ornaments = sum(not line.is_straight and line.exponent != -1 for line in lines)
    ornaments += any(map(is_number, equation)) + 2 * (shapes - 1) * any(n.offset for n in lines)
    if dose_cost(equation, doses) < 0:  # A level and a slope together make the usual Hill curve.
        ornaments = min(ornaments, 1)
    oddness = max(structure - PLAIN_SHAPE - TERM_COST * (shapes - 1), 0)
    return structure + weight * (ORNAMENT_COST * ornaments + 2 * oddness)


def _is_named_curve(equation: Sum) -> bool:
    """Whether, apart from a level, it is one named curve or a sum of like ones."""
    terms = [term for term in equation if not is_number(term)]
    if not any(term.factors for term in terms):
        exponents = [power.exponent for term in terms for power in term.powers]
        is_odd = any(type(w) is Exact and (2 * w) % 1 for w in exponents)
        return exponents in ([1, 2], [2, 1]) or (len(terms) < 2 and not is_odd)
    kinds = {shape_of(term) for term in terms}
    if len(terms) > 1:
        if kinds == {(EXP,)}:  # With mixed signs, exponentials imitate anything.
            slopes = [term.factors[0].argument[-1].coefficient for term in terms]
            return len(terms) == 2 and terms[0][0] * terms[1][0] > 0 > max(slopes)
        is_one_sided = len({term.coefficient > 0 for term in terms}) == 1
        return kinds == {(SIN,)} or (is_one_sided and kinds in ({(GAUSSIAN,)}, {(LORENTZIAN,)}))
    if inner := _exponentiated(terms[0]):  # Arrhenius, Antoine or Gompertz.
        return bool(inner[0].factors) or inner[0].powers[0].exponent in (1, -1)
    lines = [line for factor in terms[0].factors if (line := as_line(factor.argument))]
    is_odd = any(type(line.exponent) is Exact and line.exponent % 1 for line in lines)
    is_odd |= kinds == {(LOGISTIC,)} and not lines[0].offset  # Centred on 0, it is hardly bent.
    is_shifted_log = any(f.function == LOG and f.argument[1:] for f in terms[0].factors)
    return None not in kinds and not (is_odd or is_shifted_log)


def shape_of(term: Term) -> tuple[int, ...] | None:
    """The term's entry in `SHAPE_COSTS`, if it has one."""
    kind = tuple(sorted(SIN if f.function == COS else f.function for f in term.factors))
    if term.powers or not (kind in SHAPE_COSTS or [*map(type, kind)] == [Defined]):
        return None
    columns = set()
    for function, argument, exponent in term.factors:
        line = as_line(argument)
        if not (line and (line.is_straight or function == SATURATION)):
            return None
        if function != ID and not (type(exponent) is Exact and exponent == 1):
            return None
        if function == EXP and len(kind) > 1 and line.slope > 0:  # Pulses and waves die away.
            return None
        columns.add(line.feature)
    return kind if len(columns) == 1 else None


def dose_cost(equation: Sum, doses: Collection[int]) -> float:
    """Whoever raises a dose by factors expects a sigmoid in its logarithm: a Hill curve."""
    lines = [(f.function, line) for f in all_factors(equation) if (line := as_line(f.argument))]
    own = [function for function, line in lines if line.feature in doses]
    if not set(features(equation)).intersection(doses):
        return 0.0
    is_alone = sum(bool(set(features((term,))) & set(doses)) for term in equation) == 1
    if own == [SATURATION] and is_alone:
        return -DOSE_CREDIT
    return LINEAR_DOSE_COST * any(function not in (SATURATION, LOG, ID) for function in own)


def _logit_cost(equation: Sum) -> float:
    """Less if its logit has a fitted slope in a column, or in that column's logarithm."""
    term = equation[0] if len(equation) == 1 else Term(1.0)
    is_whole = type(term.coefficient) is Exact and term.coefficient == 1
    if not (is_whole and (kind := shape_of(term)) in ((LOGISTIC,), (SATURATION,))):
        return 0.0
    if kind == (LOGISTIC,):
        return -LOGIT_CREDIT
    if not (line := as_line(term.factors[0].argument)) or type(line.exponent) is Exact:
        return 0.0
    return STEEP_COST if abs(line.exponent) > STEEPEST_LOGIT else -LOGIT_CREDIT


def _exponentiated(term: Term) -> Sum | None:
    match term:
        case Term(_, (), (Factor(function, (inner,), 1),)) if function == EXP:
            return (inner,) if as_line((inner,)) or shape_of(inner) in ((ID,), (EXP,)) else None
    return None


def _stated_cost(term: Term) -> float:
    """Of a shape's exact coefficients, and of the exponent of a shifted power or a Hill curve."""
    coefficients = [node.coefficient for node in nodes((term,)) if type(node) is Term]
    cost = sum(c.cost for c in coefficients if type(c) is Exact and abs(c) != 1)
    function, argument, exponent = term.factors[0]
    if function == ID:
        cost += exponent_cost(exponent)
    elif function == LOG and len(argument) > 1:
        cost += SHIFTED_LOG_COST
    elif (line := as_line(argument)) and not line.is_straight:
        cost += exponent_cost(line.exponent) if type(line.exponent) is Exact else 1.0
    return cost


def _is_rise_seen(pulse: Term, rows: Objective) -> bool:
    """From its peak on, a pulse is only a decay with one more constant."""
    lines = {f.function: line for f in pulse.factors if (line := as_line(f.argument))}
    decay, rise = (
        n.slope * rows.x[n.feature] * rows.scales[n.feature] for n in (lines[EXP], lines[RISE])
    )
    heights = np.abs(np.exp(decay) * np.expm1(-rise))
    return bool(heights[rise.argmin()] < RISEN * heights.max())


def _hill_cost(function: int, line: Line, rows: Objective) -> float:
    """A Hill curve needs a true zero, and rows on its flank."""
    u = np.abs(rows.x[line.feature] * rows.scales[line.feature]) ** line.exponent * line.slope
    is_seen = np.sum((u > 0.05) & (u < 20)) >= 2 and abs(line.exponent) < STEEPEST_HILL
    cost = UNSEEN_COST * (not is_seen) + OUT_OF_VIEW_COST * (line.feature in rows.frame.origins)
    return cost if function == SATURATION else 0.0


def _placing_cost(function: int, line: Line, rows: Objective) -> float:
    """For how the shape lies on the rows, and for the places where it might have lain instead."""
    u: Vector = rows.x[line.feature] * (rows.scales[line.feature] * line.slope) + line.offset
    low, high = float(u.min()), float(u.max())
    if not high - low < math.inf:
        return math.inf
    if function in (SIN, COS):
        cycles = (high - low) / (2 * math.pi)
        is_pinned = not line.offset and type(line.slope) is not Exact
        cost = PART_CYCLE_COST * (cycles < 1) + NO_PHASE_COST * is_pinned
        return cost + UNSEEN_COST * (rows.rows < ROWS_PER_CYCLE * cycles)
    if function in PEAKS:
        is_seen = low < -0.5 < 0.5 < high or not line.offset
        cost = OUT_OF_VIEW_COST * (not is_seen)
        return cost + UNSEEN_COST * max(ROWS_PER_SIDE - int(np.sum(np.abs(u) < 1.5)), 0)
    if function in KINKS:
        above = int(np.sum(u >= 0))
        return UNSEEN_COST * max(ROWS_PER_SIDE - min(above, len(u) - above), 0)
    if function == LOGISTIC:
        is_step = int(np.sum(np.abs(u) < 3)) < ROWS_PER_SIDE
        is_in_view = low < 0 < high and high - low > SIGMOID_SPAN
        return OUT_OF_VIEW_COST / 2 * (not is_in_view) + UNSEEN_COST / 2 * is_step
    if function in (EXP, RISE) and high - low < STRAIGHT_E_FOLDS:
        return OUT_OF_VIEW_COST
    if function == EXP:
        u, low, high = np.abs(u), 0.0, max(high, -low)
    if low < 0 or not high > 0:
        return OUT_OF_VIEW_COST
    return math.log(max(math.log(high / u[u > 0].min()) / SCALE_E_FOLDS, 1))
