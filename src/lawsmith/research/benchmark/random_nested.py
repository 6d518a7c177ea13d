"""Random nested laws with arbitrary constants."""

import random

from lawsmith.research.benchmark.problem import Input, Problem

# {u} is a positive argument of a size near 1, and {a} an arbitrary constant.
_SHAPES = (
    "exp(-{u})", "log({a} + {u})", "sin({u} + {a})", "cos(2*{u})", "tanh({u})", "atan({u})",
    "1/({a} + {u})", "sqrt({a} + {u})", "({a} + {u})**(-{a})", "1/({a} + exp({u}))", "cosh({u}/2)",
)  # fmt: skip
SECOND_TERM, SECOND_FACTOR, DEEPER = 0.4, 0.25, 0.15  # Chances.


def random_nested(seed: int, suite: str) -> Problem:
    """One or two terms in 1 to 4 inputs, with up to three functions, nested up to two deep."""
    rng = random.Random(f"nested {seed}")
    units = {f"x{j}": 10 ** rng.randint(-2, 3) for j in range(rng.randint(1, 4))}

    def constant() -> str:
        return f"{rng.uniform(0.4, 2.5):.4f}"

    def monomial(exponents: tuple[int, ...]) -> str:
        chosen = rng.sample(list(units), rng.randint(1, min(2, len(units))))
        powers = [(name, rng.choice(exponents)) for name in chosen]
        size = rng.uniform(0.4, 2.0)
        for name, exponent in powers:
            size /= (1.5 * units[name]) ** exponent
        return "*".join([f"{size:.4g}", *(f"{name}**({exponent})" for name, exponent in powers)])

    def factor(may_nest: bool) -> str:
        argument = monomial((1, 1, 1, -1, 2))
        if may_nest and rng.random() < DEEPER:
            argument += "*" + rng.choice(_SHAPES[:2] + _SHAPES[4:8]).format(
                u=f"({monomial((1, -1))})", a=f"{1 + rng.random():.4f}"
            )
        elif rng.random() < SECOND_TERM / 2:
            argument += " + " + monomial((1, -1))
        return rng.choice(_SHAPES).format(u=f"({argument})", a=constant())

    formula = f"{monomial((1, 1, -1, 2))}*{factor(may_nest=True)}"
    if rng.random() < SECOND_FACTOR:
        formula += f"*{factor(may_nest=False)}"
    if rng.random() < SECOND_TERM:
        formula += " + " + rng.choice([constant(), monomial((1, -1, 2))])
    inputs = tuple(Input(name, 0.4 * unit, 3.0 * unit) for name, unit in units.items())
    return Problem(f"random_nested_{seed}", suite, formula, inputs)
