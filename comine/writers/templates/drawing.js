// What all drawings are made with. A point is [x, y], and a box has its centre, its width and its height.

const BOND_LENGTH = 30;
const DRAWING_MARGIN = 6;

const plus = ([x, y], [across, down], times = 1) => [x + times * across, y + times * down];
const between = (from, to, part) => plus(from, plus(to, from, -1), part);
const distance = (from, to) => Math.hypot(...plus(to, from, -1));

/** An SVG element that grows to hold what is put in it. */
class Sheet {
  constructor(className) {
    this.svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    this.svg.setAttribute("class", className);
    this.svg.setAttribute("role", "img");
    this.corners = [];
  }

  add(tag, attributes, parent = this.svg) {
    const made = document.createElementNS(this.svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return parent.appendChild(made);
  }

  /** `steps` are a command of SVG's and its points, such as ["L", [0, 0]]. */
  path(className, steps) {
    this.corners.push(...steps.flatMap(([, ...points]) => points));
    const spell = (point) => point.map((value) => value.toFixed(1)).join(",");
    this.add("path", { class: className, d: steps.map(([command, ...points]) => command + points.map(spell).join(" ")).join(" ") });
  }

  /** Lines of text on a background. */
  box(className, { x, y, width, height, lines }) {
    const left = x - width / 2;
    const top = y - height / 2;
    this.corners.push([left, top], [left + width, top + height]);
    const group = this.add("g", { class: className });
    this.add("rect", { x: left, y: top, width, height, rx: 6 }, group);
    lines.forEach((line, place) => {
      this.add("text", { x, y: y + LINE_HEIGHT * (place - (lines.length - 1) / 2) }, group).textContent = line;
    });
  }

  finished() {
    const [xs, ys] = [0, 1].map((axis) => this.corners.map((corner) => corner[axis]));
    const left = Math.min(...xs) - DRAWING_MARGIN;
    const top = Math.min(...ys) - DRAWING_MARGIN;
    const width = Math.ceil(Math.max(...xs) + DRAWING_MARGIN - left);
    const height = Math.ceil(Math.max(...ys) + DRAWING_MARGIN - top);
    this.svg.setAttribute("viewBox", `${left} ${top} ${width} ${height}`);
    this.svg.setAttribute("width", width);
    this.svg.setAttribute("height", height);
    return this.svg;
  }
}

const LINE_HEIGHT = 15;
const LINE_WIDTH = 160;
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "12px system-ui, sans-serif"; // as in report.css

const widthOf = (text) => ruler.measureText(text).width;

/** The size of the box for a label. A long one is wrapped, and never cut. */
function measured(label, padding) {
  const lines = [""];
  for (const word of label.split(/(?<=[\s_/-])/)) {
    for (const piece of widthOf(word) > LINE_WIDTH ? word : [word]) {
      if (lines.at(-1) && widthOf(lines.at(-1) + piece.trimEnd()) > LINE_WIDTH) lines.push("");
      lines[lines.length - 1] += piece;
    }
  }
  const width = Math.max(...lines.map((line) => widthOf(line.trim()))) + 2 * padding;
  return { lines, width, height: lines.length * LINE_HEIGHT + padding };
}
