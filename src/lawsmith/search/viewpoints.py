"""Which views of a table are worth a search, judging by its ranges and the best equations."""

from collections.abc import Sequence
from itertools import combinations, combinations_with_replacement

import numpy as np

from lawsmith.expression.constants import ONE
from lawsmith.expression.structure import (
    COS,
    EXP,
    ID,
    LOG,
    SIN,
    Factor,
    Sum,
    Term,
    all_factors,
    features,
    form,
    is_number,
)
from lawsmith.fitting.objective import Objective
from lawsmith.search import tuning
from lawsmith.search.groups import find_groups, gradients, log_slopes
from lawsmith.search.views import UNIT, View, column, of_groups, values_of

UNEXPLAINED = 0.03  # Of the surrogate's gradients, what a set of groups may leave.
PURE_SIZES = (0.05, 8.0)  # An input of such a typical size may be a pure number, and be added to 1.
PREFACTOR_ERRORS = 4.0  # Standard errors, within which a power counts as straight.
LARGEST_PART = 5  # Terms, at any depth, in a part that is taken for a quantity.


def in_groups(surrogate: Sum, rows: Objective) -> View | None:
    """If a close fit is a monomial times a function of fewer quantities, perhaps on a level."""
    level = tuple(Term(_rounded(t.coefficient)) for t in surrogate if is_number(t))
    rest = tuple(term for term in surrogate if not is_number(term))
    views = [_in_groups(surrogate, rows), _in_groups(rest, rows) if level and rest else None]
    views[1] = views[1] and views[1]._replace(level=level)
    return min(filter(None, views), key=lambda view: len(view.quantities or ()), default=None)


def without_prefactor(rows: Objective) -> View | None:
    """Inputs that only multiply the law by a power: log y is a line in their logarithms alone."""
    own, y = list(rows.own), np.abs(rows.target())
    if len(own) > tuning.MAX_FEATURES or any(rows.has_zero[j] for j in own) or not y.all():
        return None
    logs = rows.logs[own] - rows.logs[own].mean(axis=1, keepdims=True)
    pairs = list(combinations_with_replacement(range(len(own)), 2))
    design = np.array([*logs, *(logs[a] * logs[b] for a, b in pairs), np.ones(rows.rows)])
    if 3 * len(design) > rows.rows:
        return None
    inverse = np.linalg.pinv(design.T)
    fitted = inverse @ np.log(y)
    errors = np.linalg.norm(inverse, axis=1) * np.std(np.log(y) - fitted @ design) + 1e-9
    halves = np.rint(2 * fitted[: len(own)]) / 2
    misses = np.abs(fitted - np.append(halves, np.zeros(len(pairs) + 1))) / errors
    monomial, others = np.zeros(len(rows.x)), []
    for k, j in enumerate(own):
        bends = [misses[len(own) + place] for place, pair in enumerate(pairs) if k in pair]
        is_whole = halves[k] % 1 == 0 or not rows.signed[j]
        if max(misses[k], *bends) < PREFACTOR_ERRORS and errors[k] < 0.04 and is_whole:
            monomial[j] = halves[k]
        else:
            others.append(j)
    return of_groups(np.eye(len(rows.x))[others], monomial) if 0 < len(others) < len(own) else None


def _rounded(value: float) -> float:
    """A close fit has a law's outer constants to several digits, and those are often short."""
    options = (round(6 * value) / 6, float(f"{value:.2g}"), float(f"{value:.3g}"))
    return next((v for v in options if abs(v - value) < 3e-4 * abs(value)), float(value))


def _in_groups(surrogate: Sum, rows: Objective) -> View | None:
    used, slopes = features(surrogate), gradients(surrogate, rows)
    if slopes is None:
        return None
    groups, left = np.zeros((0, len(rows.x))), slopes
    options = np.array([*np.eye(len(rows.x))[used], *find_groups(surrogate, rows)], float)

    def outside(span: np.ndarray) -> np.ndarray:
        return slopes - slopes @ np.linalg.pinv(span) @ span

    while np.linalg.norm(left) > UNEXPLAINED * np.linalg.norm(slopes):
        if len(groups) + 1 >= len(rows.own):
            return None
        groups = min(
            (np.vstack([groups, option]) for option in options),
            key=lambda span: np.linalg.norm(outside(span)) * (1 + 0.1 * np.abs(span[-1]).sum()),
        )
        left = outside(groups)
    typical = np.nanmedian(log_slopes(surrogate, rows) / values_of(surrogate, rows), axis=1)
    typical *= rows.scales[-1]
    pivots = min(
        (list(own) for own in combinations(used, len(groups))),
        key=lambda own: abs(abs(np.linalg.det(groups[:, own])) - 1),
        default=[],
    )
    monomial = typical - np.linalg.lstsq(groups[:, pivots].T, typical[pivots])[0] @ groups
    if not np.isfinite(monomial).all():
        return None
    halves, short = np.rint(2 * monomial) / 2, [_rounded(w) for w in monomial.tolist()]
    is_half = (np.abs(monomial - halves) < 0.03) | rows.signed
    return of_groups(groups, np.where(is_half, halves, short))


