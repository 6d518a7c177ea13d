"""Make a fitted model easier to read, wherever that costs next to no fidelity."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from lawsmith.pursuit.backfitting import SAME_LOSS, Model, Ridge, backfit
from lawsmith.pursuit.cancellation import lower_orders
from lawsmith.pursuit.comparison import outdoes
from lawsmith.pursuit.curves import NEARLY_EXACT, profile, ranked_curves
from lawsmith.pursuit.search import Pursuit, swapped
from lawsmith.pursuit.shapes import LINEAR, POWER

PASSES = 3
SLACK = 0.01  # The share by which the loss may rise for a round number or an absent feature.


def simplified(model: Model, pursuit: Pursuit, cancel_poles: bool) -> Model:
    if model.loss < NEARLY_EXACT:
        model = backfit(model.ridges, model.target, 40)
    for _ in range(PASSES):
        before, model = model, _one_pass(model, pursuit, cancel_poles, _best)
        # One term made exact can show that another is simpler than it seemed, or not needed.
        if model.loss > NEARLY_EXACT or model.score > before.score - 1:
            break
    # Only now, because small gains can be steps towards an exact fit.
    if SAME_LOSS < model.loss < NEARLY_EXACT:
        model = _one_pass(model, pursuit, cancel_poles, _plainest_as_good)
    return model if pursuit.budget.is_late else _sparser(_with_round_powers(model))


def _one_pass(
    model: Model, pursuit: Pursuit, cancel_poles: bool, choose: Callable[[list[Model]], Model]
) -> Model:
    for k in reversed(range(len(model.ridges))):
        if pursuit.budget.is_late:
            break
        if len(model.ridges) > 1 and model.loss < NEARLY_EXACT:
            fewer = choose(_trials(model, [swapped(model, k)]))
            if fewer is not model:
                model = fewer
                continue
        if not (model.ridges[k].shape is LINEAR and model.loss < SAME_LOSS):
            model = choose(_trials(model, _plainer_curves(model, k, pursuit, cancel_poles)))
    return model


def _trials(model: Model, candidates: Iterable[Sequence[Ridge]]) -> list[Model]:
    iterations = 30 if model.loss < NEARLY_EXACT else 2
    return [model, *(backfit(ridges, model.target, iterations, 0.02) for ridges in candidates)]


def _best(trials: list[Model]) -> Model:
    return min(trials, key=lambda each: each.score)


def _plainest_as_good(trials: list[Model]) -> Model:
    best = _best(trials)
    as_good = (trial for trial in trials if not outdoes(best, trial))
    return min(as_good, key=lambda each: (len(each.ridges), each.cost, each.score))


def _plainer_curves(
    model: Model, k: int, pursuit: Pursuit, cancel_poles: bool
) -> Iterator[list[Ridge]]:
    ridge, part = model.ridges[k], pursuit.own_part(model, k)
    nearly_exact = model.loss < NEARLY_EXACT
    names = [
        shape
        for shape in pursuit.shapes
        if shape.name != "meijerg" and (nearly_exact or shape.cost < ridge.shape.cost)
    ]
    curves = ranked_curves(pursuit.projection, ridge.direction, part, model.loss, names)
    count = 5 if nearly_exact else 1
    curves = curves[:count] + [c for c in curves[count:] if nearly_exact and c.shape is LINEAR]
    if cancel_poles:
        curves += lower_orders(ridge, profile(pursuit.projection, ridge.direction, part, 0.0))
    return (swapped(model, k, curve) for curve in curves)


def _with_round_powers(model: Model) -> Model:
    for k, ridge in enumerate(model.ridges):
        if ridge.shape is POWER and (power := round(2 * ridge.parameters[0]) / 2):
            parameters = np.array([power, ridge.parameters[1]])
            rounded = replace(ridge, parameters=parameters, held=frozenset([0]))
            model = _if_as_good(model, swapped(model, k, rounded)) or model
    return model


def _sparser(model: Model) -> Model:
    """Drop from each direction the features that it hardly uses."""
    if not model.ridges:
        return model
    jacobian = model.jacobian()[: -len(model.ridges)]
    harm = np.einsum("ij,ij->i", jacobian, jacobian) * model.constants**2
    ends = np.cumsum([len(ridge.constants) for ridge in model.ridges])[:-1]
    for share in (2e-2, 2e-3):
        ridges = []
        for ridge, own in zip(model.ridges, np.split(harm, ends), strict=True):
            first = len(ridge.parameters)
            unused = own[first:] < share * model.loss + SAME_LOSS
            # A direction's length is free, so a lone feature's harm is zero too.
            unused[np.abs(ridge.direction).argmax()] = False
            held = ridge.held | {first + int(j) for j in np.flatnonzero(unused)}
            ridges.append(replace(ridge, direction=np.where(unused, 0, ridge.direction), held=held))
        if sparser := _if_as_good(model, ridges):
            return sparser
    return model


def _if_as_good(model: Model, ridges: Sequence[Ridge]) -> Model | None:
    trial = backfit(ridges, model.target, 20 if model.loss < NEARLY_EXACT else 4)
    return trial if trial.loss <= (1 + SLACK) * model.loss + SAME_LOSS else None
