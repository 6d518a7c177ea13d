"""Live progress on a terminal; nothing anywhere else."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from lawsmith.expression.names import printable
from lawsmith.expression.text import short_text
from lawsmith.expression.wording import to_formula
from lawsmith.fitting.budget import Progress
from lawsmith.fitting.least_squares import Fit


@contextmanager
def live(activity: str, names: Sequence[str] = ()) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich import progress
    from rich.console import Console
    from rich.table import Column

    shrinking = Column(no_wrap=True, overflow="ellipsis", ratio=1)
    with progress.Progress(
        progress.SpinnerColumn(),
        progress.TimeElapsedColumn(),
        progress.BarColumn(12),
        progress.TextColumn("{task.description}", markup=False, table_column=shrinking),
        console=Console(stderr=True),
        transient=True,
        expand=True,
        refresh_per_second=4,
    ) as display:
        task = display.add_task(activity, total=None)

        def show(best: Fit, share: float) -> None:
            text = printable(short_text(to_formula(best.equation, names, best.objective.frame)))
            display.update(task, description=f"Ctrl-C takes: {text}", completed=share, total=1)

        yield show