def shifted(base: View, rows: Objective, rng: np.random.Generator) -> list[Sum]:
    """Sums such as 1 − x and x − y that keep their sign, or vanish where the target does."""
    singles = [own for own in _quantities(base, rows)[: tuning.MAX_FEATURES] if len(own) == 1]
    each = [(own[0], values_of(own, rows)) for own in singles]
    each.append((UNIT, np.ones(rows.rows)))
    found: list[tuple[float, Sum]] = []
    for (a, u), (b, v) in combinations(each, 2):
        size = np.median(np.abs(u)) / np.median(np.abs(v))
        if PURE_SIZES[0] < size < PURE_SIZES[1] or (b is not UNIT and PURE_SIZES[0] < 1 / size < 1):
            first, second = (a, b) if np.median(u - v) > 0 else (b, a)
            is_ordered = np.ptp(np.sign(u - v)) == 0
            found += [(1 if is_ordered else 5, (first, second._replace(coefficient=-ONE)))]
            found += [(2 if b is UNIT else 4, (b, a))]
    return _drawn(found, rng)


def functions_of(base: View, rows: Objective, rng: np.random.Generator) -> list[Sum]:
    found: list[tuple[float, Sum]] = []
    for own in _quantities(base, rows)[: tuning.MAX_FEATURES]:
        x = values_of(own, rows)
        kinds = [(2, SIN), (2, COS)] * bool(1 < np.abs(x).max() < 7) + [(3, LOG)] * bool(
            x.min() > 0
        )
        found += [(delay, (Term(ONE, (), (Factor(f, own),)),)) for delay, f in kinds]
        if x.min() >= 0:  # The rate is only a start.
            rate = tuple(Term(-t.coefficient / float(np.median(x) or 1), *t[1:]) for t in own)
            found.append((4, (Term(ONE, (), (Factor(EXP, rate),)),)))
    return _drawn(found, rng)


def parts(front: Sequence[Sum], rng: np.random.Generator) -> list[Sum]:
    """The small factors of these equations, and the sums inside them. A law may use one twice."""
    found: dict[tuple, tuple[float, Sum]] = {}
    for factor in (factor for equation in front for factor in all_factors(equation)):
        size = len(factor.argument) + sum(len(f.argument) for f in all_factors(factor.argument))
        whole = (Term(ONE, (), (factor._replace(exponent=ONE),)),)
        for part in [whole] * (factor.function != ID) + [factor.argument] * (size > 1):
            delay, _ = found.get(form(part), (2.0 * size, ()))
            found[form(part)] = delay / 2, part
        if size > LARGEST_PART:
            found.pop(form(whole), None), found.pop(form(factor.argument), None)
    return _drawn(list(found.values()), rng)


def with_quantity(base: View, rows: Objective, new: Sum, replaces: bool) -> View:
    """If it `replaces`, in the place of the one input that it is a function of, or one of two."""
    old, inputs = list(_quantities(base, rows)), set(features(new))
    gone = next((own for own in old if set(features(own)) <= inputs and len(own) == 1), None)
    return base._replace(quantities=(*(own for own in old if not (replaces and own is gone)), new))


def without_level(front: Sequence[Sum], rows: Objective) -> View | None:
    """Less the constant of the closest equation that has one, or one just beyond the target."""
    y = rows.target()
    levels = [t for equation in front[::-1] for t in equation if is_number(t) and equation[1:]]
    outside = [t for t in levels if not y.min() < t.coefficient < y.max()]
    return View(None, UNIT, (Term(_rounded(outside[0].coefficient)),)) if outside else None


def _quantities(base: View, rows: Objective) -> tuple[Sum, ...]:
    return base.quantities or tuple((column(j),) for j in rows.own)


def _drawn(options: list[tuple[float, Sum]], rng: np.random.Generator) -> list[Sum]:
    """In a random order, in which each waits in proportion to its delay."""
    waits = [delay * rng.exponential() for delay, _ in options]
    return [options[k][1] for k in np.argsort(waits)]
