"""Splitting lines at white space, for files with millions of them. Each distinct word is decoded once a block."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from comine.base.kernel import THREADS, in_parallel, leaf, mix
from comine.base.labels import numbering
from comine.base.ragged import Array, Ragged, ranges

_SPACE, _NEWLINE = ord(" "), ord("\n")  # a space, and every byte below it, ends a word
_UNLIMITED = -1
_HASH_BASE = 257
_SELF_HASHING = 7  # bytes: words up to this length are equal if their hashes are
_START, _STOP, _HASH = range(3)


class Words(NamedTuple):
    """The distinct words, the words of each line that is not blank, and those lines' numbers."""

    distinct: list[str]
    rows: Ragged
    lines: Array

    @property
    def firsts(self) -> Array:
        """The first word of each row."""
        firsts: Array = self.rows.values[self.rows.offsets[:-1]]
        return firsts

    def have_any(self, characters: str) -> bool:
        """One quick look, which spares most files the tests of each word."""
        text = "".join(self.distinct)
        return any(character in text for character in characters)

    def where(self, wanted: Array) -> "Words":
        return self if wanted.all() else Words(self.distinct, self.rows.where(wanted), self.lines[wanted])


class _Seen(NamedTuple):
    """A hash table of the words of a block."""

    words: Array  # a row for each: its _START and _STOP in the text, and its _HASH
    slots: Array  # a word's number plus 1, or 0 if the slot is free


def read_words(blocks: Iterator[str], fields: Mapping[str, int], also_splits: str = "\xa0") -> Words:
    """A line whose first character is in `fields` has at most that many words, of which the last takes the rest."""
    most = np.full(256, _UNLIMITED, np.int64)
    most[[ord(initial) for initial in fields]] = list(fields.values())
    return _joined(_split_blocks((block.replace(also_splits, " ") for block in blocks), most))


def _split_blocks(blocks: Iterator[str], most: Array) -> Iterator[Words]:
    first_line = 1
    while texts := [block.encode() + b"\n" for block in islice(blocks, 4 * THREADS)]:
        for words, height in in_parallel(partial(_split_block, most=most), texts):
            yield words._replace(lines=words.lines + first_line)
            first_line += height - 1  # the last newline was added above


def _joined(blocks: Iterator[Words]) -> Words:
    opening = list(islice(blocks, 2))
    if len(opening) == 1:
        return opening[0]
    numbers: dict[str, int] = numbering()
    parts, lines = [], [np.empty(0, np.int64)]
    for words in chain(opening, blocks):
        renumbered = np.fromiter(map(numbers.__getitem__, words.distinct), np.int32)
        parts.append(Ragged(renumbered.take(words.rows.values), words.rows.offsets))
        lines.append(words.lines)
    return Words(list(numbers), Ragged.joined(parts), np.concatenate(lines))


def _split_block(text: bytes, most: Array) -> tuple[Words, int]:
    """The words, with lines counted from 0, and the number of lines."""
    room = len(text) // 2 + 2
    rows = Ragged(np.empty(room, np.int32), np.zeros(room + 1, np.int64))
    lines = np.empty(room, np.int64)
    seen = _Seen(np.empty((room, 3), np.int64), np.zeros(2 << room.bit_length(), np.int32))
    filled, distinct, height = _split(np.frombuffer(text, np.uint8), most, rows, lines, seen)
    rows = Ragged(rows.values[: rows.offsets[filled]], rows.offsets[: filled + 1].copy())
    return Words(_decoded(text, seen.words[:distinct]), rows, lines[:filled]), height


def _decoded(text: bytes, words: Array) -> list[str]:
    """All in one call: each word is copied with the byte after it, which becomes a newline to split at."""
    sizes = words[:, _STOP] - words[:, _START] + 1
    copied = np.frombuffer(text, np.uint8)[ranges(words[:, _START], sizes)]
    copied[np.cumsum(sizes) - 1] = _NEWLINE
    return copied.tobytes().decode().split("\n")[:-1]


@leaf
def _split(text: Array, most: Array, rows: Ragged, lines: Array, seen: _Seen) -> tuple[int, int, int]:
    """Words are numbered as they first appear. A newline ends the text, so no loop needs to check its length.

    Returns the numbers of rows, of distinct words and of lines.
    """
    values, offsets = rows
    one = np.uint64(1)  # an unsigned position spares each access the test for a negative index
    at = np.uint64(0)
    count = line = row = distinct = 0
    words_left = 0  # on this line after the current one; negative if there is no limit
    while at < len(text):
        if text[at] > _SPACE:
            if count == offsets[row]:
                words_left = most[text[at]]
            words_left -= 1
            start = stop = at
            digest = running = 0
            while text[at] > _SPACE or (words_left == 0 and text[at] != _NEWLINE):
                running = running * _HASH_BASE + text[at]
                if text[at] > _SPACE:  # so white space at the end of the line is no part of its last word
                    stop, digest = at + one, running
                at += one
            word = _number(text, np.int64(start), np.int64(stop), digest, seen, distinct)
            distinct = max(distinct, word + 1)
            values[count] = word
            count += 1
        if text[at] == _NEWLINE:
            if count > offsets[row]:
                lines[row] = line
                row += 1
                offsets[row] = count
            line += 1
        at += one
    return row, distinct, line


@leaf
def _number(text: Array, start: np.int64, stop: np.int64, digest: int, seen: _Seen, fresh: int) -> int:
    """The number of a word. One that is new is entered with the number `fresh`."""
    words, slots = seen
    length, mask = stop - start, len(slots) - 1
    slot = mix(digest) & mask
    while slots[slot]:
        word = slots[slot] - 1
        same = words[word, _HASH] == digest and words[word, _STOP] - words[word, _START] == length
        if same and length > _SELF_HASHING:
            for index in range(length):
                same &= text[words[word, _START] + index] == text[start + index]
        if same:
            return int(word)
        slot = (slot + 1) & mask
    words[fresh, _START], words[fresh, _STOP], words[fresh, _HASH] = start, stop, digest
    slots[slot] = fresh + 1
    return fresh
