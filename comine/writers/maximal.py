"""The largest maximal patterns of a result, for the report."""

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.results.result import Result

_GRAPHS_SEARCHED = 1500


def largest_maximal(result: Result, most: int) -> list[int]:
    """Up to `most` positions of patterns that lie within no other that is reported, the largest first."""
    positions = np.arange(result.size("patterns"))
    rows, table = result.table_rows("patterns", positions)[:, 0], result.findings.table
    sizes = table.lengths[rows]
    if result.findings.kind == "graphs":
        sizes -= table.values[table.offsets[rows]]
    order = np.argsort(-sizes, kind="stable")
    if result.options.keep != "maximal" and len(order):
        find = _among_itemsets if result.findings.kind == "itemsets" else _among_graphs
        order = order[find(result, rows[order], most)]
    largest: list[int] = order[:most].tolist()
    return largest


def _among_itemsets(result: Result, rows: Array, most: int) -> list[int]:
    """The first that is left is maximal. Strike out its subsets, which a 64-bit signature narrows down."""
    table, found, left = result.findings.table, list[int](), np.arange(len(rows))
    bits = np.uint64(1) << (np.arange(len(result.findings.labels), dtype=np.uint64) & np.uint64(63))
    signatures = np.bitwise_or.reduceat(bits[table.values], table.offsets[:-1])[rows]
    while len(left) and len(found) < most:
        found.append(int(left[0]))
        inside = signatures & ~signatures[0] == 0
        if len(bits) > 64:
            suspects = table.take(rows[left[inside]])
            members = np.isin(suspects.values, table.row(rows[left[0]]))
            inside[inside] = np.logical_and.reduceat(members, suspects.offsets[:-1])
        left, signatures = left[~inside], signatures[~inside]
    return found


def _among_graphs(result: Result, rows: Array, most: int) -> list[int]:
    from comine.mining.graphs.collection import Graphs  # loads numba
    from comine.mining.graphs.containment import first_maximal

    codes = result.findings.table.take(rows[:_GRAPHS_SEARCHED])
    lists = codes.split(codes.values.tolist())
    vertices, edges = (
        Ragged.from_lists(part)
        for part in zip(*((row[1 : row[0] + 1], row[row[0] + 1 :]) for row in lists), strict=True)
    )
    graphs = Graphs(result.findings.labels, vertices, edges, rows)
    return first_maximal(graphs, result.options.directed, most)
