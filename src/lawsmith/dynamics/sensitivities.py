"""Whole systems, proposed by how a fitted simulation would answer to each possible term.

That needs no smoother, so it serves for hidden states and coarse rows, and a term may stand in
several equations at once.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lawsmith.dynamics.candidates import FLOW, Candidate, Filling, Piece
from lawsmith.dynamics.names import typical
from lawsmith.dynamics.shooting import Shot
from lawsmith.dynamics.subsets import Subsets
from lawsmith.expression.formula import (
    UNITY,
    Formula,
    name,
    negated,
    number,
    quotient,
    total,
    values,
)
from lawsmith.fitting.least_squares import tangent_basis
from lawsmith.models.model import Model

CONSTANT_COST, LIKELIEST = 2.5, 10  # The first is in nats.
PROBE = 1e3  # A constant of 0 is nudged by 1e-8, so a term then changes its rate by 1e-5.


class Flow(NamedTuple):
    """A term with one constant, and how many times it stands in each unknown part."""

    term: Formula
    multiples: Mapping[str, int]
    cost: float
    key: tuple


def with_flows(
    present: Candidate, flows: Iterable[tuple[Flow, float]], holes: Iterable[str]
) -> Candidate:
    """With nothing else in these holes."""
    fillings: dict[str, Filling] = dict.fromkeys(holes, ())
    for k, (flow, size) in enumerate(flows):
        size *= 1 + 1e-9 * k  # Or equal numbers would be one constant.
        for hole, multiple in flow.multiples.items():
            factors = flow.term.parts if flow.term.kind == "product" else (flow.term,)
            times = [number(abs(multiple))] * (abs(multiple) > 1)
            parts = [*times, number(abs(float(size))), *(f for f in factors if f != UNITY)]
            parts[0] = negated(parts[0]) if size * multiple < 0 else parts[0]
            fillings[hole] += (Piece(quotient(parts), flow.cost, (FLOW, *flow.key)),)
    return present._replace(fillings=present.fillings | fillings)


def by_sensitivities(
    present: Candidate, shot: Shot, form: Model, flows: Sequence[Flow], rows: float, is_signed: bool
) -> Iterator[Candidate]:
    """The likeliest sums of the flows, if so many `rows` count. Signed ones may be negative."""
    series, holes = (
        shot.windows.series,
        [*dict.fromkeys(h for flow in flows for h in flow.multiples)],
    )
    columns = dict(zip(series.names.symbols, series.table(shot.path).T, strict=True))
    columns |= typical(present.constants)
    sums = {hole: total(p.formula for p in own) for hole, own in present.fillings.items()}
    probes = [*dict.fromkeys([*sums.items(), *((h, f.term) for f in flows for h in f.multiples)])]

    def size(formula: Formula) -> float:
        return float(np.mean(np.nan_to_num(np.abs(values(formula, columns, len(series.times))))))

    least = np.abs(shot.path).mean(axis=0)[-len(form.outputs) :] / np.ptp(series.times)
    rates = {h: size(own) + least[form.holes[h].output] for h, own in sums.items()}
    scales = np.nan_to_num([PROBE * rates[h] / size(term) for h, term in probes], posinf=0)
    parts = {hole: [own] for hole, own in sums.items()}
    for k, (hole, term) in enumerate(probes):
        parts[hole].append(quotient([name(f"probe {k}"), number(float(scales[k])), term]))
    constants = {f"probe {k}": 0.0 for k in range(len(probes))} | present.constants
    outputs = [
        rate.substituted({h: total(own) for h, own in parts.items()}) for rate in form.outputs
    ]
    if (probed := Shot(outputs, constants, shot.windows, shot.path, 0)).nats == np.inf:
        return
    slopes, misses = probed.linearised()
    answers = slopes[: len(probes)] / np.where(scales > 0, scales, np.inf)[:, None]
    of = dict(zip(probes, answers, strict=True))
    table = np.array([sum(m * of[h, f.term] for h, m in f.multiples.items()) for f in flows])
    table = np.vstack([misses + sum(of[hole, sums[hole]] for hole in holes), table])
    if len(own := slopes[len(probes) :]):
        basis = tangent_basis(own)
        table = table - table @ basis.T @ basis
    costs, kinds = np.array([flow.cost + CONSTANT_COST for flow in flows]), np.arange(len(flows))
    found = Subsets(table[1:], table[0], costs, kinds, rows, kinds < 0, is_signed).best()
    count = 0
    for chosen, _ in sorted(found, key=lambda each: each[1]):
        design = table[1:][list(chosen)]
        norms = np.linalg.norm(design, axis=1)
        sizes = np.linalg.lstsq(design.T / norms, table[0])[0] / norms
        if (is_signed or (sizes > 0).all()) and (count := count + 1) <= LIKELIEST:
            yield with_flows(
                present, zip((flows[k] for k in chosen), sizes.tolist(), strict=True), holes
            )
