"""Rows along the trajectories of a dynamical system, as in the Strogatz problems."""

import numpy as np

from lawsmith.arrays import Matrix
from lawsmith.expression.symbolic import evaluate, parse
from lawsmith.research.benchmark.problem import Problem

# The published protocol: four trajectories, each sampled 100 times at intervals of 0.1.
TRAJECTORIES, SAMPLES, INTERVAL = 4, 100, 0.1
STEPS_PER_SAMPLE = 5


def states(problem: Problem, rng: np.random.Generator) -> Matrix:
    """[row, state], in random order. The path only places the rows; targets come from the law."""
    names = list(problem.ranges)
    flow = [parse(formula, names) for formula in problem.flow]

    def velocity(state: Matrix) -> Matrix:
        columns = dict(zip(names, state, strict=True))
        return np.array([evaluate(component, columns, TRAJECTORIES) for component in flow])

    state = np.array([rng.uniform(low, high, TRAJECTORIES) for low, high in problem.starts])
    step, path = INTERVAL / STEPS_PER_SAMPLE, []
    for _ in range(SAMPLES):
        path.append(state.T)
        for _ in range(STEPS_PER_SAMPLE):
            state = state + step * velocity(state + step / 2 * velocity(state))
    return rng.permutation(np.vstack(path))
