"""Solution rates from the summary table, and the published rates that they are set beside."""

import math
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

import pandas as pd

from lawsmith.research.benchmark.catalogue import suites

# The paper's bins for its figure 5b.
COMPLEXITY_EDGES = (0, 3, 6, 9, 12, 15, float("inf"))
COMPLEXITY_LABELS = ("1–3", "4–6", "7–9", "10–12", "13–15", "16+")


def read_summary(path: str) -> pd.DataFrame:
    summary = pd.read_csv(path, dtype={"equation": str, "truth": str, "method": str})
    # Results from before these columns existed open as they are.
    absent = [column for column in ("estimator", "solver") if column not in summary]
    return with_recovered(summary.assign(**dict.fromkeys(absent)))


def with_recovered(summary: pd.DataFrame) -> pd.DataFrame:
    """`recovered` is `exact` without noise, and `form` with it."""
    return summary.assign(recovered=summary["exact"].where(summary["noise"] == 0, summary["form"]))


def feynman_laurent(summary: pd.DataFrame) -> pd.DataFrame:
    return summary[(summary["suite"] == "feynman") & summary["truth_is_laurent"]]


def rate_by_trial(fits: pd.DataFrame, verdict: str) -> pd.Series:
    """The percentage of datasets solved in each trial."""
    return 100 * fits.groupby("trial")[verdict].mean()


def worst_113(fits: pd.DataFrame, verdict: str) -> pd.Series | None:
    """Laws solved in each trial, on the 113 that flatter us least; None unless all 116 were run.

    The paper drops three non-Laurent laws from SRBench's 116 and does not name them.
    """
    fits = fits[fits["in_srbench"] & (fits["suite"] == "feynman")]
    if fits["dataset"].nunique() < 116:
        return None
    others = fits[verdict] & ~fits["truth_is_laurent"]
    return fits.groupby("trial")[verdict].sum() - others.groupby(fits["trial"]).sum().clip(upper=3)


@cache
def published() -> dict[str, Any]:
    text = files(__package__).joinpath("data", "published.toml").read_text(encoding="utf-8")
    return tomllib.loads(text)


def headline_table(summary: pd.DataFrame) -> str:
    """The table that a run ends with."""
    rows = [
        {"laws": laws, "method": method, "noise": f"{noise:g}", **_counts(fits)}
        for laws, subset in _subsets(summary).items()
        for (method, noise), fits in subset.groupby(["method", "noise"])
    ]
    lines = [
        pd.DataFrame(rows).to_string(index=False),
        "",
        "Counts are medians over trials. Recovered is `exact` without noise and `form` with it.",
    ]
    for (method, noise), fits in summary.groupby(["method", "noise"], sort=False):
        if (worst := worst_113(fits, "srbench")) is not None:
            on_116 = fits[fits["in_srbench"] & (fits["suite"] == "feynman")]
            solved = on_116.groupby("trial")["srbench"].sum().median()
            lines.append(
                f"{method} at noise {noise:g}, by SRBench's rule: {solved:g} of its 116, "
                f"and {worst.median():g} of the paper's worst 113."
            )
    others = summary[(summary["noise"] == 0) & ~summary["truth_is_laurent"]]
    for method, fits in others.dropna(subset="is_laurent").groupby("method"):
        called = int(fits["is_laurent"].sum())
        lines.append(f"{method} called {called} of {len(fits)} clean fits of other laws Laurent.")
    for status, count in summary["status"][summary["status"] != "ok"].value_counts().items():
        lines.append(f"{count} fits have the status {status} and count as not recovered.")
    return "\n".join(lines)


def fidelity_table(scores: pd.DataFrame) -> str:
    """Symbolic Pursuit's scores, as medians over the splits. A failed fit counts as the worst."""
    pairs = {
        "black_box": "black box",
        "symbolic": "formula",
        "fidelity": "formula vs black box",
        "linear_fidelity": "plane vs black box",
    }
    rows = []
    for (table, kind), own in scores.groupby(["table", "black_box"], sort=False):
        row = {"table": table, "model": kind, "terms": f"{own['terms'].median():g}"}
        for column, name in pairs.items():
            mse, r2 = own[f"{column}_mse"].fillna(math.inf), own[f"{column}_r2"].fillna(-math.inf)
            row[name] = f"{mse.median():.3g} / {r2.median():.4f}"
        rows.append(row)
    note = "Symbolic Pursuit: MSE / R² on held-out real rows, as medians over the splits."
    return f"{pd.DataFrame(rows).to_string(index=False)}\n\n{note}"


def _subsets(summary: pd.DataFrame) -> dict[str, pd.DataFrame]:
    subsets = {"feynman_laurent": feynman_laurent(summary)}
    for suite, fits in summary.groupby("suite", sort=False):
        if suite != "feynman" or not fits["truth_is_laurent"].all():
            subsets[str(suite)] = fits
    nguyen = summary[summary["dataset"].isin(suites()["nguyen"])]
    if len(nguyen) == len(subsets.get("classic", ())):
        subsets.pop("classic", None)
    subsets["nguyen"] = nguyen
    return subsets


def _counts(fits: pd.DataFrame) -> dict[str, object]:
    trials = fits.assign(accurate=fits["r2_test"] > 0.99).groupby("trial")
    solved = trials[["recovered", "srbench", "accurate"]].sum().median()
    return {
        "trials": trials.ngroups,
        "recovered": f"{solved['recovered']:g} of {fits['dataset'].nunique()}",
        "srbench": f"{solved['srbench']:g}",
        "R² > 0.99": f"{solved['accurate']:g}",
        "median seconds": f"{fits['seconds'].median():.3f}",
    }
