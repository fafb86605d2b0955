"""The labelled edges that a public catalog of labels allows."""

from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement, product

from comine import limits
from comine.base.text import clean
from comine.errors import InputError
from comine.mining.graphs.space import EDGE_MARK, edge_key


def allowed_keys(catalog: Sequence[str], directed: bool, ignore_edge_labels: bool) -> list[str]:
    """Lines that start with `edge:` list the edge labels. With none, any line may also be an edge label."""
    lines = list(map(clean, catalog))
    vertices = sorted({line for line in lines if not line.startswith(EDGE_MARK)})
    marked = {clean(line.removeprefix(EDGE_MARK)) for line in lines if line.startswith(EDGE_MARK)}
    edges = {""}
    if not ignore_edge_labels:
        edges.update(marked or vertices)

    count = len(vertices)
    pairs: Iterable[tuple[str, ...]]
    if directed:
        pairs = product(vertices, repeat=2)
        most_ends = count * (count + 3)  # a little more than the pairs and the loops
    else:
        pairs = combinations_with_replacement(vertices, 2)
        most_ends = count * (count + 3) // 2
    if most_ends * len(edges) > limits.MAX_KEYS:
        raise InputError("--catalog allows too many labelled edges; list the edge labels as edge:LABEL")

    loops = [edge_key(vertex, edge) for vertex in vertices for edge in edges]
    links = [edge_key(source, edge, target) for source, target in pairs for edge in edges]
    return sorted(loops + links)
