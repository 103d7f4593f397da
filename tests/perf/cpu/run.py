"""Times the CPU device on one core beside scalar C, torch and Triton's interpreter.

Run it with make bench-cpu. Each time is the least CPU time of several rounds, in which the
contestants take turns. It exits with 1 if a target is missed; a goal only informs.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch  # type: ignore[import-not-found, unused-ignore]
from workloads import (  # type: ignore[import-not-found, unused-ignore]
    CUDA_WORKLOADS,
    TRITON_WORKLOADS,
    Launch,
)

from support.cuda import Device  # type: ignore[import-not-found, unused-ignore]

Times = dict[str, float]
Actions = dict[str, Callable[[], object]]
# A busy neighbour slows a core for seconds, so each kernel's rounds are spread over the whole run.
ROUNDS_IN_A_ROW = 4
# Targets and goals: the device's time with race checks off, as a multiple of the baseline's.
SCALAR_LIMITS = 1.3, 1
TORCH_LIMITS = {"matmul": (8, 2), "softmax": (15, 4), "add": (12, 3)}
RACE_CHECK_LIMITS = 2, 1.3
MAX_DYNAMIC_SHARED_SIZE_BYTES = 8


def lower_times(times: Times, actions: Actions, rounds: int) -> Times:
    """The process's time, so that work which a library gives to other threads counts too."""
    for _ in range(rounds):
        for name, action in actions.items():
            start = time.process_time()
            action()
            times[name] = min(times.get(name, float("inf")), time.process_time() - start)
    return times


def contestants(name: str, launch: Launch, devices: dict[str, Device]) -> Actions:
    """The baselines, and a launch on each device. All are run once, and their results compared."""
    actions = dict(launch.baselines)
    lower_times({}, actions, 1)
    for label, device in devices.items():
        kernel = device.function(device.load(launch.ptx), name)
        device.call("cuFuncSetAttribute", kernel, MAX_DYNAMIC_SHARED_SIZE_BYTES, launch.shared)
        values = [device.upload(a) if isinstance(a, np.ndarray) else a for a in launch.arguments]
        shape = launch.grid, launch.block
        actions[label] = partial(device.launch, kernel, *shape, values, launch.shared)
        actions[label]()
        output = device.download(values[0], np.empty_like(launch.arguments[0]))
        np.testing.assert_allclose(output, np.asarray(launch.expected), **launch.tolerance)
    return actions


def interpreter_times(names: list[str]) -> list[float]:
    """Triton decides on import whether it interprets, so that takes a process of its own."""
    command = [sys.executable, __file__, "--interpret", "--only", *names]
    environment = {**os.environ, "TRITON_INTERPRET": "1"}
    return [float(word) for word in subprocess.check_output(command, env=environment).split()]


def print_row(name: str, times: Times) -> None:
    ratios = [
        f"{times['off'] / times[key]:7.3g}x {key} ({times[key] * 1e3:.1f} ms)"
        for key in times
        if key not in ("off", "on")
    ]
    milliseconds = "".join(f"{times[key] * 1e3:9.2f} ms" for key in ("off", "on"))
    print(f"{name:20}{milliseconds}{times['on'] / times['off']:8.2f}x ", *ratios, flush=True)


def print_targets(results: dict[str, Times]) -> bool:
    """Returns whether all that were measured are reached."""
    rows: list[tuple[str, float, float, float]] = []
    if all(work.name in results for work in CUDA_WORKLOADS):
        five = [results[work.name] for work in CUDA_WORKLOADS]
        mean = statistics.geometric_mean(times["off"] / times["scalar"] for times in five)
        rows.append(("five kernels against scalar C, geometric mean", mean, *SCALAR_LIMITS))
    for name, limits in TORCH_LIMITS.items():
        if times := results.get(f"triton_{name}"):
            rows.append((f"Triton {name} against torch", times["off"] / times["torch"], *limits))
    worst, name = max((times["on"] / times["off"], name) for name, times in results.items())
    rows.append((f"race checks on against off, at worst ({name})", worst, *RACE_CHECK_LIMITS))
    print()
    for label, ratio, target, goal in rows:
        print(
            f"{label:60}{ratio:6.2f}x",
            f" target {target:3}x {'reached' if ratio <= target else 'MISSED '}",
            f" goal {goal:3}x {'reached' if ratio <= goal else 'not reached'}",
        )
    return all(ratio <= target for _, ratio, target, _ in rows)


def main() -> int:
    of_triton = {f"triton_{work.name}": work for work in TRITON_WORKLOADS}
    workloads = {work.name: work for work in CUDA_WORKLOADS} | of_triton
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baselines", type=Path, nargs="*", help="builds of scalar.c")
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--vectors", choices=["portable", "avx2", "avx512"], default="avx2")
    parser.add_argument("--only", nargs="+", choices=workloads, default=list(workloads))
    parser.add_argument("--interpret", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    torch.set_num_threads(1)
    if options.interpret:
        actions = {name: of_triton[name].interpreted() for name in options.only}
        print(*lower_times({}, actions, 1).values())
        return 0
    names = [name for name in of_triton if name in options.only]
    interpreted = dict(zip(names, interpreter_times(names) if names else [], strict=True))
    capability = torch.backends.cpu.get_cpu_capability().lower()
    print(f"The device uses {options.vectors}, and torch {capability}.")
    print(f"{'race checks':20}{'off':>12}{'on':>12}{'on / off':>9}    off / baseline")
    devices = {
        label: Device(threads=1, hazards=hazards, vectors=options.vectors)
        for label, hazards in [("off", 0), ("on", 1)]
    }
    launches = {name: workloads[name].prepare(options.baselines) for name in options.only}
    timed = {name: contestants(workloads[name].name, launches[name], devices) for name in launches}
    results: dict[str, Times] = {name: {} for name in launches}
    for done in range(0, options.rounds, ROUNDS_IN_A_ROW):
        for name, times in results.items():
            lower_times(times, timed[name], min(ROUNDS_IN_A_ROW, options.rounds - done))
    for name in results:
        if name in interpreted:
            results[name]["interpreter"] = interpreted[name]
        print_row(name, results[name])
    return 0 if print_targets(results) else 1


if __name__ == "__main__":
    sys.exit(main())
