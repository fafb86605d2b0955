"""Closed or maximal itemsets, by FP-growth that prunes as it goes (after Grahne and Zhu, 2003).

In both searches a prefix absorbs its perfect items. A search that reaches a prefix has by then finished every superset
that holds a smaller item. So a branch can be judged against the sets already found, and none is ever taken back.
"""

from comine.base.ragged import Array, Ragged
from comine.errors import PatternLimitError
from comine.mining.itemsets.closed import closed_itemsets
from comine.mining.itemsets.fptree import COUNT, Tree
from comine.mining.itemsets.maximal import maximal_itemsets
from comine.mining.watching import Gauge


def condensed_itemsets(root: Tree, min_count: int, maximal: bool, limit: int, gauge: Gauge) -> tuple[Ragged, Array]:
    """The itemsets, and their supports."""
    search = maximal_itemsets if maximal else closed_itemsets
    found, count = search(root, min_count, limit, gauge)
    if count > limit:
        raise PatternLimitError
    offsets = found.offsets[: count + 1]
    return Ragged(found.values[: offsets[-1]], offsets), found.weights[:count] & COUNT
