"""What a GPU lets pass is a fault here, with its place; correct kernels raise no alarm."""

import re

import numpy as np
import pytest
from checked_kernels import CORRECT, FAULTS, source_of

from support.cuda import CudaError, Device, compile_ptx


def run(device, body, block=64):
    source = source_of(body)
    out, given = np.zeros(128, np.int32), np.arange(1, 129, dtype=np.int32)
    marked = [number for number, line in enumerate(source.split("\n"), 1) if "// here" in line]
    try:
        ptx = compile_ptx(source, "-lineinfo")
        return device.run(ptx, out, given, np.int32(1), grid=2, block=block, shared=64), out, marked
    except CudaError as error:
        return error.report, out, marked


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_caught_with_its_place(device, name):
    body, message = FAULTS[name]
    report, _, marked = run(device, body)
    assert report.problem == ("abort" if name == "assertion" else "fault")
    assert re.search(message, report.message), report.message
    assert report.source_line in marked


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_kernel_raises_no_alarm(device, name):
    body, expected = CORRECT[name]
    report, out, _ = run(device, body)
    assert (report.problem, report.message) == ("none", "")
    np.testing.assert_array_equal(out[:64], expected)


def test_hazards_can_be_allowed_but_bounds_cannot():
    lenient = Device(hazards=0)
    assert run(lenient, FAULTS["read after write"][0])[0].problem == "none"
    assert run(lenient, FAULTS["unwritten"][0])[0].problem == "none"
    assert run(lenient, FAULTS["shared overrun"][0])[0].problem == "fault"


@pytest.mark.parametrize("body", ["while (((volatile int *)in)[t]);", "for (;;) out[t] += one;"])
def test_the_step_budget_stops_an_endless_kernel(body):
    report, _, _ = run(Device(step_budget=10_000), body)
    assert report.problem == "budget" and "10000 warp instructions" in report.message


def test_an_empty_endless_loop_is_stopped_too():
    ptx = ".version 8.0\n.target sm_80\n.address_size 64\n.entry k() { L: bra L; }"
    with pytest.raises(CudaError, match="did not end"):
        Device(step_budget=1000).run(ptx)


def test_endless_recursion_overflows_the_stack(device):
    source = """__device__ __noinline__ int f(int *p, int n) {
      return n ? f(p, n + 1) * p[0] ^ n : 1; }
    extern "C" __global__ void k(int *p) { p[1] = f(p, 1); }"""
    with pytest.raises(CudaError, match="HARDWARE_STACK_ERROR"):
        device.run(compile_ptx(source), np.zeros(2, np.int32), block=1)


def test_the_lowest_faulting_block_is_named_on_any_number_of_cores():
    source = """extern "C" __global__ void k(float *p) { float x = 0;
      for (int i = 0; i < 500; i++) x = x * x + p[0];
      p[blockIdx.x >= 400 ? 9 : 1] = x; }"""
    for threads in (1, 7):
        with pytest.raises(CudaError, match=r"block \(400,0,0\), thread \(0,0,0\)"):
            Device(threads=threads).run(compile_ptx(source), np.zeros(2, np.float32), grid=2000)


def test_a_hint_for_the_assembler_changes_nothing(device):
    source = 'extern "C" __global__ void __launch_bounds__(64, 2) k(int *y) { y[threadIdx.x] = 3; }'
    out = np.zeros(64, np.int32)
    device.run(compile_ptx(source), out, grid=1, block=64)
    assert (out == 3).all()
