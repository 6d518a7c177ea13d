"""A form chosen for a table, with the others that were met."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from lawsmith.discovery.candidates import best_sharing
from lawsmith.discovery.model_search import TRIES, ModelSearch
from lawsmith.discovery.proposals import neighbours
from lawsmith.expression.formula import Formula
from lawsmith.expression.landmarks import Roles
from lawsmith.expression.structure import Term, form
from lawsmith.fitting.artefacts import has_artefact
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.data import Data
from lawsmith.fitting.leaderboard import alternatives
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import Objective
from lawsmith.inference.estimate import Estimate, Origin
from lawsmith.inference.input_errors import calibrated
from lawsmith.inference.likelihood import Likelihood
from lawsmith.models.curve import Curve, with_named_constants
from lawsmith.models.group_starts import fit_groups, on_every_group
from lawsmith.models.model import Model
from lawsmith.models.shaping import Shape
from lawsmith.models.starts import GIVEN_FORM_OUTLIERS, fit_form
from lawsmith.search.engine import Keeper
from lawsmith.search.problem import Result
from lawsmith.search.searcher import Searcher
from lawsmith.search.state import State
from lawsmith.search.tuning import CONTRADICTION

# Forms are compared on these; the winner sees all the rows.
JUDGED_GROUPS, JUDGED_ROWS, ALTERNATIVE_ROWS = 24, 2400, 2000
POOL = 150  # Of the equations that a search met, those that are refitted as alternatives.
SAME_MISFIT = 1.001
FINE = 1e-6  # So that two ways to write one function come to the same values.


class Choice(NamedTuple):
    curve: Curve  # Its objective has a price if it has rows to set aside.
    likelihood: Likelihood
    origin: Origin = Origin()
    # The alternatives by kind. They take long, so they wait until they are asked for.
    others: Callable[[Estimate], Sequence[tuple[str, Curve]]] = lambda _: ()
    refits: bool = True


def of_result(found: Result | Formula, likelihood: Likelihood, refits: bool = True) -> Choice:
    """Of a plain search, or of a formula in the data's symbols that came from elsewhere."""
    data, result = likelihood.data, found if isinstance(found, Result) else Result(())
    symbols = data.symbols[:-1]
    written = (found, None) if isinstance(found, Formula) else found.worded(found.equation, symbols)
    floor = None if data.noise == "sigma" else result.noise_floor
    floor = likelihood.floor if data.input_sigmas else floor
    likelihood = replace(likelihood, family=result.family, floor=floor)
    priced = likelihood.objective.under(result.family, result.outlier_price)
    origin = Origin(result.choice_cost, result.held_out_share, result.contradicted)
    choice = Choice(_named(written, data, priced).weighted(priced, floor), likelihood, origin)
    others = partial(_others_of, result) if isinstance(found, Result) else choice.others
    return choice._replace(others=others, refits=refits and not choice.curve.is_exact)


def of_form(model: Model, likelihood: Likelihood, searcher: Searcher) -> Choice:
    """With the constants fitted. Each unknown part is one of them."""
    data, rng = likelihood.data, np.random.default_rng(searcher.seed)
    price = data.outlier_price and data.outlier_price + GIVEN_FORM_OUTLIERS
    likelihood = likelihood.on(replace(data, outlier_price=price))
    first = {each.name: each.first for each in model.parameters}
    first |= {hole: 1.0 for hole in model.holes if hole in model.outputs[0].names}
    plain, floor = likelihood.objective, likelihood.floor
    is_last = not (model.holes or data.groups or data.input_sigmas)

    def fitted(curve: Curve) -> Curve:
        own = data.outlier_price if is_last else np.inf
        return fit_form(curve, model.starts, Budget(searcher.deadline), rng, own)

    rows = plain if floor is None else plain.relative(floor)
    curve = fitted(Curve.of(model.outputs[0], first, data.symbols[:-1], rows, model.bounds))
    if data.groups:
        differing = [each.name for each in model.parameters if each.varies]
        curve = fit_groups(curve, differing, data.group_count, fitted, rng)
        curve = curve if model.holes else curve.robust(price)
    return Choice(curve, likelihood)


