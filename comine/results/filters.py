"""Narrowing a finished result down: by labels, by stricter thresholds, and to the best few."""

import difflib
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from comine.base.ragged import Array
from comine.base.text import fold
from comine.errors import InputError
from comine.limits import MAX_PATTERNS
from comine.results import ranking
from comine.results.findings import ANTECEDENT, CONSEQUENT, WHOLE, Findings
from comine.study.options import DECLARATIONS, Options, flag
from comine.study.values import Whole

LABEL_FILTERS = ("contains", "antecedent", "consequent")
THRESHOLDS = ("min_support", "min_count", "min_confidence", "min_lift", "max_size")
_NEED_RULES = ("antecedent", "consequent", "min_confidence", "min_lift")
_NEAREST_SHOWN = 3


@dataclass(frozen=True)
class Filters:
    contains: Sequence[str] = ()
    antecedent: Sequence[str] = ()
    consequent: Sequence[str] = ()
    min_support: Fraction | None = None
    min_count: int | None = None
    min_confidence: Fraction | None = None
    min_lift: Fraction | None = None
    max_size: int | None = None
    best: int | None = None

    @staticmethod
    def checked(study: Options, given: dict[str, Any]) -> "Filters":
        """A threshold that the study itself has filters nothing, and is left out."""
        filters = Filters(**given)
        values: dict[str, Any] = {}
        for name in LABEL_FILTERS:
            labels = getattr(filters, name)
            values[name] = [labels] if isinstance(labels, str) else list(labels)
        for name in THRESHOLDS:
            if (value := getattr(filters, name)) is not None:
                values[name] = _stricter(name, DECLARATIONS[name].type.checked(flag(name), value), study)
        if filters.best is not None:
            values["best"] = Whole(MAX_PATTERNS).checked("--best", filters.best)
        filters = replace(filters, **values)
        for name in _NEED_RULES:
            if getattr(filters, name) and not study.has_implications:
                raise InputError(f"{flag(name)} needs rules, and so a study with --min-confidence")
        if study.target is not None and (filters.antecedent or filters.consequent):
            raise InputError("a contrast has patterns and no rules, so use --contains")
        return filters

    def plain(self) -> dict[str, Any]:
        """Those that are set, as JSON values."""
        chosen = {name: value for name, value in asdict(self).items() if value}
        return {name: float(value) if isinstance(value, Fraction) else value for name, value in chosen.items()}


def _stricter(name: str, value: Any, study: Options) -> Any:
    own = getattr(study, name)
    if value == own:
        return None
    if own is not None and (value > own if name == "max_size" else value < own):
        raise InputError(f"{flag(name)} can only narrow a result, and the study had {float(own):g}")
    if name == "max_size" and study.keep != "all":
        raise InputError(f"other patterns are {study.keep} under another --max-size, so that needs a new study")
    if name in ("min_support", "min_count") and study.keep == "maximal":
        raise InputError(f"other patterns are maximal under another {flag(name)}, so that needs a new study")
    if name != "max_size" and study.holds == "everywhere":
        raise InputError(f"the result has pooled figures only, so another {flag(name)} at each site needs a new study")
    return value


def narrowed(findings: Findings, filters: Filters) -> Findings:
    findings = _with_threshold(findings, filters)
    wanted_rows = _wanted_rows(findings, filters)
    strong = _strong(findings, filters)
    if findings.is_contrast:
        patterns = np.flatnonzero(wanted_rows[findings.kept] & strong)
        rules = np.empty(0, np.int64)
    else:
        patterns = np.flatnonzero(wanted_rows[findings.kept])
        rules = np.flatnonzero(wanted_rows[findings.rule_rows[:, WHOLE]] & _with_sides(findings, filters) & strong)
    if filters.best:
        return ranking.best(findings, patterns, rules, filters.best)
    return findings.only(patterns, rules)


def _with_threshold(findings: Findings, filters: Filters) -> Findings:
    """Under a higher threshold other rows of a release are borderline."""
    if findings.intervals is None or not (filters.min_count or filters.min_support):
        return findings
    by_support = math.ceil((filters.min_support or 0) * (findings.records or 0))
    threshold = max(findings.threshold or 0, filters.min_count or 0, by_support)
    if findings.reliable_count is None:
        return replace(findings, threshold=threshold)
    # The noise leaves the new threshold in as much doubt as the intervals around it show.
    counts = _counts(findings, "min_count")[:-1]
    most_missed = int(findings.intervals[counts < threshold, 1].max(initial=0))
    return replace(findings, threshold=threshold, reliable_count=max(findings.reliable_count, threshold, most_missed))


