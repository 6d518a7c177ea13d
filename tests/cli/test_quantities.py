"""Units, dates and labels, from a file to its predictions and exports."""

import ctypes
import io
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pytest import approx

from lawsmith import load
from lawsmith.law.loading import from_dict

DAYS = pd.date_range("2026-03-20", periods=20)


def predicted(lawsmith, file):
    result = lawsmith("predict", "m", file)
    assert result.status == 0, result.err
    return pd.read_csv(io.StringIO(result.out)).iloc[:, -3].tolist(), result.err


def stating(where, unit, numbers):
    """A column of masses and one of ten times those, with the unit in one of its places."""
    head = {"name": f"mass ({unit}),y", "row": f"mass,y\n{unit},N", "beside": "mass,unit,y"}
    cell = {"cells": f" {unit}", "beside": f",{unit}"}.get(where, "")
    return "\n".join([head.get(where, "mass,y"), *(f"{x}{cell},{10 * x}" for x in numbers)])


@pytest.mark.parametrize("then", ["name", "row", "cells", "beside"])
@pytest.mark.parametrize("now", ["name", "row", "cells", "beside"])
def test_predict_converts_to_the_models_unit_or_refuses(lawsmith, monkeypatch, then, now):
    monkeypatch.setattr("lawsmith.report.page.render", lambda *_: "")  # It is most of the time.
    Path("t.csv").write_text(stating(then, "kg", [1, 2, 3, 5, 8]))
    lawsmith("fit", "t.csv", "--target", "y", "--out", "m")
    Path("new.csv").write_text(stating(now, "g", [2, 4500]))
    numbers, said = predicted(lawsmith, "new.csv")
    assert (numbers, "from g to kg" in said) == (approx([0.02, 45]), True)
    Path("new.csv").write_text(stating(now, "mL", [2, 4500]))
    assert "is in mL, which cannot be converted" in lawsmith("predict", "m", "new.csv").err


def test_a_law_converts_in_python_too(root):
    law = load(root / "tests/stored/models_v3/date_and_unit.json")
    expected = law.predict({"day": ["2026-03-05"], "mass": [1.5]})
    with pytest.warns(UserWarning, match="from g to kg"):
        assert law.predict(
            pd.DataFrame({"day": DAYS[:1] - pd.Timedelta("15D"), "mass (g)": 1500})
        ) == approx(expected)


def test_uncertainties_in_another_unit_are_converted(fitted, rng):
    frame = pd.DataFrame({"x": np.arange(20.0), "s (m)": 0.1, "y (m)": rng.normal(5, 0.1, 20)})
    same = fitted(frame, "--sigma", "2", "--form", "a")["constants"][0]["stderr"]
    for name, errors in {"s (mm)": 100, "s (%)": 10 / frame["y (m)"]}.items():
        other = frame.assign(**{"s (m)": errors}).rename(columns={"s (m)": name})
        assert fitted(other, "--sigma", "2", "--form", "a")["constants"][0]["stderr"] == approx(
            same
        )


def test_a_snapped_constant_has_its_unit(fitted):
    result = fitted(pd.DataFrame({"t (h)": np.arange(9.0), "y (%)": 5 * np.arange(9.0)}))
    assert (result["constants"][0]["unit"], result["notes"]) == ("%/h", [])


def test_what_follows_plus_minus_in_an_input_is_used(fitted, rng):
    x = rng.uniform(0, 10, 400)
    cells = {"x": rng.normal(x, 1), "y": rng.normal(2 * x + 5, 0.5)}
    frame = pd.DataFrame(
        {n: [f"{v:.2f} ± {1 if n == 'x' else 0.5}" for v in c] for n, c in cells.items()}
    )
    result = fitted(frame, "--effort", 0.1)
    assert result == fitted(frame, "--effort", 0.1, "--sigma-of", "x=x")
    assert result["form"] in ("c1*x + c2", "2*x + c1")
    assert np.diff(from_dict(result).predict({"x": [0, 1]})) == approx(2, abs=0.08)


@pytest.mark.parametrize("written", ["%Y-%m-%d", "%Y%m%d", "%d %b %Y", "%b %d, %Y", "%m/%d/%y"])
def test_a_date_is_an_input_in_days_from_the_first(lawsmith, written):
    pd.DataFrame({"date": DAYS.strftime(written), "y": 5 + 2 * np.arange(20)}).to_csv(
        "t.csv", index=False
    )
    shown = lawsmith("fit", "t.csv", "--target", "y", "--out", "m").out
    assert shown.startswith("y = 2*date + 5\n") and "in days, from 2026-03-20" in shown
    pd.DataFrame({"date": [datetime(2026, 4, 19).strftime(written)]}).to_csv("new.csv", index=False)
    assert predicted(lawsmith, "new.csv")[0] == approx([65])


def test_beside_numbers_a_date_is_an_input_if_it_is_named(fitted, rng):
    frame = pd.DataFrame({"date": DAYS, "x": rng.uniform(1, 5, 20)})
    frame["y"] = 3 * frame.x + 2 * np.arange(20)
    assert [c["name"] for c in fitted(frame, "--form", "a*x")["features"]] == ["x"]
    assert fitted(frame, "--features", "date,x")["verdict"] == "exact"
    assert fitted(frame, "--form", "a*x + b*date")["verdict"] == "exact"


