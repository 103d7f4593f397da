"""A kernel that faults on the CPU device fails its own test, and no other."""

import pytest

from support.captures import only_on_cpu

pytestmark = only_on_cpu

TESTS = """
from client import *

def test_before():
    assert download(apply(kernel(), upload()))[0] == 1

def test_shift():
    shift = kernel("y[i] = x[i + OFFSET];", name="shift")
    x, y = upload(), empty()
    LAUNCH
    download(y)

def test_after():
    assert download(apply(kernel(), upload()))[1] == 2
"""
IN_GRAPH = (
    "stream = made('StreamCreate', 0); cu('StreamBeginCapture_v2', stream, 0); "
    "launch(shift, y, x, stream=stream); graph = c_void_p(); "
    "cu('StreamEndCapture', stream, byref(graph)); "
    "cu('GraphLaunch', made('GraphInstantiateWithFlags', graph, c_uint64(0)), stream)"
)


def capture(project, launch, offset, status):
    project.write("test_it.py", TESTS.replace("LAUNCH", launch).replace("OFFSET", offset))
    return project.pytest(status=status)


@pytest.mark.parametrize("launch", ["launch(shift, y, x)", IN_GRAPH], ids=["direct", "graph"])
def test_a_fault_names_its_kernel_and_test_and_later_tests_pass(project, launch):
    faulty = capture(project, launch, "1", status=1)
    assert "1 failed, 2 passed" in faulty.stdout
    assert "the kernel shift in test_it.py::test_shift (call): out-of-bounds read" in faulty.stderr
    assert len(faulty.schedules) == 3


def test_a_fault_that_the_program_ignores_is_still_broken(project, diff):
    unchecked = "driver.cuLaunchKernel(shift, 1, 1, 1, N, 1, 1, 0, None, pointers([y, x]), None)"
    base, head = (capture(project, unchecked, offset, status=0) for offset in "01")
    assert "stopped the kernel shift" in head.stderr
    assert diff(base.path, head.path).one("broken")["reason"] == "fault"
