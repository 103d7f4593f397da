"""How the PyTorch plug-in is offered, and the call that it makes. tests/pytorch runs it."""

import sys

from support.captures import only_on_cpu

pytestmark = only_on_cpu

FIND = """
import os
from importlib.metadata import entry_points
print([point.value for point in entry_points(group="torch.backends")], os.environ["PYTHONPATH"][:5])
"""
ACCESS = """
access = ctypes.CDLL(None).kreplayHostAccess
access.restype = c_void_p

def view(address, writes, dtype=b"f32"):
    return (c_float * N).from_address(access(address, c_uint64(4 * N), writes, dtype))
"""


def test_python_finds_the_plug_in_even_if_the_command_sets_its_path(project):
    capture = project.capture("env", "PYTHONPATH=mine", sys.executable, "-c", FIND)
    assert capture.stdout == "['kreplay_torch:install'] mine:\n"
    assert project.capture("env", "PYTHONPATH=mine", "printenv", "PYTHONPATH").stdout == "mine\n"


def test_only_what_kernels_use_and_leave_is_recorded(project):
    program = """
x, unused = empty(), empty()
view(unused, True)[:] = [9] * N
view(x, True, b"bf16")[:] = RAMP
y = apply(kernel(), x)
print(view(y, False)[2], access(y, c_uint64(4 * N + 1), False, b"f32"))
view(y, True)[0] = 7
print(download(apply(kernel(name="next"), y))[:2])
"""
    capture = project.script(ACCESS + program)
    assert capture.stdout == "3.0 None\n[8.0, 3.0]\n"
    assert capture.steps() == ["k out0 in0@256", "next out1 in1@256"]
    dtypes = {buffer["name"]: buffer["dtype"] for buffer in capture.schedule["buffers"]}
    assert dtypes == {"in0@256": "bf16", "in1@256": "f32", "out0": "f32", "out1": "f32"}


def test_memory_that_serves_two_dtypes_is_compared_exactly(project):
    program = (
        'y = apply(kernel(), upload())\nview(y, False)\nview(y, False, b"i32")\napply(kernel(), y)'
    )
    buffers = project.script(ACCESS + program).schedule["buffers"]
    assert [buffer.get("dtype") for buffer in buffers if buffer["name"] == "out0"] == [None]
