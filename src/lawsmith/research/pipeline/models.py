"""A method's model, as plain data: `estimator`, `parameters`, and an ensemble's stages."""

from collections.abc import Mapping
from typing import Any

from lawsmith.research.pipeline.code_hash import code_hash
from lawsmith.research.pipeline.config_checks import (
    ConfigError,
    require_known,
    require_package,
    require_parameters,
)

ESTIMATORS = (
    "GINNLP", "NestedGINN", "Ensemble", "OperonRegressor", "GplearnRegressor", "SymbolicPursuit",
)  # fmt: skip
OPTIONAL_PACKAGES = {"OperonRegressor": "pyoperon", "GplearnRegressor": "gplearn"}
STAGES = ("first", "secondary")


def make_model(name: str, entries: Mapping[str, Any], is_stage: bool = False) -> dict[str, Any]:
    require_known("method", name, entries)
    entry = entries[name]
    estimator, parameters = entry["estimator"], entry.get("parameters", {})
    require_known("estimator", estimator, ESTIMATORS)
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


def solver_of(model: Mapping[str, Any]) -> str | None:
    """GINN-LP's solver, if it has a part in the model."""
    if model["estimator"] not in ("GINNLP", "Ensemble"):
        return None
    return model.get("first", model)["parameters"].get("solver", "lm")


def model_hash(model: Mapping[str, Any]) -> str:
    """A job finds its estimators by name, so its imports do not show them."""
    parts = [model, *filter(None, map(model.get, STAGES))]
    estimators = (f"lawsmith.{part['estimator']}" for part in parts)
    uses_torch = any(part["parameters"].get("solver") == "adam" for part in parts)
    return code_hash(f"{__package__}.fit", *estimators, with_torch=uses_torch)
