"""Add shapes where the score test likes them, in a beam; then exchange them until nothing gains."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np

from lawsmith.expression.structure import (
    JUMP,
    PEAKS,
    Sum,
    Term,
    as_line,
    features,
    form,
    is_number,
    times,
)
from lawsmith.fitting.artefacts import has_artefact
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import normalise, product
from lawsmith.fitting.least_squares import Fit, predictions
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.score import constant_cost
from lawsmith.fitting.snapping import is_well_determined, simplify
from lawsmith.search import tuning
from lawsmith.search.editing import with_factor
from lawsmith.search.problem import Limits
from lawsmith.search.scan import Columns, projected_gains, residual_and_tangent
from lawsmith.search.shapes.steps import sharpened, with_placed_steps
from lawsmith.search.shapes.table import FAMILIES, SHAPES, Axis, Starts, shapes_of


class Grids:
    """Every shape's starts on these features, as one table for the score test."""

    def __init__(
        self, rows: Objective, chosen: Sequence[int], limits: Limits, names: Collection[str]
    ) -> None:
        self.starts: list[Starts] = []
        self.limits, own = limits, [shapes_of(function) for function in limits.defined]
        shapes = SHAPES | {name: shape for each in own for name, shape in each.items()}
        for j in chosen:
            axis = Axis(j, rows.x[j] * rows.scales[j])
            for name, shape in shapes.items():
                suits = shape.on_own_column or not (j in rows.far or j in rows.kelvins.values())
                suits &= name in names or name not in SHAPES
                is_seen = len(axis.places) > shape.constants + 2 or name == "line"
                if suits and is_seen and not (shape.from_zero and axis.low < 0):
                    starts = Starts(name, shape, axis)
                    self.starts += [starts] * limits.allows_functions((starts.term(0),))
        self.bounds = np.cumsum([0, *(len(each.values) for each in self.starts)])
        values = np.vstack([each.values for each in self.starts])
        self.columns = Columns(values, np.zeros(len(values)))


