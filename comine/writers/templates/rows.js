// The rows of one table: which of them match, in what order, and what their cells hold.

const fold = (text) => text.trim().normalize("NFC").toLowerCase();

/** Strings among the children become text, and never markup. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** The nodes, with some text between each two. */
function joined(nodes, separator) {
  return nodes.flatMap((node, place) => (place ? [separator, node] : [node]));
}

class Rows {
  constructor(data) {
    Object.assign(this, data);
    this.labels = data.shapes.labels;
    this.sides = data.shapes.sides;
    this.foldedLabels = this.labels.map(fold);
    this.all = Uint32Array.from(data.marks.codes.keys());
  }

  /** For each label, whether a name stands for it: as itself, in another letter case, or as its column. */
  named(name) {
    if (this.labels.includes(name)) return this.labels.map((label) => label === name);
    const wanted = fold(name);
    return this.foldedLabels.map((label) => label === wanted || label.startsWith(`${wanted}=`));
  }

  /** A test for rows that have one of these labels, on the side that is named or on any. */
  having(labels, side) {
    const sides = side in this.sides ? [this.sides[side]] : Object.values(this.sides);
    return (row) => sides.some((each) => each.has(row, labels));
  }

  /** A word matches part of a label, but a whole `column=value` matches only itself: hour=1 is not hour=12. */
  searching(text) {
    const isWholeItem = (word) => word.includes("=") && this.foldedLabels.includes(word);
    const words = isWholeItem(fold(text)) ? [fold(text)] : fold(text).split(/\s+/);
    const tests = words.map((word) => {
      const isWhole = isWholeItem(word);
      const inLabels = this.having(this.foldedLabels.map((label) => (isWhole ? label === word : label.includes(word))));
      const inMarks = this.marks.texts.map((mark) => mark.split(" ").includes(word));
      const inVerdict = this.judged(word);
      return (row) => inLabels(row) || inMarks[this.marks.codes[row]] || inVerdict(row);
    });
    return (row) => tests.every((test) => test(row));
  }

  judged(verdict) {
    const column = this.columns.verdict;
    return (row) => column !== undefined && column.texts[column.codes[row]] === verdict;
  }

  /** Ties keep the order that the rows came in, and undefined figures come last either way. */
  sorted(name, descending) {
    const sign = descending ? -1 : 1;
    if (name === "shape") return this.alphabetical(sign);
    const { codes, texts } = this.columns[name];
    const keys = Int32Array.from(codes, (code) => (texts[code] ? sign * code : texts.length));
    return this.all.slice().sort((first, second) => keys[first] - keys[second] || first - second);
  }

  /** Rules go by what they lead to. */
  alphabetical(sign) {
    const { items, antecedent, consequent } = this.sides;
    const [major, minor] = items ? [items, items] : [consequent, antecedent];
    major.sortEachRow();
    minor.sortEachRow();
    return this.all.slice().sort((first, second) => sign * (major.compare(first, second) || minor.compare(first, second)));
  }

  shapeCell(row, anyOrder) {
    const cell = element("td", "", ...this.shape(row, anyOrder));
    const mark = this.marks.texts[this.marks.codes[row]];
    if (mark) cell.append(" ", element("span", "mark", mark));
    return cell;
  }

  shape(row, anyOrder) {
    if (this.sides.vertices) return graphInTable(graphAt(this.shapes, row), anyOrder);
    if (this.sides.items) return this.chips("items", row);
    return [...this.chips("antecedent", row), " ", element("span", "then", "→\u00a0", ...this.chips("consequent", row))];
  }

  chips(side, row) {
    const numbers = Array.from(this.sides[side].row(row).slice().sort());
    return joined(numbers.map((number) => element("span", "label", this.labels[number])), " ");
  }

  figureCell(row, name) {
    const textOf = (column) => (column ? column.texts[column.codes[row]] : "");
    const column = this.columns[name];
    const text = textOf(column);
    const cell = element("td", name === "verdict" ? text : "", element("span", "", text || "–"));
    if (text && textOf(column.low)) {
      const upTo = textOf(column.high) ? `to ${textOf(column.high)}` : "or more";
      cell.append(" ", element("small", "", `(${textOf(column.low)} ${upTo})`));
    }
    return cell;
  }
}
