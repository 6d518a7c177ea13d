"""Every quadratic term at once, less those that the rows do not need.

Where a state moves far between two rows, no smoother knows its path, and proposals fail. A system
that holds the right terms among others draws that path itself.
"""

import numpy as np

from lawsmith.dynamics.candidates import Candidate
from lawsmith.dynamics.proposals import Part
from lawsmith.dynamics.refinement import refitted, reweighted, with_finer_steps
from lawsmith.dynamics.shooting import EXACT_ERROR, Shot
from lawsmith.dynamics.smoothing import smoothed
from lawsmith.dynamics.windows import Windows
from lawsmith.fitting.arrow import inverse
from lawsmith.models.model import Model

WINDOW_ROWS, STEPS_PER_ROW, ITERATIONS = 3, 8, 60
MOST_CONSTANTS, CELLS_PER_CONSTANT = 130, 6
TERM_NATS, TRIED_WEAKEST = 7.0, 4


def pruned(
    form: Model, present: Candidate, given: Windows, taken: set[str], per_head: bool
) -> tuple[Candidate, Shot] | None:
    """The candidate, and its fit in windows as long as those `given`."""
    series, weights = given.series, np.ones_like(given.row_weights)
    step = float(np.median(series.gaps)) / STEPS_PER_ROW
    windows = Windows(series, weights, WINDOW_ROWS * series.names.order, step, given.is_stiff)
    through = smoothed(series, weights, series.filled()[:, : weights.shape[1]])
    fillings = {h: Part(h, form, present, windows, through).quadratic(per_head) for h in form.holes}
    count = sum(map(len, fillings.values()))
    if count > min(MOST_CONSTANTS, windows.counts.sum() / CELLS_PER_CONSTANT):
        return None
    named = present._replace(fillings=fillings).named(taken)
    rates = named.rates(form)
    for share in (1.0, 0.01):  # The second cannot blow up.
        start = {w: c * (1 if w in form.constants else share) for w, c in named.constants.items()}
        if (
            shot := Shot(rates, start, windows, through.path, ITERATIONS, bounds=form.bounds)
        ).nats < np.inf:
            break
    while shot.nats < np.inf:
        shot = reweighted(with_finer_steps(shot))[0]
        if len(kept := _needed(shot, form)) < len(shot.values):
            named = named.only_with(kept)
            shot = Shot(named.rates(form), kept, shot.windows, shot.path, 20, bounds=form.bounds)
        elif (length := shot.windows.length) < given.length:
            shot = refitted(shot, shot.windows.changed(length=min(2.5 * length, given.length)))
        else:
            return named.at(shot.constants, form), shot
    return None


def without_weakest(shot: Shot) -> dict[str, float]:
    """Less the constant that a refit misses least, if that is little; and any that have died out.

    A step may be needed although the rows fix only its ratio to another, which errors would hide.
    """
    information = shot.information(np.sqrt((shot.losses + EXACT_ERROR**2) * shot.windows.variances))
    alone = dict(zip(shot.keys, information.diagonal() * shot.values**2, strict=True))
    if len(alive := {w: c for w, c in shot.constants.items() if alone[w] > 1}) < len(alone):
        return alive
    errors = inverse(information).diagonal()
    for k in np.argsort(shot.values**2 / np.abs(errors))[:TRIED_WEAKEST]:
        held, own = (
            {shot.keys[k]: (0.0, 0.0)},
            (shot.rates, shot.constants, shot.windows, shot.path),
        )
        if (
            Shot(*own, 12, shot.nats + TERM_NATS, bounds=held, keeps_signs=True).nats
            < shot.nats + TERM_NATS
        ):
            return {word: value for word, value in alive.items() if word not in held}
    return alive


def _needed(shot: Shot, form: Model) -> dict[str, float]:
    """Without the weakest constants, up to a third of them, by their standard errors."""
    information = shot.information(np.sqrt((shot.losses + EXACT_ERROR**2) * shot.windows.variances))
    sizes = np.sqrt(np.abs(information.diagonal())) + 1e-150
    covariance = np.linalg.inv(information / np.outer(sizes, sizes) + 1e-11 * np.eye(len(sizes)))
    scaled, is_free = (
        shot.values * sizes,
        np.array([w not in form.constants for w in shot.constants]),
    )
    is_kept = np.ones(len(sizes), bool)
    for _ in range(-(-len(sizes) // 3)):
        nats = np.where(is_kept & is_free, 0.5 * scaled**2 / np.abs(covariance.diagonal()), np.inf)
        if not nats[k := nats.argmin()] < TERM_NATS:
            break
        follow = covariance[k] / covariance[k, k]
        scaled, covariance = (
            scaled - follow * scaled[k],
            covariance - np.outer(follow, covariance[k]),
        )
        is_kept[k] = False
    values = (scaled / sizes).tolist()
    return {word: values[k] for k, word in enumerate(shot.constants) if is_kept[k]}
