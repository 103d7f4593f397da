"""What Triton emits gives NumPy's results, and raises no alarm."""

import re

import ml_dtypes
import numpy as np
import pytest

from support.cuda import BUILD

pytestmark = pytest.mark.full
RANDOM = np.random.default_rng(7)
TYPES = {"float32": "fp32", "float16": "fp16", "bfloat16": "bf16", "int32": "i32", "int8": "i8"}


@pytest.fixture
def launch(device, monkeypatch):
    pytest.importorskip("triton")
    monkeypatch.setenv("TRITON_CACHE_DIR", str(BUILD / "tests/triton-cache"))
    import triton_kernels

    def run(name, grid, *arguments, arch=80, aligned=False, **constants):
        types = ["*" * isinstance(a, np.ndarray) + TYPES[a.dtype.name] for a in arguments]
        kernel = getattr(triton_kernels, name)
        compiled = triton_kernels.compile_for(arch, kernel, types, constants, aligned)
        ptx, shared = compiled.asm["ptx"], compiled.metadata.shared
        count = len(set(re.findall(rf"{name}_param_\d+", ptx)))
        scratch = [np.uint64(0)] * (count - len(arguments))  # pointers that Triton appends
        device.run(ptx, *arguments, *scratch, grid=grid, block=128, shared=shared, name=name)
        return ptx

    return run


@pytest.mark.parametrize("n", [2500, 4096])
def test_vector_add(launch, n):
    out, a, b = RANDOM.normal(size=(3, n)).astype(np.float32)
    launch("add", 4, out, a, b, np.int32(n), aligned=n % 16 == 0, BLOCK=1024)
    np.testing.assert_array_equal(out, a + b)


@pytest.mark.parametrize("arch", [75, 80, 90])
def test_softmax(launch, arch):
    out, x = RANDOM.normal(size=(2, 9, 781)).astype(np.float32)
    launch("softmax", 9, out, x, np.int32(781), arch=arch, BLOCK=1024)
    powers = np.exp(x.astype(float))
    np.testing.assert_allclose(out, powers / powers.sum(1, keepdims=True), rtol=2e-6)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.int8])
@pytest.mark.parametrize("sizes", [(112, 80, 208), (70, 33, 45)], ids=["aligned", "ragged"])
def test_matmul(launch, dtype, sizes):
    m, n, k = sizes
    a, b = (RANDOM.integers(-9, 10, shape).astype(dtype) for shape in [(m, k), (k, n)])
    c, aligned = np.zeros((m, n), np.int32 if dtype == np.int8 else np.float32), k % 16 == 0
    ptx = launch("matmul", (2, 2), c, a, b, *np.int32(sizes), aligned=aligned, TILE=64, STEP=32)
    np.testing.assert_array_equal(c, a.astype(float) @ b.astype(float))
    assert "mma.sync" in ptx and (not aligned or "cp.async" in ptx and "ldmatrix" in ptx)


def test_attention(launch):
    q, k, v = (RANDOM.normal(size=(3, 256, 64)) / 2).astype(np.float16)
    out = np.zeros((256, 64), np.float32)
    launch("attention", 4, out, q, k, v, np.int32(256), aligned=True, TILE=64)
    powers = np.exp(q.astype(float) @ k.astype(float).T)
    np.testing.assert_allclose(out, powers / powers.sum(1, keepdims=True) @ v, atol=1e-3)


@pytest.mark.parametrize("size", [64, 512])
def test_scan_sort_atomics_and_argmax(launch, size):
    x, out = RANDOM.integers(0, size, size, np.int32), np.zeros((4, size), np.int32)
    launch("scans", 1, out, x, BLOCK=size)
    expected = [x.cumsum(), np.sort(x), np.bincount(x, minlength=size)]
    np.testing.assert_array_equal(out[:3], expected)
    assert out[3, 0] == x.argmax()
