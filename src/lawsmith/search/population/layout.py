"""The memory of one population. It is a single record, so kernels pass it as one address.

A genome is an equation with one gene for each term and factor, parents first, so that any part is
a slice. Its first gene is the factor that holds the top sum, and a depth of 0 ends it.
"""

from typing import Any, TypeAlias

import numpy as np

Genome: TypeAlias = Any  # An array of GENE.
Run: TypeAlias = Any  # A RUN. Kernels read the fields of both as attributes.

MOST_INPUTS, MOST_ROWS, SCREEN_ROWS = 12, 208, 32
GENES, PART_GENES = 40, 10  # Of a member, and of a part in the library.
ROOM = 4 * GENES  # For a child, before it is tidied.
DEEPEST = 9  # A term inside four functions.
MOST_NODES, MOST_CONSTANTS = GENES * (MOST_INPUTS + 1), 24
MEMBERS, PARTS, KEYS = 512, 1536, 1 << 17
MOST_GROUPS, DRAWS = 6, 256
TERM_GENE = -1  # In the place of a function.

GENE = np.dtype(
    [
        ("depth", "i2"),
        ("function", "i2"),
        ("free", "i2"),  # Which exponents are fitted: a factor's own, or a bit for each input.
        ("node", "i2"),  # Its place in the program that was last written from it.
        ("value", "f8"),  # A term's coefficient, or a factor's exponent.
        ("exponents", "f8", MOST_INPUTS),
    ],
    align=True,
)

_TABLE = [
    ("rows", "i8"),
    ("inputs", "i8"),
    ("columns", "f8", (2 * MOST_INPUTS, MOST_ROWS)),  # As `Objective.inputs`.
    ("scales", "f8", MOST_INPUTS + 1),
    ("y", "f8", MOST_ROWS),
    ("weights", "f8", MOST_ROWS),
    ("is_signed", "u1", MOST_INPUTS),
    ("has_zero", "u1", MOST_INPUTS),
    ("noise_loss", "f8"),
    ("resolution", "f8"),
    ("input_cost", "f8"),
    ("largest_size", "f8"),
]
_STYLE = [
    ("functions", "i8", DRAWS),  # Each as often as it is to be drawn.
    ("moves", "i8", DRAWS),
    ("groups", "f8", (MOST_GROUPS, MOST_INPUTS)),
    ("group_count", "i8"),
    ("is_robust", "?"),
    ("by_size", "?"),  # Whether roots and logarithms take the size of their argument.
    # As `styles.Pace` and `styles.Regime` have them.
    *((name, "f8") for name in ("fewest_rows", "most_rows", "revisit_cost", "function_share")),
    *((name, "f8") for name in ("leeway", "leeway_per_nat", "dearest_growth")),
    *((name, "f8") for name in ("constant_size", "near_one", "same_merit")),
]
_MEMBERS = [
    ("count", "i8"),
    ("members", GENE, (MEMBERS, GENES + 1)),
    ("losses", "f8", MEMBERS),
    ("merits", "f8", MEMBERS),
    ("sizes", "f8", MEMBERS),
    ("handicaps", "f8", MEMBERS),
    ("constants", "i8", MEMBERS),
    ("exact", "i8"),  # The smallest exact member, or -1.
    ("base_size", "f8"),
    ("keys", "i8", KEYS),
    ("key_losses", "f4", KEYS),
]
_LIBRARY = [
    ("part_count", "i8"),
    ("monomial_count", "i8"),
    ("parts", GENE, (PARTS, PART_GENES + 2)),
    ("part_values", "f8", (PARTS, MOST_ROWS)),
    ("part_sizes", "f8", PARTS),
    ("part_costs", "f8", PARTS),
    ("part_keys", "i8", PARTS),
]
_PARENT = [
    ("parent", GENE, GENES + 1),
    ("parent_loss", "f8"),
    ("parent_size", "f8"),
    ("parent_weights", "f8", MOST_ROWS),
    ("parent_errors", "f8", 2),  # With those weights: on the rows of the screen, and on all.
    ("adjoints", "f8", (GENES, MOST_ROWS)),  # Of the fit, by each factor's sum or term's logarithm.
    ("tangent_count", "i8"),
    ("tangents", "f8", (MOST_CONSTANTS + 6, MOST_ROWS)),  # After a spare row and the residual.
    ("doubts", "f8", GENES),  # Of each term: 1/t² of its coefficient.
    ("pick", "i8", 3),
    ("slope", "f8"),
]
_SCRATCH = [
    ("random", "u8"),
    ("anchor", "i8"),  # The row on which a move keeps the values that it does not mean to change.
    ("child", GENE, ROOM),
    ("spare", GENE, ROOM),
    ("values", "f8", ROOM),
    ("arguments", "f8", ROOM),
    ("stack", "f8", ROOM),
    ("hashes", "i8", ROOM),
    ("nodes", "f8", (MOST_NODES, 6)),
    ("node_count", "i8"),
    ("predicted", "f8", MOST_ROWS),
    ("lanes", "f8", (8, MOST_ROWS)),
]
_COUNTS = [("work", "f8"), ("distinct", "i8"), ("survivors", "i8")]
RUN = np.dtype([*_TABLE, *_STYLE, *_MEMBERS, *_LIBRARY, *_PARENT, *_SCRATCH, *_COUNTS], align=True)
