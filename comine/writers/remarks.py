"""What a reader must know about a result beyond its rows."""

import numpy as np

from comine.limits import MAX_LIST_SIZE
from comine.results.filters import LABEL_FILTERS, nearest_if_lacking
from comine.results.listing import VERDICTS, Part
from comine.results.result import Result
from comine.study.disclosure import promise
from comine.study.modes import mode_of
from comine.study.options import flag
from comine.writers.phrases import counted, figure, from_pooling


def remarks(result: Result) -> list[str]:
    lines = ["All the records are synthetic."] if result.about.get("synthetic") else []
    if result.stays_at_sites:
        command = f"comine-party results {result.about.get('id', 'ID')}"
        return [*lines, f"The study finished. Each operator gets that site's verdicts with `{command}`."]
    lines += _on_findings(result)
    lines += _on_filters(result)
    lines += _on_nothing_found(result)
    lines += _on_chance(result)
    if skipped := result.about.get("skipped_records"):
        lines.append(f"The study skipped {counted(skipped, 'records')} that could not be read.")
    lines += result.withheld
    if result.findings.verdicts is not None:
        lines += _on_verdicts(result)
    return lines


def _on_findings(result: Result) -> list[str]:
    found = " and ".join(counted(len(listing), part) for part, listing in result.listings.items())
    if mode_of(result.options).noisy:
        return _on_release(result, found)
    if result.findings.others is not None:
        site = result.about.get("counts_of")
        where = f" at {site} alone" if site else ""
        others = result.findings.others[-1]
        return [f"Found {found} in the {result.records:,} records of the class{where}, beside {others:,} others."]
    if site := result.about.get("counts_of"):
        return [f"Found {found}. The figures are those of the {result.records:,} records at {site} alone."]
    if result.records:
        return [f"Found {found} in {result.records:,} records."]
    if result.findings.has_bands:
        bands = result.findings.bands
        only = np.array([0])
        (low,), (high,) = bands["records"].lows(only), bands["records"].highs(only)
        records = f"{low:,.0f} or more" if np.isnan(high) else f"{low:,.0f} to {high:,.0f}"
        return [f"Found {found} in {records} records. Each figure is given as a band."]
    return [f"Found {found}."]


def _on_chance(result: Result) -> list[str]:
    findings = result.findings
    if not len(findings.implication_rows) or result.sites == 1 or findings.counts is None:
        return []
    if not findings.judges_chance_by_site:
        cause = "A release has" if mode_of(result.options).noisy else "A site gave no statistics, so this result has"
        return [
            f"{cause} only figures for the sites together. A rule can then look strong just because one site has "
            "more of both its sides."
        ]
    if findings.of_one_site:
        return []
    part: Part = "patterns" if findings.is_contrast else "rules"
    measures = result.listings[part].measures(result.listings[part].positions)
    made_up = int(from_pooling(measures["lift"], measures["adjusted_lift"]).sum())
    if not made_up:
        return []
    return [
        f"For {counted(made_up, part)}, most of the lift comes from pooling: one site just has more of both sides. "
        "Go by the adjusted lift, which judges chance within each site."
    ]


def _on_release(result: Result, found: str) -> list[str]:
    lines = [
        f"Found {found} in about {result.records:,} records.",
        "Random noise was added to every count, so that the result says little about any single record or person. "
        "About 19 in 20 true counts lie within the ranges that are given.",
        f"The strength of that protection (differential privacy) is {promise(result.options)}. "
        "Smaller values protect more.",
    ]
    return lines + _on_missing(result) + _on_borderline(result)


def _on_missing(result: Result) -> list[str]:
    findings = result.findings
    lines = []
    if findings.reliable_support is not None:
        support = figure("support", findings.reliable_support)
        lines.append(
            f"The result is reliable down to a support of about {support} ({findings.reliable_count:,} records). "
            "Below that, the noise may have hidden patterns."
        )
    elif findings.reliable_count is not None:
        lines.append("The noise may have hidden patterns of any support.")
    if findings.cut_short:
        lines.append(
            "The search was cut short by the noise, so patterns well above the threshold may be missing. "
            "`comine plan` shows which --epsilon and threshold can work."
        )
    return lines


