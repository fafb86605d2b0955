"""Whether `--best` finds planted rules, and what lift and bands cost."""

import sys
from collections.abc import Iterator
from typing import Any

from benchmarks.harness import HOUSTON, ROOT, Bench, publish, study
from coordinator.sandbox.sites import Data, two_sites

sys.path.append(str(ROOT / "tests/support"))
from planted import is_made_by_pooling, planted_sites, shuffled

QUESTION = {"min_support": "0.008", "min_confidence": "0.4", "max_size": 4}
SEEDS = range(1, 4)


def _written(bench: Bench, name: str, baskets: list[list[str]]) -> Data:
    return Data(bench.write(f"{name}.dat", "", (" ".join(basket or ["none"]) + "\n" for basket in baskets)))


def _planted(bench: Bench, seed: int) -> Iterator[list[Any]]:
    baskets, rules = planted_sites(seed)
    data = {
        site: {"data": _written(bench, site, rows), "shuffled": _written(bench, f"{site}-mixed", shuffled(rows, seed))}
        for site, rows in zip("ab", baskets, strict=True)
    }
    with two_sites(data) as sites:
        for reveal in ("counts", "bands"):
            result = sites.client.run(sites.sites("data"), reveal=reveal, **QUESTION)
            best = result.filter(best=20).rules
            found = len({rule[:2] for rule in best} & set(rules))
            by_luck = sites.client.run(sites.sites("shuffled"), reveal=reveal, **QUESTION).filter(best=20).rules
            yield [seed, reveal, len(result.rules), found, sum(map(is_made_by_pooling, best)), len(by_luck)]


def findings(bench: Bench) -> None:
    header = ["Seed", "Revealed", "Rules", "Planted, of 10", "From pooling", "Kept when shuffled"]
    publish("best", header, (row for seed in SEEDS for row in _planted(bench, seed)))


def bands(bench: Bench) -> None:
    question = {"min_support": "0.001", "min_confidence": "0.3"}
    more: dict[str, dict[str, Any]] = {
        "Nothing": {},
        "`--min-lift 1.2 --reveal bands`": {"min_lift": "1.2", "reveal": "bands"},
        "`--reveal bands`": {"reveal": "bands"},
        "`--holds everywhere`": {"holds": "everywhere"},
    }
    with bench.halves("itemsets/houston_crime.csv", HOUSTON) as sites:
        times = {name: study(sites, 5, **question, **options) for name, options in more.items()}
    plain, _ = times["Nothing"]
    rows = ([name, len(result.rules), seconds, seconds / plain] for name, (seconds, result) in times.items())
    publish("bands", ["Added", "Rules", "comine s", "Times as long"], rows)
