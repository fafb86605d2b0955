"""A hash table of canonical forms. Two graphs are isomorphic just if their forms have the same rows."""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner, inner_leaf, mix
from comine.base.ragged import Array
from comine.mining.graphs.patterns import edge_code
from comine.mining.graphs.store import COLUMNS, FAR, NEAR, TYPE

ABSENT = -1

_MULTIPLIER = np.uint64(0x1000193)  # that of the FNV hash


class FormTable(NamedTuple):
    """Each form has the first key, from its hash on, that no other form had taken."""

    forms: list[Array]
    places: dict[int, int]  # by key: the place in `forms`


@inner
def empty_table(example: Array) -> FormTable:
    """numba needs an example of what a list or a dictionary will hold."""
    places = {0: 0}
    places.clear()
    return FormTable([example][:0], places)


@inner
def add_form(table: FormTable, form: Array) -> bool:
    """Give a form the next place, unless it has one. Returns whether it was new."""
    key, place = _probe(table, form)
    if place != ABSENT:
        return False
    table.places[key] = len(table.forms)
    table.forms.append(form)
    return True


@inner
def place_of(table: FormTable, form: Array) -> int:
    """Or ABSENT."""
    _, place = _probe(table, form)
    return place


@inner
def _probe(table: FormTable, form: Array) -> tuple[int, int]:
    """The key that a form has or would get, and its place."""
    key = hash_of(form)
    while key in table.places:
        place = table.places[key]
        if same_rows(table.forms[place], form):
            return key, place
        key += 1
    return key, ABSENT


@inner_leaf
def same_rows(left: Array, right: Array) -> bool:
    if len(left) != len(right):
        return False
    same = True
    for row in range(len(left)):
        for column in range(COLUMNS):
            same &= left[row, column] == right[row, column]
    return same


@inner_leaf
def hash_of(form: Array) -> int:
    """The sum wraps round, so it is unsigned: the compiler takes it that signed numbers never do."""
    total = np.uint64(0)
    for row in range(len(form)):
        code = edge_code(form[row, NEAR], form[row, FAR], form[row, TYPE])
        total = total * _MULTIPLIER + np.uint64(mix(code))
    return int(np.int64(total))
