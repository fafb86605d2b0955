"""Patterns and rules as CSV, JSON Lines, Parquet and gSpan text."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from comine.base.extras import need
from comine.base.ragged import Array
from comine.errors import printable
from comine.results.listing import NO_POSITIONS, Listing, Part
from comine.results.result import Result

# From a block of positions to the text of each column's cells.
Columns = Callable[[Array], Iterable[Iterable[str]]]

_json = partial(json.dumps, ensure_ascii=False)
_FORMULA_STARTS = ("=", "+", "-", "@", "'", "＝", "＋", "－", "＠")


def _figures(column: Array, spell_word: Callable[[Any], str], before: str = "") -> list[str]:
    """Spell each distinct figure once, after `before`. One that is undefined gives no text at all."""
    spellings: dict[str, Callable[[Any], str]] = {"O": spell_word, "b": _json}
    spell = spellings.get(column.dtype.kind, repr)
    distinct, repeats = np.unique(column, return_inverse=True)
    spelled = np.array([before + spell(figure) for figure in distinct.tolist()], object)
    spelled[distinct != distinct] = ""
    texts: list[str] = spelled[repeats].tolist()
    return texts


def _single_names(listing: Listing) -> list[str]:
    """Of the columns that hold no lists."""
    return [*listing.measure_names, *listing.texts(NO_POSITIONS)]


def _write_rows(listing: Listing, path: Path, head: str, template: str, columns: Columns) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(head)
        for block in listing.blocks():
            rows = zip(*columns(block), strict=True)
            file.write("".join(map(template.__mod__, rows)))


def write_jsonl(result: Result, part: Part, path: Path) -> None:
    listing = result.listings[part]

    def columns(block: Array) -> Iterable[Iterable[str]]:
        for name, shapes in listing.shapes(block, _json).items():
            if name == "edges":
                shapes = [[f"[{source}, {target}, {label}]" for source, target, label in edges] for edges in shapes]
            yield map(", ".join, shapes)
        for name, column in listing.measures(block).items():
            yield _figures(column, _json, before=f', "{name}": ')
        for name, texts in listing.texts(block).items():
            yield [f', "{name}": {_json(text)}' if text else "" for text in texts]

    lists = [f'"{name}": [%s]' for name in listing.shape_names]
    figures = "%s" * len(_single_names(listing))
    template = "{" + ", ".join(lists) + figures + "}\n"
    _write_rows(listing, path, "", template, columns)


def _in_cell(label: str) -> str:
    return label.replace("\\", "\\\\").replace("|", "\\|").replace('"', '""')


def _not_a_formula(cell: str) -> str:
    """A spreadsheet would run a cell that starts with one of these. A leading ' is doubled, so it can be undone."""
    return "'" + cell if cell.startswith(_FORMULA_STARTS) else cell


def write_csv(result: Result, part: Part, path: Path) -> None:
    listing = result.listings[part]
    link = ">" if result.options.directed else "-"

    def columns(block: Array) -> Iterable[Iterable[str]]:
        for name, shapes in listing.shapes(block, _in_cell).items():
            if name == "edges":
                shapes = [[f"{u}{link}{v} {label}".rstrip() for u, v, label in edges] for edges in shapes]
            yield map(_not_a_formula, map(" | ".join, shapes))
        for column in listing.measures(block).values():
            yield _figures(column, str)
        for texts in listing.texts(block).values():
            yield (text or "" for text in texts)

    head = ",".join(listing.shape_names + _single_names(listing)) + "\r\n"
    cells = ['"%s"' for _ in listing.shape_names] + ["%s" for _ in _single_names(listing)]
    _write_rows(listing, path, head, ",".join(cells) + "\r\n", columns)


def write_parquet(result: Result, part: Part, path: Path) -> None:
    arrow = need("pyarrow", "frames")
    parquet = need("pyarrow.parquet", "frames")
    listing = result.listings[part]
    edge = arrow.struct([("source", arrow.int32()), ("target", arrow.int32()), ("label", arrow.string())])

    def table(block: Array) -> Any:
        columns = {}
        for name, shapes in listing.shapes(block).items():
            columns[name] = arrow.array(shapes, arrow.list_(edge if name == "edges" else arrow.string()))
        for name, column in listing.measures(block).items():
            columns[name] = arrow.array(column, arrow.string() if column.dtype == object else None, from_pandas=True)
        for name, texts in listing.texts(block).items():
            columns[name] = arrow.array(texts, arrow.string())
        return arrow.table(columns)

    with parquet.ParquetWriter(path, table(NO_POSITIONS).schema) as writer:
        for block in listing.blocks():
            writer.write_table(table(block))


def write_gspan(result: Result, part: Part, path: Path) -> None:
    """`t # NUMBER * COUNT`, as gSpan programs write it. The format has no way to quote a line break in a label."""
    with path.open("w", encoding="utf-8") as file:
        for number, graph in enumerate(result.listings[part].rows):
            count = "" if graph.count is None else f" * {graph.count}"
            lines = [f"t # {number}{count}"]
            lines += [f"v {vertex} {printable(label)}" for vertex, label in enumerate(graph.vertices)]
            lines += [f"e {source} {target} {printable(label)}".rstrip() for source, target, label in graph.edges]
            if graph.verdict:
                lines.append(f"# {graph.verdict}")
            if graph.borderline:
                lines.append("# borderline")
            file.write("\n".join(lines) + "\n")


def write_occurrences(result: Result, path: Path) -> None:
    """A line for each row of the patterns' file, in the same order, with the ids of the records that contain it."""
    with path.open("w", encoding="utf-8") as file:
        for position, ids in enumerate(result.occurrences_at(result.pattern_listing.positions)):
            file.write(_json({"pattern": position, "records": ids}) + "\n")


WRITERS: dict[str, Callable[[Result, Part, Path], None]] = {
    "csv": write_csv,
    "jsonl": write_jsonl,
    "parquet": write_parquet,
    "gspan": write_gspan,
}
