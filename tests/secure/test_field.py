"""GF(2^128), against Python's integers and a published vector."""

import os
import subprocess
import sys

import numpy as np

from comine.secure.ot import field

MODULUS = 2**128 + 2**7 + 2**2 + 2 + 1


def times(left, right):
    product = 0
    for bit in reversed(range(128)):
        product <<= 1
        if product >> 128:
            product ^= MODULUS
        if right >> bit & 1:
            product ^= left
    return product


def number(block):
    return int.from_bytes(block.tobytes(), "little")


def test_inner_products_equal_those_of_integers():
    rows = np.random.default_rng(0).integers(2**64, size=(30, 7, 2), dtype=np.uint64)
    rows[0] = rows[1, 0] = 2**64 - 1  # the most carries
    expected = []
    for row in rows:
        total = 0
        for block, weight in zip(row, rows[1], strict=True):
            total ^= times(number(block), number(weight))
        expected.append(total)
    assert list(map(number, field.inner_products(rows, rows[1]))) == expected


def test_a_product_from_the_specification_of_gcm():
    """X1 = C · H in test case 2 of McGrew and Viega. GCM has the lowest power in the highest bit of the first byte."""
    c, h, x1 = (
        field.from_bits(np.unpackbits(np.frombuffer(bytes.fromhex(text), np.uint8)))
        for text in (
            "0388dace60b6a392f328c2b971b2fe78",
            "66e94bd4ef8a2c3b884cfa59ca342b2e",
            "5e2ec746917062882c85b0685353deb7",
        )
    )
    assert np.array_equal(field.inner_product(c[None], h[None]), x1)


def test_a_processor_without_carry_less_multiplication_gets_the_same():
    script = f"""
import runpy
tests = runpy.run_path({__file__!r})
tests["test_inner_products_equal_those_of_integers"]()
from numba.core.registry import cpu_target
print(repr(cpu_target.target_context.codegen().magic_tuple()[2]))
"""
    generic = os.environ | {"NUMBA_CPU_NAME": "generic"}
    done = subprocess.run([sys.executable, "-c", script], env=generic, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "''\n"), done.stderr
