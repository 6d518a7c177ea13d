"""A round's search among shapes: for the target, and for its logarithm or its logit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import norm
from lawsmith.expression.constants import ONE, derived, ratio
from lawsmith.expression.structure import (
    EXP,
    LOG,
    LOGISTIC,
    Factor,
    Line,
    Power,
    Sum,
    Term,
    as_line,
    features,
    times,
)
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.families import BINOMIAL, LOGNORMAL, NORMAL, POISSON
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import Objective
from lawsmith.search import tuning
from lawsmith.search.problem import Limits, Problem
from lawsmith.search.scan import projected_gains, residual_and_tangent
from lawsmith.search.shapes.building import Builder, Grids
from lawsmith.search.shapes.table import SHAPES, SMOOTH_SHAPES


class Survey(NamedTuple):
    """What a round needs in order to try shapes."""

    rows: Objective  # Raw, with the model of their noise.
    afresh: bool  # Otherwise shapes only add to the best equations so far.


def shaped(
    problem: Problem,
    survey: Survey,
    starts: Sequence[Sum],
    budget: Budget,
    rng: np.random.Generator,
) -> list[Fit]:
    """The best fits to the survey's rows. Each kind of search gives a few."""
    rows, mean = survey.rows, (Term(float(survey.rows.scales[-1])),)
    columns = _columns(rows, [j for start in starts for j in features(start)], rng)
    if not columns or budget.is_late or problem.effort < tuning.LEAST_SHAPE_EFFORT:
        return []

    def grids(names: Iterable[str]) -> Grids:
        table = Grids(rows, columns, problem.limits, set(names) - problem.without)
        budget.spent += tuning.WORK_PER_DICTIONARY_CELL * table.columns.values.size
        return table

    work = tuning.CURVE_WORK if len(rows.own) == 1 else tuning.SHAPE_WORK
    work, every = work * min(problem.effort, 1), grids(SHAPES)
    found = Builder(rows, every, budget, work).build([mean] * survey.afresh, tuning.SHAPE_DEPTH)
    if found and found[0].is_exact:
        return found
    # Shapes may yet complete an equation of another kind, if that is ahead.
    fits = [budget.fit(start, rows, 5) for start in starts]
    if ahead := [f.equation for f in fits if not found or f.length < found[0].length - 1]:
        more = Builder(rows, every, budget, work / 8).build(ahead, tuning.LINKED_DEPTH)
        found = sorted(found + more, key=lambda fit: fit.length)[: tuning.CANDIDATES]
    if not survey.afresh or EXP not in problem.limits.functions:
        return found
    for linked, judged in _links(rows, found[0] if found else Fit(mean, rows)):
        builder = Builder(linked, grids(SMOOTH_SHAPES), budget, work / 8)
        inner = builder.build([(Term(1.0),)], tuning.LINKED_DEPTH)
        fits = [budget.fit(wrapped(fit.equation, rows), judged, 30) for fit in inner]
        found += sorted(fits, key=lambda fit: fit.length)[: tuning.SHAPE_BEAM]
    return [fit for fit in found if fit.loss < np.inf]


def plane(rows: Objective) -> Fit:
    """The regression that anyone would try first: linear, logistic or log-linear."""
    mean = Fit((Term(float(rows.scales[-1])),), rows)
    linked = next(_links(rows, mean))[0] if rows.family.is_counted else rows
    flat = Fit((Term(1.0), *(Term(1.0, (Power(j, ONE),)) for j in rows.own)), linked)
    return Fit(wrapped(flat.equation, rows), rows) if rows.family.is_counted else flat


