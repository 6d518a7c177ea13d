"""The parts that the score test scans: monomials, and then functions, which keep changing."""

import numpy as np

from lawsmith.compiling import allocating
from lawsmith.search.population.canonical import key_of, size_of, tidy, write_program
from lawsmith.search.population.evaluation import predict
from lawsmith.search.population.genes import after, below, clear, copy
from lawsmith.search.population.layout import PART_GENES, PARTS, Run
from lawsmith.search.population.parts import random_monomial, random_part

MONOMIAL_DRAWS, SHORT_DRAWS = 500, 300
FIRST_FUNCTIONS, FIRST_DRAWS, LATER_DRAWS = 300, 48, 4  # The draws are for each parent.


@allocating
def _file(run: Run, place: int) -> None:
    """The spare genome's one term enters, unless it is there already or is not finite."""
    spare = run.spare
    if not tidy(run, spare) or after(spare, 1) < after(spare, 0) or after(spare, 0) > PART_GENES:
        return
    key = key_of(run, spare)
    for part in range(run.part_count):
        if run.part_keys[part] == key:
            return
    spare[1].value = run.scales[run.inputs]
    write_program(run, spare)
    predict(run, spare, False)
    spare[1].value, total = 1.0, 0.0
    for row in range(run.rows):
        total += run.predicted[row] ** 2
    size = np.sqrt(total / run.rows)
    if 1e-150 < size < 1e150:
        copy(run.parts[place], spare)
        for row in range(run.rows):
            value = run.predicted[row] / size
            run.part_values[place, row] = value if abs(value) > 1e-30 else 0.0  # No subnormals.
        run.part_sizes[place], run.part_keys[place] = size, key
        run.part_costs[place] = size_of(run, spare) / 2 - 2
        run.part_count = max(run.part_count, place + 1)


@allocating
def stock(run: Run) -> None:
    """With 1, the inputs, their products and their ratios; then with random monomials."""
    count = run.inputs
    for k in range(-1, MONOMIAL_DRAWS):
        clear(run.spare)
        exponents, first, second = run.spare[1].exponents, k // count % (count + 1), k % count
        if k >= 2 * count * (count + 1):
            for _ in range(1 + (k > SHORT_DRAWS and count > 2)):
                random_monomial(run, run.spare, 1)
        elif k >= 0:
            exponents[second] += 1 if k < count * (count + 1) else -1
            exponents[first - 1] += first > 0
        _file(run, run.part_count)
    run.monomial_count = run.part_count


@allocating
def restock(run: Run) -> None:
    """With random functions, some of them of what the members hold."""
    is_short = run.part_count < run.monomial_count + FIRST_FUNCTIONS
    for _ in range(FIRST_DRAWS if is_short else LATER_DRAWS):
        random_part(run)
        if after(run.spare, 0) > 2:
            other = run.monomial_count + below(run, PARTS - run.monomial_count)
            _file(run, run.part_count if run.part_count < PARTS else other)
