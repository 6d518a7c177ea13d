"""What a fit is told of each row beside X and y: its group and its uncertainties."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import sympy
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from lawsmith.arrays import Vector
from lawsmith.estimators.base import checked_data, column_names
from lawsmith.expression.formula import name
from lawsmith.expression.symbolic import to_sympy
from lawsmith.grouping import Grouping
from lawsmith.inference.data import Data
from lawsmith.law.law import Law

Column = str | ArrayLike  # The name of one in X, or a value for each row.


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
    X, estimator.apart_ = X.drop(columns=apart) if apart else X, apart

    def column(own: Column) -> Any:
        found = np.asarray(given[own] if isinstance(own, str) else own)
        if found.ndim and found.shape != (len(given),):
            raise ValueError(
                f"by, sigma and sigma_of need one value for each of the {len(given)} rows."
            )
        return np.broadcast_to(found, len(given))

    if sigma is not None:
        if sample_weight is not None or estimator.noise in ("relative", "poisson", "binomial"):
            raise ValueError(
                "With sigma, leave out sample_weight and any relative or counted noise."
            )
        if not ((errors := column(sigma).astype(float)) > 0).all():
            raise ValueError("Every sigma must be above zero.")
        sample_weight = errors**-2.0
    data = checked_data(estimator, X, y, sample_weight)
    if sigma is not None:
        data = replace(data, noise="sigma")
    if by is not None:
        label = by if isinstance(by, str) else getattr(by, "name", None)
        if (label := label if isinstance(label, str) else "group") in data.names:
            raise ValueError(f"{label!r} is a feature too. Pass its name as by.")
        data = replace(data, groups=Grouping.of(label, column(by)[data.lines]))
    if unknown := [x for x in sigma_of if x not in data.names]:
        raise ValueError(
            f"sigma_of names {unknown[0]!r}, which is not among {', '.join(data.names)}."
        )
    sigmas = {
        list(data.names).index(x): column(own).astype(float)[data.lines]
        for x, own in sigma_of.items()
    }
    if not all(((own >= 0) & (own < np.inf)).all() for own in sigmas.values()):
        raise ValueError("Every uncertainty in sigma_of must be zero or more, and finite.")
    return replace(data, input_sigmas=sigmas)


def predictions(estimator: Any, law: Law, X: Any, by: ArrayLike | None) -> Vector:
    """`by` has each row's group, unless X has that column."""
    apart = [*estimator.apart_, *([law.groups.column] if law.groups else [])]
    own = X.drop(columns=apart, errors="ignore") if isinstance(X, pd.DataFrame) else X
    inputs = validate_data(estimator, own, dtype=np.float64, reset=False)
    if not law.groups:
        return law.predict(inputs)
    if by is None and law.groups.column not in getattr(X, "columns", ()):
        raise ValueError(f"Give each row's group, as by= or in the column {law.groups.column!r}.")
    frame = pd.DataFrame(inputs, columns=column_names(estimator))
    frame[law.groups.column] = np.asarray(X[law.groups.column] if by is None else by)
    return law.predict(frame)


def in_column_names(law: Law) -> sympy.Expr:
    return to_sympy(law.formula.substituted({c.symbol: name(c.name) for c in law.features}))
