"""Learn the costs in src/lawsmith/fitting/costs.toml from lists of published laws.

Each law becomes small noisy tables, with some of its inputs held fixed, as in an experiment. The
search runs on each. The costs are those under which the law is likeliest among the forms that were
met; two more tables say how likely it is to be the first of them, or else another.

The suite `handbook` is never seen, so `probabilities.py` can measure on it.
"""

import argparse
import pickle
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import sympy
from named_forms import constants_of
from printing import detail
from scipy.optimize import minimize
from scipy.special import expit, logsumexp
from sklearn.linear_model import LogisticRegression

from lawsmith.discovery.choices import met_forms
from lawsmith.expression.formula import name, total, values
from lawsmith.expression.named import NAMED_FORMS
from lawsmith.expression.parse import read
from lawsmith.expression.symbolic import parse
from lawsmith.expression.text import portable_text
from lawsmith.fitting.least_squares import quiet_arithmetic
from lawsmith.fitting.traits import SHORTEST, traits_of
from lawsmith.inference.likelihood import Likelihood
from lawsmith.inference.probabilities import table_traits
from lawsmith.research.benchmark.catalogue import problems, suites
from lawsmith.research.benchmark.problem import Input, Problem
from lawsmith.research.benchmark.sampling import irrelevant_inputs, stream
from lawsmith.research.benchmark.small_tables import SEEN_SHARE, is_the_law, small_table
from lawsmith.search.searcher import Searcher

COSTS = Path(__file__).parents[1] / "src/lawsmith/fitting/costs.toml"
HEADING = """# In nats. benchmarks/learn_prior.py wrote this, from {count:,} tables: of the named
# forms, `textbook`, Udrescu and Tegmark's laws, and ERBench's eponymous equations and densities.
"""
SHARES = {"textbook": 0.3, "eponymous": 0.22, "feynman": 0.17, "densities": 0.05}
SHARES |= {"lines": 0.07, "curves": 0.19}
ROWS, NOISES, INPUTS = (
    (6, 8, 12, 20, 20, 40, 40, 40, 200, 200),
    (0.005, 0.02, 0.02, 0.1),
    (1, 1, 1, 2, 2, 3),
)
SUMS = (
    "gaussian gaussian", "gaussian gaussian gaussian", "lorentzian lorentzian", "gaussian line",
    "decay decay", "wave line", "wave wave",
)  # fmt: skip
WHOLE_SHARE, IRRELEVANT_SHARE = 0.4, 0.12  # Of the tables: with all inputs, and with one too many.
MONOMIAL_SHARE = 0.2  # Of those that are drawn. Nobody asks for the form of most of them.
START = {"errors and digits": 1.0, "structure": 1.0}
# Such imitations are mostly of tables that hold no law, and none of those is here.
LEAST = {"cancelling": 0.7, "steepness": 0.7}
PRIOR_WIDTH = 0.7  # Nats, of each cost around the search's own.


def listed(path: Path) -> list[Problem]:
    def inputs(text: str) -> tuple[Input, ...]:
        parts = (part.split(":") for part in text.split(";"))
        return tuple(Input(word, float(low), float(high)) for word, low, high in parts)

    rows = pd.read_csv(path).dropna(subset="variables").itertuples()
    return [Problem(row.name, path.stem, row.formula, inputs(row.variables)) for row in rows]


def straight_lines(rng: np.random.Generator) -> list[Problem]:
    """The commonest law of all, which no list troubles to name. Some lie far from zero."""
    found = []
    for k in range(100):
        low, slope = float(rng.choice([0.02, 0.1, 1, 10, 1e4])), rng.normal()
        level = rng.normal() * 10 ** rng.uniform(-0.5, 1.5)
        formula = f"{level} + {slope}*(x - {low})"
        found.append(Problem(f"line_{k}", "lines", formula, (Input("x", low, low + 1),)))
    return found


def lab_curves(rng: np.random.Generator) -> list[Problem]:
    """The named forms that are the search's shapes too, and their usual sums; some on a level."""
    found, alone = [], [word for word, form in NAMED_FORMS.items() if form.grid]
    for words in [*alone, *SUMS] * 20:
        across, up = 10 ** rng.uniform(-1, 3, 2)
        curve = total(
            read(NAMED_FORMS[word].formula).at(constants_of(word, across, up, rng))
            for word in words.split()
        )
        size = np.abs(values(curve, {"x": across * np.linspace(0.1, 1, 50)}, 50)).max()
        level = size * rng.uniform(0.1, 2) * (rng.random() < 0.4)
        inputs = (Input("x", across * rng.choice([0.01, 0.1]), across / SEEN_SHARE),)
        found.append(Problem(words, "curves", f"{portable_text(curve)} + {level}", inputs))
    return found


def experiment(law: Problem, rng: np.random.Generator) -> Problem | None:
    """With some inputs fixed. None if what is left is too plain."""
    if law.suite in ("lines", "curves"):
        return law
    wide = [x for x in law.inputs if x.high - x.low > 0.01 * max(abs(x.low), abs(x.high))]
    is_whole = len(wide) == len(law.inputs) <= 4 and rng.random() < WHOLE_SHARE
    varied = [
        wide[k] for k in rng.permutation(len(wide))[: None if is_whole else rng.choice(INPUTS)]
    ]
    fixed = {
        sympy.Symbol(x.name): rng.uniform(x.low, x.high) for x in law.inputs if x not in varied
    }
    formula = parse(law.formula, [x.name for x in law.inputs]).subs(fixed)
    factors = (each.as_base_exp() for each in sympy.Mul.make_args(formula))
    is_monomial = all((base.is_Symbol or base.is_number) and w.is_Rational for base, w in factors)
    is_plain = is_monomial or (formula.is_polynomial() and sympy.total_degree(formula) < 2)
    if not formula.free_symbols or (is_plain and rng.random() > MONOMIAL_SHARE):
        return None
    own = replace(law, formula=str(formula), inputs=tuple(varied))
    more = irrelevant_inputs(own, int(rng.random() < IRRELEVANT_SHARE))
    return replace(own, inputs=(*varied, *more))


