"""--class-column gives each record a class, which is no item."""

import json
from contextlib import nullcontext
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from rdkit import Chem
from reader_samples import LONG, TIMED, baskets_of

import comine
from comine.errors import InputError
from comine.readers import shards
from comine.readers.objects import read_object
from comine.readers.options import ReadOptions
from comine.readers.source import Source

CLASSES = ["ill", "", "well"]


def classes_of(data):
    return [data.class_names[each].lower() for each in data.classes]


def rows(header, row):
    return header + "\n" + "".join(row.format(id=number, outcome=each) + "\n" for number, each in enumerate(CLASSES))


def network(outcome):
    graph = nx.path_graph(2)
    graph.graph |= {"outcome": outcome} if outcome else {}
    return graph


def sdf(values):
    molfile = Chem.MolToMolBlock(Chem.MolFromSmiles("CO"))
    return "".join(f"{molfile}> <note>\n> <outcome>\n\n>  <Outcome>  (1)\n{value}\n\n$$$$\n" for value in values)


EVENT = '<event><string key="concept:name" value="a"/></event>'
FILES = {
    "table.csv": (rows("a,outcome", "x,{outcome}"), {"layout": "table"}),
    "wide.csv": (rows("a,outcome", "x,{outcome}"), {"layout": "wide"}),
    "onehot.csv": (rows("a,outcome", "1,{outcome}"), {"layout": "onehot"}),
    "long.csv": (rows("id,item,outcome", "{id},x,{outcome}") + "0,x,ILL\n", LONG),
    "edges.csv": (rows("graph,source,target,outcome", "{id},u,v,{outcome}"), {"layout": "edges"}),
    "events.csv": (rows("c,a,t,outcome", "{id},x,1,{outcome}"), TIMED),
    "molecules.csv": (rows("s,outcome", "C1C,lost\nCO,{outcome}"), {"smiles_column": "s", "skip_bad_records": True}),
    "l.xes": (rows("<log>", '<trace><string key="outcome" value="{outcome}"/>' + EVENT + "</trace>") + "</log>", {}),
    "m.sdf": ("broken\n$$$$\n" + sdf(CLASSES), {"skip_bad_records": True}),
    "g.jsonl": ("".join(json.dumps(nx.node_link_data(network(each), edges="edges")) + "\n" for each in CLASSES), {}),
    "g.graphml": (rows("<graphml>", '<graph><data key="outcome">{outcome}</data></graph>') + "</graphml>", {}),
}


@pytest.mark.parametrize("name", FILES)
def test_files_folders_and_shards(tmp_path, name):
    content, options = FILES[name]
    options = options | {"class_column": "outcome", "ids": "per-file"}
    for prefix in "ab":
        (tmp_path / f"{prefix}-{name}").write_text(content)
    data = comine.read(tmp_path / f"a-{name}", **options)
    assert classes_of(data) == CLASSES
    assert not any("outcome" in label or "ill" in label for label in [*data.labels, *data.schema.columns])
    assert classes_of(comine.read(tmp_path, **options)) == CLASSES * 2
    files, reading = shards.list_files(tmp_path), ReadOptions(**options | {"ids": "across-files"})
    parts = shards.plan(files, reading, lambda step, *arguments: step(*arguments), nullcontext)
    assert {each for part in parts if part.records for each in classes_of(part.records)} == set(CLASSES)
    with pytest.raises(InputError, match="'verdict'"):
        comine.read(tmp_path / f"a-{name}", **options | {"class_column": "verdict"})


def test_python_objects():
    def read(data, **options):
        return read_object(Source(Path("data"), ReadOptions(class_column="outcome", **options)), data)

    assert classes_of(read(list(map(network, CLASSES)))) == CLASSES
    table = read(pd.DataFrame({"a": list("xyz"), "outcome": ["ill", None, "well"]}), layout="table")
    assert (classes_of(table), baskets_of(table)) == (CLASSES, [["a=x"], ["a=y"], ["a=z"]])
    booleans = read(pd.DataFrame({"a": [True, False], "outcome": [False, True]}))
    assert (classes_of(booleans), baskets_of(booleans)) == (["false", "true"], [["a"], []])


def test_a_tu_folder(tmp_path):
    for role, text in {"A": "1, 2\n", "graph_indicator": "2\n2\n1\n", "graph_labels": "-1\n1\n"}.items():
        (tmp_path / f"X_{role}.txt").write_text(text)
    data = comine.read(tmp_path, class_column="graph_labels")
    assert dict(zip(data.ids, classes_of(data), strict=True)) == {"1": "-1", "2": "1"}


@pytest.mark.parametrize(
    ("name", "content", "options"), [("m.sdf", sdf([1, 7]), {}), ("t.csv", "a,outcome\nx,1\nx,7\n", {"columns": "a"})]
)
def test_a_recipe_may_make_the_class(read, write, name, content, options):
    recipe = write("r.toml", '[columns.level]\nfrom = "outcome"\nbins = [5]')
    assert classes_of(read(name, content, **options, class_column="level", recipe=recipe)) == ["<5", ">=5"]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("t.csv", "id,item,outcome\n1,x,ill\n1,y,well\n", LONG, "line 2: this record has more than one 'outcome'"),
        ("t.csv", "a,outcome\nx,ill\n", {"columns": "a,Outcome"}, "cannot also give items"),
        ("t.csv", "a,outcome\nx,\n", {"columns": "a"}, "no record has a value"),
        ("t.csv", "a,outcome\nx,1\nx,1.0\n", {"columns": "a"}, "both '1' and '1.0'"),
        ("b.dat", "a b\n", {}, "no columns"),
        ("m.smi", "CO\n", {}, "no columns"),
    ],
)
def test_refusals(read, name, content, options, message):
    with pytest.raises(InputError, match=message):
        read(name, content, **options, class_column="outcome")
