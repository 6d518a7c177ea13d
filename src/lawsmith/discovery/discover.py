"""From rows, and what is known of their law, to its `Findings`."""

import zlib
from dataclasses import replace

import numpy as np

from lawsmith.discovery.choices import Choice, of_form, of_plain_search, of_result, of_search
from lawsmith.discovery.comparing import compared
from lawsmith.discovery.controls import impossible_rows, note_on
from lawsmith.discovery.findings import Findings
from lawsmith.discovery.level_effects import levels_matter
from lawsmith.discovery.model_search import is_plain
from lawsmith.discovery.population import as_population
from lawsmith.expression.formula import Formula, name, values
from lawsmith.expression.text import full_text
from lawsmith.fitting.constraints import ANY_SHAPE, Constraints
from lawsmith.fitting.data import Data
from lawsmith.fitting.least_squares import quiet_arithmetic
from lawsmith.inference.input_errors import calibrated
from lawsmith.inference.likelihood import Likelihood
from lawsmith.models.curve import Curve
from lawsmith.models.grouped import GroupCurve
from lawsmith.models.knowledge import Knowledge
from lawsmith.models.model import Model
from lawsmith.models.shaping import Shape
from lawsmith.search.engine import Keeper
from lawsmith.search.problem import Result
from lawsmith.search.searcher import Searcher
from lawsmith.search.state import State, StateError

PILOT_SHARE = 0.25  # Of the effort, for the search that shows how much uncertain inputs matter.
# Of a time limit. After the groups the pooled rows may need a search, and after those the levels.
FIRST_TIME, LEVELS_TIME = 0.75, 0.5
# Groups whose own constants remove this share of the squared errors need no such search.
TELLING_GROUPS = 0.5


@quiet_arithmetic()
def discover(
    data: Data,
    knowledge: Knowledge,
    searcher: Searcher,
    state: State | None = None,
    keep: Keeper = lambda _: None,
) -> Findings:
    """A search goes on from `state`, and gives `keep` its own as it goes."""
    forms = knowledge.for_each_form(data)
    found = [_of_one_form(data, own, searcher, state, keep, bool(forms[1:])) for own in forms]
    asked = {"derive": tuple(knowledge.derive), "wants_profiles": bool(knowledge.profile)}
    found = [replace(each, **asked) for each in found]  # type: ignore[arg-type]
    return compared([str(own.form) for own in forms], found) if found[1:] else found[0]


def _of_one_form(
    data: Data,
    knowledge: Knowledge,
    searcher: Searcher,
    state: State | None,
    keep: Keeper,
    is_compared: bool = False,
) -> Findings:
    left, model = knowledge.model_for(data)
    searcher = replace(searcher, limits=knowledge.limits(data))
    likelihood = Likelihood.of(data.in_standard_order(), left)
    shape = Shape(searcher.limits.constraints, left, data.symbols[-1])
    if not model.holes:
        choice = of_form(model, likelihood, searcher)
        if is_compared or not (is_out := impossible_rows(choice.curve, data)).any():
            return Findings(choice, model, shape, data)
        rest = _of_one_form(data.take(np.flatnonzero(~is_out)), knowledge, searcher, state, keep)
        return replace(rest, notes=(note_on(data, is_out),))
    state = _state_for(data, model, likelihood, searcher, state)
    if not (subjects := likelihood.data.subjects):
        found = _searched(data, model, likelihood, shape, searcher, state, keep)
        return _on_every_column(found, likelihood, data) if is_compared else found
    # A search takes each subject for a group.
    apart = likelihood.on(replace(likelihood.data, groups=subjects, subjects=None))
    own = replace(model, parameters=tuple(each._replace(varies=True) for each in model.parameters))
    found = _searched(apart.data, own, apart, shape, searcher, state, keep)
    choice = as_population(found, model, likelihood)
    return replace(found, choice=choice, model=model, data=data, result=None)


