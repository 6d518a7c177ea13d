"""Take the plain terms off a law, and look at what remains through each link.

In x·y + √(…) or x + 1/(…), the plain terms hide the sum inside from every seed, and near a pole or
the edge of the domain a few rows hide the plain terms. So those are found by a robust fit first.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product as choices

import numpy as np

from lawsmith.arrays import Vector, norm, quantile_of
from lawsmith.expression.constants import ONE, Exact, ratio
from lawsmith.expression.program import OWNER
from lawsmith.expression.structure import (
    Power,
    Sum,
    Term,
    form,
    is_number,
    nodes,
    term_form,
    times,
)
from lawsmith.expression.tidy import tidy
from lawsmith.fitting.budget import Budget
from lawsmith.fitting.gauge import normalise, product
from lawsmith.fitting.least_squares import Fit, predictions
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.snapping import covariance
from lawsmith.search import tuning
from lawsmith.search.dictionary import Dictionary
from lawsmith.search.editing import sites
from lawsmith.search.proposers.registry import proposer
from lawsmith.search.proposers.relations import related
from lawsmith.search.round import Round
from lawsmith.search.scan import projected_gains, residual_and_tangent
from lawsmith.search.seeds import IDENTITY, REMAINDER_LINKS, Link
from lawsmith.search.transforms import UNIT, Transform, column, monomial_of, values_of

MOST_TERMS, STALLS = 10, 2
LEAST_GAIN = 0.12  # In the mean logarithm of the squared misses.
LEAST_T, SURE_T = 3.0, 40.0  # Standard errors: for a term to stay, and to be taken off.
WHOLE_REACH = 0.11  # A coefficient so near a whole number, and within its errors, is taken for it.
KEPT_SHARE, TRIMMINGS = 0.75, 3
MOST_SIGNS = 8
FUNCTION_SHARE = 0.75


class Peeler:
    def __init__(
        self, rows: Objective, functions: frozenset[int], budget: Budget, rng: np.random.Generator
    ) -> None:
        # Near a zero of an input its negative powers are spikes, which would fit any wild row.
        depth = np.where(rows.x == 0, 0.0, np.maximum(-rows.logs - 0.7, 0)).sum(axis=0)
        order = np.argsort(depth + 1e-9 * rng.random(rows.rows))
        self.rows, self._budget = rows.take(order[: tuning.PEELING_ROWS]), budget
        self._dictionary = Dictionary(self.rows, functions, rng)
        budget.spent += tuning.WORK_PER_DICTIONARY_CELL * self._dictionary.monomials.values.size

    def transforms(self, best: Sum, with_functions: bool) -> list[Transform]:
        """Ways to peel the target, the surest first."""
        rows = self.rows.tempered(0.5)
        fits = self._sparse(rows, with_functions), self._budget.fit(best, rows, 3)
        ranked = [_plain_terms(fit, with_functions) for fit in fits if fit.loss < np.inf]
        levels = [[term for term in own if type(term.coefficient) is Exact] for own in ranked]
        for count in range(1, MOST_TERMS):
            # The more of its terms are whole, the further a list is trusted.
            levels += [
                own[: len(whole) + count] for own, whole in zip(ranked, levels, strict=False)
            ]
            levels += [whole[:-count] for whole in levels[: len(ranked)]]
        distinct: dict[tuple, Sum] = {}
        for level in map(tidy, map(tuple, levels)):
            distinct.setdefault(form(level), level)
        transforms = [
            Transform(None, scale, level)
            for level in distinct.values()
            for scale in dict.fromkeys([self._sign(level), *[_common(level)] * (len(level) > 1)])
        ]
        return [
            transform
            for transform in transforms
            if (transform.level or transform.scale.powers) and transform.on(self.rows)
        ]

    def solved(self, transform: Transform, link: Link) -> tuple[float, Sum]:
        """A sparse sum for the remainder's link. Gives the typical miss, and the whole equation."""
        remainder = transform.on(self.rows)
        linked = remainder and remainder.linked(link.inverse, link.slope, link.unitless, keep=True)
        if not (remainder and linked) or self._budget.is_late:
            return np.inf, ()
        inner = link.sized(self._sparse(linked.tempered(0.5)).equation, remainder)
        return trimmed(transform.expanded(inner, self.rows), self.rows, self._budget)

    def _sign(self, level: Sum) -> Term:
        """The product of inputs that has the remainder's sign, if one has."""
        rows = self.rows
        remainder = rows.with_target(rows.target() - values_of(level, rows), np.ones(rows.rows))
        signed = [j for j in rows.own if rows.signed[j] and not rows.has_zero[j]][:MOST_SIGNS]
        patterns = np.array(sorted(choices((0, 1), repeat=len(signed)), key=sum), int)
        signs = 1 - 2 * (patterns @ (rows.x[signed] < 0) % 2)
        agreement = np.abs(signs @ np.sign(remainder.target())) / rows.rows
        if agreement.max() < 0.9:
            return UNIT
        odd, slopes = (
            patterns[np.argmax(agreement > agreement.max() - 0.02)],
            remainder.log_slopes(),
        )
        chosen = (j for j, is_odd in zip(signed, odd, strict=True) if is_odd)
        return Term(ONE, tuple(Power(j, ONE if slopes[j] > 0 else -ONE) for j in chosen))

    def _sparse(self, rows: Objective, with_functions: bool = True) -> Fit:
        """Add the best candidate and drop the idle ones, discounting large misses."""
        slopes = rows.log_slopes()
        lead = monomial_of(np.where(rows.signed, np.rint(slopes), np.rint(2 * slopes) / 2))
        fit = best = self._budget.fit((Term(1.0),), rows)
        lowest, stalls = _log_loss(fit, rows), 0
        for _ in range(2 * MOST_TERMS):
            misses = np.abs(rows.residuals(fit.values))
            own = rows.weighted(
                rows.weights / np.hypot(misses, 2 * np.quantile(misses, 0.6) + 1e-14)
            )
            if not (term := self._candidate(fit.equation, own, lead, with_functions)):
                break
            fit = self._pruned(self._budget.fit(normalise((*fit.equation, term), own), own, 3))
            loss = _log_loss(fit, rows)
            stalls = 0 if loss < lowest - LEAST_GAIN else stalls + 1
            if not stalls:
                best, lowest = fit, loss
            if stalls > STALLS or fit.is_exact or not loss < np.inf or fit.free >= MOST_TERMS:
                break
        return best

    def _candidate(
        self, equation: Sum, rows: Objective, lead: Term, with_functions: bool
    ) -> Term | None:
        residual, tangent = residual_and_tangent(self._budget.fit(equation, rows, 1).program, rows)
        if not 0 < (size := norm(residual)) < np.inf:
            return None
        own = [t._replace(coefficient=ONE) for t in equation[-5:] if not t.factors]
        singles = [column(j) for j in rows.own[: tuning.MAX_FEATURES]]
        singles += [Term(ONE, (Power(t.powers[0].feature, -ONE),)) for t in singles]
        found = []
        for table, bases, is_function in (
            (self._dictionary.monomials, [UNIT, lead, *own], False),
            (self._dictionary.functions, [UNIT, *own, *singles], True),
        ):
            bases = list(dict.fromkeys(bases))
            planes = np.nan_to_num(
                [predictions((b,), rows) * rows.weights for b in bases], posinf=0
            )
            planes /= np.abs(planes).max(axis=1, keepdims=True) + 1e-300
            if len(table.costs) and (with_functions or not is_function):
                shares = projected_gains(planes, residual / size, tangent, table, self._budget)
                # A function imitates more than a monomial does, so it must explain clearly more.
                shares *= FUNCTION_SHARE if is_function else 1
                scores = -0.25 * rows.rows * np.log(np.maximum(1 - shares, 0) + 1e-4) - table.costs
                scores -= np.c_[[1.5 * (len(b.powers) + 2 * len(b.factors)) for b in bases]]
                base, pick = np.unravel_index(
                    np.nan_to_num(scores, nan=-1e9).argmax(), scores.shape
                )
                found.append((float(scores[base, pick]), is_function, bases[base], int(pick)))
        _, is_function, outer, k = max(found, key=lambda option: option[0])
        part = self._dictionary.function_terms[k] if is_function else self._dictionary.monomial(k)
        term = times(product(outer, part, rows), 1.0)
        return None if term_form(term) in map(term_form, equation) else term

    def _pruned(self, fit: Fit) -> Fit:
        while 1 < len(fit.equation) == fit.free and fit.loss < np.inf:
            errors = covariance(fit, fit.objective.rows).diagonal()
            if errors.max() * LEAST_T**2 < 1:
                break
            idle = int(errors.argmax())
            fit = self._budget.fit(fit.equation[:idle] + fit.equation[idle + 1 :], fit.objective, 2)
        return fit


