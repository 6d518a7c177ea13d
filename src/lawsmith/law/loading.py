"""Read a saved law. That parses its formulas, and runs nothing."""

import math
from collections.abc import Collection, Sequence
from itertools import count
from typing import Any

import numpy as np

from lawsmith.categories import Level
from lawsmith.expression.formula import Formula, values
from lawsmith.expression.names import is_plain
from lawsmith.expression.parse import read
from lawsmith.inference.constants import Constant
from lawsmith.inference.straying import Growth
from lawsmith.inference.verdict import MEANINGS
from lawsmith.law.column import Column
from lawsmith.law.derived import Derived
from lawsmith.law.groups import Groups, Subjects
from lawsmith.law.intervals import Refit
from lawsmith.law.law import Law
from lawsmith.law.others import Alternative, Compared, Surrogate
from lawsmith.law.scatter import KINDS, Noise
from lawsmith.models.form import solved_for
from lawsmith.quantities import stamps
from lawsmith.quantities.times import MINUTES, UNITS, Clock
from lawsmith.quantities.zones import require_zone

MAX_FORMULA = 10_000_000
MAX_COUNT = 10**12  # Of rows, columns, digits and nodes.
# Points at which the equation must agree with the form, and how well.
PROBES, AGREEMENT = 200, 1e-6


def from_dict(stored: dict[str, Any]) -> Law:
    if stored["format_version"] == 1:
        stored = stored | {"outliers": [], "covers_rivals": False}
    absent = {"unit": None, "clock": None, "per_cell": 1.0} if stored["format_version"] < 3 else {}
    target, *features = (_column(absent | own) for own in [stored["target"], *stored["features"]])
    constants = tuple(map(read_constant, stored["constants"]))
    free = [*dict.fromkeys(constant.name for constant in constants if constant.snapped_to is None)]
    differing = [*dict.fromkeys(each.name for each in constants if each.group is not None)]
    if not all(map(is_plain, differing)):  # They go into exported code.
        raise ValueError("a constant's name is not a name")
    freedom = (
        read_count(stored, "degrees_of_freedom", -MAX_COUNT)
        if "degrees_of_freedom" in stored
        else None
    )
    groups = _groups(stored.get("groups"), constants, free, differing, freedom or 0)
    roots = 0 if groups else len(free)
    inputs = [column.symbol for column in features]

    def formula(text: str, *more: str) -> Formula:
        return read_formula(text, {*inputs, *more})

    def alternative(own: dict[str, Any], place: int) -> Alternative:
        figures = read_count(own, "complexity"), read_number(own["r2"]), read_number(own["rmse"])
        shape = len(groups.labels) if groups else 0
        table = {w: np.array(v, float).reshape(shape) for w, v in own.get("by_group", {}).items()}
        number = read_count({"number": place} | own, "number")
        return Alternative(
            own["kind"],
            formula(own["equation"], *table),
            *figures,
            _digits(own),
            number,
            table,
            None,
            read_chance(own.get("probability")),
            refit(own),
        )

    def refit(own: dict[str, Any] | None) -> Refit | None:
        if not (own and "form" in own):
            return None
        at = {str(word): read_finite(value) for word, value in own["values"].items()}
        if set(at) - (form := formula(own["form"], *at)).names:
            raise ValueError("a rival's form lacks one of its constants")
        return Refit(form, at, np.array(own["covariance_root"], float).reshape(len(at), len(at)))

    surrogate = stored["surrogate"]
    if surrogate:
        surrogate = Surrogate(
            str(surrogate["black_box"]),
            read_number(surrogate["fidelity"]),
            read_number(surrogate["linear_fidelity"]),
            formula(surrogate["compact"], *surrogate["variables"]),
            {name: formula(text) for name, text in surrogate["variables"].items()},
        )
    law = Law(
        formula(stored["equation"], *differing),
        read_verdict(stored["verdict"]),
        read_number(stored["r2"]),
        read_number(stored["rmse"]),
        read_count(stored, "complexity"),
        constants,
        tuple(map(alternative, stored["alternatives"], count(1))),
        tuple(map(str, stored["notes"])),
        read_noise(stored["noise"]),
        read_count(stored, "rows", max(roots, 1)),
        target,
        tuple(features),
        formula(stored["left"], target.symbol),
        formula(stored["form"], *free),
        np.array(stored["covariance_root"], dtype=float).reshape(roots, roots),
        surrogate,
        _digits(stored),
        tuple(read_count({"outliers": line}, "outliers") for line in stored["outliers"]),
        bool(stored["covers_rivals"]),
        groups,
        freedom,
        _subjects(stored.get("subjects"), free, groups, freedom or 0),
        read_chance(stored.get("probability")),
        refit(stored.get("bent")),
        tuple(map(str, stored.get("agreement", ()))),
        tuple(map(read_derived, stored.get("derived", ()))),
        tuple(map(read_compared, stored.get("comparison") or ())),
        {str(w): read_chance(p) or 0.0 for w, p in (stored.get("group_differences") or {}).items()},
        {str(w): Growth(*map(read_finite, own)) for w, own in stored.get("straying", {}).items()},
    )
    _require_agreement(law.group(groups.labels[0]) if groups else law)
    return law


