#!/usr/bin/env python3
"""Times `kreplay replay --generator` against calling tinygrad's generator directly.

Both use the same processes per core, the same inputs and the same function. The direct side reads
an equal share of the inputs from a file, and writes nothing. Rounds alternate which side is first.
"""

import argparse
import json
import os
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
RECIPE = ROOT / "examples" / "tinygrad-generator"
KREPLAY = os.environ.get("KREPLAY", str(ROOT / "build" / "kreplay"))

WORKLOAD = """
import sys
from tinygrad import Tensor
for size in range(1, int(sys.argv[1]) + 1):
    a, b = Tensor.empty(8 * size, 32), Tensor.empty(32, 4 + size)
    (a @ b).relu().realize()
    a.softmax().realize()
    (a.T.exp() + 1).contiguous().realize()
"""
KERNELS_PER_SIZE = 5

DIRECT = """
import json, sys
import generator
replies = [generator.regenerate(json.loads(line)) for line in open(sys.argv[1])]
assert all("source" in reply for reply in replies)
"""


def record(work: Path, kernels: int) -> list[str]:
    """Makes the capture, and returns its inputs."""
    capturing = {"DEV": "NULL:CUDA:sm_80", "CAPTURE_PROCESS_REPLAY": "1", "PARALLEL": "0"}
    sizes = str(max(1, kernels // KERNELS_PER_SIZE))
    subprocess.run([sys.executable, "-c", WORKLOAD, sizes], env=os.environ | capturing, check=True)
    subprocess.run([sys.executable, RECIPE / "export.py", work / "base"], check=True)
    records = map(json.loads, (work / "base" / "tinygrad.jsonl").read_text().splitlines())
    return [json.dumps(item["input"]) for item in records if item["type"] == "kernel"]


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(commands: list[list[str]]) -> tuple[float, float]:
    """Wall and CPU seconds of running them all at once."""
    wall, cpu = time.monotonic(), cpu_seconds()
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    if any([process.wait() for process in processes]):
        sys.exit("a command failed")
    return time.monotonic() - wall, cpu_seconds() - cpu


def own_share(command: list[str]) -> float:
    """The share of a command's CPU time that is not its children's. Other load hardly moves it."""
    before = cpu_seconds()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        nanoseconds = int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0])
    return nanoseconds / 1e9 / (cpu_seconds() - before)


def compare(work: Path, inputs: list[str], jobs: int, rounds: int) -> None:
    generator = shlex.join([sys.executable, str(RECIPE / "generator.py")])
    replay = [KREPLAY, "replay", f"{work}/base", f"--generator={generator}", f"--jobs={jobs}"]
    sides = {"replay": [[*replay, "-o", f"{work}/head", "--replace"]], "direct": []}
    for job in range(jobs):
        (work / f"share{job}").write_text("\n".join(inputs[job::jobs]))
        sides["direct"].append([sys.executable, "-c", DIRECT, f"{work}/share{job}"])

    ratios: dict[str, list[float]] = {"wall": [], "CPU": []}
    for index in range(rounds):
        took = {side: measure(sides[side]) for side in sorted(sides, reverse=index % 2 == 1)}
        print("; ".join(f"{side} {w:.2f} s wall, {c:.2f} s CPU" for side, (w, c) in took.items()))
        for clock, ours, theirs in zip(ratios, took["replay"], took["direct"], strict=True):
            ratios[clock].append(ours / theirs)
    for clock, values in ratios.items():
        print(
            f"{clock} time, replay / direct, {len(inputs)} inputs, {jobs} at once: median "
            f"{statistics.median(values):.3f}, from {min(values):.3f} to {max(values):.3f}"
        )
    print(f"kreplay's own share of a replay's CPU time: {own_share(sides['replay'][0]):.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", type=int, default=50)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    nvrtc = Path(subprocess.check_output([KREPLAY, "doctor", "--nvrtc-path"], text=True).strip())
    with tempfile.TemporaryDirectory() as work:
        os.environ.update(CACHEDB=f"{work}/cache.db", NVRTC_PATH=str(nvrtc), PYTHONPATH=str(RECIPE))
        compare(Path(work), record(Path(work), options.kernels), options.jobs, options.rounds)


if __name__ == "__main__":
    main()
