"""report.html: one page that needs nothing else."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from comine.result import Part, Result
from comine.writers.phrases import phrase

_SHOWN = 500


def render_report(result: Result, data_files: dict[Part, str]) -> str:
    environment = Environment(loader=PackageLoader("comine.writers", "."), autoescape=True, undefined=StrictUndefined)
    parts = {"patterns": result.patterns[:_SHOWN], "rules": result.rules[:_SHOWN]}
    return environment.get_template("report.html.jinja").render(
        question=result.question,
        learned=result.learned,
        parts={part: [phrase(row, result.options.directed) for row in parts[part]] for part in result.parts},
        data_files=data_files,
    )
