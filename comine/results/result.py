"""The result that users hold: findings with their question, as rows, columns, frames or graphs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar, overload

import numpy as np

from comine.base.ragged import Array, batches
from comine.errors import InputError
from comine.mining.interfaces import Counter, Frequent, Prepared
from comine.results.conversions import data_frame, networkx_graphs
from comine.results.filters import narrowed
from comine.results.findings import Findings, lifts
from comine.study.disclosure import question, who_learns
from comine.study.options import Options

Part = Literal["patterns", "rules"]
Verdict = Literal["fails", "undecided", "holds"]
Row = TypeVar("Row")

VERDICTS = np.array(["fails", "undecided", "holds"], object)
_BLOCK_VALUES = 2**19


class Itemset(NamedTuple):
    """A figure that the study does not reveal is None, here and in the other rows."""

    items: tuple[str, ...]
    count: int | None = None  # type: ignore[assignment]
    support: float | None = None
    verdict: Verdict | None = None
    count_low: int | None = None
    count_high: int | None = None


class Subgraph(NamedTuple):
    vertices: tuple[str, ...]
    edges: tuple[tuple[int, int, str], ...]
    count: int | None = None  # type: ignore[assignment]
    support: float | None = None
    verdict: Verdict | None = None
    count_low: int | None = None
    count_high: int | None = None


class Rule(NamedTuple):
    antecedent: tuple[str, ...]
    consequent: tuple[str, ...]
    count: int | None = None  # type: ignore[assignment]
    support: float | None = None
    confidence: float | None = None
    lift: float | None = None
    verdict: Verdict | None = None
    count_low: int | None = None
    count_high: int | None = None


class Rows(Sequence[Row]):
    """A read-only list whose rows are made when they are read."""

    def __init__(self, length: int, make: Callable[[Array], list[Row]]) -> None:
        self._length, self._make = length, make

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        chosen = range(self._length)[index]
        if isinstance(chosen, range):
            return self._make(np.arange(chosen.start, chosen.stop, chosen.step))
        return self._make(np.array([chosen]))[0]

    def __iter__(self) -> Iterator[Row]:
        for start in range(0, self._length, 4096):
            yield from self[start : start + 4096]

    def __repr__(self) -> str:
        return f"<{self._length:,} rows: {', '.join(map(repr, self[:3]))}{', …' * (self._length > 3)}>"


@dataclass(frozen=True)
class Locator:
    """Finds the local records that contain the rows of a table of findings."""

    records: Prepared
    frequent: Frequent

    @cached_property
    def _counter(self) -> Counter:
        return self.records.counter(self.frequent.space)

    @cached_property
    def _ids(self) -> Array:
        return np.array(self.records.ids, object)

    def ids(self, rows: Array) -> Iterator[list[str]]:
        for holders in self._counter.holders(self.frequent.patterns.take(rows)):
            yield list(map(str, self._ids[holders].tolist()))


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What a study found.

    Patterns come commonest first and rules most confident first. Without counts, the longest patterns come first.
    """

    options: Options
    findings: Findings
    stats: dict[str, float] = field(default_factory=dict)
    about: dict[str, Any] = field(default_factory=dict)
    locator: Locator | None = None

    def __repr__(self) -> str:
        return f"<Result: {len(self.patterns):,} patterns, {len(self.rules):,} rules>"

    @property
    def patterns(self) -> Sequence[Itemset] | Sequence[Subgraph]:
        return self.rows("patterns")

    @property
    def rules(self) -> Sequence[Rule]:
        return self.rows("rules")

    @property
    def question(self) -> str:
        return question(self.options, self.findings.kind, alone="id" not in self.about)

    @property
    def learned(self) -> dict[str, list[str]]:
        """What each role learned, in plain words."""
        return who_learns(self.options, alone="id" not in self.about)

    @property
    def stays_at_sites(self) -> bool:
        """Whether this is the analyst's result of `verify`, which says only that the study finished."""
        return self.options.mode == "verify" and self.findings.verdicts is None

    @property
    def parts(self) -> list[Part]:
        if self.stays_at_sites:
            return []
        return ["patterns"] if self.findings.rules is None else ["patterns", "rules"]

    @property
    def records(self) -> int | None:
        """The number of records, if the study reveals it."""
        return None if self.findings.counts is None else int(self.findings.counts[-1])

    def filter(
        self, *, contains: Sequence[str] | str = (), consequent: Sequence[str] | str = (), min_lift: float | None = None
    ) -> "Result":
        """Only what has all the labels in `contains`, and of the rules, those with such a consequent and lift.

        A table's column name stands for any of its items.
        """
        contains, consequent = ([each] if isinstance(each, str) else list(each) for each in (contains, consequent))
        filters = {"contains": contains, "consequent": consequent, "min_lift": min_lift}
        about = self.about | {
            "filters": self.about.get("filters", {}) | {name: value for name, value in filters.items() if value}
        }
        return replace(self, findings=narrowed(self.findings, contains, consequent, min_lift), about=about)

    def to_pandas(self, part: Part = "patterns") -> Any:
        """The patterns or the rules as a DataFrame, with the column names of mlxtend."""
        positions = np.arange(self.size(part))
        measures, counts = self.measures(part, positions), self.findings.counts
        if part == "rules" and counts is not None:
            sides = counts[self.table_rows(part, positions)[:, 1:].T] / counts[-1]
            measures["antecedent support"], measures["consequent support"] = sides
        return data_frame(self.shapes(part, positions), measures)

    def to_networkx(self) -> list[Any]:
        """The subgraphs as NetworkX graphs."""
        if self.findings.kind != "graphs":
            raise InputError("only subgraphs become NetworkX graphs; for itemsets use to_pandas()")
        return networkx_graphs(self.patterns, self.options.directed)

    def occurrences(self, pattern: int) -> list[str]:
        """The ids of the records that contain `patterns[pattern]`. Only `mine` knows them.

        A record with no id of its own goes by its line in the file, or by its position in a list.
        """
        return next(self.all_occurrences(np.array([range(self.size("patterns"))[pattern]])))

    def all_occurrences(self, positions: Array | None = None) -> Iterator[list[str]]:
        if self.locator is None:
            raise InputError("only a result of `mine` knows where its patterns occur")
        positions = np.arange(self.size("patterns")) if positions is None else positions
        return self.locator.ids(self.table_rows("patterns", positions)[:, 0])

    def size(self, part: Part) -> int:
        return len(self.findings.kept if part == "patterns" else self._rule_rows)

    def blocks(self, part: Part) -> list[Array]:
        """The positions of a part's rows, in runs that are small enough to turn into Python objects at once."""
        lengths = self.findings.table.lengths[self.table_rows(part, np.arange(self.size(part)))[:, 0]]
        return [np.arange(start, stop) for start, stop in batches(lengths, _BLOCK_VALUES)]

    def table_rows(self, part: Part, positions: Array) -> Array:
        """For each position, a pattern's row of the table, or those of a rule's whole, antecedent and consequent."""
        if part == "patterns":
            return self.findings.kept[self._pattern_order[positions], None]
        return self._rule_rows.take(self._rule_order[positions], axis=0)

    def shapes(self, part: Part, positions: Array, spell: Callable[[str], Any] = str) -> dict[str, list[Any]]:
        """The columns that say what each pattern or rule is, with every label passed through `spell`."""
        rows = self.table_rows(part, positions)
        if part == "rules":
            return {"antecedent": self._items(rows[:, 1], spell), "consequent": self._items(rows[:, 2], spell)}
        if self.findings.kind == "itemsets":
            return {"items": self._items(rows[:, 0], spell)}
        labels, codes = list(map(spell, self.findings.labels)), self.findings.table.take(rows[:, 0])
        graphs = [(code[1 : code[0] + 1], code[code[0] + 1 :]) for code in codes.split(codes.values.tolist())]
        return {
            "vertices": [tuple(labels[label] for label in vertices) for vertices, _ in graphs],
            "edges": [tuple((e[i], e[i + 1], labels[e[i + 2]]) for i in range(0, len(e), 3)) for _, e in graphs],
        }

    def measures(self, part: Part, positions: Array) -> dict[str, Array]:
        """The columns of figures that the study reveals."""
        findings, columns = self.findings, {}
        if findings.counts is not None:
            rows = self.table_rows(part, positions)
            counts, records = findings.counts[rows], findings.counts[-1]
            columns = {"count": counts[:, 0], "support": counts[:, 0] / records}
            if part == "rules":
                counts[:, 1:] = np.maximum(counts[:, 1:], 1)  # a site's own records may lack a joint rule's sides
                columns["confidence"], columns["lift"] = counts[:, 0] / counts[:, 1], lifts(counts, records)
            if findings.intervals is not None:
                columns["count_low"], columns["count_high"] = findings.intervals[rows[:, 0]].T
        if findings.verdicts is not None:
            order = self._pattern_order if part == "patterns" else self._rule_order + len(findings.kept)
            columns["verdict"] = VERDICTS[findings.verdicts[order[positions]]]
        return columns

    def rows(self, part: Part) -> Rows[Any]:
        row: Any = Rule if part == "rules" else Itemset if self.findings.kind == "itemsets" else Subgraph

        def make(positions: Array) -> list[Any]:
            figures = {name: column.tolist() for name, column in self.measures(part, positions).items()}
            columns = self.shapes(part, positions) | figures
            return [row(**dict(zip(columns, values, strict=True))) for values in zip(*columns.values(), strict=True)]

        return Rows(self.size(part), make)

    def _items(self, rows: Array, spell: Callable[[str], Any]) -> list[Any]:
        """Each itemset as a tuple in alphabetical order."""
        distinct, repeats = np.unique(rows, return_inverse=True)
        itemsets, (labels, ranks) = self.findings.table.take(distinct), self._alphabet
        ranked = np.sort(itemsets.owners << 32 | ranks[itemsets.values]) & 0xFFFFFFFF
        used = np.flatnonzero(np.bincount(ranked))
        spelled = np.empty(len(labels), object)
        spelled[used] = [spell(label) for label in labels[used]]
        tuples = itemsets.split(tuple(spelled[ranked].tolist()))
        return [tuples[index] for index in repeats.tolist()]

    @cached_property
    def _alphabet(self) -> tuple[Array, Array]:
        labels = np.array(self.findings.labels, object)
        order = np.argsort(labels)
        return labels[order], np.argsort(order)

    @property
    def _rule_rows(self) -> Array:
        return np.empty((0, 3), np.int32) if self.findings.rules is None else self.findings.rules

    @cached_property
    def _pattern_order(self) -> Array:
        findings = self.findings
        lengths = findings.table.lengths[findings.kept]
        keys = -lengths if findings.counts is None else lengths - (findings.counts[findings.kept] << 24)
        return np.argsort(keys, kind="stable")

    @cached_property
    def _rule_order(self) -> Array:
        wholes, antecedents, _ = self._rule_rows.T
        if (counts := self.findings.counts) is None:
            return np.argsort(self.findings.table.lengths[wholes], kind="stable")
        return np.lexsort((-counts[wholes], -counts[wholes] / np.maximum(counts[antecedents], 1)))
