"""What a search of a working table proposes for an unknown part of a model."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

from lawsmith.arrays import norm
from lawsmith.expression.structure import Sum, Term, as_line, form, is_number
from lawsmith.expression.text import portable_text
from lawsmith.fitting.artefacts import has_artefact
from lawsmith.fitting.data import Data
from lawsmith.fitting.gauge import scaled_by
from lawsmith.fitting.leaderboard import Leaderboard, front
from lawsmith.fitting.least_squares import Fit, predictions
from lawsmith.fitting.prior import cost_in_groups, dose_cost
from lawsmith.models.curve import with_named_constants
from lawsmith.search.editing import loosened
from lawsmith.search.problem import Limits, Result
from lawsmith.search.readable import readable
from lawsmith.search.shapes.survey import single_shapes
from lawsmith.search.shapes.upright import upright
from lawsmith.search.state import Proposal

ROWS = 500
# Of a search's equations: the shortest descriptions, the best of each size, and the named curves.
SHORTEST, FRONT, NAMED = 12, 8, 14
FRONT_GAIN = 0.1


def proposals(
    result: Result, table: Data, limits: Limits, taken: Collection[str], unscaled: bool, whole: Data
) -> tuple[Proposal, ...]:
    """The best of what it met. A coefficient that suits one table may not suit the next, so each
    is free again. If `unscaled`, a proposal is divided by the coefficient of its largest term.
    The `whole` table has the groups, and shows the doses better than a part of it.
    """
    dosed = {own[j] for j in whole.for_search().doses for own in (whole.names, whole.symbols)}
    doses = [j for j, word in enumerate(table.names) if word in dosed]
    rows = (
        table.measured()
        .at_most(ROWS)
        .for_search()
        .with_origins(tuple(result.frame.origins.values()))
    )
    if result.noise_floor is not None and not rows.noise_is_given:
        rows = rows.relative(result.noise_floor, Fit(result.equation, rows, 0).values)
    rows = rows.under(result.family, result.outlier_price)

    def fitted(*equations: Sum) -> list[Fit]:
        loose = {form(own := loosened(each, rows)): own for each in equations if each}
        return Leaderboard(
            Fit(own, rows, 6) for own in loose.values() if limits.allows(own)
        ).ranked()

    def worded(fit: Fit) -> Proposal:
        equation, scale = upright(readable(fit.equation, rows)), 1.0
        if unscaled:
            pivot = max(equation, key=lambda term: norm(predictions((term,), rows)))
            equation, scale = scaled_by(equation, pivot), abs(pivot.coefficient)
        written, roles = replace(result, frame=rows.frame).worded(equation, table.symbols[:-1])
        named, constants = with_named_constants(written, taken, roles)
        cost = fit.structure + dose_cost(fit.equation, doses) - dose_cost(fit.equation, rows.doses)
        cost = cost_in_groups(fit.equation, cost, whole.group_count, doses)
        return Proposal(portable_text(named), constants, cost, scale)

    named = fitted(*(fit.equation for fit in single_shapes(rows, limits)))
    every = Leaderboard(
        [*named, *fitted(*result.met, result.equation, *neighbours(result.equation))]
    )
    chosen = [*every.ranked(SHORTEST), *front(every, FRONT_GAIN)[:FRONT], *named[:NAMED]]
    chosen += (fit for fit in named if (line := as_line(fit.equation)) and line.is_straight)
    found = (worded(fit) for fit in Leaderboard(chosen) if not has_artefact(fit))
    return tuple(own for own in found if all(map(math.isfinite, own.constants.values())))


def neighbours(equation: Sum) -> Iterator[Sum]:
    """The equation less each of its terms, and with a constant added."""
    freed = tuple(term._replace(coefficient=float(term.coefficient)) for term in equation)
    yield from (freed[:k] + freed[k + 1 :] for k in range(len(freed)) if freed[1:])
    if not any(map(is_number, equation)):
        yield (*equation, Term(1e-9))
