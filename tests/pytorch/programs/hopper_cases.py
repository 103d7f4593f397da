"""Triton and cuTile kernels that take Hopper's paths: tensor maps, wgmma and clusters."""

import cuda.tile as ct
import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma
from triton.experimental.gluon.nvidia import hopper
from triton.tools.tensor_descriptor import TensorDescriptor

M, N, K = 200, 136, 328  # no multiples of a tile, so that copies pass the edges

triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))


@triton.jit
def matmul(a, b, c, k, TILE: tl.constexpr, STEP: tl.constexpr):
    row, column = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    total = tl.zeros((TILE, TILE), tl.float32)
    for step in range(tl.cdiv(k, STEP)):
        total = tl.dot(a.load([row, step * STEP]), b.load([column, step * STEP]).T, total)
    c.store([row, column], total)


@triton.jit
def attention(out, q, k, v, n, TILE: tl.constexpr):
    """It makes its descriptors itself."""
    outs = tl.make_tensor_descriptor(out, [n, TILE], [TILE, 1], [TILE, TILE])
    keys = tl.make_tensor_descriptor(k, [n, TILE], [TILE, 1], [TILE, TILE])
    values = tl.make_tensor_descriptor(v, [n, TILE], [TILE, 1], [TILE, TILE])
    row = tl.program_id(0) * TILE
    queries = tl.make_tensor_descriptor(q, [n, TILE], [TILE, 1], [TILE, TILE]).load([row, 0])
    peak, weight = tl.full((TILE,), -float("inf"), tl.float32), tl.zeros((TILE,), tl.float32)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, n, TILE):
        scores = tl.dot(queries, keys.load([start, 0]).T)
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        powers, scale = tl.exp(scores - new_peak[:, None]), tl.exp(peak - new_peak)
        total = tl.dot(powers.to(tl.float16), values.load([start, 0]), total * scale[:, None])
        weight, peak = weight * scale + tl.sum(powers, 1), new_peak
    outs.store([row, 0], total / weight[:, None])


@triton.jit
def specialised_matmul(a, b, c, m, n, k):
    """Some of its warps only load, and the others only multiply."""
    lefts = tl.make_tensor_descriptor(a, [m, k], [k, 1], [128, 64])
    rights = tl.make_tensor_descriptor(b, [k, n], [n, 1], [64, 64])
    outs = tl.make_tensor_descriptor(c, [m, n], [n, 1], [128, 64])
    row, column = tl.program_id(0) * 128, tl.program_id(1) * 64
    total = tl.zeros((128, 64), tl.float32)
    for at in tl.range(0, k, 64, warp_specialize=True):
        total = tl.dot(lefts.load([row, at]), rights.load([at, column]), total)
    outs.store([row, column], total)


@gluon.jit
def copy_pixels(images, out, y, x, dy, dx):
    tile = gl.allocate_shared_memory(images.dtype, images.block_shape, images.layout)
    gate = mbarrier.allocate_mbarrier()
    mbarrier.init(gate, count=1)
    mbarrier.expect(gate, images.block_type.nbytes)
    tma.async_load_im2col(images, [0, y, x, 0], [dy.to(gl.int16), dx.to(gl.int16)], gate, tile)
    mbarrier.wait(gate, 0)
    tma.async_store(out, [0, 0], tile)
    tma.store_wait(0)


@ct.kernel
def tile_matmul(a, b, c, TILE: ct.Constant[int], STEP: ct.Constant[int]):
    row, column, zeros = ct.bid(0), ct.bid(1), ct.PaddingMode.ZERO
    total = ct.zeros((TILE, TILE), ct.float32)
    for step in range(ct.num_tiles(a, 1, (TILE, STEP))):
        left = ct.load(a, (row, step), (TILE, STEP), padding_mode=zeros)
        total = ct.mma(left, ct.load(b, (step, column), (STEP, TILE), padding_mode=zeros), total)
    ct.store(c, (row, column), total)


@ct.kernel
def tile_matmuls(lefts, b, outs):
    """The addresses in a list are known only on the device, so it makes its tensor maps there."""
    a, total = lefts[ct.bid(0)], ct.zeros((128, 128), ct.float32)
    for step in range(ct.num_tiles(a, 1, (128, 64))):
        total = ct.mma(ct.load(a, (0, step), (128, 64)), ct.load(b, (step, 0), (64, 128)), total)
    ct.store(outs[ct.bid(0)], (0, 0), total)


