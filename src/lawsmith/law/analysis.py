"""From an equation, or a form, and its rows to a `Law`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.expression.formula import Formula, name, number, size
from lawsmith.expression.wording import to_formula
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.least_squares import quiet_arithmetic
from lawsmith.fitting.objective import norm
from lawsmith.fitting.score import r_squared
from lawsmith.inference.alternatives import alternatives
from lawsmith.inference.constants import free_constants, snapped_constants
from lawsmith.inference.curve import Curve, with_named_constants
from lawsmith.inference.data import Data
from lawsmith.inference.form import read_form, solved_for, target_values
from lawsmith.inference.starts import fit_form
from lawsmith.inference.verdict import Evidence, excess_over_sigma, judge
from lawsmith.law.description import SHORT_DIGITS
from lawsmith.law.faithful import checked, digits_for
from lawsmith.law.law import Alternative, Law, Noise, columns_of
from lawsmith.search.problem import Result

FOLDS, LEAVE_ONE_OUT_ROWS = 5, 20
VALIDATED_ROWS = 20_000  # These give an error to half a percent.
ALTERNATIVE_ROWS = 2000


def found_law(found: Result | Formula, data: Data, refit: bool = False) -> Law:
    """Of a search's result, or of a formula in the data's symbols that came from elsewhere."""
    *symbols, target = data.symbols
    result = found if isinstance(found, Result) else Result(())
    equation = found if isinstance(found, Formula) else to_formula(found.equation, symbols)
    floor, left = None if data.noise == "sigma" else result.noise_floor, name(target)
    with quiet_arithmetic():
        plain = data.for_form(left)
        curve = Curve.of(*with_named_constants(equation, data.symbols), symbols, plain)
        for _ in range(refit * (1 if floor is None else 2)):
            curve = curve.weighted(plain, floor).fitted(5)
        law = _analysed(curve.weighted(plain, floor), left, data, floor, searched=True)
        if not result.equation:
            return law
        some, others = data.at_most(VALIDATED_ROWS), []
        rows = curve.weighted(some.for_form(left), floor).objective
        few = rows.at_most(ALTERNATIVE_ROWS).for_search()
        for kind, other in alternatives(result.equation, law.complexity, result.met, few):
            form = with_named_constants(to_formula(other, symbols), data.symbols)
            rival = Curve.of(*form, symbols, rows).fitted(3)
            formula, (r2, rmse, _) = rival.form.at(rival.constants), _held_out(rival, left, some)
            digits = digits_for(formula, some, SHORT_DIGITS)
            others.append(Alternative(kind, formula, size(formula), r2, rmse, digits))
    return replace(law, alternatives=tuple(others))


def mean_law(data: Data) -> Law:
    """What is shown when no law was found."""
    return replace(found_law(number(1.0), data, refit=True), verdict="none")


def form_law(
    text: str, start: Mapping[str, float], data: Data, deadline: float | None, seed: int
) -> Law:
    form, symbols = read_form(text, [*data.names, data.target], data.symbols), data.symbols[:-1]
    if unknown := [word for word in start if word not in form.constants]:
        raise ValueError(
            f"The start names {unknown[0]}, but the form's constants are "
            f"{', '.join(form.constants) or 'none'}."
        )
    if not np.isfinite(np.array(list(start.values()), dtype=float)).all():
        raise ValueError(f"The start must be finite numbers, not {dict(start)}.")
    if len(data.y) <= len(form.constants):
        raise ValueError(
            f"{len(data.y)} rows are too few for the form's {len(form.constants)} constants."
        )
    floor = 0.0 if data.noise == "relative" else None
    with quiet_arithmetic():
        plain = data.for_form(form.left)
        first = {word: float(start.get(word, 1.0)) for word in form.constants}
        curve = Curve.of(
            form.right, first, symbols, plain if floor is None else plain.relative(floor)
        )
        curve = fit_form(curve, start, Budget(deadline), np.random.default_rng(seed))
        for _ in range(0 if floor is None else 4):
            curve = curve.weighted(plain, floor).fitted()
        if not np.isfinite(curve.misfit):
            raise ValueError(f"The form {text!r} is undefined on some of the rows.")
        law = _analysed(curve.weighted(plain, floor), form.left, data, floor, searched=False)
    unused = {symbol.lower(): symbol for symbol in set(symbols) - law.formula.names}
    return law.noted(
        *(
            f"{word} was fitted as a constant. The column is spelt {unused[word.lower()]}."
            for word in form.constants
            if word.lower() in unused
        )
    )


def _analysed(curve: Curve, left: Formula, data: Data, floor: float | None, searched: bool) -> Law:
    (*features, target), rows = columns_of(data), curve.objective
    known = (excess_over_sigma(curve) or 1.0) / rows.unit if data.noise == "sigma" else None
    scale = known or (curve.misfit / np.sqrt(curve.freedom) if curve.freedom > 0 else np.inf)
    constants, root = free_constants(curve, scale)
    constants += snapped_constants(curve, known) if searched else []
    some = data.at_most(VALIDATED_ROWS)
    r2, rmse, gain = _held_out(
        curve if some is data else curve.weighted(some.for_form(left), floor), left, some
    )
    verdict, notes = judge(Evidence(curve, constants, gain, searched, known is not None))
    notes += _unfixed(curve.form, [c.name for c in constants if not np.isfinite(c.stderr)])
    if floor is None:
        typical = scale * rows.scales[-1] / np.median(rows.weights)
        noise = Noise("absolute" if known is None else "sigma", float(typical))
    else:
        noise = Noise("relative", float(scale * rows.unit / np.median(data.weights)), floor)
    formula = solved_for(left, target.symbol, curve.form.at(curve.constants))
    law = Law(
        formula, verdict, r2, rmse, size(formula), tuple(constants), (), tuple(notes), noise,
        rows.rows, target, tuple(features), left, curve.form, root,
    )  # fmt: skip
    unit = rows.scales[-1]
    return checked(law, data, curve.values * unit, curve.misfit * unit / rows.weights.max())


def _unfixed(form: Formula, names: list[str]) -> list[str]:
    """Notes on the constants that have no standard error."""
    smooth = form.mapped(lambda node: number(1) if node.kind in ("step", "sign") else None)
    places = [word for word in names if word in form.names - smooth.names]
    loose = [word for word in names if word not in places]
    notes = {
        "The rows do not fix {}: other values fit just as well.": loose,
        "A step can lie anywhere between two rows. The intervals take {} as known.": places,
    }
    return [note.format(", ".join(words)) for note, words in notes.items() if words]


def _held_out(curve: Curve, left: Formula, data: Data) -> tuple[float, float, bool]:
    """R², RMSE, and whether the weighted error beats the mean's. Each fold refits the constants."""
    rows = curve.objective
    folds = rows.rows if rows.rows <= LEAVE_ONE_OUT_ROWS else FOLDS
    fold_of = np.argsort(np.random.default_rng(0).permutation(rows.rows)) % folds
    sides: Vector = np.empty(rows.rows)
    means = np.empty(rows.rows)
    for held in (fold_of == fold for fold in range(folds)):
        kept = rows.weighted(rows.weights * ~held)
        sides[held], means[held] = curve.on(kept).fitted(4).values[held], kept.mean()
    gain = norm(rows.residuals(sides)) < norm(rows.residuals(means))
    predicted = target_values(left, data.symbols[-1], sides * rows.scales[-1], data.columns)
    rmse = norm(data.y - predicted) / np.sqrt(rows.rows)
    return r_squared(data.y, predicted) if np.ptp(data.y) else 1.0, float(rmse), gain
