"""Symbolic Pursuit's jobs: train a black box, query it at mixup points, and pursue its answers."""

import pickle
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import lawsmith
from lawsmith.pursuit.training import train_black_box
from lawsmith.research.benchmark.sampling import add_noise, stream
from lawsmith.research.pipeline.attempts import attempt, fit_seed, record_fits
from lawsmith.research.pipeline.damage import sealed
from lawsmith.research.pipeline.devices import device_for
from lawsmith.research.pipeline.files import FORMAT_VERSION, require_known_format, write_arrays
from lawsmith.research.pipeline.generate import load_trials
from lawsmith.research.pipeline.records import Record


def train(
    data: str, output: str, dataset: str, kind: str, noise: list[float], seed: int, gpus: int = 0
) -> None:
    """One black box for each noise level and trial, from the training rows alone."""
    tables, models, device = load_trials(data), {}, device_for(gpus, kind == "torch_mlp")
    for level, trial in product(noise, range(len(tables))):
        rows = tables[trial].train
        y = add_noise(rows.y, level, stream(seed, dataset, trial, "noise", level))
        model = train_black_box(kind, rows.X, y, fit_seed(seed, trial), device)
        models[level, trial] = model
        print(f"noise {level:g}, trial {trial}: training R² {model.score(rows.X, y):.4f}")
    with sealed(output) as scratch:
        scratch.write_bytes(pickle.dumps({"format_version": FORMAT_VERSION, "models": models}))


def load_black_boxes(path: str) -> dict[tuple[float, int], Any]:
    stored = pickle.loads(Path(path).read_bytes())
    require_known_format(stored["format_version"], path)
    return stored["models"]


def mix(data: str, black_boxes: str, output: str, dataset: str, points: int, seed: int) -> None:
    tables, models = load_trials(data), load_black_boxes(black_boxes)
    X = []
    for _, trial in models:
        random_state = int(stream(seed, dataset, trial, "mixup").integers(2**31))
        X.append(lawsmith.mixup(tables[trial].train.X, points, random_state=random_state))
    y = [model.predict(own) for model, own in zip(models.values(), X, strict=True)]
    write_arrays(output, columns=tables[0].columns, fits=list(models), X=X, y=y)


def load_queries(path: str) -> dict[tuple[float, int], tuple[pd.DataFrame, np.ndarray]]:
    """For each noise level and trial, the mixup points and the black box's answers."""
    with np.load(path) as stored:
        require_known_format(stored["format_version"], path)
        return {
            (float(level), int(trial)): (pd.DataFrame(X, columns=stored["columns"].tolist()), y)
            for (level, trial), X, y in zip(stored["fits"], stored["X"], stored["y"], strict=True)
        }


def pursue(
    data: str, output: str, dataset: str, method: str, parameters: dict, seed: int, code: str
) -> None:
    queries = load_queries(data)

    def fit_one(level: float, trial: int) -> Record:
        model = lawsmith.SymbolicPursuit(**parameters, random_state=fit_seed(seed, trial))
        outcome = attempt(model, partial(model.fit, *queries[level, trial]))
        return outcome | {"terms": [term.name for term in getattr(model, "terms_", [])]}

    record_fits(data, output, dataset, method, [parameters, seed, code], list(queries), fit_one)
