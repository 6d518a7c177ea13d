"""What the config asks of Symbolic Pursuit."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lawsmith.research.benchmark.catalogue import problems
from lawsmith.research.pipeline.code_hash import job_hash
from lawsmith.research.pipeline.config_checks import (
    ConfigError,
    require_known,
    require_package,
    require_parameters,
)

BLACK_BOXES = ("mlp", "svr", "torch_mlp")
DEFAULT_POINTS = 3000  # SymbolicPursuit's own, which is slow to import.


@dataclass(frozen=True)
class Study:
    tables: dict[str, dict[str, Any]]  # Where each comes from.
    black_boxes: dict[str, dict[str, Any]]  # The `stages` of each kind.
    splits: int
    seed: int
    lime: bool
    linear_settings: dict[str, Any]

    def source_of(self, table: str) -> dict[str, Any]:
        require_known("table", table, self.tables)
        return self.tables[table]

    def split_settings(self, table: str) -> dict[str, Any]:
        return {"source": self.source_of(table), "splits": self.splits, "seed": self.seed}


def make_study(settings: Mapping[str, Any]) -> Study:
    own, seed = settings["pursuit"], settings["seed"]
    tables: dict[str, dict[str, Any]] = {}
    for name in own["tables"]:
        require_known("table", name, ["diabetes", "wine", *own["files"], *problems()])
        wine = {"pmlb": "wine_quality_red", "pmlb_cache": settings["pmlb_cache"]}
        tables[name] = wine if name == "wine" else {}
    for name, source in own["files"].items():
        path = Path(source["path"]).expanduser()
        if not path.is_file():
            raise ConfigError(f"The table {name} has no file at {path.absolute()}.")
        tables[name] = {**source, "path": str(path)}
    if own["lime"] and tables:
        require_package("pursuit.lime", "lime", "peers")
    return Study(
        tables,
        {kind: stages(kind, own["parameters"], [0.0], seed) for kind in own["black_boxes"]},
        own["splits"],
        seed,
        own["lime"],
        {"count": own["linear_functions"], "lime": own["lime"], "seed": seed},
    )


def stages(
    black_box: str, parameters: Mapping[str, Any], noise: list[float], seed: int
) -> dict[str, dict[str, Any]]:
    """The settings of the jobs `train`, `mix` and `pursue`."""
    require_known("black box", black_box, BLACK_BOXES)
    require_parameters("SymbolicPursuit", parameters)
    if black_box == "torch_mlp":
        require_package("The black box torch_mlp", "torch", "torch")
    code = job_hash("explain.pursue")  # So that no fit by other code is taken from a journal.
    return {
        "train": {"kind": black_box, "noise": noise, "seed": seed},
        "mix": {"points": parameters.get("n_points", DEFAULT_POINTS), "seed": seed},
        "pursue": {"parameters": parameters, "seed": seed, "code": code},
    }
