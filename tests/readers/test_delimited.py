"""Delimited text: separators, quotes, titles and footers."""

import pytest
from reader_samples import (
    EDGES,
    EVENTS,
    FLOW,
    TABLE_HABITS,
    TABLES,
    baskets_of,
    check_graphs,
    edges_of,
    itemsets,
    of_baskets,
)

import comine
from comine.errors import InputError


@pytest.mark.parametrize("habit", [*TABLE_HABITS, "upper case", "title"])
@pytest.mark.parametrize("layout", TABLES)
def test_tables_as_people_save_them(write, layout, habit):
    text, options, expected = TABLES[layout]
    saved = (TABLE_HABITS | {"upper case": str.upper, "title": "Report for March\n\n".__add__})[habit](text)
    if (layout, habit) == ("baskets", "title"):
        with pytest.raises(InputError, match="line 1: this looks like a title"):
            comine.read(write("t.csv", saved), **options)
        options = options | {"skip_bad_records": True}
    assert itemsets(comine.read(write("t.csv", saved), **options)) == of_baskets(expected)


@pytest.mark.parametrize("habit", [*TABLE_HABITS, "title"])
def test_graph_tables_as_people_save_them(write, habit):
    save = (TABLE_HABITS | {"title": "Log, March\n\n".__add__})[habit]
    check_graphs(
        comine.read(write("e.csv", save(EVENTS)), id_column="case", item_column="activity", time_column="time"),
        FLOW,
        True,
    )
    check_graphs(comine.read(write("e.csv", save(EDGES)), layout="edges"), FLOW, True)


def test_names_missing_delimiter_and_encoding(write):
    path = write("t.csv", "crème;a,b\nN/A;c,d\n".encode("utf-16"))
    data = comine.read(path, layout="table", names="x,y", missing="n/a", delimiter=";", encoding="utf-16")
    assert itemsets(data) == of_baskets([["x=crème", "y=a,b"], ["y=c,d"]])


@pytest.mark.parametrize(
    ("rows", "titles"),
    [
        ('1\t"Dune\n2\tPlain\n3\t12"\n', ['"Dune', "Plain", '12"']),
        ('"1"\t"Dune" (film)\n', ['"Dune" (film)']),
        ('"1"\t"say ""hi"""\n2\t"a\tb"\n', ['say "hi"', "a\tb"]),
    ],
)
def test_a_quote_between_tabs_counts_only_around_a_whole_cell(read, rows, titles):
    data = read("t.tsv", "id\ttitle\n" + rows, columns="title")
    assert baskets_of(data) == [[f"title={title}"] for title in titles]


def test_quoting_can_be_stated(read):
    stray = 'id,size\n1,"big\n2,small\n3,12"\n'
    with pytest.raises(InputError, match=r"line 2: .*3 lines.*--quoting single-line"):
        read("t.csv", stray, columns="size", skip_bad_records=True)
    assert len(read("t.csv", stray, columns="size", quoting="single-line")) == 3
    wrapped = 'id\tnote\n1\t"two\nlines"\n2\tx\n'
    with pytest.raises(InputError, match=r"line 3: .*--quoting multiline"):
        read("t.tsv", wrapped, columns="note")
    assert baskets_of(read("t.tsv", wrapped, columns="note", quoting="multiline")) == [["note=two\nlines"], ["note=x"]]


def test_rows_that_end_in_a_comma_leave_the_header_in_place(read):
    data = read("t.csv", "dx,ward\nhiv,z,\nflu,a,\nflu,a,\n", layout="table")
    assert (data.columns, len(data), data.unstated) == (("dx", "ward"), 3, ())


def test_titles_and_footers_can_be_stated(read):
    text = 'From,"May\nTo,June\na,b\n1,2\nTotal,2\n\nPrinted today\n'
    assert baskets_of(read("t.csv", text, layout="table", title_lines=2, footer_lines=2)) == [["a=1", "b=2"]]
    assert len(read("t.csv", "a,b\n1,2\nTotal,2\n", layout="table", footer_lines=0)) == 2
    assert baskets_of(read("b.dat", "My shop\na b\nThe end\n", title_lines=1, footer_lines=1)) == [["a", "b"]]


def test_the_type_of_a_file_can_be_stated(read):
    assert baskets_of(read("export.001", "a,b\n", file_type="csv", layout="baskets")) == [["a", "b"]]
    assert edges_of(read("g.txt", "t # 0\nv 0 A\nv 1 B\ne 0 1 x\n", file_type=".lg")) == [["A>B:x"]]
    with pytest.raises(InputError, match="--file-type must be one of csv"):
        read("b.dat", "a b\n", file_type="doc")
