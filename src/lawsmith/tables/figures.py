"""A user's table as the points of a law's figure."""

import numpy as np
import pandas as pd

from lawsmith.law.figure import Points, with_aside
from lawsmith.law.law import Law
from lawsmith.tables.predictions import inputs_of, targets_of
from lawsmith.tables.table import Table


def points_in(law: Law, table: Table, replicates: list[str]) -> Points:
    X, match, _ = inputs_of(law, table, law.used or law.features[:1])
    measured = [
        targets_of(law, match, name).loc[X.index] for name in replicates or [law.target.name]
    ]
    frame, targets = pd.concat([X] * len(measured)), pd.concat(measured)
    if not (is_there := targets["y"].notna().to_numpy()).any():
        raise ValueError(f"{table.path} has no row with the target and all of the law's inputs.")
    frame, targets = frame[is_there], targets[is_there]
    y = targets["y"].to_numpy() / frame.get(law.noise.trials, 1.0)
    points = Points(frame, np.asarray(y), targets["side"].to_numpy())
    # Another table's lines are other rows.
    is_fitted = len(frame) == law.rows + len(law.outliers)
    return with_aside(law, points, frame.index.to_numpy()) if is_fitted else points
