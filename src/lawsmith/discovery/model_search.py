"""Fill the unknown parts of a model that has groups, or a form around them.

Searches of working tables only propose. Each proposal is fitted within the whole model, under the
noise that the best one shows, and joins one leaderboard.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from lawsmith.discovery.candidates import Candidate, Fill, best_sharing, pruned, shortest
from lawsmith.discovery.level_effects import level_constants, with_level_effects
from lawsmith.discovery.noise_choice import likeliest
from lawsmith.discovery.proposals import proposals
from lawsmith.discovery.working_tables import asked_of, filled, refilled, scaling, stand_ins
from lawsmith.expression.formula import name
from lawsmith.expression.parse import read
from lawsmith.fitting.artefacts import has_artefact
from lawsmith.fitting.constraints import ANY_SHAPE
from lawsmith.fitting.data import Data
from lawsmith.fitting.leaderboard import Leaderboard
from lawsmith.fitting.least_squares import Fit
from lawsmith.fitting.objective import Objective
from lawsmith.fitting.patterns import find_pattern
from lawsmith.fitting.score import TERM_COST
from lawsmith.grouping import members
from lawsmith.inference.likelihood import Likelihood
from lawsmith.models.curve import Curve
from lawsmith.models.group_starts import each_group, group_starts, with_tame
from lawsmith.models.grouped import GroupCurve
from lawsmith.models.model import Model
from lawsmith.models.shaping import Shape
from lawsmith.search import tuning
from lawsmith.search.engine import Keeper
from lawsmith.search.problem import Result
from lawsmith.search.searcher import Searcher
from lawsmith.search.state import Proposal, State, Turn

# Of the effort. Each search of the whole table has better constants around the part.
SHARES, GROUP_SHARE = (0.03, 0.12, 0.25, 0.6), 0.25
LEAST_GROUP_TURNS, MOST_GROUP_TURNS = 3, 5
SEARCHED_ROWS = 7  # A smaller group is not searched alone.
TRIES, FINALISTS, FINALIST_LAG, REWEIGHED = 16, 10, 15.0, 16
MOST_CONSTANTS = 6  # And one for each column. What groups share takes long to decide for more.
STIFF_FORMS = 4  # The plainest leaders, which show a bad row that the best has bent to.
ASIDE = 1e-3  # The weight of a bad row, while forms are compared.


class ModelSearch:
    def __init__(
        self, model: Model, start: Curve, likelihood: Likelihood, shape: Shape, searcher: Searcher
    ) -> None:
        """In `start`, each unknown part is a constant of its name."""
        self.model, self.likelihood, self.shape, self.searcher = model, likelihood, shape, searcher
        self.data, self.board = likelihood.data, Leaderboard[Candidate]()
        self._rng, self._rows = np.random.default_rng(searcher.seed), start.objective
        self._is_target = is_plain(model, likelihood)
        self._looks, self._finished = Counter[str](), set[str]()
        self._allowed: dict[Candidate, bool] = {}
        self._found: dict[str, Candidate] = {}  # The best with each part filled.
        # The closest fit so far, which may hold stand-ins. The working tables come from it.
        self.now = Candidate(start, {hole: Fill(name(hole)) for hole in model.holes})
        for hole in () if model.is_open else model.holes:
            self.now = shortest([self.now, *stand_ins(hole, self.now, model)])
        if model.is_open:
            word = next(w for w in ("level", "level_", "level__") if w not in self.data.symbols)
            self._consider(
                Turn(
                    0,
                    (Proposal(word, {word: float(np.mean(start.objective.target()))}, TERM_COST),),
                )
            )
        for part, hole in enumerate(() if model.is_open else model.holes):
            if self._has_levels(hole):
                self._consider(
                    Turn(part, (Proposal("level", {"level": start.constants[hole]}, TERM_COST),))
                )
        self._reweigh()

    @property
    def best(self) -> Candidate | None:
        return self.board.best(self.allows, _has_pattern) or next(iter(self.board.ranked()), None)

    def run(self, state: State, keep: Keeper, first: Result | None = None) -> State:
        """It weighs what the state and any `first` search hold, and then searches on."""
        if first:
            table, limits = self.data.numeric(), self.searcher.limits
            self._consider(
                Turn(0, proposals(first, table, limits, self._taken(), False, table.pooled()))
            )
        for turn in state.turns:
            self._consider(turn)
        limits, holes = self.searcher.limits, list(self.model.holes)
        limits = limits if self.model.is_open else replace(limits, constraints=ANY_SHAPE)
        seed = (state.seed + len(state.turns)) % 2**32
        searcher, taken = replace(self.searcher, limits=limits, seed=seed), self._taken()
        for hole, table, share in self._tables() if searcher.effort else ():
            if not (table := _of_numbers(table, self.data)).names:
                continue
            result = searcher.part(share / len(holes)).unseen(table)
            is_scaled = bool(scaling(hole, self.now, self.model))
            turn = Turn(
                holes.index(hole),
                proposals(result, table, limits, taken, is_scaled, self.data),
            )
            keep(state := replace(state, turns=(*state.turns, turn)))
            self._consider(turn)
            if (best := self.best) and (searcher.is_late or best.curve.is_exact):
                break
        return state

    def allows(self, candidate: Candidate) -> bool:
        """Whether it has the required shape, and no artefact."""
        if candidate not in self._allowed:
            curve, has_groups = candidate.curve, isinstance(candidate.curve, GroupCurve)
            # A part that few rows of one group feel is felt by as many in each of the others.
            fits = (Fit(own.program, own.objective, 0) for own in curve.each() if curve.used)
            spikes = not (has_groups or level_constants(curve.form, self.data))
            self._allowed[candidate] = not (
                self.shape.broken(curve) or any(has_artefact(f, spikes) for f in fits)
            )
        return self._allowed[candidate]

    def _tables(self) -> Iterator[tuple[str, Data, float]]:
        """What to search next, given how the leaderboard stands."""
        data, waiting = self.data, list[int]()
        if data.groups:
            own = members(data.groups.codes, data.group_count)
            large = (k for k, rows in enumerate(own) if len(rows) >= SEARCHED_ROWS)
            waiting = [
                k for k in large if len(np.unique(data.X[own[k]], axis=0)) > SEARCHED_ROWS - 3
            ]
        for turn in range(MOST_GROUP_TURNS if data.groups else len(SHARES)):
            before, worst = self.best, None
            if waiting and turn != 1:  # The group that is fitted worst has the most to show.
                misses = self.likelihood.objective.misses(self.now.values)
                worst = max(waiting, key=lambda k: float(np.sum(misses[own[k]] ** 2)))
                waiting.remove(worst)
            for hole in self.model.holes:
                if worst is not None and len((one := self._asked(hole).of_group(worst)).y) > 2:
                    yield hole, one, GROUP_SHARE
                if not data.groups and self._has_levels(hole):
                    yield from (
                        (hole, own, GROUP_SHARE) for own in self._without_levels(hole, turn)
                    )
                elif not data.groups:
                    yield hole, self._asked(hole), SHARES[turn]
                elif turn == 0:
                    yield hole, self._asked(hole).pooled(), SHARES[1] if waiting else GROUP_SHARE
                elif turn % 2:
                    yield (
                        hole,
                        asked_of(hole, self.now, self.model, data, True).pooled(),
                        GROUP_SHARE,
                    )
            is_due = turn + 1 >= (LEAST_GROUP_TURNS if data.groups else 2)
            best = self.best
            if is_due and best and before and best.key == before.key and not _has_pattern(best):
                return

    def _has_levels(self, hole: str) -> bool:
        inputs = set(self.model.holes[hole].inputs)
        return any(inputs.intersection(own) for own in self.data.categories.values())

    def _without_levels(self, hole: str, turn: int) -> Iterator[Data]:
        """All rows as the first levels would have them; and at first, the commonest levels'."""
        data = self.data
        yield asked_of(hole, self.now, self.model, data, True)
        levels = data.X[:, [j for own in data.categories.values() for j in own]]
        kinds = np.unique(levels, axis=0, return_inverse=True)[1].ravel()
        own = np.flatnonzero(kinds == np.bincount(kinds).argmax())
        if (
            not turn
            and len(own) >= SEARCHED_ROWS
            and len((table := self._asked(hole)).y) == len(kinds)
        ):
            yield table.take(own)

    def _asked(self, hole: str) -> Data:
        if self._is_target and not self.data.input_sigmas:
            return self.data
        return asked_of(hole, self.now, self.model, self.data)

    def _taken(self) -> set[str]:
        return {*self.data.symbols, *self.model.constants}

    def _consider(self, turn: Turn) -> None:
        hole, trials = list(self.model.holes)[turn.part], list[Candidate]()
        most = MOST_CONSTANTS + len(self.data.names) if self.data.groups else math.inf
        powers = scaling(hole, self.now, self.model)
        for own in turn.proposals:
            self._looks[key := hole + own.text] += 1
            if trials[2:] and self.searcher.is_late:
                break
            if len(own.constants) <= most and (
                self._looks[key] <= 2 or self.model.holes.keys() - {hole}
            ):
                trials.append(self._fitted(hole, own, powers))
        if trials and (best := shortest(trials)).length < math.inf:
            self._found[hole], self.now = best, shortest([self.now, best])
        if len(self._found) == len(self.model.holes) > 1:
            fills = {word: each.fills[word] for word, each in self._found.items()}
            constants = {
                word: value
                for part, each in self._found.items()
                for word, value in _values(each).items()
                if word in fills[part].formula.names
            }
            trials.append(refilled(self.now, self.model, fills, constants))
        self.board.add(*(own for own in trials if not own.curve.form.names & {*self.model.holes}))
        self._finish()
        if self._reweigh():
            self._finish()

    def _fitted(self, hole: str, own: Proposal, powers: dict[str, int]) -> Candidate:
        now, model = self.now, self.model
        others = [each.fills for each in (now, *self._found.values())]
        taken = {
            w for f in others for h, fill in f.items() if h != hole for w in fill.formula.names
        }
        words = _unused(own.constants, taken | self._taken())
        formula = read(own.text, [*self.data.symbols, *words])
        formula = formula.substituted({old: name(new) for old, new in words.items()})
        fills = {**now.fills, hole: Fill(formula, own.structure)}
        constants = {words[word]: value for word, value in own.constants.items()}
        moved = {word: _values(now)[word] * own.scale**power for word, power in powers.items()}
        trials = (
            []
            if model.is_open and now.curve.by_group
            else [refilled(now, model, fills, constants | moved)]
        )
        if isinstance(now.curve, GroupCurve) and (constants or not trials):
            trials += (
                Candidate(curve, fills) for curve in self._in_groups(fills, constants, moved)
            )
        best = shortest(trials)
        return with_level_effects(best, hole, model, self.data) if self._has_levels(hole) else best

    def _in_groups(
        self, fills: dict[str, Fill], constants: dict[str, float], moved: dict[str, Any]
    ) -> Iterator[Curve]:
        """With each group's own values for the new constants."""
        form, count, now = filled(self.model, fills), self.data.group_count, self.now.curve
        typical = now.constants | {word: float(np.median(own)) for word, own in moved.items()}
        first = {word: value for word, value in (typical | constants).items() if word in form.names}
        curve = Curve.of(form, first, now.symbols, self._rows, self.model.bounds)
        seed, groups = np.array([list(first.values())]), each_group(self._rows, count)
        table = group_starts(curve, groups, seed, TRIES, self._rng) if first else {}
        differing = {*constants, *(word for word in now.by_group if word in first)}
        for each in with_tame(table):
            yield GroupCurve.starting(curve, each, differing, count).fitted()

    def _finish(self) -> None:
        """Prune the leaders and decide what they share, which is too slow to do for every form."""
        given, ranked = self.model.constants, self.board.ranked()
        for each in sorted(ranked, key=_at_best)[:FINALISTS]:
            is_close = _at_best(each) < ranked[0].length + FINALIST_LAG
            is_late = self.searcher.is_late and each is not ranked[0]
            if (
                is_close
                and not is_late
                and (mark := f"{each.key} {each.length}") not in self._finished
            ):
                shared = best_sharing(each, [w for w in each.curve.constants if w not in given])
                better = pruned(shared, [*given, *level_constants(shared.curve.form, self.data)])
                self._finished.update([mark, *(f"{o.key} {o.length}" for o in (shared, better))])
                self.board.add(shared, better)
        if best := self.best:
            is_whole = all(
                best.curve.form.names >= fill.formula.names for fill in best.fills.values()
            )
            if self.model.is_open:
                self.now = replace(
                    best, fills={h: Fill(best.curve.form, best.structure) for h in best.fills}
                )
            elif is_whole:
                self.now = shortest([best, self.now])

    def _reweigh(self) -> bool:
        """Whether the leading forms show other noise to be likelier, or other rows to be bad."""
        now = self.now
        if not now.curve.used or now.curve.is_exact or self.searcher.is_late:
            return False
        leaders = (each for each in self.board.ranked(REWEIGHED) if each.curve.used)
        stiff = sorted(leaders, key=lambda each: each.size)[:STIFF_FORMS]
        fit, likelihood = likeliest([now, *stiff], self.likelihood)
        rows = fit.objective.under(fit.objective.family).with_columns(
            len(now.curve.symbols), np.zeros((0, now.rows))
        )
        rows = (
            rows if fit.kept is None else rows.weighted(rows.weights * np.where(fit.kept, 1, ASIDE))
        )
        is_same = rows.family is self._rows.family and np.allclose(
            rows.weights, self._rows.weights, 0.2, 0
        )
        if not is_same:
            self.likelihood = likelihood
            self._move_to(rows)
        return not is_same

    def _move_to(self, rows: Objective) -> None:
        def moved(each: Candidate) -> Candidate:
            return each.with_curve(each.curve.on(rows).afresh().fitted())

        kept = [*filter(None, [self.best]), *sorted(self.board, key=_at_best)[:REWEIGHED]]
        kept += [each for each in self.board if not each.curve.used]
        self._rows, self._looks, self._finished, self._allowed = rows, Counter(), set(), {}
        self.board, self.now = Leaderboard(map(moved, kept)), moved(self.now)


