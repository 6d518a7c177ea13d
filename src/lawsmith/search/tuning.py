"""The numbers that steer the search. Those that decide between equations are in `fitting.score`.

A nat is the unit of description length: one more makes an equation e times less likely.
"""

# Work, in the units of `fitting.budget`.
DEFAULT_WORK = 4.2
# Where a pattern remains in so small a share of the variance, a law is likely to be near.
PROMISING_SHARE, PROMISING_WORK = 1e-3, 6.0
# Most laws fall in the first short rounds. Later, several fresh starts beat one long search.
FIRST_ROUND_WORK, ROUND_GROWTH, LONGEST_ROUND_WORK, SIDE_WORK = 0.03, 1.5, 0.12, 0.05
WORK_PER_SNAP, WORK_PER_STAGE, WORK_PER_MERGE = 3e-4, 4e-4, 0.01
WORK_PER_SCAN, WORK_PER_SCAN_PRODUCT, WORK_PER_DICTIONARY_CELL = 3e-4, 3e-11, 1e-8
SERIES_WORK = 0.4  # After an exact fit that may be a series: this much, and as much as was spent.
# An exact equation may have a shorter form. That is worth a little work, and more for each nat
# above this size.
SHRINKING_WORK, SMALL_SIZE, WORK_PER_SPARE_NAT = 0.002, 30.0, 0.001
WORK_PER_CLOCK_READING = 0.05
# A proposer's share grows by this multiple if its turns gain. Its last turn counts this much.
GAIN_SHARE, GAIN_MEMORY = 1.0, 0.5
FIRST_TURN_WORK = 0.05  # A guess, until one has been measured.


def round_work(number: int) -> float:
    return min(FIRST_ROUND_WORK * ROUND_GROWTH ** min(number, 20), LONGEST_ROUND_WORK)


# A round does not wait for those just before it, so that they can run side by side: it ignores
# at least one, soon two, and one more for each so many that have been played.
ROUNDS_PER_LAG, SHORTEST_LAG, LONGEST_LAG = 3, 3, 32

# Rows
ROUND_ROWS = 104  # Without noise, more rows add time and nothing else.
ROWS_PER_DIRECTION, SMOOTHING_LEADERS = 10, 4  # Smoothing keeps a tenth of the noise at most.
# While the best equation leaves a weak pattern, smoothing needs more bends to keep that pattern.
WEAK_PATTERN, MANY_BENDS, HIGHEST_BEND = 0.8, 220, 8
JUDGED_ROWS = 2000  # Until only noise is left, these tell equations apart as well as all do.
FEW_ROWS = 200  # Below it, a long imitation soon leaves nothing but noise.

# Noise. A pattern counts if chance gives it this seldom, and it holds this share of the residual.
FALSE_ALARMS, LEAST_PATTERN = 1e-4, 0.06
# The search ends when its best has stood for some rounds: for each so many nats of its size, and
# for each constant that is no simple number, since an imitation needs those. Few rows need more.
NATS_PER_QUIET_ROUND, ROUNDS_PER_FREE_CONSTANT, FEW_ROWS_PATIENCE = 10, 2, 2
PLAIN_NATS, QUIET_WORK = 12, 0.12  # The size that needs no wait; the work of a whole round.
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
FIRST_STEPS, FIRST_TOLERANCE = 20, 0.01  # Enough to see whether an offer leads anywhere.
LEAST_GAIN = 0.1  # Share of the loss that freed exponents must remove.
SNAP_ROWS = 50  # A misfit is smooth, so it holds about this many independent errors.
LAST_SNAPS, RUNNERS_UP = 4, 80  # Under noise: the leaders that are snapped, and the rivals kept.
SIZE_STEP, MERIT_STEP = 3.0, 0.05  # Between the members that stand for a population's front.
SWEEP_INPUTS, SWEEP_RATES = 4, (1.0, 4.0)  # A bend may come in the middle of the data, or early.

# A population
BRED_ROWS, ROWS_PER_INPUT = 48, 8  # Without noise; the second for each input beyond four.
# Of those with signed inputs: the ones that discount wild rows, and that take roots of sizes.
ROBUST_SHARE, BY_SIZE_SHARE = 0.5, 0.7
FUNCTION_TEMPER, BRACKET_ODDS = 0.6, 0.4  # A function's odds are exp(−temper · its cost).
WAVE_FAVOUR = 16.0  # For the move `wave`, in a search for waves.

# Shapes. The work before they are tried, by the number of columns: in a small and a large table.
FIRST_SURVEY = ((0.0, 0.0), (0.0, 0.3), (0.1, 1.2))
SMALL_ROWS, WORK_PER_SURVEY = 500, 1.0
MOST_SURVEYS, MOST_WIDE_SURVEYS = 3, 2  # That begin afresh: of one column, and of more.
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
# More again for no textbook curve, if rows can show a better.
DOUBTED_ROWS, UNUSUAL_ROUNDS = 100, 5
TRIMMED_SHARE = 0.2  # Of the rows, in a start that bad rows cannot have drawn to themselves.
PLANE_CHANCE = 0.002  # Where no single input pays for itself, all together must be this unlikely.

# Groups
MAX_RANK = 3  # Few laws have more groups.
MAX_PIVOT_SETS = 120  # Every choice of three among ten inputs.
LARGEST_ANGLE = 0.15  # Radians between a group and the measured span.

# Proposers
WORK_PER_RELATION, WORK_PER_RELATION_CELL = 3e-4, 7e-11
FEW_COLUMNS, SOME_COLUMNS, MOST_COLUMNS, MOST_RELATION_TERMS = 72, 250, 760, 60
MANY_ROWS, PEELING_ROWS, MAX_FEATURES, MAX_MONOMIALS = 1000, 200, 10, 900
MOST_PEELINGS, PEELING_FINALISTS, PEELED_WORK, CLOSE_LOSS = 5, 3, 0.08, 1e-6
ALGEBRAIC_WORK, UNSIGNED_WAVE_TURNS = 0.1, 2  # Signed inputs turn through more radians.
LISTED_PICKS, WORK_PER_PAIR = 24, 1.2e-8
WAVE_WORK, WAVE_STARTS, FAINTEST_WAVE = 0.12, 6, 1e-4  # The last is a loss.
LAWLESS_SHARE, LAWLESS_WORK = 0.15, 1.5  # Where noise is so much of the variance, this will do.
# More patience where what is left may be a wave or a pole: it is spread as no common noise is, or
# it is loud and the inputs are signed. One round then sees it unsmoothed.
ROUGH_ROUNDS, SIGNED_ROUNDS, RAW_ROUND = 4, 3, 2

# Judging
CANDIDATES = 8  # Of a round's equations, those that see the judge.
FINALISTS, FINALIST_LAG = 4, 40.0  # Snapping is slow, and only reorders rivals this close.
SLIGHT_ALARMS = 0.01  # A pattern this unlikely decides between close equations.
SNAP_CREDIT = 0.95  # Of what snapping might save. Less than all, so the snapped form wins a tie.
CONTRADICTION = 6.0  # Nats that a constraint must cost, before the rows are said to be against it.
KEPT_ON_REWEIGHING = 12  # New weights seldom lift an equation from further down.
NATS_PER_NODE = 1.6  # Of the printed formula.
