"""The supports of public graph patterns, from the embeddings of their prefixes."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from cachetools import LRUCache

from comine.base.ragged import Array, Ragged
from comine.mining.graphs.embeddings import Occurrences, grow, of_label
from comine.mining.graphs.patterns import NEW, Edge
from comine.mining.graphs.store import COLUMNS, FAR, TYPE, Store
from comine.mining.graphs.supports import ask
from comine.mining.interfaces import Counter

# The cache may hold this much, and this much more for each record, up to the most.
_CACHE_BYTES = 2**27
_CACHE_BYTES_A_RECORD = 2**14
_MOST_CACHE_BYTES = 2**29
_BYTES_AN_ENTRY = 1000  # besides its arrays' contents

# A prefix of a pattern: the label of vertex 0, which is all that tells empty prefixes apart, and the edges.
_Prefix = tuple[int, bytes]


class EmbeddingCounter(Counter):
    """Counts distinct canonical forms, in any order. The embeddings of recent prefixes are kept, within a bound."""

    def __init__(self, store: Store) -> None:
        self._store = store
        room = min(_CACHE_BYTES + _CACHE_BYTES_A_RECORD * len(store.first_vertex), _MOST_CACHE_BYTES)
        # An entry that is larger than the room counts as just filling it, so the latest is always kept.
        self._cache = LRUCache[_Prefix, Occurrences](room, getsizeof=lambda found: min(_bytes_of(found), room))

    def count(self, patterns: Ragged) -> Array:
        """Patterns that differ in their last edge only are counted in one pass."""
        forms = [form.reshape(-1, COLUMNS) for form in patterns.split(patterns.values)]
        siblings = defaultdict(list)
        for row, form in enumerate(forms):
            siblings[self._prefix(form, len(form) - 1)].append(row)

        counts = np.zeros(patterns.height, np.int64)
        for prefix, rows in sorted(siblings.items()):  # so that those with edges in common follow each other
            form = forms[rows[0]]
            found = self._occurrences(form, len(form) - 1)
            last_edges = np.array([forms[row][-1] for row in rows])
            supports, found = ask(self._store, form[:-1], found, _as_extensions(last_edges, found), 0)
            counts[rows] = supports
            self._cache[prefix] = found  # it now knows the rows that show each extension
        return counts

    def holders(self, patterns: Ragged) -> Iterator[Array]:
        for values in patterns.split(patterns.values):
            form = values.reshape(-1, COLUMNS)
            yield self._occurrences(form, len(form)).graphs

    def _occurrences(self, form: Array, edges: int) -> Occurrences:
        """Of the first so many edges of a pattern."""
        known, found = self._longest_known(form, edges)
        for size in range(known, edges):
            (extension,) = _as_extensions(form[size : size + 1].copy(), found)
            found = grow(self._store, form[:size], found, Edge(*extension))
            self._cache[self._prefix(form, size + 1)] = found
        return found

    def _longest_known(self, form: Array, edges: int) -> tuple[int, Occurrences]:
        """The size and the occurrences of the longest cached prefix of at most so many edges, or else of vertex 0."""
        for size in range(edges, -1, -1):
            prefix = self._prefix(form, size)
            if prefix in self._cache:
                return size, self._cache[prefix]
        found = of_label(self._store, self._first_label(form))
        self._cache[self._prefix(form, 0)] = found
        return 0, found

    def _prefix(self, form: Array, edges: int) -> _Prefix:
        return self._first_label(form), form[:edges].tobytes()

    def _first_label(self, form: Array) -> int:
        return int(self._store.types.source[form[0, TYPE]])


def _as_extensions(edges: Array, found: Occurrences) -> Array:
    """Mark, in place, the edges that lead to a vertex which the embeddings lack."""
    order = found.rows.shape[1]
    edges[edges[:, FAR] == order, FAR] = NEW
    return edges


def _bytes_of(found: Occurrences) -> int:
    spare_rows = found.rows.nbytes  # they are cut from an array with about as much room again
    return _BYTES_AN_ENTRY + spare_rows + sum(array.nbytes for array in found)
