"""Choose among the proposed rates by simulating, one equation at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from lawsmith.dynamics.candidates import FLOW, Candidate, Filling, Piece, is_step
from lawsmith.dynamics.field import first_order
from lawsmith.dynamics.hidden import CANNOT, first_values
from lawsmith.dynamics.names import by_run, typical
from lawsmith.dynamics.proposals import Part
from lawsmith.dynamics.pruning import pruned, without_weakest
from lawsmith.dynamics.ranking import FEWEST_INDEPENDENT, Entry, Ranking
from lawsmith.dynamics.reactions import may_react, reactions
from lawsmith.dynamics.refinement import (
    SHORTEST_WINDOW,
    first_windows,
    is_exact,
    lengthened,
    on_more_rows,
    reweighted,
    stays_bounded,
    with_finer_steps,
)
from lawsmith.dynamics.sensitivities import with_flows
from lawsmith.dynamics.series import Series
from lawsmith.dynamics.shooting import Shot
from lawsmith.dynamics.smoothing import Smooth, smoothed
from lawsmith.dynamics.verdict import patterns
from lawsmith.expression.formula import name, number
from lawsmith.fitting.objective import as_given
from lawsmith.models.curve import Curve
from lawsmith.models.model import Model
from lawsmith.models.starts import fit_form
from lawsmith.search.searcher import Searcher

PASSES, TRIED, TRIED_TOGETHER, FINALISTS = 3, 26, 6, 6
LONG_SUM = 19.0  # Nats of structure.
STEPS_LOSS = 0.1  # Of a state's variance. A network that leaves more of every one is given up.
SEARCH_EFFORT = 0.06  # For each part that leaves a pattern.


class SystemSearch(Ranking):
    def __init__(self, series: Series, form: Model, searcher: Searcher) -> None:
        windows, self.smooth = first_windows(series)
        # A smoother may take a small population below 0, from where it would grow downwards.
        guess, least = self.smooth.path.copy(), np.nanmin(series.values, axis=0)
        guess[:, : len(least)] = np.fmax(guess[:, : len(least)], np.where(least > 0, least, np.nan))
        super().__init__(form, windows, guess if series.is_short else self.smooth.path, searcher)
        self._lists: dict[str, list[Filling]] = {hole: [] for hole in form.holes}
        self._reactions = reactions(series, form) if may_react(series, form) else []
        self.best = self._first(self._by_slopes())

    def run(self, more: Series | None, earlier: Iterable[Candidate] = ()) -> list[Entry]:
        """The finalists, the best first. With `more` rows, they are judged on those."""
        if self._challenge(own._replace(amounts=self.best.candidate.amounts) for own in earlier):
            self._rescale()
        for turn in range(PASSES) if self.form.holes else ():
            before = self.best.candidate.key
            if not (turn or is_exact(self.best.shot) or self._is_spent):
                self._prune_from_all()
                if self._reactions:
                    self._from_every_step()
            self._sweep()
            self._react()
            if not turn or not is_exact(self.best.shot):
                self._improve_windows(lengthens=turn > 0 or not self._patterned().any())
            if self._is_spent or (is_exact(self.best.shot) and turn):
                break
            if turn and before == self.best.candidate.key and not self._patterned().any():
                break
            self._propose(turn)
        self._keep_to_bounded()
        self._improve_windows(lengthens=True, is_final=not more)
        if more:
            self._move_to(on_more_rows(self.best.shot, more))
        else:
            self._react()
        self._settle_for_close()
        while self._challenge(self._straightened(), np.inf):
            self._rescale()
        self._drop_terms()
        self._keep_to_bounded()
        for entry in [self.best] if self._is_spent else self.entries.ranked(FINALISTS):
            self._simplify(entry)
        return [self.best, *(e for e in self.entries.ranked(3 * FINALISTS) if e is not self.best)]

    def _by_slopes(self) -> Candidate:
        """The form's constants from the smooth path's derivative, with a number in each hole."""
        names, values = self.windows.series.names, dict(self.form.starts)
        table = self.windows.series.table(self.smooth.path)
        rng = np.random.default_rng(self.searcher.seed)
        values |= first_values(self.windows.series, self.form)
        rates = first_order(self.form.outputs, names)[-len(names.states) :]
        for rate, target in zip(rates, self.smooth.rates.T, strict=True):
            words = sorted(rate.names - set(names.symbols))
            if rate.kind != "name" and words:
                rows, first = (
                    as_given(table, target, np.ones(len(target))),
                    dict.fromkeys(words, 1.0),
                )
                given = {word: values[word] for word in words if word in values}
                curve = Curve.of(rate, first | given, names.symbols, rows, self.form.bounds)
                values |= fit_form(curve, given, self.budget, rng).constants
        fillings: dict[str, Filling] = {
            hole: (Piece(number(values[hole]), 1.5, ((), ())),) if hole in values else ()
            for hole in self.form.holes
        }
        constants = {p.name: typical(values).get(p.name, p.first) for p in self.form.parameters}
        varying = [p.name for p in self.form.parameters if p.varies]
        constants = by_run(constants, varying, self.windows.series.run_count)
        amounts = {
            hole: names.symbols[k]
            for hole, (k, _) in self.form.holes.items()
            if self.form.outputs[k] == name(hole) and self.windows.series.amounts[k]
        }
        return Candidate(
            fillings, {key: values.get(key, own) for key, own in constants.items()}, amounts
        )

    def _first(self, plain: Candidate) -> Entry:
        likeliest = plain
        for hole in self.form.holes:
            part = Part(hole, self.form, likeliest, self.windows, self.smooth)
            self._lists[hole] = part.by_integrals(self.searcher.limits.functions)
            likeliest = likeliest.with_filling(hole, self._lists[hole][0])
        for turn in range(4):
            entries = [self._fitted(likeliest, 25), self._fitted(plain, 25)]
            for size in range(1, 5) if self.form.holes else ():
                fillings = {
                    hole: next(f for f in own if len(f) <= size)
                    for hole, own in self._lists.items()
                }
                entries.append(self._fitted(plain._replace(fillings=fillings)))
            if entries[0].shot.nats < np.inf:
                break
            length = max(self.windows.length / 2, SHORTEST_WINDOW * self.windows.series.names.order)
            length = self.windows.length if self.windows.series.is_short and turn < 2 else length
            # It may be stiff, or stray too far in a window.
            self.windows = self.windows.changed(length=length, step=self.windows.step / 2.5)
        if not (sound := [entry for entry in entries if entry.shot.nats < np.inf]):
            raise ValueError(CANNOT)
        self.best = min(sound, key=lambda entry: entry.shot.nats)
        self._rescale()
        bounded = [entry for entry in sound if stays_bounded(entry.shot)]
        self._bounded = min(bounded, key=self.length).candidate if bounded else None
        return min(sound, key=self.length)

    def _sweep(self) -> None:
        tried = {entry.candidate.key for entry in self.entries}

        def fresh(changes: Iterable[dict[str, Filling]]) -> Iterator[Candidate]:
            for change in changes:
                own = self.best.candidate._replace(fillings=self.best.candidate.fillings | change)
                if own.key not in tried:
                    tried.add(own.key)
                    yield own

        # One wrong equation can hide the merit of another, so first they change together.
        ranks = islice(zip(*self._lists.values(), strict=False), TRIED_TOGETHER)
        rounds = [[dict(zip(self._lists, own, strict=True)) for own in ranks]]
        alone = [[{hole: own} for own in lists[:TRIED]] for hole, lists in self._lists.items()]
        for changes in rounds + 2 * alone:
            if not self._is_spent and self._challenge(fresh(changes)):
                self._rescale()
        self._drop_terms()

    def _prune_from_all(self) -> None:
        if self.windows.series.names.is_map or any(own.varies for own in self.form.parameters):
            return
        are_amounts = 1 < len(self.best.candidate.amounts) == len(self.form.holes)
        for per_head in (True, False) if are_amounts else (False,):
            own = self.form, self.best.candidate, self.windows, self._taken, per_head
            if found := pruned(*own):
                self._adopt(*found)

    def _react(self) -> None:
        """First-order steps would be crowded out among all the reactions."""
        steps = [flow for flow in self._reactions if is_step((FLOW, *flow.key))]
        for flows in (steps, self._reactions) if steps else ():
            self._follow_sensitivities(flows, is_signed=False)

    def _from_every_step(self) -> None:
        """Each species into each other, less the steps that the rows do not need. It takes no
        smoother, which a step that is faster than the rows would mislead.
        """
        series = self.windows.series
        steps = [flow for flow in self._reactions if [*map(len, flow.key)] == [1, 1]]
        pace = 1 / series.span
        named = with_flows(self.best.candidate, [(f, pace) for f in steps], self.form.holes).named(
            self._taken
        )
        weights = np.ones(series.values.shape) if series.sigmas is None else 1 / series.sigmas
        step, guess = float(np.median(series.gaps)) / 2, series.filled()
        windows = self.windows.changed(weights, len(series.times), step, is_stiff=True)
        shot = Shot(named.rates(self.form), named.constants, windows, guess, 40, keeps_signs=True)
        if shot.nats == np.inf or shot.losses.min() > STEPS_LOSS:
            return
        while len(kept := without_weakest(shot)) < len(shot.values) and kept:
            named = named.only_with(kept)
            shot = Shot(named.rates(self.form), kept, windows, shot.path, 20, keeps_signs=True)
        if patterns(shot).any():  # Its windows would only be slow.
            self._challenge([named.at(shot.constants, self.form)])
        else:
            self._adopt(named.at(shot.constants, self.form), shot)

    def _straightened(self) -> Iterator[Candidate]:
        """With a plain term in the place of one that hardly bends along the path."""
        best, series = self.best.candidate, self.windows.series
        table = series.table(self.best.shot.path).T
        for hole, own in best.fillings.items():
            part = Part(hole, self.form, best, self.windows, self.smooth)
            for k, piece in enumerate(own):
                if plain := part.straightened(piece, table):
                    yield best.with_filling(hole, (*own[:k], plain, *own[k + 1 :]))

    def _propose(self, turn: int) -> None:
        """Again, now that the other equations are known; by search where a pattern is left."""
        series, shot, patterned = self.windows.series, self.best.shot, self._patterned()
        smooth: Smooth = self.smooth
        if not (
            patterned.any() or is_exact(shot)
        ):  # Then the simulated path is the better smoother.
            smooth = smoothed(series, self.windows.row_weights, shot.path[:, : len(patterned)])
        # A long sum of listed terms often stands for one term that is not listed.
        sizes = {h: sum(p.cost for p in own) for h, own in self.best.candidate.fillings.items()}
        wanted = [
            hole
            for hole, (state, _) in self.form.holes.items()
            if patterned[state] or (sizes[hole] > LONG_SUM and not turn)
        ]
        for hole, (state, _) in self.form.holes.items():
            part = Part(hole, self.form, self.best.candidate, self.windows, smooth)
            share = max(self._shares[state], 2 * FEWEST_INDEPENDENT / self.windows.counts[state])
            self._lists[hole] = part.by_integrals(self.searcher.limits.functions, share)
            if hole in wanted and not self._is_spent:
                share = SEARCH_EFFORT * (1 + turn) * min(1, 3 / len(wanted))
                found = part.by_search(
                    replace(
                        self.searcher.part(share),
                        seed=self.searcher.seed + turn,
                        deadline=self.searcher.deadline,
                    )
                )
                self._lists[hole] = [*found, *self._lists[hole][: max(TRIED - len(found), 0)]]

    def _improve_windows(self, lengthens: bool, is_final: bool = False) -> None:
        """Finer steps, truer weights and longer windows, as the best system allows."""
        shot = with_finer_steps(self.best.shot)
        if not self._patterned().any():
            shot = reweighted(shot)[0]
        self._move_to(lengthened(shot, self._digits, is_final) if lengthens else shot)

    def _simplify(self, entry: Entry) -> None:
        """Share terms between equations, for as long as that shortens the description."""
        while entry.shot.nats < np.inf and not self.budget.is_late:
            shared = map(self._fitted, islice(entry.candidate.with_one_shared(), TRIED))
            if not (
                shorter := next((e for e in shared if self.length(e) < self.length(entry)), None)
            ):
                break
            entry = shorter
        if self.length(entry) < self.length(self.best) and stays_bounded(entry.shot):
            self.best = entry
