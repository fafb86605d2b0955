"""Which of some graphs lie within no other."""

from comine.mining.graphs.collection import Graphs
from comine.mining.graphs.matching import find_embedding
from comine.mining.graphs.store import COLUMNS
from comine.study.options import Options


def first_maximal(graphs: Graphs, directed: bool, most: int) -> list[int]:
    """The positions of the first `most` maximal ones, among distinct graphs that come largest first."""
    prepared = graphs.prepared(Options(min_count=1, directed=directed))
    keys = list(prepared.vocabulary())
    store = prepared.store(keys)
    patterns = prepared.as_patterns(keys)
    maximal: list[int] = []
    for position, values in enumerate(patterns.split(patterns.values)):
        pattern = values.reshape(-1, COLUMNS)
        is_contained = any(len(find_embedding(store, larger, pattern)) for larger in maximal)
        if not is_contained:
            maximal.append(position)
        if len(maximal) == most:
            break
    return maximal
