"""The flat form in which the kernels take any equation, whether found or typed.

A program has one row for each node, parents first:

    TERM     constant · multiple · Π its POWERs · Π its FACTORs
    POWER    a column, to the power of its constant
    FACTOR   an operator of the sum of its TERMs, to the power of its constant

The terms without a parent are added. An operator of two arguments has two terms, one for each.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from lawsmith.arrays import Matrix
from lawsmith.expression.constants import BY_VALUE, Exact
from lawsmith.expression.defined import code_at
from lawsmith.expression.formula import Formula, constant, powers_of
from lawsmith.expression.operators import CODES
from lawsmith.expression.structure import ID, PLAIN, Factor, Power, Sum, Term

# INDEX is a column or an operator. DETAIL is a term's multiple, or how a power treats signs; an
# EVEN root or logarithm is that of its sum's size.
# OWNER is the node whose constant this one takes: itself or an earlier one, or FIXED.
KIND, PARENT, INDEX, DETAIL, OWNER, CONSTANT = range(6)
TERM, POWER, FACTOR = range(3)
FIXED = -1
Bounds: TypeAlias = Mapping[str, tuple[float, float]]  # The least and the most, by name.
UNBOUNDED: Bounds = {}


class Program(NamedTuple):
    nodes: Matrix
    parameters: Mapping[str, int] = {}  # The node that owns each named constant.
    bounds: Bounds = UNBOUNDED

    @property
    def constants(self) -> dict[str, float]:
        return {name: float(self.nodes[node, CONSTANT]) for name, node in self.parameters.items()}

    def at(self, values: Any) -> "Program":
        """With these values of the named constants, in their order."""
        nodes = self.nodes.copy()
        nodes[list(self.parameters.values()), CONSTANT] = values
        return self._replace(nodes=nodes)


def limits_of(bounds: Bounds, words: Sequence[str]) -> Matrix:
    """[least and most, constant], infinite where one has no bound."""
    return np.reshape([bounds.get(word, (-np.inf, np.inf)) for word in words], (-1, 2)).T


def of_equation(equation: Sum) -> Program:
    cells: list[float] = []
    _flatten(equation, -1, cells)
    return Program(np.array(cells, dtype=float).reshape(-1, 6))


def to_equation(program: Program) -> Sum:
    """Undoes `of_equation`."""
    rows, new = program.nodes.tolist(), tuple.__new__
    children: list[list] = [[] for _ in range(len(rows) + 1)]
    for node in range(len(rows) - 1, -1, -1):
        kind, parent, index, detail, owner, value = rows[node]
        value, own = BY_VALUE[value] if owner < 0 else value, children[node][::-1]
        if kind == POWER:
            part: tuple = new(Power, (int(index), value, int(detail)))
        elif kind == FACTOR:
            part = new(Factor, (code_at(int(index)), tuple(own), value))
        else:
            powers = tuple([each for each in own if type(each) is Power])
            part = new(Term, (value, powers, tuple(own[len(powers) :])))
        children[int(parent)].append(part)
    return tuple(children[-1][::-1])


def _flatten(equation: Sum, parent: int, cells: list[float]) -> None:
    for value, powers, factors in equation:
        term = node = len(cells) // 6
        cells += TERM, parent, 0, 1, FIXED if type(value) is Exact else term, value
        for feature, value, sign in powers:
            node += 1
            cells += POWER, term, feature, sign, FIXED if type(value) is Exact else node, value
        for function, argument, value in factors:
            node = len(cells) // 6
            cells += FACTOR, term, function, 0, FIXED if type(value) is Exact else node, value
            _flatten(argument, node, cells)


def of_formula(
    formula: Formula,
    columns: Sequence[str],
    constants: Mapping[str, float],
    bounds: Bounds = UNBOUNDED,
) -> Program:
    """Every bracket stays whole, and only the named `constants` are free."""
    rows: list[list[float]] = []
    owners: dict[str, int] = {}
    feature = {column: j for j, column in enumerate(columns)}

    def add(*row: float) -> int:
        rows.append(list(row))
        return len(rows) - 1

    def add_sum(node: Formula, parent: int) -> None:
        for part in node.parts if node.kind == "sum" else (node,):
            add_term(part, parent)

    def add_term(node: Formula, parent: int) -> None:
        bases = list(powers_of(node))
        multiple = math.prod(np.float64(constant(b)) ** w for b, w in bases if not b.names)
        bases = [(base, w) for base, w in bases if base.names]
        own = next((b for b, w in bases if w == 1 and b.kind == "name" and b[2] in constants), None)
        if own is None or multiple == 0:
            term = add(TERM, parent, 0, 1, FIXED, multiple)
        else:
            bases.remove((own, 1))
            owner = owners.setdefault(own.value, len(rows))
            term = add(TERM, parent, 0, multiple, owner, constants[own.value])
        # A column's powers come first.
        for base, w in sorted(bases, key=lambda b: b[0].kind != "name" or b[0].value in constants):
            if base.kind == "name" and base.value not in constants:
                add(POWER, term, feature[base.value], PLAIN, FIXED, w)
            elif base.kind not in CODES:
                add_sum(base, add(FACTOR, term, ID, 0, FIXED, w))
            elif len(base.parts) == 1:
                add_sum(base.parts[0], add(FACTOR, term, CODES[base.kind], 0, FIXED, w))
            else:
                factor = add(FACTOR, term, CODES[base.kind], 0, FIXED, w)
                for part in base.parts:
                    add_sum(part, add(FACTOR, add(TERM, factor, 0, 1, FIXED, 1), ID, 0, FIXED, 1))

    with np.errstate(all="ignore"):
        add_sum(formula, -1)
    named = {name: owners[name] for name in constants}
    return Program(np.array(rows, dtype=float), named, {n: bounds[n] for n in named if n in bounds})