def small_integers(rows, columns, dtype):
    """Every type holds them, and f32 the sums of their products."""
    numbers = np.random.default_rng(rows).integers(-4, 5, (rows, columns)).astype(np.float32)
    return numbers, torch.from_numpy(numbers).to(dtype).cuda()


def expect(got, wanted, tolerance=0):
    np.testing.assert_allclose(got.cpu().numpy(), wanted, rtol=0, atol=tolerance)


def check_matmul(dtype, **options):
    k, step = K * 2 // dtype.itemsize, 128 // dtype.itemsize
    (x, a), (y, b) = small_integers(M, k, dtype), small_integers(N, k, dtype)
    c = torch.empty(M, N, device="cuda")
    tiles = [(a, [128, step]), (b, [128, step]), (c, [128, 128])]
    descriptors = [TensorDescriptor.from_tensor(*pair) for pair in tiles]
    ptx = matmul[2, 2](*descriptors, k, 128, step, **options).asm["ptx"]
    assert "wgmma.mma_async" in ptx and "cp.async.bulk.tensor" in ptx
    expect(c, x @ y.T)
    return ptx


def test_matmul():
    check_matmul(torch.float16)


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float8_e4m3fn"])
def test_types(dtype):
    check_matmul(getattr(torch, dtype), num_warps=8)


def test_clusters():
    assert "barrier.cluster" in check_matmul(torch.float16, num_ctas=2)


def test_attention():
    given = (np.random.default_rng(0).normal(size=(3, 256, 64)) / 2).astype(np.float16)
    out = torch.empty(256, 64, device="cuda")
    ptx = attention[4,](out, *(torch.from_numpy(x).cuda() for x in given), 256, 64).asm["ptx"]
    assert "wgmma.mma_async" in ptx and "tensormap.replace" in ptx
    q, k, v = given.astype(float)
    powers = np.exp(q @ k.T)
    expect(out, powers / powers.sum(1, keepdims=True) @ v, tolerance=1e-3)


def test_warp_specialisation():
    (x, a), (y, b) = small_integers(M, K, torch.half), small_integers(K, N, torch.half)
    c = torch.empty(M, N, device="cuda")
    assert "setmaxnreg" in specialised_matmul[2, 3](a, b, c, M, N, K, num_stages=2).asm["ptx"]
    expect(c, x @ y)


def test_im2col():
    """Tap (2, 3) of a 3 by 4 window, from output pixel (2, 4) of 4 by 10 on."""
    images = torch.randn(3, 7, 9, 32, generator=torch.manual_seed(0))
    out, layout = torch.empty(32, 32, device="cuda"), gl.NVMMASharedLayout(128, 32, 2)
    steps_and_corners = [1, 2, 1, 1], [-1, -2], [-1, -1]
    pixels = hopper.TensorDescriptorIm2Col.from_tensor(
        images.cuda(), [32, 32], layout, "zero", False, *steps_and_corners
    )
    copy_pixels[1,](pixels, hopper.TensorDescriptor.from_tensor(out, [32, 32], layout), 3, 2, 2, 3)
    taps = torch.nn.functional.unfold(images.permute(0, 3, 1, 2), (3, 4), 1, (1, 2), (2, 1))
    expect(out, taps.view(3, 32, 3, 4, 40)[:, :, 2, 3].mT.reshape(-1, 32)[24:56].numpy())


def test_a_cluster_of_eight_fits_the_multiprocessors():
    assert torch.cuda.get_device_properties().multi_processor_count >= 8


def test_cutile():
    (x, a), (y, b) = small_integers(M, K, torch.half), small_integers(K, N, torch.half)
    c = torch.empty(M, N, device="cuda")
    ct.launch(torch.cuda.current_stream(), (2, 2), tile_matmul, (a, b, c, 128, 64))
    expect(c, x @ y)


def test_cutile_with_lists():
    (x, a), (y, b) = small_integers(384, 256, torch.half), small_integers(256, 128, torch.half)
    c = torch.empty(384, 128, device="cuda")
    ct.launch(torch.cuda.current_stream(), (3,), tile_matmuls, ([*a.chunk(3)], b, [*c.chunk(3)]))
    expect(c, x @ y)
