"""The numbers that steer the search. Those that decide between equations are in `fitting.score`.

A nat is the unit of description length: one more makes an equation e times less likely.
"""

from typing import NamedTuple

# Work, in the units of `fitting.budget`.
DEFAULT_WORK = 3.0
# Most laws fall in the first short rounds. Later, several fresh starts beat one long search.
FIRST_ROUND_WORK, ROUND_GROWTH, LONGEST_ROUND_WORK, SIDE_WORK = 0.03, 1.5, 0.12, 0.05
WORK_PER_SNAP, WORK_PER_STAGE, WORK_PER_MERGE = 3e-4, 4e-4, 0.01
WORK_PER_SCAN, WORK_PER_SCAN_PRODUCT, WORK_PER_DICTIONARY_CELL = 3e-4, 3e-11, 1e-8
# Above this size an exact equation may have a shorter form, which is worth a little work a nat.
SMALL_SIZE, WORK_PER_SPARE_NAT = 30.0, 0.001
SHRINKING_WORK = 0.002
FIRST_TURN_WORK, GAIN_SHARE, GAIN_MEMORY = 0.05, 2.0, 0.5
RAW_ROUND, RUNNERS_UP = 2, 12
SERIES_WORK = 0.4  # After an exact fit that may be a series: this much, and as much as was spent.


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
    same_merit: float = 0.025


# Smooth laws have close imitations. With signed inputs come poles and waves, and small gains.
SMOOTH, ROUGH = Regime(0.15, 0.85, 0.14, 3.0), Regime(0.35, 1.05, 0.07, 1.0)
NOISY = Regime(0.15, 1.0, 0.14, 3.0, 5.0, 0.25, 0.006)


class Style(NamedTuple):
    whole: bool  # Exponents move by whole steps: quick, and no real exponent can buy digits.
    carries: bool  # It goes on from the best equations so far, and does not start afresh.
    deep: bool  # It grows long seeds, which are slow.
    pace: Pace
    tempering: float | None  # The quantile above which errors count as relative, without noise.
    spreads: bool = False  # Its rows favour the far ends of a wide range.
    waves: bool = False  # It looks mostly for waves, on more rows.


# Rounds take these in turn.
STYLES = (
    Style(False, False, False, HASTY, 0.5),
    Style(True, False, False, THOROUGH, None),
    Style(False, True, True, THOROUGH, 0.1, True),
    Style(True, True, False, HASTY, 0.5, True),
    Style(False, False, False, THOROUGH, None, True),
    Style(True, False, False, HASTY, 0.5),
    Style(False, True, True, THOROUGH, None, True),
    Style(True, True, False, THOROUGH, 0.1),
)


def round_work(number: int) -> float:
    return min(FIRST_ROUND_WORK * ROUND_GROWTH ** min(number, 20), LONGEST_ROUND_WORK)


def style_of(number: int) -> Style:
    return STYLES[number % len(STYLES)]


# A round does not wait for those just before it, so that they can run side by side: it ignores
# at least one, and one more for each so many that have been played.
ROUNDS_PER_LAG, LONGEST_LAG = 3, 32

# Rows
ROUND_ROWS = 104  # Without noise, more rows add time and nothing else.
ROWS_PER_DIRECTION, SMOOTHING_LEADERS = 10, 4  # Smoothing keeps a tenth of the noise at most.
# While the best equation leaves a weak pattern, smoothing needs more bends to keep that pattern.
WEAK_PATTERN, MANY_BENDS, HIGHEST_BEND = 0.8, 220, 8
JUDGED_ROWS = 2000  # Until only noise is left, these tell equations apart as well as all do.
SPARE_ROWS = 4  # Beyond its constants, before a perfect fit is evidence of anything.
FEW_ROWS = 200  # Below it, a long imitation soon leaves nothing but noise.

# Noise. A pattern counts if chance gives it this seldom, and it holds this share of the residual.
FALSE_ALARMS, LEAST_PATTERN = 1e-4, 0.06
# The search ends when its best has stood for some rounds: for each so many nats of its size, and
# for each constant that is no simple number, since an imitation needs those. Few rows need more.
NATS_PER_QUIET_ROUND, ROUNDS_PER_FREE_CONSTANT, FEW_ROWS_PATIENCE = 14, 2, 2
QUIET_WORK = 0.12
LOUD_LOSS, LOUD_ROUNDS = 1e-3, 3  # Errors of over 3% hide the difference between many forms.

