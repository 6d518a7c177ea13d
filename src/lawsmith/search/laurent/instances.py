"""Several instances on a few rows each, then one choice on all the rows."""

from collections.abc import Iterator

import numpy as np

from lawsmith.expression.constants import ONE
from lawsmith.expression.structure import Power, Term, is_laurent
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.least_squares import Fit, quiet_arithmetic, shortest
from lawsmith.fitting.noise import exact_on, has_bad_rows, likeliest_floor, refit_of
from lawsmith.fitting.objective import SELECTION_ROWS, Objective
from lawsmith.fitting.patterns import find_pattern, is_rough
from lawsmith.fitting.reweighting import POSSIBLE_OUTLIERS
from lawsmith.fitting.score import STEEP_EXPONENT
from lawsmith.fitting.snapping import is_well_determined, simplify, snap_coefficients
from lawsmith.search import tuning
from lawsmith.search.laurent.blocks import Neighbourhood, rounded_blocks
from lawsmith.search.laurent.growth import grow
from lawsmith.search.laurent.lattice import polish, splits
from lawsmith.search.mirror import Mirror
from lawsmith.search.problem import Result

DEFAULT_TERMS, DEFAULT_INSTANCES = 8, 4


def find_power_sum(
    objective: Objective,
    seed: int,
    deadline: float | None = None,
    max_terms: int = DEFAULT_TERMS,
    instances: int = DEFAULT_INSTANCES,
    hasty: bool = False,
) -> Result:
    """The sum of power terms with the shortest description, fitted to every row.

    If `hasty`, a wider search follows, so it gives up as soon as the law looks like another kind.
    """
    rng, budget = np.random.default_rng(seed), Budget(deadline)
    given, mirror = objective, Mirror.of(objective)
    objective = mirror.rows(given)
    with quiet_arithmetic():
        few = objective.draw(tuning.JUDGED_ROWS, rng)
        met = [Fit((Term(1.0),), few)]
        fit = exact_on(met[0], objective)
        for instance in range(1 if hasty else instances) if objective.varying and not fit else ():
            for trial in _instance(objective, instance, max_terms, hasty, rng):
                met.append(trial)
                if (fit := exact_on(trial, few) and exact_on(trial, objective)) or budget.is_late:
                    break
            # Where only noise is left, another start has nothing to find on so few rows.
            if fit or budget.is_late or (instance and _is_noise(_leader(met, few))):
                break
        is_hopeless = False
        if not fit:
            # Far from the origin all powers of an input look alike, and growth takes any of them.
            plane = (Term(1.0), *(Term(1.0, (Power(j, ONE),)) for j in objective.varying))
            met += [Fit(plane, few)] if len(plane) <= max_terms else []
            leader = _leader(met, few)
            is_hopeless = hasty and not _is_noise(
                likeliest_floor(refit_of(leader.program, few), few)[0]
            )
            if not (is_hopeless or budget.is_late):
                leader = _select(met, leader, objective, max_terms, budget, rng)
            if leader.objective.rows < objective.rows:
                leader = Fit(leader.program, objective, 0)
            fit = leader if np.isfinite(leader.loss) else Fit((Term(1.0),), objective)
        if not is_hopeless:
            fit = snap_coefficients(simplify(fit))
        is_whole = is_laurent(fit.equation) and not is_hopeless
        is_whole = is_whole and (
            fit.is_exact or _is_noise(Fit(fit.program, fit.objective.draw(few.rows, rng)))
        )
        is_settled = is_well_determined(fit) if fit.is_exact else is_whole and _is_plain(fit)
    floor = objective.noise_floor if objective.noise_is_given else fit.objective.noise_floor
    found, *others = (mirror.equation(each.equation, given) for each in (fit, *met))
    return Result(found, floor, others, is_settled, is_whole)


