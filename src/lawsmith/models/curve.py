"""A formula with named constants, on its rows."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count
from typing import Any, Self

import numpy as np

from lawsmith.arrays import Matrix, Vector, norm
from lawsmith.expression.formula import Formula, name, negated, without_sign
from lawsmith.expression.landmarks import Roles
from lawsmith.expression.program import UNBOUNDED, Bounds, Program, limits_of, of_formula
from lawsmith.fitting.kernels.solver import WHOLE_ROWS
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.noise import good_rows
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.reweighting import kept_rows, priced_loss
from lawsmith.fitting.score import EXACT_LOSS, description_length

RANK_TOLERANCE = 1e-13
ROBUST_PASSES = 4


@dataclass(frozen=True, eq=False)
class Curve:
    form: Formula
    symbols: Sequence[str]  # Of the objective's features.
    program: Program
    objective: Objective

    @classmethod
    def of(
        cls,
        form: Formula,
        constants: Mapping[str, float],
        symbols: Sequence[str],
        objective: Objective,
        bounds: Bounds = UNBOUNDED,
    ) -> "Curve":
        return Curve(form, symbols, of_formula(form, symbols, constants, bounds), objective)

    @property
    def constants(self) -> dict[str, float]:
        return self.program.constants

    @property
    def bounds(self) -> Bounds:
        return self.program.bounds

    @property
    def inputs(self) -> dict[str, Any]:
        """What each name of the form is on the rows."""
        rows = self.objective
        return {s: rows.x[j] * rows.scales[j] for j, s in enumerate(self.symbols)} | self.constants

    @property
    def by_group(self) -> dict[str, Vector]:
        """The constants that differ."""
        return {}

    @property
    def random(self) -> dict[str, Vector]:
        """For the constants that vary between subjects: how far each subject's is off."""
        return {}

    @property
    def formula(self) -> Formula:
        """With numbers for the constants, apart from those that differ."""
        differing = self.by_group
        return self.form.at({w: v for w, v in self.constants.items() if w not in differing})

    @property
    def used(self) -> list[int]:
        names = self.form.names
        return [j for j, symbol in enumerate(self.symbols) if symbol in names]

    @property
    def freedom(self) -> int:
        return self.objective.rows - len(self.program.parameters)

    @cached_property
    def values(self) -> Vector:
        """Divided by the target's scale."""
        return self.objective.values(self.program)

    @cached_property
    def misfit(self) -> float:
        """The norm of the residuals; infinite if the formula is undefined on a row."""
        return norm(self.objective.misses(self.values))

    @cached_property
    def noise(self) -> float:
        """The standard deviation of a residual, as the rows show it."""
        rows = self.objective
        if rows.censored is not None:
            return rows.limits(self.values).scale
        misfit = norm(rows.whitened(rows.misses(self.values)))
        return misfit / math.sqrt(self.freedom) if self.freedom > 0 else math.inf

    @cached_property
    def kept(self) -> Any:
        """The rows that are not set aside; None if all are kept."""
        rows = self.objective
        if rows.outlier_price == np.inf:
            return None
        return kept_rows(rows, self.values, rows.rows - self.freedom)

    @property
    def is_exact(self) -> bool:
        """Whether no other form could be shown to fit better."""
        return self.misfit**2 < 100 * EXACT_LOSS * self.objective.rows

    def limits(self, words: Sequence[str]) -> Matrix:
        return limits_of(self.bounds, words)

    def length(self, structure: float) -> float:
        """As a `Fit`'s, for a form that takes these nats to state."""
        rows, loss = self.objective, priced_loss(self.objective, self.values)
        return description_length(
            loss, rows.measured, len(self.constants), structure, rows.variance
        )

    def rewritten(self, form: Formula, constants: Mapping[str, float]) -> "Curve":
        """Another form on these rows. A constant that is not given keeps what it has."""
        kept = {w: v for w, v in (self.constants | dict(constants)).items() if w in form.names}
        return Curve.of(form, kept, self.symbols, self.objective, self.bounds)

    def on(self, objective: Objective) -> Self:
        return self if objective is self.objective else replace(self, objective=objective)

    def fitted(self, iterations: int = 12) -> Self:
        fit = Fit(self.program, self.objective, iterations, 1e-10 / self.objective.rows)
        return replace(self, program=fit.program) if fit.loss < np.inf else self

    def each(self) -> Iterator["Curve"]:
        """On each group's rows, with only its own constants free."""
        yield self

    def afresh(self) -> "Curve":
        """As it should be refitted under other weights."""
        return self

    def for_fewer_rows(self) -> Self:
        """As it should be refitted when rows are held out."""
        return self

    def robust(self, price: float) -> Self:
        """Refitted without any bad rows. Its objective then comes back with the price."""
        rows, curve, kept = self.objective, self, None
        priced = rows.under(rows.family, price)
        for _ in range(ROBUST_PASSES * (priced.outlier_price < np.inf)):
            before, kept = kept, good_rows(priced, curve.values, rows.rows - self.freedom)
            if kept is None or (before is not None and (before == kept).all()):
                break
            curve = curve.on(rows.weighted(rows.weights * kept)).fitted()
        return self if kept is None else curve.on(priced)

    def slopes(self) -> Matrix:
        """[constant, row], weighted. One that differs has each row's by its own group's value."""
        rows = self.objective.working(self.values)
        blocks = range(0, rows.rows, WHOLE_ROWS)
        return np.hstack([rows.slopes(self.program, k, k + WHOLE_ROWS)[1] for k in blocks])

    def triangle(self) -> Matrix:
        """R of the QR factors of [Jacobian, residuals]: all that inference needs of them."""
        size = len(self.program.parameters) + 1
        triangle: Any = np.zeros((size, size))
        rows = self.objective if self.objective.is_plain else self.objective.working(self.values)
        if rows.series:
            columns = np.vstack([self.slopes(), rows.residuals(self.values)])
            triangle = np.linalg.qr(np.hstack([triangle, rows.whitened(columns)]).T, "r")
            return triangle
        for start in range(0, rows.rows, WHOLE_ROWS):
            values, slopes = rows.slopes(self.program, start, start + WHOLE_ROWS)
            residuals = rows.residuals(values, slice(start, start + WHOLE_ROWS))
            triangle = np.linalg.qr(np.hstack([triangle.T, np.vstack([slopes, residuals])]).T, "r")
        return triangle


