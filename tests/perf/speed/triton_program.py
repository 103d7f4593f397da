"""Prints the CPU time of a launch of three Triton kernels, after checking each against PyTorch."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).parents[2] / "cpu"))
import triton_kernels as kernels

# The interpreter computes on the host, and would copy CUDA tensors there and back.
DEVICE = "cpu" if os.environ.get("TRITON_INTERPRET") else "cuda"
LAUNCHES = 3


def report(name: str, launch: Callable[[], object], result: torch.Tensor, right: object) -> None:
    launch()
    start = time.process_time()
    for _ in range(LAUNCHES):
        launch()
    seconds = (time.process_time() - start) / LAUNCHES
    assert torch.allclose(result, right, atol=1e-2, rtol=1e-2), name
    print("seconds", name, seconds)


torch.manual_seed(0)
a, b, c = torch.randn(3, 1 << 18, device=DEVICE)
report("add", lambda: kernels.add[(256,)](c, a, b, 1 << 18, 1024), c, a + b)
x, y = torch.randn(2, 256, 781, device=DEVICE)
report("softmax", lambda: kernels.softmax[(256,)](y, x, 781, 1024), y, x.softmax(1))
p, q = torch.randn(2, 256, 256, device=DEVICE, dtype=torch.half)
r = torch.empty(256, 256, device=DEVICE)
product = p.float() @ q.float()
report("matmul", lambda: kernels.matmul[4, 4](r, p, q, 256, 256, 256, 64, 32), r, product)
