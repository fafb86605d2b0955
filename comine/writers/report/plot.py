"""The report's plot of support against confidence."""

from typing import NamedTuple

import numpy as np

from comine.results.listing import Listing

_POINTS_SHOWN = 2000
_LEAST_POINTS = 10
_MARKED_LIFT = 2
_TICKS = 5
_SUPPORT_MARGIN = 0.05  # beside the points, in natural logarithms


class Plot(NamedTuple):
    """Places run from 0 to 1 along each axis."""

    points: list[tuple[float, float, bool]]  # across, up, and whether it is well beyond chance
    ticks: list[tuple[float, float, float]]  # the place, and the support and the confidence there


def plot_of(listing: Listing) -> Plot | None:
    """For an even sample of the rows, if they have both figures."""
    records = listing.findings.records
    if len(listing) < _LEAST_POINTS or not records or "confidence" not in listing.measure_names:
        return None
    sample = np.unique(np.linspace(0, len(listing) - 1, _POINTS_SHOWN).astype(np.int64))
    measures = listing.measures(sample)
    confidences = np.clip(np.nan_to_num(measures["confidence"]), 0, 1)
    log_supports = np.log(np.maximum(measures["support"], 1 / records))
    left = log_supports.min() - _SUPPORT_MARGIN
    width = log_supports.max() + _SUPPORT_MARGIN - left
    bottom = min(np.floor(confidences.min() * 10) / 10, 0.9)

    across = (log_supports - left) / width
    up = (confidences - bottom) / (1 - bottom)
    lifts = measures["adjusted_lift"] if "adjusted_lift" in measures else measures["lift"]
    ticks = np.linspace(0, 1, _TICKS)
    tick_supports = np.minimum(np.exp(left + ticks * width), 1)
    tick_confidences = bottom + ticks * (1 - bottom)
    return Plot(
        points=list(zip(across.tolist(), up.tolist(), (lifts >= _MARKED_LIFT).tolist(), strict=True)),
        ticks=list(zip(ticks.tolist(), tick_supports.tolist(), tick_confidences.tolist(), strict=True)),
    )
