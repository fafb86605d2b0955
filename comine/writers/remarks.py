"""What a reader must know about a result beyond its rows."""

import numpy as np

from comine.limits import MAX_LIST_SIZE
from comine.results.result import VERDICTS, Result
from comine.study.disclosure import promise
from comine.study.options import flag
from comine.writers.phrases import counted


def remarks(result: Result) -> list[str]:
    lines = ["All the records are synthetic."] * bool(result.about.get("synthetic"))
    if result.stays_at_sites:
        study = result.about.get("id", "ID")
        return [
            *lines,
            f"The study finished. Each operator gets that site's verdicts with `comine-party results {study}`.",
        ]
    found = " and ".join(counted(result.size(part), part) for part in result.parts)
    if result.options.mode == "release":
        lines.append(f"Found {found} in about {result.records:,} records, privately: {promise(result.options)}.")
        lines.append("Counts are noisy. About 19 in 20 true counts lie within the intervals that are given.")
        if result.findings.cut_short:
            lines.append(
                "The search was cut short by the noise, so patterns may be missing. Raise --epsilon or the threshold."
            )
    elif site := result.about.get("counts_of"):
        lines.append(f"Found {found}. The figures are those of the {result.records:,} records at {site} alone.")
    else:
        lines.append(f"Found {found}{f' in {result.records:,} records' if result.records else ''}.")
    if filters := result.about.get("filters"):
        shown = (
            f"{flag(name)} {', '.join(value) if isinstance(value, list) else value}" for name, value in filters.items()
        )
        lines.append(f"That is after the filters {' and '.join(shown)}.")
    if skipped := result.about.get("skipped_records"):
        lines.append(f"Left out: {counted(skipped, 'bad records')}.")
    if result.findings.verdicts is not None:
        lines += _on_verdicts(result)
    return lines


def _on_verdicts(result: Result) -> list[str]:
    lines, undecided = [], 0
    for part in result.parts:
        verdicts = result.measures(part, np.arange(result.size(part)))["verdict"]
        fails, unsure, holds = (int((verdicts == verdict).sum()) for verdict in VERDICTS)
        lines.append(f"Of these {part}, {holds:,} hold overall, {fails:,} fail and {unsure:,} are undecided.")
        undecided += unsure
    if undecided:
        larger = min(4 * result.options.list_length(result.findings.kind), MAX_LIST_SIZE)
        lines.append(
            "An undecided one is too rare at the other site to be on its list, yet near enough to the threshold for "
            f"its count there to matter. A longer list reaches rarer patterns: try --list-size {larger}."
        )
    return lines
