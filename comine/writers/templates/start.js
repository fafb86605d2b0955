async function startTable(section) {
  const table = new Table(section, new Rows(await dataOf(section)));
  for (const link of document.querySelectorAll(`a[href="#${section.id}"][data-leads-to]`)) {
    link.addEventListener("click", () => table.showLeadingTo(link.dataset.leadsTo));
  }
}

async function startCards(cards) {
  const shapes = await dataOf(cards);
  cards.querySelectorAll(".picture").forEach((picture, row) => drawOnCard(graphAt(shapes, row), picture));
  cards.ariaBusy = "false";
}

document.querySelectorAll(".cards").forEach(startCards);
document.querySelectorAll(".listing").forEach(startTable);
