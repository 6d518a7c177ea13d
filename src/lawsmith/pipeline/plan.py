"""Check the workflow's config, and say what it asks for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jsonschema

from lawsmith.benchmark.catalogue import problems, suites
from lawsmith.pipeline.config_checks import (
    ConfigError,
    code_hash,
    require_known,
    require_package,
    require_parameters,
)
from lawsmith.pipeline.pursuit_plan import Study, make_study, stages
from lawsmith.pipeline.samples_plan import make_samples

# The code that each estimator's results depend on.
_LAURENT_CODE = ("equation", "fitting", "ginn")
ESTIMATOR_CODE = {
    "GINNLP": _LAURENT_CODE,
    "NestedGINN": (*_LAURENT_CODE, "nested"),
    "Ensemble": (*_LAURENT_CODE, "nested", "ensemble.py"),
    "OperonRegressor": (*_LAURENT_CODE, "nested", "peers"),
    "GplearnRegressor": (*_LAURENT_CODE, "nested", "peers"),
    "SymbolicPursuit": ("meijer", "pursuit"),
}
OPTIONAL_PACKAGES = {"OperonRegressor": "pyoperon", "GplearnRegressor": "gplearn"}


@dataclass(frozen=True)
class Plan:
    datasets: list[str]
    data_settings: dict[str, Any]
    method_settings: dict[str, dict[str, Any]]  # For the methods that run.
    check_settings: dict[str, Any]
    study: Study
    samples: dict[str, dict[str, str]]

    @property
    def direct_methods(self) -> list[str]:
        """Those that fit the rows themselves, and not a black box trained on them."""
        return [name for name, settings in self.method_settings.items() if "model" in settings]

    def data_settings_for(self, dataset: str) -> dict[str, Any]:
        """A dataset can also be asked for as a target, which the config's check does not see."""
        require_known("dataset", dataset, problems())
        return self.data_settings

    def sample(self, name: str) -> dict[str, str]:
        require_known("sample", name, self.samples)
        return self.samples[name]

    def fit_settings_for(self, sample: str) -> dict[str, str]:
        return {key: value for key, value in self.sample(sample).items() if key != "law"}


def make_plan(config: Mapping[str, Any], schema: Mapping[str, Any]) -> Plan:
    settings = _as_meant(dict(config), schema, "the config")
    if error := jsonschema.exceptions.best_match(
        jsonschema.Draft202012Validator(schema).iter_errors(settings)
    ):
        place = ".".join(map(str, error.absolute_path))
        raise ConfigError(f"Config key {place}: {error.message}.")

    datasets: list[str] = []
    for name in settings["datasets"]:
        require_known("dataset", name, [*suites(), *problems()])
        datasets += suites().get(name, [name])
    data = {key: settings[key] for key in ("seed", "rows", "trials", "irrelevant_inputs")}
    if settings["source"] == "pmlb":
        data["pmlb_cache"] = settings["pmlb_cache"]
        if absent := [name for name in datasets if not problems()[name].in_pmlb]:
            raise ConfigError(f"PMLB has no dataset {absent[0]}. Use `source: generated` for it.")
    methods = {name: _method(name, settings) for name in settings["methods"]}
    check = {"seconds": settings["check_seconds"]}
    study, samples = make_study(settings), make_samples(config.get("samples"))
    return Plan(list(dict.fromkeys(datasets)), data, methods, check, study, samples)


def _method(name: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    require_known("method", name, settings["method_settings"])
    entry = settings["method_settings"][name]
    levels = [float(level) for level in entry.get("noise", settings["noise"])]
    if entry["estimator"] == "SymbolicPursuit" and "secondary" not in entry:
        black_box = entry.get("black_box", "mlp")
        return stages(black_box, entry.get("parameters", {}), levels, settings["seed"])
    model = _model(name, settings["method_settings"])
    estimators = [part["estimator"] for part in (model, model["secondary"]) if part]
    return {
        "model": model,
        "noise": levels,
        "seed": settings["seed"],
        "code": code_hash(
            *(part for estimator in estimators for part in ESTIMATOR_CODE[estimator])
        ),
    }


def _model(name: str, entries: Mapping[str, Any], is_secondary: bool = False) -> dict[str, Any]:
    require_known("method", name, entries)
    estimator, parameters = entries[name]["estimator"], entries[name].get("parameters", {})
    require_known("estimator", estimator, ESTIMATOR_CODE)
    if package := OPTIONAL_PACKAGES.get(estimator):
        require_package(f"The method {name}", package, "peers")
    require_parameters(estimator, parameters)
    if "black_box" in entries[name] and estimator != "SymbolicPursuit":
        raise ConfigError(f"The method {name} cannot have a black_box; only SymbolicPursuit can.")
    secondary = entries[name].get("secondary")
    if secondary and (estimator != "Ensemble" or is_secondary):
        raise ConfigError(f"The method {name} cannot have a secondary; only an outer Ensemble can.")
    return {
        "estimator": estimator,
        "parameters": parameters,
        "secondary": secondary and _model(secondary, entries, is_secondary=True),
    }


def _as_meant(value: Any, schema: Mapping[str, Any], place: str) -> Any:
    """Refuse unknown keys, and read values as they are typed on a command line.

    Snakemake leaves the numbers in `--config noise=[0,0.1]` as text, and YAML does so with 1e-3.
    """
    kind = schema.get("type")
    if isinstance(value, Mapping):
        known, others = schema.get("properties", {}), schema.get("additionalProperties", {})
        if others is False:
            for key in value:
                require_known(f"key in {place}", key, known)
        return {k: _as_meant(v, known.get(k, others), str(k)) for k, v in value.items()}
    if kind == "array" and not isinstance(value, list):
        value = [part.strip() for part in value.split(",")] if isinstance(value, str) else [value]
    if isinstance(value, list):
        return [_as_meant(item, schema.get("items", {}), place) for item in value]
    if kind != "string" and isinstance(value, str) and value.lower() in ("true", "false"):
        return value.lower() == "true"
    if kind == "string" or not isinstance(value, str | float):
        return value
    try:
        number = float(value)
    except ValueError:
        return value
    if number - number != 0:  # NaN and infinity would pass every bound of the schema.
        return str(value)
    return int(number) if number.is_integer() else number
