"""Fit a given form from a poor start, or from none."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import filterfalse, islice, product

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.formula import values as values_of
from lawsmith.expression.program import FACTOR, INDEX, KIND
from lawsmith.expression.structure import COS, SIN, TAN
from lawsmith.fitting.artefacts import loses_its_digits
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import ARGUMENT, Objective
from lawsmith.models.curve import Curve
from lawsmith.models.named_forms import Use, drawn, in_usual_order, sorted_alike
from lawsmith.models.symmetries import inside_waves

SEARCH_ROWS, DRAWS = 500, 1500
HEATS = ((100, 8), (12, 200))  # How many starts go on, and for how many steps.
LAST_STEPS, LAST_TOLERANCE, SAME_LOSS = 3000, 1e-15, 2e-6
HOPS, HOP_STEPS = 25, 15  # Tries in a row that gain nothing, for each constant; and their steps.
LEAST_GAIN = 1e-3  # Of the loss. Less may be the same minimum, with its terms renamed.
THRESHOLDS, ZOOMS = 200, 4
FREQUENCIES, MAX_TUNED = 200, 4
# Further nats for a bad row. A user's form cannot bend to meet it, and should agree with other
# programs' least squares unless a row is plainly wrong.
GIVEN_FORM_OUTLIERS = 12.0
RESISTANT_PASSES = 8


def fit_form(
    curve: Curve,
    given: Mapping[str, float],
    budget: Budget,
    rng: np.random.Generator,
    uses: Sequence[Use] = (),
) -> Curve:
    rows = curve.objective
    curve = _least_squares(curve.on(rows.working(None)), given, budget, rng, uses)
    for changes in (in_usual_order, sorted_alike) if uses else ():
        for change in changes(uses, curve.constants):
            other, limits = curve.rewritten(curve.form, change), curve.limits([*change])
            is_allowed = (np.clip([*change.values()], *limits) == [*change.values()]).all()
            if (
                is_allowed
                and not set(change) & set(given)
                and other.misfit <= curve.misfit * (1 + SAME_LOSS) + 1e-13
            ):
                curve = other
    return curve.on(rows) if rows.is_plain else curve.on(rows).fitted(30)


def resistant(curve: Curve) -> Curve:
    """Refitted under Cauchy's weights, since many bad rows hide each other from least squares."""
    rows = curve.objective
    for _ in range(RESISTANT_PASSES):
        misses = rows.misses(curve.on(rows).values)
        if not 0 < (typical := float(np.median(np.abs(misses)))) < np.inf:
            break
        curve = curve.on(rows.weighted(rows.weights / np.hypot(1, misses / typical))).fitted(4)
    return curve.on(rows)


