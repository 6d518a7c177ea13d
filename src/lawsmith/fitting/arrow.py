"""Normal equations in which each block has constants of its own, and all share a few others.

A block is a group of rows, or a window of a time series. Each is eliminated by itself, so the work
grows with the blocks and no faster.
"""

from typing import Any, NamedTuple

import numpy as np

from lawsmith.arrays import Matrix, Vector

RIDGE = 1e-13  # Of the diagonal, so that a redundant constant stays where it is.
HELD = 1e20  # The damping of a constant that must not move.


class BlockArrow(NamedTuple):
    blocks: Matrix  # [block, own, own]
    coupling: Matrix  # [block, own, shared]
    corner: Matrix  # [shared, shared]

    def damped(self, own: Any, shared: Any) -> "BlockArrow":
        """With these multiples of the diagonals added, as in Levenberg–Marquardt."""
        return BlockArrow(ridged(self.blocks, own), self.coupling, ridged(self.corner, shared))

    def eliminated(self) -> tuple[Matrix, Matrix, Matrix]:
        """Each block's inverse; how its constants follow the shared ones; and what is left."""
        inverses = inverse(self.blocks)
        links = inverses @ self.coupling
        return inverses, links, self.corner - np.einsum("gij,gik->jk", self.coupling, links)

    def step(self, own: Matrix, shared: Vector) -> tuple[Matrix, Vector]:
        """Of each block's constants and of the shared ones, for these gradients."""
        inverses, links, left = self.eliminated()
        step = inverse(left) @ (shared - np.einsum("gij,gi->j", links, own))
        return np.einsum("gij,gj->gi", inverses, own) - links @ step, step


def held_damping(values: Any, gradient: Any, limits: Matrix) -> Any:
    """A constant on its bound stays there while the rows push it outwards."""
    side = 1.0 * (values >= limits[1]) - (values <= limits[0])
    return HELD * (side * gradient > 0)


def diagonal(entries: Matrix) -> Matrix:
    return entries[..., None] * np.eye(entries.shape[-1])


def ridged(matrices: Matrix, share: Any = RIDGE) -> Matrix:
    return matrices + diagonal(share * np.abs(np.einsum("...ii->...i", matrices)) + 1e-250)


def inverse(matrices: Matrix) -> Matrix:
    """NaN where there is none."""
    own = ridged(matrices)
    sizes = np.sqrt(np.abs(np.einsum("...ii->...i", own)))
    sizes = sizes[..., None] * sizes[..., None, :]
    try:
        return np.linalg.inv(own / sizes) / sizes
    except np.linalg.LinAlgError:
        return own * np.nan


def root_of(covariances: Matrix) -> Matrix:
    """S, where S·Sᵀ is the covariance."""
    sizes = np.sqrt(np.maximum(np.einsum("...ii->...i", covariances), 1e-300))
    strengths, directions = np.linalg.eigh(covariances / sizes[..., None, :] / sizes[..., None])
    return directions * np.sqrt(np.maximum(strengths, 0))[..., None, :] * sizes[..., None]