def read_formula(text: str, known: Collection[str]) -> Formula:
    written = read(text, max_length=MAX_FORMULA)
    if unknown := written.names - set(known):
        raise ValueError(f"a formula uses {min(unknown)}, which is not among its features")
    return written


def read_constant(stored: dict[str, Any]) -> Constant:
    texts = (stored.get(key) for key in ("group", "unit", "bound"))
    group, unit, bound = (None if text is None else str(text) for text in texts)
    return Constant(
        str(stored["name"]),
        read_finite(stored["value"]),
        read_number(stored["stderr"], math.inf),
        stored["snapped_to"],
        group,
        unit,
        bound,
        _optional(stored.get("spread")),
        _ends(stored["interval"]) if "interval" in stored else None,
        str(stored.get("interval_kind", "one-sided" if bound else "wald")),
    )


def read_derived(stored: dict[str, Any]) -> Derived:
    figures = (
        read_number(stored["value"]),
        read_number(stored["stderr"], math.inf),
        _ends(stored["interval"]),
    )
    group, unit = (stored[key] and str(stored[key]) for key in ("group", "unit"))
    return Derived(str(stored["name"]), *figures, group, unit, str(stored["interval_kind"]))


def read_compared(stored: dict[str, Any]) -> Compared:
    figures = read_number(stored["log_likelihood"]), read_number(stored["aicc"], math.inf)
    return Compared(
        str(stored["form"]), *figures, read_finite(stored["weight"]), read_chance(stored["p_value"])
    )


def _ends(stored: Sequence[float | None]) -> tuple[float, float]:
    low, high = stored
    return read_number(low, -math.inf), read_number(high, math.inf)


def read_chance(stored: float | None) -> float | None:
    if stored is not None and not 0 <= stored <= 1:
        raise ValueError(f"it has {stored} where a probability belongs")
    return stored


def read_noise(stored: dict[str, Any]) -> Noise:
    if stored["kind"] not in KINDS or read_number(stored["scale"]) < 0:
        raise ValueError("its noise is not of a known kind and a positive size")
    return Noise(
        stored["kind"],
        read_number(stored["scale"]),
        read_number(stored["floor"]),
        stored.get("repeats") and read_finite(stored["repeats"]),
        stored.get("trials") and str(stored["trials"]),
        _optional(stored.get("power")),
        tuple(map(str, stored["by"])) if stored.get("by") else None,
        {str(k): read_finite(v) for k, v in stored["scales"].items()} if stored.get("by") else None,
        _optional(stored.get("correlation")),
        stored.get("along") and str(stored["along"]),
    )


def read_verdict(stored: str) -> str:
    if stored not in MEANINGS:
        raise ValueError(f"{stored!r} is not a verdict")
    return stored


