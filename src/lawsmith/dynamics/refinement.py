"""The windows, steps and weights on which a system is fitted."""

import numpy as np

from lawsmith.arrays import Mask, Matrix, Vector
from lawsmith.dynamics.series import ROWS_PER_TURN, Series
from lawsmith.dynamics.shooting import EXACT_ERROR, Shot
from lawsmith.dynamics.smoothing import Smooth, bad_cells, noise_floors, smoothed, weights_for
from lawsmith.dynamics.windows import MOST_STEPS, Windows

TURNS_PER_WINDOW, FEWEST_WINDOWS, SHORTEST_WINDOW = 5, 5, 5
SHORTEST_STEPS = 3  # Rows in a map's first windows.
LONGEST_WINDOW = 2000  # Rows. Longer ones would fix the constants little better.
STEP_MOVE = 0.25  # Of a state's spread, the most that a first step moves it.
STEP_ERROR = 0.05  # Of the residuals, what the integration may add to them.
SMOOTHER_ERROR = 0.01  # Of a state's spread: by this a smoother may miss a good row on a bend.
MANY_STEPS = 16  # Between two rows. From here on it may add as much as they hold.
CHAOS, CHAOTIC_TURNS = 200.0, 10  # The growth of a small change in a start, over so many turns.
BOUND = 30.0  # Ranges of the data. A path that goes further has blown up.
SLACK_NATS = 5.0
MOST_CELLS = 12_000_000  # Rows times states times unknowns, in one fit: about 0.6 GB.
CORRELATED = 0.25  # The correlation of neighbouring residuals that counts.
CLOSE_LOSS = 1e-3  # Of a state's variance.


def first_windows(series: Series) -> tuple[Windows, Smooth]:
    """Short enough for a rough system to follow the rows."""
    weights, is_bad = np.ones_like(series.values), np.zeros(series.values.shape, bool)
    smooth = smoothed(series, weights)
    if series.names.is_map:
        weights = weights_for(smooth.path, np.full(weights.shape[1], np.inf), series.sigmas)
        return Windows(series, weights, SHORTEST_STEPS, np.inf), smooth
    for _ in range(4):
        misses = np.where(is_bad, np.nan, smooth.misses)
        floors = noise_floors(misses, smooth.path, series.noise)
        own = weights_for(smooth.path, floors, series.sigmas)
        spreads = np.nanstd(series.values * own, axis=0)
        is_bad |= _worst(bad_cells(misses * own, SMOOTHER_ERROR * spreads), misses * own)
        is_bad &= series.has_bad_cells
        if np.allclose(weights, weights := own * ~is_bad, 0.3, 0):
            break
        smooth = smoothed(series, weights)
    longest = max(run.stop - run.start for run in series.spans())
    length = longest if series.is_short else longest / FEWEST_WINDOWS
    length = min(TURNS_PER_WINDOW * series.turning_rows(), length)
    length = max(length, SHORTEST_WINDOW * series.names.order, min(longest, 10) * (longest < 50))
    same, gaps = (np.diff(series.runs) == 0) & (np.diff(series.times) > 0), series.gaps
    if series.spans_decades:
        return Windows(series, weights, longest, float(np.median(gaps)), is_stiff=True), smooth
    speeds = np.abs(np.diff(smooth.path, axis=0)[same] / gaps[:, None]) / (
        smooth.path.std(axis=0) + 1e-300
    )
    step = np.clip(
        STEP_MOVE / (np.quantile(speeds.max(axis=1), 0.97) + 1e-300),
        *np.median(gaps) * np.array([1 / 8, 2]),
    )
    return Windows(series, weights, length, float(step)), smooth


def correlations(shot: Shot) -> Vector:
    """Of each state's residual with the next one."""
    own = np.nan_to_num(shot.residuals)
    return np.clip((own[1:] * own[:-1]).sum(axis=0) / ((own**2).sum(axis=0) + 1e-300), -1, 0.999)


def is_exact(shot: Shot) -> bool:
    return bool(shot.losses.max() < EXACT_ERROR**2)


def refitted(shot: Shot, windows: Windows, iterations: int = 15) -> Shot:
    return Shot(
        shot.rates,
        shot.constants,
        windows,
        shot.path,
        iterations,
        tolerance=0.002,
        bounds=shot.bounds,
        prior=shot.prior,
    )


def path_on(shot: Shot, windows: Windows) -> Matrix:
    """[row, carried], in other windows but without a refit."""
    starts = shot.path[windows.rows[:, 0]]
    return windows.simulate(shot.field, shot.values[None], starts[None])[0][windows.is_row]


def stays_bounded(shot: Shot) -> bool:
    """Whether each run, simulated from its start to its end, keeps near the data."""
    windows = shot.windows
    path = shot.path if windows.is_whole else path_on(shot, windows.whole)
    own, values = path[:, : windows.measured.shape[2]], windows.series.values
    ranges = np.nanmax(values, axis=0) - np.nanmin(values, axis=0)
    return bool((np.abs(own - np.nanmean(values, axis=0)) < BOUND * ranges).all())


