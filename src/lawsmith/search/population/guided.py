"""Changes that the parent's residual suggests."""

import numpy as np

from lawsmith.compiling import inner
from lawsmith.expression.structure import COS, EXP, ID, SIN
from lawsmith.fitting.kernels.elementary import cos, sin
from lawsmith.fitting.kernels.machine import LANES, floats, four_dots
from lawsmith.fitting.kernels.rows import add, fill, times_power
from lawsmith.search.population.genes import (
    after,
    below,
    clear,
    cut,
    drawn,
    holder,
    insert,
    multiply,
    put,
    restore,
    spread,
    uniform,
    value_of,
)
from lawsmith.search.population.layout import MOST_ROWS, TERM_GENE, Run
from lawsmith.search.population.parts import PURE_SIZES, bend_spare
from lawsmith.search.population.registry import move

WIDTH = 8 * MOST_ROWS  # Of a row, in bytes.
ONE, WHOLE_TERM, MONOMIAL = range(3)  # What a scanned part is multiplied by.
SCORING_ROWS = 30  # A score is the nats that a part would gain on these, less its cost.
WINDOW, PLAINEST = 200, 24  # Parts in one scan; and the monomials that every scan has.
FRESH_SHARE = 0.4  # The other children use the last pick in another way.
MOST_FREQUENCIES, ANOTHER_ANGLE = 160, 0.42
LEAST_PEAK = 14.0  # A χ², which chance often reaches. The screen tells.
WORK_PER_DOT = 2.6e-11  # For each row.
BRACKET_EXPONENTS = np.array([1, -1, -1, -1, 0.5, -0.5, 2, -2])


@inner
def _times_monomial(run: Run, out: int, term: int, spare: int) -> None:
    """Of the child's term, in scaled inputs."""
    for j in range(run.inputs):
        x = np.int64(run.columns.ctypes.data) + j * WIDTH
        times_power(out, x, run.child[term].exponents[j], spare, run.rows)


@inner
def _size_of_monomial(run: Run, term: int) -> float:
    size = 1.0
    for j in range(run.inputs):
        size *= run.scales[j] ** run.child[term].exponents[j]
    return size


@inner
def _scan(run: Run) -> bool:
    """The score test. It picks a term, a base, and the part that gains most times that base."""
    term, kind = drawn(run, run.child, True, 1), below(run, 3)
    outer, n = holder(run.child, term), run.rows
    base, tangents = np.int64(run.lanes.ctypes.data) + WIDTH, np.int64(run.tangents.ctypes.data)
    kind = ONE if kind == MONOMIAL and after(run.child, term) == term + 1 else kind
    source = np.int64(run.adjoints.ctypes.data) + WIDTH * (term if kind == WHOLE_TERM else outer)
    add(base, source, 1.0, False, n)
    if kind == MONOMIAL:
        _times_monomial(run, base, term, base + WIDTH)
    first, count = 0, run.monomial_count
    if uniform(run) < run.function_share:
        first, count = count, run.part_count - count
    window, vectors = min(count, WINDOW), (n + LANES - 1) // LANES
    start, lead = below(run, count), PLAINEST * (first == 0 and count > window)
    thrift, best = 1.5 * uniform(run), 0.0
    bar, run.pick[0] = 0.0, -1
    for k in range(window):
        part = first + (k if k < lead else (start + k) % count)
        values = floats(np.int64(run.part_values.ctypes.data) + WIDTH * part)
        for row in range(n):
            floats(tangents)[row] = floats(base)[row] * values[row]
        whole = along = inside = 0.0
        for b in range(tangents, tangents + WIDTH * (run.tangent_count + 2), 4 * WIDTH):
            dots = four_dots(tangents, b, b + WIDTH, b + 2 * WIDTH, b + 3 * WIDTH, vectors)
            inside += dots[2] ** 2 + dots[3] ** 2
            if b == tangents:
                whole, along = dots[0], dots[1]
            else:
                inside += dots[0] ** 2 + dots[1] ** 2
        outside = whole - inside
        if outside > 1e-11 * whole and along * along > bar * outside:
            share = along * along / outside / (n * run.parent_errors[1])
            gain = -0.5 * SCORING_ROWS * np.log(max(1 - share, 0.0) + 1e-4)
            score = gain - thrift * run.part_costs[part]
            if score > best or run.pick[0] < 0:
                best, run.slope = score, along / outside / run.part_sizes[part]
                bar = -np.expm1(-2 * max(best, 0.0) / SCORING_ROWS) * n * run.parent_errors[1]
                run.pick[0], run.pick[1], run.pick[2] = term, kind, part
    run.work += WORK_PER_DOT * window * (n + 60) * (run.tangent_count + 8)
    return run.pick[0] > 0


