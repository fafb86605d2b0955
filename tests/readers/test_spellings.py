"""One value does not become two, and two do not become one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reader_samples import LONG, baskets_of, edges_of, itemsets, of_baskets

from comine.api import load
from comine.base.text import clean, fold
from comine.errors import InputError
from comine.readers.options import ReadOptions


@pytest.mark.parametrize(
    ("odd", "plain"),
    [
        ("green\u00a0tea", "green tea"),
        ("green \u202f tea\u3000", "green tea"),
        ("green  tea", "green tea"),
        ("\u200bgreen te\u00ada\u200e", "green tea"),
        ("men\u2019s \u201cxl\u201d", 'men\'s "xl"'),
        ("18\u201324", "18-24"),
        ("\uff21\uff11", "A1"),
        ("\uff76\uff9e", "\u30ac"),
        ("muf\ufb01n", "muffin"),
        ("cre\u0300me", "cr\u00e8me"),
    ],
)
def test_labels_that_look_the_same_are_the_same(odd, plain):
    assert itemsets([[odd], [plain]], exact_labels=True) == of_baskets([[plain], [plain]])
    assert itemsets([[plain]], catalog=[odd]) == of_baskets([[plain.lower()]])


def test_labels_that_look_different_stay_so():
    labels = ["10²", "102", "½", "1/2", "é", "e", "a b", "ab"]
    assert len(set(map(fold, labels))) == len(labels)


@given(st.text(" \u00a0\u200b\u00ad\u00b4e\u0301\uff76\uff9e\uff21\ufb01\u1e9e\u0130\u0149\t") | st.text())
def test_cleaning_twice_changes_nothing(label):
    assert clean(clean(label)) == clean(label)
    assert fold(fold(label)) == fold(label) == fold(clean(label))


def test_letters_of_another_alphabet_get_a_remark(read, caplog):
    assert len(read("b.dat", "coffee tea\n\u0441offee tea\n").labels) == 3
    assert "different alphabets" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("t.csv", "a\n3\n3.0\n", {"layout": "table"}),
        ("t.csv", "a\n3\n3.0\n2.5\n", {"layout": "table"}),
        ("t.csv", "a\n2.5\n2.50\n", {"layout": "table"}),
        ("t.csv", "a\n100000\n1e+05\n", {"layout": "table"}),
        ("t.csv", "id,item\n1,501\n2,501.0\n", LONG),
        ("t.csv", "id,item\n1,a\n1.0,b\n", LONG),
        ("b.dat", "3 4\n3.0\n", {}),
        ("g.gspan", "t # 0\nv 0 3\nv 1 3.0\n", {}),
    ],
)
def test_two_spellings_of_a_number_are_refused_until_settled(read, name, content, options):
    with pytest.raises(InputError, match=r"has both .*--numbers by-value.*--numbers as-written"):
        read(name, content, **options)
    merged, apart = (read(name, content, **options, numbers=each) for each in ("by-value", "as-written"))
    assert len(set(merged.labels)) + len(merged) == len(set(apart.labels)) + len(apart) - 1


def test_spellings_in_different_roles_are_no_twins(read):
    assert baskets_of(read("t.csv", "a,b\n3,3.0\n", layout="table")) == [["a=3", "b=3.0"]]
    assert edges_of(read("g.gspan", "t # 0\nv 0 1\ne 0 0 1.0\n")) == [["1>1:1.0"]]


def test_diagnosis_codes_stay_apart(write):
    codes = ["250", "250.0", "250.00", "401.9", "V45.0"]
    data, notes = load(write("t.csv", "\n".join(["dx", *codes])), ReadOptions(layout="table"))
    assert baskets_of(data) == [[f"dx={code}"] for code in codes]
    assert (notes.unshareable, notes.unstated) == ([], [])


@pytest.mark.parametrize("cells", ["3.0\n4.0", "2.5\n3.0", "2.50", "250.0\n401.9"])
def test_a_spelling_that_another_site_may_not_share_is_offered_to_no_study(write, cells):
    path = write("t.csv", f"a\n{cells}\n")
    data, notes = load(path, ReadOptions(layout="table"))
    assert baskets_of(data) == [[f"a={cell}"] for cell in cells.split()]
    with pytest.raises(InputError, match="which another site may write as"):
        notes.check_shareable()
    for numbers in ("by-value", "as-written"):
        assert not load(path, ReadOptions(layout="table", numbers=numbers))[1].unshareable


def test_by_value_keeps_leading_zeros_and_finds_missing_values(read):
    data = read("t.csv", "a\n007.0\n100.0\n100\n-99.0\n1.2.0\n", layout="table", numbers="by-value", missing="-99")
    assert baskets_of(data) == [["a=007"], ["a=100"], ["a=100"], [], ["a=1.2.0"]]


@pytest.mark.parametrize("number", ["9.94102E+14", "9,94102E+14", "1e+16"])
@pytest.mark.parametrize(
    "options", [LONG, {"id_column": "item", "item_column": "id"}, {"columns": "item", "person_column": "id"}]
)
def test_rounded_codes_are_refused(read, number, options):
    with pytest.raises(InputError, match="rounded"):
        read("t.csv", f"id;item\n{number};tea\n2;jam\n", **options, skip_bad_records=True)


@pytest.mark.parametrize("number", ["1e+05", "1.23456789012E+11", "15E30"])
def test_ids_that_lost_no_digit_are_read(read, number):
    assert list(read("t.csv", f"id,item\n{number},tea\n", **LONG).ids) == [number]
