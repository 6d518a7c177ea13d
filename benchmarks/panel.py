"""A frozen panel of results over every route from a table to a law, to show what a change changes.

python benchmarks/panel.py [ROUTE ...]            lists what differs from panel.jsonl
python benchmarks/panel.py [ROUTE ...] --freeze   makes the present results the frozen ones
python benchmarks/panel.py --estimators           sets the estimators against the command

The panel holds what Lawsmith says, which need not be right.
"""

import argparse
import io
import json
import math
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from panel_cases import ROUTES, Case

from lawsmith import Ensemble, FormRegressor
from lawsmith.cli.main import run

FROZEN = Path(__file__).with_suffix(".jsonl")
DIGITS = 6
VALUE_SLACK, ERROR_SLACK = 0.01, 0.02  # Of a standard error.
Result = dict[str, Any]


def summary(model: Result) -> Result:
    def rounded(value: float | None) -> float | None:
        return value and float(f"{value:.{DIGITS}g}")

    constants = {
        " ".join(filter(None, [c["name"], c.get("group")])): [
            *map(rounded, (c["value"], c["stderr"]))
        ]
        for c in model["constants"]
    }
    return {
        "form": model.get("form") or "; ".join(model["forms"].values()),
        "verdict": model["verdict"],
        "noise": model.get("noise", {}).get("kind"),
        "set aside": len(model["outliers"]),
        "rivals": sum(each["kind"] == "rival" for each in model["alternatives"]),
        "constants": constants,
    }


def by_command(case: Case) -> Result:
    out, err = io.StringIO(), io.StringIO()
    with TemporaryDirectory() as folder, redirect_stdout(out), redirect_stderr(err):
        case.table.to_csv(file := f"{folder}/table.csv", index=False)
        jobs = [] if case.words[0] == "explain" else ["--jobs", "1"]
        if run([*case.words, *jobs, file, "--json"]):
            return {"form": err.getvalue().replace(folder, "").strip()}
    return summary(json.loads(out.getvalue()))


def by_estimator(case: Case) -> Result | None:
    """None if the case has an option that is not passed on here."""
    options = dict(zip(case.words[3::2], case.words[4::2], strict=False))
    known = {"--effort", "--noise", "--form", "--by", "--sigma", "--sigma-of"}
    if case.words[0] != "fit" or not set(options) <= known:
        return None
    settings: Result = {"effort": float(options.get("--effort", 1)), "random_state": 0}
    if "--noise" in options:
        settings["noise"] = options["--noise"]
    model = (
        FormRegressor(options["--form"], **settings)
        if "--form" in options
        else Ensemble(**settings)
    )
    columns: Result = {"by": options.get("--by"), "sigma": options.get("--sigma")}
    columns["sigma_of"] = {"x": "sx"} if "--sigma-of" in options else None
    table = case.table
    with warnings.catch_warnings(action="ignore"):
        return summary(model.fit(table.drop(columns="y"), table["y"], **columns).law_.to_dict())


def changes(then: Result, now: Result) -> list[str]:
    """The constants are compared only where the form is the same."""
    found = [
        f"{key}: {then.get(key)} → {now.get(key)}"
        for key in {**then, **now}
        if key != "constants" and then.get(key) != now.get(key)
    ]
    for name, before in then.get("constants", {}).items() if then["form"] == now["form"] else ():
        if not _agree(before, after := now["constants"].get(name)):
            found.append(f"constant {name}: {before} → {after}")
    return found


def _agree(then: list[Any], now: list[Any] | None) -> bool:
    if now is None or None in (then[1], now[1]):
        return now is not None and then[1] == now[1]
    rounding = 10.0 ** (1 - DIGITS) * abs(then[0]) + 1e-12
    is_near = abs(then[0] - now[0]) <= VALUE_SLACK * then[1] + rounding
    return is_near and math.isclose(then[1], now[1], rel_tol=ERROR_SLACK, abs_tol=rounding)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("routes", nargs="*", help=", ".join(ROUTES))
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--freeze", action="store_true")
    mode.add_argument("--estimators", action="store_true")
    options = parser.parse_args()
    lines = FROZEN.read_text("utf-8").splitlines() if FROZEN.exists() else []
    frozen = {own.pop("case"): own for own in map(json.loads, lines)}
    cases = {f"{r}: {case.name}": case for r in options.routes or ROUTES for case in ROUTES[r]()}
    counts: Counter[str] = Counter()
    with ProcessPoolExecutor() as pool:
        results = pool.map(by_estimator if options.estimators else by_command, cases.values())
        for name, now in zip(cases, results, strict=True):
            if now is None:
                continue
            found = changes(frozen[name], now) if name in frozen else ["new"]
            counts.update(["cases", *{change.split(":")[0].split()[0] for change in found}])
            if found:
                print(name, *found, sep="\n    ", flush=True)
            frozen[name] = now
    print(f"Of {counts.pop('cases')} cases, these differ: {dict(counts) or 'none'}")
    if options.freeze:
        records = (
            json.dumps({"case": name} | own, ensure_ascii=False) for name, own in frozen.items()
        )
        FROZEN.write_text("".join(f"{record}\n" for record in records), "utf-8")


if __name__ == "__main__":
    main()
