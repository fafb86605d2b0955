"""Figures and numbers in words, for the terminal and the report."""

from typing import Any

from comine.results.listing import Listing

# The figures that people are shown, in this order. The data files have them all.
_SHOWN = ("count", "support", "confidence", "lift", "adjusted_lift", "odds_ratio", "p_value", "verdict")
_RATIOS = ("lift", "adjusted_lift", "odds_ratio")
_LEAST_P_VALUE_SHOWN = 0.001
_NOTABLE_LIFT = 1.2


def figure(name: str, value: Any) -> str:
    if name in ("support", "confidence"):
        return f"{value:.1%}" if value >= 0.01 else f"{value * 100:.2g}%"
    if name in _RATIOS:
        return f"{value:.2f}"
    if name == "p_value":
        return f"{value:.3f}" if value >= _LEAST_P_VALUE_SHOWN else f"< {_LEAST_P_VALUE_SHOWN}"
    return value if isinstance(value, str) else f"{value:,}"


def shown_figures(listing: Listing) -> list[str]:
    """Those that the rows have, themselves or as bands. At one site the adjusted lift is the lift."""
    names = set(listing.measure_names)
    if listing.findings.of_one_site:
        names.discard("adjusted_lift")
    return [name for name in _SHOWN if name in names or f"{name}_low" in names]


def cell(row: Any, name: str) -> str:
    """A row's figure or its band, or nothing if it is undefined."""
    value = getattr(row, name)
    if value is not None:
        return figure(name, value)
    low, high = ends(row, name)
    if low is None:
        return ""
    if high is None:
        return f"{_edge(name, low)} or more"
    return f"{_edge(name, low)} to {_edge(name, high)}"


def ends(row: Any, name: str) -> tuple[Any, Any]:
    """Of a figure's band or interval."""
    return getattr(row, f"{name}_low", None), getattr(row, f"{name}_high", None)


def sort_value(row: Any, name: str) -> float:
    return float(getattr(row, name) or ends(row, name)[0] or 0)


def _edge(name: str, value: float) -> str:
    return f"{value:g}" if name in _RATIOS else f"{value * 100:g}%"


def from_pooling(lift: Any, adjusted_lift: Any) -> Any:
    """Whether a rule looks well beyond chance when pooled, and over half of that goes within the sites.

    It takes figures or arrays of them.
    """
    return (lift >= _NOTABLE_LIFT) & (adjusted_lift - 1 < (lift - 1) / 2)


def is_from_pooling(row: Any) -> bool:
    adjusted_lift = getattr(row, "adjusted_lift", None)
    return adjusted_lift is not None and bool(from_pooling(row.lift, adjusted_lift))


def counted(number: int, plural: str) -> str:
    noun = plural.removesuffix("s") if number == 1 else plural
    return f"{number:,} {noun}"
