// Drawings of graphs that are not molecules.
//
// In a layered drawing dagre places the boxes. Each edge's label is a box of its own, in a layer between those of its
// vertices. An edge crosses a layer straight down, in room that dagre keeps for it, and bends only in the gaps between
// layers. So no label lies on another label, or on another edge.

const LOOP_REACH = 20;
const LOOP_HEIGHT = 12;
const LOOP_GAP = 4;
const PORT_GAP = 16;
const ARROW_LENGTH = 7;
const SPRING_LENGTH = 58;
const MOST_VERTICES_ON_SPRINGS = 60;

const vertexBox = (label) => measured(label, 8);
const labelBox = (label) => (label ? measured(label, 2) : { lines: [], width: 2, height: 0 });

function drawGraph(graph) {
  const suitsSprings = !graph.directed && graph.vertices.length <= MOST_VERTICES_ON_SPRINGS;
  return (suitsSprings && drawOnSprings(graph)) || drawInLayers(graph);
}

/** Nothing if the labels would collide, as they do where they are long, and on loops and parallel edges. */
function drawOnSprings(graph) {
  const pairs = new Set(graph.edges.map(({ source, target }) => String([source, target].sort())));
  if (pairs.size < graph.edges.length || graph.edges.some(({ source, target }) => source === target)) return null;
  const points = springLayout(graph, (hops) => hops * SPRING_LENGTH);
  const placed = (box, [x, y]) => ({ ...box, x, y });
  const vertices = graph.vertices.map((label, vertex) => placed(vertexBox(label), points[vertex]));
  const labelled = graph.edges.filter((edge) => edge.label);
  const labels = labelled.map((edge) => placed(labelBox(edge.label), between(points[edge.source], points[edge.target], 0.5)));
  const boxes = [...vertices, ...labels];
  if (boxes.some((box, place) => box.width > SPRING_LENGTH || boxes.slice(0, place).some((other) => collide(box, other)))) return null;

  const sheet = new Sheet("graph");
  for (const { source, target } of graph.edges) sheet.path("edge", [["M", points[source]], ["L", points[target]]]);
  for (const label of labels) sheet.box("edge-label", label);
  for (const vertex of vertices) sheet.box("vertex", vertex);
  return sheet.finished();
}

function collide(one, other) {
  const isBeside = Math.abs(one.x - other.x) > (one.width + other.width) / 2 + 2;
  const isAbove = Math.abs(one.y - other.y) > (one.height + other.height) / 2 + 2;
  return !isBeside && !isAbove;
}

function drawInLayers(graph) {
  const vertices = graph.vertices.map((_, vertex) => withLoops(graph, vertex));
  const links = graph.edges.filter((edge) => edge.source !== edge.target).map((edge) => linkOf(edge, vertices));
  const layers = arrange(vertices, links);
  for (const vertex of vertices) {
    spreadPorts(vertex, links.filter((link) => link.upper === vertex), "fromX", (link) => link.crossings.at(0).x);
    spreadPorts(vertex, links.filter((link) => link.lower === vertex), "toX", (link) => link.crossings.at(-1).x);
  }

  const sheet = new Sheet("graph");
  for (const link of links) drawLink(sheet, link, layers, graph.directed);
  for (const link of links.filter((each) => each.label.lines.length)) sheet.box("edge-label", link.label);
  vertices.forEach((vertex, number) => {
    const isStart = graph.directed && !graph.edges.some(({ source, target }) => target === number && source !== number);
    drawLoops(sheet, vertex, graph.directed);
    sheet.box(isStart ? "vertex start" : "vertex", vertex);
  });
  return sheet.finished();
}

/** A vertex's box. Its loops go down its right side, and its ports along its top and bottom. */
function withLoops(graph, vertex) {
  const touching = graph.edges.filter(({ source, target }) => source === vertex || target === vertex);
  const loops = touching.filter(({ source, target }) => source === target).map(({ label }) => labelBox(label));
  const above = touching.filter(({ source, target }) => Math.min(source, target) < vertex).length;
  const below = touching.length - loops.length - above;
  const box = vertexBox(graph.vertices[vertex]);
  const slots = loops.map((label) => Math.max(label.height, LOOP_HEIGHT) + LOOP_GAP);
  const width = Math.max(box.width, PORT_GAP * Math.max(above, below));
  const height = Math.max(box.height, slots.reduce((sum, slot) => sum + slot, 0));
  const overhang = Math.max(0, ...loops.map((label) => LOOP_REACH + label.width));
  return { lines: box.lines, width, height, loops, slots, overhang };
}

