"""Least squares where some constants take a value in each group.

Those values are inputs of the program, so one pass gives every row's slopes.

A group that *leans* on the others has a normal prior, with their centre and their spread.
"""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Indices, Mask, Matrix, Vector, norm
from lawsmith.expression.program import Program
from lawsmith.fitting.arrow import BlockArrow, diagonal, held_damping, inverse, ridged, root_of
from lawsmith.fitting.kernels.solver import WHOLE_ROWS
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.prior import CONSTANT_RANGE
from lawsmith.fitting.random_effects import Effects, Marginal
from lawsmith.fitting.score import EXACT_LOSS

# Of a typical group's information: the least that a thin group's prior has, and the most.
WEAKEST_PRIOR, STRONGEST_PRIOR = 1e-9, 1e3
UNFIXED = 1e11  # A variance this many times what it would be alone is the ridge's doing.
HOLDING = 1e7  # Of a group's information: what keeps its constants on a constraint.
STEADY_SPREAD = 0.05
MIXED_TOLERANCE = 1e-5  # Steps and spreads take turns, and never quite come to rest.
WIDEST_RANGE = 10.0  # A far constant, such as a year, ranges less widely than it is large.


class Pool(NamedTuple):
    table: Matrix  # [group, constant], in the order of the program's names.
    differs: Mask  # By constant.
    centre: Vector  # Of those that differ, as is the spread.
    spread: Vector
    limits: Matrix  # [least and most, constant]
    leaning: Mask | None = None  # By group. None if all do, and the prior is fitted with them.
    effects: Effects | None = None  # Of the subjects, around their group's constants.

    @property
    def moving(self) -> Mask:
        """The constants that are not the same on all rows."""
        return self.differs | self.effects.varies if self.effects else self.differs

    def standing_alone(self) -> "Pool":
        """For plain least squares: no group leans on the others."""
        return self._replace(leaning=np.zeros(len(self.table), bool), spread=self.spread + np.inf)

    def on_rows(self, rows: Objective) -> Matrix:
        """[constant that is moving, row]"""
        columns = self.table[:, self.moving].T[:, rows.groups]
        if self.effects:
            columns[self.effects.varies[self.moving]] += self.effects.table.T[:, rows.subjects]
        return columns

    def placed(self, program: Program, rows: Objective, first: int) -> tuple[Program, Objective]:
        """A constant that differs is its free self, at zero, plus a feature from `first` on."""
        at_zero = program.at(np.where(self.moving, 0, self.table[0]))
        return at_zero, rows.with_columns(first, self.on_rows(rows))


