"""From an equation, or a form, and its rows to a `Law`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.expression.constants import short_decimal
from lawsmith.expression.formula import Formula, name, size
from lawsmith.expression.landmarks import LANDMARKS
from lawsmith.expression.structure import Term
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.families import NORMAL, Family
from lawsmith.fitting.least_squares import quiet_arithmetic
from lawsmith.fitting.objective import Objective, norm
from lawsmith.fitting.reweighting import kept_rows
from lawsmith.fitting.score import r_squared
from lawsmith.inference.alternatives import alternatives
from lawsmith.inference.constants import free_constants, repeat_ratio, snapped_constants
from lawsmith.inference.curve import Curve, with_named_constants
from lawsmith.inference.data import Data
from lawsmith.inference.form import read_form, solved_for, target_values
from lawsmith.inference.starts import fit_form
from lawsmith.inference.symmetries import swaps, with_small_angles
from lawsmith.inference.verdict import Evidence, excess_scatter, judge, step_places
from lawsmith.law.description import SHORT_DIGITS
from lawsmith.law.faithful import checked, digits_for
from lawsmith.law.law import Alternative, Law, columns_of
from lawsmith.law.scatter import Noise
from lawsmith.search.problem import Result

FOLDS, LEAVE_ONE_OUT_ROWS = 5, 20
VALIDATED_ROWS = 20_000  # These give an error to half a percent.
ALTERNATIVE_ROWS = 2000


class _Setting(NamedTuple):
    """How a curve meets its rows."""

    left: Formula
    floor: float | None
    family: Family
    choice_cost: float | None  # As in `Result`; None for a form that was given.

    def rows(self, data: Data) -> Objective:
        return data.for_form(self.left).under(self.family)


def found_law(found: Result | Formula, data: Data, refit: bool = False) -> Law:
    """Of a search's result, or of a formula in the data's symbols that came from elsewhere."""
    *symbols, target = data.symbols
    result = found if isinstance(found, Result) else Result(())
    written = (found, None) if isinstance(found, Formula) else found.worded(found.equation, symbols)
    floor, left = None if data.noise == "sigma" else result.noise_floor, name(target)
    setting = _Setting(left, floor, result.family, result.choice_cost)
    with quiet_arithmetic():
        form, constants = with_named_constants(written[0], data.symbols, written[1])
        plain = data.for_form(left).under(result.family, result.outlier_price)
        curve = Curve.of(form, constants, symbols, plain).weighted(plain, floor)
        curve, data, outliers = _without_outliers(curve, data, setting)
        plain = curve.objective if floor is None else setting.rows(data)
        for _ in range(refit * (1 if floor is None else 2)):
            curve = curve.weighted(plain, floor).fitted(5)
        law = _analysed(curve.weighted(plain, floor), data, setting, outliers)
        if not result.equation:
            return law
        some, others = data.at_most(VALIDATED_ROWS), []
        rows = curve.weighted(setting.rows(some), floor).objective
        few = rows.at_most(ALTERNATIVE_ROWS).for_search()
        few = few.with_origins(tuple(result.frame.origins.values()))
        for kind, other in alternatives(result.equation, result.met, few):
            rival = Curve.of(
                *with_named_constants(result.worded(other, symbols)[0], data.symbols), symbols, rows
            ).fitted(3)
            formula, (r2, rmse, _) = rival.form.at(rival.constants), _held_out(rival, left, some)
            is_apt = kind == "rival" or (size(formula) <= law.complexity) == (kind == "simpler")
            if is_apt and np.isfinite(rmse):
                digits = digits_for(formula, some, SHORT_DIGITS)
                others.append(Alternative(kind, formula, size(formula), r2, rmse, digits))
    return replace(law, alternatives=tuple(sorted(others, key=lambda each: each.complexity)))


def with_the_mean(law: Law, result: Result, data: Data) -> Law:
    """What is shown when no law was found. The search's choice becomes one of the candidates."""
    level = (Term(float(np.median(data.y[data.y != 0])) if data.y.any() else 1.0),)
    met = [*result.met, result.equation]
    mean = found_law(replace(result, equation=level, noise_floor=None, met=met), data, refit=True)
    others = [each for each in mean.alternatives if each.complexity != law.complexity]
    if law.formula.names:
        figures = law.complexity, law.r2, law.rmse, law.digits
        others.append(Alternative("richer", law.formula, *figures))
    return replace(mean, verdict="none", alternatives=tuple(others))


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
    if data.family and form.left.kind != "name":
        raise ValueError(f"With {data.noise} noise, the form's left-hand side is the target alone.")
    floor = 0.0 if data.noise == "relative" else None
    setting = _Setting(form.left, floor, data.family or NORMAL, None)
    with quiet_arithmetic():
        plain = setting.rows(data)
        first = {word: float(start.get(word, 1.0)) for word in form.constants}
        curve = Curve.of(
            form.right, first, symbols, plain if floor is None else plain.relative(floor)
        )
        budget, rng = Budget(deadline), np.random.default_rng(seed)
        curve = fit_form(curve, start, budget, rng, data.outlier_price)
        curve, data, outliers = _without_outliers(curve, data, setting)
        plain = setting.rows(data) if outliers else plain
        for _ in range(0 if floor is None else 4):
            curve = curve.weighted(plain, floor).fitted()
        if not np.isfinite(curve.misfit):
            raise ValueError(f"The form {text!r} is undefined on some of the rows.")
        curve = with_small_angles(curve.weighted(plain, floor))
        law = _analysed(curve, data, setting, outliers).noted(*swaps(curve))
    unused = {symbol.lower(): symbol for symbol in set(symbols) - law.formula.names}
    return law.noted(
        *(
            f"{word} was fitted as a constant. The column is spelt {unused[word.lower()]}."
            for word in form.constants
            if word.lower() in unused
        )
    )


