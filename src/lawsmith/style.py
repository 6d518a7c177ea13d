"""One look for every picture."""

from typing import Any

STYLE: Any = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.axisbelow": True,
    "font.size": 10,
    "grid.color": "0.9",
    "legend.frameon": False,
    "savefig.dpi": 160,
    "pdf.fonttype": 42,  # Journals refuse the default, Type 3.
}
# Okabe and Ito's palette, with a darker yellow, which stays distinct under colour blindness.
OUR_COLOURS = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#B8A900",
)  # fmt: skip
