"""The nested search: rounds on a few rows each, judged on all of them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.equation.structure import ID, Sum, Term
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import normalise
from lawsmith.fitting.least_squares import Fit, linearise, predictions, refine, tangent_basis
from lawsmith.fitting.noise import exact_on, leaves_structure, tempered, under_best_noise_model
from lawsmith.fitting.sample import Sample
from lawsmith.fitting.snapping import snap_coefficients
from lawsmith.ginn.blocks import first_block
from lawsmith.nested.dictionary import Dictionary
from lawsmith.nested.editing import release
from lawsmith.nested.explore import Round
from lawsmith.nested.groups import find_groups
from lawsmith.nested.limits import Limits
from lawsmith.nested.seeds import LINKS, linked_seeds, plain_seeds
from lawsmith.nested.selection import Judge

import os
DEBUG = os.environ.get("DBG")
FIRST_ROUND_WORK = 0.6
LONGEST_ROUND_WORK = 2.0
CLEAN_ROWS = 160
NOISY_ROWS = (300, 500, 800, 1200)
SELECTION_ROWS = 10_000
SMALL_SIZE = 24.0  # Nats. No approximation this small is exact, and little could be smaller.
WORK_PER_DICTIONARY_CELL = 2.5e-8
WORK_PER_NOISE_CHECK = 0.05


@dataclass(frozen=True)
class Outcome:
    best: Fit
    others: list[Fit]


def find_equation(
    sample: Sample,
    limits: Limits,
    budget: Budget,
    rng: np.random.Generator,
    starts: Sequence[Sum] = (),
) -> Outcome:
    rows = sample.draw(SELECTION_ROWS, rng)
    judge = Judge(rows, limits, budget)
    judge.consider([(Term(1.0),), *starts])
    best = judge.best()
    familiar: Counter[tuple] = Counter()
    noisy_rounds = unchanged = 0
    is_noise = False
    exact = None
    for number in range(10**6):
        if number == 0 and best.is_exact and not starts or budget.is_spent or not sample.varying:
            break
        if is_noise:
            count = NOISY_ROWS[min(noisy_rounds, len(NOISY_ROWS) - 1)]
            few = _telling_rows(best, count, rng)
            noise_loss = budget.refine(best.equation, few, 5).loss * (1 - 5 / few.rows)
            noisy_rounds += 1
        else:
            few, noise_loss = rows.draw(CLEAN_ROWS, rng), 0.0
            if number % 3 != 1:
                few = tempered(few, _envelope(few), 0.5 if number % 3 == 0 else 0.1)
        search = Round(few, noise_loss, number % 2 == 1, limits, familiar, budget, rng)
        carried = [*starts] if number == 0 else _front(judge) if is_noise or number % 4 >= 2 else []
        work = min(FIRST_ROUND_WORK * 1.4**number, LONGEST_ROUND_WORK)
        _run(search, number, carried, best, min(budget.spent + work, budget.total))
        if search.exact and (confirmed := exact_on(search.exact.fit, sample)):
            if judge.allows(confirmed):
                found = Judge(confirmed.sample, limits, budget).simplified(confirmed)
                if search.settled_at < math.inf:
                    return Outcome(snap_coefficients(found), [])
                exact = min([found, exact or found], key=lambda fit: fit.structure + 5 * fit.free)
                budget.total = min(budget.total, 2 * budget.spent + 2)
        front = search.archive.front(3 if is_noise else 1)
        front.sort(key=lambda entry: entry.fit.length)
        judge.consider(entry.fit.equation for entry in front[: 25 if is_noise else 8])
        previous, best = best, judge.best()
        if best is not previous:
            budget.spent += WORK_PER_NOISE_CHECK
            weighted = under_best_noise_model(best, rows)
            is_noise = not weighted.is_exact and not leaves_structure(weighted, rng)
            if is_noise and (weighted.sample is not rows or judge.sample is not rows):
                known = sorted(judge.fits.values(), key=lambda fit: fit.length)[:10]
                judge = Judge(weighted.sample, limits, budget)
                judge.consider([best.equation, *(fit.equation for fit in known)])
                best = judge.best()
        unchanged = unchanged + 1 if is_noise and best.length > previous.length - 1 else 0
        if DEBUG:
            from lawsmith.equation.symbolic import to_sympy
            import sympy, time
            def show(q):
                e = to_sympy(q, DEBUG.split(","))
                return e.xreplace({f: sympy.Float(f, 3) for f in e.atoms(sympy.Float)})
            print("round", number, round(budget.spent, 1), round(time.process_time(), 1), is_noise, len(search.archive.entries), sum(familiar.values()), best.loss, best.length, show(best.equation))
            for e in search.archive.front(1)[:14]:
                print("     ", round(e.size), "%.2g" % e.fit.loss, show(e.fit.equation))
        if unchanged >= 2 + best.structure // 15:
            break
    return Outcome(snap_coefficients(exact or best), [])


def _run(search: Round, number: int, carried: list[Sum], best: Fit, until: float) -> None:
    sample, budget, rng = search.sample, search.budget, search.rng
    for equation in plain_seeds(sample):
        search.plant(equation)
    for equation in carried:
        search.offer(equation)
    links = [link for link in LINKS if search.limits.allows_functions(link.wrap(()))]
    before = budget.spent
    for link in links:
        if search.settled_at < math.inf or budget.is_late:
            break
        deep = number % 4 == 2 and link.scale_free
        for equation in linked_seeds(link, sample, 2 if search.whole else 10 if deep else 3, budget, rng):
            search.offer(normalise(equation, sample))
    if search.closest is None or budget.spent >= search.settled_at:
        return
    until += 0.5 * (budget.spent - before)
    surrogate = min([search.closest, refine(best.equation, sample, 0)], key=lambda fit: fit.loss)
    groups = find_groups(surrogate.equation, sample)
    if DEBUG: print("groups", groups)
    dictionary = Dictionary(sample, groups, search.limits.functions, rng)
    budget.spent += WORK_PER_DICTIONARY_CELL * dictionary.atom_columns.values.size + 0.02
    search.explore(dictionary, until)
    if search.settled_at < math.inf:
        search.explore(dictionary, math.inf)


def _envelope(sample: Sample) -> Vector:
    """The size of y, without its dips: weights that favoured a zero crossing would fit zero."""
    logs = np.where(sample.x == 0, 0.0, sample.logs).T @ first_block(sample).exponents
    monomial, size = np.exp(logs - np.median(logs)), np.abs(sample.y)
    return np.hypot(size, monomial * np.quantile(size / monomial, 0.7))


def _front(judge: Judge) -> list[Sum]:
    front: list[Fit] = []
    for fit in sorted(judge.fits.values(), key=lambda fit: fit.structure + 3 * fit.free):
        if not front or fit.loss < front[-1].loss:
            front.append(fit)
    return [fit.equation for fit in front]


def _telling_rows(best: Fit, count: int, rng: np.random.Generator) -> Sample:
    """Rows drawn by leverage. Under noise, they say the most about what the form could be."""
    sample = best.sample
    if sample.rows <= count:
        return sample
    basis = tangent_basis(linearise(release(best.equation, sample), sample)[1])
    leverage = np.einsum("ij,ij->j", basis, basis) + 1e-12
    odds = leverage**1.5 + 0.1 * np.median(leverage) ** 1.5
    return sample.take(rng.choice(sample.rows, count, replace=False, p=odds / odds.sum()))
