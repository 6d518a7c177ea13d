"""Every short formula of a few inputs, tried alone and in pairs.

Guided steps follow whatever fits best, which is mostly an imitation, and a short law such as
(a − b)/log(a/b) has no part that fits well alone. But short formulas are few enough to list, and
one product of two tables scores every sum or product of two of them.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.expression.constants import ONE, ratio
from lawsmith.expression.structure import (
    COS,
    COSH,
    EXP,
    ID,
    LOG,
    SIN,
    TAN,
    TANH,
    Factor,
    Sum,
    Term,
    form,
    power,
    times,
)
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import normalise, product
from lawsmith.fitting.least_squares import tangent_basis
from lawsmith.fitting.objective import Objective
from lawsmith.search import tuning
from lawsmith.search.editing import with_free_scales
from lawsmith.search.proposers.registry import proposer
from lawsmith.search.round import Round
from lawsmith.search.seeds import IDENTITY
from lawsmith.search.transforms import UNIT, column

ROWS, MOST_INPUTS, BLOCK = 96, 4, 256
MOST_FORMULAS, PARTNERS, SHORTLIST = 24_000, 400, 1500
NATS_PER_STEP, NATS_PER_CONSTANT = 1.6, 3.5
ROUGH_ERROR = 1e-5  # Of the variance: single precision sees no further.
LIKE_SIZES = 2.0
PURE_SIZES = (0.03, 20.0)  # An input of such a typical size may be a pure number.


def _of(function: int, argument: Sum, exponent: float = ONE) -> Sum:
    return (Term(ONE, (), (Factor(function, argument, exponent),)),)


def _minus(total: Sum) -> Sum:
    return tuple(term._replace(coefficient=-term.coefficient) for term in total)


def _times(first: Sum, second: Sum, exponent: float = ONE) -> Sum:
    return (Term(ONE, (), (Factor(ID, first), Factor(ID, second, exponent))),)


class Step(NamedTuple):
    cost: int
    values: Callable[..., Matrix]
    written: Callable[..., Sum]
    needs: tuple[int, ...] = ()


UNARY = (
    Step(1, lambda u: 1 / u, lambda u: _of(ID, u, -ONE)),
    Step(1, np.square, lambda u: _of(ID, u, ratio(2))),
    Step(1, lambda u: 1 + u, lambda u: (UNIT, *u)),
    Step(1, lambda u: 1 - u, lambda u: (UNIT, *_minus(u))),
    Step(1, lambda u: np.exp(-u), lambda u: _of(EXP, _minus(u)), (EXP,)),
    Step(1, np.log, lambda u: _of(LOG, u), (LOG,)),
    Step(2, np.sqrt, lambda u: _of(ID, u, ratio(1, 2))),
    Step(2, np.exp, lambda u: _of(EXP, u), (EXP,)),
    Step(2, np.sin, lambda u: _of(SIN, u), (SIN,)),
    Step(2, np.cos, lambda u: _of(COS, u), (COS,)),
    Step(2, np.tanh, lambda u: _of(TANH, u), (TANH,)),
    Step(3, np.tan, lambda u: _of(TAN, u), (TAN,)),
    Step(3, np.cosh, lambda u: _of(COSH, u), (COSH,)),
)
BINARY = (
    Step(0, np.multiply, _times),
    Step(0, np.divide, lambda u, v: _times(u, v, -ONE)),
    Step(1, np.add, lambda u, v: (*u, *v)),
    Step(1, np.subtract, lambda u, v: (*u, *_minus(v))),
    Step(1, np.power, lambda u, v: _of(EXP, _times(v, _of(LOG, u))), (EXP, LOG)),
)
STEPS = (*UNARY, *BINARY)


class Formulas:
    """In order of cost, each with its values on the rows. Of equal ones only the first is kept."""

    def __init__(
        self, rows: Objective, functions: frozenset[int], budget: Budget, rng: np.random.Generator
    ) -> None:
        self.rows, self._budget, self._rng = rows, budget, rng
        self._leaves: list[Term] = []
        for j in rows.own:
            self._leaves.append(self._leaf(j))
        self.values = np.array(
            [rows.x[j] * rows.scales[j] * t[0] for j, t in zip(rows.own, self._leaves, strict=True)]
        )
        self.costs = np.ones(len(self.values), int)
        self._recipes = np.full((len(self.values), 3), -1)  # A step, and its operands.
        allowed = [k for k, step in enumerate(STEPS) if functions.issuperset(step.needs)]
        for cost in range(2, 9):
            if len(self.costs) < MOST_FORMULAS * 0.7:
                self._grow(cost, allowed)

    def written(self, index: int) -> Sum:
        step, *operands = self._recipes[index].tolist()
        if step < 0:
            return (self._leaves[index],)
        parts = (self.written(k) for k in operands[: 1 + (step >= len(UNARY))])
        return normalise(STEPS[step].written(*parts), self.rows)

    def sums(self, noise: float, count: int) -> Iterator[Sum]:
        """A constant and one or two formulas, added. `noise` is a loss that no law goes below."""
        rows = self.rows
        columns, known = self.values * rows.weights, rows.weights[None]
        for pair, _ in self._pairs(rows.residuals(0.0), known, columns, noise, count):
            terms = (Term(1.0, (), (Factor(ID, self.written(k)),)) for k in pair)
            yield tuple(times(t, 1.0) for t in normalise((Term(1.0), *terms), rows))

    def products(self, noise: float, count: int) -> Iterator[Sum]:
        """A monomial and one or two formulas, multiplied, each with a power of its own."""
        rows, y = self.rows, self.rows.residuals(0.0)
        own = [j for j in rows.own if not rows.has_zero[j]]
        if not y.all():
            return
        weights = np.abs(y) / np.hypot(y, 10 * noise**0.5)
        relative = float(np.mean(noise * (weights / y) ** 2))
        known = np.vstack([np.ones(rows.rows), rows.logs[own]]) * weights
        logs, target = (
            np.log(np.abs(self.values)) * weights,
            np.log(np.abs(rows.target())) * weights,
        )
        for pair, exponents in self._pairs(target, known, logs, relative, count, halves=True):
            term = Term(1.0, tuple(
                power(j, w, round(w) % 2 == 1, rows.signed[j])
                for j, w in zip(own, exponents[1:], strict=False) if w
            ))  # fmt: skip
            for k, w in zip(pair, exponents[len(known) :], strict=True):
                base = self.written(k) if self.values[k].max() > 0 else _minus(self.written(k))
                w = w if np.ptp(np.sign(self.values[k])) == 0 else ratio(round(w))
                term = product(term, _of(ID, base, w)[0], rows)
            yield normalise((term,), rows)

    def _leaf(self, feature: int) -> Term:
        """As it stands if it may be a pure number, or else in units of about its own size."""
        size = float(self.rows.scales[feature])
        for other, leaf in zip(self.rows.own, self._leaves, strict=False):
            if 1 / LIKE_SIZES < size / self.rows.scales[other] < LIKE_SIZES:  # They may be added.
                return leaf._replace(powers=column(feature).powers)
        if PURE_SIZES[0] < size < PURE_SIZES[1] and self._rng.random() < 0.7:
            return column(feature)
        return times(column(feature), float(np.exp(self._rng.normal(0, 0.7))) / size)

    def _grow(self, cost: int, allowed: list[int]) -> None:
        made: list[Indices] = []
        for k in allowed:
            left = cost - STEPS[k].cost
            for first in range(1, left) if k >= len(UNARY) else [left]:
                a, b = (np.flatnonzero(self.costs == c) for c in (first, left - first))
                a, b = (own.ravel() for own in np.meshgrid(a, b if k >= len(UNARY) else [0]))
                is_new = a <= b if STEPS[k].values in (np.add, np.multiply) else a >= 0
                made.append(np.column_stack([np.full(len(a), k), a, b])[is_new])
        recipes = np.vstack(made)
        room = 2 * (MOST_FORMULAS - len(self.costs))
        recipes = recipes[np.sort(self._rng.permutation(len(recipes))[:room])]
        values = np.empty((len(recipes), self.rows.rows))
        for k in allowed:
            own = recipes[:, 0] == k
            operands = recipes[own, 1 : 2 + (k >= len(UNARY))].T
            values[own] = STEPS[k].values(*(self.values[each] for each in operands))
        self._budget.spent += tuning.WORK_PER_DICTIONARY_CELL * values.size
        sizes = np.abs(values).max(axis=1)
        is_sound = (sizes < 1e12) & (np.ptp(values, axis=1) > 1e-7 * sizes) & (sizes > 1e-12)
        values, recipes = np.vstack([self.values, values[is_sound]]), recipes[is_sound]
        marks = np.round(np.arcsinh(values[:, :4]) @ [1.0, 0.71, 0.53, 0.37], 9)
        kept = np.sort(np.unique(marks, return_index=True)[1])
        kept = kept[kept >= len(self.costs)]
        self._recipes = np.vstack([self._recipes, recipes[kept - len(self.costs)]])
        self.values = np.vstack([self.values, values[kept]])
        self.costs = np.append(self.costs, np.full(len(kept), cost))

    def _pairs(
        self,
        target: Vector,
        known: Matrix,
        columns: Matrix,
        noise: float,
        count: int,
        halves: bool = False,
    ) -> Iterator[tuple[tuple[int, ...], list[float]]]:
        """The ones and twos that state the target most briefly beside the `known` columns.

        With their coefficients, which are free where they can be rounded to `halves`.
        """
        basis, rows = tangent_basis(known), self.rows.rows
        sizes = np.linalg.norm(columns, axis=1)
        novel, left = columns - columns @ basis.T @ basis, target - basis @ target @ basis
        norms, total = np.linalg.norm(novel, axis=1), float(left @ left)
        usable = np.flatnonzero(norms > 1e-6 * sizes)
        if not (len(usable) > 1 and 0 < total < np.inf) or self._budget.is_late:
            return
        units = novel[usable] / norms[usable, None]
        along = units @ left / total**0.5
        # Multiples of one column are one, so each match is kept once.
        first = np.sort(np.unique(np.round(np.abs(along), 11), return_index=True)[1])
        usable, units, along = usable[first], units[first].astype("f4"), along[first].astype("f4")
        alone, (partner, gain) = 1 - along**2, _best_partners(units, along)
        self._budget.spent += tuning.WORK_PER_PAIR * PARTNERS * len(units)
        floor, costs = ROUGH_ERROR + rows * noise / total, NATS_PER_STEP * self.costs[usable]
        paired = np.maximum(alone - gain, 0)
        options = []
        for errors, spent, chosen in (
            (np.maximum(alone, 0), costs, usable[:, None]),
            (paired, costs + costs[partner], np.column_stack([usable, usable[partner]])),
        ):
            best = chosen[np.argsort(0.5 * rows * np.log(errors + floor) + spent)[:SHORTLIST]]
            design = np.concatenate([np.tile(known, (len(best), 1, 1)), columns[best]], axis=1)
            errors, fitted = _solved(design, target)
            nats = 0.5 * rows * np.log(errors + rows * noise + 1e-24 * total)
            nats += NATS_PER_CONSTANT * design.shape[1]
            if halves:
                rounded = np.rint(2 * fitted) / 2
                rest = target - np.einsum("pk,pkr->pr", rounded[:, 1:], design[:, 1:])
                errors = _solved(design[:, :1], rest)[0]
                plain = 0.5 * rows * np.log(errors + rows * noise + 1e-24 * total)
                plain += NATS_PER_CONSTANT + np.abs(rounded[:, 1:]).sum(axis=1)
                fitted, nats = (
                    np.where((plain < nats)[:, None], rounded, fitted),
                    np.fmin(plain, nats),
                )
            nats += NATS_PER_STEP * self.costs[best].sum(axis=1)
            options += [
                (nats[k], tuple(best[k].tolist()), fitted[k]) for k in np.argsort(nats)[:count]
            ]
        for _, pair, fitted in sorted(options, key=lambda option: option[0])[:count]:
            if np.abs(fitted[1:] * halves).max() < 20:
                yield (
                    pair,
                    [ratio(round(2 * w), 2) if 2 * w % 1 == 0 else w for w in fitted.tolist()],
                )


def _best_partners(units: Matrix, along: Vector) -> tuple[Indices, Vector]:
    """For each unit column, which of the cheapest explains most of what it leaves, and how much."""
    partners, gains = [], []
    for block in (slice(k, k + BLOCK) for k in range(0, len(units), BLOCK)):
        overlaps = units[block] @ units[:PARTNERS].T
        own = (along[:PARTNERS] - overlaps * along[block, None]) ** 2 / (1.0001 - overlaps**2)
        partners.append(own.argmax(axis=1))
        gains.append(own.max(axis=1))
    return np.concatenate(partners), np.concatenate(gains)


def _solved(design: Matrix, target: Matrix) -> tuple[Vector, Matrix]:
    """For each design [pair, column, row], the squared error and the coefficients."""
    sizes = np.linalg.norm(design, axis=2, keepdims=True) + 1e-300
    design = design / sizes
    gram = design @ design.transpose(0, 2, 1) + 1e-15 * np.eye(design.shape[1])
    fitted = np.linalg.solve(gram, design @ target[..., None])
    misses = target - (fitted * design).sum(axis=1)
    return np.nan_to_num((misses**2).sum(axis=1), nan=np.inf), (fitted / sizes)[..., 0]


@proposer(share=0.1, wait=0.35)
def enumeration(round: Round, turn: int) -> Iterator[Sum]:
    """Many rows, or clean ones, lead a population to these laws. A few noisy ones do not."""
    if not (turn or round.is_clean) and round.problem.objective.rows <= tuning.SMALL_ROWS:
        yield from round.through(round.reduced, IDENTITY, partial(_listed, round))


def _listed(round: Round, rows: Objective) -> Iterator[Sum]:
    if not 1 < len(rows.own) <= MOST_INPUTS:
        return
    few = rows.draw(ROWS, round.rng)
    formulas = Formulas(few, round.problem.limits.functions, round.budget, round.rng)
    noise = round.plan.sample.noise_loss * (rows.unit / few.unit) ** 2
    for found in (formulas.products, formulas.sums):
        for equation in found(noise, tuning.LISTED_PICKS):
            if round.main.is_done:
                return
            yield equation
            if form(looser := with_free_scales(equation)) != form(equation):
                yield looser
