"""A formula as a torch module."""

from collections.abc import Sequence
from typing import Any

from lawsmith.expression.formula import Formula, folded
from lawsmith.expression.operators import BY_NAME, as_function

try:
    import torch
except ImportError as error:
    raise ImportError("This needs torch: pip install torch.") from error


class EquationModule(torch.nn.Module):
    """Maps [..., feature] to [...]. Its parameters are the sizes of the formula's floats."""

    def __init__(self, formula: Formula, features: Sequence[str]) -> None:
        super().__init__()
        if any(node.kind in BY_NAME and not BY_NAME[node.kind].torch for node in formula.walk()):
            raise ValueError("torch has no differentiable Meijer G or Bessel function.")
        self.formula, self.features = formula, list(features)
        self._floats = sorted({node.value for node in formula.walk() if type(node.value) is float})
        self.constants = torch.nn.Parameter(torch.tensor(self._floats, dtype=torch.float64))

    def forward(self, X: torch.Tensor) -> torch.Tensor:
        if X.shape[-1] != len(self.features):
            raise ValueError(f"X must have the columns {', '.join(self.features)}.")
        X = X.to(self.constants.dtype)

        def leaf(node: Formula) -> torch.Tensor:
            if node.kind == "name":
                return X[..., self.features.index(node.value)]
            if type(node.value) is float and node.value in self._floats:
                return self.constants[self._floats.index(node.value)]
            return X.new_tensor(float(node.value))

        def apply(kind: str, parts: list[Any]) -> torch.Tensor:
            return as_function(BY_NAME[kind].torch)(*parts)

        predicted = folded(self.formula, leaf, apply).expand(X.shape[:-1])
        return predicted.masked_fill(predicted.isinf(), torch.nan)
