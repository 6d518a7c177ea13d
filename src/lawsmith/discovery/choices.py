"""A form chosen for a table, with the others that were met."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lawsmith.discovery.candidates import Candidate, best_sharing
from lawsmith.discovery.drift import despite_drift
from lawsmith.discovery.met_forms import MetForms
from lawsmith.discovery.model_search import TRIES, ModelSearch
from lawsmith.discovery.noise_choice import likeliest, may_vary, refined
from lawsmith.discovery.posterior import RIVALS, Posterior
from lawsmith.discovery.subjects import mixed
from lawsmith.expression.formula import Formula
from lawsmith.expression.landmarks import Roles
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.data import Data
from lawsmith.fitting.families import NORMAL
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.patterns import find_pattern
from lawsmith.inference.estimate import Estimate, Origin
from lawsmith.inference.input_errors import calibrated
from lawsmith.inference.likelihood import Likelihood
from lawsmith.inference.probabilities import Standing, plain_score
from lawsmith.inference.verdict import FALSE_ALARMS
from lawsmith.models.curve import Curve, with_named_constants
from lawsmith.models.group_starts import fit_groups, on_every_group
from lawsmith.models.grouped import GroupCurve
from lawsmith.models.model import Model
from lawsmith.models.shaping import Shape
from lawsmith.models.starts import GIVEN_FORM_OUTLIERS, fit_form, resistant
from lawsmith.search.engine import Keeper
from lawsmith.search.problem import Result
from lawsmith.search.searcher import Searcher
from lawsmith.search.state import State
from lawsmith.search.tuning import CONTRADICTION

# Forms are compared on these; the winner sees all the rows.
JUDGED_GROUPS, JUDGED_ROWS = 24, 2400
NOISE_ROWS = 5000  # These tell a given form's noise.
ASTRAY, STRONG_PATTERN = 1.3, 0.4  # A factor on the plain misfit; a share of the residuals.
DRIFTING_FORMS = 30  # That get a second look, under a correlation.
GROUP_RIVALS = 5  # Each is fitted to every group.
SAME_MISFIT = 1.001


class Choice(NamedTuple):
    curve: Curve  # Its objective has a price if it has rows to set aside.
    likelihood: Likelihood
    origin: Origin = Origin()
    # Among the other forms. That takes long, so it waits until it is asked for.
    standing: Callable[[Estimate], Standing[Curve]] = lambda _: Standing()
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
    choice = Choice(curve, likelihood, origin, refits=refits and not curve.is_exact)

    def standing(estimate: Estimate) -> Standing[Curve]:
        return _standing_of(MetForms(result, likelihood, curve), estimate)

    return choice._replace(standing=standing) if isinstance(found, Result) else choice


def with_finer_noise(choice: Choice) -> Choice:
    """Of the kinds that a search does not tell."""
    if not choice.refits or choice.origin.held_out_share:
        return choice
    best, likelihood = refined(Candidate(choice.curve, {}), choice.likelihood)
    return choice._replace(curve=best.curve, likelihood=likelihood)


def met_forms(result: Result, likelihood: Likelihood) -> MetForms:
    def under(own: Result) -> MetForms:
        choice = of_result(own, likelihood)
        return MetForms(own, choice.likelihood, choice.curve)

    met = under(result)
    return under(other) if (other := met.under_relative_noise()) else met


def of_plain_search(result: Result, likelihood: Likelihood) -> tuple[Choice, Result]:
    """With the likeliest of the forms that it met."""
    choice = of_result(result, likelihood)
    if result.is_settled or result.held_out_share or choice.curve.is_exact:
        return with_finer_noise(choice), result
    result = (met := met_forms(result, likelihood)).reconsidered()
    choice = of_result(result, likelihood)._replace(standing=partial(_standing_of, met))
    return with_finer_noise(choice), result


def of_form(model: Model, likelihood: Likelihood, searcher: Searcher) -> Choice:
    """With the constants fitted. Each unknown part is one of them."""
    data, rng = likelihood.data, np.random.default_rng(searcher.seed)
    price = data.outlier_price and data.outlier_price + GIVEN_FORM_OUTLIERS
    likelihood = likelihood.on(replace(data, outlier_price=price))
    first = {each.name: each.first for each in model.parameters}
    first |= {hole: 1.0 for hole in model.holes if hole in model.outputs[0].names}
    plain, floor = likelihood.objective, likelihood.floor

    def fitted(curve: Curve) -> Curve:
        return fit_form(curve, model.starts, Budget(searcher.deadline), rng, model.uses)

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

    def standing(_: Estimate) -> Standing[Curve]:
        forms = [best, *(each for each in search.board if each.curve.used)]
        if best.objective.series:
            forms[1:] = (
                own.refitted(best.objective, 6) for own in search.board.ranked(DRIFTING_FORMS)
            )
        posterior = Posterior(
            forms,
            lambda own: plain_score(own.length),
            search.allows,
            lambda own: len(own.curve.constants),
        )
        facts = best.objective.variance, len(data.numeric().names)
        found = posterior.standing(best, *facts, GROUP_RIVALS if data.groups else RIVALS)
        if len(some.y) < len(data.y) and searcher.is_late:
            found = found._replace(others=[])
        return found.of(lambda own: widened(own.curve))

    fault = shape.broken(leader.curve) if leader.length < best.length - CONTRADICTION else None
    origin = Origin(best.structure if model.is_open else None, None, fault)
    curve = widened(best.curve.on(best.objective.correlated(None)), TRIES)
    if len(some.y) < len(data.y) and not searcher.is_late:
        found = [word for word in curve.constants if word not in model.constants]
        curve = best_sharing(best.with_curve(curve), found).curve
    return Choice(curve.robust(data.outlier_price), likelihood, origin, standing), state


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


def _standing_of(met: MetForms, estimate: Estimate) -> Standing[Curve]:
    standing, data, rows = met.standing(), estimate.likelihood.data, estimate.curve.objective

    def curve(fit: Fit) -> Curve:
        return _named(met.result.worded(met.as_given(fit), data.symbols[:-1]), data, rows)

    return standing.of(curve)
