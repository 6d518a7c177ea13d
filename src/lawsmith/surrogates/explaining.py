"""From a user's table to a formula that mimics a black box."""

import time
import warnings

import numpy as np
import pandas as pd

from lawsmith.arrays import Indices, Vector, norm, root_mean_square
from lawsmith.expression.formula import name as symbol
from lawsmith.expression.formula import values
from lawsmith.fitting.data import Data
from lawsmith.fitting.score import r_squared
from lawsmith.law.column import columns_of
from lawsmith.law.faithful import checked
from lawsmith.law.law import Law, Noise
from lawsmith.law.others import Alternative, Surrogate
from lawsmith.pursuit.estimator import LOW_FIDELITY, SymbolicPursuit
from lawsmith.pursuit.linear import linear_surrogate
from lawsmith.pursuit.mixing import mixup
from lawsmith.search.problem import Limits
from lawsmith.search.searcher import Searcher
from lawsmith.surrogates.black_boxes import NAMES, TRAINING_ROWS, trained
from lawsmith.surrogates.fidelity import (
    Mimic,
    crossed_fidelity,
    ever_more_faithful,
    of_pursuit,
    of_search,
    shortest_faithful,
)

MIN_ROWS = 20
HELD_OUT_SHARE, HELD_OUT_ROWS = 0.2, 20_000
# A black box's errors are smooth. On few rows they pass for noise, and the search leaves them be.
SEARCHED_ROWS, REGRESSED_ROWS = 600, 1500
SEARCH_EFFORT, SEARCH_SHARE = 0.4, 0.5  # The second is of a time limit.
FEWER_TERMS = (1, 2)  # Symbolic Pursuit's shorter formulas.


def explain_table(
    data: Data,
    black_box: str | None,
    max_terms: int,
    deadline: float | None,
    seed: int,
    pick: int = 0,
) -> tuple[Law, SymbolicPursuit]:
    """Without a kind of `black_box`, the target is itself a model's predictions."""
    y = data.y
    if len(y) < MIN_ROWS:
        raise ValueError(f"{len(y)} rows are too few to explain; it takes {MIN_ROWS}. Try `fit`.")
    if y.min() == y.max():
        raise ValueError(f'"{data.target}" is the same in every row, so nothing explains it.')
    X = pd.DataFrame(data.X, columns=data.symbols[:-1])
    order = np.random.default_rng(seed).permutation(len(y))
    test, train = np.split(order, [min(round(HELD_OUT_SHARE * len(y)), HELD_OUT_ROWS)])
    points, own_error, name = X.iloc[train], None, "the model that made the predictions"
    with warnings.catch_warnings(action="ignore"):  # What they say is among the notes.
        taught, asked, model = y[train], y[test], None
        if black_box:
            train = train[: TRAINING_ROWS[black_box]]
            model = trained(black_box, X.iloc[train], y[train], seed)
            blends = mixup(X.iloc[train], REGRESSED_ROWS, random_state=seed)
            points = pd.concat([X.iloc[train], blends]).iloc[: max(len(train), REGRESSED_ROWS)]
            taught, asked = model.predict(points), model.predict(X.iloc[test])
            own_error = 1 - r_squared(y[test], asked)
            name = f"{NAMES[black_box]} trained on {len(train):,} rows"
            name += f", with held-out R² = {1 - own_error:.4f}"
        answers = Data.of(
            points.to_numpy(),
            taught,
            np.ones(len(taught)),
            data.names,
            data.target,
            "absolute",
            np.arange(len(taught)),
        )
        searcher = Searcher(Limits(), seed, SEARCH_EFFORT / SEARCH_SHARE, 1, deadline).part(
            SEARCH_SHARE
        )
        few, many = (
            answers.take(np.arange(min(n, len(taught)))) for n in (SEARCHED_ROWS, REGRESSED_ROWS)
        )
        mimics, pursuits = list(of_search(few, many, searcher)), list[SymbolicPursuit]()
        for terms in (max_terms, *FEWER_TERMS):
            seconds = deadline and deadline - time.monotonic()
            if not pursuits or (
                terms < len(pursuits[0].terms_) and (seconds is None or seconds > 0)
            ):
                own = SymbolicPursuit(
                    max_terms=terms, time_limit=seconds and max(seconds, 0.3), random_state=seed
                )
                pursuits.append(
                    own.explain(model, X.iloc[train]) if model else own.fit(points, taught)
                )
        mimics += map(of_pursuit, pursuits)
    judged = ever_more_faithful(
        m._replace(fidelity=r_squared(asked, _values(m, data, test))) for m in mimics
    )
    chosen = shortest_faithful(judged, own_error)
    numbers = {id(m): k for k, m in enumerate((m for m in judged if m is not chosen), 1)} | {
        id(chosen): 0
    }
    if not (shown := next((m for m in judged if numbers[id(m)] == pick), None)):
        raise ValueError(
            f"There is no alternative {pick}: the highest number is {len(judged) - 1}."
        )
    spread = float(np.std(asked))
    others = tuple(
        Alternative(
            "simpler" if m.size < shown.size else "richer", m.formula, m.size, m.fidelity,
            spread * max(1 - m.fidelity, 0) ** 0.5, number=numbers[id(m)],
        )
        for m in judged
        if m is not shown
    )  # fmt: skip
    plane = r_squared(asked, linear_surrogate(points.to_numpy(), taught)(data.X[test]))
    fidelity = shown.fidelity
    if shown is chosen:
        predicted = np.array([_values(each, data, test) for each in mimics])
        fidelity = min(fidelity, crossed_fidelity(mimics, predicted, asked, own_error))
    surrogate = Surrogate(name, fidelity, plane, shown.compact, shown.definitions)
    return _law(shown, surrogate, others, data, train, test), pursuits[0]


def _values(mimic: Mimic, data: Data, rows: Indices) -> Vector:
    return values(mimic.formula, data.take(rows).columns, len(rows))


def _law(
    mimic: Mimic,
    surrogate: Surrogate,
    others: tuple[Alternative, ...],
    data: Data,
    train: Indices,
    test: Indices,
) -> Law:
    *features, target = columns_of(data)
    notes = [
        f"The formula, from {mimic.method}, mimics a model. It is no law, and its constants have "
        "no error bars."
    ]
    if not surrogate.fidelity >= LOW_FIDELITY:
        notes.insert(0, "Low fidelity: do not read the formula as an account of the black box.")
    predicted, equation = _values(mimic, data, test), mimic.formula
    r2, misses = r_squared(data.y[test], predicted), data.y[test] - predicted
    rmse = root_mean_square(misses) if misses.any() else 0.0
    verdict = "exact" if r2 > 1 - 1e-20 else "approximate" if r2 > 0 and equation.names else "none"
    law = Law(
        equation, verdict, r2, rmse, mimic.size, (), others, tuple(notes), Noise("absolute", rmse),
        len(data.y), target, tuple(features), symbol(target.symbol), equation, np.zeros((0, 0)),
        surrogate,
    )  # fmt: skip
    seen, fitted = data.take(train), _values(mimic, data, train)
    return checked(law, seen, fitted, norm(seen.y - fitted))
