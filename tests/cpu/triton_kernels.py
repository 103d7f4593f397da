"""Triton kernels, compiled ahead of time with no GPU."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def add(out, a, b, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = at < n
    tl.store(out + at, tl.load(a + at, mask=inside) + tl.load(b + at, mask=inside), mask=inside)


@triton.jit
def softmax(out, x, n, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    at = tl.program_id(0) * n + columns
    row = tl.load(x + at, mask=columns < n, other=float("-inf"))
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + at, powers / tl.sum(powers, axis=0), mask=columns < n)


@triton.jit
def layer_norm(out, x, weight, bias, n, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    at, inside = tl.program_id(0) * n + columns, columns < n
    row = tl.load(x + at, inside, 0)
    centred = tl.where(inside, row - tl.sum(row, 0) / n, 0)
    normal = centred / tl.sqrt(tl.sum(centred * centred, 0) / n + 1e-5)
    scaled = normal * tl.load(weight + columns, inside) + tl.load(bias + columns, inside)
    tl.store(out + at, scaled, inside)


@triton.jit
def matmul(c, a, b, m, n, k, TILE: tl.constexpr, STEP: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), c.dtype.element_ty)
    for start in range(0, k, STEP):
        inner = start + tl.arange(0, STEP)
        x = tl.load(a + rows * k + inner[None, :], (rows < m) & (inner[None, :] < k), 0)
        y = tl.load(b + inner[:, None] * n + columns, (inner[:, None] < k) & (columns < n), 0)
        total += tl.dot(x, y)
    tl.store(c + rows * n + columns, total, (rows < m) & (columns < n))


@triton.jit
def attention(out, q, k, v, n, TILE: tl.constexpr):
    index = tl.arange(0, TILE)
    tile = index[:, None] * TILE + index[None, :]
    queries = tl.load(q + tl.program_id(0) * TILE * TILE + tile)
    peak = tl.full((TILE,), float("-inf"), tl.float32)
    weight = tl.zeros((TILE,), tl.float32)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, n, TILE):
        scores = tl.dot(queries, tl.trans(tl.load(k + start * TILE + tile)))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        powers, scale = tl.exp(scores - new_peak[:, None]), tl.exp(peak - new_peak)
        values = tl.load(v + start * TILE + tile)
        total = total * scale[:, None] + tl.dot(powers.to(tl.float16), values)
        weight, peak = weight * scale + tl.sum(powers, 1), new_peak
    tl.store(out + tl.program_id(0) * TILE * TILE + tile, total / weight[:, None])


@triton.jit
def scans(out, x, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    values = tl.load(x + at)
    tl.store(out + at, tl.cumsum(values))
    tl.store(out + BLOCK + at, tl.sort(values))
    tl.atomic_add(out + 2 * BLOCK + values, 1)
    tl.store(out + 3 * BLOCK, tl.argmax(values, 0))


def compile_for(arch, kernel, types, constants, aligned):
    """`aligned` promises that every argument is a multiple of 16, as the JIT would find."""
    signature = dict(zip(kernel.arg_names, types + ["constexpr"] * len(constants), strict=True))
    promises = {(i,): [["tt.divisibility", 16]] for i in range(len(types) * aligned)}
    source = ASTSource(kernel, signature, constants, promises)
    return triton.compile(source, GPUTarget("cuda", arch, 32), {"num_warps": 4, "num_stages": 3})
