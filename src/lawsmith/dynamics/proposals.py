"""What an unknown part of a rate might be, judging by a smooth path.

A smoother's errors are smooth, so a fit to its derivative takes them for structure. In integral
form, x(t) − x(t₀) = ∫f, the raw rows are the target and the errors average out.
"""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.dynamics.candidates import (
    FACTOR_SAVING,
    FLOW,
    POPULATION_CREDIT,
    SHARED_COST,
    Candidate,
    Filling,
    Piece,
)
from lawsmith.dynamics.field import first_order
from lawsmith.dynamics.names import typical
from lawsmith.dynamics.smoothing import Smooth
from lawsmith.dynamics.subsets import Subsets
from lawsmith.dynamics.terms import (
    BENT,
    POLYNOMIAL,
    WAVY,
    Entry,
    forcing_terms,
    polynomial_terms,
    rate_terms,
)
from lawsmith.dynamics.windows import Windows
from lawsmith.expression.formula import Formula, number, quotient, total, values, without_sign
from lawsmith.expression.structure import COS, SIN, Term, all_factors, is_number, term_form
from lawsmith.expression.wording import to_formula
from lawsmith.fitting.leaderboard import front
from lawsmith.fitting.least_squares import Fit, tangent_basis
from lawsmith.fitting.objective import as_given, make_objective
from lawsmith.fitting.score import structure_cost
from lawsmith.models.model import Model
from lawsmith.search.engine import search
from lawsmith.search.problem import Problem
from lawsmith.search.searcher import Searcher
from lawsmith.search.transforms import values_of

LIKELIEST = 8  # They come first; the best of each size follow.
CONSTANT_COST = 4.0  # Nats, while the noise is not yet known.
INDEPENDENT_SHARE = 0.5  # Of the rows: the smoother's errors make the others repeats.
SEARCHED_ROWS, LARGEST_SEARCHED, MOST_SEARCHED = 150, 50.0, 12
FRONT_GAIN, STRAIGHT = 0.3, 0.01
SEARCH_DISCOUNT = 0.75  # The search's costs are higher than those of the listed terms.
NOT_FOR_RATES = frozenset({"regression", "origins", "peeling", "waves"})


