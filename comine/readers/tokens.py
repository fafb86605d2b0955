"""Splitting lines at white space, for files with millions of them. Each distinct word is decoded once a block."""

from collections.abc import Mapping

import numpy as np

from comine.kernel import kernel, mix, with_room
from comine.labels import numbering
from comine.ragged import Array, Ragged
from comine.readers.source import Source


def read_words(source: Source, fields: Mapping[str, int], also_splits: str = "\xa0") -> tuple[list[str], Ragged, Array]:
    """The distinct words, the words of each line that is not blank, and those lines' numbers.

    A line whose first character is in `fields` has at most that many words, of which the last takes the rest.
    """
    most = np.full(256, -1, np.int64)
    most[[ord(initial) for initial in fields]] = list(fields.values())
    words: dict[str, int] = numbering()
    parts, lines, first_line = [], [np.empty(0, np.int64)], 1
    for block in source.blocks():
        text = block.replace(also_splits, " ").encode() + b"\n"
        rows, spans = _split(np.frombuffer(text, np.uint8), most)
        numbers = np.array([words[text[start:stop].decode()] for start, stop in spans.tolist()], np.int32)
        filled = np.flatnonzero(np.diff(rows.offsets))
        parts.append(Ragged(numbers[rows.values], np.append(rows.offsets[filled], len(rows.values))))
        lines.append(filled + first_line)
        first_line += rows.height - 1
    return list(words), Ragged.joined(parts), np.concatenate(lines)


@kernel
def _split(text: Array, most: Array) -> tuple[Ragged, Array]:
    """Every line's words, numbered as they first appear, and each number's span. The text ends with a newline."""
    values, offsets = np.empty(len(text) // 2 + 1, np.int32), np.empty(len(text) + 1, np.int64)
    spans, slots = np.empty(len(text) + 2, np.int64), np.zeros(1024, np.int32)
    hashes, distinct, count, line, at = np.empty(1024, np.int64), 0, 0, 0, 0
    offsets[0] = 0
    while at < len(text):
        if text[at] <= 32:
            if text[at] == 10:
                line += 1
                offsets[line] = count
            at += 1
            continue
        place = count - offsets[line]
        takes_rest = place > 0 and place + 1 == most[text[spans[2 * values[count - place]]]]
        start, stop, digest, running = at, at, 0, 0
        while text[at] > 32 or (takes_rest and text[at] != 10):
            running = running * 257 + text[at]
            at += 1
            if text[at - 1] > 32:
                stop, digest = at, running
        slot = mix(digest) & (len(slots) - 1)
        while slots[slot]:
            word = slots[slot] - 1
            same = hashes[word] == digest and spans[2 * word + 1] - spans[2 * word] == stop - start
            for index in range((stop - start) * (same and stop - start > 7)):  # shorter words hash to themselves
                same &= text[spans[2 * word] + index] == text[start + index]
            if same:
                break
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            hashes = with_room(hashes, distinct + 1)
            hashes[distinct], spans[2 * distinct], spans[2 * distinct + 1] = digest, start, stop
            distinct += 1
            slots[slot] = distinct
        values[count] = slots[slot] - 1
        count += 1
        if 4 * distinct > len(slots):
            slots = _rehashed(hashes[:distinct], 4 * len(slots))
    return Ragged(values[:count], offsets[: line + 1]), spans[: 2 * distinct].reshape(-1, 2)


@kernel
def _rehashed(hashes: Array, size: int) -> Array:
    slots = np.zeros(size, np.int32)
    for word, digest in enumerate(hashes):
        slot = mix(digest) & (size - 1)
        while slots[slot]:
            slot = (slot + 1) & (size - 1)
        slots[slot] = word + 1
    return slots
