"""The download job, which runs on the submitting machine: compute nodes are often offline."""

import gzip
import zlib
from http.client import HTTPException
from urllib.request import urlopen

from lawsmith.research.benchmark.pmlb import pmlb_path
from lawsmith.writing import atomic

PATIENCE = 60  # Seconds without a byte.


def download(dataset: str, cache: str, url: str) -> None:
    """Fetch one of PMLB's tables, unless the cache has it."""
    path, source = pmlb_path(dataset, cache), f"{url.rstrip('/')}/{dataset}/{dataset}.tsv.gz"
    if path.exists():
        return
    try:
        with urlopen(source, timeout=PATIENCE) as response:
            packed = response.read()
        if not gzip.decompress(packed):  # So that no error page or half a file is kept.
            raise EOFError("it is empty")
    except (OSError, EOFError, HTTPException, zlib.error) as error:
        raise OSError(
            f"{source} could not be downloaded: {error}. Put the file at {path}, or name a mirror "
            "as `pmlb_url`. Laws need no download with `source: generated`."
        ) from None
    with atomic(path) as scratch:
        scratch.write_bytes(packed)
    print(f"{path}: {len(packed):,} bytes from {source}")
