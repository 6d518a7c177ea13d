"""A sum of many weak effects, with shrunken coefficients: the rival for tables that hold no law.

The score makes every term pay for itself, and so drops effects that are real but slight. Here
lines, logarithms, hinges, categories and their products are added one by one under a ridge
penalty, and cross-validation of that whole procedure says how many to keep.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.expression.constants import ONE
from lawsmith.expression.structure import (
    HINGE,
    JUMP,
    LOG,
    VEE,
    Factor,
    Line,
    Sum,
    Term,
    features,
    times,
)
from lawsmith.expression.wording import printed_size
from lawsmith.fitting.artefacts import LAWLESS_SHARE
from lawsmith.fitting.families import NORMAL
from lawsmith.fitting.gauge import product
from lawsmith.fitting.least_squares import Fit, tangent_basis
from lawsmith.fitting.objective import Objective
from lawsmith.search.problem import Limits
from lawsmith.search.transforms import column, values_of

MOST_ROWS, MOST_COLUMNS, MOST_STEPS = 1500, 24, 14
FOLDS, VALIDATED_ROWS = 5, 500  # The folds are drawn again until about so many rows are predicted.
KNOTS, MOST_LEVELS, FEWEST_ROWS = (0.1, 0.25, 0.4, 0.55, 0.7, 0.85), 10, 4
PENALTIES = np.logspace(-2, 3, 21)  # On standardised columns.
LONG_TAIL = 2.0  # Skewness.
BEND_COST, PRODUCT_COST = 1.5, 2.0  # Nats by which such a term must beat a line.
PRODUCT_ROWS = 80  # On fewer, a product fits a row or two and is wild beyond them.
STEP_COST = 0.6  # Nats of held-out gain that each further term must bring.
# Against a line in every column: nats for leaving columns out, and standard errors for any change.
SPARSE_COST, DOUBT = 2.0, 1.5
# It competes on so many rows, with an equation that leaves this share of the variance.
FEWEST_TABLE_ROWS, LOUD_SHARE = 25, 0.015
# The search chose its form on the same rows. Luck earned this share of its later nats.
FLATTERY, SMALL_STRUCTURE = 0.5, 6.0
LAWLESS_COST = 3.0  # Nats. An equation that is seldom a law pays these, and its flattery again.
# Nats by which it must beat the equation; more a row if that had other noise; and the mean.
MARGIN, OTHER_NOISE_MARGIN, EXTENSION_COST, LEAST_GAIN = 1.5, 0.015, 1.5, 2.5
SURE_GAIN = 10.0  # Nats on held-out rows, which had no part in the choice of terms.


class Effect(NamedTuple):
    term: Term
    feature: int
    cost: float
    is_tamer: bool = False  # The logarithm of a column with a long tail.


class Regression(NamedTuple):
    equation: Sum
    held_out_share: float  # Of the variance.
    choice_cost: float  # Nats, for picking its terms from the candidates.
    nats: float  # Of the held-out errors and its bends, less those of the mean.


class Path(NamedTuple):
    """After some steps. A term is the product of the effects with these numbers."""

    terms: list[tuple[int, ...]]
    coefficients: Vector  # The constant's is last.


def better_regression(
    best: Fit, rows: Objective, limits: Limits, extends: bool
) -> Regression | None:
    """One that predicts held-out rows clearly better than an equation that leaves much.

    If it `extends`, a regression that begins with the equation's own terms competes too.
    """
    rows = rows.at_most(MOST_ROWS)
    if len(rows.own) < 2 or rows.rows < FEWEST_TABLE_ROWS or not rows.variance:
        return None
    if not LOUD_SHARE < (share := left_out_loss(best, rows) / rows.variance) < math.inf:
        return None
    flattery = FLATTERY * max(best.structure - SMALL_STRUCTURE, 0)
    flattery += min(share / LAWLESS_SHARE, 1) * (FLATTERY * best.structure + LAWLESS_COST)
    options = [(regression(rows, limits), 0.0)]
    if extends and features(best.equation):
        options.append(
            (regression(rows, limits, best.equation), flattery - MARGIN + EXTENSION_COST)
        )
    chosen, least, own_rows = None, 0.5 * rows.rows * math.log(share) + flattery, best.objective
    is_other = own_rows.family is not NORMAL or own_rows.noise_floor != rows.noise_floor
    least -= MARGIN + OTHER_NOISE_MARGIN * rows.rows * (is_other or best.kept is not None)
    for own, cost in options:
        if own and own.equation[1:] and limits.allows(own.equation):
            over_the_mean = -0.5 * rows.rows * math.log(own.held_out_share)
            if own.nats + cost < least and over_the_mean > LEAST_GAIN:
                is_sure = over_the_mean > SURE_GAIN
                chosen, least = own._replace(choice_cost=0.0) if is_sure else own, own.nats + cost
    return chosen


def regression(rows: Objective, limits: Limits, start: Sum = ()) -> Regression | None:
    """The terms of `start` are kept, with only their sizes fitted."""
    rows, rng = rows.at_most(MOST_ROWS), np.random.default_rng(0)
    given = [times(term, 1.0) for term in start if term.powers or term.factors]
    effects = [Effect(term, -1, 0.0) for term in given]
    effects += (e for e in _effects(rows) if limits.allows_functions((e.term,)))
    table = np.array([values_of((effect.term,), rows) for effect in effects])
    if not (effects and np.isfinite(table).all()):
        return None
    builder = Builder(effects, table, rows, limits.max_complexity)
    kept = [(k,) for k in range(len(given))]
    lines = [(k,) for k, effect in enumerate(effects) if effect.feature >= 0 and not effect.cost]
    logs = {e.feature: (k,) for k, e in enumerate(effects) if e.is_tamer}
    tamed = [logs.get(effects[k].feature, (k,)) for (k,) in lines]
    wholes = [lines] if given or tamed == lines else [lines, tamed]
    starts = [kept, *(kept + own for own in wholes if builder.has_room(kept + own))]
    errors = np.zeros((len(starts), MOST_STEPS + 1, rows.rows))
    repeats = min(math.ceil(VALIDATED_ROWS / rows.rows), 4)
    for _ in range(repeats):
        for held in np.array_split(rng.permutation(rows.rows), FOLDS):
            for own, first in zip(errors, starts, strict=True):
                paths = builder.paths(first, np.setdiff1d(np.arange(rows.rows), held))
                misses = [builder.squared_errors(path, held) for path in paths]
                own[:, held] += misses + misses[-1:] * (len(own) - len(misses))
    losses = errors.mean(axis=2) / (repeats * rows.variance) + 1e-300
    nats = 0.5 * rows.rows * np.log(losses) + STEP_COST * np.arange(MOST_STEPS + 1)
    if starts[1:] and not given:
        shares = errors / (errors.mean(axis=2, keepdims=True) + 1e-300)
        nats += DOUBT * 0.5 * rows.rows**0.5 * (shares - shares[1, 0]).std(axis=2)
        nats[0] += SPARSE_COST
    which, steps = np.unravel_index(nats.argmin(), nats.shape)
    paths = builder.paths(starts[which], np.arange(rows.rows))
    path = paths[min(int(steps), len(paths) - 1)]
    picked = sum(len(term) for term in path.terms[len(starts[which]) :])
    cost = picked * math.log(len(effects))
    return Regression(builder.equation(path), losses[which, steps], cost, nats[which, steps])


def left_out_loss(fit: Fit, rows: Objective) -> float:
    """On plain rows, were each left out of the fit in turn. A constant may make up for a bias."""
    values, jacobian = rows.slopes(fit.program, 0, rows.rows)
    basis = tangent_basis(np.vstack([rows.weights, jacobian]))
    residuals = rows.residuals(values)
    residuals = residuals - basis[0] * (basis[0] @ residuals)
    leverages = np.minimum(np.einsum("ij,ij->j", basis, basis), 0.9)
    return float(np.mean((residuals / (1 - leverages)) ** 2))


class Builder:
    def __init__(
        self, effects: Sequence[Effect], table: Matrix, rows: Objective, largest: int
    ) -> None:
        self.effects, self.table, self.rows, self._largest = effects, table, rows, largest
        self._sizes = np.array([printed_size((times(e.term, 1.5),)) for e in effects])
        self._features = np.array([effect.feature for effect in effects])
        self._costs = np.array([effect.cost for effect in effects])

    def paths(self, first: Sequence[tuple[int, ...]], chosen: Indices) -> list[Path]:
        """The fit to these rows after each step."""
        weights, y = self.rows.weights[chosen], self.rows.residuals(0.0)[chosen]
        table, found = self.table[:, chosen], list[Path]()
        table = table / (np.abs(table).max(axis=1, keepdims=True) + 1e-300)
        squares, present, terms = table**2, 1.0 * (table != 0), list(first)
        while True:
            columns = self._columns(terms, chosen) * weights
            coefficients, shrunk = _ridge(columns, y)
            found.append(Path(list(terms), coefficients))
            if len(found) > MOST_STEPS or len(terms) + FEWEST_ROWS >= len(y):
                return found
            residual = y - coefficients @ columns
            parents = [(), *(t for t in terms if len(t) == 1 and self.rows.rows >= PRODUCT_ROWS)]
            bases = np.array([table[list(term)].prod(axis=0) * weights for term in parents])
            probes = bases[:, None] * np.vstack([residual, shrunk])
            products = (probes.reshape(-1, len(y)) @ table.T).reshape(
                len(bases), len(shrunk) + 1, -1
            )
            norms = bases**2 @ squares.T
            novel = norms - np.einsum("bkc,bkc->bc", products[:, 1:], products[:, 1:])
            gains = products[:, 0] ** 2 / (novel + 1e-6 * norms + 1e-300) / (residual @ residual)
            nats = -0.5 * len(y) * np.log(np.maximum(1 - gains, 1e-9)) - self._costs
            room = self._largest - 2 - sum(self._size(term) for term in terms)
            support = (bases != 0) @ present.T
            for own, parent, count in zip(nats, parents, support, strict=True):
                own -= PRODUCT_COST * len(parent)
                own[(self._sizes + self._size(parent) > room) | (count < FEWEST_ROWS)] = -np.inf
                own[np.isin(self._features, [-1, *self._features[list(parent)]])] = -np.inf
                own[[term[-1] for term in terms if term[:-1] == parent]] = -np.inf
            base, pick = np.unravel_index(np.nan_to_num(nats, nan=-np.inf).argmax(), nats.shape)
            if not nats[base, pick] > -PRODUCT_COST:
                return found
            terms.append((*parents[base], int(pick)))

    def has_room(self, terms: Sequence[tuple[int, ...]]) -> bool:
        return 2 + sum(map(self._size, terms)) <= self._largest

    def squared_errors(self, path: Path, chosen: Indices) -> Vector:
        values = path.coefficients @ self._columns(path.terms, chosen)
        return self.rows.residuals(values, chosen) ** 2

    def equation(self, path: Path) -> Sum:
        *sizes, level = (path.coefficients * self.rows.scales[-1]).tolist()
        terms = [Term(level)]
        for numbers, size in zip(path.terms, sizes, strict=True):
            term = Term(size)
            for k in numbers:
                term = product(term, self.effects[k].term, self.rows)
            terms.append(term)
        return tuple(terms)

    def _columns(self, terms: list[tuple[int, ...]], chosen: Indices) -> Matrix:
        return np.array([self.table[list(term)][:, chosen].prod(axis=0) for term in (*terms, ())])

    def _size(self, term: tuple[int, ...]) -> int:
        return int(self._sizes[list(term)].sum()) - 2 * len(term[1:])


def _ridge(columns: Matrix, y: Vector) -> tuple[Vector, Matrix]:
    """With the penalty that makes y likeliest; the last column has none.

    Also gives rows whose products with a vector add up, squared, to what the fit takes of it.
    """
    level = columns[-1] / np.linalg.norm(columns[-1])
    centred, left = columns[:-1] - np.outer(columns[:-1] @ level, level), y - level * (level @ y)
    spreads = np.linalg.norm(centred, axis=1) / len(y) ** 0.5 + 1e-300
    mixing, strengths, basis = np.linalg.svd(centred / spreads[:, None], full_matrices=False)
    along, shares = basis @ left, strengths**2 / (strengths**2 + PENALTIES[:, None])
    errors = np.maximum(left @ left - shares @ along**2, 1e-300)
    best = np.argmin((len(y) - 1) * np.log(errors) - np.log1p(-shares).sum(axis=1))
    slopes = mixing @ (along * strengths / (strengths**2 + PENALTIES[best])) / spreads
    constant = (y - slopes @ columns[:-1]) @ level / np.linalg.norm(columns[-1])
    return np.append(slopes, constant), np.vstack([level, np.sqrt(shares[best])[:, None] * basis])


def _effects(rows: Objective) -> Iterator[Effect]:
    y = rows.residuals(rows.mean())
    columns = {j: rows.x[j] * rows.scales[j] for j in rows.own if np.ptp(rows.x[j])}
    ranked = sorted(columns, key=lambda j: -abs(np.corrcoef(columns[j], y)[0, 1]))
    for j in sorted(ranked[:MOST_COLUMNS]):
        x, levels = columns[j], np.unique(columns[j])
        yield Effect(column(j), j, 0.0)
        bends: list[Factor] = []
        if len(levels) > 2 and levels[0] >= 0 and x.mean() > 1.1 * np.median(x):
            offset = () if levels[0] else (Term(float(f"{levels[1]:.1g}")),)
            log = Term(ONE, (), (Factor(LOG, (*offset, column(j))),))
            yield Effect(log, j, BEND_COST, np.mean((x - x.mean()) ** 3) > LONG_TAIL * x.std() ** 3)
        if 2 < len(levels) <= MOST_LEVELS and not np.abs(levels - np.rint(levels)).max() > 1e-9:
            # They may be codes, whose order means nothing: so each gets a term of its own too.
            bends += (Factor(JUMP, _less(j, level - 0.5)) for level in np.rint(levels[1:]))
            bends += (Factor(JUMP, _less(j, level + 0.5, -ONE)) for level in np.rint(levels[:-1]))
            for level in np.rint(levels[1:-1]):
                distance = Term(-ONE, (), (Factor(VEE, _less(j, level)),))
                bends.append(Factor(JUMP, (Term(0.5), distance)))
        elif len(levels) > 2:
            knots = np.unique(np.quantile(x, KNOTS, method="nearest"))
            for knot in knots[(levels[0] < knots) & (knots < levels[-1])]:
                bends += (Factor(HINGE, _less(j, float(f"{knot:.6g}"), s)) for s in (ONE, -ONE))
        yield from (Effect(Term(ONE, (), (bend,)), j, BEND_COST) for bend in bends)


def _less(feature: int, level: float, sign: float = ONE) -> Sum:
    return (
        Line(feature, sign, -sign * float(level)).as_sum()
        if level
        else Line(feature, sign).as_sum()
    )
