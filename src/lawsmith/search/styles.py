"""The ways in which rounds differ, so that each sees something else."""

from typing import NamedTuple


class Pace(NamedTuple):
    """How soon a population moves on from small equations to larger ones."""

    # Error trades against size as if there were so many rows. Each turn draws a number between the
    # two, which spreads the work over the sizes.
    fewest_rows: float
    most_rows: float
    revisit_cost: float  # Nats added to a member each time that it breeds.


# Long laws need the first. Laws that have good imitations need the second.
HASTY, THOROUGH = Pace(9.0, 130.0, 3.2), Pace(5.5, 55.0, 1.3)
NOISY_PACE = 0.55  # Of the fewest rows. Under noise the law is the smallest of many close fits.


class Regime(NamedTuple):
    """What a population lets in."""

    function_share: float  # Of the scans. The others are of monomials.
    # A child may have this share of its parent's misfit, and more by so many e-folds for each nat
    # that it is smaller. One that is larger pays for so many nats at most.
    leeway: float
    leeway_per_nat: float
    dearest_growth: float
    constant_size: float = 2.0  # Nats. Without noise, many snap once the form is right.
    near_one: float = 0.12  # A coefficient so near ±1 is tried as that.
    same_merit: float = 0.025  # Members that differ by less are taken for one function.


# Smooth laws have close imitations. With signed inputs come poles and waves, and small gains.
SMOOTH, ROUGH = Regime(0.15, 0.85, 0.14, 3.0), Regime(0.35, 1.05, 0.07, 1.0)
NOISY = Regime(0.15, 1.0, 0.14, 3.0, 5.0, 0.25, 0.006)


class Style(NamedTuple):
    whole: bool  # What is offered keeps its exponents, so that no real one can buy digits.
    carries: bool  # It goes on from the best equations so far, and does not start afresh.
    pace: Pace
    tempering: float | None  # The quantile above which errors count as relative, without noise.
    spreads: bool = False  # Its rows favour the far ends of a wide range.
    waves: bool = False  # It looks mostly for waves, on more rows.


# Rounds take these in turn.
STYLES = (
    Style(False, False, HASTY, 0.5),
    Style(True, False, THOROUGH, None),
    Style(False, True, THOROUGH, 0.1, True),
    Style(True, True, HASTY, 0.5, True),
    Style(False, False, THOROUGH, None, True),
    Style(True, False, HASTY, 0.5),
    Style(False, True, THOROUGH, None, True),
    Style(True, True, THOROUGH, 0.1),
)


def style_of(number: int) -> Style:
    return STYLES[number % len(STYLES)]
