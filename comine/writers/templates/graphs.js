// Subgraphs in the page: as text in a table, and as drawings.

const MOST_EDGES_DRAWN = 300;
const WIDE_CARD = 290;

/** One row of what report/shapes.py packs. A directed one has its vertices and edges in the order of its flow. */
function graphAt({ labels, sides, ends, directed, molecules }, row) {
  const firstEdge = sides.edges.offsets[row];
  const edges = Array.from(sides.edges.row(row), (label, place) => {
    const [source, target] = ends.subarray(2 * (firstEdge + place));
    return { source, target, label: labels[label] };
  });
  const graph = { vertices: Array.from(sides.vertices.row(row), (label) => labels[label]), edges, directed };
  if (molecules) graph.molecule = { points: molecules.layouts[molecules.layoutOf[row]], smarts: molecules.smarts[row] };
  return graph;
}

const hasNamesakes = (graph) => new Set(graph.vertices).size < graph.vertices.length;

/** Each edge in words. Vertices that share a label are told apart by numbers. */
function linksOf(graph) {
  const names = hasNamesakes(graph) ? graph.vertices.map((label, place) => `${label}(${place})`) : graph.vertices;
  const tip = graph.directed ? "→" : "─";
  return graph.edges.map(({ source, target, label }) => {
    const link = label ? `─[${label}]${tip}` : tip;
    return `${names[source]} ${link} ${names[target]}`;
  });
}

/** The drawing, and for a molecule its SMARTS. */
function pictureOf(graph) {
  const links = linksOf(graph).join("; ");
  if (graph.edges.length > MOST_EDGES_DRAWN) return [`This is too large to draw: ${links}`];
  const drawing = graph.molecule ? drawMolecule(graph) : drawGraph(graph);
  drawing.setAttribute("aria-label", links);
  return graph.molecule?.smarts ? [drawing, element("code", "", graph.molecule.smarts)] : [drawing];
}

function drawOnCard(graph, picture) {
  picture.replaceChildren(...pictureOf(graph));
  const width = Number(picture.querySelector("svg")?.getAttribute("width"));
  picture.parentElement.classList.toggle("wide", width > WIDE_CARD);
}

/** A molecule is drawn at once, since its bonds are hard to read as text. Any other graph opens its drawing. */
function graphInTable(graph, anyOrder) {
  if (graph.molecule) return [element("div", "picture", ...pictureOf(graph))];
  const links = linksOf(graph).map((link) => element("span", "label", link));
  const isPathway = graph.directed && links.length > 1 && !hasNamesakes(graph);
  const opening = isPathway ? [element("span", "soft", anyOrder), " "] : [];
  const picture = element("div", "picture");
  const details = element("details", "", element("summary", "", "Drawing"), picture);
  details.addEventListener("toggle", () => picture.replaceChildren(...pictureOf(graph)), { once: true });
  return [...opening, ...joined(links, " "), details];
}
