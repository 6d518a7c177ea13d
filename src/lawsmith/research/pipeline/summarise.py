"""The summarise job: every fit in one table, and the headline figures as text."""

from collections.abc import Sequence

from lawsmith.research.benchmark.summary import headline_table, read_summary
from lawsmith.research.pipeline.files import join_tables, write_text


def summarise(inputs: Sequence[str], summary: str, headline: str) -> None:
    join_tables(inputs, summary)
    write_text(headline, headline_table(read_summary(summary)))
