"""A file that cannot be read, or not as it was meant, says why."""

import re

import pytest
from reader_samples import LONG, TABLES, TIMED

import comine
from comine.api import load
from comine.errors import InputError
from comine.readers.options import ReadOptions
from comine.readers.source import Notes


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("t.csv", "a,b\nc,d\n", {}, "--layout"),
        ("t.csv", "offense,hour\na,1\n", {"columns": "offence"}, "did you mean 'offense'"),
        ("t.csv", "a,b\n1,2\n1,2,3\n4,5\n", {"layout": "table"}, "line 3: the row has 3 cells"),
        ("t.csv", 'a,b\n1,"2\n3,4\n', {"layout": "table"}, "line 2: a quoted cell"),
        ("t.csv", "a,b\n1,2\nTotal,2\n", {"layout": "table"}, "line 3: this looks like a row of totals"),
        ("t.csv", "a,b\n1,2\na,b\n1,2\n", {"layout": "table"}, "line 3: this row is a header"),
        ("t.csv", "a,a\n1,2\n", {"layout": "table"}, "more than one column"),
        ("t.csv", "a;b,c\n1;2,3\n", {"layout": "table"}, "--delimiter"),
        ("t.csv", "Sales, March\n\na,b\n1,2\n3,4\n", {"layout": "table"}, "line 1: .*title or the header"),
        ("t.csv", "a,b\n1,cr\xe8me\n".encode("cp1252"), {"layout": "table"}, "line 2: .*--encoding"),
        ("t.csv", "a,b\n1,2\n".encode("utf-16"), {"layout": "table"}, "--encoding"),
        ("t.csv", "a,b\n1,-2\n", {"layout": "onehot"}, "line 2: column 'b': '-2' is not a count"),
        ("t.csv", "day\n01/02/2024\n", {"layout": "table"}, "line 2: .*--date-order"),
        ("e.csv", "c,a,t\n1,x,01/02/2024\n", TIMED, "line 2: .*--date-order"),
        ("e.csv", "c,a,t\n1,x,13/01/10\n", TIMED, "--date-order"),
        ("e.csv", "c,a,t\n1,x,13/01/2024\n1,y,01/13/2024\n", TIMED, "mixes"),
        ("e.csv", "c,a,t\n1,x,2024-01-01T00:00Z\n1,y,2024-01-02\n", TIMED, "line 3: .*time zone"),
        ("e.csv", "c,a,t\n1,x,1\n1,y,soon\n", TIMED, "line 3: .*not a date"),
        (
            "e.csv",
            "graph,source,target,source_label\n1,a,b,X\n1,a,c,Y\n",
            {"layout": "edges"},
            "line 3: .*another label",
        ),
        ("b.csv", "# exported today\na,b\n", {"layout": "baskets"}, "line 1: .*comment.*--title-lines"),
        ("b.dat", "a,b\nc,d\n", {}, "--delimiter"),
        ("b.dat", "\n \n", {}, "no records"),
        ("b.dat.gz", "a b\n", {}, "unpacked"),
        ("b.doc", "a b\n", {}, "extension"),
        ("g.gspan", "v 0 A\n", {}, "line 1: a graph must start"),
        ("g.gspan", "t # 0\nv 0 A\nv 0 B\n", {}, "line 3: .*already in use"),
        ("g.gspan", "t # 0\nv 0 A\nt # 1\nv 1 A\n\ne 1 0 x\n", {}, "line 6: the edge names"),
        ("g.graphml", "<graphml>\n<graph>\n</graphml>", {}, "line 3: the XML is malformed"),
        ("g.jsonl", '{"nodes": [], "edges": []}\n{"nodes": 3}\n', {}, "line 2: a graph needs"),
        ("m.smi", "CCO\nC1CC\n", {}, "line 2: 'C1CC' is not a valid SMILES"),
        ("t.xlsx", "a,b\n", {"layout": "table"}, "not a readable workbook"),
        ("t.parquet", "a,b\n", {"layout": "table"}, "not a readable Parquet"),
    ],
)
def test_bad_files_name_the_cause(write, name, content, options, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        comine.read(write(name, content), **options)


def test_bad_records_can_be_skipped_and_are_counted(write, caplog):
    data = comine.read(write("g.gspan", "t # a\nv 0\nt # b\nv 0 A\nt # c\nx\n"), skip_bad_records=True)
    assert (list(data.ids), "Skipped 2 bad records. The first" in caplog.text, "line 2" in caplog.text) == (
        ["b"],
        True,
        True,
    )


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("t.csv", "id,item\n1,\n2,\n", LONG, "no row has a value in 'item'"),
        ("t.csv", "id,item\n1,\n2,\n", LONG | {"layout": "events"}, "no row has a value in 'item'"),
        ("t.csv", "id,item\n,a\n,b\n", LONG, "column 'id'.*no cell of this column fits"),
        ("t.csv", "id,tea\nT1,1\nT2,0\n", {"layout": "onehot"}, "column 'id'.*--id-column"),
        ("e.csv", "c,a,t\n1,x,soon\n1,y,late\n", TIMED, "column 't'.*no cell of this column fits"),
        ("m.csv", "s\nethanol\nwater\n", {"smiles_column": "s"}, "column 's'.*no cell of this column fits"),
        ("m.smi", "ethanol CCO\nwater O\n", {}, "line 1: 'ethanol'"),
        ("g.gspan", "t # 0\nv A\nt # 1\nv B\n", {}, "line 2: a vertex needs"),
        ("t.csv", "a,b\n1,x,y\n2,x,z\n", {"layout": "table"}, "line 2: the row has 3 cells"),
    ],
)
@pytest.mark.parametrize("skip", [False, True])
def test_where_everything_fails_skipping_is_neither_advised_nor_a_way_out(read, name, content, options, message, skip):
    with pytest.raises(InputError, match=message) as refusal:
        read(name, content, **options, skip_bad_records=skip)
    assert "--skip-bad-records" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "content", "options", "remark"),
    [
        ("b.csv", '"tea,jam"\n"tea"\n', {"layout": "baskets"}, "--item-separator ','"),
        ("t.csv", "id,item\n1,tea\n2,jam\n", LONG, "no record has more than one item"),
        ("t.csv", "id,item\n1,tea\n1,jam\n", LONG, "one record"),
        ("t.csv", "a,b\nx,\ny,\n", {"columns": "a,b"}, "column 'b' is empty"),
        ("t.csv", "n,tea\n1,1\n2,0\n3,1\n", {"layout": "onehot"}, "column 'n' .*--id-column"),
        ("t.csv", "smokes,tea\n1,1\n2,0\n2,1\n", {"layout": "onehot"}, "every record has the item 'smokes'"),
        ("t.csv", "n,a,b\n1,x,y\n2,x,\n3,y,\n", {"layout": "wide"}, "column 'n' .*--id-column"),
        ("b.csv", "item 1,item 2\nx,y\nx\ny\n", {"layout": "baskets"}, "--layout wide"),
        ("t.csv", "Details,Values\nkind,ward\nx,3\ny,4\n", {"layout": "table"}, "names or units"),
        ("b.dat", "1 0 1\n0 0 1\n", {}, "--layout onehot"),
        ("e.csv", "c,a,t\n1,x,1\n2,y,2\n", TIMED, "no graph has an edge"),
        ("g.gspan", "t # 0\nv 0 Cl\nv 1 CL\ne 0 1\n", {}, "keep their case"),
    ],
)
def test_a_reading_that_is_unlikely_to_be_meant_gets_a_remark(read, caplog, name, content, options, remark):
    read(name, content, **options)
    assert re.search(remark, caplog.text)


@pytest.mark.parametrize("layout", TABLES)
def test_a_clean_table_gets_no_remark(write, layout):
    text, options, _ = TABLES[layout]
    assert load(write("t.csv", text), ReadOptions(**options))[1] == Notes()
