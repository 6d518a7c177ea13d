"""Networks of reactions under mass action: those that there could be, and that a system is."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations_with_replacement, product

import numpy as np

from lawsmith.dynamics.expansion import expanded
from lawsmith.dynamics.names import Names
from lawsmith.dynamics.sensitivities import Flow
from lawsmith.dynamics.series import LOWEST_AMOUNT, Series
from lawsmith.expression.formula import Formula, call, constant, name, number, quotient
from lawsmith.models.model import Model

MOST_SPECIES = 6
REACTION_COST, PAIR_COST = 1.0, 1.0
SPECIES_COST = 0.8  # For each that takes part, times the log of their count.
UNBALANCED_COST = 1.0  # For one that makes or destroys, since most only convert.
LEAK_COST, STEADY = 3.0, 1.5  # For one that changes a total which the rows keep.
CATALYST_COST = 1.5  # For a species that comes out as it went in.


def may_react(series: Series, form: Model) -> bool:
    """Whether the states could be amounts, of which nothing else is known."""
    names, x = series.names, series.values
    is_plain = form.is_open and names.order == 1 and not (names.is_map or names.hidden)
    is_positive = (np.nanmin(x, axis=0) > LOWEST_AMOUNT * np.nanmax(x, axis=0)).all()
    return bool(is_plain and is_positive and 1 < len(names.states) <= MOST_SPECIES)


def _keeps_its_total(series: Series) -> bool:
    """Whether the sum of the states varies no more over a run than from row to row."""
    totals = [
        own[np.isfinite(own)] for own in (series.values[run].sum(axis=1) for run in series.spans())
    ]
    spread = sum(float(np.var(own)) * (len(own) - 1) for own in totals if len(own))
    return spread < STEADY * sum(float(np.sum(np.diff(own) ** 2)) / 2 for own in totals)


def reactions(series: Series, form: Model) -> list[Flow]:
    """Up to two molecules become up to two. An input may drive a source, or a step of one."""
    names, leak_cost = series.names, LEAK_COST * _keeps_its_total(series)
    holes, count = list(form.holes), len(names.states)
    sides = [own for size in range(3) for own in combinations_with_replacement(range(count), size)]
    drives = [j for j in form.holes[holes[0]].inputs if j >= count]
    found = []
    for before, after, drive in product(sides, sides, [(), *((j,) for j in drives)]):
        changes = {holes[k]: after.count(k) - before.count(k) for k in range(count)}
        changes = {hole: own for hole, own in changes.items() if own}
        is_unit = (changes and math.gcd(*changes.values()) == 1) or len(set(before)) == 1 < len(
            before
        )
        if changes and is_unit and len(before + drive) <= 2:
            cost = REACTION_COST + SPECIES_COST * math.log(count) * len(before + after + drive)
            cost += PAIR_COST * (len(before + drive) == 2) + UNBALANCED_COST * (
                not (before and after)
            )
            cost += CATALYST_COST * any(holes[k] not in changes for k in before)
            cost += leak_cost * (len(before) != len(after))
            term = monomial([names.symbols[k] for k in before + drive])
            found.append(Flow(term, changes, cost, (before + drive, after)))
    return found


def monomial(symbols: Sequence[str]) -> Formula:
    powers = Counter(symbols).items()
    return quotient(name(s) if n == 1 else call("pow", name(s), number(n)) for s, n in powers)


def as_reactions(forms: Sequence[Formula], names: Names) -> list[tuple[str, Formula]]:
    """Each with its rate constant; none unless the system is a network that links its states."""
    species = {
        names.symbol(s): f for s, f in zip(names.solved, forms, strict=True) if names.primes(s) == 1
    }
    changes: dict[tuple, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for symbol, rate in species.items():
        for sign, factors in expanded(rate):
            reactants, size, rest = list[str](), float(sign), list[Formula]()
            for part in factors:
                base, power = part.parts if part.kind == "pow" else (part, number(1))
                if not part.names:
                    size *= constant(quotient([number(1), part]))
                elif not part.names & species.keys():
                    rest.append(part)
                elif base.kind == "name" and power.value in (1, 2, 3):
                    reactants += [base.value] * int(power.value)
                else:
                    return []
            changes[tuple(sorted(reactants, key=[*species].index)), tuple(sorted(rest))][
                symbol
            ] += size
    found = []
    for (before, others), sizes in changes.items():
        if not (own := {symbol: size for symbol, size in sizes.items() if size}):
            continue
        unit = min(map(abs, own.values()))
        after = {s: before.count(s) + own.get(s, 0) / unit for s in species}
        if any(n < 0 or abs(n - round(n)) > 1e-9 or n > 4 for n in after.values()):
            return []
        products = [s for s, n in after.items() for _ in range(round(n))]
        above = [*others] if others[:1] and others[0].kind != "over" else [number(1), *others]
        rate = quotient([*above, *[call("over", number(float(f"{1 / unit:.12g}")))] * (unit != 1)])
        found.append((f"{_side(before)} → {_side(products)}", rate))
    return found if any(len(own) > 1 for own in changes.values()) else []


def _side(symbols: Sequence[str]) -> str:
    return " + ".join(f"{n} {s}" if n > 1 else s for s, n in Counter(symbols).items()) or "∅"
