"""From a series to a `System`: select on some of its rows, then fit and judge on all."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix
from lawsmith.dynamics.constants import constants_of, with_ones_snapped
from lawsmith.dynamics.forms import GivenForm, system_form
from lawsmith.dynamics.judging import deviations, forecast_errors, judge
from lawsmith.dynamics.selection import Contest
from lawsmith.dynamics.series import Series
from lawsmith.dynamics.settling import (
    on_more_rows,
    refitted,
    reweighted,
    stays_bounded,
    with_finer_steps,
)
from lawsmith.dynamics.shooting import Shot
from lawsmith.dynamics.standings import Entry
from lawsmith.dynamics.system import OtherSystem, State, System
from lawsmith.expression.formula import number
from lawsmith.inference.constants import Constant
from lawsmith.law.scatter import Noise
from lawsmith.search.searcher import Searcher

SEARCH_ROWS, FINAL_ROWS = 900, 6000  # For all candidates; for the finalists.
SHORTEST_STRETCH, LONGEST_STRETCH = 100, 300
RIVAL_NATS, MOST_RIVALS, MOST_SIMPLER = 4.6, 3, 2
FINEST_ERROR = 1e-8  # Of a state's spread, for the last fit's integration.
LATE = "The time limit ended the search; more time may find a better system."


class Found(NamedTuple):
    system: System
    shot: Shot  # The fit to the rows, for the report.


@np.errstate(all="ignore")
def find_system(
    series: Series, given: GivenForm, start: Mapping[str, float], searcher: Searcher
) -> Found:
    form = system_form(given, series.names)
    if unknown := [word for word in start if word not in form.constants]:
        listed = ", ".join(form.constants) or "none"
        raise ValueError(f"The start names {unknown[0]}, but the form's constants are {listed}.")
    if not all(map(math.isfinite, start.values())):
        raise ValueError(f"The start must be finite numbers, not {dict(start)}.")
    share = SEARCH_ROWS // len(np.unique(series.runs))  # Runs from many starts show the most.
    few = series.thinned(SEARCH_ROWS, min(max(share, SHORTEST_STRETCH), LONGEST_STRETCH))
    contest, more = Contest(few, form, start, searcher), series.thinned(FINAL_ROWS, FINAL_ROWS // 6)
    best, *others = contest.run(None if few is series else more)
    notes = [*series.notes, *[LATE] * (bool(form.holes) and searcher.is_late)]
    named = best.candidate.named({*series.names.symbols})  # Signs may have turned in the fit.
    shot = Shot(named.rates(form), named.constants, best.shot.windows, best.shot.path, 3)
    shot = shot if more is series else on_more_rows(shot, series)
    if (used := len(shot.windows.series.times)) < len(series.times):
        notes.append(f"The constants were fitted to {used:,} of the {len(series.times):,} rows.")
    shot, floors = reweighted(with_finer_steps(shot, FINEST_ERROR))
    shot, snapped = with_ones_snapped(shot, form)
    alternatives = tuple(_alternatives(contest, best, others))
    if more is not series and alternatives:
        notes.append(f"The alternatives were judged on {len(more.times):,} of the rows.")
    system = _system(shot, floors, snapped, alternatives)
    if system.verdict == "none" and given is None:
        tried = OtherSystem("richer", system.rates, system.r2)
        still = [number(0)] * len(system.rates)
        shot = Shot(still, {}, shot.windows.whole, shot.windows.series.filled())
        system = _system(shot, np.full(len(still), np.inf), [], (tried,) * bool(system.constants))
        system = replace(system, verdict="none", notes=())
    return Found(replace(system, rows=len(series.times)).noted(*notes), shot)


def _system(
    shot: Shot, floors: Matrix, snapped: list[Constant], alternatives: tuple[OtherSystem, ...]
) -> System:
    windows, series = shot.windows, shot.windows.series
    constants, root = constants_of(shot)
    verdict, notes = judge(shot)
    noises = [
        Noise("relative", scale, floor) if floor < np.inf else Noise("absolute", scale)
        for scale, floor in zip(deviations(shot).tolist(), floors.tolist(), strict=True)
    ]
    figures = np.nanmin(series.values, 0), np.nanmax(series.values, 0), *forecast_errors(shot)
    is_aside = ((windows.row_weights == 0) & np.isfinite(series.values)).any(axis=1)
    if any(each.kind == "rival" for each in alternatives):
        notes.append("These rows cannot tell the rivals apart. A run from another start may.")
    return System(
        series.names,
        shot.rates,
        (*constants, *snapped),
        root,
        verdict,
        tuple(
            State(own, *rest)
            for own, rest in zip(noises, np.transpose(figures).tolist(), strict=True)
        ),
        alternatives,
        tuple(notes),
        len(series.times),
        len(np.unique(series.runs)),
        len(windows.rows),
        tuple(sorted(series.lines[is_aside].tolist())),
        series.clock,
        series.units,
    )


def _alternatives(contest: Contest, best: Entry, others: list[Entry]) -> Iterator[OtherSystem]:
    """The rivals; the best of fewer constants; and the best that adds to it."""
    room, fewest = (
        {"rival": MOST_RIVALS, "simpler": MOST_SIMPLER, "richer": 1},
        len(best.shot.values),
    )
    seen = {best.candidate.key}
    for entry in others:
        key, count = entry.candidate.key, len(entry.shot.values)
        is_wider = all(set(a) <= set(b) for a, b in zip(best.candidate.key, key, strict=True))
        is_near = contest.length(entry) < contest.length(best) + RIVAL_NATS
        kind = "richer" if is_wider else "rival" if is_near else "simpler" * (count < fewest)
        if key not in seen and room.get(kind) and stays_bounded(entry.shot):
            shot = refitted(entry.shot, entry.shot.windows)
            rates = tuple(rate.at(shot.constants) for rate in shot.rates)
            if (r2 := float(forecast_errors(shot)[0].mean())) > 0 or kind != "simpler":
                yield OtherSystem(kind, rates, r2)
            room[kind], fewest = room[kind] - 1, count if kind == "simpler" else fewest
            seen.add(key)
