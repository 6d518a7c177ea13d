"""Read a saved law. That parses its formulas, and runs nothing."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from lawsmith.expression.formula import Formula, values
from lawsmith.expression.names import is_plain
from lawsmith.expression.parse import read
from lawsmith.inference.constants import Constant
from lawsmith.inference.form import solved_for
from lawsmith.inference.verdict import MEANINGS
from lawsmith.law.law import Alternative, Column, Law, Surrogate
from lawsmith.law.saving import FORMAT, FORMAT_VERSION
from lawsmith.law.scatter import KINDS, Noise

MAX_BYTES = 10_000_000
MAX_COUNT = 10**12  # Of rows, columns, digits and nodes.
# Points at which the equation must agree with the form, and how well.
PROBES, AGREEMENT = 200, 1e-6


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
    if (version := stored.get("format_version")) not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"{file} has format version {version}; this Lawsmith reads up to {FORMAT_VERSION}. "
            "Upgrade Lawsmith."
        )
    try:
        return from_dict(stored)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(f"{file} is damaged: {reason}.") from None


def from_dict(stored: dict[str, Any]) -> Law:
    if stored["format_version"] == 1:
        stored = stored | {"outliers": [], "covers_rivals": False}
    target, *features = map(_column, [stored["target"], *stored["features"]])
    constants = tuple(
        Constant(
            str(c["name"]), _finite(c["value"]), _number(c["stderr"], math.inf), c["snapped_to"]
        )
        for c in stored["constants"]
    )
    free = [constant.name for constant in constants if constant.snapped_to is None]
    inputs = [column.symbol for column in features]

    def formula(text: str, *more: str) -> Formula:
        written = read(text, max_length=MAX_BYTES)
        if unknown := written.names - {*inputs, *more}:
            raise ValueError(f"a formula uses {min(unknown)}, which is not among its features")
        return written

    def alternative(own: dict[str, Any]) -> Alternative:
        figures = _count(own, "complexity"), _number(own["r2"]), _number(own["rmse"])
        return Alternative(own["kind"], formula(own["equation"]), *figures, _digits(own))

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
    if noise["kind"] not in KINDS or _number(noise["scale"]) < 0:
        raise ValueError("its noise is not of a known kind and a positive size")
    law = Law(
        formula(stored["equation"]),
        stored["verdict"],
        _number(stored["r2"]),
        _number(stored["rmse"]),
        _count(stored, "complexity"),
        constants,
        tuple(map(alternative, stored["alternatives"])),
        tuple(map(str, stored["notes"])),
        Noise(
            noise["kind"],
            _number(noise["scale"]),
            _number(noise["floor"]),
            noise.get("repeats") and _finite(noise["repeats"]),
            noise.get("trials") and str(noise["trials"]),
        ),
        _count(stored, "rows", max(len(free), 1)),
        target,
        tuple(features),
        formula(stored["left"], target.symbol),
        formula(stored["form"], *free),
        np.array(stored["covariance_root"], dtype=float).reshape(len(free), len(free)),
        surrogate,
        _digits(stored),
        tuple(_count({"outliers": line}, "outliers") for line in stored["outliers"]),
        bool(stored["covers_rivals"]),
    )
    _require_agreement(law)
    return law


def _require_agreement(law: Law) -> None:
    """Predictions come from the equation and intervals from the form, so they must be one."""
    if unused := set(law.free) - law.right_side.names:
        raise ValueError(f"its form lacks the constant {min(unused)}")
    rng, target = np.random.default_rng(0), law.target.symbol
    points = {c.symbol: c.low + (c.high - c.low) * rng.random(PROBES) for c in law.features}
    others = [solved_for(law.left_side, target, law.right_side.at(law.free))]
    if own := law.surrogate:
        others.append(own.formula.substituted(own.definitions))
    stated = values(law.formula, points, PROBES)
    for implied in (values(other, points, PROBES) for other in others if other != law.formula):
        both = np.isfinite(stated) & np.isfinite(implied)
        sizes = np.abs(implied[both])
        apart = np.abs(stated[both] - implied[both]) > AGREEMENT * (sizes + np.median([0, *sizes]))
        # Two ways to write one function may part near a pole.
        if apart.sum() > 0.05 * both.sum() or both.sum() < 0.2 * np.isfinite(implied).sum():
            raise ValueError("its equation and its form disagree, as if one had been edited")


def _count(stored: dict[str, Any], key: str, least: int = 0) -> int:
    if not (least <= stored[key] <= MAX_COUNT and stored[key] % 1 == 0):
        raise ValueError(f'its "{key}" cannot be {stored[key]}')
    return int(stored[key])


def _digits(stored: dict[str, Any]) -> int | None:
    return stored.get("digits") and min(_count(stored, "digits"), 17)


def _finite(stored: float) -> float:
    if not math.isfinite(stored):
        raise ValueError(f"it has {stored} where a number belongs")
    return float(stored)


def _column(stored: dict[str, Any]) -> Column:
    if not is_plain(stored["symbol"]):  # It goes into exported code.
        raise ValueError(f"the symbol {stored['symbol']!r} is not a name")
    numbers = _count(stored, "position"), _finite(stored["low"]), _finite(stored["high"])
    return Column(str(stored["name"]), stored["symbol"], *numbers)


def _number(stored: float | None, missing: float = math.nan) -> float:
    return missing if stored is None else _finite(stored)
