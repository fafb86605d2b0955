"""One picture of the ratios in the tables of docs/performance.md."""

import re

from matplotlib.figure import Figure

from benchmarks.harness import ROOT

# A table, what it compares, and its aim.
_PANELS = {
    "fpgrowth": ("mine, to pyfim or rusket", 2),
    "discover": ("discover, to mlxtend", 2),
    "subgraphs": ("mine, to submine", 10),
    "discover-graphs": ("discover, to submine", 4),
}


def draw_overview() -> None:
    page, figure = (ROOT / "docs/performance.md").read_text(), Figure(figsize=(11, 5), layout="constrained")
    for axis, (table, (title, aim)) in zip(figure.subplots(2, 2).flat, _PANELS.items(), strict=True):
        text = page.partition(f"<!-- {table} -->\n")[2].partition("<!-- end -->")[0]
        header, _, *rows = (re.split(r" ?\| ?", line)[1:-1] for line in text.splitlines())
        ratios = [float(row[header.index("Times faster")].strip("*")) for row in rows]
        axis.barh([row[0] for row in rows], ratios, color=["#17629c"] * (len(rows) - 1) + ["#b4530a"])
        axis.axvline(aim, color="black", linestyle=":")
        axis.invert_yaxis()
        axis.set(title=title, xlabel="times faster; the dotted line is the aim")
    figure.savefig(ROOT / "docs/speed.png", dpi=80)
