"""What an equation is fitted to: the rows, their weights, and the model of their noise.

Nothing else reads the target. Others ask for residuals, or for a fit.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from lawsmith.arrays import Indices, Mask, Matrix, Vector, quantile_of, root_mean_square
from lawsmith.expression.landmarks import Frame
from lawsmith.expression.program import Program
from lawsmith.fitting.censoring import Censored
from lawsmith.fitting.columns import (
    decimal_step,
    distinct_rows,
    is_far,
    origin_of,
    rises_by_factors,
)
from lawsmith.fitting.correlation import Series
from lawsmith.fitting.families import NORMAL, Family
from lawsmith.fitting.kernels import solver

SELECTION_ROWS = 10_000  # Rivals are compared on this many; only the winner sees every row.
# Stands in for log 0: exp(w · LOG_ZERO) is 0 for positive w and infinite for negative w.
LOG_ZERO = -1e6
SCATTER_SEED = 1996  # Not a usual seed, whose numbers a simulated input might share.
ARGUMENT, UNIT, VALUE, ADJOINT = range(4)  # The planes of `Objective.linearised`.
Origins: TypeAlias = tuple[tuple[int, float], ...]  # Features, and what is taken from each.


@dataclass(frozen=True, eq=False)
class Objective:
    """Rows in which every column is divided by its typical size."""

    inputs: Matrix  # [feature, row], and below those their log |x|.
    _y: Vector
    weights: Vector  # Multiply residuals; scaled so that weights · y has a mean square of 1.
    scales: Vector  # One for each feature, then the target's.
    signed: tuple[bool, ...]  # Whether a feature has negative values.
    has_zero: tuple[bool, ...]
    varying: tuple[int, ...]  # The features that are not constant.
    # None if errors are of one size. Otherwise they grow with the target, beyond this size of it.
    noise_floor: float | None = None
    noise_is_given: bool = False  # Then no other noise model is tried.
    unit: float = 1.0  # Turns a residual into one in the target's own units, with its given weight.
    family: Family = NORMAL
    reference: float = 1.0  # The family's spread at a typical target, in the target's units.
    outlier_price: float = np.inf  # Nats for setting any row aside; infinite if all are kept.
    step: float = 0.0  # The unit of the target's last digit, divided by its scale.
    origins: Origins = ()  # The last features are others less these.
    groups: Indices | None = None  # Each row's group, from 0.
    dimensions: Matrix | None = None  # As in `fitting.dimensions`; None if they tell nothing.
    absolute_zeros: Origins = ()  # Of the features that are in °C or °F.
    times: tuple[int, ...] = ()  # The features that are named so. Sampling times are no doses.
    subjects: Indices | None = None  # Each row's, from 0. A subject lies within one group.
    censored: Indices | None = None  # Each row's side, as in `Censored`; None if all are measured.
    series: Series | None = None  # If the errors follow each other.

    @cached_property
    def rows(self) -> int:
        return len(self._y)

    @cached_property
    def x(self) -> Matrix:
        return self.inputs[: len(self.signed)]

    @cached_property
    def logs(self) -> Matrix:
        return self.inputs[len(self.signed) :]

    @cached_property
    def log_scales(self) -> list[float]:
        return np.log(self.scales).tolist()

    @cached_property
    def own(self) -> tuple[int, ...]:
        """The varying features that are the table's own columns."""
        return tuple(j for j in self.varying if j < len(self.signed) - len(self.origins))

    @cached_property
    def far(self) -> list[int]:
        """The features whose own zero means nothing to a shape."""
        return [j for j, origin in self.origins if (j, origin) not in self.absolute_zeros]

    @cached_property
    def doses(self) -> list[int]:
        """The features that rise by factors."""
        own = (j for j in self.own if j not in self.times)
        return [j for j in own if rises_by_factors(self.x[j, :SELECTION_ROWS])]

    @cached_property
    def kelvins(self) -> dict[int, int]:
        """For each temperature, the feature that has it from absolute zero."""
        moved = self.frame.origins.items()
        return {origin[0]: j for j, origin in moved if origin in self.absolute_zeros}

    @cached_property
    def frame(self) -> Frame:
        zeros = frozenset(np.flatnonzero(self.has_zero).tolist())
        return Frame(dict(enumerate(self.origins, len(self.signed) - len(self.origins))), zeros)

    @cached_property
    def is_plain(self) -> bool:
        """Whether one least-squares fit serves it."""
        is_independent = self.censored is None and self.series is None
        return self.family is NORMAL and self.outlier_price == np.inf and is_independent

    @cached_property
    def measured(self) -> int:
        """The rows that are no mere limits."""
        return self.rows if self.censored is None else int(np.sum(self.censored == 0))

    @cached_property
    def present(self) -> Mask:
        return self.weights > 0

    @cached_property
    def variance(self) -> float:
        """The loss of the mean, under normal errors."""
        return float(np.mean(self.residuals(self.plain().mean()) ** 2))

    @property
    def table(self) -> tuple[Matrix, Vector, Vector, Vector]:
        """As the solver takes it."""
        return self.inputs, self.scales, self._y, self.weights

    @property
    def typical_sign(self) -> float:
        return float(np.sign(quantile_of(self._y, 0.5))) or 1.0

    def column_of(self, feature: int) -> int:
        return self.frame.origins.get(feature, (feature,))[0]

    def plain(self) -> "Objective":
        if self.is_plain:
            return self
        return replace(self, family=NORMAL, outlier_price=np.inf, censored=None, series=None)

    def correlated(self, series: Series | None) -> "Objective":
        return self if series is self.series else replace(self, series=series)

    def under(self, family: Family, outlier_price: float = np.inf) -> "Objective":
        if self.is_plain and family is NORMAL and outlier_price == np.inf:
            return self
        reference, step = 1.0, 0.0
        if family is not NORMAL:
            typical = self.plain().mean() if family.high < np.inf else 1.0
            reference = float(family.spread(family.inside(typical * self.scales[-1], 1e-3)))
        if family.is_counted:
            outlier_price = np.inf
        elif outlier_price < np.inf:
            step = self.step or decimal_step(self.target()[:SELECTION_ROWS]) / self.scales[-1]
        return replace(
            self, family=family, reference=reference, outlier_price=outlier_price, step=step
        )

    def with_origins(self, origins: Origins | None = None) -> "Objective":
        """With a further feature for each far column, such as a year, less its first value.

        A temperature gets one that begins at absolute zero.
        """
        if origins is None:
            columns = {j: self.x[j] * self.scales[j] for j in self.varying}
            origins = tuple((j, origin_of(x)) for j, x in columns.items() if is_far(x))
            origins += tuple(zero for zero in self.absolute_zeros if zero[0] in columns)
        if not origins:
            return self
        moved = np.array([self.x[j] * self.scales[j] - origin for j, origin in origins])
        more = as_given(moved.T, self._y, self.weights, False)
        return replace(
            self,
            inputs=np.vstack([self.x, more.x, self.logs, more.logs]),
            scales=np.concatenate([self.scales[:-1], more.scales[:-1], self.scales[-1:]]),
            signed=self.signed + more.signed,
            has_zero=self.has_zero + more.has_zero,
            varying=self.varying + tuple(len(self.x) + j for j in more.varying),
            origins=origins,
            dimensions=None
            if self.dimensions is None
            else self.dimensions[[*range(len(self.x)), *(j for j, _ in origins), -1]],
        )

    def negated(self, columns: Collection[int], target: bool) -> "Objective":
        """With the sign of these columns changed, and perhaps the target's."""
        turned = [j for j in range(len(self.x)) if self.column_of(j) in columns]
        inputs = self.inputs.copy() if turned else self.inputs
        inputs[turned] *= -1
        return replace(
            self,
            inputs=inputs,
            _y=-self._y if target else self._y,
            signed=tuple(bool(x.min() < 0) for x in inputs[: len(self.x)]),
            origins=tuple((j, -origin if j in columns else origin) for j, origin in self.origins),
        )

    def with_columns(self, first: int, columns: Matrix) -> "Objective":
        """With these from feature `first` on, unscaled. They only ever have the power 1."""
        more = len(columns)
        return replace(
            self,
            inputs=np.ascontiguousarray(
                np.vstack([self.x[:first], columns, self.logs[:first], columns])
            ),
            scales=np.concatenate([self.scales[:first], np.ones(more), self.scales[-1:]]),
            signed=self.signed[:first] + (True,) * more,
            has_zero=self.has_zero[:first] + (True,) * more,
        )

    def with_target(self, target: Vector, size: Vector) -> "Objective":
        """For another target, each unit of which is `size` units of this one."""
        scale = root_mean_square(target)
        other = replace(self, _y=target / scale, scales=np.append(self.scales[:-1], scale))
        return replace(other, dimensions=None).weighted(self.weights * np.abs(size))

    def with_table(self, columns: Matrix, target: Vector, size: Vector) -> "Objective":
        """As `with_target`, against other columns [feature, row]."""
        return as_given(columns.T, target, self.weights * np.abs(size), False)

    def misses(self, values: Any) -> Vector:
        """As `distances`; but for a limit, what its residual would be on average."""
        misses = self.distances(values)
        if self.censored is not None and np.isfinite(misses).all():
            limits = self.limits(values)
            misses[limits.is_limit] = limits.expected
        return misses

    def limits(self, values: Any, kept: Mask | None = None) -> Censored:
        assert self.censored is not None
        present = self.present if kept is None else self.present & kept
        return Censored(self.distances(values), self.censored, present)

    def whitened(self, columns: Matrix) -> Matrix:
        """[..., row]: so that errors which follow each other become independent."""
        return self.series.whitened(columns, self.present) if self.series else columns

    def deviance(self, values: Vector, near: Vector) -> float:
        """What a fit lowers. Limits count under the noise that the values `near` leave."""
        if self.censored is not None:
            squares = self.limits(values).deviance(self.limits(near).scale)
        else:
            squares = float(np.sum(self.whitened(self.distances(values)) ** 2))
        return squares if squares < np.inf else np.inf

    def distances(self, values: Any) -> Vector:
        """Residuals whose squares add up to the deviance; NaN where a value is impossible."""
        if self.family is NORMAL:
            return self.residuals(values)
        scale = self.scales[-1]
        return (
            self.weights * self.family.miss(self.target(), values * scale) * self.reference / scale
        )

    def scatter(self, values: Vector) -> Vector:
        """Residuals that are alike on all rows if the values are right.

        A count's is a random point within its own step of the distribution (Dunn and Smyth, 1996).
        """
        if not (cumulative := self.family.cumulative):
            return self.whitened(self.completed(values))
        trials, mean = self.given_weights() ** 2, self.family.inside(values * self.scales[-1], 0)
        counts, shares = (
            np.rint(self.target() * trials),
            np.random.default_rng(SCATTER_SEED).random(self.rows),
        )
        below, upto = (cumulative(k, np.round(trials, 9), mean) for k in (counts - 1, counts))
        # Far in a tail the chances round to 0 or 1, and the misses still keep their order.
        return below + shares * (upto - below) - 0.5 + 1e-9 * self.misses(values)

    def completed(self, values: Vector) -> Vector:
        """As `misses`, with each limit's residual drawn at random."""
        misses = self.distances(values)
        if self.censored is not None and np.isfinite(misses).all():
            limits, rng = self.limits(values), np.random.default_rng(SCATTER_SEED)
            misses[limits.is_limit] = limits.drawn(1 - rng.random(limits.is_limit.sum()))
        return misses

    def working(self, values: Vector | None, kept: Any = None) -> "Objective":
        """The least squares that stand for this objective near these values, or near the rows.

        Rows that are not `kept` have no weight.
        """
        y, weights, scale, family = self._y, self.weights, self.scales[-1], self.family
        if family is not NORMAL:
            mean = self._shrunk() if values is None else values * scale
            mean = family.inside(mean, family.margin * self.reference**2)
            weights = weights * self.reference / family.spread(mean)
            y = family.working(self.target(), mean) / scale
        elif kept is None and self.censored is None and not self.series:
            return self.plain()
        if self.censored is not None and values is not None:
            limits, y, weights = self.limits(values, kept), y.copy(), weights.copy()
            own, (residuals, shares) = limits.is_limit, limits.working()
            y[own], weights[own] = values[own] + residuals / weights[own], weights[own] * shares
        weights = weights if kept is None else weights * kept
        return replace(self.plain(), _y=y, weights=weights, series=self.series)

    def given_weights(self) -> Vector:
        return self.weights * (self.unit / self.scales[-1])

    def _shrunk(self) -> Vector:
        """The target, with a count of none or of all moved a little towards the mean."""
        if not self.family.is_counted:
            return self.target()
        trials = self.given_weights() ** 2
        return (self.target() * trials + self.mean() * self.scales[-1] / 2) / (trials + 0.5)

    def solve(
        self, program: Program, iterations: int, tolerance: float, goal: float = np.inf
    ) -> tuple[Matrix, float, Matrix, int]:
        """See `solver.least_squares`."""
        return solver.least_squares(program.nodes, *self.table, iterations, tolerance, goal)

    def linearised(self, program: Program) -> tuple[Matrix, Matrix]:
        """Each node's planes [plane, node, row], and the weighted Jacobian [constant, row]."""
        rows = self.inputs, self.scales, self.weights, 0, self.rows
        planes, jacobian = solver.linearise(program.nodes, *rows, True)
        return planes, jacobian[:, :-1]

    def slopes(self, program: Program, start: int, stop: int) -> tuple[Vector, Matrix]:
        """On these rows: the values, and the weighted Jacobian by the constants as they are."""
        rows = self.inputs, self.scales, self.weights, start, min(stop, self.rows) - start
        planes, jacobian = solver.linearise(program.nodes, *rows, False)
        if program.parameters:  # From the order of the nodes to that of the names.
            jacobian = jacobian[np.argsort(np.argsort(list(program.parameters.values())))]
        return planes[ARGUMENT, -1], jacobian[:, :-1] * jacobian[:, -1:]

    def values(self, program: Program) -> Vector:
        """The equation on each row, divided by the target's scale."""
        rows, block = (self.inputs, self.scales, self.weights), solver.WHOLE_ROWS
        parts = [
            solver.linearise(program.nodes, *rows, k, min(block, self.rows - k), False)[0]
            for k in range(0, self.rows, block)
        ]
        return np.concatenate([planes[ARGUMENT, -1] for planes in parts])

    def residuals(self, values: Any, rows: Any = slice(None)) -> Vector:
        return self.weights[rows] * (self._y[rows] - values)

    def take(self, rows: Indices) -> "Objective":
        def some(own: Indices | None) -> Indices | None:
            return None if own is None else own[rows]

        taken = replace(
            self,
            inputs=self.inputs.take(rows, axis=1),
            _y=self._y[rows],
            groups=some(self.groups),
            subjects=some(self.subjects),
            censored=some(self.censored),
            series=self.series and self.series.take(rows),
        )
        return taken.weighted(self.weights[rows])

    def at_points(self, x: Matrix) -> "Objective":
        """With these scaled inputs [feature, row] and no target, to evaluate equations on."""
        logs, ones = np.maximum(np.log(np.abs(x)), LOG_ZERO), np.ones(x.shape[1])
        return replace(
            self,
            inputs=np.ascontiguousarray(np.vstack([x, logs])),
            _y=ones,
            weights=ones,
            groups=None,
            censored=None,
            series=None,
        )

    def at_inputs(self, x: Matrix) -> "Objective":
        """As `at_points`, from the table's own columns [feature, row] in their own units."""
        moved = [x[j] - origin for j, origin in self.origins]
        return self.at_points(np.vstack([x, *moved]) / self.scales[:-1, None])

    def draw(self, count: int, rng: np.random.Generator) -> "Objective":
        """At most `count` of the rows, at random."""
        return self if self.rows <= count else self.take(rng.choice(self.rows, count, False))

    def weighted(self, weights: Vector) -> "Objective":
        size = root_mean_square(weights * self._y)
        return replace(self, weights=weights / size, unit=self.unit * size)

    def at_most(self, count: int) -> "Objective":
        """The same rows every time."""
        return self.draw(count, np.random.default_rng(0))

    def mean(self) -> float:
        shares = (self.weights / self.weights.max()) ** 2
        return self.family.average(self._y, shares / shares.sum())

    def target(self) -> Vector:
        """In its own units. It is for what is said of the column itself, such as its digits."""
        return self._y * self.scales[-1]

    def relative(self, floor: float, size: Vector | None = None, power: float = 1.0) -> "Objective":
        """For errors that grow with `size`, or the target, beyond `floor` in the target's units."""
        sizes = np.hypot((self._y if size is None else size) * self.scales[-1], floor)
        smallest = sizes[sizes > 0].min(initial=np.abs(self.target()).max() or 1)
        return self.weighted(self.weights / np.fmax(sizes, smallest) ** power)

    def tempered(self, quantile: float, size: Vector | None = None) -> "Objective":
        """For errors that grow with `size`, or the target, and level off below a quantile of it."""
        size = np.abs(self._y if size is None else np.where(np.isfinite(size), size, self._y))
        if not (positive := size[size > 0]).size:
            return self
        floor = quantile_of(positive, quantile)
        stated = floor * float(self.scales[-1]) if quantile else 0.0
        return replace(self.weighted(self.weights / np.hypot(size, floor)), noise_floor=stated)

    def envelope(self) -> Vector:
        """The size of y, without its dips: weights that favoured a zero crossing would fit zero."""
        logs = np.where(self.x == 0, 0.0, self.logs).T @ self.log_slopes()
        monomial, size = np.exp(np.clip(logs - quantile_of(logs, 0.5), -100, 100)), np.abs(self._y)
        return np.hypot(size, monomial * quantile_of(size / monomial, 0.7))

    def log_slopes(self, factor: Any = 1.0) -> Vector:
        """The exponents of a regression of log|y / factor| on log|x|."""
        exponents, y = np.zeros(len(self.x)), self._y / factor
        used = [j for j in self.varying if not self.has_zero[j] or (self.x[j] != 0).mean() > 0.5]
        rows = (y != 0) & np.isfinite(y) & (self.x[used] != 0).all(axis=0)
        if rows.sum() > len(used) + 1:
            design = np.vstack([self.logs[used][:, rows], np.ones(rows.sum())]).T
            exponents[used] = np.linalg.lstsq(design, np.log(np.abs(y[rows])))[0][:-1]
        exponents[np.array(self.has_zero) & (exponents < 0.1)] = 0.0
        return np.clip(exponents, -30, 30)

    def linked(
        self,
        inverse: Callable[[Vector], Vector],
        slope: Callable[[Vector], Vector],
        unitless: bool,
        near: Vector | None = None,
        keep: bool = False,
    ) -> "Objective | None":
        """With z = inverse(y) for a target, weighted so that errors in z count as they do in y.

        `slope` is |dy/dz|. Unless `unitless`, y counts in its own units, as an angle does. A row
        may lie outside the domain if it is `near` a value that is inside, where z is taken as
        straight. With `keep`, rows outside the domain stay, without weight.
        """
        unit = self.typical_sign if unitless else self.scales[-1]
        y = (self._y if near is None else near) * unit
        z, steepness = inverse(y), np.abs(slope(y))
        if near is not None:
            z = z + np.sign(inverse(y * (1 - 1e-9)) - z) * (y - self._y * unit) / steepness
        usable = np.flatnonzero(np.isfinite(z) & np.isfinite(steepness) & (steepness > 0))
        # Noise may push some rows out of the domain. On a short range every function is straight.
        if len(usable) < max(0.8 * self.rows, 3) or not (unitless or np.ptp(self.target()) >= 0.1):
            return None
        if keep and len(usable) < self.rows:
            inside = np.isin(np.arange(self.rows), usable)
            z, steepness = np.where(inside, z, z[usable[0]]), np.where(inside, steepness, 0)
            usable = np.arange(self.rows)
        rows, size = (
            self.take(usable) if len(usable) < self.rows else self,
            root_mean_square(z[usable]),
        )
        steepness = np.minimum(steepness[usable], 30 * quantile_of(steepness[usable], 0.9))
        linked = replace(rows, _y=z[usable] / size, scales=np.append(rows.scales[:-1], size))
        return linked.weighted(rows.weights * steepness)

    def with_residuals(self, values: Vector, residuals: Vector) -> "Objective":
        """With the target that would leave these residuals of these values."""
        return replace(self, _y=values + residuals / self.weights)

    def for_search(self) -> "Objective":
        X = self.x.T * self.scales[:-1]
        rows = make_objective(X, self.target(), self.given_weights()).under(self.family)
        return replace(rows, dimensions=self.dimensions, absolute_zeros=self.absolute_zeros)


