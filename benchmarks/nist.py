"""NIST's 27 nonlinear regression problems: with the certified form, and by search.

FOLDER holds models.csv, certified.csv and one table for each problem.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from printing import detail, show

from lawsmith import Ensemble, FormRegressor
from lawsmith.expression.formula import values
from lawsmith.expression.symbolic import complexity
from lawsmith.research.benchmark.random_curves import has_form


def digits(found: pd.Series, certified: pd.Series) -> float:
    return float(-np.log10(max((found / certified - 1).abs().max(skipna=False), 1e-11)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--search", action="store_true", help="also fit without the form")
    arguments = parser.parse_args()
    certified, rows = pd.read_csv(arguments.folder / "certified.csv"), []
    for problem in pd.read_csv(arguments.folder / "models.csv").to_dict("records"):
        table = pd.read_csv(arguments.folder / problem["file"])
        X, y = table.drop(columns="y"), table["y"]
        far = map(float, problem["start1"].split(";"))
        start = dict(zip(problem["parameters"].split(";"), far, strict=True))
        given = FormRegressor(
            f"{problem['response']} = {problem['formula']}", start=start, noise="absolute"
        )
        constants = given.fit(X, y).constants_.set_index("name")
        truth = certified[certified["name"] == problem["name"]].set_index("parameter")
        row = {
            "problem": problem["name"],
            "value digits": digits(constants["value"], truth["value"]),
            "error digits": digits(constants["stderr"], truth["std_dev"]),
        }
        if arguments.search:
            found = Ensemble(random_state=0).fit(X, y if problem["response"] == "y" else np.log(y))
            misses = found.predict(X) - (y if problem["response"] == "y" else np.log(y))
            curve = values(
                given.law_.right_side.at(given.law_.free), {c: X[c].to_numpy() for c in X}, len(X)
            )
            row |= {
                "RMSE ratio": np.sqrt((misses**2).sum() / truth["residual_sum_of_squares"].iloc[0]),
                "size": complexity(found.sympy()),
                "certified size": complexity(given.law_.form),
                "verdict": found.verdict_,
                "form": has_form(found.selected_.result_, X.to_numpy(), curve, len(truth)),
            }
        rows.append(row)
    results = pd.DataFrame(rows)
    detail(results.to_string(index=False, float_format="{:.3g}".format))
    passed = (results["value digits"] >= 5) & (results["error digits"] >= 3)
    print(
        f"With the certified form and the far start, {passed.sum()} of {len(results)} have 5 "
        "digits in their values and 3 in their standard errors.\n"
    )
    if arguments.search:
        kinds = ["clearly better, under 0.8", "about as well", "worse, over 1.2"]
        outcome = pd.cut(results["RMSE ratio"], [0, 0.8, 1.2, np.inf], labels=kinds).astype(str)
        outcome = ("another, that fits " + outcome).mask(results["form"], "the certified one")
        named = results.groupby(outcome.rename("the search's form"))["problem"]
        show(named.agg(count="size", problems=", ".join))


if __name__ == "__main__":
    main()