class Equations:
    """The normal equations at a pool's values, with each constant in units of its mean effect."""

    def __init__(self, pool: Pool, program: Program, rows: Objective, first: int) -> None:
        program, rows = pool.placed(program, rows, first)
        self.pool, values, groups = pool, rows.values(program), rows.groups
        assert groups is not None
        working, (count, size) = rows.working(values), pool.table.shape
        blocks = range(0, rows.rows, WHOLE_ROWS)
        slopes = np.hstack([working.slopes(program, k, k + WHOLE_ROWS)[1] for k in blocks])
        self.units = np.array([norm(row) / np.sqrt(count) or 1.0 for row in slopes])
        columns = np.vstack([slopes / self.units[:, None], working.residuals(values)])
        self.values, self.columns, self.marginal = values, working.whitened(columns), None
        if pool.effects and rows.subjects is not None:
            own = _grams(self.columns, rows.subjects, len(pool.effects.table))
            self.marginal = Marginal(pool.effects, own, self.units)
            self.homes = np.zeros(len(own), int)  # Each subject's group.
            self.homes[rows.subjects], gram = groups, np.zeros((count, size + 1, size + 1))
            np.add.at(gram, self.homes, self.marginal.grams)
        else:
            gram = _grams(self.columns, groups, count)
        self.gram, self.gradient = gram[:, :-1, :-1], gram[:, -1, :-1]
        self.own, self.shared = np.flatnonzero(pool.differs), np.flatnonzero(~pool.differs)
        self.sizes = np.bincount(groups, rows.weights > 0, count)
        self.squares, self.known = gram[:, -1, -1].sum(), None  # The second is a variance.
        if rows.family.is_counted:
            self.known = (rows.reference / rows.unit) ** 2
        elif rows.censored is not None:
            self.known = rows.limits(values).scale ** 2
        self.is_thin = self.sizes < len(self.own) + np.isfinite(pool.spread).all()
        self.leaning = np.ones(count, bool) if pool.leaning is None else pool.leaning | self.is_thin
        self.spent = float(np.minimum(self.sizes, len(self.own)).sum() + len(self.shared)) / 2
        for _ in range(3):  # The noise and the constants' share of the rows depend on each other.
            own_variance = self.squares / max(self.sizes.sum() - self.spent, 1)
            self.variance = max(self.known or own_variance, EXACT_LOSS)
            self._weigh()

    def _weigh(self) -> None:
        spread = self.pool.spread * self.units[self.own]
        prior = np.minimum(self.variance / (spread**2 + 1e-300), STRONGEST_PRIOR)
        self.prior = (
            np.maximum(prior, WEAKEST_PRIOR * self.is_thin[:, None]) * self.leaning[:, None]
        )
        self.blocks = self.gram[:, self.own[:, None], self.own] + diagonal(self.prior)
        self.inverses = inverse(self.blocks)
        # How far each value is the rows' and not the prior's.
        self.shares = np.clip(1 - self.prior * np.einsum("gii->gi", self.inverses), 0, 1)
        centres = (1 - self.shares.mean(axis=0)).sum() * (self.pool.leaning is None)
        self.spent = float(self.shares.sum() + centres + len(self.shared))

    def holding(self, slopes: Sequence[Matrix]) -> "Equations":
        """With each group's constants unable to move along its [constraint, constant]."""
        held = copy(self)
        held.gram = self.gram.copy()
        for gram, own in zip(held.gram, slopes, strict=True):
            basis = np.linalg.qr((own / self.units).T)[0]
            gram += HOLDING * max(gram.max(), 1.0) * basis @ basis.T
        held._weigh()
        return held

    def penalty(self, pool: Pool) -> float:
        gaps = (pool.table[:, self.own] - pool.centre) * self.units[self.own]
        own = self.marginal.penalty(pool.effects) if self.marginal and pool.effects else 0.0
        return float(np.sum(self.prior * gaps**2)) + own

    def nats(self) -> float:
        """For stating each group's values, once their centre is stated."""
        if self.marginal:
            return self.marginal.log_determinant / 2
        sizes = np.linalg.slogdet(ridged(self.blocks))[1].sum() - np.log(self.prior + 1e-300).sum()
        return float(max(sizes, 0) / 2 * (1 - 1 / len(self.blocks)))

    def stiffness(self, spread: float) -> Vector | None:
        """As in `prior.stiffness`, of the shared constants and of the centres of the others.

        `spread` is the loss of the target's mean.
        """
        pool, covariance = self.pool, inverse(self._arrow().eliminated()[2])
        values = np.append(pool.table[0, self.shared], pool.centre)
        sizes = np.abs(values * self.units[[*self.shared, *self.own]])
        # A change by this much moves the fit as far as the target varies.
        natural = np.sqrt(spread * self.sizes.mean())
        ranges = CONSTANT_RANGE * np.clip(sizes, natural, WIDEST_RANGE * natural)
        if len(covariance) != len(ranges) or not np.isfinite(covariance).all():
            return None
        return 1 / np.maximum(np.linalg.eigvalsh(covariance / np.outer(ranges, ranges)), 1e-30)

    def likeliest_spread(self, pool: Pool) -> Vector:
        """By MacKay's fixed point. It never reaches zero, from where it could not come back."""
        squares = ((pool.table[:, self.own] - pool.centre) ** 2).sum(axis=0)
        spread = np.sqrt(squares / (self.shares.mean(axis=0) * (len(self.blocks) - 1) + 1e-300))
        return np.maximum(spread, np.sqrt(self.variance / STRONGEST_PRIOR) / self.units[self.own])

    def moved(self, damping: float) -> Pool:
        pool, own, shared = self.pool, self.own, self.shared
        pull = self.prior * (pool.table[:, own] - pool.centre) * self.units[own]
        inner, outer = self.gradient[:, own] - pull, self.gradient[:, shared].sum(axis=0)
        damped = self._arrow().damped(
            damping + held_damping(pool.table[:, own], inner, pool.limits[:, own]),
            np.append(
                damping + held_damping(pool.table[0, shared], outer, pool.limits[:, shared]),
                np.zeros(len(own) * (pool.leaning is None)),
            ),
        )
        moves, step = damped.step(inner, np.append(outer, pull.sum(axis=0))[: len(damped.corner)])
        table, centre = pool.table.copy(), pool.centre
        table[:, shared] += step[: len(shared)] / self.units[shared]
        table[:, own] += moves / self.units[own]
        centre = centre + step[len(shared) :] / self.units[own] if pool.leaning is None else centre
        table, effects = np.clip(table, *pool.limits), None
        if self.marginal:
            effects = self.marginal.moved(((table - pool.table) * self.units)[self.homes], damping)
        return pool._replace(table=table, centre=centre, effects=effects)

    def roots(self) -> tuple[Matrix, Mask]:
        """For each group S, where σ²·S·Sᵀ is the covariance; and which constants are not fixed."""
        inverses, links, left = self._arrow().eliminated()
        reduced = inverse(left)
        through = np.zeros((*self.gradient.shape, len(reduced)))
        through[:, self.own], through[:, self.shared, np.arange(len(self.shared))] = -links, 1
        covariance = through @ reduced @ through.transpose(0, 2, 1)
        covariance[:, self.own[:, None], self.own] += inverses
        variances = np.einsum("gii->gi", covariance)
        alone = np.where(self.pool.differs, np.einsum("gii->gi", self.gram), len(self.gram))
        roots = root_of(covariance) / self.units[:, None]
        return roots, variances * np.maximum(alone, 1e-200) > UNFIXED

    def lone_errors(self) -> Matrix:
        """[group, constant that differs]: from a group's own rows, given the shared constants."""
        inverses = inverse(self.gram[:, self.own[:, None], self.own])
        return (
            np.sqrt(self.variance * np.abs(np.einsum("gii->gi", inverses))) / self.units[self.own]
        )

    def _arrow(self) -> BlockArrow:
        """The constants that all blocks share are the shared ones, then any fitted centres."""
        own, shared, count = self.own, self.shared, len(self.shared)
        coupling = np.concatenate([self.gram[:, own[:, None], shared], -diagonal(self.prior)], 2)
        corner = np.diag(np.append(np.zeros(count), self.prior.sum(axis=0)))
        corner[:count, :count] = ridged(self.gram[:, shared[:, None], shared].sum(axis=0))
        size = len(corner) if self.pool.leaning is None else count
        return BlockArrow(self.blocks, coupling[..., :size], corner[:size, :size])


