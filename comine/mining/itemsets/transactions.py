"""A data set of baskets, and the way into each itemset algorithm."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np

from comine.base.kernel import kernel
from comine.base.labels import numbers_in, relabel
from comine.base.progress import Report, silent
from comine.base.ragged import Array, Ragged
from comine.base.text import fold
from comine.mining.interfaces import Counter, Frequent, Space
from comine.mining.itemsets.condensed import condensed_itemsets
from comine.mining.itemsets.counting import ItemsetCounter
from comine.mining.itemsets.excess import proves_too_many
from comine.mining.itemsets.fpgrowth import expanded, find_families
from comine.mining.itemsets.fptree import build
from comine.mining.itemsets.space import ItemsetSpace
from comine.mining.persons import knowing_persons, persons_by_records
from comine.mining.subsets import per_record_fields, taking_part
from comine.mining.watching import Watch
from comine.study.kinds import Kind
from comine.study.named import Shape
from comine.study.options import Keep, Options
from comine.study.schema import Schema


@dataclass(frozen=True, eq=False, repr=False)
class Transactions:
    """Implements `mining.interfaces.StoredRecords`. Labels are as they were written, and a row may repeat an item."""

    labels: Sequence[str]
    rows: Ragged
    ids: Sequence[str] | Array
    columns: Sequence[str] = ()
    people: Array | None = None
    unstated: Sequence[str] = ()
    classes: Array | None = None  # for each record, a place in `class_names`
    class_names: Sequence[str] = ()

    @classmethod
    def empty(cls, columns: Sequence[str]) -> Self:
        return cls([], Ragged.from_lists([]), [], columns)

    @classmethod
    def sample(cls) -> Self:
        return cls(["a", "b", "c"], Ragged.from_lists([[0, 1, 2]]), ["1"])

    @classmethod
    def as_patterns(cls, shapes: Sequence[Shape], options: Options) -> tuple[Space, Ragged]:
        itemsets = [set(map(options.convention, shape["items"])) for shape in shapes]
        keys = sorted(set().union(*itemsets))
        numbers = {key: number for number, key in enumerate(keys)}
        return ItemsetSpace(keys), Ragged.from_lists([sorted(numbers[key] for key in each) for each in itemsets])

    def __len__(self) -> int:
        return self.rows.height

    def __repr__(self) -> str:
        return f"<Transactions: {len(self):,} records, {len(self.labels):,} labels>"

    @property
    def schema(self) -> Schema:
        columns = tuple(sorted(map(fold, self.columns)))
        return Schema("itemsets", columns, people=self.people is not None, classes=self.classes is not None)

    def where(self, wanted: Array) -> Self:
        return replace(self, rows=self.rows.where(wanted), **per_record_fields(self, wanted))

    def prepared(self, options: Options, others: bool = False) -> "Baskets":
        return Baskets(taking_part(self, options, others), options)


class Baskets:
    """Implements `mining.interfaces.Prepared`: rows of distinct items."""

    kind: ClassVar[Kind] = "itemsets"

    def __init__(self, transactions: Transactions, options: Options) -> None:
        convention = options.convention
        self.ids = transactions.ids
        self.columns = tuple(sorted(map(convention, transactions.columns)))
        self._catalog = set(map(convention, options.catalog or ())) - {""}
        wanted = bool if options.catalog is None else self._catalog.__contains__
        self._labels, numbers = relabel(transactions.labels, convention, wanted)
        self._people = transactions.people
        self._rows, self._supports = _distinct(transactions.rows, numbers, len(self._labels))

    def __len__(self) -> int:
        return self._rows.height

    def persons_by_records(self) -> dict[int, int]:
        return persons_by_records(self._people, len(self))

    def vocabulary(self) -> dict[str, int]:
        return {label: support for label, support in zip(self._labels, self._supports.tolist(), strict=True) if support}

    def catalog_keys(self) -> list[str]:
        return sorted(self._catalog)

    def space(self, keys: Sequence[str]) -> ItemsetSpace:
        return ItemsetSpace(keys)

    def counter(self, space: Space) -> Counter:
        counter = ItemsetCounter(self._rows, numbers_in(space.keys, self._labels), len(space.keys))
        return knowing_persons(counter, self._people)

    def mine(self, min_count: int, max_size: int | None, keep: Keep, limit: int, report: Report = silent) -> Frequent:
        infrequent = np.count_nonzero(self._supports < min_count)
        rising = np.argsort(self._supports, kind="stable")[infrequent:]
        names = np.full(len(self._labels), -1, np.int32)
        names[rising] = np.arange(len(rising))
        space = ItemsetSpace([self._labels[item] for item in rising.tolist()])
        longest = max_size or len(rising)
        watch = Watch(len(rising), report)

        def is_hopeless() -> bool:
            """Any number of frequent itemsets can lie within a single maximal one."""
            return keep != "maximal" and proves_too_many(self._rows, names, min_count, longest, keep == "closed", limit)

        root = build(self._rows, names, len(rising))
        if keep == "all":
            families = watch.run(partial(find_families, root, min_count, longest, limit, watch), is_hopeless)
            itemsets, counts = expanded(families, longest)
        else:
            search = partial(condensed_itemsets, root, min_count, keep == "maximal", limit, watch.gauge())
            itemsets, counts = watch.run(search, is_hopeless)
        return Frequent(space, itemsets, counts)


@kernel
def _distinct(rows: Ragged, numbers: Array, items: int) -> tuple[Ragged, Array]:
    """Renumber the items, and drop repeats and those numbered -1. Also returns each item's support."""
    values = np.empty_like(rows.values)
    offsets = np.zeros_like(rows.offsets)
    last_row = np.zeros(items, np.int64)  # from 1, in which each item was seen
    supports = np.zeros(items, np.int64)
    end = 0
    for row in range(1, len(offsets)):
        for position in range(np.uint64(rows.offsets[row - 1]), np.uint64(rows.offsets[row])):
            number = numbers[np.uint32(rows.values[position])]
            item = np.uint32(number)  # unsigned, which spares a test at each use
            if number >= 0 and last_row[item] != row:
                last_row[item] = row
                values[np.uint64(end)] = number
                supports[item] += 1
                end += 1
        offsets[row] = end
    return Ragged(values[:end], offsets), supports
