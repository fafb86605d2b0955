"""Baskets as lines of words.

The type `words` takes every word as an item, and `spmf` follows all of SPMF's conventions. `dat` follows those that
cannot be mistaken, and refuses a file that looks like something else.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from comine.base.ragged import Array
from comine.mining.itemsets.transactions import Transactions
from comine.readers.cells.text import excerpt
from comine.readers.formats import spmf
from comine.readers.formats.header import SAMPLE_ROWS
from comine.readers.formats.words import Words, read_words
from comine.readers.layouts.bare import without_title
from comine.readers.layouts.items import items_of_cells
from comine.readers.source import Source
from comine.readers.table import Column, cleaned_cells

_COMMENT_LINE = re.compile(rf"^[ \t]*[{spmf.COMMENT_MARKS}].*", re.MULTILINE)
_TAB_BETWEEN_WORDS = re.compile(r"\S *+\t[ \t]*+\S")
_SPACE_BETWEEN_WORDS = re.compile(r"\S ++\S")
_ID_THEN_ITEMS = re.compile(r"\S+\t[^\t]+")
_MARKUP = re.compile(r'<(\?xml|graphml|log)\b|\{"')
_SEPARATORS = ",;|"
_STATE_SPMF = "--file-type spmf"


def read_plain_words(source: Source) -> Transactions:
    return without_title(source, _baskets(source, _without_footer(source, read_words(source.blocks(), {}))))


def read_spmf(source: Source) -> Transactions:
    words, comments = _read(source, source.blocks())
    return _spmf_baskets(source, spmf.without_annotations(words), comments)


def read_dat(source: Source) -> Transactions:
    tabs: list[bool] = []

    def watching_for_tabs() -> Iterator[str]:
        for block in source.blocks():
            tabs.append("\t" in block)
            yield block

    words, comments = _read(source, watching_for_tabs())
    numeric = _is_numeric(words, comments)
    if not (numeric and words.rows.height):
        _check_comments(source, comments)
    annotated = spmf.annotated_rows(words)
    if (numeric and annotated) or 2 * annotated > words.rows.height:
        source.remark("the utilities, times or probabilities beside SPMF's items are left out.")
        source.notes.settled_by_records(_STATE_SPMF)
        words = spmf.without_annotations(words)
    elif not numeric:
        _check_is_no_other_format(source, words)
        if source.options.delimiter is None:
            _check_separators(source, words)
            if any(tabs):
                _check_tabs(source)
    elif any(tabs) and source.options.delimiter is None:
        _check_no_ids(source, words)
    name_lines = comments.lines[_starts(comments, spmf.is_name)]
    if words.rows.height and (name_lines > words.lines[0]).any():
        source.notes.settled_by_records(_STATE_SPMF)  # a line among the records names what the others hold
    return _spmf_baskets(source, words, comments)


def _starts(words: Words, test: Callable[[str], object]) -> Array:
    """For each row, whether its first word passes."""
    firsts = Column(words.distinct, words.firsts)
    used, passes = firsts.used_codes(), np.zeros(len(words.distinct), bool)
    passes[used] = [bool(test(words.distinct[word])) for word in used]
    passed: Array = passes[firsts.codes]
    return passed


def _is_numeric(words: Words, comments: Words) -> bool:
    """Whether all the records are as SPMF would write them."""
    if "".join(words.distinct).isdigit():
        return True
    in_comments = set(comments.firsts.tolist())
    return all(spmf.is_spmf_word(word) for code, word in enumerate(words.distinct) if code not in in_comments)


def _read(source: Source, blocks: Iterator[str]) -> tuple[Words, Words]:
    """The records, and the comments, each of which is one word."""
    words = _without_footer(source, read_words(blocks, dict.fromkeys(spmf.COMMENT_MARKS, 1)))
    is_comment = np.zeros(words.rows.height, bool)
    if words.have_any(spmf.COMMENT_MARKS):
        is_comment = _starts(words, lambda word: word[0] in spmf.COMMENT_MARKS)
    comments = Words(words.distinct, words.rows.take(np.flatnonzero(is_comment)), words.lines[is_comment])
    return words.where(~is_comment), comments


def _without_footer(source: Source, words: Words) -> Words:
    height, footer = words.rows.height, source.options.footer_lines
    return words.where(np.arange(height) < height - footer) if footer else words


def _spmf_baskets(source: Source, words: Words, comments: Words) -> Transactions:
    names = spmf.item_names(source, comments)
    if plain := sum(not comments.distinct[word].startswith("@") for word in comments.firsts.tolist()):
        source.remark(f"lines that start with # or % are taken as comments ({plain:,} of them).")
    has_separators = any(separator in words.distinct for separator in spmf.SEPARATORS)
    if has_separators:
        source.remark("-1 and -2 are taken as SPMF's separators, and not as items.")
    labels = names | dict.fromkeys(spmf.SEPARATORS, "")
    if names:
        used = map(words.distinct.__getitem__, Column(words.distinct, words.rows.values).used_codes())
        if unnamed := next((word for word in used if word and word not in labels), None):
            source.remark(f"some items have no @ITEM line, such as {excerpt(unnamed)}, and keep their numbers.")
    if names or has_separators:
        words = words._replace(distinct=[labels.get(word, word) for word in words.distinct])
    return without_title(source, _baskets(source, words), comments.lines)


def _baskets(source: Source, words: Words) -> Transactions:
    cells = cleaned_cells(source, words.distinct)
    return Transactions(*items_of_cells(source, cells, words.rows), words.lines)


def _check_comments(source: Source, comments: Words) -> None:
    """Where items are words, a line may start with a #tag."""
    for word, line in zip(comments.firsts.tolist(), comments.lines.tolist(), strict=True):
        if not spmf.is_clear_comment(text := comments.distinct[word]):
            advice = f"give {_STATE_SPMF} if it is a comment, or --file-type words if it is a record"
            raise source.error(f"{excerpt(text)!r} starts with {text[0]}; {advice}", line)


