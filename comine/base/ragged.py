"""Rows of integers of different lengths, in two arrays. Records and patterns travel in this form."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


class Ragged(NamedTuple):
    """Row i is `values[offsets[i]:offsets[i + 1]]`. Values are int32, and offsets are int64 from 0."""

    values: Array
    offsets: Array

    @staticmethod
    def from_lengths(values: ArrayLike, lengths: ArrayLike) -> "Ragged":
        ends = np.cumsum(lengths, dtype=np.int64)
        return Ragged(np.ascontiguousarray(values, np.int32), np.concatenate([[0], ends]))

    @staticmethod
    def from_lists(rows: Sequence[Sequence[int]]) -> "Ragged":
        values = np.fromiter(chain.from_iterable(rows), np.int32)
        return Ragged.from_lengths(values, [len(row) for row in rows])

    @staticmethod
    def from_matrix(matrix: Array) -> "Ragged":
        height, width = matrix.shape
        return Ragged(np.ascontiguousarray(matrix, np.int32).ravel(), np.arange(height + 1) * width)

    @staticmethod
    def grouped(owners: Array, values: Array, height: int) -> "Ragged":
        """Row i holds, in their order, the values whose owner is i."""
        by_owner = np.argsort(owners, kind="stable")
        return Ragged.from_lengths(values[by_owner], np.bincount(owners, minlength=height))

    @staticmethod
    def joined(parts: Iterable["Ragged"]) -> "Ragged":
        """The rows of all the parts, in order."""
        parts = list(parts) or [Ragged.from_lists([])]
        if len(parts) == 1:
            return parts[0]
        offsets = [np.zeros(1, np.int64)]
        start = 0
        for part in parts:
            offsets.append(part.offsets[1:] + start)
            start += len(part.values)
        return Ragged(np.concatenate([part.values for part in parts]), np.concatenate(offsets))

    @property
    def height(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Array:
        """The row of each value."""
        return np.repeat(np.arange(self.height), self.lengths)

    def row(self, index: int) -> Array:
        return self.values[self.offsets[index] : self.offsets[index + 1]]

    def take(self, rows: Array) -> "Ragged":
        """The rows with these numbers, in this order."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        return Ragged.from_lengths(self.values[ranges(starts, lengths)], lengths)

    def where(self, wanted: Array) -> "Ragged":
        """The rows whose flag is set."""
        lengths = self.lengths
        return Ragged.from_lengths(self.values[np.repeat(wanted, lengths)], lengths[wanted])

    def first(self, lengths: Array) -> "Ragged":
        """The first so many values of each row."""
        return Ragged.from_lengths(self.values[ranges(self.offsets[:-1], lengths)], lengths)

    def last(self, lengths: Array) -> "Ragged":
        """The last so many values of each row."""
        return Ragged.from_lengths(self.values[ranges(self.offsets[1:] - lengths, lengths)], lengths)

    def shorter_first(self, rows: Array) -> Array:
        """For some rows, their ranks by length, and among those of one length in dictionary order."""
        lengths = self.lengths[rows]
        narrow = self.values.astype(np.min_scalar_type(self.values.max(initial=0)))  # which sort by radix
        order = [np.empty(0, np.int64)]
        for length in np.unique(lengths).tolist():
            places = np.flatnonzero(lengths == length)
            starts = self.offsets[rows[places]]
            order.append(places[np.lexsort([narrow[starts + column] for column in reversed(range(length))])])
        ranks = np.empty(len(rows), np.int64)
        ranks[np.concatenate(order)] = np.arange(len(rows))
        return ranks

    def beside(self, other: "Ragged") -> "Ragged":
        """Each row, followed by the same row of `other`."""
        row_numbers = np.arange(2 * self.height).reshape(2, -1)
        halves = Ragged.joined([self, other]).take(row_numbers.T.ravel())
        return Ragged(halves.values, halves.offsets[::2].copy())

    def split(self, flat: Sequence[Any] | Array) -> list[Any]:
        """Cut a sequence with an entry for each value into rows."""
        return [flat[start:stop] for start, stop in pairwise(self.offsets.tolist())]


def ranges(starts: Array, lengths: Array) -> Array:
    """`range(start, start + length)` for each pair, end to end."""
    shifts = np.repeat(starts - _sums_before(lengths), lengths)
    positions: Array = shifts + np.arange(len(shifts))
    return positions


def batches(weights: Array, size: int) -> list[tuple[int, int]]:
    """Cut a list into runs, each of which weighs less than `size` plus the weight of its last entry."""
    batch_of = _sums_before(weights) // size
    starts = np.flatnonzero(np.diff(batch_of, prepend=-1)).tolist()
    return list(pairwise([*starts, len(weights)]))


def _sums_before(values: Array) -> Array:
    """For each entry, the sum of the earlier ones."""
    sums: Array = np.cumsum(values) - values
    return sums