def _on_borderline(result: Result) -> list[str]:
    marked = []
    for part, listing in result.listings.items():
        marks = listing.measures(listing.positions).get("borderline")
        if marks is not None and marks.any():
            marked.append(counted(int(marks.sum()), part))
    if not marked:
        return []
    return [
        f"Marked as borderline: {' and '.join(marked)}. The range of such a count reaches below the threshold, so the "
        "noise may have lifted it over."
    ]


def _on_filters(result: Result) -> list[str]:
    shown = []
    for name, value in result.about.get("filters", {}).items():
        text = ", ".join(value) if isinstance(value, list) else value
        shown.append(f"{flag(name)} {text}")
    lines = [f"That is after the filters {' and '.join(shown)}."] if shown else []
    for name in LABEL_FILTERS:
        for label in result.about.get("filters", {}).get(name, ()):
            lines += _on_label(result, label)
    if result.findings.ranked:
        lines.append(_on_ranking(result))
    return lines


def _on_label(result: Result, label: str) -> list[str]:
    nearest = nearest_if_lacking(result.findings, label)
    if nearest is None:
        return []
    hint = f" The nearest: {', '.join(map(repr, nearest))}." if nearest else ""
    return [f"The result has no label or column {label!r}.{hint}"]


def _on_ranking(result: Result) -> str:
    if not result.findings.has_implications:
        return "The best patterns are the commonest."
    part = "patterns" if result.findings.is_contrast else "rules"
    return (
        f"The best {part} are ranked by how far they surely exceed both chance and every simpler one. "
        f"One that could be luck, among all the {part} searched, is left out."
    )


def _on_nothing_found(result: Result) -> list[str]:
    """Why there are no patterns or no rules, and what to try. It rests on the result and the options alone."""
    findings = result.findings
    no_patterns = not len(findings.kept)
    no_rules = findings.rules is not None and not len(findings.rules)
    if findings.cut_short or not (no_patterns or no_rules):
        return []
    if result.about.get("filters") and findings.table.height:
        return ["Try without the filters."]
    threshold = "--min-count" if result.options.min_count else "--min-support"
    if result.options.patterns:
        return [] if len(findings.implication_rows) or len(findings.kept) else ["None of them meets the thresholds."]
    if findings.is_contrast and (result.options.min_confidence or result.options.min_lift):
        return [f"No pattern meets every threshold. Try a lower {threshold}, --min-confidence or --min-lift."]
    if no_patterns:
        return [_on_no_patterns(result, threshold)]
    if result.options.min_lift:
        return ["No rule is both confident enough and so far beyond chance. Lower --min-confidence or --min-lift."]
    if result.options.max_size == 1:
        return ["A rule needs two items, so raise --max-size."]
    if findings.form.sizes(findings.table).max() == 1:
        return [f"No two items occur together often enough to make a rule. Try a lower {threshold}."]
    return ["Items occur together, but no rule is confident enough. Try a lower --min-confidence."]


def _on_no_patterns(result: Result, threshold: str) -> str:
    advice = f"Not even a single item or edge reaches the threshold. Try a lower {threshold}"
    if result.options.catalog:
        return f"{advice}, and check that the catalog spells labels as the data does."
    return f"{advice}; `comine-party inspect` shows how the data was read, and its commonest labels."


def _on_verdicts(result: Result) -> list[str]:
    lines = []
    any_undecided = False
    for part, listing in result.listings.items():
        verdicts = listing.measures(listing.positions)["verdict"]
        fails, undecided, holds = (int((verdicts == verdict).sum()) for verdict in VERDICTS)
        lines.append(f"Of these {part}, {holds:,} hold overall, {fails:,} fail and {undecided:,} are undecided.")
        any_undecided |= undecided > 0
    if any_undecided:
        lines.append(_on_undecided(result))
    return lines


def _on_undecided(result: Result) -> str:
    larger = min(4 * result.options.list_length(result.findings.kind), MAX_LIST_SIZE)
    text = (
        "An undecided one is too rare at the other site to be on the list that it compared, but close enough to the "
        f"threshold for its count there to matter. A longer list reaches rarer patterns, so try --list-size {larger}."
    )
    if result.findings.floors.withhold:
        text += " No list can settle one that depends on a group too small for the other site to count."
    return text
