"""What the columns' physical dimensions say about an equation.

Dimensions are exponents [column, base dimension]. The target's come last, and unknown ones are NaN.
"""

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.constants import Exact
from lawsmith.expression.structure import HINGE, ID, JUMP, VEE, Sum

TOLERANCE = 1e-6


def dimensioned(equation: Sum, dimensions: Matrix) -> int:
    """How many of its coefficients need a unit."""
    count = 0

    def visit(terms: Sum, wanted: Vector | None) -> Vector:
        nonlocal count
        found = []
        for _, powers, factors in terms:
            own = sum((w * dimensions[j] for j, w, _ in powers), np.zeros(dimensions.shape[1]))
            for function, argument, exponent in factors:
                is_free = function in (ID, HINGE, VEE, JUMP)
                inner = visit(argument, None if is_free else np.zeros(len(own)))
                own = own + exponent * inner * (function != JUMP)
            found.append(own)
        if wanted is None:  # The term with a fixed coefficient sets the sum's dimension.
            fixed = (own for own, term in zip(found, terms, strict=True) if type(term[0]) is Exact)
            wanted = next(fixed, found[0] if found else dimensions[-1])
        count += sum(bool((np.abs(own - wanted) > TOLERANCE).any()) for own in found)
        return wanted

    visit(equation, dimensions[-1])
    return count


def pure_groups(dimensions: Matrix, order: list[int]) -> tuple[Matrix, Vector | None]:
    """Buckingham's groups of these features [group, feature], and a monomial like the target.

    The earliest features set the units, and each other one gives a group.
    """
    pivots: list[int] = []
    groups, count = [], len(dimensions) - 1

    def matching(wanted: Vector) -> Vector | None:
        exponents = np.zeros(count)
        exponents[pivots] = np.linalg.lstsq(dimensions[pivots].T, wanted)[0] if pivots else []
        exponents = np.rint(12 * exponents) / 12
        is_met = np.abs(exponents[pivots] @ dimensions[pivots] - wanted).max() < TOLERANCE
        return exponents if is_met else None

    for feature in (j for j in order if np.isfinite(dimensions[j]).all()):
        if (like := matching(dimensions[feature])) is None:
            pivots.append(feature)
            continue
        group = np.eye(count)[feature] - like
        multiple = next(
            k for k in (1, 2, 3, 4, 6, 12) if np.allclose(k * group, np.rint(k * group))
        )
        groups.append(np.rint(multiple * group))
    is_known = np.isfinite(dimensions[-1]).all()
    return np.reshape(groups, (-1, count)), matching(dimensions[-1]) if is_known else None


def informative(dimensions: Matrix) -> Matrix | None:
    """None where every constant needs a unit anyway, as for a length against a time."""
    groups, like_target = pure_groups(dimensions, list(range(len(dimensions) - 1)))
    has_units = np.nan_to_num(dimensions).any()
    return dimensions if has_units and (len(groups) or like_target is not None) else None
