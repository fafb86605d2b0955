for (const section of document.querySelectorAll("section:has(table)")) {
  const body = section.querySelector("tbody");
  const rows = [...body.rows];
  const filter = section.querySelector("input");
  const tally = section.querySelector("output");
  filter.hidden = false;
  filter.addEventListener("input", () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    for (const row of rows) row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
    tally.value = filter.value ? `${rows.filter((row) => !row.hidden).length} of ${rows.length} match` : "";
  });
  const headers = [...section.querySelectorAll("th")];
  headers.forEach((header, column) =>
    header.addEventListener("click", () => {
      const sign = header.ariaSort === "descending" ? 1 : -1;
      for (const other of headers) other.ariaSort = null;
      header.ariaSort = sign > 0 ? "ascending" : "descending";
      rows.sort((left, right) => {
        const [a, b] = [left.cells[column], right.cells[column]];
        return sign * (a.dataset.value - b.dataset.value || (a.dataset.value ? 0 : a.textContent.localeCompare(b.textContent)));
      });
      body.append(...rows);
    }),
  );
}
