import gzip
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from lawsmith.research.benchmark.pmlb import pmlb_path
from lawsmith.research.pipeline.download import download
from lawsmith.research.pipeline.generate import make_trials

DATASET = "feynman_I_12_1"
ROWS = "".join(f"{n}\t{3 * n}\t3\n" for n in range(1, 41))
TABLE = gzip.compress(f"Nn\ttarget\tmu\n{ROWS}".encode(), mtime=0)


def put(folder, content):
    pmlb_path(DATASET, folder).parent.mkdir(parents=True)
    pmlb_path(DATASET, folder).write_bytes(content)


@pytest.fixture
def url(tmp_path, monkeypatch):
    """Of a server on loopback for the folder `served`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory="served")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_law_is_downloaded_and_read_by_column_name(url):
    put("served", TABLE)
    download(DATASET, "cache", url)
    (table,) = make_trials(DATASET, 0, 20, 1, 0, pmlb_cache="cache")
    assert (table.columns, table.X.shape) == (("mu", "Nn"), (20, 2))
    np.testing.assert_array_equal(table.y, 3 * table.X[:, 1])


def test_a_users_copy_is_kept(url):
    put("served", TABLE)
    put("cache", b"the user's")
    download(DATASET, "cache", url)
    assert pmlb_path(DATASET, "cache").read_bytes() == b"the user's"


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "404"), (b"<html>", "Not a gzipped"), (TABLE[:60], "ended before"), (b"", "empty")],
    ids=["absent", "a page", "cut", "empty"],
)
def test_a_failed_download_leaves_nothing_and_says_where_to_put_the_file(url, content, cause):
    if content is not None:
        put("served", content)
    with pytest.raises(OSError, match=f"{url}/{DATASET}/.*{cause}.*Put the file at cache"):
        download(DATASET, "cache", url)
    assert not pmlb_path(DATASET, "cache").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [(TABLE[:60], "ended before"), (gzip.compress(b"mu\ttarget\n1\t2\n"), "no column Nn")],
    ids=["cut", "another table"],
)
def test_a_faulty_copy_is_named(tmp_path, content, cause):
    put(tmp_path, content)
    with pytest.raises(OSError, match=rf"{DATASET}\.tsv\.gz: .*{cause}.*delete it"):
        make_trials(DATASET, 0, 20, 1, 0, pmlb_cache=str(tmp_path))
