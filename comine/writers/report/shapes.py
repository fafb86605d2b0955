"""What the rows are, as numbers of labels, for the page to search, spell and draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.results.findings import ANTECEDENT, CONSEQUENT
from comine.results.forms.graphs import GraphParts
from comine.results.listing import Listing, RuleListing
from comine.results.result import Result
from comine.results.smarts import smarts
from comine.study.kinds import KINDS
from comine.writers.flow import in_flow_order
from comine.writers.report import packing
from comine.writers.report.molecules import Layouts, shows_molecules

_MOST_SMARTS = 10_000  # they take long to spell, and the data files have them all


def packed_shapes(result: Result, listing: Listing, positions: Array) -> dict[str, Any]:
    """`sides` has tables of labels, with a row for each position."""
    table = listing.findings.table
    if isinstance(listing, RuleListing):
        rules = listing.table_rows(positions)
        sides = {"antecedent": table.take(rules[:, ANTECEDENT]), "consequent": table.take(rules[:, CONSEQUENT])}
        return _labelled(sides, listing.findings.labels)
    patterns = table.take(listing.wholes(positions))
    if KINDS[listing.findings.kind].has_edges:
        return packed_graphs(result, patterns)
    return _labelled({"items": patterns}, listing.findings.labels)


def packed_graphs(result: Result, patterns: Ragged) -> dict[str, Any]:
    labels = result.findings.labels
    parts = GraphParts.of(patterns)
    if result.options.directed:
        parts = in_flow_order(parts)
    shapes = _labelled({"vertices": parts.vertices, "edges": parts.edge_labels}, labels)
    shapes |= {"ends": packing.numbers(parts.ends), "directed": result.options.directed}
    if shows_molecules(result):
        shapes["molecules"] = _layouts(parts, labels) | {"smarts": packing.entries(_smarts(result, patterns))}
    return shapes


def _labelled(sides: dict[str, Ragged], labels: Sequence[str]) -> dict[str, Any]:
    """With only the labels that these rows have, numbered in alphabetical order."""
    is_used = np.zeros(len(labels), bool)
    for side in sides.values():
        is_used[side.values] = True
    used = sorted(np.flatnonzero(is_used).tolist(), key=labels.__getitem__)
    numbers = np.zeros(len(labels), np.int32)
    numbers[used] = np.arange(len(used))
    return {
        "labels": packing.entries([labels[label] for label in used]),
        "sides": {name: packing.rows(side._replace(values=numbers[side.values])) for name, side in sides.items()},
    }


def _layouts(parts: GraphParts, labels: Sequence[str]) -> dict[str, Any]:
    bond_labels = parts.edge_labels
    is_triple = np.array([label == "#" for label in labels], bool)[bond_labels.values]
    layouts = Layouts()
    numbers = [layouts.number(bonds) for bonds in bond_labels.split(np.column_stack([parts.ends, is_triple]))]
    return {"layouts": packing.entries(layouts.points), "layoutOf": packing.numbers(np.array(numbers))}


def _smarts(result: Result, patterns: Ragged) -> list[str | None]:
    first = patterns.take(np.arange(min(patterns.height, _MOST_SMARTS)))
    shapes = result.findings.form.shapes(first, str)
    return list(map(smarts, shapes["vertices"], shapes["edges"]))
