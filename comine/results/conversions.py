"""Results as pandas frames and NetworkX graphs."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from comine.base.extras import need
from comine.base.ragged import Array
from comine.results.findings import ANTECEDENT, CONSEQUENT
from comine.results.listing import Listing, PatternListing, RuleListing

_MLXTEND_NAMES = {"items": "itemsets", "antecedent": "antecedents", "consequent": "consequents"}


def patterns_frame(listing: PatternListing) -> Any:
    """With mlxtend's columns in its order, and ours after them."""
    measures = listing.measures(listing.positions)
    first = {"support": measures["support"]} if "support" in measures else {}
    return need("pandas", "frames").DataFrame(
        first | _shape_columns(listing) | measures | listing.texts(listing.positions)
    )


def rules_frame(listing: RuleListing) -> Any:
    """With mlxtend's columns in its order, and ours after them."""
    columns = _shape_columns(listing)
    measures = listing.measures(listing.positions)
    counts = listing.findings.counts
    if counts is not None:
        supports = counts[listing.table_rows(listing.positions)] / counts[-1]
        columns |= _mlxtend_figures(measures, supports[:, ANTECEDENT], supports[:, CONSEQUENT])
    return need("pandas", "frames").DataFrame(columns | measures)


def _shape_columns(listing: Listing) -> dict[str, Any]:
    pandas = need("pandas", "frames")
    columns = {}
    for name, cells in listing.shapes(listing.positions).items():
        if name in _MLXTEND_NAMES:
            columns[_MLXTEND_NAMES[name]] = pandas.Series(list(map(frozenset, cells)), dtype=object)
        else:
            columns[name] = pandas.Series(cells, dtype=object)
    return columns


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
