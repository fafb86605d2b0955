"""Excel workbooks."""

import re
import zipfile

import openpyxl
import pytest
from openpyxl.styles import PatternFill
from reader_samples import LONG, baskets_of, itemsets, of_baskets

import comine
from comine.errors import InputError


def test_merged_cells_stand_for_each_row(write):
    book = openpyxl.Workbook()
    for row in (["Sales"], ["id", "item"], [1, "a"], [None, "b"], [2, "a"]):
        book.active.append(row)
    for cells in ("A1:B1", "A3:A4"):
        book.active.merge_cells(cells)
    book.save(path := write("m.xlsx", ""))
    assert itemsets(comine.read(path, id_column="id", item_column="item")) == of_baskets([["a", "b"], ["a"]])


@pytest.fixture
def saved(write):
    """Save rows as a workbook, after `change` has been made to its sheet."""

    def save(rows, change=None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        if change:
            change(book.active)
        book.save(path := write("t.xlsx", ""))
        return path

    return save


def rewritten(path, pattern, replacement):
    """The workbook with a change to its sheet's XML, as another program would have written it."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, re.sub(pattern, replacement, content) if "worksheets" in name else content)
    return path


def test_a_row_that_lies_wholly_under_merged_cells_is_no_record(saved):
    def merge(sheet):
        for cells in ("A2:A3", "B2:B3"):
            sheet.merge_cells(cells)

    path = saved([["a", "b"], ["x", "y"], [], ["x", "z"]], merge)
    assert baskets_of(comine.read(path, layout="table")) == [["a=x", "b=y"], ["a=x", "b=z"]]


def test_formatted_empty_cells_take_no_room(saved):
    def paint(sheet):
        sheet["XFD1048576"].fill = PatternFill("solid", fgColor="FFFF00")

    assert baskets_of(comine.read(saved([["a"], ["x"]], paint), layout="table")) == [["a=x"]]


@pytest.mark.parametrize(
    ("value", "number_format", "numbers", "text"),
    [
        (2134, "00000", None, "02134"),
        (1234567, "00000", None, "1234567"),
        (21340001, r"00000\-0000", None, "02134-0001"),
        (2134, r"[<=99999]00000;00000\-0000", None, "02134"),
        (21340001, r"[<=99999]00000;00000\-0000", None, "02134-0001"),
        (12, '"A"0000;[Red]0', None, "A0012"),
        (8.45, "000.00", None, "008.45"),
        (2134.5, "00000", None, "2134.5"),
        ("x", "00000", None, "x"),
        (7, "0.00", None, "7"),
        (250, "0.0", "as-written", "250.0"),
        (1234.5, '#,##0.00 "€"', None, "1234.5"),
        (0.3, "00%", None, "0.3"),
        (0.1 + 0.2, "General", None, "0.3"),
        (994102000000001, "General", None, "994102000000001"),
    ],
)
@pytest.mark.parametrize("references", [True, False])
def test_a_format_counts_where_it_makes_a_code(saved, value, number_format, numbers, text, references):
    path = saved([["n", "a"], [1, value]], lambda sheet: setattr(sheet["B2"], "number_format", number_format))
    if not references:
        rewritten(path, rb' r="\w+"', b"")
    assert baskets_of(comine.read(path, columns="a", numbers=numbers)) == [[f"a={text}"]]


def test_ids_with_more_digits_than_excel_keeps(saved):
    with pytest.raises(InputError, match=r"row 2: .*rounded"):
        comine.read(saved([["id", "item"], [4111111111111110, "a"]]), **LONG)


@pytest.mark.parametrize(("cell", "message"), [("#N/A", "error #N/A"), ("=A3", "formula has no value")])
def test_cells_with_no_value_are_bad_where_they_are_read(saved, cell, message):
    path = saved([["a", "b"], ["x", "y"], ["x", cell]])
    for options in ({"layout": "table"}, {"layout": "baskets"}):
        with pytest.raises(InputError, match=f"row 3: .*{message}"):
            comine.read(path, **options)
    assert baskets_of(comine.read(path, layout="table", skip_bad_records=True)) == [["a=x", "b=y"]]
    assert len(comine.read(path, columns="a")) == 2


def test_an_error_may_mean_missing(saved):
    path = saved([["a", "b"], ["x", "#N/A"]])
    assert baskets_of(comine.read(path, layout="table", missing="#n/a")) == [["a=x"]]


@pytest.mark.parametrize(("value", "items"), [(b"z", ["a=x", "b=z"]), (b"", ["a=x"])])
def test_a_formula_gives_its_saved_value(saved, value, items):
    formula = b'<c r="B2" t="str"><f>A2</f><v>' + value + b"</v></c>"
    path = rewritten(saved([["a", "b"], ["x", "=A2"]]), rb'<c r="B2".*?</c>', formula)
    assert baskets_of(comine.read(path, layout="table")) == [items]
