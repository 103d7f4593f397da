"""Modules and launches: what is refused, and how."""

import numpy as np
import pytest
from ptx_model import module

from support.cuda import CudaError, Device, compile_cubin, compile_ptx

HEADER = ".version 8.0\n.target sm_80\n.address_size 64\n"


def refusal(action, *arguments, **options):
    with pytest.raises(CudaError) as caught:
        action(*arguments, **options)
    return caught.value


def test_a_cubin_is_refused_without_a_problem(device):
    device.reset()
    error = refusal(device.load, compile_cubin('extern "C" __global__ void k() {}'))
    assert (error.name, error.report.problem) == ("CUDA_ERROR_NO_BINARY_FOR_GPU", "none")


@pytest.mark.parametrize(
    ("directive", "launch", "words"),
    [
        ("", {"block": 1025}, "1 to 1024 threads"),
        ("", {"block": (32, 33)}, "1 to 1024 threads"),
        ("", {"block": (1, 1, 65)}, "64 along z"),
        ("", {"block": (1, 0)}, "1 to 1024 threads"),
        ("", {"block": (2**16, 2**16, 1)}, "1 to 1024 threads"),
        ("", {"grid": 0}, "the grid (0,1,1)"),
        ("", {"grid": 2**31}, "the grid (2147483648,1,1)"),
        ("", {"grid": (1, 65536)}, "the grid (1,65536,1)"),
        ("", {"shared": 48 * 1024 - 7}, "too much shared memory"),
        ("", {"shared": 163 * 1024}, "exceed the limit"),
        (".maxntid 16, 2", {"block": 33}, "1 to 32 threads"),
        (".reqntid 16, 2", {"block": 32}, "not the (16,2,1)"),
    ],
)
def test_a_launch_that_a_gpu_refuses_is_refused(device, directive, launch, words):
    ptx = HEADER + f".entry k() {directive} {{ .shared .b64 s; st.shared.b64 [s], 0; }}"
    error = refusal(device.run, ptx, **launch)
    assert (error.name, error.report.problem) == ("CUDA_ERROR_INVALID_VALUE", "fault")
    assert words in error.report.message
    assert device.run(ptx, block=(16, 2), shared=100 * 1024).blocks_run == 1


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("frobnicate.b32 %r0;", "`frobnicate.b32` at PTX line 5: the instruction is unknown"),
        ("add.rq.f32 %r0, %r0, %r0;", "the modifier .rq is unknown"),
        ("add.sat.sat.s32 %r0, %r0, %r0;", "add.sat.sat.s32"),
        ("add.ftz.s32 %r0, %r0, %r0;", "add.ftz.s32"),
        ("add.s32 %r0, %r0;", "an operand is missing"),
        ("add.s32 %r0, %r0, %r0, %r0;", "too many operands"),
        ("add.s64 %r0, %r0, %r0;", "does not have the type .s64"),
        ("mov.u32 %r0, %r9;", "`%r9` is unknown"),
        ("mov.u32 %r0, %current_graph_exec;", "%current_graph_exec"),
        ("ld.global.v2.b32 {%r0}, [0];", "as many elements"),
        ("atom.cas.b32 {}, [0], %r0, {};", "a list is empty"),
        ("bra NOWHERE;", "not a label"),
        ("call missing;", "`missing` is not available"),
        ("tcgen05.fence::before_thread_sync;", "`tcgen05.fence::before_thread_sync`"),
        ("cp.async.bulk.prefetch.tensor.3d.L2.global.im2col::w [0];", "the modifier .im2col::w"),
        ("wgmma.mma_async.sp.sync.aligned.m64n8k32.f32.f16.f16;", "the modifier .sp"),
        ("tex.1d.v4.s32.s32 {%r0, %r0, %r0, %r0}, [%r0, {%r0}];", "`tex.1d.v4.s32.s32`"),
        ("mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {%r0}, {%r0}, {%r0}, {%r0};", "m8n8k4"),
        ("mma.sync.aligned.m16n8k8.col.row.f32.f16.f16.f32 {%r0}, {%r0}, {%r0}, {%r0};", "col.row"),
    ],
)
def test_what_is_unknown_is_named_and_spoils_only_its_kernel(device, statement, words):
    ptx = f"""{HEADER}.extern .func missing(); .entry k() {{ .reg .b32 %r<2>; .loc 1 77 1
    .reg .pred p; @!p ret; {statement} }} .entry neighbour() {{ ret; }}"""
    error = refusal(device.run, ptx)
    assert (error.name, error.report.problem) == ("CUDA_ERROR_NOT_SUPPORTED", "unsupported")
    assert words in error.report.message and error.report.source_line == 77
    assert device.run(ptx, name="neighbour").problem == "none"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "line 1: expected `.version`, but the text ends"),
        ("\x1b[0m", "found byte 0x1b"),
        ("int main() {}", "line 1: expected `.version`, found `int`"),
        (HEADER.replace("64", "32"), "only `.address_size 64`"),
        (HEADER + ".entry k() {\nret;\n", "line 6: expected `}`"),
        (HEADER + ".global .b8 x[2] = {1, 2, 3};", "line 4: `x` has more initial values"),
        (HEADER + ".global .b8 x[99999999][99999999];", "`x` is too large"),
        (HEADER + ".global .b64 x = y;", "the address of `y`"),
        (HEADER + "/* open", "a comment is never closed"),
    ],
)
def test_text_that_is_not_ptx_is_refused_with_its_line(device, text, words):
    device.reset()
    error = refusal(device.load, text)
    assert error.name == "CUDA_ERROR_INVALID_PTX" and words in error.report.message


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", " // x\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", " /* a\nb */ // \u00e9\n\t"),
        lambda text: text.replace(".reg .b32", ".reg.b32").replace("st.global", "st .global "),
    ],
)
def test_other_spellings_of_the_same_ptx_run_alike(device, respell):
    out = np.zeros(32, np.uint32)
    device.run(respell(module("st.global.u32 [out_4], %t;", "out")), out)
    assert out.tolist() == list(range(32))


