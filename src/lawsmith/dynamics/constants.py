"""A system's constants: their errors, and those that are just ±1."""

from dataclasses import replace

import numpy as np

from lawsmith.arrays import Matrix
from lawsmith.dynamics.refinement import correlations
from lawsmith.dynamics.shooting import EXACT_ERROR, Shot
from lawsmith.dynamics.verdict import deviations, patterns
from lawsmith.expression.formula import (
    UNITY,
    Formula,
    name,
    negated,
    number,
    quotient,
    without_sign,
)
from lawsmith.expression.text import short_text
from lawsmith.inference.constants import Constant, on_bounds, with_errors
from lawsmith.models.curve import constant_names, inverse_root
from lawsmith.models.model import Model

SNAP_ERRORS, SNAP_DISTANCE = 2.5, 0.05


def constants_of(shot: Shot) -> tuple[list[Constant], Matrix]:
    """And the root of their covariance. Errors that come in runs count as fewer."""
    if not len(shot.values):
        return [], np.zeros((0, 0))
    alike = np.maximum(correlations(shot), 0) * (patterns(shot) | (shot.losses < EXACT_ERROR**2))
    information = shot.information(deviations(shot) * np.sqrt((1 + alike) / (1 - alike)))
    sizes = np.sqrt(np.abs(information.diagonal())) + 1e-150
    seen, axes = np.linalg.eigh(information / np.outer(sizes, sizes))
    # Finite differences cannot see a direction that is weaker than this.
    root, unfixed = inverse_root(np.sqrt(seen * (seen > 1e-11))[:, None] * axes.T * sizes)
    held = on_bounds(shot.values, shot.limits)
    return with_errors(list(shot.constants), shot.values, root, unfixed, held)


def with_ones_snapped(shot: Shot, form: Model) -> tuple[Shot, list[Constant]]:
    """A found coefficient that cannot be told from ±1 goes, as in x' = y."""
    rates, others, snapped = shot.rates, dict(shot.constants), []
    for own in constants_of(shot)[0]:
        sign = 1 if own.value > 0 else -1
        is_near = abs(own.value - sign) < min(SNAP_ERRORS * own.stderr + 1e-7, SNAP_DISTANCE)
        if is_near and own.stderr < SNAP_DISTANCE and own.name not in form.constants:
            rates = tuple(_at_one(rate, own.name, sign) for rate in rates)
            snapped.append(replace(own, name=_place_of(own.name, shot), snapped_to=str(sign)))
            del others[own.name]
    if snapped:
        trial = Shot(
            rates, others, shot.windows, shot.path, 15, tolerance=0.002, bounds=shot.bounds
        )
        if trial.nats < shot.nats + 0.5 * SNAP_ERRORS**2 * (len(snapped) + 0.5):
            return _renumbered(trial, form), snapped
    return shot, []


def _at_one(rate: Formula, word: str, sign: int) -> Formula:
    def changed(node: Formula) -> Formula | None:
        if node.kind != "product":
            return number(sign) if node.kind == "name" and node.value == word else None
        first, *others = (part.mapped(changed) for part in node.parts)
        if (without_sign(first) or first) != UNITY or others[0].kind == "over":
            return quotient([first, *others])
        return quotient(others if first == UNITY else [negated(others[0]), *others[1:]])

    return rate.mapped(changed)


def _place_of(word: str, shot: Shot) -> str:
    names = shot.windows.series.names
    state, rate = next(
        (s, r) for s, r in zip(names.symbols, shot.rates, strict=False) if word in r.names
    )
    term = next(t for t in (rate.parts if rate.kind == "sum" else (rate,)) if word in t.names)
    bare = _at_one(without_sign(term) or term, word, 1).at(shot.constants)
    return (
        f"{'coefficient' if bare.names else 'term'} of {short_text(bare)} in {state}"
        + "'" * names.order
    )


def _renumbered(shot: Shot, form: Model) -> Shot:
    """So that snapping leaves no gap in c1, c2, …"""
    taken = {*form.constants, *shot.windows.series.names.symbols}
    fresh = constant_names(taken)
    words = {word: word if word in taken else next(fresh) for word in shot.constants}
    rates = [rate.substituted({a: name(b) for a, b in words.items()}) for rate in shot.rates]
    constants = {words[word]: value for word, value in shot.constants.items()}
    return Shot(rates, constants, shot.windows, shot.path, 5, tolerance=0.002, bounds=shot.bounds)
