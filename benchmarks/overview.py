"""One picture of the ratios in the tables of docs/performance.md."""

import re

from matplotlib.figure import Figure

from benchmarks.harness import ROOT

# A table, and what it compares.
_PANELS = {
    "fpgrowth": "mine, to pyfim or rusket (tuned)",
    "fpgrowth-other": "mine, to pyfim or rusket (other supports)",
    "discover": "discover, to mlxtend (tuned)",
    "discover-other": "discover, to mlxtend (other supports)",
    "subgraphs": "mine, to submine",
    "discover-graphs": "discover, to submine",
}


def draw_overview() -> None:
    page = (ROOT / "docs/performance.md").read_text()
    figure = Figure(figsize=(11, 7.5), layout="constrained")
    for axis, (table, title) in zip(figure.subplots(3, 2).flat, _PANELS.items(), strict=True):
        text = page.partition(f"<!-- {table} -->\n")[2].partition("<!-- end -->")[0]
        header, _, *rows = (re.split(r" ?\| ?", line)[1:-1] for line in text.splitlines())
        ratios = [float(row[header.index("Times faster")].strip("*")) for row in rows]
        axis.barh([row[0] for row in rows], ratios, color=["#17629c"] * (len(rows) - 1) + ["#b4530a"])
        axis.axvline(1, color="black", linestyle=":")
        axis.invert_yaxis()
        axis.set(title=title, xlabel="times faster; the dotted line is equal speed")
    figure.savefig(ROOT / "docs/speed.png", dpi=80)
