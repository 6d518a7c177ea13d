"""Read a saved system. That parses its formulas, and runs nothing."""

from typing import Any

import numpy as np

from lawsmith.dynamics.series import Names, check_names
from lawsmith.dynamics.system import OtherSystem, State, System
from lawsmith.dynamics.times import UNITS, Clock
from lawsmith.expression.formula import Formula
from lawsmith.expression.text import portable_text
from lawsmith.law.loading import (
    read_constant,
    read_count,
    read_finite,
    read_formula,
    read_noise,
    read_number,
    read_verdict,
)


def from_dict(stored: dict[str, Any]) -> System:
    columns = tuple(stored["states"]), tuple(map(str, stored["inputs"]))
    by, clock = stored["by"] and str(stored["by"]), stored["clock"]
    check_names(names := Names(str(stored["time"]), *columns, read_count(stored, "order"), by))
    constants = tuple(map(read_constant, stored["constants"]))
    free = [constant.name for constant in constants if constant.snapped_to is None]
    if clock and clock["unit"] not in UNITS:
        raise ValueError(f"{clock['unit']!r} is not a unit of time")

    def rates(texts: dict[str, str], *more: str) -> tuple[Formula, ...]:
        return tuple(read_formula(texts[s], [*names.symbols, *more]) for s in names.states)

    system = System(
        names,
        rates(stored["forms"], *free),
        constants,
        np.array(stored["covariance_root"], float).reshape(len(free), len(free)),
        read_verdict(stored["verdict"]),
        tuple(map(_state, stored["states"].values())),
        tuple(
            OtherSystem(str(own["kind"]), rates(own["equations"]), read_number(own["r2"]))
            for own in stored["alternatives"]
        ),
        tuple(map(str, stored["notes"])),
        read_count(stored, "rows", 1),
        read_count(stored, "runs", 1),
        read_count(stored, "stretches", 1),
        outliers=tuple(read_count({"outliers": line}, "outliers") for line in stored["outliers"]),
        clock=clock and Clock(clock["unit"], read_finite(clock["origin"])),
    )
    if _numbers(system.rates) != _numbers(rates(stored["equations"])):
        raise ValueError("its equations and their forms disagree, as if one had been edited")
    return system


def _numbers(rates: tuple[Formula, ...]) -> list[list[str]]:
    """And names, whatever the brackets and signs around them."""
    return [sorted(portable_text(node) for node in r.walk() if not node.parts) for r in rates]


def _state(stored: dict[str, Any]) -> State:
    ends = read_finite(stored["low"]), read_finite(stored["high"])
    return State(
        read_noise(stored["noise"]), *ends, read_number(stored["r2"]), read_number(stored["rmse"])
    )
