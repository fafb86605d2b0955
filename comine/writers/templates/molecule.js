// A fragment as chemists draw it, on the points of report/molecules.py.

const LINE_GAP = 4.5;
const STRAIGHT = Math.cos(Math.PI / 18); // a bend of less than 20°

/** The distance across so many bonds of a chain. A chain must bend, since only its corners show its carbon atoms. */
const alongZigzag = (bonds) => BOND_LENGTH * Math.hypot((bonds * Math.sqrt(3)) / 2, (bonds % 2) / 2);

function drawMolecule(graph) {
  const points = graph.molecule.points ?? springLayout(graph, alongZigzag);
  const sheet = new Sheet("molecule");
  for (const bond of graph.edges) drawBond(sheet, bond, graph, points);
  graph.vertices.forEach((symbol, atom) => {
    const [x, y] = points[atom];
    if (symbol !== "C" || isStraightAt(atom, graph, points)) sheet.box(`atom ${symbol}`, { x, y, ...measured(symbol, 2) });
  });
  return sheet.finished();
}

/** Between two bonds in one line there is no corner to show a carbon atom, so it needs its letter. */
function isStraightAt(atom, graph, points) {
  const ends = neighboursOf(atom, graph.edges).map((neighbour) => points[neighbour]);
  if (ends.length !== 2) return false;
  return distance(...ends) > STRAIGHT * (distance(ends[0], points[atom]) + distance(points[atom], ends[1]));
}

function drawBond(sheet, bond, graph, points) {
  const from = points[bond.source];
  const to = points[bond.target];
  const length = distance(from, to) || 1;
  const sideways = [(from[1] - to[1]) / length, (to[0] - from[0]) / length];
  const line = (className, shift, trim = 0) => {
    const [start, end] = [trim, 1 - trim].map((part) => plus(between(from, to, part), sideways, shift * LINE_GAP));
    sheet.path(className, [["M", start], ["L", end]]);
  };
  const inward = innerSide(bond, graph, points, sideways);
  if (bond.label === "=" && !inward) {
    line("bond", 0.5);
    line("bond", -0.5);
    return;
  }
  line(bond.label ? "bond" : "bond any", 0);
  if (bond.label === "=") line("bond", inward, 0.15);
  if (bond.label === ":") line("bond aromatic", inward || 1, 0.15);
  if (bond.label === "#") [1, -1].forEach((side) => line("bond", side));
}

/** The side for a bond's second line: that of its smallest ring, or else that of its neighbours. 0 if they balance. */
function innerSide(bond, graph, points, sideways) {
  const ends = [bond.source, bond.target];
  const others = graph.edges.filter((edge) => edge !== bond);
  const neighbours = ends.flatMap((atom) => neighboursOf(atom, others));
  const atoms = shortestPath(...ends, others) ?? neighbours;
  const offsets = atoms.map((atom) => plus(points[atom], points[bond.source], -1));
  const lean = offsets.reduce((sum, [x, y]) => sum + x * sideways[0] + y * sideways[1], 0);
  return Math.abs(lean) < BOND_LENGTH / 10 ? 0 : Math.sign(lean);
}

function neighboursOf(atom, bonds) {
  const touching = bonds.filter(({ source, target }) => source === atom || target === atom);
  return touching.map(({ source, target }) => (source === atom ? target : source));
}

function shortestPath(from, to, bonds) {
  const paths = new Map([[from, [from]]]);
  for (const [atom, path] of paths) {
    for (const next of neighboursOf(atom, bonds)) {
      if (!paths.has(next)) paths.set(next, [...path, next]);
    }
  }
  return paths.get(to);
}
