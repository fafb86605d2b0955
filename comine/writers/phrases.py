"""Rows, figures and numbers in words, for the terminal and the report."""

from typing import Any

from comine.results.listing import Listing
from comine.results.rows import Itemset, Rule, Subgraph
from comine.writers.flow import flowing

# The figures that people are shown, in this order. The data files have them all.
_SHOWN = ("count", "support", "others", "confidence", "lift", "adjusted_lift", "odds_ratio", "p_value", "verdict")
_RATIOS = ("lift", "adjusted_lift", "odds_ratio")
_LEAST_P_VALUE_SHOWN = 0.001
_NOTABLE_LIFT = 1.2

# Each arrow of a pathway occurs somewhere in a case: the one case B, C, A, B has both A → B and B → C.
ANY_ORDER = "In any order:"


def phrase(row: Itemset | Rule | Subgraph, directed: bool) -> str:
    if isinstance(row, Itemset):
        return ", ".join(row.items)
    if isinstance(row, Rule):
        return f"{', '.join(row.antecedent)} → {', '.join(row.consequent)}"
    if not directed:
        return "; ".join(_links(row, "─"))
    arrows = "; ".join(_links(flowing(row), "→"))
    is_pathway = len(row.edges) > 1 and not _has_namesakes(row)
    return f"{ANY_ORDER} {arrows}" if is_pathway else arrows


def _has_namesakes(graph: Subgraph) -> bool:
    return len(set(graph.vertices)) < len(graph.vertices)


def _links(graph: Subgraph, tip: str) -> list[str]:
    names = list(graph.vertices)
    if _has_namesakes(graph):
        names = [f"{label}({index})" for index, label in enumerate(names)]
    links = []
    for source, target, label in graph.edges:
        link = f"─[{label}]{tip}" if label else tip
        links.append(f"{names[source]} {link} {names[target]}")
    return links


def figure(name: str, value: Any) -> str:
    if name in _RATIOS:
        return f"{value:.2f}"
    if name in ("support", "confidence"):
        return _percent(value)
    if name == "p_value":
        return f"{value:.3f}" if value >= _LEAST_P_VALUE_SHOWN else f"< {_LEAST_P_VALUE_SHOWN}"
    return value if isinstance(value, str) else f"{value:,}"


def _percent(share: float) -> str:
    if 0.999 < share < 1:
        return "99.9%"  # 100% is kept for what has no exception
    return f"{share:.1%}" if share >= 0.01 else f"{share * 100:.2g}%"


def heading(name: str) -> str:
    return "p-value" if name == "p_value" else name.replace("_", " ")


def shown_figures(listing: Listing) -> list[str]:
    """Those that the rows have, themselves or as bands. At one site the adjusted lift is the lift."""
    names = set(listing.measure_names)
    if listing.findings.of_one_site:
        names.discard("adjusted_lift")
    return [name for name in _SHOWN if name in names or f"{name}_low" in names]


def cell(row: Any, name: str) -> str:
    """A row's figure or its band, or nothing if it is undefined."""
    value = getattr(row, name, None)
    if value is not None:
        return figure(name, value)
    low, high = _ends(row, name)
    return "" if low is None else band(name, low, high)


def band(name: str, low: float, high: float | None) -> str:
    if high is None:
        return f"{_edge(name, low)} or more"
    return f"{_edge(name, low)} to {_edge(name, high)}"


def interval(row: Any, name: str) -> str:
    """The range around a row's figure, or nothing if it has none."""
    low, high = _ends(row, name)
    if getattr(row, name, None) is None or low is None:
        return ""
    if high is None:
        return f"{figure(name, low)} or more"
    return f"{figure(name, low)} to {figure(name, high)}"


def _ends(row: Any, name: str) -> tuple[Any, Any]:
    """Of a figure's band or interval."""
    return getattr(row, f"{name}_low", None), getattr(row, f"{name}_high", None)


def _edge(name: str, value: float) -> str:
    return f"{value:g}" if name in _RATIOS else f"{value * 100:.4g}%"


def from_pooling(lift: Any, adjusted_lift: Any) -> Any:
    """Whether a rule looks well beyond chance when pooled, and over half of that goes within the sites.

    It takes figures or arrays of them.
    """
    return (lift >= _NOTABLE_LIFT) & (adjusted_lift - 1 < (lift - 1) / 2)


def is_from_pooling(row: Any) -> bool:
    return None not in (row.lift, row.adjusted_lift) and bool(from_pooling(row.lift, row.adjusted_lift))


def counted(number: int, plural: str) -> str:
    noun = plural.removesuffix("s") if number == 1 else plural
    return f"{number:,} {noun}"
