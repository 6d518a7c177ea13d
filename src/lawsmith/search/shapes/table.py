"""The shapes of a measured curve, each with a grid of places and widths to start from."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.constants import ONE, ZERO, derived
from lawsmith.expression.defined import Defined, operator_of
from lawsmith.expression.named import NAMED_FORMS
from lawsmith.expression.operators import as_function
from lawsmith.expression.structure import (
    COS,
    EXP,
    GAUSSIAN,
    HINGE,
    ID,
    JUMP,
    KINKS,
    LOG,
    LOGISTIC,
    LORENTZIAN,
    RISE,
    SATURATION,
    VEE,
    Factor,
    Line,
    Power,
    Term,
)
from lawsmith.search import tuning


class Axis:
    """A column, in its own units."""

    def __init__(self, feature: int, x: Vector) -> None:
        self.feature, self.x, self.places = feature, x, np.unique(x)
        self.low, self.high = float(self.places[0]), float(self.places[-1])
        self.span, self.reach = self.high - self.low, max(self.high, -self.low)
        self.gap = float(np.quantile(np.diff(self.places), 0.3))

    def lengths(
        self, shortest: float, longest: float, ratio: float = 1.7, most: int = tuning.MAX_LENGTHS
    ) -> Vector:
        count = min(int(np.log(longest / shortest) / np.log(ratio)) + 2, most)
        return np.geomspace(shortest, longest, max(count, 2))

    def between(self, count: float) -> Vector:
        """Places midway between rows, spread as the rows are."""
        middles = (self.places[1:] + self.places[:-1]) / 2
        return middles[
            np.unique(np.linspace(0, len(middles) - 1, int(count) + 1).round()).astype(int)
        ]

    def from_zero(self) -> Vector:
        """The lengths of a shape that begins at zero."""
        first = self.places[self.places > 0].min(initial=self.reach)
        return self.lengths(first / 2, 3 * self.reach)


class Part(NamedTuple):
    """function(slope · x^inner + offset)^outer. Each number is one for all starts, or an array."""

    function: int | None  # None for the bare power of x.
    slope: Vector | float = 1.0
    offset: Vector | float = 0.0
    inner: Vector | float = 1.0
    outer: Vector | float = 1.0


class Shape(NamedTuple):
    parts: Callable[[Axis], list[Part]]
    constants: int  # Beside the number in front.
    from_zero: bool = False  # It needs a column that is never negative.
    on_own_column: bool = False  # Zero means something to it, so it is also tried on a far column.


class Starts:
    """A shape's grid on one axis."""

    def __init__(self, name: str, shape: Shape, axis: Axis) -> None:
        self.name, self.shape, self.feature = name, shape, axis.feature
        self._parts = self.shape.parts(axis)
        self.values: Matrix = np.ones((1, 1), np.float32)
        for function, *numbers in self._parts:
            slope, offset, inner, outer = (np.reshape(each, (-1, 1)) for each in numbers)
            u = (slope * axis.x**inner + offset).astype(np.float32)
            u = as_function(operator_of(function).numpy)(u) if function else u
            self.values = self.values * (u if np.all(outer == 1) else u ** outer.astype(np.float32))

    def term(self, start: int) -> Term:
        powers, factors = (), []
        for function, *numbers in self._parts:
            slope, offset, inner, outer = (
                float(each[start]) if isinstance(each, np.ndarray) else derived(each)
                for each in numbers
            )
            if function is None:
                is_whole = self.shape.constants == 0
                powers = (Power(self.feature, derived(inner) if is_whole else inner),)  # type: ignore[assignment]
                continue
            slope = derived(slope) if function in (*KINKS, ID) else slope
            line = Line(self.feature, slope, ZERO if offset is ZERO else offset or 1e-6, inner)
            factors.append(Factor(function, line.as_sum(), outer))
        return Term(ONE, powers, tuple(factors))


def _each_with(*arrays: Vector | tuple[float, ...]) -> list[Vector]:
    return [grid.ravel() for grid in np.meshgrid(*arrays)]


def _placed(function: int, narrowest: float, signs: tuple[float, ...] = (1.0,)) -> Shape:
    def parts(axis: Axis) -> list[Part]:
        centres, slopes = [], []
        for width in axis.lengths(max(narrowest * axis.gap, axis.span / 200), axis.span / 2):
            count = min(1.5 * axis.span / width, tuning.MAX_PLACES)
            even = np.linspace(axis.low, axis.high, int(count) + 2)
            grid = _each_with(even if count < len(axis.places) else axis.places, signs)
            centres.append(grid[0])
            slopes.append(grid[1] / width)
        slope = np.concatenate(slopes)
        return [Part(function, slope, -slope * np.concatenate(centres))]

    return Shape(parts, 2)


def _kink(function: int, signs: tuple[float, ...]) -> Shape:
    def parts(axis: Axis) -> list[Part]:
        places, slopes = _each_with(axis.between(tuning.MAX_PLACES), signs)
        return [Part(function, slopes, -slopes * places)]

    return Shape(parts, 1)


