"""What a fit is told of each row beside X and y: its group and its uncertainties."""

import warnings
from collections.abc import Callable, Mapping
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
from lawsmith.expression.formula import name
from lawsmith.expression.symbolic import to_sympy
from lawsmith.fitting.data import Data
from lawsmith.fitting.families import FAMILIES
from lawsmith.grouping import Grouping
from lawsmith.law.groups import NewGroupWarning
from lawsmith.law.law import Law
from lawsmith.models.form import has_open_hole, mentioned_columns
from lawsmith.quantities.conversion import Measured, uncertainty_in_unit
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
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    by: Column | None,
    sigma: Column | None,
    sigma_of: Mapping[str, Column] | None,
) -> Data:
    """A column that is named here is no feature. The estimator keeps their names in `apart_`."""
    sigma_of, given = sigma_of or {}, X
    apart = [each for each in (by, sigma, *sigma_of.values()) if isinstance(each, str)]
    if missing := [column for column in apart if column not in getattr(X, "columns", ())]:
        raise ValueError(f"X must be a frame with the column {missing[0]!r}.")
    estimator.apart_ = apart = [*dict.fromkeys([*apart, *_unusable(estimator, X, apart)])]
    X = X.drop(columns=apart) if apart else X

    def column(own: Column) -> Any:
        found = np.asarray(given[own] if isinstance(own, str) else own)
        if found.ndim and found.shape != (len(given),):
            raise ValueError(
                f"by, sigma and sigma_of need one value for each of the {len(given)} rows."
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
    data = checked_data(estimator, X, y, sample_weight)
    if sigma is not None:
        own = _in_unit(errors[data.lines], sigma, data, -1)
        data = replace(data, noise="sigma", weights=data.weights * (errors[data.lines] / own))
    if by is not None:
        label = by if isinstance(by, str) else getattr(by, "name", None)
        if (label := label if isinstance(label, str) else "group") in data.names:
            raise ValueError(f"{label!r} is a feature too. Pass its name as by.")
        data = replace(data, groups=Grouping.of(label, column(by)[data.lines]))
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
    return replace(data, input_sigmas=sigmas)


def _unusable(estimator: Any, X: Any, apart: list[str]) -> list[str]:
    """The columns that a form does not use, and that are not all numbers."""
    form = getattr(estimator, "form", None)
    if not (isinstance(form, str) and isinstance(X, pd.DataFrame)):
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


def predictions(estimator: Any, law: Law, X: Any, by: ArrayLike | None) -> Vector:
    """`by` has each row's group, unless X has that column."""
    own = X
    if isinstance(X, pd.DataFrame):
        apart = [*estimator.apart_, *([law.groups.column] if law.groups else [])]
        unused = [c.name for c in law.features if c not in law.used and c.name in X]
        own = X.drop(columns=apart, errors="ignore")
        own[unused] = 0.0
    inputs = checked_inputs(estimator, own)
    if not law.groups:
        if by is not None:
            raise ValueError("The model was fitted without groups, so predict takes no by=.")
        return law.predict(inputs)
    if isinstance(column := law.groups.column if by is None else by, str):
        by = X[column] if column in getattr(X, "columns", ()) else by
    if by is None and law.groups.column in estimator.apart_:
        raise ValueError(f"Give each row's group, as by= or in the column {law.groups.column!r}.")
    frame = pd.DataFrame(inputs, columns=column_names(estimator))
    if by is not None:
        return law.predict(frame.assign(**{law.groups.column: np.asarray(by)}))
    # Cross-validation hands `by` to fit alone, unless metadata is routed.
    warnings.warn(NO_GROUPS, NewGroupWarning, stacklevel=3)
    with warnings.catch_warnings(action="ignore", category=NewGroupWarning):
        return law.predict(frame.assign(**{law.groups.column: None}))


class TakesGroups:
    """For an estimator whose `fit` and `predict` take `by`. With routing, each gets it unasked."""

    __metadata_request__fit: ClassVar = {"by": True, "sigma": True}
    __metadata_request__predict: ClassVar = {"by": True}
    __metadata_request__score: ClassVar = {"by": True}
    predict: Callable[..., Vector]

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        by: Column | None = None,
    ) -> float:
        """R² of `predict`."""
        return r2_score(y, self.predict(X, by), sample_weight=sample_weight)


def in_column_names(law: Law) -> sympy.Expr:
    return to_sympy(law.formula.substituted({c.symbol: name(c.name) for c in law.features}))
