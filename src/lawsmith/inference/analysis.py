"""From an equation and its rows to a `Law`."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy

from lawsmith.arrays import Matrix, Vector
from lawsmith.equation.names import identifiers
from lawsmith.equation.structure import Sum
from lawsmith.equation.symbolic import complexity
from lawsmith.fitting.regressor import EquationRegressor, column_names, quiet_arithmetic
from lawsmith.fitting.score import r_squared
from lawsmith.inference.alternatives import alternatives
from lawsmith.inference.constants import free_constants, snapped_constants, with_named_constants
from lawsmith.inference.curve import Curve, Rows, norm, polished
from lawsmith.inference.law import Alternative, Column, Law, Noise
from lawsmith.inference.sides import solved_for, target_values
from lawsmith.inference.slopes import value_and_slopes
from lawsmith.inference.verdict import Evidence, excess_over_sigma, judge, weighted_mean

FOLDS, LEAVE_ONE_OUT_ROWS = 5, 20
VALIDATED_ROWS = 100_000  # These give an error to three digits.
ALTERNATIVE_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Data:
    X: Matrix  # [row, feature]
    y: Vector
    weights: Vector  # Multiply the residuals: 1/σ, or in proportion to that.
    names: Sequence[str]
    target: str
    sigma_known: bool = False
    # None for errors of one size; otherwise they grow with the target, beyond this size of it.
    noise_floor: float | None = None

    @property
    def symbols(self) -> list[str]:
        """The features', then the target's."""
        target = self.target if self.target not in self.names else f"{self.target} (target)"
        return identifiers([*self.names, target])

    def columns(self) -> list[Column]:
        described = zip([*self.names, self.target], self.symbols, [*self.X.T, self.y], strict=True)
        return [
            Column(name, symbol, position, float(x.min()), float(x.max()))
            for position, (name, symbol, x) in enumerate(described)
        ]

    def rows(self, left: sympy.Expr) -> Rows:
        """With the left-hand side as their target."""
        *symbols, target = self.symbols
        columns = dict(zip(symbols, self.X.T, strict=True))
        if left.is_Symbol:
            return Rows(columns, self.y, self.weights)
        values, slopes = value_and_slopes(left, columns | {target: self.y}, [target], len(self.y))
        weights = self.weights / np.abs(slopes[0]) if self.sigma_known else self.weights
        return Rows(columns, values, weights)


@dataclass(frozen=True)
class Found:
    """What a search leaves behind."""

    expression: sympy.Expr  # In the columns' own names.
    equation: Sum | None = None
    met: Sequence[Sum] = ()


def outcome_of(model: Any) -> tuple[Found, Data]:
    """Of a fitted `EquationRegressor` or `Ensemble`."""
    own = getattr(model, "selected_", model)
    first = getattr(model, "laurent_", own)  # It has the rows even if a stranger was selected.
    X, y, weights, _ = first._training
    if not isinstance(own, EquationRegressor):
        return Found(own.sympy()), Data(X, y, weights, column_names(first), model._target)
    target = getattr(model, "_target", own._training[-1])
    data = Data(X, y, weights, column_names(first), target, noise_floor=own._noise_floor)
    return Found(own.sympy(), own._equation, [*first._met, *own._met]), data


def analyse_found(found: Found, data: Data, refit: bool = False, jobs: int = 1) -> Law:
    *symbols, target = data.symbols
    renamed = {sympy.Symbol(a): sympy.Symbol(b) for a, b in zip(data.names, symbols, strict=True)}
    curve = with_named_constants(found.expression.xreplace(renamed), data.symbols)
    with quiet_arithmetic():
        plain = data.rows(sympy.Symbol(target))
        for _ in range(refit * (1 if data.noise_floor is None else 2)):
            curve = polished(curve, weighted(plain, curve, data.noise_floor), 5)
        law = analyse(curve, sympy.Symbol(target), data, searched=True, jobs=jobs)
        if found.equation is None:
            return law
        rows = weighted(plain, curve, data.noise_floor)
        few, others = rows.at_most(ALTERNATIVE_ROWS), []
        X = np.column_stack(list(few.columns.values()))
        size = complexity(law.equation)
        for kind, other in alternatives(
            found.equation, size, found.met, X, few.y, few.weights, symbols
        ):
            rival = with_named_constants(other, data.symbols)
            rival = polished(rival, rows.at_most(VALIDATED_ROWS), 3)
            r2, rmse, _ = _held_out(rival, rows, law.left, target, plain.y, jobs)
            others.append(Alternative(kind, rival.equation, complexity(other), r2, rmse))
    return replace(law, alternatives=tuple(others))


def analyse(curve: Curve, left: sympy.Expr, data: Data, searched: bool, jobs: int = 1) -> Law:
    *features, target = data.columns()
    plain = data.rows(left)
    rows = weighted(plain, curve, data.noise_floor)
    freedom = len(rows) - len(curve.names)
    known = (excess_over_sigma(curve, rows) or 1.0) if data.sigma_known else None
    scale = known or (curve.misfit(rows) / np.sqrt(freedom) if freedom > 0 else np.inf)
    constants, root = free_constants(curve, curve.triangle(rows), scale)
    if searched:
        constants += snapped_constants(curve, rows, known)
    r2, rmse, gain = _held_out(curve, rows, left, target.symbol, data.y, jobs)
    verdict, notes = judge(Evidence(curve, rows, constants, gain, searched, data.sigma_known))
    if loose := [constant.name for constant in constants if not np.isfinite(constant.stderr)]:
        notes.append(f"The rows do not fix {', '.join(loose)}: other values fit just as well.")
    typical = float(scale / np.median(plain.weights))
    if data.noise_floor is None:
        noise = Noise("sigma" if data.sigma_known else "absolute", typical)
    else:
        noise = Noise("relative", typical, data.noise_floor)
    return Law(
        solved_for(left, target.symbol, curve.equation),
        verdict,
        r2,
        rmse,
        tuple(constants),
        (),
        tuple(notes),
        noise,
        len(rows),
        target,
        tuple(features),
        left,
        curve.form,
        root,
    )


def weighted(rows: Rows, curve: Curve, noise_floor: float | None) -> Rows:
    if noise_floor is None:
        return rows
    sizes = np.hypot(curve.values(rows.columns, len(rows)), noise_floor)
    smallest = sizes[sizes > 0].min(initial=np.abs(rows.y).max() or 1)
    return replace(rows, weights=rows.weights / np.fmax(sizes, smallest))


def _held_out(
    curve: Curve, rows: Rows, left: sympy.Expr, target: str, y: Vector, jobs: int
) -> tuple[float, float, bool]:
    """R², RMSE, and whether the weighted error beats the mean's. Each fold refits the constants."""
    order = np.random.default_rng(0).permutation(len(rows))[:VALIDATED_ROWS]
    rows, folds = rows.take(order), len(order) if len(order) <= LEAVE_ONE_OUT_ROWS else FOLDS
    fold_of = np.arange(len(order)) % folds

    def predict(fold: int) -> tuple[Vector, float]:
        kept, held = rows.take(fold_of != fold), rows.take(fold_of == fold)
        with np.errstate(all="ignore"):
            return polished(curve, kept, 4).values(held.columns, len(held)), weighted_mean(kept)

    sides, means = np.empty((2, len(order)))
    with ThreadPoolExecutor(jobs) as pool:
        for fold, (values, mean) in enumerate(
            (pool.map if jobs > 1 else map)(predict, range(folds))
        ):
            sides[fold_of == fold], means[fold_of == fold] = values, mean
    gain = norm(rows.weights * (rows.y - sides)) < norm(rows.weights * (rows.y - means))
    predicted = target_values(left, target, sides, rows.columns)
    rmse = norm(y[order] - predicted) / np.sqrt(len(order))
    return r_squared(y[order], predicted) if np.ptp(y) else 1.0, float(rmse), gain