/** An edge runs down from its earlier vertex to its later one, whichever way its arrow points. */
function linkOf({ source, target, label }, vertices) {
  const upper = vertices[Math.min(source, target)];
  const lower = vertices[Math.max(source, target)];
  return { upper, lower, label: labelBox(label), pointsUp: source > target };
}

/** Give each box its place, and each link the points at which it crosses layers. Returns each layer's height by its y. */
function arrange(vertices, links) {
  const boxes = [...vertices, ...links.map((link) => link.label)];
  const names = new Map(boxes.map((box, place) => [box, `box ${place}`]));
  const halves = (link) => [[link.upper, link.label], [link.label, link.lower]].map((ends) => ends.map((box) => names.get(box)));
  const layout = new dagre.graphlib.Graph().setGraph({ nodesep: 16, edgesep: 14, ranksep: 22 });
  for (const [box, name] of names) layout.setNode(name, { width: box.width + 2 * (box.overhang ?? 0), height: box.height });
  for (const half of links.flatMap(halves)) layout.setEdge(...half, {});
  dagre.layout(layout);

  const layers = new Map();
  for (const [box, name] of names) {
    box.x = layout.node(name).x;
    box.y = layout.node(name).y;
    layers.set(box.y, Math.max(box.height, layers.get(box.y) ?? 0));
  }
  for (const link of links) {
    const [before, after] = halves(link).map((half) => layout.edge(...half).points.slice(1, -1).filter(({ y }) => layers.has(y)));
    link.crossings = [...before, link.label, ...after];
  }
  return layers;
}

/** Links meet a box side by side, in the order in which they come to it. */
function spreadPorts(vertex, links, port, approach) {
  links.sort((one, other) => approach(one) - approach(other));
  links.forEach((link, place) => (link[port] = vertex.x + vertex.width * ((place + 0.5) / links.length - 0.5)));
}

function drawLink(sheet, link, layers, directed) {
  const { upper, lower } = link;
  const start = [link.fromX, upper.y + upper.height / 2];
  const end = [link.toX, lower.y - lower.height / 2];
  // A link keeps straight for the length of its arrow's head.
  const reach = (y) => layers.get(y) / 2;
  let last = [link.fromX, upper.y + reach(upper.y) + (link.pointsUp ? ARROW_LENGTH : 0)];
  const steps = [["M", start], ["L", last]];
  const bendTo = (point) => {
    const middle = (last[1] + point[1]) / 2;
    steps.push(["C", [last[0], middle], [point[0], middle], point]);
  };
  for (const { x, y } of link.crossings) {
    bendTo([x, y - reach(y)]);
    last = [x, y + reach(y)];
    steps.push(["L", last]);
  }
  bendTo([link.toX, lower.y - reach(lower.y) - (link.pointsUp ? 0 : ARROW_LENGTH)]);
  sheet.path("edge", [...steps, ["L", end]]);
  if (directed && link.pointsUp) drawHead(sheet, start, [0, -1]);
  else if (directed) drawHead(sheet, end, [0, 1]);
}

function drawLoops(sheet, vertex, directed) {
  const side = vertex.x + vertex.width / 2;
  let top = vertex.y - vertex.slots.reduce((sum, slot) => sum + slot, 0) / 2;
  vertex.loops.forEach((label, place) => {
    const y = top + vertex.slots[place] / 2;
    const [out, back] = [y - LOOP_HEIGHT / 2, y + LOOP_HEIGHT / 2];
    const turn = [[side + LOOP_REACH, out], [side + LOOP_REACH, back], [side + ARROW_LENGTH, back]];
    sheet.path("edge", [["M", [side, out]], ["L", [side + ARROW_LENGTH, out]], ["C", ...turn], ["L", [side, back]]]);
    if (directed) drawHead(sheet, [side, back], [-1, 0]);
    if (label.lines.length) sheet.box("edge-label", { ...label, x: side + LOOP_REACH + label.width / 2, y });
    top += vertex.slots[place];
  });
}

function drawHead(sheet, tip, [across, down]) {
  const base = plus(tip, [across, down], -ARROW_LENGTH);
  const [left, right] = [-0.5, 0.5].map((side) => plus(base, [down, across], side * ARROW_LENGTH));
  sheet.path("head", [["M", tip], ["L", left, right], ["Z"]]);
}
