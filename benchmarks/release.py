"""The accuracy of releases, with both sites' noise: the graph paper's experiment, and sets of itemsets."""

import functools
import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import comine
from benchmarks.harness import HOUSTON, ROOT, Bench, publish, study
from comine.base.elements import ELEMENTS
from comine.base.ragged import Array, Ragged
from comine.mining.condensing import condense
from comine.mining.interfaces import Counter, Frequent
from comine.mining.judge import LocalJudge
from comine.protocols.runner import run_study
from comine.results.findings import Findings
from comine.secure.links import Links
from comine.secure.loopback import run_both
from comine.study.definition import Participant, Study
from comine.study.options import Options
from comine.study.terms import Terms

RUNS = 10
THRESHOLDS = [{"min_support": each} for each in ("0.4", "0.45", "0.5", "0.55", "0.6")]
TOP_KS = [{"top_k": k} for k in (20, 40, 60, 80, 100)]
GRAPHS = {"ignore_edge_labels": True, "catalog": [str(number) for number in ELEMENTS.values()]}
DFG = {"mechanism": "dfg", "max_size": 9}
MECHANISMS = {
    "ε 0.2": {"epsilon": "0.2"},
    "ε 0.2, pure": {"epsilon": "0.2", "delta": 0},
    "ε 1": {"epsilon": 1},
    "dfg, ε 0.2": {"epsilon": "0.2", **DFG},
    "dfg, ε 1": {"epsilon": 1, **DFG},
}

# The data, the question and ε. The first five are hard, and guided the mechanism.
ITEMSETS = [
    ("mushroom.dat", {"min_support": "0.3"}, "0.2"),
    ("chess.dat", {"min_support": "0.9"}, "1"),
    ("retail.dat", {"min_support": "0.005"}, "1"),
    ("houston_crime.csv", {"min_support": "0.005"}, "0.2"),
    ("T10I4D100K.dat", {"min_support": "0.01"}, "0.2"),
    ("mushroom.dat", {"min_support": "0.4"}, "1"),
    ("mushroom.dat", {"top_k": 100}, "0.2"),
    ("chess.dat", {"min_support": "0.9"}, "0.2"),
    ("connect.dat", {"min_support": "0.97"}, "0.2"),
    ("retail.dat", {"min_support": "0.01"}, "1"),
    ("retail.dat", {"min_support": "0.01"}, "0.2"),
    ("retail.dat", {"top_k": 100}, "1"),
    ("houston_crime.csv", {"min_support": "0.01"}, "1"),
    ("groceries.csv", {"min_support": "0.02"}, "1"),
]
READING = {"houston_crime.csv": {"columns": HOUSTON}, "groceries.csv": {"layout": "baskets"}}


class _Remembering(Counter):
    """One site's records and their counter, which keep exact counts from run to run. The noise is always fresh."""

    def __init__(self, records: Any) -> None:
        self._records, self._prepared, self._counts = records, None, {}
        self.truths: dict[str, Any] = {}

    def prepared(self, options: Options) -> "_Remembering":
        if self._prepared is None:
            self._prepared = self._records.prepared(options)
            self.catalog_keys = functools.cache(self._prepared.catalog_keys)
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(self._prepared, name)

    def __len__(self) -> int:
        return len(self._records)

    def counter(self, space: Any) -> "_Remembering":
        self._space, self._counter = space, functools.cache(lambda: self._prepared.counter(space))
        return self

    def count(self, patterns: Ragged) -> Array:
        names = self._space.names(patterns)
        if (new := np.array([name not in self._counts for name in names], bool)).any():
            unseen = patterns.where(new)
            self._counts.update(zip(self._space.names(unseen), self._counter().count(unseen), strict=True))
        return np.array([self._counts[name] for name in names], np.int64)

    def holders(self, patterns: Ragged) -> Iterator[Array]:
        if self.kind == "itemsets":  # quick to find, and too many to keep
            return self._counter().holders(patterns)
        if (key := (*self._space.keys, patterns.values.tobytes())) not in self._counts:
            self._counts[key] = list(self._counter().holders(patterns))
        return iter(self._counts[key])


def _halves(records: Any) -> list[_Remembering]:
    first = np.arange(len(records)) < len(records) // 2
    ragged = {name: rows for name, rows in vars(records).items() if isinstance(rows, Ragged)}
    return [
        _Remembering(replace(records, **{name: rows.where(half) for name, rows in ragged.items()}))
        for half in (first, ~first)
    ]


def _named(frequent: Frequent) -> tuple[dict[bytes, int], set[bytes]]:
    names = frequent.space.names(frequent.patterns)
    maximal = {name for name, kept in zip(names, condense(frequent, "maximal", LocalJudge()), strict=True) if kept}
    return dict(zip(names, frequent.counts.tolist(), strict=True)), maximal


def _scores(records: Any, halves: list[_Remembering], question: dict[str, Any], mechanism: dict[str, Any]) -> Array:
    """Means over the runs, of the figures in `_spelled` and then of those in `_itemset_row`."""
    if (key := repr(question)) not in halves[0].truths:
        halves[0].truths[key] = _named(comine.mine(records, **question).locate.frequent)
    truth, true_maximal = halves[0].truths[key]
    sites = Participant("a" * 64, "a"), Participant("b" * 64, "b")
    asked = Study("0" * 32, "", sites, Options.of_study(**question, **mechanism), records.schema)
    scores = []
    for _ in range(RUNS):
        (outcome, _), _ = run_both(
            lambda channel: run_study(Links.of_pair(channel), asked, halves[channel.is_a], Terms(1), lambda _: None)
        )
        findings = outcome.shared
        frequent, rows = _as_frequent(findings, halves[0]._space)
        found, maximal = _named(frequent)
        errors = [abs(found[name] - truth[name]) / truth[name] for name in found.keys() & truth.keys()]
        pairs = ((found.keys(), truth.keys()), (maximal, true_maximal))
        f_scores = [2 * len(a & b) / (len(a) + len(b)) for a, b in pairs]
        true_counts = sum(half.count(frequent.patterns) for half in halves)
        lows, highs = findings.intervals[rows].T
        covered = np.count_nonzero((lows <= true_counts) & (true_counts <= highs))
        shares = [part / len(found) if found else np.nan for part in (len(errors), covered)]
        reliable = findings.reliable_support or 1
        scores.append([*f_scores, np.mean(errors or [1]), *shares, reliable, findings.cut_short])
    return np.nanmean(scores, axis=0)


