"""The benchmark protocol: seeded rows, a train and test split, and noise on training targets."""

import zlib
from dataclasses import dataclass

import numpy as np

from lawsmith.arrays import Matrix, Vector
from lawsmith.expression.symbolic import evaluate, parse
from lawsmith.research.benchmark import trajectories
from lawsmith.research.benchmark.pmlb import read_pmlb
from lawsmith.research.benchmark.problem import Input, Problem

TEST_SHARE = 0.25


@dataclass(frozen=True)
class Table:
    """The clean rows of one trial. The first ones train; the rest test."""

    columns: tuple[str, ...]
    X: Matrix
    y: Vector
    test_share: float = TEST_SHARE

    @property
    def train(self) -> "Table":
        return Table(self.columns, self.X[: self._split], self.y[: self._split])

    @property
    def test(self) -> "Table":
        return Table(self.columns, self.X[self._split :], self.y[self._split :])

    @property
    def _split(self) -> int:
        return len(self.y) - round(self.test_share * len(self.y))


def stream(seed: int, *purpose: object) -> np.random.Generator:
    """Random numbers that depend on the seed and their purpose, not on what else is run."""
    return np.random.default_rng([seed, *(zlib.crc32(str(part).encode()) for part in purpose)])


def generate(problem: Problem, rows: int, rng: np.random.Generator) -> Table:
    """Rows drawn from the problem's ranges, leaving out those where the law is undefined."""
    columns = tuple(column.name for column in problem.inputs)
    law = parse(problem.formula, columns)
    X, y = np.empty((0, len(columns))), np.empty(0)
    if problem.flow:
        rows = min(rows, trajectories.TRAJECTORIES * trajectories.SAMPLES)
    while len(y) < rows:
        if problem.flow:
            drawn = trajectories.states(problem, rng).T
        else:
            drawn = np.array([_draw(column, rows, rng) for column in problem.inputs])
        values = evaluate(law, dict(zip(columns, drawn, strict=True)), drawn.shape[1])
        defined = np.abs(values) < problem.largest_target
        if not defined.any():
            raise ValueError(f"{problem.name} is undefined on every row drawn from its ranges.")
        X, y = np.vstack([X, drawn.T[defined]]), np.concatenate([y, values[defined]])
    return Table(columns, X[:rows], y[:rows])


def pmlb_rows(problem: Problem, rows: int, cache: str, rng: np.random.Generator) -> Table:
    """At most `rows` of PMLB's own rows, in random order."""
    columns = [column.name for column in problem.inputs]
    frame = read_pmlb(problem.name, cache, columns)
    frame = frame.iloc[rng.permutation(len(frame))[:rows]]
    return Table(tuple(columns), frame[columns].to_numpy(float), frame["target"].to_numpy(float))


def irrelevant_inputs(problem: Problem, count: int) -> list[Input]:
    """Inputs that the law ignores. Each borrows the range of a real one, in turn."""
    borrowed = (problem.inputs[k % len(problem.inputs)] for k in range(count))
    return [
        Input(f"irrelevant_{k + 1}", column.low, column.high, column.spacing, column.sign)
        for k, column in enumerate(borrowed)
    ]


def with_inputs(table: Table, inputs: list[Input], rng: np.random.Generator) -> Table:
    extra = [_draw(column, len(table.y), rng) for column in inputs]
    columns = table.columns + tuple(column.name for column in inputs)
    return Table(columns, np.column_stack([table.X, *extra]), table.y)


def add_noise(y: Vector, level: float, rng: np.random.Generator) -> Vector:
    """Gaussian noise with σ = level × RMS(y)."""
    return y + level * np.hypot.reduce(y) / np.sqrt(len(y)) * rng.standard_normal(len(y))


def _draw(column: Input, rows: int, rng: np.random.Generator) -> Vector:
    if column.spacing == "log":
        values = np.exp(rng.uniform(np.log(column.low), np.log(column.high), rows))
    elif column.spacing == "integer":
        values = rng.integers(int(column.low), int(column.high), rows).astype(float)
    else:
        values = rng.uniform(column.low, column.high, rows)
    if column.sign == "either":
        return values * rng.choice((-1.0, 1.0), rows)
    return -values if column.sign == "negate" else values