def _check_is_no_other_format(source: Source, words: Words) -> None:
    if not words.rows.height:
        return
    line, opening = int(words.lines[0]), words.distinct[words.firsts[0]]
    if _MARKUP.match(opening):
        raise source.error("this looks like XML or JSON; give --file-type graphml, xes or jsonl, or else words", line)
    initials = {letter: words.distinct.index(letter) for letter in "tve" if letter in words.distinct}
    counts = {letter: int((words.firsts == word).sum()) for letter, word in initials.items()}
    if counts.get("v") and (counts.get("t") or counts.get("e")) and 2 * sum(counts.values()) > words.rows.height:
        problem = "this looks like graphs, in t, v and e lines; give --file-type gspan, or words if they are baskets"
        raise source.error(problem, line)


def _check_separators(source: Source, words: Words) -> None:
    if source.options.item_separator is not None or not words.have_any(_SEPARATORS):
        return
    separated = _starts(words, lambda word: any(separator in word for separator in _SEPARATORS))
    if separated.sum() > (words.rows.lengths[~separated] > 1).sum():
        advice = "give --delimiter, or --delimiter ' ' if not"
        raise source.error(
            f"the items seem to be separated by commas, semicolons or bars; {advice}", words.lines[separated.argmax()]
        )


def _check_no_ids(source: Source, words: Words) -> None:
    """Among numbers that spaces part, a tab after the first of each line sets off an id."""
    lines = [line.strip() for line in islice(source.lines(), SAMPLE_ROWS) if not line.isspace()]
    if words.rows.height and all(map(_ID_THEN_ITEMS.fullmatch, lines)) and any(" " in line for line in lines):
        problem = (
            "each line seems to have an id before a tab; give --names id,items --item-column items "
            "--item-separator ' ' if it has, or else --delimiter ' '"
        )
        raise source.error(problem, words.lines[0])


def _check_tabs(source: Source) -> None:
    """With both tabs and spaces between words, the spaces may lie within items."""
    has_tabs, first_space, line = False, None, 1
    for block in source.blocks():
        if any(mark in block for mark in spmf.COMMENT_MARKS):
            block = _COMMENT_LINE.sub("", block)
        has_tabs = has_tabs or bool(_TAB_BETWEEN_WORDS.search(block))
        if first_space is None and " " in block and (space := _SPACE_BETWEEN_WORDS.search(block)):
            first_space = line + block.count("\n", 0, space.start())
        if has_tabs and first_space:
            problem = "there are both tabs and spaces between words; give --delimiter tab if an item may have spaces"
            raise source.error(f"{problem}, or else --delimiter ' '", first_space)
        line += block.count("\n")
