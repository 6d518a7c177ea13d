"""gplearn (Stephens, 2015): classic genetic programming."""

import operator
import time
from collections.abc import Callable, Iterator
from typing import Any

import sympy

from lawsmith.arrays import Matrix, Vector
from lawsmith.estimators.peers.base import Peer

KEPT_PROGRAMS = 30
LONGEST_PROGRAM = 60
# gplearn's division, root and logarithm are protected. Ours are the plain ones, so a program
# that leans on the protection is undefined on some row, and loses.
_OPERATIONS: dict[str, Callable[..., sympy.Expr]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "sqrt": sympy.sqrt,
    "log": sympy.log,
    "sin": sympy.sin,
    "cos": sympy.cos,
}


class GplearnRegressor(Peer):
    """gplearn on one thread, a generation at a time until `time_limit` seconds have passed.

    Its best programs are refitted, snapped and selected as Lawsmith's own equations are, which
    takes a little longer. It ignores weights while it searches. Needs the extra `peers`.
    """

    package = "gplearn"

    def _evolve(self, X: Matrix, y: Vector, seconds: float, seed: int) -> Iterator[sympy.Expr]:
        from gplearn.genetic import SymbolicRegressor

        deadline = time.monotonic() + seconds
        model = SymbolicRegressor(
            population_size=500,
            generations=1,
            function_set=tuple(_OPERATIONS),
            metric="pearson",  # The refit supplies the scale, which gplearn is poor at finding.
            stopping_criteria=1 - 1e-12,
            parsimony_coefficient=0.001,
            warm_start=True,
            low_memory=True,
            random_state=seed,
        ).fit(X, y)
        while time.monotonic() < deadline and model._program.raw_fitness_ < model.stopping_criteria:
            model.set_params(generations=model.generations + 1).fit(X, y)
        ranked = sorted(model._programs[-1], key=lambda program: -program.fitness_)
        short = {str(p): p for p in [model._program, *ranked] if p.length_ <= LONGEST_PROGRAM}
        for program in list(short.values())[:KEPT_PROGRAMS]:
            yield 1.0 * _expression(iter(program.program)) + 1.0


def _expression(prefix_order: Iterator[Any]) -> sympy.Expr:
    node = next(prefix_order)
    if isinstance(node, int):
        return sympy.Symbol(f"x{node}")
    if isinstance(node, float):
        return sympy.Float(node)
    return _OPERATIONS[node.name](*(_expression(prefix_order) for _ in range(node.arity)))
