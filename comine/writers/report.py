"""report.html: one page that needs nothing else, and that stays small whatever the size of the result."""

import base64
import hashlib
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from comine.results.filters import Filters, narrowed
from comine.results.listing import Listing, Part, PatternListing, RuleListing
from comine.results.result import Result
from comine.results.rows import Itemset, Subgraph
from comine.study.kinds import KINDS
from comine.writers.drawing import Drawing, draw, draw_molecule
from comine.writers.maximal import largest_maximal
from comine.writers.phrases import cell, ends, figure, from_pooling, is_from_pooling, shown_figures, sort_value
from comine.writers.remarks import remarks

_MAXIMAL_WRITTEN = 12
_MAXIMAL_DRAWN = 24
_ROWS_SHOWN = 500
_POINTS_SHOWN = 2000
_LARGEST_DRAWN = 100  # vertices
_MARKED_LIFT = 2
_TICKS = 5
_SUPPORT_MARGIN = 0.05  # beside the points, in natural logarithms


class _Card(NamedTuple):
    pattern: Itemset | Subgraph
    drawing: Drawing | None = None
    molecule: tuple[str, str] | None = None


class _Highlight(NamedTuple):
    reason: str
    row: Any


def render_report(result: Result, data_files: dict[Part, str]) -> str:
    environment = Environment(
        loader=PackageLoader("comine.writers", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        figure=figure, cell=cell, ends=ends, sort_value=sort_value, is_from_pooling=is_from_pooling
    )
    environment.globals.update(phrase=lambda row: row.phrase(result.options.directed))
    script = (files("comine.writers") / "templates/tables.js").read_text(encoding="utf-8")
    return environment.get_template("report.html.jinja").render(
        result=result,
        remarks=remarks(result),
        highlights=_pattern_highlights(result.pattern_listing) + _rule_highlights(result.rule_listing),
        maximal=_cards(result),
        tables={part: _table(listing) for part, listing in result.listings.items()},
        plot=_plot(result.rule_listing),
        data_files=data_files,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _cards(result: Result) -> list[_Card]:
    most = _MAXIMAL_DRAWN if KINDS[result.findings.kind].has_edges else _MAXIMAL_WRITTEN
    return [_card(result, result.patterns[position]) for position in largest_maximal(result, most)]


def _card(result: Result, pattern: Itemset | Subgraph) -> _Card:
    if not isinstance(pattern, Subgraph) or len(pattern.vertices) > _LARGEST_DRAWN:
        return _Card(pattern)
    if result.about.get("molecules") and (molecule := draw_molecule(pattern)):
        return _Card(pattern, molecule=molecule)
    return _Card(pattern, drawing=draw(pattern, result.options.directed))


def _table(listing: Listing) -> dict[str, Any]:
    return {"rows": listing.rows[:_ROWS_SHOWN], "total": len(listing), "measures": shown_figures(listing)}


def _pattern_highlights(listing: PatternListing) -> list[_Highlight]:
    if not len(listing) or not listing.measure_names:
        return []
    highlights = [_Highlight("The commonest pattern", listing.rows[0])]
    combinations = np.flatnonzero(listing.sizes() > 1)
    if KINDS[listing.findings.kind].has_rules and len(combinations) and combinations[0] > 0:
        highlights.append(_Highlight("The commonest combination", listing.rows[int(combinations[0])]))
    return highlights


def _rule_highlights(listing: RuleListing) -> list[_Highlight]:
    if not len(listing):
        return []
    if not listing.measure_names:
        return [_Highlight("The simplest rule", listing.rows[0])]
    strongest = RuleListing(narrowed(listing.findings, Filters(best=1))).rows
    highlights = [_Highlight("The rule most surely beyond chance", row) for row in strongest]
    measures = listing.measures(listing.positions)
    if "adjusted_lift" in measures:
        pooled_lifts = np.where(from_pooling(measures["lift"], measures["adjusted_lift"]), measures["lift"], 0)
        if pooled_lifts.any():
            highlights.append(_Highlight("A rule that pooling makes up", listing.rows[int(pooled_lifts.argmax())]))
    if "verdict" in measures and len(failed := np.flatnonzero(measures["verdict"] == "fails")):
        highlights.append(_Highlight("A rule that holds here but not overall", listing.rows[int(failed[0])]))
    return highlights


def _plot(listing: RuleListing) -> dict[str, Any] | None:
    """Support against confidence for an even sample of the rules, each from 0 to 1 within its axis."""
    records = listing.findings.records
    if not len(listing) or not records:
        return None
    sample = np.unique(np.linspace(0, len(listing) - 1, _POINTS_SHOWN).astype(np.int64))
    measures = listing.measures(sample)
    log_supports = np.log(np.maximum(measures["support"], 1 / records))
    left = log_supports.min() - _SUPPORT_MARGIN
    width = log_supports.max() + _SUPPORT_MARGIN - left
    bottom = min(np.floor(measures["confidence"].min() * 10) / 10, 0.9)

    across = (log_supports - left) / width
    up = (measures["confidence"] - bottom) / (1 - bottom)
    marked = measures.get("adjusted_lift", measures["lift"]) >= _MARKED_LIFT
    ticks = np.linspace(0, 1, _TICKS)
    tick_supports = np.exp(left + ticks * width)
    tick_confidences = bottom + ticks * (1 - bottom)
    return {
        "points": list(zip(across.tolist(), up.tolist(), marked.tolist(), strict=True)),
        "ticks": list(zip(ticks.tolist(), tick_supports.tolist(), tick_confidences.tolist(), strict=True)),
    }
