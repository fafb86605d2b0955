"""An exact sampler of integer vectors with P(z) ∝ q^‖z‖∞, for a rational q.

Draw a radius r with weight (2r + 1)^m · q^r, then a uniform point of the cube of that radius. A point z is in
every cube with r >= ‖z‖∞, so its probability is proportional to the sum of q^r over those, and so to q^‖z‖∞.

The radius is exact too. Σ (2r + 1)^m · q^r = B(q) / (1 − q)^(m + 1), where B has the Eulerian numbers of type B
as its coefficients. So r is k, drawn with weight B_k · q^k, plus m + 1 geometric draws.
"""

import functools
import math
import secrets
from bisect import bisect_right
from fractions import Fraction
from itertools import accumulate

import gmpy2

_RATIO_BITS = 48
_SERIES_TERMS = 12
_BITS_A_DRAW = 64
_GUARD_BITS = 64  # of the logarithms, beyond those of U


@functools.lru_cache(maxsize=16)
def ratio_for(epsilon: Fraction) -> Fraction:
    """A q >= e^(−ε). A partial sum of the series of e^ε is too small, and the quotient is rounded up."""
    series = sum(epsilon**power / math.factorial(power) for power in range(_SERIES_TERMS))
    return Fraction(math.ceil(2**_RATIO_BITS / series), 2**_RATIO_BITS)


def sample(size: int, ratio: Fraction) -> list[int]:
    """`ratio` is below 1, and its denominator is a power of two."""
    radius = _eulerian_draw(size, ratio) + sum(geometric(ratio) for _ in range(size + 1))
    return [secrets.randbelow(2 * radius + 1) - radius for _ in range(size)]


def _eulerian_draw(size: int, ratio: Fraction) -> int:
    """A k with weight B_k · q^k. The weights are scaled to whole numbers."""
    numerator = gmpy2.mpz(ratio.numerator)
    denominator = gmpy2.mpz(ratio.denominator)
    weights = (number * numerator**k * denominator ** (size - k) for k, number in enumerate(_eulerian(size)))
    bounds = list(accumulate(weights))
    return bisect_right(bounds, secrets.randbelow(int(bounds[-1])))


@functools.lru_cache(maxsize=16)
def _eulerian(size: int) -> list[int]:
    """B(size, k) for each k, from B(n, k) = (2k + 1) · B(n − 1, k) + (2(n − k) + 1) · B(n − 1, k − 1)."""
    row = [1]
    for n in range(1, size + 1):
        pairs = zip([*row, 0], [0, *row], strict=True)
        row = [(2 * k + 1) * same + (2 * (n - k) + 1) * lower for k, (same, lower) in enumerate(pairs)]
    return row


def geometric(ratio: Fraction) -> int:
    """The g with q^(g + 1) < U <= q^g for a uniform U, so that P(g) = (1 − q) · q^g.

    That is the whole part of log U / log q. U's bits are drawn until they leave only one g.
    """
    drawn = bits = 0
    while True:
        drawn = drawn << _BITS_A_DRAW | secrets.randbits(_BITS_A_DRAW)
        bits += _BITS_A_DRAW
        if drawn:  # or else U has no lower bound with a logarithm
            least, most = _geometric_bounds(ratio, drawn, bits)
            if least == most:
                return int(least)


def _geometric_bounds(ratio: Fraction, drawn: int, bits: int) -> tuple[gmpy2.mpz, gmpy2.mpz]:
    """Bounds on g, for a U whose first `bits` bits are `drawn`. Every step is rounded outward."""
    down, up = _roundings(bits)
    least_log_q, most_log_q = _log_bounds(ratio.numerator, ratio.denominator, bits)
    low = down.div(drawn, 1 << bits)  # exact
    high = down.div(drawn + 1, 1 << bits)
    # The logarithms are negative, so rounding one up makes it smaller in size.
    least = down.div(up.log(high), least_log_q)
    most = up.div(down.log(low), most_log_q)
    return math.floor(gmpy2.mpq(least)), math.floor(gmpy2.mpq(most))


@functools.lru_cache(maxsize=16)
def _log_bounds(numerator: int, denominator: int, bits: int) -> tuple[gmpy2.mpfr, gmpy2.mpfr]:
    down, up = _roundings(bits)
    q = down.div(numerator, denominator)  # exact
    return down.log(q), up.log(q)


def _roundings(bits: int) -> tuple[gmpy2.context, gmpy2.context]:
    """Arithmetic that rounds down, and arithmetic that rounds up."""
    precision = bits + _GUARD_BITS
    down = gmpy2.context(precision=precision, round=gmpy2.RoundDown)
    up = gmpy2.context(precision=precision, round=gmpy2.RoundUp)
    return down, up
