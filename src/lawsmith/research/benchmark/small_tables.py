"""Small noisy tables of a known law, drawn from the lower 70% of its first input's range."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Matrix, Vector, root_mean_square
from lawsmith.expression.operators import CODES
from lawsmith.expression.program import CONSTANT, FACTOR, INDEX, KIND, OWNER, PARENT, TERM, Program
from lawsmith.expression.structure import JUMP
from lawsmith.fitting.data import Data
from lawsmith.fitting.least_squares import Fit, quiet_arithmetic
from lawsmith.fitting.objective import as_given
from lawsmith.fitting.snapping import LAW_PRECISION, covariance
from lawsmith.research.benchmark.problem import Problem
from lawsmith.research.benchmark.sampling import Table, generate

SEEN_SHARE, NEW_ROWS, CLEAN_ROWS = 0.7, 200, 60
STEPS = JUMP, CODES["step"]


class SmallTable(NamedTuple):
    data: Data
    seen: Table  # The rows of `data`, without their noise.
    within: Table  # Clean new rows, as are those beyond the range.
    beyond: Table
    noise: float
    floor: float | None  # The size that errors are a share of; None if each is of its own value.

    def sigmas(self, clean: Vector) -> Vector:
        return self.noise * (
            np.abs(clean) if self.floor is None else np.full(len(clean), self.floor)
        )


def small_table(
    law: Problem, rows: int, noise: float, is_relative: bool, rng: np.random.Generator
) -> SmallTable:
    main, *others = law.inputs
    if main.spacing == "log":
        cut = main.low * (main.high / main.low) ** SEEN_SHARE
    else:
        cut = main.low + SEEN_SHARE * (main.high - main.low)
    lower, upper = (
        replace(law, inputs=(own, *others))
        for own in (replace(main, high=cut), replace(main, low=cut))
    )
    seen, within, beyond = (
        generate(own, n, rng) for own, n in ((lower, rows), (lower, NEW_ROWS), (upper, NEW_ROWS))
    )
    floor = None if is_relative else root_mean_square(seen.y)
    y = seen.y + noise * (floor or np.abs(seen.y)) * rng.standard_normal(rows)
    data = Data.of(seen.X, y, np.ones(rows), seen.columns, "y (target)", "auto", np.arange(rows))
    return SmallTable(data, seen, within, beyond, noise, floor)


@quiet_arithmetic()
def is_the_law(program: Program, table: SmallTable, origins: tuple = ()) -> bool:
    """Whether it is exact once it is refitted to clean rows, with no part to spare."""
    # No refit moves a step, and no rows fix its place.
    steps = int(
        np.sum((program.nodes[:, KIND] == FACTOR) & np.isin(program.nodes[:, INDEX], STEPS))
    )
    own = table.seen if steps else table.within
    X, y = own.X[:CLEAN_ROWS], own.y[:CLEAN_ROWS]
    clean = as_given(X, y, 1 / np.hypot(y, 0.1 * table.within.y.std()), False)
    exact = Fit(program, clean.with_origins(origins), 60, 1e-9)
    if not exact.loss < 1e-18:
        return False
    nodes = exact.program.nodes
    free = np.flatnonzero(nodes[:, OWNER] == np.arange(len(nodes))).tolist()
    # An exponent that comes out as a whole number, a half or a third should have been snapped.
    sixths = 6 * nodes[[k for k in free if _is_exponent(nodes, k)], CONSTANT]
    if (np.abs(sixths - np.rint(sixths)) < 1e-5).any():
        return False
    return not len(free) or bool(
        np.sum(~(covariance(exact, len(y)).diagonal() < LAW_PRECISION**2)) <= steps
    )


def _is_exponent(nodes: Matrix, k: int) -> bool:
    """Of a power; or all of the second argument of a written one."""
    line = [k]
    while len(line) < 4 and line[-1] >= 0:
        line.append(int(nodes[line[-1], PARENT]))
    is_second = line[-1] >= 0 and nodes[line[-1], INDEX] == CODES["pow"] and line[2] > line[3] + 1
    return bool(nodes[k, KIND] != TERM or (is_second and k not in nodes[:, PARENT]))
