import gzip
import json
import sys
from datetime import datetime, timedelta
from random import Random

import networkx as nx
import numpy as np
import openpyxl
import oracles
import pandas as pd
import pytest
from graph_oracle import Classes, collections, gspan
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem
from scipy import sparse

import comine
from comine.errors import InputError


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def write(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return write


def itemsets(data, **options):
    found = comine.mine(data, min_count=1, **options)
    return oracles.answer_of(found)[0], found.records


def of_baskets(rows):
    return dict(oracles.itemset_counts(rows)), len(rows)


def check_graphs(data, collection, directed):
    classes, found = Classes(directed), comine.mine(data, min_count=1, directed=directed, max_size=4)
    assert (classes.answer_of(found), found.records) == (
        classes.answer(collection, min_count=1, max_size=4),
        len(collection),
    )


BASKETS = [["bread", "crème"], ["bread"], ["tea", "007", "bread"], ["tea", "007"]]
TABLES = {
    "baskets": ("bread,crème\nbread\ntea,007,bread\ntea,007\n", {"layout": "baskets"}, BASKETS),
    "long": (
        "id,item,price\n1,bread,2\n3,tea,1\n1,crème,2\n2,bread,2\n3,007,1\n3,bread,1\n4,tea,1\n4,007,1\n4,tea,1\n",
        {"id_column": "id", "item_column": "item"},
        BASKETS,
    ),
    "onehot": ("bread,crème,tea,007\n1,true,0,0\n1,0,,0\n1,0,1,1\nfalse,0,1,1\n", {"layout": "onehot"}, BASKETS),
    "table": (
        "kind,day\ntheft,2024-01-13\n,2024-02-01\ntheft,\nna,2024-01-13\n",
        {"layout": "table"},
        [["kind=theft", "day=2024-01-13"], ["day=2024-02-01"], ["kind=theft"], ["kind=na", "day=2024-01-13"]],
    ),
}
HABITS = {
    "clean": str,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "blank rows": lambda text: "\n" + text.replace("\n", "\n \n"),
}
TABLE_HABITS = HABITS | {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", " , "),
    "quotes": lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines()),
    "padding": lambda text: text.replace("\n", ",,\n") + ",,,,\n",
    "Excel's hint": lambda text: "sep=|\n" + text.replace(",", "|"),
    "upper-case header": lambda text: text.partition("\n")[0].upper() + "\n" + text.partition("\n")[2],
    "day-first": lambda text: text.replace("2024-01-13", "13/01/2024").replace("2024-02-01", "01/02/2024"),
    "month-first": lambda text: text.replace("2024-01-13", "1/13/2024").replace("2024-02-01", "2/1/2024"),
    "month names": lambda text: text.replace("2024-01-13", "13 Jan 2024").replace("2024-02-01", "February 1st 2024"),
}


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


FLOW = [
    (["open", "check", "close"], [(0, 1, ""), (1, 1, ""), (1, 2, "")]),
    (["open", "check"], [(1, 0, "")]),
    (["open"], []),
]
EVENTS = """case,activity,time
A,close,2024-02-01 09:30
B,check,2024-01-13 09:00
A,open,2024-01-13 08:00
A,check,2024-01-13 15:00
B,open,2024-01-13 09:00
A,check,2024-02-01 09:00
C,open,2024-01-13 10:00
"""
EDGES = "graph,source,target,source_label\nA,1,check,open\nA,check,check,\nB,check,open,\nA,check,close,\nC,open,,\n"


@pytest.mark.parametrize("habit", [*TABLE_HABITS, "title"])
def test_graph_tables_as_people_save_them(write, habit):
    save = (TABLE_HABITS | {"title": "Log, March\n\n".__add__})[habit]
    check_graphs(
        comine.read(write("e.csv", save(EVENTS)), id_column="case", item_column="activity", time_column="time"),
        FLOW,
        True,
    )
    check_graphs(comine.read(write("e.csv", save(EDGES)), layout="edges"), FLOW, True)


def as_networkx(vertices, edges):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from((f"n{number}", {"label": label}) for number, label in enumerate(vertices))
    graph.add_edges_from((f"n{u}", f"n{v}", {"label": label}) for u, v, label in edges)
    return graph


