"""How well the rows fix each constant."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from lawsmith.arrays import Mask, Matrix, Vector, norm
from lawsmith.expression import formula
from lawsmith.expression.formula import Formula, call, name, negated, number, powers_of, quotient
from lawsmith.expression.operators import BY_NAME
from lawsmith.expression.text import short_text
from lawsmith.fitting.columns import is_far
from lawsmith.fitting.least_squares import tangent_basis
from lawsmith.fitting.objective import SELECTION_ROWS
from lawsmith.fitting.patterns import repeats_of
from lawsmith.models.curve import Curve, inverse_root
from lawsmith.models.grouped import GroupCurve
from lawsmith.models.shaping import Shape
from lawsmith.quantities.units import ABSOLUTE_ZEROS

ONE_SIDED, TWO_SIDED = 1.645, 1.96  # Standard errors, for 95%.
PINNED = 0.01  # Of its free error, what is left to a constant that a constraint holds fast.


@dataclass(frozen=True)
class Constant:
    """For a snapped constant, `value` and `stderr` are what it has when it alone is freed."""

    name: str
    value: float
    stderr: float  # Infinite if the rows do not fix it.
    snapped_to: str | None = None
    group: str | None = None  # None if all groups share it.
    unit: str | None = None
    bound: str | None = None  # "lower" or "upper", if it ended on that bound.
    spread: float | None = None  # Its standard deviation between subjects, if it varies.
    ends: tuple[float, float] | None = None  # Of its interval, if they have been worked out.
    interval_kind: str = "wald"  # Or "profile"; "one-sided", on a bound; "gap", for a step's place.

    @property
    def interval(self) -> tuple[float, float]:
        """Of 95%. An end that the rows do not fix is infinite."""
        sides = {"lower": (0, ONE_SIDED), "upper": (ONE_SIDED, 0)}
        below, above = sides.get(self.bound or "", (TWO_SIDED,) * 2)
        usual = (
            self.value - (below and below * self.stderr),
            self.value + (above and above * self.stderr),
        )
        return self.ends or usual

    @property
    def inner_ends(self) -> tuple[float, float]:
        low, high = self.interval
        return low + 1e-7 * (high - low), high - 1e-7 * (high - low)


def free_constants(
    curve: Curve, scale: float, shape: Shape | None = None
) -> tuple[list[Constant], Matrix]:
    """And the root of their covariance. `scale` is the standard deviation of a residual.

    They cannot move across a bound that they are on, nor against a `shape` that holds them.
    """
    if not curve.constants:
        return [], np.zeros((0, 0))
    inverse, undetermined = inverse_root(curve.triangle()[:-1, :-1])
    at, free = np.array(list(curve.constants.values())), scale * inverse
    return with_errors(
        list(curve.constants), at, free, undetermined, _active(curve, at, free, shape)
    )


def with_errors(
    words: Sequence[str], at: Vector, free: Matrix, unfixed: Mask, held: Matrix
) -> tuple[list[Constant], Matrix]:
    """`free` is the root of their covariance, were they not `held` [constraint, constant]."""
    root = free
    if len(held) and np.isfinite(free).all():
        basis = tangent_basis(held @ free)
        root = free - free @ basis.T @ basis
    return _constants(words, at, free, root, unfixed, held), root


def on_bounds(at: Vector, limits: Matrix) -> Matrix:
    """[constraint, constant]: the slopes of the margins to the bounds that they are on."""
    sides = 1.0 * (at <= limits[0]) - (at >= limits[1])
    return np.diag(sides)[sides != 0]


def group_constants(
    curve: GroupCurve, scale: float, labels: Sequence[str], shape: Shape | None = None
) -> tuple[list[Constant], Matrix]:
    """The shared ones come first. With the root of the covariance in each group."""
    (free, unfixed), table = curve.equations.roots(), curve.pool.table
    roots = free = scale * free
    held = [_active(curve, at, root, shape) for at, root in zip(table, free, strict=True)]
    if any(map(len, held)):
        roots = scale * curve.equations.holding(held).roots()[0]
    own = zip(table[: len(labels)], free, roots, unfixed, held, strict=False)
    each = [_constants(list(curve.table), *parts) for parts in own]
    order = np.argsort(curve.pool.differs, kind="stable")
    constants = [
        replace(each[g][k], group=label)
        for k in order
        for g, label in enumerate(labels if curve.pool.differs[k] else [None])
    ]
    return constants, np.nan_to_num(roots[:, order])


def shared_errors(curve: Curve) -> dict[str, float]:
    """Of the constants that do not differ by group, from the scatter of the residuals."""
    scale = max(curve.misfit / np.sqrt(max(curve.freedom, 1)), 1e-13)
    if not isinstance(curve, GroupCurve):
        return {each.name: each.stderr for each in free_constants(curve, scale)[0]}
    constants = group_constants(curve, scale, [""])[0]
    return {each.name: each.stderr for each in constants if each.group is None}


def _active(curve: Curve, at: Vector, root: Matrix, shape: Shape | None) -> Matrix:
    """[constraint, constant]: the slopes of the margins that are used up."""
    bounds = on_bounds(at, curve.limits(list(curve.program.parameters)))
    if shape and len(at) and np.isfinite(root).all():
        return np.vstack([bounds, shape.active(curve, at, root)])
    return bounds


def _constants(
    words: Sequence[str], at: Vector, free: Matrix, root: Matrix, unfixed: Mask, held: Matrix
) -> list[Constant]:
    """One that is held fast keeps its `free` error, which says how far inside it may lie."""
    found = []
    for k, word in enumerate(words):
        error, own, bound = norm(free[k]), norm(root[k]), None
        is_alone = (held[:, k] != 0) & (np.count_nonzero(held, axis=1) == 1)
        if is_alone.any() or (len(held) and own < PINNED * error):
            nearest = np.argmax(np.abs(held[:, k]) / np.abs(held).max(axis=1))
            own, bound = error, "lower" if held[nearest, k] > 0 else "upper"
        found.append(Constant(word, float(at[k]), np.inf if unfixed[k] else own, bound=bound))
    return found


def repeat_ratio(curve: Curve, scale: float) -> float | None:
    """The scatter among rows with the same inputs, which no form can lower, in units of `scale`."""
    rows = curve.objective.at_most(SELECTION_ROWS)
    if rows.censored is not None or curve.random or rows.series:
        return None
    if (groups := repeats_of(rows)) is None or (freedom := rows.rows - groups.max() - 1) < 3:
        return None
    misses, weights = rows.misses(rows.values(curve.program)), rows.weights
    means = np.bincount(groups, weights * misses) / np.bincount(groups, weights**2)
    return float(norm(misses - weights * means[groups]) / np.sqrt(freedom) / scale) or None


def snapped_constants(
    curve: Curve, known_scale: float | None, landmarks: Collection[str] = ()
) -> list[Constant]:
    """One linearisation serves them all, since each lies within a few errors of its free value.

    The numbers around `landmarks`, such as a Gaussian's 2, are the shape and were never snapped.
    """
    freed = _Freed(curve, landmarks)
    if not freed.numbers or curve.freedom <= 1:
        return []
    values = {label: formula.constant(exact) for label, exact in freed.numbers.items()}
    triangle = Curve.of(
        freed.form, curve.constants | values, curve.symbols, curve.objective
    ).triangle()
    free, found = list(range(len(curve.constants))), []
    for k, (label, exact) in enumerate(freed.numbers.items()):
        columns = triangle[:, [*free, len(free) + k]]
        inverse, undetermined = inverse_root(columns)
        if not undetermined[-1]:  # Otherwise it only sets a scale, as the 1 in c1/(1 + c2·x) does.
            step = inverse @ triangle[:, -1]
            left = norm(triangle[:, -1] - columns @ step) / np.sqrt(curve.freedom - 1)
            error = float((known_scale or left) * norm(inverse[-1]))
            found.append(Constant(label, values[label] + float(step[-1]), error, short_text(exact)))
    return found


def with_snapped_names(
    curve: Curve, names: Collection[str], landmarks: Collection[str]
) -> tuple[Formula, dict[str, float]]:
    """The form with a name for each of these snapped constants; and all its constants' values."""
    freed = _Freed(curve, landmarks)
    others = {label: exact for label, exact in freed.numbers.items() if label not in names}
    values = {label: formula.constant(freed.numbers[label]) for label in names}
    return freed.form.substituted(others), curve.constants | values