def _plain_terms(fit: Fit, with_functions: bool) -> list[Term]:
    """Those of whole exponents that the rows are sure of, the surest first."""
    owners = np.flatnonzero(fit.program.nodes[:, OWNER] >= 0)
    errors = np.sqrt(np.abs(covariance(fit, fit.objective.rows).diagonal()))
    error_of, found = dict(zip(owners.tolist(), errors.tolist(), strict=True)), []
    for site in sites(fit.equation):
        term, error = site.term, error_of.get(site.number, 0.0)
        is_fixed = all(
            n not in error_of for n in range(site.number + 1, site.number + len([*nodes((term,))]))
        )
        if (
            site.parent < 0
            and is_fixed
            and error * SURE_T < 1
            and (with_functions or not term.factors)
        ):
            near = round(term.coefficient) if abs(term.coefficient) < 10 else 0
            reach = WHOLE_REACH if error * SURE_T > 0.1 or abs(near) == 1 else 8 * error
            is_whole = near and abs(term.coefficient - near) < reach and not is_number(term)
            found.append((error, term._replace(coefficient=ratio(near)) if is_whole else term))
    return [term for _, term in sorted(found, key=lambda each: (is_number(each[1]), each[0]))]


def trimmed(equation: Sum, rows: Objective, budget: Budget) -> tuple[float, Sum]:
    """Fitted to the rows that it meets best: no step of a fit can carry a pole past a row."""
    misses = _misses(equation, rows)
    for _ in range(TRIMMINGS):
        kept = np.flatnonzero(misses <= min(quantile_of(misses, KEPT_SHARE), 1e300))
        if 2 * len(kept) < rows.rows:
            return np.inf, equation
        fit = budget.fit(equation, rows.take(kept), 10, 0.01)
        equation = fit.equation if fit.loss < np.inf else equation
        misses = _misses(equation, rows)
    return quantile_of(misses, KEPT_SHARE), equation


