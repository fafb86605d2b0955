"""The conventions of the SPMF library's files of baskets, in which an item is a number.

@ITEM=7=rye bread       names an item; other lines that start with @, # or % are comments
1 2 -1 3 -1 -2          a sequence, which is read as one basket
1 2:9:4 5               items, their total utility, and the utility of each
<0> 1[5] 2(0.5) 3|1200  times, utilities and probabilities beside the items
"""

import re
from collections.abc import Sequence

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.readers.formats.words import Words
from comine.readers.source import Source

COMMENT_MARKS = "@#%"
SEPARATORS = ("-1", "-2")

_NAME = re.compile(r"@ITEM=(-?\d+)=(.*)", re.ASCII | re.DOTALL)
# Unlike a basket that starts with a #tag or an @name.
_CLEAR_COMMENT = re.compile(r"[#%]+(\s|$)|[#%@][-=#%*]{2}|@[A-Z_]+=|@CONVERTED_FROM_")
_VALUE = r"-?\d+(?:\.\d+)?"
_NUMERIC = re.compile(rf"{_VALUE}(?::\d+)?", re.ASCII)  # a period may follow the last utility
_JOINT = re.compile(rf"(\d+):({_VALUE}):({_VALUE})(?::\d+)?", re.ASCII)  # the last item, the total, the first utility
_ANNOTATED = re.compile(rf"(\d+)(?:\[{_VALUE}\]|\({_VALUE}\)|\|\d+)|<\d+>|SUtility:{_VALUE}", re.ASCII)


def is_clear_comment(line: str) -> bool:
    return bool(_CLEAR_COMMENT.match(line))


def is_spmf_word(word: str) -> bool:
    return word.isdigit() or any(form.fullmatch(word) for form in (_NUMERIC, _JOINT, _ANNOTATED))


def item_names(source: Source, comments: Words) -> dict[str, str]:
    """Each comment is one word."""
    names: dict[str, str] = {}
    for word, line in zip(comments.firsts.tolist(), comments.lines.tolist(), strict=True):
        if match := _NAME.fullmatch(comments.distinct[word]):
            number, name = match.groups()
            if names.setdefault(number, name) != name:
                raise source.error(f"item {number} is named both {names[number]!r} and {name!r}", line)
    return names


def is_name(line: str) -> bool:
    return bool(_NAME.fullmatch(line))


def _flags(words: Sequence[str], form: re.Pattern[str]) -> Array:
    return np.array([not word.isdigit() and bool(form.fullmatch(word)) for word in words], bool)


def annotated_rows(words: Words) -> int:
    """How many rows have utilities, times or probabilities."""
    if not words.have_any(":[(|<"):
        return 0
    rows, joints, annotated = words.rows, _flags(words.distinct, _JOINT), _flags(words.distinct, _ANNOTATED)
    for word in np.flatnonzero(joints).tolist():
        _, total, first, *_ = words.distinct[word].split(":")
        annotated[word] = total == first  # alone on its line, any other could be a time such as 10:30:45
    if not joints.any() and not annotated.any():
        return 0
    found = (rows.lengths > 1) & _rows_with(rows, joints)
    found |= _rows_with(rows, annotated)
    foreign = np.array([not is_spmf_word(word) for word in words.distinct], bool)
    return int((found & ~_rows_with(rows, foreign)).sum())


def _rows_with(rows: Ragged, flags: Array) -> Array:
    return np.bincount(rows.owners[flags[rows.values]], minlength=rows.height) > 0


def without_annotations(words: Words) -> Words:
    """Only the items. A word that holds none becomes ""."""
    rows = words.rows
    has_colon = np.array([":" in word for word in words.distinct], bool)[rows.values]
    colons_before = np.cumsum(has_colon) - has_colon
    kept = colons_before == colons_before[rows.offsets[:-1]][rows.owners]
    items = Ragged.from_lengths(rows.values[kept], np.bincount(rows.owners[kept], minlength=rows.height))
    return Words(list(map(_item_in, words.distinct)), items, words.lines)


def _item_in(word: str) -> str:
    if match := _ANNOTATED.fullmatch(word):
        return match[1] or ""
    return word.partition(":")[0]
