"""A system chosen for a series. Where the plain ones leave a pattern, wider models get a turn."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.discovery.met_systems import SystemChoice, choice_of, misfits_in
from lawsmith.discovery.run_effects import by_the_runs, with_varying_rates
from lawsmith.dynamics.candidates import Candidate
from lawsmith.dynamics.delays import likeliest_lag
from lawsmith.dynamics.hidden import SimulatedSearch, with_hidden_state
from lawsmith.dynamics.names import Delay, typical
from lawsmith.dynamics.refinement import first_windows, is_exact, refitted, stays_bounded
from lawsmith.dynamics.runs import MOST_RUNS, Option
from lawsmith.dynamics.selection import SystemSearch
from lawsmith.dynamics.series import Series
from lawsmith.dynamics.shooting import Shot
from lawsmith.dynamics.verdict import PathEvidence
from lawsmith.expression.formula import name, values
from lawsmith.models.model import Model, Parameter
from lawsmith.search.searcher import Searcher

SEARCH_ROWS, FINAL_ROWS = 900, 6000  # For all candidates; for the finalists.
SHORTEST_STRETCH, LONGEST_STRETCH = 100, 300
COARSE_ROWS = 25
TELLING_LAG = 0.8  # Of the misfit without it.
HIDING_STATES, HIDING_ROWS = 3, 3000  # With more, no hidden state is looked for.
HIDDEN_COST, DELAY_COST, CONTRIVED = 3.0, 2.0, 7.5  # Nats. The last is of one state's rate.
LEAST_GAIN = 0.5  # The share of the squared errors that a wider model may leave.


def chosen_system(
    series: Series,
    model: Model,
    searcher: Searcher,
    varies: Sequence[str] | None,
    earlier: Sequence[Candidate],
) -> SystemChoice:
    """Without `varies`, the rows decide which constants differ by run."""
    series, model = _with_lags(series, model)
    plain = _searched(series, model, searcher, earlier, bool(varies))
    is_whole = len(plain.best.shot.windows.series.times) == len(series.times)

    def by_run(choice: SystemChoice) -> SystemChoice:
        if varies:
            return with_varying_rates(choice, varies)
        is_open = varies is None and 1 < series.run_count <= MOST_RUNS and is_whole
        return by_the_runs(choice) if is_open else choice

    choice, may_widen = by_run(plain), model.is_open and series.names.is_plain and is_whole
    for wider in (_with_delay, _with_hidden) if may_widen and not is_exact(plain.best.shot) else ():
        misfits = misfits_in(choice.best.shot)
        is_contrived = len(series.names.states) == 1 and (
            choice.best.structure > CONTRIVED or len(choice.best.shot.field.words) > 2
        )
        if (misfits or is_contrived) and not searcher.is_late:
            for other in map(by_run, wider(series, model, searcher, plain.best)):
                if other.best.beats(choice.best) and (
                    not misfits or _is_far_closer(other.best, choice.best)
                ):
                    choice = other
    return choice._replace(candidates=plain.candidates)


def _searched(
    series: Series, model: Model, searcher: Searcher, earlier: Sequence[Candidate], keeps_runs: bool
) -> SystemChoice:
    def drawn() -> SystemChoice:
        return choice_of(search := SimulatedSearch(series, model, searcher), search.run())

    if series.names.hidden:
        return drawn()
    share = SEARCH_ROWS // series.run_count  # Runs from many starts show the most.
    few = series.thinned(SEARCH_ROWS, min(max(share, SHORTEST_STRETCH), LONGEST_STRETCH))
    few, more = (
        (series, series) if keeps_runs else (few, series.thinned(FINAL_ROWS, FINAL_ROWS // 6))
    )
    may_draw = model.parameters and not model.holes and len(series.times) <= FINAL_ROWS
    try:
        search = SystemSearch(few, model, searcher)
        found = choice_of(search, search.run(None if few is series else more, earlier))
    except ValueError:
        if may_draw:
            return drawn()
        raise
    # The smooth path may have misled it: the system may be stiff, or the rows coarse.
    if may_draw and (misfits_in(found.best.shot) or len(series.times) < COARSE_ROWS):
        with suppress(ValueError):
            return other if (other := drawn()).best.beats(found.best) else found
    return found


def _with_lags(series: Series, model: Model) -> tuple[Series, Model]:
    """A delay that is one constant begins where the rows suggest, and stays within the record."""
    if not (names := series.names).delays:
        return series, model
    parameters, lags = {own.name: own for own in model.parameters}, []
    smooth = first_windows(series._replace(names=replace(names, delays=())))[1]
    for delay in names.delays:
        if own := parameters.get(str(delay.amount.value)):
            lag = likeliest_lag(series, smooth, names.inputs.index(delay.input))[0]
            low, high = max(own.low, 0), min(own.high, series.span)
            start = min(max(lag, low), high) if own.start is None else own.start
            parameters[own.name] = own._replace(start=start, low=low, high=max(high, start))
        lags.append(float(values(delay.amount, {w: p.first for w, p in parameters.items()}, 1)[0]))
        if not 0 <= lags[-1] < series.span:
            raise ValueError(
                f"The delay in {delay} is {lags[-1]:g}, but the record is {series.span:g} long."
            )
    return series._replace(lags=tuple(lags)), replace(model, parameters=tuple(parameters.values()))


def _with_delay(
    series: Series, model: Model, searcher: Searcher, _: Option
) -> Iterator[SystemChoice]:
    """Of the input whose lag tells most. It takes that input's place."""
    names = series.names
    if not (inputs := [k for k, own in enumerate(names.inputs) if own != names.time]):
        return
    smooth = first_windows(series)[1]
    (lag, share), k = min(
        ((likeliest_lag(series, smooth, k), k) for k in inputs), key=lambda own: own[0][1]
    )
    if share < TELLING_LAG:
        word = next(own for own in ("delay", "delay_", "delay__") if own not in names.symbols)
        names = replace(names, delays=(Delay(names.inputs[k], name(word)),))
        used = tuple(j for j in range(len(names.symbols)) if j != len(names.carried) + k)
        holes = {hole: own._replace(inputs=used) for hole, own in model.holes.items()}
        model = Model(model.outputs, (Parameter(word, lag, 0.0, series.span, False),), holes)
        search = SystemSearch(series._replace(names=names, lags=(lag,)), model, searcher)
        found = choice_of(search, search.run(None), DELAY_COST)
        if any(names.symbols[-1] in rate.names for rate in found.best.shot.rates):
            yield found