class Builder:
    def __init__(self, rows: Objective, grids: Grids, budget: Budget, work: float) -> None:
        self.rows, self.grids, self.budget, self._until = rows, grids, budget, budget.spent + work
        self._fits: dict[tuple, Fit] = {}
        self._barred: dict[Fit, bool] = {}
        self._grown: set[tuple] = set()
        self._names: tuple[str, ...] = ()  # If any, the only shapes that may be added.

    def build(self, starts: Iterable[Sum], depth: int) -> list[Fit]:
        """The best fits, the shortest description first."""
        firsts = [fit for start in starts if (fit := self._fitted(start))]
        self._stack(firsts, depth, tuning.SHAPE_BEAM)
        for names in FAMILIES if depth > tuning.LINKED_DEPTH else ():
            if any(sum(not is_number(t) for t in fit.equation) > 1 for fit in self.leaders(1)):
                self._names = names
                self._stack(firsts, depth, 2)
        self._names = ()
        for fit in self.leaders(tuning.CANDIDATES) if self.rows.outlier_price < math.inf else ():
            self._fitted(self._trimmed(fit).equation)
        for fit in self.leaders(tuning.CANDIDATES):
            plainest = simplify(fit).equation if fit.is_exact else fit.equation
            if (
                sharper := sharpened(plainest, self.rows, self.grids.limits.functions)
            ) != fit.equation:
                self._fitted(sharper)
        exchanged: set[Fit] = set()
        while not self._is_done and (waiting := [f for f in self.leaders(2) if f not in exchanged]):
            exchanged.add(waiting[0])
            self._exchange(waiting[0], len(waiting[0].equation) <= depth)
        for fit in self.leaders(tuning.SHAPE_BEAM):
            self._fitted(fit.equation, 10 * tuning.SHAPE_STEPS)
        return self.leaders(tuning.CANDIDATES)

    def _stack(self, beam: list[Fit], depth: int, width: int) -> None:
        for layer in range(depth):
            before = self._best(beam, 1)
            beam = self._best((child for fit in beam for child in self._children(fit)), width)
            if not (beam and before) or self._is_done:
                return
            is_hopeful = beam[0].loss < tuning.HOPEFUL_LOSS * before[0].loss and layer < 2
            if beam[0].length > before[0].length and not is_hopeful:
                return

    def leaders(self, count: int) -> list[Fit]:
        return self._best(self._fits.values(), count)

    @property
    def _is_done(self) -> bool:
        # A shape at the end of its range imitates a simpler one exactly, so exchanges go on.
        is_exact = any(fit.loss < 1e-22 and is_well_determined(fit) for fit in self.leaders(1))
        return is_exact or self.budget.is_late or self.budget.spent > self._until

    def _trimmed(self, fit: Fit) -> Fit:
        """Refitted to the rows that it meets best. Bad rows that lie together hide each other."""
        for _ in range(2):
            misses = np.abs(self.rows.misses(fit.values))
            kept = misses <= np.quantile(misses, 1 - tuning.TRIMMED_SHARE)
            trial = self.budget.fit(fit.program, self.rows.working(fit.values, kept), 3)
            fit = trial if trial.loss < math.inf else fit
        return fit

    def _exchange(self, fit: Fit, may_grow: bool) -> None:
        """Greedy steps leave stand-ins, such as one broad peak for two. Take out one or two."""
        terms = [term for term in fit.equation if not is_number(term)]
        for _ in self._children(fit) if may_grow else ():
            pass
        for count in (1, 2):
            for gone in combinations(terms, count) if len(terms) > 1 else ():
                rest = tuple(term for term in fit.equation if term not in gone)
                self._fitted(rest)
                beam = [Fit(_with_level(rest, self.rows), self.rows, 0)]
                for _ in range(count):
                    beam = self._best((c for each in beam for c in self._children(each)), 1)
                if self._is_done or (count == 1 and self.leaders(1)[0].length < fit.length - 3):
                    return

    def _children(self, parent: Fit) -> Iterator[Fit]:
        key = form(parent.equation), round(200 * math.log(parent.loss + 1e-300), 0), self._names
        if key in self._grown or not parent.loss < math.inf or self.budget.is_late:
            return
        self._grown.add(key)
        terms = _with_level(parent.equation, self.rows)
        yield from filter(None, map(self._fitted, _splits(parent.equation)))
        for base, term in self._picks(parent, terms):
            if not (child := self._fitted((*terms, term))):
                continue
            yield child
            # The shape may do better in the place of what it multiplies, or of the level.
            for gone in child.equation:
                is_spare = is_number(gone) or form((gone,)) == form((base,))
                rest = tuple(t for t in child.equation if t is not gone)
                if is_spare and rest and (smaller := self._fitted(rest)):
                    yield smaller

    def _picks(self, parent: Fit, terms: Sum) -> list[tuple[Term, Term]]:
        """The best start of each shape, alone and times each term; the most promising of those."""
        grids, rows, found = self.grids, self.rows, []
        program = Fit(terms, rows, 0).program if terms is not parent.equation else parent.program
        bases = [times(term, 1.0) for term in terms][: tuning.SHAPE_BASES]
        planes = np.array([predictions((base,), rows) for base in bases])
        planes /= np.abs(planes).max(axis=1, keepdims=True) + 1e-300
        used = [{rows.column_of(j) for j in features((base,))} for base in bases]
        digits = constant_cost(parent.loss / 4, rows.rows)
        # The rows that were set aside may be a narrow peak.
        for kept in (None, parent.kept)[: 1 + (parent.kept is not None)]:
            working = rows.working(parent.values, kept)
            residual, tangent = residual_and_tangent(program, working)
            if not 0 < (size := np.linalg.norm(residual)) < np.inf:
                continue
            weighted = planes * (working.weights / working.weights.max())
            shares = projected_gains(weighted, residual / size, tangent, grids.columns, self.budget)
            for starts, low, high in zip(
                grids.starts, grids.bounds, grids.bounds[1:], strict=False
            ):
                is_wanted = not self._names or starts.name in self._names
                best = shares[:, low:high].argmax(axis=1).tolist() * is_wanted
                for b, start in enumerate(best):
                    if used[b] and self._names:
                        continue
                    # A grid misses the best place a little, so near-perfect gains are all alike.
                    left = max(1 - float(shares[b, low + start]), 0) + tuning.GRID_MISS
                    cost = digits * starts.shape.constants + tuning.PRODUCT_COST * bool(used[b])
                    cost += tuning.PRODUCT_COST * (rows.column_of(starts.feature) in used[b])
                    nats = 0.5 * rows.rows * math.log(left) + cost
                    found.append((nats, b, starts, start))
        found.sort(key=lambda pick: pick[0])
        picks = dict.fromkeys(pick[1:] for pick in found)
        count = tuning.SHAPE_PICKS * (1 if any(used) else 3)
        return [
            (bases[b], times(product(bases[b], starts.term(start), rows), 1e-9))
            for b, starts, start in list(picks)[:count]
        ]

    def _fitted(self, equation: Sum, steps: int = tuning.SHAPE_STEPS) -> Fit | None:
        rows = self.rows
        if not equation or self.budget.is_late:
            return None
        self.budget.spent += tuning.WORK_PER_SHAPE * (1 if rows.is_plain else 2)
        # So fine a tolerance makes the solver untangle a centre from a width.
        fit = self.budget.fit(_tidied(equation, rows), rows, steps, 1e-10)
        if not math.isfinite(fit.length) or fit.free + tuning.SPARE_SHAPE_ROWS > rows.rows:
            return None
        if any(f.function == JUMP for term in fit.equation for f in term.factors):
            fit = with_placed_steps(fit)
        known = self._fits.setdefault(form(fit.equation), fit)
        if fit.length < known.length:
            self._fits[form(fit.equation)] = fit
        return fit

    def _best(self, fits: Iterable[Fit], count: int) -> list[Fit]:
        best: list[Fit] = []
        for fit in sorted(fits, key=lambda fit: fit.length):
            if len(best) == count:
                break
            if any(abs(fit.loss - other.loss) <= 1e-6 * other.loss for other in best):
                continue
            if fit not in self._barred:
                is_barred = self.grids.limits.constraints.broken_by(fit.program, self.rows)
                self._barred[fit] = bool(is_barred) or has_artefact(fit)
            best += [fit] * (not self._barred[fit])
        return best


def _splits(equation: Sum) -> Iterator[Sum]:
    """One peak as two that overlap. Its residual would only suggest a dip in the middle."""
    for k, term in enumerate(equation):
        match term.factors:
            case (peak,) if peak.function in PEAKS and (line := as_line(peak.argument)):
                halves = (
                    line._replace(slope=1.4 * line.slope, offset=1.4 * line.offset + side)
                    for side in (-0.7, 0.7)
                )
                pair = (with_factor(term, 0, peak._replace(argument=h.as_sum())) for h in halves)
                yield (*equation[:k], *pair, *equation[k + 1 :])


def _with_level(equation: Sum, rows: Objective) -> Sum:
    if any(map(is_number, equation)):
        return equation
    return (Term(float(rows.scales[-1]) * (1e-9 if equation else 1.0)), *equation)


def _tidied(equation: Sum, rows: Objective) -> Sum:
    """With like terms merged, and every number in front free."""
    return tuple(times(term, 1.0) for term in normalise(equation, rows))
