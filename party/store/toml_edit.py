"""Rewriting a TOML file that a person also edits, so that it holds given values and keeps its comments."""

import tomllib
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError


def rewritten(text: str, values: dict[str, Any]) -> str:
    """The result is read back, since tomlkit can drop an edit without a word, or write what is not TOML."""
    try:
        document = tomlkit.parse(_with_tables_together(text))
        _assign(document, tomllib.loads(text), values)
        edited = tomlkit.dumps(document)
        if tomllib.loads(edited) == values:
            return edited
    except (TOMLKitError, tomllib.TOMLDecodeError):
        pass
    earlier = "".join(f"# {line}\n" for line in text.splitlines())
    return f"{tomlkit.dumps(values)}\n# This file could not be edited in place. It used to read:\n{earlier}"


def _assign(table: Any, old: dict[str, Any], new: dict[str, Any]) -> None:
    """Touch only what differs."""
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        before = old.get(key)
        if before == value:
            continue
        if isinstance(before, dict) and isinstance(value, dict):
            _assign(table[key], before, value)
        elif isinstance(before, list) and isinstance(value, list):
            _assign_list(table[key], before, value)
        else:
            table[key] = value


def _assign_list(array: Any, old: list[Any], new: list[Any]) -> None:
    for index in reversed(range(len(old))):
        if old[index] not in new:
            del array[index]
    for value in new:
        if value not in old:
            array.append(value)


def _with_tables_together(text: str) -> str:
    """Move each table up beside its kin. tomlkit misedits a table whose parts lie apart, as appended ones do."""
    preamble, *blocks = _blocks(text)
    first_seen: dict[tuple[str, ...], int] = {}

    def place(block: str) -> list[int]:
        path = _header_of(block)
        return [first_seen.setdefault(path[:length], len(first_seen)) for length in range(1, len(path) + 1)]

    return preamble + "".join(sorted(blocks, key=place))


def _blocks(text: str) -> list[str]:
    """What comes before the first table, and then each table with the comments just above it."""
    blocks: list[list[str]] = [[]]
    for line in text.removesuffix("\n").split("\n"):
        current = blocks[-1]
        if line.lstrip().startswith("[") and _is_whole("".join(current)):  # else it lies in a string or an array
            comments: list[str] = []
            while current and current[-1].lstrip().startswith("#"):
                comments.insert(0, current.pop())
            blocks.append(comments)
        blocks[-1].append(f"{line}\n")
    return ["".join(lines) for lines in blocks]


def _is_whole(block: str) -> bool:
    try:
        tomllib.loads(block)
    except tomllib.TOMLDecodeError:
        return False
    return True


def _header_of(block: str) -> tuple[str, ...]:
    header = next(line for line in block.split("\n") if line.lstrip().startswith("["))
    path = []
    nested = tomllib.loads(f"{header}\n")
    while nested and isinstance(nested, dict):
        ((key, nested),) = nested.items()
        path.append(key)
    return tuple(path)
