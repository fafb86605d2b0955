"""XML, read as a stream. Entities, deep nesting and gigantic tags are refused."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple
from xml.parsers import expat

from comine.errors import InputError
from comine.limits import MAX_LINE_CHARACTERS, MAX_NESTING
from comine.readers.source import Source


class Element(NamedTuple):
    tag: str  # without its prefix
    attributes: dict[str, str]
    line: int
    children: list["Element"]
    text: list[str]

    def all(self, tag: str) -> list["Element"]:
        return [child for child in self.children if child.tag == tag]

    def descendants(self) -> Iterator["Element"]:
        for child in self.children:
            yield child
            yield from child.descendants()


def elements(source: Source, chunks: Iterable[bytes], root: str, depth: int = 1) -> Iterator[Element]:
    """The elements that lie `depth` below the root, each as soon as it is complete. Their own text is not kept."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    stack: list[Element] = []
    done: list[Element] = []
    bytes_read = bytes_at_last_tag = 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal bytes_at_last_tag
        bytes_at_last_tag = bytes_read
        element = Element(name.rpartition(":")[2], attributes, parser.CurrentLineNumber, [], [])
        if not stack and element.tag != root:
            raise source.error(f"it does not start with <{root}>", element.line)
        if len(stack) >= MAX_NESTING:
            raise source.error(f"elements nest more than {MAX_NESTING} deep", element.line)
        stack.append(element)

    def end(_: str) -> None:
        element = stack.pop()
        if len(stack) > depth:
            stack[-1].children.append(element)
        elif len(stack) == depth:
            done.append(element)

    def keep_text(text: str) -> None:
        if len(stack) > depth + 1:
            stack[-1].text.append(text)

    def refuse_entity(*_: object) -> None:
        raise source.error("entity declarations are not allowed", parser.CurrentLineNumber)

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = keep_text
    parser.EntityDeclHandler = refuse_entity
    for chunk in chain(chunks, [b""]):
        bytes_read += len(chunk)
        _feed(source, parser, chunk)
        if bytes_read - bytes_at_last_tag > MAX_LINE_CHARACTERS:
            problem = f"a tag or a text is longer than {MAX_LINE_CHARACTERS:,} bytes"
            raise source.error(problem, parser.CurrentLineNumber)
        yield from done
        done.clear()


def _feed(source: Source, parser: expat.XMLParserType, chunk: bytes) -> None:
    """An empty chunk ends the document."""
    try:
        parser.Parse(chunk, not chunk)
    except InputError:
        raise
    except expat.ExpatError as error:
        raise source.error(f"the XML is malformed: {expat.ErrorString(error.code)}", error.lineno) from error
    except (LookupError, ValueError) as error:
        raise source.error(f"the XML's encoding cannot be read: {error}") from error
