"""Results whose labels would break careless output."""

from graph_oracle import records

import comine

AWKWARD = [
    "<script>alert(1)</script>",
    "=1+1",
    '"a,b"',
    "🧪",
    "\x1b[31mred",
    "a | b\\",
    "[bold]x",
    "@x",
    "two\nlines",
    "%s",
]


def awkward_itemsets():
    return comine.mine([[label, "~plain"] for label in AWKWARD], min_count=1, min_confidence=1)


def awkward_graphs():
    return comine.mine(
        records([([label, "plain"], [(0, 1, label), (0, 0, label)]) for label in AWKWARD]), min_count=1, directed=True
    )