def make_objective(X: Matrix, y: Vector, weights: Vector, noise: str = "auto") -> Objective:
    """For a search. The rows come in a fixed order, and `weights` multiply the residuals.

    Copies of a row count once, with their weights added. But if any rows with the same inputs
    disagree, the repeats are measurements, and each counts.
    """
    rows, weight = distinct_rows(X, y, (weights / weights.max()) ** 2)
    objective = as_given(X, y[rows], np.sqrt(weight), False, rows)
    objective = replace(objective, unit=objective.unit * weights.max())
    objective = objective.tempered(0.0) if noise == "relative" else objective
    return replace(objective, noise_is_given=noise not in ("auto", "robust"))


def as_given(
    X: Matrix, y: Vector, weights: Vector, lossless: bool = True, rows: Any = slice(None)
) -> Objective:
    """The rows in their own order. `lossless` scales by powers of two, which round nothing."""

    def scale(size: float, lossless: bool) -> float:
        return float(np.ldexp(0.5, np.frexp(size)[1])) if lossless else size

    count = X.shape[1]
    inputs, scales, facts = np.empty((2 * count, len(y))), np.ones(count + 1), []
    for feature, (x, logs) in enumerate(zip(inputs[:count], inputs[count:], strict=True)):
        x[:] = X[:, feature][rows]
        few = np.abs(x[:: len(x) // SELECTION_ROWS + 1])
        if len(few := few[(few > 0) & (few < np.inf)]):
            # A far column is scaled without loss, or its distance from the origin would be rough.
            scales[feature] = scale(np.exp(np.log(few).mean()), lossless or is_far(few))
        x /= scales[feature]
        with np.errstate(divide="ignore"):
            np.maximum(np.log(np.abs(x, out=logs), out=logs), LOG_ZERO, out=logs)
        facts.append((bool(x.min() < 0), bool(logs.min() == LOG_ZERO), bool(x.min() < x.max())))
    signed, has_zero, varies = zip(*facts, strict=True) if facts else ((), (), ())
    scales[-1], varying = (
        scale(root_mean_square(y), lossless),
        tuple(np.flatnonzero(varies).tolist()),
    )
    objective = Objective(inputs, y / scales[-1], weights, scales, signed, has_zero, varying)
    return replace(objective, unit=scales[-1]).weighted(weights)
