"""Pictures of subgraphs: shapes for the report's template, or RDKit's drawing of a molecule's fragment."""

from collections import Counter
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from comine.base.elements import BONDS, ELEMENTS
from comine.base.ragged import Array
from comine.results.result import Subgraph

_HALF_HEIGHT = 11
_LONGEST_LABEL = 28
_MARGIN = 30


class Box(NamedTuple):
    x: float
    y: float
    half_width: float
    label: str


class Line(NamedTuple):
    path: str
    label_x: float
    label_y: float
    label: str


class Drawing(NamedTuple):
    width: float
    height: float
    boxes: list[Box]
    lines: list[Line]


def _layout(graph: Subgraph, directed: bool) -> Array:
    """Stress majorization (Gansner, Koren and North, 2004), turned so that the longest axis, and the flow, is x."""
    order, (sources, targets) = len(graph.vertices), np.array([edge[:2] for edge in graph.edges]).T
    distances = np.full((order, order), float(order))
    distances[sources, targets] = distances[targets, sources] = 1
    np.fill_diagonal(distances, 0)
    for via in range(order):
        distances = np.minimum(distances, distances[:, [via]] + distances[via])
    centring = np.eye(order) - 1 / order
    spreads, axes = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    turn = np.arange(order) * 2.4  # a nudge apart for vertices that the start puts in one place
    points = axes[:, [-1, -min(2, order)]] * np.sqrt(np.abs(spreads[[-1, -min(2, order)]]))
    points = points @ [1, 1j] + 0.03 * np.exp(1j * turn)
    weights = 1 / (distances + np.eye(order)) ** 2 - np.eye(order)
    solver = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
    for _ in range(150):
        gaps = points[:, None] - points
        points = solver @ (weights * distances * gaps / (np.abs(gaps) + 1e-9)).sum(axis=1)
    points = points * np.exp(-0.5j * np.angle((points**2).sum()))
    flipped: Array = -points if directed and (points[targets] - points[sources]).real.sum() < 0 else points
    return flipped


def _short(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"


def _upright(points: Array, halves: Array) -> Array:
    """Swap the axes, and widen the picture until the labels that are side by side have room."""
    across, down = np.abs(points.imag[:, None] - points.imag), np.abs(points.real[:, None] - points.real)
    beside = (down < 3 * _HALF_HEIGHT) & (across > 1)
    stretch = ((halves[:, None] + halves + 28)[beside] / across[beside]).max(initial=1.5)
    upright: Array = points.imag * min(stretch, 8) + 1j * points.real
    return upright


def draw(graph: Subgraph, directed: bool) -> Drawing:
    """Graphs with long labels run down the page, and the others across."""
    labels, points = list(map(_short, graph.vertices)), _layout(graph, directed)
    halves = np.array([max(_HALF_HEIGHT, 7 + 3.4 * len(label)) for label in labels])
    step = 46 + 14 * any(label for *_, label in graph.edges)
    points = _upright(points * step, halves) if halves.max() > 18 else points * step
    points += _MARGIN - (points.real - halves).min() + 1j * (_MARGIN + _HALF_HEIGHT - points.imag.min())

    def rim(vertex: int, toward: complex) -> complex:
        way = toward - points[vertex]
        return complex(
            points[vertex] + way / max(abs(way.real) / (halves[vertex] + 2), abs(way.imag) / (_HALF_HEIGHT + 2), 1)
        )

    def at(point: complex) -> str:
        return f"{point.real:.0f},{point.imag:.0f}"

    lines, drawn = [], Counter[frozenset[int]]()
    between = Counter(frozenset(edge[:2]) for edge in graph.edges)
    for u, v, label in graph.edges:
        pair = frozenset((u, v))
        if u == v:
            foot, reach = points[u] + halves[u] + 1, 26 + 12 * drawn[pair]
            path = f"M{at(foot - 5j)} C{at(foot + reach - 20j)} {at(foot + reach + 20j)} {at(foot + 5j)}"
            middle = foot + 0.75 * reach
        else:
            along = points[max(pair)] - points[min(pair)]
            bend = 1j * along / (abs(along) + 1e-9) * 26 * (drawn[pair] - (between[pair] - 1) / 2)
            control = (points[u] + points[v]) / 2 + bend
            path, middle = f"M{at(rim(u, control))} Q{at(control)} {at(rim(v, control))}", control - bend / 2
        drawn[pair] += 1
        lines.append(Line(path, round(middle.real), round(middle.imag), _short(label)))
    boxes = [
        Box(round(z.real), round(z.imag), round(half), label)
        for z, half, label in zip(points, halves, labels, strict=True)
    ]
    return Drawing(round((points.real + halves).max() + _MARGIN), round(points.imag.max() + _MARGIN), boxes, lines)


def draw_molecule(graph: Subgraph) -> tuple[str, str] | None:
    """An SVG element and the SMARTS. None without RDKit, or if the labels are not those of a molecule."""
    pairs = {frozenset(edge[:2]) for edge in graph.edges if edge[0] != edge[1] and edge[2] in ("", *BONDS)}
    if len(pairs) < len(graph.edges) or not set(graph.vertices) <= ELEMENTS.keys() or not find_spec("rdkit"):
        return None
    chem, drawer = import_module("rdkit.Chem"), import_module("rdkit.Chem.Draw.rdMolDraw2D")
    orders = dict(
        zip(BONDS, (chem.BondType.names[name] for name in ("SINGLE", "DOUBLE", "TRIPLE", "AROMATIC")), strict=True)
    )
    picture, query = chem.RWMol(), chem.RWMol()
    for symbol in graph.vertices:
        picture.GetAtomWithIdx(picture.AddAtom(chem.Atom(symbol))).SetNoImplicit(True)
        query.AddAtom(chem.AtomFromSmarts(f"[#{ELEMENTS[symbol]}]"))
    for u, v, label in graph.edges:
        picture.AddBond(u, v, orders[label or "-"])
        query.ReplaceBond(query.AddBond(u, v) - 1, chem.BondFromSmarts(label or "~"))
    picture.UpdatePropertyCache(strict=False)
    canvas = drawer.MolDraw2DSVG(240, 160)
    canvas.drawOptions().prepareMolsBeforeDrawing = False
    canvas.DrawMolecule(drawer.PrepareMolForDrawing(picture, kekulize=False, addChiralHs=False))
    canvas.FinishDrawing()
    svg = canvas.GetDrawingText()
    return svg[svg.index("<svg") :], chem.MolToSmarts(query)