def write_book(rows, formats={}):  # noqa: B006
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for letter, shown in formats.items():
        for cell in book.active[letter]:
            cell.number_format = shown
    book.save("t.xlsx")


def in_numpy(law, *arguments):
    exec(law.export("numpy"), scope := {})
    return scope["predict"](*arguments)


LABELS = {
    "spaces": ["wild type", " wild  type ", "K73A ", 'a "b"'],
    "cases": ["Aa", "aa", "AA"],
    "truth": [True, False],
    "dates": [datetime(2026, 3, 1), datetime(2026, 3, 2), datetime(2026, 3, 2, 14, 30)],
    "plots": ["1.1", "1.10", "1.2"],
    "mixed": [7, "control", "0.5", "007x"],
    "numbers": [0, 2, 2.5],
}


@pytest.mark.parametrize("kind", LABELS)
def test_exports_equal_predict_for_every_kind_of_label(lawsmith, compiled, spreadsheet, kind):
    rows = [
        [label, x, (len(str(label).split()) + k // 2) / (1 + np.exp(min(900 - x, 700)))]
        for k, label in enumerate(LABELS[kind])
        for x in (0, 899, 900, 902)
    ]
    write_book([["g", "x", "y"], *rows])
    lawsmith(
        "fit",
        "t.xlsx",
        "--target",
        "y",
        "--by",
        "g",
        "--form",
        "a/(1 + exp(900 - x))",
        "--out",
        "m",
    )
    law, expected = load("m"), approx(predicted(lawsmith, "t.xlsx")[0], rel=1e-12)
    frame = pd.read_excel("t.xlsx", dtype={"g": str} if kind == "plots" else None)
    assert in_numpy(law, frame.g, frame.x).tolist() == expected
    assert spreadsheet([(law.export("spreadsheet"), row) for row in rows]) == expected
    (function,) = compiled([law.export("c")])
    label = ctypes.c_double if kind == "numbers" else lambda own: str(own).encode()
    assert [function(label(g), ctypes.c_double(x)) for g, x, _ in rows] == expected


@pytest.mark.parametrize("kind", ["dates", "%Y%m%d", "%d%m%Y", "%y%m%d", "hours"])
def test_exports_equal_predict_for_dates_and_percentages(lawsmith, spreadsheet, rng, kind):
    moments = pd.date_range("2026-01-31 06:00", periods=20, freq="5h") if kind == "hours" else DAYS
    cells = moments.strftime(kind).astype(int).tolist() if "%" in kind else list(moments)
    shares = rng.uniform(0, 1, 20)
    rows = [[when, x, 3 * x + k] for k, (when, x) in enumerate(zip(cells, shares, strict=True))]
    write_book([["date", "x (%)", "y"], *rows], {"B": "0.0%"})
    options = ["--form", "a*date + b*`x (%)`", *["--dates", "ymd"] * (kind == "%y%m%d")]
    lawsmith("fit", "t.xlsx", "--target", "y", *options, "--out", "m")
    law, expected = load("m"), approx([y for *_, y in rows])
    assert (law.free["b"], predicted(lawsmith, "t.xlsx")[0]) == (approx(0.03), expected)
    assert spreadsheet([(law.export("spreadsheet"), row) for row in rows]) == expected
    assert in_numpy(law, cells, 100 * shares).tolist() == expected


def test_an_exported_count_stays_in_range_as_its_prediction_does(fitted, rng):
    frame = pd.DataFrame({"x": np.arange(2, 30), "y": rng.poisson(3 * np.arange(2, 30))})
    fitted(frame, "--form", "a*x + b", "--noise", "poisson", "--out", "m")
    assert in_numpy(law := load("m"), -50) == law.predict({"x": [-50]}) == 0


def test_a_column_never_stands_for_two(lawsmith, fitted, rng):
    frame = pd.DataFrame({"D (m)": rng.uniform(1, 5, 9), "d (m)": rng.uniform(1, 5, 9)})
    fitted(frame.assign(y=frame.iloc[:, 0] / frame.iloc[:, 1]), "--out", "m")
    Path("new.csv").write_text("D (m),d (cm)\n4,200\n3,500\n")
    assert predicted(lawsmith, "new.csv")[0] == approx([2, 0.6])
    Path("new.csv").write_text("D (m),id\n4,a\n")
    assert '"d (m)" is not among the columns' in lawsmith("predict", "m", "new.csv").err


def test_a_hidden_columns_name_is_no_constant(lawsmith):
    book = openpyxl.Workbook()
    for row in [["x", "z", "y"], *([k, k * k, 2 * k] for k in range(9))]:
        book.active.append(row)
    book.active.column_dimensions["B"].hidden = True
    book.save("t.xlsx")
    result = lawsmith("fit", "t.xlsx", "--target", "y", "--form", "a*x + b*z")
    assert '"z" is a hidden column' in result.err
