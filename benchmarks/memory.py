"""Peak memory of a whole process that fits the ensemble to a law that it does not find."""

import resource
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy.special import j0

from lawsmith import Ensemble


def megabytes(noise: float) -> float:
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 3, (7500, 7))
    y = X[:, 0] * X[:, 1] * j0(X[:, 2] * X[:, 3] / X[:, 4]) / (X[:, 5] + X[:, 6])
    Ensemble(random_state=0).fit(X, y + noise * y.std() * rng.standard_normal(len(y)))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in kB.


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh_process:
        for noise in (0, 0.1):
            print(f"noise {noise}: {fresh_process.submit(megabytes, noise).result():.0f} MB")
