"""Records from Python objects."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, cast

import numpy as np

from comine.base.ragged import Ragged
from comine.errors import InputError
from comine.mining.interfaces import Records
from comine.mining.itemsets.transactions import Transactions
from comine.readers import typed
from comine.readers.baskets import from_rows
from comine.readers.files import Tabular, read_plain, read_tabular
from comine.readers.networks import from_networkx
from comine.readers.options import ReadOptions
from comine.readers.source import Source


def read_object(source: Source, data: Any) -> Records:
    if hasattr(data, "prepared") and hasattr(data, "schema"):
        if source.options != ReadOptions():
            raise InputError("this data set has been read already; give the input options to comine.read")
        return cast(Records, data)
    if hasattr(data, "tocsr") or (isinstance(data, np.ndarray) and data.dtype == bool and data.ndim == 2):
        return read_plain(source, partial(_from_matrix, data, source.options.names))
    if hasattr(data, "itertuples"):
        return _from_frame(source, data)
    if isinstance(data, str | bytes | Path | dict) or not isinstance(data, Iterable) or hasattr(data, "is_directed"):
        raise InputError(
            "give a data set from comine.read, a list of baskets or of graphs, a DataFrame or a sparse matrix"
        )
    rest = iter(data)
    first = list(islice(rest, 1))
    if first and hasattr(first[0], "is_directed"):
        return read_plain(source, partial(from_networkx, graphs=chain(first, rest)))
    return read_plain(source, partial(from_rows, rows=_baskets(source, chain(first, rest))))


def _baskets(source: Source, baskets: Iterable[Any]) -> Iterator[tuple[int, Iterable[Any]]]:
    for position, basket in enumerate(baskets):
        if type(basket) is not list and (isinstance(basket, str | bytes) or not isinstance(basket, Iterable)):
            raise source.error(f"a basket is a list or a set of items, not a {type(basket).__name__}", position)
        if hasattr(basket, "is_directed"):
            raise source.error("graphs and baskets are mixed", position)
        yield position, basket


def _from_frame(source: Source, frame: Any) -> Records:
    """A frame of booleans is one-hot, as in mlxtend. Any other needs a layout."""
    if source.options == ReadOptions() and all(getattr(kind, "subtype", kind) == np.bool_ for kind in frame.dtypes):
        matrix = frame.sparse.to_coo() if hasattr(frame, "sparse") else frame.to_numpy(bool)
        return read_plain(source, partial(_from_matrix, matrix, list(map(typed.as_text, frame.columns))))
    cells = frame.astype(object).where(frame.notna(), None) if source.options.layout in (None, "baskets") else frame
    rows = Tabular(
        lambda _: typed.flattened(enumerate(cells.itertuples(index=False))), partial(typed.frame_table, frame)
    )
    return read_tabular(source, rows)


def _from_matrix(matrix: Any, names: Iterable[str], source: Source) -> Transactions:
    """A row is a record, and a column whose entry is not 0 is an item."""
    height, width = matrix.shape
    labels = list(map(str, names)) or list(map(str, range(width)))
    if len(labels) != width:
        raise source.error(f"there are {len(labels)} names for {width} columns")
    if isinstance(matrix, np.ndarray):
        rows = Ragged.from_lengths(np.flatnonzero(matrix) % max(width, 1), matrix.sum(axis=1))
    else:
        sparse = matrix.tocsr()
        sparse = sparse if sparse.data.all() else sparse != 0
        sparse.check_format(full_check=True)  # kernels trust their indices
        rows = Ragged.from_lengths(sparse.indices, np.diff(sparse.indptr))
    return Transactions(labels, rows, np.arange(height))
