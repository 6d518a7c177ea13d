"""An equation with all that is known of it: what is printed, saved, exported and predicted from."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from lawsmith.arrays import Matrix, Vector, norm
from lawsmith.expression.export.latex import as_latex
from lawsmith.expression.formula import Formula, name, nan_where_undefined, values
from lawsmith.fitting.arrow import root_of
from lawsmith.grouping import NEW
from lawsmith.inference.constants import Constant
from lawsmith.inference.straying import Growth
from lawsmith.law.column import Column
from lawsmith.law.derived import Derived, Estimates, derived
from lawsmith.law.description import digits_of, listed, summary
from lawsmith.law.exporting import bounded, export
from lawsmith.law.groups import Groups, Subjects
from lawsmith.law.intervals import Refit, among_groups, interval
from lawsmith.law.new_rows import blocks_of, columns_in, parts_of, targets_in
from lawsmith.law.others import Alternative, Compared, Surrogate, in_sympy
from lawsmith.law.saving import to_dict, to_json
from lawsmith.law.scatter import Noise
from lawsmith.law.solving import solved, solved_column
from lawsmith.law.suggestion import Suggestion, suggest
from lawsmith.law.summary import Summary
from lawsmith.models.form import solved_for, target_values
from lawsmith.writing import write_new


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
    probability: float | None = None  # That this form made the rows; None if it was given.
    bent: Refit | None = None  # What stands in the bands for the forms that were not met.
    agreement: tuple[str, ...] = ()  # What the likely forms agree on.
    derived: tuple[Derived, ...] = ()
    comparison: tuple[Compared, ...] = ()
    differences: Mapping[str, float] = field(default_factory=dict)  # p-values, between the groups.
    straying: Mapping[str, Growth] = field(default_factory=dict)  # Beyond each input's range.
    is_of_new_subject: bool = False

    @property
    def equation(self) -> Any:
        """The target, as a SymPy expression."""
        return in_sympy(self.formula)

    @property
    def left(self) -> Any:
        """In SymPy, `left` = `form`, in the target's symbol and the constants' names."""
        return in_sympy(self.left_side)

    @property
    def form(self) -> Any:
        return in_sympy(self.right_side)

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

    @property
    def unmet_probability(self) -> float:
        """What is left to the forms that were not met, or are not listed."""
        others = sum(each.probability or 0.0 for each in self.alternatives)
        return max(1 - (self.probability or 0.0) - others, 0.0)

    def constant(self, word: str, group: int | None) -> Constant:
        """A free one; of the group with this number, if it differs."""
        if group is None or not self.groups:
            return next(c for c in self.constants if c.name == word and c.snapped_to is None)
        later = len(self.by_group) - [*self.by_group].index(word)
        return self.constants[group - later * len(self.groups.labels)]

    def derive(self, *texts: str) -> pd.DataFrame:
        """Values such as "half_life = log(2)/k", with their errors. k['A'] picks a group's."""
        return pd.DataFrame(map(vars, derived(Estimates.of(self), texts)))

    def with_derived(self, texts: Sequence[str]) -> "Law":
        """One of the same name as an earlier one takes its place."""
        new = derived(Estimates.of(self), texts)
        kept = (each for each in self.derived if each.name not in {own.name for own in new})
        return replace(self, derived=(*kept, *new))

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
            derived=tuple(
                each for each in self.derived if each.group in (None, self.groups.labels[k])
            ),
            differences={},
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
        return replace(
            self, subjects=None, covariance_root=wider(self.covariance_root), is_of_new_subject=True
        )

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
    def rivals(self) -> list[Alternative]:
        """Those that the intervals cover. One that needs a further column is left out."""
        symbols = {column.symbol for column in self.used}
        own = [each for each in self.alternatives if each.kind == "rival" and self.covers_rivals]
        return [each for each in own if each.formula.names <= {*symbols, *each.by_group}]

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
        columns, rows = columns_in(self, X)
        predicted = np.empty(rows)
        for law, own in parts_of(self, X, rows):
            for block, part in blocks_of(own, columns):
                if law.groups:
                    sides = among_groups(law, part, len(block))[0]
                    predicted[block] = target_values(law.left_side, law.target.symbol, sides, part)
                else:
                    predicted[block] = values(law.formula, part, len(block))
        return nan_where_undefined(self.noise.within_range(predicted))

    def predict_interval(self, X: Any, level: float = 0.95, band: str = "row") -> pd.DataFrame:
        """`predicted`, and the `lower` and `upper` bounds for a new "row", or for the "curve"."""
        if band not in ("row", "curve"):
            raise ValueError(f'The band is "row" or "curve", not {band!r}.')
        if not 0 < level < 1:
            raise ValueError(f"The level must lie between 0 and 1, such as 0.95; not {level!r}.")
        columns, rows = columns_in(self, X)
        table, trials = np.empty((3, rows)), self.noise.trials
        if trials and isinstance(X, pd.DataFrame | Mapping) and trials in X:
            columns[""] = np.asarray(X[trials], dtype=float)
        for law, own in parts_of(self, X, rows, band == "row"):
            for block, part in blocks_of(own, columns):
                with np.errstate(all="ignore"):
                    counts = part.pop("", None)
                    table[:, block] = interval(
                        law, part, len(block), level, counts, band == "curve"
                    )
        table[:, np.isnan(nan_where_undefined(table[0]))] = np.nan
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(table.T, index=index, columns=["predicted", "lower", "upper"])

    def solve(self, X: Any, column: str, level: float = 0.95, band: str = "row") -> pd.DataFrame:
        """The `column` at which the law gives each row's target, with `lower` and `upper` bounds.

        X has the target and any other inputs. A row with two solutions, or with none in the fitted
        range, gets NaN and a warning.
        """
        frame, own = pd.DataFrame(X), solved_column(self, column)
        y, sides = targets_in(self, frame)
        found, notes = solved(self, frame, np.where(sides == 0, y, np.nan), own, level, band)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return found

    def plot(self, table: Any, ax: Any = None, log: str = "auto") -> Any:
        """Draw a frame's rows with the curve and its band, and give Matplotlib's axes.

        Without `ax` it makes a figure, with the residuals below. `log` is "x", "y", "xy" or "none".
        """
        from matplotlib import pyplot, rc_context

        from lawsmith.law import figure
        from lawsmith.style import STYLE

        frame = pd.DataFrame(table)
        shown = replace(self, right_side=name(self.features[0].symbol)) if not self.used else self
        columns, (y, sides) = columns_in(shown, frame)[0], targets_in(self, frame)
        frame = frame.assign(**{c.name: columns[c.symbol] for c in shown.used if not c.level})
        points = figure.Points(frame, y, sides).take(
            np.flatnonzero(np.isfinite(y + sum(columns.values())))
        )
        if ax is not None:
            figure.draw_fit(ax, self, points.at_most(figure.SHOWN_ROWS), log)
            return ax
        with rc_context(STYLE):
            return figure.draw_figure(
                pyplot.figure(figsize=figure.SIZE, layout="constrained"), self, points, log
            )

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

    def _repr_html_(self) -> str:
        return self.summary.html()

    def noted(self, *notes: str) -> "Law":
        return replace(self, notes=(*self.notes, *notes))
