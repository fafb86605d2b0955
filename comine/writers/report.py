"""report.html: one page that needs nothing else, and that stays small whatever the size of the result."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from comine.results.result import Part, Result, Subgraph
from comine.writers.drawing import draw, draw_molecule
from comine.writers.maximal import largest_maximal
from comine.writers.phrases import figure, phrase
from comine.writers.remarks import remarks

_MAXIMAL_SHOWN = {"itemsets": 12, "graphs": 24}
_ROWS_SHOWN = 500
_POINTS_SHOWN = 2000
_LARGEST_DRAWN = 100  # vertices


def render_report(result: Result, data_files: dict[Part, str]) -> str:
    environment = Environment(
        loader=PackageLoader("comine.writers", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(figure=figure, phrase=lambda row: phrase(row, result.options.directed))
    script = (files("comine.writers") / "templates/tables.js").read_text(encoding="utf-8")
    maximal = [result.patterns[position] for position in largest_maximal(result, _MAXIMAL_SHOWN[result.findings.kind])]
    return environment.get_template("report.html.jinja").render(
        result=result,
        remarks=remarks(result),
        highlights=_highlights(result),
        maximal=[(pattern, *_picture(result, pattern)) for pattern in maximal],
        tables={part: _table(result, part) for part in result.parts},
        plot=_plot(result),
        data_files=data_files,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _picture(result: Result, pattern: Any) -> tuple[Any, Any]:
    """A drawing, or else a molecule, or neither."""
    if not isinstance(pattern, Subgraph) or len(pattern.vertices) > _LARGEST_DRAWN:
        return None, None
    molecule = draw_molecule(pattern) if result.about.get("molecules") else None
    return None if molecule else draw(pattern, result.options.directed), molecule


def _table(result: Result, part: Part) -> dict[str, Any]:
    measures = [name for name in result.measures(part, np.empty(0, np.int64)) if not name.startswith("count_")]
    return {"rows": result.rows(part)[:_ROWS_SHOWN], "measures": measures}


def _highlights(result: Result) -> list[tuple[str, Any]]:
    """A few rows worth a sentence, each with the reason."""
    found, positions = list[tuple[str, Any]](), np.arange(result.size("patterns"))
    if result.records and len(positions):
        found.append(("The commonest pattern", result.patterns[0]))
        lengths = result.findings.table.lengths[result.table_rows("patterns", positions)[:, 0]]
        if result.findings.kind == "itemsets" and lengths[0] == 1 < lengths.max():
            found.append(("The commonest combination", result.patterns[int((lengths > 1).argmax())]))
    if result.size("rules"):
        measures = result.measures("rules", np.arange(result.size("rules")))
        if "lift" in measures:
            gains = measures["support"] * (
                1 - 1 / np.maximum(measures["lift"], 1e-9)
            )  # leverage: the share of records beyond chance
            found.append(("The rule furthest beyond chance", result.rules[int(gains.argmax())]))
        else:
            found.append(("The simplest rule", result.rules[0]))
        if "verdict" in measures and (failed := measures["verdict"] == "fails").any():
            found.append(("A rule that holds here but not overall", result.rules[int(failed.argmax())]))
    return found


def _plot(result: Result) -> dict[str, Any] | None:
    """Support against confidence for an even sample of the rules, each from 0 to 1 within its axis."""
    total = result.size("rules")
    if not total or not result.records:
        return None
    measures = result.measures("rules", np.unique(np.linspace(0, total - 1, _POINTS_SHOWN).astype(np.int64)))
    supports, confidences = np.log(np.maximum(measures["support"], 1 / result.records)), measures["confidence"]
    (left, right), bottom = (
        (supports.min() - 0.05, supports.max() + 0.05),
        min(np.floor(confidences.min() * 10) / 10, 0.9),
    )
    across, up = (supports - left) / (right - left), (confidences - bottom) / (1 - bottom)
    ticks = np.linspace(0, 1, 5)
    return {
        "points": list(zip(across.tolist(), up.tolist(), (measures["lift"] >= 2).tolist(), strict=True)),
        "ticks": list(
            zip(
                ticks.tolist(),
                np.exp(left + ticks * (right - left)).tolist(),
                (bottom + ticks * (1 - bottom)).tolist(),
                strict=True,
            )
        ),
    }
