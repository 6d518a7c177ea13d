"""From a user's table to a `Law`: what `lawsmith fit` does."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lawsmith.discovery.discover import StateError, discover
from lawsmith.fitting.data import Data
from lawsmith.fitting.design import with_labels, with_limits, with_subjects
from lawsmith.law.groups import Groups
from lawsmith.law.law import Law
from lawsmith.models.knowledge import Knowledge
from lawsmith.search.engine import Keeper
from lawsmith.search.searcher import Searcher
from lawsmith.search.state import State, load_state, merged
from lawsmith.tables.selection import Selection

# Kept back from a time limit for the errors, the verdict and the alternatives.
ANALYSIS_SECONDS, ANALYSIS_SECONDS_PER_ROW = 0.2, 2e-6
LEAST_SEARCH_SECONDS = 0.3  # Enough for a Laurent law, even if the limit is used up.
LATE = "The time limit ended the search; more time may find a better equation."
EARLY = "The search ended before its time limit; --effort 3 searches three times as long."
SAVING_SHARE = 0.02  # Of the time, at most, goes on saving the state.


def data_of(selection: Selection, noise: str = "auto") -> tuple[Data, list[str]]:
    """And notes."""
    sigma, y, trials = selection.sigma, selection.y.to_numpy(), selection.trials
    if sigma is not None and noise not in ("auto", "absolute", "robust"):
        raise ValueError(f"Each row's uncertainty is stated, so leave out --noise {noise}.")
    weights = np.ones(len(y)) if sigma is None else 1 / sigma
    if trials is not None:
        y, weights = y / trials.to_numpy(), np.sqrt(trials.to_numpy())
    names, lines = list(selection.X), selection.y.index.to_numpy()
    own = str(selection.y.name), noise, lines, sigma is not None
    data = Data.of(selection.X.to_numpy(float), y, weights, names, *own)
    data = replace(
        data,
        trials=None if trials is None else str(trials.name),
        groups=selection.groups,
        input_sigmas={names.index(x): own for x, own in selection.input_sigmas.items()},
        stated_units=selection.units,
        clocks=selection.clocks,
    )
    for column, cells in selection.subject.items():
        data = with_subjects(data, column, cells)
    return with_labels(
        with_limits(data, selection.censored), selection.categories, selection.labels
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
    pick: int | None,
) -> Law:
    """A search goes on from the `earlier` states, and keeps its own in `saved`."""
    searcher = replace(searcher, deadline=search_deadline(searcher.deadline, data))
    states = [load_state(path) for path in earlier]
    state = merged(states) if states[1:] else next(iter(states), None)
    try:
        found = discover(data, knowledge, searcher, state, _keeper(saved))
    except StateError as error:
        raise StateError(f"{earlier[0]}: {error}") from None
    if saved and found.state:
        found.state.save(saved)
    law = found.pick(pick or 0)
    if searcher.deadline and found.was_late and law.verdict != "exact":
        return law.noted(LATE)
    is_early = searcher.deadline and found.state and law.verdict == "approximate"
    return law.noted(*[EARLY] * bool(is_early and not pick))


def require_seed(earlier: Path, seed: int) -> None:
    if (kept := load_state(earlier).seed) != seed:
        raise ValueError(f"{earlier} goes on with its own seed, {kept}. Leave out --seed.")


def in_file(law: Law, selection: Selection) -> Law:
    """With the columns where the file has them, and what was done to it."""
    places, factors = selection.positions, selection.per_cell
    target, *features = (
        replace(column, position=places[column.source], per_cell=factors.get(column.name, 1.0))
        for column in (law.target, *law.features)
    )
    mentioned = {column.name for column in law.mentioned}
    features = [column if column.name in mentioned else column.blurred() for column in features]

    def placed(own: Groups) -> Groups:
        return replace(own, positions=tuple(places[column] for column in own.columns))

    groups, own = law.groups and placed(law.groups), law.subjects
    subjects = own and replace(own, known=placed(own.known))
    law = replace(law, target=target, features=tuple(features), groups=groups, subjects=subjects)
    # No hint for a label that the equation uses, or that has a better one since residuals cluster.
    hinted = [
        name for name in selection.labels if any(f'--subject "{name}"' in n for n in law.notes)
    ]
    hinted += [column.level.column for column in law.mentioned if column.level]
    return law.noted(*(n for n in selection.notes if not any(f'--by "{c}"' in n for c in hinted)))


def _keeper(path: Path | None) -> Keeper:
    due = -math.inf

    def keep(state: State) -> None:
        nonlocal due
        if path and (started := time.monotonic()) > due:
            state.save(path)
            due = started + (time.monotonic() - started) / SAVING_SHARE

    return keep
