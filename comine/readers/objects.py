"""Records from Python objects."""

from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from typing import Any

from comine.errors import InputError
from comine.graphs.collection import Graphs
from comine.itemsets.transactions import Transactions
from comine.lattice import Records
from comine.readers.baskets import from_rows
from comine.readers.files import checked
from comine.readers.networks import from_networkx
from comine.readers.source import Source


def read_object(source: Source, data: Any) -> Records:
    if isinstance(data, Transactions | Graphs):
        return data
    if isinstance(data, str | bytes | Path | dict) or not isinstance(data, Iterable) or hasattr(data, "is_directed"):
        raise InputError(
            "give a data set from comine.read, a list of baskets or of graphs, a DataFrame or a sparse matrix"
        )
    rest = iter(data)
    first = list(islice(rest, 1))
    if first and hasattr(first[0], "is_directed"):
        return checked(source, from_networkx(source, chain(first, rest)))
    return checked(source, from_rows(source, _baskets(source, chain(first, rest))))


def _baskets(source: Source, baskets: Iterable[Any]) -> Iterable[tuple[int, Iterable[Any]]]:
    for position, basket in enumerate(baskets):
        if type(basket) is not list and (isinstance(basket, str | bytes) or not isinstance(basket, Iterable)):
            raise source.error(f"a basket is a list or a set of items, not a {type(basket).__name__}", position)
        yield position, basket
