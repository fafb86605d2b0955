// A table that filters and sorts all its rows, and shows a page of them at a time.

const MOST_SUGGESTIONS = 300;
const LOWEST_FIRST = ["shape", "p_value", "verdict"];

const spelled = (number) => number.toLocaleString("en-US");

class Table {
  constructor(section, rows) {
    this.section = section;
    this.rows = rows;
    this.form = section.querySelector("form");
    this.pager = section.querySelector(".pager");
    this.headers = [...section.querySelectorAll("th[data-column]")];
    this.order = rows.all;
    this.ordering = section.dataset.ordering;
    this.listen();
    this.filter();
    this.form.hidden = false;
    section.ariaBusy = "false";
  }

  listen() {
    this.form.addEventListener("input", () => this.filter());
    this.form.addEventListener("submit", (event) => event.preventDefault());
    for (const picker of this.form.querySelectorAll("[list]")) {
      picker.addEventListener("focus", () => this.suggest(picker));
      picker.addEventListener("input", () => this.suggest(picker));
    }
    for (const header of this.headers) header.addEventListener("click", () => this.sortBy(header));
    this.pager.querySelector("[name=previous]").addEventListener("click", () => this.turnTo(this.first - this.pageSize));
    this.pager.querySelector("[name=next]").addEventListener("click", () => this.turnTo(this.first + this.pageSize));
    this.pager.querySelector("select").addEventListener("change", () => this.turnTo(0));
  }

  get pageSize() {
    return Number(this.pager.querySelector("select").value);
  }

  /** The filters that have a value. */
  get chosen() {
    return [...this.form.querySelectorAll("[data-title]")].filter((control) => control.value.trim());
  }

  /** Offer the labels that occur on the picker's side and contain what has been typed. */
  suggest(picker) {
    const { labels, foldedLabels, sides } = this.rows;
    const occurs = new Uint8Array(labels.length).fill(picker.name in sides ? 0 : 1);
    for (const number of sides[picker.name]?.values ?? []) occurs[number] = 1;
    const typed = fold(picker.value);
    const offered = labels.filter((label, number) => label && occurs[number] && foldedLabels[number].includes(typed));
    picker.list.replaceChildren(...offered.slice(0, MOST_SUGGESTIONS).map((label) => new Option(label, label)));
  }

  showLeadingTo(label) {
    this.form.reset();
    this.form.elements.consequent.value = label;
    this.filter();
  }

  sortBy(header) {
    const name = header.dataset.column;
    const descending = header.ariaSort ? header.ariaSort === "ascending" : !LOWEST_FIRST.includes(name);
    for (const other of this.headers) other.ariaSort = null;
    header.ariaSort = descending ? "descending" : "ascending";
    this.order = this.rows.sorted(name, descending);
    this.ordering = `Sorted by ${header.dataset.heading}, ${header.ariaSort}.`;
    this.filter();
    this.scrollToTop();
  }

  testOf({ name, value }) {
    if (name === "words") return this.rows.searching(value);
    if (name === "verdict") return this.rows.judged(value);
    return this.rows.having(this.rows.named(value), name);
  }

  filter() {
    const tests = this.chosen.map((control) => this.testOf(control));
    const matching = this.order.filter((row) => tests.every((test) => test(row)));
    const isFolding = this.rows.folded && !this.form.elements.unfold.checked;
    this.shown = isFolding ? matching.filter((row) => !this.rows.folded[row]) : matching;
    this.foldedAway = matching.length - this.shown.length;
    this.show(0);
  }

  turnTo(first) {
    this.show(first);
    this.scrollToTop();
  }

  scrollToTop() {
    const tally = this.section.querySelector("output");
    if (tally.getBoundingClientRect().top < 0) tally.scrollIntoView();
  }

  show(first) {
    this.first = first;
    const page = Array.from(this.shown.subarray(first, first + this.pageSize));
    this.section.querySelector("table").hidden = !page.length;
    this.section.querySelector("tbody").replaceChildren(...page.map((row) => this.line(row)));
    this.section.querySelector("output").value = this.tally(page.length).join(" ");
    this.pager.hidden = this.shown.length <= Number(this.pager.querySelector("option").value);
    this.pager.querySelector("[name=previous]").disabled = first === 0;
    this.pager.querySelector("[name=next]").disabled = first + page.length >= this.shown.length;
  }

  line(row) {
    const line = element("tr", "", this.rows.shapeCell(row, this.section.dataset.anyOrder));
    for (const header of this.headers.filter((each) => each.dataset.column !== "shape")) {
      const cell = this.rows.figureCell(row, header.dataset.column);
      cell.dataset.heading = header.dataset.heading;
      line.append(cell);
    }
    return line;
  }

  /** Sentences that say which part of the result is shown. They name the filters, which are not printed. */
  tally(rowsOnPage) {
    const filters = this.chosen.map((control) => `${control.dataset.title.toLowerCase()} “${control.value}”`);
    const matching = filters.length ? ` that match (${filters.join(", ")})` : "";
    const range = `${spelled(this.first + 1)} to ${spelled(this.first + rowsOnPage)}`;
    const sentences = [];
    if (rowsOnPage) sentences.push(`Rows ${range} of ${spelled(this.shown.length)}${matching}.`);
    else sentences.push(`There are no rows${matching}.`);
    if (this.chosen.some((control) => control.list && !this.rows.named(control.value).includes(true))) {
      sentences.push("Pick a whole name from the list, or use Search for part of one.");
    }
    if (rowsOnPage > 1) sentences.push(this.ordering);
    if (this.foldedAway) sentences.push(`That leaves out ${spelled(this.foldedAway)} folded away.`);
    if (this.rows.all.length < this.rows.total) {
      sentences.push(`This covers only ${spelled(this.rows.all.length)} of the result's ${spelled(this.rows.total)}.`);
    }
    return sentences;
  }
}
