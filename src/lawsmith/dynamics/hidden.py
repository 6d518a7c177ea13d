"""Systems with states that no column holds, of which only a simulation can judge anything."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lawsmith.arrays import Matrix
from lawsmith.dynamics.candidates import Candidate
from lawsmith.dynamics.draws import best_of_draws
from lawsmith.dynamics.forms import with_fitted_starts
from lawsmith.dynamics.names import Names, by_run, in_run, word_and_run
from lawsmith.dynamics.ranking import Entry, Ranking
from lawsmith.dynamics.reactions import monomial
from lawsmith.dynamics.refinement import first_windows, reweighted, with_finer_steps
from lawsmith.dynamics.sensitivities import Flow, with_flows
from lawsmith.dynamics.series import Series
from lawsmith.dynamics.terms import BEND_COST, polynomial_terms
from lawsmith.expression.formula import UNITY, Formula, call, name, number, quotient, total
from lawsmith.models.model import Hole, Model, parameters_of
from lawsmith.search.searcher import Searcher

STIFF_ROWS, STEPS_PER_ROW = 300, 2  # On more rows, a drawn system that is stiff is given up.
MOTIF_SHARE, FOLLOWED, MOST_FILLINGS = 0.25, 3, 12
FURTHER_DRAWS, SAME_OPTIMUM = 4, 0.002  # The second is in nats for each value.
TRANSFER_COST = 0.5  # Nats, for standing in a second equation.
SQUARE_COST = 6.0  # For the square of a hidden state, which no row shows to be one.
CANNOT = (
    "The system cannot be integrated: it blows up, or is undefined, from every start that was "
    "tried. Give --start."
)


class SimulatedSearch(Ranking):
    """From drawn constants, and then by sensitivities. Each run is simulated whole."""

    def __init__(
        self, series: Series, form: Model, searcher: Searcher, seeds: Sequence[Candidate] = (),
        weights: Matrix | None = None,
    ) -> None:  # fmt: skip
        """Without `seeds`, each unknown part begins as one term after another. With them, the
        hidden state is on trial, and a column has to feel it.
        """
        windows, smooth = first_windows(series)
        is_stiff, gap = len(series.times) <= STIFF_ROWS, float(np.median(series.gaps))
        if weights is None:
            is_known = series.sigmas is not None or series.spans_decades
            weights = windows.row_weights if is_known else np.ones(series.values.shape)
        self._on_trial = {*map(series.names.symbol, series.names.hidden if seeds else ())}
        step = gap / STEPS_PER_ROW if is_stiff else gap
        windows = windows.changed(
            weights, len(series.times), step, is_stiff=is_stiff or series.spans_decades
        )
        super().__init__(form, windows, smooth.path, searcher)
        self._rng, self._open = np.random.default_rng(searcher.seed), [*form.holes]
        starts = first_values(series, form)
        constants = {p.name: p.first for p in form.parameters}
        constants = by_run(
            constants, [p.name for p in form.parameters if p.varies], series.run_count
        )
        self._plain = Candidate(dict.fromkeys(form.holes, ()), constants | starts)
        self._known = {*form.starts, *(word_and_run(key)[0] for key in starts)}
        seeds = [seed._replace(constants=self._plain.constants) for seed in seeds] or [
            *self._seeds()
        ]
        self._firsts = [
            e for seed in seeds if (e := self._drawn(seed, 1 if len(seeds) == 1 else MOTIF_SHARE))
        ]
        if not self._firsts:
            raise ValueError(CANNOT)
        self.best = min(self._firsts, key=lambda entry: entry.shot.nats)
        if not form.holes:
            self._draw_again()
        self._rescale()

    def length(self, entry: Entry) -> float:
        seen = entry.shot.rates[: len(self.windows.counts)]
        is_felt = self._on_trial <= {word for rate in seen for word in rate.names}
        return super().length(entry) if is_felt else np.inf

    def run(self) -> list[Entry]:
        firsts, found = sorted(self._firsts, key=self.length), []
        for first in firsts[:FOLLOWED] if self.form.holes else ():
            self.best = first
            self._drop_terms()
            self._follow_sensitivities(self._flows(), is_signed=True)
            found.append(self.best)
        self.best = min(found or firsts, key=self.length)
        shot = with_finer_steps(self.best.shot)
        self._move_to(reweighted(shot)[0] if not self._patterned().any() else shot)
        self._drop_terms()
        return [self.best, *(entry for entry in self.entries.ranked(18) if entry is not self.best)]

    def _draw_again(self) -> None:
        """A misfit may be a local optimum, unless a second try ends there too."""
        for _ in range(FURTHER_DRAWS):
            if not (self._patterned().any() and (other := self._drawn(self._plain, 1))):
                return
            gain = self.best.shot.nats - other.shot.nats
            self.best = other if gain > 0 else self.best
            if abs(gain) < SAME_OPTIMUM * self.windows.counts.sum():
                return

    def _drawn(self, seed: Candidate, share: float) -> Entry | None:
        if self.budget.is_late and self.entries.ranked(1):
            return None
        named = seed.named(self._taken)
        own = named.rates(self.form), named.constants, self._known, self.windows, self.guess
        shot = best_of_draws(*own, self.form.bounds, self.budget, self._rng, share)
        if shot is None:
            return None
        self.guess = shot.path if not self.form.holes else self.guess
        entry = self._fitted(named.at(shot.constants, self.form), 25)
        return entry if entry.shot.nats < np.inf else None

    def _seeds(self) -> Iterator[Candidate]:
        names, holes = self.windows.series.names, self.form.holes
        options = {h: [f for f in terms_for(h, self.form, names) if f.term != UNITY] for h in holes}
        for k in range(min(max(map(len, options.values()), default=1), MOST_FILLINGS)):
            flows = [
                own[k % len(own)] if len(holes) == 1 else own[self._rng.integers(len(own))]
                for own in options.values()
            ]
            yield with_flows(self._plain, [(flow, 1.0) for flow in flows], holes)
            if len(holes) == 1 and name(*holes) in self.form.outputs:
                yield with_flows(self._plain, [(flows[0], -1.0)], holes)

    def _flows(self) -> list[Flow]:
        """Terms, and transfers between whole rates."""
        names, form = self.windows.series.names, self.form
        found = [flow for hole in form.holes for flow in terms_for(hole, form, names)]
        table = self.windows.series.table(self.best.shot.path)
        for hole, (_, used) in form.holes.items():
            for j in (j for j in used if table[:, j].min() >= 0 < table[:, j].max()):
                x, half = name(names.symbols[j]), number(float(table[:, j].mean()))
                found.append(
                    Flow(
                        quotient([x], [total([half, x])]),
                        {hole: 1},
                        2 * BEND_COST,
                        (hole, j, "bend"),
                    )
                )
        return [*found, *transfers(form, names)]


def terms_for(hole: str, form: Model, names: Names) -> list[Flow]:
    """Products of up to two variables, and roots."""
    used, found = form.holes[hole].inputs, []
    for term, cost, _ in polynomial_terms(used, 2):
        symbols = [names.symbols[j] for j, power, _ in term.powers for _ in range(int(power))]
        cost += SQUARE_COST * any(symbols.count(names.symbol(own)) > 1 for own in names.hidden)
        found.append(Flow(monomial(symbols), {hole: 1}, cost, (hole, *symbols)))
        if len(symbols) == 1 and term.powers[0].feature < len(names.carried):
            found.append(
                Flow(call("sqrt", name(symbols[0])), {hole: 1}, cost + 1, (hole, "root", *symbols))
            )
    return sorted(found, key=lambda flow: flow.cost)


def transfers(form: Model, names: Names) -> Iterator[Flow]:
    """What leaves one state, in proportion to it, and enters another."""
    whole = {
        hole: own.output
        for hole, own in form.holes.items()
        if form.outputs[own.output] == name(hole)
    }
    for source, k in whole.items():
        for flow in terms_for(source, form, names):
            for sink in (
                h for h in whole if h != source and names.symbol(names.solved[k]) in flow.term.names
            ):
                yield Flow(
                    flow.term, {source: -1, sink: 1}, flow.cost + TRANSFER_COST, (sink, *flow.key)
                )


def with_hidden_state(
    series: Series, form: Model, found: Sequence[Formula], constants: dict[str, float], k: int
) -> tuple[Series, Model, list[Candidate]]:
    """A state that acts on state k, whose rate is open again; the others keep the rates that were
    `found`. Also gives the usual ways in which it might.
    """
    taken = {*series.names.symbols, series.names.time, *constants}
    word = next(own for own in ("hidden", "hidden_", "hidden__") if own not in taken)
    names = replace(series.names, hidden=(word,))
    outputs = [*found[:k], name("? seen"), *found[k + 1 :], name("? hidden")]
    names, starts = with_fitted_starts(names, outputs)
    used, kept = (
        tuple(range(len(names.symbols))),
        {w: v for w, v in constants.items() if any(w in f.names for f in outputs)},
    )
    holes = {"? seen": Hole(k, used), "? hidden": Hole(len(found), used)}
    model = Model(
        tuple(outputs), parameters_of([*kept, *starts], kept, form.bounds, [*kept]), holes
    )
    flows = {flow.key: flow for hole in holes for flow in terms_for(hole, model, names)}
    flows |= {flow.key: flow for flow in transfers(model, names)}
    x, seen, unseen = names.symbols[k], *holes
    fed = [((unseen, names.symbol(u)), 1) for u in names.inputs]
    lost, root = ((seen, x), -1), ((seen, "root", x), -1)
    motifs = [
        [((seen, unseen, word), 1), lost, *fed],  # A pool upstream.
        [((seen, unseen, "root", word), 1), root, *fed],  # The same, draining by gravity.
        [
            ((seen, unseen, word), 1),
            ((unseen, seen, x), 1),
            lost,
            *(((seen, u), 1) for (_, u), _ in fed),
        ],  # An exchange.
        [((seen, unseen, x, word), 1), lost, *fed],  # A resource that it uses up.
        [((seen, unseen, x, word), 1), lost, ((unseen, word), 1)],  # A prey.
        [((unseen, seen, x, word), 1), ((seen, x), 1), ((unseen, word), -1)],  # A predator.
        [
            ((seen, word), 1),
            ((unseen, x), -1),
            ((unseen, word), -1),
            ((unseen,), 1),
            *fed,
        ],  # Inertia.
    ]
    empty = Candidate({}, {})
    seeds = [
        with_flows(empty, [(flows[key], float(sign)) for key, sign in own], holes) for own in motifs
    ]
    return series._replace(names=names), model, seeds


def first_values(series: Series, form: Model) -> dict[str, float]:
    """For the constants that are the starts of columns: their first measurements."""
    names, found = series.names, dict[str, float]()
    firsts = series.filled()[[run.start for run in series.spans()]]
    for own in form.parameters:
        for k, state in enumerate(names.carried[: len(names.states) * names.order]):
            if names.starts.get(state) == name(own.name) and own.start is None:
                keys = [in_run(own.name, run) for run in range(len(firsts))]
                is_each = own.varies and len(firsts) > 1
                found |= (
                    zip(keys, firsts[:, k].tolist(), strict=True)
                    if is_each
                    else {own.name: float(firsts[:, k].mean())}.items()
                )
    return found
