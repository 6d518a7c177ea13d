"""A method's model, as plain data: `estimator`, `parameters`, and an ensemble's stages."""

from collections.abc import Iterator, Mapping
from typing import Any

from lawsmith.pipeline.config_checks import (
    ConfigError,
    code_hash,
    require_known,
    require_package,
    require_parameters,
)

# The code that each estimator's results depend on.
_LAURENT_CODE = ("equation", "fitting", "ginn")
ESTIMATOR_CODE = {
    "GINNLP": _LAURENT_CODE,
    "NestedGINN": (*_LAURENT_CODE, "nested"),
    "Ensemble": (*_LAURENT_CODE, "nested", "ensemble.py"),
    "OperonRegressor": (*_LAURENT_CODE, "nested", "peers/base.py", "peers/operon.py"),
    "GplearnRegressor": (*_LAURENT_CODE, "nested", "peers/base.py", "peers/gplearn.py"),
    "SymbolicPursuit": ("meijer", "pursuit"),
}
ADAM_CODE = ("equation", "fitting/regressor.py", "ginn/estimator.py", "adam")
OPTIONAL_PACKAGES = {"OperonRegressor": "pyoperon", "GplearnRegressor": "gplearn"}
STAGES = ("first", "secondary")


def make_model(name: str, entries: Mapping[str, Any], is_stage: bool = False) -> dict[str, Any]:
    require_known("method", name, entries)
    entry = entries[name]
    estimator, parameters = entry["estimator"], entry.get("parameters", {})
    require_known("estimator", estimator, ESTIMATOR_CODE)
    if package := OPTIONAL_PACKAGES.get(estimator):
        require_package(f"The method {name}", package, "peers")
    if parameters.get("solver") == "adam":
        require_package(f"The method {name}", "torch", "torch")
    require_parameters(estimator, parameters)
    if "black_box" in entry and estimator != "SymbolicPursuit":
        raise ConfigError(f"The method {name} cannot have a black_box; only SymbolicPursuit can.")
    model = {"estimator": estimator, "parameters": parameters, "secondary": None}
    for stage in filter(entry.get, STAGES):
        if estimator != "Ensemble" or is_stage:
            raise ConfigError(
                f"The method {name} cannot have a {stage}; only an outer Ensemble can."
            )
        model[stage] = make_model(entry[stage], entries, is_stage=True)
    if "first" in model and model["first"]["estimator"] != "GINNLP":
        raise ConfigError(f"The first stage of the method {name} must be a GINNLP.")
    return model


def parts(model: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    return filter(None, (model, *map(model.get, STAGES)))


def solver_of(model: Mapping[str, Any]) -> str | None:
    """GINN-LP's solver, if it has a part in the model."""
    if model["estimator"] not in ("GINNLP", "Ensemble"):
        return None
    return model.get("first", model)["parameters"].get("solver", "lm")


def model_hash(model: Mapping[str, Any]) -> str:
    code = (
        ADAM_CODE
        if part["parameters"].get("solver") == "adam"
        else ESTIMATOR_CODE[part["estimator"]]
        for part in parts(model)
    )
    return code_hash(*(place for places in code for place in places))
