"""gSpan text: `t # ID`, then `v ID LABEL` and `e SOURCE TARGET [LABEL]` lines. Ids and labels are any words."""

import numpy as np

from comine.base.kernel import kernel
from comine.base.labels import numbers_in
from comine.base.ragged import Array, Ragged
from comine.limits import MAX_VERTICES
from comine.mining.graphs.collection import Graphs
from comine.readers.source import Source
from comine.readers.tokens import read_words

_OTHER, _GRAPH, _VERTEX, _EDGE, _COMMENT = range(5)
_ROLES = {"t": _GRAPH, "v": _VERTEX, "e": _EDGE, "u": _EDGE}
_PROBLEMS = [
    "",
    "a line must start with t, v, e or #",
    "a vertex needs an id and a label",
    "an edge needs two vertex ids",
    "the vertex id is already in use in this graph",
    "the edge names a vertex that no earlier v line of this graph has",
    f"the graph has more than {MAX_VERTICES:,} vertices",
]


def read_gspan(source: Source) -> Graphs:
    words, rows, lines = read_words(source, {"v": 3, "V": 3, "e": 4, "E": 4, "u": 4})
    roles = np.array([_COMMENT if word[0] in "#%" else _ROLES.get(word.lower(), _OTHER) for word in words], np.int8)
    starts = roles[rows.values[rows.offsets[:-1]]]
    headers = np.flatnonzero(starts == _GRAPH)
    stray = np.flatnonzero(np.isin(starts[: headers[0] if len(headers) else None], (_VERTEX, _EDGE)))
    if len(stray):
        raise source.error("a graph must start with a line such as `t # 0`", lines[stray[0]])
    vertices, edges, problems = _assemble(rows, starts, headers, len(words))

    names = rows.take(headers)
    ids = [
        next((words[word] for word in row[1:] if words[word] != "#"), "") for row in names.split(names.values.tolist())
    ]
    wanted = problems[:, 0] == 0
    if not wanted.all():
        problem, row = problems[wanted.argmin()]
        source.bad_record(_PROBLEMS[problem], lines[row], int((~wanted).sum()))
    wanted &= (np.array(ids) != "-1") | (vertices.lengths > 0)  # `t # -1` ends a file
    if not wanted.all():
        vertices, edges = vertices.where(wanted), edges.where(wanted)
    return _with_own_labels(
        [*words, ""], vertices, edges, [ids[row] or str(row) for row in np.flatnonzero(wanted).tolist()]
    )


def _with_own_labels(words: list[str], vertices: Ragged, edges: Ragged, ids: list[str]) -> Graphs:
    """Drop the words that were ids only."""
    used = np.zeros(len(words), bool)
    used[vertices.values] = used[edges.values[2::3]] = True
    labels = [words[word] for word in np.flatnonzero(used)]
    numbers = numbers_in(labels, words)
    edges.values[2::3] = numbers[edges.values[2::3]]
    return Graphs(labels, Ragged(numbers[vertices.values], vertices.offsets), edges, ids)


@kernel
def _assemble(rows: Ragged, starts: Array, headers: Array, blank: int) -> tuple[Ragged, Ragged, Array]:
    """The graphs, and for each its first problem and the row of that. `blank` is the word for a missing label."""
    words, offsets = rows
    vertices = Ragged(np.empty(len(starts), np.int32), np.zeros(len(headers) + 1, np.int64))
    edges = Ragged(np.empty(3 * len(starts), np.int32), np.zeros(len(headers) + 1, np.int64))
    problems, places = np.zeros((len(headers), 2), np.int64), np.full(blank, -1, np.int64)
    vertex = edge = 0
    for graph, header in enumerate(headers):
        first = vertex
        for row in range(header + 1, headers[graph + 1] if graph + 1 < len(headers) else len(starts)):
            at, length, problem = offsets[row], offsets[row + 1] - offsets[row], 0
            if starts[row] == _OTHER:
                problem = 1
            elif starts[row] == _VERTEX:
                problem = (
                    2 if length < 3 else 4 if places[words[at + 1]] >= first else 6 * (vertex - first >= MAX_VERTICES)
                )
                if not problem:
                    places[words[at + 1]], vertices.values[vertex] = vertex, words[at + 2]
                    vertex += 1
            elif starts[row] == _EDGE:
                problem = 3 if length < 3 else 5 * (min(places[words[at + 1]], places[words[at + 2]]) < first)
                if not problem:
                    edges.values[edge], edges.values[edge + 1] = (
                        places[words[at + 1]] - first,
                        places[words[at + 2]] - first,
                    )
                    edges.values[edge + 2] = words[at + 3] if length > 3 else blank
                    edge += 3
            if problem:
                problems[graph, 0], problems[graph, 1] = problem, row
                break
        vertices.offsets[graph + 1], edges.offsets[graph + 1] = vertex, edge
    return Ragged(vertices.values[:vertex], vertices.offsets), Ragged(edges.values[:edge], edges.offsets), problems
