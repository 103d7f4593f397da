"""A baseline that commit 3951fb5 recorded from tinygrad, against today's capture of its tests."""

import json

import pytest

from support.captures import ROOT, only_on_cpu
from support.recorder import needs_clients

RELEASED = ROOT / "tests/fixtures/released-tinygrad"
NAMES = [f"cases.py::test_{name}" for name in ("rand", "add", "multiply")]


def compiler(capture):
    return json.loads((capture / "capture.jsonl").read_text().splitlines()[0])["compiler"]


@needs_clients
@only_on_cpu
@pytest.mark.full
@pytest.mark.parametrize("order", [NAMES, NAMES[::-1]], ids=["same order", "backwards"])
def test_a_released_baseline_raises_no_finding(project, diff, order):
    project.write("cases.py", (RELEASED / "cases.py").read_text())
    head = project.pytest(*order, DEV="CUDA", PARALLEL="0", CACHEDB=str(project.root / "cache.db"))
    if compiler(head.path) != compiler(RELEASED / "capture"):
        pytest.skip("the baseline was built by another NVRTC")
    result = diff(RELEASED / "capture", head.path)
    assert (result.status, result.kinds) == (0, [])
    assert result.report["schedules"]["compared"] == 3
