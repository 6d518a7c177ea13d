"""Free a program's exponents."""

import numpy as np

from lawsmith.arrays import Indices, Matrix
from lawsmith.expression.program import (
    CONSTANT,
    DETAIL,
    FACTOR,
    INDEX,
    KIND,
    OWNER,
    PARENT,
    POWER,
    TERM,
)
from lawsmith.expression.structure import COS, EVEN, ID, LOG, ODD, PLAIN, SIN
from lawsmith.fitting.kernels import entry

SIGNED, OFFERED = 1, 2  # A feature's flags.


@entry
def released(nodes: Matrix, flags: Indices) -> Matrix:
    """With the exponents of the inputs free, apart from those that fix the gauge.

    Each term also takes up the OFFERED features that it lacks, with exponents of zero.
    """
    count = len(nodes)
    terms = 0
    for node in range(count):
        terms += nodes[node, KIND] == TERM
    out, moved = np.zeros((count + terms * len(flags), 6)), np.zeros((count + 1, 1), np.int64)
    moved[-1, 0], node, size = -1, 0, 0
    while node < count:
        parent, own, last = int(nodes[node, PARENT]), size, node + 1
        while last < count and nodes[last, KIND] == POWER:
            last += 1
        function = ID - 1 if parent < 0 else nodes[parent, INDEX]
        is_held = (
            nodes[node, KIND] == FACTOR
            or (function == ID and nodes[node, OWNER] < 0)
            or (function in (SIN, COS) and last == node + 1)  # A phase stays a phase.
        )
        for source in range(node, last if is_held else node + 1):
            for column in range(6):
                out[size, column] = nodes[source, column]
            out[size, PARENT] = moved[int(nodes[source, PARENT]), 0]
            out[size, OWNER] = -1 if is_held and nodes[source, OWNER] < 0 else size
            moved[source, 0] = size
            size += 1
        # In the logarithm of a lone monomial, the largest exponent sets the scale.
        kept, is_lone = -1, function == LOG and node == parent + 1
        for other in range(last, count * is_lone):
            is_lone &= nodes[other, PARENT] != parent
        for other in range(node + 1, last * is_lone):
            if kept < 0 or abs(nodes[other, CONSTANT]) > abs(nodes[kept, CONSTANT]):
                kept = other
        for feature in range(0 if is_held else len(flags)):
            source = node + 1
            while source < last and nodes[source, INDEX] != feature:
                source += 1
            if source < last or flags[feature] & OFFERED:
                exponent = nodes[source, CONSTANT] if source < last else 0.0
                sign = nodes[source, DETAIL] if source < last else PLAIN
                is_fixed = source == kept and nodes[source, OWNER] < 0
                if flags[feature] & SIGNED and sign == PLAIN and not is_fixed:
                    sign = ODD if exponent % 2 == 1 else EVEN
                out[size, KIND], out[size, PARENT], out[size, INDEX] = POWER, own, feature
                out[size, DETAIL], out[size, CONSTANT] = sign, exponent
                out[size, OWNER] = -1 if is_fixed else size
                size += 1
        node = last
    return out[:size]