def with_finer_steps(shot: Shot, least: float = EXACT_ERROR, most: float = STEP_ERROR) -> Shot:
    """Halved until the integration's error is at `most` that share of the residuals, or `least`."""
    while (windows := shot.windows).steps.max() < MOST_STEPS // (8 if windows.is_stiff else 2):
        if windows.series.names.is_map:
            break
        gap = float((np.median if windows.is_stiff else np.max)(windows.series.gaps))
        finer = windows.changed(step=min(windows.step, gap) / 2)
        moved = (path_on(shot, finer) - shot.path)[:, : len(shot.losses)] * windows.row_weights
        errors = np.mean(moved**2, axis=0) / windows.variances
        share = most if windows.steps.max() < MANY_STEPS else most / STEP_ERROR
        if (errors < share**2 * shot.losses + (least / 3) ** 2).all():
            break
        if (trial := refitted(shot, finer)).nats == np.inf:
            break
        shot = trial
    return shot


def reweighted(shot: Shot, noise: str | None = None) -> tuple[Shot, Vector]:
    """Under the noise that its residuals show, without the bad cells. Also gives the floors."""
    values, sigmas = shot.windows.series.values, shot.windows.series.sigmas
    misses = values - shot.path[:, : values.shape[1]]
    floors = noise_floors(
        np.where(shot.windows.row_weights > 0, misses, np.nan),
        shot.path,
        noise or shot.windows.series.noise,
    )
    floors = np.where((shot.losses < EXACT_ERROR**2) | (sigmas is not None), np.inf, floors)
    weights = weights_for(shot.path, floors, sigmas)
    is_bad = bad_cells(misses * weights, EXACT_ERROR * np.nanstd(values * weights, axis=0))
    is_bad &= shot.windows.series.has_bad_cells
    trial = refitted(shot, shot.windows.changed(weights * ~is_bad))
    return (trial if trial.nats < np.inf else shot), floors


def lengthened(shot: Shot, digits: float, is_final: bool = False) -> Shot:
    """In longer windows, while the starts that this spares pay for the errors that it adds.

    A final system that misfits anyway is held to as long a forecast as it can make.
    """
    tolerated = CLOSE_LOSS * (is_final and correlations(shot).max() > CORRELATED)
    while not (windows := shot.windows).is_whole and windows.length < LONGEST_WINDOW:
        longer = windows.changed(length=2.5 * windows.length)
        # Through chaos a fit can shadow the rows for long, by constants that are finely wrong.
        turns = min(longer.length, longer.rows.shape[1]) / windows.series.turning_rows()
        if turns > CHAOTIC_TURNS and not is_exact(shot) and growth(shot, longer) > CHAOS:
            break
        trial = refitted(shot, longer)
        spared = windows.is_open.sum() - longer.is_open.sum()
        pays = trial.nats < shot.nats + digits * spared + SLACK_NATS
        if not (pays or (trial.nats < np.inf and trial.losses.max() < tolerated)):
            break
        shot = trial
    return shot


def _worst(is_bad: Mask, misses: Matrix) -> Mask:
    """A bad cell draws the smoother off its neighbours, so only the worst among those counts."""
    sizes = np.pad(np.nan_to_num(np.abs(misses)), ((2, 2), (0, 0)))
    return is_bad & (
        sizes[2:-2] >= np.lib.stride_tricks.sliding_window_view(sizes, 5, axis=0).max(axis=2)
    )


def on_more_rows(shot: Shot, series: Series) -> Shot:
    """From windows so short that the raw rows serve for their starts."""
    carried = shot.starts.shape[1]
    most = MOST_CELLS // (carried * (1 + len(shot.values) + carried))
    series = series.thinned(most, most // 20)
    turn = series.turning_rows()
    guess = series.filled(max(int(turn // ROWS_PER_TURN), 1))
    length = max(min(turn, len(series.times) / 8), 8 * series.names.order)
    weights = np.ones(series.values.shape) if series.sigmas is None else 1 / series.sigmas
    windows = Windows(series, weights, length, shot.windows.step, shot.windows.is_stiff)
    more = Shot(shot.rates, shot.constants, windows, guess, 15, bounds=shot.bounds)
    if more.nats == np.inf:
        return shot
    return lengthened(reweighted(more)[0], float(np.log(len(series.times))) / 2, is_final=True)


def growth(shot: Shot, windows: Windows) -> float:
    """Of a small change in the starts, over these windows."""
    spreads = shot.path.std(axis=0) + 1e-300
    starts = shot.path[windows.rows[:, 0]] + 1e-7 * spreads * np.arange(1, len(spreads) + 1)
    moved = windows.simulate(shot.field, shot.values[None], starts[None])[0][windows.is_row]
    return float(np.abs((moved - path_on(shot, windows)) / spreads).max() / (1e-7 * len(spreads)))
