"""An option is used or refused."""

import inspect
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

from lawsmith.cli.main import app

COMMANDS = typer.main.get_command(app).commands
SINGLE = [
    (name, option.opts[0])
    for name, command in COMMANDS.items()
    for option in command.params
    if option.opts[0].startswith("--") and not (option.multiple or option.is_flag)
]


@pytest.fixture(autouse=True)
def table(lawsmith):
    x = np.arange(1.0, 25)
    frame = pd.DataFrame({"x": x, "z": np.cos(x), "g": x % 2, "y": 2 * x + 10 * np.cos(x)})
    frame.to_csv("t.csv", index=False)
    return frame


@pytest.mark.parametrize(("command", "option"), SINGLE)
def test_a_second_value_never_replaces_the_first(lawsmith, command, option):
    result = lawsmith(command, "t.csv", option, "1", f"{option}=2")
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert f"{option} takes one value" in result.err


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_read(name):
    function = inspect.unwrap(COMMANDS[name].callback)
    body = inspect.getsource(function).split(") -> None:", 1)[1]
    assert [word for word in inspect.signature(function).parameters if word not in body] == []


FIT, RATES = "fit t.csv --target y", "dynamics t.csv --time x"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{FIT} --sheet Data", "not a workbook"),
        (f"{FIT} --force", "--force needs --out"),
        (f"{FIT} --overwrite --out m", "No such option"),
        (f"{FIT} --out m.xlsx", "cannot be a .xlsx file"),
        (f"{FIT} --features x,z --ignore z", '"z" is under --ignore and another'),
        (f"{FIT} --ignore y", '"y" is under --ignore and another'),
        (f"{FIT} --functions none,exp", "not both"),
        (f"{FIT} --zone Mars/Olympus", "no time zone"),
        (f"{FIT} --dates dmy", "none are in use"),
        (f"{FIT} --missing soon", "takes numbers or none"),
        (f"{FIT} --sigma-of x=z --sigma-of x=g", 'names "x" twice'),
        (f"{FIT} --form a*x --effort 3", "--effort is for a search"),
        (f"{FIT} --form a*x --start a=1 --start a=2", "names a twice"),
        (f"{FIT} --form a*x --define f(u)=u*u", "neither calls it"),
        (f"{FIT} --form a*x --sigma-of z=g", "not an input of the fit"),
        (f"{FIT} --form a*x+b*z --ignore z", 'uses the column "z"'),
        (f"{FIT} --form a*x+b*z --features x", 'uses the column "z"'),
        (f"{FIT} --form g*x --by g", 'uses the column "g"'),
        (f"{RATES} --states y --ignore y", "under --ignore and another"),
        (f"{RATES} --states y --form=-z*y", 'uses the column "z"'),
        (f"{RATES} --states y --form=-k*y --functions exp", "--functions is for a search"),
        ("explain t.csv --predictions y --black-box svr", "trains nothing"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(lawsmith, line, message):
    result = lawsmith(*line.split())
    assert (bool(result.status), result.err.count("\n")) == (True, 1)
    assert message in result.err
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


def test_a_resumed_search_refuses_another_seed(lawsmith):
    lawsmith(*FIT.split(), "--features", "x,z", "--out", "m", "--seed", 3)
    result = lawsmith(*FIT.split(), "--features", "x,z", "--out", "m", "--resume", "--seed", 4)
    assert "its own seed, 3" in result.err


def test_a_column_that_the_form_does_not_use_never_blocks_it(lawsmith, table):
    table = table.assign(gaps=[np.nan, 1] * 12, slip=["2o", *range(23)], unit=["m", "kg"] * 12)
    table.assign(pair=["1 ± x"] * 24, date=["01/02/2026"] * 24).to_csv("t.csv", index=False)
    result = json.loads(lawsmith(*FIT.split(), "--form", "a*x + b*z", "--json").out)
    assert (result["rows"], result["verdict"]) == (24, "exact")


def test_a_columns_name_is_never_a_constant(lawsmith, table):
    table.assign(z=["<0.17"] * 20 + [1, 2, 3, 4]).to_csv("t.csv", index=False)
    assert 'line 2, column "z": "<0.17"' in lawsmith(*FIT.split(), "--form", "a*x + b*z").err
