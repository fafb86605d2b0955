"""Putting the page together. Its policy lets it load nothing, and run only the scripts that it came with."""

import base64
import hashlib
import re
from datetime import date
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from comine.results.listing import Part
from comine.results.result import Result
from comine.study.kinds import KINDS
from comine.writers import phrases
from comine.writers.remarks import remarks
from comine.writers.report.glossary import figure_meanings, terms_in
from comine.writers.report.molecules import shows_molecules
from comine.writers.report.opening import highlights
from comine.writers.report.plot import plot_of
from comine.writers.report.shapes import packed_graphs
from comine.writers.report.tables import Table

# dagre.min.js is the makers' own build of @dagrejs/dagre 3.1.5, unchanged. Its licence goes into the page with it.
_LAYERED_LAYOUT = ("dagre.min.js.LEGAL.txt", "dagre.min.js")
_FOR_GRAPHS = ("springs.js", "layers.js", "drawing.js", "graphs.js")
_FOR_MOLECULES = ("springs.js", "drawing.js", "molecule.js", "graphs.js")
_FOR_TABLES = ("unpack.js", "rows.js", "table.js", "start.js")

_COMMAND_OR_FLAG = re.compile(r"`(comine[^`]*)`|(?<!\S)(--[a-z][a-z-]+)")


def render_report(result: Result, data_files: dict[Part, str]) -> str:
    opening = highlights(result)
    tables = {part: Table(listing, opening) for part, listing in result.listings.items() if len(listing)}
    scripts = _scripts(result) if tables else []
    return (
        _environment()
        .get_template("report.html.jinja")
        .render(
            result=result,
            kind=KINDS[result.findings.kind],
            target=result.options.target,
            molecules=shows_molecules(result),
            today=date.today(),
            remarks=[line for line in remarks(result) if line not in result.withheld],
            highlights=opening,
            tables=tables,
            data_files=data_files,
            scripts=scripts,
            allowed_scripts=" ".join(map(_allowance, scripts)) or "'none'",
        )
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("comine.writers", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for function in (phrases.cell, phrases.counted, phrases.figure, phrases.heading, phrases.interval, phrases.phrase):
        environment.globals[function.__name__] = function
    environment.globals.update(
        is_from_pooling=phrases.is_from_pooling,
        any_order=phrases.ANY_ORDER,
        figure_meanings=figure_meanings,
        packed_graphs=packed_graphs,
        plot_of=plot_of,
        terms_in=terms_in,
    )
    environment.filters["with_code"] = _with_code
    return environment


def _with_code(text: str) -> Markup:
    """Commands and flags in a sentence that was written for a terminal, set as code."""
    return Markup(_COMMAND_OR_FLAG.sub(r"<code>\1\2</code>", str(escape(text))))


def _scripts(result: Result) -> list[str]:
    if not KINDS[result.findings.kind].has_edges:
        return [_joined(*_FOR_TABLES)]
    if shows_molecules(result):
        return [_joined(*_FOR_MOLECULES, *_FOR_TABLES)]
    return [_joined(*_LAYERED_LAYOUT), _joined(*_FOR_GRAPHS, *_FOR_TABLES)]


def _joined(*names: str) -> str:
    folder = files("comine.writers") / "templates"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)


def _allowance(script: str) -> str:
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return f"'sha256-{digest}'"