def example(job: tuple[int, dict[str, list[Problem]]]) -> Any:
    """The forms that were met for one table, their traits, and which of them are the law."""
    rng, laws = stream(job[0], "prior"), job[1]
    own = laws[rng.choice([*SHARES], p=[*SHARES.values()])]
    while True:
        try:
            with quiet_arithmetic():
                if law := experiment(own[rng.integers(len(own))], rng):
                    table = small_table(
                        law, rng.choice(ROWS), rng.choice(NOISES), rng.random() < 0.5, rng
                    )
                    if 1e-100 < np.ptp(table.within.y) < 1e100:
                        break
        except (ValueError, TypeError, KeyError, sympy.PolynomialError):
            continue
    data = table.data
    with quiet_arithmetic():
        result = Searcher()(data)
        met = met_forms(result, Likelihood.of(data, name(data.symbols[-1])))
        forms, origins = met.posterior.ranked, tuple(result.frame.origins.values())
        truths = np.array([is_the_law(fit.program, table, origins) for fit in forms])
        detail(law.name, law.formula[:70], len(data.y), table.noise, np.flatnonzero(truths)[:1])
        scored = [SimpleNamespace(loss=fit.loss, rows=fit.rows) for fit in forms]
        facts = met.rows.variance, len(met.rows.own)
        return pd.DataFrame(map(traits_of, forms), dtype=float).fillna(0.0), truths, scored, facts


def form_costs(examples: list[Any]) -> pd.Series:
    own = [(traits, truths) for traits, truths, *_ in examples if truths.any()]
    table = pd.concat([traits - traits.iloc[0] for traits, _ in own]).fillna(0.0).astype(float)
    cells, ends = table.to_numpy(), np.cumsum([len(truths) for _, truths in own])
    start = np.array([START.get(trait, 0.0) for trait in table])

    def nats(costs: np.ndarray) -> tuple[float, np.ndarray]:
        total, pulls = float(np.sum((costs - start) ** 2)) / (2 * PRIOR_WIDTH**2), []
        for scores, (_, truths) in zip(np.split(cells @ costs, ends[:-1]), own, strict=True):
            right = np.where(truths, -scores, -np.inf)
            # A law that fits badly was met from a poor start, which no cost should make up for.
            gap = logsumexp(-scores) - logsumexp(right)
            total -= np.logaddexp(-gap, -9)
            shares = np.exp(right - logsumexp(right)) - np.exp(-scores - logsumexp(-scores))
            pulls.append(shares * expit(9 - gap))
        return total, np.concatenate(pulls) @ cells + (costs - start) / PRIOR_WIDTH**2

    bounds = [(LEAST.get(trait), None) for trait in table]
    return pd.Series(minimize(nats, start, jac=True, bounds=bounds).x, table.columns)


def chance_costs(examples: list[Any], costs: pd.Series) -> dict[str, pd.Series]:
    """Logistic regressions: whether the likeliest form is the law; and if not, another."""
    rows, outcomes = [], []
    for traits, truths, scored, facts in examples:
        scores = (traits @ costs.reindex(traits.columns, fill_value=0.0)).to_numpy(float)
        k = int(scores.argmin())
        rows.append(table_traits(scored[k], traits["constant"].iloc[k], scores, *facts))
        outcomes.append((truths[k], truths.any()))
    table, (is_first, is_met) = pd.DataFrame(rows), np.transpose(outcomes)

    def fitted(own: pd.DataFrame, outcome: np.ndarray) -> pd.Series:
        model = LogisticRegression(fit_intercept=False, max_iter=1000).fit(own, outcome)
        return pd.Series(model.coef_[0], own.columns)

    return {"first": fitted(table, is_first), "other": fitted(table[~is_first], is_met[~is_first])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formulas", type=Path, help="the folder of eponymous.csv and densities.csv")
    parser.add_argument("--tables", type=int, default=1600)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a file that keeps the searches for another time")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    laws = {own: [problems()[each] for each in suites()[own]] for own in ("textbook", "feynman")}
    laws |= {own: listed(options.formulas / f"{own}.csv") for own in ("eponymous", "densities")}
    laws["lines"] = straight_lines(np.random.default_rng(0))
    laws["curves"] = lab_curves(np.random.default_rng(0))
    is_kept = options.keep and options.keep.exists()
    examples = pickle.loads(options.keep.read_bytes()) if is_kept else []
    with ProcessPoolExecutor(options.jobs) as pool:
        examples.extend(
            pool.map(example, [(k, laws) for k in range(len(examples), options.tables)])
        )
    if options.keep:
        options.keep.write_bytes(pickle.dumps(examples))
    examples = [each for each in examples if len(each[1])]
    for traits, *_ in examples:
        lengths = traits["errors and digits"] + traits["structure"]
        traits[SHORTEST] = 1.0 * (lengths == lengths.min())
    costs = form_costs(examples).sort_index()
    tables = {"form": costs, **chance_costs(examples, costs)}
    lines = [HEADING.format(count=len(examples))]
    for title, own in tables.items():
        lines += [f"[{title}]", *(f'"{trait}" = {cost:.3f}' for trait, cost in own.items()), ""]
    COSTS.write_text("\n".join(lines), "utf-8")


if __name__ == "__main__":
    main()