@move(5.0)
def scanned(run: Run) -> bool:
    """The part that the score test likes enters as a term, or as a factor that begins as 1 + u."""
    is_fresh = run.pick[0] < 0 or run.pick[1] != WHOLE_TERM or uniform(run) < FRESH_SHARE
    if is_fresh and not _scan(run):
        return False
    child, spare, slope, chance = run.child, run.spare, run.slope, uniform(run)
    term, kind, part = run.pick[0], run.pick[1], run.parts[run.pick[2]]
    value, end, depth = value_of(run, child, term), after(child, term), child[term].depth
    if kind != WHOLE_TERM or (is_fresh and end == term + 1):
        insert(child, end, depth, part, 1, after(part, 0))
        for j in range(run.inputs * (kind != ONE)):
            child[end].exponents[j] += child[term].exponents[j]
        slope *= child[term].value if kind == WHOLE_TERM else 1.0
        child[end].value = slope / (_size_of_monomial(run, term) if kind == MONOMIAL else 1.0)
        return True
    clear(spare)
    multiply(spare, 1, part, 1, 1.0)
    if chance < 0.2:
        multiply(child, term, part, 1, 1.0 if chance < 0.16 else -1.0)
    elif chance < 0.4:
        bend_spare(run)
        multiply(child, term, spare, 1, 1.0)
    else:
        exponent = 1.0 if is_fresh else BRACKET_EXPONENTS[below(run, len(BRACKET_EXPONENTS))]
        reach = abs(slope / exponent) * run.part_sizes[run.pick[2]]
        spare[1].value = (
            slope / exponent / (1.0 if exponent == 1 or uniform(run) < 0.4 else 1 + 3 * reach)
        )
        insert(child, term + 1, depth + 2, spare, 1, after(spare, 0))
        if chance < 0.52 and run.functions[0] == EXP:
            put(child, term + 1, depth + 1, EXP, exponent)
        else:
            put(child, term + 1, depth + 2, TERM_GENE, 1.0)
            put(child, term + 1, depth + 1, ID, exponent)
        return True
    return restore(run, term, value)


@move(1.3)
def pruning(run: Run) -> bool:
    """A term goes whose coefficient the rows leave in doubt."""
    term, most = -1, 0.0
    for gene in range(1, after(run.child, 0)):
        doubt = run.doubts[gene] * uniform(run) ** 2
        term, most = (gene, doubt) if doubt > most else (term, most)
    if term < 0:
        return False
    run.doubts[term], outer = 0.0, holder(run.child, term)
    cut(run.child, term, after(run.child, term))
    return after(run.child, outer) > outer + 1


@inner
def _plain_part(run: Run) -> int:
    """Mostly an input, or a product or ratio of two. The library begins with those."""
    chance, pairs = uniform(run), run.inputs * (run.inputs + 1) // 2
    if chance < 0.5:
        first, count = 1, run.inputs
    elif chance < 0.75:
        first, count = 1 + run.inputs, pairs
    elif chance < 0.87:
        first, count = 1 + run.inputs + pairs, run.inputs**2
    else:
        first, count = 0, run.part_count
    return min(first + below(run, count), run.part_count - 1)


