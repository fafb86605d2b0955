"""Disclosures beyond those of a plain study. No standing approval covers one unless it names it."""

from typing import Literal, get_args

Extra = Literal["everywhere", "lift", "bands", "statistics"]

EXTRAS: tuple[Extra, ...] = get_args(Extra)
