"""Training rows with their names."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.categories import Level, is_named_as
from lawsmith.expression.formula import Formula, values
from lawsmith.expression.names import identifiers
from lawsmith.fitting.columns import sorted_rows
from lawsmith.fitting.dimensions import informative
from lawsmith.fitting.families import FAMILIES, Family
from lawsmith.fitting.objective import Objective, as_given, make_objective
from lawsmith.fitting.reweighting import EXPECTED_OUTLIERS, POSSIBLE_OUTLIERS
from lawsmith.grouping import Grouping
from lawsmith.quantities.times import Clock
from lawsmith.quantities.units import ABSOLUTE_ZEROS, Unit, dimensions_of, stated_unit, unit_of

NOISES = ("auto", "absolute", "relative", "robust", *list(FAMILIES)[1:])
TIMES = "t|time|times|seconds|minutes|hours|days"
STEP = 1e-6  # Relative, of a finite difference.


@dataclass(frozen=True, eq=False)
class Data:
    X: Matrix  # [row, feature]
    y: Vector
    weights: Vector  # Multiply the residuals: 1/σ, or in proportion to that.
    names: Sequence[str]
    target: str
    noise: str = "auto"  # One of NOISES; or "sigma" if the weights are 1/σ.
    outlier_price: float = math.inf  # As in `Objective`.
    lines: Indices | None = None  # What each row is called, if not by its position.
    trials: str | None = None  # The column that a binomial target was divided by.
    groups: Grouping | None = None
    input_sigmas: Mapping[int, Vector] = field(default_factory=dict)  # By feature.
    stated_units: Mapping[str, str] = field(default_factory=dict)  # Beside those in the names.
    clocks: Mapping[str, Clock] = field(default_factory=dict)  # Of the features that are dates.
    subjects: Grouping | None = None  # Each lies within one group.
    censored: Indices | None = None  # As in `Objective`.
    levels: Mapping[str, Level] = field(default_factory=dict)  # Of the last features, by name.
    labels: Mapping[str, Grouping] = field(
        default_factory=dict
    )  # Other columns that part the rows.

    @classmethod
    def of(
        cls,
        X: Matrix,
        y: Vector,
        weights: Vector,
        names: Sequence[str],
        target: str,
        noise: str,
        lines: Indices,
        is_sigma: bool = False,
    ) -> "Data":
        """For the noise that a user asked for."""
        if noise == "auto" and not is_sigma and y.min() == 0 and y.max() == 1:
            noise = "binomial" if ((y == 0) | (y == 1)).all() else noise
        if (family := FAMILIES.get(noise)) and not family.is_counted:
            with np.errstate(all="ignore"):
                is_possible = np.isfinite(family.miss(y, np.median(y)))
            if not is_possible.all():
                value = y[is_possible.argmin()]
                raise ValueError(f'With {noise} noise, "{target}" cannot be {value:g}.')
        price = {"auto": POSSIBLE_OUTLIERS, "robust": EXPECTED_OUTLIERS}.get(noise, math.inf)
        return cls(X, y, weights, names, target, "sigma" if is_sigma else noise, price, lines)

    @property
    def family(self) -> Family | None:
        """None if it is left open."""
        return FAMILIES.get(self.noise)

    @property
    def target_name(self) -> str:
        """Apart from those of the features."""
        return self.target if self.target not in self.names else f"{self.target} (target)"

    @property
    def knows_noise(self) -> bool:
        return self.noise == "sigma" or self.is_counted

    @property
    def is_noise_open(self) -> bool:
        return self.noise in ("auto", "robust")

    @property
    def is_least_squares(self) -> bool:
        """Whether the user asked for the very numbers that other programs give."""
        return self.noise in ("absolute", "sigma") and self.outlier_price == math.inf

    @property
    def is_counted(self) -> bool:
        return self.family is not None and self.family.is_counted

    @cached_property
    def unit_texts(self) -> list[str | None]:
        """The features', then the target's."""
        names = [*self.names, self.target_name]
        stated = {**self.stated_units, **{n: f"{c.unit}s" for n, c in self.clocks.items()}}
        own = {name: stated.get(name, stated_unit(name, names)) for name in names}
        numeric = (own[name] for name in self.names if name not in self.levels)
        pure = "dimensionless" if any([*numeric, own[names[-1]]]) else None
        return [pure if name in self.levels else own[name] for name in names]

    @cached_property
    def units(self) -> list[Unit | None]:
        return [None if text is None else unit_of(text) for text in self.unit_texts]

    @cached_property
    def times(self) -> tuple[int, ...]:
        return tuple(j for j, name in enumerate(self.names) if is_named_as(name, TIMES))

    @cached_property
    def symbols(self) -> list[str]:
        """The features', then the target's."""
        return identifiers([*self.names, self.target_name])

    @property
    def columns(self) -> dict[str, Vector]:
        return dict(zip(self.symbols, [*self.X.T, self.y], strict=True))

    @cached_property
    def categories(self) -> dict[str, list[int]]:
        """For each column of labels, or of 0 and 1: the features that tell it from its first."""
        found: dict[str, list[int]] = {}
        for j, (name, x) in enumerate(zip(self.names, self.X.T, strict=True)):
            if level := self.levels.get(name):
                found.setdefault(level.column, []).extend([j] * (level.label != level.labels[0]))
            elif x.min() == 0 and x.max() == 1 and not (x % 1).any():
                found[name] = [j]
        return found

    @property
    def fingerprint(self) -> str:
        """Of what a saved search depends on, which the levels are not."""
        parts = [*self.numeric().X.T, self.y, self.weights, *self.input_sigmas.values()]
        parts += [own.codes.astype(float) for own in (self.groups, self.subjects) if own]
        parts += [] if self.censored is None else [self.censored.astype(float)]
        sums = [zlib.crc32(np.ascontiguousarray(part).data) for part in parts]
        return f"{self.noise}:{len(self.y)}:{zlib.crc32(str(sums).encode()):x}"

    def in_standard_order(self) -> "Data":
        """The groups by label, and the rows shuffled, in the same way whatever their order was."""
        groups, subjects = (own and own.sorted() for own in (self.groups, self.subjects))
        keys: list = [self.weights, *self.input_sigmas.values(), *self.X.T]
        keys += [own.codes for own in (groups, subjects) if own]
        keys += [] if self.censored is None else [self.censored]
        labels = {name: own.sorted() for name, own in self.labels.items()}
        data = replace(self, groups=groups, subjects=subjects, labels=labels)
        return data.take(np.random.default_rng(0).permutation(sorted_rows(self.y, *keys)))

    def pooled(self) -> "Data":
        return replace(self, groups=None, subjects=None)

    def numeric(self) -> "Data":
        """Without the levels."""
        if not self.levels:
            return self
        count = len(self.names) - len(self.levels)
        return replace(self, X=self.X[:, :count], names=self.names[:count], levels={})

    def measured(self) -> "Data":
        """Without the rows that are only limits."""
        if self.censored is None:
            return self
        return replace(self.take(np.flatnonzero(self.censored == 0)), censored=None)

    def of_group(self, code: int) -> "Data":
        assert self.groups
        return self.pooled().take(np.flatnonzero(self.groups.codes == code))

    def at_most(self, count: int) -> "Data":
        if len(self.y) <= count:
            return self
        rows = np.sort(np.random.default_rng(0).choice(len(self.y), count, replace=False))
        return self.take(rows)

    def take(self, rows: Indices) -> "Data":
        lines = rows if self.lines is None else self.lines[rows]
        return replace(
            self,
            X=self.X[rows],
            y=self.y[rows],
            weights=self.weights[rows],
            lines=lines,
            groups=self.groups and self.groups.take(rows),
            subjects=self.subjects and self.subjects.take(rows),
            censored=None if self.censored is None else self.censored[rows],
            labels={name: own.take(rows) for name, own in self.labels.items()},
            input_sigmas={j: sigmas[rows] for j, sigmas in self.input_sigmas.items()},
        )

    @property
    def group_count(self) -> int:
        return len(self.groups.labels) if self.groups else 1

    def some_groups(self, count: int, rows: int, rng: np.random.Generator) -> "Data":
        """At most `count` of them, which share at most about so many `rows`."""
        assert self.groups
        column, labels, codes = self.groups
        chosen = np.sort(rng.permutation(len(labels))[:count])
        own = [rng.permutation(np.flatnonzero(codes == k)) for k in chosen]
        most = None if sum(map(len, own)) <= rows else rows // len(own)
        some = self.take(kept := np.sort(np.concatenate([each[:most] for each in own])))
        groups = Grouping(
            column, tuple(labels[k] for k in chosen), chosen.searchsorted(codes[kept])
        )
        return replace(some, groups=groups)

    def with_columns(self, columns: Mapping[str, Vector]) -> "Data":
        if not columns:
            return self
        X = np.column_stack([self.X, *columns.values()])
        return replace(self, X=X, names=[*self.names, *columns])

    def for_search(self) -> Objective:
        own = self.measured()
        with np.errstate(all="ignore"):
            return self._with_units(make_objective(own.X, own.y, own.weights, self.noise))

    def _with_units(self, rows: Objective) -> Objective:
        rows = replace(rows, times=self.times) if self.times else rows
        if not any(self.units):
            return rows
        zeros = [(j, ABSOLUTE_ZEROS.get(str(unit))) for j, unit in enumerate(self.units[:-1])]
        return replace(
            rows,
            dimensions=informative(dimensions_of(self.units)),
            absolute_zeros=tuple(
                (j, zero) for j, zero in zeros if zero and self.X[:, j].min() > zero
            ),
        )

    def for_form(self, left: Formula) -> Objective:
        """With the left-hand side for a target."""

        def side(y: Vector) -> Vector:
            return values(left, self.columns | {self.symbols[-1]: y}, len(y))

        sides, weights = side(self.y), self.weights
        if self.noise == "sigma" and left.kind != "name":
            step = STEP * (np.abs(self.y) + STEP / weights)
            weights = weights * np.abs(2 * step / (side(self.y + step) - side(self.y - step)))
        if (undefined := ~np.isfinite(sides * weights)).any():
            raise ValueError(
                f"The left-hand side is undefined on {undefined.sum()} rows, first where "
                f"{self.target} is {self.y[undefined][0]:g}."
            )
        rows = self._with_units(as_given(self.X, sides, weights))
        if self.censored is not None:
            turns = np.sign(side(self.y + STEP * (np.abs(self.y) + STEP)) - sides).astype(int)
            rows = replace(rows, censored=self.censored * np.where(turns < 0, -1, 1))
        if self.subjects:
            rows = replace(rows, subjects=self.subjects.codes, groups=0 * self.subjects.codes)
        return replace(rows, groups=self.groups.codes) if self.groups else rows
