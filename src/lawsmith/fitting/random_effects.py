"""Constants that vary at random between subjects, by the method of Lindstrom and Bates (1990).

Around each subject's own constants the model is taken as straight. Its effects can then be
integrated out of its block of the normal equations, which leaves those of the population.
"""

from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Mask, Matrix, Vector

LEAST_SPREAD = 1e-4  # In standard errors of a subject alone. It keeps their covariance invertible.
RESTART = 0.3  # Likewise. At no spread the likelihood is flat, so a search begins further out.


class Effects(NamedTuple):
    varies: Mask  # By constant.
    table: Matrix  # [subject, constant that varies]: how far each is from the population's.
    root: Matrix | None = None  # Of their covariance, in units of the noise. None before a fit.


class Marginal:
    """Constants are in `units`. The last row and column of a subject's gram are the residual's."""

    def __init__(self, effects: Effects, grams: Matrix, units: Vector) -> None:
        self.effects, self._own = effects, np.flatnonzero(effects.varies)
        self._units = units[self._own]
        # With its effects added back, a residual is one from the population's curve.
        shift = np.tile(np.eye(grams.shape[1]), (len(grams), 1, 1))
        shift[:, -1, self._own] = effects.table * self._units
        self._grams = shift @ grams @ shift.transpose(0, 2, 1)
        self._inner = self._grams[:, self._own[:, None], self._own]
        self._alone = 1 / np.sqrt(np.einsum("sii->i", self._inner) / len(grams) + 1e-300)
        root = np.diag(self._alone) if effects.root is None else effects.root * self._units[:, None]
        self.root, (self.covariances, self.log_determinant) = root, self._given(root)
        self.links = self.covariances @ self._grams[:, self._own]  # [subject, effect, constant]
        self.grams = self._grams - self._grams[:, :, self._own] @ self.links
        self.spent = float(np.einsum("sij,sji->", self.covariances, self._inner))

    def penalty(self, effects: Effects) -> float:
        return float(np.sum(np.linalg.solve(self.root, (effects.table * self._units).T) ** 2))

    def moved(self, steps: Matrix, damping: float) -> Effects:
        """Once each subject's population constants have moved by these steps."""
        best = self.links[..., -1] - np.einsum("sij,sj->si", self.links[..., :-1], steps)
        table = self.effects.table + (best / self._units - self.effects.table) / (1 + damping)
        return Effects(self.effects.varies, table, self.root / self._units[:, None])

    def likeliest_root(self, rows: float, variance: float | None) -> Matrix:
        """By maximum likelihood, with the `variance` of the noise unless that is None."""
        from scipy.optimize import minimize

        size, inner = len(self._own), self._inner
        sums, total = self._grams[:, self._own, -1], self._grams[:, -1, -1].sum()

        def nats(flat: Vector) -> tuple[float, Vector]:
            root = self._alone[:, None] * flat.reshape(size, size)
            covariances, log_determinant = self._given(root)
            best = np.einsum("sij,sj->si", covariances, sums)
            squares = max(total - np.sum(best * sums), 1e-14 * total) + 1e-300
            noise = variance or squares / rows
            left = sums - np.einsum("sij,sj->si", inner, best)
            slope = (inner - inner @ covariances @ inner).sum(axis=0) - left.T @ left / noise
            misfit = squares / variance if variance else rows * np.log(squares)
            return (misfit + log_determinant) / 2, (self._alone[:, None] * (slope @ root)).ravel()

        start = _at_least(self.root / self._alone[:, None], RESTART)
        scale = np.repeat(np.linalg.norm(start, axis=1), size)

        def scaled(flat: Vector) -> tuple[float, Vector]:
            cost, slope = nats(flat * scale)
            return cost, slope * scale

        found = minimize(scaled, start.ravel() / scale, jac=True, method="BFGS", tol=1e-4).x * scale
        root = _at_least(found.reshape(size, size), LEAST_SPREAD)
        return root * (self._alone / self._units)[:, None]

    def _given(self, root: Matrix) -> tuple[Matrix, float]:
        """Each subject's covariance given its rows, and the log of the volume that they lose."""
        stiffness = np.eye(len(root)) + root.T @ self._inner @ root
        if not np.isfinite(stiffness).all():
            return stiffness * np.nan, np.inf
        strengths, directions = np.linalg.eigh(stiffness)
        strengths = np.maximum(strengths, 1)
        halves = root @ directions / np.sqrt(strengths)[:, None]
        return halves @ halves.transpose(0, 2, 1), float(np.log(strengths).sum())


def _at_least(root: Matrix, least: float) -> Matrix:
    directions, strengths, _ = np.linalg.svd(np.nan_to_num(root))
    return directions * np.maximum(strengths, least)
