"""GraphML and XES, read as a stream. Entities, deep nesting and gigantic tags are refused."""

from array import array
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple
from xml.parsers import expat

import numpy as np

from comine.base.labels import numbering
from comine.errors import InputError
from comine.limits import MAX_LINE_CHARACTERS, MAX_NESTING
from comine.mining.graphs.collection import Graphs
from comine.readers.networks import GraphBuilder
from comine.readers.source import Source
from comine.readers.table import Column, Table, assemble, cell_cleaner


class _Element(NamedTuple):
    tag: str
    attributes: dict[str, str]
    line: int
    children: list["_Element"]
    text: list[str]

    def all(self, tag: str) -> list["_Element"]:
        return [child for child in self.children if child.tag == tag]


def _top_elements(source: Source, root: str) -> Iterator[_Element]:
    """The children of the root, each as soon as it is complete."""
    parser, stack = expat.ParserCreate(), list[_Element]()
    parser.buffer_text, done, last_tag = True, list[_Element](), 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal last_tag
        element, last_tag = _Element(name.rpartition(":")[2], attributes, parser.CurrentLineNumber, [], []), size
        if len(stack) >= MAX_NESTING or not (stack or element.tag == root):
            problem = f"elements nest more than {MAX_NESTING} deep" if stack else f"it does not start with <{root}>"
            raise source.error(problem, element.line)
        stack.append(element)

    def end(_: str) -> None:
        element = stack.pop()
        if stack:
            (done if len(stack) == 1 else stack[-1].children).append(element)

    def refuse_entity(*_: object) -> None:
        raise source.error("entity declarations are not allowed", parser.CurrentLineNumber)

    parser.StartElementHandler, parser.EndElementHandler, parser.EntityDeclHandler = start, end, refuse_entity
    parser.CharacterDataHandler = lambda text: stack[-1].text.append(text) if len(stack) > 2 else None
    size = 0
    try:
        for chunk in chain(source.chunks(), [b""]):
            size += len(chunk)
            parser.Parse(chunk, not chunk)
            if size - last_tag > MAX_LINE_CHARACTERS:
                raise source.error(
                    f"a tag or a text is longer than {MAX_LINE_CHARACTERS:,} bytes", parser.CurrentLineNumber
                )
            yield from done
            done.clear()
    except expat.ExpatError as error:
        raise source.error(f"the XML is malformed: {expat.ErrorString(error.code)}", error.lineno) from error
    except (LookupError, ValueError) as error:
        raise (
            error if isinstance(error, InputError) else source.error(f"the XML's encoding cannot be read: {error}")
        ) from error


def read_graphml(source: Source) -> Graphs:
    builder, names = GraphBuilder(source), dict[str, str]()
    defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}

    def data(element: _Element) -> dict[str, str]:
        given = {
            names.get(key := each.attributes.get("key", ""), key): "".join(each.text) for each in element.all("data")
        }
        return defaults[element.tag] | given

    for position, element in enumerate(_top_elements(source, "graphml")):
        attributes = element.attributes
        if element.tag == "key":
            name = names[attributes.get("id", "")] = attributes.get("attr.name", attributes.get("id", ""))
            for default in element.all("default"):
                for tag in defaults.keys() & ({attributes.get("for", "all")} - {"all"} or set(defaults)):
                    defaults[tag][name] = "".join(default.text)
        elif element.tag == "graph":
            directed, nodes, edges = (
                attributes.get("edgedefault") == "directed",
                element.all("node"),
                element.all("edge"),
            )
            with builder.record(element.line):
                if element.all("hyperedge") or any(each.all("graph") for each in nodes):
                    raise InputError("hyperedges and nested graphs are not supported")
                if any(
                    each.attributes.get("directed", str(directed)).lower() != str(directed).lower() for each in edges
                ):
                    raise InputError("directed and undirected edges are mixed")
                builder.add_named(
                    attributes.get("id") or str(position - len(names)),
                    directed,
                    [(each.attributes.get("id"), data(each)) for each in nodes],
                    [(each.attributes.get("source"), each.attributes.get("target"), data(each)) for each in edges],
                )
    return builder.graphs()


def xes_table(source: Source) -> Table:
    """The columns case, activity and time, with a row for each event and one for each trace.

    `source.options` gets those names. A trace with no timestamps keeps the order of its events.
    """
    activity = source.options.item_column or "concept:name"
    source.options = replace(
        source.options, layout="events", id_column=["case"], item_column="activity", time_column="time"
    )
    tables: list[dict[str, int]] = [numbering() for _ in range(3)]
    codes, lines, cases = array("i"), array("q"), set[str]()

    def values(element: _Element) -> dict[str | None, str]:
        return {each.attributes.get("key"): each.attributes.get("value", "") for each in element.children}

    for trace in (element for element in _top_elements(source, "log") if element.tag == "trace"):
        case = cell_cleaner(source)(values(trace).get("concept:name", ""))
        case = f"{case}#{len(cases) + 1}" if not case or case in cases or "#" in case else case
        cases.add(case)
        events = [(event.line, values(event)) for event in trace.all("event")]
        untimed = "" if any("time:timestamp" in event for _, event in events) else "1970-01-01T00:00Z"
        for line, event in [*events, (trace.line, {})]:
            row = (case, event.get(activity, ""), event.get("time:timestamp", untimed))
            codes.extend(table[cell] for table, cell in zip(tables, row, strict=True))
            lines.append(line)
    matrix = np.array(codes, np.int32).reshape(-1, 3)
    columns = {position: Column(list(table), matrix[:, position]) for position, table in enumerate(tables)}
    return assemble(source, ["case", "activity", "time"], columns, np.array(lines))
