"""Disclosures beyond those of a plain study. No standing approval covers one unless it names it."""

from typing import Literal, get_args

from comine.study.options import Options

Extra = Literal["everywhere", "lift", "bands", "statistics"]

EXTRAS: tuple[Extra, ...] = get_args(Extra)
# Those that give the analyst figures, which a policy of `counts = false` is there to prevent.
WITH_FIGURES: frozenset[Extra] = frozenset({"bands", "statistics"})

DISCLOSED: dict[Extra, str] = {
    "everywhere": "Each site learns, of what holds in its own records, whether it holds in the other site's.",
    "lift": (
        "Each site learns which rules are confident enough but not far enough beyond chance, and the analyst how many."
    ),
    "bands": "The analyst learns a band for the pooled number of records, and for each figure of what is reported.",
    "statistics": (
        "With counts, and if both sites give them, the analyst gets sums from which it can work out each site's own "
        "size, and its own counts of each rule and of the rule's two sides. Each site learns whether both gave them."
    ),
}


def disclosed_by(options: Options) -> dict[Extra, str]:
    """All that a study may disclose beyond a plain one."""
    possible = needed_by(options)
    if options.reveal == "counts" and options.min_confidence is not None:
        possible.add("statistics")
    return {extra: text for extra, text in DISCLOSED.items() if extra in possible}


def needed_by(options: Options) -> set[Extra]:
    """The statistics are never needed: a study with counts runs without them where a site does not give them."""
    asked: dict[Extra, object] = {
        "everywhere": options.holds == "everywhere",
        "lift": options.min_lift,
        "bands": options.reveal == "bands",
    }
    return {extra for extra, is_asked in asked.items() if is_asked}
