"""Whether `--best` finds planted rules, and what lift, bands, the top K and a contrast cost."""

import sys
from collections.abc import Iterator
from typing import Any

from benchmarks.harness import HOUSTON, ROOT, Bench, publish, study
from coordinator.sandbox.sites import Data, Sandbox, local_sites

sys.path.append(str(ROOT / "tests/support"))
from planted import is_made_by_pooling, planted_sites, shuffled

QUESTION = {"min_support": "0.005", "min_confidence": "0.4", "max_size": 4}
SEEDS = range(1, 3)


def _written(bench: Bench, name: str, baskets: list[list[str]]) -> Data:
    return Data(bench.write(f"{name}.dat", "", (" ".join(basket or ["none"]) + "\n" for basket in baskets)))


def _planted(bench: Bench, seed: int) -> Iterator[list[Any]]:
    baskets, rules = planted_sites(seed)
    data = {
        site: {"data": _written(bench, site, rows), "shuffled": _written(bench, f"{site}-mixed", shuffled(rows, seed))}
        for site, rows in zip("ab", baskets, strict=True)
    }
    with local_sites(data) as sites:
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


def _times_as_long(sites: Sandbox, question: dict[str, Any], baseline: dict[str, Any]) -> list[Any]:
    seconds, result = study(sites, 3, **question)
    plain, _ = study(sites, 3, **baseline)
    return [len(result.patterns), seconds, plain, seconds / plain]


def questions(bench: Bench) -> None:
    """The top 1,000 beside a study at the threshold that it found, and a contrast beside a study of all the records."""
    rows = []
    for name in ("retail", "chess"):
        with bench.halves(f"itemsets/{name}.dat") as sites:
            _, found = study(sites, top_k=1000)
            threshold = min(pattern.support_low for pattern in found.patterns)
            rows.append([f"{name}, top 1,000", *_times_as_long(sites, {"top_k": 1000}, {"min_support": threshold})])
    reading = {"smiles_column": "smiles", "class_column": "HIV_active", "skip_bad_records": True}
    with bench.halves("graphs/hiv_smiles.csv", **reading) as sites:
        plain = {"min_support": "0.1"}
        rows.append(["hiv, active at 0.1", *_times_as_long(sites, plain | {"target": "1", "reveal": "counts"}, plain)])
    publish("questions", ["Data, question", "Patterns", "comine s", "Plain study s", "Times as long"], rows)
