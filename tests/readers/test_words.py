"""Baskets as lines of words, and SPMF's conventions."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reader_samples import BASKETS, FLOW, GRAPH_FORMATS, HABITS, baskets_of, itemsets, of_baskets

import comine
from comine.errors import InputError


def test_spmf_separators_are_no_items(write):
    text = "@CONVERTED_FROM_TEXT\n@ITEM=1=a\n1 -1 2 -1 -2\n2 -1 -2\n"
    assert itemsets(comine.read(write("b.txt", text))) == of_baskets([["a", "2"], ["2"]])


@given(
    st.lists(
        st.lists(st.text("ab\u00e90123456789", min_size=1, max_size=12), min_size=1, max_size=3),
        min_size=1,
        max_size=400,
    )
)
@settings(max_examples=25)
def test_words_are_split_as_python_splits_them(write, rows):
    data = comine.read(write("w.dat", "".join(" \t".join(row) + "\n" for row in rows)))
    assert data.rows.split([data.labels[value] for value in data.rows.values]) == rows


def test_items_go_by_their_names(read):
    names = "@CONVERTED_FROM_TEXT\n@ITEM=1=rye bread\n@ITEM=2=colour=red\n@ITEM=-1=|\n"
    data = read("b.txt", names + "1 -1 2 -1 -2\n2 -1 -2\n")
    assert (baskets_of(data), data.unstated) == ([["colour=red", "rye bread"], ["colour=red"]], ())
    with pytest.raises(InputError, match="line 5: item 1 is named both 'rye bread' and 'tea'"):
        read("b.txt", names + "@ITEM=1=tea\n1 2\n")


def test_names_among_the_records_must_be_stated_for_a_release(read):
    text = "@ITEM=1=tea\n1\n@ITEM=2=jam\n1 2\n"
    assert baskets_of(read("b.txt", text)) == [["tea"], ["jam", "tea"]]
    assert (read("b.txt", text).unstated, read("b.spmf", text).unstated) == (["--file-type spmf"], ())


@pytest.mark.parametrize("comment", ['@FILETYPE="Shop baskets"', "# a note", "#note", "% a, b", "@data"])
def test_comments_are_no_records(read, comment):
    assert baskets_of(read("b.txt", f"{comment}\n1 2\n{comment}\n3\n3\n3\n")) == [["1", "2"], ["3"], ["3"], ["3"]]


def test_a_tag_could_be_a_comment_or_an_item(read):
    text = "# posts\n#tea #jam\nlunch #tea\n"
    with pytest.raises(InputError, match=r"line 2: .*--file-type spmf.*--file-type words"):
        read("b.txt", text)
    assert baskets_of(read("b.txt", text, file_type="words", title_lines=1)) == [["#jam", "#tea"], ["#tea", "lunch"]]
    assert baskets_of(read("b.txt", text, file_type="spmf")) == [["#tea", "lunch"]]


@pytest.mark.parametrize(
    "text",
    [
        "1 2:9:4 5\n3:7:7\n",
        "1 2:9:4 5\n3\n",
        "1 2:5:-4 5\n3:0.5:0.5\n",
        "1 2:9:4 5:0\n3:7:7:1\n",
        "1[4] -1 2[5] -1 -2 SUtility:9\n3[7] -1 -2 SUtility:7\n",
        "<0> 1 -1 <1> 2 -1 -2\n<0> 3 -1 -2\n",
        "1(0.5) 2(0.4)\n3(1.0)\n",
        "1 2|1200\n3|1201\n",
    ],
)
def test_what_stands_beside_the_items_is_no_item(read, text):
    guessed, stated = read("b.txt", text), read("b.txt", text, file_type="spmf")
    assert baskets_of(guessed) == baskets_of(stated) == [["1", "2"], ["3"]]
    assert (guessed.unstated, stated.unstated) == (["--file-type spmf"], ())


def test_words_with_colons_stay_whole(read):
    assert baskets_of(read("b.txt", "10:30:45\n11:00:05\n")) == [["10:30:45"], ["11:00:05"]]
    assert baskets_of(read("b.txt", "at 10:30:45 lab:k\n")) == [["10:30:45", "at", "lab:k"]]


def test_an_id_before_a_tab(read):
    text = "1\t2 3\n2\t4\n"
    with pytest.raises(InputError, match="an id before a tab"):
        read("b.txt", text)
    data = read("b.txt", text, names="id,items", item_column="items", item_separator=" ")
    assert baskets_of(data) == [["2", "3"], ["4"]]


def test_tabs_and_spaces(read):
    assert baskets_of(read("b.txt", "# a note\ntea\tjam \n")) == [["jam", "tea"]]
    with pytest.raises(InputError, match=r"line 2: .*--delimiter tab"):
        read("b.txt", "tea\tjam\nrye bread\n")
    assert baskets_of(read("b.txt", "tea\tjam\nrye bread\n", delimiter="tab")) == [["jam", "tea"], ["rye bread"]]


@pytest.mark.parametrize("spell", GRAPH_FORMATS.values())
def test_graphs_are_not_taken_for_baskets(read, spell):
    with pytest.raises(InputError, match="give --file-type"):
        read("g.txt", spell(FLOW))


@pytest.mark.parametrize("habit", HABITS)
def test_baskets_as_people_save_them(read, habit):
    text = HABITS[habit]("".join(" ".join(row) + "\n" for row in BASKETS))
    assert itemsets(read("b.dat", text)) == of_baskets(BASKETS)