def is_plain(model: Model, likelihood: Likelihood) -> bool:
    """Whether it is one ? for the target itself, of all the columns."""
    has_all = all(len(own.inputs) == len(likelihood.data.names) for own in model.holes.values())
    return model.is_open and has_all and likelihood.left.kind == "name"


def _of_numbers(table: Data, data: Data) -> Data:
    """A working table without the levels."""
    levels = {
        word
        for name, symbol in zip(data.names, data.symbols, strict=False)
        if name in data.levels
        for word in (name, symbol)
    }
    own = [j for j, word in enumerate(table.names) if word not in levels]
    if len(own) == len(table.names):
        return table
    return replace(table, X=table.X[:, own], names=[table.names[j] for j in own], levels={})


def _values(candidate: Candidate) -> dict[str, Any]:
    return candidate.curve.constants | candidate.curve.by_group


def _unused(words: dict[str, float], taken: set[str]) -> dict[str, str]:
    """A name for each that is not taken."""
    found: dict[str, str] = {}
    for word in words:
        used, numbered = (
            {*taken, *words, *found.values()},
            (f"{word.rstrip('0123456789')}{k}" for k in count(1)),
        )
        found[word] = next(new for new in numbered if new not in used) if word in taken else word
    return found


def _at_best(candidate: Candidate) -> float:
    """Its length, if its constants could be shared at no loss."""
    curve = candidate.curve
    return candidate.length - (curve.differing_cost if isinstance(curve, GroupCurve) else 0.0)


def _has_pattern(candidate: Candidate) -> bool:
    return bool(find_pattern(candidate.curve.program, candidate.objective, tuning.SLIGHT_ALARMS))
