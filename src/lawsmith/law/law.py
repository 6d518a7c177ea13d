"""An equation with all that is known of it: what is printed, saved, exported and predicted from."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from lawsmith.arrays import Indices, Matrix, Vector, norm
from lawsmith.expression.export.latex import as_latex
from lawsmith.expression.formula import Formula, nan_where_undefined, values
from lawsmith.fitting.arrow import root_of
from lawsmith.grouping import NEW, Labels, label_texts, members
from lawsmith.inference.constants import Constant
from lawsmith.law.column import Column
from lawsmith.law.description import digits_of, listed, summary
from lawsmith.law.exporting import bounded, export
from lawsmith.law.groups import Groups, NewGroupWarning, Subjects
from lawsmith.law.intervals import among_groups, interval
from lawsmith.law.saving import to_dict, to_json
from lawsmith.law.scatter import Noise
from lawsmith.law.suggestion import Suggestion, suggest
from lawsmith.law.summary import Summary
from lawsmith.models.form import solved_for, target_values
from lawsmith.quantities.frames import as_fitted, key_for
from lawsmith.writing import write_new

BLOCK_ROWS = 10_000
PICKED = "This is alternative {}, as picked. The search's own choice is number 0."


def _blocks(
    rows: Indices, columns: Mapping[str, Vector]
) -> Iterator[tuple[Indices, dict[str, Vector]]]:
    for block in np.split(rows, range(BLOCK_ROWS, len(rows), BLOCK_ROWS)) if len(rows) else ():
        yield block, {symbol: x[block] for symbol, x in columns.items()}


def require_alternative(number: int, count: int) -> None:
    """0 is the search's own choice."""
    if number not in range(count + 1):
        there = f"they are numbered 1 to {count}" if count else "this fit has none"
        raise ValueError(f"There is no alternative {number}: {there}.")


def kind_beside(other: Any, picked: Any) -> str:
    """What one alternative is to another that has become the model."""
    if other.kind == picked.kind == "rival":
        return "rival"
    return "simpler" if other.complexity <= picked.complexity else "richer"


def _in_sympy(formula: Formula) -> Any:
    from lawsmith.expression.symbolic import to_sympy  # Most commands never need SymPy.

    return to_sympy(formula)


@dataclass(frozen=True)
class Alternative:
    kind: str  # "simpler", "richer", or "rival" if it fits as well.
    formula: Formula = field(repr=False)
    complexity: int
    r2: float
    rmse: float
    digits: int | None = None
    number: int = 0  # What picks it. 0 is the search's own choice, once another is picked.
    by_group: dict[str, Vector] = field(default_factory=dict, repr=False, compare=False)
    # Its right-hand side with named constants, to refit it. A saved law does not keep this.
    named: tuple[Formula, dict[str, float]] | None = field(default=None, repr=False, compare=False)

    @property
    def equation(self) -> Any:
        return _in_sympy(self.formula)


@dataclass(frozen=True)
class Surrogate:
    """Of a formula that explains a black box. Fidelities are R² against it on held-out rows."""

    black_box: str
    fidelity: float
    linear_fidelity: float
    formula: Formula = field(repr=False)  # The equation in the variables below.
    definitions: dict[str, Formula] = field(repr=False)

    @property
    def compact(self) -> Any:
        return _in_sympy(self.formula)

    @property
    def variables(self) -> dict[str, Any]:
        return {name: _in_sympy(formula) for name, formula in self.definitions.items()}


