"""Read a saved system. That parses its formulas, and runs nothing."""

from typing import Any

import numpy as np

from lawsmith.dynamics.series import Names, check_names
from lawsmith.dynamics.system import OtherSystem, State, System
from lawsmith.expression.formula import Formula
from lawsmith.expression.text import portable_text
from lawsmith.law.loading import (
    read_clock,
    read_constant,
    read_count,
    read_finite,
    read_formula,
    read_noise,
    read_number,
    read_verdict,
)
from lawsmith.quantities.times import DAY


def from_dict(stored: dict[str, Any]) -> System:
    if stored["format_version"] == 1:
        stored = _migrated(stored)
    columns = tuple(stored["states"]), tuple(map(str, stored["inputs"]))
    by = stored["by"] and str(stored["by"])
    check_names(names := Names(str(stored["time"]), *columns, read_count(stored, "order"), by))
    constants = tuple(map(read_constant, stored["constants"]))
    free = [constant.name for constant in constants if constant.snapped_to is None]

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
            OtherSystem(
                str(own["kind"]),
                rates(own["equations"]),
                read_number(own["r2"]),
                read_count({"number": place} | own, "number"),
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
    )
    if _numbers(system.rates) != _numbers(rates(stored["equations"])):
        raise ValueError("its equations and their forms disagree, as if one had been edited")
    return system


def _migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """Version 1 kept no units, and had all dates in UTC."""
    if clock := stored["clock"]:
        clock = clock | {"is_dated": not 0 <= clock["origin"] < DAY, "zone": "UTC", "written": None}
    return stored | {"clock": clock, "units": {}}


def _numbers(rates: tuple[Formula, ...]) -> list[list[str]]:
    """And names, whatever the brackets and signs around them."""
    return [sorted(portable_text(node) for node in r.walk() if not node.parts) for r in rates]


def _state(stored: dict[str, Any]) -> State:
    ends = read_finite(stored["low"]), read_finite(stored["high"])
    return State(
        read_noise(stored["noise"]), *ends, read_number(stored["r2"]), read_number(stored["rmse"])
    )
