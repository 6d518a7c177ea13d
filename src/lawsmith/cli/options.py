"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

File = Annotated[
    Path, Argument(metavar="FILE", help="A table: text, also gzipped; .xlsx; or .parquet.")
]
Model = Annotated[Path, Argument(metavar="MODEL", help="What --out wrote: the file or its folder.")]
Features = Annotated[
    list[str] | None,
    Option(metavar="A,B", help="The columns to use. By default, all the others with numbers."),
]
Ignore = Annotated[list[str] | None, Option(metavar="A,B", help="Columns to leave out.")]
Decimal = Annotated[
    Literal["point", "comma"] | None, Option(help="The decimal mark, if the file leaves it open.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
Dates = Annotated[
    Literal["dmy", "mdy", "ymd"] | None,
    Option(help="The order of day, month and year, if the file leaves it open."),
]
Zone = Annotated[
    str | None, Option(metavar="NAME", help="The zone of times that name none: Europe/Berlin, UTC.")
]
Missing = Annotated[
    list[str] | None,
    Option(metavar="-1,999", help="The numbers that stand for a missing value; or none."),
]
TimeLimit = Annotated[
    float | None, Option(metavar="SECONDS", help="End about then, with the best so far.")
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="Seeds the search.")]
Out = Annotated[
    Path | None,
    Option(
        metavar="PATH",
        help="A folder for model.json and report.html; or NAME.json, with NAME.html beside it.",
    ),
]
Force = Annotated[bool, Option("--force", help="Replace files that exist.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of text.")]
Functions = Annotated[
    list[str] | None, Option(metavar="F,G", help="The functions allowed, such as exp,log; or none.")
]
Start = Annotated[
    list[str] | None, Option(metavar="B1=1,B2=1", help="Where the form's constants begin.")
]
Effort = Annotated[float, Option(metavar="N", help="Search this many times as long.")]
Jobs = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Cores to use; by default, all. The result is the same."),
]
Bounds = Annotated[
    list[str] | None, Option(metavar="A=0:1,K=0:", help="Limits for the form's constants.")
]
Pick = Annotated[int | None, Option(min=0, metavar="N", help="Make this alternative the model.")]
Replicates = Annotated[
    list[str] | None,
    Option(metavar="A,B,C", help="Columns of repeated measurements, which are one target."),
]
Profile = Annotated[
    bool, Option("--profile", help="Make profile intervals also for many constants or rows.")
]
Resume = Annotated[bool, Option("--resume", help="Go on with the search that --out holds.")]
Derive = Annotated[
    list[str] | None,
    Option(metavar="NAME=FORMULA", help='A value from the constants: "half_life = log(2)/k".'),
]
