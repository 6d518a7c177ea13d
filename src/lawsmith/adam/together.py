"""Fit several `GINNLP(solver="adam")` estimators as one batch."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from lawsmith.adam.recipe import Recipe
from lawsmith.adam.training import Task, train
from lawsmith.equation.structure import is_laurent
from lawsmith.fitting.regressor import checked_table, column_names, quiet_arithmetic, target_name

OVERFLOWED = 'Every instance overflowed. Rescale the columns, or use solver="lm".'


def fit_together(models: Sequence[Any], tables: Sequence[tuple[Any, Any, Any]]) -> None:
    """The models differ only in their seeds; each table is X, y and `sample_weight`.

    A model whose every instance overflowed stays unfitted.
    """
    started, first, tasks = time.monotonic(), models[0], []
    recipe = Recipe.of(first)
    for model, table in zip(models, tables, strict=True):
        vars(model).pop("_equation", None)
        X, y, weights = checked_table(model, *table)
        X, y, weights = (part[weights > 0] for part in (X, y, weights))
        if (unfit := (X <= 0).any(axis=0)).any():
            raise ValueError(
                f'solver="adam" takes logarithms, and {column_names(model)[unfit.argmax()]} is not '
                'always positive. Use solver="lm".'
            )
        tasks.append(Task(X, y, weights, check_random_state(model.random_state).randint(2**31)))
    with quiet_arithmetic():
        results = train(tasks, recipe, first.device, first._budget(started, 0))
    for model, task, (_, y, _), trained in zip(models, tasks, tables, results, strict=True):
        if trained:
            model.network_, model._equation = trained.network, trained.equation
            model.is_laurent_, model._is_settled = is_laurent(trained.equation), False
            model._training = task.X, task.y, np.sqrt(task.weights), target_name(y)
            model._law, model._noise_floor, model._met = None, None, ()
