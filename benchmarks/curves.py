"""Small noisy curves with random origins, units and bad rows; and theophylline's subjects."""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from printing import detail, show

from lawsmith import Ensemble
from lawsmith.research.benchmark.random_curves import HELD_OUT, has_form, random_curve


def fitted(x: np.ndarray, y: np.ndarray) -> tuple[Ensemble, float]:
    start = time.process_time()
    return Ensemble(random_state=0).fit(x[:, None], y), time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--curves", type=int, default=100)
    parser.add_argument("--first", type=int, default=HELD_OUT, help="tune on seeds below this")
    parser.add_argument("--theophylline", type=Path, help="a CSV of Subject, Time and conc")
    options, seconds, missed, named = parser.parse_args(), [], Counter[str](), Counter[str]()
    fitted(random_curve(0).x, random_curve(0).y)  # It loads the kernels.
    for curve in map(random_curve, range(options.first, options.first + options.curves)):
        model, spent = fitted(curve.x, curve.y)
        result, found = model.selected_.result_, set(model.law_.outliers)
        missed[curve.kind] += not has_form(result, curve.x[:, None], curve.truth, curve.constants)
        named.update(bad=len(curve.bad), right=len(found & set(curve.bad)))
        named.update(wrong=len(found - set(curve.bad)))
        seconds.append(spent)
    detail("Missed:", dict(+missed))
    figures = {
        "in their own form": f"{options.curves - missed.total()} of {options.curves}",
        "bad rows named": f"{named['right']} of {named['bad']}",
        "good rows named": named["wrong"],
        "median s": np.median(seconds),
        "most s": max(seconds),
    }
    show([figures])
    if options.theophylline:
        right = 0
        for _, rows in pd.read_csv(options.theophylline).groupby("Subject"):
            t = rows["Time"].to_numpy()
            result = fitted(t, rows["conc"].to_numpy())[0].selected_.result_
            right += has_form(result, t[:, None], np.exp(-0.1 * t) - np.exp(-1.5 * t), 3)
        print(f"Each alone, {right} of theophylline's 12 subjects get a difference of two decays.")


if __name__ == "__main__":
    main()
