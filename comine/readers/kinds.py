"""The few things that reading does differently for each kind of record. A new kind registers each function."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import singledispatch
from typing import Any

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.base.text import clean, fold
from comine.limits import MAX_VERTICES
from comine.mining.graphs.collection import Graphs
from comine.mining.itemsets.transactions import Transactions
from comine.readers.cells.text import excerpt
from comine.readers.source import Source

_SEPARATORS = ",;|"
_TRUTH_VALUES = {"0", "1", "0.0", "1.0", "true", "false", ""}
_GLANCE = 1000  # rows, which are nearly always enough to find one with two items


@singledispatch
def stacked(first: Any, parts: Sequence[Any], numbers: Sequence[Array]) -> Any:
    """`first` with the contents of all the parts, whose labels get the new `numbers`. The parts are used up."""
    raise NotImplementedError(type(first))


@stacked.register
def _stacked_baskets(first: Transactions, parts: Sequence[Any], numbers: Sequence[Array]) -> Transactions:
    for part, new in zip(parts, numbers, strict=True):
        part.rows.values[:] = new[part.rows.values]
    return replace(first, rows=Ragged.joined(part.rows for part in parts))


@stacked.register
def _stacked_graphs(first: Graphs, parts: Sequence[Any], numbers: Sequence[Array]) -> Graphs:
    for part, new in zip(parts, numbers, strict=True):
        part.vertices.values[:] = new[part.vertices.values]
        part.edges.values[2::3] = new[part.edges.values[2::3]]
    vertices, edges = Ragged.joined(part.vertices for part in parts), Ragged.joined(part.edges for part in parts)
    return replace(first, vertices=vertices, edges=edges)


@singledispatch
def label_groups(records: Any) -> list[list[str]]:
    """The values in use, in groups within which they are compared with each other."""
    raise NotImplementedError(type(records))


def _used(labels: Sequence[str], codes: Array) -> list[str]:
    return [labels[code] for code in np.flatnonzero(np.bincount(codes)).tolist()]


@label_groups.register
def _values_by_column(records: Transactions) -> list[list[str]]:
    groups: dict[str, list[str]] = {}
    for label in _used(records.labels, records.rows.values):
        column, _, value = label.rpartition("=")
        groups.setdefault(column, []).append(value)
    return list(groups.values())


@label_groups.register
def _vertex_and_edge_labels(records: Graphs) -> list[list[str]]:
    return [_used(records.labels, records.vertices.values), _used(records.labels, records.edges.values[2::3])]


@singledispatch
def check_limits(records: Any, source: Source) -> None:
    """Raise if a record is too large to be mined. No basket is."""


@check_limits.register
def _check_orders(records: Graphs, source: Source) -> None:
    large = records.vertices.lengths > MAX_VERTICES
    if large.any():
        raise source.error(f"the graph {records.ids[int(large.argmax())]} has more than {MAX_VERTICES:,} vertices")


@singledispatch
def doubts(records: Any) -> Iterator[str]:
    """The signs that a whole data set was not read as it was meant."""
    raise NotImplementedError(type(records))


@doubts.register
def _doubts_about_baskets(records: Transactions) -> Iterator[str]:
    labels, rows = records.labels, records.rows
    if looks_onehot(records):
        yield "the only items are 0 and 1, or true and false; if the columns are the items, give --layout onehot."
    if len(records.columns) == 1:
        return  # one column was asked for
    is_item = np.array(list(map(bool, labels)), bool)
    glance = rows.take(np.arange(min(rows.height, _GLANCE)))
    if _most_items(glance, is_item) > 1 or (most := _most_items(rows, is_item)) > 1:
        return
    if most == 0:
        yield "no record has an item."
        return
    compound = next(((label, mark) for label in labels for mark in _SEPARATORS if mark in label), None)
    if compound:
        advice = f"if {excerpt(compound[0])!r} is several items, give --item-separator {compound[1]!r}"
    else:
        advice = "check the layout, the separator and the --id-column"
    yield f"no record has more than one item; {advice}."


def looks_onehot(records: Transactions) -> bool:
    """Whether the items are all truth values, and repeat within a record."""
    if len(records.labels) > 4 * len(_TRUTH_VALUES) or not set(map(fold, records.labels)) <= _TRUTH_VALUES:
        return False
    return _most_items(records.rows, np.array(list(map(bool, records.labels)), bool)) > 2


def _most_items(rows: Ragged, is_item: Array) -> int:
    return int(np.bincount(rows.owners[is_item[rows.values]]).max(initial=0))


@doubts.register
def _doubts_about_graphs(records: Graphs) -> Iterator[str]:
    if not len(records.edges.values):
        yield "no graph has an edge, so there is no pattern to find; check the columns or the type of the file."
    spellings: dict[str, str] = {}
    for label in map(clean, records.labels):
        if (other := spellings.setdefault(fold(label), label)) != label:
            yield f"graph labels keep their case: {other!r} is not {label!r}."
            return
