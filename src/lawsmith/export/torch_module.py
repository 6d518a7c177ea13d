"""An equation as a torch module."""

import math
from collections.abc import Sequence
from typing import Any

import sympy

from lawsmith.export.printing import RECIPROCALS

try:
    import torch
except ImportError as error:
    raise ImportError("This needs torch: pip install torch.") from error

_RENAMED = {"Abs": "abs", "Min": "minimum", "Max": "maximum"}


class EquationModule(torch.nn.Module):
    """Maps [..., feature] to [...]. Its parameters are the equation's floats."""

    def __init__(self, equation: sympy.Expr, features: Sequence[str]) -> None:
        super().__init__()
        if equation.has(sympy.meijerg, sympy.besselj, sympy.besseli):
            raise ValueError("torch has no differentiable Meijer G or Bessel function.")
        self.equation, self.features = equation, list(features)
        self._floats = sorted(equation.atoms(sympy.Float))
        values = torch.tensor([float(number) for number in self._floats], dtype=torch.float64)
        self.constants = torch.nn.Parameter(values)

    def forward(self, X: torch.Tensor) -> torch.Tensor:
        if X.shape[-1] != len(self.features):
            raise ValueError(f"X must have the columns {', '.join(self.features)}.")
        X = X.to(self.constants.dtype)

        def value(node: sympy.Expr) -> Any:
            if node.is_Symbol:
                return X[..., self.features.index(node.name)]
            if node.is_Float:
                return self.constants[self._floats.index(node)]
            if node.is_Atom:
                return X.new_tensor(float(node))
            parts, name = [value(part) for part in node.args], node.func.__name__
            if node.is_Add or node.is_Mul:
                return sum(parts) if node.is_Add else math.prod(parts)
            if name in RECIPROCALS:
                return 1 / getattr(torch, RECIPROCALS[name])(*parts)
            return getattr(torch, _RENAMED.get(name, name.lower()))(*parts)

        return value(self.equation).expand(X.shape[:-1])