class Part:
    """One unknown part of a rate, with the rest of the system as it stands."""

    def __init__(
        self, hole: str, form: Model, present: Candidate, windows: Windows, smooth: Smooth
    ) -> None:
        self.windows, self.smooth, self.names = windows, smooth, windows.series.names
        self.state, self.used = form.holes[hole]
        self._is_amount = hole in present.amounts
        others = (p for word, own in present.fillings.items() if word != hole for p in own)
        self._others = [p for p in others if p.key[0] != FLOW]  # A flow is paid for once, whole.
        self._rng = np.random.default_rng(list(form.holes).index(hole))
        known = {word: total(p.formula for p in own) for word, own in present.fillings.items()}
        self._own, self._constants = known.pop(hole), typical(present.constants)
        rates = first_order(form.outputs, self.names)[-len(form.outputs) :]
        self._rate, self._hole = rates[self.state].substituted(known), hole

    def by_integrals(self, functions: frozenset[int], share: float = 1.0) -> list[Filling]:
        """The best few sums of each size, the likeliest first if that `share` of the rows count."""
        table = self.smooth.between.reshape(-1, len(self.names.symbols)).T
        entries = list(rate_terms(table, self.used, functions))
        for j in (j for j in self.used if self.names.variables[j] == self.names.time):
            entries += forcing_terms(table[j], j) if {SIN, COS} <= functions else ()
        rows = as_given(table.T, np.ones(table.shape[1]), np.ones(table.shape[1]))
        keys = {piece.key for piece in self._others}
        columns = [values_of((entry.term,), rows) for entry in entries]
        columns += [self._values(piece.formula, table) for piece in self._others]
        costs = [
            (SHARED_COST if term_form(e.term) in keys and not is_number(e.term) else e.cost)
            + CONSTANT_COST * (1 + (e.tier == BENT and _has_constant(e.term)))
            for e in entries
        ] + [SHARED_COST + CONSTANT_COST] * len(self._others)
        tiers = np.array([*(e.tier for e in entries), *[BENT] * len(self._others)])
        rest, lever, slopes = self._linearised(table)
        target, design = self._integrated(
            rest, slopes, np.nan_to_num(columns, posinf=0, neginf=0) * lever
        )
        count = min(share, INDEPENDENT_SHARE) * self.windows.counts[self.state]
        numbers: dict[object, int] = {}
        forms = [*(term_form(entry.term) for entry in entries), *range(len(self._others))]
        kinds = np.array([numbers.setdefault(form, len(numbers)) for form in forms])
        found: dict[tuple[int, ...], float] = {}
        stages = ((POLYNOMIAL, False), (BENT, True), (WAVY, False), (BENT, False))
        choices = [(np.flatnonzero(tiers <= tier), is_once) for tier, is_once in stages]
        heads = [k for k, e in enumerate(entries) if self._is_per_head(e)]
        for allowed, is_once in choices + [(np.array(heads), False)] * bool(heads):
            own = np.array(costs)[allowed], kinds[allowed], count
            sums = Subsets(design[allowed], target, *own, (tiers[allowed] > POLYNOMIAL) & is_once)
            for picks, nats in sums.best():
                chosen = tuple(allowed[list(picks)].tolist())
                is_population = len(chosen) > 1 and set(chosen) <= set(heads)
                found[chosen] = nats - is_population * (
                    POPULATION_CREDIT + FACTOR_SAVING * (len(chosen) - 1)
                )
        fillings: dict[tuple, Filling] = {}
        for chosen in sorted(found, key=found.__getitem__):
            sizes = np.linalg.lstsq(design[list(chosen)].T, target)[0].tolist()
            filling = tuple(
                self._piece(entries[k].term._replace(coefficient=size), entries[k].cost)
                if k < len(entries)
                else _scaled(self._others[k - len(entries)], size)
                for k, size in zip(chosen, sizes, strict=True)
            )
            fillings.setdefault(tuple(sorted(repr(piece.key) for piece in filling)), filling)
        ranked, seen, places = list(fillings.values()), Counter[int](), []
        for k, filling in enumerate(ranked):
            seen[size := sum(piece.constants for piece in filling)] += 1
            places.append((0, k) if k < LIKELIEST else (seen[size], size))
        return [*(ranked[k] for k in sorted(range(len(ranked)), key=places.__getitem__)), ()]

    def _is_per_head(self, entry: Entry) -> bool:
        """Whether it is a term of Lotka and Volterra's, for a state that may be a population."""
        powers = entry.term.powers
        is_low = entry.tier == POLYNOMIAL and sum(own.exponent for own in powers) <= 2
        return self._is_amount and is_low and any(own.feature == self.state for own in powers)

    def straightened(self, piece: Piece, table: Matrix) -> Piece | None:
        """The product of variables that is nearly the same along a path, if it is a bent one."""
        if piece.key[0] == FLOW or not piece.key[1]:
            return None
        rows = as_given(table.T, np.ones(table.shape[1]), np.ones(table.shape[1]))
        entries, own = list(polynomial_terms(self.used, 2)), self._values(piece.formula, table)
        columns = np.array([values_of((entry.term,), rows) for entry in entries])
        sizes = columns @ own / (np.sum(columns**2, axis=1) + 1e-300)
        k = int((left := np.sum((own - sizes[:, None] * columns) ** 2, axis=1)).argmin())
        if not left[k] < STRAIGHT * (own @ own):
            return None
        return self._piece(entries[k].term._replace(coefficient=float(sizes[k])), entries[k].cost)

    def quadratic(self, per_head: bool) -> Filling:
        """Every term up to the second degree; or only Lotka and Volterra's."""
        table = self.smooth.between.reshape(-1, len(self.names.symbols)).T
        entries = [
            e for e in polynomial_terms(self.used, 2) if not per_head or self._is_per_head(e)
        ]
        rows = as_given(table.T, np.ones(table.shape[1]), np.ones(table.shape[1]))
        rest, lever, slopes = self._linearised(table)
        columns = np.array([values_of((entry.term,), rows) for entry in entries])
        target, design = self._integrated(rest, slopes, columns * lever)
        norms = np.linalg.norm(design, axis=1) + 1e-300
        sizes = np.linalg.lstsq(design.T / norms, target, rcond=1e-3)[0] / norms
        return tuple(
            self._piece(entry.term._replace(coefficient=size), entry.cost)
            for entry, size in zip(entries, sizes.tolist(), strict=True)
            if size
        )

    def by_search(self, searcher: Searcher) -> list[Filling]:
        """The front of a search of the smooth path's derivative."""
        series, smooth = self.windows.series, self.smooth
        table = series.table(smooth.path).T
        rest, lever, _ = self._linearised(table)
        target = (smooth.rates[:, self.state] - rest) / lever
        # A smoother's derivative is worst at its ends.
        is_inner = np.convolve(smooth.shares.any(axis=1), np.ones(5), "same") > 4
        usable = np.flatnonzero(is_inner & np.isfinite(target))
        if len(usable) < 10:
            return []
        chosen = usable[:: math.ceil(len(usable) / SEARCHED_ROWS)]
        rows = make_objective(table[:, chosen].T, target[chosen], np.abs(lever[chosen]), "absolute")
        rows = replace(rows, varying=tuple(j for j in rows.varying if j in self.used))
        own = searcher.limits, searcher.seed, searcher.effort, searcher.deadline
        result = search(Problem(rows, *own, without=NOT_FOR_RATES), jobs=searcher.jobs)
        fits = (Fit(e, rows, 3) for e in (result.equation, *result.met))
        best = front((fit for fit in fits if fit.structure < LARGEST_SEARCHED), FRONT_GAIN)
        return [tuple(map(self._searched, fit.equation)) for fit in best[-MOST_SEARCHED:]]

    def _searched(self, term: Term) -> Piece:
        term = term._replace(coefficient=float(term.coefficient))
        return self._piece(term, SEARCH_DISCOUNT * structure_cost((term,), len(self.used)))

    def _piece(self, term: Term, cost: float) -> Piece:
        def apart(node: Formula) -> Formula | None:  # Or equal numbers would be one constant.
            is_fitted = type(node.value) is float
            return number(node.value * (1 + 1e-10 * self._rng.random())) if is_fitted else None

        return Piece(to_formula((term,), self.names.symbols).mapped(apart), cost, term_form(term))

    def _values(self, formula: Formula, table: Matrix, **more: Vector | float) -> Vector:
        columns = dict(zip(self.names.symbols, table, strict=True)) | self._constants | more
        return values(formula, columns, table.shape[1])

    def _linearised(self, table: Matrix) -> tuple[Vector, Vector, Matrix]:
        """The rate as rest + lever · part, and its slopes by the form's constants."""
        part = self._values(self._own, table)
        step = 1e-6 * (np.abs(part).mean() or 1.0)

        def rate(**moved: Vector | float) -> Vector:
            return self._values(self._rate, table, **{self._hole: part} | moved)

        present = rate()
        lever = (rate(**{self._hole: part + step}) - present) / step
        slopes = [
            rate(**{word: value + 1e-6 * (value or 1)}) - present
            for word, value in self._constants.items()
            if word in self._rate.names
        ]
        return present - lever * part, lever, np.array(slopes).reshape(-1, table.shape[1])

    def _integrated(self, rest: Vector, slopes: Matrix, columns: Matrix) -> tuple[Vector, Matrix]:
        """The target and the columns, less what the windows' starts and the constants explain."""
        windows, smooth = self.windows, self.smooth
        rates = np.nan_to_num(np.vstack([rest, slopes, columns])).reshape(-1, *smooth.moments.shape)
        since = windows.series.times[windows.rows] - windows.series.times[windows.rows[:, :1]]

        def summed(moments: Matrix | float) -> Matrix:
            each = (rates * smooth.shares * moments).sum(axis=2)[:, windows.rows]
            return np.cumsum(each, axis=2) - each

        integrals = summed(1.0)
        weights = windows.weights[..., self.state]
        starts = [weights]
        if self.names.order == 2:
            firsts = np.repeat(windows.series.times[windows.rows[:, 0]], windows.is_row.sum(axis=1))
            integrals = since * integrals - summed(smooth.moments - firsts[:, None])
            mean = (since * weights**2).sum(axis=1) / ((weights**2).sum(axis=1) + 1e-300)
            starts.append(weights * (since - mean[:, None]))
        integrals[0] = windows.measured[..., self.state] - integrals[0]
        integrals *= weights
        for start in starts:
            unit = start / (np.linalg.norm(start, axis=1, keepdims=True) + 1e-300)
            integrals -= unit * (integrals * unit).sum(axis=2, keepdims=True)
        flat = integrals.reshape(len(integrals), -1)
        if len(slopes):
            basis = tangent_basis(flat[1 : 1 + len(slopes)])
            flat = flat - flat @ basis.T @ basis
        return flat[0], flat[1 + len(slopes) :]


def _has_constant(term: Term) -> bool:
    return any(type(t.coefficient) is float for f in all_factors((term,)) for t in f.argument)


def _scaled(piece: Piece, multiple: float) -> Piece:
    """With its leading number, or a new one, times the multiple."""
    bare = without_sign(piece.formula)
    first, *others = own.parts if (own := bare or piece.formula).kind == "product" else (own,)
    size, rest = (first.value, others) if type(first.value) is float else (1.0, [first, *others])
    return piece._replace(formula=quotient([number(size * multiple * (-1 if bare else 1)), *rest]))
