"""Counts are what one works out by hand from the PTX, and are the same on any machine."""

import numpy as np
import pytest
from ptx_model import module

from support.cuda import CudaError, Device, compile_ptx


def counts_of(device, body, block=32):
    return device.run(module(body, "io"), np.zeros(4096, np.uint32), block=block).counts


def test_instructions_are_counted_by_class(device):
    # Before the body come a mov and a ld.param, and after it a ret.
    body = """mov.u32 %r0, 0; mov.f32 %f0, 0.0; LOOP: add.f32 %f0, %f0, 1.0; add.u32 %r0, %r0, 1;
    setp.lt.u32 %p0, %r0, 10; @%p0 bra LOOP; bar.sync 0; st.global.f32 [io], %f0;"""
    assert counts_of(device, body, block=40) == {
        "warp_instructions": 2 * 47,
        "thread_instructions": 40 * 47,
        "integer_instructions": 2 * 20,
        "float_instructions": 2 * 10,
        "tensor_instructions": 0,
        "memory_instructions": 2 * 2,
        "control_instructions": 2 * 12,
        "other_instructions": 2 * 3,
        "global_bytes": 40 * 4,
        "global_sectors": 2,
        "bank_conflicts": 0,
        "divergent_branches": 0,
        "barriers": 2,
    }


def test_both_arms_of_a_divergent_branch_count_once_and_their_join_once(device):
    body = """setp.lt.u32 %p0, %t, 8; @%p0 bra FEW; add.f32 %f0, %f0, 1.0; bra JOIN;
    FEW: add.f32 %f0, %f0, 2.0; JOIN: add.f32 %f0, %f0, 3.0;"""
    counts = counts_of(device, body, block=64)
    assert (counts["divergent_branches"], counts["float_instructions"]) == (1, 3 + 2)
    assert counts["thread_instructions"] == 64 * 6 + 56 * 2 + 8


@pytest.mark.parametrize("kind", ["global", "volatile.global"])
@pytest.mark.parametrize(
    ("access", "stride", "offset", "size", "sectors"),
    [
        ("u32 %r0", 4, 0, 4, 4),
        ("u32 %r0", 4, 4, 4, 5),
        ("u32 %r0", -4, 128, 4, 5),
        ("u32 %r0", 0, 0, 4, 1),
        ("u32 %r0", 16, 0, 4, 16),
        ("u32 %r0", 128, 0, 4, 32),
        ("u8 %r0", 1, 0, 1, 1),
        ("v2.u64 {%rd1, %rd2}", 16, 0, 16, 16),
    ],
)
def test_global_sectors(all_devices, kind, access, stride, offset, size, sectors):
    body = f"mad.wide.s32 %rd0, %t, {stride}, io; ld.{kind}.{access}, [%rd0+{offset}];"
    for device in all_devices:
        counts = counts_of(device, body)
        assert (counts["global_bytes"], counts["global_sectors"]) == (32 * size, sectors)


@pytest.mark.parametrize("kind", ["shared", "volatile.shared"])
@pytest.mark.parametrize(
    ("access", "stride", "conflicts"),
    [
        ("u32", 4, 0),
        ("u32", 0, 0),
        ("u32", 8, 1),
        ("u32", 128, 31),
        ("u32", 132, 0),
        ("u8", 1, 0),
        ("u64", 8, 0),
        ("u64", 16, 2),
    ],
)
def test_bank_conflicts(all_devices, kind, access, stride, conflicts):
    body = f""".shared .align 8 .b8 s[8192]; mov.u32 %r0, s; mad.lo.u32 %r0, %t, {stride}, %r0;
    st.{kind}.{access} [%r0], 1; ld.{kind}.{access} %rd0, [%r0];"""
    for device in all_devices:
        assert counts_of(device, body)["bank_conflicts"] == 2 * conflicts


SOURCE = """extern "C" __global__ void k(float *out, float *total) {
  __shared__ float s[64]; int i = blockIdx.x * 64 + threadIdx.x; float x = i, scratch[4];
  for (int n = 0; n < 20 + i % 7; n++) x = scratch[n * i % 4] = exp2f(sqrtf(x) * 0.1f) + i % 5;
  s[threadIdx.x] = x; __syncthreads(); out[i] = s[63 - threadIdx.x] + scratch[i % 4];
  TOTAL }"""


@pytest.mark.parametrize("total", ["", "atomicAdd(total, x);"])
def test_results_and_counts_do_not_depend_on_cores_or_vectors(all_devices, total):
    ptx = compile_ptx(SOURCE.replace("TOTAL", total))
    outcomes = []
    for device in [*all_devices, Device(threads=1), Device(threads=5)]:
        out, sums = np.zeros(64 * 400, np.float32), np.zeros(1, np.float32)
        outcomes.append((device.run(ptx, out, sums, grid=400, block=64), out.tobytes(), sums[0]))
    assert all(outcome == outcomes[0] for outcome in outcomes)
    assert outcomes[0][0].blocks_run == 400 and (outcomes[0][2] > 0) == bool(total)


MARK = 'extern "C" __global__ void k(char *p) { p[blockIdx.y * gridDim.x + blockIdx.x] = 1; }'


def test_a_grid_past_the_budget_is_sampled_and_its_counts_are_scaled(device):
    ptx, whole, sampled = compile_ptx(MARK), *np.zeros((2, 10_000), np.int8)
    full = device.run(ptx, whole, grid=(100, 100))
    report = Device(grid_budget=1000).run(ptx, sampled, grid=(100, 100))
    assert (full.blocks_run, whole.all()) == (10_000, True)
    assert report.blocks_launched == 10_000 and 20 < report.blocks_run == sampled.sum() < 200
    assert sampled[0] and sampled[-1] and sampled[4000:6000].any()
    assert report.counts == full.counts


def test_the_largest_grid_is_sampled_and_its_last_block_checked():
    with pytest.raises(CudaError, match=r"out-of-bounds"):
        Device(grid_budget=30).run(compile_ptx(MARK), np.zeros(9, "i1"), grid=(2**31 - 1, 65535))


def test_a_report_covers_all_launches_since_the_last(device):
    once = device.run(module(""))
    function = device.function(device.load(module("")), "k")
    for _ in range(3):
        device.launch(function, 1, 32, [])
    assert device.report().counts == {key: 3 * count for key, count in once.counts.items()}
    assert not any(device.report().counts.values())
