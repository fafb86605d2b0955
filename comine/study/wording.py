"""A study in plain words: what it asks, who learns what, and what its floors withhold."""

from collections.abc import Sequence
from fractions import Fraction

from comine.study.disclosure import ANALYST, EACH_SITE, Learned, spelled
from comine.study.kinds import KINDS, Kind
from comine.study.modes import mode_of
from comine.study.options import Options
from comine.study.schema import NO_FLOORS, Floors

_LEFT_OUT = {
    "closed": "leaving out any that is no commoner than a larger one",
    "maximal": "leaving out any that is part of a larger one",
}


def question(options: Options, kind: Kind, floors: Floors = NO_FLOORS, *, sites: int) -> str:
    text = _on_frequency(options, kind, _records(options, sites)) + _on_strength(options)
    if not _withholds(options, floors):
        return f"{text}?"
    caveat = f"Groups of {_small_groups(floors)} are not counted"
    if options.reveal == "counts":
        caveat += f", so a count may {_shortfall(floors)}"
    return f"{text}? {caveat}."


def who_learns(options: Options, floors: Floors, *, sites: int) -> Learned:
    learned = mode_of(options).disclosure(options, floors, sites)
    if sites == 1:
        learned.pop(EACH_SITE, None)
        learned.pop(ANALYST, None)
    return learned


def withheld(options: Options, floors: Floors) -> list[str]:
    """What the floors may leave out of a result, and how low its counts may be."""
    if not _withholds(options, floors):
        return []
    lines = [
        f"To protect the people in it, a group of {_small_groups(floors)} is not counted. Whatever is reported to "
        "hold truly does, but a pattern is withheld if it needs such a group to reach the threshold."
    ]
    if options.min_confidence is not None or options.min_lift:
        lines.append(
            "A site does not tell how many exceptions a rule has if they are that few. The study assumes the worst, "
            "so strong rules about few records may be missing."
        )
    if options.keep == "closed":
        lines.append("A pattern is left out if only such a group makes it commoner than a larger one.")
    if options.keep == "maximal":
        lines.append("A pattern may be part of a larger one that was withheld.")
    if options.reveal == "counts":
        lines.append(f"A count may {_shortfall(floors)}, but is never too high. Other figures rest on the counts.")
    if options.reveal == "bands":
        lines.append("For these reasons a figure may lie above its band, but never below it.")
    return lines


def unstated_advice(unstated: Sequence[str]) -> str:
    """Why a data set whose records settled these input options cannot be released."""
    return (
        f"a release needs the data read with {' '.join(unstated)}. Without that, the records settle how they are "
        "read, so one record could change all the others"
    )


def _records(options: Options, sites: int) -> str:
    records = "records" if options.target is None else f"records of the class {options.target!r}"
    if options.holds == "everywhere":
        return f"the {records} at each of the {spelled(sites)} sites"
    return f"the {records}" if sites == 1 else f"the {spelled(sites)} sites' {records} together"


def _on_frequency(options: Options, kind: Kind, records: str) -> str:
    subject = mode_of(options).subject + _patterns(options, kind)
    if options.patterns:
        listed = "patterns and rules" if options.names_rules else _patterns(options, kind)
        subject = f"the {len(options.patterns):,} named {listed}"
        if not options.has_threshold:
            return f"How often do {subject} occur in {records}"
        subject = f"of {subject}"
    if options.top_k and options.finds_rules and not mode_of(options).noisy:
        return f"Which {subject} are as common as the {options.top_k:,} commonest rules in {records}"
    if options.top_k:
        return f"Which {subject} are among the {options.top_k:,} commonest in {records}"
    share = _percent(options.min_support) if options.min_support else f"{options.min_count:,}"
    return f"Which {subject} occur in at least {share} of {records}"


def _on_strength(options: Options) -> str:
    tests = []
    if options.min_confidence is not None:
        tests.append(f"with a confidence of at least {_percent(options.min_confidence)}")
    if options.min_lift:
        tests.append(f"at least {float(options.min_lift):g} times as often as by chance at their sites")
    if options.target is not None:
        return f", and point to that class {' and '.join(tests)}" if tests else ", and how often in the others"
    return f", and which rules hold {' and '.join(tests)}" if tests else ""


def _withholds(options: Options, floors: Floors) -> bool:
    return floors.withhold and not mode_of(options).noisy


def _patterns(options: Options, kind: Kind) -> str:
    entry = KINDS[kind]
    text = entry.patterns
    if options.directed:
        text = f"directed {text}"
    limits = []
    if options.max_size:
        limits.append(f"with at most {options.max_size} {entry.unit}")
    if options.keep != "all":
        limits.append(_LEFT_OUT[options.keep])
    return f"{text} ({', '.join(limits)})" if limits else text


def _small_groups(floors: Floors) -> str:
    if len(set(floors.sizes)) == 1:
        return f"fewer than {floors.sizes[0]:,} {floors.unit}s at a site"
    if len(floors.sizes) > 2:
        return f"fewer {floors.unit}s than a site's floor (from {min(floors.sizes):,} to {max(floors.sizes):,})"
    first, second = floors.sizes
    return f"fewer than {first:,} {floors.unit}s at the first site, or {second:,} at the second"


def _shortfall(floors: Floors) -> str:
    most = sum(size - 1 for size in floors.sizes)
    if floors.unit == "person":
        return f"lack the records of up to {most:,} persons"
    return f"be up to {most:,} too low"


def _percent(share: Fraction) -> str:
    return f"{float(share) * 100:.7g}%"
