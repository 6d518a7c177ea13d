"""Similarity variables: the few monomials that a law depends on, judging by a close fit."""

from itertools import combinations, combinations_with_replacement

import numpy as np

from lawsmith.expression.structure import (
    Sum,
    Term,
    features,
    is_number,
)
from lawsmith.fitting.objective import Objective
from lawsmith.search import tuning
from lawsmith.search.groups import find_groups, gradients, log_slopes
from lawsmith.search.transforms import Transform, of_groups, values_of

UNEXPLAINED = 0.03  # Of the surrogate's gradients, what a set of groups may leave.
PREFACTOR_ERRORS = 4.0  # Standard errors, within which a power counts as straight.


def in_groups(surrogate: Sum, rows: Objective) -> Transform | None:
    """If a close fit is a monomial times a function of fewer quantities, perhaps on a level."""
    level = tuple(Term(_rounded(t.coefficient)) for t in surrogate if is_number(t))
    rest = tuple(term for term in surrogate if not is_number(term))
    transforms = [_in_groups(surrogate, rows), _in_groups(rest, rows) if level and rest else None]
    transforms[1] = transforms[1] and transforms[1]._replace(level=level)
    return min(
        filter(None, transforms),
        key=lambda transform: len(transform.quantities or ()),
        default=None,
    )


def without_prefactor(rows: Objective) -> Transform | None:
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


def _in_groups(surrogate: Sum, rows: Objective) -> Transform | None:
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
