"""Secret values, of which each site holds a random share.

They are types of their own, so that neither mypy nor Python lets one pass for a public value. Only `Arithmetic`
opens them. The operations here are linear, so each site does them on its own share, with no message.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, Self

import numpy as np

from comine.base.ragged import Array


@dataclass(frozen=True, eq=False)
class Shared:
    own: Array  # this site's share

    def __bool__(self) -> NoReturn:
        raise TypeError("a shared value has no truth until it is opened")

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.own[index])

    def reshape(self, *shape: int) -> Self:
        return type(self)(self.own.reshape(shape))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """One below the other."""
        return cls(np.concatenate([part.own for part in parts]))

    @classmethod
    def columns(cls, parts: Sequence[Self]) -> Self:
        """Side by side."""
        return cls(np.stack([part.own for part in parts], axis=1))


class SharedBits(Shared):
    """Each bit is the XOR of the sites' shares, which are uint8."""


class SharedNumbers(Shared):
    """Each number is the sum modulo 2^64 of the sites' shares, which are int64."""

    def __add__(self, other: "SharedNumbers") -> "SharedNumbers":
        return SharedNumbers(self.own + other.own)

    def __sub__(self, other: "SharedNumbers") -> "SharedNumbers":
        return SharedNumbers(self.own - other.own)

    def __mul__(self, public: int | Array) -> "SharedNumbers":
        return SharedNumbers(self.own * public)

    def sum(self) -> "SharedNumbers":
        return SharedNumbers(self.own.sum(keepdims=True))