def _grams(columns: Matrix, codes: Indices, count: int) -> Matrix:
    grams = np.empty((count, len(columns), len(columns)))
    for i, j in zip(*np.triu_indices(len(columns)), strict=True):
        grams[:, i, j] = grams[:, j, i] = np.bincount(codes, columns[i] * columns[j], count)
    return grams


def fitted_pool(
    pool: Pool, program: Program, rows: Objective, first: int, iterations: int, tolerance: float
) -> Pool:
    """It stops when a step gains less than `tolerance` variances of the noise."""

    def squares(trial: Pool, near: Vector | None = None) -> float:
        placed, extended = trial.placed(program, rows, first)
        return extended.deviance(own := extended.values(placed), own if near is None else near)

    damping, now, is_first = 1e-4, squares(pool), True
    for _ in range(iterations if now < np.inf else 0):
        equations = Equations(pool, program, rows, first)
        if not np.isfinite(equations.inverses).all():
            break
        now = now if rows.censored is None else squares(pool)
        before = now + equations.penalty(pool)
        while damping < 1e6:
            trial = equations.moved(damping)
            if (after := squares(trial, equations.values)) + equations.penalty(trial) <= before * (
                1 + 1e-13
            ):
                break
            damping = max(10 * damping, 1e-6)
        else:
            break
        gain, is_steady = before - after - equations.penalty(trial), damping < 1e-3
        if pool.leaning is None:
            trial = trial._replace(spread=equations.likeliest_spread(trial))
            change = np.abs(np.log(trial.spread / pool.spread)) * equations.shares.mean(axis=0)
            is_steady &= bool((change < STEADY_SPREAD).all())
        if (marginal := equations.marginal) and trial.effects:
            root = marginal.likeliest_root(equations.sizes.sum(), equations.known)
            trial = trial._replace(effects=trial.effects._replace(root=root))
            gain, tolerance = np.inf if is_first else gain, max(tolerance, MIXED_TOLERANCE)
            is_first = False
        pool, now, damping = trial, after, damping / 30
        if is_steady and gain < tolerance * equations.variance:
            break
    return pool
