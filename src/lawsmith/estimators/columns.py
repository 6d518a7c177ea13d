"""What a fit is told of each row beside X and y: its group and its uncertainties."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import sympy
from numpy.typing import ArrayLike
from pandas.api.types import is_numeric_dtype
from sklearn.metrics import r2_score

from lawsmith.arrays import Vector
from lawsmith.estimators.base import checked_data, column_names
from lawsmith.estimators.dates import checked_inputs
from lawsmith.estimators.labels import (
    categories_in,
    other_labels,
    stacked,
    text_columns,
)
from lawsmith.expression.formula import name
from lawsmith.expression.symbolic import to_sympy
from lawsmith.fitting.data import Data
from lawsmith.fitting.design import with_labels, with_subjects
from lawsmith.fitting.design import with_limits as with_censored
from lawsmith.fitting.families import FAMILIES
from lawsmith.grouping import Grouping
from lawsmith.law.groups import NewGroupWarning
from lawsmith.law.law import Law
from lawsmith.models.form import has_open_hole, mentioned_columns
from lawsmith.quantities.conversion import Measured, uncertainty_in_unit
from lawsmith.quantities.detection_limits import with_limits
from lawsmith.quantities.frames import ConversionWarning
from lawsmith.quantities.units import stated_unit

Column = str | ArrayLike  # The name of one in X, or a value for each row.
NO_GROUPS = (
    "No groups are given, so every row gets the mean of the fitted groups. To cross-validate each "
    "row with its own, put the labels in a column of X and pass its name as by."
)


def described_data(
    estimator: Any,
    X: Any,
    y: Any,
    sample_weight: ArrayLike | None,
    by: Column | Sequence[str] | None,
    sigma: Column | None,
    sigma_of: Mapping[str, Column] | None,
    subject: Column | None,
    replicates: Sequence[str] | None,
) -> Data:
    """A column that is named here is no feature. The estimator keeps their names in `apart_`."""
    sigma_of, count, form = (
        sigma_of or {},
        len(X) if replicates else 0,
        _forms_of(estimator),
    )
    X, y, origins = stacked(X, y, replicates) if replicates else (X, y, slice(None))
    (y, sides), given, groupings = with_limits(y), X, _groupings(X, by)
    apart = [
        each for each in (*groupings, subject, sigma, *sigma_of.values()) if isinstance(each, str)
    ]
    if missing := [column for column in apart if column not in getattr(X, "columns", ())]:
        raise ValueError(f"X must be a frame with the column {missing[0]!r}.")
    inputs, others = categories_in(X, str(form), apart), other_labels(X, apart)
    unusable = [*_unusable(estimator, X, apart), *(n for n in text_columns(X) if n not in apart)]
    estimator.apart_ = [*dict.fromkeys([*apart, *unusable, *(replicates or ())])]
    X = X.drop(columns=[*apart, *unusable]) if apart or unusable else X
    if replicates and sample_weight is not None and np.ndim(sample_weight):
        sample_weight = np.asarray(sample_weight)[origins]
    # As in a file, a row that lacks a label is left out.
    gaps = np.any([pd.isna(labels) for labels, _ in inputs.values()], axis=0)
    if gaps.any():
        warnings.warn(f"Left out {gaps.sum():,} rows that lack a label.", stacklevel=3)

    def column(own: Column) -> Any:
        found = np.asarray(given[own] if isinstance(own, str) else own)
        found = found[origins] if found.shape == (count,) and not isinstance(own, str) else found
        if found.ndim and found.shape != (len(given),):
            raise ValueError(
                f"by, subject, sigma and sigma_of need one value for each of the {len(given)} rows."
            )
        return np.broadcast_to(found, len(given))

    if sigma is not None:
        if (
            sample_weight is not None
            or estimator.noise == "relative"
            or estimator.noise in FAMILIES
        ):
            raise ValueError(
                "With sigma, leave out sample_weight and any relative or counted noise."
            )
        if not ((errors := column(sigma).astype(float)) > 0).all():
            raise ValueError("Every sigma must be above zero.")
        sample_weight = errors**-2.0
    if gaps.any():
        sample_weight = ~gaps * (1.0 if sample_weight is None else np.asarray(sample_weight))
    data = checked_data(estimator, _with_a_column(X) if inputs else X, y, sample_weight)
    if inputs and not X.shape[1]:
        data = replace(data, X=data.X[:, :0], names=[])
    if sigma is not None:
        own = _in_unit(errors[data.lines], sigma, data, -1)
        data = replace(data, noise="sigma", weights=data.weights * (errors[data.lines] / own))

    def labelled(own: Column, usual: str) -> tuple[str, Any]:
        label = own if isinstance(own, str) else getattr(own, "name", None)
        if (label := label if isinstance(label, str) else usual) in data.names:
            raise ValueError(f"{label!r} is a feature too. Pass its name, and not its values.")
        return label, column(own)[data.lines]

    if groupings:
        data = replace(data, groups=Grouping.of(dict(labelled(own, "group") for own in groupings)))
    if subject is not None:
        data = with_subjects(data, *labelled(subject, "subject"))
    if unknown := [x for x in sigma_of if x not in data.names]:
        raise ValueError(
            f"sigma_of names {unknown[0]!r}, which is not among {', '.join(data.names)}."
        )
    places = {list(data.names).index(x): own for x, own in sigma_of.items()}
    sigmas = {
        j: _in_unit(column(own).astype(float)[data.lines], own, data, j)
        for j, own in places.items()
    }
    if not all(((own >= 0) & (own < np.inf)).all() for own in sigmas.values()):
        raise ValueError("Every uncertainty in sigma_of must be zero or more, and finite.")
    rows = data.lines
    data = with_censored(replace(data, input_sigmas=sigmas), None if sides is None else sides[rows])
    inputs = {name: (labels[rows], is_named) for name, (labels, is_named) in inputs.items()}
    data, notes = with_labels(data, inputs, {name: own[rows] for name, own in others.items()})
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return replace(data, lines=origins[rows]) if replicates else data  # type: ignore[index]


def needs_description(X: Any, y: Any) -> bool:
    """Whether the rows hold labels or limits."""
    return bool(text_columns(X)) or with_limits(y)[1] is not None


def _forms_of(estimator: Any) -> str:
    form = getattr(estimator, "form", "?")
    return " ; ".join(map(str, form)) if isinstance(form, list | tuple) else str(form)


def _groupings(X: Any, by: Any) -> list[Column]:
    """A list of X's own columns is one of names, and not of each row's label."""
    is_listed = isinstance(by, list | tuple) and 0 < len(by) < len(X) and isinstance(by[0], str)
    if isinstance(by, pd.DataFrame):
        return [by[name] for name in by]
    return [] if by is None else list(by) if is_listed else [by]


def _with_a_column(X: pd.DataFrame) -> pd.DataFrame:
    """scikit-learn needs one, also where every input is a label."""
    return X if X.shape[1] else X.assign(none=0.0)


def _unusable(estimator: Any, X: Any, apart: list[str]) -> list[str]:
    """The columns that a form does not use, and that are not all numbers."""
    if not ((form := _forms_of(estimator)) != "?" and isinstance(X, pd.DataFrame)):
        return []
    names = [name for name in X if isinstance(name, str)]
    mentioned = mentioned_columns(form, names)
    if barred := [name for name in mentioned if name in apart]:
        raise ValueError(
            f"The form uses the column {barred[0]!r}, which is no input. If a constant is meant, "
            "give it another name."
        )
    return [
        name
        for name in ([] if has_open_hole(form) else names)
        if name not in mentioned
        and not (is_numeric_dtype(X[name]) and np.isfinite(X[name].astype(float)).all())
    ]


def _in_unit(errors: Vector, source: Column, data: Data, place: int) -> Vector:
    """In the unit of the feature at `place`, or of the target at -1."""
    name = source if isinstance(source, str) else getattr(source, "name", None)
    if not isinstance(name, str):
        return errors
    own = Measured(errors, name, data.stated_units.get(name) or stated_unit(name, []))
    values, names = [*data.X.T, data.y], [*data.names, data.target]
    of = Measured(values[place], names[place], data.unit_texts[place])
    errors, notes = uncertainty_in_unit(own, of)
    for note in notes:
        warnings.warn(note, ConversionWarning, stacklevel=4)
    return errors


def predictions(estimator: Any, law: Law, X: Any, by: Any, subject: Any) -> Vector:
    """`by` and `subject` have each row's labels, unless X has their columns."""
    known = law.subjects.known.columns if law.subjects else ()
    groups, own, labels = law.groups.columns if law.groups else (), X, dict[str, Any]()
    if by is not None and not groups:
        raise ValueError("The model was fitted without groups, so predict takes no by=.")
    if isinstance(X, pd.DataFrame):
        apart = [*estimator.apart_, *groups, *known]
        labels = {name: X[name].to_numpy() for name in apart if name in X}
        unused = [c.name for c in law.features if c not in law.used and c.name in X]
        own = _with_a_column(X.drop(columns=apart, errors="ignore"))
        own[unused] = 0.0
    inputs = checked_inputs(estimator, own)
    if not (groups or known or any(column.level for column in law.used)):
        return law.predict(pd.DataFrame(inputs, columns=column_names(estimator)))
    given = [*zip(groups, _groupings(X, by), strict=False)]
    given += [(known[-1], subject)] if known and subject is not None else []
    labels |= {name: np.asarray(X[each] if isinstance(each, str) else each) for name, each in given}
    frame = pd.DataFrame(inputs, columns=column_names(estimator)).assign(**labels)
    if not (lacking := [name for name in groups if name not in labels]):
        return law.predict(frame)
    if lacking[0] in estimator.apart_:
        raise ValueError(f"Give each row's group, as by= or in the column {lacking[0]!r}.")
    # Cross-validation hands `by` to fit alone, unless metadata is routed.
    warnings.warn(NO_GROUPS, NewGroupWarning, stacklevel=3)
    with warnings.catch_warnings(action="ignore", category=NewGroupWarning):
        return law.predict(frame.assign(**dict.fromkeys(lacking)))


class TakesGroups:
    """For an estimator whose `fit` and `predict` take `by`. With routing, each gets it unasked."""

    __metadata_request__fit: ClassVar = {"by": True, "sigma": True, "subject": True}
    __metadata_request__predict: ClassVar = {"by": True, "subject": True}
    __metadata_request__score: ClassVar = {"by": True, "subject": True}
    predict: Callable[..., Vector]

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        by: Column | None = None,
        subject: Column | None = None,
    ) -> float:
        """R² of `predict`."""
        return r2_score(y, self.predict(X, by, subject), sample_weight=sample_weight)


def in_column_names(law: Law) -> sympy.Expr:
    return to_sympy(law.formula.substituted({c.symbol: name(c.name) for c in law.features}))
