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


def ratio_for(epsilon: Fraction) -> Fraction:
    """A q >= e^(−ε). A partial sum of the series of e^ε is too small, and the quotient is rounded up."""
    series = sum(epsilon**power / math.factorial(power) for power in range(12))
    return Fraction(math.ceil(2**_RATIO_BITS / series), 2**_RATIO_BITS)


def sample(size: int, ratio: Fraction) -> list[int]:
    """`ratio` is below 1, and its denominator is a power of two."""
    weights = (
        number * gmpy2.mpz(ratio.numerator) ** k * gmpy2.mpz(ratio.denominator) ** (size - k)
        for k, number in enumerate(_eulerian(size))
    )
    bounds = list(accumulate(weights))
    radius = bisect_right(bounds, secrets.randbelow(int(bounds[-1]))) + sum(geometric(ratio) for _ in range(size + 1))
    return [secrets.randbelow(2 * radius + 1) - radius for _ in range(size)]


@functools.lru_cache(maxsize=16)
def _eulerian(size: int) -> list[int]:
    row = [1]
    for n in range(1, size + 1):
        pairs = zip([*row, 0], [0, *row], strict=True)
        row = [(2 * k + 1) * same + (2 * (n - k) + 1) * lower for k, (same, lower) in enumerate(pairs)]
    return row


def geometric(ratio: Fraction) -> int:
    """The g with q^(g + 1) < U <= q^g for a uniform U, so that P(g) = (1 − q) · q^g.

    U's bits are drawn until bounds on the logarithms, rounded outward, leave only one g.
    """
    drawn = bits = 0
    while True:
        drawn, bits = drawn << 64 | secrets.randbits(64), bits + 64
        down, up = (gmpy2.context(precision=bits + 64, round=way) for way in (gmpy2.RoundDown, gmpy2.RoundUp))
        q = down.div(ratio.numerator, ratio.denominator)  # exact, as are the ends of U
        low, high = (down.div(end, 1 << bits) for end in (drawn, drawn + 1))
        least, most = down.div(up.log(high), down.log(q)), up.div(down.log(low), up.log(q))
        if drawn and (whole := math.floor(gmpy2.mpq(least))) == math.floor(gmpy2.mpq(most)):
            return int(whole)
