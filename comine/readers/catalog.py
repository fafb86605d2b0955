"""A catalog: the public labels, one a line."""

from os import PathLike
from pathlib import Path
from typing import Any

from comine.readers.options import ReadOptions
from comine.readers.source import Source


def with_catalog_read(options: dict[str, Any]) -> dict[str, Any]:
    """A study's options, with the labels in place of each path in its catalog. In a list, text is a label."""
    catalog = options.get("catalog")
    if isinstance(catalog, str | PathLike):
        catalog = [Path(catalog)]
    if not isinstance(catalog, list | tuple):
        return options
    labels: list[Any] = []
    for entry in catalog:
        labels += _labels_in(Path(entry)) if isinstance(entry, PathLike) else [entry]
    return options | {"catalog": labels}


def _labels_in(path: Path) -> list[str]:
    source = Source(path, ReadOptions())
    labels = [line.strip() for line in source.lines() if not line.isspace()]
    if not labels:  # beside other files, a failed export would drop a site's labels unnoticed
        raise source.error("--catalog must list at least one label, and this file is empty")
    return labels
