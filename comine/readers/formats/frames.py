"""DataFrames, NumPy arrays and SciPy's sparse matrices."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from comine.base.ragged import Ragged
from comine.mining.itemsets.transactions import Transactions
from comine.readers.cells.text import as_text
from comine.readers.formats.columnar import Columnar
from comine.readers.source import Source
from comine.readers.table import Column


def open_frame(source: Source, frame: Any) -> Columnar:
    """The index counts as a column if an option names it."""
    named = source.options.named_columns
    if levels := [name for name in frame.index.names if name in named and name not in frame.columns]:
        frame = frame.reset_index(levels)
    names = [str(name) if isinstance(name, tuple) else as_text(name) for name in frame.columns]
    return Columnar(source, names, lambda position: _as_column(frame.iloc[:, position]), np.arange(len(frame)))


def _as_column(cells: Any) -> Column:
    if cells.dtype.kind == "O" and not hasattr(cells, "cat") and not _all_text(cells):
        return Column.of(map(as_text, cells))  # one by one: lists have no hash, and True and 1 have the same
    codes, distinct = cells.factorize()
    # A NumPy float remembers its precision, and a Python float does not.
    values = list(distinct.to_numpy() if cells.dtype.kind == "f" else distinct)
    if (codes < 0).any():
        values.append(None)
    return Column(list(map(as_text, values)), codes % max(len(values), 1))


def _all_text(cells: Any) -> bool:
    from pandas.api.types import infer_dtype

    return bool(infer_dtype(cells, skipna=True) == "string")


def is_boolean(frame: Any) -> bool:
    return len(frame.columns) > 0 and all(kind.kind == "b" for kind in frame.dtypes)


def from_boolean_frame(source: Source, frame: Any) -> Transactions:
    """As in mlxtend, the columns are the items. A missing value is False."""
    is_sparse = hasattr(frame, "sparse") and all(kind.fill_value is False for kind in frame.dtypes)
    matrix = frame.sparse.to_coo() if is_sparse else frame.to_numpy(bool, na_value=False)
    return from_matrix(source, matrix, source.options.names or list(map(as_text, frame.columns)))


def from_matrix(source: Source, matrix: Any, names: Sequence[str]) -> Transactions:
    """A row is a record, and a column whose entry is neither 0 nor NaN is an item."""
    height, width = matrix.shape
    labels = list(names or map(str, range(width)))
    if len(labels) != width:
        raise source.error(f"there are {len(labels)} names for {width} columns")
    if isinstance(matrix, np.ndarray):
        present = np.asarray(matrix if matrix.dtype == bool else np.abs(matrix) > 0)
        rows = Ragged.from_lengths(np.flatnonzero(present) % max(width, 1), present.sum(axis=1))
    else:
        sparse = matrix.tocsr()
        sparse.check_format(full_check=True)  # kernels trust their indices
        if not (np.abs(sparse.data) > 0).all():
            sparse = abs(sparse) > 0
        rows = Ragged.from_lengths(sparse.indices, np.diff(sparse.indptr))
    return Transactions(labels, rows, np.arange(height))
