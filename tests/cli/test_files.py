"""What the commands write, and where."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from lawsmith.writing import claimed

PROGRAM = [sys.executable, "-c", "from lawsmith.cli.main import main; main()"]
posix = pytest.mark.skipif(os.name != "posix", reason="it needs pipes and limits")


@pytest.fixture
def model(lawsmith, root):
    Path("new.csv").write_text("id,day,t\n007,2026-03-01,1.5\n=1+1,2026-03-02,10\nc,2026-03-03,\n")
    return root / "tests/stored/decay_v1.json"


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("p.XLSX", lambda name: pd.read_excel(name, dtype={"id": str})),
        ("p.parquet", pd.read_parquet),
        ("p.tsv", lambda name: pd.read_csv(name, sep="\t")),
        ("p.csv.gz", pd.read_csv),
    ],
)
def test_predict_writes_the_format_that_the_name_says(lawsmith, model, name, read):
    assert lawsmith("predict", model, "new.csv", "--out", name).status == 0
    frame = read(name)
    assert (frame.id[0], frame.id[1].lstrip("'"), list(frame.t[:2])) == ("007", "=1+1", [1.5, 10])
    assert pd.Timestamp(frame.day[2]) == pd.Timestamp("2026-03-03")
    assert frame.iloc[1:, 3].tolist() == pytest.approx([50, np.nan], abs=0.2, nan_ok=True)


def test_text_in_a_workbook_stays_text(lawsmith, model):
    lawsmith("predict", model, "new.csv", "--out", "p.xlsx")
    assert openpyxl.load_workbook("p.xlsx").active["A3"].data_type == "s"


@pytest.mark.parametrize(
    "words",
    [
        ["predict", "new.csv", "--out", "book.ods"],
        ["predict", "book.xlsx", "--out", "book.xlsx"],
        ["export", "--out", "book.xlsx"],
        ["export", "--format", "c", "--out", "book.py"],
    ],
)
def test_no_file_is_replaced_by_less_or_by_another_format(lawsmith, model, words):
    pd.read_csv("new.csv").to_excel("book.xlsx")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = lawsmith(words[0], model, *words[1:], "--force")
    assert (bool(result.status), result.err.count("\n")) == (True, 1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_export_takes_its_language_from_the_name(lawsmith, model):
    lawsmith("export", model, "--out", "law.c")
    assert "double predict(" in Path("law.c").read_text()


def test_a_second_command_keeps_off_the_first_ones_files(lawsmith, model, monkeypatch):
    monkeypatch.setattr("lawsmith.writing.LOCK_SECONDS", 0)
    Path("t.csv").write_text("x,y\n1,2\n2,4\n3,6\n5,10\n")
    words = "fit", "t.csv", "--target", "y", "--out", "m", "--force"
    with claimed([Path("m/model.json")], False, ""):
        assert "Another command is writing m/model.json" in lawsmith(*words).err
    assert lawsmith(*words).status == 0
    assert {path.name for path in Path("m").iterdir()} == {
        "model.json",
        "report.html",
        "search.json",
    }


@posix
def test_a_failed_write_names_the_file_and_keeps_the_old_one(model):
    import resource

    Path("law.tex").write_text("mine")
    run = subprocess.run(
        [*PROGRAM, "export", model, "--out", "law.tex", "--force"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8, 8)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (run.returncode, run.stderr) == (1, "lawsmith: law.tex: not written: File too large.\n")
    assert (Path("law.tex").read_text(), len([*Path().iterdir()])) == ("mine", 2)


@posix
@pytest.mark.parametrize("command", ["--help", "export", "predict"])
def test_a_closed_pipe_gives_no_traceback(model, command):
    reading, writing = os.pipe()
    os.close(reading)
    words = [command, model, "new.csv"][: ["--help", "export", "predict"].index(command) + 1]
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONUNBUFFERED"}
    run = subprocess.run(
        [*PROGRAM, *words], stdout=writing, stderr=subprocess.PIPE, env=environment
    )
    os.close(writing)
    assert (run.returncode, b"Error" in run.stderr) == (0, False)


def test_redirected_output_is_utf_8_under_any_code_page(lawsmith):
    Path("t.csv").write_text("x,y\n1,2.1\n2,3.9\n3,6.2\n5,9.9\n")
    words = "fit", "t.csv", "--target", "y", "--form", "a*x"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "σ =" in subprocess.check_output([*PROGRAM, *words], env=environment).decode()


def test_every_module_imports_without_what_windows_lacks():
    code = """if True:
        import importlib, pkgutil, sklearn, socket, socketserver, lawsmith
        del socketserver.ForkingMixIn, socketserver.UnixStreamServer, socket.AF_UNIX
        for module in pkgutil.iter_modules([lawsmith.__path__[0] + "/research/pipeline"]):
            importlib.import_module("lawsmith.research.pipeline." + module.name)
        print(lawsmith.research.pipeline.warm_start.submit([]))
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "None\n"


def test_the_workflow_says_what_it_needs(lawsmith, monkeypatch):
    monkeypatch.setattr("lawsmith.cli.workflow.find_spec", lambda _: None)
    assert 'pip install ".[workflow]"' in lawsmith("workflow").err
    monkeypatch.setattr(sys, "platform", "win32")
    assert "WSL" in lawsmith("workflow").err


@pytest.mark.parametrize(
    "words",
    [
        ["fit", "--target", "y", "--form", "a*x"],
        ["fit", "--target", "y", "--effort", 0.02],
        ["dynamics", "--time", "x", "--form=y' = a", "--ignore", "id,site"],
    ],
)
def test_what_is_passed_on_quotes_nothing_of_the_file(lawsmith, rng, words):
    rows = [
        [f"SECRET-{k}", f"19{50 + k}-03-04", 7_654_321 + 13 * (k * 7 % 12), 87_654_321, k, y]
        for k, y in enumerate(2 * np.arange(12) + rng.normal(0, 0.01, 12))
    ]
    book = openpyxl.Workbook()
    book.active.title, header = "SECRET sheet", ["SECRET name", "born", "id", "site", "x", "y"]
    for row in (["SECRET title"], header, *rows, [], ["SECRET footer"]):
        book.active.append(row)
    book.create_sheet()
    book.save("t.xlsx")
    result = lawsmith(words[0], "t.xlsx", *words[1:], "--out", "m", "--json")
    assert json.loads(result.out) == json.loads(Path("m/model.json").read_text())
    assert "SECRET title" in result.err
    passed_on = "".join(path.read_text("utf-8") for path in Path("m").iterdir())
    assert [word for word in ("SECRET", "1950-03", "7654321", "born") if word in passed_on] == []
