"""What the CPU device is timed on: five CUDA kernels and five of Triton's, each with baselines."""

import ctypes
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch  # type: ignore[import-not-found, unused-ignore]
import triton_kernels  # type: ignore[import-not-found, unused-ignore]

from support.cuda import compile_ptx  # type: ignore[import-not-found, unused-ignore]

Baselines = dict[str, Callable[[], object]]
TRITON_TYPES = {"float32": "fp32", "float16": "fp16", "int32": "i32"}


class Launch(NamedTuple):
    """A kernel and what to compare it with. Its first argument is its output."""

    ptx: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    shared: int
    arguments: list[Any]
    baselines: Baselines  # each leaves its result in `expected`
    expected: Any
    tolerance: dict[str, Any]


class CudaWorkload(NamedTuple):
    name: str
    n: int
    elements: int
    grid: tuple[int, ...]
    block: tuple[int, ...]

    def prepare(self, libraries: list[Path]) -> Launch:
        expected = np.zeros(self.elements, np.float32)
        inputs = np.random.default_rng(0).random((2, self.elements), np.float32)
        pointers = [ctypes.c_void_p(array.ctypes.data) for array in (expected, *inputs)]
        baselines: Baselines = {
            path.stem: partial(ctypes.CDLL(str(path.resolve()))[self.name], *pointers, self.n)
            for path in libraries
        }
        ptx = compile_ptx(Path(__file__).with_name("kernels.cu").read_text())
        arguments = [np.zeros_like(expected), *inputs, np.int32(self.n)]
        return Launch(ptx, self.grid, self.block, 0, arguments, baselines, expected, {"rtol": 1e-4})


class TritonWorkload(NamedTuple):
    name: str
    grid: tuple[int, ...]
    output: tuple[int, ...]
    inputs: list[tuple[int, ...]]
    dtype: type
    sizes: list[int]
    constants: dict[str, int]
    in_torch: Callable[..., object]  # of f32 tensors, the output first

    def arguments(self) -> list[Any]:
        random = np.random.default_rng(0)
        inputs: list[Any] = [
            (random.normal(size=shape) / 2).astype(self.dtype) for shape in self.inputs
        ]
        return [np.zeros(self.output, np.float32), *inputs, *map(np.int32, self.sizes)]

    def prepare(self, _libraries: list[Path]) -> Launch:
        arguments = self.arguments()
        types = ["*" * isinstance(a, np.ndarray) + TRITON_TYPES[a.dtype.name] for a in arguments]
        aligned = all(size % 16 == 0 for size in self.sizes)
        kernel = getattr(triton_kernels, self.name)
        compiled = triton_kernels.compile_for(80, kernel, types, self.constants, aligned)
        ptx, shared = compiled.asm["ptx"], compiled.metadata.shared
        tensors = [torch.tensor(a, dtype=torch.float32) for a in arguments[: len(self.inputs) + 1]]
        count = len(set(re.findall(rf"{self.name}_param_\d+", ptx)))
        arguments += [np.uint64(0)] * (count - len(arguments))  # pointers that Triton appends
        baselines: Baselines = {"torch": partial(self.in_torch, *tensors)}
        expected, tolerance = tensors[0], {"rtol": 1e-4, "atol": 1e-4}
        return Launch(ptx, self.grid, (128,), shared, arguments, baselines, expected, tolerance)

    def interpreted(self) -> Callable[[], object]:
        """Needs TRITON_INTERPRET=1 from before Triton is imported."""
        tensors = [torch.from_numpy(a) for a in self.arguments()[: len(self.inputs) + 1]]
        kernel = getattr(triton_kernels, self.name)[self.grid]
        return partial(kernel, *tensors, *self.sizes, **self.constants)


def add(out: Any, a: Any, b: Any) -> None:
    torch.add(a, b, out=out)


def softmax(out: Any, x: Any) -> None:
    torch.softmax(x, 1, out=out)


def matmul(out: Any, a: Any, b: Any) -> None:
    torch.mm(a, b, out=out)


# Torch's kernels for these two allocate their result, so `out` takes its storage with no copy.
def layer_norm(out: Any, x: Any, weight: Any, bias: Any) -> None:
    out.set_(torch.nn.functional.layer_norm(x, weight.shape, weight, bias))


def attention(out: Any, *tensors: Any) -> None:
    heads = [tensor[None, None] for tensor in tensors]
    out.set_(torch.nn.functional.scaled_dot_product_attention(*heads, scale=1)[0, 0])


CUDA_WORKLOADS = [
    CudaWorkload("elementwise", 2**20, 2**20, (4096,), (256,)),
    CudaWorkload("reduction", 2**20, 2**20, (256,), (256,)),
    CudaWorkload("softmax", 1024, 2**20, (256,), (128,)),
    CudaWorkload("convolution", 512, 2**18, (16, 64), (32, 8)),
    CudaWorkload("matmul", 256, 2**16, (16, 16), (16, 16)),
]

LINE, ROWS, SQUARE, HEAD = (2**22,), (1024, 781), (1024, 1024), (2048, 64)
BLOCK, TILES, TILE = {"BLOCK": 1024}, {"TILE": 128, "STEP": 32}, {"TILE": 64}
TRITON_WORKLOADS = [
    TritonWorkload("add", (4096,), LINE, [LINE] * 2, np.float32, [2**22], BLOCK, add),
    TritonWorkload("softmax", (1024,), ROWS, [ROWS], np.float32, [781], BLOCK, softmax),
    TritonWorkload(
        "layer_norm", (1024,), SQUARE, [SQUARE, (1024,), (1024,)], np.float32, [1024], BLOCK,
        layer_norm,
    ),
    TritonWorkload("matmul", (8, 8), SQUARE, [SQUARE] * 2, np.float16, [1024] * 3, TILES, matmul),
    TritonWorkload("attention", (32,), HEAD, [HEAD] * 3, np.float16, [2048], TILE, attention),
]  # fmt: skip
