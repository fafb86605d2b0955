"""The commands that need no deployment, as a user runs them."""

import gzip
import json
import os
import resource
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest


def comine(folder, *arguments, status=0, program="coordinator", **options):
    done = subprocess.run(
        [sys.executable, "-m", program, *arguments], cwd=folder, capture_output=True, text=True, **options
    )
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    return done


def test_the_demo(tmp_path):
    printed = comine(
        tmp_path, "demo", "--out", "d", env=os.environ | {"TMPDIR": str(tmp_path), "COLUMNS": "120"}
    ).stdout
    assert "synthetic" in printed
    assert "bicycle theft → premise=station has confidence 80% here, and fails overall" in printed
    studies = {path.parent.name: json.loads(path.read_text()) for path in tmp_path.glob("d/*/study.json")}
    assert {name: each["study"]["options"]["mode"] for name, each in studies.items()} == {
        "discover": "discover",
        "pooling": "discover",
        "beyond-chance": "discover",
        "pathways": "discover",
        "verify": "verify",
        "release": "release",
    }
    assert "chronic-pain → flu (from pooling)" in printed
    rules = (tmp_path / "d/beyond-chance/rules.csv").read_text()
    assert ("metformin" in rules, "flu" in rules) == (True, False)
    assert ("stats" in studies["release"], studies["release"]["found"]["patterns"] > 0) == (False, True)
    assert [path.name for path in tmp_path.iterdir()] == ["d"]


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ([""], ["--min-support=0.5"], "no records"),
        (["a b\n"], ["--min-support=5"], "--min-support"),
        (["a b\n"], ["--min-count=1", "--out=a.dat/out"], "cannot write"),
        (["a b\n"], ["--min-count=1", "--min-lift=2"], "--min-confidence"),
        (["a b\n", "a\n"], ["--top-k=2", "--mode=verify"], "--top-k has no meaning"),
        (["a b\n"], ["--min-count=1", "--keep=all", "--keep=closed"], "--keep takes one value, and is given 2 times"),
        (["a b\n", ""], ["--min-count=1"], "b.dat: it is empty"),
        (["a b\n", "c d\n"], ["--min-count=1"], "no label in common"),
        ([" ".join(map(str, range(60)))] * 2, ["--min-count=2"], "--max-size"),
    ],
)
def test_bad_input_exits_with_2(tmp_path, files, options, message):
    names = ["a.dat", "b.dat"][: len(files)]
    for name, text in zip(names, files, strict=True):
        (tmp_path / name).write_text(text)
    assert message in comine(tmp_path, "mine" if len(files) == 1 else "simulate", *names, *options, status=2).stderr


def test_help_loads_nothing_heavy():
    probe = "import sys, coordinator.cli, party.cli; print({'numba', 'numpy', 'grpc', 'pydantic'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"


def test_a_plain_terminal(tmp_path):
    (tmp_path / "a.dat").write_text("crème 🧪\n")
    plain = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert r"cr\xe8me" in comine(tmp_path, "mine", "a.dat", "--min-count=1", "--min-confidence=1", env=plain).stdout


def test_inspect_shows_what_is_left_out(tmp_path):
    (tmp_path / "t.csv").write_text("kind\ntheft\ntheft\narson\nfraud\n")
    (tmp_path / "r.toml").write_text("[[filter]]\ncolumn = 'kind'\ndrop = ['arson']\n")
    (tmp_path / "c.txt").write_text("Kind=Theft\n")
    options = ["t.csv", "--columns=kind", "--recipe=r.toml", "--catalog=c.txt", "--json"]
    found = json.loads(comine(tmp_path, "inspect", *options, program="party").stdout)
    assert [found[name]["commonest"] for name in ("labels", "left_out_by_the_recipe", "left_out_by_the_catalog")] == [
        {"kind=theft": 2, "kind=fraud": 1},
        {"kind=arson": 1},
        {"kind=fraud": 1},
    ]


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b"a b\n" * 2**22) * 256)


def gigantic_line(path):
    with path.open("wb") as file:
        file.writelines([b"<graphml a='", *[b"x" * 2**20] * 40])


def zip_bomb(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("xl/worksheets/sheet1.xml", "w") as sheet,
    ):
        sheet.writelines([b" " * 2**20] * 100)


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(path)


def parquet_bomb(path):
    with pyarrow.parquet.ParquetWriter(
        path, (table := pyarrow.table({"a": pyarrow.repeat(True, 2**22)})).schema
    ) as writer:
        for _ in range(20):
            writer.write_table(table)


LAUGHS = (
    "<!DOCTYPE log [<!ENTITY a 'ha'>"
    + "".join(f"<!ENTITY {'a' * (n + 1)} '{f'&{chr(97) * n};' * 10}'>" for n in range(1, 12))
    + "]><log/>"
)


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("b.dat.gz", gzip_bomb, "unpacks to"),
        ("b.dat", gigantic_line, "line 1: the line is longer"),
        ("g.graphml", gigantic_line, "is longer"),
        ("g.graphml", lambda path: path.write_text("<graphml>" + "<a>" * 10**6), "nest"),
        ("g.jsonl", lambda path: path.write_text("[" * 10**6), "line 1"),
        ("l.xes", lambda path: path.write_text(LAUGHS), "entity"),
        ("t.xlsx", zip_bomb, "unpacks to"),
        ("t.xlsx", far_cell, "spread too thinly"),
        ("t.parquet", parquet_bomb, "unpacks to"),
    ],
)
def test_bombs_are_refused_under_a_memory_cap(tmp_path, name, make, message):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1500 * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    make(tmp_path / name)
    layout = ["--layout=table"] * name.startswith("t.")
    assert message in comine(tmp_path, "mine", name, "--min-count=1", *layout, status=2, preexec_fn=cap).stderr
