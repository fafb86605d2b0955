"""Small data sets in each format, the habits with which people save them, and checks of what was read."""

import json

import networkx as nx
import oracles
from graph_oracle import Classes, gspan

import comine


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


TIMED = {"id_column": "c", "item_column": "a", "time_column": "t"}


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


def xes(events):
    traces = {}
    for case, activity, time in (line.split(",") for line in events.splitlines()[1:]):
        name = f'<string key="concept:name" value="{activity}"/>'
        event = f'<event>{name}<date key="time:timestamp" value="{time}Z"/></event>\n'
        traces[case] = traces.get(case, "") + event
    return "<log>\n" + "".join(f"<trace>\n{each}</trace>\n" for each in traces.values()) + "</log>\n"


LONG = {"id_column": "id", "item_column": "item"}


def baskets_of(data):
    """The items of each record, in order of the alphabet."""
    rows = data.rows.split([data.labels[value] for value in data.rows.values])
    return [sorted(set(filter(None, row))) for row in rows]


def edges_of(data):
    """The edges of each graph, as `source>target` or `source>target:label`, in order of the alphabet."""
    graphs = []
    for vertices, edges in zip(
        data.vertices.split(data.vertices.values), data.edges.split(data.edges.values), strict=True
    ):
        names = [data.labels[label] for label in vertices]
        spelled = {f"{names[u]}>{names[v]}:{data.labels[label]}" for u, v, label in edges.reshape(-1, 3)}
        graphs.append(sorted(edge.removesuffix(":") for edge in spelled))
    return graphs
