"""Liger-Kernel's operations, forward and backward, against PyTorch on the CPU."""

import pytest
import torch
import torch.nn.functional as F
from liger_kernel.transformers import functional as liger
from torch.testing import assert_close

ROWS, COLUMNS = 6, 40
MATRIX, VECTOR, HEADS = (ROWS, COLUMNS), (COLUMNS,), (1, 2, ROWS, 8)


def labels(x):
    return torch.arange(ROWS, device=x.device) * 3


def soft_target(x):
    return torch.linspace(-2, 2, x.numel()).reshape(x.shape).softmax(1).to(x.device)


def angles(x):
    turns = torch.outer(torch.arange(ROWS), torch.tensor([1, 0.3, 0.1, 0.03])).repeat(1, 2)[None]
    return turns.cos().to(x.device), turns.sin().to(x.device)


def rotated(x):
    cos, sin = angles(x)
    return x * cos + torch.cat([-x[..., 4:], x[..., :4]], -1) * sin


# Each: the shapes of its inputs, Liger's form, and PyTorch's.
CASES = {
    "rms_norm": (
        [MATRIX, VECTOR],
        lambda x, w: liger.liger_rms_norm(x, w, 1e-6),
        lambda x, w: F.rms_norm(x, VECTOR, w, 1e-6),
    ),
    "layer_norm": (
        [MATRIX, VECTOR, VECTOR],
        lambda x, w, b: liger.liger_layer_norm(x, w, b, 1e-6),
        lambda x, w, b: F.layer_norm(x, VECTOR, w, b, 1e-6),
    ),
    "group_norm": (
        [(2, 4, COLUMNS), (4,), (4,)],
        lambda x, w, b: liger.liger_group_norm(x, w, b, 4, 2, 1e-6),
        lambda x, w, b: F.group_norm(x, 2, w, b, 1e-6),
    ),
    "swiglu": ([MATRIX] * 2, liger.liger_swiglu, lambda a, b: F.silu(a) * b),
    "geglu": ([MATRIX] * 2, liger.liger_geglu, lambda a, b: F.gelu(a, approximate="tanh") * b),
    "softmax": ([MATRIX], liger.liger_softmax, lambda x: x.softmax(1)),
    "rope": (
        [HEADS] * 2,
        lambda q, k: torch.cat(liger.liger_rope(q, k, *angles(q))),
        lambda q, k: torch.cat([rotated(q), rotated(k)]),
    ),
    "cross_entropy": (
        [MATRIX],
        lambda x: liger.liger_cross_entropy(x, labels(x)),
        lambda x: F.cross_entropy(x, labels(x)),
    ),
    "fused_linear_cross_entropy": (
        [MATRIX, (32, COLUMNS)],
        lambda x, w: liger.liger_fused_linear_cross_entropy(x, w, labels(x)),
        lambda x, w: F.cross_entropy(x @ w.T, labels(x)),
    ),
    "kl_div": (
        [MATRIX],
        lambda x: liger.liger_kl_div(x, soft_target(x), reduction="batchmean"),
        lambda x: F.kl_div(x, soft_target(x), reduction="batchmean"),
    ),
}


def forward_and_backward(function, shapes, device):
    torch.manual_seed(0)
    inputs = [torch.randn(shape).to(device).requires_grad_() for shape in shapes]
    result = function(*(x.clone() for x in inputs))  # some operations overwrite theirs
    kept = result.detach().clone()
    return kept, *torch.autograd.grad(result, inputs, torch.randn(result.shape).to(device))


@pytest.mark.parametrize("name", CASES)
def test_liger(name):
    shapes, theirs, reference = CASES[name]
    actual = forward_and_backward(theirs, shapes, "cuda")
    expected = forward_and_backward(reference, shapes, "cpu")
    assert_close(actual, expected, check_device=False, atol=1e-4, rtol=1e-4)
