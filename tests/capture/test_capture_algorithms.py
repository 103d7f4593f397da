"""Thrust's and CUB's device-wide algorithms, as nvcc builds them for each generation of GPU."""

import shutil
import subprocess

import pytest

from support.captures import only_on_cpu
from support.recorder import PROGRAMS

NAMES = ["transform", "scan", "sum", "max", "long sum", "radix sort", "merge sort"]


@pytest.mark.full
@only_on_cpu
@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")
@pytest.mark.parametrize("arch", [80, 90, 120])
def test_they_agree_with_the_host_and_are_replayed(project, diff, arch):
    built = project.root / "algorithms"
    command = ["nvcc", "-std=c++17", f"-arch=compute_{arch}", "-cudart=shared", "-o", built]
    subprocess.run([*command, PROGRAMS / "algorithms.cu"], check=True)
    capture = project.capture(built, options=[f"--arch=sm_{arch}"])
    assert capture.stdout.splitlines() == [f"{name} agrees" for name in NAMES], capture.stderr
    result = diff(capture.path, capture.path, "--launch=all", f"--arch=sm_{arch}")
    # The merge sort loads one key past its tile, from shared memory that nothing wrote.
    assert {finding["name"] for finding in result.report["findings"]} <= {"merge sort"}, (
        result.stdout
    )
    assert result.status == 0 and len(capture.schedules) == 2
