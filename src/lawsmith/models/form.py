"""Read a form of the user's own, such as log(y) = b1 - b2*x."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from lawsmith.arrays import Vector
from lawsmith.categories import Level, compared_columns, level_in, without_comparisons
from lawsmith.expression import formula
from lawsmith.expression.formula import Formula, call, name, negated, number, quotient, total
from lawsmith.expression.named import NAMED_FORMS
from lawsmith.expression.names import identifiers
from lawsmith.expression.operators import BY_NAME
from lawsmith.expression.parse import read
from lawsmith.models.named_forms import Expander, Use
from lawsmith.quantities.units import stem_of

MAX_LENGTH, MAX_DEPTH, MAX_CONSTANTS, MAX_HOLES = 2000, 40, 50, 4
_QUOTED = re.compile(r"""(["'`]).*?\1""")
_WORD = re.compile(r"(?<![\w.])[^\W\d]\w*\b(?!\s*\()")  # And no function's name.
_ARGUMENTS = re.compile(rf"(?:\?|\b(?:{'|'.join(NAMED_FORMS)}))\s*\([\w\s,]*\)")
_HOLE = re.compile(r"\?\s*(?:\(([^()]*)\))?")


@dataclass(frozen=True)
class Form:
    left: Formula
    right: Formula
    constants: tuple[str, ...]
    holes: Mapping[str, tuple[str, ...]]  # The name that stands for each ?, and its columns.
    uses: tuple[Use, ...] = ()


def read_form(
    text: str,
    names: Sequence[str],
    symbols: Sequence[str],
    defined: Mapping[str, Formula] = {},
    levels: Mapping[str, Level] = {},
) -> Form:
    """`names` and `symbols` end with the target's. Any other name in the text is a constant."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"A form may have {MAX_LENGTH:,} characters; this has {len(text):,}.")
    symbol_of = dict(zip(names, symbols, strict=True))
    columns = [*dict.fromkeys(level.column for level in levels.values())]
    words = dict(zip(columns, identifiers(columns), strict=True))

    def indicator(word: str, label: str) -> str:
        meant = [word, *(column for column in columns if words[column] == word)]
        return symbol_of[str(level_in(levels.values(), meant, label))]

    # In a ?, a column of labels stands for all of its levels.
    sets = {w: [symbol_of[n] for n in levels if levels[n].column == c] for c, w in words.items()}
    plain = without_comparisons(text, indicator)
    plain = with_symbols(plain, words | symbol_of, [symbol_of[level] for level in levels])
    plain, holes = _with_holes(plain, symbols, sets)
    *sides, last = plain.split("=")
    if len(sides) > 1:
        raise ValueError(f"The form {text!r} has more than one = sign.")
    target = symbols[-1]
    # E is far likelier an energy than Euler's number.
    expander, known = Expander(), [*symbols, "E"]
    left = read(sides[0] if sides else target, known, MAX_DEPTH, defined=defined)
    right, uses = expander.named(
        read(last, known, MAX_DEPTH, MAX_LENGTH * 10, defined, expander), symbols
    )
    fixed = [node for node in right.walk() if not node.names]
    if any(node.kind == "list" or not math.isfinite(formula.constant(node)) for node in fixed):
        raise ValueError(f"The form {text!r} is not a real, finite formula of known functions.")
    in_left, in_right = left.names, right.names
    if bare := (in_left | in_right) & set(sets) - set(symbols):
        first = next(level for level in levels.values() if words[level.column] == min(bare))
        raise ValueError(f"{min(bare)} holds labels. Compare it with one, as in ({first}).")
    if target in in_right:
        raise ValueError(f"The target {target} may only stand on the left of the form {text!r}.")
    if in_left & set(holes):
        raise ValueError(f"A ? may only stand on the right of the form {text!r}.")
    if unknown := in_left - set(symbols):
        raise ValueError(
            f"The left-hand side may hold the target {target} and columns, but not {min(unknown)}."
        )
    solved_for(left, target, right)
    constants = sorted(in_right - {*symbols, *holes}, key=_naturally)
    constants = [*dict.fromkeys([*(w for use in uses for w in use.words.values()), *constants])]
    if len(constants) > MAX_CONSTANTS:
        raise ValueError(f"A form may have {MAX_CONSTANTS} constants; this has {len(constants)}.")
    if len(constants) > 1 and not (in_right | in_left) & {*symbols[:-1], *holes}:
        raise ValueError(
            f"The form {text!r} uses no column. The columns are {', '.join(symbols[:-1])}."
        )
    return Form(left, right, tuple(constants), holes, uses)


def has_holes(text: str) -> bool:
    return "?" in _QUOTED.sub("", text)


def has_open_hole(text: str) -> bool:
    """Whether a ? names no columns, and so may use them all."""
    return any(not (hole[1] or "").strip() for hole in _HOLE.finditer(_QUOTED.sub("x", text)))


def mentioned_columns(text: str, columns: Collection[str]) -> list[str]:
    """Those that the text names: in quotes, or by their symbols."""
    symbol_of = dict(zip(columns, identifiers(columns), strict=True))
    plain = with_symbols(without_comparisons(text), symbol_of)
    words = {*_WORD.findall(plain), *compared_columns(text)}
    return [column for column, symbol in symbol_of.items() if {column, symbol} & words]


def label_columns(text: str, columns: Collection[str]) -> list[str]:
    """Those that the text compares with a label."""
    pairs = zip(columns, identifiers(columns), strict=True)
    return [column for column, symbol in pairs if {column, symbol} & {*compared_columns(text)}]


def hole_columns(text: str, columns: Collection[str]) -> list[str]:
    """Those that a ? names."""
    symbol_of = dict(zip(columns, identifiers(columns), strict=True))
    inside = (hole[1] or "" for hole in _HOLE.finditer(with_symbols(text, symbol_of)))
    words = {word.strip() for own in inside for word in own.split(",")}
    return [column for column, symbol in symbol_of.items() if symbol in words]


def _with_holes(
    text: str, symbols: Sequence[str], sets: Mapping[str, list[str]]
) -> tuple[str, dict[str, tuple[str, ...]]]:
    """With a name in the place of each ?. One without columns has them all."""
    holes: dict[str, tuple[str, ...]] = {}
    stem = "unknown"
    while any(stem in each for each in (text, *symbols)):
        stem += "_"

    def named(hole: re.Match[str]) -> str:
        columns = [word.strip() for word in (hole[1] or "").split(",") if word.strip()]
        columns = [
            own
            for word in columns
            for own in ([word] * (word in symbols) or sets.get(word, [word]))
        ]
        if strangers := [word for word in columns if word not in symbols[:-1]]:
            raise ValueError(
                f"The ? in the form names {strangers[0]}, which is not among the inputs: "
                f"{', '.join(symbols[:-1])}."
            )
        holes[word := f"{stem}{len(holes) + 1}"] = tuple(dict.fromkeys(columns or symbols[:-1]))
        return f" {word} "

    text = _HOLE.sub(named, text)
    if any(re.search(rf"{word} \s*\(", text) for word in holes):
        raise ValueError("A ? takes the names of columns, as in ?(flow, gap), and no formula.")
    if len(holes) > MAX_HOLES:
        raise ValueError(f"A form may have {MAX_HOLES} unknown parts; this has {len(holes)}.")
    return text, holes


def solved_for(left: Formula, target: str, right: Formula) -> Formula:
    """The target, from left = right. Roots and inverse functions take their principal branch."""
    while left != name(target):
        holding = [k for k, part in enumerate(left.parts) if target in part.names]
        if len(holding) != 1:
            raise ValueError(f"The left-hand side must hold {target} exactly once.")
        others = [part for k, part in enumerate(left.parts) if k != holding[0]]
        match left.kind:
            case "sum":
                right = total([right, *map(negated, others)])
            case "minus":
                right = negated(right)
            case "over":
                right = quotient([], [right])
            case "product":
                above = [part.parts[0] for part in others if part.kind == "over"]
                right = quotient([right, *above], [p for p in others if p.kind != "over"])
            case "pow" if holding == [1]:
                right = quotient([call("log", right)], [call("log", *others)])
            case "pow":
                is_square = others == [number(2)]
                right = (
                    call("sqrt", right) if is_square else call("pow", right, quotient([], others))
                )
            case "sqrt" | "log10":
                right = call(
                    "pow", *((right, number(2)) if left.kind == "sqrt" else (number(10), right))
                )
            case kind if inverse := BY_NAME[kind].inverse:
                right = call(inverse, right)
            case kind:
                raise ValueError(f"The left-hand side cannot be solved for {target}: {kind}.")
        left = left.parts[holding[0]]
    return right


def target_values(
    left: Formula, target: str, sides: Vector, columns: Mapping[str, Vector]
) -> Vector:
    """The target on each row, where the left-hand side has the values `sides`."""
    solved = solved_for(left, target, name("left side"))
    return formula.values(solved, {**columns, "left side": sides}, len(sides))


def with_symbols(text: str, symbol_of: Mapping[str, str], levels: Collection[str] = ()) -> str:
    return _with_stems(without_quotes(text, symbol_of), symbol_of, levels)


def without_quotes(text: str, symbol_of: Mapping[str, str]) -> str:
    """A column whose name is no identifier is written in quotes or backticks."""
    for column in sorted(symbol_of, key=len, reverse=True):
        for quote in "\"'`":
            text = text.replace(f"{quote}{column}{quote}", f" {symbol_of[column]} ")
    return text


def columns_by_stem(symbol_of: Mapping[str, str]) -> dict[str, str]:
    """Those whose name without its unit could mean nothing else."""
    stems, taken = Counter(map(stem_of, symbol_of)), {*symbol_of, *symbol_of.values()}
    return {stem: c for c in symbol_of if stems[stem := stem_of(c)] == 1 and stem not in taken}


def _with_stems(text: str, symbol_of: Mapping[str, str], levels: Collection[str]) -> str:
    """`dose` is the column `dose (nM)` where it could hardly be a constant: as the argument of a
    named form or a ?, or in a right side that names no column of numbers otherwise.
    """
    left, sign, right = text.rpartition("=")
    words = _WORD.findall(right)
    own = {stem: symbol_of[column] for stem, column in columns_by_stem(symbol_of).items()}

    def replaced(part: str) -> str:
        return _WORD.sub(lambda word: own.get(word[0], word[0]), part)

    if len(words) > 1 and not {*words} & {*symbol_of.values()} - {*levels}:
        return left + sign + replaced(right)
    return _ARGUMENTS.sub(lambda found: replaced(found[0]), text)


def _naturally(text: str) -> list[tuple[str, int]]:
    return [(word, int(digits or -1)) for word, digits in re.findall(r"(\D+)(\d*)", text)]
