"""Let a column of labels shift or scale a part of a law."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from lawsmith.arrays import Matrix
from lawsmith.discovery.candidates import Candidate, Fill, shortest
from lawsmith.discovery.working_tables import refilled
from lawsmith.expression.formula import Formula, call, name, quotient, total
from lawsmith.expression.names import identifiers
from lawsmith.fitting.data import Data
from lawsmith.fitting.families import NORMAL
from lawsmith.fitting.least_squares import tangent_basis
from lawsmith.fitting.noise import chance_of_gain
from lawsmith.fitting.score import TERM_COST
from lawsmith.models.curve import Curve
from lawsmith.models.model import Model
from lawsmith.search.tuning import PLANE_CHANCE

SHIFT, SCALE = "shift", "log_factor"  # Of the whole part, beside the changes in its constants.
FITTED_OPTIONS, LEAST_GAIN = 3, 2.0  # The second is nats for each level, to first order.
CHANCE = 0.03  # That labels without an effect are looked into.
# Changes in one place are the plainest to read. Another must gain so many nats more, and so much
# of its own gain.
PLAINER, PLAINER_SHARE = 0.3, 0.15
EFFECT_CREDIT = 1.5  # Nats. An effect is seldom far beyond the noise, so it takes few digits.
REPEAT_COST = 4.5  # Nats for each level of a column that has an effect already.


class Option(NamedTuple):
    column: str
    place: str  # A constant, SHIFT or SCALE.
    gain: float = 0.0  # In nats, to first order.
    chance: float = 1.0


def levels_matter(curve: Curve, data: Data) -> bool:
    """Whether a column of labels would explain much of what the curve leaves."""
    options = [*_options(curve, data, data.categories, curve.constants)]
    return any(each.chance * len(options) < CHANCE for each in options)


def with_level_effects(best: Candidate, hole: str, model: Model, data: Data) -> Candidate:
    """One column after another changes this unknown part, while that shortens the description."""
    inputs, done = set(model.holes[hole].inputs), set[tuple[str, str]]()
    columns = [column for column, own in data.categories.items() if own and set(own) <= inputs]
    words = [word for word in best.curve.constants if word in best.fills[hole].formula.names]
    start, is_scaled = best, best.objective.family is not NORMAL or bool(best.objective.noise_floor)
    is_scaled &= not (best.objective.family.high == 1 and words)
    usual = {SCALE} if is_scaled else set(words) or {SHIFT}
    while columns and best.length < math.inf:
        options = [o for o in _options(best.curve, data, columns, words) if o[:2] not in done]
        options = [o for o in options if o.gain > LEAST_GAIN * len(data.categories[o.column])]
        options.sort(key=lambda each: each.chance)
        plain = [each for each in options if each.place in usual][:1]
        trials = []
        for option in dict.fromkeys([*options[:FITTED_OPTIONS], *plain]):
            repeats = sum(column == option.column for column, _ in done)
            # A column that someone has recorded is as likely to matter as not.
            cost = math.log(len(columns) * (len(words) + 2)) - EFFECT_CREDIT
            cost += REPEAT_COST * repeats * len(data.categories[option.column])
            trial = _changed(best, hole, model, data, option, cost)
            if (gain := best.length - trial.length) > 0:
                oddness = (PLAINER + PLAINER_SHARE * gain) * (option.place not in usual)
                trials.append((gain - oddness, trial, option))
        if not trials:
            break
        _, best, option = max(trials, key=lambda each: each[0])
        usual = {option.place, *(place for _, place in done)}
        done.add(option[:2])
    if start.curve.used or not columns[1:]:
        return best
    # The plain regression on all of them picks nothing, so weak effects may pay together.
    for column in columns:
        start = _changed(start, hole, model, data, Option(column, SCALE if is_scaled else SHIFT), 0)
    if chance_of_gain(start.objective, start.curve.misfit, start.free) > PLANE_CHANCE:
        return best
    fill = start.fills[hole]
    fill = fill._replace(structure=fill.structure - TERM_COST * (start.free - 1))
    return shortest([best, replace(start, fills={**start.fills, hole: fill})])


def level_constants(form: Formula, data: Data) -> list[str]:
    """Those that are a level's effect. A column keeps all of its levels, or none."""
    levels = {name(data.symbols[j]) for own in data.categories.values() for j in own}
    products = (node.parts for node in form.walk() if node.kind == "product")
    pairs = (own for own in products if len(own) == 2 and own[1] in levels)
    return [first.value for first, _ in pairs if first.kind == "name"]


