"""Seeded collections of graphs that are nearly alike, so that many extensions are perfect and many just fail to be."""

from random import Random

_ALPHABETS = [("A", "x"), ("AAAB", "x"), ("A", "xxxy"), ("AABC", "xxy"), ("ABCDE", "x")]


def family(seed, edges):
    """A few variants of one graph with about so many edges. Rings differ in length, and open and close."""
    random = Random(seed)
    alphabet = random.choice(_ALPHABETS)
    ancestor = ([random.choice(alphabet[0])], [])
    changes = [_add_leaf] * random.randint(1, 6) + [_lengthen] * random.randint(0, 3) + [_add_edge]
    while len(ancestor[1]) < edges:
        random.choice(changes)(ancestor, alphabet, random)

    members = [ancestor]
    for _ in range(random.randint(1, 4)):
        vertices, links = random.choice(members)
        variant = (list(vertices), list(links))
        for _ in range(random.randint(0, 2)):
            random.choice([_add_leaf, _add_edge, _lengthen, _move_end, _drop_edge])(variant, alphabet, random)
        members.append(variant)
    return members


def _add_leaf(graph, alphabet, random):
    vertices, edges = graph
    ends = random.sample([random.randrange(len(vertices)), len(vertices)], 2)
    vertices.append(random.choice(alphabet[0]))
    edges.append((*ends, random.choice(alphabet[1])))


def _add_edge(graph, alphabet, random):
    """Also a loop, or a second edge between two vertices."""
    vertices, edges = graph
    edges.append((random.randrange(len(vertices)), random.randrange(len(vertices)), random.choice(alphabet[1])))


def _lengthen(graph, alphabet, random):
    vertices, edges = graph
    if edges:
        u, v, label = edges.pop(random.randrange(len(edges)))
        edges += [(u, len(vertices), label), (len(vertices), v, label)]
        vertices.append(vertices[random.choice([u, v])])


def _move_end(graph, alphabet, random):
    """To a new vertex with the same label, which opens a ring and leaves its paths as they were."""
    vertices, edges = graph
    u, v, label = edges.pop(random.randrange(len(edges)))
    edges.append((u, len(vertices), label))
    vertices.append(vertices[v])


def _drop_edge(graph, alphabet, random):
    _, edges = graph
    if len(edges) > 1:
        edges.pop(random.randrange(len(edges)))