# The Laurent stage
FIRST_STAGE_SHARE = 0.3  # Of a time limit. A Laurent law takes far less.
INSTANCE_ROWS = 400  # Several for each constant of the largest network.
HASTY_ROWS, HASTY_STAGES = 200, 3  # When another search follows, and can do the rest.
BLOCK_STARTS = 3  # Blocks that get a full fit at each stage.
RANDOM_BLOCKS = 2  # Further places to start the score test from; they make instances differ.
CLIMBS = 4  # Steps up the score from each place.
SPARE_BLOCKS = 2  # Blocks beyond `max_terms` open ways out of local minima, then drop away.
STALL, STALLS = 0.8, 2  # The paper's rule: a stage should cut the error by 20%. Two may fail to.
STAGE_STEPS, STAGE_TOLERANCE = 12, 0.01  # Until the last block is in place, precision is wasted.
STAGE_MOVES, FINAL_MOVES = 1, 5  # Whole-exponent moves after each stage, and after the last.
LAURENT_FINALISTS, LAURENT_LAG = 3, 200.0  # Noise reorders close rivals, not those further apart.
POLISH_SECONDS = 0.2  # The most that the last polish takes.
MAX_PAIRS = 150  # Of features that step together: every pair up to 17 features.
MAX_SIGN_PATTERNS = 255  # Every pattern up to 8 signed features.
MAX_FREED_FEATURES = 12  # In wider tables a term learns only the exponents in use.
SHALLOW_SEED_TERMS, DEEP_SEED_TERMS = 3, 9

# Exploring
MOVES_PER_TURN = 28  # A few of each kind, and several times the cost of the scan.
FIRST_STEPS, FIRST_TOLERANCE = 20, 0.01  # Enough to see whether a move leads anywhere.
LEAST_GAIN = 0.1  # Share of the misfit that a larger equation must remove to be filed.
SNAP_ROWS = 50  # A misfit is smooth, so it holds about this many independent errors.
# Each turn draws a size, in nats beyond the plain monomial's, past which equations are held back.
SMALLEST_CAP, MEAN_CAP = 6.0, 36.0
SATURATION = 4.0  # E-folds of error after which each further one counts for less.
LAST_SNAPS = 4  # Under noise the best equation may never have had its turn.
SAME_FIT = 0.6  # A form is filed again only with less than this share of its misfit.
LARGE_PART, CANCELLATION_COST = 30.0, 1.5  # In squares of the target; nats an e-fold beyond that.
SMALL_ARGUMENT = 0.3  # Below it, a function is within a few percent of its first terms.
DEFINED_SCALES = (0.5, 2.5)  # Typical arguments, from which a user's shape is fitted.
SWEEP_INPUTS, SWEEP_RATES = 4, (1.0, 4.0)  # A bend may come in the middle of the data, or early.

# The dictionary. These sizes keep a scan near the cost of the fits that follow it.
MAX_FEATURES, MAX_MONOMIALS, MAX_COMPOUND_ARGUMENTS = 10, 900, 130
# Radians that a sine may turn through over the bulk of the data. A step of 1.5 leaves every
# frequency within reach of a fit from the nearest.
TURNS, COMPOUND_TURNS = tuple(1.5 * k for k in range(1, 40)), (1.5, 3, 4.5, 6, 8, 10.5, 13)
E_FOLDS = (-12, -5, -2, 2, 5)  # Over the bulk of the data; decay is the commoner.
FREE_SCALE_COST = 4.0  # Nats, for a frequency or rate that has to be fitted.
LIKE_SIZES = 3.0  # E-folds. Only quantities of a like size can be in the same units, and be added.

# The scan
PICKS = 24  # Candidates of each kind that are kept.
# Of each base's shortlist a few are kept, the later ones at a discount, so that no base takes all.
SHORTLIST, PICKS_PER_BASE, RUNNER_UP_SHARE = 20, 4, 0.75
SAME_COLUMN = 0.97  # Candidates that correlate more than this would lead to the same fit.
SCORING_ROWS = 30  # A score is the nats that a candidate would gain on these, less its cost.
FREED_COST_SHARE = 0.25  # A start matters less when its exponents are about to be learned.
PLAIN_COST = 3.0  # At most: a pair of inputs, or a function of one at a natural frequency.

