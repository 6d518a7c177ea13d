"""From a series to a `System`: select on some of its rows, then fit and judge on all."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix
from lawsmith.dynamics.forms import GivenForm, SystemForm, system_form
from lawsmith.dynamics.judging import deviations, forecast_errors, judge, patterns
from lawsmith.dynamics.selection import Contest
from lawsmith.dynamics.series import Series
from lawsmith.dynamics.settling import (
    correlations,
    on_more_rows,
    refitted,
    reweighted,
    stays_bounded,
    with_finer_steps,
)
from lawsmith.dynamics.shooting import EXACT_ERROR, Shot
from lawsmith.dynamics.standings import Entry
from lawsmith.dynamics.system import OtherSystem, State, System
from lawsmith.expression.formula import UNITY, Formula, negated, number, quotient, without_sign
from lawsmith.expression.text import short_text
from lawsmith.inference.constants import Constant
from lawsmith.inference.curve import inverse_root
from lawsmith.inference.searcher import Searcher
from lawsmith.law.scatter import Noise

SEARCH_ROWS, FINAL_ROWS = 900, 6000  # For all candidates; for the finalists.
SHORTEST_STRETCH, LONGEST_STRETCH = 100, 300
RIVAL_NATS, MOST_RIVALS, MOST_SIMPLER = 4.6, 3, 2
SNAP_ERRORS, SNAP_DISTANCE = 2.5, 0.05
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
    shot, snapped = _snapped(shot, form)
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
    constants, root = _constants(shot)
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
    )


def _constants(shot: Shot) -> tuple[list[Constant], Matrix]:
    """And the root of their covariance. Errors that come in runs count as fewer."""
    if not len(shot.values):
        return [], np.zeros((0, 0))
    alike = np.maximum(correlations(shot), 0) * (patterns(shot) | (shot.losses < EXACT_ERROR**2))
    information = shot.information(deviations(shot) * np.sqrt((1 + alike) / (1 - alike)))
    sizes = np.sqrt(np.abs(information.diagonal())) + 1e-150
    seen, axes = np.linalg.eigh(information / np.outer(sizes, sizes))
    # Finite differences cannot see a direction that is weaker than this.
    root, unfixed = inverse_root(np.sqrt(seen * (seen > 1e-11))[:, None] * axes.T * sizes)
    errors = np.where(unfixed, np.inf, np.hypot.reduce(root, axis=1)).tolist()
    return [Constant(*c, e) for c, e in zip(shot.constants.items(), errors, strict=True)], root


def _snapped(shot: Shot, form: SystemForm) -> tuple[Shot, list[Constant]]:
    """A found coefficient that cannot be told from ±1 goes, as in x' = y."""
    snapped = []
    for word in [word for word in shot.constants if word not in form.constants]:
        own = next(each for each in _constants(shot)[0] if each.name == word)
        sign = 1 if own.value > 0 else -1
        if not abs(own.value - sign) < min(SNAP_ERRORS * own.stderr + 1e-7, SNAP_DISTANCE):
            continue
        if own.stderr > SNAP_DISTANCE:
            continue
        rates = [_at_one(rate, word, sign) for rate in shot.rates]
        others = {key: value for key, value in shot.constants.items() if key != word}
        trial = Shot(rates, others, shot.windows, shot.path, 15, tolerance=0.002)
        if trial.nats < shot.nats + RIVAL_NATS:
            snapped.append(replace(own, name=_place_of(word, shot), snapped_to=str(sign)))
            shot = trial
    return _renumbered(shot, form), snapped


def _at_one(rate: Formula, word: str, sign: int) -> Formula:
    def changed(node: Formula) -> Formula | None:
        if node.kind != "product":
            return number(sign) if node.kind == "name" and node.value == word else None
        first, *others = (part.mapped(changed) for part in node.parts)
        if (without_sign(first) or first) != UNITY or others[0].kind == "over":
            return quotient([first, *others])
        return quotient(others if first == UNITY else [negated(others[0]), *others[1:]])

    return rate.mapped(changed)


def _place_of(word: str, shot: Shot) -> str:
    names = shot.windows.series.names
    state, rate = next(
        (s, r) for s, r in zip(names.symbols, shot.rates, strict=False) if word in r.names
    )
    term = next(t for t in (rate.parts if rate.kind == "sum" else (rate,)) if word in t.names)
    bare = _at_one(without_sign(term) or term, word, 1).at(shot.constants)
    return (
        f"{'coefficient' if bare.names else 'term'} of {short_text(bare)} in {state}"
        + "'" * names.order
    )


def _renumbered(shot: Shot, form: SystemForm) -> Shot:
    """So that snapping leaves no gap in c1, c2, …"""
    taken = {*form.constants, *shot.windows.series.names.symbols}
    fresh = (word for k in range(1, 10**6) if (word := f"c{k}") not in taken)
    words = {word: word if word in taken else next(fresh) for word in shot.constants}
    rates = [
        rate.substituted({a: Formula("name", (), b) for a, b in words.items()})
        for rate in shot.rates
    ]
    constants = {words[word]: value for word, value in shot.constants.items()}
    return Shot(rates, constants, shot.windows, shot.path, 5, tolerance=0.002)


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
