"""Thrust's and CUB's device-wide algorithms, as nvcc builds them for each generation of GPU."""

import shutil
import subprocess

import pytest

from support.captures import only_on_cpu
from support.recorder import PROGRAMS

needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")
pytestmark = [pytest.mark.full, only_on_cpu, needs_nvcc]

NAMES = ["transform", "scan", "sum", "max", "long sum", "radix sort", "merge sort"]


def build(project, name, arch):
    built = project.root / "algorithms"
    command = ["nvcc", "-std=c++17", f"-arch=compute_{arch}", "-cudart=shared", "-o", built]
    subprocess.run([*command, PROGRAMS / name], check=True)
    return built


@pytest.mark.parametrize("arch", [80, 90, 120])
def test_they_agree_with_the_host_and_are_replayed(project, diff, arch):
    built = build(project, "algorithms.cu", arch)
    capture = project.capture(built, options=[f"--arch=sm_{arch}"])
    assert capture.stdout.splitlines() == [f"{name} agrees" for name in NAMES], capture.stderr
    result = diff(capture.path, capture.path, "--launch=all", f"--arch=sm_{arch}")
    assert (result.status, result.kinds, result.report["notes"]) == (0, [], []), result.stdout
    assert len(capture.schedules) == 2


@pytest.mark.parametrize("arch", [80, 90])
def test_the_checks_stop_none_of_cub_s_algorithms(project, arch):
    built = build(project, "cub_algorithms.cu", arch)
    capture = project.capture(built, options=[f"--arch=sm_{arch}"], KREPLAY_CPU_HAZARDS="1")
    (stopped,) = [line for line in capture.stderr.splitlines() if "stopped" in line]
    assert capture.stdout == "" and "race" in stopped.partition(": race on global memory")[0]
