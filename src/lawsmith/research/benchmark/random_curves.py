"""Small noisy curves as a lab has them: with any origin and unit, and now and then a bad row."""

from dataclasses import dataclass

import numpy as np

from lawsmith.arrays import Indices, Matrix, Vector
from lawsmith.expression.constants import Exact
from lawsmith.expression.formula import values
from lawsmith.expression.parse import read
from lawsmith.expression.structure import SATURATION, Factor, Power, Sum, Term
from lawsmith.fitting.least_squares import Fit, quiet_arithmetic
from lawsmith.fitting.objective import as_given
from lawsmith.search.problem import Result
from lawsmith.search.shapes.steps import with_placed_steps

HELD_OUT = 1000  # Seeds from here on are kept out of tuning.
# In u, which runs from 0 to 1. b is a baseline, c and d are places, w and v are widths.
# With each: its constants, the fewest rows that show it, and whether zero means something to it.
KINDS = {
    "line": ("b + u", 2, 8, False),
    "power": ("(u + 0.02)**p", 2, 10, True),
    "decay": ("exp(-u/(2*w))", 2, 10, True),
    "decay to a floor": ("b + exp(-u/(2*w))", 3, 12, False),
    "rise": ("1 - exp(-u/(2*w))", 2, 12, True),
    "saturation": ("u/(2*w + u)", 2, 12, True),
    "two decays": ("exp(-u/(3*w + 0.15)) - exp(-u/(0.5*w))", 3, 20, True),
    "logistic": ("1/(1 + exp(-(u - c)/(0.6*w)))", 3, 14, False),
    "logistic on a floor": ("b + 1/(1 + exp((u - c)/(0.6*w)))", 4, 20, False),
    "Hill": ("u**n/((0.6*c)**n + u**n)", 3, 20, True),
    "Gaussian": ("b + exp(-((u - c)/w)**2)", 4, 25, False),
    "Lorentzian": ("b + 1/(1 + ((u - c)/(0.6*w))**2)", 4, 30, False),
    "dip on a slope": ("b + 1 + 0.5*u - exp(-((u - c)/w)**2)", 5, 40, False),
    "two Gaussians": (
        "b + exp(-((u - d)/(0.6*w))**2) + 0.6*exp(-((u - d - 0.3)/v)**2)", 7, 60, False
    ),
    "wave": ("b + 1 + 0.5*cos(k*u + 9*c)", 4, 40, False),
    "damped wave": ("b + 1 + exp(-u/(3*w + 0.15))*cos(k*u + 9*c)", 5, 60, False),
    "pole": ("b + w/(u + w)", 3, 20, False),
    "hinge": ("b + 2*max(u - c, 0)", 3, 16, False),
    "step": ("b + step(u - c)", 3, 16, False),
    "V": ("b + 2*abs(u - c)", 3, 12, False),
}  # fmt: skip
RANGES = {
    "b": (0.3, 2), "c": (0.35, 0.65), "d": (0.25, 0.4), "w": (0.06, 0.15), "v": (0.04, 0.09),
    "p": (0.35, 0.8), "n": (1.8, 4), "k": (15, 45),
}  # fmt: skip
ORIGINS = (0.0, 0.0, 1.0, 40.0, 500.0, 2e4)  # In ranges.


@dataclass(frozen=True, eq=False)
class RandomCurve:
    kind: str
    x: Vector
    y: Vector
    truth: Vector
    constants: int
    bad: Indices


def random_curve(seed: int, bad_share: float | None = None) -> RandomCurve:
    """The kinds take turns. By default a third of the curves have a twentieth of their rows bad."""
    rng, kind = np.random.default_rng(seed), list(KINDS)[seed % len(KINDS)]
    text, constants, fewest, is_anchored = KINDS[kind]
    rows = int(fewest * 4 ** rng.random())
    u = np.linspace(0, 1, rows)
    if rng.random() < 0.5:
        u[1:-1] += rng.uniform(-0.45, 0.45, rows - 2) / rows
    drawn = {word: rng.uniform(*limits) for word, limits in RANGES.items()}
    truth = values(read(text), drawn | {"u": u}, rows)
    sigma = np.ptp(truth) * 0.004 * 6 ** rng.random()
    y = truth + sigma * rng.normal(size=rows)
    share = 0.05 * (rng.random() < 1 / 3) if bad_share is None else bad_share
    bad = np.sort(rng.choice(rows, int(np.ceil(share * rows)) * (rows >= 12), replace=False))
    y[bad] += np.ptp(truth) * rng.uniform(0.3, 2, len(bad)) * rng.choice([-1, 1], len(bad))
    origin = 0.02 * (kind == "power") if is_anchored else rng.choice(ORIGINS)
    x_unit, y_unit = 10 ** rng.uniform(-7, 7), 10 ** rng.uniform(-5, 5)
    return RandomCurve(kind, (u + origin) * x_unit, y * y_unit, truth * y_unit, constants, bad)


def has_form(result: Result, X: Matrix, truth: Vector, constants: int) -> bool:
    """Whether the equation, refitted, gives the noiseless curve with no further constants."""
    with quiet_arithmetic():
        rows = as_given(X, truth, np.ones(len(truth)))
        rows = rows.with_origins(tuple(result.frame.origins.values()))
        fit = with_placed_steps(Fit(_unsnapped(result.equation), rows, 500, 1e-12))
        return fit.loss < 1e-14 and fit.free <= constants


def _unsnapped(equation: Sum, outer: int | None = None) -> Sum:
    def term(coefficient: float, powers: tuple[Power, ...], factors: tuple[Factor, ...]) -> Term:
        is_structure = outer is not None and type(coefficient) is Exact and abs(coefficient) == 1
        if outer in (SATURATION, None):
            powers = tuple(p if p.exponent == 1 else Power(p[0], float(p[1]), p[2]) for p in powers)
        factors = tuple(f._replace(argument=_unsnapped(f.argument, f.function)) for f in factors)
        return Term(coefficient if is_structure else float(coefficient), powers, factors)

    return tuple(term(*each) for each in equation)
