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
from comine.results.result import Part, Result

_json = partial(json.dumps, ensure_ascii=False)


def field_names(result: Result, part: Part) -> list[str]:
    none = np.empty(0, np.int64)
    return [*result.shapes(part, none), *result.measures(part, none)]


def _figures(column: Array, spell: Callable[[Any], str]) -> list[str]:
    """Spell each distinct figure once."""
    distinct, repeats = np.unique(column, return_inverse=True)
    texts: list[str] = np.array(list(map(spell if column.dtype == object else repr, distinct.tolist())), object)[
        repeats
    ].tolist()
    return texts


def _write_rows(
    result: Result,
    part: Part,
    path: Path,
    head: str,
    template: str,
    columns: Callable[[Array], Iterable[Iterable[str]]],
) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(head)
        for block in result.blocks(part):
            file.write("".join(map(template.__mod__, zip(*columns(block), strict=True))))


def write_jsonl(result: Result, part: Part, path: Path) -> None:
    def columns(block: Array) -> Iterable[Iterable[str]]:
        for name, shapes in result.shapes(part, block, _json).items():
            if name == "edges":
                shapes = [[f"[{source}, {target}, {label}]" for source, target, label in edges] for edges in shapes]
            yield map(", ".join, shapes)
        yield from (_figures(column, _json) for column in result.measures(part, block).values())

    lists = result.shapes(part, np.empty(0, np.int64))
    fields = (f'"{name}": [%s]' if name in lists else f'"{name}": %s' for name in field_names(result, part))
    _write_rows(result, part, path, "", "{" + ", ".join(fields) + "}\n", columns)


def _in_cell(label: str) -> str:
    return label.replace("\\", "\\\\").replace("|", "\\|").replace('"', '""')


def _not_a_formula(cell: str) -> str:
    """A spreadsheet would run a cell that starts with one of these. A leading ' is doubled, so it can be undone."""
    return "'" + cell if cell.startswith(("=", "+", "-", "@", "'", "＝", "＋", "－", "＠")) else cell


def write_csv(result: Result, part: Part, path: Path) -> None:
    def columns(block: Array) -> Iterable[Iterable[str]]:
        for name, shapes in result.shapes(part, block, _in_cell).items():
            if name == "edges":
                link = ">" if result.options.directed else "-"
                shapes = [[f"{u}{link}{v} {label}".rstrip() for u, v, label in edges] for edges in shapes]
            yield map(_not_a_formula, map(" | ".join, shapes))
        yield from (_figures(column, str) for column in result.measures(part, block).values())

    names, lists = field_names(result, part), result.shapes(part, np.empty(0, np.int64))
    template = ",".join('"%s"' if name in lists else "%s" for name in names) + "\r\n"
    _write_rows(result, part, path, ",".join(names) + "\r\n", template, columns)


def write_parquet(result: Result, part: Part, path: Path) -> None:
    arrow, parquet = need("pyarrow", "frames"), need("pyarrow.parquet", "frames")
    edge = arrow.struct([("source", arrow.int32()), ("target", arrow.int32()), ("label", arrow.string())])

    def table(block: Array) -> Any:
        shapes = result.shapes(part, block)
        lists = {
            name: arrow.array(rows, arrow.list_(edge if name == "edges" else arrow.string()))
            for name, rows in shapes.items()
        }
        measures = result.measures(part, block).items()
        return arrow.table(
            lists
            | {name: arrow.array(column, arrow.string() if name == "verdict" else None) for name, column in measures}
        )

    with parquet.ParquetWriter(path, table(np.empty(0, np.int64)).schema) as writer:
        for block in result.blocks(part):
            writer.write_table(table(block))


def write_gspan(result: Result, part: Part, path: Path) -> None:
    """`t # NUMBER * COUNT`, as gSpan programs write it. The format has no way to quote a line break in a label."""
    with path.open("w", encoding="utf-8") as file:
        for number, graph in enumerate(result.rows(part)):
            lines = [f"t # {number}{'' if graph.count is None else f' * {graph.count}'}"]
            lines += [f"v {vertex} {printable(label)}" for vertex, label in enumerate(graph.vertices)]
            lines += [f"e {source} {target} {printable(label)}".rstrip() for source, target, label in graph.edges]
            file.write("\n".join([*lines, *[f"# {graph.verdict}"] * bool(graph.verdict), ""]))


def write_occurrences(result: Result, path: Path) -> None:
    """A line for each row of the patterns' file, in the same order, with the ids of the records that contain it."""
    with path.open("w", encoding="utf-8") as file:
        for position, ids in enumerate(result.all_occurrences()):
            file.write(_json({"pattern": position, "records": ids}) + "\n")


WRITERS: dict[str, Callable[[Result, Part, Path], None]] = {
    "csv": write_csv,
    "jsonl": write_jsonl,
    "parquet": write_parquet,
    "gspan": write_gspan,
}
