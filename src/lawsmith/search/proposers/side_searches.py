"""Short searches of the table in other terms."""

from collections.abc import Iterator
from functools import partial

from lawsmith.expression.structure import COS, SIN, Sum, Term
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.patterns import is_rough
from lawsmith.search import tuning
from lawsmith.search.explore import Explorer
from lawsmith.search.population.layout import MOST_ROWS
from lawsmith.search.proposers.registry import proposer
from lawsmith.search.round import Round
from lawsmith.search.sampling import Sample
from lawsmith.search.transforms import Transform


@proposer(share=0.08, wait=0.15)
def linked_searches(round: Round, turn: int) -> Iterator[Sum]:
    """Of log y, 1/y and the like, in turn."""
    if links := round.other_links:
        search = partial(round.side_search, work=tuning.SIDE_WORK)
        yield from round.through(round.by_units or Transform(), links[turn % len(links)], search)


@proposer(share=0.3, wait=0.0)
def dimensionless_searches(round: Round, turn: int) -> Iterator[Sum]:
    """Among the groups that the columns' units give."""
    if round.by_units:
        yield from round.searched(round.by_units, tuning.round_work(turn))


@proposer(share=0.2, wait=0.05)
def wave_searches(round: Round, turn: int) -> Iterator[Sum]:
    """A fast wave looks like noise, which smoothing takes out, and a few rows cannot show it."""
    best, many = round.plan.best, round.many
    if turn >= tuning.UNSIGNED_WAVE_TURNS and not any(many.signed):
        return
    if SIN not in round.problem.limits.functions or not _may_be_wave(Fit(best, many, 2)):
        return
    rows = many.draw(MOST_ROWS, round.rng)
    sample = Sample(rows.tempered(0.5) if turn % 3 == 2 else rows)
    style = round.style._replace(whole=True, waves=True)
    side = Explorer(round.problem, sample, style, round.budget, round.rng)
    side.plant((Term(1.0),))
    for equation in (best, *round.plan.front[: tuning.WAVE_STARTS]):
        side.offer(equation)
    side.explore(tuning.WAVE_WORK, None)
    fits = (round.budget.fit(equation, many, 8) for equation in side.results())
    round.finalists += [fit.equation for fit in sorted(fits, key=lambda fit: fit.length)[:2]]
    yield from round.finalists[-2:]


def _may_be_wave(fit: Fit) -> bool:
    rows = fit.objective
    return (
        rows.rows >= tuning.ROUND_ROWS
        and fit.loss > tuning.FAINTEST_WAVE
        and (any(rows.signed) or is_rough(rows, fit.values))
    )


@proposer(share=0.15, wait=0.4)
def algebraic_searches(round: Round, turn: int) -> Iterator[Sum]:
    """Without functions, which leaves fewer imitations to meet; or with waves alone."""
    functions = frozenset((SIN, COS) if turn % 3 == 2 else ())
    yield from round.searched(
        round.reduced if turn % 2 else Transform(), tuning.ALGEBRAIC_WORK, functions
    )
