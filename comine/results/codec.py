"""Findings to and from their protobuf message. Whatever comes in is checked here."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import DTypeLike

from comine.base.ragged import Array, Ragged
from comine.errors import SiteError
from comine.limits import MAX_PATTERNS, MAX_SITES
from comine.results.bands import RULE_FIGURES, Banded
from comine.results.cubes import MOST_FREE, Cubes
from comine.results.findings import Findings
from comine.results.forms import all_below
from comine.results.statistics import Sums
from comine.study.codec import decode_kind, encode_kind
from comine.study.schema import Floors
from comine.v1 import result_pb2

FINDINGS_FORMAT = 2  # format 1 lacks only fields that came later
_MOST_VALUES = 2**31  # as many as the longest message could list
_WIDTHS = (1, 2, 4, 8)
_FULL_WIDTH = 8  # for figures whose size must not show in the length


def _packed(array: Array | None, width: int | None = None) -> Any:
    """Entries that are not negative take the least width that they fit, unless one is given."""
    if array is None:
        return None
    if width is None:
        largest = int(array.max(initial=0))
        width = np.min_scalar_type(-1 - largest).itemsize
    return b"".join([bytes([width]), np.ascontiguousarray(array, f"<i{width}").data])


def _unpacked(data: bytes, columns: tuple[int, ...] = (), dtype: DTypeLike = np.int64) -> Any:
    if not data:
        return None
    width = data[0]
    if width not in _WIDTHS:
        raise ValueError("an unknown width")
    entries = np.frombuffer(data, f"<i{width}", offset=1)
    return entries.astype(dtype).reshape(-1, *columns)


def encode_findings(findings: Findings) -> bytes:
    cubes = findings.cubes
    rows = findings.table if cubes is None else cubes.largest
    keeps_all = np.array_equal(findings.kept, np.arange(findings.table.height))
    return result_pb2.Findings(
        format=FINDINGS_FORMAT,
        kind=encode_kind(findings.kind),
        labels=findings.labels,
        values=_packed(rows.values),
        lengths=_packed(rows.lengths),
        free=None if cubes is None else _packed(cubes.free.lengths),
        kept=b"" if keeps_all else _packed(findings.kept),
        rules=_packed(findings.rules),
        counts=_packed(findings.counts, _FULL_WIDTH),
        verdicts=_packed(findings.verdicts),
        intervals=_packed(findings.intervals, _FULL_WIDTH),
        cut_short=findings.cut_short,
        threshold=findings.threshold,
        reliable_count=findings.reliable_count,
        floors=findings.floors.sizes,
        floors_count_persons=findings.floors.unit == "person",
        of_one_site=findings.of_one_site,
        sums=_packed(findings.sums, _FULL_WIDTH),
        bands=_encoded_bands(findings.bands),
        is_contrast=findings.is_contrast,
        others=_packed(findings.others, _FULL_WIDTH),
        steps=_packed(findings.steps),
    ).SerializeToString()


def _encoded_bands(bands: Mapping[str, Banded]) -> result_pb2.Bands | None:
    figures = [
        result_pb2.Banded(figure=figure, lower_ends=banded.lower_ends.tolist(), numbers=banded.numbers.tobytes())
        for figure, banded in bands.items()
    ]
    return result_pb2.Bands(figures=figures) if figures else None


def encode_own_counts(own: Findings) -> bytes:
    """Bytes that, appended to a site's findings for the analyst, put its own counts in the place of all shares."""
    counts = _packed(own.counts)
    others = _packed(own.others)
    return result_pb2.Findings(counts=counts, others=others, of_one_site=True).SerializeToString()


def decode_findings(data: bytes) -> Findings:
    try:
        findings = _decoded(result_pb2.Findings.FromString(data))
    except (DecodeError, ValueError, TypeError) as error:
        raise SiteError("the result is damaged") from error
    if not _is_valid(findings):
        raise SiteError("the result is damaged")
    return findings


def _decoded(message: result_pb2.Findings) -> Findings:
    if not 1 <= message.format <= FINDINGS_FORMAT:
        raise SiteError(f"the result has format {message.format}, which needs a newer comine")
    rows = Ragged.from_lengths(_unpacked(message.values, dtype=np.int32), _unpacked(message.lengths))
    if rows.offsets[-1] != len(rows.values):
        raise ValueError("lengths that do not add up")
    cubes = _checked_cubes(rows, _unpacked(message.free)) if message.HasField("free") else None
    table = rows if cubes is None else cubes.itemsets()
    findings = Findings(
        kind=decode_kind(message),
        labels=list(message.labels),
        table=table,
        cubes=cubes,
        kept=_unpacked(message.kept) if message.kept else np.arange(table.height),
        rules=_unpacked(message.rules, (3,)),
        counts=_unpacked(message.counts),
        verdicts=_unpacked(message.verdicts),
        intervals=_unpacked(message.intervals, (2,)),
        cut_short=message.cut_short,
        threshold=message.threshold if message.HasField("threshold") else None,
        reliable_count=message.reliable_count if message.HasField("reliable_count") else None,
        floors=Floors(tuple(message.floors), "person" if message.floors_count_persons else "record"),
        of_one_site=message.of_one_site,
        is_contrast=message.is_contrast,
        others=_unpacked(message.others),
        steps=_unpacked(message.steps, (2,)),
    )
    if message.of_one_site:
        return findings
    bands = {
        each.figure: Banded(np.array(each.lower_ends), np.frombuffer(each.numbers, np.uint8))
        for each in message.bands.figures
    }
    return replace(findings, sums=_unpacked(message.sums, (len(Sums._fields),)), bands=bands)


def _checked_cubes(rows: Ragged, free: Array) -> Cubes:
    """A few bytes could otherwise stand for more itemsets than there is memory."""
    if len(free) != rows.height or not all_below(free, MOST_FREE + 1) or (free > rows.lengths).any():
        raise ValueError("free items that are not in their rows")
    itemsets = np.exp2(free)
    if itemsets.sum() > MAX_PATTERNS + 1 or itemsets @ (rows.lengths - free / 2) > _MOST_VALUES:
        raise ValueError("too many itemsets")
    return Cubes(rows.first(rows.lengths - free), rows.last(free))


def _is_valid(findings: Findings) -> bool:
    """Whether every position that the findings hold lies within its list."""
    table = findings.table
    return (
        all_below(table.lengths - 1, len(table.values))
        and findings.form.is_valid(table)
        and all_below(findings.kept, table.height)
        and all_below(findings.rule_rows, table.height)
        and (findings.intervals is None or len(findings.intervals) == table.height)
        and (findings.counts is None or len(findings.counts) == table.height + 1)
        and len(findings.floors.sizes) in (0, *range(2, MAX_SITES + 1))
        and (findings.sums is None or len(findings.sums) == len(findings.implication_rows))
        and (findings.others is None or len(findings.others) == table.height + 1)
        and (findings.others is not None) == (findings.is_contrast and findings.counts is not None)
        and (findings.steps is None or all_below(findings.steps, table.height + findings.steps.size))
        and (not findings.bands or _has_all_bands(findings))
    )


def _has_all_bands(findings: Findings) -> bool:
    heights = {"support": findings.table.height}
    if findings.has_bands:
        heights["records"] = 1
        if findings.has_implications:
            heights |= dict.fromkeys(RULE_FIGURES, len(findings.implication_rows))
    return heights == {figure: len(banded.numbers) for figure, banded in findings.bands.items()}
