"""Fit counts, errors by a factor, and tables with bad rows, by least squares again and again.

The loss that comes back is the one that normal errors would need to have the same likelihood, so
one score serves every kind of noise.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, gammaln

from lawsmith.arrays import Mask, Matrix, Vector
from lawsmith.expression.program import CONSTANT, OWNER, Program
from lawsmith.fitting.families import NORMAL
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.score import EXACT_LOSS

# Nats for having any bad row: where they are only possible, and where the user expects them.
POSSIBLE_OUTLIERS, EXPECTED_OUTLIERS = 4.0, 0.0
# Rows for each that may be set aside, beyond those that the constants need.
ROWS_PER_OUTLIER, ROWS_PER_EXPECTED_OUTLIER = 4.5, 2.5
SPARE_ROWS = 5  # Beyond the constants, before any row can be told from the others.
DOUBT_ROWS = 5.0  # With few rows to spare, a slight fault of the form looks like a bad row.
OUTLIER_CREDIT = 1.3  # Nats off each, since where there is one there are likely more.
NEAREST_OUTLIER = 3.8  # In standard deviations of the rows that are kept.
NEAREST_GROSS = 10.0  # The same, where bad rows cost more than usual. Long tails reach so far.
LEAST_SHARE = 3.0  # Of the mean square. The worst row has more, even where many bad ones raise it.
OUTLIER_GAP = 1.4  # Between the least miss that is set aside and the largest that is kept.
FULL_DEVIANCE = (
    1.5  # For each row. Counts that scatter more are taken to have a factor of their own.
)
PASSES, HALVINGS = 12, 4


class Priced(NamedTuple):
    loss: float
    kept: Mask | None = None


def reweighted(
    rows: Objective, program: Program, iterations: int, tolerance: float
) -> tuple[Matrix, float, Matrix, int]:
    """As `Objective.solve`. A start that already sees its bad rows is not led astray by them."""
    free = int((program.nodes[:, OWNER] == np.arange(len(program.nodes))).sum())
    is_exact_step = rows.family is NORMAL and rows.censored is None and not rows.series

    def descend(values: Vector, now: Priced) -> tuple[Matrix, float, Matrix, int]:
        nodes, best, steps = program.nodes, None, 0
        for _ in range(max(PASSES, iterations * bool(rows.series)) if iterations else 2):
            working = rows.working(values if now.loss < math.inf else None, now.kept)
            solve = partial(_whitened_step, working) if rows.series else working.solve
            trial, loss, information, more = solve(Program(nodes), iterations, tolerance)
            steps, after = steps + more, Priced(math.inf)
            for _ in range(HALVINGS * (loss < math.inf)):
                values = rows.values(Program(trial))
                after = _priced(rows, values, free)
                if after.loss <= now.loss * (1 + 1e-9) or is_exact_step:
                    break
                trial = (trial + nodes) / 2
            if best and not after.loss < best[1]:
                break
            best, nodes = (trial, after.loss, information), trial
            is_steady = is_exact_step or after.loss > now.loss * (1 - tolerance)
            if after.loss == math.inf or (is_steady and np.array_equal(after.kept, now.kept)):  # type: ignore[arg-type]
                break
            now = after
        assert best
        return best[0], float(best[1]), best[2], steps

    values = rows.values(program)
    start = _priced(rows, values, free)
    found = descend(values, start)
    if start.kept is not None:
        found = min(found, descend(values, Priced(math.inf)), key=lambda result: result[1])
    return found


def _whitened_step(
    rows: Objective, program: Program, iterations: int, _: float
) -> tuple[Matrix, float, Matrix, int]:
    """One Gauss–Newton step where errors follow each other, which no weights can stand for."""
    nodes, (values, slopes) = program.nodes.copy(), rows.slopes(program, 0, rows.rows)
    slopes, residuals = rows.whitened(slopes), rows.whitened(rows.residuals(values))
    centred, loss = rows.whitened(rows.linearised(program)[1]), float(np.mean(residuals**2))
    if not (loss < math.inf and np.isfinite(slopes).all()):
        return nodes, math.inf, centred @ centred.T, 1
    sizes, owners = np.abs(slopes).max(axis=1) + 1e-300, nodes[:, OWNER] == np.arange(len(nodes))
    step = np.linalg.lstsq(slopes.T / sizes, residuals, 1e-10)[0] / sizes if iterations else 0.0
    nodes[owners, CONSTANT] += step
    return nodes, loss, centred @ centred.T, 1


def kept_rows(rows: Objective, values: Vector, free: int) -> Mask | None:
    """None if no row is worth setting aside."""
    return _priced(rows, values, free).kept


def priced_loss(rows: Objective, values: Vector) -> float:
    """The loss that a `Fit` with these values would have."""
    return _priced(rows, values, 0).loss


def _priced(rows: Objective, values: Vector, free: int) -> Priced:
    misses = rows.distances(values)
    if not np.isfinite(misses).all():
        return Priced(math.inf)
    if rows.series:
        return Priced(rows.deviance(values, values) / rows.rows * rows.series.volume(rows.present))
    if rows.censored is None:
        return _of_measured(rows, misses, free)
    is_measured, kept = rows.censored == 0, np.ones(rows.rows, bool)
    loss, own = _of_measured(rows, misses[is_measured], free)
    if own is None:
        return Priced(rows.limits(values).loss)
    kept[is_measured] = own
    loss *= rows.limits(values, kept).loss / (np.mean(misses[is_measured][own] ** 2) + 1e-300)
    return min(Priced(rows.limits(values).loss), Priced(loss, kept), key=lambda own: own.loss)


def _of_measured(rows: Objective, misses: Vector, free: int) -> Priced:
    squares, count = misses**2, max(len(misses), 1)
    if not (loss := float(squares.sum()) / count) < math.inf:
        return Priced(math.inf)
    if rows.family.is_counted:
        variance = (rows.reference / rows.unit) ** 2
        excess = max(loss / variance / FULL_DEVIANCE, 1.0)
        return Priced(variance * math.exp(min(loss / variance, FULL_DEVIANCE) - 1) * excess)
    is_expected = rows.outlier_price <= EXPECTED_OUTLIERS
    most = int(
        (count - free - SPARE_ROWS)
        / (ROWS_PER_EXPECTED_OUTLIER if is_expected else ROWS_PER_OUTLIER)
        + 1
    )
    if (
        rows.outlier_price == math.inf
        or most < 1
        or loss <= EXACT_LOSS
        or squares.max() < LEAST_SHARE * loss
    ):
        return Priced(loss)
    # A bad row's size is taken to be as likely in one decade as in the next.
    order, k = np.argsort(squares), np.arange(1, most + 1)
    ordered, above = squares[order], np.cumsum(misses[order[: -most - 1 : -1]] > 0)
    worst, rounding = ordered[: -most - 1 : -1], (rows.step * float(rows.weights.mean())) ** 2 / 12
    variances = np.cumsum(ordered)[count - 1 - k] / (count - k - free)
    variances = np.maximum(variances, max(rounding * (rows.family is NORMAL), EXACT_LOSS / 100))
    which = gammaln(count + 1) - gammaln(k + 1) - gammaln(count - k + 1)
    # Bad rows often have one cause, and so lie on one side.
    which -= k * math.log(2) + betaln(above + 0.5, k - above + 0.5) - math.log(math.pi)
    nats = 0.5 * (count - k) * np.log(variances) + 0.5 * np.cumsum(np.log(worst + 1e-300))
    nats += which - OUTLIER_CREDIT * k + rows.outlier_price * (1 + DOUBT_ROWS / (count - free))
    nearest = NEAREST_GROSS if rows.outlier_price > POSSIBLE_OUTLIERS else NEAREST_OUTLIER
    nats[worst < nearest**2 * variances] = np.inf
    if not is_expected:  # A wrong form's misses fade into the others; a bad row stands apart.
        nats[worst < OUTLIER_GAP**2 * ordered[count - 1 - k]] = np.inf
    best = int(nats.argmin())
    priced = math.exp(min(2 * nats[best] / count, 700)) * (count - free) / count
    return Priced(priced, squares < worst[best]) if priced < loss else Priced(loss)
