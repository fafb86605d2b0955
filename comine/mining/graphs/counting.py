"""The supports of public graph patterns, from the embeddings of their prefixes."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterator

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.mining.graphs.embeddings import Occurrences, ask, grow, of_label
from comine.mining.graphs.store import NEW, Store
from comine.mining.interfaces import Counter

# The cache may hold this much, and this much more for each record, up to the most.
_CACHE_BYTES, _CACHE_BYTES_A_RECORD, _MOST_CACHE_BYTES = 2**27, 2**14, 2**29


class EmbeddingCounter(Counter):
    """Counts distinct canonical forms, in any order. The embeddings of recent prefixes are kept, within a bound."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._cache: OrderedDict[tuple[int, bytes], Occurrences] = OrderedDict()
        self._cached_bytes = 0
        self._room = min(_CACHE_BYTES + _CACHE_BYTES_A_RECORD * len(store.first_vertex), _MOST_CACHE_BYTES)

    def count(self, patterns: Ragged) -> Array:
        forms = [form.reshape(-1, 3) for form in patterns.split(patterns.values)]
        siblings = defaultdict(list)
        for row, form in enumerate(forms):
            siblings[self._key(form, len(form) - 1)].append(row)
        counts = np.zeros(patterns.height, np.int64)
        for key, rows in sorted(siblings.items()):
            form = forms[rows[0]]
            found = self._occurrences(form, len(form) - 1)
            extensions = _as_extensions(np.array([forms[row][-1] for row in rows]), found)
            counts[rows], found = ask(self._store, form[:-1], found, extensions, 0)
            self._keep(key, found)
        return counts

    def holders(self, patterns: Ragged) -> Iterator[Array]:
        for form in patterns.split(patterns.values):
            yield self._occurrences(form.reshape(-1, 3), len(form) // 3).graphs

    def _occurrences(self, form: Array, edges: int) -> Occurrences:
        """Of the first so many edges of a pattern."""
        known = next((size for size in range(edges, 0, -1) if self._key(form, size) in self._cache), 0)
        key = self._key(form, known)
        found = self._cache.get(key) or self._keep(key, of_label(self._store, key[0]))
        self._cache.move_to_end(key)
        for size in range(known, edges):
            (extension,) = _as_extensions(form[size : size + 1].copy(), found)
            found = self._keep(self._key(form, size + 1), grow(self._store, form[:size], found, extension))
        return found

    def _key(self, form: Array, edges: int) -> tuple[int, bytes]:
        return int(self._store.types.source[form[0, 2]]), form[:edges].tobytes()

    def _keep(self, key: tuple[int, bytes], found: Occurrences) -> Occurrences:
        if key in self._cache:
            self._cached_bytes -= _bytes_of(self._cache.pop(key))
        self._cache[key] = found
        self._cached_bytes += _bytes_of(found)
        while self._cached_bytes > self._room and len(self._cache) > 1:
            self._cached_bytes -= _bytes_of(self._cache.popitem(last=False)[1])
        return found


def _as_extensions(edges: Array, found: Occurrences) -> Array:
    edges[edges[:, 1] == found.rows.shape[1], 1] = NEW
    return edges


def _bytes_of(found: Occurrences) -> int:
    return 1000 + found.rows.nbytes + sum(array.nbytes for array in found)  # the rows have as much spare room again
