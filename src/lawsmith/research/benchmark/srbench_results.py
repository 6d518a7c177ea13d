"""Read SRBench's published results for each algorithm and dataset."""

import pandas as pd

# The columns that can give each measure, and what they hold when every trial succeeded.
# `accuracy_solution` is the median over trials of R² > 0.999.
MEASURES = {
    "solved": {"symbolic_solution_rate": 1, "symbolic_solution_rate_(%)": 100},
    "accurate": {"share_r2_above_0_999": 1, "accuracy_solution": 1},
}
KEYS = ["algorithm", "dataset", "target_noise"]
WAY_OUT = "Name SRBench's docs/csv/groundtruth.csv as `srbench_results`."


def read_srbench(path: str) -> pd.DataFrame:
    """The results without noise, with `solved` and `accurate` from 0 to 1."""
    try:
        results = pd.read_csv(path)
    except ValueError:
        raise ValueError(f"{path} is not a comma-separated table. {WAY_OUT}") from None
    for choices in [*([key] for key in KEYS), *MEASURES.values()]:
        if not any(column in results for column in choices):
            raise ValueError(f"{path} lacks the column {' or '.join(choices)}. {WAY_OUT}")
    clean = results[_numbers(results, "target_noise", 1, path) == 0]
    if clean.empty:
        raise ValueError(f"{path} has no results without noise. {WAY_OUT}")
    if (repeats := clean[clean.duplicated(KEYS)]).size:
        algorithm, dataset, _ = repeats[KEYS].iloc[0]
        raise ValueError(f"{path} has several rows for {algorithm} on {dataset}. {WAY_OUT}")
    for measure, wholes in MEASURES.items():
        column = next(column for column in wholes if column in clean)
        shares = _numbers(clean, column, wholes[column], path) / wholes[column]
        clean = clean.assign(**{measure: shares})
    return clean


def _numbers(results: pd.DataFrame, column: str, most: int, path: str) -> pd.Series:
    numbers = pd.to_numeric(results[column], errors="coerce")
    if (wrong := results[column][results[column].notna() & ~numbers.between(0, most)]).size:
        raise ValueError(
            f'{path}, line {wrong.index[0] + 2}, column "{column}": {wrong.iloc[0]} is not a '
            f"number from 0 to {most}. Correct it."
        )
    return numbers
