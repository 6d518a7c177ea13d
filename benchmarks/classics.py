"""What `lawsmith fit` says of classic tables, with default options.

FOLDER has R's tables under lab/ and groups/, and the astronomical ones under empirical/.
"""

import argparse
import io
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from printing import show

from lawsmith import load
from lawsmith.cli.main import run
from lawsmith.expression.text import short_text

TABLES = {
    "empirical/kepler": "P --features a",
    "empirical/hubble": "v --features D",
    "empirical/firas": "intensity --features nu --sigma sigma",
    "empirical/bode": "a --features n",
    "empirical/leavitt": "M --features P",
    "empirical/tully_fisher": "M --features DV",
    "lab/hill_races": "time",
    "lab/animals": "brain",
    "lab/menarche_counts": "Menarche --trials Total",
    "lab/nile": "value",
    "lab/mercury": "pressure",
    "lab/pearson_york": "y --sigma sy --sigma-of x=sx",
    "groups/puromycin": "rate --by state",
    "groups/theophylline": "conc --features Time --by Subject",
    "groups/dnase": "density --by Run",
    "dynamics/indometacin": "conc --by Subject",
    "lab/herbicides": "DryMatter --by Herbicide",
    "lab/co2_uptake": "uptake --features conc --by Plant",
    "lab/cefamandole": "conc --by Subject",
}


def described(file: Path, words: list[str]) -> dict:
    with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()) as printed:
        if run(["fit", str(file), "--jobs", "1", "--json", "--target", *words]):
            raise SystemExit(f"The fit of {file} failed.")
        (saved := Path(folder, "model.json")).write_text(printed.getvalue())
        law = load(saved)
    return {
        "table": file.stem,
        "equation": f"`{law.target.symbol} = {short_text(law.formula, 4)}`",
        "differ by group": ", ".join(law.by_group),
        "verdict": law.verdict,
        "rivals": sum(each.kind == "rival" for each in law.alternatives),
        "rows set aside": len(law.outliers),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    files = {folder / f"{name}.csv": words.split() for name, words in TABLES.items()}
    show(described(file, words) for file, words in files.items() if file.exists())
    if absent := [file.stem for file in files if not file.exists()]:
        print(f"Skipped: {', '.join(absent)}.")
