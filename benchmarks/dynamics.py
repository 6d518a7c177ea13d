"""`Dynamics` beyond ODEBench: forecasts of a new run, coverage, false laws, and a long series."""

import argparse
import resource
import time

import numpy as np
import pandas as pd
import sympy
from printing import detail, show
from scipy.integrate import solve_ivp

from lawsmith import Dynamics
from lawsmith.research.benchmark.forecasts import path_of, path_r2
from lawsmith.research.pipeline.rates import load_kernels

# Rates in x0, x1, …; a typical start; the duration.
SYSTEMS: dict[str, tuple[str, list[float], float]] = {
    "epidemic": ("-3e-4*x0*x1; 3e-4*x0*x1 - 0.09*x1; 0.09*x1", [950, 12, 5], 90),
    "enzyme": ("-1.4*x0/(2.5 + x0); 1.4*x0/(2.5 + x0) - 0.12*x1", [9, 0.5], 20),
    "chemostat": (
        "0.6*x0*x1/(1.5 + x1) - 0.2*x0; 0.2*(10 - x1) - 1.3*x0*x1/(1.5 + x1)", [0.3, 8], 30
    ),
    "holling": ("x0*(1 - x0/7) - 1.1*x0*x1/(2 + x0); 0.6*x0*x1/(2 + x0) - 0.3*x1", [4, 1.2], 60),
    "neuron": ("x0 - x0**3/3 - x1 + 0.5; 0.08*(x0 + 0.7 - 0.8*x1)", [-1, 0.6], 90),
    "toggle": ("4/(1 + x1**2) - x0; 3/(1 + x0**2) - x1", [1.2, 1.5], 10),
    "repressilator": ("9/(1 + x2**3) - x0; 9/(1 + x0**3) - x1; 9/(1 + x1**3) - x2", [1, 2, 4], 15),
    "tumour": ("0.11*x0*log(4000/x0)", [40], 50),
    "tank": ("0.02 - 0.05*sqrt(x0)", [2.0], 70),
    "radiator": ("-2e-11*(x0**4 - 293**4)", [1100], 300),
    "chain": ("-0.5*x0; 0.5*x0 - 0.07*x1**2; 0.035*x1**2", [5, 0.4, 0.2], 25),
    "binding": ("-2e4*x0*x1 + 0.05*x2; -2e4*x0*x1 + 0.05*x2; 2e4*x0*x1 - 0.05*x2",
                [2e-5, 1.3e-5, 2e-6], 15),
    "duffing": ("x1; -0.15*x1 - 2*x0 - 0.8*x0**3", [2, 0.5], 20),
    "drag pendulum": ("x1; -9.8*sin(x0) - 0.15*x1*Abs(x1)", [2, 0.5], 10),
    "competitors": ("x0*(0.9 - 0.009*x0 - 0.005*x1); x1*(0.6 - 0.003*x0 - 0.008*x1)", [8, 12], 25),
    "top": ("-x1*x2; 1.6*x0*x2; -0.6*x0*x1", [1, 0.4, 1.2], 15),
}  # fmt: skip
ROWS = 120


def random_network(rng: np.random.Generator) -> list[sympy.Expr]:
    """Three to five species, and about as many reactions of one or two molecules."""
    x = sympy.symbols(f"x:{rng.integers(3, 6)}")
    while True:
        rates = [sympy.S.Zero] * len(x)
        for _ in range(len(x) - 1 + rng.integers(2)):
            order, (used, made) = rng.permutation(len(x)), rng.choice([1, 2], 2, p=[0.6, 0.4])
            before, after = order[:used], order[used : used + made]
            flow = round(rng.uniform(0.3, 1.5), 2) * sympy.prod(x[k] for k in before)
            for k in (*before, *after):
                rates[k] += flow if k in after else -flow
        if all(rate != 0 for rate in rates):
            return rates


def networks(seeds: list[int]) -> None:
    def terms(rates: list[sympy.Expr]) -> list[set[sympy.Expr]]:
        return [set(rate.expand().as_coefficients_dict()) for rate in rates]

    found, times = [], np.linspace(0, 5, 15)
    for seed in seeds:
        rates = random_network(rng := np.random.default_rng(seed))
        names, runs = [f"x{k}" for k in range(len(rates))], []
        slopes = sympy.lambdify(["t", names], rates)
        for run in range(3):
            start = rng.uniform(0.2, 2, len(rates))
            path = solve_ivp(slopes, (0, 5), start, "LSODA", times, rtol=1e-9, atol=1e-12).y.T
            path *= 1 + 0.02 * rng.standard_normal(path.shape)
            runs.append(pd.DataFrame(path, columns=names).assign(t=times, run=run))
        began = time.process_time()
        system = Dynamics(random_state=0).fit(pd.concat(runs), "t", "run").system_
        is_right = terms([*system.sympy().values()]) == terms(rates)
        found.append((is_right, system.probability or 0.0, time.process_time() - began))
        detail(seed, found[-1], *(() if is_right else (rates, system.sympy())))
    right, stated, seconds = np.transpose(found)
    print(
        f"{right.sum():.0f} of {len(right)} are recovered term for term, in a median of "
        f"{np.median(seconds):.1f} s. Their stated probabilities add up to {stated.sum():.0f}."
    )


