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


def wordy_pathways():
    """Long names that differ only at their ends, with labelled edges, loops, parallel edges and ways back."""
    steps = [f"Assessment by the multidisciplinary team, {which} visit" for which in ("first", "second")]
    steps += ["Referral", "Discharged_home_with_a_package_of_care_and_a_review"]
    edges = [
        (2, 0, "referred urgently"),
        (2, 0, "referred routinely by the family doctor"),
        (0, 0, "postponed"),
        (0, 0, "did not attend"),
        (0, 1, "followed up within six weeks"),
        (1, 0, "sent back"),
        (0, 3, "no further need"),
        (1, 3, "recovered"),
    ]
    return comine.mine(records([(steps, edges)]), min_count=1, directed=True)
