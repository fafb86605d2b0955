"""Subgraphs beside submine, and what each pruning saves."""

import re
from collections.abc import Iterator
from typing import Any

import comine
from benchmarks.harness import COMINE, Bench, agree, peer, process, publish, study
from benchmarks.peers import best_of
from comine.mining.graphs import miner
from comine.mining.graphs.classes import ALL, MAXIMAL, Goal
from comine.study.options import Options

ROWS = [
    ("hiv", "0.1", False),
    ("hiv", "0.05", False),
    ("hiv", "0.4", True),
    ("cancer", "0.1", False),
    ("cancer", "0.05", False),
]
PRUNINGS = Goal._fields[4:]


def subgraphs(bench: Bench) -> None:
    alone, together = [], []
    for name, support, unlabelled in ROWS:
        data = comine.read(path := bench.plain(f"graphs/{name}.gspan"))
        question = {"min_support": support, "ignore_edge_labels": unlabelled}
        call, result = best_of(lambda data=data, question=question: comine.mine(data, **question))
        whole = process(
            *COMINE, "mine", path, "--min-support", support, *["--ignore-edge-labels"] * unlabelled, repeats=2
        )
        with bench.halves(f"graphs/{name}.gspan") as sites:
            joint_seconds, joint = study(sites, 2, **question)
        if unlabelled:
            path.write_text(re.sub(r"(?m)^(e \d+ \d+) \d+", r"\1 0", path.read_text()))
        answer = peer("submine", path, result.options.threshold(len(data)))
        agree(result, answer)
        agree(joint, answer)
        title, theirs = f"{name} {support}{', no edge labels' * unlabelled}", answer["whole"]
        memory = [answer["megabytes"], whole.megabytes, whole.megabytes / answer["megabytes"]]
        alone.append(
            [
                title,
                len(result.patterns),
                theirs,
                whole.seconds,
                theirs / whole.seconds,
                answer["seconds"] / call,
                *memory,
            ]
        )
        together.append([title, int(joint.stats["comparisons"]), theirs, joint_seconds, theirs / joint_seconds])
    header = ["Data, support", "Patterns", "submine s", "comine s", "Times faster", "The call alone"]
    publish("subgraphs", [*header, "submine MB", "comine MB", "Share of memory"], alone, means=[4, 5, 8])
    publish(
        "discover-graphs",
        ["Data, support", "Comparisons", "submine s", "comine s", "Times faster"],
        together,
        means=[4],
    )


def prunings(bench: Bench) -> None:
    prepared = comine.read(bench.plain("graphs/compound422.gspan")).prepared(Options(min_count=1))
    supports = prepared.vocabulary()
    settings = {"All patterns": (ALL, ()), "Maximal, no pruning": (MAXIMAL, ())}
    settings |= {f"Only {each.replace('_', ' ')}": (MAXIMAL, (each,)) for each in PRUNINGS}
    settings |= {f"All but {each.replace('_', ' ')}": (MAXIMAL, set(PRUNINGS) - {each}) for each in PRUNINGS}
    settings |= {"Maximal, as shipped": (MAXIMAL, PRUNINGS)}

    def measure() -> Iterator[list[Any]]:
        for title, (keep, used) in settings.items():
            row: list[Any] = [title]
            for count in (43, 22):
                store = prepared.store(sorted((key for key in supports if supports[key] >= count), key=supports.get))
                goal = Goal(count, 10**6, keep, 10**7, *(each in used for each in PRUNINGS))
                if count == 43 or len(used) in (0, len(PRUNINGS)):
                    seconds, mined = best_of(lambda store=store, goal=goal: miner.mine(store, goal))
                    row += [mined.forms.height, mined.visited, seconds]
            yield row + [""] * (7 - len(row))

    publish("prunings", ["compound422", "Found at 0.1", "Visited", "s", "Found at 0.05", "Visited", "s"], measure())
