"""The last steps for records of any kind and source: their labels, their limits, and what looks wrong about them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from comine.base.text import fold
from comine.limits import MAX_RECORDS
from comine.mining.interfaces import Records
from comine.readers import kinds
from comine.readers.cells.lists import LIST_MARK
from comine.readers.cells.numbers import are_diagnosis_codes, by_value, first_rounded, has_plainer_spelling, twins
from comine.readers.cells.text import excerpt
from comine.readers.recipe_file import recipe_of
from comine.readers.source import Source

# In labels that are joined by newlines: the end of 3.0 or 2.50, or of a number with an exponent.
_SUSPECT_NUMBER = re.compile(r"(?:\.\d*0|\+\d\d+)$", re.MULTILINE | re.ASCII)
_NUMBER_ADVICE = "give --numbers by-value if they are the same, or --numbers as-written if they are different codes"
# Cyrillic and Greek letters, folded, whose small or capital forms look Latin. They are told apart, with a remark.
_AS_LATIN = str.maketrans("авеікмнорстухјѕ" + "αβεζηικμνορτυχ", "abeikmhopctyxjs" + "abezhikmnoptyx")


def finish(source: Source, records: Any) -> Records:
    if not len(records):
        raise no_records(source)
    if len(records) > MAX_RECORDS:
        raise source.error(f"it has more than {MAX_RECORDS:,} records")
    kinds.check_limits(records, source)
    if source.options.numbers == "by-value":
        records = replace(records, labels=list(map(by_value, records.labels)))
    if recipe := recipe_of(source.options):
        records = replace(records, labels=recipe.relabelled(records.labels))
    _check_labels(source, records)
    if records.classes is not None:
        _check_classes(source, list(records.class_names))
    if not source.is_part:
        for doubt in kinds.doubts(records):
            source.remark(doubt)
    return cast(Records, records)


def no_records(source: Source) -> Exception:
    notes = source.notes
    if notes.skipped:
        return source.error(f"it has no records but {notes.skipped:,} bad ones. The first: {notes.first_skipped}")
    if notes.left_out or source.options.recipe:
        return source.error("it has no records, once the recipe is applied")
    return source.error("it is empty: it has no records")


def _check_labels(source: Source, records: Any) -> None:
    """One search of all the labels tells which of the slower checks are needed."""
    text = "\n".join(records.labels)
    if not text.isascii():
        _remark_on_alphabets(source, records.labels)
    has_lists = LIST_MARK in text
    has_numbers = source.options.numbers != "as-written" and _SUSPECT_NUMBER.search(text)
    if has_lists or has_numbers:
        for values in kinds.label_groups(records):
            _check_no_lists(source, values)
            if has_numbers:
                _check_numbers(source, values)


def _check_classes(source: Source, names: list[str]) -> None:
    if not any(names) and not source.is_part:
        raise source.error(f"no record has a value in the --class-column {source.options.class_column!r}")
    _check_no_lists(source, names)
    if source.options.numbers != "as-written":
        _check_numbers(source, names)


def _check_no_lists(source: Source, values: list[str]) -> None:
    if listed := next((value for value in values if LIST_MARK in value), None):
        raise source.error(f"a label must be one value, and not the list {excerpt(listed).split(LIST_MARK)}")


def _check_numbers(source: Source, values: list[str]) -> None:
    """3 and 3.0 are one district, but 250 and 250.0 are two diagnoses. Nothing is merged unless the user says so."""
    if rounded := first_rounded(values):
        raise source.error(
            f"{rounded!r} looks like a code that a spreadsheet has rounded, so that different ones look the same; "
            "export the codes again as text, or give --numbers as-written if this is right"
        )
    odd = next(filter(has_plainer_spelling, values), None)
    if odd is None or source.options.numbers:
        return
    pair = twins(values)
    if are_diagnosis_codes(values):
        if pair:
            source.remark(f"{pair[0]} and {pair[1]} are taken as different codes; --numbers by-value makes them one.")
    elif pair:
        raise source.error(f"it has both {pair[0]!r} and {pair[1]!r}; {_NUMBER_ADVICE}")
    elif source.is_part:
        raise source.error(f"it has {odd!r}, which another file may write as {by_value(odd)!r}; {_NUMBER_ADVICE}")
    else:
        source.unshareable(f"it has {odd!r}, which another site may write as {by_value(odd)!r}; {_NUMBER_ADVICE}")


def _remark_on_alphabets(source: Source, labels: Sequence[str]) -> None:
    spellings: dict[str, str] = {}
    for label in labels:
        folded = fold(label)
        other = spellings.setdefault(folded if folded.isascii() else folded.translate(_AS_LATIN), label)
        if other is not label and fold(other) != folded:
            source.remark(f"{excerpt(other)!a} and {excerpt(label)!a} look alike, but are in different alphabets.")
            return
