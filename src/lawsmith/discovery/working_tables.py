"""Plain tables to search, each of which says what an unknown part of a model must be.

A flexible stand-in for each part first fixes the constants around it.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations_with_replacement, product
from typing import Any

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.discovery.candidates import Candidate, Fill
from lawsmith.expression.formula import Formula, call, name, number, quotient, total, values
from lawsmith.fitting.data import Data
from lawsmith.fitting.score import TERM_COST
from lawsmith.models.model import Model

MOST_TERMS, HIGHEST_DEGREE, ROWS_PER_TERM = 45, 8, 3  # Of a stand-in.
STEP = 1e-6


def filled(model: Model, fills: Mapping[str, Fill]) -> Formula:
    return model.outputs[0].substituted({hole: fill.formula for hole, fill in fills.items()})


def refilled(
    now: Candidate, model: Model, fills: Mapping[str, Fill], constants: Mapping[str, Any]
) -> Candidate:
    """With other fills for some parts. A constant that is not given starts from what it has."""
    fills = {**now.fills, **fills}
    return Candidate(now.curve.rewritten(filled(model, fills), constants).fitted(30), fills)


def asked_of(hole: str, now: Candidate, model: Model, data: Data, typical: bool = False) -> Data:
    """What each row asks of this part, with the weight that the form's slope gives it.

    If `typical`, each group's rows are moved to where they would lie in a typical group, at the
    first level of each column of labels.
    """
    curve, rows, fill = now.curve, now.objective, now.fills[hole].formula
    around = filled(model, {**now.fills, hole: Fill(name("a part"))})
    inputs, working = curve.inputs, rows.working(curve.values)
    part = values(fill, inputs, rows.rows)
    step = STEP * np.abs(part) + STEP**2 * (np.abs(part).max() or 1.0)
    above, below = (values(around, inputs | {"a part": part + s}, rows.rows) for s in (step, -step))
    slopes = (above - below) / (2 * step * rows.scales[-1]) * working.weights
    if typical:
        first = {
            symbol: 0.0
            for symbol, own in zip(data.symbols, data.names, strict=False)
            if own in data.levels
        }
        usual = values(fill, inputs | curve.constants | first, rows.rows)
        part = np.where(np.isfinite(usual), usual, part)
    asked = part + working.residuals(curve.values) / slopes
    is_usable = np.isfinite(asked) & np.isfinite(slopes)
    is_usable &= True if data.censored is None else data.censored == 0
    if len(kept := np.flatnonzero(is_usable)) < 3:
        raise ValueError("The form does not change with its unknown part, so that cannot be found.")
    own = list(model.holes[hole].inputs)
    return replace(
        data,
        X=data.X[:, own],
        y=asked,
        weights=np.abs(slopes),
        names=[data.symbols[j] for j in own],
        target="a part",
        noise="absolute",
        input_sigmas={},
        censored=None,
        levels={},
    ).take(kept)


def scaling(hole: str, now: Candidate, model: Model) -> dict[str, int]:
    """If the user's constants can do all that a factor on this part does: their powers of it."""
    curve, inputs = now.curve, now.curve.inputs
    doubled = Fill(quotient([number(2), now.fills[hole].formula]))
    wanted = values(filled(model, {**now.fills, hole: doubled}), inputs, now.rows)
    for word, power in product(model.constants, (1, -1)):
        same = values(curve.form, inputs | {word: inputs[word] * 2.0**power}, len(wanted))
        # A factor above zero keeps a constant within bounds of 0 and infinity, and no others.
        is_free = all(abs(end) in (0, math.inf) for end in model.bounds.get(word, ()))
        if is_free and np.allclose(same, wanted, 1e-9, 0):
            return {word: power}
    return {}


def stand_ins(hole: str, start: Candidate, model: Model) -> Iterator[Candidate]:
    """Polynomials, and their exponentials, of ever higher degree while that pays."""
    inputs = start.curve.inputs
    symbols = [start.curve.symbols[j] for j in model.holes[hole].inputs]
    for logged in (True, False):
        axes = [_axis(word, inputs[word], logged) for word in symbols if np.ptp(inputs[word])]
        now, terms, failures = start, list[Formula](), 0
        for degree in range(1, HIGHEST_DEGREE + 1) if axes else ():
            if math.comb(len(axes) + degree, degree) > min(MOST_TERMS, start.rows / ROWS_PER_TERM):
                break
            powers = list(combinations_with_replacement(axes, degree))
            words = [f"{hole}_{len(terms) + k}" for k in range(len(powers))]
            terms += [quotient([name(w), *each]) for w, each in zip(words, powers, strict=True)]
            grown = [name(hole), call("exp", total(terms))] if logged else [name(hole), *terms]
            fill = Fill(quotient(grown) if logged else total(grown), TERM_COST * len(terms))
            trial = refilled(now, model, {hole: fill}, dict.fromkeys(words, 0.0))
            failures, now = (failures + 1) * (trial.length > now.length), trial
            yield trial
            if failures > 1:
                break


def _axis(symbol: str, x: Vector, logged: bool) -> Formula:
    """The column, or its logarithm, from −1 to 1."""
    u, x = (call("log", name(symbol)), np.log(x)) if logged and x.min() > 0 else (name(symbol), x)
    middle, half = float(x.min() + x.max()) / 2, float(np.ptp(x)) / 2
    return quotient([total([u, number(-middle)])], [number(half)])
