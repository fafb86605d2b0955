"""Results as pandas frames and NetworkX graphs."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from comine.base.extras import need
from comine.base.ragged import Array
from comine.results.findings import ANTECEDENT, CONSEQUENT, Findings
from comine.results.listing import PatternListing, RuleListing
from comine.results.rows import Itemset


def patterns_frame(listing: PatternListing) -> Any:
    """With mlxtend's columns in its order, and ours after them."""
    measures = listing.measures(listing.positions)
    first = {"support": measures["support"]} if "support" in measures else {}
    if listing.row_type is Itemset:
        shapes = {"itemsets": _frozensets(listing.findings, listing.wholes(listing.positions))}
    else:
        shapes = {name: np.fromiter(cells, object) for name, cells in listing.shapes(listing.positions).items()}
    return need("pandas", "frames").DataFrame(first | shapes | measures | listing.texts(listing.positions))


def rules_frame(listing: RuleListing) -> Any:
    """With mlxtend's columns in its order, and ours after them."""
    rules = listing.table_rows(listing.positions)
    sides, repeats = np.unique(rules[:, [ANTECEDENT, CONSEQUENT]], return_inverse=True)  # many rules share a side
    antecedents, consequents = _frozensets(listing.findings, sides)[repeats].T
    columns = {"antecedents": antecedents, "consequents": consequents}
    measures = listing.measures(listing.positions)
    counts = listing.findings.counts
    if counts is not None:
        supports = counts[rules] / counts[-1]
        columns |= _mlxtend_figures(measures, supports[:, ANTECEDENT], supports[:, CONSEQUENT])
    return need("pandas", "frames").DataFrame(columns | measures)


def _frozensets(findings: Findings, rows: Array) -> Array:
    """Those of one size are made together, straight from the columns of their labels."""
    table = findings.table
    labels = np.array(findings.labels, object)
    sizes = table.lengths[rows]
    sets = np.empty(len(rows), object)
    with _without_collecting():
        for size in np.unique(sizes).tolist():
            places = np.flatnonzero(sizes == size)
            starts = table.offsets[rows[places]]
            columns = [labels[table.values[starts + column]].tolist() for column in range(size)]
            sets[places] = np.fromiter(map(frozenset, zip(*columns, strict=True)), object, len(places))
    return sets


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Python would search a million new sets for cycles again and again, which takes longer than making them."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


def _mlxtend_figures(measures: dict[str, Array], antecedent: Array, consequent: Array) -> dict[str, Array]:
    support = measures["support"]
    confidence = measures["confidence"]
    with np.errstate(divide="ignore", invalid="ignore"):
        conviction = np.where(confidence < 1, (1 - consequent) / (1 - confidence), np.inf)
    return {
        "antecedent support": antecedent,
        "consequent support": consequent,
        "support": support,
        "confidence": confidence,
        "lift": measures["lift"],
        "leverage": support - antecedent * consequent,
        "conviction": conviction,
    }


def networkx_graphs(patterns: Iterable[Any], directed: bool) -> list[Any]:
    """Labels are the attribute `label`, and figures are attributes of the graph. Parallel edges make a multigraph."""
    import networkx as nx

    multigraph_class = nx.MultiDiGraph if directed else nx.MultiGraph
    simple_class = nx.DiGraph if directed else nx.Graph
    graphs = []
    for pattern in patterns:
        fields = pattern._asdict()
        vertices = fields.pop("vertices")
        edges = fields.pop("edges")
        graph = multigraph_class(**{name: value for name, value in fields.items() if value is not None})
        graph.add_nodes_from((vertex, {"label": label}) for vertex, label in enumerate(vertices))
        graph.add_edges_from((source, target, {"label": label}) for source, target, label in edges)
        simple = simple_class(graph)
        graphs.append(simple if simple.size() == graph.size() else graph)
    return graphs
