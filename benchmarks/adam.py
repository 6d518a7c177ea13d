"""The paper's recipe on the 48 Laurent laws, trained as one batch."""

import argparse
import resource
import time
from itertools import product

import pandas as pd
import sympy
import torch
from printing import detail, show

from lawsmith import GINNLP, compare
from lawsmith.adam import epochs, training
from lawsmith.estimators.ginnlp import fit_together
from lawsmith.expression.symbolic import parse
from lawsmith.research.benchmark.catalogue import problems, suites
from lawsmith.research.benchmark.sampling import add_noise, generate, stream


def monomials(expression: sympy.Expr) -> set[sympy.Expr]:
    """The terms without their coefficients. A constant term has no exponents to get right."""
    terms = sympy.Add.make_args(sympy.expand(expression))
    return {term.as_independent(*term.free_symbols)[1] for term in terms if term.free_symbols}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=5)
    parser.add_argument("--noise", type=float, nargs="+", default=[0.0])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--stopping", default="paper")
    parser.add_argument("--autograd", action="store_true", help="torch's steps, on a CPU too")
    options = parser.parse_args()
    if options.autograd:
        training.epochs_for = lambda device: epochs.TorchEpochs
    torch.set_num_threads(1)

    fits = list(product(suites()["feynman_laurent"], range(options.trials), options.noise))
    models, tables = [], []
    for name, trial, level in fits:
        rows = generate(problems()[name], 10_000, stream(0, name, trial, "rows")).train
        y = add_noise(rows.y, level, stream(0, name, trial, "noise", level))
        tables.append((pd.DataFrame(rows.X, columns=list(rows.columns)), y, None))
        settings = {"device": options.device, "stopping": options.stopping}
        models.append(GINNLP(solver="adam", random_state=trial, **settings))
    start, processor = time.perf_counter(), time.process_time()
    fit_together(models, tables)
    seconds, processor = time.perf_counter() - start, time.process_time() - processor
    memory = f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"
    if options.device != "cpu":
        memory += (
            f", and {torch.cuda.max_memory_reserved(options.device) / 2**20:.0f} MB on the GPU"
        )

    results = []
    for (name, trial, level), model, (X, _, _) in zip(fits, models, tables, strict=True):
        truth = parse(problems()[name].formula, list(X))
        found = model.sympy() if hasattr(model, "network_") else sympy.S.Zero
        verdicts = compare(truth, found, problems()[name].ranges)
        right = {key: getattr(verdicts, key) for key in ("srbench", "form", "exact")}
        right["exponents"] = monomials(found) == monomials(truth)
        results.append({"noise": level, "trial": trial, **right})
        if not right["exponents"] and trial == level == 0:
            detail(f"{name}: {found}")
    counts = pd.DataFrame(results).groupby(["noise", "trial"]).sum()
    show(counts.groupby("noise").agg(lambda own: f"{own.median():g} ({own.min()} to {own.max()})"))
    print(
        f"{len(fits)} fits in {seconds:.0f} s: {processor / len(fits):.2f} CPU s a fit; {memory}."
    )


if __name__ == "__main__":
    main()
