"""A quick test that rules out most candidates before any canonical form is made.

A vertex's star is a hash of the types of its arcs, and a pattern's sketch is a sum over its stars. Isomorphic
patterns have one sketch, and an edge changes only two of its terms. If no pattern of a level has the sketch of a
candidate's parent, that parent is not in the level. A collision only lets a candidate on to the exact test.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner, inner_leaf, mix, table_size
from comine.base.ragged import Array
from comine.mining.graphs.patterns import Edge, edge_at
from comine.mining.graphs.store import Types

_FLAGS_A_PATTERN = 16
_ADD = 1
_REMOVE = -1


class Sketcher(NamedTuple):
    """The sketches of a level, and the stars of one pattern. They have room for a new vertex."""

    known: Array  # by the low bits of a sketch: whether a pattern of the level has them
    stars: Array
    degrees: Array


@inner
def sketcher_for(level: list[Array], types: Types) -> Sketcher:
    most_vertices = 0
    for form in level:
        most_vertices = max(most_vertices, len(form) + 2)
    known = np.zeros(table_size(_FLAGS_A_PATTERN * len(level)), np.bool_)
    sketcher = Sketcher(known, np.zeros(most_vertices, np.int64), np.zeros(most_vertices, np.int64))
    for form in level:
        known[sketch_of(form, types, sketcher) & (len(known) - 1)] = True
    return sketcher


@inner_leaf
def sketch_of(form: Array, types: Types, sketcher: Sketcher) -> int:
    """Leaves the form's stars in the sketcher."""
    for vertex in range(len(sketcher.stars)):
        sketcher.stars[vertex] = 0
        sketcher.degrees[vertex] = 0
    sketch = 0
    for row in range(len(form)):
        sketch += _change_edge(sketcher, edge_at(form, row), types, _ADD)
    return sketch


@inner_leaf
def may_have_parents(form: Array, order: int, sketch: int, edge: Edge, types: Types, sketcher: Sketcher) -> bool:
    """For the form whose stars are in the sketcher, with one more edge. Tries without each leaf and closing edge."""
    sketch += _change_edge(sketcher, edge, types, _ADD)
    all_known = True
    row = len(form)
    while row and all_known:
        row -= 1
        dropped = edge_at(form, row)
        is_closing = row >= order - 1
        if is_closing or sketcher.degrees[dropped.u] == 1 or sketcher.degrees[dropped.v] == 1:
            parent = sketch + _change_edge(sketcher, dropped, types, _REMOVE)
            all_known = sketcher.known[parent & (len(sketcher.known) - 1)]
            _change_edge(sketcher, dropped, types, _ADD)
    _change_edge(sketcher, edge, types, _REMOVE)
    return all_known


@inner_leaf
def _change_edge(sketcher: Sketcher, edge: Edge, types: Types, sign: int) -> int:
    """Add or remove an edge. Returns by how much the sketch changes. A loop counts as two arcs."""
    near = _change_arc(sketcher, edge.u, edge.kind, sign)
    far = _change_arc(sketcher, edge.v, types.reverse[edge.kind], sign)
    return near + far


@inner_leaf
def _change_arc(sketcher: Sketcher, vertex: int, kind: int, sign: int) -> int:
    before = _scatter(sketcher.stars[vertex])
    sketcher.stars[vertex] += sign * _scatter(kind + 1)
    sketcher.degrees[vertex] += sign
    return _scatter(sketcher.stars[vertex]) - before


@inner_leaf
def _scatter(value: int) -> int:
    """`mix` alone is too near to linear for sums. This keeps 0, so a vertex with no arc adds nothing to a sketch."""
    mixed = mix(value)
    return mix(mixed * mixed)
