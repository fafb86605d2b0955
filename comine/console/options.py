"""The groups of options, and the way from them to `Options` and `ReadOptions`."""

import os
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import click

from comine.readers.options import ReadOptions
from comine.study.options import STUDY_MODES, Options

Command = TypeVar("Command", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)
FOLDER = click.Path(path_type=Path, file_okay=False)
SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 120}


def option_group(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


study_options = option_group(
    click.option("--min-support", metavar="SHARE", help="Frequent means in this share of the records: 0.01 or 1%."),
    click.option("--min-count", type=int, metavar="N", help="Frequent means in N records."),
    click.option("--top-k", type=int, metavar="K", help="The K commonest patterns, with ties."),
    click.option("--min-confidence", metavar="SHARE", help="Also find the rules with this confidence."),
    click.option("--max-size", type=int, metavar="N", help="At most N items or edges in a pattern."),
    click.option("--keep", type=click.Choice(["all", "closed", "maximal"]), help="Which patterns to report [all]."),
    click.option("--directed", is_flag=True, help="Edges have a direction."),
    click.option("--ignore-edge-labels", is_flag=True, help="Match graphs by their vertex labels only."),
    click.option("--exact-labels", is_flag=True, help="Tell Milk from milk."),
    click.option("--catalog", type=PATH, help="A file of the public labels, one a line. Others are ignored."),
    click.option("--max-patterns", type=int, metavar="N", help="Stop past N patterns or rules."),
)
two_site_options = option_group(
    click.option("--mode", type=click.Choice(STUDY_MODES), help="The kind of study [discover]."),
    click.option("--reveal", type=click.Choice(["verdicts", "counts"]), help="What the analyst gets [verdicts]."),
    click.option("--list-size", type=int, metavar="N", help="In verify, the length of each site's padded list."),
)
release_options = option_group(
    click.option("--epsilon", metavar="E", help="Make a differentially private release with this budget."),
    click.option("--delta", metavar="D", help="Its δ; 0 is pure and needs --catalog [1e-6]."),
    click.option("--mechanism", type=click.Choice(["adaptive", "dfg"]), help="[adaptive]"),
    click.option("--max-per-person", type=int, metavar="N", help="Records of one person that count [5]."),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
finish_option = click.option("--finish", is_flag=True, help="Start using the new certificate, once all trust it.")
cluster_option = click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler, whose workers read and count.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")
filter_options = option_group(
    click.option("--contains", multiple=True, metavar="LABEL", help="Keep what has this label or column. May repeat."),
    click.option("--consequent", multiple=True, metavar="LABEL", help="Keep the rules that conclude this. May repeat."),
    click.option("--min-lift", type=click.FloatRange(0), metavar="X", help="Keep the rules with at least this lift."),
)
output_options = option_group(
    click.option("--out", type=FOLDER, help="The folder for the patterns, the rules, study.json and report.html."),
    click.option(
        "--format", "data_format", type=click.Choice(["csv", "jsonl", "parquet", "gspan"]), default="csv", help="[csv]"
    ),
    filter_options,
    json_option,
)


def home_option(default: str) -> Callable[[Command], Command]:
    text = f"The role's folder [$COMINE_HOME or {default}]."
    return click.option("--home", type=FOLDER, envvar="COMINE_HOME", default=os.path.expanduser(default), help=text)


def given(arguments: dict[str, Any], kind: type) -> dict[str, Any]:
    """The arguments that were set and that are fields of a dataclass."""
    chosen = {field.name: arguments.get(field.name) for field in fields(kind)}
    return {name: value for name, value in chosen.items() if value is not None and value is not False and value != ()}


def question_of(arguments: dict[str, Any]) -> dict[str, Any]:
    """The fields of Options, with the catalog read from its file."""
    options = given(arguments, Options)
    if "catalog" in options:
        from comine.readers.source import Source

        lines = Source(options["catalog"], ReadOptions()).lines()
        options["catalog"] = [line.strip() for line in lines if not line.isspace()]
    return options


def as_flags(arguments: dict[str, Any]) -> list[str]:
    """Arguments as another command line would take them."""
    flags = []
    for name, values in arguments.items():
        for value in values if isinstance(values, tuple) else [values]:
            flags.append(f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}"))
    return flags
