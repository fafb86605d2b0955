"""Start-up, every reader and writer, folders, and growth at ten times the records."""

import gzip
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import pandas as pd

from benchmarks.harness import COMINE, HOUSTON, Bench, process, publish, site_megabytes, study

_FILES = 305  # in a folder

# Runs a statement twice, on a small input to load the kernels and then for the clock.
_TIMED = """
import comine, json, pathlib, sys, time
from comine.writers.data import WRITERS
from comine.writers.report import render_report
kind, small, large, options = sys.argv[1:4] + [json.loads(sys.argv[4])]
for path in (small, large):
    if kind != "read":
        result = comine.mine(comine.read(path), **options["small" if path is small else "large"])
    started = time.perf_counter()
    if kind == "read":
        comine.read(path, **options)
    elif kind == "report":
        render_report(result, {})
    else:
        WRITERS[kind](result, "patterns", pathlib.Path(large + ".out"))
print(json.dumps([time.perf_counter() - started, kind != "read" and len(result.patterns)]))
"""


def startup(bench: Bench) -> None:
    baskets, graphs = (
        bench.write("b.dat", "", ["a b c\n", "a b\n"]),
        bench.write("g.gspan", "", ["t # 0\nv 0 A\nv 1 B\ne 0 1 x\n"]),
    )
    rules = ["--min-count=1", "--min-confidence=0.5"]
    commands = {
        "`mine`, itemsets": ["mine", baskets, *rules],
        "`mine`, graphs": ["mine", graphs, "--min-count=1"],
        "`simulate`, itemsets": ["simulate", baskets, baskets, *rules],
        "`simulate`, graphs": ["simulate", graphs, graphs, "--min-count=1"],
    }

    def measure() -> Iterator[list[Any]]:
        yield ["`--help`", "", process(*COMINE, "--help", repeats=5).seconds]
        for title, command in commands.items():
            command = [*COMINE, *command, "--out", bench.scratch / "out"]
            with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, XDG_CACHE_HOME=cache):
                yield [title, process(*command).seconds, process(*command, repeats=2).seconds]

    publish("startup", ["Command", "First run s", "Later runs s"], measure())


def growth(bench: Bench) -> None:
    def measure() -> Iterator[list[Any]]:
        for name, support in (("itemsets/retail.dat", "0.001"), ("graphs/cancer.gspan", "0.1")):
            alone = [
                process(*COMINE, "mine", bench.plain(name, copies), "--min-support", support)[:2] for copies in (1, 10)
            ]
            yield [f"`mine` {Path(name).stem} {support}", *alone[0], *alone[1]]
            row: list[Any] = [f"`discover` {Path(name).stem} {support}"]
            for copies in (1, 10):
                with bench.halves(name, copies=copies) as sites:
                    row += [study(sites, min_support=support)[0], site_megabytes(sites)]
            yield row

    publish("growth", ["Work", "s", "MB", "Ten times: s", "MB"], measure())


def _graphs(bench: Bench) -> list[tuple[list[str], list[list[str]]]]:
    lines = [[line.split() for line in text.splitlines()] for text in bench.records("graphs/pycfg.gspan")[1]]
    return [
        ([each[2] for each in graph if each[:1] == ["v"]], [each[1:] for each in graph if each[:1] == ["e"]])
        for graph in lines
    ]


def _inputs(bench: Bench, copies: int) -> dict[str, tuple[Path, dict[str, Any]]]:
    """A file for each reader. Copies of a record with an id get ids of their own."""

    def write(name: str, *parts: Any) -> Path:
        return bench.write(f"{copies}-{name}", "", [part if isinstance(part, str) else "".join(part) for part in parts])

    def repeated(name: str, rows: int | None = None, *, with_ids: bool = False) -> Path:
        header, own = bench.records(name)
        return write(
            Path(name).name, header, (f"{copy}-" * with_ids + row for copy in range(copies) for row in own[:rows])
        )

    graphs, crime = list(enumerate(_graphs(bench) * copies)), repeated("itemsets/houston_crime.csv")
    frame, table = pd.read_csv(crime, dtype=str), {"columns": HOUSTON}
    frame.to_parquet(parquet := write("crime.parquet"))
    frame[: 3000 * copies].to_excel(workbook := write("crime.xlsx"), index=False)
    pd.get_dummies(frame[["offense", "day"]], dtype=int).to_csv(onehot := write("onehot.csv"), index=False)
    events = repeated("graphs/helpdesk_events.csv", with_ids=True)
    event = '<event><string key="concept:name" value="{}"/><date key="time:timestamp" value="{}"/></event>\n'
    traces: dict[str, list[str]] = {}
    for case, *rest in (line.split(",") for line in events.read_text().splitlines()[1:]):
        traces.setdefault(case, []).append(event.format(*rest))
    node_link = (
        json.dumps(
            {
                "nodes": [{"id": v, "label": x} for v, x in enumerate(vs)],
                "edges": [dict(zip(("source", "target", "label"), e, strict=True)) for e in es],
            }
        )
        + "\n"
        for _, (vs, es) in graphs
    )
    graphml = (
        "<graph>" + "".join(f'<node id="{v}"><data key="label">{x}</data></node>' for v, x in enumerate(vs))
        + "".join(f'<edge source="{u}" target="{v}"/>' for u, v, _ in es) + "</graph>\n"
        for _, (vs, es) in graphs
    )  # fmt: skip
    (folder := bench.scratch / f"{copies}-TU").mkdir()
    firsts = [1]
    for _, (vs, _) in graphs:
        firsts.append(firsts[-1] + len(vs))
    (folder / "X_A.txt").write_text(
        "".join(f"{firsts[g] + int(u)}, {firsts[g] + int(v)}\n" for g, (_, es) in graphs for u, v, _ in es)
    )
    (folder / "X_graph_indicator.txt").write_text("".join(f"{g + 1}\n" * len(vs) for g, (vs, _) in graphs))
    smiles = [row.split(",")[1] + "\n" for row in bench.records("graphs/hiv_smiles.csv")[1][: 2000 * copies]]
    skip, edges = {"skip_bad_records": True}, (f"{g},{u},{v},{x}\n" for g, (_, es) in graphs for u, v, x in es)
    return {
        "retail.dat": (repeated("itemsets/retail.dat"), {}),
        "hiv.gspan": (repeated("graphs/hiv.gspan"), {}),
        "CSV baskets": (repeated("itemsets/groceries.csv"), {"layout": "baskets"}),
        "CSV table": (crime, table),
        "CSV long": (events, {"id_column": "case", "item_column": "activity"}),
        "CSV one-hot": (onehot, {"layout": "onehot"}),
        "CSV events": (events, {"id_column": "case", "item_column": "activity", "time_column": "time"}),
        "CSV edges": (write("edges.csv", "graph,source,target,label\n", edges), {"layout": "edges"}),
        "XLSX": (workbook, table),
        "Parquet": (parquet, table),
        "XES": (
            write("log.xes", "<log>", (f"<trace>{''.join(each)}</trace>" for each in traces.values()), "</log>"),
            {},
        ),
        "GraphML": (write("g.graphml", "<graphml>", graphml, "</graphml>"), {}),
        "Node-link": (write("g.jsonl", node_link), {}),
        "TU folder": (folder, {}),
        "SMILES": (write("m.smi", smiles), skip),
        "SDF": (
            write("m.sdf", [gzip.decompress((bench.data / "graphs/nci200.sdf.gz").read_bytes()).decode()] * copies),
            {},
        ),
    }