def of_search(
    model: Model,
    likelihood: Likelihood,
    shape: Shape,
    searcher: Searcher,
    state: State,
    keep: Keeper,
) -> tuple[Choice, State]:
    """For a model that has groups, or a form around its unknown parts."""
    data, rng = likelihood.data, np.random.default_rng(state.seed)
    some = (
        data.some_groups(JUDGED_GROUPS, JUDGED_ROWS, rng)
        if data.groups
        else data.at_most(JUDGED_ROWS)
    )
    few, searcher = likelihood.on(calibrated(some)), replace(searcher, seed=state.seed)
    search = ModelSearch(model, _start(model, few, searcher), few, shape, searcher)
    state = search.run(state, keep)
    if not (best := search.best):
        raise ValueError("Nothing was found that can fill the ? in the form.")
    likelihood, leader = search.likelihood.on(data), search.board.ranked()[0]

    def widened(curve: Curve, tries: int = 0) -> Curve:
        if data.groups and len(some.y) < len(data.y):
            own = likelihood.objective, data.group_count, likelihood.floor
            return on_every_group(curve, *own, np.random.default_rng(state.seed), tries)
        return likelihood.weighted(curve)

    def others(_: Estimate) -> list[tuple[str, Curve]]:
        found = alternatives(
            best, (each for each in search.board if each.curve.used), search.allows
        )
        is_slow = len(some.y) < len(data.y) and searcher.is_late
        return [] if is_slow else [(kind, widened(each.curve)) for kind, each in found]

    fault = shape.broken(leader.curve) if leader.length < best.length - CONTRADICTION else None
    origin = Origin(best.structure if model.is_open else None, None, fault)
    curve = widened(best.curve, TRIES)
    if len(some.y) < len(data.y) and not searcher.is_late:
        found = [word for word in curve.constants if word not in model.constants]
        curve = best_sharing(best.with_curve(curve), found).curve
    return Choice(curve.robust(data.outlier_price), likelihood, origin, others), state


def _start(model: Model, likelihood: Likelihood, searcher: Searcher) -> Curve:
    """With a number for each unknown part. That is 1 if the other constants can do its work, or
    they might all run off together.
    """
    free, ones = of_form(model, likelihood, searcher).curve, dict.fromkeys(model.holes, 1.0)
    if model.parameters:
        known = replace(model, outputs=(model.outputs[0].at(ones),))
        with suppress(ValueError):
            held = of_form(known, likelihood, searcher).curve.rewritten(model.outputs[0], ones)
            return held if held.misfit < SAME_MISFIT * free.misfit else free
    return free


def _named(written: tuple[Formula, Roles | None], data: Data, rows: Objective) -> Curve:
    named = with_named_constants(written[0], data.symbols, written[1])
    return Curve.of(*named, data.symbols[:-1], rows)


def _others_of(result: Result, estimate: Estimate) -> list[tuple[str, Curve]]:
    data, constraints = estimate.likelihood.data, estimate.shape.constraints
    own = estimate.likelihood.on(data.at_most(ALTERNATIVE_ROWS)).weighted(estimate.curve).objective
    rows = own.for_search().with_origins(tuple(result.frame.origins.values()))
    chosen = result.equation or (Term(1.0),)
    near = [(Term(1.0),), *neighbours(chosen)]
    looks = [Fit(each, rows, 0) for each in {form(each): each for each in result.met}.values()]
    pool = [fit.equation for fit in sorted(looks, key=lambda fit: fit.length)[:POOL]]
    distinct = {form(each): each for each in (*pool, *near)}
    distinct.pop(form(chosen), None)
    fits = (Fit(each, rows, 8, FINE) for each in distinct.values())

    @cache
    def allows(fit: Fit) -> bool:
        is_zero = not any(term.coefficient for term in fit.equation)
        return not (is_zero or has_artefact(fit) or constraints.broken_by(fit.program, rows))

    return [
        (kind, _named(result.worded(fit.equation, data.symbols[:-1]), data, own))
        for kind, fit in alternatives(Fit(chosen, rows, 8, FINE), fits, allows)
    ]
