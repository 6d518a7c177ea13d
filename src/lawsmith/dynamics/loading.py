"""Read a saved system. That parses its formulas, and runs nothing."""

from dataclasses import replace
from typing import Any

import numpy as np

from lawsmith.dynamics.names import Delay, Names, check_names
from lawsmith.dynamics.saving import equation_texts
from lawsmith.dynamics.system import OtherSystem, State, System
from lawsmith.expression.formula import Formula
from lawsmith.expression.text import portable_text
from lawsmith.law.loading import (
    read_chance,
    read_clock,
    read_compared,
    read_constant,
    read_count,
    read_derived,
    read_finite,
    read_formula,
    read_noise,
    read_number,
    read_verdict,
)
from lawsmith.quantities.times import DAY


def from_dict(stored: dict[str, Any]) -> System:
    stored = _migrated(stored)
    constants = tuple(map(read_constant, stored["constants"]))
    free = [constant.name for constant in constants if constant.snapped_to is None]
    names, labels = _names(stored, free), tuple(map(str, stored["run_labels"]))

    def rates(texts: dict[str, str]) -> tuple[Formula, ...]:
        return tuple(read_formula(texts[s], [*names.symbols, *free]) for s in names.solved)

    system = System(
        names,
        rates(stored["forms"]),
        constants,
        np.array(stored["covariance_root"], float).reshape(len(free), len(free)),
        read_verdict(stored["verdict"]),
        tuple(map(_state, stored["states"].values())),
        tuple(
            OtherSystem(
                str(own["kind"]),
                rates(own["equations"]),
                read_number(own["r2"]),
                read_count({"number": place} | own, "number"),
                read_chance(own.get("probability")),
            )
            for place, own in enumerate(stored["alternatives"], 1)
        ),
        tuple(map(str, stored["notes"])),
        read_count(stored, "rows", 1),
        read_count(stored, "runs", 1),
        read_count(stored, "stretches", 1),
        outliers=tuple(read_count({"outliers": line}, "outliers") for line in stored["outliers"]),
        clock=read_clock(stored["clock"]),
        units={name: str(unit) for name, unit in stored["units"].items()},
        run_labels=labels,
        subjects={
            str(w): np.array(own, float).reshape(len(labels))
            for w, own in stored["subjects"].items()
        },
        degrees=stored["degrees_of_freedom"] and read_count(stored, "degrees_of_freedom", 1),
        probability=read_chance(stored["probability"]),
        derived=tuple(map(read_derived, stored["derived"])),
        comparison=tuple(map(read_compared, stored["comparison"] or ())),
    )
    if any(len(own) != len(labels) for own in system.by_group.values()):
        raise ValueError("its constants and its runs disagree")
    is_same = stored["equations"] == equation_texts(system)
    if not is_same and _numbers(system.rates) != _numbers(rates(stored["equations"])):
        raise ValueError("its equations and their forms disagree, as if one had been edited")
    return system


def _migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """Version 1 kept no units, and had all dates in UTC. Version 2 had only plain systems."""
    if stored["format_version"] == 1:
        if clock := stored["clock"]:
            is_dated = not 0 <= clock["origin"] < DAY
            clock = clock | {"is_dated": is_dated, "zone": "UTC", "written": None}
        stored = stored | {"clock": clock, "units": {}}
    if stored["format_version"] < 3:
        stored = stored | dict.fromkeys(
            ("hidden", "observed", "delays", "run_labels", "derived"), ()
        )
        stored |= dict.fromkeys(("start_time", "map_step", "probability", "comparison"))
        stored |= {"starts": {}, "subjects": {}, "degrees_of_freedom": None}
    return stored


def _names(stored: dict[str, Any], constants: list[str]) -> Names:
    states, inputs, hidden, observed = (
        tuple(map(str, stored[key])) for key in ("states", "inputs", "hidden", "observed")
    )
    step, start, by = stored["map_step"], stored["start_time"], stored["by"] and str(stored["by"])
    delays = (
        Delay(inputs[inputs.index(own["input"])], read_formula(own["amount"], constants))
        for own in stored["delays"]
    )
    names = Names(
        str(stored["time"]), states, inputs, read_count(stored, "order"), by, step is not None,
        read_finite(step or 1.0), hidden, observed, tuple(delays),
        start_time=None if start is None else read_finite(start),
    )  # fmt: skip
    check_names(names)
    known, starts = [*names.symbols[len(names.carried) :], *constants], stored["starts"]
    if not set(starts) <= set(names.moving):
        raise ValueError("it has a start of no state")
    return replace(names, starts={state: read_formula(starts[state], known) for state in starts})


def _numbers(rates: tuple[Formula, ...]) -> list[list[str]]:
    """And names, whatever the brackets and signs around them."""
    return [sorted(portable_text(node) for node in r.walk() if not node.parts) for r in rates]


def _state(stored: dict[str, Any]) -> State:
    ends = read_finite(stored["low"]), read_finite(stored["high"])
    return State(
        read_noise(stored["noise"]), *ends, read_number(stored["r2"]), read_number(stored["rmse"])
    )
