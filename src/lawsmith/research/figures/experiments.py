"""The paper's figures 6 and 12: the solution rate as one setting varies."""

import pandas as pd
from matplotlib.figure import Figure

from lawsmith.research.figures import style

_NO_PEER = "The paper draws AI Feynman too, but gives no values for it."
# Title, axis and remark.
TEXTS = {
    "irrelevant_inputs": ("Figure 6a. With irrelevant inputs", "Irrelevant inputs", _NO_PEER),
    "train_rows": ("Figure 6b. With fewer rows", "Training rows", _NO_PEER),
    "epochs": ("Figure 12a. By epochs", "Epochs in each stage", "The paper chose 500."),
    "n_instances": ("Figure 12b. By training instances", "Instances", "The paper chose 4."),
}


def draw(experiment: str, fits: pd.DataFrame) -> Figure:
    title, axis, remark = TEXTS[experiment]
    values = sorted(fits["value"].unique())
    caption = f"Measured: Laurent laws without noise; {style.counts(fits)}. {remark}"
    positioned = fits.assign(position=fits["value"].map(values.index))
    return style.rate_lines(title, caption, positioned, [f"{value:,}" for value in values], axis)
