"""gSpan text: `t # ID`, then `v ID LABEL` and `e SOURCE TARGET [LABEL]` lines. Ids and labels are any words."""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import kernel, leaf
from comine.base.ragged import Array, Ragged
from comine.limits import MAX_VERTICES
from comine.mining.graphs.collection import Graphs
from comine.readers.formats.words import Words, read_words
from comine.readers.source import Source

_OTHER, _GRAPH, _VERTEX, _EDGE, _COMMENT = range(5)
_ROLES = {"t": _GRAPH, "v": _VERTEX, "e": _EDGE, "u": _EDGE}
_VERTEX_WORDS, _EDGE_WORDS = 3, 4  # the last is the label, which may have spaces, and which an edge may lack
_FIELDS = dict.fromkeys("vV", _VERTEX_WORDS) | dict.fromkeys("eEuU", _EDGE_WORDS)
_END_OF_FILE = "-1"  # as the id of a graph with no vertices

_FINE, _UNKNOWN_LINE, _SHORT_VERTEX, _SHORT_EDGE, _REPEATED_ID, _UNKNOWN_ID, _TOO_LARGE = range(7)
_PROBLEMS = {
    _UNKNOWN_LINE: "a line must start with t, v, e or #",
    _SHORT_VERTEX: "a vertex needs an id and a label",
    _SHORT_EDGE: "an edge needs two vertex ids",
    _REPEATED_ID: "the vertex id is already in use in this graph",
    _UNKNOWN_ID: "the edge names a vertex that no earlier v line of this graph has",
    _TOO_LARGE: f"the graph has more than {MAX_VERTICES:,} vertices",
}


class _Parsed(NamedTuple):
    """A row or an entry for each graph. Labels are the numbers of words."""

    vertices: Ragged
    edges: Ragged
    problems: Array  # its first
    problem_rows: Array


def read_gspan(source: Source) -> Graphs:
    words = read_words(source.blocks(), _FIELDS)
    roles = np.array(list(map(_role, words.distinct)), np.int8)[words.firsts]
    headers = np.flatnonzero(roles == _GRAPH)
    preamble = roles[: headers[0]] if len(headers) else roles
    if (stray := np.isin(preamble, (_VERTEX, _EDGE))).any():
        raise source.error("a graph must start with a line such as `t # 0`", words.lines[stray.argmax()])
    bounds = np.append(headers, len(roles))
    vertices, edges, problems, problem_rows = _assemble(words.rows, roles, bounds, len(words.distinct))

    ids, wanted = _ids(words, headers), problems == _FINE
    if not wanted.all():
        first, count = wanted.argmin(), int((~wanted).sum())
        source.bad_record(_PROBLEMS[problems[first]], words.lines[problem_rows[first]], count, among=len(wanted))
    wanted &= (np.array(ids, object) != _END_OF_FILE) | (vertices.lengths > 0)
    if not wanted.all():
        vertices, edges = vertices.where(wanted), edges.where(wanted)
    kept_ids = [ids[graph] or str(graph) for graph in np.flatnonzero(wanted).tolist()]
    return _with_own_labels([*words.distinct, ""], vertices, edges, kept_ids)


def _role(word: str) -> int:
    return _COMMENT if word[0] in "#%" else _ROLES.get(word.lower(), _OTHER)


def _ids(words: Words, headers: Array) -> list[str]:
    """The first word after `t` and `#`, or "" if there is none."""
    rows = words.rows.take(headers)
    texts = [words.distinct[word] for word in rows.values.tolist()]
    return [next((word for word in row[1:] if word != "#"), "") for row in rows.split(texts)]


def _with_own_labels(words: list[str], vertices: Ragged, edges: Ragged, ids: list[str]) -> Graphs:
    """Drop the words that were ids only."""
    edge_labels = edges.values[2::3]
    used = np.zeros(len(words), bool)
    used[vertices.values] = used[edge_labels] = True
    numbers = np.cumsum(used, dtype=np.int32) - 1
    edge_labels[:] = numbers[edge_labels]
    labels = [words[word] for word in np.flatnonzero(used)]
    return Graphs(labels, Ragged(numbers[vertices.values], vertices.offsets), edges, ids)


@kernel
def _assemble(rows: Ragged, roles: Array, bounds: Array, blank: int) -> _Parsed:
    """Graph i has the rows from `bounds[i]` to `bounds[i + 1]`. `blank` is the word for a missing label.

    `places` has the latest vertex with each id, counted through all graphs, so one below `first` is another graph's.
    """
    words, offsets = rows
    graphs = len(bounds) - 1
    vertices = Ragged(np.empty(len(roles), np.int32), np.zeros(graphs + 1, np.int64))
    edges = Ragged(np.empty(3 * len(roles), np.int32), np.zeros(graphs + 1, np.int64))
    problems, problem_rows = np.zeros(graphs, np.int64), np.zeros(graphs, np.int64)
    places = np.full(blank, -1, np.int64)
    vertex = edge = 0
    for graph in range(graphs):
        first = vertex
        for row in range(bounds[graph] + 1, bounds[graph + 1]):
            at, length = offsets[row], offsets[row + 1] - offsets[row]
            problem = _problem(roles[row], words, at, length, places, first, vertex)
            if problem != _FINE:
                problems[graph], problem_rows[graph] = problem, row
                break
            if roles[row] == _VERTEX:
                places[words[at + 1]] = vertex
                vertices.values[vertex] = words[at + 2]
                vertex += 1
            elif roles[row] == _EDGE:
                edges.values[edge] = places[words[at + 1]] - first
                edges.values[edge + 1] = places[words[at + 2]] - first
                edges.values[edge + 2] = words[at + 3] if length == _EDGE_WORDS else blank
                edge += 3
        vertices.offsets[graph + 1], edges.offsets[graph + 1] = vertex, edge
    vertices = Ragged(vertices.values[:vertex], vertices.offsets)
    return _Parsed(vertices, Ragged(edges.values[:edge], edges.offsets), problems, problem_rows)


@leaf
def _problem(role: int, words: Array, at: int, length: int, places: Array, first: int, vertex: int) -> int:
    """What is wrong with the `length` words from `at`, in a graph with the vertices from `first` to `vertex`."""
    if role == _VERTEX:
        if length < _VERTEX_WORDS:
            return _SHORT_VERTEX
        if places[words[at + 1]] >= first:
            return _REPEATED_ID
        return _TOO_LARGE if vertex - first >= MAX_VERTICES else _FINE
    if role == _EDGE:
        if length < _EDGE_WORDS - 1:
            return _SHORT_EDGE
        return _UNKNOWN_ID if min(places[words[at + 1]], places[words[at + 2]]) < first else _FINE
    return _UNKNOWN_LINE if role == _OTHER else _FINE