def test_parameters_keep_their_alignment_and_can_be_indexed(device):
    source = """struct __align__(16) S { short values[8]; };
    extern "C" __global__ void k(char a, const __grid_constant__ S s, double *out, double b) {
      out[threadIdx.x] = a * s.values[threadIdx.x] + b; }"""
    values, out = np.arange(8, dtype=np.int16), np.zeros(8)
    device.run(compile_ptx(source), np.int8(3), values.tobytes(), out, np.float64(0.5), block=8)
    np.testing.assert_array_equal(out, 3 * values + 0.5)


def test_threads_and_blocks_know_their_place(device):
    source = """extern "C" __global__ void k(int (*out)[3][4][5][3][7][6]) {
      int *own = out[blockIdx.z][blockIdx.y][blockIdx.x][threadIdx.z][threadIdx.y][threadIdx.x];
      own[0] = blockIdx.z; own[1] = blockIdx.y; own[2] = blockIdx.x;
      own[3] = threadIdx.z; own[4] = threadIdx.y; own[5] = threadIdx.x; }"""
    out = np.zeros((2, 3, 4, 5, 3, 7, 6), np.int32)
    device.run(compile_ptx(source), out, grid=(4, 3, 2), block=(7, 3, 5))
    np.testing.assert_array_equal(out, np.moveaxis(np.indices(out.shape[:-1]), 0, -1))


def test_addresses_are_far_apart_and_repeatable(device):
    runs = []
    for fresh in (device, Device()):
        fresh.reset()
        runs.append([int(fresh.upload(np.zeros(size, "i1"))) for size in (1, 1000, 3)])
    assert runs[0] == runs[1] and min(np.diff(runs[0])) > 2**32 * 16


def test_a_fault_is_sticky_until_a_reset(device):
    refusal(device.run, module("st.global.u32 [0], 0;"))
    assert refusal(device.call, "cuCtxSynchronize").name == "CUDA_ERROR_ILLEGAL_ADDRESS"
    assert device.run(module("")).problem == "none"


@pytest.mark.parametrize("setting", [{"threads": 0}, {"step_budget": "1e6"}, {"vectors": "mmx"}])
def test_a_bad_setting_is_named(setting):
    ((name, value),) = setting.items()
    assert f"KREPLAY_CPU_{name.upper()} is `{value}`" in refusal(Device, **setting).report.message


MEETING = """extern "C" __global__ void k(unsigned *arrived, int *x, unsigned absent) {
  if (blockIdx.x < 3) return;
  x[blockIdx.x] = blockIdx.x;
  __threadfence();
  atomicAdd(arrived, 1);
  while (atomicAdd(arrived, 0) < gridDim.x - absent) {}
  __threadfence();
  x[gridDim.x + blockIdx.x] = x[gridDim.x + 2 - blockIdx.x];
}"""


def test_the_blocks_of_a_small_grid_may_wait_for_later_ones():
    device, x = Device(step_budget=100_000), np.zeros((2, 16), np.int32)
    ptx = compile_ptx(MEETING)
    report = device.run(ptx, np.zeros(1, np.uint32), x, np.uint32(3), grid=16, block=1)
    assert report.blocks_run == 16 and x[1, 3:].tolist() == list(range(15, 2, -1))
    with pytest.raises(CudaError, match=r"LAUNCH_TIMEOUT.*block \(3,0,0\)"):
        device.run(ptx, np.zeros(1, np.uint32), x, np.uint32(2), grid=16, block=1)
