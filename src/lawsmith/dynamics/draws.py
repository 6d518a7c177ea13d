"""A system's constants from no start at all.

Each draw takes a size for every hidden state and a time scale for every term, and then the
constants that make the terms so large. That holds in any units.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.dynamics.expansion import expanded
from lawsmith.dynamics.field import Field
from lawsmith.dynamics.names import word_and_run
from lawsmith.dynamics.series import Series
from lawsmith.dynamics.shooting import Shot
from lawsmith.dynamics.windows import Windows
from lawsmith.expression.formula import Formula, quotient, values
from lawsmith.expression.program import Bounds, limits_of
from lawsmith.fitting.budget import Budget

DRAWS, HEATS = 512, ((24, 6), (6, 20), (2, 60))  # So many leaders get so many steps.
BALANCING_STEPS, RIDGE, TURNED_SHARE = 6, 0.03, 0.1


def best_of_draws(
    rates: Sequence[Formula],
    constants: Mapping[str, float],
    known: Collection[str],
    windows: Windows,
    guess: Matrix,
    bounds: Bounds,
    budget: Budget,
    rng: np.random.Generator,
    share: float = 1.0,
) -> Shot | None:
    """The `known` constants begin as they are. It takes that `share` of the usual work."""
    keys, series = list(constants), windows.series
    stems = [word_and_run(key)[0] for key in keys]
    words = [*dict.fromkeys(word for word in stems if word not in known)]
    draws = np.tile([*constants.values()], (int(DRAWS * share), 1))
    fixed = {word: constants[key] for key, word in zip(keys, stems, strict=True) if word in known}
    drawn = _balanced(rates, words, fixed, series, len(draws), rng)
    for k, word in enumerate(stems):
        draws[1:, k] = drawn[word][1:] if word in words else draws[1:, k]
    draws = np.clip(draws, *limits_of(bounds, stems))
    starts = np.tile(guess[windows.rows[:, 0]], (len(draws), 1, 1))
    paths = windows.simulate(Field.of(rates, series.names, keys), draws, starts)
    misses = windows.weights * (windows.measured - paths[..., : len(windows.counts)])
    losses = np.log((misses**2).sum(axis=(1, 2))) @ windows.counts
    leaders = [(draws[k], guess) for k in np.argsort(losses) if np.isfinite(losses[k])]
    shots = list[Shot]()
    for count, steps in HEATS:
        shots = [
            Shot(
                rates,
                dict(zip(keys, own, strict=True)),
                windows,
                path,
                steps,
                bounds=bounds,
                keeps_signs=True,
            )
            for k, (own, path) in enumerate(leaders[: max(round(count * share), 1)])
            if not (k and budget.is_late)
        ]
        shots = sorted((shot for shot in shots if shot.nats < np.inf), key=lambda shot: shot.nats)
        leaders = [(shot.values, shot.path) for shot in shots]
    return next(iter(shots), None)


def _balanced(
    rates: Sequence[Formula], words: Sequence[str], fixed: Mapping[str, float], series: Series,
    count: int, rng: np.random.Generator,
) -> dict[str, Vector]:  # fmt: skip
    """By Gauss–Newton steps in the logarithms."""
    names, span = series.names, series.span
    table = np.hstack([series.values, series.table(series.filled())[:, len(names.states) :]])
    sizes = np.sqrt(np.nanmean(table**2, axis=0)) * rng.uniform(0.5, 2, (count, table.shape[1]))
    hidden = [*map(names.symbol, names.hidden)]
    unknown, seen = [*words, *hidden], dict(zip(names.symbols, sizes.T, strict=True))

    def time_scale() -> Vector:
        shortest = np.quantile(series.gaps, 0.1)
        return np.exp(rng.uniform(np.log(shortest), np.log(2 * span), count))

    # Each formula should be as large as its symbol, over a time.
    goals: list[tuple[Formula, str, Vector | float]] = [
        (start, names.symbol(own), 1.0) for own, start in names.starts.items() if start.names
    ]
    goals += [
        (s, names.symbol(own), 1.0)
        for own, s in names.starts.items()
        if _is_a_size(s, own in names.hidden)
    ]
    for state, rate in zip(names.solved, rates, strict=True):
        for term in (quotient(own.factors) for own in expanded(rate)):
            goals.append((term, names.symbol(state), time_scale() ** names.primes(state)))

    def misses(logs: Matrix) -> Matrix:
        columns = {**fixed, **seen, **dict(zip(unknown, np.exp(logs.T), strict=True))}
        ratios = [
            values(formula, columns, count) * time / columns[own] for formula, own, time in goals
        ]
        return np.nan_to_num(np.log(np.abs(ratios)), posinf=0, neginf=0).T

    measured = sizes[
        np.arange(count)[:, None], rng.integers(len(names.states), size=(count, len(unknown)))
    ]
    kinds = rng.integers(3, size=measured.shape)
    kinds[:, len(words) :] = 0
    logs = first = np.log(
        np.choose(kinds, [measured, 1.0, 1 / time_scale()[:, None]])
    ) + rng.normal(size=kinds.shape)
    for _ in range(BALANCING_STEPS if unknown else 0):
        now = misses(logs)
        slopes = np.stack(
            [(misses(logs + 0.01 * own) - now) / 0.01 for own in np.eye(len(unknown))], 1
        )
        normal = slopes @ slopes.transpose(0, 2, 1) + RIDGE * np.eye(len(unknown))
        pull = slopes @ now[..., None] + RIDGE * (logs - first)[..., None]
        logs = logs - np.clip(np.linalg.solve(normal, pull)[..., 0], -8, 8)
    is_turned = (rng.random((count, 1)) < TURNED_SHARE) & (rng.random(logs.shape) < 0.4)
    return dict(zip(unknown, np.where(is_turned, -1, 1).T * np.exp(logs.T), strict=True))


def _is_a_size(start: Formula, is_hidden: bool) -> bool:
    """A start of 0 or 1 says little of how large its state will be."""
    return is_hidden and not start.names and abs(values(start, {}, 1)[0]) > 1
