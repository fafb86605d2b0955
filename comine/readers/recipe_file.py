"""Loading a recipe. Its model is imported only if there is one, because pydantic is slow to load."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from comine.readers.options import ReadOptions
from comine.readers.source import Source

if TYPE_CHECKING:
    from comine.readers.recipe import Recipe


def recipe_of(options: ReadOptions) -> "Recipe | None":
    if options.recipe is None:
        return None
    path = Path(options.recipe)
    return _parsed(path, b"".join(Source(path, ReadOptions()).chunks()))


@lru_cache(maxsize=1)
def _parsed(path: Path, content: bytes) -> "Recipe":
    from comine.base.settings import parse_toml
    from comine.readers.recipe import Recipe

    return parse_toml(Recipe, path, content)
