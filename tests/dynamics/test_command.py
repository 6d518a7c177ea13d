import ctypes
import io
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pint
import pytest
from pytest import approx
from scipy.integrate import solve_ivp

from lawsmith import Dynamics, load

STORED = Path(__file__).parents[1] / "stored/system_v1.json"
DECAY = pd.DataFrame({"t": np.arange(30), "x": 80 * np.exp(-0.125 * np.arange(30))})
DAYS = pd.date_range("2024-02-20", periods=30)
SECONDS = pd.date_range("2024-02-20 23:59:50", periods=30, freq="s")


def predicted(lawsmith, *words):
    result = lawsmith("predict", *words)
    assert result.status == 0, result.err
    return pd.read_csv(io.StringIO(result.out))


@pytest.mark.parametrize(
    "write",
    [
        lambda: DECAY.to_csv("a.csv", sep=";", decimal=",", index=False),
        lambda: Path("a.csv").write_text("Run 4\n\n" + DECAY[::-1].to_csv(sep="\t", index=False)),
        lambda: DECAY.assign(t=DECAY.t.astype(str) + " min").to_csv("a.csv", index=False),
        lambda: DECAY.assign(t=DAYS).rename(columns={"t": "T"}).to_csv("a.csv"),
        lambda: DECAY.assign(t=DAYS.strftime("%d.%m.%Y")).to_csv("a.csv", sep=";", decimal=","),
        lambda: DECAY.assign(t=DAYS.strftime("%m/%d/%y")).to_csv("a.csv", index=False),
        lambda: DECAY.assign(t=DAYS.strftime("%d %b %Y")).to_csv("a.csv", index=False),
        lambda: DECAY.assign(t=SECONDS.strftime("%H:%M:%S")).to_csv("a.csv", index=False),
        lambda: DECAY.assign(t=DAYS).to_excel("a.xlsx", index=False),
        lambda: DECAY.assign(t=SECONDS.time).to_excel("a.xlsx", index=False),
        lambda: DECAY.assign(t=pd.to_timedelta(DECAY.t, "h")).to_excel("a.xlsx", index=False),
        lambda: DECAY.assign(t=SECONDS).to_parquet("a.parquet"),
        lambda: DECAY.assign(t=pd.to_timedelta(DECAY.t, "s")).to_parquet("a.parquet"),
    ],
)
def test_files_as_they_are_saved(lawsmith, write):
    write()
    result = lawsmith("dynamics", *Path().glob("a.*"), "--time", "t", "--json", "--form", "-k*x")
    assert result.status == 0, result.err
    assert json.loads(result.out)["constants"][0]["value"] in (approx(0.125), approx(3))


def test_a_repeated_time_is_a_replicate(lawsmith):
    pd.concat([DECAY, DECAY[:3]]).to_csv("a.csv", index=False)
    result = lawsmith("dynamics", "a.csv", "--time", "t")
    assert "Rows that repeat a time count as replicates: 3" in result.out
    assert "Verdict:   exact" in result.out


def test_a_saved_system_predicts_new_runs_and_has_a_report(lawsmith, spring):
    names = {"x": "<b>x</b> (m)"}
    spring(noise=0.02).rename(columns=names).assign(run="a").to_csv("a.csv", index=False)
    assert lawsmith("dynamics", "a.csv", "--time", "t", "--by", "run", "--out", "m").status == 0
    page = Path("m/report.html").read_text()
    assert "Phase portrait" in page and "Data against simulation" in page and "<b>" not in page
    times = np.linspace(0, 10, 20)
    runs = [spring(times, (0.5, 1), noise=0.02, seed=k).assign(run=k) for k in range(25)]
    pd.concat(runs).rename(columns=names).sample(frac=1, random_state=0).to_csv("b.csv")
    new = predicted(lawsmith, "m", "b.csv")
    assert 0.9 < new.v.between(new.v_lower, new.v_upper).mean() < 1
    pd.DataFrame({"t": times}).to_csv("c.csv", index=False)
    assert "Give --start" in lawsmith("predict", "m", "c.csv").err
    new = predicted(lawsmith, "m", "c.csv", "--start", "<b>x</b> (m)=0.5,v=1")
    assert new.v_predicted.to_numpy() == approx(spring(times, (0.5, 1)).v, abs=0.02)
    assert "is a system of rates" in lawsmith("suggest", "m").err


def test_predict_finds_a_velocity_from_the_first_rows(lawsmith, spring):
    Dynamics(order=2).fit(spring()[["t", "x"]], "t").system_.save("m.json")
    truth = spring(start=(0.2, 3))[["t", "x"]]
    truth.assign(x=truth.x[:10]).to_csv("a.csv", index=False)
    assert predicted(lawsmith, "m.json", "a.csv").x_predicted.to_numpy() == approx(
        truth.x, abs=1e-5
    )


@pytest.fixture(scope="module")
def driven(solved):
    """With names that a language has taken."""
    times = np.linspace(0, 6, 60)
    frame = solved(lambda t, x: 2 * np.cos(t) - 0.5 * x + 0.1 * t, {"lambda": 1}, times)
    frame = frame.rename(columns={"t": "time"}).assign(t=np.cos(times))
    model = Dynamics(inputs=["t", "time"], form={"lambda": 'a*t - b*"lambda" + c*time'})
    return model.fit(frame, "time").system_, frame


