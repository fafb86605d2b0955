"""Patterns, rules and figures in words, for the terminal and the report."""

from typing import Any

from comine.results.result import Itemset, Rule, Subgraph


def phrase(row: Itemset | Subgraph | Rule, directed: bool) -> str:
    if isinstance(row, Itemset):
        return ", ".join(row.items)
    if isinstance(row, Rule):
        return f"{', '.join(row.antecedent)} → {', '.join(row.consequent)}"
    repeated = len(set(row.vertices)) < len(row.vertices)
    names = [f"{label}({index})" if repeated else label for index, label in enumerate(row.vertices)]
    tip = "→" if directed else "─"
    return ", ".join(f"{names[u]} {f'─[{label}]' * bool(label)}{tip} {names[v]}" for u, v, label in row.edges)


def figure(name: str, value: Any) -> str:
    if name in ("support", "confidence"):
        return f"{value:.1%}" if value >= 0.01 else f"{value * 100:.2g}%"
    if name == "lift":
        return f"{value:.2f}"
    return value if isinstance(value, str) else f"{value:,}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun.removesuffix('s') if number == 1 else noun}"
