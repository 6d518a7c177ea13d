from pathlib import Path

import numpy as np
import pandas as pd
import pint
import pytest

from lawsmith import Ensemble, FormRegressor, load
from lawsmith.expression.parse import read
from lawsmith.inference.balance import balanced
from lawsmith.quantities.units import unit_of
from lawsmith.research.benchmark.catalogue import problems, suites

PINT = pint.UnitRegistry()


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("a*exp(-t/b) + c", ["km/h", "min", "km/h"]),
        ("a*x/(b + x) + c*t**2", ["km/h", "m", "km/h/min**2"]),
        ("a*x/t + b*cos(c*t)", ["km*min/h/m", "km/h", "1/min"]),
        ("a*b*x + c*other", [None, None, None]),
    ],
)
def test_each_constant_gets_the_unit_that_balances(form, expected, rng):
    frame = pd.DataFrame(rng.uniform(1, 2, (20, 3)), columns=["x", "t", "other"])
    model = FormRegressor(form, units={"x": "m", "t": "min", "y": "km/h"}).fit(
        frame, frame.x + frame.t
    )
    found = [constant.unit and PINT.Unit(constant.unit) for constant in model.law_.constants]
    assert found == [unit and PINT.Unit(unit) for unit in expected]


def test_the_feynman_laws_balance_but_for_one_known_slip():
    def is_balanced(problem):
        units = dict(zip([*problem.ranges, "target"], map(unit_of, problem.units), strict=True))
        return not balanced(read("target"), read(problem.formula, units), units, {})[1]

    faulty = [name for name in suites()["feynman"] if not is_balanced(problems()[name])]
    assert faulty == ["feynman_I_43_16"]


def test_a_row_of_units_counts_and_an_imbalance_is_named(lawsmith):
    Path("t.csv").write_text("x;t;v\n[m];[s];[m/s]\n1;2;3,1\n2;5;4,2\n4;3;6,4\n7;1;8,3\n")
    lawsmith("fit", "t.csv", "--target", "v", "--form", "a*x + b", "--out", "out")
    assert [constant.unit for constant in load("out").constants] == ["1/s", "m/s"]
    result = lawsmith("fit", "t.csv", "--target", "v", "--form", "a*(x + t)")
    assert "The units do not balance in x + t" in result.out


@pytest.mark.parametrize("noise", [0, 0.003])
def test_degrees_celsius_enter_as_kelvin(fitted, rng, noise):
    frame = pd.DataFrame({"T (°C)": rng.uniform(-20, 90, 40), "V (L)": rng.uniform(1, 5, 40)})
    frame["p (kPa)"] = (
        8.314 * (frame["T (°C)"] + 273.15) / frame["V (L)"] * rng.normal(1, noise, 40)
    )
    result = fitted(frame)
    assert result["form"] == "c1*(T_C + 273.15)/V_L"
    assert PINT.Unit(result["constants"][0]["unit"]) == PINT.Unit("kPa*L/K")


def test_units_choose_between_columns_that_the_rows_cannot_tell_apart(rng):
    length, time = rng.uniform(1, 5, (2, 30))
    frame = pd.DataFrame({"twin": time * rng.normal(1, 1e-4, 30), "length": length, "time": time})
    y = length / time * rng.normal(1, 0.01, 30)
    for right, wrong in (("time", "twin"), ("twin", "time")):
        units = {"length": "m", right: "s", wrong: "kg", "y": "m/s"}
        names = Ensemble(units=units, random_state=0).fit(frame, y).sympy().free_symbols
        assert set(map(str, names)) == {"length", right}


def test_a_polynomial_in_columns_of_one_unit_is_found_at_once(rng):
    frame = pd.DataFrame(rng.uniform(2, 3, (300, 5)), columns=[*"abcdq"])
    y = frame.q / np.sqrt(
        frame.a * frame.b + 2 * frame.c**2 + frame.b * frame.d + frame.a * frame.d
    )
    units = dict.fromkeys("abcd", "m") | {"q": "C", "y": "C/m"}
    assert Ensemble(units=units, effort=0.01, random_state=0).fit(frame, y).verdict_ == "exact"