def _without_outliers(
    curve: Curve, data: Data, setting: _Setting
) -> tuple[Curve, Data, tuple[int, ...]]:
    """On the rows that are kept; with those rows, and the lines of the others."""
    rows = curve.objective
    if rows.outlier_price == np.inf:
        return curve, data, ()
    if (kept := kept_rows(rows, curve.values, len(curve.constants))) is None:
        return curve.on(rows.under(rows.family)), data, ()
    aside, data = data.take(np.flatnonzero(~kept)), data.take(np.flatnonzero(kept))
    lines = () if aside.lines is None else tuple(aside.lines.tolist())
    return curve.weighted(setting.rows(data), setting.floor), data, lines


def _analysed(curve: Curve, data: Data, setting: _Setting, outliers: tuple[int, ...]) -> Law:
    (*features, target), rows = columns_of(data), curve.objective
    (left, floor, family, choice_cost), known = setting, None
    if data.noise == "sigma" or family.is_counted:
        known = (excess_scatter(curve) or 1.0) * rows.reference / rows.unit
    scale = known or (curve.misfit / np.sqrt(curve.freedom) if curve.freedom > 0 else np.inf)
    constants, root = free_constants(curve, scale)
    if searched := choice_cost is not None:
        landmarks = [word for word in curve.constants if word.rstrip("0123456789") in LANDMARKS]
        constants += snapped_constants(curve, known, landmarks)
    some = data.at_most(VALIDATED_ROWS)
    r2, rmse, share = _held_out(
        curve if some is data else curve.weighted(setting.rows(some), floor), left, some
    )
    facts = searched, data.noise == "sigma", data.names, choice_cost or 0.0
    verdict, notes = judge(Evidence(curve, constants, share, r2, *facts))
    notes += _unfixed(curve.form, [c.name for c in constants if not np.isfinite(c.stderr)])
    if family is not NORMAL:
        typical = 1.0 if family.is_counted else np.median(data.weights)
        noise = Noise(family.name, float(scale * rows.unit / rows.reference / typical))
    elif floor is None:
        typical = scale * rows.scales[-1] / np.median(rows.weights)
        noise = Noise("absolute" if known is None else "sigma", float(typical))
    else:
        noise = Noise("relative", float(scale * rows.unit / np.median(data.weights)), floor)
    repeated = None if known or verdict == "exact" else repeat_ratio(curve, scale)
    noise = replace(noise, repeats=repeated and repeated * noise.scale, trials=data.trials)
    constants = [replace(each, value=short_decimal(each.value)) for each in constants]
    values = {each.name: each.value for each in constants if each.snapped_to is None}
    formula = solved_for(left, target.symbol, curve.form.at(values))
    law = Law(
        formula, verdict, r2, rmse, size(formula), tuple(constants), (), tuple(notes), noise,
        rows.rows, target, tuple(features), left, curve.form, root, outliers=outliers,
    )  # fmt: skip
    unit = rows.scales[-1]
    misfit = norm(rows.target() - curve.values * unit) if family is not NORMAL else None
    return checked(
        law, data, curve.values * unit, misfit or curve.misfit * unit / rows.weights.max()
    )


def _unfixed(form: Formula, names: list[str]) -> list[str]:
    """Notes on the constants that have no standard error."""
    places = [word for word in names if word in step_places(form)]
    loose = [word for word in names if word not in places]
    notes = {
        "The rows do not fix {}: other values fit just as well.": loose,
        "A step can lie anywhere between two rows. The intervals take {} as known.": places,
    }
    return [note.format(", ".join(words)) for note, words in notes.items() if words]


def _held_out(curve: Curve, left: Formula, data: Data) -> tuple[float, float, float]:
    """R², RMSE, and the squared misses as a share of the mean's. Each fold refits the constants."""
    rows = curve.objective
    folds = rows.rows if rows.rows <= LEAVE_ONE_OUT_ROWS else FOLDS
    fold_of = np.argsort(np.random.default_rng(0).permutation(rows.rows)) % folds
    sides: Vector = np.empty(rows.rows)
    means: Vector = np.empty(rows.rows)
    for held in (fold_of == fold for fold in range(folds)):
        kept = rows.weighted(rows.weights * ~held)
        sides[held], means[held] = curve.on(kept).fitted(4).values[held], kept.mean()
    if rows.family.is_counted:  # One row that was held impossible would outweigh all others.
        sides, means = (_possible(each, rows) for each in (sides, means))
    share = min(norm(rows.misses(sides)) / (norm(rows.misses(means)) or 1e-300), 1e100) ** 2
    predicted = target_values(left, data.symbols[-1], sides * rows.scales[-1], data.columns)
    rmse = norm(data.y - predicted) / np.sqrt(rows.rows)
    return r_squared(data.y, predicted) if np.ptp(data.y) else 1.0, float(rmse), share


def _possible(values: Vector, rows: Objective) -> Vector:
    scale = rows.scales[-1]
    return rows.family.inside(values * scale, rows.reference**2 / rows.rows) / scale
