"""With units, a law is a monomial times a function of fewer, dimensionless, inputs."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np

from lawsmith.arrays import Matrix
from lawsmith.expression.constants import derived
from lawsmith.expression.structure import ID, Factor, Power, Sum, Term, times
from lawsmith.fitting.dimensions import pure_groups
from lawsmith.fitting.gauge import normalise, scaled_by
from lawsmith.fitting.least_squares import predictions
from lawsmith.fitting.objective import Objective
from lawsmith.search.transforms import Transform, of_groups

POLYNOMIAL_POWERS, DEGREES = (1, -1, 0.5, -0.5, -1.5), (1, 2, 3)
DUST = 1e-9  # Of the largest term. Rounding leaves less in one that the law lacks.


def reduction(rows: Objective, rng: np.random.Generator) -> Transform | None:
    """Each draw lets other columns set the units. None if the units leave nothing to gain."""
    if rows.dimensions is None:
        return None
    features = [rows.kelvins.get(j, j) for j in rng.permutation(rows.own).tolist()]
    if any(rows.signed[j] or rows.has_zero[j] for j in features):
        return None
    groups, monomial = pure_groups(np.nan_to_num(rows.dimensions), features)
    return (
        of_groups(groups, monomial)
        if monomial is not None and 0 < len(groups) < len(features)
        else None
    )


def unit_seeds(rows: Objective) -> Iterator[Sum]:
    """Equations that need no constant with a unit."""
    if rows.dimensions is None:
        return
    if (monomial := pure_groups(rows.dimensions, list(rows.own))[1]) is not None:
        yield of_groups(np.zeros((0, len(monomial))), monomial).expanded((Term(1.0),), rows)
    yield from _sums_of_likes(rows, rows.dimensions)


def _sums_of_likes(rows: Objective, dimensions: Matrix) -> Iterator[Sum]:
    """A monomial times a power of a polynomial in the columns of one unit, such as a distance.

    The units fix the polynomial's degree, so one linear fit tries all its terms at once.
    """
    kinds: dict[tuple, list[int]] = {}
    for j in (j for j in rows.own if np.nan_to_num(dimensions[j]).any()):
        kinds.setdefault(tuple(dimensions[j]), []).append(j)
    slopes = np.rint(2 * rows.log_slopes()) / 2
    for unit, likes in ((np.array(unit), own) for unit, own in kinds.items() if len(own) > 1):
        outer = tuple(
            Power(j, derived(slopes[j])) for j in rows.own if j not in likes and slopes[j]
        )
        left = dimensions[-1] - sum(p.exponent * dimensions[p.feature] for p in outer)
        whole = float(left @ unit / (unit @ unit))
        if not np.allclose(left, whole * unit):
            continue
        ratio = rows.target() / (predictions((Term(1.0, outer),), rows) * rows.scales[-1])
        for exponent in POLYNOMIAL_POWERS:
            if (degree := whole / exponent) not in DEGREES:
                continue
            terms = [
                Term(1.0, tuple(Power(j, derived(own.count(j))) for j in dict.fromkeys(own)))
                for own in combinations_with_replacement(likes, int(degree))
            ]
            z = ratio ** (1 / exponent)
            if 2 * len(terms) > rows.rows or not np.isfinite(z).all():
                continue
            sizes = np.hypot(z, np.median(np.abs(z))) + 1e-300
            columns = np.array(
                [predictions((term,), rows) * rows.scales[-1] / sizes for term in terms]
            )
            norms = np.abs(columns).max(axis=1, keepdims=True) + 1e-300
            fitted = np.linalg.lstsq((columns / norms).T, z / sizes)[0]
            kept = np.abs(fitted) > DUST * np.abs(fitted).max()
            total = tuple(
                times(t, c) for t, c, k in zip(terms, fitted / norms[:, 0], kept, strict=True) if k
            )
            total = scaled_by(total, total[0]) if total else total
            yield normalise((Term(1.0, outer, (Factor(ID, total, derived(exponent)),)),), rows)
