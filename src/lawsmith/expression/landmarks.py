"""Functions of one column, written with the constants that mean something: a centre, a width."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from lawsmith.expression.constants import ONE, Exact, derived, ratio, short_decimal
from lawsmith.expression.defined import ARGUMENT, Defined
from lawsmith.expression.formula import UNITY, Formula, call, name, negated, number, quotient, total
from lawsmith.expression.numerals import Powers, multiplied, numeral, raised, size_of, stated
from lawsmith.expression.operators import OPERATORS
from lawsmith.expression.structure import (
    ATAN,
    COS,
    COSH,
    EXP,
    GAUSSIAN,
    HINGE,
    ID,
    JUMP,
    KINKS,
    LOG,
    LOGISTIC,
    LORENTZIAN,
    PEAKS,
    RISE,
    SATURATION,
    SIN,
    TANH,
    VEE,
    Line,
)

# By a fitted constant's size: what it means, and its value with the sign that goes with that.
Roles: TypeAlias = dict[float, tuple[str, float]]
# What the number in front of each shape is.
SIZES = {
    GAUSSIAN: "height", LORENTZIAN: "height", LOGISTIC: "maximum", SATURATION: "maximum",
    RISE: "maximum", EXP: "amplitude", SIN: "amplitude", COS: "amplitude", HINGE: "slope",
    VEE: "slope", JUMP: "jump",
}  # fmt: skip
LANDMARKS = ("centre", "width", "threshold", "half_saturation", "time_constant")  # Inside shapes.


class Frame(NamedTuple):
    """What the wording must know of the columns."""

    # For a feature that is another one less its origin: that one, and the origin.
    origins: Mapping[int, tuple[int, float]] = {}
    zeros: frozenset[int] = frozenset()  # The features that nothing may be divided by.


def applied(function: int, u: Formula) -> Powers:
    """Any function or shape of any argument."""
    if isinstance(function, Defined):
        body = function.body.substituted({ARGUMENT: u})
        parts = body.parts if body.kind == "product" else (body,)
        return [(part.parts[0], -ONE) if part.kind == "over" else (part, ONE) for part in parts]
    match OPERATORS[function].name:
        case "id":
            return [(u, ONE)]
        case "gaussian":
            return [(call("exp", negated(raised(u, ratio(2)))), ONE)]
        case "lorentzian":
            return [(total([UNITY, raised(u, ratio(2))]), -ONE)]
        case "logistic":
            return [(total([UNITY, call("exp", negated(u))]), -ONE)]
        case "saturation":
            return [(total([UNITY, quotient([], [u])]), -ONE)]
        case "rise":
            return [(total([UNITY, negated(call("exp", negated(u)))]), ONE)]
        case "hinge":
            return [(call("max", u, number(0)), ONE)]
        case word:
            return [(call({"jump": "step", "vee": "abs"}.get(word, word), u), ONE)]


class Landmarks:
    """Writes columns and their shapes, and keeps the `roles` of the constants that it wrote."""

    def __init__(self, names: Sequence[str] | None, frame: Frame) -> None:
        self.names, self.frame, self.roles = names, frame, Roles()

    def column(self, feature: int, place: Formula | None = None) -> Formula:
        """Less a `place` on it, or else less its origin."""
        own, origin = self.frame.origins.get(feature, (feature, 0.0))
        x = name(f"x{own}" if self.names is None else self.names[own])
        place = place or (stated(origin) if origin else None)
        return total([x, negated(place)]) if place else x

    def named(self, role: str, value: float) -> Formula:
        if type(value) is not Exact:
            self.roles.setdefault(abs(value), (role, float(value)))
        return numeral(value)

    def factor(self, function: int, line: Line) -> Powers | None:
        """None where the plain wording is the natural one."""
        is_fitted = type(line.slope) is not Exact
        if function == SATURATION and not line.offset and (line.slope > 0 or line.is_straight):
            return self._saturation(line)
        if not line.is_straight:
            return None
        if isinstance(function, Defined) and is_fitted:
            return applied(function, self._centred(line, function))
        if function in (EXP, RISE) and not line.offset:
            rate = line.slope if function == RISE else -line.slope
            return applied(function, self._decay(line)) if rate > 0 and is_fitted else None
        if function in (SIN, COS) and is_fitted:
            self.named("angular_frequency", line.slope)
            self.named("phase", line.offset)
        is_moved = line.feature in self.frame.origins and abs(line.slope) == 1
        if function in (*PEAKS, LOGISTIC, *KINKS) or (
            line.offset and ((function in (TANH, ATAN, COSH) and is_fitted) or is_moved)
        ):
            return applied(function, self._centred(line, function))
        return None

    def pulse(self, decay: Line, rise: Line) -> Formula:
        """exp(−a·x)·(1 − exp(−b·x)), as a difference of two decays."""
        fast = decay._replace(slope=derived(decay.slope - rise.slope, decay.slope, rise.slope))
        slow, quick = (call("exp", self._decay(line)) for line in (decay, fast))
        return total([slow, negated(quick)])

    def _decay(self, line: Line) -> Formula:
        """The line, with a time constant unless its rate is the round number."""
        rate, x = line.slope, self.column(line.feature)
        if type(rate) is Exact or (_is_round(rate) and not _is_round(1 / rate)):
            self.named("rate", rate if type(rate) is Exact else abs(rate))
            u = multiplied([*size_of(rate), (x, ONE)])
        else:
            u = quotient([x], [self.named("time_constant", 1 / abs(rate))])
        return negated(u) if line.slope < 0 else u

    def _centred(self, line: Line, function: int) -> Formula:
        """±(x − centre)/width."""
        _, slope, offset, _ = line
        origin, place = self.frame.origins.get(line.feature, (0, 0.0))[1], None
        if offset:
            centre = derived(-offset / slope, offset, slope)
            role = {HINGE: "threshold", JUMP: "threshold", ID: "shift", LOG: "shift"}
            if type(centre) is Exact:
                place = stated(origin + centre) if origin else numeral(centre)
            else:
                place = self.named(role.get(function, "centre"), origin + centre)
        u = self.column(line.feature, place)
        is_turned = slope < 0 and function not in (*PEAKS, VEE, COSH)
        if abs(slope) == 1:
            return total(map(negated, u.parts[::-1] or [u])) if is_turned else u
        u = quotient([u], [self.named("width", derived(1 / abs(slope), slope))])
        return negated(u) if is_turned else u

    def _saturation(self, line: Line) -> Powers | None:
        """x/(K + x), or a Hill curve."""
        x, n = self.column(line.feature), line.exponent
        if not (n and abs(logarithm := -math.log(abs(line.slope)) / n) < 690):
            return None
        size = derived(math.copysign(math.exp(logarithm), line.slope), line.slope, n)
        half, steepness = self.named("half_saturation", size), -n if n < 0 else n
        self.named("hill_exponent", steepness)
        if n > 0 and (line.is_straight or line.feature in self.frame.zeros):
            return [(x, n), (total([raised(half, n), raised(x, n)]), -ONE)]
        share = quotient([half], [x]) if n > 0 else quotient([x], [half])
        return [(total([UNITY, raised(share, steepness)]), -ONE)]


def _is_round(value: float) -> bool:
    return short_decimal(value) == float(f"{value:.6g}")
