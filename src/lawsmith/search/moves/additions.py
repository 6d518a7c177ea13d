"""Moves that add a term or a factor."""

from collections.abc import Iterator

from lawsmith.expression.constants import ONE
from lawsmith.expression.structure import Factor, Power, Sum, Term, times
from lawsmith.fitting.gauge import product
from lawsmith.search import tuning
from lawsmith.search.editing import raised
from lawsmith.search.moves.bends import bold_shapes, gentle_shapes, one_plus
from lawsmith.search.moves.registry import Parent, move
from lawsmith.search.scan import Pick


@move("terms")
def monomials(parent: Parent) -> Iterator[Sum]:
    """The monomials that the score test likes, as terms and through factors that begin as 1 + u."""
    for pick in parent.term_picks:
        site, base, candidate, slope = pick
        u, is_own = parent.dictionary.term(candidate), base is site.term
        varies = bool(u.term.powers or u.term.factors)
        if is_own and base.factors and varies:
            yield site.times(one_plus(u.term, slope, ONE))
        else:  # Under a root or a logarithm, a full step could leave the domain.
            step = u.keeping_positive(slope) if is_own and site.parent >= 0 else slope
            yield _added(pick, times(u.term, step), parent)
        if is_own and varies:
            if parent.whole:
                yield site.becomes(product(base, u.term, parent.objective))
            yield from map(site.times, gentle_shapes(u, slope))
            # x^w becomes (x + c·m)^w.
            for w in {p.exponent for p in base.powers if abs(p.exponent) >= 2}:
                yield site.times(one_plus(u.term, u.keeping_positive(slope / w), w))


@move("functions")
def functions(parent: Parent) -> Iterator[Sum]:
    """The functions of simple arguments that the score test likes."""
    for pick in parent.scan.picks(parent.dictionary.atoms, parent.budget):
        site, base, candidate, slope = pick
        u = parent.dictionary.atom(candidate, parent.whole)
        if base is not site.term:
            yield _added(pick, times(u.term, slope), parent)
            continue
        size = 1 / u.centre if abs(u.centre) > 0.5 * u.deviation else slope
        yield site.becomes(product(base, times(u.term, size), parent.objective))
        if base.factors or site.parent < 0:
            yield site.times(one_plus(u.term, slope, ONE))
        else:
            yield _added(pick, times(u.term, u.keeping_positive(slope)), parent)
        yield site.times(one_plus(u.term, u.keeping_positive(-slope), -1.0))


@move("bold")
def bold_functions(parent: Parent) -> Iterator[Sum]:
    """Functions of the likeliest arguments. These change a term too much for a first-order test."""
    dictionary, tops = parent.dictionary, [site for site in parent.sites if site.parent < 0]
    leads = [(p.site, dictionary.term(p.candidate).term.powers) for p in parent.term_picks[:2]]
    grouped = [(site, group) for group in dictionary.groups[:2] for site in tops[:2]]
    distinct = {(s.number, m): s for s, m in grouped[:1] + leads + grouped[1:] if m}
    for (_, monomial), site in distinct.items():
        ways = map(dictionary.quantity, (monomial, raised(monomial, -1)))
        options = [shape for u in ways if u.is_finite for shape in bold_shapes(u)]
        yield from map(site.times, parent.shuffled(options))


@move("defined")
def defined_shapes(parent: Parent) -> Iterator[Sum]:
    """The user's shapes of the likeliest arguments, as factors and as terms."""
    if not parent.defined:
        return
    dictionary, rows = parent.dictionary, parent.objective
    leads = [dictionary.term(pick.candidate).term.powers for pick in parent.term_picks[:4]]
    singles = [(Power(j, ONE),) for j in rows.varying[: tuning.MAX_FEATURES]]
    monomials = [m for m in dict.fromkeys([*dictionary.groups[:3], *leads, *singles]) if m]
    options = [
        (Factor(function, (times(u.term, multiple / u.typical),)), site)
        for function in parent.defined
        for monomial in monomials
        for u in map(dictionary.quantity, (monomial, raised(monomial, -1)))
        for multiple in tuning.DEFINED_SCALES * u.is_finite
        for site in [*(site for site in parent.sites if site.parent < 0), None]
    ]
    for factor, site in parent.shuffled(options):
        yield site.times(factor) if site else (*parent.fit.equation, Term(1.0, (), (factor,)))


def _added(pick: Pick, term: Term, parent: Parent) -> Sum:
    return pick.site.becomes(pick.site.term, times(product(pick.base, term, parent.objective), 1.0))