@dataclass(frozen=True, eq=False)
class Law:
    """A fitted equation. `r2` and `rmse` are cross-validated; the constants come from all rows."""

    formula: Formula
    verdict: str
    r2: float
    rmse: float
    complexity: int
    constants: tuple[Constant, ...]
    alternatives: tuple[Alternative, ...]
    notes: tuple[str, ...]
    noise: Noise
    rows: int
    target: Column
    features: tuple[Column, ...]
    left_side: Formula
    right_side: Formula  # With names for the constants.
    covariance_root: Matrix  # S, where S·Sᵀ is the covariance of the constants that are free.
    surrogate: Surrogate | None = None
    digits: int | None = None
    outliers: tuple[int, ...] = ()  # The rows set aside: a file's lines, or positions from 0.
    covers_rivals: bool = True  # Whether the intervals reach the rivals' too.
    groups: Groups | None = None  # Then `formula` has names for the constants that differ.
    degrees: int | None = None  # Of freedom, if other groups' constants took some.
    subjects: Subjects | None = None  # Then it is the law of their population.

    @property
    def equation(self) -> Any:
        """The target, as a SymPy expression."""
        return _in_sympy(self.formula)

    @property
    def left(self) -> Any:
        """In SymPy, `left` = `form`, in the target's symbol and the constants' names."""
        return _in_sympy(self.left_side)

    @property
    def form(self) -> Any:
        return _in_sympy(self.right_side)

    @cached_property
    def free(self) -> dict[str, float]:
        """Without those that differ by group."""
        return {c.name: c.value for c in self.constants if c.snapped_to is None and c.group is None}

    @cached_property
    def by_group(self) -> dict[str, Vector]:
        """The constants that differ, in the order of the groups' labels."""
        found: dict[str, list[float]] = {}
        for constant in (each for each in self.constants if each.group is not None):
            found.setdefault(constant.name, []).append(constant.value)
        return {word: np.array(own) for word, own in found.items()}

    @property
    def freedom(self) -> int:
        return self.groups.freedom if self.groups else self.degrees or self.rows - len(self.free)

    def group(self, label: Any) -> "Law":
        """The law of one group, with numbers for its constants."""
        if not self.groups:
            raise ValueError("This law has no groups.")
        if (k := self.groups.code(label)) == NEW:
            raise ValueError(f"{label!r} is not among the groups: {listed(self.groups.labels)}.")
        shared = len(self.constants) - len(self.by_group) * len(self.groups.labels)
        own = self.constants[:shared] + self.constants[shared + k :: len(self.groups.labels)]

        is_by_group = self.noise.by == self.groups.columns

        def at(formula: Formula, table: Mapping[str, Vector]) -> Formula:
            return formula.at({word: each[k] for word, each in table.items()})

        return replace(
            self,
            formula=at(self.formula, self.by_group),
            constants=tuple(replace(each, group=None) for each in own),
            alternatives=tuple(
                replace(a, formula=at(a.formula, a.by_group), by_group={})
                for a in self.alternatives
            ),
            covariance_root=self.groups.roots[k],
            groups=None,
            degrees=self.groups.freedom,
            noise=self.noise.at(self.groups.labels[k]) if is_by_group else self.noise,
        )

    def subject(self, label: Any) -> "Law":
        """The law of one subject that was fitted, with its own constants."""
        if not (subjects := self.subjects):
            raise ValueError("No constant of this law varies between subjects.")
        if (k := subjects.known.code(label)) == NEW:
            raise ValueError(
                f"{label!r} is not among the subjects: {listed(subjects.known.labels)}."
            )
        law, root = self.group(subjects.homes[k]) if self.groups else self, subjects.known.roots[k]
        effects = dict(zip(subjects.words, subjects.effects[k].tolist(), strict=True))
        constants = tuple(
            Constant(c.name, c.value + effects.get(c.name, 0.0), norm(row), unit=c.unit)
            for c, row in zip(law.constants, root, strict=True)
        )
        right = law.right_side.at({each.name: each.value for each in constants})
        formula = solved_for(law.left_side, law.target.symbol, right)
        own = {
            "constants": constants,
            "alternatives": (),
            "covariance_root": root,
            "subjects": None,
        }
        return replace(law, formula=formula, **own)

    def for_new_subject(self) -> "Law":
        """The population's curve, with the subjects' spread in the doubt about its constants."""
        if not (subjects := self.subjects):
            return self
        words = [*self.free, *self.by_group]
        spread = np.zeros((len(words), len(subjects.words)))
        spread[[words.index(word) for word in subjects.words]] = subjects.root
        # Few subjects say little of their spread.
        spread *= stdtrit(len(subjects.effects) - 1, 0.975) / stdtrit(self.freedom, 0.975)

        def wider(roots: Matrix) -> Matrix:
            return root_of(roots @ roots.swapaxes(-1, -2) + spread @ spread.T)

        if self.groups:
            return replace(
                self, subjects=None, groups=replace(self.groups, roots=wider(self.groups.roots))
            )
        return replace(self, subjects=None, covariance_root=wider(self.covariance_root))

    def with_group_order(self, labels: Sequence[str]) -> "Law":
        assert self.groups
        order = np.array([self.groups.code(label) for label in labels])
        shared = len(self.constants) - len(self.by_group) * len(labels)
        places = shared + np.add.outer(len(labels) * np.arange(len(self.by_group)), order)
        return replace(
            self,
            constants=(*self.constants[:shared], *(self.constants[k] for k in places.flat)),
            alternatives=tuple(
                replace(each, by_group={word: own[order] for word, own in each.by_group.items()})
                for each in self.alternatives
            ),
            groups=replace(self.groups, labels=tuple(labels), roots=self.groups.roots[order]),
        )

    @property
    def used(self) -> tuple[Column, ...]:
        """The features that the equation needs."""
        names = self.formula.names | self.right_side.names
        return tuple(column for column in self.features if column.symbol in names)

    @property
    def rivals(self) -> list[Formula]:
        """Those that the intervals cover. One that needs a further column is left out."""
        symbols = {column.symbol for column in self.used}
        own = [each for each in self.alternatives if each.kind == "rival" and self.covers_rivals]
        return [each.formula for each in own if each.formula.names <= {*symbols, *each.by_group}]

    @property
    def mentioned(self) -> tuple[Column, ...]:
        """The features that the equation or an alternative needs."""
        names = {word for each in self.alternatives for word in each.formula.names}
        return tuple(c for c in self.features if c in self.used or c.symbol in names)

    @property
    def labels(self) -> dict[str, str]:
        return {
            c.symbol: f"({c.name})" if c.level else c.name for c in (*self.features, self.target)
        }

    def predict(self, X: Any) -> Vector:
        """NaN, with one warning, where it is undefined.

        A frame's columns are matched by name, and converted if the name has another unit.
        """
        columns, rows = self._columns(X)
        predicted = np.empty(rows)
        for law, own in self._parts(X, rows):
            for block, part in _blocks(own, columns):
                if law.groups:
                    sides = among_groups(law, part, len(block))[0]
                    predicted[block] = target_values(law.left_side, law.target.symbol, sides, part)
                else:
                    predicted[block] = values(law.formula, part, len(block))
        return nan_where_undefined(self.noise.within_range(predicted))

    def predict_interval(self, X: Any, level: float = 0.95) -> pd.DataFrame:
        """`predicted`, and the `lower` and `upper` bounds for a new measurement."""
        if not 0 < level < 1:
            raise ValueError(f"The level must lie between 0 and 1, such as 0.95; not {level!r}.")
        columns, rows = self._columns(X)
        table, trials = np.empty((3, rows)), self.noise.trials
        if trials and isinstance(X, pd.DataFrame | Mapping) and trials in X:
            columns[""] = np.asarray(X[trials], dtype=float)
        for law, own in self._parts(X, rows):
            for block, part in _blocks(own, columns):
                with np.errstate(all="ignore"):
                    counts = part.pop("", None)
                    table[:, block] = interval(law, part, len(block), level, counts)
        table[:, np.isnan(nan_where_undefined(table[0]))] = np.nan
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(table.T, index=index, columns=["predicted", "lower", "upper"])

    def export(self, format: str) -> str:
        """The equation as "latex", a "numpy" or "c" function, or a "spreadsheet" formula."""
        return export(self, format)

    def suggest(self, ranges: Mapping[str, tuple[float, float]] | None = None) -> Suggestion:
        """Where to measure next. `ranges` of columns take the place of the fitted ones."""
        return suggest(self, ranges or {})

    def torch(self) -> Any:
        """A module that maps [row, feature] to [row], in double precision."""
        from lawsmith.expression.export.torch_module import EquationModule

        if self.by_group:
            raise ValueError("Its constants differ by group. Take one: law.group(label).torch().")
        return EquationModule(bounded(self), [column.symbol for column in self.features])

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints and `save` writes."""
        return to_dict(self)

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write the JSON that `lawsmith.load` reads."""
        write_new({Path(path): to_json(self)}, overwrite, "Pass overwrite=True to replace it.")

    @property
    def summary(self) -> Summary:
        return summary(self)

    def __str__(self) -> str:
        return str(self.summary)

    __repr__ = __str__

    def _repr_latex_(self) -> str:
        return (
            f"${as_latex(self.formula, self.labels, self.target.symbol, digits=digits_of(self))}$"
        )

    def noted(self, *notes: str) -> "Law":
        return replace(self, notes=(*self.notes, *notes))

    def newcomers(self, X: Any) -> list[str]:
        """What is said of a frame's rows whose group, subject or level was not fitted."""
        notes = []
        if self.groups and (new := self.groups.newcomers(X)):
            notes.append(f"{new} They get the mean of the fitted groups, and a wider interval.")
        known = self.subjects.known if self.subjects else None
        if known and known.are_in(X) and (new := known.newcomers(X, "subject")):
            notes.append(f"{new} They get the population's curve, and a wider interval.")
        for level in {c.source: c.level for c in self.used if c.level}.values():
            labels = label_texts(X[level.column])
            is_new = np.isnan(level.indicator(labels)) & pd.notna(labels)
            if is_new.any():
                notes.append(
                    f'{is_new.sum():,} of {len(labels):,} rows have a level of "{level.column}" '
                    f"that was not fitted: {listed([*dict.fromkeys(labels[is_new])])}. They have "
                    "no prediction."
                )
        return notes

    def _parts(self, X: Any, rows: int) -> Iterator[tuple["Law", Indices]]:
        """The rows of each subject, group and noise, with its law. A new group gets this one."""
        groups, subjects, by = self.groups, self.subjects, self.noise.by
        if groups and not groups.are_in(X):
            raise ValueError(
                f"X must be a frame with the column {groups.column!r}, for each row's group."
            )
        is_frame = isinstance(X, pd.DataFrame | Mapping)
        for note in self.newcomers(X) if is_frame else ():
            warnings.warn(note, NewGroupWarning, stacklevel=3)
        codes, strata = np.full((3, rows), NEW), [*(self.noise.scales or ())]
        if groups:
            codes[0] = groups.codes(X)
        if subjects and subjects.known.are_in(X):
            codes[1] = subjects.known.codes(X)
        if by and is_frame and by[0] in X and not (groups and groups.columns == by):
            codes[2] = Labels(strata).codes(X[by[0]])
        if (codes == NEW).all():
            yield self.for_new_subject(), np.arange(rows)
            return
        kinds, places = np.unique(codes, axis=1, return_inverse=True)
        newcomer = self.for_new_subject()
        for (group, subject, stratum), own in zip(
            kinds.T, members(places.ravel(), kinds.shape[1]), strict=True
        ):
            label = groups.labels[group] if groups and group != NEW else None
            if subjects and subject != NEW and (not groups or subjects.homes[subject] == label):
                law = self.subject(subjects.known.labels[subject])
            else:
                law = newcomer if label is None else newcomer.group(label)
            yield law if stratum == NEW else replace(law, noise=law.noise.at(strata[stratum])), own

    def _columns(self, X: Any) -> tuple[dict[str, Vector], int]:
        """In the units that they were fitted in."""
        if self.groups and not isinstance(X, pd.DataFrame | Mapping):
            raise ValueError(f"X must be a frame, with each row's group in {self.groups.column!r}.")
        if isinstance(X, pd.DataFrame | Mapping) and all(isinstance(name, str) for name in X):
            keys = {c: key_for(X, c.source, c.unit) for c in self.used}
            if missing := [*dict.fromkeys(c.source for c, key in keys.items() if key is None)]:
                raise ValueError(f"X has no column {', '.join(map(repr, missing))}.")
            rows = len(X) if isinstance(X, pd.DataFrame) else _length(X)
            given = {c: (X[key], str(key)) for c, key in keys.items()}
        elif labelled := [c.source for c in self.used if c.level]:
            raise ValueError(f"X must be a frame, with each row's label in {labelled[0]!r}.")
        else:
            is_plain = not hasattr(type(X), "magnitude")  # A quantity of Pint's keeps its unit.
            table = (
                pd.DataFrame(X) if is_plain and (isinstance(X, Mapping) or np.ndim(X) == 2) else X
            )
            if np.shape(table)[1:] != (len(self.features),):
                names = ", ".join(column.name for column in self.features)
                raise ValueError(f"X must be a frame, or an array with the columns {names}.")
            rows, cells = len(table), table.iloc if is_plain else table
            given = {c: (cells[:, self.features.index(c)], c.name) for c in self.used}
        return {
            c.symbol: np.broadcast_to(
                c.level.indicator(own[0]) if c.level else as_fitted(*own, c.name, c.unit, c.clock),
                rows,
            )
            for c, own in given.items()
        }, rows


def _length(columns: Mapping[str, Any]) -> int:
    return np.broadcast_shapes((1,), *map(np.shape, columns.values()))[0]
