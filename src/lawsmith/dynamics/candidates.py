"""A system under consideration: the form, with terms in each of its unknown parts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lawsmith.dynamics.names import word_and_run
from lawsmith.expression.formula import Formula, name, negated, powers_of, total, without_sign
from lawsmith.models.curve import constant_names
from lawsmith.models.model import Model

SHARED_COST = 2.0  # Nats, for a term that another equation has too.
FACTOR_SAVING = 1.5  # For each further term that a variable multiplies, as in x·(a − b·y).
FLOW = "flow"  # Begins the key of a term that is stated once for all the equations that have it.
# An amount loses nothing once it is gone; and a population gains nothing then, either.
OVERDRAWN_COST, POPULATION_CREDIT = 3.0, 3.0
# For a system that is all reactions; and more if all are of first order, as the commonest are.
NETWORK_CREDIT, COMPARTMENTS_CREDIT = 1.5, 5.5
SECOND_WAY_COST = 4.0  # A catalysed reaction beside the plain one mostly patches a misfit.
SAME_SIZE = 1.08  # Coefficients that differ by more stay apart, even if the rows would allow one.


class Piece(NamedTuple):
    """A term. Fitted numbers of one size are one constant, wherever they stand."""

    formula: Formula
    cost: float
    key: tuple  # Shared by terms that differ only in their constants.

    @property
    def constants(self) -> int:
        return len(_numbers(self.formula))


Filling = tuple[Piece, ...]


class Candidate(NamedTuple):
    fillings: dict[str, Filling]
    constants: dict[str, float]  # The form's own.
    amounts: Mapping[
        str, str
    ] = {}  # The parts that are the whole rate of an amount, and its symbol.

    @property
    def key(self) -> tuple:
        return tuple(tuple(sorted(repr(p.key) for p in own)) for own in self.fillings.values())

    @property
    def structure(self) -> float:
        cost, seen = 0.0, set[tuple]()
        for filling in self.fillings.values():
            has_factor = filling and set.intersection(*(_factors(p.formula) for p in filling))
            fresh = [p.cost for p in filling if not (p.key in seen and p.formula.names)]
            plain = [p for p in filling if p.key[0] != FLOW]
            cost += sum(fresh) + SHARED_COST * sum(
                p.key in seen and bool(p.formula.names) for p in plain
            )
            cost -= (
                FACTOR_SAVING * min(len(fresh), len(plain) - 1)
                if has_factor and plain == [*filling]
                else 0
            )
            seen.update(piece.key for piece in filling)
        pieces = [piece for filling in self.fillings.values() for piece in filling]
        is_linked = all(key[0] == FLOW for key in seen) and 1 < len(seen) < len(pieces)
        if len(seen) > 1 and all(map(_is_reaction, seen)):
            cost -= COMPARTMENTS_CREDIT if all(map(is_step, seen)) else NETWORK_CREDIT * is_linked
        elif is_linked and all(_is_first_order(p.formula) for p in pieces):
            cost -= COMPARTMENTS_CREDIT
        cost += SECOND_WAY_COST * _second_ways([key[1:] for key in seen if _is_reaction(key)])
        amounts = {*self.amounts.values()}
        return cost + sum(
            _amount_cost(self.fillings[h], s, amounts) for h, s in self.amounts.items()
        )

    def with_filling(self, hole: str, filling: Filling) -> "Candidate":
        return self._replace(fillings=self.fillings | {hole: filling})

    def named(self, taken: set[str]) -> "Candidate":
        """With a name for the size of every number, among the constants."""
        words = constant_names({*taken, *(word_and_run(key)[0] for key in self.constants)})
        found: dict[float, str] = defaultdict(lambda: next(words))

        def word_for(node: Formula) -> Formula | None:
            return name(found[node.value]) if type(node.value) is float else None

        pieces = [p.formula.mapped(word_for) for own in self.fillings.values() for p in own]
        return self._with(iter(pieces), self.constants | {w: size for size, w in found.items()})

    def at(self, values: dict[str, float], form: Model) -> "Candidate":
        """Undoes `named`."""
        given = {k: value for k, value in values.items() if word_and_run(k)[0] in form.constants}
        own = {word: value for word, value in values.items() if word not in given}
        pieces = (piece.formula.at(own) for filling in self.fillings.values() for piece in filling)
        return self._with(pieces, given)

    def rates(self, form: Model) -> list[Formula]:
        sums = {hole: total(p.formula for p in own) for hole, own in self.fillings.items()}
        return [rate.substituted(sums) for rate in form.outputs]

    def only_with(self, constants: dict[str, float]) -> "Candidate":
        """Of a named one: without the terms that have any other constant."""
        lost = set(self.constants) - set(constants)
        fillings = {
            hole: tuple(piece for piece in own if not piece.formula.names & lost)
            for hole, own in self.fillings.items()
        }
        return Candidate(fillings, constants, self.amounts)

    def without_one(self) -> Iterator["Candidate"]:
        """A reaction goes whole."""
        flows = Counter(p.key for own in self.fillings.values() for p in own if p.key[0] == FLOW)
        for hole, own in self.fillings.items():
            for k, piece in enumerate(own):
                if not (_is_reaction(piece.key) and flows[piece.key] > 1):
                    yield self.with_filling(hole, own[:k] + own[k + 1 :])
        for key in (key for key, count in flows.items() if count > 1):
            left = {h: tuple(p for p in own if p.key != key) for h, own in self.fillings.items()}
            yield self._replace(fillings=left)

    def with_one_shared(self) -> Iterator["Candidate"]:
        """A term as the very same one as another equation's, or as its opposite."""
        earlier: list[Piece] = []
        for hole, own in self.fillings.items():
            for k, piece in enumerate(own):
                for other in (
                    each for each in earlier if each.key == piece.key and each.formula.names
                ):
                    sizes, others = _numbers(piece.formula), _numbers(other.formula)
                    most = SAME_SIZE ** len(sizes) ** 2  # A term's constants trade off.
                    if (
                        sizes != others
                        and sizes
                        and others
                        and 1 / most < sizes[0] / others[0] < most
                    ):
                        is_opposite = _is_negative(piece.formula) != _is_negative(other.formula)
                        same = (
                            other._replace(formula=negated(other.formula)) if is_opposite else other
                        )
                        yield self.with_filling(hole, (*own[:k], same, *own[k + 1 :]))
            earlier += own

    def _with(self, formulas: Iterator[Formula], constants: dict[str, float]) -> "Candidate":
        fillings = {
            hole: tuple(piece._replace(formula=next(formulas)) for piece in own)
            for hole, own in self.fillings.items()
        }
        return Candidate(fillings, constants, self.amounts)


