"""Lawsmith turns a table of numbers into an equation.

The names in `__all__` are the public interface. The subpackages are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lawsmith.estimators.dynamics import Dynamics
    from lawsmith.estimators.ensemble import Ensemble
    from lawsmith.estimators.form import FormRegressor
    from lawsmith.estimators.ginnlp import GINNLP
    from lawsmith.estimators.nested import NestedGINN
    from lawsmith.estimators.peers.gplearn import GplearnRegressor
    from lawsmith.estimators.peers.operon import OperonRegressor
    from lawsmith.loading import load
    from lawsmith.meijer.function import meijerg
    from lawsmith.pursuit.estimator import SymbolicPursuit
    from lawsmith.pursuit.mixing import mixup
    from lawsmith.research.benchmark.verdicts import compare

__all__ = [
    "GINNLP",
    "Dynamics",
    "Ensemble",
    "FormRegressor",
    "GplearnRegressor",
    "NestedGINN",
    "OperonRegressor",
    "SymbolicPursuit",
    "compare",
    "load",
    "meijerg",
    "mixup",
]

# Imported on first use: a workflow job that needs none of them starts a second sooner.
_HOMES = {
    "GINNLP": "lawsmith.estimators.ginnlp",
    "Dynamics": "lawsmith.estimators.dynamics",
    "Ensemble": "lawsmith.estimators.ensemble",
    "NestedGINN": "lawsmith.estimators.nested",
    "GplearnRegressor": "lawsmith.estimators.peers.gplearn",
    "OperonRegressor": "lawsmith.estimators.peers.operon",
    "SymbolicPursuit": "lawsmith.pursuit.estimator",
    "meijerg": "lawsmith.meijer.function",
    "mixup": "lawsmith.pursuit.mixing",
    "FormRegressor": "lawsmith.estimators.form",
    "load": "lawsmith.loading",
    "compare": "lawsmith.research.benchmark.verdicts",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lawsmith' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