def _decay(axis: Axis) -> list[Part]:
    lengths = axis.lengths(max(axis.gap / 2, axis.reach / 60), 4 * axis.span)
    return [Part(EXP, np.append(-1 / lengths, 1 / lengths[lengths > axis.span / 20]))]


def _pulse(axis: Axis) -> list[Part]:
    slow, fast = _each_with(axis.from_zero()[2:], axis.from_zero())
    return [Part(EXP, -1 / slow[fast < 2 * slow]), Part(RISE, 1 / fast[fast < 2 * slow])]


def _hill(axis: Axis) -> list[Part]:
    halves = np.append(axis.between(16), axis.from_zero()[::2])
    half, n = _each_with(halves, (0.6, 1.6, 3.0, 8.0, -1.1, -2.2, -5.0))
    return [Part(SATURATION, half**-n, 0.0, n)]


def _frequencies(axis: Axis) -> Vector:
    """From nearly one cycle to two rows a cycle, in steps that leave each within a fit's reach."""
    turns = np.arange(5.0, max(np.pi * (len(axis.places) - 1), 12), 2.0)
    return turns[: tuning.MAX_FREQUENCIES] / axis.span


def _wave(axis: Axis) -> list[Part]:
    frequency, phase = _each_with(_frequencies(axis), (0.2, 1.25, 2.3))
    return [Part(COS, frequency, phase - frequency * axis.low)]


def _damped_wave(axis: Axis) -> list[Part]:
    frequency, phase = _each_with(_frequencies(axis)[3::2], (0.2, 1.25, 2.3))
    return [
        Part(EXP, 0 * phase - 3 / axis.span),
        Part(COS, frequency, phase - frequency * axis.low),
    ]


def _shifted(exponents: tuple[float, ...], constants: int) -> Shape:
    """A power of the distance from a place beside the rows."""

    def parts(axis: Axis) -> list[Part]:
        distances = axis.lengths(axis.span / 50, 4 * axis.span, 2.2)
        distance, side, exponent = _each_with(distances, (1.0, -1.0), exponents)
        offset = distance + np.where(side > 0, -axis.low, axis.high)
        return [Part(ID, side, offset, 1.0, exponent if constants > 1 else exponents[0])]

    return Shape(parts, constants)


def _powers(exponents: tuple[float, ...], constants: int, from_zero: bool) -> Shape:
    return Shape(lambda _: [Part(None, inner=np.array(exponents))], constants, from_zero, True)


def shapes_of(function: Defined) -> dict[str, Shape]:
    """A user's shape, from zero and from a centre."""

    def scaled(axis: Axis) -> list[Part]:
        lengths = axis.lengths(axis.reach / 100, 5 * axis.reach, 1.3, tuning.MAX_PLACES)
        return [Part(function, np.append(1 / lengths, -1 / lengths))]

    name = operator_of(function).name
    return {
        name: Shape(scaled, 1, False, True),
        f"{name}, moved": _placed(function, 0.5, (1.0, -1.0)),
    }


_GRIDS = {
    "line": _powers((1,), 0, False),
    "whole power": _powers((2, 3, -1, -2, 0.5), 0, False),
    "power": _powers((-2.5, -1.4, -0.6, 0.3, 0.7, 1.4, 2.5, 4.5), 1, True),
    "logarithm": Shape(lambda _: [Part(LOG)], 0, True, True),
    "decay": Shape(_decay, 1),
    "rise": Shape(lambda axis: [Part(RISE, 1 / axis.from_zero())], 1, True),
    "saturation": Shape(lambda axis: [Part(SATURATION, 1 / axis.from_zero())], 1, True),
    "pulse": Shape(_pulse, 2, True),
    "hill": Shape(_hill, 2, True),
    "logistic": _placed(LOGISTIC, 0.5, (1.0, -1.0)),
    "gaussian": _placed(GAUSSIAN, 1.0),
    "lorentzian": _placed(LORENTZIAN, 1.0),
    "wave": Shape(_wave, 2),
    "damped wave": Shape(_damped_wave, 3),
    "pole": _shifted((-1,), 1),
    "shifted power": _shifted((-2.2, -0.5, 0.5, 2.2), 2),
    "hinge": _kink(HINGE, (1.0, -1.0)),
    "step": _kink(JUMP, (1.0, -1.0)),
    "vee": _kink(VEE, (1.0,)),
}
SHAPES = {form.grid: _GRIDS[form.grid] for form in NAMED_FORMS.values() if form.grid}
# A long sum is mostly of one kind, on a background. Other shapes would stand in for its terms.
FAMILIES = (
    ("gaussian", "line", "decay"),
    ("lorentzian", "line", "decay"),
    ("decay",),
    ("wave", "line"),
)
# Those that a logarithm or a logit is made of: Arrhenius, Antoine, Gompertz and their like.
SMOOTH_SHAPES = ("line", "whole power", "power", "logarithm", "decay", "pole")