def _least_squares(
    curve: Curve,
    given: Mapping[str, float],
    budget: Budget,
    rng: np.random.Generator,
    uses: Sequence[Use],
) -> Curve:
    """Of the best minima found, the one nearest the start, so that like terms keep their names."""
    if not curve.constants:
        return curve
    program, few = curve.program, curve.objective.draw(SEARCH_ROWS, rng)
    start = np.array(list(curve.constants.values()))
    first = Fit(program, few, LAST_STEPS, 1e-12)
    draws = _draws(curve.on(few), start, [name in given for name in curve.constants], rng)
    inputs, words = curve.on(few).inputs, list(curve.constants)
    for use in uses:
        xs = [values_of(part, inputs, few.rows) for part in use.arguments]
        for word, kind in use.kinds.items() if np.isfinite(xs).any(axis=1).all() else ():
            if word not in given:
                found = drawn(kind, xs, few.target(), DRAWS, rng)
                draws[:, words.index(word)] = np.clip(found, *curve.limits([word])[:, 0])
    fits = [Fit(program.at(draw), few, 0) for draw in draws if not budget.is_late]
    waves = [k for k, word in enumerate(curve.constants) if word in inside_waves(curve.form)]
    for count, steps in HEATS:
        leaders = list(islice(filterfalse(_is_spurious, sorted(fits, key=lambda f: f.loss)), count))
        if waves and leaders and not budget.is_late:
            leaders += _tuned(leaders[0], waves, curve)[: count // 4]
        fits = [Fit(fit.program, few, steps, 1e-10) for fit in leaders if not budget.is_late]
    fits = list(filterfalse(_is_spurious, fits))
    first = fits[0] if fits and not given and _is_spurious(first) else first
    lowest = min(fit.loss for fit in (first, *fits))
    if lowest == np.inf:
        raise ValueError(
            "The form is undefined on some rows for every start that was tried. Give a start at "
            "which it is defined."
        )
    best = [fit for fit in (first, *fits) if fit.loss <= lowest * (1 + SAME_LOSS) + 1e-28]
    nearest = min(best, key=lambda fit: _distance(fit.program.constants, start))
    fit = Fit(_hopped(nearest, draws, budget, rng).program, few, LAST_STEPS, LAST_TOLERANCE)
    fit = _with_thresholds(fit, curve, budget)
    return replace(curve, program=fit.program).fitted(30)


def _draws(curve: Curve, start: Vector, stated: list[bool], rng: np.random.Generator) -> Matrix:
    """Around a stated start; otherwise like a number, or a column's place, size or width."""
    rows, shape = curve.objective, (DRAWS, len(start))
    columns = np.array([*(rows.x[j] * rows.scales[j] for j in curve.used * 3), rows.target()])
    column = rng.integers(len(columns), size=shape)
    place, width = columns[column, rng.integers(rows.rows, size=shape)], columns.std(axis=1)[column]
    spread = 10 ** rng.normal(0, 0.7, shape) * rng.choice([1, 1, 1, -1], shape)
    kinds = [np.sign(spread), spread, place, place, width * spread / 3, spread / width * 3]
    kinds += [place * spread, spread / place, spread / place**2]
    anew = np.nan_to_num(np.choose(rng.integers(len(kinds), size=shape), kinds), posinf=1, neginf=1)
    nearby = start * 10 ** (rng.normal(0, 1, shape) * rng.uniform(0.1, 1.5, (DRAWS, 1)))
    draws = np.where((start != 0) & stated & (rng.random((DRAWS, 1)) < 0.8), nearby, anew)
    for own, word in zip(draws.T, curve.constants, strict=True):
        low, high = curve.bounds.get(word, (-np.inf, np.inf))
        if (outside := (own < low) | (own > high)).any():
            beyond = low + np.abs(own) if high == np.inf else high - np.abs(own)
            own[outside] = (rng.uniform(low, high, DRAWS) if high - low < np.inf else beyond)[
                outside
            ]
    return draws


def _tuned(fit: Fit, waves: list[int], curve: Curve) -> list[Fit]:
    """A frequency is found only from close by, so each constant of a wave tries them all.

    It may be an angular frequency, a count of cycles, a period, or a period over 2π.
    """
    rows, values, fits = fit.objective, np.array(list(fit.program.constants.values())), []
    turns = np.arange(2.0, np.pi * rows.rows, 2.0)[:FREQUENCIES]
    for k, j in product(waves[:MAX_TUNED], curve.used[:2]):
        rates = turns / (np.ptp(rows.x[j]) * rows.scales[j] or 1.0)
        for value in np.concatenate([rates, rates / (2 * np.pi), 2 * np.pi / rates, 1 / rates]):
            start = fit.program.at(np.where(np.arange(len(values)) == k, value, values))
            fits.append(Fit(start, rows, 0))
    return list(
        islice(filterfalse(_is_spurious, sorted(fits, key=lambda fit: fit.loss)), FREQUENCIES // 10)
    )


def _is_spurious(fit: Fit) -> bool:
    """Whether it fits by its rounding errors, or by a wave that turns by over half a cycle from row
    to row, where a slower one would do.
    """
    if fit.loss == np.inf:
        return False
    nodes, planes = fit.program.nodes, fit.objective.linearised(fit.program)[0]
    if loses_its_digits(nodes, planes):
        return True
    waves = (nodes[:, KIND] == FACTOR) & np.isin(nodes[:, INDEX], (SIN, COS, TAN))
    angles = np.sort(planes[ARGUMENT, :-1][waves])
    return any(np.quantile(gaps[gaps > 0], 0.1) > np.pi for gaps in np.diff(angles) if gaps.any())


def _hopped(fit: Fit, draws: Matrix, budget: Budget, rng: np.random.Generator) -> Fit:
    """A long form is seldom drawn right all at once, so redraw two constants at a time."""
    count, failures = draws.shape[1], 0
    for draw in draws if count > 2 else ():
        if failures > HOPS * count or budget.is_late:
            break
        start = np.where(rng.permutation(count) < 2, draw, list(fit.program.constants.values()))
        other, failures = Fit(fit.program.at(start), fit.objective, HOP_STEPS, 1e-6), failures + 1
        if other.loss < fit.loss * (1 - LEAST_GAIN) - 1e-28 and not _is_spurious(other):
            fit, failures = other, 0
    return fit


def _with_thresholds(fit: Fit, curve: Curve, budget: Budget) -> Fit:
    """The place of a step has no slope to follow, so it is scanned, and put midway between rows."""
    rows: Objective = curve.objective
    flat = ~fit.objective.slopes(fit.program, 0, fit.objective.rows)[1].any(axis=1)
    for k in np.flatnonzero(flat) if curve.used else ():
        values = np.array(list(fit.program.constants.values()))
        shares = np.linspace(0, 1, THRESHOLDS)
        places = np.concatenate(
            [np.quantile(rows.x[j] * rows.scales[j], shares) for j in curve.used]
        )
        places = np.unique([*places, *-places, values[k]])
        for zoom in range(ZOOMS * (not budget.is_late)):
            starts = (np.where(np.arange(len(values)) == k, place, values) for place in places)
            fits = [
                Fit(fit.program.at(start), rows if zoom else fit.objective, 3) for start in starts
            ]
            losses = np.array([each.loss for each in fits])
            level = np.flatnonzero(losses <= losses.min() * (1 + SAME_LOSS) + 1e-28)
            if len(level) == len(places):  # It is no threshold, and changes nothing.
                break
            fit = fits[level[len(level) // 2]]
            low, high = places[np.clip([level[0] - 2, level[-1] + 2], 0, len(places) - 1)]
            places = np.linspace(low, high, 25)
    return fit


def _distance(constants: Mapping[str, float], start: Vector) -> float:
    values = np.array(list(constants.values()))
    sizes = np.log(np.abs(values) + 1e-300) - np.log(np.abs(start) + 1e-300)
    return float(np.sum(sizes[start != 0] ** 2) + 25 * np.sum(values * start < 0))
