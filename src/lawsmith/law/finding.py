"""From rows, and what is known of their law, to a `Law`."""

from dataclasses import replace

import numpy as np

from lawsmith.expression.formula import Formula, name, values
from lawsmith.expression.landmarks import Roles
from lawsmith.expression.structure import Term
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.constraints import ANY_SHAPE, Constraints
from lawsmith.fitting.families import FAMILIES, NORMAL
from lawsmith.fitting.least_squares import quiet_arithmetic
from lawsmith.fitting.objective import Objective
from lawsmith.inference.alternatives import alternatives
from lawsmith.inference.contest import other_entries
from lawsmith.inference.curve import Curve, with_named_constants
from lawsmith.inference.data import Data
from lawsmith.inference.form import Form
from lawsmith.inference.group_search import JUDGED_GROUPS, search_groups
from lawsmith.inference.group_starts import fit_groups, on_every_group
from lawsmith.inference.grouped import GroupCurve
from lawsmith.inference.holes import fill_holes
from lawsmith.inference.input_errors import calibrated
from lawsmith.inference.knowledge import Knowledge
from lawsmith.inference.searcher import Searcher
from lawsmith.inference.starts import GIVEN_FORM_OUTLIERS, fit_form
from lawsmith.inference.symmetries import swaps, with_small_angles
from lawsmith.law.analysis import VALIDATED_ROWS, analysed, numbered, with_alternatives
from lawsmith.law.law import Alternative, Law
from lawsmith.law.settling import Setting, settled
from lawsmith.search.problem import Result

ALTERNATIVE_ROWS = 2000
HOLE_ROWS = 1000  # The unknown parts of a form are sought on these.
ROUGH_SHARE = 0.25  # Of the effort, for the search that shows how much uncertain inputs matter.


def find_law(data: Data, knowledge: Knowledge, searcher: Searcher) -> Law:
    if knowledge.form is not None:
        return _form_law(data, knowledge, searcher)
    if data.groups:
        return _group_law(data, searcher)
    if not data.input_sigmas:
        return shown_law(searcher(data), data, searcher.limits.constraints)
    result = _with_uncertain_inputs(calibrated(data), searcher)
    if not _is_defined(result, data):
        result = _with_uncertain_inputs(data, searcher)
    if data.noise == "relative":
        result = replace(result, noise_floor=0.0)
    return shown_law(result, data, searcher.limits.constraints)


def _with_uncertain_inputs(data: Data, searcher: Searcher) -> Result:
    """A rough search shows how much they add to each row's error."""
    rough = searcher.part(ROUGH_SHARE)(data)
    with quiet_arithmetic():
        curve, setting = _found_curve(rough, data, ANY_SHAPE)
        weights = settled(curve, replace(data, outlier_price=np.inf), setting, 0).data.weights
    return searcher(replace(data, weights=weights, noise=data.noise if data.family else "sigma"))


def _is_defined(result: Result, data: Data) -> bool:
    formula = result.formula(data.symbols[:-1])
    return bool(np.isfinite(values(formula, data.columns, len(data.y))).all())


def shown_law(result: Result, data: Data, constraints: Constraints) -> Law:
    """If no law was found, the mean; the search's choice is then one of the candidates."""
    law = found_law(result, data, constraints, refit=True)
    if law.verdict != "none" or (law.free and not law.formula.names):
        return law
    level = (Term(float(np.median(data.y[data.y != 0])) if data.y.any() else 1.0),)
    plain = replace(
        result,
        equation=level,
        noise_floor=None,
        held_out_share=None,
        met=[*result.met, result.equation],
    )
    mean = found_law(plain, data, constraints, refit=True)
    others = [each for each in mean.alternatives if each.complexity != law.complexity]
    others += [_as_alternative(law, "richer")] * bool(law.formula.names)
    return replace(mean, verdict="none", alternatives=numbered(others))


