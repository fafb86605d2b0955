"""The ways in which a table holds baskets."""

import pytest
from reader_samples import LONG, baskets_of

from comine.errors import InputError


def test_several_item_columns_say_where_an_item_came_from(read):
    text = "id,item,day\n1,tea,13 Jan 2024\n1,jam,\n2,tea,2024-01-13\n"
    data = read("t.csv", text, id_column="id", item_column=["item", "day"])
    assert baskets_of(data) == [["day=2024-01-13", "item=jam", "item=tea"], ["day=2024-01-13", "item=tea"]]
    assert data.schema.columns == ("day", "item")


@pytest.mark.parametrize(
    ("cell", "separator"),
    [
        ("tea, rye bread,,n/a", ","),
        ("tea|rye bread", "|"),
        ("tea and rye bread", " and "),
        ("['tea', 'rye bread']", ","),
        ('[""tea"",""rye bread""]', ","),
        ('{tea,""rye bread""}', ","),
    ],
)
@pytest.mark.parametrize("options", [LONG, {"item_column": "item"}, {"layout": "wide", "id_column": "id"}])
def test_several_items_in_a_cell(read, cell, separator, options):
    data = read("t.csv", f'id,item\n1,"{cell}"\n2,\n3,jam\n', item_separator=separator, missing="n/a", **options)
    assert baskets_of(data) == [["rye bread", "tea"], [], ["jam"]]


def test_several_items_in_a_cell_of_the_other_layouts(read, write):
    assert baskets_of(read("t.csv", "a,b\nx;y,z\n", layout="table", item_separator=";")) == [["a=x", "a=y", "b=z"]]
    assert baskets_of(read("b.csv", '"x,y"\n', layout="baskets", item_separator=",")) == [["x", "y"]]
    recipe = write("r.toml", '[columns.item]\nmap = { x = "w" }')
    assert baskets_of(read("t.csv", "id,item\n1,x; y\n", **LONG, item_separator=";", recipe=recipe)) == [["w", "y"]]


@pytest.mark.parametrize("header", ["id,slot 1,slot 2,slot 3", "id,item,item,item", "id,items,,", "id,items"])
def test_wide(read, header):
    data = read("t.csv", f"{header}\nA,tea,jam,\nB,jam\nC,,,\nD,egg,tea,jam\n", layout="wide", id_column="id")
    assert baskets_of(data) == [["jam", "tea"], ["jam"], [], ["egg", "jam", "tea"]]
    assert list(data.ids) == ["A", "B", "C", "D"]


def test_a_short_header_of_a_wide_table_could_be_a_title(read):
    text = "first,others\na,b,c,d\ne,f,g,h\n"
    with pytest.raises(InputError, match="--title-lines 0"):
        read("t.csv", text, layout="wide")
    assert baskets_of(read("t.csv", text, layout="wide", title_lines=0)) == [list("abcd"), list("efgh")]


def test_wide_with_chosen_columns(read):
    data = read("t.csv", "age,dx1,dx2\n40,flu,cold\n50,cold,\n", layout="wide", columns="dx1,dx2")
    assert baskets_of(data) == [["cold", "flu"], ["cold"]]


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        ("2", "0"),
        ("3.0", "0.0"),
        ("1.000e+00", "0.000e+00"),
        ("0,5", "0,0"),
        ("Yes", "No"),
        ("y", "n"),
        ("t", "f"),
        ("x", ""),
    ],
)
@pytest.mark.parametrize("index", ["", "Unnamed: 0"])
def test_onehot(read, yes, no, index):
    data = read("t.csv", f"{index};tea;jam\n0;{yes};{no}\n1;{yes};{yes}\n2;{no};{no}\n", layout="onehot")
    assert baskets_of(data) == [["tea"], ["jam", "tea"], []]


def test_an_index_with_no_name_gives_no_items(read):
    data = read("t.csv", ",dx\n0,flu\n1,cold\n", layout="table")
    assert (baskets_of(data), data.unstated) == ([["dx=flu"], ["dx=cold"]], ())
