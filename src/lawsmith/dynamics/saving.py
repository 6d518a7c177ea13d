"""A system as JSON."""

from __future__ import annotations

import re
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from lawsmith.dynamics.reactions import as_reactions
from lawsmith.expression.text import portable_text
from lawsmith.law.saving import constant_fields, plain
from lawsmith.notes import unquoted

if TYPE_CHECKING:
    from lawsmith.dynamics.system import System

FORMAT, FORMAT_VERSION = "lawsmith-system", 3


def to_dict(system: System) -> dict[str, Any]:
    names = system.names

    def by_state(parts: Any) -> dict[str, Any]:
        return dict(zip(names.solved, parts, strict=True))

    def state(own: Any) -> dict[str, Any]:
        noise = {key: getattr(own.noise, key) for key in ("kind", "scale", "floor")}
        return asdict(own) | {"noise": noise}

    return plain(
        {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "equations": equation_texts(system),
            "order": names.order,
            "verdict": system.verdict,
            "probability": system.probability,
            "r2": system.r2,
            "complexity": system.complexity,
            "constants": [*map(constant_fields, system.constants)],
            "derived": [vars(each) for each in system.derived],
            "comparison": [vars(each) for each in system.comparison] or None,
            "reactions": [
                {"reaction": text, "rate": rate} for text, rate in as_reactions(system.forms, names)
            ],
            "alternatives": [
                {
                    "number": own.number,
                    "kind": own.kind,
                    "equations": by_state(own.rates),
                    "r2": own.r2,
                    "probability": own.probability,
                }
                for own in system.alternatives
            ],
            "notes": unquoted(system.notes),
            "states": dict(zip(names.states, map(state, system.states), strict=True)),
            "hidden": names.hidden,
            "observed": names.observed,
            "starts": dict(names.starts),
            "start_time": names.start_time,
            "delays": [own._asdict() for own in names.delays],
            "map_step": names.step if names.is_map else None,
            "time": names.time,
            "clock": system.clock and system.clock._asdict(),
            "units": dict(system.units),
            "inputs": names.inputs,
            "by": names.by,
            "run_labels": system.run_labels,
            "subjects": {word: own.tolist() for word, own in system.subjects.items()},
            "symbols": dict(zip(names.variables, names.symbols, strict=True)),
            "rows": system.rows,
            "runs": system.runs,
            "stretches": system.stretches,
            "outliers": system.outliers,
            "forms": by_state(system.forms),
            "covariance_root": system.covariance_root.tolist(),
            "degrees_of_freedom": system.freedom,
        }
    )


def equation_texts(system: System) -> dict[str, str]:
    """With each delayed input written out, as in u(t - 12.0)."""
    names, earlier = system.names, {}
    for own in names.delays:
        amount = portable_text(lag := own.amount.at(system.free))
        amount = f"({amount})" if lag.parts else amount
        earlier[names.symbol(str(own))] = f"{names.symbol(own.input)}(t - {amount})"
    texts = (
        re.sub(r"\w+", lambda w: earlier.get(w[0], w[0]), portable_text(own))
        for own in system.rates
    )
    return dict(zip(names.solved, texts, strict=True))
