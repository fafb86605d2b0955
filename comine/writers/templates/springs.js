// A layout that shows rings as rings: stress majorization (Gansner, Koren and North, 2004), a vertex at a time.

const SPRING_ROUNDS = 300;

/** A point for each vertex, with an edge about `length` long. */
function springLayout(graph, length) {
  const hops = hopsBetween(graph);
  const points = startingPoints(hops);
  for (let round = 0; round < SPRING_ROUNDS; round++) {
    points.forEach((_, vertex) => (points[vertex] = pulled(vertex, points, hops[vertex])));
  }
  return levelled(points).map(([x, y]) => [x * length, y * length]);
}

/** The fewest edges between each two vertices, by Floyd and Warshall's method. */
function hopsBetween({ vertices, edges }) {
  const hops = vertices.map((_, from) => vertices.map((_, to) => (from === to ? 0 : vertices.length)));
  for (const { source, target } of edges.filter((edge) => edge.source !== edge.target)) {
    hops[source][target] = 1;
    hops[target][source] = 1;
  }
  for (const via of hops.keys()) {
    for (const row of hops) row.forEach((direct, to) => (row[to] = Math.min(direct, row[via] + hops[via][to])));
  }
  return hops;
}

/** By the distances from vertices that lie far apart, with a nudge to part those that this puts in one place. */
function startingPoints(hops) {
  const furthest = (scores) => scores.indexOf(Math.max(...scores));
  const left = hops[furthest(hops[0])];
  const right = hops[furthest(left)];
  const side = hops[furthest(left.map((away, vertex) => Math.min(away, right[vertex])))];
  return side.map((down, vertex) => {
    const nudge = [Math.cos(2.4 * vertex), Math.sin(2.4 * vertex)];
    return plus([(left[vertex] - right[vertex]) / 2, down], nudge, 0.1);
  });
}

/** Where the other vertices would have this one be. The nearer ones count for more. */
function pulled(vertex, points, hops) {
  let sum = [0, 0];
  let weights = 0;
  points.forEach((other, place) => {
    if (place === vertex) return;
    const wanted = between(other, points[vertex], hops[place] / (distance(other, points[vertex]) + 1e-9));
    sum = plus(sum, wanted, hops[place] ** -2);
    weights += hops[place] ** -2;
  });
  return weights ? plus([0, 0], sum, 1 / weights) : points[vertex];
}

/** Turned so that the longest axis runs across. */
function levelled(points) {
  const centre = points.reduce((sum, point) => plus(sum, point, 1 / points.length), [0, 0]);
  const centred = points.map((point) => plus(point, centre, -1));
  const [along, askew] = centred.reduce((sum, [x, y]) => plus(sum, [x * x - y * y, 2 * x * y]), [0, 0]);
  const angle = Math.atan2(askew, along) / 2;
  return centred.map(([x, y]) => [x * Math.cos(angle) + y * Math.sin(angle), y * Math.cos(angle) - x * Math.sin(angle)]);
}
