import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
NAMES = ['<b>x</b>"$\\', "=1+1", '<script>__import__("os")</script>']
PROBE = """<iframe src="out/report.html" onload="
const page = this.contentDocument, box = tag => page.querySelector(tag).getBoundingClientRect();
document.title = JSON.stringify({
  images: [...page.images].map(image => image.naturalWidth > 0),
  markup: page.querySelectorAll('b, script').length,
  stacked: box('mfrac > :first-child').bottom <= box('mfrac > :last-child').top,
  equation: page.querySelector('math').textContent,
})"></iframe>"""


@pytest.fixture
def page(fitted, rng):
    frame = pd.DataFrame(rng.uniform(1, 5, (40, 3)), columns=NAMES)
    frame[NAMES[2]] = frame[NAMES[0]] / frame[NAMES[1]]
    fitted(frame, "--out", "out")
    return Path("out/report.html").read_text("utf-8")


def test_the_page_needs_nothing_from_elsewhere(page):
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:"}
    assert "<script" not in page


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_a_browser_typesets_the_equation_and_shows_names_as_text(page, tmp_path):
    Path("probe.html").write_text(PROBE)
    flags = [
        "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
        "--disable-background-networking", "--disable-component-update", "--dump-dom",
        "--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files",
        f"--user-data-dir={tmp_path / 'browser'}",
    ]  # fmt: skip
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    address = (tmp_path / "probe.html").as_uri()
    shown = subprocess.run([CHROMIUM, *flags, address], capture_output=True, text=True, timeout=90)
    seen = json.loads(html.unescape(re.search("<title>(.*)</title>", shown.stdout)[1]))
    equation = f"{NAMES[2]}={NAMES[0]}{NAMES[1]}"
    assert seen == {"images": [True] * 3, "markup": 0, "stacked": True, "equation": equation}
