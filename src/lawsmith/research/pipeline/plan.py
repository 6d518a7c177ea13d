"""Check the workflow's config, and say what it asks for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jsonschema

from lawsmith.research.benchmark import odebench
from lawsmith.research.benchmark.catalogue import problems, suites
from lawsmith.research.pipeline.config_checks import ConfigError, require_known, require_package
from lawsmith.research.pipeline.models import STAGES, make_model, model_hash, solver_of
from lawsmith.research.pipeline.placement import SLOWEST_FIT, Placement, Work, fit_seconds
from lawsmith.research.pipeline.pursuit_plan import Study, make_study, stages
from lawsmith.research.pipeline.samples_plan import make_samples, parsed_options


@dataclass(frozen=True)
class Plan:
    datasets: list[str]
    data_settings: dict[str, Any]
    method_settings: dict[str, dict[str, Any]]  # For the methods that run.
    check_settings: dict[str, Any]
    study: Study
    samples: dict[str, dict[str, str]]
    experiments: dict[str, dict[str, Any]]  # The `values` of each, and its `methods`' settings.
    srbench_results: str | None
    pmlb: dict[str, str]  # Where its tables are kept, and where they come from.
    placement: Placement
    systems: list[str]  # Those of the datasets that are time series.
    dynamics: dict[str, Any]

    @property
    def direct_methods(self) -> list[str]:
        """Those that fit the rows themselves, and not a black box trained on them."""
        return [name for name, settings in self.method_settings.items() if "model" in settings]

    @property
    def laurent_datasets(self) -> list[str]:
        return [name for name in self.datasets if name in suites()["feynman_laurent"]]

    @property
    def all_methods(self) -> dict[str, dict[str, Any]]:
        groups = [*(each["methods"] for each in self.experiments.values()), self.method_settings]
        return {name: own for group in groups for name, own in group.items()}

    @property
    def uses_adam(self) -> bool:
        return any(labels(own)["solver"] == "adam" for own in self.all_methods.values())

    @property
    def figure_settings(self) -> dict[str, Any]:
        limits = {
            name: seconds
            for name, own in self.all_methods.items()
            if "model" in own and (seconds := own["model"]["parameters"].get("time_limit"))
        }
        return {"srbench": self.srbench_results, "time_limits": limits}

    def data_settings_for(self, dataset: str) -> dict[str, Any]:
        """A dataset can also be asked for as a target, which the config's check does not see."""
        require_known("dataset", dataset, problems())
        return self.data_settings

    def system_settings(self, system: str) -> dict[str, Any]:
        require_known("system", system, odebench.systems())
        own = {key: self.data_settings[key] for key in ("trials", "seed")}
        return own | self.check_settings | {"noise": list(map(float, self.dynamics["noise"]))}

    def sample(self, name: str) -> dict[str, str]:
        require_known("sample", name, self.samples)
        return self.samples[name]

    def fit_settings_for(self, sample: str) -> dict[str, str]:
        own = self.sample(sample)
        return {key: own[key] for key in ("file", "target", "options", "time") if key in own}

    def searches(self, sample: str) -> range:
        """The jobs that its search is spread over; none if it is one job."""
        count = int(self.sample(sample)["searches"])
        return range(count if count > 1 else 0)

    def table_options(self, sample: str) -> dict[str, Any]:
        return parsed_options(self.sample(sample))

    def check_settings_for(self, method: str) -> dict[str, Any]:
        return self.check_settings | {"labels": labels(self.method_settings[method])}

    def experiment_settings(self, experiment: str, method: str) -> dict[str, Any]:
        own = self.experiments[experiment]
        settings = {key: own["methods"][method][key] for key in ("model", "code")}
        settings |= {"labels": labels(own["methods"][method]), "values": own["values"]}
        return settings | self.check_settings | {"source": self.data_settings}

    def expected(self) -> dict[str, Any]:
        """Every fit that the config asks for, so that a partial run can count what it lacks."""

        def described(settings: Mapping[str, Any]) -> dict[str, Any]:
            return {"noise": settings.get("train", settings)["noise"], **labels(settings)}

        experiments = {
            name: {m: described(s) | {"value": own["values"]} for m, s in own["methods"].items()}
            for name, own in self.experiments.items()
        }
        return {
            "datasets": self.datasets,
            "trials": self.data_settings["trials"],
            "methods": {name: described(own) for name, own in self.method_settings.items()},
            "experiments": experiments,
        }

    def work(self, settings: Mapping[str, Any], trials: int | None = None) -> Work:
        """Of a method's job on one dataset."""
        levels = settings.get("train", settings)["noise"]
        fits = len(levels) * (trials or self.data_settings["trials"])
        work = Work(fits, rows=self.data_settings["rows"], is_fitting=True)
        if "model" not in settings:
            seconds = SLOWEST_FIT["SymbolicPursuit"]
            torch = settings["train"]["kind"] == "torch_mlp"
            return replace(work, seconds_each=seconds, uses_torch=torch, is_tiny=False)
        model, adam = settings["model"], solver_of(settings["model"]) == "adam"
        # An ensemble would hold its GPU idle through the secondary's far longer search.
        alone = model["estimator"] == "GINNLP"
        return replace(
            work,
            seconds_each=fit_seconds(model),
            uses_torch=adam,
            gains_from_gpu=adam and alone,
            is_tiny=alone and not adam,
        )

    def experiment_work(self, experiment: str, method: str) -> Work:
        own = self.experiments[experiment]
        work, model = self.work(own["methods"][method]), own["methods"][method]["model"]
        varied = (
            model | {"parameters": model["parameters"] | {experiment: v}} for v in own["values"]
        )
        return replace(work, seconds_each=sum(fit_seconds(each) + 1 for each in varied))


