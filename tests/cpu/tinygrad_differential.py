"""Runs seeded tinygrad operations on whatever CUDA driver it finds, against NumPy.

Prints one line of JSON for each operation. Arguments: the seed, and N to run every N-th only.
"""

import ctypes
import json
import sys
from itertools import product

import ml_dtypes
import numpy as np
from tinygrad import Device, Tensor, dtypes

from support.cuda import COUNTS, RawReport

FLOATS = {
    "float16": (dtypes.half, 4e-3),
    "bfloat16": (dtypes.bfloat16, 3e-2),
    "float32": (dtypes.float, 2e-5),
    "float64": (dtypes.double, 1e-9),
}
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
EIGHTS = {"float8_e4m3fn": dtypes.fp8e4m3, "float8_e5m2": dtypes.fp8e5m2}


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def windows(x, size):
    return np.lib.stride_tricks.sliding_window_view(x, (size, size), axis=(-2, -1))


# Name: for tinygrad, and for NumPy where that is spelt differently. a and b are matrices.
COMMON = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a - b,
    "multiply": lambda a, b: a * b,
    "less": lambda a, b: a < b,
    "maximum": (lambda a, b: a.maximum(b), np.maximum),
    "where": (lambda a, b: (a > b).where(a, b + b), lambda a, b: np.where(a > b, a, b + b)),
    "sum": lambda a, _: a.sum(1),
    "max": lambda a, _: a.max(),
    "argmax": lambda a, _: a.argmax(1),
    "cumsum": lambda a, _: a.cumsum(0),
    "transpose": lambda a, b: a.T + b[0, 0],
    "pad": (
        lambda a, _: a.pad(((1, 2), (3, 0)))[::-1],
        lambda a, _: np.pad(a, ((1, 2), (3, 0)))[::-1],
    ),
    "matmul": lambda a, b: a @ b.T,
}
FLOAT_ONLY = {
    "divide": lambda a, b: a / (b * b + 1),
    "exp": (lambda a, _: a.exp(), lambda a, _: np.exp(a)),
    "log": (lambda a, _: (a * a + 1).log(), lambda a, _: np.log(a * a + 1)),
    "sqrt": (lambda a, _: a.abs().sqrt(), lambda a, _: np.sqrt(abs(a))),
    "sin": (lambda a, _: a.sin(), lambda a, _: np.sin(a)),
    "tanh": (lambda a, _: a.tanh(), lambda a, _: np.tanh(a)),
    "floor": (lambda a, _: a.floor(), lambda a, _: np.floor(a)),
    "softmax": (lambda a, _: a.softmax(), lambda a, _: softmax(a)),
    "std": (lambda a, _: a.std(), lambda a, _: a.std(ddof=1)),
    "conv": (
        lambda a, b: a[None, None].conv2d(b[None, None, :3, :3])[0, 0],
        lambda a, b: (windows(a, 3) * b[:3, :3]).sum((-2, -1)),
    ),
    "max_pool": (
        lambda a, _: a[None, None].max_pool2d(2)[0, 0],
        lambda a, _: windows(a, 2)[::2, ::2].max((-2, -1)),
    ),
}
INTEGER_ONLY = {
    "floor_divide": lambda a, b: a // (b & 15 | 1),
    "modulo": lambda a, b: a % (b & 15 | 1),
    "divide_by_seven": lambda a, _: a // 7,
    "logic": lambda a, b: a & b ^ ~a,
    "shifts": lambda a, b: (a << 3) | (b >> 2),
}


def numpy_dtype(name):
    return np.dtype(getattr(ml_dtypes, name, name))


def tinygrad_dtype(name):
    return EIGHTS.get(name) or getattr(dtypes, name)


def to_tensor(array):
    bits = Tensor(array.view(f"u{array.itemsize}"))
    return (
        bits != 0 if array.dtype.kind == "b" else bits.bitcast(tinygrad_dtype(array.dtype.name))
    ).realize()


