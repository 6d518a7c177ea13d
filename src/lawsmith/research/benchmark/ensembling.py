"""The paper's Table 4: each secondary method alone, and behind GINN-LP.

Behind the paper's gate a secondary works just as it does alone. So a dataset's ensemble is the
first stage's fit if that is called Laurent, and otherwise the secondary's own.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from lawsmith.research.benchmark.summary import published

SECONDARIES = {"NestedGINN": None, "OperonRegressor": "Operon", "GplearnRegressor": "gplearn"}
SPELLINGS = {"AIFeynman": "AI Feynman", "AFP_FE": "AFP-FE"}
COLUMNS = (
    "secondary", "source", "first_stage", "laws", "trials", "solved_alone", "solved_ensembled",
    "r2_threshold", "accurate_alone", "accurate_ensembled", "paper_solved_alone",
    "paper_solved_ensembled",
)  # fmt: skip


def ensembling_table(summary: pd.DataFrame, srbench: pd.DataFrame | None) -> pd.DataFrame:
    """Percentages by SRBench's rule without noise, as medians over the trials."""
    fits = summary.query("noise == 0 and suite == 'feynman'")
    rows = [
        {"first_stage": method, **row}
        for method, first in fits[fits["estimator"] == "GINNLP"].groupby("method", sort=False)
        for row in _rows(first, fits, srbench)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _rows(first: pd.DataFrame, fits: pd.DataFrame, srbench: pd.DataFrame | None) -> Iterator[dict]:
    for method, own in fits[fits["estimator"].isin(SECONDARIES)].groupby("method", sort=False):
        second = own.assign(solved=own["srbench"], accurate=own["r2_test"] > 0.99)
        known_as = SECONDARIES[own["estimator"].iloc[0]]
        rates = _rates(first, second, ["dataset", "trial"], 0.99, known_as)
        yield {"secondary": method, "source": "measured", **rates}
    if srbench is not None and len(first := first[first["dataset"].isin(srbench["dataset"])]):
        for algorithm, second in srbench.groupby("algorithm"):
            name = SPELLINGS.get(str(algorithm), str(algorithm))
            rates = _rates(first, second, ["dataset"], 0.999, name)
            yield {"secondary": name, "source": "SRBench, with our first stage", **rates}


def _rates(
    first: pd.DataFrame, second: pd.DataFrame, keys: list[str], threshold: float, name: str | None
) -> dict[str, Any]:
    """A fit that either side lacks counts as unsolved."""
    both = first.merge(second[[*keys, "solved", "accurate"]], how="left", on=keys)
    passed_on = both["is_laurent"].eq(False)
    own = {"solved": both["srbench"], "accurate": both["r2_test"] > threshold}
    rates = {"laws": both["dataset"].nunique(), "trials": both["trial"].nunique()}
    for measure, ours in own.items():
        alone = both[measure].astype(float).fillna(0)
        for kind, values in (("alone", alone), ("ensembled", alone.where(passed_on, 1.0 * ours))):
            rates[f"{measure}_{kind}"] = 100 * values.groupby(both["trial"]).mean().median()
    paper = published()["table_4"].get(name, [None, None])
    theirs = {"paper_solved_alone": paper[0], "paper_solved_ensembled": paper[1]}
    return rates | theirs | {"r2_threshold": threshold}