def wrapped(z: Sum, rows: Objective) -> Sum:
    """The target, from its logit if it is a share and otherwise from its logarithm."""
    if rows.family is BINOMIAL:
        return (Term(ONE, (), (Factor(LOGISTIC, z),)),)
    powers, rest = [], []
    for term in z:
        is_log = not term.powers and [(f[0], f[2]) for f in term.factors] == [(LOG, 1)]
        line = as_line(term.factors[0].argument) if is_log else None
        if line and line.slope == 1 and not line.offset:
            powers.append(Power(line.feature, derived(term.coefficient * line.exponent, 0.0)))
        else:
            rest.append(term)
    size = float(rows.scales[-1])
    return normalise((Term(size, tuple(powers), (Factor(EXP, tuple(rest)),)),), rows)


def _links(rows: Objective, best: Fit) -> Iterator[tuple[Objective, Objective]]:
    """Rows for z, each with the rows on which the result is to be fitted."""
    if rows.family.is_counted:
        near = rows.family.inside(
            best.values * rows.scales[-1], tuning.LINK_MARGIN * rows.reference**2
        )
        near, working = near / rows.scales[-1], rows.working(near / rows.scales[-1])
        if rows.family is POISSON:
            linked = working.linked(np.log, lambda y: y, True, near)
        else:
            linked = working.linked(
                lambda p: np.log(p / (1 - p)), lambda p: p * (1 - p), False, near
            )
        yield from [(linked, rows)] if linked else []
        return
    target = rows.target()
    if target.min() <= 0 or target.max() < tuning.LOG_RANGE * target.min():
        return
    views = [rows]
    if rows.family is NORMAL and rows.noise_floor is None and not rows.noise_is_given:
        views.append(rows.under(LOGNORMAL, rows.outlier_price))  # Errors may yet prove relative.
    for view in views:
        if linked := view.working(None).linked(np.log, lambda y: y, True):
            yield replace(linked, outlier_price=rows.outlier_price), view


def _columns(rows: Objective, in_use: Sequence[int], rng: np.random.Generator) -> list[int]:
    """Those that still vary on these rows. In a wide table, those in use and a few others."""
    varying = [j for j in rng.permutation(rows.varying).tolist() if np.ptp(rows.x[j]) > 0]
    return sorted(sorted(varying, key=lambda j: j not in in_use)[: tuning.SHAPE_FEATURES])


def single_shapes(rows: Objective, limits: Limits) -> list[Fit]:
    """The textbook's curves: each shape, alone and on a level; low polynomials; and a few more."""
    is_chance = rows.family is BINOMIAL
    columns, rows = _columns(rows, [], np.random.default_rng(0)), rows.working(None)
    if not columns:
        return []
    level, grids = Term(float(rows.scales[-1])), Grids(rows, columns, limits, SHAPES)
    residual, tangent = residual_and_tangent(Fit((level,), rows).program, rows)
    bases = rows.weights[None] / rows.weights.max()
    shares = projected_gains(
        bases, residual / (norm(residual) or 1), tangent, grids.columns, Budget()
    )[0]
    equations: list[Sum] = [
        (level, *(Term(1.0, (Power(j, ratio(w)),)) for w in range(1, degree + 1)))
        for j in columns
        for degree in (1, 2, 3)
    ]
    for starts, low, high in zip(grids.starts, grids.bounds, grids.bounds[1:], strict=False):
        term = times(starts.term(int(shares[low:high].argmax())), 1.0)
        equations += [(term,), (level, term)]
        equations += [(term._replace(coefficient=ONE),)] * (is_chance and bool(term.factors))
        if starts.name == "decay":
            equations += _from_decay(starts.feature, rows)
    return [Fit(normalise(equation, rows), rows, 30, 1e-10) for equation in equations]


def _from_decay(feature: int, rows: Objective) -> list[Sum]:
    """Two decays, and Gompertz's curve."""
    span = float(np.ptp(rows.x[feature]) * rows.scales[feature])

    def decay(size: float, e_folds: float) -> Term:
        return Term(size, (), (Factor(EXP, Line(feature, -e_folds / span).as_sum()),))

    gompertz = Term(float(rows.scales[-1]), (), (Factor(EXP, (decay(-3.0, 3.0),)),))
    return [(decay(1.0, 2.0), decay(1.0, 12.0)), (gompertz,)]
