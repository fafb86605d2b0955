"""The analyst's findings, from what the two sites hold for it. Any disagreement between them is an error."""

from dataclasses import replace

import numpy as np

from comine.base.ragged import Ragged
from comine.errors import SiteError
from comine.limits import MAX_RECORDS
from comine.results.codec import decode_findings, encode_findings
from comine.results.findings import Findings
from comine.study.definition import Study
from comine.study.modes import mode_of
from comine.study.schema import Floors

_DISAGREEMENT = "the two sites report different results"


def combine(study: Study, from_a: bytes, from_b: bytes) -> Findings:
    held = mode_of(study.options).for_analyst
    if held == "nothing":
        nothing = np.empty(0, np.int64)
        return Findings(study.schema.kind, [], Ragged.from_lists([]), nothing, floors=Floors(unit=study.schema.unit))
    if held == "shares" and study.options.reveal == "counts":
        return _added(decode_findings(from_a), decode_findings(from_b))
    if from_a != from_b:
        raise SiteError(_DISAGREEMENT)
    return decode_findings(from_a)


def _added(a: Findings, b: Findings) -> Findings:
    """The findings must be equal but for their shares of the counts, and those must add up to possible counts."""
    if a.counts is None or b.counts is None or _public_part(a) != _public_part(b):
        raise SiteError(_DISAGREEMENT)
    counts = a.counts + b.counts
    records = counts[-1]
    if counts.min() < 1 or counts.max() > records or records > 2 * MAX_RECORDS:
        raise SiteError(_DISAGREEMENT)
    return replace(a, counts=counts)


def _public_part(findings: Findings) -> bytes:
    return encode_findings(replace(findings, counts=None))
