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
        return Ragged.from_lengths(np.fromiter(chain.from_iterable(rows), np.int32), [len(row) for row in rows])

    @staticmethod
    def from_matrix(matrix: Array) -> "Ragged":
        height, width = matrix.shape
        return Ragged(np.ascontiguousarray(matrix, np.int32).ravel(), np.arange(height + 1) * width)

    @staticmethod
    def grouped(owners: Array, values: Array, height: int) -> "Ragged":
        """Row i holds, in their order, the values whose owner is i."""
        return Ragged.from_lengths(values[np.argsort(owners, kind="stable")], np.bincount(owners, minlength=height))

    @staticmethod
    def joined(parts: Iterable["Ragged"]) -> "Ragged":
        parts = list(parts) or [Ragged.from_lists([])]
        if len(parts) == 1:
            return parts[0]
        values = np.concatenate([part.values for part in parts])
        starts = np.cumsum([0, *(len(part.values) for part in parts)])
        return Ragged(
            values,
            np.concatenate(
                [starts[:1], *(part.offsets[1:] + start for part, start in zip(parts, starts, strict=False))]
            ),
        )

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
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        return Ragged.from_lengths(self.values[ranges(starts, lengths)], lengths)

    def where(self, wanted: Array) -> "Ragged":
        lengths = self.lengths
        return Ragged.from_lengths(self.values[np.repeat(wanted, lengths)], lengths[wanted])

    def split(self, flat: Sequence[Any] | Array) -> list[Any]:
        """Cut a sequence with an entry for each value into rows."""
        return [flat[start:stop] for start, stop in pairwise(self.offsets.tolist())]


def ranges(starts: Array, lengths: Array) -> Array:
    """`range(start, start + length)` for each pair, end to end."""
    shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    positions: Array = shifts + np.arange(len(shifts))
    return positions


def batches(weights: Array, size: int) -> list[tuple[int, int]]:
    """Cut a list into runs, each of which weighs less than `size` plus the weight of its last entry."""
    batch_of = (np.cumsum(weights) - weights) // size
    return list(pairwise([*np.flatnonzero(np.diff(batch_of, prepend=-1)).tolist(), len(weights)]))
