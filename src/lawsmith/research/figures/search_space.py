"""The paper's figure 9: how many polynomials there are to search."""

import math

from matplotlib.figure import Figure

from lawsmith.research.figures import style

DEGREES, VARIABLES = range(1, 7), range(1, 6)


def draw() -> Figure:
    caption = (
        "Computed from the paper's equations 10 and 11: degree n in k variables allows "
        "T = C(n + k, n) terms, and so 2^T structures."
    )
    figure, first = style.canvas("Figure 9. The search space of polynomials", caption, 4)
    first.remove()
    terms, structures = figure.subplots(1, 2)
    for k, colour, marker in zip(VARIABLES, style.OUR_COLOURS, style.MARKERS, strict=False):
        counts = [math.comb(n + k, n) for n in DEGREES]
        look = {"color": colour, "marker": marker, "label": f"{k} variable{'s' * (k > 1)}"}
        terms.plot(DEGREES, counts, **look)
        structures.plot(DEGREES, [2.0**count for count in counts], **look)
    terms.set(xlabel="Highest degree", ylabel="Terms")
    structures.set(xlabel="Highest degree", ylabel="Structures", yscale="log")
    terms.legend()
    return figure
