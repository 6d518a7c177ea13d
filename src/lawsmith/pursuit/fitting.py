"""From queried points to terms: scale, pursue, simplify, and return to the user's units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lawsmith.arrays import Matrix, Vector, root_mean_square
from lawsmith.fitting.budget import Budget
from lawsmith.meijer.parameters import Family
from lawsmith.pursuit.g_shapes import g_shapes
from lawsmith.pursuit.projection import PROJECTIONS
from lawsmith.pursuit.search import Pursuit
from lawsmith.pursuit.shapes import NAMED
from lawsmith.pursuit.simplifying import simplified
from lawsmith.pursuit.terms import EXACT_LOSS, Term, limits, total
from lawsmith.pursuit.wording import restated, round_off, rounded


@dataclass(frozen=True)
class Points:
    X: Matrix  # [point, feature]
    y: Vector


@dataclass(frozen=True)
class Settings:
    max_terms: int
    families: list[Family]
    ratio: float
    tolerance: float
    projection: str
    named_functions: bool
    cancel_poles: bool


def fit_terms(
    fitted: Points,
    held_out: Points,
    extent: Matrix,
    names: Sequence[str],
    settings: Settings,
    budget: Budget,
    rng: np.random.Generator,
) -> tuple[float, list[Term]]:
    """The intercept, and the terms from the largest down. No term is clipped within `extent`."""
    lowest, spans = extent.min(axis=0), np.ptp(extent, axis=0)
    varying = np.ptp(fitted.X, axis=0) > 0

    def in_unit_box(X: Matrix) -> Matrix:
        return np.ascontiguousarray(((X - lowest)[:, varying] / spans[varying]).T)

    centre = float(np.median(fitted.y))
    spread = root_mean_square(fitted.y - centre)
    kind, box = PROJECTIONS[settings.projection], in_unit_box(extent)
    projection = kind(in_unit_box(fitted.X), box)
    pursuit = Pursuit(
        projection,
        (fitted.y - centre) / spread,
        kind(in_unit_box(held_out.X), box),
        (held_out.y - centre) / spread,
        [*NAMED * settings.named_functions, *g_shapes(settings.families, kind.can_shift)],
        budget,
    )
    model = pursuit.run(settings.max_terms, settings.ratio, settings.tolerance, rng)
    model = simplified(model, pursuit, settings.cancel_poles)

    intercept, terms = centre + spread * model.intercept, []
    for k in np.argsort(-np.abs(model.sizes)):
        ridge = model.ridges[k]
        slopes, offset = projection.line(ridge.direction)
        scale, shift = ridge.shape.variable(ridge.parameters)
        direction = np.zeros(len(names))
        direction[varying] = scale * slopes / spans[varying]
        term = Term(
            float(spread * model.weights[k]),
            pd.Series(direction, index=names),
            float(scale * offset + shift - direction @ lowest),
            *limits(ridge, projection, model.loss),
            ridge,
            np.percentile(scale * model.positions[k] + shift, np.arange(101)),
        )
        term, shed = restated(term, spans)
        intercept += shed
        terms.append(term)
    if model.loss < EXACT_LOSS:
        plainer = round_off(intercept, spread), [rounded(term) for term in terms]
        if np.abs(total(*plainer, fitted.X) - fitted.y).max() < 1e-9 * spread:
            return plainer
    return intercept, terms
