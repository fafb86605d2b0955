"""Adding or removing one record changes no other record, in any reading that a release accepts.

Each case is a way to save records, with ordinary records and odd ones. The odd ones are chosen to steer a reader.
"""

import io
import json
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from itertools import product
from typing import NamedTuple

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem
from scipy import sparse

import comine
from comine.errors import InputError
from comine.readers.objects import read_object
from comine.readers.options import ReadOptions
from comine.readers.source import Source


class Case(NamedTuple):
    save: Callable  # from a folder and records to a path or a Python object
    options: dict
    ordinary: list
    odd: list


def text(name, head="", tail=""):
    """`{id}` in a record stands for an id of its own."""

    def save(folder, records):
        body = "".join(record.replace("{id}", f"r{number}") + "\n" for number, record in records)
        (folder / name).write_text(head + body + tail)
        return folder / name

    return save


def two_files(name, head=""):
    def save(folder, records):
        (folder / "parts").mkdir(exist_ok=True)
        for part in range(2):
            text(f"{part}-{name}", head)(folder / "parts", [each for each in records if each[0] % 2 == part])
        return folder / "parts"

    return save


def python(make):
    return lambda _, records: make([record for _, record in records])


def frame(rows):
    return pd.DataFrame(rows, columns=["a", "b"], dtype=object)


def workbook(folder, records):
    book = openpyxl.Workbook()
    for row in [("a", "b"), *(record for _, record in records)]:
        book.active.append(row)
    book.save(folder / "t.xlsx")
    return folder / "t.xlsx"


def parquet(folder, records):
    pd.DataFrame([record for _, record in records], columns=["a", "b"]).to_parquet(folder / "t.parquet")
    return folder / "t.parquet"


def tu_folder(folder, records):
    """Each record is a path, given by its vertices' labels."""
    parts = {role: io.StringIO() for role in ("A", "graph_indicator", "node_labels")}
    vertex = 0
    for number, labels in records:
        for place, label in enumerate(labels):
            vertex += 1
            print(number, file=parts["graph_indicator"])
            print(label, file=parts["node_labels"])
            if place:
                print(f"{vertex - 1}, {vertex}", file=parts["A"])
    for role, lines in parts.items():
        (folder / f"X_{role}.txt").write_text(lines.getvalue())
    return folder


def network(kind=nx.Graph, **attributes):
    graph = kind([(0, 1)])
    for name, value in attributes.items():
        nx.set_node_attributes(graph, value, name)
    return graph


def node_link(*arguments, **attributes):
    return json.dumps(nx.node_link_data(network(*arguments, **attributes), edges="edges"))


def graphml(direction="undirected", key="label", target=1):
    nodes = f'<node id="0"><data key="{key}">A</data></node><node id="1"/>'
    return f'<graph edgedefault="{direction}">{nodes}<edge source="0" target="{target}"/></graph>'


def trace(*events, name="{id}"):
    """An event is an activity, and perhaps a time and a transition."""
    keys = ("concept:name", "time:timestamp", "lifecycle:transition")
    bodies = (
        "".join(f'<string key="{key}" value="{value}"/>' for key, value in zip(keys, event, strict=False))
        for event in events
    )
    return f'<trace><string key="concept:name" value="{name}"/><event>{"</event><event>".join(bodies)}</event></trace>'


def molfile(smiles):
    return Chem.MolToMolBlock(Chem.MolFromSmiles(smiles))


def steps(first, second):
    return f"{{id}},open,{first}\n{{id}},close,{second}"