def test_the_numpy_export_goes_into_solve_ivp(driven):
    (system, frame), scope = driven, {}
    exec(system.export("numpy"), scope)
    path = solve_ivp(scope["rates"], (0, 6), [1], t_eval=frame.time, args=(np.cos,), rtol=1e-9)
    assert path.y[0] == approx(frame["lambda"], abs=1e-3)
    assert system.export("latex").startswith(r"\begin{aligned} \frac{d")


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_the_c_export_compiles_and_agrees(tmp_path):
    (tmp_path / "a.c").write_text((system := load(STORED)).export("c"))
    subprocess.run(["cc", "-shared", "-fPIC", "-Wall", "-Werror", "a.c"], cwd=tmp_path, check=True)
    state, rate = (ctypes.c_double * 3)(9000, 500, 500), (ctypes.c_double * 3)()
    ctypes.CDLL(str(tmp_path / "a.out")).rates(ctypes.c_double(0), state, rate)
    values = dict(zip(system.names.states, state, strict=True))
    expected = [
        own.subs({s: values[s.name] for s in own.free_symbols}) for own in system.sympy().values()
    ]
    assert list(rate) == approx(list(map(float, expected)))


def holds(whole, part):
    if isinstance(part, dict):
        return all(holds(whole[key], own) for key, own in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_a_stored_system_opens_whole():
    system = load(STORED)
    stored = json.loads(STORED.read_text())
    clock = stored["clock"] | {"is_dated": True, "zone": "UTC", "written": None}
    stored["alternatives"] = [a | {"number": k} for k, a in enumerate(stored["alternatives"], 1)]
    assert holds(system.to_dict(), stored | {"format_version": 3, "clock": clock})
    path = system.simulate([9800, 120, 80], ["2025-02-03", "2025-03-03"])
    assert path.sum(axis=1).tolist() == approx([10_000, 10_000])
    assert path.infected.iloc[1] == approx(2750, rel=0.03)


def test_a_system_of_format_3_opens_whole():
    system = load(path := STORED.with_name("system_v3.json"))
    assert holds(system.to_dict(), json.loads(path.read_text()))
    level = system.group("a").simulate(None, [0, 100], {"u": 1})["y"][100]
    assert level == approx(2 / 0.3, rel=0.03)


def test_a_system_of_format_2_opens_whole_and_converts():
    system = load(path := STORED.with_name("system_v2.json"))
    assert holds(system.to_dict(), json.loads(path.read_text()) | {"format_version": 3})
    with pytest.warns(UserWarning, match="Converted"):
        path = system.simulate({"level (g)": 0.08}, pd.Series([0, 480], name="t (min)"))
    assert path.level.tolist() == approx([80, 80 / np.e], rel=1e-6)


def test_simulate_converts_quantities_and_durations_or_refuses():
    system, units = load(STORED.with_name("system_v2.json")), pint.UnitRegistry()
    for times in (units.Quantity([0, 480], "min"), pd.to_timedelta([0, 8], "h")):
        with pytest.warns(UserWarning, match="Converted"):
            path = system.simulate({"level": units.Quantity(0.08, "g")}, times)
        assert path.level.tolist() == approx([80, 80 / np.e], rel=1e-6)
    with pytest.raises(ValueError, match="is in L, which cannot be converted to the model's mg"):
        system.simulate({"level (L)": 1}, [0, 1])


def test_predict_converts_the_time_and_the_states(lawsmith):
    Path("a.csv").write_text("t (min),level (g)\n0,0.08\n480,\n")
    new = predicted(lawsmith, STORED.with_name("system_v2.json"), "a.csv")
    assert new.level_predicted.tolist() == approx([80, 80 / np.e], rel=1e-6)


@pytest.fixture(scope="module")
def tank():
    t = np.linspace(0, 20, 200)
    frame = pd.DataFrame({"t": t, "u": np.cos(t), "x": (0.02 * np.cos(t) + np.sin(t)) / 1.0004})
    return Dynamics(inputs="u", form="x' = a*u - k*x").fit(frame, "t").system_


@pytest.mark.parametrize("width", [1, 0.01])
@pytest.mark.parametrize("is_sampled", [False, True])
def test_a_short_pulse_is_not_stepped_over(tank, width, is_sampled):
    def pulse(t):
        return float(37.3 <= t < 37.3 + width)

    times = np.array([0, 20, 37.3, 37.3 + width, 60, 70, 80, 100] if is_sampled else [0, 50, 100])
    path = tank.simulate([0], times, {"u": [*map(pulse, times)] if is_sampled else pulse})
    a, k = tank.free["a"], tank.free["k"]
    exact = a / k * np.expm1(k * width) * np.exp(-k * (100 - 37.3))
    assert path.x.iloc[-1] == approx(exact, rel=1e-4)


@pytest.mark.parametrize("change", [{"order": 5}, {"states": {}}, {"equations": {"a": "1"}}])
def test_a_damaged_system_is_refused(tmp_path, change):
    (tmp_path / "m.json").write_text(json.dumps(json.loads(STORED.read_text()) | change))
    with pytest.raises(ValueError, match="is damaged"):
        load(tmp_path / "m.json")