def from_tensor(tensor):
    name = next((n for n in ["bfloat16", *EIGHTS] if tensor.dtype == tinygrad_dtype(n)), None)
    if not name:
        return tensor.numpy()
    bits = tensor.realize().bitcast(dtypes.uint16 if name == "bfloat16" else dtypes.uint8)
    return bits.numpy().view(numpy_dtype(name))


def values(random, name, shape):
    if name in INTEGERS:
        # Signed arithmetic must not overflow in C, and NumPy's sums are wider than tinygrad's.
        largest = {8: 127, 16: 32767, 32: 2**12, 64: 2**27}[np.iinfo(name).bits]
        return random.integers(0 if name[0] == "u" else -largest, largest, shape).astype(name)
    return (
        random.integers(0, 2, shape) > 0
        if name == "bool"
        else random.normal(size=shape).astype(numpy_dtype(name))
    )


def operations():
    """(name, dtype, shape or None for any, for tinygrad, for NumPy)"""
    tables = [(name, COMMON | FLOAT_ONLY) for name in FLOATS]
    tables += [(name, COMMON | INTEGER_ONLY) for name in INTEGERS]
    tables += [("bool", {key: COMMON[key] for key in ("multiply", "sum", "max", "pad")})]
    tables += [(name, {key: COMMON[key] for key in ("less", "maximum", "pad")}) for name in EIGHTS]
    for dtype, table in tables:
        for name, entry in table.items():
            yield name, dtype, None, *(entry if isinstance(entry, tuple) else (entry, entry))
    for source, to in product(
        [*FLOATS, *INTEGERS[::3], "bool"], [*FLOATS, *EIGHTS, *INTEGERS[:4], "bool"]
    ):
        if (
            source != to
            and (to not in EIGHTS or source in ("float32", "float16"))
            and (to != "float16" or source not in INTEGERS)
        ):
            yield (
                f"cast_to_{to}",
                source,
                None,
                lambda a, _, to=to: a.cast(tinygrad_dtype(to)),
                lambda a, _, to=to: a.astype(numpy_dtype(to)),
            )
    shapes = [(16, 16), (32, 64), (64, 32), (128, 128)]
    for dtype, shape in product(["float16", "bfloat16", "float32", *EIGHTS], shapes):
        on_cores = lambda a, b: a.matmul(b.T, dtype=dtypes.float)  # noqa: E731
        yield "tensor_cores", dtype, shape, on_cores, COMMON["matmul"]


def compare(random, name, dtype, shape, ours, theirs):
    a, b = values(random, dtype, (2, *(shape or random.integers(3, 70, 2))))
    if name == "tensor_cores":  # products and their sums are then exact in every format
        a, b = (np.round(x.astype(float)).astype(x.dtype) for x in (a, b))
    got = from_tensor(ours(to_tensor(a), to_tensor(b)))
    is_float = dtype in FLOATS or dtype in EIGHTS
    expected = np.asarray(theirs(*(x.astype(float) if is_float else x for x in (a, b))))
    check(name, dtype, got, expected)


def check(name, dtype, got, expected):
    if got.dtype.name in FLOATS and not name.startswith(("cast", "tensor")):
        scale = max(1, abs(expected).max())
        np.testing.assert_allclose(got.astype(float), expected, 0, FLOATS[dtype][1] * scale)
    else:
        assert got.shape == expected.shape and (got == expected.astype(got.dtype)).all()


def main():
    seed, stride = map(int, sys.argv[1:])
    assert Device.DEFAULT == "CUDA"
    for number, (name, dtype, *rest) in list(enumerate(operations()))[::stride]:
        error, report = None, RawReport()
        try:
            compare(np.random.default_rng([seed, number]), name, dtype, *rest)
        except Exception as caught:
            error = repr(caught)
        ctypes.CDLL("libcuda.so.1").kreplayCpuReport(ctypes.byref(report))
        counts = dict(zip(COUNTS, report.counts, strict=True))
        line = {"name": name, "dtype": dtype, "error": error, "message": report.message.decode()}
        print(json.dumps(line | counts), flush=True)


if __name__ == "__main__":
    main()
