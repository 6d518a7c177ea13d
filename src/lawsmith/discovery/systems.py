"""From a series, and what is known of its system, to a `System`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from lawsmith.discovery.comparing import SEARCHED
from lawsmith.discovery.met_systems import SystemChoice
from lawsmith.discovery.system_choices import chosen_system
from lawsmith.dynamics.analysis import Finished, analysed, finished
from lawsmith.dynamics.comparison import compared
from lawsmith.dynamics.forms import GivenForm, forms_in, system_model
from lawsmith.dynamics.names import typical
from lawsmith.dynamics.refinement import refitted
from lawsmith.dynamics.resuming import candidates_in, state_for, with_candidates
from lawsmith.dynamics.runs import MOST_RUNS, Option
from lawsmith.dynamics.series import NO_LINE, Series, with_names
from lawsmith.dynamics.shooting import Shot
from lawsmith.dynamics.system import OtherSystem, System
from lawsmith.dynamics.verdict import forecast_errors
from lawsmith.dynamics.windows import Windows
from lawsmith.expression.formula import name, number
from lawsmith.law.description import SURE
from lawsmith.law.others import PICKED, kind_beside, require_alternative
from lawsmith.models.model import Model, parameters_of
from lawsmith.search.searcher import Searcher
from lawsmith.search.state import State

LATE = "The time limit ended the search; more time may find a better system."
RIVALS = "These rows cannot tell the rivals apart. A run from another start may."
HIDDEN = (
    "No plain system of the columns alone followed the rows, so it has a hidden state. Other "
    "hidden states may do as well."
)


@dataclass(frozen=True)
class SystemKnowledge:
    form: GivenForm = None  # Several are compared.
    start: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict)
    varies: Sequence[str] | None = None  # None lets the rows decide.
    has_subjects: bool = False  # Whether the runs are sampled individuals.
    derive: Sequence[str] = ()
    profile: bool = False

    def models(self, series: Series) -> dict[str, tuple[Series, Model]]:
        """By their texts. What is said of a constant holds in each form that has it."""
        if (self.varies or self.has_subjects) and not 1 < series.run_count <= MOST_RUNS:
            raise ValueError(
                f"Constants can differ between 2 to {MOST_RUNS} runs or subjects, not "
                f"{series.run_count:,}."
            )
        forms, found, plain = forms_in(self.form, series.names), {}, series.names
        states = [word for word in self.varies or () if word in (*plain.states, *plain.symbols)]
        words = {
            text: system_model(own, plain, varies=states)[1].constants
            for text, own in forms.items()
        }
        every = [*dict.fromkeys(word for own in words.values() for word in own)]
        parameters_of(every, self.start, self.bounds)
        for text, equations in forms.items():
            others = {*every} - {*words[text]}
            start = {word: own for word, own in self.start.items() if word not in others}
            bounds = {word: own for word, own in self.bounds.items() if word not in others}
            varies = [word for word in self.varies or () if word not in others]
            names, model = system_model(equations, plain, start, bounds, varies)
            if names.hidden and series.run_count > MOST_RUNS:
                raise ValueError(f"With hidden states there may be {MOST_RUNS} runs at most.")
            found[text] = with_names(series, names), model
        if sum(bool(model.holes) for _, model in found.values()) > 1:
            raise ValueError("Only one of the forms may have a ? to search for.")
        return found


class Found(NamedTuple):
    system: System
    shot: Shot  # The fit to the rows, for the report.


@np.errstate(all="ignore")
def discover_system(
    series: Series,
    knowledge: SystemKnowledge,
    searcher: Searcher,
    pick: int = 0,
    state: State | None = None,
    keep: Callable[[State], None] = lambda _: None,
) -> Found:
    """With `pick`, the alternative of that number is the system. A search goes on from `state`."""
    models, choices = knowledge.models(series), list[SystemChoice]()
    for own, model in models.values():
        saved = state_for(own, model, searcher, state if model.holes else None)
        seeded = replace(searcher, seed=(saved.seed + len(saved.turns)) % 2**32)
        choices.append(
            chosen_system(own, model, seeded, knowledge.varies, candidates_in(saved, model))
        )
        if model.holes:
            keep(with_candidates(saved, choices[-1].candidates))
    fits = [finished(choice.best, series) for choice in choices]
    searched, best, table = [bool(model.holes) for _, model in models.values()], 0, None
    if fits[1:]:
        shots, table = compared([*models], [own.shot for own in fits], searched)
        best = int(np.argmin([own.aicc for own in table]))
        fits[best] = fits[best]._replace(shot=shots[best])
    system, shot = _described(choices[best], fits[best], *[*models.values()][best], knowledge, pick)
    notes = [*series.notes, *[LATE] * (any(searched) and searcher.is_late)]
    notes += [SEARCHED] * (any(searched) and bool(table)) + [PICKED.format(pick)] * bool(pick)
    if (used := int(np.sum(shot.windows.series.lines != NO_LINE))) < len(series.times):
        notes.append(f"The constants were fitted to {used:,} of the {len(series.times):,} rows.")
    system = replace(system, rows=len(series.times), comparison=tuple(table or ())).noted(*notes)
    return Found(system.with_derived(knowledge.derive), shot)


def _described(
    choice: SystemChoice,
    fit: Finished,
    series: Series,
    model: Model,
    knowledge: SystemKnowledge,
    pick: int,
) -> Found:
    system, shot = analysed(fit, knowledge.has_subjects, knowledge.profile)
    factor = choice.standing.factor(system.verdict)
    listed, chance = _alternatives(choice, factor), choice.standing.probability
    if system.verdict == "none" and model.is_open:
        has_rates = system.constants and system.names == series.names and not system.by_group
        listed = (
            {OtherSystem("richer", system.rates, system.r2, 1): choice.best} if has_rates else {}
        )
        (system, shot), chance = (
            _standing_still(shot.windows.series._replace(names=series.names, lags=())),
            None,
        )
    require_alternative(pick, len(listed))
    system = replace(system, alternatives=tuple(listed), probability=chance and factor * chance)
    if pick:
        own = [*listed][pick - 1]
        every = [OtherSystem("rival", system.rates, system.r2, 0, system.probability), *listed]
        seen = tuple(replace(o, kind=kind_beside(o, own)) for o in every if o is not own)
        system, shot = analysed(
            finished(listed[own], series), knowledge.has_subjects, knowledge.profile
        )
        system = replace(system, alternatives=seen, probability=own.probability)
    notes = [RIVALS] * bool(system.rivals and (system.probability or 0) < SURE) + [HIDDEN] * (
        system.names.hidden != series.names.hidden
    )
    if listed and len(judged := choice.best.shot.windows.series.times) < len(series.times):
        notes.append(f"The alternatives were judged on {len(judged):,} of the rows.")
    return Found(system.noted(*notes), shot)


def _standing_still(series: Series) -> Found:
    names = series.names
    still = [name(names.symbol(state)) if names.is_map else number(0) for state in names.solved]
    windows = Windows(series, np.ones(series.values.shape), len(series.times), np.inf)
    shot = Shot(
        still,
        dict.fromkeys((w for own in names.starts.values() for w in own.names), 1.0),
        windows,
        series.filled(),
    )
    system, shot = analysed(
        Finished(shot, np.full(len(names.states), np.inf), [], ()), False, False
    )
    return Found(replace(system, verdict="none", notes=()), shot)


def _alternatives(choice: SystemChoice, factor: float) -> dict[OtherSystem, Option]:
    """The rivals from the likeliest, and then the others from the smallest."""
    found = []
    for kind, option, chance in choice.standing.others:
        shot = refitted(option.shot, option.shot.windows)
        rates = tuple(rate.at(typical(shot.constants)) for rate in shot.rates)
        if (r2 := float(forecast_errors(shot)[0].mean())) > 0 or kind != "simpler":
            found.append((OtherSystem(kind, rates, r2, 0, factor * chance), option))
    found.sort(
        key=lambda own: -(own[0].probability or 0) if own[0].kind == "rival" else own[0].complexity
    )
    return {replace(other, number=k): option for k, (other, option) in enumerate(found, 1)}
