"""Recipes."""

import pytest
from reader_samples import baskets_of, itemsets, of_baskets

import comine
from comine.errors import InputError

RECIPE = """
decimal = ","
rename = { "Offence Type" = "offence" }
labels = { "age=>=65" = "age=senior" }
[columns]
offence = { map = { larceny = "theft", theft = "theft" }, others = "drop" }
day = { from = "when", part = "weekday", date_order = "month-first" }
age = { bins = [18, 65] }
[[filter]]
column = "city"
drop = ["Elsewhere"]
[[filter]]
column = "fine"
max = 99.5
"""


def test_a_recipe(write):
    rows = ["Larceny;01/02/2024;17,9;Here;1", "Arson;01/03/2024;18;Here;99,5", "Theft;;65;Here;0"]
    text = "\n".join(["Offence Type;when;age;city;fine", *rows, "Theft;;1;ELSEWHERE;0", "Theft;;1;Here;100"])
    data = comine.read(write("t.csv", text), columns="offence,day,age", recipe=write("r.toml", RECIPE))
    expected = [
        ["offence=theft", "day=tuesday", "age=<18"],
        ["day=wednesday", "age=18..<65"],
        ["offence=theft", "age=senior"],
    ]
    assert (itemsets(data), data.schema.columns) == (of_baskets(expected), ("age", "day", "offence"))
    with pytest.raises(InputError, match=r"columns\.age\.bin: unknown key"):
        comine.read(write("t.csv", text), columns="age", recipe=write("r.toml", "[columns.age]\nbin = [1]"))


@pytest.mark.parametrize(
    ("cell", "hour"),
    [("23:45:00", 23), ("11:05 PM", 23), ("12:10 a.m.", 0), ("7:30", 7), ("24:00:00", 0), ("2024-01-13 09:00", 9)],
)
def test_the_hour_of_a_time(read, write, cell, hour):
    recipe = write("r.toml", '[columns.t]\npart = "hour"')
    assert baskets_of(read("t.csv", f"t\n{cell}\n", columns="t", recipe=recipe)) == [[f"t={hour}"]]


def test_one_column_may_be_numbers_and_another_codes(read, write):
    recipe = write("r.toml", '[columns.ward]\nnumbers = "by-value"')
    data = read("t.csv", "ward,dx\n3.0,250.0\n", layout="table", recipe=recipe, numbers="as-written")
    assert baskets_of(data) == [["dx=250.0", "ward=3"]]


@pytest.mark.parametrize("recipe", ['[[filter]]\ncolumn = "ward"\ndrop = [3]', '[columns.ward]\nmap = { 3 = "" }'])
def test_a_listed_number_does_not_silently_miss_another_spelling(read, write, recipe):
    options = {"layout": "table", "recipe": write("r.toml", recipe)}
    with pytest.raises(InputError, match=r"line 2: .*'3\.0' where the recipe has '3'"):
        read("t.csv", "ward\n3.0\n4.0\n", **options)
    assert list(filter(None, baskets_of(read("t.csv", "ward\n3.0\n4.0\n", **options, numbers="by-value")))) == [
        ["ward=4"]
    ]