def found_law(
    found: Result | Formula,
    data: Data,
    constraints: Constraints = ANY_SHAPE,
    refit: bool = False,
) -> Law:
    """Of a search's result, or of a formula in the data's symbols that came from elsewhere."""
    with quiet_arithmetic():
        curve, setting = _found_curve(found, data, constraints)
        fit = settled(curve, data, setting, refit)
        if isinstance(found, Formula) or not found.equation:
            return analysed(fit)
        law = analysed(fit._replace(contradicted=found.contradicted or fit.contradicted))
        some, setting = fit.data.at_most(VALIDATED_ROWS), fit.setting
        rows = fit.curve.weighted(setting.rows(some), setting.floor).objective
        few = (
            rows.at_most(ALTERNATIVE_ROWS)
            .for_search()
            .with_origins(tuple(found.frame.origins.values()))
        )
        others = [
            (kind, _named(found.worded(other, curve.symbols), data, rows))
            for kind, other in alternatives(found.equation, found.met, few, constraints)
        ]
        return with_alternatives(law, others, fit)


def picked(law: Law, data: Data, number: int, knowledge: Knowledge) -> Law:
    """An alternative as the model. The others keep their numbers, and the search's choice is 0."""
    if number == 0:
        return law
    if not (own := next((each for each in law.alternatives if each.number == number), None)):
        count = len(law.alternatives)
        raise ValueError(
            f"There is no alternative {number}: "
            + (f"they are numbered 1 to {count}." if count else "this fit has none.")
        )
    noise, constraints = law.noise, knowledge.limits(data).constraints
    floor = noise.floor if noise.kind == "relative" else 0.0 if data.noise == "relative" else None
    cost = None if knowledge.form else np.inf
    setting = Setting(law.left_side, floor, FAMILIES.get(noise.kind, NORMAL), cost, constraints)
    assert own.named
    with quiet_arithmetic():
        form, constants = own.named
        curve = Curve.of(form, constants, data.symbols[:-1], setting.rows(data), knowledge.ranges)
        if data.groups:
            curve = GroupCurve.starting(
                curve, constants | own.by_group, own.by_group, data.group_count
            )
        curve = curve.weighted(curve.objective, floor).robust(
            data.outlier_price if law.outliers else np.inf
        )
        chosen = analysed(settled(curve, data, setting, 1))

    def seen_from_here(other: Alternative) -> Alternative:
        is_rival = own.kind == other.kind == "rival"
        return replace(
            other,
            kind="rival"
            if is_rival
            else "simpler"
            if other.complexity <= own.complexity
            else "richer",
        )

    others = [
        _as_alternative(law, "rival"),
        *(each for each in law.alternatives if each is not own),
    ]
    others = sorted(map(seen_from_here, others), key=lambda each: each.complexity)
    note = f"This is alternative {number}, as picked. The search's own choice is number 0."
    return replace(chosen, alternatives=tuple(others)).noted(note)


def _as_alternative(law: Law, kind: str) -> Alternative:
    figures = law.complexity, law.r2, law.rmse, law.digits
    return Alternative(kind, law.formula, *figures, 0, law.by_group, (law.right_side, law.free))


def _named(written: tuple[Formula, Roles | None], data: Data, rows: Objective) -> Curve:
    return Curve.of(
        *with_named_constants(written[0], data.symbols, written[1]), data.symbols[:-1], rows
    )


def _found_curve(
    found: Result | Formula, data: Data, constraints: Constraints
) -> tuple[Curve, Setting]:
    *symbols, target = data.symbols
    result = found if isinstance(found, Result) else Result(())
    written = (found, None) if isinstance(found, Formula) else found.worded(found.equation, symbols)
    floor = None if data.noise == "sigma" else result.noise_floor
    plain = data.for_form(name(target)).under(result.family, result.outlier_price)
    setting = Setting(
        name(target), floor, result.family, result.choice_cost, constraints, result.held_out_share
    )
    return _named(written, data, plain).weighted(plain, floor), setting


def _group_law(data: Data, searcher: Searcher) -> Law:
    with quiet_arithmetic():
        found = search_groups(data, searcher)
        own = found.floor, found.family, found.structure, searcher.limits.constraints
        setting = Setting(name(data.symbols[-1]), *own)
        curve = found.chosen.weighted(setting.rows(data), found.floor)
        fit = settled(curve.robust(data.outlier_price), data, setting, found.floor is not None)
        law = analysed(fit._replace(contradicted=found.contradicted or fit.contradicted))
        return with_alternatives(law, found.others, fit)


