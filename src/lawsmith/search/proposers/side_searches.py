"""Short searches of the table in other terms."""

from collections.abc import Iterator
from functools import partial

from lawsmith.expression.structure import COS, EXP, LOG, SIN, Sum
from lawsmith.search import tuning
from lawsmith.search.proposers.registry import proposer
from lawsmith.search.round import Round
from lawsmith.search.transforms import Transform

FUNCTION_SETS = ((), (EXP, LOG), (), (SIN, COS))  # In turn.


@proposer
def linked_searches(round: Round) -> Iterator[Sum]:
    """Of log y, 1/y and the like, in turn."""
    if round.number and (links := round.other_links):
        link, search = links[(round.number - 1) % len(links)], round.side_search
        transform = round.by_units or Transform()
        yield from round.through(transform, link, partial(search, work=tuning.SIDE_WORK))


@proposer
def dimensionless_searches(round: Round) -> Iterator[Sum]:
    """Among the groups that the columns' units give."""
    if round.by_units:
        work = tuning.REDUCED_WORK if round.number else tuning.SIDE_WORK
        yield from round.searched(round.by_units, work)


@proposer
def restricted_searches(round: Round) -> Iterator[Sum]:
    """With few functions, which leave fewer imitations to meet."""
    if round.number >= tuning.FIRST_RESTRICTED:
        functions = FUNCTION_SETS[(round.number - tuning.FIRST_RESTRICTED) % len(FUNCTION_SETS)]
        yield from round.searched(round.reduced, tuning.RESTRICTED_WORK, frozenset(functions))
