// A layout that shows rings as rings: stress, lowered a pair of vertices at a time (Zheng, Pawar and Goodman, 2018).

const SPRING_ROUNDS = 40;
const SPRING_TRIES = 6; // a ring can settle twisted, so the best of several is taken
const LAST_STEP = 0.03;

/** A point for each vertex. `apart` gives the distance that suits two vertices with so many edges between them. */
function springLayout(graph, apart) {
  const springs = hopsBetween(graph).flatMap((row, one) =>
    row.slice(0, one).map((hops, other) => ({ one, other, length: apart(hops), weight: hops ** -2 })),
  );
  const random = repeatableRandom();
  const tries = Array.from({ length: SPRING_TRIES }, () => settled(graph.vertices.length, springs, random));
  const stresses = tries.map((points) => stressOf(points, springs));
  return levelled(tries[stresses.indexOf(Math.min(...stresses))]);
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

/** Park and Miller's generator, so that a drawing is the same each time. */
function repeatableRandom() {
  const modulus = 2 ** 31 - 1;
  let state = 1;
  return () => {
    state = (state * 48271) % modulus;
    return state / modulus;
  };
}

/** At first each spring moves its two ends all the way. The steps then shrink, soonest for the ends furthest apart. */
function settled(order, springs, random) {
  const points = Array.from({ length: order }, () => [random(), random()]);
  const firstStep = 1 / springs.reduce((least, { weight }) => Math.min(least, weight), 1);
  for (let round = 0; round <= SPRING_ROUNDS; round++) {
    const step = firstStep * (LAST_STEP / firstStep) ** (round / SPRING_ROUNDS);
    shuffle(springs, random);
    for (const { one, other, length, weight } of springs) {
      const across = points[other][0] - points[one][0];
      const down = points[other][1] - points[one][1];
      const gap = Math.sqrt(across * across + down * down) || 1;
      const pull = (Math.min(weight * step, 1) * (gap - length)) / (2 * gap);
      points[one][0] += pull * across;
      points[one][1] += pull * down;
      points[other][0] -= pull * across;
      points[other][1] -= pull * down;
    }
  }
  return points;
}

function shuffle(list, random) {
  for (let last = list.length - 1; last > 0; last--) {
    const place = Math.floor(random() * (last + 1));
    const chosen = list[place];
    list[place] = list[last];
    list[last] = chosen;
  }
}

function stressOf(points, springs) {
  const strain = ({ one, other, length, weight }) => weight * (distance(points[one], points[other]) - length) ** 2;
  return springs.reduce((sum, spring) => sum + strain(spring), 0);
}

/** Turned so that the longest axis runs across. */
function levelled(points) {
  const centre = points.reduce((sum, point) => plus(sum, point, 1 / points.length), [0, 0]);
  const centred = points.map((point) => plus(point, centre, -1));
  const [along, askew] = centred.reduce((sum, [x, y]) => plus(sum, [x * x - y * y, 2 * x * y]), [0, 0]);
  const angle = Math.atan2(askew, along) / 2;
  return centred.map(([x, y]) => [x * Math.cos(angle) + y * Math.sin(angle), y * Math.cos(angle) - x * Math.sin(angle)]);
}