def _form_law(data: Data, knowledge: Knowledge, searcher: Searcher) -> Law:
    form, floor = knowledge.form_for(data), 0.0 if data.noise == "relative" else None
    setting = Setting(form.left, floor, data.family or NORMAL, None, searcher.limits.constraints)
    rng, others = np.random.default_rng(searcher.seed), list[tuple[str, Curve]]()
    price = data.outlier_price and data.outlier_price + GIVEN_FORM_OUTLIERS
    with quiet_arithmetic():
        if form.holes:
            curve, others = _with_filled_holes(form, data, knowledge, searcher, setting, rng)
            curve = curve.robust(data.outlier_price)
        else:
            curve = _given_curve(form, data, knowledge, searcher, setting, rng)
            curve = curve.robust(price) if data.groups else curve
        fit = settled(curve, replace(data, outlier_price=price), setting, 1)
        if not np.isfinite(fit.curve.misfit):
            raise ValueError(f"The form {knowledge.form!r} is undefined on some of the rows.")
        fit = fit if data.groups else fit._replace(curve=with_small_angles(fit.curve))
        law = with_alternatives(analysed(fit), others, fit) if others else analysed(fit)
        law = law.noted(
            *swaps(fit.curve.alone(0) if isinstance(fit.curve, GroupCurve) else fit.curve)
        )
    unused = {symbol.lower(): symbol for symbol in set(data.symbols[:-1]) - law.formula.names}
    return law.noted(
        *(
            f"{word} was fitted as a constant. The column is spelt {unused[word.lower()]}."
            for word in form.constants
            if word.lower() in unused
        )
    )


def _given_curve(
    form: Form,
    data: Data,
    knowledge: Knowledge,
    searcher: Searcher,
    setting: Setting,
    rng: np.random.Generator,
) -> Curve:
    """Each unknown part is a constant in it."""
    plain, ranges, start = setting.rows(data), knowledge.ranges, knowledge.start
    first = {word: float(start.get(word, 1.0)) for word in (*form.constants, *form.holes)}
    first |= {word: float(np.clip(first[word], *ends)) for word, ends in ranges.items()}
    rows = plain if setting.floor is None else plain.relative(setting.floor)
    is_last = not (form.holes or data.groups or data.input_sigmas)

    def fitted(curve: Curve) -> Curve:
        price = data.outlier_price if is_last else np.inf
        return fit_form(curve, start, Budget(searcher.deadline), rng, price)

    curve = fitted(Curve.of(form.right, first, data.symbols[:-1], rows, ranges))
    if not data.groups:
        return curve
    differing = [word for word in form.constants if word not in knowledge.shared]
    return fit_groups(curve, differing, data.group_count, fitted, rng)


def _with_filled_holes(
    form: Form,
    data: Data,
    knowledge: Knowledge,
    searcher: Searcher,
    setting: Setting,
    rng: np.random.Generator,
) -> tuple[Curve, list[tuple[str, Curve]]]:
    some = (
        data.some_groups(JUDGED_GROUPS, HOLE_ROWS, rng) if data.groups else data.at_most(HOLE_ROWS)
    )

    def allows(curve: Curve) -> bool:
        return setting.allows(curve, data)

    def widened(curve: Curve) -> Curve:
        if data.groups and len(some.y) < len(data.y):
            return on_every_group(curve, plain, data.group_count, setting.floor, rng)
        return curve.weighted(plain, setting.floor).fitted()

    start, plain = _given_curve(form, some, knowledge, searcher, setting, rng), setting.rows(data)
    if not (entries := fill_holes(form, start, some, searcher, allows)):
        raise ValueError(f"Nothing was found that can fill the ? in {knowledge.form!r}.")
    others = other_entries(entries[0], entries, allows)
    return widened(entries[0].curve), [(kind, widened(curve)) for kind, curve in others]