def _as_frequent(findings: Findings, space: Any) -> tuple[Frequent, Array]:
    """Find a release's patterns again in the space that it used. Also returns their rows in the findings."""
    row_of = {bytes(pattern): row for row, pattern in enumerate(findings.table.split(findings.table.values))}
    batch, parts = space.seeds(), []
    while batch.height:
        spelled = space.spelled(batch)
        rows = np.array([row_of.get(bytes(pattern), -1) for pattern in spelled.split(spelled.values)], np.int64)
        parts.append(Frequent(space, batch, rows).where(rows >= 0))
        batch = Ragged.joined(space.extend(parts[-1].patterns))
    _, patterns, rows, _ = Frequent.joined(space, parts)
    return Frequent(space, patterns, findings.counts[rows]), rows


def _graph_scores(path: Path) -> dict[tuple[int, str], Array]:
    halves = _halves(records := comine.read(path))
    return {
        (row, title): _scores(records, halves, question | GRAPHS, mechanism)
        for row, question in enumerate(THRESHOLDS + TOP_KS)
        for title, mechanism in MECHANISMS.items()
        if "top_k" not in question or "mechanism" not in mechanism
    }


def _spelled(scores: Array | None) -> str:
    """The F-score, that of the maximal patterns, and the relative error of the true patterns' counts."""
    return "" if scores is None else f"{scores[0]:.3f} / {scores[1]:.2f} / {scores[2]:.1%}"


def _plot(scores: dict[str, dict[tuple[int, str], Array]]) -> None:
    from matplotlib.figure import Figure

    figure, questions = Figure(figsize=(12, 5.5), layout="constrained"), THRESHOLDS + TOP_KS
    for axes, (name, table) in zip(figure.subplots(2, 4), scores.items(), strict=True):
        panels = [(column, rows) for rows in (range(5), range(5, 10)) for column in (0, 2)]
        for axis, (column, rows) in zip(axes, panels, strict=True):
            for title in (title for title in MECHANISMS if (rows[0], title) in table):
                values = [table[row, title][column] for row in rows]
                axis.plot([float(*questions[row].values()) for row in rows], values, marker=".", label=title)
            axis.set(
                title=f"{name}: {'relative error' if column else 'F-score'}", xlabel="k" if rows[0] else "threshold"
            )
    figure.axes[0].legend(fontsize="small")
    figure.savefig(ROOT / "docs/accuracy.png", dpi=80)


def accuracy(bench: Bench) -> None:
    names = ["hiv", "cancer"]
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        scores = dict(
            zip(names, pool.map(_graph_scores, [bench.data / f"graphs/{name}.gspan.gz" for name in names]), strict=True)
        )
    titles = [_title(each) for each in THRESHOLDS + TOP_KS]
    for name, table in scores.items():
        rows = ([title, *(_spelled(table.get((row, each))) for each in MECHANISMS)] for row, title in enumerate(titles))
        publish(f"accuracy-{name}", [name, *MECHANISMS], rows)
    _plot(scores)

    columns = ["F-score", "Maximal", "Precision", "Error", "In interval", "Reliable from", "Cut short"]
    publish("accuracy-itemsets", ["Data, support, ε", *columns], (_itemset_row(bench, *each) for each in ITEMSETS))


def _itemset_row(bench: Bench, name: str, question: dict[str, Any], epsilon: str) -> list[str]:
    records = comine.read(bench.data / f"itemsets/{name}.gz", **READING.get(name, {}))
    scores = _scores(records, _halves(records), question, {"epsilon": epsilon})
    f_score, maximal, error, precision, covered, reliable, cut_short = scores
    return [
        f"{Path(name).stem}, {_title(question)}, {epsilon}",
        *(f"{f_score:.3f}", f"{maximal:.2f}", f"{precision:.2f}", f"{error:.1%}", f"{covered:.1%}"),
        *(f"{reliable:.3g}", f"{round(cut_short * RUNS)} of {RUNS}"),
    ]


def _title(question: dict[str, Any]) -> str:
    return f"k = {question['top_k']}" if "top_k" in question else question["min_support"]


def releases(bench: Bench) -> None:
    def measure() -> Iterator[list[Any]]:
        for name in ("hiv", "cancer"):
            with bench.halves(f"graphs/{name}.gspan") as sites:
                for title, question in (("0.4", THRESHOLDS[0]), ("0.6", THRESHOLDS[-1]), ("k = 100", TOP_KS[-1])):
                    usable = [
                        each for each in MECHANISMS.values() if "top_k" not in question or "mechanism" not in each
                    ]
                    times = [study(sites, **question, **GRAPHS, **each)[0] for each in usable]
                    yield [f"{name} {title}", *times, *[""] * (len(MECHANISMS) - len(times))]

    publish("releases", ["Seconds", *MECHANISMS], measure())