# Shapes. The first round to try them, by the number of columns: in a small table, in a large one.
FIRST_SURVEY = ((0.0, 0.0), (0.0, 0.3), (0.1, 1.2))
MULTI_SURVEYS = 2
SMALL_ROWS, WORK_PER_SURVEY, MOST_SURVEYS = 500, 1.0, 3
SHAPE_ROWS, SHAPE_CELLS, SHAPE_FEATURES = 500, 1000, 8  # A narrow peak needs many rows.
CURVE_WORK, SHAPE_WORK, WORK_PER_SHAPE = 1.2, 0.2, 3e-4  # For one column; for more; for a fit.
LEAST_SHAPE_EFFORT = 0.01  # Less would not pay for the grids.
MAX_LENGTHS, MAX_PLACES, MAX_FREQUENCIES = 10, 100, 250  # In one shape's grid.
SHAPE_DEPTH, LINKED_DEPTH, SHAPE_BEAM, SHAPE_BASES = 6, 2, 3, 4
SHAPE_PICKS, SHAPE_STEPS, SPARE_SHAPE_ROWS = 9, 12, 3
GRID_MISS = 0.05  # Of a residual, what a start may leave that its fit would not.
PRODUCT_COST = 3.0  # Nats for multiplying a term, and again if both are of one column.
HOPEFUL_LOSS = 0.8  # A shape that does not pay for itself may do so with the next.
LOG_RANGE = 3.0  # Over a smaller range the logarithm is nearly straight.
LINK_MARGIN = 0.01  # Of a typical count's variance: a link is not taken as straight nearer zero.
# By the number of columns, in a small table: shapes have been tried, and few rows show little else.
SMALL_TABLE_PATIENCE = {1: 1, 2: 3}
UNSHAPED_ROUNDS = 2  # More, for an equation that is no sum of shapes.
DOUBTED_ROWS, UNUSUAL_ROUNDS = (
    100,
    5,
)  # More again for no textbook curve, if rows can show a better.
TRIMMED_SHARE = 0.2  # Of the rows, in a start that bad rows cannot have drawn to themselves.
PLANE_CHANCE = 0.002  # Where no single input pays for itself, all together must be this unlikely.

# Groups
MAX_RANK, MAX_GROUPS = 3, 6  # Few laws have more groups; but their products are groups too.
MAX_PIVOT_SETS = 120  # Every choice of three among ten inputs.
LARGEST_ANGLE = 0.15  # Radians between a group and the measured span.
# Relations are sought in the second round; with units, in so many, each with other groups.
RELATION_ROUNDS, WORK_PER_RELATION, WORK_PER_RELATION_CELL = 16, 3e-4, 4e-11
FEW_COLUMNS, SOME_COLUMNS, MOST_COLUMNS, MOST_RELATION_TERMS = 72, 250, 760, 60
WIDE_RELATION_ROUNDS = (3, 12)  # With every variable and column. By then the groups are clearer.
REDUCED_WORK = 0.2  # For the search among the groups that the columns' units give.

# Proposers
MANY_ROWS, PEELING_ROWS = 1000, 200
FIRST_PEELING, ROUNDS_PER_PEELING, PEELING_FINALISTS = 2, 5, 3
MOST_PEELINGS, PEELED_WORK, CLOSE_LOSS = 5, 0.08, 1e-6
WAVE_ROUNDS, WAVE_ROWS, WAVE_LOSS = (2, 7), 500, 0.01  # Where that share of the variance is left.
FIRST_LISTING, ROUNDS_PER_LISTING, LISTED_PICKS, WORK_PER_PAIR = 2, 3, 16, 4e-9
FIRST_RESTRICTED, RESTRICTED_WORK = 3, 0.15
LAWLESS_SHARE, LAWLESS_WORK = 0.15, 1.5  # Where noise is so much of the variance, this will do.
ROUGH_ROUNDS = 4  # More patience, where what is left is spread as no common noise is.

# Judging
CANDIDATES = 8  # Of a round's equations, those that see the judge.
FINALISTS, FINALIST_LAG = 4, 40.0  # Snapping is slow, and only reorders rivals this close.
SLIGHT_ALARMS = 0.01  # A pattern this unlikely decides between close equations.
SNAP_CREDIT = 0.95  # Of what snapping might save. Less than all, so the snapped form wins a tie.
CONTRADICTION = 6.0  # Nats that a constraint must cost, before the rows are said to be against it.
KEPT_ON_REWEIGHING = 12  # New weights seldom lift an equation from further down.
NATS_PER_NODE = 1.6  # Of the printed formula.
SIZE_STEP, MERIT_STEP = 3.0, 0.05
WAVE_WORK = 0.12
SIGNED_ROUNDS = 3
BRED_ROWS, ROBUST_SHARE, BY_SIZE_SHARE, WAVE_FAVOUR = 48, 0.5, 0.7, 16.0
WORK_PER_CLOCK_READING, FUNCTION_TEMPER, BRACKET_ODDS = 0.05, 0.6, 0.4
