"""Named curves inside a user's form: written out, started, and put in their usual order."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from lawsmith.arrays import Vector
from lawsmith.expression.formula import Formula, name
from lawsmith.expression.named import NAMED_FORMS, Kind
from lawsmith.expression.parse import read
from lawsmith.expression.text import full_text

LONGEST_ARGUMENT = 200  # Nodes. A form may hold its argument several times.


class Use(NamedTuple):
    """One call of a named form."""

    form: str
    arguments: Sequence[Formula]
    words: Mapping[str, str]  # What each of its constants is called here.
    number: str = ""  # What tells its derived values from another's.
    held: Mapping[str, float] = {}  # The constants of the whole form that the user fixed.

    @property
    def derived(self) -> list[str]:
        own, words = NAMED_FORMS[self.form].derived, {w: name(new) for w, new in self.words.items()}
        formulas = {w: read(text).substituted(words).at(self.held) for w, text in own.items()}
        return [f"{w}{self.number} = {full_text(f)}" for w, f in formulas.items() if f.names]

    @property
    def kinds(self) -> dict[str, Kind]:
        """Of the constants that are fitted, by their names here."""
        kinds = NAMED_FORMS[self.form].kinds
        return {own: kinds[word] for word, own in self.words.items() if own not in self.held}


class Expander:
    """For the parser. Constants get their names once all the calls are known."""

    def __init__(self) -> None:
        self._uses: list[Use] = []

    def __call__(self, spelling: str, parts: list[Formula]) -> Formula | None:
        if not (form := NAMED_FORMS.get(spelling)):
            return None
        if len(parts) != len(form.arguments):
            wanted = ["a column", "an inhibitor"][: len(form.arguments)]
            raise ValueError(f"{spelling} takes {' and '.join(wanted)}")
        if any(len(list(part.walk())) > LONGEST_ARGUMENT for part in parts):
            raise ValueError(f"the argument of {spelling} is too long")
        words = {word: f"{word} {len(self._uses)}" for word in form.kinds}
        self._uses.append(Use(spelling, parts, words))
        given = {word: name(new) for word, new in words.items()}
        return read(form.formula).substituted(given | dict(zip(form.arguments, parts, strict=True)))

    def named(self, formula: Formula, taken: Collection[str]) -> tuple[Formula, tuple[Use, ...]]:
        """A name that comes twice, or is a column's, is numbered."""
        counts = Counter(
            w for use in self._uses for w in (*use.words, *NAMED_FORMS[use.form].derived)
        )
        used, uses, new = {*taken, *formula.names}, list[Use](), dict[str, Formula]()
        written = [node.value for node in formula.walk() if node.kind == "name"]
        for use in sorted(self._uses, key=lambda use: min(map(written.index, use.words.values()))):
            own = [*use.words, *NAMED_FORMS[use.form].derived]
            shared = [word for word in own if counts[word] > 1 or word in used]
            number = next(
                str(k) for k in count(1) if not used & {_numbered(w, str(k)) for w in shared}
            )
            words = {w: _numbered(w, number) if w in shared else w for w in own}
            used |= {*words.values()}
            new |= {old: name(words[word]) for word, old in use.words.items()}
            is_numbered = any(word in shared for word in NAMED_FORMS[use.form].derived)
            uses.append(
                Use(use.form, use.arguments, {w: words[w] for w in use.words}, number * is_numbered)
            )
        uses = [u._replace(arguments=[part.substituted(new) for part in u.arguments]) for u in uses]
        return formula.substituted(new), tuple(uses)


