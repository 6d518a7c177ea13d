"""From a series to a `System`: select on some of its rows, then fit and judge on all."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix
from lawsmith.discovery.posterior import Posterior
from lawsmith.dynamics.constants import constants_of, with_ones_snapped
from lawsmith.dynamics.ranking import Entry
from lawsmith.dynamics.refinement import (
    on_more_rows,
    refitted,
    reweighted,
    stays_bounded,
    with_finer_steps,
)
from lawsmith.dynamics.selection import SystemSearch
from lawsmith.dynamics.series import Series
from lawsmith.dynamics.shooting import Shot
from lawsmith.dynamics.system import OtherSystem, State, System
from lawsmith.dynamics.verdict import PathEvidence, deviations, forecast_errors
from lawsmith.expression.formula import number
from lawsmith.inference.constants import Constant
from lawsmith.inference.probabilities import plain_score
from lawsmith.inference.verdict import judge
from lawsmith.law.others import PICKED, kind_beside, require_alternative
from lawsmith.law.scatter import Noise
from lawsmith.models.model import Model
from lawsmith.search.searcher import Searcher

SEARCH_ROWS, FINAL_ROWS = 900, 6000  # For all candidates; for the finalists.
SHORTEST_STRETCH, LONGEST_STRETCH = 100, 300
FINEST_ERROR = 1e-8  # Of a state's spread, for the last fit's integration.
LATE = "The time limit ended the search; more time may find a better system."


class Found(NamedTuple):
    system: System
    shot: Shot  # The fit to the rows, for the report.


@np.errstate(all="ignore")
def discover_system(series: Series, model: Model, searcher: Searcher, pick: int = 0) -> Found:
    """With `pick`, the alternative of that number is the system."""
    share = SEARCH_ROWS // len(np.unique(series.runs))  # Runs from many starts show the most.
    few = series.thinned(SEARCH_ROWS, min(max(share, SHORTEST_STRETCH), LONGEST_STRETCH))
    search, more = SystemSearch(few, model, searcher), series.thinned(FINAL_ROWS, FINAL_ROWS // 6)
    best, *others = search.run(None if few is series else more)
    notes = [*series.notes, *[LATE] * (bool(model.holes) and searcher.is_late)]
    listed = _alternatives(search, best, others)
    if more is not series and listed:
        notes.append(f"The alternatives were judged on {len(more.times):,} of the rows.")

    def fitted(entry: Entry, others: Iterable[OtherSystem]) -> Found:
        named = entry.candidate.named({*series.names.symbols})  # Signs may have turned in the fit.
        own = named.rates(model), named.constants, entry.shot.windows, entry.shot.path
        shot = Shot(*own, 3, bounds=model.bounds)
        shot = shot if more is series else on_more_rows(shot, series)
        shot, floors = reweighted(with_finer_steps(shot, FINEST_ERROR))
        shot, snapped = with_ones_snapped(shot, model)
        return Found(_system(shot, floors, snapped, tuple(others)), shot)

    system, shot = fitted(best, listed)
    if system.verdict == "none" and model.is_open:
        listed = (
            {OtherSystem("richer", system.rates, system.r2, 1): best} if system.constants else {}
        )
        still = [number(0)] * len(system.rates)
        shot = Shot(still, {}, shot.windows.whole, shot.windows.series.filled())
        system = _system(shot, np.full(len(still), np.inf), [], tuple(listed))
        system = replace(system, verdict="none", notes=())
    require_alternative(pick, len(listed))
    if pick:
        own, every = [*listed][pick - 1], [OtherSystem("rival", system.rates, system.r2), *listed]
        seen = (replace(o, kind=kind_beside(o, own)) for o in every if o is not own)
        system, shot = fitted(listed[own], seen)
        notes.append(PICKED.format(pick))
    if (used := len(shot.windows.series.times)) < len(series.times):
        notes.append(f"The constants were fitted to {used:,} of the {len(series.times):,} rows.")
    return Found(replace(system, rows=len(series.times)).noted(*notes), shot)


def _system(
    shot: Shot, floors: Matrix, snapped: list[Constant], alternatives: tuple[OtherSystem, ...]
) -> System:
    windows, series = shot.windows, shot.windows.series
    constants, root = constants_of(shot)
    verdict, notes = judge(PathEvidence(shot))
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


def _alternatives(
    search: SystemSearch, best: Entry, others: list[Entry]
) -> dict[OtherSystem, Entry]:
    """Numbered from the smallest."""
    bounded = (e for e in others if e.candidate.key != best.candidate.key and stays_bounded(e.shot))
    found = []
    forms = [*map(search.scores, (best, *bounded))]
    posterior = Posterior(
        forms,
        lambda own: plain_score(own.length),
        lambda _: True,
        lambda own: len(own.entry.shot.values),
    )
    for kind, own, _ in posterior.standing(forms[0], 1.0, 1, 3).others:
        shot = refitted(own.entry.shot, own.entry.shot.windows)
        rates = tuple(rate.at(shot.constants) for rate in shot.rates)
        if (r2 := float(forecast_errors(shot)[0].mean())) > 0 or kind != "simpler":
            found.append((OtherSystem(kind, rates, r2), own.entry))
    found.sort(key=lambda pair: pair[0].complexity)
    return {replace(other, number=k): entry for k, (other, entry) in enumerate(found, 1)}