def _misses(equation: Sum, rows: Objective) -> Vector:
    return np.nan_to_num(np.abs(rows.residuals(predictions(equation, rows))), nan=np.inf)


def _log_loss(fit: Fit, rows: Objective) -> float:
    squares = rows.residuals(fit.values)[rows.weights > 0] ** 2
    loss = float(np.log(squares + 0.3 * np.median(squares) + 1e-30).mean())
    return loss if fit.loss < np.inf and loss < np.inf else np.inf


def _common(level: Sequence[Term]) -> Term:
    """The powers that all these terms share."""
    shared = set.intersection(*(set(term.powers) for term in level)) if level else ()
    return Term(ONE, tuple(sorted(shared)))


@proposer(share=0.1, wait=0.3)
def peeling(round: Round, turn: int) -> Iterator[Sum]:
    if not round.is_clean or round.many.rows < tuning.ROUND_ROWS:
        return
    best, many = round.plan.best, round.many
    if round.is_close or len(many.own) < 2:  # A close fit has the plain terms already.
        if 0 < len(plain := tuple(term for term in best if not term.factors)) < len(best):
            yield from _defined(round.searched(Transform(level=plain), tuning.SIDE_WORK), round)
    # Without signs there is seldom a pole or an edge, and seeds see the rest.
    elif turn == 1 or any(many.signed[j] for j in many.own):
        yield from _peeled(round, turn)


def _peeled(round: Round, turn: int) -> Iterator[Sum]:
    peeler = Peeler(round.many, round.problem.limits.functions, round.budget, round.rng)
    transforms, tried = peeler.transforms(round.plan.best, turn % 2 == 1), []
    for transform, link in choices(
        transforms[: tuning.MOST_PEELINGS], round.allowed(REMAINDER_LINKS)
    ):
        tried.append((*peeler.solved(transform, link), transform, link))
        if tried[-1][0] < 1e-12:
            break
    tried.sort(key=lambda each: each[0])
    for _, equation, transform, link in tried[: tuning.PEELING_FINALISTS]:
        yield equation
        if not round.main.is_done and link is not IDENTITY:
            # With the plain terms nearer their true sizes, the remainder is plainer.
            forms = {term.powers for term in transform.level if not term.factors}
            level = tuple(t for t in equation if t.powers in forms and not t.factors)
            rest = tuple(t for t in transform.level if t.factors)
            yield peeler.solved(transform._replace(level=level + rest), link)[1] or (Term(1.0),)
    if not tried or round.main.is_done:
        return
    if turn < 2 and "relations" not in round.problem.without:
        own = transforms[min(turn, len(transforms) - 1)]
        yield from _defined(related(round, own, round.many, tuning.MOST_COLUMNS, plain=True), round)
    *_, transform, link = tried[min(turn // 2, len(tried) - 1)]
    search = partial(round.side_search, work=tuning.PEELED_WORK)
    few = peeler.rows.draw(tuning.ROUND_ROWS, round.rng)
    yield from _defined(
        round.through(transform, IDENTITY if turn % 2 else link, search, few), round
    )


def _defined(equations: Iterator[Sum], round: Round) -> Iterator[Sum]:
    for equation in equations:
        is_defined = Fit(equation, round.rows, 0).loss < np.inf
        yield equation if is_defined else trimmed(equation, round.rows, round.budget)[1]
