"""The groups of flags that commands share, and the way from their arguments to options."""

import os
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import click

from comine.limits import MAX_RECORDS
from comine.study.named import NamedPatterns
from comine.study.options import DECLARATIONS, STUDY_MODES, Options, flag
from comine.study.values import Choice, Labels, Switch, Whole

Command = TypeVar("Command", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)
FOLDER = click.Path(path_type=Path, file_okay=False)
FLOOR = click.IntRange(1, MAX_RECORDS)
SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 120}


def option_group(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def _study_flag(name: str, help_text: str | None = None) -> Callable[[Any], Any]:
    declaration = DECLARATIONS[name]
    settings: dict[str, Any] = {}
    match declaration.type:
        case Switch():
            settings["is_flag"] = True
        case Choice(words):
            settings["type"] = click.Choice(STUDY_MODES if name == "mode" else words)
        case Whole():
            settings["type"] = int
        case Labels():
            settings |= {"type": PATH, "multiple": True}
        case NamedPatterns():
            settings["type"] = PATH
    return click.option(flag(name), metavar=declaration.metavar, help=help_text or declaration.help, **settings)


# --min-lift stands among the filters, and is one wherever it is not part of the question.
_QUESTION = [name for name in DECLARATIONS if name != "min_lift"]
one_site_options = option_group(*(_study_flag(name) for name in _QUESTION if not DECLARATIONS[name].joint))
study_options = option_group(*map(_study_flag, _QUESTION))
narrowing_options = option_group(
    _study_flag("min_support", "Keep what reaches this higher support."),
    _study_flag("min_count", "Keep what reaches this higher count."),
    _study_flag("min_confidence", "Keep the rules that reach this higher confidence."),
    _study_flag("max_size", "Keep what has at most N items or edges."),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
finish_option = click.option("--finish", is_flag=True, help="Start using the new certificate, once all trust it.")
cluster_option = click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler, whose workers read and count.")
occurrences_option = click.option(
    "--occurrences", is_flag=True, help="Also list the ids of the records that contain each pattern."
)
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")
filter_options = option_group(
    click.option("--contains", multiple=True, metavar="LABEL", help="Keep what has this label or column. May repeat."),
    click.option("--antecedent", multiple=True, metavar="LABEL", help="Keep the rules that start from it. May repeat."),
    click.option("--consequent", multiple=True, metavar="LABEL", help="Keep the rules that conclude this. May repeat."),
    _study_flag("min_lift"),
    click.option("--best", type=click.IntRange(1), metavar="N", help="Keep the N strongest rules and patterns."),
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


def given(arguments: dict[str, Any], options_class: type) -> dict[str, Any]:
    """The arguments that were set and that are fields of a dataclass."""
    chosen = {field.name: arguments.get(field.name) for field in fields(options_class)}
    return {name: value for name, value in chosen.items() if value is not None and value is not False and value != ()}


def question_of(arguments: dict[str, Any]) -> dict[str, Any]:
    """The fields of Options, with those that name files read."""
    from comine.readers.study_files import with_files_read

    options = given(arguments, Options)
    mode = Options.joint_mode(options) if "mode" in arguments else "mine"
    if mode not in DECLARATIONS["min_lift"].only_in:
        options.pop("min_lift", None)
    return with_files_read(options)
