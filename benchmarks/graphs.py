"""Subgraphs beside submine and Gaston, and what each pruning saves."""

import os
import re
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import comine
from benchmarks.harness import COMINE, Bench, Run, agree, peer, process, publish, study
from benchmarks.peers import best_of
from comine.mining.condensing import condense
from comine.mining.graphs import miner
from comine.mining.graphs.classes import ALL, MAXIMAL, Goal
from comine.mining.graphs.store import Store
from comine.mining.judge import LocalJudge
from comine.study.options import Options

# The data set, the support, and whether the edge labels are ignored
ROWS = [
    ("hiv", "0.1", False),
    ("hiv", "0.05", False),
    ("hiv", "0.4", True),
    ("cancer", "0.1", False),
    ("cancer", "0.05", False),
]
PRUNINGS = tuple(Goal._field_defaults)

# The path of a built Gaston (Nijssen and Kok, 2004). Without one, its rows are left out.
_GASTON = os.environ.get("GASTON")

# Supports, as counts of compound422's records
_COMPOUND_COUNTS = {"0.1": 43, "0.07": 30, "0.05": 22}
_HIGH_COUNT = _COMPOUND_COUNTS["0.1"]
_LOW_COUNT = _COMPOUND_COUNTS["0.05"]
_NO_LIMIT = 10**7


def subgraphs(bench: Bench) -> None:
    alone, together, beside_gaston = zip(*(_beside_peers(bench, *row) for row in ROWS), strict=True)
    times = ["submine s", "comine s", "Times faster"]
    memory = ["submine MB", "comine MB", "Share of memory"]
    publish("subgraphs", ["Data, support", "Patterns", *times, "The call alone", *memory], alone, means=[4, 5, 8])
    publish("discover-graphs", ["Data, support", "Comparisons", *times], together, means=[4])
    if _GASTON:
        header = ["Data, support", "Gaston s", "comine s", "Times faster", "Gaston MB", "comine MB"]
        publish("gaston", header, beside_gaston, means=[3])


def _beside_peers(bench: Bench, name: str, support: str, unlabelled: bool) -> tuple[list[Any], ...]:
    """Beside submine, a row for one site and a row for two. Then a row beside Gaston, which is empty without it."""
    path = bench.plain(f"graphs/{name}.gspan")
    data = comine.read(path)
    question = {"min_support": support, "ignore_edge_labels": unlabelled}
    title = f"{name} {support}"
    flags = ["--min-support", support]
    if unlabelled:
        title += ", no edge labels"
        flags.append("--ignore-edge-labels")

    call_seconds, result = best_of(partial(comine.mine, data, **question))
    command = process(*COMINE, "mine", path, *flags, repeats=2)
    with bench.halves(f"graphs/{name}.gspan") as sites:
        joint_seconds, joint = study(sites, 2, **question)

    if unlabelled:  # the peers have no such option, so every edge gets the label 0
        path.write_text(re.sub(r"(?m)^(e \d+ \d+) \d+", r"\1 0", path.read_text()))
    count = result.options.threshold(len(data))
    answer = peer("submine", path, count)
    agree(result, answer)
    agree(joint, answer)

    theirs = answer["whole"]
    times = [theirs, command.seconds, theirs / command.seconds]
    memory = [answer["megabytes"], command.megabytes, command.megabytes / answer["megabytes"]]
    alone = [title, len(result.patterns), *times, answer["seconds"] / call_seconds, *memory]
    together = [title, int(joint.stats["comparisons"]), theirs, joint_seconds, theirs / joint_seconds]
    if not _GASTON:
        return alone, together, []
    gaston = _gaston(path, count, len(result.patterns))
    times = [gaston.seconds, command.seconds, gaston.seconds / command.seconds]
    return alone, together, [title, *times, gaston.megabytes, command.megabytes]


def _gaston(path: Path, count: int, expected: int) -> Run:
    """A whole process, which only counts its patterns. The last total that it prints is that of them all."""
    run = process(_GASTON, count, path)
    found = int(re.findall(r"total: (\d+)", run.output)[-1])
    if found != expected:
        raise RuntimeError(f"the answers differ: {expected} patterns, and {found} from Gaston")
    return run


def condensed(bench: Bench) -> None:
    """The miner's call for each --keep. The pruned searches must agree with condensing the full one."""
    path = bench.plain("graphs/compound422.gspan")
    records = comine.read(path).prepared(Options(min_count=1))

    def rows() -> Iterator[list[Any]]:
        for support, count in _COMPOUND_COUNTS.items():
            mine = partial(records.mine, count, None, limit=_NO_LIMIT)
            all_seconds, frequent = best_of(partial(mine, "all"))
            yield [f"{support}, all", frequent.patterns.height, all_seconds, 1.0]
            for keep in ("closed", "maximal"):
                seconds, found = best_of(partial(mine, keep))
                expected = frequent.where(condense(frequent, keep, LocalJudge()))
                if not np.array_equal(found.patterns.values, expected.patterns.values):
                    raise RuntimeError(f"the {keep} patterns differ from those among all the frequent ones")
                yield [f"{support}, {keep}", found.patterns.height, seconds, all_seconds / seconds]
            if _GASTON:
                seconds = _gaston(path, count, frequent.patterns.height).seconds
                yield [f"{support}, all, by Gaston", frequent.patterns.height, seconds, all_seconds / seconds]

    publish("condensed", ["compound422", "Patterns", "s", "Times faster than all"], rows())


def prunings(bench: Bench) -> None:
    prepared = comine.read(bench.plain("graphs/compound422.gspan")).prepared(Options(min_count=1))
    supports = prepared.vocabulary()

    def store_at(count: int) -> Store:
        frequent = [key for key, support in supports.items() if support >= count]
        return prepared.store(sorted(frequent, key=supports.get))

    def figures(count: int, keep: int, used: Collection[str]) -> list[Any]:
        switches = {each: each in used for each in PRUNINGS}
        goal = Goal(count, max_size=10**6, keep=keep, limit=_NO_LIMIT, **switches)
        seconds, mined = best_of(partial(miner.mine, store_at(count), goal))
        return [mined.forms.height, mined.trees, mined.cyclic, seconds]

    def row(title: str, keep: int, used: Collection[str]) -> list[Any]:
        """The low count takes long, so it is run only with none of the prunings or with all."""
        high = figures(_HIGH_COUNT, keep, used)
        low = figures(_LOW_COUNT, keep, used) if len(used) in (0, len(PRUNINGS)) else [""] * len(high)
        return [title, *high, *low]

    rows = [row("All patterns", ALL, ()), row("Maximal, no pruning", MAXIMAL, ())]
    rows += [row(f"Only {each.replace('_', ' ')}", MAXIMAL, {each}) for each in PRUNINGS]
    rows += [row(f"All but {each.replace('_', ' ')}", MAXIMAL, set(PRUNINGS) - {each}) for each in PRUNINGS]
    rows.append(row("Maximal, as shipped", MAXIMAL, PRUNINGS))
    work = ["Trees", "With a cycle", "s"]
    publish("prunings", ["compound422", "Found at 0.1", *work, "Found at 0.05", *work], rows)
