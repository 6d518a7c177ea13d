"""A system's constants: their errors, and those that are just ±1."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from lawsmith.arrays import Matrix, Vector, norm
from lawsmith.dynamics.names import in_run, typical, word_and_run
from lawsmith.dynamics.refinement import correlations
from lawsmith.dynamics.shooting import EXACT_ERROR, Shot
from lawsmith.dynamics.verdict import noise_scales, patterns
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
from lawsmith.law.description import with_error
from lawsmith.models.curve import constant_names, inverse_root

SNAP_ERRORS, SNAP_DISTANCE = 2.5, 0.05
MOST_COMBINED, KNOWN_SHARE = 8, 0.25


def constants_of(shot: Shot) -> tuple[list[Constant], Matrix]:
    """By their keys; and the root of their covariance."""
    if not len(shot.values):
        return [], np.zeros((0, 0))
    seen, axes, sizes = _spectrum(shot)
    root, unfixed = inverse_root(np.sqrt(seen * (seen > _faintest(shot)))[:, None] * axes.T * sizes)
    held = on_bounds(shot.values, shot.limits)
    return with_errors(shot.keys, shot.values, root, unfixed, held)


def _spectrum(shot: Shot) -> tuple[Vector, Matrix, Vector]:
    """Of the information, scaled by these sizes. Errors that come in runs count as fewer."""
    alike = np.maximum(correlations(shot), 0) * (patterns(shot) | (shot.losses < EXACT_ERROR**2))
    scales = noise_scales(shot) * np.sqrt((1 + alike) / (1 - alike))
    information = np.nan_to_num(shot.information(scales))
    sizes = np.sqrt(np.abs(information.diagonal())) + 1e-150
    seen, axes = np.linalg.eigh(information / np.outer(sizes, sizes))
    return seen, axes, sizes


def _faintest(shot: Shot) -> float:
    """Finite differences cannot see a direction that is weaker than this."""
    return 1e-9 if shot.windows.is_stiff else 1e-11


def unfixed_note(shot: Shot, constants: Sequence[Constant]) -> list[str]:
    """Of those that are open, or smaller than their errors; and what is known of them."""
    starts = {own.value for own in shot.windows.series.names.starts.values()}
    words = {
        k: word
        for k, (own, (word, _)) in enumerate(
            zip(constants, map(word_and_run, shot.keys), strict=True)
        )
        if not (
            own.bound
            or (
                own.stderr < (np.inf if word in starts else abs(own.value))
                and np.isfinite(own.interval).all()
            )
        )
    }
    if not words:
        return []
    seen, axes, sizes = _spectrum(shot)
    root, known = (
        axes / np.sqrt(np.maximum(seen, _faintest(shot))) / sizes[:, None],
        dict[str, str](),
    )
    for i, j in combinations([*words][:MOST_COMBINED], 2):
        (a, b), (da, db) = shot.values[[i, j]], root[[i, j]]
        options = {"*": (a * b, b * da + a * db), "/": (a / b, da / b - a / b**2 * db)}
        options |= {" + ": (a + b, da + db)} if 0.01 < a / b < 100 else {}
        sign, (value, error) = min(options.items(), key=lambda o: norm(o[1][1]) / abs(o[1][0]))
        if norm(error) < KNOWN_SHARE * abs(value) and words[i] != words[j]:
            known.setdefault(f"{words[i]}{sign}{words[j]}", with_error(value, norm(error)))
    but = ", ".join(f"{text} = {figures}" for text, figures in [*known.items()][:4])
    named = ", ".join(dict.fromkeys(words.values()))
    return [f"The rows do not fix {named}" + f"; they do fix {but}" * bool(but) + "."]


def with_ones_snapped(shot: Shot, given: Collection[str]) -> tuple[Shot, list[Constant]]:
    """A found coefficient that cannot be told from ±1 goes, as in x' = y."""
    rates, others, snapped = shot.rates, dict(shot.constants), []
    for own in constants_of(shot)[0]:
        sign = 1 if own.value > 0 else -1
        is_near = abs(own.value - sign) < min(SNAP_ERRORS * own.stderr + 1e-6, SNAP_DISTANCE)
        if (
            is_near
            and own.stderr < SNAP_DISTANCE
            and own.name in set(shot.field.words) - set(given)
        ):
            rates = tuple(_at_one(rate, own.name, sign) for rate in rates)
            snapped.append(replace(own, name=_place_of(own.name, shot), snapped_to=str(sign)))
            del others[own.name]
    if snapped:
        trial = Shot(
            rates, others, shot.windows, shot.path, 15, tolerance=0.002, bounds=shot.bounds
        )
        if trial.nats < shot.nats + 0.5 * SNAP_ERRORS**2 * (len(snapped) + 0.5):
            return _renumbered(trial, given), snapped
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
        (s, r) for s, r in zip(names.solved, shot.rates, strict=True) if word in r.names
    )
    term = next(t for t in (rate.parts if rate.kind == "sum" else (rate,)) if word in t.names)
    bare = _at_one(without_sign(term) or term, word, 1).at(typical(shot.constants))
    return (
        f"{'coefficient' if bare.names else 'term'} of {short_text(bare)} in {names.symbol(state)}"
        + "'" * names.primes(state)
    )


def _renumbered(shot: Shot, given: Collection[str]) -> Shot:
    """So that snapping leaves no gap in c1, c2, …"""
    taken = {*given, *shot.windows.series.names.symbols}
    fresh = constant_names(taken)
    words = {word: word if word in taken else next(fresh) for word in shot.field.words}
    rates = [rate.substituted({a: name(b) for a, b in words.items()}) for rate in shot.rates]
    keys = (
        words[word] if run is None else in_run(words[word], run)
        for word, run in map(word_and_run, shot.keys)
    )
    constants = dict(zip(keys, shot.values.tolist(), strict=True))
    return Shot(rates, constants, shot.windows, shot.path, 5, tolerance=0.002, bounds=shot.bounds)
