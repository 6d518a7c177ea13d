"""Recovery on formula suites, for Lawsmith and its peers on the same rows and with the same time.

A law is `recovered` by the check `exact`, or `form` under noise. It is `fitted` if at most 1e-7 of
the variance of new rows is left, which is the measure behind PySR's published figures.
The peer eggp is under the GPL, and is no dependency: `pip install eggp` to measure it.
"""

import argparse
import multiprocessing
import re
import time
import warnings
from typing import Any

import numpy as np
import pandas as pd
import sympy
from printing import detail, show

from lawsmith import GINNLP, Ensemble, OperonRegressor, compare
from lawsmith.expression.symbolic import evaluate
from lawsmith.fitting.score import r_squared
from lawsmith.research.benchmark.catalogue import problems, suites
from lawsmith.research.benchmark.sampling import add_noise, generate, stream

FITTED, TEST_ROWS = 1e-7, 333
OVERRUN_SECONDS, MOST_NAMED = 15, 30


def found_by(
    method: str, X: pd.DataFrame, y: np.ndarray, seconds: float, seed: int, given: dict
) -> Any:
    """The equation, and its CPU seconds."""
    if method == "eggp":  # It can overrun its limit by minutes, and is then stopped.
        with multiprocessing.get_context("fork").Pool(1) as pool:
            try:
                return pool.apply_async(by_eggp, (X, y, seconds)).get(seconds + OVERRUN_SECONDS)
            except multiprocessing.TimeoutError:
                return sympy.Integer(0), seconds + OVERRUN_SECONDS
    kind: Any = {"lawsmith": Ensemble, "ginnlp": GINNLP, "operon": OperonRegressor}[method]
    started = time.process_time()
    model = kind(time_limit=seconds, random_state=seed, **given)
    return model.fit(X, y).sympy(), time.process_time() - started


def by_eggp(X: pd.DataFrame, y: np.ndarray, seconds: float) -> Any:
    from eggp import EGGP

    functions = "add,sub,mul,div,power,square,sqrt,exp,log,sin,cos"
    model = EGGP(gen=10**6, nPop=200, maxSize=30, nonterminals=functions, max_time=int(seconds))
    model.fit(X.to_numpy(), y)
    best = model.results.iloc[-1]  # The most accurate of its front.
    theta = best["theta"].split(";")
    text = re.sub(r"t\[(\d+)\]", lambda k: f"({theta[int(k[1])]})", best["Numpy"])
    text = re.sub(r"x\[:, ?(\d+)\]", lambda k: X.columns[int(k[1])], text).replace("np.", "")
    words = {"square": lambda x: x**2, "power": sympy.Pow, **{x: sympy.Symbol(x) for x in X}}
    return sympy.sympify(text, words), time.process_time()


def attempt(
    name: str, method: str, seconds: float, noise: float, options: argparse.Namespace
) -> dict:
    law, rng = problems()[name], stream(options.seed, name)
    train, test = generate(law, options.rows, rng), generate(law, TEST_ROWS, rng)
    if options.absolute:
        y = add_noise(train.y, noise, rng)
    else:
        y = train.y * (1 + noise * rng.standard_normal(options.rows))
    X = pd.DataFrame(train.X, columns=train.columns)
    given: dict[str, Any] = {"units": law.named_units} if options.units else {}
    given |= {"effort": options.effort} if options.effort else {}
    found, spent = found_by(method, X, y, seconds, options.seed, given)
    verdicts = compare(law.formula, found, law.ranges, time_limit=5)
    predicted = evaluate(found, dict(zip(test.columns, test.X.T, strict=True)), TEST_ROWS)
    is_recovered = verdicts.form if noise else verdicts.exact
    detail(name, method, seconds, noise, is_recovered, f"{spent:.2f}", str(found)[:200])
    return {
        "suite": law.suite,
        "method": method,
        "limit": seconds,
        "noise": noise,
        "laws": 1,
        "recovered": is_recovered,
        "srbench": verdicts.srbench,
        "fitted": (is_fitted := 1 - r_squared(test.y, predicted) <= FITTED),
        "odd": (is_odd := int(("0", *re.findall(r"\d+", name))[-1]) % 2),
        "odd, recovered": is_odd * is_recovered,
        "odd, fitted": is_odd * is_fitted,
        "seconds": spent,
        "name": name.removeprefix(f"{law.suite}_"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("suites", nargs="+", choices=suites())
    add(
        "--methods",
        nargs="+",
        default=["lawsmith"],
        choices=["lawsmith", "ginnlp", "operon", "eggp"],
    )
    add("--seconds", nargs="+", type=float, default=[30])
    add("--effort", type=float)
    add("--rows", type=int, default=1000)
    add("--noise", nargs="+", type=float, default=[0.0], help="relative to each value")
    add("--absolute", action="store_true", help="the workflow's noise, of one size for all rows")
    add("--units", action="store_true", help="give each law's units")
    add("--halves", action="store_true", help="count the odd-numbered laws apart")
    add("--first", type=int, default=0, help="the place in each suite to begin at")
    add("--every", type=int, default=1)
    add("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    Ensemble(effort=0.01).fit(*(lambda X: (X, np.sin(X[:, 0] ** 3)))(np.linspace([1], [3], 50)))
    rows = [
        attempt(name, method, seconds, noise, options)
        for suite in options.suites
        for name in suites()[suite][options.first :: options.every]
        for seconds in options.seconds
        for method in options.methods
        for noise in options.noise
    ]
    table = pd.DataFrame(rows)
    keys = ["suite", *(key for key in ("method", "limit") if table[key].nunique() > 1), "noise"]
    own, counts = table.groupby(keys), ["laws", "recovered", "srbench"]
    counts += ["fitted"] if not any(options.noise) else []
    counts += ["odd", "odd, recovered", "odd, fitted"] if options.halves else []
    seconds = {"median s": own["seconds"].median(), "most s": own["seconds"].max()}
    show(own[counts].sum().assign(**seconds))
    missed = table[~table["recovered"] & (table["noise"] == min(options.noise))]
    if 0 < len(missed) <= MOST_NAMED and len(options.methods) == 1:
        print(f"Missed at noise {min(options.noise):g}: {', '.join(missed['name'])}.")


if __name__ == "__main__":
    main()
