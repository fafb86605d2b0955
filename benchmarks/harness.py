"""What the benchmarks share: data, processes, warm sites, and the tables of docs/performance.md."""

import gzip
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from statistics import geometric_mean
from string import ascii_lowercase
from typing import Any, NamedTuple

import psutil

from comine.readers.options import ReadOptions
from comine.results.result import Result
from coordinator.sandbox import sites as sandbox

ROOT = Path(__file__).parents[1]
COMINE = [sys.executable, "-m", "coordinator"]
HOUSTON = "offense,hour,day,month,beat,location"

Sites = AbstractContextManager[sandbox.Sandbox]

# Runs a command as the child of a small process, since a child's peak memory starts from its parent's.
_METER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def process(*command: Any, repeats: int = 1) -> Run:
    """The quickest of some runs of a whole process."""
    runs = []
    for _ in range(repeats):
        started = time.perf_counter()
        done = subprocess.run([sys.executable, "-IS", "-c", _METER, *map(str, command)], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr[-2000:])
        output, _, kilobytes = done.stdout.strip().rpartition("\n")
        runs.append(Run(time.perf_counter() - started, int(kilobytes) / 1024, output))
    return min(runs)


def peer(name: str, *arguments: Any) -> dict[str, Any]:
    python = ROOT / (".venv-spu" if name == "cheetah" else ".venv-peers") / "bin/python"
    run = process(python, "-P", ROOT / "benchmarks/peers.py", name, *arguments)
    answer = next(line for line in reversed(run.output.splitlines()) if line.startswith("{"))
    return {**json.loads(answer), "whole": run.seconds, "megabytes": run.megabytes}


def agree(result: Result, *answers: dict[str, Any], part: str = "patterns") -> None:
    """All found equally many rows, and where there are counts, the same sum of them."""
    findings = result.findings
    rows = findings.kept if part == "patterns" else findings.rules[:, 0]
    for answer in answers:
        total = answer["total"] if findings.counts is None else int(findings.counts[rows].sum())
        if (len(rows), total) != (answer["rows"], answer["total"]):
            raise RuntimeError(f"the answers differ: {len(rows)} rows summing to {total}, and {answer}")


class Bench(NamedTuple):
    data: Path
    scratch: Path

    def records(self, name: str) -> tuple[str, list[str]]:
        """A data set's header and the text of each record."""
        text = gzip.decompress((self.data / f"{name}.gz").read_bytes()).decode()
        rows = re.split(r"(?m)^(?=t )", text)[1:] if name.endswith(".gspan") else text.splitlines(keepends=True)
        return (rows[0], rows[1:]) if name.endswith(".csv") else ("", [row for row in rows if row.strip()])

    def write(self, name: str, header: str, rows: Iterable[str]) -> Path:
        path = self.scratch / Path(name).name
        path.write_text(header + "".join(rows))
        return path

    def plain(self, name: str, copies: int = 1) -> Path:
        header, rows = self.records(name)
        return self.write(name, header, rows * copies)

    def halves(self, name: str, columns: str = "", copies: int = 1, **more: Any) -> Sites:
        return self.split(name, 2, columns, copies, **more)

    def split(self, name: str, count: int, columns: str = "", copies: int = 1, **more: Any) -> Sites:
        """Warm daemons, each of which has an equal run of a data set's records as `data`."""
        header, rows = self.records(name)
        reading = ReadOptions(columns=columns or (), **more)
        data = {}
        for place, site in enumerate(ascii_lowercase[:count]):
            part = rows[len(rows) * place // count : len(rows) * (place + 1) // count]
            path = self.write(f"{site}-{Path(name).name}", header, part * copies)
            data[site] = {"data": sandbox.Data(path, reading, floor=1)}
        return sandbox.local_sites(data)


def study(sites: sandbox.Sandbox, repeats: int = 1, **options: Any) -> tuple[float, Result]:
    """The least time from submission to result."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = sites.client.run(sites.sites("data"), **options)
        times.append(time.perf_counter() - started)
    return min(times), result


def peak_megabytes(processes: Iterable[psutil.Process]) -> float:
    texts = (Path(f"/proc/{each.pid}/status").read_text() for each in processes)
    return sum(int(text.split("VmHWM:")[1].split()[0]) for text in texts) / 1024


def site_megabytes(sites: sandbox.Sandbox) -> float:
    """The peaks of a daemon and of its children, added up, at the larger site."""
    daemons = [psutil.Process(daemon.pid) for daemon in sites.daemons]
    return max(peak_megabytes([daemon, *daemon.children()]) for daemon in daemons)


def cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")
    return f"{value:,}" if isinstance(value, int) else str(value)


def publish(name: str, header: Sequence[str], rows: Iterable[Sequence[Any]], means: Sequence[int] = ()) -> None:
    """Print a table as its rows come, and put it between its two markers. `means` are the columns to average."""
    table = []
    for row in rows:
        table.append(row)
        print(name, *map(cell, row), sep=" | ", flush=True)
    if means:
        averages = {column: geometric_mean(row[column] for row in table) for column in means}
        table.append(
            ["Geometric mean", *(f"**{cell(averages[i])}**" if i in means else "" for i in range(1, len(header)))]
        )
        print(name, *table[-1], sep=" | ", flush=True)
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *([cell(value) for value in row] for row in table)]
    text = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    page = Path(os.environ.get("BENCH_PAGE") or ROOT / "docs/performance.md")
    start, end = f"<!-- {name} -->\n", "<!-- end -->"
    before, found, rest = page.read_text().partition(start)
    page.write_text(before + start + text + end + (rest.partition(end)[2] if found else "\n"))
