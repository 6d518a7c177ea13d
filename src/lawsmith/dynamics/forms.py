"""A system's rates, with a name in the place of each part that is to be found."""

import re
from collections.abc import Iterable, Mapping

from lawsmith.dynamics.series import Names
from lawsmith.expression.formula import name
from lawsmith.models.form import read_form, with_symbols
from lawsmith.models.model import Hole, Model, parameters_of

GivenForm = str | Iterable[str] | Mapping[str, str] | None
_LEFT = re.compile(r"\s*(?:(\w+)\s*(['′″\"]*)|d(\^?2|²)?\s*(\w+)\s*/\s*d\s*\w+?\s*(?:\^?2|²)?)\s*")


def system_model(
    given: GivenForm,
    names: Names,
    start: Mapping[str, float] = {},
    bounds: Mapping[str, tuple[float | None, float | None]] = {},
) -> Model:
    """A state that is given no equation is searched for."""
    texts, symbols = _by_state(given, names), names.symbols
    rates, constants, holes = [], dict[str, None](), dict[str, Hole]()
    for k, symbol in enumerate(names.state_symbols):
        target = "rate" + "_" * max(map(len, symbols))
        text = texts.get(symbol, "?")
        for position, velocity in zip(
            symbols, symbols[len(names.states) : len(names.carried)], strict=False
        ):
            text = re.sub(rf"\b{position}\s*['′]", f" {velocity} ", text)
        if names.time not in names.inputs and names.time in re.findall(r"\w+", text):
            raise ValueError(
                f'The form uses the time. Name it as an input: --inputs "{names.time}".'
            )
        form = read_form(text, [*symbols, target], [*symbols, target])
        own = {word: f"? {k} {word}" for word in form.holes}
        holes |= {
            own[w]: Hole(k, tuple(map(symbols.index, used))) for w, used in form.holes.items()
        }
        rates.append(form.right.substituted({word: name(new) for word, new in own.items()}))
        constants |= dict.fromkeys(form.constants)
    return Model(tuple(rates), parameters_of(list(constants), start, bounds), holes).with_held()


def _by_state(given: GivenForm, names: Names) -> dict[str, str]:
    symbol_of = dict(zip(names.variables, names.symbols, strict=True))
    if isinstance(given, Mapping):
        given = [f"{symbol_of.get(str(state), state)} = {rate}" for state, rate in given.items()]
    found: dict[str, str] = {}
    states = names.state_symbols
    for text in [given] if isinstance(given, str) else given or ():
        plain = with_symbols(text, {name: s for name, s in symbol_of.items() if name != s})
        for equation in filter(str.strip, re.split(r"[;\n]|,(?=[^=(),]*=)", plain)):
            left, _, right = equation.rpartition("=")
            match = _LEFT.fullmatch(left or states[0] * (len(states) == 1))
            if not match or (state := match[1] or match[4]) not in states:
                raise ValueError(
                    f"Each equation of the form begins with a state, as in {states[0]}' = …; "
                    f"{equation.strip()!r} does not. The states are {', '.join(states)}."
                )
            marks = (match[2] or "").replace("″", "''").replace('"', "''")
            if (order := len(marks) if match[1] else 1 + bool(match[3])) not in (0, names.order):
                raise ValueError(f"{equation.strip()!r} is of order {order}. Give --order {order}.")
            if found.setdefault(state, right) != right:
                raise ValueError(f"The form has two equations for {state}.")
    return found
