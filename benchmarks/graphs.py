"""Subgraphs beside submine, and what each pruning saves."""

import re
from collections.abc import Collection
from functools import partial
from typing import Any

import comine
from benchmarks.harness import COMINE, Bench, agree, peer, process, publish, study
from benchmarks.peers import best_of
from comine.mining.graphs import miner
from comine.mining.graphs.classes import ALL, MAXIMAL, Goal
from comine.mining.graphs.store import Store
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

# 10% and 5% of compound422's records
_HIGH_COUNT = 43
_LOW_COUNT = 22


def subgraphs(bench: Bench) -> None:
    alone, together = zip(*(_beside_submine(bench, *row) for row in ROWS), strict=True)
    times = ["submine s", "comine s", "Times faster"]
    memory = ["submine MB", "comine MB", "Share of memory"]
    publish("subgraphs", ["Data, support", "Patterns", *times, "The call alone", *memory], alone, means=[4, 5, 8])
    publish("discover-graphs", ["Data, support", "Comparisons", *times], together, means=[4])


def _beside_submine(bench: Bench, name: str, support: str, unlabelled: bool) -> tuple[list[Any], list[Any]]:
    """A row for one site, and a row for two."""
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

    if unlabelled:  # submine has no such option, so every edge gets the label 0
        path.write_text(re.sub(r"(?m)^(e \d+ \d+) \d+", r"\1 0", path.read_text()))
    answer = peer("submine", path, result.options.threshold(len(data)))
    agree(result, answer)
    agree(joint, answer)

    theirs = answer["whole"]
    times = [theirs, command.seconds, theirs / command.seconds]
    memory = [answer["megabytes"], command.megabytes, command.megabytes / answer["megabytes"]]
    alone = [title, len(result.patterns), *times, answer["seconds"] / call_seconds, *memory]
    together = [title, int(joint.stats["comparisons"]), theirs, joint_seconds, theirs / joint_seconds]
    return alone, together


def prunings(bench: Bench) -> None:
    prepared = comine.read(bench.plain("graphs/compound422.gspan")).prepared(Options(min_count=1))
    supports = prepared.vocabulary()

    def store_at(count: int) -> Store:
        frequent = [key for key, support in supports.items() if support >= count]
        return prepared.store(sorted(frequent, key=supports.get))

    def figures(count: int, keep: int, used: Collection[str]) -> list[Any]:
        switches = {each: each in used for each in PRUNINGS}
        goal = Goal(count, max_size=10**6, keep=keep, limit=10**7, **switches)
        seconds, mined = best_of(partial(miner.mine, store_at(count), goal))
        return [mined.forms.height, mined.visited, seconds]

    def row(title: str, keep: int, used: Collection[str]) -> list[Any]:
        """The low count takes long, so it is run only with none of the prunings or with all."""
        high = figures(_HIGH_COUNT, keep, used)
        low = figures(_LOW_COUNT, keep, used) if len(used) in (0, len(PRUNINGS)) else ["", "", ""]
        return [title, *high, *low]

    rows = [row("All patterns", ALL, ()), row("Maximal, no pruning", MAXIMAL, ())]
    rows += [row(f"Only {each.replace('_', ' ')}", MAXIMAL, {each}) for each in PRUNINGS]
    rows += [row(f"All but {each.replace('_', ' ')}", MAXIMAL, set(PRUNINGS) - {each}) for each in PRUNINGS]
    rows.append(row("Maximal, as shipped", MAXIMAL, PRUNINGS))
    publish("prunings", ["compound422", "Found at 0.1", "Visited", "s", "Found at 0.05", "Visited", "s"], rows)
