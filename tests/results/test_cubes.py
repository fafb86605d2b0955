"""Results that are stored as cubes."""

from itertools import combinations

import numpy as np
import pytest

from comine.base.ragged import Ragged
from comine.errors import SiteError
from comine.results.codec import decode_findings, encode_findings
from comine.results.cubes import Cubes
from comine.results.findings import Findings
from comine.results.listing import PatternListing
from comine.v1 import result_pb2


def stored(heads, free):
    cubes = Cubes(Ragged.from_lists(heads), Ragged.from_lists(free))
    table = cubes.itemsets()
    return encode_findings(Findings("itemsets", list("abcdefghijklmnop"), table, np.arange(table.height), cubes=cubes))


def test_the_order_in_which_stored_cubes_expand():
    table = decode_findings(stored([[3, 0], [], [2], [1]], [[], [5, 4], [0], [4]])).table
    assert table.split(table.values.tolist()) == [[4], [5], [4, 5], [2], [0, 2], [1], [1, 4], [0, 3]]


def test_a_cube_is_stored_in_a_few_bytes_and_listed_longest_first_and_then_by_the_alphabet():
    content = stored([[]], [list(range(15, -1, -1))])
    assert len(content) < 100
    expected = [each for size in range(16, 0, -1) for each in combinations("abcdefghijklmnop", size)]
    assert [row.items for row in PatternListing(decode_findings(content)).rows] == expected


@pytest.mark.parametrize(("length", "free"), [(40, [28]), (40, [40]), (3, [4]), (3, [255]), (3, [1, 1]), (127, [26])])
def test_cubes_that_are_too_large_or_make_no_sense_are_refused(length, free):
    message = result_pb2.Findings.FromString(stored([[]], [[0]]))
    message.values = bytes([1, *range(length)])
    message.lengths = bytes([1, length])
    message.free = bytes([1, *free])
    with pytest.raises(SiteError, match="damaged"):
        decode_findings(message.SerializeToString())