def _folders(bench: Bench) -> Iterator[tuple[str, Path, Path, dict[str, Any]]]:
    """The same rows as one file, and as a folder with a run of them in each file."""
    long = {"id_column": "case", "item_column": "activity"}
    inputs: dict[str, tuple[str, int, dict[str, Any]]] = {
        "CSV long": ("graphs/helpdesk_events.csv", 50, long),
        "CSV events": ("graphs/helpdesk_events.csv", 50, long | {"time_column": "time"}),
        "CSV table": ("itemsets/houston_crime.csv", 10, {"columns": HOUSTON}),
        "retail.dat": ("itemsets/retail.dat", 10, {}),
    }
    for title, (name, copies, options) in inputs.items():
        header, own = bench.records(name)
        prefixes = [f"{copy}-" if "id_column" in options else "" for copy in range(copies)]
        rows = [prefix + row for prefix in prefixes for row in own]
        (folder := bench.scratch / f"folder of {title}").mkdir()
        for part in range(_FILES):
            run = rows[len(rows) * part // _FILES : len(rows) * (part + 1) // _FILES]
            (folder / f"{part:03}{Path(name).suffix}").write_text(header + "".join(run))
        yield title, bench.write(f"whole-{Path(name).name}", header, rows), folder, options


def folders(bench: Bench) -> None:
    def seconds(path: Path, options: dict[str, Any]) -> float:
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        return process(*COMINE, "mine", path, *flags, "--min-support=0.05", repeats=3).seconds

    def measure() -> Iterator[list[Any]]:
        for title, file, folder, options in _folders(bench):
            whole, parted = seconds(file, options), seconds(folder, options)
            yield [title, file.stat().st_size / 1e6, whole, parted, parted / whole]

    publish("folders", ["`mine`", "MB", "One file s", f"{_FILES} files s", "Ratio"], measure())


def formats(bench: Bench) -> None:
    def timed(kind: str, small: Path, large: Path, options: dict[str, Any]) -> tuple[float, float, int]:
        run = process(sys.executable, "-c", _TIMED, kind, small, large, json.dumps(options))
        seconds, rows = json.loads(run.output)
        return seconds, run.megabytes, rows

    def reading() -> Iterator[list[Any]]:
        usual, tenfold = _inputs(bench, 1), _inputs(bench, 10)
        for title, (path, options) in usual.items():
            size = sum(each.stat().st_size for each in (path.iterdir() if path.is_dir() else [path])) / 1e6
            yield [
                title,
                size,
                *timed("read", path, path, options)[:2],
                *timed("read", path, tenfold[title][0], options)[:2],
            ]

    def writing() -> Iterator[list[Any]]:
        chess, compound = bench.plain("itemsets/chess.dat"), bench.plain("graphs/compound422.gspan")
        for kind in ("csv", "jsonl", "parquet", "report", "gspan"):
            path, supports = (compound, ("0.3", "0.16", "0.1")) if kind == "gspan" else (chess, ("0.9", "0.65", "0.5"))
            runs = [
                timed(kind, path, path, {"small": {"min_support": supports[0]}, "large": {"min_support": each}})
                for each in supports[1:]
            ]
            yield [kind, *(figure for seconds, megabytes, rows in runs for figure in (rows, seconds, megabytes))]

    publish("readers", ["Reader", "File MB", "s", "MB", "Ten times: s", "MB"], reading())
    publish("writers", ["Writer", "Patterns", "s", "MB", "Patterns", "s", "MB"], writing())