def _wanted_rows(findings: Findings, filters: Filters) -> Array:
    """For each row of the table, whether it passes as a pattern or as the whole of a rule."""
    wanted = np.ones(findings.table.height, bool)
    for label in filters.contains:
        wanted &= _having(findings, label)
    if filters.max_size:
        wanted &= findings.form.sizes(findings.table) <= filters.max_size
    if filters.min_count:
        wanted &= _counts(findings, "min_count")[:-1] >= filters.min_count
    if filters.min_support and "support" in findings.bands:
        wanted &= _in_bands_from(findings, "support", filters.min_support)
    elif filters.min_support:
        counts = _counts(findings, "min_support")
        wanted &= _share_reaches(counts[:-1], counts[-1], filters.min_support)
    return wanted


def _with_sides(findings: Findings, filters: Filters) -> Array:
    rules = findings.rule_rows
    wanted = np.ones(len(rules), bool)
    for side, labels in ((ANTECEDENT, filters.antecedent), (CONSEQUENT, filters.consequent)):
        for label in labels:
            wanted &= _having(findings, label)[rules[:, side]]
    return wanted


def _strong(findings: Findings, filters: Filters) -> Array:
    """For each implication, whether it has the confidence and the lift."""
    places = np.arange(len(findings.implication_rows))
    wanted = np.ones(len(places), bool)
    if filters.min_confidence and findings.has_bands:
        wanted &= _in_bands_from(findings, "confidence", filters.min_confidence)
    elif filters.min_confidence:
        _counts(findings, "min_confidence")
        wholes, antecedents, _, _ = findings.implication_counts(places)
        wanted &= _share_reaches(wholes, np.maximum(antecedents, 1), filters.min_confidence)
    if filters.min_lift and findings.has_bands:
        wanted &= _in_bands_from(findings, "adjusted_lift", filters.min_lift)
    elif filters.min_lift:
        lifts = findings.lifts(places)
        if lifts is None:
            raise _no_figures("min_lift")
        wanted &= lifts >= float(filters.min_lift)
    return wanted


def _no_figures(name: str) -> InputError:
    return InputError(f"{flag(name)} needs figures that this result does not have; --reveal counts gives them")


def _counts(findings: Findings, needed_by: str) -> Array:
    if findings.counts is None:
        raise _no_figures(needed_by)
    return findings.counts


def _share_reaches(parts: Array, totals: Array, share: Fraction) -> Array:
    reaches: Array = parts * share.denominator >= totals * share.numerator
    return reaches


def _in_bands_from(findings: Findings, figure: str, least: Fraction) -> Array:
    banded = findings.bands[figure]
    if float(least) not in banded.lower_ends:
        starts = ", ".join(f"{start:g}" for start in banded.lower_ends)
        raise InputError(f"this result has {figure} in bands, so its threshold must be one of {starts}")
    reaches: Array = banded.lower_ends[banded.numbers] >= float(least)
    return reaches


def _names_of(label: str) -> tuple[str, str]:
    """What a filter may call a label: itself, or its column. Letter case is ignored."""
    folded = fold(label)
    return folded, folded.partition("=")[0]


def _having(findings: Findings, wanted: str) -> Array:
    """For each row of the table, whether it has the label."""
    name = fold(wanted)
    matching = np.array([name in _names_of(label) for label in findings.labels], bool)
    having = np.zeros(findings.table.height, bool)
    for labels in findings.form.labels_in(findings.table):
        having[labels.owners[matching[labels.values]]] = True
    return having


def nearest_if_lacking(findings: Findings, wanted: str) -> list[str] | None:
    """None if the result has a label that a filter names, and otherwise those that are most like it."""
    name = fold(wanted)
    names = sorted({each for label in findings.labels for each in _names_of(label)})
    if name in names:
        return None
    containing = [each for each in names if name in each]
    alike = difflib.get_close_matches(name, names, _NEAREST_SHOWN)
    return list(dict.fromkeys(containing + alike))[:_NEAREST_SHOWN]
