"""The patterns and rules that `--patterns` names. Each is kept as one line of JSON, as comine writes its rows."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from comine import limits
from comine.base.text import clean, fold
from comine.errors import InputError

Shape = dict[str, Any]

_RULE_SIDES = ("antecedent", "consequent")


@dataclass(frozen=True)
class NamedPatterns:
    """Implements `values.ValueType`. A command takes them as a file."""

    def checked(self, flag: str, value: Any) -> tuple[str, ...]:
        if isinstance(value, str) or not isinstance(value, Iterable):
            raise InputError(f"{flag} takes a file, or a list of patterns")
        lines = []
        for number, row in enumerate(value, 1):
            if number > limits.MAX_NAMED:
                raise InputError(f"{flag} may list at most {limits.MAX_NAMED:,} patterns and rules")
            try:
                lines.append(json.dumps(checked_shape(row), ensure_ascii=False))
            except InputError as error:
                raise InputError(f"{flag}, row {number}: {error}") from error
        if not lines or sum(len(line.encode()) for line in lines) > limits.MAX_NAMED_BYTES:
            raise InputError(f"{flag} must list at least one pattern, in at most {limits.MAX_NAMED_BYTES:,} bytes")
        return tuple(dict.fromkeys(lines))


def shapes_of(lines: Iterable[str] | None) -> list[Shape]:
    return [json.loads(line) for line in lines or ()]


def is_rule(shape: Shape) -> bool:
    return "antecedent" in shape


def is_subgraph(shape: Shape) -> bool:
    return "edges" in shape


def checked_shape(row: Any) -> Shape:
    """Only the fields that say what a row is. It is JSON text, a mapping, a row of a result, or a list of items."""
    if isinstance(row, str):
        row = _parsed(row)
    if hasattr(row, "_asdict"):
        row = row._asdict()
    if not isinstance(row, Mapping):
        row = {"items": row}
    if "items" in row:
        return {"items": sorted(set(_labels(row["items"])))}
    if all(side in row for side in _RULE_SIDES):
        return _rule(row)
    if "vertices" in row and "edges" in row:
        return _subgraph(_labels(row["vertices"]), row["edges"])
    raise InputError('a row needs "items", or "antecedent" and "consequent", or "vertices" and "edges"')


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError("it is not one whole JSON object") from error


def _listed(values: Any, what: str) -> list[Any]:
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{what} must be a list")
    entries = list(values)
    if not 0 < len(entries) <= limits.MAX_NAMED_SIZE:
        raise InputError(f"there must be from 1 to {limits.MAX_NAMED_SIZE} {what}")
    return entries


def _label(value: Any) -> str:
    if not isinstance(value, str | Integral) or any("\ud800" <= each <= "\udfff" for each in str(value)):
        raise InputError("a label must be text")
    return clean(str(value))


def _labels(values: Any) -> list[str]:
    labels = list(map(_label, _listed(values, "labels")))
    if not all(labels):
        raise InputError("a label is empty")
    return labels


def _rule(row: Mapping[str, Any]) -> Shape:
    antecedent, consequent = (sorted(set(_labels(row[side]))) for side in _RULE_SIDES)
    if set(map(fold, antecedent)) & set(map(fold, consequent)):
        raise InputError("a rule has an item on both sides")
    return {"antecedent": antecedent, "consequent": consequent}


def _subgraph(vertices: list[str], written: Any) -> Shape:
    edges = [_edge(edge, len(vertices)) for edge in _listed(written, "edges")]
    reached = {0}
    for _ in vertices:
        reached |= {end for *ends, _ in edges if reached.intersection(ends) for end in ends}
    if len(reached) < len(vertices):
        raise InputError("a subgraph must be connected")
    return {"vertices": vertices, "edges": edges}


def _edge(edge: Any, vertices: int) -> list[Any]:
    fields = _listed(edge, "fields of an edge")
    ends = fields[:2]
    if len(fields) not in (2, 3) or not all(isinstance(end, Integral) and 0 <= int(end) < vertices for end in ends):
        raise InputError("an edge is the places of two vertices, from 0, and perhaps a label")
    label = _label(fields[2]) if len(fields) == 3 else ""
    return [*map(int, ends), label]
