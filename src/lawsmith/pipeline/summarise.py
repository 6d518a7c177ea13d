"""The summarise job: every fit in one table, and the headline figures as text."""

from collections.abc import Sequence

from lawsmith.benchmark.summary import headline_table, read_summary
from lawsmith.pipeline.files import join_tables
from lawsmith.writing import atomic


def summarise(inputs: Sequence[str], summary: str, headline: str) -> None:
    join_tables(inputs, summary)
    with atomic(headline) as scratch:
        scratch.write_text(headline_table(read_summary(summary)) + "\n", encoding="utf-8")
