"""From a user's table to a `Law`: what `lawsmith fit` does."""

import time
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import sympy

from lawsmith.ensemble import Ensemble
from lawsmith.inference.analysis import Data, Found, analyse_found, outcome_of
from lawsmith.inference.curve import Rows
from lawsmith.inference.form_estimator import fit_own_form
from lawsmith.inference.law import Law
from lawsmith.inference.verdict import weighted_mean
from lawsmith.nested.estimator import NestedGINN
from lawsmith.nested.limits import DEFAULT_COMPLEXITY, make_limits
from lawsmith.tables.selection import Selection

# Kept back from a time limit for the errors, the verdict and the alternatives.
ANALYSIS_SECONDS, ANALYSIS_SECONDS_PER_ROW = 0.15, 4e-6
LEAST_SEARCH_SECONDS = 0.3  # Enough for a Laurent law, even if the limit is used up.


def search_law(
    selection: Selection,
    noise: str,
    functions: Collection[str] | None,
    deadline: float | None,
    seed: int,
    jobs: int,
) -> Law:
    """`deadline` is on the clock of `time.monotonic`."""
    # Refuses an unknown function even if the first stage settles it.
    make_limits(functions, DEFAULT_COMPLEXITY)
    data = _data(selection, noise)
    model = Ensemble(
        NestedGINN(functions=functions),
        noise="absolute" if data.sigma_known else noise,
        time_limit=_seconds_left(deadline, len(data.y)),
        random_state=seed,
    )
    weights = (data.weights / data.weights.max()) ** 2 if data.sigma_known else None
    found, fitted = outcome_of(model.fit(selection.X, selection.y, weights))
    if not data.sigma_known:
        data = replace(data, noise_floor=fitted.noise_floor)
    law = analyse_found(found, data, refit=True, jobs=jobs)
    if law.verdict == "none" and (law.equation.free_symbols or not law.equation.is_Float):
        data = replace(data, noise_floor=None)
        mean = sympy.Float(weighted_mean(Rows({}, data.y, data.weights)))
        law = replace(analyse_found(Found(mean), data), verdict="none")
    if deadline and time.monotonic() > deadline - 2 * _reserve(len(data.y)) - 0.1:
        law = law.noted("The time limit ended the search; more time may find a better equation.")
    return in_file(law, selection)


def form_law(
    selection: Selection,
    form: str,
    start: Mapping[str, float],
    noise: str,
    deadline: float | None,
    seed: int,
    jobs: int,
) -> Law:
    seconds = _seconds_left(deadline, len(selection.y))
    return in_file(
        fit_own_form(form, start, _data(selection, noise), seconds, seed, jobs), selection
    )


def in_file(law: Law, selection: Selection) -> Law:
    """With the columns where the file has them, and what was done to it."""
    target, *features = (
        replace(column, position=selection.positions[column.name])
        for column in (law.target, *law.features)
    )
    return replace(law, target=target, features=tuple(features)).noted(*selection.notes)


def _data(selection: Selection, noise: str) -> Data:
    known = selection.sigma is not None
    if known and noise == "relative":
        raise ValueError("--sigma states each row's error, so leave out --noise relative.")
    y = selection.y.to_numpy()
    weights = np.ones(len(y)) if selection.sigma is None else 1 / selection.sigma
    floor = 0.0 if noise == "relative" else None
    names, target = list(selection.X), str(selection.y.name)
    return Data(selection.X.to_numpy(), y, weights, names, target, known, floor)


def _reserve(rows: int) -> float:
    return ANALYSIS_SECONDS + ANALYSIS_SECONDS_PER_ROW * rows


def _seconds_left(deadline: float | None, rows: int) -> float | None:
    return deadline and max(deadline - time.monotonic() - _reserve(rows), LEAST_SEARCH_SECONDS)
