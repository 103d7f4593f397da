"""torch.compile, whose kernels are Triton's, and a C++ extension, whose kernel is nvcc's."""

import pytest
import torch
from torch.testing import assert_close
from torch.utils.cpp_extension import load_inline

EXTENSION = """
#include <ATen/ops/empty_like.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

__global__ void cube(const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = x[i] * x[i] * x[i];
}

static at::Tensor run(const at::Tensor &given) {
    at::Tensor x = given.contiguous(), y = at::empty_like(x);
    cube<<<(x.numel() + 63) / 64, 64, 0, c10::cuda::getCurrentCUDAStream()>>>(
        x.data_ptr<float>(), y.data_ptr<float>(), x.numel());
    return y;
}

TORCH_LIBRARY(example, library) { library.def("cube", run); }
"""


def layer(x, weight):
    hidden = torch.tanh(x @ weight)
    torch._dynamo.graph_break()
    return (hidden * hidden).softmax(1)


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_compile(mode):
    def run(function, device):
        torch.manual_seed(0)
        x, weight = (torch.randn(16, 16).to(device).requires_grad_() for _ in range(2))
        y = function(x, weight)
        return y.clone(), *torch.autograd.grad(y, (x, weight), torch.randn(16, 16).to(device))

    compiled = torch.compile(layer, mode=mode)
    for _ in range(3):  # the last would replay a graph
        assert_close(run(compiled, "cuda"), run(layer, "cpu"), check_device=False)


def test_extension():
    load_inline("example", "", EXTENSION, is_python_module=False, no_implicit_headers=True)
    x = torch.arange(150.0, device="cuda").reshape(10, 15).T
    assert_close(torch.ops.example.cube(x), x**3)
