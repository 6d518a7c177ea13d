"""What a search for a system keeps, to go on from: the terms of its leaders."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

from lawsmith.dynamics.candidates import FLOW, Candidate, Piece
from lawsmith.dynamics.series import Series
from lawsmith.expression.formula import number
from lawsmith.expression.parse import read
from lawsmith.expression.text import full_text, portable_text
from lawsmith.models.model import Model
from lawsmith.search.searcher import Searcher
from lawsmith.search.state import Proposal, State, StateError, Turn

KEPT = 8


def state_for(series: Series, model: Model, searcher: Searcher, state: State | None) -> State:
    """A fresh state, or the given one if it is of this problem."""
    rows = b"".join(
        own.tobytes() for own in (series.times, series.values, series.inputs, series.runs)
    )
    asked = series.names, series.noise, [*map(full_text, model.outputs)], model.parameters
    subject = f"{zlib.crc32(rows):x} {zlib.crc32(str(asked).encode()):x} {searcher.limits}"
    if state and state.subject != subject:
        raise StateError(
            "The earlier search had other rows or options, so it cannot go on. Start afresh."
        )
    return state or State(subject, searcher.seed)


def with_candidates(state: State, candidates: Sequence[Candidate]) -> State:
    """Each takes a turn for each unknown part. A proposal's `scale` numbers its flow, or is −1."""
    turns = []
    for own in candidates[:KEPT]:
        keys = [piece.key for filling in own.fillings.values() for piece in filling]
        for part, filling in enumerate(own.fillings.values()):
            pieces = (
                Proposal(
                    portable_text(p.formula),
                    own.constants,
                    p.cost,
                    keys.index(p.key) if p.key[0] == FLOW else -1,
                )
                for p in filling
            )
            turns.append(Turn(part, tuple(pieces)))
    return replace(state, turns=(*state.turns, *turns))


def candidates_in(state: State, model: Model) -> list[Candidate]:
    def piece(own: Proposal) -> Piece:
        formula = read(own.text)
        bare = formula.mapped(lambda node: number(2) if type(node.value) is float else None)
        key = (FLOW, own.scale) if own.scale >= 0 else (full_text(bare).lstrip("-"),)
        return Piece(formula, own.structure, key)

    count, found = len(model.holes), []
    for first in range(0, len(state.turns), count or 1):
        turns = state.turns[first : first + count]
        if proposals := [own for turn in turns for own in turn.proposals]:
            fillings = (tuple(map(piece, turn.proposals)) for turn in turns)
            found.append(
                Candidate(dict(zip(model.holes, fillings, strict=True)), proposals[0].constants)
            )
    return found
