"""What is left after a fit: how its size varies over the rows, and whether it is just noise."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.expression.program import INDEX, KIND, PARENT, POWER, Program
from lawsmith.fitting.least_squares import Fit, tangent_basis
from lawsmith.fitting.objective import VALUE, Objective

# Errors are taken to be of one size unless growing with the target explains them this many
# nats better.
RELATIVE_NOISE_COST = 8.0
FLOORS = (0.9, 0.5, 0.1, 0.0)  # Quantiles of the target below which its errors may level off.
NEIGHBOUR_ROWS = 1500  # Enough to see a smooth residual in ten dimensions.
NEIGHBOURS, DEGREE, MAX_RATIOS = 3, 6, 8


def exact_on(fit: Fit, objective: Objective) -> Fit | None:
    """An exact fit to some rows, refitted to all of `objective`; None unless it stays exact.

    The weights are relative, or a term could hide in the rounding of the largest targets.
    """
    if not fit.is_exact:
        return None
    confirmed = Fit(fit.program, objective.tempered(0.5), iterations=5)
    return confirmed if confirmed.is_exact else None


def likeliest_floor(fit: Fit, objective: Objective) -> tuple[Fit, float | None]:
    """Refit under the weights that make the errors likeliest; and their quantile, if relative.

    Errors may be absolute, relative, or absolute for small values and relative for large ones.
    Digits lost in a file are relative errors too.
    """

    def length(rival: Fit) -> float:
        return rival.length - float(np.log(rival.objective.weights).sum())

    plain = Fit(fit.program, objective, 8)
    if objective.noise_is_given or not math.isfinite(plain.loss):
        return plain, None
    size = objective.values(fit.program)
    rivals = [(Fit(fit.program, objective.tempered(q, size), 4), q) for q in FLOORS]
    best = min(rivals, key=lambda rival: length(rival[0]))
    return best if length(plain) - length(best[0]) > RELATIVE_NOISE_COST else (plain, None)


def has_pattern(
    program: Program, objective: Objective, false_alarms: float, least: float = 0.0
) -> bool:
    """The one noise test: whether the residuals show a pattern that noise would not.

    Noise fails with the chance `false_alarms`. A pattern
    must hold the share `least` of the residuals' variance.
    """
    values = objective.values(program)
    residuals = objective.residuals(values)
    if objective.rows < 6 or not np.ptp(residuals) > 0:
        return False
    # A good approximation leaves fast ripples, too fine for neighbours in many dimensions. They
    # run along one input, or along the ratio of two of its terms.
    tops = np.flatnonzero(program.nodes[:, PARENT] < 0)[:MAX_RATIOS]
    terms = objective.linearised(program)[0][VALUE, tops] if len(tops) > 1 else values[None]
    varying = list(objective.varying)
    ripples = [residuals * np.sign(terms[0])] * bool(terms[0].min() < 0 < terms[0].max())
    lines = [*objective.x[varying], values, *np.nan_to_num(terms[1:] / terms[:1])]
    # Shuffled, so that the order of the rows breaks no ties. Ranks, against wild rows.
    order = np.random.default_rng(0).permutation(objective.rows)
    table = pd.DataFrame(np.array([residuals, *ripples, *lines])[:, order].T, copy=False)
    ranks = (table.rank().to_numpy().T - 0.5) / objective.rows - 0.5
    ranked, ranks = np.split(ranks, [1 + len(ripples)])
    used = program.nodes[program.nodes[:, KIND] == POWER, INDEX]
    spaces = {tuple(np.flatnonzero(np.isin(varying, used)).tolist()), tuple(range(len(varying)))}
    inputs = [ranks[np.array(space), :NEIGHBOUR_ROWS] for space in sorted(spaces) if len(space) > 1]
    along = [line for line in ranks if np.ptp(line)]
    tests = len(along) * (1 + len(ranked)) + len(inputs)
    return any(
        p * tests < false_alarms and share > least for p, share in _patterns(ranked, along, inputs)
    )


def _patterns(
    ranked: Matrix, lines: list[Vector], spaces: list[Matrix]
) -> Iterator[tuple[float, float]]:
    """For each kind, the quick first: the chance that noise shows it so strongly, and its share."""

    def agreement(residual: Vector, first: Indices, second: Indices) -> tuple[float, float]:
        mean = np.mean(residual[first] * residual[second]) / np.var(residual) + 1 / len(residual)
        return float(ndtr(-mean * np.sqrt(len(first)))), float(mean)

    for line in lines:
        order = np.argsort(line, kind="stable")
        yield from (agreement(residual, order[1:], order[:-1]) for residual in ranked)
        basis = tangent_basis(np.vander(2 * line, DEGREE + 1, increasing=True).T)
        explained = np.sum((basis[1:] @ ranked[0]) ** 2) / np.var(ranked[0])
        yield float(chdtrc(max(len(basis) - 1, 1), explained)), float(explained / len(line))
    for space in spaces:
        yield agreement(ranked[0], *_near_pairs(space))


def _near_pairs(inputs: Matrix) -> tuple[Indices, Indices]:
    """Each row with its nearest neighbours, every pair once."""
    rows = inputs.shape[1]
    points = inputs + np.random.default_rng(0).uniform(0, 1e-2, inputs.shape)  # Breaks ties.
    points, own, pairs = points.astype(np.float32), np.arange(rows), []
    nearness = points.T @ points.copy()
    nearness -= 0.5 * nearness.diagonal().copy()
    nearest = own
    for _ in range(NEIGHBOURS):
        nearness[own, nearest] = -np.inf
        nearest = nearness.argmax(axis=1)
        pairs.append(np.minimum(own, nearest) * rows + np.maximum(own, nearest))
    return np.divmod(np.unique(pairs), rows)
