"""From a chosen system to its last fit, and to all that is said of it."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from lawsmith.arrays import Matrix, Vector, norm
from lawsmith.dynamics.constants import constants_of, unfixed_note, with_ones_snapped
from lawsmith.dynamics.names import by_run, word_and_run
from lawsmith.dynamics.profiles import with_intervals
from lawsmith.dynamics.refinement import (
    is_exact,
    on_more_rows,
    refitted,
    reweighted,
    with_finer_steps,
)
from lawsmith.dynamics.runs import Option, Population, as_population
from lawsmith.dynamics.series import Series
from lawsmith.dynamics.shooting import Shot
from lawsmith.dynamics.smoothing import RELATIVE_NOISE_COST, telling_share
from lawsmith.dynamics.system import State, System
from lawsmith.dynamics.verdict import PathEvidence, forecast_errors, freedom, noise_scales
from lawsmith.fitting.arrow import root_of
from lawsmith.inference.constants import Constant
from lawsmith.inference.verdict import judge
from lawsmith.law.scatter import Noise

# Of a state's spread, and of the residuals: for the last fit's integration.
FINEST_ERROR, FINEST_SHARE = 1e-8, 0.002
OWN_NOISE_COST = 2.0  # Nats, for each further state.
PASSES, NO_FLOOR = 4, 2e-5  # The second is of a state's largest value.
ALL_ALIKE = "No constant varies between the subjects by more than the noise explains."


class Finished(NamedTuple):
    shot: Shot
    floors: Vector  # Of relative noise.
    snapped: list[Constant]
    given: Collection[str]


def finished(option: Option, series: Series) -> Finished:
    """On all the rows, finely integrated, and under the noise that it shows."""
    shot = option.shot
    if len(shot.windows.series.times) < len(series.times):
        shot = on_more_rows(shot, series)
    shot, floors = reweighted(with_finer_steps(shot, FINEST_ERROR, FINEST_SHARE))
    if series.noise != "absolute" and series.sigmas is None and not is_exact(shot):
        shot, floors = _under_likelier_noise(shot, floors)
    if len(floors) > 1 and np.isinf(floors).all() and not shot.windows.is_pooled:
        pooled = refitted(shot, shot.windows.changed(is_pooled=True))
        gain = _nats(pooled) - _nats(shot) if pooled.nats < np.inf else np.inf
        shot = pooled if gain < OWN_NOISE_COST * (len(floors) - 1) else shot
    shot, snapped = with_ones_snapped(shot, option.given)
    ordered = by_run(shot.constants, (), shot.windows.series.run_count)
    if [*ordered] != shot.keys:
        shot = Shot(shot.rates, ordered, shot.windows, shot.path, 0, bounds=shot.bounds)
    return Finished(shot, floors, snapped, option.given)


def _under_likelier_noise(shot: Shot, floors: Vector) -> tuple[Shot, Vector]:
    """A fit that follows the large values hides that the small ones are measured as finely."""
    is_asked = shot.windows.series.noise == "relative"
    if not (np.nanmin(shot.windows.series.values) > 0 and (is_asked or shot.windows.is_whole)):
        return shot, floors
    other, own = shot, floors
    for _ in range(PASSES):
        other, own = reweighted(other, "relative")
    share = min(map(telling_share, other.residuals.T))
    cost = RELATIVE_NOISE_COST / share * int(np.isinf(floors).sum()) + 1
    is_alike = (other.windows.counts == shot.windows.counts).all()
    return (
        (other, own)
        if is_asked or (is_alike and _nats(other) + cost < _nats(shot))
        else (shot, floors)
    )


def _nats(shot: Shot) -> float:
    weights = shot.windows.weights
    return float(
        shot.windows.counts @ np.log(shot.variances) / 2 - np.log(weights[weights > 0]).sum()
    )


def analysed(fit: Finished, has_subjects: bool, wants_profiles: bool) -> tuple[System, Shot]:
    population = as_population(fit.shot) if has_subjects else None
    shot = population.shot if population else fit.shot
    (windows, series), (constants, root) = (shot.windows, shot.windows.series), constants_of(shot)
    found = [own for own in constants if word_and_run(own.name)[0] not in fit.given]
    verdict, notes = judge(PathEvidence(shot, found, not (found or fit.snapped)))
    constants, subjects = with_intervals(constants, shot, wants_profiles), dict[str, Vector]()
    notes += unfixed_note(shot, constants) if verdict != "none" else []
    if population:
        constants, root, subjects = _of_population(constants, root, population)
        notes += [] if subjects else [ALL_ALIKE]
    constants = [
        own if run is None else replace(own, name=word, group=series.labels[run])
        for own, (word, run) in ((own, word_and_run(own.name)) for own in constants)
    ]
    figures = np.nanmin(series.values, 0), np.nanmax(series.values, 0), *forecast_errors(shot)
    is_aside = ((windows.row_weights == 0) & np.isfinite(series.values)).any(axis=1)
    states = zip(_noises(shot, fit.floors), np.transpose(figures).tolist(), strict=True)
    system = System(
        series.names, shot.rates, (*constants, *fit.snapped), root, verdict,
        tuple(State(own, *rest) for own, rest in states), (), tuple(notes), len(series.times),
        series.run_count, len(windows.rows), tuple(sorted(series.lines[is_aside].tolist())),
        series.clock, series.units, subjects=subjects, degrees=max(freedom(shot), 1),
        run_labels=series.labels if len(shot.values) > len(shot.field.words) else (),
    )  # fmt: skip
    return system, shot


def _noises(shot: Shot, floors: Vector) -> list[Noise]:
    series, scales = shot.windows.series, noise_scales(shot)
    if series.sigmas is not None:
        typical = np.nanmedian(np.where(np.isfinite(series.values), series.sigmas, np.nan), axis=0)
        return [Noise("sigma", scale) for scale in (scales * typical).tolist()]
    floors = floors * (floors > NO_FLOOR * np.nanmax(np.abs(series.values), axis=0))
    return [
        Noise("relative", scale, floor) if floor < np.inf else Noise("absolute", scale)
        for scale, floor in zip(scales.tolist(), floors.tolist(), strict=True)
    ]


def _of_population(
    constants: list[Constant], root: Matrix, population: Population
) -> tuple[list[Constant], Matrix, dict[str, Vector]]:
    """The subjects' constants become their mean, and are kept apart."""
    shot, spreads = population
    words, places, runs = shot.field.words, shot.field.places, shot.windows.series.run_count
    means = root[places].mean(axis=1)
    between = np.array([spreads.get(word, 0.0) ** 2 / runs for word in words])
    root = root_of(means @ means.T + np.diag(between)) if words else root

    def constant(k: int, word: str) -> Constant:
        if word not in spreads:
            return constants[places[k, 0]]
        value, error = float(shot.values[places[k]].mean()), norm(root[k])
        reach = error * float(stdtrit(runs - 1, 0.975))
        return Constant(
            word, value, error, spread=spreads[word], ends=(value - reach, value + reach)
        )

    own = {
        word: shot.values[rows] for word, rows in zip(words, places, strict=True) if word in spreads
    }
    return [constant(k, word) for k, word in enumerate(words)], root, own