def is_step(key: tuple) -> bool:
    """Whether it is of a reaction in which one molecule becomes another, or goes."""
    return _is_reaction(key) and len(key[1]) == 1 >= len(key[2])


def _is_reaction(key: tuple) -> bool:
    return key[0] == FLOW and [*map(type, key[1:])] == [tuple] * 2


def _second_ways(reactions: list[tuple]) -> int:
    """How many make or undo the same change as another, without being its reverse."""
    ways, changes = {frozenset(own) for own in reactions}, set[frozenset]()
    for before, after in ways:
        one, other = Counter[int](before), Counter[int](after)
        changes.add(frozenset(frozenset(own.items()) for own in (one - other, other - one)))
    return len(ways) - len(changes)


def _amount_cost(filling: Filling, symbol: str, amounts: set[str]) -> float:
    terms = [piece.formula for piece in filling]
    others = [term for term in terms if symbol not in _factors(term)]
    is_population = len(terms) > 1 and not others and all(map(_is_quadratic, filling))
    is_population &= any(map(_is_first_order, terms)) and not all(map(_is_negative, terms))
    is_population &= all(_factors(term) <= amounts for term in terms)
    is_loss = (_is_negative(term) and symbol not in term.names for term in others)
    return OVERDRAWN_COST * sum(is_loss) - POPULATION_CREDIT * is_population


def _is_quadratic(piece: Piece) -> bool:
    match piece.key:
        case (tuple(powers), ()):
            return sum(abs(exponent or 3) for _, exponent, _ in powers) <= 2
    return False


def _is_first_order(term: Formula) -> bool:
    varying = [(base.kind, power) for base, power in powers_of(term) if base.names]
    return varying == [("name", 1)]


def _numbers(formula: Formula) -> list[float]:
    return [node.value for node in formula.walk() if type(node.value) is float and node.value]


def _is_negative(formula: Formula) -> bool:
    if formula.kind in ("minus", "product"):
        return (formula.kind == "minus") != _is_negative(formula.parts[0])
    return False


def _factors(term: Formula) -> set[str]:
    """The variables that multiply it."""
    bare = without_sign(term) or term
    parts = bare.parts if bare.kind == "product" else (bare,)
    bases = (part.parts[0] if part.kind == "pow" else part for part in parts)
    return {str(base.value) for base in bases if base.kind == "name"}
