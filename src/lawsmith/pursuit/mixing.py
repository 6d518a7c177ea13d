"""The points at which a black box is queried."""

import sys
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array, check_random_state, check_scalar

from lawsmith.arrays import Matrix

MAX_POINTS = 10_000_000


def mixup(
    X: Any,
    n_points: int | None = None,
    *,
    alpha: float = 0.2,
    random_state: int | np.random.RandomState | None = None,
) -> Any:
    """Blends λ·x_A + (1 − λ)·x_B of random pairs of rows, with λ ~ Beta(alpha, alpha).

    A frame gives a frame. By default there are as many points as `X` has rows.

    References
    ----------
    Zhang, Cissé, Dauphin and Lopez-Paz, "mixup: Beyond Empirical Risk Minimization", 2017.

    Examples
    --------
    >>> mixup([[0, 0], [1, 10]], 2, random_state=3).round(2)
    array([[0.94, 9.43],
           [0.92, 9.24]])
    """
    rows = numeric_rows(X)
    count = len(rows) if n_points is None else n_points
    check_scalar(count, "n_points", Integral, min_val=1, max_val=MAX_POINTS)
    check_scalar(alpha, "alpha", Real, min_val=0, max_val=np.inf, include_boundaries="neither")
    rng = check_random_state(random_state)
    first, second = rows[rng.randint(len(rows), size=(2, count))]
    share = rng.beta(alpha, alpha, (count, 1))
    # Clipped, because rounding could carry a blend just past the rows that it is made of.
    points = np.clip(second + share * (first - second), rows.min(axis=0), rows.max(axis=0))
    return like(X, points)


def numeric_rows(X: Any) -> Matrix:
    require_numeric_columns(X)
    if (torch := sys.modules.get("torch")) and isinstance(X, torch.Tensor):
        X = X.detach().cpu().double()
    return check_array(X, dtype=np.float64, input_name="X")


def require_numeric_columns(X: Any) -> None:
    if isinstance(X, pd.DataFrame):
        others = [repr(name) for name, kind in X.dtypes.items() if not _is_numeric(kind)]
        if others:
            raise ValueError(
                f"These columns hold categories, text or dates: {', '.join(others)}. Encode them "
                "as numbers, for example with pandas.get_dummies, or leave them out."
            )


def like(X: Any, points: Matrix) -> Any:
    """The points as a frame with the columns of `X`, if that is one."""
    return pd.DataFrame(points, columns=X.columns) if isinstance(X, pd.DataFrame) else points


def _is_numeric(kind: Any) -> bool:
    return bool(pd.api.types.is_numeric_dtype(kind))
