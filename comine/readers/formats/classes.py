"""The --class-column of graphs that come from no table: an attribute of each graph, or a property of a molecule."""

from dataclasses import replace

from comine.base.ragged import Array
from comine.mining.graphs.collection import Graphs
from comine.readers.recipe_file import recipe_of
from comine.readers.source import Source
from comine.readers.table import Column, Table, cell_cleaner


def class_attribute(source: Source) -> str | None:
    """The name that the class has in the file. A recipe may make the class from it, and touch no other column."""
    name, recipe = source.options.class_column, recipe_of(source.options)
    if name is None or recipe is None:
        return name
    origins = set(recipe.raw_columns([name]))
    if len(origins) > 1 or recipe.filter:
        raise source.error("its only column is the --class-column, which a recipe may change but not filter by")
    return origins.pop()


def with_classes(source: Source, graphs: Graphs, cells: Column, lines: Array) -> Graphs:
    """`cells` has each graph's value of the attribute."""
    strict = replace(source, options=replace(source.options, skip_bad_records=False))  # the graphs are built already
    table = Table(strict, {class_attribute(source) or "": cells.map(cell_cleaner(source))}, lines)
    if recipe := recipe_of(source.options):
        table = recipe.apply(table)
    names, classes = table[source.options.class_column or ""]
    return replace(graphs, classes=classes, class_names=names)
