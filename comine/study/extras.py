"""Disclosures beyond those of a plain study. No standing approval covers one unless it names it."""

from typing import Literal, get_args

from comine.study.options import Options

Extra = Literal["everywhere", "lift", "bands", "statistics"]

EXTRAS: tuple[Extra, ...] = get_args(Extra)
# Those that give the analyst figures, which a policy of `counts = false` is there to prevent.
WITH_FIGURES: frozenset[Extra] = frozenset({"bands", "statistics"})


def needed_by(options: Options) -> set[Extra]:
    """The statistics are never needed: a study with counts runs without them where a site does not give them."""
    asked: dict[Extra, object] = {
        "everywhere": options.holds == "everywhere",
        "lift": options.min_lift,
        "bands": options.reveal == "bands",
    }
    return {extra for extra, is_asked in asked.items() if is_asked}
