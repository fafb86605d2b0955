"""Results as pandas frames and NetworkX graphs."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from comine.base.extras import need
from comine.base.ragged import Array

_MLXTEND_NAMES = {"items": "itemsets", "antecedent": "antecedents", "consequent": "consequents"}


def data_frame(shapes: dict[str, list[Any]], measures: dict[str, Array]) -> Any:
    """With mlxtend's column names, in its order, and ours after them."""
    pandas = need("pandas", "frames")
    columns: dict[str, Any] = {
        _MLXTEND_NAMES.get(name, name): pandas.Series(
            list(map(frozenset, rows)) if name in _MLXTEND_NAMES else rows, dtype=object
        )
        for name, rows in shapes.items()
    }
    if "lift" in measures:
        support, confidence, lift = (measures[name] for name in ("support", "confidence", "lift"))
        with np.errstate(divide="ignore", invalid="ignore"):
            antecedent, consequent = measures["antecedent support"], measures["consequent support"]
            conviction = np.where(confidence < 1, (1 - consequent) / (1 - confidence), np.inf)
        columns |= {"antecedent support": antecedent, "consequent support": consequent}
        columns |= {"support": support, "confidence": confidence, "lift": lift}
        columns |= {"leverage": support - antecedent * consequent, "conviction": conviction}
    elif "support" in measures:
        columns = {"support": measures["support"]} | columns
    return pandas.DataFrame(columns | measures)


def networkx_graphs(patterns: Iterable[Any], directed: bool) -> list[Any]:
    """Labels are the attribute `label`, and figures are attributes of the graph. Parallel edges make a multigraph."""
    import networkx as nx

    graphs = []
    for pattern in patterns:
        figures = {name: value for name, value in list(pattern._asdict().items())[2:] if value is not None}
        graph = (nx.MultiDiGraph if directed else nx.MultiGraph)(**figures)
        graph.add_nodes_from((vertex, {"label": label}) for vertex, label in enumerate(pattern.vertices))
        graph.add_edges_from((u, v, {"label": label}) for u, v, label in pattern.edges)
        simple = (nx.DiGraph if directed else nx.Graph)(graph)
        graphs.append(simple if simple.size() == graph.size() else graph)
    return graphs