def graphml(collection):
    bodies = [
        "".join(f'<node id="n{v}"><data key="d0">{label}</data></node>\n' for v, label in enumerate(vertices))
        + "".join(f'<edge source="n{u}" target="n{v}"><data key="d1">{label}</data></edge>\n' for u, v, label in edges)
        for vertices, edges in collection
    ]
    keys = '<key id="d0" for="node" attr.name="label"/>\n<key id="d1" for="edge" attr.name="label"/>\n'
    return (
        f"<graphml>\n{keys}"
        + "".join(f'<graph edgedefault="directed">\n{body}</graph>\n' for body in bodies)
        + "</graphml>\n"
    )


def node_link(collection):
    return "".join(json.dumps(nx.node_link_data(as_networkx(*graph), edges="edges")) + "\n" for graph in collection)


GRAPH_FORMATS = {"g.gspan": gspan, "g.graphml": graphml, "g.jsonl": node_link}


@given(collections, st.sampled_from(list(GRAPH_FORMATS)), st.sampled_from(list(HABITS)), st.booleans())
def test_graph_files(write, collection, name, habit, zipped):
    collection = [([f"{label} é" for label in vertices], edges) for vertices, edges in collection]
    text = HABITS[habit](GRAPH_FORMATS[name](collection)).encode()
    check_graphs(
        comine.read(write(f"{name}.gz", gzip.compress(text)) if zipped else write(name, text)), collection, True
    )


def test_graphml_as_networkx_writes_it(write):
    nx.write_graphml(graph := nx.DiGraph([("a", "b", {"kind": 7})]), path := write("n.graphml", ""))
    check_graphs(comine.read(path, edge_label="kind"), [(["a", "b"], [(0, 1, "7")])], True)
    nx.set_node_attributes(graph, "C", "element")
    nx.write_graphml(graph, path)
    with pytest.raises(InputError, match="--vertex-label from: element, id"):
        comine.read(path)


def test_a_tu_folder(tmp_path):
    parts = {
        "A": "1, 3\n3, 1\n2,4\n",
        "graph_indicator": "1\n2\n1\n2\n3\n",
        "node_labels": "7\n7\n8\n7\n7\n",
        "edge_labels": "0\n0\n1\n",
    }
    for role, text in parts.items():
        (tmp_path / f"X_{role}.txt").write_text(text)
    check_graphs(comine.read(tmp_path), [(["7", "8"], [(0, 1, "0")]), (["7", "7"], [(0, 1, "1")]), (["7"], [])], False)


def xes(events):
    traces = {}
    for case, activity, time in (line.split(",") for line in events.splitlines()[1:]):
        name = f'<string key="concept:name" value="{activity}"/>'
        event = f'<event>{name}<date key="time:timestamp" value="{time}Z"/></event>\n'
        traces[case] = traces.get(case, "") + event
    return "<log>\n" + "".join(f"<trace>\n{each}</trace>\n" for each in traces.values()) + "</log>\n"


@pytest.mark.parametrize("habit", HABITS)
def test_xes_dat_and_molecules_as_people_save_them(write, habit):
    save = HABITS[habit]
    check_graphs(comine.read(write("l.xes", save(xes(EVENTS)))), FLOW, True)
    assert itemsets(comine.read(write("b.dat", save("".join(" ".join(row) + "\n" for row in BASKETS))))) == of_baskets(
        BASKETS
    )
    ring = [(index, (index + 1) % 6, ":") for index in range(6)]
    molecules = [(["C"] * 5 + ["N"], ring), (["C", "C", "O", "O", "Na"], [(0, 1, "-"), (1, 2, "="), (1, 3, "-")])]
    smiles = ["C1=CC=CC=N1", "[2H]CC(=O)[O-].[Na+]"]
    check_graphs(comine.read(write("m.smi", save("SMILES name\n" + " x\n".join(smiles)))), molecules, False)
    check_graphs(
        comine.read(write("m.csv", save("n,Smiles\n1," + "\n2,".join(smiles))), smiles_column="smiles"),
        molecules,
        False,
    )
    if habit != "blank rows":  # a molfile's lines have fixed places
        blocks = "".join(Chem.MolToMolBlock(Chem.MolFromSmiles(each)) + "$$$$\n" for each in smiles)
        check_graphs(comine.read(write("m.sdf", save(blocks))), molecules, False)


def test_spmf_separators_are_no_items(write):
    text = "@CONVERTED_FROM_TEXT\n@ITEM=1=a\n1 -1 2 -1 -2\n2 -1 -2\n"
    assert itemsets(comine.read(write("b.txt", text))) == of_baskets([["1", "2"], ["2"]])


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


