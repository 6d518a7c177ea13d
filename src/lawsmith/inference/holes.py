"""Fill the unknown parts of a form.

A flexible stand-in for each part first fixes the constants around it. Each row then says what the
part must be there, which is a plain table to search. What is found is fitted within the whole form.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from itertools import combinations_with_replacement, product
from typing import Any, NamedTuple

import numpy as np

from lawsmith.expression.formula import Formula, call, name, number, quotient, total, values
from lawsmith.fitting.constraints import ANY_SHAPE
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.patterns import find_pattern
from lawsmith.fitting.score import TERM_COST
from lawsmith.fitting.surprises import has_surprise
from lawsmith.inference.contest import Entry, best_sharing, proposals, pruned, ranked, shortest
from lawsmith.inference.curve import Curve
from lawsmith.inference.data import Data
from lawsmith.inference.form import Form
from lawsmith.inference.searcher import Searcher
from lawsmith.search import tuning

SHARES = (0.03, 0.12, 0.25, 0.6)  # Of the effort. Each search has better constants around it.
MOST_TERMS, HIGHEST_DEGREE, ROWS_PER_TERM = 45, 8, 3  # Of a stand-in.
STEP, FINALISTS = 1e-6, 5


class _Found(NamedTuple):
    """What may fill one part."""

    fill: Formula
    constants: Mapping[str, float]
    cost: float


def fill_holes(
    form: Form, start: Curve, data: Data, searcher: Searcher, allows: Callable[[Curve], bool]
) -> list[Entry]:
    """The best first. In `start`, each unknown part is a constant of its name."""
    searcher = replace(searcher, limits=replace(searcher.limits, constraints=ANY_SHAPE))
    now = Entry.of(start, 0.0, {hole: name(hole) for hole in form.holes})
    for hole in form.holes:
        now = shortest([now, *_stand_ins(now, hole, form)])
    found: dict[str, _Found] = {}
    costs, entries = dict.fromkeys(form.holes, 0.0), list[Entry]()
    for turn, share in enumerate(SHARES):
        before = entries[0].key if entries else None
        for hole in form.holes:
            table = _table_of(hole, now, form, data)
            others = [f for h, f in now.fills.items() if h != hole]
            others += [each.fill for h, each in found.items() if h != hole]
            taken = {*data.symbols, *form.constants, *(word for f in others for word in f.names)}
            result, powers = (
                searcher.part(share / len(costs)).unseen(table),
                _scaling(now, hole, form),
            )
            trials = []
            for fill, constants, cost, _, scale in proposals(
                result, table, searcher.limits, taken, bool(powers)
            ):
                moved = {word: _values(now.curve)[word] * scale**p for word, p in powers.items()}
                whole = sum((costs | {hole: cost}).values())
                trials.append((_filled(now, form, {hole: fill}, constants | moved, whole), cost))
            if not trials:
                continue
            best, cost = min(trials, key=lambda trial: trial[0].length)
            fill = best.fills[hole]
            own = {w: v for w, v in _values(best.curve).items() if w in {*fill.names, *powers}}
            found[hole] = _Found(fill, own, cost)
            entries += [trial for trial, _ in trials if not _has_stand_in(trial, form)]
            if best.length < now.length:
                now, costs[hole] = best, cost
        if len(found) == len(costs):
            fills = {hole: each.fill for hole, each in found.items()}
            constants = {w: v for each in found.values() for w, v in each.constants.items()}
            entries.append(
                _filled(now, form, fills, constants, sum(f.cost for f in found.values()))
            )
        entries = _finished(entries, form.constants, allows)
        if searcher.is_late or (
            entries and _is_settled(entries[0], turn > 0 and entries[0].key == before)
        ):
            break
    return entries


def _values(curve: Curve) -> dict[str, Any]:
    return curve.constants | curve.by_group


def _scaling(entry: Entry, hole: str, form: Form) -> dict[str, int]:
    """If the user's constants can do all that a factor on this part does: their powers of it."""
    curve, inputs = entry.curve, entry.curve.inputs
    scaled = form.right.substituted({**entry.fills, hole: quotient([number(2), entry.fills[hole]])})
    wanted = values(scaled, inputs, curve.objective.rows)
    for word, power in product(form.constants, (1, -1)):
        same = values(curve.form, inputs | {word: inputs[word] * 2.0**power}, len(wanted))
        if np.allclose(same, wanted, 1e-9, 0) and word not in curve.bounds:
            return {word: power}
    return {}


