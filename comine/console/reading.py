"""The options that say how to read a file."""

import click

from comine.console.options import PATH, option_group
from comine.readers.options import DATE_ORDERS, FILE_TYPES, ID_SCOPES, LAYOUTS, NUMBER_READINGS, QUOTINGS

input_options = option_group(
    click.option("--file-type", metavar="TYPE", help=f"If the extension does not tell: {', '.join(FILE_TYPES)}."),
    click.option("--layout", type=click.Choice(list(LAYOUTS)), help="How a table holds its records."),
    click.option("--id-column", multiple=True, metavar="NAME", help="The column of record ids. May repeat."),
    click.option("--item-column", multiple=True, metavar="NAME", help="The column of items or activities. May repeat."),
    click.option("--item-separator", metavar="TEXT", help="What parts several items in one cell."),
    click.option("--time-column", multiple=True, metavar="NAME", help="The events' times. Twice for date and time."),
    click.option("--smiles-column", metavar="NAME", help="The column of molecules."),
    click.option("--person-column", metavar="NAME", help="Whom a record is about. A release then protects persons."),
    click.option("--class-column", metavar="NAME", help="Each record's class, such as its outcome."),
    click.option("--columns", metavar="A,B,C", help="The columns whose cells are items."),
    click.option("--names", metavar="A,B,C", help="The names of the columns, for a table with no header."),
    click.option("--missing", multiple=True, metavar="TEXT", help="A value that means an empty cell. May repeat."),
    click.option("--delimiter", metavar="CHAR", help="The separator of cells, if it is ambiguous."),
    click.option("--quoting", type=click.Choice(QUOTINGS), help="Whether a quoted cell may run over several lines."),
    click.option("--title-lines", type=click.IntRange(0), metavar="N", help="The lines above the table."),
    click.option("--footer-lines", type=click.IntRange(0), metavar="N", help="The lines below it, such as totals."),
    click.option("--encoding", metavar="NAME", help="The encoding of the text [utf-8]."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook that has several."),
    click.option("--date-order", type=click.Choice(DATE_ORDERS), help="How to read 01/02/2024."),
    click.option("--numbers", type=click.Choice(NUMBER_READINGS), help="Whether 3.0 is 3, or a code of its own."),
    click.option("--ids", type=click.Choice(ID_SCOPES), help="Whether an id means one record in all the files."),
    click.option("--label-by-file", is_flag=True, help="Put the name of its file before each item."),
    click.option("--vertex-label", metavar="NAME", help="The attribute that labels vertices [label]."),
    click.option("--edge-label", metavar="NAME", help="The attribute that labels edges [label]."),
    click.option("--recipe", type=PATH, help="A TOML file that renames, maps, bins and filters."),
    click.option("--skip-bad-records", is_flag=True, help="Count bad records and go on without them."),
)
