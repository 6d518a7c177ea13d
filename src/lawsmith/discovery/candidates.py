"""A model with its unknown parts filled, as fitted to the table that is meant."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from lawsmith.arrays import Mask, Vector
from lawsmith.expression.formula import UNITY, Formula, name, negated, quotient, total, without_sign
from lawsmith.expression.text import full_text
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.reweighting import priced_loss
from lawsmith.fitting.score import CONSTANT_SIZE
from lawsmith.inference.constants import shared_errors
from lawsmith.models.curve import Curve
from lawsmith.models.grouped import GroupCurve

SURE_ONE, ERRORS = 0.01, 3.5  # A constant is taken for 1 only if it is measured so finely.


class Fill(NamedTuple):
    """What stands for an unknown part."""

    formula: Formula
    structure: float = 0.0


@dataclass(frozen=True, eq=False)
class Candidate:
    """It is `Scored` and `Fitted`, as a `Fit` is."""

    curve: Curve
    fills: Mapping[str, Fill]

    @cached_property
    def structure(self) -> float:
        return sum(fill.structure for fill in self.fills.values())

    @cached_property
    def length(self) -> float:
        return length if (length := self.curve.length(self.structure)) < math.inf else math.inf

    @cached_property
    def key(self) -> str:
        """Its form, whatever its constants are called and whichever of them differ."""
        words = {word: name("c") for word in self.curve.constants}
        return full_text(self.curve.form.substituted(words))

    @property
    def size(self) -> float:
        return self.structure + CONSTANT_SIZE * len(self.curve.constants)

    @property
    def objective(self) -> Objective:
        return self.curve.objective

    @property
    def rows(self) -> int:
        return self.objective.rows

    @property
    def free(self) -> int:
        return self.rows - self.curve.freedom

    @property
    def values(self) -> Vector:
        return self.curve.values

    @property
    def kept(self) -> Mask | None:
        return self.curve.kept

    @cached_property
    def misses(self) -> Vector:
        return self.objective.misses(self.values)

    @cached_property
    def loss(self) -> float:
        return priced_loss(self.objective, self.values)

    def with_curve(self, curve: Curve) -> "Candidate":
        return replace(self, curve=curve)

    def refitted(self, rows: Objective, iterations: int) -> "Candidate":
        return self.with_curve(self.curve.on(rows).fitted(iterations))


def shortest(candidates: Iterable[Candidate]) -> Candidate:
    return min(candidates, key=lambda each: each.length)


def best_sharing(best: Candidate, undecided: Collection[str]) -> Candidate:
    """Let one constant after another differ, or be shared, while that shortens the description."""
    tried = {frozenset(best.curve.by_group)}
    while isinstance(curve := best.curve, GroupCurve):
        fresh = [own for w in undecided if (own := frozenset(curve.by_group) ^ {w}) not in tried]
        tried.update(fresh)
        trials = (best.with_curve(curve.with_differing(own).fitted()) for own in fresh)
        if (trial := shortest([best, *trials])) is best:
            break
        best = trial
    return best


def pruned(best: Candidate, kept: Collection[str]) -> Candidate:
    """Without the terms whose shared constant may be 0, and the factors that are plainly 1."""
    curve = best.curve
    for word, error in shared_errors(curve).items():
        value = curve.constants[word]
        is_one = error == math.inf or abs(abs(value) - 1) <= ERRORS * error < ERRORS * SURE_ONE
        options = [0] * (abs(value) <= ERRORS * error) + [int(math.copysign(1, value))] * is_one
        is_place = word.startswith("centre")  # That a curve lies at 0 is an accident.
        for simple in options if word not in kept and not is_place else ():
            plainer = _without(curve.form, word, simple)
            if plainer and word not in plainer.names and plainer.names >= set(kept):
                trial = best.with_curve(curve.rewritten(plainer, {}).fitted(30))
                if trial.length < best.length:
                    return pruned(trial, kept)
    return best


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
