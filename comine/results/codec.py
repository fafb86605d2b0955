"""Findings to and from their protobuf message. Whatever comes in is checked here."""

from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from comine.base.ragged import Array, Ragged, ranges
from comine.errors import SiteError
from comine.results.findings import Findings
from comine.study.codec import _KINDS, _kind
from comine.v1 import result_pb2

FINDINGS_FORMAT = 1


def _packed(array: Array | None, width: int = 0) -> Any:
    """Entries that are not negative take the least width that they fit, unless one is given."""
    if array is None:
        return None
    width = width or np.min_scalar_type(-1 - int(array.max(initial=0))).itemsize
    return b"".join([bytes([width]), np.ascontiguousarray(array, f"<i{width}").data])


def _unpacked(message: result_pb2.Findings, field: Any, *shape: int) -> Any:
    if not (data := getattr(message, field)):
        return None
    if data[0] not in (1, 2, 4, 8):
        raise ValueError("an unknown width")
    return (
        np.frombuffer(data, f"<i{data[0]}", offset=1)
        .astype(np.int32 if field == "values" else np.int64)
        .reshape(-1, *shape)
    )


def encode_findings(findings: Findings) -> bytes:
    return result_pb2.Findings(
        format=FINDINGS_FORMAT,
        kind=_KINDS[findings.kind],
        labels=findings.labels,
        values=_packed(findings.table.values),
        lengths=_packed(findings.table.lengths),
        kept=_packed(findings.kept),
        rules=_packed(findings.rules),
        counts=_packed(findings.counts, 8),
        verdicts=_packed(findings.verdicts),
        intervals=_packed(findings.intervals, 8),
        cut_short=findings.cut_short,
    ).SerializeToString()


def encode_counts(counts: Array) -> bytes:
    """Bytes that replace the counts of the encoded findings to which they are appended."""
    return result_pb2.Findings(counts=_packed(counts, 8)).SerializeToString()


def decode_findings(data: bytes) -> Findings:
    try:
        message = result_pb2.Findings.FromString(data)
        if message.format != FINDINGS_FORMAT:
            raise SiteError(f"the result has format {message.format}, which needs a newer comine")
        findings = Findings(
            _kind(message),
            list(message.labels),
            Ragged.from_lengths(_unpacked(message, "values"), _unpacked(message, "lengths")),
            _unpacked(message, "kept"),
            _unpacked(message, "rules", 3),
            _unpacked(message, "counts"),
            _unpacked(message, "verdicts"),
            _unpacked(message, "intervals", 2),
            message.cut_short,
        )
    except (DecodeError, ValueError, TypeError) as error:
        raise SiteError("the result is damaged") from error
    if not _is_whole(findings):
        raise SiteError("the result is damaged")
    return findings


def _is_whole(findings: Findings) -> bool:
    def below(array: Array | None, bound: int) -> bool:
        return array is None or not array.size or bool(array.min() >= 0 and array.max() < bound)

    table = findings.table
    return (
        findings.kept is not None
        and table.offsets[-1] == len(table.values)
        and below(table.lengths - 1, len(table.values))
        and (below(table.values, len(findings.labels)) if findings.kind == "itemsets" else _are_graphs(findings))
        and below(findings.kept, table.height)
        and below(findings.rules, table.height)
        and (findings.intervals is None or len(findings.intervals) == table.height)
        and (findings.counts is None or len(findings.counts) == table.height + 1)
    )


def _are_graphs(findings: Findings) -> bool:
    table = findings.table
    orders = table.values[table.offsets[:-1]].astype(np.int64)
    edge_values = table.lengths - 1 - orders
    if (orders < 1).any() or (edge_values < 3).any() or (edge_values % 3).any() or (table.values < 0).any():
        return False
    edges = table.values[ranges(table.offsets[:-1] + 1 + orders, edge_values)].reshape(-1, 3)
    labels = np.append(table.values[ranges(table.offsets[:-1] + 1, orders)], edges[:, 2])
    return bool(
        (labels < len(findings.labels)).all() and (edges[:, :2] < np.repeat(orders, edge_values // 3)[:, None]).all()
    )
