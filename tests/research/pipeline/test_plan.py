import tomllib

import pytest
import yaml
from snakemake.utils import update_config

from lawsmith.research.pipeline.plan import ConfigError, make_plan


@pytest.fixture
def plan(root):
    config = yaml.safe_load((root / "config/config.yaml").read_text())
    schema = yaml.safe_load((root / "workflow/schemas/config.schema.yaml").read_text())
    return lambda **changes: make_plan(config | {"methods": ["ginnlp"]} | changes, schema)


def test_suites_and_datasets_mix_without_repeats(plan):
    assert len(plan(datasets=["feynman_laurent", "feynman_I_12_1", "feynman_I_6_2"]).datasets) == 49


@pytest.mark.parametrize("typed", [["0", "1e-3"], "0, 0.001", [0, 0.001]])
def test_values_are_read_as_the_command_line_gives_them(plan, typed):
    assert plan(noise=typed).method_settings["ginnlp"]["noise"] == [0, 0.001]


def ginnlp(**entry):
    return {"method_settings": {"ginnlp": {"estimator": "GINNLP", **entry}}}


@pytest.mark.parametrize(
    ("changes", "wrong", "nearest"),
    [
        ({"trails": 2}, "trails", "trials"),
        ({"datasets": ["feynman_i_12_1"]}, "feynman_i_12_1", "feynman_I_12_1"),
        ({"methods": ["ginlp"]}, "ginlp", "ginnlp"),
        (ginnlp(estimator="GINN"), "GINN", "GINNLP"),
        (ginnlp(paramters={}), "paramters", "parameters"),
        (ginnlp(parameters={"max_term": 3}), "max_term", "max_terms"),
    ],
)
def test_an_unknown_name_is_given_with_the_nearest_valid_one(plan, changes, wrong, nearest):
    with pytest.raises(ConfigError, match=f'"{wrong}".*"{nearest}"'):
        plan(**changes)


@pytest.mark.parametrize(
    "changes", [{"rows": 2}, {"trials": 1.5}, {"noise": [-1]}, {"noise": "nan"}, {"source": "web"}]
)
def test_a_bad_value_is_named_by_its_key(plan, changes):
    with pytest.raises(ConfigError, match=f"Config key {next(iter(changes))}"):
        plan(**changes)


def test_pmlb_is_refused_for_a_dataset_it_lacks(plan):
    with pytest.raises(ConfigError, match="PMLB has no dataset random_laurent_0"):
        plan(source="pmlb", datasets=["random_laurent"])


def test_an_ensemble_takes_another_method_as_its_secondary(plan):
    entries = {
        "small": {"estimator": "NestedGINN", "parameters": {"max_complexity": "12"}},
        "both": {"estimator": "Ensemble", "secondary": "small"},
    }
    model = plan(methods=["both"], method_settings=entries).method_settings["both"]["model"]
    assert model["secondary"]["parameters"] == {"max_complexity": 12}


def test_a_method_cannot_take_more_cores_than_its_job_has(plan):
    with pytest.raises(ConfigError, match="Leave out n_jobs"):
        plan(**ginnlp(estimator="NestedGINN", parameters={"n_jobs": -1}))


def test_a_peer_that_is_not_installed_fails_before_any_job(plan, monkeypatch):
    monkeypatch.setattr("lawsmith.research.pipeline.config_checks.find_spec", lambda _: None)
    with pytest.raises(ConfigError, match="needs pyoperon"):
        plan(methods=["operon"])


def test_a_faulty_file_of_srbench_results_stops_the_plan(plan, root):
    with pytest.raises(ConfigError, match=r"decay\.csv lacks the column algorithm"):
        plan(srbench_results=str(root / "examples/decay.csv"))


def test_the_papers_config_needs_no_download_and_has_its_peers_limits_stated(plan, root):
    for package in ("torch", "pyoperon", "gplearn", "lime"):
        pytest.importorskip(package)
    config = yaml.safe_load((root / "config/config.yaml").read_text())
    update_config(config, yaml.safe_load((root / "config/paper.yaml").read_text()))
    made = plan(**config)
    assert made.figure_settings["time_limits"] == {"operon": 2, "gplearn": 3}
    assert "pmlb" not in str([made.data_settings, made.study.tables])


@pytest.mark.parametrize(
    ("gpu", "on_cluster", "asking"),
    [
        ("auto", True, ["ginnlp_adam"]),
        ("auto", False, []),
        ("none", True, []),
        ("all", True, ["ginnlp", "ginnlp_adam", "ensemble", "pursuit"]),
    ],
)
def test_one_switch_says_which_methods_ask_for_a_gpu(plan, gpu, on_cluster, asking):
    pytest.importorskip("torch")
    made = plan(methods="ginnlp,ginnlp_adam,ensemble,pursuit", gpu=gpu)
    works = {name: made.work(settings) for name, settings in made.method_settings.items()}
    assert [name for name, work in works.items() if made.placement.gpus(work, on_cluster)] == asking


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        ({"file": "absent.csv"}, "no file absent.csv"),
        ({"options": "--sigmaa error"}, "--sigmaa"),
        ({"options": "--out elsewhere"}, "sets --out itself"),
        ({"options": "--resume"}, "sets --resume itself"),
        ({"searches": 0}, "whole number from 1"),
        ({"searches": "2.5"}, "whole number from 1"),
        ({"searches": 2, "options": "--form a*t"}, "leave out its searches"),
        ({"traget": "y"}, '"target"'),
    ],
)
def test_a_faulty_sample_stops_the_plan(plan, root, sample, message):
    with pytest.raises(ConfigError, match=f"Sample 1.*{message}"):
        plan(samples=[{"file": str(root / "examples/decay.csv"), "target": "activity"} | sample])


def test_the_conda_environment_has_every_dependency_at_its_pinned_version(root):
    pins = yaml.safe_load((root / "envs/lawsmith.yaml").read_text())["dependencies"][-1]["pip"]
    project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    lines = project["dependencies"] + extras["torch"] + extras["peers"] + extras["sindy"]
    wanted = {line.split(">")[0] for line in lines}
    assert {pin.split("=")[0] for pin in pins} == wanted - {"snakemake[reports]"}
    assert set(pins) <= set((root / "constraints.txt").read_text().splitlines())