def _groups(
    stored: dict[str, Any] | None,
    constants: Sequence[Constant],
    free: list[str],
    differing: list[str],
    freedom: int,
) -> Groups | None:
    labels = tuple(map(str, stored["labels"])) if stored else ()
    expected = [(word, label) for word in differing for label in labels]
    listed = [(each.name, each.group) for each in constants]
    if len(set(labels)) != len(labels) or (
        differing and listed[len(free) - len(differing) :] != expected
    ):
        raise ValueError("its groups and their constants disagree")
    return _labelled(stored, len(free), freedom) if stored else None


def _labelled(stored: dict[str, Any], size: int, freedom: int) -> Groups:
    labels, columns = tuple(map(str, stored["labels"])), stored.get("columns", [stored["column"]])
    roots = np.array(stored["covariance_roots"], float).reshape(max(len(labels), 2), size, size)
    places = [{"position": own} for own in stored.get("positions", [stored["position"]])]
    positions = tuple(read_count(own, "position") for own in places)
    found = Groups(tuple(map(str, columns)), labels, positions, roots, freedom)
    if {len(key) for key in (*found.keys, positions)} != {len(columns)}:
        raise ValueError("its labels and their columns disagree")
    return found


def _subjects(
    stored: dict[str, Any] | None, free: list[str], groups: Groups | None, freedom: int
) -> Subjects | None:
    if not stored:
        return None
    known, words = _labelled(stored, len(free), freedom), tuple(map(str, stored["random"]))
    homes, count = [*map(str, stored["groups"])], len(known.labels)
    is_housed = len(homes) == count and set(homes) <= set(groups.labels) if groups else not homes
    if not (is_housed and set(words) <= set(free)):
        raise ValueError("its subjects and its constants disagree")
    effects = np.array(stored["effects"], float).reshape(count, len(words))
    root = np.array(stored["spread_root"], float).reshape(len(words), len(words))
    return Subjects(known, homes, words, effects, root)


def _optional(stored: float | None) -> float | None:
    return None if stored is None else read_finite(stored)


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


def read_count(stored: dict[str, Any], key: str, least: int = 0) -> int:
    if not (least <= stored[key] <= MAX_COUNT and stored[key] % 1 == 0):
        raise ValueError(f'its "{key}" cannot be {stored[key]}')
    return int(stored[key])


def _digits(stored: dict[str, Any]) -> int | None:
    return stored.get("digits") and min(read_count(stored, "digits"), 17)


def read_finite(stored: float) -> float:
    if not math.isfinite(stored):
        raise ValueError(f"it has {stored} where a number belongs")
    return float(stored)


def _column(stored: dict[str, Any]) -> Column:
    if not is_plain(stored["symbol"]):  # It goes into exported code.
        raise ValueError(f"the symbol {stored['symbol']!r} is not a name")
    numbers = (
        read_count(stored, "position"),
        read_finite(stored["low"]),
        read_finite(stored["high"]),
    )
    unit, clock = stored["unit"] and str(stored["unit"]), read_clock(stored["clock"])
    per_cell = read_finite(stored["per_cell"])
    if level := stored.get("level"):
        level = Level(str(level["column"]), str(level["label"]), tuple(map(str, level["labels"])))
        if level.label not in level.labels:
            raise ValueError("a level is not among its column's labels")
    return Column(str(stored["name"]), stored["symbol"], *numbers, unit, clock, per_cell, level)


def read_clock(stored: dict[str, Any] | None) -> Clock | None:
    if not stored:
        return None
    if stored["unit"] not in UNITS or stored["written"] not in (None, MINUTES, *stamps.FORMATS):
        raise ValueError("its dates are not counted in a known way")
    if stored["zone"] is not None:
        require_zone(stored["zone"])
    origin, is_dated = read_finite(stored["origin"]), bool(stored["is_dated"])
    clock = Clock(stored["unit"], origin, is_dated, stored["zone"], stored["written"])
    clock.at(0)  # An origin outside the calendar raises here, and not when it is printed.
    return clock


def read_number(stored: float | None, missing: float = math.nan) -> float:
    return missing if stored is None else read_finite(stored)
