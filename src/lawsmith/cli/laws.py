"""From a user's table to a `Law`: what `lawsmith fit` does."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lawsmith.inference.data import Data
from lawsmith.inference.form import has_holes
from lawsmith.inference.knowledge import Knowledge
from lawsmith.inference.searcher import Searcher
from lawsmith.law.finding import find_law, shown_law
from lawsmith.law.law import Law
from lawsmith.search.engine import checked
from lawsmith.search.state import State, load_state, merged
from lawsmith.tables.selection import Selection

# Kept back from a time limit for the errors, the verdict and the alternatives.
ANALYSIS_SECONDS, ANALYSIS_SECONDS_PER_ROW = 0.2, 2e-6
LEAST_SEARCH_SECONDS = 0.3  # Enough for a Laurent law, even if the limit is used up.
LATE = "The time limit ended the search; more time may find a better equation."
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
    return replace(
        data,
        trials=None if trials is None else str(trials.name),
        groups=selection.groups,
        input_sigmas={names.index(x): own for x, own in selection.input_sigmas.items()},
        stated_units=selection.units,
        clocks=selection.clocks,
    )


def search_deadline(deadline: float | None, data: Data) -> float | None:
    reserve = ANALYSIS_SECONDS + ANALYSIS_SECONDS_PER_ROW * len(data.y)
    return deadline and max(deadline - reserve, time.monotonic() + LEAST_SEARCH_SECONDS)


def table_law(
    data: Data,
    knowledge: Knowledge,
    searcher: Searcher,
    earlier: Sequence[Path],
    saved: Path | None,
) -> Law:
    """A search of plain rows goes on from the `earlier` states, and keeps its own in `saved`."""
    deadline = search_deadline(searcher.deadline, data)
    searcher = replace(searcher, deadline=deadline)
    if knowledge.form is not None or data.groups or data.input_sigmas:
        law = find_law(data, knowledge, searcher)
        is_searched = knowledge.form is None or has_holes(knowledge.form)
        return law.noted(*[LATE] * (is_searched and searcher.is_late and law.verdict != "exact"))
    states = [load_state(path) for path in earlier]
    state = merged(states) if len(states) > 1 else next(iter(states), None)
    try:
        state = state and checked(searcher.problem(data, data.fingerprint), state)
    except ValueError as error:
        raise ValueError(f"{earlier[0]}: {error}") from None
    result = searcher(data, state, _keeper(saved) if saved else None)
    was_late = searcher.is_late
    if saved and result.state:
        result.state.save(saved)
    law = shown_law(result, data, searcher.limits.constraints)
    if deadline and was_late and not result.is_settled:
        return law.noted(LATE)
    if deadline and law.verdict == "approximate":
        return law.noted(
            "The search ended before its time limit; --effort 3 searches three times as long."
        )
    return law


def require_seed(earlier: Path, seed: int) -> None:
    if (kept := load_state(earlier).seed) != seed:
        raise ValueError(f"{earlier} goes on with its own seed, {kept}. Leave out --seed.")


def in_file(law: Law, selection: Selection) -> Law:
    """With the columns where the file has them, and what was done to it."""
    places, factors = selection.positions, selection.per_cell
    target, *features = (
        replace(column, position=places[column.name], per_cell=factors.get(column.name, 1.0))
        for column in (law.target, *law.features)
    )
    mentioned = {column.name for column in law.mentioned}
    features = [column if column.name in mentioned else column.blurred() for column in features]
    groups = law.groups and replace(law.groups, position=places[law.groups.column])
    return replace(law, target=target, features=tuple(features), groups=groups).noted(
        *selection.notes
    )


def _keeper(path: Path) -> Callable[[State], None]:
    due = -math.inf

    def keep(state: State) -> None:
        nonlocal due
        if (started := time.monotonic()) > due:
            state.save(path)
            due = started + (time.monotonic() - started) / SAVING_SHARE

    return keep