ROWS = ["flu,east", "cold,01/02/2024", "flu,", "3.0,x;y", 'cut,5"']
ODD_ROWS = [
    *["hiv,z,", "hiv,z,w,v,u", "hiv", "a,b", "A,B", "a;b", "p;q;r", "p\tq", "p|q", "sep=;", "Total,9", "\nhiv,z\n"],
    *['hiv,"open', '"open,z', 'hiv,"two\nlines"', "3,13/01/2024", "2.5,01/13/2024", "#hiv,z"],
]
BASKETS = ["tea,jam", "tea", "tea;jam", '5"', "3.0"]
ODD_BASKETS = ["p;q;r", "p\tq", "p|q", '"open', "Report\n", "\nrare", "Total,9", "3", "0,1,1"]
WORDS = ["1 2", "1", "2 -1 3 -2", "1 2:9:4 5", "#tag 1", "v 0 1"]
ODD_WORDS = ["tea jam", "p,q", "1\t2 x", "Report\n", "\nrare", "3:5:5", "1 2 3:6:1 2 3", "<0> 1", "t # 0", "e 0 1"]
CELLS = [("flu", 1), ("cold", 1.0), (None, "01/02/2024")]
ODD_CELLS = [("hiv", True), ("Total", 2), ("a", "b"), (None, 2.5), ("x", "13/01/2024"), ("x", "#N/A")]
NOON = datetime(2024, 1, 1, 12, tzinfo=UTC)
VALUES = [[1], [1.0, "a"], [True], [0], [Decimal("1.0")], [NOON], [(1,)]]
ODD_VALUES = [
    [False],
    [np.True_],
    [Decimal("1.00")],
    [NOON.astimezone(timezone(timedelta(hours=1)))],
    [(True,)],
    [None],
]
TIMES = [steps("2024-01-01 10:00", "2024-01-01 11:00"), steps("01/02/2024", "02/01/2024"), steps("2024-01-02", "")]
ODD_TIMES = [steps(1, 2), steps("2024-01-01T10:00Z", "2024-01-01T11:00Z"), steps("13/01/2024", "x"), steps("9:00", "")]
TABLE, LONG = {"layout": "table"}, {"id_column": "id", "item_column": "a"}
EARLY, LATE = "2024-01-01T10:00Z", "2024-01-01T11:00Z"

