"""Time in which kreplay's workers do not get a core is held against no kernel."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.captures import KREPLAY, kernel, launch, only_on_cpu, schedule, write

pytestmark = [pytest.mark.full, only_on_cpu]

# About 300,000 warp instructions, which are within the budgets of --launch-timeout 0.2.
SLOW = "y[i] = 0; for (int j = 0; j < 100000; j++) atomicAdd(y + i, 1.f);"


def signal_workers(process, number):
    for pid in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split():
        with contextlib.suppress(ProcessLookupError):
            os.kill(int(pid), number)


def findings(folder, head, *options, pause=0):
    """The workers are stopped for `pause` seconds after each short turn."""
    report = folder / "report.json"
    sides = [write(folder / "base", [kernel("k", "y[i] = 100000;"), head[1]])]
    sides.append(write(folder / "head", head))
    command = [KREPLAY, "diff", *sides, "--device=cpu", "--jobs=1", "--json", report, *options]
    with subprocess.Popen(command) as process:
        while pause and process.poll() is None:
            signal_workers(process, signal.SIGSTOP)
            time.sleep(pause)
            signal_workers(process, signal.SIGCONT)
            time.sleep(0.02)
    return json.loads(report.read_text())["findings"]


def test_slow_compiles_and_launches_get_the_same_verdict(tmp_path):
    head = [kernel("k", SLOW), schedule(launch("k", "y", "x", grid=1, block=32))]
    head[0]["source"] = "#include <cuda_bf16.h>\n" + head[0]["source"]
    found = findings(tmp_path, head, "--launch-timeout=0.2", "--compile-timeout=3", pause=0.4)
    assert [finding["kind"] for finding in found] == ["code"]


def test_a_launch_that_outlasts_the_clock_within_its_budget_is_unclear(tmp_path):
    """Each block of a cooperative launch has a step budget of its own."""
    body = SLOW.replace("100000", "500000").replace("y[i] = 0;", "").replace("y + i", "y")
    step = launch("k", "y", "x", grid=1024, block=32) | {"cooperative": True}
    head = [kernel("k", body), schedule(step, buffers=[{"id": "y", "size": 2**17, "dtype": "f32"}])]
    found = findings(tmp_path, head, "--launch-timeout=1")
    assert [finding["kind"] for finding in found] == ["code", "unclear"]
    assert "the machine may be busy" in found[1]["message"]
