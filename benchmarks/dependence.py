"""How often 95% intervals of a given form's constants hold the truth, by how the rows depend."""

import argparse
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from printing import show
from scipy.signal import lfilter

from lawsmith import FormRegressor

FORMS = {"a + b*t": {"a": 3.0, "b": 0.2}, "a*exp(-b*t)": {"a": 6.0, "b": 0.15}}
SIGMA = 0.25
Rows = tuple[pd.DataFrame, Any, dict[str, Any]]
Law = Callable[..., Any]


def independent(law: Law, rng: np.random.Generator) -> Rows:
    t = np.linspace(0, 10, 60)
    return pd.DataFrame({"t": t}), law(t) + rng.normal(0, SIGMA, len(t)), {}


def correlated(law: Law, rng: np.random.Generator, is_even: bool = True) -> Rows:
    t = np.linspace(0, 10, 120) if is_even else np.sort(rng.uniform(0, 10, 120))
    correlations = 0.8 ** (np.abs(t[:, None] - t) * 119 / 10)
    errors = np.linalg.cholesky(correlations + 1e-12 * np.eye(len(t))) @ rng.normal(size=len(t))
    return pd.DataFrame({"t": t}), law(t) + SIGMA * errors, {}


def subjects(law: Law, rng: np.random.Generator, is_named: bool = True) -> Rows:
    who, t = np.repeat(np.arange(20), 6), np.tile(np.linspace(0, 10, 6), 20)
    y = law(t, rng.normal(0, 0.8, 20)[who], rng.normal(0, 0.02, 20)[who])
    X = pd.DataFrame({"t": t, "subject": [f"s{k}" for k in who]})
    return X, y + rng.normal(0, SIGMA, len(t)), {"subject": "subject"} if is_named else {}


def by_group(law: Law, rng: np.random.Generator) -> Rows:
    lab, t = np.repeat(np.arange(4), 25), np.tile(np.linspace(0, 10, 25), 4)
    y = law(t) + rng.normal(size=len(t)) * SIGMA * np.array([0.3, 0.5, 1, 3])[lab]
    return pd.DataFrame({"t": t, "lab": lab}), y, {"by": "lab"}


def censored(law: Law, rng: np.random.Generator) -> Rows:
    X, y, _ = independent(law, rng)
    limit = np.quantile(law(X["t"]), 1 / 3)
    return X, np.where(y < limit, f"<{limit}", y.astype(str)), {}


KINDS: dict[str, Callable[[Law, np.random.Generator], Rows]] = {
    "independent": independent,
    "correlation 0.8": correlated,
    "the same, uneven steps": lambda law, rng: correlated(law, rng, False),
    "subjects": subjects,
    "the same, without the option": lambda law, rng: subjects(law, rng, False),
    "noise by group": by_group,
    "a third censored": censored,
}


def attempt(kind: str, form: str, rng: np.random.Generator) -> list[dict]:
    true = FORMS[form]

    def law(t: Any, da: Any = 0.0, db: Any = 0.0) -> Any:
        a, b = true["a"] + da, true["b"] + db
        return a * np.exp(-b * t) if "exp" in form else a + b * t

    X, y, given = KINDS[kind](law, rng)
    shared = "b" if "by" in given else None
    found = FormRegressor(form, start=true, shared=shared).fit(X, y, **given).law_
    plain = FormRegressor(form, start=true, noise="absolute") if kind == "independent" else None
    usual = plain.fit(X, y).law_.constants if plain else found.constants
    return [
        {
            "rows": kind,
            "± 1.96 errors": 100.0 * (abs(own.value - true[own.name]) < 1.96 * own.stderr),
            "interval": 100.0 * (own.interval[0] < true[own.name] < own.interval[1]),
            "error over least squares'": own.stderr / other.stderr if plain else np.nan,
            "consistent": 100.0 * (found.verdict == "consistent"),
        }
        for own, other in zip(found.constants, usual, strict=True)
    ]


def forecast(kind: str, form: str, rng: np.random.Generator) -> dict:
    """Of the 100 rows that follow 300."""
    t, steps = np.arange(400.0), rng.normal(size=400)
    departures = {
        "stationary": lfilter([0.6], [1, -0.8], steps),
        "a random walk": 0.3 * steps.cumsum(),
        "a wandering trend": 0.01 * steps.cumsum().cumsum(),
    }
    X, y = pd.DataFrame({"t": t}), 0.1 * t + departures[kind] + rng.normal(0, 0.5, len(t))
    band = FormRegressor(form).fit(X[:300], y[:300]).law_.predict_interval(X[300:])
    inside = ((band.lower < y[300:]) & (y[300:] < band.upper)).mean()
    return {"errors of a forecast": kind, "later rows in the band": 100 * inside}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=100, help="of each form and kind")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(options.seed)
    rows = [
        row
        for kind in KINDS
        for form in FORMS
        for _ in range(options.tables)
        for row in attempt(kind, form, rng)
    ]
    show(pd.DataFrame(rows).groupby("rows", sort=False).mean())
    forecasts = [
        forecast(kind, form, rng)
        for kind in ("stationary", "a random walk", "a wandering trend")
        for form in ("a + b*t", "a + b*t + c*t**2") * (options.tables // 4)
    ]
    show(pd.DataFrame(forecasts).groupby("errors of a forecast", sort=False).mean())


if __name__ == "__main__":
    main()
