"""Records from Python objects."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from numbers import Real
from os import PathLike
from typing import Any, cast

import numpy as np

from comine.errors import InputError
from comine.mining.interfaces import Records
from comine.mining.itemsets.transactions import Transactions
from comine.readers import files
from comine.readers.finishing import finish
from comine.readers.formats import frames
from comine.readers.formats.networks import from_networkx, is_graph
from comine.readers.kinds import looks_onehot
from comine.readers.layouts.bare import from_rows
from comine.readers.options import ReadOptions
from comine.readers.source import Source

_ONEHOT_OR_BASKETS = (
    "it holds only 0 and 1, or True and False; give layout='onehot' if each column is an item, "
    "perhaps with names=, or layout='baskets' if these are the items"
)


def read_object(source: Source, data: Any) -> Records:
    if hasattr(data, "prepared") and hasattr(data, "schema"):
        if source.options != ReadOptions():
            raise InputError("this data set has been read already; give the input options to comine.read")
        return cast(Records, data)
    return finish(source, _records(source, data))


def _records(source: Source, data: Any) -> Any:
    if hasattr(data, "to_pandas") and hasattr(data, "columns"):  # of Arrow or Polars, which iterate by column
        data = data.to_pandas()
    if hasattr(data, "itertuples"):
        return _from_frame(source, data)
    if hasattr(data, "tocsr"):
        return _from_matrix(source, data)
    if isinstance(data, str | bytes | PathLike | Mapping) or not isinstance(data, Iterable) or is_graph(data):
        raise InputError(
            "give a data set from comine.read, a list of baskets or of graphs, a DataFrame or a sparse matrix"
        )
    if source.options.layout == "onehot" or (isinstance(data, np.ndarray) and _is_onehot(source, data)):
        return _from_matrix(source, _as_numbers(source, data))
    rest = iter(data)
    first = list(islice(rest, 1))
    are_graphs = any(map(is_graph, first))
    files.check_needs_no_columns(source, has_classes=are_graphs)
    if are_graphs:
        return from_networkx(source, chain(first, rest))
    baskets = from_rows(source, _baskets(source, chain(first, rest)), typed=True)
    if source.options.layout is None and looks_onehot(baskets) and len(set(baskets.rows.lengths.tolist())) == 1:
        raise source.error(_ONEHOT_OR_BASKETS)
    return baskets


def _baskets(source: Source, baskets: Iterable[Any]) -> Iterator[tuple[int, Sequence[Any]]]:
    for position, basket in enumerate(baskets):
        if type(basket) is list:
            yield position, basket
        elif is_graph(basket):
            raise source.error("graphs and baskets are mixed", position)
        elif isinstance(basket, Mapping) and not all(map(_is_quantity, basket.values())):
            raise source.error("only a dictionary of quantities is a basket; make a DataFrame of these", position)
        elif isinstance(basket, str | bytes) or not np.iterable(basket):
            raise source.error(f"a basket is a list or a set of items, not a {type(basket).__name__}", position)
        else:
            yield position, list(basket)


def _is_quantity(value: Any) -> bool:
    return isinstance(value, Real) and float(value) > 0


def _is_onehot(source: Source, array: Any) -> bool:
    """An array of numbers may also be baskets of equal length. Its values never decide that."""
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        return False
    if array.dtype == bool or source.options.names:
        return True
    if source.options.layout is None and array.size and (np.isin(array, (0, 1)) | (array != array)).all():
        raise source.error(_ONEHOT_OR_BASKETS)
    return False


def _as_numbers(source: Source, data: Any) -> Any:
    problem = "layout='onehot' needs rows of equal length that hold numbers or booleans"
    try:
        array = data if isinstance(data, np.ndarray) else np.array(list(data), float)
    except (TypeError, ValueError) as error:
        raise source.error(problem) from error
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise source.error(problem)
    return array


def _without_columns(source: Source) -> Source:
    """A matrix is one-hot as it is, so that layout asks for nothing more."""
    options = source.options
    if options.layout == "onehot" and not options.named_columns:
        source = replace(source, options=replace(options, layout=None))
    files.check_needs_no_columns(source)
    return source


def _from_matrix(source: Source, matrix: Any) -> Transactions:
    return frames.from_matrix(_without_columns(source), matrix, source.options.names)


def _from_frame(source: Source, frame: Any) -> Any:
    """A frame of booleans is one-hot. Any other needs a layout."""
    if source.options.layout is None and frames.is_boolean(frame):
        if not source.options.named_columns:
            return frames.from_boolean_frame(_without_columns(source), frame)
        source.options = replace(source.options, layout="onehot")
    tabular = frames.open_frame(source, frame)
    if files.has_columns(source):
        return files.records_of(files.with_recipe(files.wanted_columns(source, tabular)))
    return files.bare_rows(source, tabular)
