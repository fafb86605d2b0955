"""Itemsets and rules, at one site and two, beside pyfim, rusket, mlxtend and Apriori."""

import csv
import gzip
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import comine
from benchmarks.harness import HOUSTON, Bench, agree, peer, publish, site_megabytes, study
from benchmarks.peers import best_of
from comine.mining.itemsets.rules import find_rules
from comine.mining.judge import LocalJudge

ROWS = [
    ("chess", "0.65"),
    ("chess", "0.5"),
    ("mushroom", "0.08"),
    ("connect", "0.77"),
    ("retail", "0.005"),
    ("retail", "0.00015"),
    ("T10I4D100K", "0.0002"),
]
# Nothing was tuned on these.
OTHER_ROWS = [("chess", "0.8"), ("mushroom", "0.25"), ("connect", "0.9"), ("retail", "0.001"), ("T10I4D100K", "0.005")]


def _mining(bench: Bench, rows: list[tuple[str, str]]) -> Iterator[list[Any]]:
    for name, support in rows:
        data = comine.read(path := bench.plain(f"itemsets/{name}.dat"))
        seconds, result = best_of(lambda data=data, support=support: comine.mine(data, min_support=support))
        answers = [peer(each, path, result.options.threshold(len(data))) for each in ("pyfim", "rusket")]
        agree(result, *answers)
        times = [answer["seconds"] for answer in answers]
        yield [
            f"{name} {support}",
            len(result.patterns),
            *times,
            seconds,
            min(times) / seconds,
            best_of(result.to_pandas)[0],
        ]


def fpgrowth(bench: Bench) -> None:
    header = ["Data, support", "Itemsets", "pyfim s", "rusket s", "comine s", "Times faster", "`to_pandas` s"]
    publish("fpgrowth", header, _mining(bench, ROWS), means=[5])
    publish("fpgrowth-other", header, _mining(bench, OTHER_ROWS), means=[5])


def rules(bench: Bench) -> None:
    path = bench.plain("itemsets/T10I4D100K.dat")
    result = comine.mine(comine.read(path), min_count=20, min_confidence="0.3")
    agree(result, answer := peer("mlxtend", path, 20, "0.3"), part="rules")
    seconds, _ = best_of(lambda: find_rules(result.locate.frequent, Fraction("0.3"), LocalJudge(), 10**7))
    row = [
        "T10I4D100K 0.0002, confidence 0.3",
        len(result.rules),
        answer["seconds"],
        seconds,
        answer["seconds"] / seconds,
    ]
    publish("rules", ["Data", "Rules", "mlxtend s", "comine s", "Times faster"], [row])


def discover(bench: Bench) -> None:
    def measure(rows: list[tuple[str, str]], repeats: int) -> Iterator[list[Any]]:
        for name, support in rows:
            with bench.halves(f"itemsets/{name}.dat") as sites:
                seconds, result = study(sites, repeats, min_support=support)
                megabytes = site_megabytes(sites)
            count = result.options.threshold(len(bench.records(f"itemsets/{name}.dat")[1]))
            agree(result, answer := peer("mlxtend", bench.plain(f"itemsets/{name}.dat"), count))
            traffic = [int(result.stats["comparisons"]), result.stats["bytes"] / 1e6]
            yield [f"{name} {support}", *traffic, megabytes, answer["seconds"], seconds, answer["seconds"] / seconds]

    header = ["Data, support", "Comparisons", "MB sent", "MB a site", "mlxtend s", "comine s", "Times faster"]
    publish("discover", header, measure([row for row in ROWS if row != ROWS[5]], 2), means=[6])
    publish("discover-other", header, measure([ROWS[5], *OTHER_ROWS], 2), means=[6])


def maximal(bench: Bench) -> None:
    def measure() -> Iterator[list[Any]]:
        for name, support in [("mushroom", "0.02"), ("connect", "0.5"), ("connect", "0.3"), ("chess", "0.3")]:
            question = {"min_support": support, "keep": "maximal"}
            with bench.halves(f"itemsets/{name}.dat") as sites:
                seconds, result = study(sites, 2, **question)
            pooled = comine.mine(comine.read(bench.plain(f"itemsets/{name}.dat")), **question)
            if {each.items for each in result.patterns} != {each.items for each in pooled.patterns}:
                raise RuntimeError("the answers differ")
            yield [f"{name} {support}", len(result.patterns), int(result.stats["comparisons"]), seconds]

    publish("maximal", ["Data, support", "Maximal itemsets", "Comparisons", "comine s"], measure())


def houston(bench: Bench) -> None:
    with bench.halves("itemsets/houston_crime.csv", HOUSTON) as sites:
        seconds, result = study(sites, min_support="0.001", min_confidence="0.3")
    row = ["Houston 0.001, confidence 0.3", len(result.patterns), len(result.rules), seconds]
    publish("houston", ["Data", "Itemsets", "Rules", "comine s"], [row])


def apriori(bench: Bench) -> None:
    """The rule paper's experiment: every rule of the first records of the Houston table."""
    with gzip.open(bench.data / "itemsets/houston_crime.csv.gz", "rt") as file:
        table = [[f"{name}={row[name]}" for name in HOUSTON.split(",")] for row in csv.DictReader(file)]
    numbers = {item: str(number) for number, item in enumerate({item for row in table for item in row})}

    def measure() -> Iterator[list[Any]]:
        for records, count in [(100, 1), (250, 1), (500, 1), (1000, 1), (1000, 300), (1000, 500)]:
            rows = [[numbers[item] for item in row] for row in table[:records]]
            seconds, result = best_of(
                lambda rows=rows, count=count: comine.mine(rows, min_count=count, min_confidence=0)
            )
            answer = peer("apriori", bench.write("crime.dat", "", (" ".join(row) + "\n" for row in rows)), count)
            agree(result, answer, part="rules")
            support = "any" if count == 1 else str(count / records)
            yield [records, support, len(result.rules), answer["seconds"], seconds, answer["seconds"] / seconds]

    publish("apriori", ["Records", "Support", "Rules", "Apriori s", "comine s", "Times faster"], measure())
