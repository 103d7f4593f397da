"""Autotuned kernels in Triton and cuTile, as their manuals write them."""

import cuda.tile as ct
import torch
import triton
import triton.language as tl
from cuda.tile.tune import exhaustive_search

CONFIGS = [triton.Config({"TILE": tile}, num_warps=2) for tile in (16, 32)]


@triton.autotune(CONFIGS, key=["n"], cache_results=True)
@triton.jit
def product(c, a, b, n, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, n, TILE):
        inner = start + tl.arange(0, TILE)
        x = tl.load(a + rows * n + inner[None, :])
        total += tl.dot(x, tl.load(b + inner[:, None] * n + columns))
    tl.store(c + rows * n + columns, total * 0.5)


@ct.kernel
def scaled_sum(a, b, c, TILE: ct.Constant[int]):
    i = ct.bid(0)
    total = ct.load(a, (i,), (TILE,)) + ct.load(b, (i,), (TILE,))
    ct.store(c, (i,), total * 3.0)


def test_triton():
    torch.manual_seed(0)
    a, b = torch.randn(2, 64, 64, device="cuda", dtype=torch.half)
    c = torch.empty(64, 64, device="cuda")
    product[lambda config: (64 // config["TILE"],) * 2](c, a, b, 64)
    print("winner", product.best_config.kwargs)
    torch.testing.assert_close(c.sign(), (a.float() @ b.float()).sign())


def test_cutile():
    torch.manual_seed(0)
    a, b = torch.randn(2, 4096, device="cuda")
    c, stream = torch.empty_like(a), torch.cuda.current_stream()
    tile = exhaustive_search(
        [16, 512], stream, lambda tile: (4096 // tile,), scaled_sum, lambda tile: (a, b, c, tile)
    ).best.config
    print("winner", tile)
    ct.launch(stream, (4096 // tile,), scaled_sum, (a, b, c, tile))
    torch.testing.assert_close(c.sign(), (a + b).sign())
