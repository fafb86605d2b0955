"""The analyst's findings, from what the two sites hold for it. Any disagreement between them is an error."""

from dataclasses import replace

import numpy as np

from comine.base.ragged import Ragged
from comine.errors import SiteError
from comine.limits import MAX_RECORDS
from comine.results.codec import decode_findings, encode_findings
from comine.results.findings import Findings
from comine.results.forms import all_below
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
        return decode_findings(from_a)
    a = decode_findings(from_a)
    b = decode_findings(from_b)
    _require(_public_part(a) == _public_part(b))
    return _with_bands(a, b) if study.options.reveal == "bands" else _with_counts(a, b)


def _require(agreement: object) -> None:
    if not agreement:
        raise SiteError(_DISAGREEMENT)


def _public_part(findings: Findings) -> bytes:
    """The findings with zeros for their shares."""
    counts = None if findings.counts is None else np.zeros_like(findings.counts)
    sums = None if findings.sums is None else np.zeros_like(findings.sums)
    bands = {figure: each._replace(numbers=np.zeros_like(each.numbers)) for figure, each in findings.bands.items()}
    return encode_findings(replace(findings, counts=counts, sums=sums, bands=bands))


def _with_counts(a: Findings, b: Findings) -> Findings:
    """Shares that do not belong together add up to counts that are not possible."""
    if a.counts is None or b.counts is None or a.bands:
        raise SiteError(_DISAGREEMENT)
    counts = a.counts + b.counts
    records = counts[-1]
    _require(counts.min() >= 1 and counts.max() <= records <= 2 * MAX_RECORDS)
    if a.sums is None or b.sums is None:
        return replace(a, counts=counts)
    sums = a.sums + b.sums
    _require((sums >= 0).all())
    return replace(a, counts=counts, sums=sums)


def _with_bands(a: Findings, b: Findings) -> Findings:
    _require(a.bands and a.counts is None)
    bands = {}
    for figure, banded in a.bands.items():
        numbers = banded.numbers ^ b.bands[figure].numbers
        _require(all_below(numbers, len(banded.lower_ends)))
        bands[figure] = banded._replace(numbers=numbers)
    return replace(a, bands=bands)
