"""Runs one peer in its own environment: `python peers.py NAME ARGUMENT...`. The last line printed is JSON.

Thresholds are counts. Each peer is given them in the way that keeps the patterns which sit exactly on one.
"""

import gc
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def best_of(work: Callable[[], Any]) -> tuple[float, Any]:
    times: list[float] = []
    while len(times) < 7 and sum(times) < 1.5:
        answer, started = None, time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - started)
    return min(times), answer


def baskets(path: str) -> list[list[int]]:
    return [list(map(int, line.split())) for line in Path(path).read_text().splitlines() if line.strip()]


def matrix(path: str) -> Any:
    import numpy as np
    from scipy import sparse

    rows = [sorted(set(row)) for row in baskets(path)]
    items = np.concatenate(rows)
    return sparse.csr_matrix((np.ones(len(items), bool), items, np.cumsum([0, *map(len, rows)])))


def from_frame(seconds: float, frame: Any, records: int) -> dict[str, Any]:
    return {"seconds": seconds, "rows": len(frame), "total": int((frame["support"] * records).round().sum())}


def pyfim(path: str, count: str) -> dict[str, Any]:
    import fim

    rows = [*baskets(path), []]  # or it leaves out the items that are in every basket
    runs = [
        best_of(lambda miner=miner: miner(rows, supp=-int(count), report="a")) for miner in (fim.fpgrowth, fim.eclat)
    ]
    return {"seconds": min(run[0] for run in runs), "rows": len(runs[0][1]), "total": sum(row[1] for row in runs[0][1])}


def rusket(path: str, count: str) -> dict[str, Any]:
    import rusket

    data = matrix(path)
    return from_frame(*best_of(lambda: rusket.fpgrowth(data, (int(count) - 0.5) / data.shape[0])), data.shape[0])


def mlxtend(path: str, count: str, confidence: str = "") -> dict[str, Any]:
    import pandas as pd
    from mlxtend.frequent_patterns import association_rules, fpgrowth

    data = matrix(path)
    frame, records = pd.DataFrame(data.toarray()), data.shape[0]
    seconds, itemsets = best_of(lambda: fpgrowth(frame, (int(count) - 0.5) / records))
    if confidence:
        seconds, itemsets = best_of(
            lambda: association_rules(itemsets, records, min_threshold=float(confidence) - 1e-9)
        )
    return from_frame(seconds, itemsets, records)


def apriori(path: str, count: str) -> dict[str, Any]:
    from efficient_apriori import apriori

    rows = list(map(tuple, baskets(path)))
    seconds, (_, rules) = best_of(lambda: apriori(rows, (int(count) - 0.5) / len(rows), 0, max_length=99))
    return {"seconds": seconds, "rows": len(rules), "total": sum(rule.count_full for rule in rules)}


def submine(path: str, count: str) -> dict[str, Any]:
    from submine.algorithms.gspan_cpp import mine_from_string

    text = Path(path).read_text()
    seconds, found = best_of(lambda: [each for each in mine_from_string(text, minsup=int(count)) if each["edges"]])
    return {"seconds": seconds, "rows": len(found), "total": sum(each["support"] for each in found)}


def cheetah(count: str) -> dict[str, Any]:
    """The CPU seconds of both parties."""
    import jax
    import numpy as np
    import spu
    from spu.utils.simulation import Simulator, sim_jax

    jax.config.update("jax_enable_x64", True)
    a, b = np.random.default_rng(0).integers(-(2**29), 2**29, (2, int(count)), np.int32)
    config = spu.RuntimeConfig(protocol=spu.ProtocolKind.CHEETAH, field=spu.FieldType.FM32)
    compare, started = sim_jax(Simulator(2, config), lambda a, b: a + b >= 0), time.process_time()
    verdicts = compare(a, b)
    return {"seconds": time.process_time() - started, "right": bool((verdicts == (a + b >= 0)).all())}


if __name__ == "__main__":
    gc.disable()
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