def drawn(
    kind: Kind, xs: Sequence[Vector], y: Vector, size: int, rng: np.random.Generator
) -> Vector:
    """Starts for a constant of this kind. `xs` are the form's arguments on the rows."""
    x = xs[-1] if kind == "inhibition" else xs[0]
    places, signs = np.unique(x[np.isfinite(x)]), rng.choice([1.0, -1.0], size)
    span, sizes = (
        float(np.ptp(places)) or 1.0,
        np.abs(places[places != 0]) if places.any() else np.ones(1),
    )
    gap = float(np.diff(places).min(initial=span))

    def between(low: float, high: float) -> Vector:
        return np.exp(rng.uniform(np.log(low), np.log(high), size))

    match kind:
        case "size":
            return np.sign(np.median(y) or 1) * np.abs(y).max() * between(0.2, 2)
        case "low" | "high":
            return np.quantile(y, rng.uniform(0, 0.15, size) + 0.85 * (kind == "high"))
        case "place":  # Half of them where the target stands out.
            odds = np.abs(y - np.median(y)) + 1e-300
            odds = (odds / odds.sum() + 1 / len(y)) / 2
            return np.nan_to_num(x)[rng.choice(len(x), size, p=odds)] + gap * rng.uniform(
                -0.5, 0.5, size
            )
        case "number":
            return rng.uniform(-np.pi, np.pi, size) * np.where(signs > 0, 1, 4)
        case "exponent":
            return signs * between(0.3, 6)
        case "pole":
            beside = np.where(
                rng.random(size) < 0.7,
                places[0] - span * between(0.01, 10),
                places[-1] + span * between(0.01, 10),
            )
            return beside * np.where(rng.random(size) < 0.3, -1, 1)
        case "over_x":
            return between(0.3, 30) / np.ptp(
                1 / (sizes if places[0] > 0 and len(sizes) > 1 else span * np.array([2, 3]))
            )
        case "dose" | "inhibition":
            return between(sizes.min() / 2, 3 * sizes.max())
        case "length":
            return between(max(gap, span / 300) / 2, span)
    return 1 / between(max(gap, span / 1000) / 2, 3 * span)


def in_usual_order(uses: Sequence[Use], constants: Mapping[str, float]) -> list[dict[str, float]]:
    """Changes that may leave the curve as it is: to widths above 0, and to a top above a bottom."""
    changes = []
    for use in uses:
        at = {word: {**constants, **use.held}[own] for word, own in use.words.items()}
        kinds = NAMED_FORMS[use.form].kinds
        own = [{word: -at[word] for word in at if kinds[word] == "length" and at[word] < 0}]
        if use.form == "hill" and at["top"] < at["bottom"]:
            own.append({"top": at["bottom"], "bottom": at["top"], "slope": -at["slope"]})
        if use.form == "bateman" and at["absorption"] < at["rate"]:
            own.append(
                {"rate": at["absorption"], "absorption": at["rate"], "amplitude": -at["amplitude"]}
            )
        if "phase" in at:
            turned = at["phase"] * np.sign(at["angular_frequency"]) + np.pi * (at["amplitude"] < 0)
            own.append(
                {w: abs(at[w]) for w in ("amplitude", "angular_frequency")} | {"phase": turned}
            )
        named = ({use.words[word]: value for word, value in each.items()} for each in own)
        changes += [each for each in named if each and not each.keys() & use.held]
    return changes


def sorted_alike(uses: Sequence[Use], constants: Mapping[str, float]) -> list[dict[str, float]]:
    """Changes that put like terms in order: peaks from the left, and decays from the fastest."""
    changes = []
    for form in dict.fromkeys(use.form for use in uses):
        alike, kinds = [use for use in uses if use.form == form], NAMED_FORMS[form].kinds
        key = next(
            (w for kind in ("place", "dose", "rate") for w in kinds if kinds[w] == kind), None
        )
        if key and alike[1:] and not alike[0].held:
            values = [
                constants[use.words[key]] * (-1 if kinds[key] == "rate" else 1) for use in alike
            ]
            pairs = zip(alike, np.argsort(values), strict=True)
            changes.append(
                {use.words[w]: constants[alike[k].words[w]] for use, k in pairs for w in kinds}
            )
    return changes


def _numbered(word: str, number: str) -> str:
    return f"{word}{'_' * word[-1].isdigit()}{number}"
