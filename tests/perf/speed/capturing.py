"""What `kreplay capture` adds to a command's CPU time.

The command runs with and without capture at once on one core, so that whatever slows the machine
slows both alike. Both use the CPU device.
"""

import os
import shutil
import statistics
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from .measure import measure
from .rows import KREPLAY, ROOT, Bench, Figure, Row, at_most

# Cold caches, as on a fresh runner, and nothing that differs from run to run.
SETTINGS = {
    "DEV": "CUDA",
    "PARALLEL": "0",
    "CCACHE": "0",
    "LRU": "0",
    "NO_MEMORY_PLANNER": "1",
    "KREPLAY_CPU_HAZARDS": "0",
    "PYTHONHASHSEED": "0",
    "OPENBLAS_NUM_THREADS": "1",
}
TRAIN = [sys.executable, ROOT / "examples" / "tinygrad-hook" / "train.py", "--steps=50"]

# 2,000 tests of 100 kernels, each with data of its own.
SUITE = """
import numpy as np, pytest
from tinygrad import Tensor

OPS = [
    lambda a, b: a + b,
    lambda a, b: a * b - a,
    lambda a, b: (a * b).sum(1),
    lambda a, b: (a - b).max(0),
    lambda a, b: a @ b.T,
]

@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("rows", range(2, 22))
@pytest.mark.parametrize("op", range(len(OPS)))
def test_op(op, rows, seed):
    a, b = np.random.default_rng([op, rows, seed]).normal(size=(2, rows, 16)).astype(np.float32)
    np.testing.assert_allclose(OPS[op](Tensor(a), Tensor(b)).numpy(), OPS[op](a, b), atol=1e-4)
"""


def captured(workload: Sequence[object], name: str) -> list[object]:
    return [KREPLAY, "capture", "--device=cpu", "-o", name, "--", *workload]


def without_and_with(
    workload: Sequence[object], folder: Path, env: dict[str, str]
) -> tuple[float, float]:
    """CPU seconds. The capture is left in the folder, as "head"."""
    core = max(os.sched_getaffinity(0))
    libraries = [str(KREPLAY.parent / "parts"), os.environ.get("LD_LIBRARY_PATH", "")]
    on_cpu_device = env | {"LD_LIBRARY_PATH": ":".join(filter(None, libraries))}
    shutil.rmtree(folder / "head", ignore_errors=True)
    with ThreadPoolExecutor(2, initializer=os.sched_setaffinity, initargs=(0, [core])) as pool:
        plain = pool.submit(measure, workload, on_cpu_device, folder)
        recorded = pool.submit(measure, captured(workload, "head"), env, folder)
    return plain.result().cpu, recorded.result().cpu


def cost(workload: Sequence[object], bench: Bench) -> Iterator[Figure]:
    (bench.folder / "test_suite.py").write_text(SUITE)
    pairs = [without_and_with(workload, bench.folder, SETTINGS) for _ in range(bench.rounds)]
    ratio = statistics.median(recorded / plain for plain, recorded in pairs)
    usual = statistics.median(plain for plain, _ in pairs)
    yield Figure(f"captured, {ratio - 1:+.1%}", f"plain, {usual:.2f} CPU s", ratio, at_most(1.05))


PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "test_suite.py"]
ROWS: dict[str, Row] = {
    "capture-train": partial(cost, TRAIN),
    "capture-jit": partial(cost, [*TRAIN, "--jit"]),
    "capture-suite": partial(cost, PYTEST),
}
