#!/usr/bin/env python3
"""What `kreplay capture` adds to a command, as a ratio to the same command without it.

usage: capture_cost.py [--rounds N] [WORKLOAD...]

Run it after `make venv build/kreplay`, with that Python. Both sides use the CPU device and have
the clients' caches off, as a fresh CI machine has. The time is CPU time, of all processes. The
two run at once on one core, so that whatever else slows the machine slows both alike.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KREPLAY = Path(os.environ.get("KREPLAY", ROOT / "build" / "kreplay"))
TRAIN = [sys.executable, str(ROOT / "examples/tinygrad-hook/train.py"), "--steps", "50"]
WORKLOADS = {
    "train": TRAIN,
    "train-jit": [*TRAIN, "--jit"],
    "suite": [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "test_suite.py"],
}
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


def start(command: list[str], folder: Path, extra: dict[str, str]) -> subprocess.Popen[bytes]:
    environment = os.environ | SETTINGS | extra
    with (folder / "log").open("a") as log:
        return subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)


def cpu_seconds(process: subprocess.Popen[bytes], folder: Path) -> float:
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit((folder / "log").read_text())
    return usage.ru_utime + usage.ru_stime


def measure(name: str, rounds: int, folder: Path) -> None:
    plain = WORKLOADS[name]
    captured = [str(KREPLAY), "capture", "--device", "cpu", "-o", "capture", "--", *plain]
    search = [str(KREPLAY.parent / "parts"), os.environ.get("LD_LIBRARY_PATH", "")]
    sides = [(plain, {"LD_LIBRARY_PATH": ":".join(filter(None, search))}), (captured, {})]
    times: list[list[float]] = [[], []]
    for _ in range(rounds):
        shutil.rmtree(folder / "capture", ignore_errors=True)
        processes = [start(command, folder, extra) for command, extra in sides]
        for side, process in enumerate(processes):
            times[side].append(cpu_seconds(process, folder))
    ratios = sorted(with_it / without for without, with_it in zip(*times, strict=True))
    print(
        f"{name}: {statistics.median(times[0]):.2f} s plain; captured is"
        f" {statistics.median(ratios):.3f} times that (median of {rounds} pairs,"
        f" {ratios[0]:.3f} to {ratios[-1]:.3f})",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures what kreplay capture adds.")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("workloads", nargs="*", help=", ".join(WORKLOADS))
    arguments = parser.parse_args()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "test_suite.py").write_text(SUITE)
        for name in arguments.workloads or WORKLOADS:
            measure(name, arguments.rounds, Path(folder))


if __name__ == "__main__":
    main()