CASES = {
    "table": Case(text("t.csv", "a,b\n"), TABLE, ROWS, ODD_ROWS),
    "table, dates stated": Case(text("t.csv", "a,b\n"), TABLE | {"date_order": "day-first"}, ROWS, ODD_ROWS),
    "table, one column": Case(text("t.csv", "a\n"), TABLE, ["flu", "p;q", "p,q"], ODD_ROWS),
    "table, trailing commas": Case(text("t.csv", "a,b\n"), TABLE, ["flu,east,", "cold,west,"], ODD_ROWS),
    "table, semicolons": Case(text("t.csv", "a;b\n"), TABLE, ["flu;1,5", "cold;x"], ODD_ROWS),
    "table, title": Case(text("t.csv", "Report\n\na,b\n"), {"columns": "a,b"}, ROWS, ODD_ROWS),
    "table, named column": Case(text("t.csv", "a\n"), {"columns": "a"}, ["flu", "p;q", "p,q"], ODD_ROWS),
    "table, no header": Case(text("t.csv"), TABLE | {"names": "a,b"}, ROWS, ODD_ROWS),
    "table, tabs": Case(text("t.tsv", "a\tb\n"), TABLE, ["flu\tx", 'cut\t5"'], ['hiv\t"open', *ODD_ROWS]),
    "table, folder": Case(two_files("t.csv", "a,b\n"), TABLE, ROWS, ODD_ROWS),
    "baskets": Case(text("b.csv"), {"layout": "baskets"}, BASKETS, ODD_BASKETS),
    "wide": Case(text("t.csv", "a,b\n"), {"layout": "wide"}, ROWS, ODD_ROWS),
    "lists in cells": Case(text("t.csv", "a,b\n"), TABLE | {"item_separator": ";"}, ROWS, ODD_ROWS),
    "numbers by value": Case(text("t.csv", "a,b\n"), TABLE | {"numbers": "by-value"}, ROWS, ODD_ROWS),
    "one-hot": Case(text("t.csv", "a,b\n"), {"layout": "onehot"}, ["1,0", "0,true"], ["2,1", "yes,", *ODD_ROWS]),
    "long": Case(text("t.csv", "id,a\n"), LONG, ["{id},tea\n{id},jam", '{id},5"'], ["{id},3.0", *ODD_ROWS]),
    "long, folder": Case(two_files("t.csv", "id,a\n"), LONG, ["{id},tea\n{id},jam"], ["{id},3.0", *ODD_ROWS]),
    "events": Case(text("e.csv", "id,a,t\n"), LONG | {"time_column": "t"}, TIMES, ODD_TIMES),
    "edges": Case(
        text("e.csv", "graph,source,target,source_label\n"),
        {"layout": "edges"},
        ["{id},u,v,", "{id},u,v,X"],
        ["{id},u,v,Y", "{id},u,,", "{id},u,v,X\n{id},u,w,Y", ",u,v,"],
    ),
    "molecules": Case(text("m.csv", "s\n"), {"smiles_column": "s"}, ["CCO", "C=O"], ["C1C", "C;C", "C,C", "s"]),
    "workbook": Case(workbook, TABLE, CELLS, ODD_CELLS),
    "parquet": Case(parquet, TABLE, [("flu", 1), (None, 2)], [("x", 2.5), ("Total", None), ("13/01/2024", 1)]),
    "words": Case(text("b.dat"), {}, WORDS, ODD_WORDS),
    "words, named": Case(text("b.dat", "@ITEM=1=tea\n"), {}, WORDS, ODD_WORDS),
    "words, folder": Case(two_files("b.dat"), {}, WORDS, ODD_WORDS),
    "gspan": Case(
        text("g.gspan"),
        {},
        ["t # {id}\nv 0 A\nv 1 B\ne 0 1 x", "t # {id}\nv 0 A\ne 0 7 x"],
        ["t # -1", "t # 0\nv 7 C", "t\nv 0", "t # {id}\nx", "t # 0\nv 0 1.0"],
    ),
    "graphml": Case(
        text("g.graphml", "<graphml>", "</graphml>"),
        {},
        [graphml(), graphml(key="other")],
        [graphml("directed"), graphml(target=2), graphml("directed", target=2), "<graph/>"],
    ),
    "node-link": Case(
        text("g.jsonl"),
        {},
        [node_link(), node_link(label=1)],
        [node_link(nx.DiGraph), node_link(label=True), node_link(other=1), "{", "[]"],
    ),
    "xes": Case(
        text("l.xes", "<log>", "</log>"),
        {},
        [trace(("a", LATE), ("b", EARLY), name="x"), trace(("a", EARLY, "start"), ("b", LATE, "start")), trace(["a"])],
        [trace(("c", EARLY, "complete")), trace(("c", "2024-01-01")), trace(["c"], name="x#3"), trace(["c"], name="x")],
    ),
    "tu": Case(tu_folder, {}, [["1", "2"], ["1"]], [["1.0", "x"], ["1, 2", "3, 4"], ["1", "1", "1"]]),
    "smi": Case(text("m.smi"), {}, ["CCO a", "C=O"], ["C1C", "smiles name", "#C", "C,C"]),
    "sdf": Case(text("m.sdf"), {}, [molfile("CCO") + "$$$$"], [molfile("CN") + "$$$$", molfile("CN"), "x\n$$$$"]),
    "lists": Case(python(list), {}, VALUES, [*ODD_VALUES, network(), "tea"]),
    "frame": Case(python(frame), TABLE, CELLS, ODD_CELLS),
    "frame of baskets": Case(python(frame), {"layout": "baskets"}, CELLS, ODD_CELLS),
    "array": Case(python(np.array), {}, [[3, 1], [0, 1]], [[2, 1], [0, 0], [0.5, 1]]),
    "sparse": Case(python(sparse.csr_array), {}, [[0, 1], [1, 1]], [[2, 0], [0, 0], [0.5, 1]]),
    "networkx": Case(
        python(list),
        {},
        [network(), network(label=1)],
        [network(nx.DiGraph), network(label=True), network(other=1), ["tea"]],
    ),
}


def contents(data):
    """Each record, in a form that does not depend on how labels are numbered."""
    if hasattr(data, "rows"):
        rows = data.rows.split([data.labels[value] for value in data.rows.values])
        return Counter(frozenset(filter(None, row)) for row in rows)
    vertices = data.vertices.split([data.labels[value] for value in data.vertices.values])
    edges = [row.reshape(-1, 3).tolist() for row in data.edges.split(data.edges.values)]
    return Counter(
        (*sorted(labels), *sorted((labels[u], labels[v], data.labels[label]) for u, v, label in own))
        for labels, own in zip(vertices, edges, strict=True)
    )


