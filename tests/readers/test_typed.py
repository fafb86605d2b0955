"""Typed values give the text that CSV would hold: in Parquet files, DataFrames and sheets."""

from datetime import datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reader_samples import BASKETS, LONG, baskets_of, itemsets, of_baskets

import comine
from comine.errors import InputError
from comine.readers.objects import read_object
from comine.readers.options import ReadOptions
from comine.readers.source import Source


def test_typed_tables(write):
    frame = pd.DataFrame({"code": ["007", None], "n": [7.0, 2.5], "on": [datetime(2024, 1, 13), None]})
    expected = of_baskets([["code=007", "n=7", "on=2024-01-13"], ["n=2.5"]])
    frame.to_parquet(parquet := write("t.parquet", ""))
    frame.to_excel(workbook := write("t.xlsx", ""), index=False, startrow=2, startcol=1)
    assert itemsets(frame, layout="table") == expected
    assert itemsets(comine.read(parquet, layout="table")) == itemsets(comine.read(workbook, layout="table")) == expected
    (lists := pd.DataFrame({"items": BASKETS})).to_parquet(parquet)
    assert itemsets(comine.read(parquet, layout="baskets")) == itemsets(lists, layout="baskets") == of_baskets(BASKETS)

    book = openpyxl.load_workbook(workbook)
    book.create_sheet("Notes").append(["read me"])
    book.save(workbook)
    with pytest.raises(InputError, match="--sheet from: Sheet1, Notes"):
        comine.read(workbook, layout="table")
    assert itemsets(comine.read(workbook, layout="table", sheet="sheet1")) == expected


@pytest.fixture(params=["Parquet", "DataFrame", "Arrow"])
def read_columns(request, write):
    def read(columns, **options):
        table = pa.table(columns)
        if request.param == "Parquet":
            pq.write_table(table, path := write("t.parquet", ""), row_group_size=1)
            return comine.read(path, **options)
        data = table.to_pandas() if request.param == "DataFrame" else table
        return read_object(Source(Path("data"), ReadOptions(**options)), data)

    return read


@pytest.mark.parametrize(
    ("value", "kind", "text"),
    [
        ("crème".encode(), pa.binary(), "crème"),
        (0.1, pa.float32(), "0.1"),
        (3.0, pa.float32(), "3"),
        (Decimal("7.00"), pa.decimal128(5, 2), "7"),
        (Decimal("100.50"), pa.decimal128(5, 2), "100.5"),
        ("tea", pa.dictionary(pa.int8(), pa.string()), "tea"),
        (datetime(2024, 1, 13), pa.timestamp("ns"), "2024-01-13"),
        (datetime(2024, 1, 13).date(), pa.date32(), "2024-01-13"),
        (True, pa.bool_(), "True"),
        ([0.1], pa.list_(pa.float32()), "0.1"),
        ([["tea"], []], pa.list_(pa.list_(pa.string())), "tea"),
    ],
)
def test_values(read_columns, value, kind, text):
    columns = {"a": pa.array([value, None, value], kind), "b": pa.nulls(3)}
    assert baskets_of(read_columns(columns, layout="table")) == [[f"a={text}"], [], [f"a={text}"]]
    assert baskets_of(read_columns(columns, layout="baskets")) == [[text], [], [text]]


@pytest.mark.parametrize("kind", [pa.list_, pa.large_list])
@pytest.mark.parametrize("options", [LONG, {"layout": "wide", "id_column": "id"}])
def test_lists(read_columns, kind, options):
    items = pa.array([[" tea", None, "rye, dark"], [], None, ["jam"]], kind(pa.string()))
    data = read_columns({"id": [1, 2, 3, 4], "item": items}, **options)
    assert baskets_of(data) == [["rye, dark", "tea"], [], [], ["jam"]]


def test_a_list_is_no_activity(read_columns):
    with pytest.raises(InputError, match=r"not the list \['a', 'b'\]"):
        read_columns({"id": [1], "item": [["a", "b"]]}, layout="events", **LONG)


def test_structures_matter_only_if_they_are_read(write):
    pq.write_table(pa.table({"a": ["x"], "b": [{"c": 1}]}), path := write("t.parquet", ""))
    assert baskets_of(comine.read(path, columns="a")) == [["a=x"]]
    with pytest.raises(InputError, match="column 'b' holds structures"):
        comine.read(path, layout="table")
