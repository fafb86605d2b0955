"""What a site holds for the analyst after `discover`: the findings, with its shares of whatever figures are revealed.

Nothing here is opened to a site, but whether all give the statistics.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from comine.base.progress import Progress
from comine.base.ragged import Array
from comine.limits import COUNT_WIDTH
from comine.mining.margins import LIFT_WIDTH, confidence_margins, confidence_width
from comine.mining.selection import Selection
from comine.protocols.floor import FlooredRecords
from comine.protocols.session import Session
from comine.results.bands import Banded, lower_ends
from comine.results.findings import WHOLE, Findings
from comine.results.statistics import Sums
from comine.secure.shares import SharedBits

_COMPARISONS_AT_ONCE = 2**20

# This site's margins of some rows against the lower end of a band.
_Margins = Callable[[slice, Fraction], Array]


def for_analyst(session: Session, records: FlooredRecords, own: Findings, entered: Selection) -> Findings:
    """The shares are of the counts as they entered the study."""
    public = replace(own, counts=None, others=None, of_one_site=False)
    match session.options.reveal:
        case "verdicts":
            return public
        case "bands":
            return replace(public, bands=_bands(session, records, public, entered))
        case "counts":
            return _with_counts(session, records, public, entered)


def _with_counts(session: Session, records: FlooredRecords, findings: Findings, entered: Selection) -> Findings:
    def share(counts: Array, size: int) -> Array:
        return session.arithmetic.open_to_analyst(np.append(counts, size))

    findings = replace(findings, counts=share(entered.frequent.counts, len(records)))
    if entered.others is not None:
        findings = replace(findings, others=share(entered.others, len(records.other_part)))
    if findings.has_implications and _all_give_statistics(session):
        terms = _own_sums(records, entered).as_units()
        findings = replace(findings, sums=session.arithmetic.open_to_analyst(terms))
    return findings


def _all_give_statistics(session: Session) -> bool:
    arithmetic = session.arithmetic
    return bool(arithmetic.open(arithmetic.at_every_site(np.array(["statistics" in session.extras])))[0])


def _own_sums(records: FlooredRecords, entered: Selection) -> Sums:
    counts = entered.frequent.counts
    if entered.others is not None:
        wholes = counts[entered.kept]
        size = len(records) + len(records.other_part)
        return Sums.of_site(wholes, wholes + entered.others[entered.kept], np.full(len(wholes), len(records)), size)
    wholes, antecedents, consequents = counts[entered.rules].T
    sides = np.minimum(records.at_most(np.stack([antecedents, consequents])), len(records))
    return Sums.of_site(wholes, sides[0], sides[1], len(records))


def _bands(session: Session, records: FlooredRecords, findings: Findings, entered: Selection) -> dict[str, Banded]:
    counts = entered.frequent.counts

    def enough_records(rows: slice, edge: Fraction) -> Array:
        return np.array([len(records) - session.arithmetic.public(int(edge))])

    bands = {
        "records": _banded(session, "records", 1, enough_records, lambda _: COUNT_WIDTH),
        "support": _support_bands(session, findings, counts, len(records)),
    }
    if not findings.has_implications:
        return bands
    if entered.others is not None:
        implications = records.of_contrast(counts[entered.kept], entered.others[entered.kept])
    else:
        implications = records.of_rules(counts[entered.rules])

    def confident(rows: slice, edge: Fraction) -> Array:
        return implications.take(rows).confidence_margins(edge)

    def lifted(rows: slice, edge: Fraction) -> Array:
        return implications.take(rows).lift_margins(edge)

    height = len(implications.wholes)
    occurs = _occurring(session, implications.wholes)
    bands["confidence"] = _banded(session, "confidence", height, confident, confidence_width, occurs)
    bands["adjusted_lift"] = _banded(session, "adjusted_lift", height, lifted, lambda _: LIFT_WIDTH, occurs)
    return bands


def _occurring(session: Session, counts: Array) -> SharedBits | None:
    """With no threshold a count can be 0, and 0 of 0 would reach every band. None where they all occur."""
    if session.options.has_threshold:
        return None
    arithmetic = session.arithmetic
    return arithmetic.negate(arithmetic.at_every_site(counts == 0))


def _support_bands(session: Session, findings: Findings, counts: Array, size: int) -> Banded:
    """Only of the reported patterns and rules. The other rows of the table stay in the lowest band."""
    reported = np.union1d(findings.kept, findings.rule_rows[:, WHOLE])
    holders: Array = counts[reported]
    lacking: Array = size - holders

    def supported(rows: slice, edge: Fraction) -> Array:
        """A support is the confidence of the rule that any record has the pattern."""
        return confidence_margins(holders[rows], lacking[rows], edge)

    banded = _banded(session, "support", len(reported), supported, confidence_width)
    numbers = np.zeros(findings.table.height, np.uint8)
    numbers[reported] = banded.numbers
    return banded._replace(numbers=numbers)


def _banded(
    session: Session,
    figure: str,
    height: int,
    margins: _Margins,
    width_of: Callable[[Fraction], int],
    only_if: SharedBits | None = None,
) -> Banded:
    """Compare every row with the start of every band but the first, and count in shares how many it reaches."""
    arithmetic = session.arithmetic
    ends = lower_ends(figure, session.options)
    edges = ends[1:]
    shares = np.zeros(height, np.uint8)
    if edges:
        width = max(map(width_of, edges))
        rows_at_once = _COMPARISONS_AT_ONCE // len(edges)
        for start in range(0, height, rows_at_once):
            session.report(Progress(f"finding the bands of {figure}", start, height))
            rows = slice(start, start + rows_at_once)
            by_edge = np.concatenate([margins(rows, edge) for edge in edges])
            reached = session.compare(by_edge, width).reshape(len(edges), -1)
            if only_if is not None:
                reached = arithmetic.both(reached, SharedBits.joined([only_if[rows]] * len(edges)))
            shares[rows] = arithmetic.open_steps_to_analyst(reached)
    return Banded(np.array(ends, float), shares)
