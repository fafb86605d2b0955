"""What a site holds for the analyst after `discover`: the findings, with its shares of whatever figures are revealed.

Nothing here is opened to a site, but whether both give the statistics.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from comine.base.progress import Progress
from comine.base.ragged import Array
from comine.limits import COUNT_WIDTH
from comine.mining.margins import LIFT_WIDTH, confidence_margins, confidence_width, lift_margins
from comine.protocols.floor import FlooredRecords
from comine.protocols.session import Session
from comine.results.bands import Banded, lower_ends
from comine.results.findings import WHOLE, Findings
from comine.results.statistics import Sums
from comine.secure.shares import SharedNumbers

_COMPARISONS_AT_ONCE = 2**20

# This site's margins of some rows against the lower end of a band.
_Margins = Callable[[slice, Fraction], Array]


def for_analyst(session: Session, records: FlooredRecords, entered: Findings, counts: Array) -> Findings:
    """`counts` has this site's count of each row of the table, as it entered the study."""
    public = replace(entered, counts=None, of_one_site=False)
    match session.options.reveal:
        case "verdicts":
            return public
        case "bands":
            return replace(public, bands=_bands(session, records, public, counts))
        case "counts":
            shares = session.arithmetic.open_to_analyst(SharedNumbers(np.append(counts, len(records))))
            return replace(public, counts=shares, sums=_sums(session, records, public, counts))


def _sums(session: Session, records: FlooredRecords, findings: Findings, counts: Array) -> Array | None:
    """The sums of results/statistics.py, if the approvals at both sites cover them."""
    if findings.rules is None:
        return None
    arithmetic = session.arithmetic
    (agreed,) = arithmetic.open(arithmetic.at_every_site(np.array(["statistics" in session.extras])))
    if not agreed:
        return None
    wholes, antecedents, consequents = counts[findings.rules].T
    terms = Sums.of_site(wholes, records.at_most(antecedents), records.at_most(consequents), len(records))
    return arithmetic.open_to_analyst(SharedNumbers(terms.as_units()))


def _bands(session: Session, records: FlooredRecords, findings: Findings, counts: Array) -> dict[str, Banded]:
    size = len(records)

    def records_margins(rows: slice, edge: Fraction) -> Array:
        return np.array([size - session.arithmetic.public(int(edge))])

    bands = {
        "records": _banded(session, "records", 1, records_margins, lambda _: COUNT_WIDTH),
        "support": _support_bands(session, findings, counts, size),
    }
    if findings.rules is None:
        return bands
    wholes, antecedents, consequents = counts[findings.rules].T
    exceptions = records.exceptions(wholes, antecedents)
    antecedents = records.sides(wholes, antecedents)
    consequents = records.sides(wholes, consequents)

    def confident(rows: slice, edge: Fraction) -> Array:
        return confidence_margins(wholes[rows], exceptions[rows], edge)

    def lifted(rows: slice, edge: Fraction) -> Array:
        return lift_margins(wholes[rows], antecedents[rows], consequents[rows], size, edge)

    bands["confidence"] = _banded(session, "confidence", len(wholes), confident, confidence_width)
    bands["adjusted_lift"] = _banded(session, "adjusted_lift", len(wholes), lifted, lambda _: LIFT_WIDTH)
    return bands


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
    session: Session, figure: str, height: int, margins: _Margins, width_of: Callable[[Fraction], int]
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
            reached = arithmetic.compare(by_edge, width).reshape(len(edges), -1)
            shares[rows] = arithmetic.open_steps_to_analyst(reached)
    return Banded(np.array(ends, float), shares)
