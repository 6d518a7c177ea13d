"""Errors that follow each other along an axis: at a distance d they correlate by exp(−d/reach).

On even steps that is an AR(1) process. Each row depends only on the one before it, so the work is
in proportion to the rows.
"""

from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Indices, Mask, Matrix, Vector

SHORTEST_REACH, REACHES = 0.3, 14  # In typical steps; and how many are tried, up to the whole span.
CLOSEST = 0.05  # Of a typical step. Rows that are closer do not share all of their error.


class Series(NamedTuple):
    order: Indices  # Of the rows: run by run, and along the axis in each.
    places: Vector  # In that order, as are the runs; in typical steps.
    runs: Indices
    reach: float = SHORTEST_REACH

    @classmethod
    def along(cls, axis: Vector, runs: Indices | None, by_rank: bool) -> "Series":
        runs = np.zeros(len(axis), int) if runs is None else runs
        order = np.lexsort((axis, runs))
        gaps = np.diff(axis[order])[np.diff(runs[order]) == 0]
        if by_rank or not gaps.any():
            return cls(order, np.arange(len(axis), dtype=float), runs[order])
        return cls(order, axis[order] / np.median(gaps[gaps > 0]), runs[order])

    @property
    def correlation(self) -> float:
        """Of rows a typical step apart."""
        return float(np.exp(-1 / self.reach))

    @property
    def reaches(self) -> Vector:
        steps = len(self.order) / len(np.unique(self.runs))
        return np.geomspace(SHORTEST_REACH, max(steps, 10.0), REACHES)

    def take(self, rows: Indices) -> "Series":
        place = np.full(len(self.order), -1)
        place[rows] = np.arange(len(rows))
        kept = place[self.order] >= 0
        return Series(place[self.order][kept], self.places[kept], self.runs[kept], self.reach)

    def links(self, present: Mask) -> tuple[Indices, Indices, Vector]:
        """Each row that is present with the next, and their correlation."""
        order, places, runs = (each[present[self.order]] for each in self[:3])
        gaps = np.where(np.diff(runs) == 0, np.maximum(np.diff(places), CLOSEST), np.inf)
        return order[:-1], order[1:], np.exp(-gaps / self.reach)  # type: ignore[return-value]

    def whitened(self, columns: Matrix, present: Mask) -> Matrix:
        """[..., row]: less what the row before foretells, and as large as it was."""
        earlier, later, shares = self.links(present)
        new = np.array(columns)
        new[..., later] -= shares * columns[..., earlier]
        new[..., later] /= np.sqrt(1 - shares**2)
        return new

    def volume(self, present: Mask) -> float:
        """The factor by which a loss must be multiplied to be compared with independent rows'."""
        return float(np.exp(np.log1p(-(self.links(present)[2] ** 2)).sum() / present.sum()))

    def independent_rows(self) -> float:
        """How many would fix a mean as finely."""
        shares = self.links(np.ones(len(self.order), bool))[2]
        return float(1 + np.sum((1 - shares) / (1 + shares)))

    def coloured(self, columns: Matrix) -> Matrix:
        """S, where S·Sᵀ is columns · (the rows' correlations) · columnsᵀ."""
        from scipy.linalg import solve_banded

        shares = np.append(0, self.links(np.ones(len(self.order), bool))[2])
        bands = np.vstack([-shares, np.ones(len(shares))])
        return solve_banded((0, 1), bands, columns[:, self.order].T).T * np.sqrt(1 - shares**2)

    def likeliest(self, misses: Vector, free: Matrix | None = None) -> tuple["Series", float]:
        """With the reach that suits these residuals, and the nats that it saves.

        The columns `free` are fitted along, and what they save counts too.
        """
        present = np.ones(len(misses), bool)
        columns = misses[None] if free is None else np.vstack([free, misses])

        def nats(reach: float) -> float:
            own = self._replace(reach=reach)
            *basis, left = white = own.whitened(columns, present)
            if basis:
                left = left - np.linalg.lstsq(white[:-1].T, left)[0] @ white[:-1]
            share = (left @ left + 1e-300) / (misses @ misses + 1e-300) * own.volume(present)
            return len(misses) / 2 * float(np.log(share))

        logs = np.log(self.reaches)
        costs = np.array([nats(reach) for reach in np.exp(logs)])
        reach = float(np.exp(lowest(logs, costs)))
        return self._replace(reach=reach), -nats(reach)


def lowest(grid: Vector, costs: Vector) -> float:
    """Where a parabola through the lowest of these even steps and its neighbours is least."""
    least = int(np.nan_to_num(costs, nan=np.inf).argmin())
    k = min(max(least, 1), len(grid) - 2)
    if not 0 < (bend := costs[k - 1] - 2 * costs[k] + costs[k + 1]) < np.inf:
        return float(grid[least])
    shift = np.clip((costs[k - 1] - costs[k + 1]) / (2 * bend), -1, 1)
    return float(grid[k] + shift * (grid[1] - grid[0]))
