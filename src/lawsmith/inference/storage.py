"""A law as JSON. Reading one parses its formulas, and runs nothing."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import sympy

from lawsmith.equation.names import is_plain
from lawsmith.equation.parse import parse
from lawsmith.equation.symbolic import complexity, to_portable_text
from lawsmith.inference.constants import Constant
from lawsmith.inference.law import Alternative, Column, Law, Noise, Surrogate
from lawsmith.inference.verdict import MEANINGS
from lawsmith.writing import write_new

FORMAT, FORMAT_VERSION = "lawsmith-model", 1
MAX_BYTES = 10_000_000


def to_dict(law: Law) -> dict[str, Any]:
    fields = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "equation": law.equation,
        "verdict": law.verdict,
        "r2": law.r2,
        "rmse": law.rmse,
        "complexity": complexity(law.equation),
        "constants": [asdict(constant) for constant in law.constants],
        "alternatives": [vars(alternative) for alternative in law.alternatives],
        "notes": law.notes,
        "noise": asdict(law.noise),
        "rows": law.rows,
        "target": asdict(law.target),
        "features": [asdict(column) for column in law.features],
        "left": law.left,
        "form": law.form,
        "covariance_root": law.covariance_root.tolist(),
        "surrogate": law.surrogate and vars(law.surrogate),
    }
    return _plain(fields)


def to_json(law: Law) -> str:
    return json.dumps(to_dict(law), indent=2, allow_nan=False) + "\n"


def save(law: Law, path: Path, overwrite: bool) -> None:
    write_new({path: to_json(law)}, overwrite, "Pass overwrite=True to replace it.")


def load(path: str | Path) -> Law:
    """Read a model that `lawsmith fit --out` or `Law.save` wrote; or the folder that holds it."""
    file = Path(path) / "model.json" if Path(path).is_dir() else Path(path)
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(f"{file} is not a Lawsmith model: it has over {MAX_BYTES:,} bytes.")
    try:
        stored = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{file} is not a Lawsmith model, which is JSON: {error}.") from None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise ValueError(f"{file} is not a Lawsmith model. `lawsmith fit --out` writes one.")
    if (version := stored.get("format_version")) != FORMAT_VERSION:
        raise ValueError(
            f"{file} has format version {version}; this Lawsmith reads {FORMAT_VERSION}. "
            "Upgrade Lawsmith."
        )
    try:
        return _from_dict(stored)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(f"{file} is damaged: {reason}.") from None


def _from_dict(stored: dict[str, Any]) -> Law:
    target, *features = map(_column, [stored["target"], *stored["features"]])
    constants = tuple(
        Constant(str(c["name"]), float(c["value"]), _number(c["stderr"], math.inf), c["snapped_to"])
        for c in stored["constants"]
    )
    free = [constant.name for constant in constants if constant.snapped_to is None]
    inputs = [column.symbol for column in features]

    def formula(text: str, *more: str) -> sympy.Expr:
        expression = parse(text)
        if unknown := {symbol.name for symbol in expression.free_symbols} - {*inputs, *more}:
            raise ValueError(f"a formula uses {min(unknown)}, which is not among its features")
        return expression

    if stored["verdict"] not in MEANINGS:
        raise ValueError(f"{stored['verdict']!r} is not a verdict")
    noise, surrogate = stored["noise"], stored["surrogate"]
    if surrogate:
        surrogate = Surrogate(
            str(surrogate["black_box"]),
            _number(surrogate["fidelity"]),
            _number(surrogate["linear_fidelity"]),
            formula(surrogate["compact"], *surrogate["variables"]),
            {name: formula(text) for name, text in surrogate["variables"].items()},
        )
    return Law(
        formula(stored["equation"]),
        stored["verdict"],
        _number(stored["r2"]),
        _number(stored["rmse"]),
        constants,
        tuple(
            Alternative(
                a["kind"],
                formula(a["equation"]),
                a["complexity"],
                _number(a["r2"]),
                _number(a["rmse"]),
            )
            for a in stored["alternatives"]
        ),
        tuple(map(str, stored["notes"])),
        Noise(noise["kind"], _number(noise["scale"]), _number(noise["floor"])),
        int(stored["rows"]),
        target,
        tuple(features),
        formula(stored["left"], target.symbol),
        formula(stored["form"], *free),
        np.array(stored["covariance_root"], dtype=float).reshape(len(free), len(free)),
        surrogate,
    )


def _column(stored: dict[str, Any]) -> Column:
    if not is_plain(stored["symbol"]):  # It goes into exported code.
        raise ValueError(f"the symbol {stored['symbol']!r} is not a name")
    numbers = int(stored["position"]), float(stored["low"]), float(stored["high"])
    return Column(str(stored["name"]), stored["symbol"], *numbers)


def _number(stored: float | None, missing: float = math.nan) -> float:
    return missing if stored is None else float(stored)


def _plain(value: Any) -> Any:
    """Strict JSON: formulas as text, and null for NaN and infinity."""
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    if isinstance(value, sympy.Basic):
        return to_portable_text(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