class _Freed:
    """A form with a name for each exact coefficient, and each exact exponent but ±1."""

    def __init__(self, curve: Curve, landmarks: Collection[str]) -> None:
        self.free, self.landmarks = set(curve.constants), set(landmarks)
        self.far = {name(curve.symbols[j]) for j in curve.used if is_far(curve.objective.x[j])}
        self.numbers = dict[str, Formula]()
        self.form = self._sum(curve.form, {}, False)

    def _sum(self, node: Formula, tied: dict[tuple, Formula], in_shape: bool) -> Formula:
        parts = node.parts if node.kind == "sum" else (node,)
        # A power above and below one fraction bar is one exponent, as in a Hill curve.
        return formula.total(self._term(part, tied or {(): part}, in_shape) for part in parts)

    def _term(self, term: Formula, tied: dict[tuple, Formula], in_shape: bool) -> Formula:
        powers = list(powers_of(term))
        varying = [(base, w) for base, w in powers if base.names]
        coefficient = _product([(base, w) for base, w in powers if not base.names])
        if not (in_shape or any(b.kind == "name" and b.value in self.free for b, _ in varying)):
            label = (
                f"coefficient of {short_text(_product(varying))}" if varying else "constant term"
            )
            coefficient = self._name(label, coefficient)
        return quotient([coefficient, *(self._factor(*each, tied, in_shape) for each in varying)])

    def _factor(
        self, base: Formula, exponent: float, tied: dict[tuple, Formula], in_shape: bool
    ) -> Formula:
        height, is_shape = _fraction(exponent), bool(base.names & self.landmarks)
        if abs(exponent) != 1 and not (is_shape or base.names <= self.free):
            if (base, exponent) not in tied:
                tied[base, exponent] = self._name(f"exponent of {short_text(base)}", height)
            height = tied[base, exponent]
        if base.kind == "sum" and not (_is_in_kelvin(base) or self._is_from_origin(base)):
            base = self._sum(base, tied, in_shape or is_shape)
        elif base.kind in BY_NAME and base.kind not in ("abs", "sign", "pow", "step"):
            is_bound = base.kind in ("max", "min")
            parts = (
                self._sum(part, tied, in_shape or is_shape) if part.names or not is_bound else part
                for part in base.parts
            )
            base = call(base.kind, *parts)
        return call("pow", base, height)

    def _is_from_origin(self, total: Formula) -> bool:
        return len(total.parts) == 2 and total.parts[0] in self.far and not total.parts[1].names

    def _name(self, label: str, exact: Formula) -> Formula:
        copies = sum(known.split(" (#")[0] == label for known in self.numbers)
        label = f"{label} (#{copies + 1})" if copies else label
        self.numbers[label] = exact
        return name(label)


def _is_in_kelvin(total: Formula) -> bool:
    return len(total.parts) == 2 and total.parts[1] in [number(-z) for z in ABSOLUTE_ZEROS.values()]


def _fraction(value: float) -> Formula:
    above, below = Fraction(value).limit_denominator(10**6).as_integer_ratio()
    return quotient([number(above)], [number(below)] * (below > 1))


def _product(powers: list[tuple[Formula, float]]) -> Formula:
    def raised(base: Formula, w: float) -> Formula:
        return (
            base if w == 1 else call("sqrt", base) if w == 0.5 else call("pow", base, _fraction(w))
        )

    signs = sum(base == number(-1) for base, _ in powers)
    kept = [(base, w) for base, w in powers if base not in (number(-1), number(1))]
    result = quotient(
        [raised(b, w) for b, w in kept if w > 0], [raised(b, -w) for b, w in kept if w < 0]
    )
    return negated(result) if signs % 2 else result