def constant_names(taken: Collection[str]) -> Iterator[str]:
    """c1, c2, …, without those that are taken."""
    return (word for k in count(1) if (word := f"c{k}") not in taken)


def with_named_constants(
    equation: Formula, taken: Collection[str], roles: Roles | None = None
) -> tuple[Formula, dict[str, float]]:
    """Each float is named for its role, or else c1, c2, …, sign and all.

    Floats of one size are one constant.
    """
    names = constant_names(taken)
    found: dict[float, tuple[str, float]] = {}
    sizes = dict.fromkeys(node.value for node in equation.walk() if type(node.value) is float)
    cast = {size: roles[size] for size in sizes if roles and size in roles}
    given = Counter(role for role, _ in cast.values())

    def word_for(role: str) -> str:
        numbered = (f"{role}{k}" for k in count(1))
        used = {*taken, *(word for word, _ in found.values())}
        return next(w for w in chain([role] * (given[role] == 1), numbered) if w not in used)

    def named(node: Formula, sign: int = 1) -> Formula | None:
        if type(node.value) is float:
            if node.value not in found and node.value in cast:
                found[node.value] = word_for(cast[node.value][0]), cast[node.value][1]
            elif node.value not in found:
                found[node.value] = next(names), sign * node.value
            word, value = found[node.value]
            return name(word) if value == sign * node.value else negated(name(word))
        first, *others = node.parts if node.kind == "product" else (node,)
        if type(first.value) is float and others:
            return Formula(
                "product", (named(first, sign) or first, *(p.mapped(named) for p in others))
            )
        if sign > 0 and (rest := without_sign(node)):
            return named(rest, -1)
        return None

    return equation.mapped(named), dict(found.values())


def inverse_root(columns: Matrix) -> tuple[Matrix, Any]:
    """The pseudo-inverse S, where S·Sᵀ is the covariance; and which constants are undetermined."""
    count = columns.shape[1]
    if not (count and np.isfinite(columns).all()):
        return np.zeros((count, len(columns))), np.ones(count, bool)
    scales = np.abs(columns).max(axis=0)
    scales[scales < 1e-300] = np.inf
    left, strengths, right = np.linalg.svd(columns / scales, full_matrices=False)
    kept = strengths > RANK_TOLERANCE * strengths[0]
    inverse = (right[kept].T / strengths[kept]) @ left[:, kept].T / scales[:, None]
    return inverse, (np.abs(right[~kept]) > 1e-4).any(axis=0)
