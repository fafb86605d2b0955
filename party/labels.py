"""A site's part of a network's catalog, for its operator to read and pass on."""

from typing import NamedTuple

from comine.mining.interfaces import Records
from comine.protocols.floor import FlooredRecords
from comine.study.kinds import KINDS
from comine.study.options import Options


class Labels(NamedTuple):
    lines: list[str]
    unprintable: int  # how many were left out, because a line could not show them


def reaching_floor(records: Records, floor: int) -> Labels:
    """Every label that could enter an exact study. Sorted, so that the order says nothing about the counts."""
    conventions = [Options(min_count=1)]
    if KINDS[records.schema.kind].has_edges:  # a vertex may reach the floor only under edges of several labels
        conventions.append(Options(min_count=1, ignore_edge_labels=True))
    lines: set[str] = set()
    for options in conventions:
        entering = FlooredRecords(records.prepared(options.suited_to(records.schema)), floor)
        lines.update(entering.space(sorted(entering.vocabulary())).catalog_lines())
    printable = sorted(filter(str.isprintable, lines))
    return Labels(printable, len(lines) - len(printable))