def runs_of(name: str, count: int, rng: np.random.Generator, rows: int = ROWS) -> list:
    """Each run's times and true path, from a start within a factor of 1.6 of the typical one."""
    rates, start, duration = SYSTEMS[name]
    times, field = np.linspace(0, duration, rows), sympy.sympify(rates.split(";"))
    starts = start * 1.6 ** rng.uniform(-1, 1, (count, len(start)))
    return [(times, path_of(field, own, times)) for own in starts]


def measured(runs: list, noise: float, is_relative: bool, rng: np.random.Generator) -> pd.DataFrame:
    frames, spread = [], np.vstack([path for _, path in runs]).std(axis=0)
    for run, (times, path) in enumerate(runs):
        errors = noise * (path if is_relative else spread) * rng.normal(size=path.shape)
        frames.append(pd.DataFrame(path + errors).add_prefix("x").assign(t=times, run=run))
    return pd.concat(frames)


def forecasts(seeds: list[int]) -> None:
    """Two runs with 2% noise, which is relative for odd seeds; and a third to predict."""
    passed = 0
    for seed in seeds:
        for k, name in enumerate(SYSTEMS):
            rng, started = np.random.default_rng([seed, k]), time.process_time()
            *runs, (times, truth) = runs_of(name, 3, rng)
            frame = measured(runs, 0.02, seed % 2 == 1, rng)
            model = Dynamics(random_state=0).fit(frame, "t", by="run")
            seconds, rates = time.process_time() - started, list(model.sympy().values())
            passed += (r2 := path_r2(truth, path_of(rates, truth[0], times))) > 0.99
            shown = [sympy.N(rate, 3) for rate in rates]
            detail(f"{name}: R² {r2:.4f}, {model.verdict_}, {seconds:.1f} s, {shown}")
    count = len(seeds) * len(SYSTEMS)
    print(f"From two runs with 2% noise, {passed} of {count} predict a third with R² > 0.99.")


def coverage(seeds: list[int]) -> None:
    """Of the searched systems' constants. One whose term was not found counts as not covered."""
    found = []
    for name in ("epidemic", "duffing", "competitors", "chain"):
        truths, inside = sympy.sympify(SYSTEMS[name][0].split(";")), list[bool]()
        for seed in seeds:
            rng = np.random.default_rng(seed)
            frame = measured(runs_of(name, 2, rng), 0.02, seed % 2 == 1, rng)
            system = Dynamics(random_state=0).fit(frame, "t", by="run").system_
            free = [c for c in system.constants if c.snapped_to is None]
            # A reaction may take two molecules of a species.
            errors = {n * abs(c.value): n * c.stderr for n in (1, 2) for c in free}
            for truth, rate in zip(truths, system.sympy().values(), strict=True):
                terms = {str(t): float(c) for t, c in rate.as_coefficients_dict().items()}
                for term, true in truth.expand().as_coefficients_dict().items():
                    own = terms.get(str(term), np.nan)
                    error = next(
                        (e for c, e in errors.items() if np.isclose(c, abs(own), atol=0)), 0
                    )
                    inside += [abs(own - float(true)) <= 1.96 * error] * (abs(true) != 1)
        found.append({"system": name, "constants": len(inside), "inside": f"{np.mean(inside):.1%}"})
    show(found)


def false_laws(seeds: list[int]) -> None:
    for kind in ("white noise", "random walks"):
        verdicts = []
        for seed in seeds:
            rng = np.random.default_rng(seed)
            steps = rng.normal(size=(rng.choice([40, 150, 500]), rng.integers(1, 4)))
            values = 10 * (seed % 2) + (steps if kind == "white noise" else steps.cumsum(axis=0))
            frame = pd.DataFrame(values).add_prefix("x").assign(t=np.arange(len(steps)))
            verdicts.append(Dynamics(random_state=0).fit(frame, "t").verdict_)
        print(f"Of {len(seeds)} tables of {kind}, {verdicts.count('none')} get `none`.")


def long_series(_: list[int]) -> None:
    rng, times = np.random.default_rng(0), np.linspace(0, 500, 100_000)
    lorenz = sympy.sympify(["10*(x1 - x0)", "28*x0 - x1 - x0*x2", "x0*x1 - 8/3*x2"])
    chaos = [(times, path_of(lorenz, [1, 2, 20], times))]
    found, long = [], runs_of("holling", 1, rng, 100_000)
    for name, runs in {
        "one run": long,
        "1,000 runs": runs_of("epidemic", 1000, rng, 100),
        "chaos": chaos,
    }.items():
        frame, started = measured(runs, 0.02, False, rng), time.process_time()
        model = Dynamics(random_state=0).fit(frame, "t", by="run")
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        seconds = time.process_time() - started
        detail(model.sympy())
        found.append(
            {
                "100,000 rows": name,
                "verdict": model.verdict_,
                "seconds": seconds,
                "MB so far": megabytes,
            }
        )
    show(found)


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (forecasts, coverage, false_laws, long_series, networks)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, nargs=2, default=[0, 2], metavar=("FIRST", "END"))
    options = parser.parse_args()
    load_kernels()
    parts[options.part](list(range(*options.seeds)))