def releasable(case, folder, records, skip):
    """The schema and the records, or None if no release would be made of them."""
    data, options = case.save(folder, records), case.options | {"skip_bad_records": skip}
    source = Source(folder, ReadOptions(**options))
    try:
        read = comine.read(data, **options) if isinstance(data, type(folder)) else read_object(source, data)
    except InputError:
        return None
    return None if read.unstated or source.notes.unstated else (read.schema, contents(read))


def check_neighbours(case, folder, records, added, place, skip):
    numbered = list(enumerate(records))
    more = [*numbered[:place], (len(records), added), *numbered[place:]]
    without, within = releasable(case, folder, numbered, skip), releasable(case, folder, more, skip)
    if without and within:
        assert without[0] == within[0]
        assert not without[1] - within[1]
        assert (within[1] - without[1]).total() <= 1
    return bool(without and within)


@pytest.mark.parametrize("name", CASES)
def test_each_odd_record_placed_first_or_last(tmp_path, name):
    case = CASES[name]
    records = case.ordinary[:1] * 4
    outcomes = product([*case.ordinary, *case.odd], (0, len(records)), (False, True))
    assert sum(check_neighbours(case, tmp_path, records, *each) for each in outcomes) >= 4


@pytest.mark.parametrize("name", CASES)
@given(data=st.data(), skip=st.booleans())
@settings(max_examples=25)
def test_any_record_among_any_others(tmp_path, name, data, skip):
    case = CASES[name]
    record = st.sampled_from(case.ordinary) | st.sampled_from(case.ordinary) | st.sampled_from(case.odd)
    records = data.draw(st.lists(record, min_size=1, max_size=6))
    added = data.draw(st.sampled_from([*case.odd, *case.ordinary]))
    check_neighbours(case, tmp_path, records, added, data.draw(st.integers(0, len(records))), skip)


@pytest.mark.parametrize(
    ("content", "options", "option", "stated"),
    [
        ("tea;jam\ntea\n", {"layout": "baskets"}, "--delimiter ';'", {"delimiter": ";"}),
        ("1\t2\n3\t4\n", TABLE | {"names": "a,b"}, "--delimiter tab", {"delimiter": "tab"}),
        ("Report\n\na,b\n1,2\n", TABLE, "--title-lines 2", {"title_lines": 2}),
        ("x,y\na,b\n1,2\n", {"columns": "a"}, "--title-lines 1", {"title_lines": 1}),
        ("a,b\n1,2\nTotal,2\n", TABLE | {"skip_bad_records": True}, "--footer-lines 1", {"footer_lines": 1}),
        ('a,b\n1,"two\nlines"\n', TABLE, "--quoting multiline", {"quoting": "multiline"}),
        ("a\n13/01/2024\n", TABLE, "--date-order day-first", {"date_order": "day-first"}),
    ],
)
def test_a_release_needs_the_option_that_states_what_the_records_settled(tmp_path, content, options, option, stated):
    (path := tmp_path / "t.csv").write_text(content)
    guessed, told = comine.read(path, **options), comine.read(path, **options, **stated)
    assert (list(guessed.unstated), list(told.unstated)) == ([option], [])
    assert contents(guessed) == contents(told)
    with pytest.raises(InputError, match=option):
        comine.mine(guessed, min_count=1, epsilon=1)


@pytest.mark.parametrize(
    "content", ["diagnosis\nhiv,z\nflu,a\ncold,b\n", "a,b\nhiv,z,1\nflu,a,2\n", "flu,z\nflu,a\ncold,z\n"]
)
@pytest.mark.parametrize("skip", [False, True])
def test_a_record_never_names_the_columns(tmp_path, content, skip):
    (path := tmp_path / "t.csv").write_text(content)
    with pytest.raises(InputError):
        comine.read(path, layout="table", skip_bad_records=skip)


@pytest.mark.parametrize("content", ["diagnosis\n\nhiv,z\nflu,a\n", "hiv,1961-04-02\nflu,1980-01-01\n"])
def test_names_that_could_be_a_record_are_offered_to_no_study(tmp_path, content):
    (path := tmp_path / "t.csv").write_text(content)
    _, notes = comine.api.load(path, ReadOptions(layout="table"))
    with pytest.raises(InputError, match=r"t\.csv, line 1: .*--title-lines"):
        notes.check_shareable()
