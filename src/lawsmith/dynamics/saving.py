"""A system as JSON."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from lawsmith.law.saving import plain
from lawsmith.notes import unquoted

if TYPE_CHECKING:
    from lawsmith.dynamics.system import System

FORMAT, FORMAT_VERSION = "lawsmith-system", 2


def to_dict(system: System) -> dict[str, Any]:
    names = system.names

    def by_state(parts: Any) -> dict[str, Any]:
        return dict(zip(names.states, parts, strict=True))

    def state(own: Any) -> dict[str, Any]:
        noise = {key: getattr(own.noise, key) for key in ("kind", "scale", "floor")}
        return asdict(own) | {"noise": noise}

    return plain(
        {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "equations": by_state(system.rates),
            "order": names.order,
            "verdict": system.verdict,
            "r2": system.r2,
            "complexity": system.complexity,
            "constants": [
                {key: getattr(own, key) for key in ("name", "value", "stderr", "snapped_to")}
                | ({"bound": own.bound, "interval": own.interval} if own.bound else {})
                for own in system.constants
            ],
            "alternatives": [
                {
                    "number": own.number,
                    "kind": own.kind,
                    "equations": by_state(own.rates),
                    "r2": own.r2,
                }
                for own in system.alternatives
            ],
            "notes": unquoted(system.notes),
            "states": by_state(map(state, system.states)),
            "time": names.time,
            "clock": system.clock and system.clock._asdict(),
            "units": dict(system.units),
            "inputs": names.inputs,
            "by": names.by,
            "symbols": dict(zip(names.variables, names.symbols, strict=True)),
            "rows": system.rows,
            "runs": system.runs,
            "stretches": system.stretches,
            "outliers": system.outliers,
            "forms": by_state(system.forms),
            "covariance_root": system.covariance_root.tolist(),
        }
    )
