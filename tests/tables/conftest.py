import pytest

from lawsmith.tables.reader import read_table
from lawsmith.tables.selection import select


@pytest.fixture
def read(tmp_path):
    """Selects from a text, from rows of cells, or else from the file that is there."""

    def selection(content=None, target="y", name="t.csv", separator=",", decimal=None, **options):
        if isinstance(content, list):
            content = "".join(separator.join(map(str, row)) + "\n" for row in content)
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return select(read_table(tmp_path / name, [target], decimal), target, **options)

    return selection
