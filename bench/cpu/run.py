"""Times the CPU device on one core beside the same work as scalar C. Run it with make bench-cpu."""

import argparse
import ctypes
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from support.cuda import Device, compile_ptx  # type: ignore[import-not-found, unused-ignore]


class Workload(NamedTuple):
    name: str
    n: int
    elements: int
    grid: tuple[int, ...]
    block: tuple[int, ...]


WORKLOADS = [
    Workload("elementwise", 2**20, 2**20, (4096,), (256,)),
    Workload("reduction", 2**20, 2**20, (256,), (256,)),
    Workload("softmax", 1024, 2**20, (256,), (128,)),
    Workload("convolution", 512, 2**18, (16, 64), (32, 8)),
    Workload("matmul", 256, 2**16, (16, 16), (16, 16)),
]


def cpu_seconds(action: Callable[[], object]) -> float:
    start = time.thread_time()
    action()
    return time.thread_time() - start


def measure(work: Workload, scalar: ctypes.CDLL, rounds: int) -> tuple[float, float, int]:
    """The best times of the scalar code and the device, taken in turns, and thread instructions."""
    device = Device(threads=1)
    ptx = compile_ptx(Path(__file__).with_name("kernels.cu").read_text())
    kernel = device.function(device.load(ptx), work.name)
    expected = np.zeros(work.elements, np.float32)
    arrays = [expected, *np.random.default_rng(0).random((2, work.elements), np.float32)]
    addresses = [device.upload(array) for array in arrays]
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in arrays]
    actions: list[Callable[[], object]] = [
        lambda: scalar[work.name](*pointers, work.n),
        lambda: device.launch(kernel, work.grid, work.block, [*addresses, np.int32(work.n)]),
    ]
    times = [[cpu_seconds(action) for action in actions] for _ in range(rounds)]
    result = device.download(addresses[0], np.empty_like(expected))
    np.testing.assert_allclose(result, expected, rtol=1e-4)
    plain, emulated = map(min, zip(*times, strict=True))
    return plain, emulated, device.report().counts["thread_instructions"] // rounds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scalar", type=Path, help="scalar.c as a shared library")
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--only", choices=[work.name for work in WORKLOADS])
    options = parser.parse_args()
    scalar = ctypes.CDLL(str(options.scalar.resolve()))
    ratios = []
    print(f"{'kernel':12}{'scalar C':>12}{'device':>12}{'ratio':>8}  thread instructions/s")
    for work in WORKLOADS:
        if options.only in (None, work.name):
            plain, emulated, instructions = measure(work, scalar, options.rounds)
            ratios.append(emulated / plain)
            times = f"{plain * 1e3:9.2f} ms{emulated * 1e3:9.2f} ms"
            print(f"{work.name:12}{times}{ratios[-1]:7.2f}x{instructions / emulated / 1e9:8.1f} G")
    print(f"{'geometric mean':36}{statistics.geometric_mean(ratios):7.2f}x")


if __name__ == "__main__":
    main()
