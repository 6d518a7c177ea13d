"""Lawsmith turns a table of numbers into an equation.

The names in `__all__` are the public interface. The subpackages are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lawsmith.benchmark.verdicts import compare
    from lawsmith.ensemble import Ensemble
    from lawsmith.ginn.estimator import GINNLP
    from lawsmith.inference.form_estimator import FormRegressor
    from lawsmith.inference.storage import load
    from lawsmith.meijer.function import meijerg
    from lawsmith.nested.estimator import NestedGINN
    from lawsmith.peers.gplearn import GplearnRegressor
    from lawsmith.peers.operon import OperonRegressor
    from lawsmith.pursuit.estimator import SymbolicPursuit
    from lawsmith.pursuit.mixing import mixup

__all__ = [
    "GINNLP",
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
    "GINNLP": "lawsmith.ginn.estimator",
    "Ensemble": "lawsmith.ensemble",
    "NestedGINN": "lawsmith.nested.estimator",
    "GplearnRegressor": "lawsmith.peers.gplearn",
    "OperonRegressor": "lawsmith.peers.operon",
    "SymbolicPursuit": "lawsmith.pursuit.estimator",
    "meijerg": "lawsmith.meijer.function",
    "mixup": "lawsmith.pursuit.mixing",
    "FormRegressor": "lawsmith.inference.form_estimator",
    "load": "lawsmith.inference.storage",
    "compare": "lawsmith.benchmark.verdicts",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lawsmith' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
