"""The device's quick ways give what the plain meaning of the instructions does."""

import ml_dtypes
import numpy as np
import pytest
from cases_float import finish, fused
from ptx_model import module

from support.cuda import CudaError

LANES = np.arange(32)
TABLE = np.arange(1000, 1256, dtype=np.uint32)
LOAD_AT_R1 = "mul.wide.s32 %rd1, %r1, 4; add.s64 %rd2, in, %rd1; ld.global.u32 %r9, [%rd2];"
# The thread's number, by way of the block's, so that nothing is worked out once for the launch.
START = "mov.u32 %r0, %ctaid.x; add.u32 %r0, %r0, %t;"
IN_A_LOOP = """mov.u32 %r2, 0; mov.u32 %r9, 0;
    AGAIN: add.u32 %r3, %r2, %r0; setp.ne.u32 %p1, %r2, 0; @%p1 bra LATER;
    mul.wide.s32 %rd1, %r3, 4; add.s64 %rd2, in, %rd1;
    LATER: ld.global.u32 %r4, [%rd2]; add.u32 %r9, %r9, %r4;
    add.u32 %r2, %r2, 1; setp.lt.u32 %p2, %r2, 3; @%p2 bra AGAIN;"""
FILLED = "setp.lt.u32 %p1, %r0, 9; mov.u32 %r9, 7; {} @%p1 ld.global.u32 %r9, [in_4];"