def test_merged_cells_stand_for_each_row(write):
    book = openpyxl.Workbook()
    for row in (["Sales"], ["id", "item"], [1, "a"], [None, "b"], [2, "a"]):
        book.active.append(row)
    for cells in ("A1:B1", "A3:A4"):
        book.active.merge_cells(cells)
    book.save(path := write("m.xlsx", ""))
    assert itemsets(comine.read(path, id_column="id", item_column="item")) == of_baskets([["a", "b"], ["a"]])


def test_matrices_and_one_hot_frames():
    names = ["bread", "crème", "tea", "007"]
    frame = pd.DataFrame([[name in row for name in names] for row in BASKETS], columns=names)
    with_stored_zero = sparse.csr_array(np.ones((4, 4)))
    with_stored_zero.data[:] = frame.to_numpy().ravel()
    assert (
        itemsets(frame)
        == itemsets(frame.astype("Sparse[bool]"))
        == itemsets(frame.astype(int), layout="onehot")
        == of_baskets(BASKETS)
    )
    assert itemsets(with_stored_zero, names=names) == itemsets(frame.to_numpy(), names=names) == of_baskets(BASKETS)
    with pytest.raises(InputError, match="layout"):
        comine.mine(frame.astype(int), min_count=1)
    with pytest.raises(InputError, match="record 0: a basket is a list"):
        comine.mine(["bread milk"], min_count=1)


def test_names_missing_delimiter_and_encoding(write):
    path = write("t.csv", "crème;a,b\nN/A;c,d\n".encode("utf-16"))
    data = comine.read(path, layout="table", names="x,y", missing="n/a", delimiter=";", encoding="utf-16")
    assert itemsets(data) == of_baskets([["x=crème", "y=a,b"], ["y=c,d"]])


@given(
    st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%d.%m.%Y %H:%M", "%d-%b-%y %I:%M %p", "%a, %d %B %Y %H:%M:00", "%Y/%m/%d %H:%M"]),
)
def test_dates_are_read_as_strftime_writes_them(write, moment, spelling):
    moment = moment.replace(second=0, microsecond=0)
    times = [
        (moment - timedelta(seconds=1)).isoformat(),
        moment.strftime(spelling),
        (moment + timedelta(seconds=1)).isoformat(),
    ]
    text = "c;a;t\n" + "".join(f"1;{'xyz'[index]};{times[index]}\n" for index in (2, 1, 0))
    data = comine.read(write("e.csv", text), id_column="c", item_column="a", time_column="t", date_order="day-first")
    check_graphs(data, [(["x", "y", "z"], [(0, 1, ""), (1, 2, "")])], True)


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


TIMED = {"id_column": "c", "item_column": "a", "time_column": "t"}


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
        ("t.csv", "a,b\n1,2\n", {"layout": "onehot"}, "line 2: column 'b': '2' is not 0, 1"),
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


def test_a_missing_extra_gives_the_install_line(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit.rdBase", None)
    with pytest.raises(InputError, match=r'pip install "\.\[molecules\]"'):
        comine.read(write("m.smi", "CCO\n"))


SAMPLES = {
    **{f"{layout}.csv": (text, options) for layout, (text, options, _) in TABLES.items()},
    **{name: (spell(FLOW), {}) for name, spell in GRAPH_FORMATS.items()},
    "events.csv": (EVENTS, {"id_column": "case", "item_column": "activity", "time_column": "time"}),
    "edges.csv": (EDGES, {"layout": "edges"}),
    "l.xes": (xes(EVENTS), {}),
    "b.dat": ("1 2 -1 -2\n@ITEM=3\n4 -2\n", {}),
}
SPLICES = [
    b"",
    b"\n",
    b",",
    b'"',
    b"\xff",
    b"\0",
    b" ",
    b"-1",
    b"9" * 30,
    b"<",
    b"{",
    b"[]",
    b"null",
    b"\\ud800",
    b"t ",
    b"\xc2\xa0",
]


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files_give_only_clean_errors(write, name):
    random, (text, options), outcomes = Random(name), SAMPLES[name], set()
    for _ in range(250):
        content = text.encode()
        for _ in range(random.randint(1, 3)):
            start = random.randrange(len(content) + 1)
            content = content[:start] + random.choice(SPLICES) + content[start + random.choice([0, 1, 3, 12, 500]) :]
        try:
            list(
                comine.mine(
                    comine.read(write(name, content), **options, skip_bad_records=random.random() < 0.5),
                    min_count=1,
                    max_size=2,
                ).patterns
            )
            outcomes.add("read")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
