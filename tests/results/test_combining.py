from dataclasses import replace

import numpy as np
import pytest
from harness import study_of

from comine.base.ragged import Ragged
from comine.errors import SiteError
from comine.results.codec import encode_findings
from comine.results.combining import combine
from comine.results.findings import Findings
from comine.study.schema import Floors

FOUND = Findings("itemsets", ["tea"], Ragged.from_lists([[0]]), np.array([0]), counts=np.array([500, 900]))


def combined(options, **changes):
    held = [encode_findings(each) for each in (FOUND, replace(FOUND, **changes))]
    return combine(study_of(min_count=1, **options), *held)


def test_shares_are_added_and_copies_are_not():
    assert combined({"reveal": "counts"}, counts=np.array([-100, 7])).counts.tolist() == [400, 907]
    assert combined({"epsilon": 1}).counts.tolist() == [500, 900]


@pytest.mark.parametrize(
    ("options", "changes"),
    [
        ({"epsilon": 1}, {"counts": np.array([501, 900])}),
        ({"epsilon": 1}, {"cut_short": True}),
        ({}, {"counts": np.array([501, 900])}),
        ({"reveal": "counts"}, {"counts": None}),
        ({"reveal": "counts"}, {"labels": ["rum"]}),
        ({"reveal": "counts"}, {"floors": Floors((1, 9))}),
        ({"reveal": "counts"}, {"counts": np.array([2**40, 1])}),
    ],
)
def test_any_disagreement_is_an_error(options, changes):
    with pytest.raises(SiteError, match="different results"):
        combined(options, **changes)
