"""The start of a run, from its first measurements."""

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.dynamics.course import Course
from lawsmith.dynamics.simulation import paths
from lawsmith.dynamics.system import System
from lawsmith.models.curve import inverse_root

ROWS_FOR_A_VELOCITY, STEPS, NUDGE = 8, 6, 1e-6


def measured_start(
    system: System, course: Course, measured: Matrix, given: Vector
) -> tuple[Vector, Matrix]:
    """And the root of its covariance. `measured` is [time, state]; `given` is NaN where it is open.

    It takes as few rows as will do: the first, if that is complete and no velocity is wanted.
    """
    names, is_open, count = system.names, np.isnan(given), measured.shape[1]
    if not is_open.any():
        return given, np.zeros((len(given), 0))
    is_known, needed = np.isfinite(measured), is_open.reshape(-1, count).sum(axis=0)
    if (short := is_known.sum(axis=0) < needed).any():
        lacking = names.carried[short.argmax() + count * (names.order - 1)]
        raise ValueError(
            f'The rows do not say where "{lacking}" starts. Give --start "{lacking}=…".'
        )
    wanted = ROWS_FOR_A_VELOCITY if is_open[count:].any() else 1
    enough = np.minimum(is_known.sum(axis=0), wanted) * (needed > 0)
    rows = int((is_known.cumsum(axis=0) >= enough).all(axis=1).argmax()) + 1
    course = course._replace(times=course.times[:rows])
    measured, is_known = measured[:rows], is_known[:rows]
    sizes = np.array([state.high - state.low for state in system.states])
    noise = np.transpose([s.noise.of(x) for s, x in zip(system.states, measured.T, strict=True)])
    weights = 1 / np.maximum(noise, 1e-12 * sizes)[is_known]
    firsts = measured[is_known.argmax(axis=0), np.arange(count)]
    start = np.where(is_open, np.pad(firsts, (0, len(given) - count)), given)
    scales = np.r_[sizes, sizes / (np.ptp(course.times) or 1)][: len(given)]
    nudges = np.diag(NUDGE * scales)[is_open]
    for _ in range(STEPS):
        own = paths(system, system.rates, {}, np.vstack([start, start + nudges]), course)
        shown = own[..., :count][:, is_known] * weights
        if not np.isfinite(shown).all():
            raise ValueError("The simulation blows up within the first rows. Give --start.")
        slopes = (shown[1:] - shown[0]).T
        start = start + np.linalg.lstsq(slopes, measured[is_known] * weights - shown[0])[0] @ nudges
    return start, nudges.T @ inverse_root(slopes)[0]