def _searched(
    data: Data,
    model: Model,
    likelihood: Likelihood,
    shape: Shape,
    searcher: Searcher,
    state: State,
    keep: Keeper,
) -> Findings:
    def plain(state: State, searcher: Searcher) -> Findings:
        pooled = likelihood.on(likelihood.data.pooled().numeric())
        choice, result = of_plain_search(_plain_search(pooled, searcher, state, keep), pooled)
        is_late = searcher.is_late and not result.is_settled
        return Findings(choice, model, shape, data.numeric(), result.state, result, is_late)

    def whole(state: State, searcher: Searcher, first: Result | None = None) -> Findings:
        choice, state = of_search(model, likelihood, shape, searcher, state, keep, first)
        return Findings(choice, model, shape, data, state, None, searcher.is_late)

    if not (is_plain(model, likelihood) and data.numeric().names):
        return whole(state, searcher)
    if data.groups:
        first = whole(state, searcher.sooner(FIRST_TIME))
        if _groups_tell(first):
            return first
        second = plain(first.state or state, searcher)
    else:
        first = plain(state, searcher.sooner(LEVELS_TIME) if data.levels else searcher)
        if not _levels_tell(first, likelihood.data):
            return first
        second = whole(first.state or state, searcher, first.result)
    best = second if second.chosen.rmse < first.chosen.rmse else first
    return replace(best, state=second.state)


def _levels_tell(found: Findings, data: Data) -> bool:
    curve = found.choice.curve
    return not curve.is_exact and found.choice.refits and levels_matter(curve, data)


@quiet_arithmetic()
def adopted(found: Result | Formula, data: Data, constraints: Constraints = ANY_SHAPE) -> Findings:
    """Of another method's equation, whose constants stay as they are."""
    left = name(data.symbols[-1])
    choice = of_result(found, Likelihood.of(data.in_standard_order(), left), refits=False)
    result = found if isinstance(found, Result) else None
    return Findings(
        choice, Model(()), Shape(constraints, left, data.symbols[-1]), data, None, result
    )


def _state_for(
    data: Data, model: Model, likelihood: Likelihood, searcher: Searcher, state: State | None
) -> State:
    """A fresh state, or the given one if it is of this problem."""
    subject = f"{data.fingerprint} {searcher.limits}"
    if not is_plain(model, likelihood):
        sides = [full_text(side) for side in (likelihood.left, *model.outputs)]
        subject += f" {zlib.crc32(str([sides, model.parameters, model.holes]).encode()):x}"
    if state is None:
        return State(subject, searcher.seed)
    if state.subject != subject:
        same_rows = state.subject.split(" ")[0] == data.fingerprint
        other = "functions, form, size or constraints" if same_rows else "rows, columns or noise"
        raise StateError(f"The earlier search had other {other}, so it cannot go on. Start afresh.")
    return state


def _groups_tell(found: Findings) -> bool:
    """Whether no law of the pooled rows could come near."""
    curve = found.choice.curve
    if curve.is_exact or not curve.by_group:
        return curve.is_exact
    shared = Curve.of(curve.form, curve.constants, curve.symbols, found.choice.likelihood.objective)
    own = curve.on(shared.objective).misfit
    return own**2 < (1 - TELLING_GROUPS) * shared.fitted().misfit ** 2


def _plain_search(likelihood: Likelihood, searcher: Searcher, state: State, keep: Keeper) -> Result:
    data = likelihood.data
    if not data.input_sigmas:
        return searcher(data, state, keep)
    table = calibrated(data)
    # Its weights must stay as they were, or the numbers of the alternatives would change.
    pilot = replace(searcher, effort=0.0) if state.pilot else searcher.part(PILOT_SHARE)
    rough = pilot(table, state.pilot)
    choice = of_result(rough, likelihood.on(table))
    weights = choice.likelihood.placed(choice.curve).likelihood.data.weights
    weighted = replace(table, weights=weights, noise=data.noise if data.is_counted else "sigma")
    result = searcher(weighted, replace(state, pilot=rough.state), keep)
    if np.isfinite(values(result.formula(data.symbols[:-1]), data.columns, len(data.y))).all():
        return result
    # It is undefined where some row was measured, so the rows are searched as they are.
    again = replace(searcher, effort=PILOT_SHARE)(replace(weighted, X=data.X))
    return replace(again, state=result.state)


def _on_every_column(found: Findings, likelihood: Likelihood, data: Data) -> Findings:
    """A plain search leaves out the levels and the groups, which the other forms have."""
    curve, own = found.choice[:2]
    if own.data.names == data.names and bool(own.data.groups) == bool(data.groups):
        return found
    own = own.on(likelihood.data)
    curve = Curve.of(curve.form, curve.constants, data.symbols[:-1], own.objective)
    curve = (
        GroupCurve.starting(curve, curve.constants, (), data.group_count) if data.groups else curve
    )
    choice = Choice(own.weighted(curve), own, found.choice.origin._replace(held_out_share=None))
    return replace(found, choice=choice, data=data, result=None)