@inner
def _periodogram(run: Run, steps: int) -> tuple[int, int, float, float]:
    """The step, base, height and phase of the highest peak.

    Lanes 0 and 1 hold e^iθ, 2 and 3 the turn of one step, and the next four each base times the
    residual.
    """
    lanes, vectors = np.int64(run.lanes.ctypes.data), (run.rows + LANES - 1) // LANES
    first, peak, chosen = lanes + 4 * WIDTH, 0, 0
    best = across = up = 0.0
    for step in range(1, steps):
        for row in range(LANES * vectors):
            a, b, c, s = run.lanes[0, row], run.lanes[1, row], run.lanes[2, row], run.lanes[3, row]
            run.lanes[0, row], run.lanes[1, row] = a * c - b * s, a * s + b * c
        bases = first, first + WIDTH, first + 2 * WIDTH, first + 3 * WIDTH
        real = four_dots(lanes, bases[0], bases[1], bases[2], bases[3], vectors)
        imaginary = four_dots(lanes + WIDTH, bases[0], bases[1], bases[2], bases[3], vectors)
        for base in range(4):
            height = real[base] ** 2 + imaginary[base] ** 2
            if height > best:
                best, peak, chosen, across, up = height, step, base, imaginary[base], real[base]
    run.work += WORK_PER_DOT * steps * (run.rows + 60) * 14
    return peak, chosen, np.sqrt(best), np.arctan2(up, across)


@move(1.5, SIN, COS)
def wave(run: Run) -> bool:
    """A term b·sin(θ + k·m + φ), with the base b and the k at which the periodogram peaks."""
    child, spare, n = run.child, run.spare, run.rows
    outer = drawn(run, child, False, 0) if uniform(run) < 0.2 else 0
    first_base = below(run, run.inputs)
    for k in range(4):
        part = 0 if k == 0 else 1 + (first_base + k) % run.inputs
        part = _plain_part(run) if k == 3 or k > run.inputs else min(part, run.part_count - 1)
        power = 1e-300
        for row in range(n):
            base = run.adjoints[outer, row] * run.part_values[part, row]
            run.lanes[4 + k, row], power = base * run.tangents[1, row], power + base * base
        for row in range(n):
            run.lanes[4 + k, row] /= np.sqrt(power)
        run.hashes[k], run.stack[k] = part, np.sqrt(power) * run.part_sizes[part]
    clear(spare)
    put(spare, 2, 2, SIN, 1.0)
    fill(np.int64(run.lanes.ctypes.data), 0.0, n)
    while uniform(run) < ANOTHER_ANGLE and after(spare, 0) < 6:
        part = _plain_part(run)
        size, multiple = run.part_sizes[part], spread(run, 0.0)
        if uniform(run) < 0.2 or not PURE_SIZES[0] < size < PURE_SIZES[1]:
            multiple *= 25 * uniform(run) ** 2 / size
        insert(spare, 3, 3, run.parts[part], 1, after(run.parts[part], 0))
        spare[3].value = multiple
        for row in range(n):
            run.lanes[0, row] += multiple * size * run.part_values[part, row]
    part, gap = _plain_part(run), 0.0
    for _ in range(8):
        apart = run.part_values[part, below(run, n)] - run.part_values[part, below(run, n)]
        gap += np.log(abs(apart) + 0.02) / 8
    step = (0.25 + 0.3 * uniform(run)) / np.exp(gap)
    for row in range(n):
        angle, turn = run.lanes[0, row], step * run.part_values[part, row]
        run.lanes[0, row], run.lanes[1, row] = cos(angle), sin(angle)
        run.lanes[2, row], run.lanes[3, row] = cos(turn), sin(turn)
    peak, base, height, phase = _periodogram(run, min(2 * n, MOST_FREQUENCIES))
    if 2 * height**2 < LEAST_PEAK * run.parent_errors[1]:
        return False
    insert(spare, 3, 3, run.parts[part], 1, after(run.parts[part], 0))
    spare[3].value = peak * step / run.part_sizes[part]
    spare[1].value, quarters = 2 * height / run.stack[base], np.rint(phase / (np.pi / 2))
    if abs(phase - quarters * np.pi / 2) > 0.3 or uniform(run) < 0.3:
        put(spare, 3, 3, TERM_GENE, phase)
    else:
        spare[2].function = COS if quarters % 2 else SIN
        spare[1].value *= -1 if quarters % 4 >= 2 else 1
    multiply(spare, 1, run.parts[run.hashes[base]], 1, 1.0)
    insert(child, after(child, outer), child[outer].depth + 1, spare, 1, after(spare, 0))
    return True
