"""A product at the precision that PRECISION names."""

import os

import torch
import triton
import triton.language as tl

DEPTH = 512


@triton.jit
def product(c, a, b, DEPTH: tl.constexpr, HOW: tl.constexpr):
    rows, step = tl.arange(0, 64), tl.arange(0, 32)
    total = tl.zeros((64, 64), tl.float16 if HOW == "half-sums" else tl.float32)
    for at in range(0, DEPTH, 32):
        left = tl.load(a + rows[:, None] * DEPTH + at + step[None, :])
        right = tl.load(b + rows[None, :] * DEPTH + at + step[:, None])
        if HOW == "half-sums" or HOW == "float-sums":
            total = tl.dot(left.to(tl.float16), right.to(tl.float16), total, out_dtype=total.dtype)
        else:
            total = tl.dot(left, right, total, input_precision=HOW)
    tl.store(c + rows[:, None] * 64 + rows[None, :], total)


def test_product():
    torch.manual_seed(0)
    how, factors = os.environ["PRECISION"], torch.randn(2, 64, DEPTH)
    a, b = factors.half().float() if how.endswith("sums") else factors  # so that only sums round
    c = torch.empty(64, 64, device="cuda")
    product[(1,)](c, a.cuda(), b.cuda(), DEPTH, how)
    torch.testing.assert_close(c.cpu(), a @ b.T, atol=0.5, rtol=0)
