"""Nothing is printed or saved until that very text has reproduced the fit on the training rows."""

import json
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lawsmith.arrays import Vector, norm
from lawsmith.expression.formula import Formula, values
from lawsmith.expression.parse import read
from lawsmith.expression.text import short_text
from lawsmith.fitting.data import Data
from lawsmith.law.description import DIGITS, SHORT_DIGITS
from lawsmith.law.law import Law
from lawsmith.law.loading import MAX_FORMULA, from_dict
from lawsmith.law.saving import to_json

# Text may be off by these shares of the residuals, beside what the size of the values excuses.
SAVED_SLACK, SHOWN_SLACK, ARITHMETIC = 0.01, 0.1, 1e-9
SHOWN_ROWS = 5000


def checked(law: Law, data: Data, fitted: Vector, misfit: float) -> Law:
    """With the digits that it needs to be shown. `fitted` are the fit's own values of the form.

    `data` has a column for each constant that differs by group.
    """
    try:
        saved = from_dict(json.loads(to_json(law)))
    except (ValueError, TypeError) as error:
        raise ValueError(f"The fit cannot be written down: {error}. Rescale the columns.") from None
    written = values(saved.right_side.at(saved.free), data.columns, len(fitted))
    if not norm(written - fitted) <= SAVED_SLACK * misfit + ARITHMETIC * norm(fitted):
        raise ValueError(
            "The equation as it is written does not give the values that were fitted: a part of "
            "it is beyond floating point. Rescale the columns."
        )
    if own := law.surrogate:
        return replace(law, digits=digits_for(own.formula, data, SHORT_DIGITS, own.definitions))
    return replace(law, digits=digits_for(law.formula, data, DIGITS))


def digits_for(
    formula: Formula, data: Data, usual: int, definitions: Mapping[str, Formula] | None = None
) -> int | None:
    """How many digits its text needs, if that is more than `usual`: a centre may need ten."""
    few = data.at_most(SHOWN_ROWS)

    def shown(digits: int) -> Vector:
        columns = few.columns
        for word, part in (*(definitions or {}).items(), ("", formula)):
            text = read(short_text(part, digits), columns, max_length=MAX_FORMULA)
            columns[word] = values(text, columns, len(few.y))
        return np.nan_to_num(columns[""]) * few.weights

    whole, y = shown(17), few.y * few.weights
    varied = norm(y - few.weights * few.y.mean()) or norm(y)
    slack = SHOWN_SLACK * norm(y - whole) + 10.0 ** (2 - usual) * varied
    needed = next(digits for digits in range(usual, 18) if not norm(shown(digits) - whole) > slack)
    return needed if needed > usual else None
