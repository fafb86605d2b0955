"""A catalog: the public labels, one a line."""

from os import PathLike
from pathlib import Path
from typing import Any

from comine.readers.options import ReadOptions
from comine.readers.source import Source


def with_catalog_read(options: dict[str, Any]) -> dict[str, Any]:
    """A study's options, with the labels in place of a catalog that was given as a path."""
    catalog = options.get("catalog")
    if not isinstance(catalog, str | PathLike):
        return options
    lines = Source(Path(catalog), ReadOptions()).lines()
    return options | {"catalog": [line.strip() for line in lines if not line.isspace()]}
