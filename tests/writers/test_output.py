import csv
import json
import re

import networkx as nx
import pandas as pd
import pytest
from awkward import AWKWARD, awkward_graphs, awkward_itemsets
from graph_oracle import Classes
from harness import analyst_result

import comine
from comine.errors import InputError
from comine.writers import data
from comine.writers.folder import write_folder
from comine.writers.remarks import remarks

ROWS = [["bread", "kind=x", "milk"], ["bread", "milk"], ["bread", "kind=y"], ["tea"]]


def test_labels_stay_text_in_the_data_files(tmp_path):
    result = awkward_itemsets()
    expected = [list(pattern.items) for pattern in result.patterns]
    assert {item for row in expected for item in row} == {*AWKWARD, "~plain"}
    for data_format in ("jsonl", "parquet", "csv"):
        write_folder(result, tmp_path / data_format, data_format)
    assert [
        json.loads(line)["items"] for line in (tmp_path / "jsonl/patterns.jsonl").read_text().splitlines()
    ] == expected
    assert list(map(list, pd.read_parquet(tmp_path / "parquet/patterns.parquet")["items"])) == expected
    with (tmp_path / "csv/patterns.csv").open(newline="") as file:
        cells = [row["items"] for row in csv.DictReader(file)]
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
    assert [
        [re.sub(r"\\(.)", r"\1", item) for item in cell.removeprefix("'").split(" | ")] for cell in cells
    ] == expected


def test_graph_files_read_back(tmp_path):
    result, classes = awkward_graphs().filter(contains="=1+1"), Classes(True)
    for data_format in ("gspan", "jsonl", "parquet"):
        write_folder(result, tmp_path / data_format, data_format, occurrences=True)
    again = comine.mine(comine.read(tmp_path / "gspan/patterns.gspan"), min_count=1, directed=True)
    assert classes.answer_of(again).keys() == classes.answer_of(result).keys()
    rows = [json.loads(line) for line in (tmp_path / "jsonl/patterns.jsonl").read_text().splitlines()]
    assert [(tuple(row["vertices"]), tuple(map(tuple, row["edges"]))) for row in rows] == [
        each[:2] for each in result.patterns
    ]
    assert [
        tuple(tuple(edge.values()) for edge in row)
        for row in pd.read_parquet(tmp_path / "parquet/patterns.parquet")["edges"]
    ] == [each.edges for each in result.patterns]
    assert json.loads((tmp_path / "jsonl/occurrences.jsonl").read_text().splitlines()[0]) == {
        "pattern": 0,
        "records": ["1"],
    }


@pytest.mark.parametrize("data_format", ["csv", "jsonl", "parquet"])
def test_an_empty_result_has_its_files(tmp_path, data_format):
    names = write_folder(comine.mine(ROWS, min_count=9, min_confidence=1), tmp_path, data_format)
    assert sorted(names) == sorted(path.name for path in tmp_path.iterdir())
    assert len(names) == 4


def test_files_appear_whole_or_not_at_all(tmp_path, monkeypatch):
    write_folder(comine.mine(ROWS, min_count=1, min_confidence=1), tmp_path, "csv")
    (tmp_path / "patterns.jsonl").write_text("not ours")
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    def half_written(result, part, path):
        path.write_text("half")
        if part == "rules":
            raise OSError

    with monkeypatch.context() as patch, pytest.raises(OSError):  # noqa: PT011, PT012
        patch.setitem(data.WRITERS, "csv", half_written)
        write_folder(comine.mine(ROWS, min_count=2, min_confidence=1), tmp_path, "csv")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before
    write_folder(comine.mine(ROWS, min_count=2), tmp_path, "csv")
    assert {path.name for path in tmp_path.iterdir()} == before.keys() - {"rules.csv"}


def test_filters():
    result = comine.mine(ROWS, min_count=1, min_confidence="0.1")
    assert {each.items for each in result.filter(contains=["KIND", "milk"]).patterns} == {
        ("kind=x", "milk"),
        ("bread", "kind=x", "milk"),
    }
    narrowed = result.filter(consequent="milk", min_lift=2)
    assert (
        set(narrowed.rules) == {rule for rule in result.rules if "milk" in rule.consequent and rule.lift >= 2} != set()
    )
    with pytest.raises(InputError, match="counts"):
        analyst_result(ROWS, ROWS, min_count=1, min_confidence=1).filter(min_lift=1)


def test_frames_have_mlxtends_columns():
    result = comine.mine(ROWS, min_count=2, min_confidence="0.6")
    assert result.to_pandas().iloc[0].to_dict() == {"support": 0.75, "itemsets": frozenset(["bread"]), "count": 3}
    assert result.to_pandas("rules").iloc[1, :10].to_dict() == {
        "antecedents": frozenset(["bread"]),
        "consequents": frozenset(["milk"]),
        "antecedent support": 0.75,
        "consequent support": 0.5,
        "support": 0.5,
        "confidence": pytest.approx(2 / 3),
        "lift": pytest.approx(4 / 3),
        "leverage": 0.125,
        "conviction": pytest.approx(1.5),
        "count": 2,
    }
    assert list(analyst_result(ROWS, ROWS, min_count=4).to_pandas()) == ["itemsets"]


def test_networkx_and_occurrences():
    (graph,) = comine.mine([nx.DiGraph([("a", "b")])] * 2, min_count=2).to_networkx()
    assert (type(graph), graph.graph["count"], [graph.nodes[v]["label"] for v in next(iter(graph.edges))]) == (
        nx.DiGraph,
        2,
        ["a", "b"],
    )
    result = comine.mine(ROWS, min_count=1)
    for position, pattern in enumerate(result.patterns):
        assert result.occurrences(position) == [
            str(index) for index, row in enumerate(ROWS) if set(pattern.items) <= set(row)
        ]


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"min_count": 9}, "Try a lower --min-count"),
        ({"min_support": 1, "catalog": ["tee"]}, "catalog spells"),
        ({"min_count": 2, "min_confidence": 0.5}, "No two items occur together"),
        ({"min_count": 1, "min_confidence": 0.9}, "Try a lower --min-confidence"),
        ({"min_count": 1, "min_confidence": 0.5, "max_size": 1}, "raise --max-size"),
    ],
)
def test_an_empty_result_says_why(options, advice):
    assert advice in remarks(comine.mine([["tea"], ["jam"], ["tea", "jam"]], **options))[-1]
