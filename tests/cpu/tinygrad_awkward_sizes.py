"""A test suite such as tinygrad's own, to be captured: operations at sizes that fill no vector."""

import os
import zlib

import numpy as np
import pytest
from tinygrad_differential import compare, operations

SHAPES = [(1, 1), (1, 3), (1, 7), (45, 65)]
DTYPES = ["float32", "int32", "int8", "uint16", "bool"]
NEEDS_ROWS = ["conv", "max_pool", "std"]

CASES = [
    pytest.param(name, dtype, shape, *rest, id=f"{name}-{dtype}-{shape[0]}x{shape[1]}")
    for name, dtype, own_shape, *rest in operations()
    for shape in SHAPES
    if not own_shape and not name.startswith("cast")
    if dtype in DTYPES or (dtype == "float16" and shape == (1, 7))
    if name not in NEEDS_ROWS or shape[0] > 1
]
if os.environ.get("REVERSED"):
    CASES.reverse()


@pytest.mark.parametrize(("name", "dtype", "shape", "ours", "theirs"), CASES)
def test_operation(name, dtype, shape, ours, theirs):
    seed = zlib.crc32(f"{name} {dtype} {shape}".encode())
    compare(np.random.default_rng(seed), name, dtype, shape, ours, theirs)
