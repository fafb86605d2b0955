"""What holds the readers together."""

import ast
import json
from dataclasses import asdict
from graphlib import TopologicalSorter
from pathlib import Path

from reader_samples import LONG

import comine
from comine.readers.options import ReadOptions
from comine.readers.source import Notes


def test_no_reader_imports_itself_by_way_of_others():
    root = Path(comine.__file__).parent
    modules = {
        ".".join(path.relative_to(root.parent).with_suffix("").parts): path for path in root.glob("readers/**/*.py")
    }
    imports = {}
    for name, path in modules.items():
        statements = [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.ImportFrom)]
        named = {
            each for node in statements for alias in node.names for each in (node.module, f"{node.module}.{alias.name}")
        }
        imports[name] = named & modules.keys()
    assert len(list(TopologicalSorter(imports).static_order())) == len(modules) > 20


def test_options_and_notes_of_stored_snapshots_load():
    stored = {"layout": "long", "id_column": ["id"], "item_column": "item", "time_column": None, "columns": []}
    options = ReadOptions(**stored)
    assert options == ReadOptions(**LONG) == ReadOptions(**json.loads(json.dumps(asdict(options))))
    notes = Notes(remarks=["note"], skipped=0, first_skipped="", left_out={})
    assert (notes.lines(), notes.check_shareable()) == (["note"], None)