PROGRAMS = {
    "negative index": (
        "sub.s32 %r1, %r0, 40; mad.wide.s32 %rd2, %r1, 4, in; ld.global.u32 %r9, [%rd2+200];",
        TABLE[LANES + 10],
    ),
    "constant that wraps the index": (
        f"add.s32 %r2, %r0, 0x7ffffff0; add.s32 %r1, %r2, 0x80000015; {LOAD_AT_R1}",
        TABLE[LANES + 5],
    ),
    "widened and shifted": (
        "cvt.u64.u32 %rd0, %r0; shl.b64 %rd1, %rd0, 3; add.s64 %rd2, %rd1, in;"
        "add.s64 %rd3, %rd2, 8; ld.global.u32 %r9, [%rd3+4];",
        TABLE[2 * LANES + 3],
    ),
    "index overwritten before the load": (
        "mul.wide.s32 %rd1, %r0, 4; add.s64 %rd2, in, %rd1; add.u32 %r0, %r0, 50;"
        "ld.global.u32 %r9, [%rd2]; add.u32 %r9, %r9, %r0;",
        TABLE[LANES] + LANES + 50,
    ),
    "address kept from an earlier turn": (IN_A_LOOP, 3 * TABLE[LANES]),
    "source of a copy overwritten": (
        "mov.u32 %r1, %r0; add.u32 %r0, %r0, 1; mul.lo.u32 %r9, %r1, %r0;",
        LANES * (LANES + 1),
    ),
    "filled load": (FILLED.format(""), np.where(LANES < 9, TABLE[LANES], 7)),
    "filling read before the load": (
        FILLED.format("add.u32 %r5, %r9, %r0;") + "add.u32 %r9, %r9, %r5;",
        np.where(LANES < 9, TABLE[LANES], 7) + 7 + LANES,
    ),
    "filled load in one arm of a branch": (
        f"mov.u32 %r9, %r0; setp.gt.u32 %p2, %r0, 20; @%p2 bra END; {FILLED.format('')} END:",
        np.select([LANES < 9, LANES <= 20], [TABLE[LANES], 7], LANES),
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_folded_steps(all_devices, name):
    body, expected = PROGRAMS[name]
    for device in all_devices:
        out = np.zeros(32, np.uint32)
        device.run(module(f"{START} {body} st.global.u32 [out_4], %r9;", "in out"), TABLE, out)
        np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize(("kind", "last"), [("s32", 2**31 - 1), ("u32", 2**32 - 1)])
def test_an_index_that_wraps_in_a_later_block_is_out_of_bounds(device, kind, last):
    body = f"""mov.u32 %r0, %ctaid.x; add.u32 %r0, %r0, %t; add.u32 %r1, %r0, {last - 32};
        sub.s64 %rd0, in, {4 * (last - 32)}; mad.wide.{kind} %rd1, %r1, 4, %rd0;
        ld.global.u32 %r2, [%rd1]; st.global.u32 [out_4], %r2;"""
    ptx, out = module(body, "in out"), np.zeros(32, np.uint32)
    with pytest.raises(CudaError, match=r"out-of-bounds read .* block \(2,0,0\), thread \(31,"):
        device.run(ptx.replace("st.global.u32 [out_4], %r2;", ""), TABLE, out, grid=3)
    device.run(ptx, TABLE, out)
    np.testing.assert_array_equal(out, TABLE[LANES])


def test_mma_may_write_to_the_registers_of_other_sums(all_devices):
    body = """ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [sums_16]; mov.b32 %r4, 0x3c003c00;
        mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
            {%r3, %r2, %r1, %r0}, {%r4, %r4, %r4, %r4}, {%r4, %r4}, {%r0, %r1, %r2, %r3};
        st.global.v4.b32 [sums_16], {%r3, %r2, %r1, %r0};"""
    for device in all_devices:
        sums = np.arange(128, dtype=np.float32)
        device.run(module(body, "sums"), sums)
        np.testing.assert_array_equal(sums, np.arange(128) + 16)


@pytest.mark.parametrize(("kind", "dtype"), [("f16", np.float16), ("bf16", ml_dtypes.bfloat16)])
def test_half_precision_fma_rounds_once(all_devices, kind, dtype):
    """Products that lie on a tie, and addends so small that an f32 sum would lose them."""
    random = np.random.default_rng(3)
    digits = ml_dtypes.finfo(dtype).nmant
    a = 64 * (1 + (2 * random.integers(0, 20, 256) + 1) * 2.0**-digits)
    c = random.choice([-1, 0, 1], 256) * 2.0**-20
    given = np.array([a, np.full(256, 96), c]).astype(dtype)
    expected = [
        finish(kind, fused("rn", *row), [], False) for row in given.astype(float).T.tolist()
    ]
    assert (np.float32(a * 96 + c).astype(dtype) != np.array(expected).astype(dtype)).any()
    body = f"""ld.global.b32 %r0, [x_4]; ld.global.b32 %r1, [x_4+512];
        ld.global.b32 %r2, [x_4+1024];
        fma.rn.{kind}x2 %r3, %r0, %r1, %r2; st.global.b32 [x_4], %r3;"""
    for device in all_devices:
        x = given.copy()
        device.run(module(body, "x"), x, block=128)
        assert x[0].astype(float).tolist() == expected


@pytest.mark.parametrize(
    ("name", "function"), [("lg2", np.log2), ("sin", np.sin), ("cos", np.cos), ("tanh", np.tanh)]
)
def test_elementary_functions_are_within_one_unit(all_devices, name, function):
    random = np.random.default_rng(5)
    given = np.float32(random.normal(size=4096) * 10.0 ** random.integers(-6, 9, 4096))
    body = f"""mov.u32 %r0, %ctaid.x; mad.wide.u32 %rd0, %r0, 4096, x_4; ld.global.f32 %f0, [%rd0];
        {name}.approx.f32 %f1, %f0; st.global.f32 [%rd0], %f1;"""
    given = abs(given) if name == "lg2" else given
    results = [given.copy() for _ in all_devices]
    for device, x in zip(all_devices, results, strict=True):
        device.run(module(body, "x"), x, grid=4, block=1024)
        np.testing.assert_array_max_ulp(x, np.float32(function(given.astype(float))), 1)
        np.testing.assert_array_equal(x, results[0])