def _finished(
    entries: list[Entry], given: Collection[str], allows: Callable[[Curve], bool]
) -> list[Entry]:
    def is_sound(curve: Curve) -> bool:
        return allows(curve) and (
            bool(curve.by_group) or not has_surprise(Fit(curve.program, curve.objective, 0))
        )

    entries = ranked(entries)
    entries = [entry for entry in entries if is_sound(entry.curve)] or entries
    own = [
        (e, [word for word in e.curve.constants if word not in given]) for e in entries[:FINALISTS]
    ]
    better = [pruned(best_sharing(entry, words), given) for entry, words in own]
    return ranked([*entries, *(entry for entry in better if allows(entry.curve))])


def _is_settled(best: Entry, has_stood: bool) -> bool:
    curve, rows = best.curve, best.curve.objective
    if curve.is_exact:
        return True
    return has_stood and not find_pattern(curve.program, rows, tuning.SLIGHT_ALARMS)


def _has_stand_in(entry: Entry, form: Form) -> bool:
    return bool(entry.curve.form.names & set(form.holes))


def _filled(
    entry: Entry,
    form: Form,
    fills: Mapping[str, Formula],
    constants: Mapping[str, float],
    structure: float,
) -> Entry:
    fills = {**entry.fills, **fills}
    curve = entry.curve.rewritten(form.right.substituted(fills), constants)
    return Entry.of(curve.fitted(30), structure, fills)


def _stand_ins(entry: Entry, hole: str, form: Form) -> Iterator[Entry]:
    """Polynomials, and their exponentials, of ever higher degree while that pays."""
    inputs, rows = entry.curve.inputs, entry.curve.objective.rows
    for logged in (True, False):
        axes = [
            _axis(symbol, inputs[symbol], logged)
            for symbol in form.holes[hole]
            if np.ptp(inputs[symbol])
        ]
        now, terms, failures = entry, list[Formula](), 0
        for degree in range(1, HIGHEST_DEGREE + 1):
            if not axes or math.comb(len(axes) + degree, degree) > min(
                MOST_TERMS, rows / ROWS_PER_TERM
            ):
                break
            powers = list(combinations_with_replacement(axes, degree))
            words = [f"{hole}_{len(terms) + k}" for k in range(len(powers))]
            terms += [quotient([name(w), *each]) for w, each in zip(words, powers, strict=True)]
            fill = (
                quotient([name(hole), call("exp", total(terms))])
                if logged
                else total([name(hole), *terms])
            )
            trial = _filled(
                now,
                form,
                {hole: fill},
                dict.fromkeys(words, 0.0),
                entry.structure + TERM_COST * len(terms),
            )
            failures, now = (failures + 1) * (trial.length > now.length), trial
            yield trial
            if failures > 1:
                break


def _axis(symbol: str, x: np.ndarray, logged: bool) -> Formula:
    """The column, or its logarithm, from −1 to 1."""
    u, x = (call("log", name(symbol)), np.log(x)) if logged and x.min() > 0 else (name(symbol), x)
    middle, half = float(x.min() + x.max()) / 2, float(np.ptp(x)) / 2
    return quotient([total([u, number(-middle)])], [number(half)])


def _table_of(hole: str, entry: Entry, form: Form, data: Data) -> Data:
    """What each row asks of this part, with the weight that the form's slope gives it."""
    curve, rows = entry.curve, entry.curve.objective
    around = form.right.substituted({**entry.fills, hole: name("a part")})
    inputs, working = curve.inputs, rows.working(curve.values)
    part = values(entry.fills[hole], inputs, rows.rows)
    step = STEP * np.abs(part) + STEP**2 * (np.abs(part).max() or 1.0)
    above, below = (values(around, inputs | {"a part": part + s}, rows.rows) for s in (step, -step))
    slopes = (above - below) / (2 * step * rows.scales[-1]) * working.weights
    asked = part + working.residuals(curve.values) / slopes
    kept = np.flatnonzero(np.isfinite(asked) & np.isfinite(slopes))
    if len(kept) < 3:
        raise ValueError("The form does not change with its unknown part, so that cannot be found.")
    X = np.column_stack([inputs[symbol] for symbol in form.holes[hole]])
    own = X[kept], asked[kept], np.abs(slopes[kept]), form.holes[hole]
    return Data(*own, "a part", "absolute", data.outlier_price)
