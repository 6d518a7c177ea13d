"""Algorithm 1: grow, train, round and select."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lawsmith.adam.network import PowerTermNetwork

# isort: split
import torch  # After the network, which says what to do if it is missing.

from lawsmith.adam.epochs import Rows, epochs_for, mean_squared_errors
from lawsmith.adam.probe import gpu_fault
from lawsmith.adam.readout import equation_of, rounded
from lawsmith.adam.recipe import AUTHORS_SMALL_ERROR, Recipe
from lawsmith.arrays import Mask, Matrix, Vector
from lawsmith.expression.structure import Sum
from lawsmith.expression.wording import printed_size
from lawsmith.fitting.budget import Budget


@dataclass(frozen=True, eq=False)
class Task:
    X: Matrix  # Positive.
    y: Vector
    weights: Vector
    seed: int


class Trained(NamedTuple):
    network: PowerTermNetwork  # With its exponents rounded.
    equation: Sum
    error: float  # The symbolic error of equation 7.


def train(
    tasks: Sequence[Task], recipe: Recipe, device: Any, budget: Budget
) -> list[Trained | None]:
    """Each task's best instance; None if all overflowed. Its batch has no bearing on a result."""
    by_rows: dict[int, list[int]] = defaultdict(list)
    for number, task in enumerate(tasks):
        by_rows[len(task.y)].append(number)
    results: dict[int, Trained | None] = {}
    for numbers in by_rows.values():
        trained = _train_batch([tasks[k] for k in numbers], recipe, _checked(device), budget)
        results.update(zip(numbers, trained, strict=True))
    return [results[number] for number in range(len(tasks))]


def _train_batch(
    tasks: Sequence[Task], recipe: Recipe, device: torch.device, budget: Budget
) -> list[Trained | None]:
    rows, count = _stacked(tasks, device), len(tasks[0].y)
    split = min(max(round((1 - recipe.validation_share) * count), 1), count - 1)
    shape = len(tasks), recipe.n_instances
    exponents: Matrix = np.zeros((*shape, 0, rows.logs.shape[2]))
    growing, errors = np.ones(shape, bool), np.full(shape, np.inf)
    kept: dict[tuple[int, int], tuple[Matrix, Vector, float]] = {}
    for stage in range(recipe.max_blocks):
        fits = np.flatnonzero(growing.any(axis=1))
        if not len(fits) or (stage and budget.is_late):
            break
        exponents, coefficients = _grown(exponents, tasks)
        starts = exponents[fits], coefficients[fits], np.zeros(shape)[fits]
        network = PowerTermNetwork(*(rows.y.new_tensor(part) for part in starts))
        own = rows.take(torch.as_tensor(fits, device=device))
        _train_stage(network, own.take(rows=slice(split)), growing[fits], stage, recipe, budget)

        with torch.no_grad():
            exponents[fits] = rounded(network.exponents.cpu().numpy(), recipe.precision)
            network.exponents.copy_(torch.as_tensor(exponents[fits]))
            new = mean_squared_errors(network, own.take(rows=slice(split, None))).cpu().numpy()
        outputs, biases = (w.detach().cpu().numpy() for w in (network.coefficients, network.bias))
        for k, instance in zip(*np.nonzero(growing[fits]), strict=True):
            place = int(fits[k]), int(instance)
            if _goes_on(float(new[k, instance]), errors[place], recipe):
                errors[place] = new[k, instance]
                blocks = exponents[place][:, : tasks[place[0]].X.shape[1]].copy()
                kept[place] = blocks, outputs[k, instance], biases[k, instance]
            else:  # The stage that failed is discarded.
                growing[place] = False
    best: list[Trained | None] = [None] * len(tasks)
    for (fit, instance), weights in kept.items():
        equation = equation_of(*weights, recipe.precision)
        size = printed_size(equation)
        error = float(errors[fit, instance] + recipe.complexity_weight * size)
        if (rival := best[fit]) is None or error < rival.error:
            network = PowerTermNetwork(*(rows.y.new_tensor(part) for part in weights))
            best[fit] = Trained(network, equation, error)
    return best


def _train_stage(
    network: PowerTermNetwork, rows: Rows, wanted: Mask, stage: int, recipe: Recipe, budget: Budget
) -> None:
    """The rate and Adam's moments start afresh. All the networks take their rows in one order."""
    count, shuffler = rows.y.shape[1], np.random.default_rng(stage)
    steps = -(-count // recipe.batch_size)
    epochs = epochs_for(rows.y.device)(network, rows, recipe.batch_size, wanted)
    for epoch in range(recipe.epochs):
        sizes = recipe.step_sizes(epoch * steps, steps)
        epochs.run(shuffler.permutation(count), sizes, recipe.penalties(epoch))
        if budget.is_late:
            return


def _goes_on(new: float, old: float, recipe: Recipe) -> bool:
    improved = new <= (1 - recipe.min_improvement) * old
    return bool(np.isfinite(new)) and (
        improved or (recipe.stopping == "authors" and old >= AUTHORS_SMALL_ERROR)
    )


def _grown(exponents: Matrix, tasks: Sequence[Task]) -> tuple[Matrix, Matrix]:
    """One more block, and a new output neuron, both drawn as Glorot's uniform rule has it."""
    fits, instances, blocks, features = exponents.shape
    added = np.zeros((fits, instances, 1, features))
    coefficients = np.empty((fits, instances, blocks + 1))
    for fit, task in enumerate(tasks):
        width = task.X.shape[1]
        for instance in range(instances):
            rng = np.random.default_rng([task.seed, instance, blocks])
            added[fit, instance, 0, :width] = rng.uniform(-1, 1, width) * np.sqrt(6 / (width + 1))
            coefficients[fit, instance] = rng.uniform(-1, 1, blocks + 1) * np.sqrt(6 / (blocks + 2))
    return np.concatenate([exponents, added], axis=2), coefficients


def _stacked(tasks: Sequence[Task], device: torch.device) -> Rows:
    logs = np.zeros((len(tasks), len(tasks[0].y), max(t.X.shape[1] for t in tasks)), np.float32)
    for fit, task in enumerate(tasks):
        logs[fit, :, : task.X.shape[1]] = np.log(task.X)
    y, weights = np.array([t.y for t in tasks]), np.array([t.weights for t in tasks])
    parts = logs, y, weights / weights.mean(axis=1, keepdims=True)
    return Rows(*(torch.as_tensor(part, dtype=torch.float32, device=device) for part in parts))


def _checked(name: Any) -> torch.device:
    try:
        device = torch.device(name)
    except (RuntimeError, TypeError):
        raise ValueError(f'device must be such as "cpu" or "cuda", not {name!r}.') from None
    if device.type == "cuda" and (fault := gpu_fault(device)):
        raise ValueError(f'device={name!r} cannot be used: {fault}. Use "cpu".')
    return device
