"""The paper's Table 4, as a picture."""

import pandas as pd
from matplotlib.figure import Figure

from lawsmith.research.figures import style

TITLE = "Table 4. Secondary methods alone → behind GINN-LP, without noise"


def draw(rows: pd.DataFrame) -> Figure:
    if rows.empty:
        return style.nothing_to_draw(TITLE, "GINN-LP fits together with a secondary's")
    firsts = list(rows["first_stage"].unique())
    header = ["Secondary", "Source", "Laws"]
    header += [f"Solved (%), behind\n{first}" for first in firsts]
    header += ["Solved (%), as\nthe paper has it", "R²\nabove"]
    header += [f"Accurate (%), behind\n{first}" for first in firsts]
    cells = []
    for (source, secondary), own in rows.groupby(["source", "secondary"], sort=False):
        row = own.iloc[0]
        cells.append(
            [secondary, "measured" if source == "measured" else "published*", str(row["laws"])]
            + [_pair(each, "solved") for _, each in own.iterrows()]
            + [_pair(row, "paper_solved"), f"{row['r2_threshold']:g}"]
            + [_pair(each, "accurate") for _, each in own.iterrows()]
        )
    trials = int(rows["trials"].max())
    caption = (
        f"Feynman laws, by SRBench's rule; median of {trials} trial{'s' * (trials > 1)}. An"
        " ensemble takes GINN-LP's fit where that is called Laurent, and otherwise the secondary's."
        + " *SRBench's results for each dataset (La Cava et al., 2021) combined with our GINN-LP"
        " fits; they give R² > 0.999 only, and a result that they lack counts as unsolved."
        * bool((rows["source"] != "measured").any())
        + " The paper's column (Ranasinghe et al., 2024) is on its 113 laws."
    )
    figure, axes = style.canvas(TITLE, caption, 1.9 + 0.25 * len(cells), 5 + 3 * len(firsts))
    axes.set_axis_off()
    table = axes.table([header, *cells], cellLoc="center", bbox=(0, 0, 1, 1))  # type: ignore[arg-type]
    table.auto_set_font_size(False)
    table.set_fontsize(8.5)
    table.auto_set_column_width(range(len(header)))
    for (row_number, _), cell in table.get_celld().items():
        cell.set(edgecolor="white", facecolor="white" if row_number % 2 else "0.94")
        cell.set_height(1 if row_number else 2)
    return figure


def _pair(row: pd.Series, measure: str) -> str:
    alone, ensembled = row[f"{measure}_alone"], row[f"{measure}_ensembled"]
    return "" if pd.isna(alone) else f"{alone:.1f} → {ensembled:.1f}"
