"""Ask a black box of any kind for one number at each point."""

import sys
from typing import Any

import numpy as np

from lawsmith.arrays import Vector

TORCH_BATCH = 4096


def query(black_box: Any, points: Any, output: Any = None) -> Vector:
    """`output` picks a class by its label, or one of several columns by its position."""
    torch = sys.modules.get("torch")  # Whoever has a module has imported it.
    classes = None
    if torch and isinstance(black_box, torch.nn.Module):
        ask = _TorchCaller(black_box)
    elif hasattr(black_box, "predict_proba"):
        ask, classes = black_box.predict_proba, getattr(black_box, "classes_", None)
    else:
        ask = getattr(black_box, "predict", black_box)
        if getattr(ask, "__name__", "") == "predict_proba":
            classes = getattr(getattr(ask, "__self__", None), "classes_", None)
    if not callable(ask):
        raise TypeError(
            "The black box must be a function, a model with predict or predict_proba, or a torch "
            f"module; this is a {type(black_box).__name__}."
        )
    try:
        answer = ask(points.copy())  # A copy, in case it works in place.
    except Exception as error:
        raise ValueError(f"The black box raised {type(error).__name__}: {error}") from error
    if torch and isinstance(answer, torch.Tensor):
        answer = answer.detach().cpu().double()
    values = _one_column(_as_numbers(answer), len(points), classes, output)
    if (undefined := ~np.isfinite(values)).any():
        raise ValueError(
            f"The black box returned NaN or infinity at {undefined.sum()} of {len(values)} points, "
            f"first at {np.asarray(points)[undefined][0].tolist()}. The points are blends of two "
            "rows of X, so whole numbers and category codes come as fractions."
        )
    return values


class _TorchCaller:
    """Calls a module on its own device and in its own precision, and leaves it as it was."""

    def __init__(self, module: Any) -> None:
        self.module = module

    def __call__(self, points: Any) -> Any:
        import torch

        tensors = (*self.module.parameters(), *self.module.buffers(), torch.zeros(0))
        own = next(tensor for tensor in tensors if tensor.is_floating_point())
        modes = [(part, part.training) for part in self.module.modules()]
        self.module.eval()
        try:
            with torch.no_grad():
                batches = torch.tensor(np.asarray(points, dtype=float)).split(TORCH_BATCH)
                return torch.cat([self.module(batch.to(own)).cpu() for batch in batches])
        finally:
            for part, training in modes:
                part.training = training


def _as_numbers(answer: Any) -> Any:
    try:
        if answer is None or np.iscomplexobj(answer):
            raise TypeError
        return np.asarray(answer, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(
            f"The black box must return real numbers; it returned {str(answer)[:60]}. For a "
            "classifier, pass the model itself, or its predict_proba."
        ) from None


def _one_column(values: Any, rows: int, classes: Any, output: Any) -> Vector:
    if values.ndim not in (1, 2) or len(values) != rows or not values.size:
        raise ValueError(
            f"The black box returned the shape {values.shape} for {rows} points; "
            f"it must return one number for each, in the shape ({rows},)."
        )
    values = values.reshape(rows, -1)
    choices = list(range(values.shape[1])) if classes is None else np.asarray(classes).tolist()
    if output is None:
        two_chances = len(choices) == 2 and np.allclose(values.sum(axis=1), 1) and values.min() >= 0
        if values.shape[1] == 1 or two_chances:
            return values[:, -1]
        raise ValueError(
            f"The black box returned the shape {values.shape}, which is several numbers for each "
            f"point. Choose one with output=, out of {choices[:20]}."
        )
    if output not in choices:
        raise ValueError(f"output={output!r} is not one of the black box's {choices[:20]}.")
    return values[:, choices.index(output)]