def labels(settings: Mapping[str, Any]) -> dict[str, str | None]:
    """What the summary says of a method, beside its name."""
    model = settings.get("model", {"estimator": "SymbolicPursuit"})
    return {"estimator": model["estimator"], "solver": solver_of(model)}


def make_plan(config: Mapping[str, Any], schema: Mapping[str, Any]) -> Plan:
    settings = _as_meant(dict(config), schema, "the config")
    if error := jsonschema.exceptions.best_match(
        jsonschema.Draft202012Validator(schema).iter_errors(settings)
    ):
        place = ".".join(map(str, error.absolute_path))
        raise ConfigError(f"Config key {place}: {error.message}.")

    members, named = suites() | {odebench.SUITE: list(odebench.systems())}, list[str]()
    for name in settings["datasets"]:
        require_known("dataset", name, [*members, *problems(), *odebench.systems()])
        named += members.get(name, [name])
    datasets = [name for name in dict.fromkeys(named) if name in problems()]
    for peer in set(settings["dynamics"]["methods"]) - {"lawsmith"}:
        require_package(f"The method {peer}", "pysindy", "sindy")
    data = {key: settings[key] for key in ("seed", "rows", "trials", "irrelevant_inputs")}
    if settings["source"] == "pmlb":
        data["pmlb_cache"] = settings["pmlb_cache"]
        if absent := [name for name in datasets if not problems()[name].in_pmlb]:
            raise ConfigError(f"PMLB has no dataset {absent[0]}. Use `source: generated` for it.")
    published = settings["srbench_results"] and Path(settings["srbench_results"]).expanduser()
    if published and not published.is_file():
        raise ConfigError(f"srbench_results: there is no file {published.absolute()}.")
    if published:  # Or a fault in it would show only at the end of the run.
        from lawsmith.research.benchmark.srbench_results import read_srbench

        try:
            read_srbench(str(published))
        except ValueError as error:
            raise ConfigError(str(error)) from None
    has_laurent = not set(datasets).isdisjoint(suites()["feynman_laurent"])
    return Plan(
        datasets,
        data,
        {name: _method(name, settings) for name in settings["methods"]},
        {"seconds": settings["check_seconds"]},
        make_study(settings),
        make_samples(config["samples"]),
        _experiments(settings) if has_laurent else {},
        str(published) if published else None,
        {"cache": settings["pmlb_cache"], "url": settings["pmlb_url"]},
        Placement(settings["gpu"] or "none", settings["cluster"], settings["job_minutes"]),
        [name for name in dict.fromkeys(named) if name not in problems()],
        settings["dynamics"],
    )


def _method(name: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    require_known("method", name, settings["method_settings"])
    entry = settings["method_settings"][name]
    levels = [float(level) for level in entry.get("noise", settings["noise"])]
    if entry["estimator"] == "SymbolicPursuit" and set(entry).isdisjoint(STAGES):
        black_box = entry.get("black_box", "mlp")
        return stages(black_box, entry.get("parameters", {}), levels, settings["seed"])
    model = make_model(name, settings["method_settings"])
    return {"model": model, "noise": levels, "seed": settings["seed"], "code": model_hash(model)}


def _experiments(settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    experiments = {}
    for name, own in settings["experiments"].items():
        methods = {
            method: _method(method, settings) | {"noise": [0.0]} for method in own["methods"]
        }
        for method, described in zip(methods, map(labels, methods.values()), strict=True):
            kind = described["estimator"], described["solver"]
            fits = {"epochs": kind == ("GINNLP", "adam"), "n_instances": kind[0] == "GINNLP"}
            has_units = (
                settings["method_settings"][method].get("parameters", {}).get("units") is True
            )
            if has_units or not fits.get(name, kind[0] != "SymbolicPursuit"):
                raise ConfigError(f"The experiment {name} cannot vary the method {method}.")
        values, most = own["values"], settings["rows"] - round(settings["rows"] / 4)
        if name == "train_rows":
            values = list(dict.fromkeys(min(value, most) for value in values))
        if methods:
            experiments[name] = {"values": values, "methods": methods}
    return experiments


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
    is_text = "string" in (kind or ())
    if not is_text and isinstance(value, str) and value.lower() in ("true", "false"):
        return value.lower() == "true"
    if is_text or not isinstance(value, str | float):
        return value
    try:
        number = float(value)
    except ValueError:
        return value
    if number - number != 0:  # NaN and infinity would pass every bound of the schema.
        return str(value)
    return int(number) if number.is_integer() else number
