"""Splitting lines at white space, for files with millions of them. Each distinct word is decoded once a block."""

from collections.abc import Mapping
from functools import partial
from itertools import islice

import numpy as np

from comine.base.kernel import THREADS, in_parallel, leaf, mix
from comine.base.labels import numbering
from comine.base.ragged import Array, Ragged
from comine.readers.source import Source


def read_words(source: Source, fields: Mapping[str, int], also_splits: str = "\xa0") -> tuple[list[str], Ragged, Array]:
    """The distinct words, the words of each line that is not blank, and those lines' numbers.

    A line whose first character is in `fields` has at most that many words, of which the last takes the rest.
    """
    most = np.full(256, -1, np.int64)
    most[[ord(initial) for initial in fields]] = list(fields.values())
    words: dict[str, int] = numbering()
    parts, lines, first_line = [], [np.empty(0, np.int64)], 1
    blocks = source.blocks()
    while texts := [block.replace(also_splits, " ").encode() + b"\n" for block in islice(blocks, 4 * THREADS)]:
        for rows, filled, distinct, height in in_parallel(partial(_split_block, most=most), texts):
            parts.append(Ragged(np.array([words[word] for word in distinct], np.int32).take(rows.values), rows.offsets))
            lines.append(filled + first_line)
            first_line += height - 1
    return list(words), Ragged.joined(parts), np.concatenate(lines)


def _split_block(text: bytes, most: Array) -> tuple[Ragged, Array, list[str], int]:
    """The rows that are not blank, their lines from 0, the distinct words, and the number of lines."""
    room = len(text) // 2 + 2
    rows = Ragged(np.empty(room, np.int32), np.zeros(room + 1, np.int64))
    lines, words, slots = (
        np.empty(room, np.int64),
        np.empty((room, 3), np.int64),
        np.zeros(2 << room.bit_length(), np.int32),
    )
    filled, distinct, height = _split(np.frombuffer(text, np.uint8), most, rows, lines, words, slots)
    rows = Ragged(rows.values[: rows.offsets[filled]], rows.offsets[: filled + 1].copy())
    return rows, lines[:filled], [text[start:stop].decode() for start, stop in words[:distinct, :2].tolist()], height


@leaf
def _split(text: Array, most: Array, rows: Ragged, lines: Array, words: Array, slots: Array) -> tuple[int, int, int]:
    """Words are numbered as they first appear; `words` has each one's start, stop and hash. A newline ends the text."""
    values, offsets = rows
    at, count, line, row, distinct, left = np.uint64(0), 0, 0, 0, 0, 0
    one = np.uint64(1)
    while at < len(text):
        if text[at] > 32:
            left = most[text[at]] - 1 if count == offsets[row] else left - 1
            start, stop, digest, running = at, at, 0, 0
            while text[at] > 32 or (left == 0 and text[at] != 10):
                running = running * 257 + text[at]
                if text[at] > 32:
                    stop, digest = at + one, running
                at += one
            length, slot = np.int64(stop - start), mix(digest) & (len(slots) - 1)
            while slots[slot]:
                word = slots[slot] - 1
                same = words[word, 2] == digest and words[word, 1] - words[word, 0] == length
                for index in range(length * (length > 7 and same)):  # shorter words hash to themselves
                    same &= text[words[word, 0] + index] == text[np.int64(start) + index]
                if same:
                    break
                slot = (slot + 1) & (len(slots) - 1)
            if not slots[slot]:
                words[distinct, 0], words[distinct, 1], words[distinct, 2] = start, stop, digest
                slots[slot] = distinct = distinct + 1
            values[count] = slots[slot] - 1
            count += 1
        if text[at] == 10:
            lines[row], offsets[row + 1] = line, count
            line, row = line + 1, row + (count > offsets[row])
        at += one
    return row, distinct, line
