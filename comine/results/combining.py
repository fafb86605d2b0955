"""The analyst's findings, from what the first two sites hold for it. Any disagreement between them is an error."""

from dataclasses import replace

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.errors import SiteError
from comine.limits import MAX_RECORDS
from comine.results.codec import decode_findings, encode_findings
from comine.results.findings import Findings
from comine.results.forms import all_below
from comine.results.trimming import trimmed
from comine.study.definition import Study
from comine.study.modes import mode_of
from comine.study.schema import Floors

_DISAGREEMENT = "the two sites report different results"


def combine(study: Study, from_a: bytes, from_b: bytes) -> Findings:
    held = mode_of(study.options).for_analyst
    if held == "nothing":
        nothing = np.empty(0, np.int64)
        return Findings(study.schema.kind, [], Ragged.from_lists([]), nothing, floors=Floors(unit=study.schema.unit))
    if held == "copies" or study.options.reveal == "verdicts":
        _require(from_a == from_b)
        return _within_bands(decode_findings(from_a))
    a = decode_findings(from_a)
    b = decode_findings(from_b)
    _require(_public_part(a) == _public_part(b))
    if study.options.reveal == "bands":
        return _with_bands(a, b)
    findings = _with_counts(a, b)
    return trimmed(findings, study.options) if study.options.is_trimmed else findings


def _require(agreement: object) -> None:
    if not agreement:
        raise SiteError(_DISAGREEMENT)


def _public_part(findings: Findings) -> bytes:
    """The findings with zeros for their shares."""
    counts = None if findings.counts is None else np.zeros_like(findings.counts)
    sums = None if findings.sums is None else np.zeros_like(findings.sums)
    others = None if findings.others is None else np.zeros_like(findings.others)
    bands = {figure: each._replace(numbers=np.zeros_like(each.numbers)) for figure, each in findings.bands.items()}
    return encode_findings(replace(findings, counts=counts, others=others, sums=sums, bands=bands))


def _with_counts(a: Findings, b: Findings) -> Findings:
    _require(a.counts is not None and not a.bands)
    sums = None if a.sums is None or b.sums is None else a.sums + b.sums
    _require(sums is None or (sums >= 0).all())
    return replace(a, counts=_added(a.counts, b.counts), others=_added(a.others, b.others), sums=sums)


def _added(a: Array | None, b: Array | None) -> Array | None:
    """Shares that do not belong together add up to counts that are not possible."""
    if a is None or b is None:
        return None
    counts: Array = a + b
    records = counts[-1]
    _require(counts.min() >= 0 and counts.max() <= records <= 2 * MAX_RECORDS)
    return counts


def _with_bands(a: Findings, b: Findings) -> Findings:
    _require(a.has_bands and a.counts is None)
    bands = {figure: each._replace(numbers=each.numbers ^ b.bands[figure].numbers) for figure, each in a.bands.items()}
    return _within_bands(replace(a, bands=bands))


def _within_bands(findings: Findings) -> Findings:
    _require(all(all_below(each.numbers, len(each.lower_ends)) for each in findings.bands.values()))
    return findings
