"""The patterns of a result by their size, and the largest maximal ones, for the report."""

import numpy as np

from comine.base.ragged import Array
from comine.results.forms.graphs import GraphParts
from comine.results.listing import PatternListing
from comine.results.result import Result
from comine.study.kinds import KINDS

_GRAPHS_SEARCHED = 1500
_SIGNATURE_BITS = 64


def by_size(listing: PatternListing, *, largest_first: bool) -> Array:
    """Of one size, the commonest come first. Without figures they are mixed, so that the alphabet does not choose."""
    positions = listing.positions
    if not listing.measure_names:
        positions = np.random.default_rng(0).permutation(positions)
    sizes = listing.sizes()[positions]
    ordered: Array = positions[np.argsort(-sizes if largest_first else sizes, kind="stable")]
    return ordered


def largest_maximal(result: Result, most: int) -> list[int]:
    """Up to `most` positions of patterns that lie within no other that is reported, the largest first."""
    listing = result.pattern_listing
    positions = by_size(listing, largest_first=True)
    if result.options.keep != "maximal" and len(positions):
        find_maximal = KINDS[result.findings.kind].maximal.load()
        positions = positions[find_maximal(result, listing.wholes(positions), most)]
    largest: list[int] = positions[:most].tolist()
    return largest


def among_itemsets(result: Result, rows: Array, most: int) -> list[int]:
    """The first that is left is maximal. Strike out its subsets, which a signature of their items narrows down."""
    table = result.findings.table
    labels = len(result.findings.labels)
    label_bits = np.uint64(1) << (np.arange(labels) % _SIGNATURE_BITS).astype(np.uint64)
    signatures = np.bitwise_or.reduceat(label_bits[table.values], table.offsets[:-1])[rows]
    left = np.arange(len(rows))
    found: list[int] = []
    while len(left) and len(found) < most:
        found.append(int(left[0]))
        inside = signatures & ~signatures[0] == 0
        if labels > _SIGNATURE_BITS:  # labels share bits, so the signature only rules subsets out
            suspects = table.take(rows[left[inside]])
            members = np.isin(suspects.values, table.row(rows[left[0]]))
            inside[inside] = np.logical_and.reduceat(members, suspects.offsets[:-1])
        left = left[~inside]
        signatures = signatures[~inside]
    return found


def among_graphs(result: Result, rows: Array, most: int) -> list[int]:
    from comine.mining.graphs.collection import Graphs  # loads numba
    from comine.mining.graphs.containment import first_maximal

    searched = rows[:_GRAPHS_SEARCHED]
    parts = GraphParts.of(result.findings.table.take(searched))
    graphs = Graphs(result.findings.labels, parts.vertices, parts.edges, ids=searched)
    return first_maximal(graphs, result.options.directed, most)
