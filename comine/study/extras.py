"""Disclosures beyond those of a plain study. No standing approval covers one unless it names it."""

from typing import Literal, get_args

from comine.study.options import Options

Extra = Literal["everywhere", "lift", "bands", "statistics", "top-k", "target", "patterns"]

EXTRAS: tuple[Extra, ...] = get_args(Extra)
# Those that `allow --counts` covers too.
WITH_COUNTS: frozenset[Extra] = frozenset({"bands", "statistics"})
# Those that give the analyst figures, which a policy of `counts = false` is there to prevent.
WITH_FIGURES: frozenset[Extra] = WITH_COUNTS | {"top-k"}

DISCLOSED: dict[Extra, str] = {
    "everywhere": "Each site learns, of what holds in its own records, whether it holds at every other site.",
    "lift": (
        "Each site learns which rules are confident enough but not far enough beyond chance, and the analyst how many."
    ),
    "bands": "The analyst learns a band for the pooled number of records, and for each figure of what is reported.",
    "statistics": (
        "With counts, and if all the sites give them, the analyst gets sums from which it can work out each site's own "
        "size, and its own counts of each rule and of the rule's two sides. Each site learns whether all gave them."
    ),
    "top-k": (
        "The sites and the analyst learn a band of each pattern's support: the step at which it came in. Where a "
        "step went too far, the sites see up to twice as many patterns as were asked for, or more if rules were, and "
        "the analyst their labels. With counts, the analyst gets those of every pattern down to the last step."
    ),
    "target": (
        "Whatever a plain study shows about all the records is shown about one class, including roughly its size. "
        "As far as figures are revealed, so is each pattern's count among the other records. The sites also learn "
        "which patterns are frequent in the class but fail the other thresholds. The analyst learns how many those "
        "are, and how they are nested."
    ),
    "patterns": "The analyst chooses the patterns, which may be rare: only the floor keeps it from asking about a few.",
}


def disclosed_by(options: Options) -> dict[Extra, str]:
    """All that a study may disclose beyond a plain one."""
    possible = needed_by(options)
    if options.reveal == "counts" and options.has_implications:
        possible.add("statistics")
    return {extra: text for extra, text in DISCLOSED.items() if extra in possible}


def needed_by(options: Options) -> set[Extra]:
    """The statistics are never needed: a study with counts runs without them where a site does not give them."""
    asked: dict[Extra, object] = {
        "everywhere": options.holds == "everywhere",
        "lift": options.min_lift,
        "bands": options.reveal == "bands",
        "top-k": options.top_k and options.mode == "discover",
        "target": options.target,
        "patterns": options.patterns,
    }
    return {extra for extra, is_asked in asked.items() if is_asked}
