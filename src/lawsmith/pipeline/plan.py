"""Check the workflow's config, and say what it asks for."""

import difflib
import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jsonschema

import lawsmith
from lawsmith.benchmark.catalogue import problems, suites

# The code that each estimator's results depend on.
_LAURENT_CODE = ("equation", "fitting", "ginn")
ESTIMATOR_CODE = {
    "GINNLP": _LAURENT_CODE,
    "NestedGINN": (*_LAURENT_CODE, "nested"),
    "Ensemble": (*_LAURENT_CODE, "nested", "ensemble.py"),
    "OperonRegressor": (*_LAURENT_CODE, "nested", "peers"),
    "GplearnRegressor": (*_LAURENT_CODE, "nested", "peers"),
}
OPTIONAL_PACKAGES = {"OperonRegressor": "pyoperon", "GplearnRegressor": "gplearn"}


class ConfigError(ValueError):
    pass


@dataclass(frozen=True)
class Plan:
    datasets: list[str]
    data_settings: dict[str, Any]
    method_settings: dict[str, dict[str, Any]]  # For the methods that run.
    check_settings: dict[str, Any]

    def data_settings_for(self, dataset: str) -> dict[str, Any]:
        """A dataset can also be asked for as a target, which the config's check does not see."""
        _require_known("dataset", dataset, problems())
        return self.data_settings


def make_plan(config: Mapping[str, Any], schema: Mapping[str, Any]) -> Plan:
    settings = _as_meant(dict(config), schema, "the config")
    if error := jsonschema.exceptions.best_match(
        jsonschema.Draft202012Validator(schema).iter_errors(settings)
    ):
        place = ".".join(map(str, error.absolute_path))
        raise ConfigError(f"Config key {place}: {error.message}.")

    datasets: list[str] = []
    for name in settings["datasets"]:
        _require_known("dataset", name, [*suites(), *problems()])
        datasets += suites().get(name, [name])
    data = {key: settings[key] for key in ("seed", "rows", "trials", "irrelevant_inputs")}
    if settings["source"] == "pmlb":
        data["pmlb_cache"] = settings["pmlb_cache"]
        if absent := [name for name in datasets if not problems()[name].in_pmlb]:
            raise ConfigError(f"PMLB has no dataset {absent[0]}. Use `source: generated` for it.")
    methods = {name: _method(name, settings) for name in settings["methods"]}
    return Plan(
        list(dict.fromkeys(datasets)), data, methods, {"seconds": settings["check_seconds"]}
    )


@cache
def code_hash(*parts: str) -> str:
    """A digest of subpackages. As a rule's parameter, it reruns the rule when they change."""
    digest = hashlib.sha256()
    for part in parts:
        place = Path(lawsmith.__file__).parent / part
        for path in [place] if place.is_file() else sorted(place.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _method(name: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    model = _model(name, settings["method_settings"])
    estimators = [part["estimator"] for part in (model, model["secondary"]) if part]
    levels = settings["method_settings"][name].get("noise", settings["noise"])
    return {
        "model": model,
        "noise": [float(level) for level in levels],
        "seed": settings["seed"],
        "code": code_hash(
            *(part for estimator in estimators for part in ESTIMATOR_CODE[estimator])
        ),
    }


def _model(name: str, entries: Mapping[str, Any], is_secondary: bool = False) -> dict[str, Any]:
    _require_known("method", name, entries)
    estimator, parameters = entries[name]["estimator"], entries[name].get("parameters", {})
    _require_known("estimator", estimator, ESTIMATOR_CODE)
    if (package := OPTIONAL_PACKAGES.get(estimator)) and find_spec(package) is None:
        raise ConfigError(
            f"The method {name} needs {package}: .venv/bin/pip install -e '.[peers]'."
        )
    for parameter in parameters:  # The estimator is slow to import, so only if there are any.
        known = set(getattr(lawsmith, estimator)().get_params()) - {"random_state", "secondary"}
        _require_known(f"parameter of {estimator}", parameter, known)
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
                _require_known(f"key in {place}", key, known)
        return {k: _as_meant(v, known.get(k, others), str(k)) for k, v in value.items()}
    if kind == "array" and not isinstance(value, list):
        value = [part.strip() for part in value.split(",")] if isinstance(value, str) else [value]
    if isinstance(value, list):
        return [_as_meant(item, schema.get("items", {}), place) for item in value]
    if kind == "string" or not isinstance(value, str | float):
        return value
    try:
        number = float(value)
    except ValueError:
        return value
    if number - number != 0:  # NaN and infinity would pass every bound of the schema.
        return str(value)
    return int(number) if number.is_integer() else number


def _require_known(what: str, name: object, known: Collection[str]) -> None:
    if name not in known:
        by_lower_case = {candidate.lower(): candidate for candidate in known}
        nearest = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=0)
        hint = f' The nearest valid one is "{by_lower_case[nearest[0]]}".' if nearest else ""
        raise ConfigError(f'Unknown {what}: "{name}".{hint}')
