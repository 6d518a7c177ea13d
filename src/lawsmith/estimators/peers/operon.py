"""Operon (Burlacu, Kronberger and Kommenda, 2020): genetic programming with fitted constants."""

import warnings
from collections.abc import Iterator

import numpy as np
import sympy

from lawsmith.arrays import Matrix, Vector
from lawsmith.estimators.peers.base import Peer
from lawsmith.expression.symbolic import parse


class OperonRegressor(Peer):
    """Operon on one thread, for `time_limit` seconds (whole ones, and at least one).

    It evolves a front of error against length. Its formulas are refitted in double precision,
    snapped and selected as Lawsmith's own are, which takes a little longer. It ignores weights
    while it searches. Needs the extra `peers`.
    """

    package = "pyoperon"

    def _evolve(self, X: Matrix, y: Vector, seconds: float, seed: int) -> Iterator[sympy.Expr]:
        from pyoperon.sklearn import SymbolicRegressor

        model = SymbolicRegressor(
            allowed_symbols="add,sub,mul,div,square,sqrt,exp,log,sin,cos,constant,variable",
            objectives=["r2", "length"],
            optimizer_iterations=5,  # Off by default.
            population_size=500,
            tournament_size=3,
            max_length=35,
            generations=10**6,
            max_evaluations=10**12,
            max_time=max(round(seconds), 1),
            n_threads=1,
            random_state=seed,
        )
        names = [f"x{feature}" for feature in range(X.shape[1])]
        with warnings.catch_warnings(action="ignore"):  # Of constant models on the front.
            model.fit(np.asfortranarray(X), y)
            texts = [model.get_model_string(e["tree"], 12, names) for e in model.pareto_front_]
        yield from (parse(text, names) for text in dict.fromkeys(texts))