def _options(
    curve: Curve, data: Data, columns: Collection[str], words: Collection[str]
) -> Iterator[Option]:
    """By the score test."""
    rows, slopes = curve.objective.working(curve.values), curve.slopes()
    if not (columns and np.isfinite(slopes).all() and np.isfinite(curve.values).all()):
        return
    tangent, residuals = tangent_basis(slopes), rows.residuals(curve.values)
    places = {word: own for word, own in zip(curve.constants, slopes, strict=True) if word in words}
    family = curve.objective.family
    if not (words and family.is_counted):  # Or a count could leave its range.
        places[SHIFT] = rows.weights
    if not (words and family.high == 1):
        places[SCALE] = rows.weights * curve.values
    for column in columns:
        levels: Matrix = data.X[:, data.categories[column]].T
        for place, slope in places.items() if len(levels) else ():
            novel = tangent_basis(np.vstack([tangent, levels * slope]))[len(tangent) :]
            if len(novel) and (left := curve.freedom - len(novel)) > 0:
                share = min(
                    float(np.sum((novel @ residuals) ** 2) / (residuals @ residuals)), 1 - 1e-15
                )
                chance = fdtrc(len(novel), left, share / (1 - share) * left / len(novel))
                gain = -rows.rows / 2 * math.log1p(-share)
                yield Option(column, place, gain, float(chance) - 1e-300 * gain)


def _changed(
    best: Candidate, hole: str, model: Model, data: Data, option: Option, cost: float
) -> Candidate:
    symbols, fill = [data.symbols[j] for j in data.categories[option.column]], best.fills[hole]
    taken = [*data.symbols, *best.curve.constants]
    formula, sizes = with_effects(fill.formula, option.place, symbols, taken)
    return refilled(best, model, {hole: Fill(formula, fill.structure + cost)}, sizes)


def with_effects(
    formula: Formula, place: str, symbols: Sequence[str], taken: Sequence[str]
) -> tuple[Formula, dict[str, float]]:
    """Of each of these columns, in that place; and their new constants, which are 0."""
    words = identifiers([*taken, *(f"{place} {symbol}" for symbol in symbols)])[len(taken) :]
    terms = [quotient([name(w), name(s)]) for w, s in zip(words, symbols, strict=True)]
    return _with_terms(formula, place, terms), dict.fromkeys(words, 0.0)


def _with_terms(formula: Formula, place: str, terms: list[Formula]) -> Formula:
    parts = list(formula.parts if formula.kind == "product" else (formula,))
    if place == SHIFT:
        return total([*(formula.parts if formula.kind == "sum" else (formula,)), *terms])
    if place == SCALE:
        last = parts[-1]
        if last.kind == "exp" and any(word.startswith(SCALE) for word in last.names):
            inner = parts.pop().parts[0]
            terms = [*(inner.parts if inner.kind == "sum" else (inner,)), *terms]
        return quotient([*parts, call("exp", total(terms))])

    def changed(node: Formula) -> Formula | None:
        if node.kind == "sum" and name(place) in node.parts:
            rest = (part if part == name(place) else part.mapped(changed) for part in node.parts)
            return total([*rest, *terms])
        return total([node, *terms]) if node == name(place) else None

    return formula.mapped(changed)
