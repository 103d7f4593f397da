"""PyTorch, Triton and cuTile on the second of two devices."""

import cuda.tile as ct
import pytest
import torch
import triton
import triton.language as tl

RAMP = torch.arange(1.0, 65.0)


@triton.jit
def double(x, y):
    at = tl.arange(0, 64)
    tl.store(y + at, tl.load(x + at) * 2)


@ct.kernel
def negate(x, y):
    ct.store(y, (0,), -ct.load(x, (0,), (64,)))


def test_tensors_know_their_device():
    assert torch.cuda.device_count() == 2 and torch.cuda.can_device_access_peer(0, 1)
    x = RAMP.to("cuda:1")
    made = [x + 1, x.sum(), x @ x, torch.randn_like(x), torch.arange(3, device="cuda:1"), x[x > 9]]
    assert {y.device.index for y in made} == {1} and torch.cuda.current_device() == 0
    with pytest.raises(RuntimeError, match="same device"):
        x + x.to("cuda:0")


def test_each_device_has_its_own_generator():
    torch.manual_seed(0)
    first, second = (torch.rand(8, device=f"cuda:{i}").cpu() for i in (0, 1))
    assert torch.equal(first, second) and not torch.equal(torch.rand(8, device=1).cpu(), second)


def test_gradients_cross_devices():
    x = RAMP.cuda(0).requires_grad_()
    x.to("cuda:1").square().sum().backward()
    assert x.grad.device.index == 0 and torch.equal(x.grad.cpu(), 2 * RAMP)


def test_triton():
    x = RAMP.cuda(0)
    double[1,](x, x)
    with torch.cuda.device(1):
        y = torch.empty(64, device="cuda")
        double[1,](x.to("cuda:1"), y)
    assert torch.equal(y.to("cuda:0").cpu(), 4 * RAMP)


def test_cutile():
    with torch.cuda.device(1), torch.cuda.stream(torch.cuda.Stream()):
        y = torch.empty(64, device="cuda")
        ct.launch(torch.cuda.current_stream(), (1,), negate, (RAMP.cuda(), y))
        assert torch.equal(y.cpu(), -RAMP)
