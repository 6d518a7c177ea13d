"""Keep named constants within their bounds, by holding those that meet one."""

from collections.abc import Callable

import numpy as np

from lawsmith.arrays import Matrix
from lawsmith.expression.program import CONSTANT, FIXED, OWNER, Program

Solved = tuple[Matrix, float, Matrix, int]  # As from `Objective.solve`.
GAIN = 1e-10  # Of the loss. A constant that gains less by leaving its bound stays there.


def within_bounds(program: Program, solve: Callable[[Program], Solved]) -> Solved:
    """The information is of the constants that are not held."""
    owners = np.array([program.parameters[word] for word in program.bounds])
    low, high = np.array(list(program.bounds.values())).T
    steps = 0

    def descend(nodes: Matrix, held: set[int]) -> tuple[Solved, set[int]]:
        """Go towards the free optimum, hold the constant that first meets a bound, and repeat."""
        nonlocal steps
        while True:
            trial, loss, information, more = solve(Program(holding(nodes, owners[list(held)])))
            steps, moved = steps + more, nodes.copy()
            is_free = (nodes[:, OWNER] == trial[:, OWNER]) & (nodes[:, OWNER] >= 0)
            moved[is_free, CONSTANT] = trial[is_free, CONSTANT]
            before, after = nodes[owners, CONSTANT], moved[owners, CONSTANT]
            inside = np.clip(after, low, high)
            if loss == np.inf or (inside == after).all():
                return (moved if loss < np.inf else nodes, loss, information, steps), held
            shares = np.where(inside == after, np.inf, (inside - before) / (after - before))
            first = int(shares.argmin())
            nodes = nodes + shares[first] * (moved - nodes)
            nodes[owners, CONSTANT] = np.clip(nodes[owners, CONSTANT], low, high)
            nodes[owners[first], CONSTANT], held = inside[first], held | {first}

    start = program.nodes.copy()
    start[owners, CONSTANT] = np.clip(start[owners, CONSTANT], low, high)
    best, held = descend(start, set())
    waiting = sorted(held) if len(held) > 1 else []
    for _ in range(len(owners) ** 2):  # One that was held early may gain by leaving again.
        if not waiting:
            break
        trial, now = descend(best[0], held - {waiting.pop()})
        if trial[1] < best[1] * (1 - GAIN):
            best, held, waiting = trial, now, sorted(now)
    return (*best[:3], steps)


def holding(nodes: Matrix, owners: Matrix) -> Matrix:
    held = nodes.copy()
    for owner in owners:
        users = nodes[:, OWNER] == owner
        held[users, CONSTANT], held[users, OWNER] = nodes[owner, CONSTANT], FIXED
    return held
