"""Whether each row of a matrix of flags can have a column of its own, by augmenting paths."""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner, inner_leaf
from comine.base.ragged import Array

_NONE = -1
_MATCHING_ARRAYS = 4


class Matching(NamedTuple):
    column_of: Array  # by row
    row_of: Array  # by column
    reached_from: Array  # by column: the row from which the latest search came to it
    queue: Array  # the rows that this search is yet to leave from


@inner
def matching_for(size: int) -> Matching:
    """Working space for up to so many rows and columns."""
    room = np.empty((_MATCHING_ARRAYS, size), np.int64)
    return Matching(room[0], room[1], room[2], room[3])


@inner_leaf
def can_match(fits: Array, rows: int, columns: int, matching: Matching) -> bool:
    """For the first `rows` and `columns` of `fits`. Each turn matches one more row, and unmatches none."""
    matching.row_of[:columns] = _NONE
    for start in range(rows):
        matching.column_of[start] = _NONE
        column = _free_column(fits, start, columns, matching)
        if column == _NONE:
            return False
        while column != _NONE:  # each row on the way back takes the column that it led to, and gives up its own
            row = matching.reached_from[column]
            given_up = matching.column_of[row]
            matching.row_of[column] = row
            matching.column_of[row] = column
            column = given_up
    return True


@inner_leaf
def _free_column(fits: Array, start: int, columns: int, matching: Matching) -> int:
    """Search breadth first, from a row to the columns that fit it, and from a taken column to its row."""
    matching.reached_from[:columns] = _NONE
    row = start
    queued = left = 0
    while True:
        for column in range(columns):
            if fits[row, column] and matching.reached_from[column] == _NONE:
                matching.reached_from[column] = row
                if matching.row_of[column] == _NONE:
                    return column
                matching.queue[queued] = matching.row_of[column]
                queued += 1
        if left == queued:
            return _NONE
        row = matching.queue[left]
        left += 1
