"""Values that follow from a law's constants, with their errors."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from lawsmith.arrays import Vector, norm
from lawsmith.expression.formula import Formula, constant, name
from lawsmith.expression.names import is_plain
from lawsmith.expression.parse import read
from lawsmith.grouping import NEW
from lawsmith.inference.balance import balanced
from lawsmith.inference.constants import Constant
from lawsmith.law.description import listed
from lawsmith.models.curve import inverse_root
from lawsmith.models.form import MAX_DEPTH, MAX_LENGTH
from lawsmith.quantities.units import unit_of

if TYPE_CHECKING:
    from lawsmith.law.law import Law

STEP, PROBES = 1e-4, 41  # The first is of a constant's error.
_PICK = re.compile(r"""([^\W\d]\w*)\s*\[((?:\s*(?:'[^']*'|"[^"]*"|[\w.-]+)\s*,?)+)\]""")
_LABEL = re.compile(r"""'([^']*)'|"([^"]*)"|([\w.-]+)""")
Place = tuple[str, int | None]  # A constant, and its group if it differs.


@dataclass(frozen=True)
class Derived:
    name: str
    value: float
    stderr: float
    interval: tuple[float, float]  # Of 95%. An end is infinite if it is open.
    group: str | None = None
    unit: str | None = None
    interval_kind: str = "wald"  # Or that of its one constant, from whose interval it follows.


class Estimates(NamedTuple):
    """A law's or a system's constants."""

    shared: Sequence[str]
    differing: Sequence[str]
    labels: Sequence[str]  # Of the groups.
    code: Callable[[Any], int]  # A label's place among them.
    constant: Callable[[str, int | None], Constant]
    error: Callable[[Sequence[Place], Sequence[float]], float]  # Of a sum with these slopes.
    freedom: float

    @classmethod
    def of(cls, law: Law) -> Estimates:
        labels, code = (law.groups.labels, law.groups.code) if law.groups else ((), lambda _: NEW)
        freedom = math.inf if law.noise.is_known else max(law.freedom, 1)
        return cls(
            [*law.free], [*law.by_group], labels, code, law.constant, partial(_error, law), freedom
        )

    @property
    def words(self) -> list[str]:
        return [*self.shared, *self.differing]


def derived(law: Estimates, texts: Iterable[str]) -> list[Derived]:
    """A constant that differs gives a value for each group, unless one is picked."""
    found, earlier, picks = list[Derived](), dict[str, Formula](), dict[str, Place]()
    for text in texts:
        word, formula = _read(text, law, picks)
        formula = earlier[word] = formula.substituted(earlier)
        if unknown := formula.names - {*law.words, *picks}:
            known = ", ".join(law.words) or "none"
            raise ValueError(f"{word} uses {min(unknown)}, but the constants are {known}.")
        labels = law.labels if formula.names & set(law.differing) else [None]
        for k, label in enumerate(labels):
            places = {
                w: picks.get(w, (w, k if w in law.differing else None))
                for w in sorted(formula.names)
            }
            found.append(_value(word, formula, places, law, label))
    return found


def usual_values(formula: Formula, constants: Mapping[str, float]) -> Iterator[str]:
    """Of the shapes in a form that a search found, by the names that it gives their constants."""
    # One that a label or a subject's column changes holds for no row, or only for some.
    changed = {w for w in constants if any(other.startswith(f"{w}_") for other in constants)}
    constants = {word: own for word, own in constants.items() if word not in changed}
    for term in formula.parts if formula.kind == "sum" else (formula,):
        roles = {re.sub(r"\d+$", "", word): word for word in term.names if word in constants}
        kinds = {node.kind for node in term.walk()}
        if roles.keys() >= {"height", "centre", "width"}:
            height, width = roles["height"], roles["width"]
            half, area = ("sqrt(log(2))", "sqrt(pi)") if "exp" in kinds else ("1", "pi")
            number = width.removeprefix("width")
            yield f"peak_centre{number} = {roles['centre']}"
            yield f"fwhm{number} = 2*{half}*abs({width})"
            yield f"area{number} = {area}*{height}*abs({width})"
    for word in sorted(formula.names & constants.keys()):
        if found := re.fullmatch(r"(time_constant|rate)(\d*)", word):
            yield f"half_life{found[2]} = log(2){'/' if found[1] == 'rate' else '*'}{word}"
    match formula.parts:
        case (
            Formula("name"),
            Formula("exp", (Formula("product", (Formula("name", _, rate), Formula("name"))),)),
        ):
            if formula.kind == "product" and constants.get(rate, 0) > 0:
                yield f"doubling_time = log(2)/{rate}"


def _read(text: str, law: Estimates, picks: dict[str, Place]) -> tuple[str, Formula]:
    word, _, right = (part.strip() for part in text.partition("="))
    if not (is_plain(word) and right):
        raise ValueError(f'A derived value is written NAME = FORMULA; "{text[:60]}" is not that.')
    if word in law.words:
        raise ValueError(f"{word} is a constant already. Give the derived value another name.")

    def picked(found: re.Match[str]) -> str:
        labels = tuple("".join(each) for each in _LABEL.findall(found[2]))
        if not law.labels:
            raise ValueError(f"{word} picks a group, but there are none.")
        if (k := law.code(labels if labels[1:] else labels[0])) == NEW:
            known = listed(law.labels)
            raise ValueError(f'{word} picks "{", ".join(labels)}", but the groups are {known}.')
        if found[1] not in law.differing:
            return found[1]
        picks[own := f"{found[1]}_of_group_{k}_"] = found[1], k
        return own

    plain = _PICK.sub(picked, right[: MAX_LENGTH + 1])
    return word, read(plain, law.words, MAX_DEPTH, MAX_LENGTH)


def _value(
    word: str, formula: Formula, places: Mapping[str, Place], law: Estimates, group: str | None
) -> Derived:
    own = {w: law.constant(*place) for w, place in places.items()}
    at = {w: each.value for w, each in own.items()}

    def moved(changed: str, value: float) -> float:
        return constant(formula.at(at | {changed: value}))

    if not math.isfinite(value := constant(formula.at(at))):
        if group is None:
            raise ValueError(f"{word} is not a finite number at the fitted constants.")
        return Derived(word, math.nan, math.inf, (-math.inf, math.inf), group)
    steps = {
        w: STEP * min(c.stderr, abs(c.value) or 1) + 1e-9 * abs(c.value) + 1e-300
        for w, c in own.items()
    }
    slopes = [(moved(w, at[w] + h) - moved(w, at[w] - h)) / (2 * h) for w, h in steps.items()]
    is_fixed = all(math.isfinite(each.stderr) for each in own.values())
    error = law.error([*places.values()], slopes) if is_fixed else math.inf
    units = {w: unit_of(each.unit) if each.unit else None for w, each in own.items()}
    unit, fault = (
        balanced(name(word), formula, units, {word: value}) if any(units.values()) else ({}, None)
    )
    figures = group, None if fault else unit.get(word)
    if len(own) == 1 and (ends := _carried(formula, *next(iter(own.items())))):
        return Derived(word, value, error, ends, *figures, next(iter(own.values())).interval_kind)
    reach = error * float(stdtrit(law.freedom, 0.975))
    return Derived(word, value, error, (value - reach, value + reach), *figures)


def _carried(formula: Formula, word: str, own: Constant) -> tuple[float, float] | None:
    """A constant's interval carries over to any function of it that only rises, or only falls."""
    if not 0 < own.stderr < math.inf:
        return None
    low, high = np.arcsinh(np.clip((np.array(own.interval) - own.value) / own.stderr, -1e15, 1e15))
    grid = own.value + own.stderr * np.sinh(np.linspace(low, high, PROBES))
    found: Vector = np.array([constant(formula.at({word: x})) for x in grid])
    steps, ends = np.diff(found), found[[0, -1]]
    if not np.isfinite(found).all() or not ((steps >= 0).all() or (steps <= 0).all()):
        return _beside_pole(found, grid, own.value)
    is_open = ~np.isfinite(own.interval) & (
        np.abs(ends) > 1e9 * abs(found[np.abs(grid - own.value).argmin()])
    )
    low, high = sorted(np.where(is_open, np.sign(ends) * np.inf, ends).tolist())
    return low, high


def _beside_pole(found: Vector, grid: Vector, value: float) -> tuple[float, float] | None:
    """As a half-life is, of a rate that may be 0: open on that side. None if it merely turns."""
    middle = min(max(int(np.abs(grid - value).argmin()), 1), len(grid) - 2)
    trend, ends = np.sign(found[middle + 1] - found[middle - 1]), []
    for side, own in ((-trend, found[middle::-1]), (trend, found[middle:])):
        if (side * np.diff(own) >= 0).all():
            ends.append(float(own[-1]))
        elif np.isnan(own).any() or (own * own[0] < 0).any():
            ends.append(float(side * np.inf))
        else:
            return None
    return (min(ends), max(ends)) if trend and np.isfinite(trend) else None


def _error(law: Law, places: Sequence[Place], slopes: Sequence[float]) -> float:
    """By the delta method. Given the shared constants, the groups' own are independent."""
    words, count = [*law.free, *law.by_group], len(law.free)
    by_group: dict[int | None, Vector] = {None: np.zeros(len(words))}
    for (word, k), slope in zip(places, slopes, strict=True):
        by_group.setdefault(k, np.zeros(len(words)))[words.index(word)] += slope
    shared, apart = by_group.pop(None)[:count], []
    roots = law.groups.roots if law.groups else law.covariance_root[None]
    for k, own in by_group.items():
        root, whole = roots[k][:count], own @ roots[k]
        through = inverse_root(root.T)[0] @ whole
        shared = shared + through
        apart.append(norm(whole - through @ root))
    return norm(np.array([norm(shared @ roots[0][:count]), *apart]))
