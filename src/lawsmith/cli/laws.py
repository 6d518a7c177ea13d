"""From a user's table to a `Law`: what `lawsmith fit` does."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lawsmith.fitting.budget import Budget
from lawsmith.inference.data import Data
from lawsmith.law.analysis import found_law, with_the_mean
from lawsmith.law.law import Law
from lawsmith.search.engine import checked, search
from lawsmith.search.laurent.instances import find_power_sum
from lawsmith.search.problem import Limits, Problem, function_codes
from lawsmith.search.state import State, load_state, merged
from lawsmith.search.tuning import FIRST_STAGE_SHARE
from lawsmith.tables.selection import Selection

# Kept back from a time limit for the errors, the verdict and the alternatives.
ANALYSIS_SECONDS, ANALYSIS_SECONDS_PER_ROW = 0.2, 2e-6
LEAST_SEARCH_SECONDS = 0.3  # Enough for a Laurent law, even if the limit is used up.
SAVING_SHARE = 0.02  # Of the time, at most, goes on saving the state.


def data_of(selection: Selection, noise: str = "auto") -> Data:
    sigma, y, trials = selection.sigma, selection.y.to_numpy(), selection.trials
    if sigma is not None and noise in ("relative", "poisson", "binomial"):
        raise ValueError(f"Each row's uncertainty is stated, so leave out --noise {noise}.")
    weights = np.ones(len(y)) if sigma is None else 1 / sigma
    if trials is not None:
        y, weights = y / trials.to_numpy(), np.sqrt(trials.to_numpy())
    names, lines = list(selection.X), selection.y.index.to_numpy()
    own = str(selection.y.name), noise, lines, sigma is not None
    data = Data.of(selection.X.to_numpy(), y, weights, names, *own)
    return data if trials is None else replace(data, trials=str(trials.name))


def search_deadline(deadline: float | None, data: Data) -> float | None:
    reserve = ANALYSIS_SECONDS + ANALYSIS_SECONDS_PER_ROW * len(data.y)
    return deadline and max(deadline - reserve, time.monotonic() + LEAST_SEARCH_SECONDS)


def search_law(
    data: Data,
    functions: Collection[str] | None,
    deadline: float | None,
    seed: int,
    effort: float,
    jobs: int,
    earlier: Sequence[Path],
    saved: Path | None,
) -> Law:
    """It goes on from the `earlier` states, and keeps its own in `saved`."""
    limits, states = Limits(function_codes(functions)), [load_state(path) for path in earlier]
    state = merged(states) if len(states) > 1 else next(iter(states), None)
    deadline = search_deadline(deadline, data)
    fingerprint = data.fingerprint if saved or state else ""
    problem = Problem(data.for_search(), limits, seed, effort, deadline, None, fingerprint)
    problem = replace(problem, family=data.family, outlier_price=data.outlier_price)
    try:
        seed = checked(problem, state).seed
    except ValueError as error:
        raise ValueError(f"{earlier[0]}: {error}") from None
    soon = deadline and deadline - (1 - FIRST_STAGE_SHARE) * Budget(deadline).seconds_left
    first = find_power_sum(problem.objective, seed, soon, hasty=True)
    result = search(replace(problem, first=first), state, jobs, _keeper(saved))
    del problem  # Its rows are most of the memory.
    was_late = Budget(deadline).is_late
    if saved and result.state:
        result.state.save(saved)
    result = replace(result, met=[*first.met, *result.met])
    law = found_law(result, data, refit=True)
    if law.verdict == "none" and (law.formula.names or not law.free):
        law = with_the_mean(law, result, data)
    if deadline and was_late and not result.is_settled:
        return law.noted("The time limit ended the search; more time may find a better equation.")
    if deadline and law.verdict == "approximate":
        return law.noted(
            "The search ended before its time limit; --effort 3 searches three times as long."
        )
    return law


def in_file(law: Law, selection: Selection) -> Law:
    """With the columns where the file has them, and what was done to it."""
    target, *features = (
        replace(column, position=selection.positions[column.name])
        for column in (law.target, *law.features)
    )
    return replace(law, target=target, features=tuple(features)).noted(*selection.notes)


def _keeper(path: Path | None) -> Callable[[State], None]:
    due = -math.inf

    def keep(state: State) -> None:
        nonlocal due
        if path and (started := time.monotonic()) > due:
            state.save(path)
            due = started + (time.monotonic() - started) / SAVING_SHARE

    return keep
