"""Many files of nothing but numbers and spaces, read as one text.

Read one by one, small files cost far more than their size suggests, because nearly every word is new to its file.
These files use none of the conventions that `dat` looks for, so it gives the same records.
"""

from collections.abc import Iterator

import numpy as np

from comine.mining.itemsets.transactions import Transactions
from comine.readers.formats.words import read_words
from comine.readers.options import ReadOptions
from comine.readers.source import FILE_SHIFT, Source

_PLAIN = b"0123456789 \n"
_BLOCK = 2**20


class _NotPlainError(Exception):
    """A file has something else, and needs `dat`."""


def read_numeric_folder(source: Source) -> Transactions | None:
    """The records of `source.files`, or None if they must be read one by one."""
    if source.options != ReadOptions() or Source(source.files[0], source.options).file_type != "dat":
        return None
    heights = [0] * len(source.files)
    try:
        words = read_words(_large_blocks(source, heights), {})
    except _NotPlainError:
        return None
    if words.rows.height != sum(heights):  # a blank line may set off a title
        return None
    lines = [np.arange(1, height + 1) + (place << FILE_SHIFT) for place, height in enumerate(heights)]
    return Transactions(words.distinct, words.rows, source.places(np.concatenate(lines)))


def _large_blocks(source: Source, heights: list[int]) -> Iterator[str]:
    """Also counts each file's lines into `heights`."""
    pending = ""
    for place, file in enumerate(source.files):
        for block in Source(file, source.options).blocks():
            if block.encode().translate(None, _PLAIN):
                raise _NotPlainError
            whole_lines = block if block.endswith("\n") else block + "\n"
            heights[place] += whole_lines.count("\n")
            pending += whole_lines
            if len(pending) >= _BLOCK:
                yield pending
                pending = ""
    yield pending
