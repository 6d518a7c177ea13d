"""A form chosen for a table, with the others that were met."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from lawsmith.discovery.candidates import Candidate, best_sharing
from lawsmith.discovery.drift import despite_drift
from lawsmith.discovery.model_search import TRIES, ModelSearch
from lawsmith.discovery.noise_choice import likeliest, may_vary, refined
from lawsmith.discovery.proposals import neighbours
from lawsmith.discovery.subjects import mixed
from lawsmith.expression.constants import ONE
from lawsmith.expression.formula import Formula
from lawsmith.expression.landmarks import Roles
from lawsmith.expression.structure import Power, Sum, Term, features, form
from lawsmith.fitting.artefacts import has_artefact
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.data import Data
from lawsmith.fitting.families import NORMAL
from lawsmith.fitting.leaderboard import alternatives, front
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.noise import likeliest_noise, refit_of
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.patterns import find_pattern
from lawsmith.fitting.snapping import snap_coefficients
from lawsmith.inference.estimate import Estimate, Origin
from lawsmith.inference.input_errors import calibrated
from lawsmith.inference.likelihood import Likelihood
from lawsmith.inference.verdict import FALSE_ALARMS
from lawsmith.models.curve import Curve, with_named_constants
from lawsmith.models.group_starts import fit_groups, on_every_group
from lawsmith.models.grouped import GroupCurve
from lawsmith.models.model import Model
from lawsmith.models.shaping import Shape
from lawsmith.models.starts import GIVEN_FORM_OUTLIERS, fit_form, resistant
from lawsmith.search.engine import Keeper
from lawsmith.search.problem import Result
from lawsmith.search.readable import readable
from lawsmith.search.searcher import Searcher
from lawsmith.search.shapes.upright import upright
from lawsmith.search.state import State
from lawsmith.search.tuning import CONTRADICTION

# Forms are compared on these; the winner sees all the rows.
JUDGED_GROUPS, JUDGED_ROWS, ALTERNATIVE_ROWS = 24, 2400, 2000
NOISE_ROWS = 5000  # These tell a given form's noise.
ASTRAY, STRONG_PATTERN = 1.3, 0.4  # A factor on the plain misfit; a share of the residuals.
CENSORED_FORMS, DRIFTING_FORMS = 6, 30  # That get a second look.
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
    curve = likelihood.weighted(_named(written, data, priced))
    curve = curve.on(curve.objective.under(result.family, result.outlier_price))
    others = (
        partial(_others_of, result)
        if isinstance(found, Result)
        else Choice(curve, likelihood).others
    )
    return Choice(curve, likelihood, origin, others, refits and not curve.is_exact)


def with_finer_noise(choice: Choice) -> Choice:
    """Of the kinds that a search does not tell."""
    if not choice.refits or choice.origin.held_out_share:
        return choice
    best, likelihood = refined(Candidate(choice.curve, {}), choice.likelihood)
    return choice._replace(curve=best.curve, likelihood=likelihood)


def reconsidered(result: Result, likelihood: Likelihood) -> Result:
    """A search takes the rows for independent, and leaves out those that are only limits."""
    choice = of_result(result, likelihood)
    if result.is_settled or result.held_out_share or likelihood.data.input_sigmas:
        return result
    data, kept = likelihood.data, choice.curve.kept
    few = (data if kept is None else data.take(np.flatnonzero(kept))).at_most(ALTERNATIVE_ROWS)
    origins = tuple(result.frame.origins.values())
    rows = choice.likelihood.on(few).weighted(choice.curve).objective.with_origins(origins)
    looks = [Fit(each, rows, 0) for each in (*result.met, *_plain_forms(result.equation, rows))]
    best, fits = (
        Fit(result.equation or (Term(1.0),), rows),
        [f.refitted(rows, 8) for f in front(looks)],
    )
    fits = [fit for fit in fits if _is_sound(fit, result)]
    if few.censored is not None:
        plain = replace(likelihood.on(few).objective, noise_is_given=not data.is_noise_open)
        plain = plain.relative(0.0) if data.noise == "relative" else plain
        plain = plain.with_origins(origins).under(NORMAL)
        leaders = [best, *sorted(fits, key=lambda fit: fit.length)[:CENSORED_FORMS]]
        refits = [refit_of(fit.program, plain) for fit in leaders]
        best, noise = likeliest_noise(refits, plain, data.family, data.outlier_price)
        floor = result.noise_floor if plain.noise_is_given else best.objective.noise_floor
        result = replace(result, noise_floor=floor, family=noise.family or NORMAL)
    elif (other := despite_drift(best, fits, few)) is best:
        return result
    else:
        best = other
    equation = upright(readable(snap_coefficients(best).equation, best.objective))
    return replace(result, equation=equation, choice_cost=best.structure)


def _plain_forms(equation: Sum, rows: Objective) -> list[Sum]:
    """The mean, and a line in each column that the equation uses."""
    lines = ((Term(1.0), Term(1.0, (Power(j, ONE),))) for j in features(equation))
    return [Fit(each, rows, 2).equation for each in [(Term(1.0),), *lines, *neighbours(equation)]]


def _is_sound(fit: Fit, result: Result) -> bool:
    limits = result.limits
    is_allowed = limits.allows(fit.equation) and not limits.constraints.broken_by(
        fit.program, fit.objective
    )
    return is_allowed and fit.length < np.inf and not has_artefact(fit)


def of_form(model: Model, likelihood: Likelihood, searcher: Searcher) -> Choice:
    """With the constants fitted. Each unknown part is one of them."""
    data, rng = likelihood.data, np.random.default_rng(searcher.seed)
    price = data.outlier_price and data.outlier_price + GIVEN_FORM_OUTLIERS
    likelihood = likelihood.on(replace(data, outlier_price=price))
    first = {each.name: each.first for each in model.parameters}
    first |= {hole: 1.0 for hole in model.holes if hole in model.outputs[0].names}
    plain, floor = likelihood.objective, likelihood.floor

    def fitted(curve: Curve) -> Curve:
        return fit_form(curve, model.starts, Budget(searcher.deadline), rng)

    rows = plain if floor is None else plain.relative(floor)
    curve = fitted(Curve.of(model.outputs[0], first, data.symbols[:-1], rows, model.bounds))
    if data.groups:
        differing = [each.name for each in model.parameters if each.varies]
        curve = fit_groups(curve, differing, data.group_count, fitted, rng)
    if data.subjects:
        curve = mixed(curve, likelihood, model.random)
    if model.holes or price == np.inf or data.input_sigmas or not 0 < curve.misfit < np.inf:
        return Choice(curve, likelihood)
    choice = _under_likeliest_noise(curve, likelihood)
    curve, likelihood = choice[:2]
    if data.subjects and not model.random:
        return choice._replace(curve=mixed(curve, likelihood))
    is_changed = (
        curve.kept is not None or likelihood.floor is not None or likelihood.family is not NORMAL
    )
    if is_changed and not isinstance(curve, GroupCurve):  # The first fit may be in a wrong minimum.
        again = fitted(curve.on(Fit(curve.program, curve.objective, 0).frozen()))
        curve = min(
            curve, again.on(curve.objective).fitted(30), key=lambda own: round(own.length(0), 2)
        )
    return choice._replace(curve=curve)


def _under_likeliest_noise(curve: Curve, likelihood: Likelihood) -> Choice:
    data, price = likelihood.data, likelihood.data.outlier_price
    if curve.is_exact:
        return Choice(curve, likelihood)
    is_grouped = isinstance(curve, GroupCurve)
    few = likelihood.on(data if is_grouped else data.at_most(NOISE_ROWS))
    own = few.weighted(curve)
    if len(few.data.y) > NOISE_ROWS and not may_vary(own, few):
        return Choice(curve, likelihood)
    starts = [own] if is_grouped else [own, resistant(own)]
    best, few = likeliest([Candidate(each, {}) for each in starts], few)
    if _is_led_astray(best, own):
        return Choice(curve.robust(price), likelihood)
    if few.data is data:
        return Choice(best.curve, few)
    return Choice(few.on(data).weighted(best.curve).fitted().robust(price), few.on(data))


def _is_led_astray(best: Candidate, plain: Curve) -> bool:
    """Where a form cannot follow the rows, other weights only choose which of them it misses."""
    if best.kept is not None or best.curve.on(plain.objective).misfit < ASTRAY * plain.misfit:
        return False
    rows = best.objective.at_most(NOISE_ROWS)
    return bool(find_pattern(best.curve.program, rows, FALSE_ALARMS, STRONG_PATTERN))


def of_search(
    model: Model,
    likelihood: Likelihood,
    shape: Shape,
    searcher: Searcher,
    state: State,
    keep: Keeper,
    first: Result | None = None,
) -> tuple[Choice, State]:
    """For a model that has groups or levels, or a form around its unknown parts.

    `first` is a plain search of the columns of numbers.
    """
    data, rng = likelihood.data, np.random.default_rng(state.seed)
    some = (
        data.some_groups(JUDGED_GROUPS, JUDGED_ROWS, rng)
        if data.groups
        else data.at_most(JUDGED_ROWS)
    )
    few, searcher = likelihood.on(calibrated(some)), replace(searcher, seed=state.seed)
    search = ModelSearch(model, _start(model, few, searcher), few, shape, searcher)
    state = search.run(state, keep, first)
    if not (best := search.best):
        raise ValueError("Nothing was found that can fill the ? in the form.")
    best = despite_drift(best, filter(search.allows, search.board.ranked(DRIFTING_FORMS)), some)
    likelihood, leader = search.likelihood.on(data), search.board.ranked()[0]

    def widened(curve: Curve, tries: int = 0) -> Curve:
        if data.groups and len(some.y) < len(data.y):
            own = likelihood.objective, data.group_count, likelihood.floor
            curve = on_every_group(curve, *own, np.random.default_rng(state.seed), tries)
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
    rows = (own.for_search() if own.is_plain else own).with_origins(
        tuple(result.frame.origins.values())
    )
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
