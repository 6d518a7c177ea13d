"""A user's system: its equations, with a name in the place of each part that is to be found."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from lawsmith.dynamics.names import Delay, Names, check_names
from lawsmith.expression.formula import Formula, name
from lawsmith.models.form import columns_by_stem, read_form, without_quotes
from lawsmith.models.model import Hole, Model, parameters_of, with_numbers

GivenForm = str | Iterable[str] | Mapping[str, str] | None
_RATE = re.compile(r"(\w+)\s*(['′″\"]*)|d(\^?2|²)?\s*(\w+)\s*/\s*d\s*\w+?\s*(?:\^?2|²)?")
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")
_NEXT = re.compile(r"(\w+)\s*[\[(]\s*\w+\s*\+\s*1\s*[\])]")
_START = re.compile(r"(\w+)\s*[\[(]\s*(-?[\d.]+(?:e-?\d+)?)\s*[\])]")


class Equation(NamedTuple):
    state: str  # Its symbol.
    right: str
    primes: int = 0
    time: float | None = None  # If it gives a start.


def forms_in(given: GivenForm, names: Names) -> dict[str, list[Equation]]:
    """By their texts. Those of a list make one form, unless they are for the same state."""
    symbol_of = dict(zip(names.variables, names.symbols, strict=True))
    if isinstance(given, Mapping):
        marks = {state: "'" * names.order * (str(state)[-1:] not in ")]'") for state in given}
        given = [f"{symbol_of.get(str(s), s)}{marks[s]} = {rate}" for s, rate in given.items()]
    quoted = {own: symbol for own, symbol in symbol_of.items() if own != symbol}
    texts = [given] if isinstance(given, str) else [*(given or ())]
    each = {text: _equations(without_quotes(text, quoted), names) for text in texts}
    each = _with_stems(each, names)
    solved = [{own.state for own in equations if own.time is None} for equations in each.values()]
    if sum(map(len, solved)) > len(set().union(*solved)) or "?" in map(str.strip, texts):
        return each
    return {"; ".join(each): [own for equations in each.values() for own in equations]}


def _with_stems(each: dict[str, list[Equation]], names: Names) -> dict[str, list[Equation]]:
    """`B` is the column `B (mg/L)` where it could hardly be a constant."""
    every = [own for equations in each.values() for own in equations]
    words = {word for own in every for word in (own.state, *_NAME.findall(own.right))}
    symbol_of = dict(zip(names.variables, names.symbols, strict=True))
    meant = {
        stem: symbol_of[column]
        for stem, column in columns_by_stem(symbol_of).items()
        if symbol_of[column] not in words
        if column in names.inputs
        or any(own.state == stem for own in every)
        or words.isdisjoint(names.symbols)
    }

    def renamed(own: Equation) -> Equation:
        right = _NAME.sub(lambda word: meant.get(word[0], word[0]), own.right)
        return own._replace(state=meant.get(own.state, own.state), right=right)

    return {text: [*map(renamed, equations)] for text, equations in each.items()}


def _equations(text: str, names: Names) -> list[Equation]:
    found, first = [], names.symbols[0]
    for part in filter(str.strip, re.split(r"[;\n]|,(?=[^=,()]*(?:\([^()]*\))?\s*=[^=])", text)):
        left, _, right = (side.strip() for side in part.rpartition("="))
        if (left, right) == ("", "?"):
            continue
        if start := _START.fullmatch(left):
            found.append(Equation(start[1], right, time=float(start[2])))
        elif step := _NEXT.fullmatch(left):
            if not names.is_map:
                raise ValueError(f"{part.strip()!r} is a step in discrete time. Give --map.")
            found.append(Equation(step[1], right, 1))
        elif rate := _RATE.fullmatch(left or first * (len(names.states) == 1)):
            marks = (rate[2] or "").replace("″", "''").replace('"', "''")
            primes = len(marks) if rate[1] else 1 + bool(rate[3])
            found.append(Equation(rate[1] or rate[4], right, primes))
        else:
            raise ValueError(
                f"Each equation of the form begins with a state, as in {first}' = …; "
                f"{part.strip()!r} does not. The states are {', '.join(names.states)}."
            )
    return found


def system_model(
    equations: list[Equation],
    names: Names,
    start: Mapping[str, float] = {},
    bounds: Mapping[str, tuple[float | None, float | None]] = {},
    varies: Collection[str] = (),
) -> tuple[Names, Model]:
    """A column that is given no equation is searched for. `varies` may name states too."""
    names, texts, starts = _sorted(equations, names)
    names, texts = _with_delays(names, texts)
    rates, holes = [], dict[str, Hole]()
    for k, state in enumerate(names.solved):
        rate, own = _read(texts.get(names.symbol(state), "?"), names)
        if own and state in names.observed:
            raise ValueError(f"A ? may stand in a rate, but not in what {state} observes.")
        words = {word: f"? {k} {word}" for word in own}
        moving = [j for j, each in enumerate(names.variables) if each not in names.observed]
        for word, used in own.items():
            holes[words[word]] = Hole(k, tuple(j for j in moving if names.symbols[j] in used))
        rates.append(rate.substituted({word: name(new) for word, new in words.items()}))
    seen = {names.symbol(s): rates[k] for k, s in enumerate(names.states) if s in names.observed}
    rates = [rate.substituted(seen) for rate in rates]
    given = {names.labels[symbol]: _of_constants(text, names) for symbol, text in starts.items()}
    names, auto = with_fitted_starts(replace(names, starts=given), rates, varies)
    parts = [*rates, *names.starts.values(), *(delay.amount for delay in names.delays)]
    known = {*names.symbols, *holes}
    words = {str(n.value): "" for part in parts for n in part.walk() if n.kind == "name"}
    constants = [word for word in words if word not in known]
    if unknown := [w for w in varies if w not in (*constants, *names.carried, *names.symbols)]:
        raise ValueError(
            f"{unknown[0]} cannot differ by run: it is no state, and the form's constants are "
            f"{', '.join(constants) or 'none'}."
        )
    shared = [word for word in constants if word not in (*varies, *auto)]
    parameters = parameters_of(constants, start, bounds, shared)
    held = {own.name: own.low for own in parameters if own.low == own.high}
    names = replace(names, starts={s: with_numbers(f, held) for s, f in names.starts.items()})
    if any(delay.amount.names & held.keys() for delay in names.delays):
        raise ValueError("Write a delay that is known as its number, as in u(t - 12).")
    return names, Model(tuple(rates), parameters, holes).with_held()


def with_fitted_starts(
    names: Names, rates: Iterable[Formula], asked: Collection[str] = ()
) -> tuple[Names, list[str]]:
    """Where a state is hidden, each start that is not given is a constant. Also gives those."""
    taken = {*names.symbols, *(w for own in (*rates, *names.starts.values()) for w in own.names)}
    words = {}
    for state in (own for own in names.moving if own not in names.starts):
        if names.hidden or state in asked or names.symbol(state) in asked:
            words[state] = f"{names.symbol(state)}_0"
            while words[state] in taken:
                words[state] += "_"
    starts = {**names.starts, **{state: name(word) for state, word in words.items()}}
    return replace(names, starts=starts), [*words.values()]


def _sorted(
    equations: list[Equation], names: Names
) -> tuple[Names, dict[str, str], dict[str, str]]:
    """With the hidden and the observed states; and the texts of the equations and the starts."""
    columns, texts, starts = names.symbols[: len(names.states)], dict[str, str](), dict[str, str]()
    for state, right, _, time in equations:
        if state in (own := texts if time is None else starts):
            raise ValueError(
                f"The form has two {'starts' if own is starts else 'equations'} for {state}."
            )
        own[state] = right
    hidden = [symbol for symbol in texts if symbol not in columns]
    if clash := [own for own in hidden if own in (*names.symbols, names.time)]:
        raise ValueError(f"{clash[0]} is no state, so it gets no equation.")
    observed = []
    for state, right, primes, _ in (own for own in equations if own.time is None):
        is_own = state in re.findall(r"\w+", right)
        if not primes and hidden and state in columns and not is_own:
            observed.append(names.labels[state])
        elif not primes and state in hidden:
            raise ValueError(
                f"{state} is no column, and has no rate. The columns are {', '.join(columns)}."
            )
        elif primes not in (0, 1 if state in hidden else names.order):
            way_out = (
                "A hidden state is of order 1." if state in hidden else f"Give --order {primes}."
            )
            raise ValueError(f"The equation of {state} is of order {primes}. {way_out}")
    if hidden and (lacking := [own for own in columns if own not in texts]):
        raise ValueError(
            f"{hidden[0]} is no column, so it is a hidden state; but the column {lacking[0]} has "
            "no equation. Give it a rate, say which states it observes, or --ignore it."
        )
    if observed and names.order == 2:
        raise ValueError("With --order 2, each column needs an equation of its own.")
    times = {own.time for own in equations if own.time is not None}
    if len(times) > 1:
        raise ValueError("The form's starts must all be for one time.")
    names = replace(
        names, hidden=tuple(hidden), observed=tuple(observed), start_time=next(iter(times), None)
    )
    check_names(names)
    if strangers := [own for own in starts if names.labels.get(own) not in names.moving]:
        raise ValueError(f"{strangers[0]} has a start, but no rate.")
    return names, texts, starts


def _with_delays(names: Names, texts: dict[str, str]) -> tuple[Names, dict[str, str]]:
    """u(t − d) becomes a variable of its own; and x(t) or x[n] is just x."""
    moment = rf"\s*(?:t|n|{re.escape(names.time)})\s*"
    variable = rf"\b({'|'.join(names.symbols)})\s*"
    earlier = re.compile(rf"{variable}[\[(]{moment}-\s*([\w.*/ ]+|\([^()]*\))\s*[\])]")

    def delay(found: re.Match[str]) -> Delay:
        if (own := names.labels[found[1]]) not in names.inputs or own == names.time:
            raise ValueError(f"Only an input can be delayed, and {found[1]} is none.")
        return Delay(own, _of_constants(found[2], names))

    delays = (delay(found) for text in texts.values() for found in earlier.finditer(text))
    full = replace(names, delays=tuple(dict.fromkeys(delays)))

    def plain(text: str) -> str:
        text = earlier.sub(lambda found: f" {full.symbol(str(delay(found)))} ", text)
        return re.sub(rf"{variable}[\[(]{moment}[\])]", r"\1", text)

    return full, {state: plain(text) for state, text in texts.items()}


def _read(text: str, names: Names) -> tuple[Formula, Mapping[str, tuple[str, ...]]]:
    symbols, count = names.symbols, len(names.states)
    for position, velocity in zip(symbols, symbols[count : count * names.order], strict=False):
        text = re.sub(rf"\b{position}\s*['′]", f" {velocity} ", text)
    if names.time not in names.inputs and names.time in re.findall(r"\w+", text):
        raise ValueError(f'The form uses the time. Name it as an input: --inputs "{names.time}".')
    target = "rate" + "_" * max(map(len, symbols))
    # A rate may be made of constants alone, which a law may not.
    form = read_form(f"({text}) + {symbols[0]}", [*symbols, target], [*symbols, target])
    parts = form.right.parts[:-1]
    return Formula("sum", parts) if parts[1:] else parts[0], form.holes


def _of_constants(text: str, names: Names) -> Formula:
    formula, holes = _read(text, names)
    if holes or formula.names & {*names.symbols[: len(names.carried)]}:
        raise ValueError(f"A start or a delay is made of numbers and constants; {text!r} is not.")
    return formula
