"""Choose the curve for one term, with its direction held."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.pursuit.backfitting import Model, Ridge, Target, backfit
from lawsmith.pursuit.projection import Affine, Clipped, Given
from lawsmith.pursuit.shapes import GRID, Named, Shape

# Below this loss the black box may be exactly such a sum, so each candidate is fitted to the end.
NEARLY_EXACT = 1e-4
BINS = 48
NAMED_ATTEMPTS, G_ATTEMPTS = 8, 4  # Only the most promising starts are fitted.
LOBES = 4
NO_DIRECTION = np.empty(0)


@dataclass(frozen=True)
class Profile:
    """The mean of some values in bins along a direction: all that a curve can see of them."""

    direction: Vector
    target: Target

    def fitted(self, shape: Shape, parameters: Vector, iterations: int = 15) -> Model:
        return backfit([Ridge(shape, parameters, NO_DIRECTION)], self.target, iterations, 5e-3)

    def ridge(self, fit: Model) -> Ridge:
        return replace(fit.ridges[0], direction=self.direction)


def profile(
    projection: Affine | Clipped, direction: Vector, values: Vector, rest: float
) -> Profile:
    """`rest` is the loss that would remain beside the best curve."""
    t = projection.positions(direction)
    bins = np.unique(((t - t.min()) * BINS / (np.ptp(t) + 1e-12)).astype(int), return_inverse=True)[
        1
    ]
    counts = np.bincount(bins)
    centres, means = np.bincount(bins, t) / counts, np.bincount(bins, values) / counts
    return Profile(direction, Target(Given(centres[None]), means, counts / len(t), rest))


def ranked_curves(
    projection: Affine | Clipped,
    direction: Vector,
    values: Vector,
    rest: float,
    shapes: Sequence[Shape],
) -> list[Ridge]:
    """The shapes fitted to `values` along a direction, the most worthwhile first."""
    views = [profile(projection, direction, values, rest)]
    if projection.can_shift:
        views.append(profile(projection, -direction, values, rest))
    starts = [
        (*_closest_start(shape, view.target), shape, view)
        for shape in shapes
        for view in (views if shape.mirrored else views[:1])
    ]
    starts.sort(key=lambda start: -start[0])
    named = [start for start in starts if isinstance(start[2], Named)]
    named = named if rest < NEARLY_EXACT else named[:NAMED_ATTEMPTS]
    others = [start for start in starts if not isinstance(start[2], Named)][:G_ATTEMPTS]
    fits = [(view, view.fitted(shape, start)) for _, start, shape, view in named + others]
    if rest < NEARLY_EXACT:
        fits = [(view, _in_the_best_lobe(fit, view)) for view, fit in fits]
    fits.sort(key=lambda pair: pair[1].score)
    return [view.ridge(fit) for view, fit in fits if np.isfinite(fit.loss)]


def _in_the_best_lobe(fit: Model, view: Profile) -> Model:
    """Any lobe of a Bessel function fits nearly as well as the right one."""
    shape = fit.ridges[0].shape
    if shape.name not in ("J0", "J1") or not fit.loss < 0.01 * view.target.y.var():
        return fit
    k, c = fit.ridges[0].parameters
    phases = c % np.pi + np.pi * np.arange(-LOBES, LOBES)
    others = (view.fitted(shape, np.array([k, phase]), 8) for phase in phases)
    return min([fit, *others], key=lambda each: each.loss)


def _closest_start(shape: Shape, target: Target) -> tuple[float, Vector]:
    """The variance that the best of a shape's stock curves explains, and its parameters."""
    parameters, on_grid = shape.starts
    place = np.interp(target.projection.x[0], GRID, np.arange(len(GRID)))
    left = np.minimum(place.astype(int), len(GRID) - 2)
    curves = target.centred(on_grid[:, left] + (place - left) * np.diff(on_grid)[:, left])
    explained = (curves @ target.centred(target.y)) ** 2 / np.einsum("ij,ij->i", curves, curves)
    explained[~np.isfinite(explained)] = 0
    return float(explained.max()), parameters[explained.argmax()]
