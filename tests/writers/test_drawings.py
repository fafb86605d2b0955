"""The report's drawings in a real browser."""

from random import Random

import numpy as np
import pytest
from awkward import AWKWARD, awkward_graphs, wordy_pathways
from graph_oracle import records

import comine
from comine.writers.phrases import phrase
from comine.writers.report import molecules

# Of each drawing: boxes that overlap, text outside its box, and edges that run through any box but their own label's.
FAULTS = """drawings => drawings.flatMap(svg => {
  const groups = [...svg.querySelectorAll("g")];
  const boxes = groups.map(group => group.querySelector("rect").getBBox());
  const within = (box, {x, y}) => meet(box, {x: x + 1, y: y + 1, width: -2, height: -2});
  const meet = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  const paths = [...svg.querySelectorAll(".edge")].map(path =>
    Array.from({length: 41}, (_, step) => path.getPointAtLength(path.getTotalLength() * step / 40)));
  return groups.flatMap((group, place) => {
    const box = boxes[place];
    const crossing = paths.filter(points => points.some(point => within(box, point))).length;
    const faults = {
      overlaps: boxes.slice(0, place).some(other => meet(box, other)),
      spills: [...group.querySelectorAll("text")].some(text => text.getBBox().width > box.width),
      crossed: crossing > (group.matches(".edge-label") ? 1 : 0),
    };
    return Object.keys(faults).filter(name => faults[name]).map(name => `${name}: ${group.textContent}`);
  });
})"""


def open_all(page):
    """Returns the drawings of the rows on the table's page."""
    page.locator("#patterns details").evaluate_all("all => all.forEach(details => details.open = true)")
    page.wait_for_selector("#patterns .picture:empty", state="detached")
    return page.locator("#patterns svg")


def test_labelled_edges_and_loops_do_not_overlap(show):
    result = wordy_pathways()
    page = show(result)
    page.locator("#patterns th[data-column=size] button").click()
    assert open_all(page).count() == 20
    assert page.locator(".picture svg").evaluate_all(FAULTS) == []
    whole = page.locator("#patterns svg").first
    assert sorted(whole.locator(".vertex").all_text_contents()) == sorted(result.patterns[-1].vertices)
    assert whole.locator(".start").all_text_contents() == ["Referral"]
    assert (whole.locator(".head").count(), whole.locator(".edge-label").count()) == (8, 8)
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize("directed", [False, True])
def test_tangled_graphs_do_not_overlap(show, directed):
    random = Random(3)
    words = ["", "a", "referred urgently", "was seen again by the same team within six weeks"]
    collection = []
    for number in range(20):
        vertices = [f"step {number}.{vertex} {random.choice(words)}" for vertex in range(6)]
        ends = [(vertex, random.randrange(vertex)) for vertex in range(1, 6)]
        ends += [(random.randrange(6), random.randrange(6)) for _ in range(4)]
        collection.append((vertices, [(*random.sample(pair, 2), random.choice(words)) for pair in ends]))
    page = show(comine.mine(records(collection), min_count=1, keep="maximal", directed=directed))
    assert open_all(page).count() == 20
    assert page.locator("#patterns svg").evaluate_all(FAULTS) == []


def test_an_arrow_back_points_back(show):
    page = show(
        comine.mine(records([(["a", "b", "c"], [(0, 1, ""), (1, 2, ""), (2, 1, "")])]), min_count=1, directed=True)
    )
    whole = open_all(page).last
    heads = whole.locator(".head").evaluate_all("heads => heads.map(head => head.getPointAtLength(0).y)")
    top_and_bottom = "box => [box.getBBox().y, box.getBBox().y + box.getBBox().height]"
    b, c = (whole.locator(".vertex", has_text=name).locator("rect").evaluate(top_and_bottom) for name in "bc")
    assert sorted(heads) == pytest.approx([b[0], b[1], c[0]], abs=0.1)


def test_the_table_spells_pathways_as_the_terminal_does(show):
    result = wordy_pathways().filter(contains="sent back", max_size=3)
    page = show(result)
    for cell, row in zip(page.locator("#patterns td:first-child").all(), result.patterns, strict=False):
        opening = cell.locator(".soft").all_text_contents()
        links = "; ".join(cell.locator(".label").all_text_contents())
        assert " ".join([*opening, links]) == phrase(row, directed=True)


def test_awkward_labels_are_drawn_as_text(show):
    page = show(awkward_graphs().filter(contains=AWKWARD[0]))
    assert AWKWARD[0] in open_all(page).locator(".vertex").all_text_contents()


def mined_molecules(tmp_path, **options):
    (tmp_path / "m.smi").write_text("c1ccccc1CCl\nc1ccccc1C#N\nc1ccccc1C(=O)O\n")
    return comine.mine(comine.read(tmp_path / "m.smi"), min_count=1, **options)


@pytest.mark.parametrize("by_rdkit", [True, False])
def test_a_common_ring_is_drawn_as_a_ring(show, tmp_path, monkeypatch, by_rdkit):
    if not by_rdkit:
        monkeypatch.setattr(molecules, "find_spec", lambda name: None)
    page = show(mined_molecules(tmp_path, keep="closed"))
    toluene = page.locator("#patterns tbody tr").first

    def distances_from_centre(selector):
        starts = "paths => paths.map(path => path.getPointAtLength(path.getTotalLength() / 2)).map(p => [p.x, p.y])"
        middles = np.array(toluene.locator(selector).evaluate_all(starts))
        return np.linalg.norm(middles - middles.mean(axis=0), axis=1)

    outer, inner = distances_from_centre(".bond:has(+ .aromatic)"), distances_from_centre(".aromatic")
    assert outer == pytest.approx([outer.mean()] * 6, abs=3)
    assert inner == pytest.approx([outer.mean() - 4.5] * 6, abs=3)
    assert {"Cl", "N", "O"} <= set(page.locator("#patterns .atom").all_text_contents())


def test_bonds_of_unknown_kind_are_not_drawn_as_single(show, tmp_path):
    page = show(mined_molecules(tmp_path, ignore_edge_labels=True))
    assert page.locator(".bond.any").count() == page.locator(".bond").count() > 0
    assert "a dotted line stands for any bond" in page.locator("#findings").inner_text()


def test_a_triple_bond_is_straight():
    layouts = molecules.Layouts()
    number = layouts.number(np.array([[0, 1, False], [1, 2, True]]))
    first, _, last = np.array(layouts.points[number])
    assert np.linalg.norm(last - first) == pytest.approx(60, abs=1)
