"""A law as JSON."""

from __future__ import annotations

import json
import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Protocol

from lawsmith.expression.formula import Formula
from lawsmith.expression.text import portable_text
from lawsmith.notes import unquoted

if TYPE_CHECKING:
    from lawsmith.inference.constants import Constant
    from lawsmith.law.column import Column
    from lawsmith.law.groups import Groups
    from lawsmith.law.intervals import Refit
    from lawsmith.law.law import Law
    from lawsmith.law.others import Alternative

FORMAT, FORMAT_VERSION = "lawsmith-model", 4


class Saved(Protocol):
    def to_dict(self) -> dict[str, Any]: ...


def to_dict(law: Law) -> dict[str, Any]:
    fields = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "equation": law.formula,
        "verdict": law.verdict,
        "probability": law.probability,
        "unmet_probability": None if law.probability is None else law.unmet_probability,
        "agreement": law.agreement,
        "r2": law.r2,
        "rmse": law.rmse,
        "complexity": law.complexity,
        "constants": [constant_fields(constant) for constant in law.constants],
        "derived": [vars(each) for each in law.derived],
        "comparison": [vars(each) for each in law.comparison] or None,
        "group_differences": dict(law.differences) or None,
        "alternatives": [_alternative(each) for each in law.alternatives],
        "notes": unquoted(law.notes),
        "noise": {key: value for key, value in asdict(law.noise).items() if value is not None},
        "rows": law.rows,
        "outliers": law.outliers,
        "covers_rivals": law.covers_rivals,
        "target": _column(law.target),
        "features": [_column(column) for column in law.features],
        "left": law.left_side,
        "form": law.right_side,
        "covariance_root": law.covariance_root.tolist(),
        "bent": law.bent and _refit(law.bent),
        "straying": {word: list(own) for word, own in law.straying.items()},
        "groups": law.groups and _groups(law.groups),
        "subjects": (subjects := law.subjects)
        and _groups(subjects.known)
        | {
            "groups": subjects.homes,
            "random": subjects.words,
            "effects": subjects.effects.tolist(),
            "spread_root": subjects.root.tolist(),
        },
        "degrees_of_freedom": law.freedom,
        "surrogate": (own := law.surrogate)
        and {
            "black_box": own.black_box,
            "fidelity": own.fidelity,
            "linear_fidelity": own.linear_fidelity,
            "compact": own.formula,
            "variables": own.definitions,
        },
    }
    return plain(fields | _digits(law))


def to_json(model: Saved) -> str:
    return json.dumps(model.to_dict(), indent=2, allow_nan=False) + "\n"


def _column(own: Column) -> dict[str, Any]:
    nested = {"clock": own.clock, "level": own.level}
    return asdict(own) | {key: part and part._asdict() for key, part in nested.items()}


def _groups(own: Groups) -> dict[str, Any]:
    places = {"column": own.column, "position": own.positions[0]}
    places |= {"columns": own.columns, "positions": own.positions}
    return places | {"labels": own.labels, "covariance_roots": own.roots.tolist()}


def _alternative(own: Alternative) -> dict[str, Any]:
    figures: dict[str, Any] = {"complexity": own.complexity, "r2": own.r2, "rmse": own.rmse}
    figures |= {"probability": own.probability} | (_refit(own.refit) if own.refit else {})
    table = {"by_group": {w: v.tolist() for w, v in own.by_group.items()}} if own.by_group else {}
    return (
        {"number": own.number, "kind": own.kind, "equation": own.formula}
        | figures
        | _digits(own)
        | table
    )


def constant_fields(own: Constant) -> dict[str, Any]:
    return {key: value for key, value in vars(own).items() if key != "ends"} | {
        "interval": own.interval
    }


def _refit(own: Refit) -> dict[str, Any]:
    return {"form": own.form, "values": dict(own.constants), "covariance_root": own.root.tolist()}


def _digits(shown: Law | Alternative) -> dict[str, int]:
    return {"digits": shown.digits} if shown.digits else {}


def plain(value: Any) -> Any:
    """Strict JSON: formulas as text, and null for NaN and infinity."""
    if isinstance(value, Formula):
        return portable_text(value)
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
