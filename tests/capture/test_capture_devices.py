"""With --cpu-devices a program finds several devices. Error numbers are those of cuda.h."""

import shutil
import subprocess

import pytest

from support.captures import only_on_cpu
from support.recorder import PROGRAMS

pytestmark = only_on_cpu

PRELUDE = """
contexts = [context, made("DevicePrimaryCtxRetain", 1)]
def on(device): cu("CtxSetCurrent", contexts[device])
def number(*call): return made(*call, kind=c_int).value
SIZE = c_size_t(4 * N)
"""


def record(project, text, count=2, **settings):
    return project.script(PRELUDE + text, options=[f"--cpu-devices={count}"], **settings)


def test_each_device_has_its_own_name_context_and_buffers(project):
    program = """
assert number("DeviceGetCount") == 3 and driver.cuDeviceGet(byref(c_int()), 3) == 101
assert len({made("DeviceGetUuid_v2", d, kind=c_uint * 4)[3] for d in range(3)}) == 3
assert [number("DeviceCanAccessPeer", 1, d) for d in range(3)] == [1, 0, 1]
x = upload()
on(1)
y = upload()
assert number("CtxGetDevice") == 1
assert [number("PointerGetAttribute", 9, p) for p in (x, y)] == [0, 1]
assert made("PointerGetAttribute", 1, x).value == context.value
cu("DevicePrimaryCtxReset_v2", 1)
assert driver.cuMemFree_v2(y) == 1 and download(x) == list(RAMP)
"""
    record(project, program, count=3)


def test_peer_access_has_a_direction_and_can_be_taken_back(project):
    program = """
x, k = upload(), kernel()
on(1)
y, peer_k = upload(), kernel()
calls = [driver.cuCtxDisablePeerAccess, *2 * [driver.cuCtxEnablePeerAccess]]
assert [call(context, 0) for call in calls] == [705, 0, 704]
assert download(apply(peer_k, x)) == [i + 1 for i in RAMP]
def fails(function, foreign):
    shape = 1, 1, 1, N, 1, 1, 0, None
    return driver.cuLaunchKernel(function, *shape, pointers([empty(), foreign]), None) == 700
cu("CtxDisablePeerAccess", context)
assert fails(peer_k, x)
cu("CtxEnablePeerAccess", context, 0)
on(0)
assert fails(k, y)
"""
    said = record(project, program).stderr
    assert "read of a buffer on device 0, to which this device has no peer access" in said


def test_a_graphs_kernel_runs_on_the_device_that_it_was_captured_on(project):
    program = """
on(1)
x, y, k, stream = upload(), empty(), kernel(), made("StreamCreate", 0)
cu("StreamBeginCapture_v2", stream, 0)
launch(k, y, x, stream=stream)
graph = c_void_p()
cu("StreamEndCapture", stream, byref(graph))
on(0)
cu("GraphLaunch", made("GraphInstantiateWithFlags", graph, c_uint64(0)), stream)
assert download(y) == [i + 1 for i in RAMP]
"""
    record(project, program)


def test_work_on_two_devices_is_one_schedule_and_a_bug_on_the_second_is_found(project, diff):
    program = """
y = apply(kernel(), upload())
on(1)
moved = empty()
cu("MemcpyPeer", moved, contexts[1], y, context, SIZE)
assert download(apply(kernel("y[i] = x[i] * FACTOR;", name="scale"), moved))[3] == 4 * FACTOR
"""
    base, head = (record(project, program.replace("FACTOR", factor)) for factor in "23")
    assert [step.split()[0] for step in base.steps()] == ["k", "copy", "scale"]
    same = diff(base.path, base.path, "--launch=all")
    assert (same.status, same.kinds) == (0, []), same.stdout
    assert "is 3, where base has 2" in diff(base.path, head.path).one("output")["message"]


def test_a_module_with_variables_on_two_devices_is_not_judged_as_if_it_had_one_set(project, diff):
    program = """
image = compiled(source("y[i] = ++calls[i] * FACTOR;", prelude="__device__ int calls[64];"))
for device in 0, 1:
    on(device)
    assert download(apply(load(image), upload()))[0] == FACTOR
"""
    base, head = (record(project, program.replace("FACTOR", factor)) for factor in "23")
    assert "a launch from a second copy of a module that has variables" in base.stderr
    assert "unclear" in diff(base.path, head.path).kinds


def test_there_is_one_device_unless_more_are_asked_for_and_eight_at_most(project):
    ask = "print(made('DeviceGetCount', kind=c_int).value)"
    assert project.script(ask).stdout == "1\n"
    assert record(project, ask, count=8).stdout == "8\n"
    assert "--cpu-devices may be at most 8" in record(project, "", count=9, status=2).stderr


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")
def test_the_runtime_copies_between_peers_and_reads_them(project, diff):
    def build_and_record(factor):
        built = project.root / "peers"
        command = ["nvcc", "-arch=compute_80", "-cudart=shared", f"-DFACTOR={factor}", "-o", built]
        subprocess.run([*command, PROGRAMS / "peers.cu"], check=True)
        capture = project.capture(built, options=["--cpu-devices=2"])
        assert capture.stdout == "done\n" and "cannot be replayed" not in capture.stderr
        return capture.path

    result = diff(build_and_record(2), build_and_record(3))
    assert "is 3, where base has 2" in result.one("output")["message"]
