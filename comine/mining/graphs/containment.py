"""Which of some graphs lie within no other."""

from comine.mining.graphs.collection import Graphs
from comine.mining.graphs.matching import find_embedding
from comine.study.options import Options


def first_maximal(graphs: Graphs, directed: bool, most: int) -> list[int]:
    """The positions of the first `most` maximal ones, among distinct graphs that come largest first."""
    prepared = graphs.prepared(Options(min_count=1, directed=directed))
    keys = list(prepared.vocabulary())
    store, patterns, found = prepared.store(keys), prepared.as_patterns(keys), list[int]()
    for position, pattern in enumerate(patterns.split(patterns.values)):
        if not any(len(find_embedding(store, larger, pattern.reshape(-1, 3))) for larger in found):
            found.append(position)
        if len(found) == most:
            break
    return found
