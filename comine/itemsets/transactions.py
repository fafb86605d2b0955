"""A data set of baskets, and the way into each itemset algorithm."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from comine.itemsets.condensed import condensed_itemsets
from comine.itemsets.counting import TreeCounter
from comine.itemsets.fpgrowth import all_itemsets
from comine.itemsets.fptree import Tree, build
from comine.itemsets.space import ItemsetSpace
from comine.kernel import kernel
from comine.labels import clean, fold, numbers_in, relabel
from comine.lattice import Frequent, LocalJudge, Space, condense
from comine.ragged import Array, Ragged
from comine.study import Keep, Kind, Options


@dataclass(frozen=True, eq=False, repr=False)
class Transactions:
    """Implements `lattice.Records`. Until `prepared`, labels are as written and a row may repeat an item."""

    kind: ClassVar[Kind] = "itemsets"
    labels: Sequence[str]
    rows: Ragged
    ids: Sequence[str] | Array
    columns: tuple[str, ...] = ()

    def __len__(self) -> int:
        return self.rows.height

    def __repr__(self) -> str:
        return f"<Transactions: {len(self):,} records, {len(self.labels):,} labels>"

    def prepared(self, options: Options) -> "Transactions":
        convention = clean if options.exact_labels else fold
        allowed = None if options.catalog is None else set(self.catalog_keys(options))
        labels, numbers = relabel(
            self.labels, convention, lambda label: bool(label) and (not allowed or label in allowed)
        )
        rows = _distinct(self.rows, numbers, len(labels))
        return replace(self, labels=labels, rows=rows, columns=tuple(sorted(map(convention, self.columns))))

    def vocabulary(self) -> dict[str, int]:
        supports = _supports(self.rows, len(self.labels)).tolist()
        return {label: support for label, support in zip(self.labels, supports, strict=True) if support}

    def catalog_keys(self, options: Options) -> list[str]:
        return sorted(set(map(clean if options.exact_labels else fold, options.catalog or ())) - {""})

    def space(self, keys: Sequence[str]) -> ItemsetSpace:
        return ItemsetSpace(keys)

    def counter(self, space: Space) -> TreeCounter:
        return TreeCounter(self._tree(space.labels))

    def mine(self, min_count: int, max_size: int | None, keep: Keep, limit: int) -> Frequent:
        supports = _supports(self.rows, len(self.labels))
        rising = np.argsort(supports, kind="stable")[np.count_nonzero(supports < min_count) :]
        space = ItemsetSpace([self.labels[item] for item in rising.tolist()])
        root = self._tree(space.labels)
        if keep != "all" and max_size is None:
            return Frequent(space, *condensed_itemsets(root, min_count, keep == "maximal", limit))
        frequent = Frequent(space, *all_itemsets(root, min_count, max_size or len(rising), limit))
        return frequent if keep == "all" else frequent.where(condense(frequent, keep, LocalJudge()))

    def holders(self, labels: Sequence[str], patterns: Ragged) -> Ragged:
        items = numbers_in(labels, self.labels)[self.rows.values]
        postings = Ragged.grouped(items[items >= 0], self.rows.owners[items >= 0], len(labels))
        found = []
        for pattern in patterns.split(patterns.values.tolist()):
            rarest, *others = sorted(map(postings.row, pattern), key=len)
            for records in others:
                rarest = rarest[records.take(np.searchsorted(records, rarest), mode="clip") == rarest]
            found.append(rarest)
        return Ragged.from_lengths(np.concatenate([items[:0], *found]), [len(records) for records in found])

    def _tree(self, labels: Sequence[str]) -> Tree:
        return build(self.rows, numbers_in(labels, self.labels), len(labels))


@kernel
def _distinct(rows: Ragged, numbers: Array, items: int) -> Ragged:
    """Renumber the items, and drop repeats and those numbered -1."""
    values, offsets = np.empty_like(rows.values), np.zeros_like(rows.offsets)
    last_row, end = np.zeros(items, np.int64), 0
    for row in range(1, len(offsets)):
        for position in range(rows.offsets[row - 1], rows.offsets[row]):
            item = numbers[rows.values[position]]
            if item >= 0 and last_row[item] != row:
                last_row[item], values[end] = row, item
                end += 1
        offsets[row] = end
    return Ragged(values[:end], offsets)


@kernel
def _supports(rows: Ragged, items: int) -> Array:
    supports = np.zeros(items, np.int64)
    for item in rows.values:
        supports[item] += 1
    return supports
