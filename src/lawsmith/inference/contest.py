"""Judge forms that a search proposed for a simpler table, on the table that is meant."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from lawsmith.expression.constants import ONE, Exact
from lawsmith.expression.formula import UNITY, Formula, negated, quotient, total, without_sign
from lawsmith.expression.structure import ID, KINKS, LOG, Factor, Sum, Term, form, is_number
from lawsmith.expression.text import full_text
from lawsmith.fitting.families import BINOMIAL
from lawsmith.fitting.gauge import scaled_by
from lawsmith.fitting.least_squares import Fit, predictions
from lawsmith.fitting.objective import Objective, norm
from lawsmith.fitting.prior import is_textbook
from lawsmith.fitting.surprises import has_surprise
from lawsmith.inference.alternatives import RICHER, RIVAL_NATS, RIVALS, SIMPLER
from lawsmith.inference.constants import shared_errors
from lawsmith.inference.curve import Curve, with_named_constants
from lawsmith.inference.data import Data
from lawsmith.inference.grouped import GroupCurve
from lawsmith.search.problem import Limits, Result
from lawsmith.search.readable import readable
from lawsmith.search.shapes.round import single_shapes
from lawsmith.search.shapes.upright import upright

ROWS = 500
# Of a search's equations: the shortest descriptions, the best of each size, and the named curves.
SHORTEST, FRONT, TEXTBOOK = 12, 8, 14
SURE_ONE, ERRORS = 0.01, 3.5  # A constant is taken for 1 only if it is measured so finely.
SAME_CURVE = 1e-3  # Of the residuals' squares, between two ways to write one function.


class Entry(NamedTuple):
    curve: Curve
    structure: float
    length: float
    fills: Mapping[str, Formula] = {}  # What stands for each unknown part of a form.

    @classmethod
    def of(cls, curve: Curve, structure: float, fills: Mapping[str, Formula] = {}) -> "Entry":
        length = curve.length(structure)
        return cls(curve, structure, length if length < math.inf else math.inf, fills)

    def with_curve(self, curve: Curve) -> "Entry":
        return Entry.of(curve, self.structure, self.fills)

    @property
    def key(self) -> tuple[str, ...]:
        return full_text(self.curve.form), *self.curve.by_group


class Proposal(NamedTuple):
    form: Formula
    constants: dict[str, float]
    structure: float
    equation: Sum = ()
    scale: float = 1.0  # What the form was divided by.


def shortest(entries: Iterable[Entry]) -> Entry:
    return min(entries, key=lambda entry: entry.length)


def ranked(entries: Iterable[Entry]) -> list[Entry]:
    """Each form once, the shortest description first."""
    found: dict[tuple[str, ...], Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.length):
        found.setdefault(entry.key, entry)
    return [entry for entry in found.values() if entry.length < math.inf]


def proposals(
    result: Result, table: Data, limits: Limits, taken: Collection[str], unscaled: bool = False
) -> list[Proposal]:
    """The best of what a search of `table` met, with the snapped coefficients free again.

    If `unscaled`, each is divided by the coefficient of its largest term.
    """
    rows = table.at_most(ROWS).for_search().with_origins(tuple(result.frame.origins.values()))
    if result.noise_floor is not None and not rows.noise_is_given:
        rows = rows.relative(result.noise_floor, Fit(result.equation, rows, 0).values)
    rows = rows.under(result.family, result.outlier_price)
    outcomes = result.state.outcomes if result.state else ()
    met = [*result.met, *(each for outcome in outcomes for each in outcome.shaped), result.equation]
    named = [fit.equation for fit in single_shapes(rows, limits)]
    met += [*_neighbours(result.equation), *named]
    around = ID if rows.family is BINOMIAL else None  # A chance may well reach exactly 1.
    loosened = (_loosened(each, around) for each in met)
    equations = {form(loose): loose for loose in loosened if limits.allows(loose)}
    fits = sorted((Fit(each, rows, 6) for each in equations.values()), key=lambda fit: fit.length)
    fits = [fit for fit in fits if fit.length < math.inf and fit.equation]
    usual = [fit for fit in fits if is_textbook(fit.equation)]
    front: list[Fit] = []
    for fit in sorted(fits, key=lambda fit: fit.structure + 3 * fit.free):
        front += [fit] * (not front or fit.loss < 0.9 * front[-1].loss)
    chosen = [
        fit
        for fit in dict.fromkeys([*fits[:SHORTEST], *front[:FRONT], *usual[:TEXTBOOK]])
        if not has_surprise(fit)
    ]
    return [_worded(fit, rows, result, table.symbols[:-1], taken, unscaled) for fit in chosen]


def best_sharing(entry: Entry, undecided: Collection[str]) -> Entry:
    """Let one constant after another differ, or be shared, while that shortens the description."""
    tried = {entry.key}
    while isinstance(curve := entry.curve, GroupCurve):
        changed = (curve.with_differing(set(curve.by_group) ^ {word}) for word in undecided)
        fresh = [each for each in changed if Entry(each, 0, 0).key not in tried]
        trials = [entry.with_curve(each.fitted()) for each in fresh]
        tried.update(trial.key for trial in trials)
        if (best := shortest([entry, *trials])) is entry:
            break
        entry = best
    return entry


def pruned(entry: Entry, kept: Collection[str] = ()) -> Entry:
    """Without the terms whose shared constant may be 0, and the factors that are plainly 1."""
    curve = entry.curve
    for word, error in shared_errors(curve).items():
        value = curve.constants[word]
        is_one = error == math.inf or abs(abs(value) - 1) <= ERRORS * error < ERRORS * SURE_ONE
        options = [0] * (abs(value) <= ERRORS * error) + [int(math.copysign(1, value))] * is_one
        for simple in options if word not in kept else ():
            if (plainer := _without(curve.form, word, simple)) and word not in plainer.names:
                trial = entry.with_curve(curve.rewritten(plainer, {}).fitted(30))
                if trial.length < entry.length:
                    return pruned(trial, kept)
    return entry


def other_entries(
    best: Entry, entries: Sequence[Entry], allows: Callable[[Curve], bool]
) -> list[tuple[str, Curve]]:
    """As `alternatives`, from entries on the same rows."""

    def differs(entry: Entry, other: Entry) -> bool:
        rows = best.curve.objective
        gap = norm(rows.misses(entry.curve.values) - rows.misses(other.curve.values))
        return entry.key[0] != other.key[0] and gap**2 > SAME_CURVE * other.curve.misfit**2 + 1e-22

    def size(entry: Entry) -> float:
        return entry.structure + 3 * len(entry.curve.constants)

    others = [entry for entry in ranked(entries) if entry.curve.used and differs(entry, best)]
    found: list[tuple[str, Entry]] = []
    for entry in (each for each in others if each.length < best.length + RIVAL_NATS):
        if len(found) < RIVALS and all(differs(entry, e) for _, e in found) and allows(entry.curve):
            found.append(("rival", entry))
    simpler = [e for e in others if size(e) < size(best) and e.curve.misfit > best.curve.misfit]
    richer = [e for e in others if size(e) > size(best) and e.curve.misfit < best.curve.misfit]
    for kind, own, count in (("simpler", simpler, SIMPLER - 1), ("richer", richer, RICHER - 1)):
        for entry in own:
            if count and all(differs(entry, e) for _, e in found) and allows(entry.curve):
                found.append((kind, entry))
                count -= 1
    return [(kind, entry.curve) for kind, entry in found]


def _worded(
    fit: Fit,
    rows: Objective,
    result: Result,
    symbols: Sequence[str],
    taken: Collection[str],
    unscaled: bool,
) -> Proposal:
    equation, scale = upright(readable(fit.equation, rows)), 1.0
    if unscaled:
        pivot = max(equation, key=lambda term: norm(predictions((term,), rows)))
        equation, scale = scaled_by(equation, pivot), abs(pivot.coefficient)
    written, roles = replace(result, frame=rows.frame).worded(equation, symbols)
    return Proposal(
        *with_named_constants(written, taken, roles), fit.structure, fit.equation, scale
    )


def _neighbours(equation: Sum) -> Iterator[Sum]:
    yield from (equation[:k] + equation[k + 1 :] for k in range(len(equation)) if equation[1:])
    if not any(map(is_number, equation)):
        yield (*equation, Term(1e-9))


def _loosened(equation: Sum, function: int | None = None) -> Sum:
    """A coefficient that suits one table may not suit the next. Those that set a scale stay."""
    keeps = function in (ID, LOG, *KINKS)
    return tuple(
        Term(
            c if keeps and type(c) is Exact and abs(c) == ONE else float(c),
            powers,
            tuple(Factor(f, _loosened(inner, f), v) for f, inner, v in factors),
        )
        for c, powers, factors in equation
    )


def _without(formula: Formula, word: str, value: int) -> Formula | None:
    """With the constant at 0 or ±1, where it is a factor or a term. None if nothing is left."""
    if word not in formula.names:
        return formula
    if formula.kind == "name":
        return {0: None, 1: UNITY, -1: negated(UNITY)}[value]
    parts = [_without(part, word, value) for part in formula.parts]
    left = [part for part in parts if part is not None]
    if formula.kind == "sum":
        return total(left) if left else None
    if len(left) < len(parts):
        return None if formula.kind in ("product", "minus") else formula
    if formula.kind == "product":
        signs = sum(without_sign(part) == UNITY for part in left)
        rest = [
            part
            for part in left
            if UNITY not in (part, without_sign(part), *part.parts[: part.kind == "over"])
        ]
        plain = quotient([UNITY] * (not rest or rest[0].kind == "over") + rest)
        return negated(plain) if signs % 2 else plain
    return negated(left[0]) if formula.kind == "minus" else formula._replace(parts=tuple(left))
