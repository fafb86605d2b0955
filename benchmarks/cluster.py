"""`discover` between two sites whose records are on Dask clusters."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import distributed
import numpy as np
import psutil

from benchmarks.harness import Bench, peak_megabytes, publish, site_megabytes, study
from coordinator.sandbox import sites as sandbox

_SHARD = 10**6


def _write_baskets(path: Path, seed: int) -> None:
    """Eight items of a thousand: two from one of fifty themes, and the others skewed towards the common ones."""
    random = np.random.default_rng(seed)
    items = (1000 * random.random((_SHARD, 8)) ** 3).astype(int)
    items[:, :2] = 100 + 4 * random.integers(50, size=(_SHARD, 1)) + random.integers(4, size=(_SHARD, 2))
    text = np.array([f"{item:03} ".encode() for item in range(1000)])[items].view(np.uint8).reshape(_SHARD, -1)
    text[:, -1] = ord("\n")
    path.write_bytes(text.tobytes())


def _run(files: dict[str, str], workers: int, support: str) -> list[Any]:
    with ExitStack() as stack:
        local = {
            "threads_per_worker": 1,
            "host": "127.0.0.1",
            "dashboard_address": "127.0.0.1:0",
            "memory_limit": 0,
            "silence_logs": 50,
        }
        clusters = {site: stack.enter_context(distributed.LocalCluster(n_workers=workers, **local)) for site in files}
        started = time.perf_counter()
        datasets = {
            site: {"data": sandbox.Data(Path(files[site]), cluster=clusters[site].scheduler_address)} for site in files
        }
        sites = stack.enter_context(sandbox.local_sites(datasets))
        adding, (first, result), (again, _) = (
            time.perf_counter() - started,
            *(study(sites, min_support=support) for _ in range(2)),
        )
        memory = peak_megabytes(psutil.Process(each.pid) for each in clusters["a"].workers.values())
        return [workers, len(result.patterns), adding, first, again, site_megabytes(sites), memory]


def cluster(bench: Bench) -> None:
    for seed, name in enumerate(f"{site}-{shard:02}.dat" for site in "ab" for shard in range(20)):
        _write_baskets(bench.scratch / name, seed)
    molecules = bench.records("graphs/hiv.gspan")[1] * 10
    for shard in range(20):
        bench.write(f"{'ab'[shard % 2]}-{shard // 2:02}.gspan", "", molecules[20_000 * shard : 20_000 * (shard + 1)])

    def measure() -> Iterator[list[Any]]:
        for title, pattern, workers, support in (
            ("2,000,000 baskets", "0[01].dat", 1, "0.002"),
            ("2,000,000 baskets", "0[01].dat", 2, "0.002"),
            ("20,000,000 baskets", "*.dat", 2, "0.002"),
            ("40,000 graphs", "0[01].gspan", 1, "0.1"),
            ("200,000 graphs", "*.gspan", 2, "0.1"),
        ):
            yield [title, *_run({site: f"{bench.scratch}/{site}-{pattern}" for site in "ab"}, workers, support)]

    header = ["At each site", "Workers", "Patterns", "Set-up s", "First study s", "Next s", "Daemon MB", "Workers MB"]
    publish("cluster", header, measure())