def _with_hidden(
    series: Series, model: Model, searcher: Searcher, plain: Option
) -> Iterator[SystemChoice]:
    """It acts on the state that is followed worst."""
    names, shot, count = series.names, plain.shot, len(series.names.states)
    is_large = count > HIDING_STATES or len(series.times) > HIDING_ROWS or series.spans_decades
    if names.order > 1 or is_large or series.run_count > MOST_RUNS:
        return
    k, cost = int(shot.losses.argmax()), HIDDEN_COST + plain.structure * (count - 1) / count
    hiding, model, seeds = with_hidden_state(series, model, shot.rates, typical(shot.constants), k)

    weights = None if misfits_in(shot) else shot.windows.row_weights
    with suppress(ValueError):
        search = SimulatedSearch(hiding, model, searcher, seeds, weights)
        own = (found := choice_of(search, search.run(), cost)).best.shot
        if stays_bounded(own) and PathEvidence(own).explains() and _is_its_own(own):
            yield found


def _is_its_own(shot: Shot) -> bool:
    """Whether the last state is more than a constant, or than what the others leave of a total."""
    path, runs = shot.path, shot.windows.series.runs
    levels = runs[:, None] == np.unique(runs)
    basis = np.hstack([levels, path[:, :-1] / np.abs(path[:, :-1]).max(axis=0)])
    left = path[:, -1] - basis @ np.linalg.lstsq(basis, path[:, -1])[0]
    return bool(np.linalg.norm(left) > 1e-6 * np.linalg.norm(path[:, -1]))


def _is_far_closer(new: Option, old: Option) -> bool:
    """Through whole runs. Where errors come in runs, a score says little."""

    def squares(shot: Shot) -> Vector:
        values, whole = shot.windows.series.values, refitted(shot, shot.windows.whole)
        if whole.nats == np.inf:
            return np.full(values.shape[1], np.inf)
        return np.nansum((values - whole.path[:, : values.shape[1]]) ** 2, axis=0)

    return bool(np.log(squares(new.shot) / squares(old.shot)).sum() < np.log(LEAST_GAIN))
