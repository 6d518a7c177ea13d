"""The panel's tables, each with the options of a command. They are made from seeds alone."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import sympy

from lawsmith.research.benchmark.catalogue import problems, suites
from lawsmith.research.benchmark.forecasts import measured_run
from lawsmith.research.benchmark.odebench import systems
from lawsmith.research.benchmark.random_curves import random_curve
from lawsmith.research.benchmark.sampling import generate, stream

EFFORT = ["--effort", "0.3"]  # Enough to reach every part of the search.
# A form, the part of it that may be left to a ?, and its constants.
FORMS = {
    "line": ("a*x + b", "?(x) + b", {"a": 2.3, "b": 4.1}),
    "decay": ("a*exp(-k*x)", "a*?(x)", {"a": 48.0, "k": 0.37}),
    "saturation": ("a*x/(k + x)", "a*x/?(x)", {"a": 31.0, "k": 2.6}),
    "logistic": ("a/(1 + exp((k - x)/b))", "a/(1 + ?(x))", {"a": 26.0, "k": 4.4, "b": 0.9}),
}


class Case(NamedTuple):
    name: str
    table: pd.DataFrame  # The target is `y`.
    words: list[str]  # The command and its options, without the file.


def _fit(name: str, table: pd.DataFrame, *options: str) -> Case:
    return Case(name, table, ["fit", "--target", "y", *options])


def _curve(kind: str, noise: str = "absolute", groups: int = 1, rows: int = 30) -> pd.DataFrame:
    rng, (text, _, constants) = stream(0, kind, noise, groups), FORMS[kind]
    run, x = np.repeat(np.arange(groups), rows), rng.uniform(0.2, 10, groups * rows)
    values = constants | {"x": x, "a": constants["a"] * (1 + 0.4 * run)}
    mean = sympy.lambdify([*values], text)(*values.values())
    table = pd.DataFrame({"x": x, "y": rng.normal(mean, 0.02 * np.ptp(mean))})
    if noise == "relative":
        table["y"] = mean * rng.normal(1, 0.04, len(x))
    elif noise == "robust":
        table.loc[[3, 17], "y"] += 0.5 * np.ptp(mean)
    elif noise == "poisson":
        table["y"] = rng.poisson(mean)
    elif noise == "binomial":
        table = table.assign(n=40, y=rng.binomial(40, 0.9 * mean / mean.max()))
    elif noise == "sigma":
        table["s"] = np.ptp(mean) * rng.uniform(0.005, 0.04, len(x))
        table["y"] = rng.normal(mean, table["s"])
    elif noise == "uncertain":
        table = table.assign(x=rng.normal(x, 0.1), sx=0.1)
    return table.assign(run=[f"r{k}" for k in run]) if groups > 1 else table


NOISES = {
    "auto": [],
    **{kind: ["--noise", kind] for kind in ("absolute", "relative", "robust", "poisson")},
    "binomial": ["--trials", "n"],
    "sigma": ["--sigma", "s"],
    "uncertain": ["--sigma-of", "x=sx"],
}


def curves() -> Iterator[Case]:
    for seed in range(40):
        curve = random_curve(seed)
        yield _fit(f"{curve.kind} {seed}", pd.DataFrame({"x": curve.x, "y": curve.y}), *EFFORT)


def laws() -> Iterator[Case]:
    for suite, every, noise in (("feynman", 4, 0), ("textbook", 4, 0.01), ("phybench", 9, 0)):
        for name in suites()[suite][::every]:
            rows = generate(problems()[name], 300, rng := stream(0, name))
            table = pd.DataFrame(rows.X).add_prefix("x")
            yield _fit(name, table.assign(y=rows.y * rng.normal(1, noise, 300)), *EFFORT)


def noises() -> Iterator[Case]:
    for kind, (noise, options) in product(FORMS, NOISES.items()):
        yield _fit(f"{kind}, {noise}", _curve(kind, noise), *options, *EFFORT)


def forms() -> Iterator[Case]:
    for kind, (noise, options), groups in product(FORMS, NOISES.items(), (1, 3)):
        by = ["--by", "run"] if groups > 1 else []
        table = _curve(kind, noise, groups)
        yield _fit(f"{kind}, {noise}, {groups}", table, "--form", FORMS[kind][0], *options, *by)


def groups() -> Iterator[Case]:
    for kind, noise in product(FORMS, ("auto", "relative", "robust", "poisson")):
        table = _curve(kind, noise, 4, 12)
        yield _fit(f"{kind}, {noise}", table, "--by", "run", *NOISES[noise], *EFFORT)


def holes() -> Iterator[Case]:
    for kind, noise, groups in product(FORMS, ("auto", "robust"), (1, 3)):
        by = ["--by", "run"] if groups > 1 else []
        options = "--form", FORMS[kind][1], *NOISES[noise], *by, *EFFORT
        yield _fit(f"{kind}, {noise}, {groups}", _curve(kind, noise, groups), *options)


def knowledge() -> Iterator[Case]:
    for kind, (form, _, constants) in FORMS.items():
        table, bound = _curve(kind), f"a={1.1 * constants['a']:.3g}:"
        trend = "--decreasing" if kind == "decay" else "--increasing"
        yield _fit(f"{kind}, on a bound", table, "--form", form, "--bounds", bound)
        yield _fit(f"{kind}, in shape", table, trend, "x", "--positive", *EFFORT)
        yield _fit(f"{kind}, defined", table, "--define", "f(u) = u/(1 + u**2)", *EFFORT)
        yield _fit(f"{kind}, picked", table, "--pick", "2", *EFFORT)
        yield _fit(f"{kind}, units", table.rename(columns={"x": "T (°C)"}), *EFFORT)


def regressions() -> Iterator[Case]:
    for seed, width in enumerate((3, 6, 9)):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(200, width))).add_prefix("x")
        effects = np.tanh(table) @ rng.normal(0, 0.4, width)
        yield _fit(f"slight effects {seed}", table.assign(y=rng.normal(effects)), *EFFORT)
        yield _fit(f"noise {seed}", table.assign(y=rng.normal(size=200)), *EFFORT)


def explanations() -> Iterator[Case]:
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (200, 2)), columns=["a", "b"])
    for name, options in {
        "given": ["--predictions", "y"],
        "svr": ["--target", "y", "--black-box", "svr"],
    }.items():
        for law in ("a*b", "sin(2*a) + b**2"):
            yield Case(
                f"{law}, {name}",
                table.eval(f"y = {law}"),
                ["explain", *options, "--max-terms", "2"],
            )


def dynamics() -> Iterator[Case]:
    words = ["dynamics", "--time", "t"]
    for name, system in list(systems().items())[::3]:
        table = measured_run(system, 0.01, stream(0, name))
        yield Case(name, table, [*words, *EFFORT])
        if len(system.states) == 1:
            yield Case(f"{name}, a form", table, [*words, "--form", "a*x0 + b*x0**2 + c"])


ROUTES: dict[str, Callable[[], Iterator[Case]]] = {
    route.__name__: route
    for route in (
        curves,
        laws,
        noises,
        forms,
        groups,
        holes,
        knowledge,
        regressions,
        explanations,
        dynamics,
    )
}