def _is_plain(fit: Fit) -> bool:
    """Whether it is one term that nothing else is likely to beat.

    A lone constant may hide a fast oscillation, and on few rows one power passes for many a curve.
    """
    powers = fit.equation[0].powers if len(fit.equation) == 1 else ()
    is_clear = len(powers) > 1 or (fit.objective.rows > tuning.SMALL_ROWS and fit.loss < 0.1)
    is_mild = all(abs(power.exponent) <= STEEP_EXPONENT for power in powers)
    if not (powers and is_clear and is_mild):
        return False
    return not (has_bad_rows(fit, POSSIBLE_OUTLIERS) or is_rough(fit.objective, fit.values))


def _is_noise(fit: Fit) -> bool:
    return not find_pattern(fit.program, fit.objective, tuning.FALSE_ALARMS, tuning.LEAST_PATTERN)


def _instance(
    objective: Objective, number: int, max_terms: int, hasty: bool, rng: np.random.Generator
) -> Iterator[Fit]:
    """Instances differ in their rows, and in how far they discount the extreme ones."""
    count = tuning.HASTY_ROWS if hasty else tuning.INSTANCE_ROWS
    if number % 4 < 2:
        rows = objective.draw(count, rng)
        rows = rows if number % 2 else rows.tempered(0.5)
    else:  # Near a pole one term drowns the rest; away from the poles they all show.
        rows = objective.draw(4 * count, rng)
        depth = np.where(rows.x == 0, 0.0, np.maximum(-rows.logs - 1, 0)).sum(axis=0)
        rows = rows.take(np.argsort(depth + 1e-9 * rng.random(rows.rows))[:count])
        rows = rows.tempered(0.9 if number % 2 else 0.3)
    stages = tuning.HASTY_STAGES if hasty else max_terms + tuning.SPARE_BLOCKS
    fits = []
    for fit in grow(rows, max_terms, stages, rng):
        fits.append(fit)
        if len(fits) < 3 or is_laurent(fit.equation):
            yield fit
    if len((network := simplify(Fit(fits[-1].program, rows))).equation) <= max_terms:
        yield network
    best = shortest(fit for fit in fits if is_laurent(fit.equation))
    near = Neighbourhood(rows, rng, True)
    yield polish(rounded_blocks(best.equation, rows), near, max_terms, tuning.FINAL_MOVES)


def _distinct(fits: list[Fit]) -> list[Fit]:
    return list({fit.key: fit for fit in fits if np.isfinite(fit.length)}.values()) or fits


def _leader(fits: list[Fit], objective: Objective) -> Fit:
    return shortest(Fit(fit.program, objective, 0) for fit in _distinct(fits))


def _select(
    met: list[Fit],
    leader: Fit,
    objective: Objective,
    max_terms: int,
    budget: Budget,
    rng: np.random.Generator,
) -> Fit:
    rows = objective.draw(SELECTION_ROWS, rng)
    weighted, floor = likeliest_floor(refit_of(leader.program, rows), rows)
    rows = weighted.objective
    fits = [Fit(fit.program, rows, 2) for fit in _distinct(met)]
    fractional = [f for f in fits if not is_laurent(f.equation) and len(f.equation) < max_terms]
    fits += splits(shortest(fractional).equation, rows) if fractional else []
    fits.sort(key=lambda fit: fit.length)
    best = fits[0]
    if budget.seconds_left > tuning.POLISH_SECONDS:
        near = Neighbourhood(rows, rng, True)
        laurent = [fit for fit in fits if is_laurent(fit.equation)][: tuning.LAURENT_FINALISTS]
        close = [fit for fit in laurent if fit.length <= laurent[0].length + tuning.LAURENT_LAG]
        starts = (rounded_blocks(fit.equation, rows) for fit in close)
        polished = [polish(start, near, max_terms, tuning.FINAL_MOVES) for start in starts]
        best = shortest([*polished, best if is_laurent(best.equation) else simplify(best)])
    if rows.rows == objective.rows:
        return best
    size = objective.values(best.program)
    return Fit(best.program, objective if floor is None else objective.tempered(floor, size))
