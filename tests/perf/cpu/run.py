"""Times the CPU device on one core beside the same work as scalar C. Run it with make bench-cpu."""

import argparse
import ctypes
import statistics
import time
from collections.abc import Callable
from functools import partial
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


def measure(work: Workload, baselines: list[ctypes.CDLL], rounds: int) -> tuple[list[float], int]:
    """The best times of the baselines and the device, taken in turns, and thread instructions."""
    device = Device(threads=1)
    ptx = compile_ptx(Path(__file__).with_name("kernels.cu").read_text())
    kernel = device.function(device.load(ptx), work.name)
    expected = np.zeros(work.elements, np.float32)
    arrays = [expected, *np.random.default_rng(0).random((2, work.elements), np.float32)]
    addresses = [device.upload(array) for array in arrays]
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in arrays]
    actions = [partial(baseline[work.name], *pointers, work.n) for baseline in baselines]
    actions += [
        partial(device.launch, kernel, work.grid, work.block, [*addresses, np.int32(work.n)])
    ]
    times = [[cpu_seconds(action) for action in actions] for _ in range(rounds)]
    result = device.download(addresses[0], np.empty_like(expected))
    np.testing.assert_allclose(result, expected, rtol=1e-4)
    best = [min(column) for column in zip(*times, strict=True)]
    return best, device.report().counts["thread_instructions"] // rounds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baselines", type=Path, nargs="+", help="builds of scalar.c")
    parser.add_argument("--rounds", type=int, default=50)
    parser.add_argument("--only", choices=[work.name for work in WORKLOADS])
    options = parser.parse_args()
    baselines = [ctypes.CDLL(str(path.resolve())) for path in options.baselines]
    headings = "".join(f"{'/ ' + path.stem:>14}" for path in options.baselines)
    print(f"{'kernel':14}{'device':>11}{headings}  thread instructions/s")
    rows = []
    for work in WORKLOADS:
        if options.only in (None, work.name):
            (*plain, emulated), instructions = measure(work, baselines, options.rounds)
            rows.append([emulated / seconds for seconds in plain])
            ratios = "".join(f"{ratio:13.2f}x" for ratio in rows[-1])
            rate = instructions / emulated / 1e9
            print(f"{work.name:14}{emulated * 1e3:8.2f} ms{ratios}{rate:8.1f} G")
    means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
    print(f"{'geometric mean':25}" + "".join(f"{mean:13.2f}x" for mean in means))


if __name__ == "__main__":
    main()
