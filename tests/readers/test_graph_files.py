"""gSpan, GraphML, node-link JSON and TU folders."""

import gzip

import networkx as nx
import pytest
from graph_oracle import collections
from hypothesis import given
from hypothesis import strategies as st
from reader_samples import (
    FLOW,
    GRAPH_FORMATS,
    HABITS,
    check_graphs,
    edges_of,
    node_link,
)

import comine
from comine.errors import InputError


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


def test_several_columns_of_labels_in_a_tu_folder(tmp_path):
    parts = {"A": "1, 2\n", "graph_indicator": "1\n1\n", "node_labels": "0, 1\n1, 2\n", "edge_labels": "5,6\n"}
    for role, text in parts.items():
        (tmp_path / f"X_{role}.txt").write_text(text)
    assert edges_of(comine.read(tmp_path)) == [["0,1>1,2:5,6"]]
    assert edges_of(comine.read(tmp_path, vertex_label="2", edge_label="1")) == [["1>2:5"]]
    with pytest.raises(InputError, match="--vertex-label takes the number of a column, from 1 to 2"):
        comine.read(tmp_path, vertex_label="3")


YED = """<graphml xmlns:y="http://www.yworks.com/xml/graphml">
<key for="node" id="d5" attr.name="description"/>
<key for="node" id="d6" yfiles.type="nodegraphics"/><key for="edge" id="d9" yfiles.type="edgegraphics"/>
<graph edgedefault="directed">
<node id="n0"><data key="d5">first</data><data key="d6"><y:GenericNode><y:NodeLabel hasText="false"/>
  <y:NodeLabel>Open<y:LabelModel><y:SmartNodeLabelModel/></y:LabelModel>
  </y:NodeLabel></y:GenericNode></data></node>
<node id="n1" yfiles.foldertype="group"><graph edgedefault="directed">
  <node id="n1::n0"><data key="d6"><y:ShapeNode><y:NodeLabel>Check</y:NodeLabel></y:ShapeNode></data></node>
  <node id="n1::n1"><data key="d6"><y:Label Text="Close"/></data></node>
  <edge source="n1::n0" target="n1::n1"/></graph></node>
<edge source="n0" target="n1::n0"><data key="d9"><y:PolyLineEdge><y:EdgeLabel>ok</y:EdgeLabel></y:PolyLineEdge></data>
</edge></graph></graphml>"""


def test_graphml_as_yed_writes_it(read):
    assert edges_of(read("g.graphml", YED)) == [["Check>Close", "Open>Check:ok"]]
    assert "first>n1::n0:ok" in edges_of(read("g.graphml", YED, vertex_label="description"))[0]


def test_graphml_gives_the_labels_of_the_graph_that_was_written(write):
    graph = nx.DiGraph([("a", "b", {"label": 2.0})])
    nx.write_graphml(graph, path := write("n.graphml", ""))
    assert edges_of(comine.read(path)) == [["a>b:2"]]


def test_edges_may_each_say_that_they_are_directed(read):
    text = '<graphml><graph><node id="a"/><edge source="a" target="a" directed="true"/></graph></graphml>'
    assert read("g.graphml", text).directed


@pytest.mark.parametrize("option", ["vertex_label", "edge_label"])
def test_an_attribute_that_nothing_has_is_refused(read, option):
    with pytest.raises(InputError, match="'colour'"):
        read("g.jsonl", node_link(FLOW), **{option: "colour"})
