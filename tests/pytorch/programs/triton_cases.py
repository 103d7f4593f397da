"""Triton kernels among PyTorch's operators."""

import pytest
import torch
import triton
import triton.language as tl
from torch.testing import assert_close

N = 100


@triton.jit
def scale(x, y, n):
    i = tl.arange(0, 128)
    tl.store(y + i, tl.load(x + i, mask=i < n) * 2, mask=i < n)


@triton.jit
def shift(x, y, n):
    i = tl.arange(0, 128)
    tl.store(y + i, tl.load(x + i, mask=i < n) + 1, mask=i < n)


def apply(kernel, x):
    y = torch.empty_like(x)
    kernel[(1,)](x, y, N)
    return y


@pytest.fixture(scope="module")
def ramp():
    return torch.arange(float(N), device="cuda")


@pytest.mark.parametrize("dtype", ["bfloat16", "int16"])
def test_one_kernel(ramp, dtype):
    x = ramp.to(getattr(torch, dtype))
    assert_close(apply(scale, x), 2 * x)


def test_an_operator_between_kernels(ramp):
    assert apply(shift, apply(scale, ramp).neg_()).sum().item() < 0


def test_running_statistics_are_an_input():
    mean, variance = torch.zeros(N, device="cuda"), torch.ones(N, device="cuda")
    apply(shift, mean)
    torch.batch_norm(torch.ones(2, N).cuda(), None, None, mean, variance, True, 0.5, 1e-5, False)
    assert apply(shift, mean).tolist() == [1.5] * N


def test_a_graph_of_own_kernels(ramp):
    x, graph = torch.zeros_like(ramp), torch.cuda.CUDAGraph()
    apply(shift, apply(shift, x))
    with torch.cuda.graph(graph):
        y = apply(shift, apply(shift, x))
    bystanders = [torch.zeros_like(ramp) for _ in range(4)]
    for factor in 1, 3:
        x.copy_(ramp * factor)
        graph.replay()
        assert_close(y, ramp * factor + 2)
    assert not any(tensor.any() for tensor in bystanders)


def test_an_overrun_is_stopped(ramp):
    short, _neighbour = torch.empty(N - 1, device="cuda"), torch.empty(N, device="cuda")
    with pytest.raises(RuntimeError, match="illegal"):
        shift[(1,)](ramp, short, N)
