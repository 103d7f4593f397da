"""The device's quick ways give what the plain meaning of the instructions does."""

import contextlib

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


def on_all(devices, body, given, **shape):
    """The array after a kernel that takes it as `x`, which must be the same bits on each device."""
    results = [given.copy() for _ in devices]
    for device, x in zip(devices, results, strict=True):
        device.run(module(body, "x"), x, **shape)
        assert x.tobytes() == results[0].tobytes()
    return results[0]


@pytest.mark.parametrize("flush", ["", ".ftz"])
def test_a_power_does_not_depend_on_the_other_lanes(all_devices, flush):
    """One NaN sends its whole warp the general way."""
    random = np.random.default_rng(7)
    given = np.float32(random.uniform(-125, 125, (32, 32)))
    given[0, 1:11] = [-np.inf, -3e38, -151, -151.5, 125, -125, 0, -0.0, 1e-40, 0.5]
    given[1:7, 1] = [-150.9, -149.5, -126.4, 127.6, 128, np.inf]
    body = f"ld.global.f32 %f0, [x_4]; ex2.approx{flush}.f32 %f1, %f0; st.global.f32 [x_4], %f1;"
    quick = on_all(all_devices, body, given, block=1024)
    np.testing.assert_array_max_ulp(quick[7:], np.float32(np.exp2(given[7:].astype(float))), 1)
    given[:, 0] = np.nan
    assert on_all(all_devices, body, given, block=1024)[:, 1:].tobytes() == quick[:, 1:].tobytes()


def test_fma_rounds_down_within_the_binade_of_its_addend(all_devices):
    random = np.random.default_rng(9)
    a = np.float32(random.uniform(-1, 1, (8, 32)) * 2.0 ** random.integers(-30, 1, (8, 32)))
    a[:, :6] = [0, -0.0, 0.25, -0.25, 1e-44, -1e-44]
    b, c = np.full((2, 8, 32), [[[252]], [[12582913]]], np.float32)
    b[1], c[2], c[3], c[4], c[5] = 1e-30, 2**23, -12582913, 0, 1e-40
    b[6], c[6] = 1e-45, 2.0**-126
    body = """ld.global.f32 %f0, [x_4]; ld.global.f32 %f1, [x_4+1024];
        ld.global.f32 %f2, [x_4+2048]; fma.rm.f32 %f3, %f0, %f1, %f2; st.global.f32 [x_4], %f3;"""
    given = np.array([a, b, c]).reshape(3, -1)
    expected = [finish("f32", fused("rm", *row), ["rm"], False) for row in given.T.tolist()]
    result = on_all(all_devices, body, given, block=256)[0]
    assert result.tobytes() == np.float32(expected).tobytes()


def test_mma_adds_its_products_in_the_order_of_k(all_devices):
    random = np.random.default_rng(11)
    a, b = (np.float16(random.normal(size=shape) * 30) for shape in [(16, 16), (16, 8)])
    a[3, 5], a[12, 0], b[9, 2] = np.nan, 1e-7, np.inf
    expected = np.float32(random.normal(size=(16, 8)))

    def fragments(matrix):
        """Each lane's 16 bytes: two neighbours from each 8x8 tile, downwards first."""
        tiles = matrix.reshape(len(matrix) // 8, 8, -1, 4, 2).transpose(1, 3, 2, 0, 4)
        return np.resize(tiles.reshape(32, -1).view(np.uint32).T, (4, 32)).T

    given = np.ascontiguousarray([fragments(a), fragments(b.T.copy()), fragments(expected)])
    body = """ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [x_16];
        ld.global.v2.b32 {%r4, %r5}, [x_16+512];
        ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [x_16+1024];
        mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
            {%f0, %f1, %f2, %f3}, {%r0, %r1, %r2, %r3}, {%r4, %r5}, {%f0, %f1, %f2, %f3};
        st.global.v4.f32 [x_16], {%f0, %f1, %f2, %f3};"""
    for k in range(16):
        expected += np.outer(np.float32(a[:, k]), np.float32(b[k]))
    result = on_all(all_devices, body, given)[0]
    np.testing.assert_array_equal(result.view(np.float32), fragments(expected).view(np.float32))


LAYOUTS = {
    "row": LANES,
    "one word": LANES * 0,
    "windows": LANES ^ 3,
    "whole windows": LANES % 16 + LANES // 16 * 64,
    "one word for each window": LANES // 16 * 40,
    "scattered": LANES * 37 % 200,
}


@pytest.mark.parametrize("space", ["global", "shared"])
@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_of_words_loads_again_and_again(all_devices, name, space):
    """The first load learns the layout, and the others use it. The fourth has fewer lanes."""
    body = f""".shared .b32 s[256]; mov.u64 %rd0, s; mov.u32 %r2, 0; mov.u32 %r9, 0;
        ld.global.u32 %r0, [x_4+1024]; mad.wide.u32 %rd1, %t, 4, %rd0; ld.global.u32 %r1, [x_4];
        st.shared.u32 [%rd1], %r1; bar.sync 0;
        mad.wide.u32 %rd2, %r0, 4, {"x" if space == "global" else "%rd0"};
        AGAIN: mov.u32 %r4, 0; setp.ne.u32 %p0, %r2, 3; setp.gt.or.u32 %p1, %t, 4, %p0;
        @%p1 ld.{space}.u32 %r4, [%rd2]; add.u32 %r9, %r9, %r4; add.u64 %rd2, %rd2, 12;
        add.u32 %r2, %r2, 1; setp.lt.u32 %p2, %r2, 6; @%p2 bra AGAIN;
        st.global.u32 [x_4+1024], %r9;"""
    places = np.tile(LAYOUTS[name], 8)
    expected = sum(TABLE[places + 3 * turn] for turn in range(6))
    expected[:5] -= TABLE[places[:5] + 9]
    result = on_all(all_devices, body, np.uint32([TABLE, places]), block=256)
    np.testing.assert_array_equal(result[1], expected)


COPY, WAIT = "cp.async.cg.shared.global [%rd1], [x_16], 16;", "cp.async.wait_all;"
STORE, BARRIER = "st.shared.u32 [%rd3], %t;", "bar.sync 0;"
FIRST_WARP, SECOND_WARP, STORE_AS_ONE = "@%p0", "@!%p0", "@%p0 st.shared.u32 [%rd0], {};"
READ = "ld.shared.u32 %r9, [{}]; add.u32 %r8, %r8, %r9;"
OWN_QUAD, OTHER_QUAD, OTHER_WORD, FIRST = (READ.format(f"%rd{n}") for n in (1, 2, 4, 0))
REUSES = {
    "copy": ([OTHER_QUAD, BARRIER, COPY, WAIT, OWN_QUAD, BARRIER, OTHER_QUAD], None),
    "copy over a read": ([FIRST_WARP, OTHER_QUAD, SECOND_WARP, COPY], "race .* a write .* read"),
    "copy over a write": (
        [FIRST_WARP, "st.shared.u32 [%rd2], 1;", SECOND_WARP, COPY],
        "race .* a write .* wrote",
    ),
    "no wait": ([COPY, BARRIER, OTHER_QUAD], "a wait is missing"),
    "no barrier after the wait": (
        [COPY, BARRIER, WAIT, READ.format("%rd5")],
        r"race on shared memory: a read .* thread \(1,0,0\) wrote",
    ),
    "row": ([OTHER_WORD, BARRIER, STORE, BARRIER, OTHER_WORD], None),
    "row over a read": ([FIRST_WARP, OTHER_WORD, SECOND_WARP, STORE], "race .* a write .* read"),
    "row, then a read": ([FIRST_WARP, STORE, SECOND_WARP, OTHER_WORD], "race .* a read .* wrote"),
    "one value": ([STORE_AS_ONE.format(5), FIRST_WARP, FIRST, BARRIER, FIRST], None),
    "one value, read by another warp": ([STORE_AS_ONE.format(5), FIRST], "race on shared memory"),
    "several values": ([STORE_AS_ONE.format("%t")], "race on shared memory"),
}


@pytest.mark.parametrize("name", REUSES)
def test_shared_memory_that_is_used_again_is_still_watched(all_devices, name):
    """Whole warps are stamped at once only over bytes that were written before a barrier."""
    steps, complaint = REUSES[name]
    body = f""".shared .align 16 .b32 s[256]; mov.u64 %rd0, s; mov.u32 %r8, 0; mov.u32 %r9, 0;
        xor.b32 %r0, %t, 32; xor.b32 %r1, %t, 1; setp.lt.u32 %p0, %t, 32;
        mad.wide.u32 %rd1, %t, 16, %rd0; mad.wide.u32 %rd2, %r0, 16, %rd0;
        mad.wide.u32 %rd3, %t, 4, %rd0; mad.wide.u32 %rd4, %r0, 4, %rd0;
        mad.wide.u32 %rd5, %r1, 16, %rd0;
        {COPY} {WAIT} {BARRIER} {" ".join(steps)} st.global.u32 [out_4], %r8;"""
    for device in all_devices:
        with pytest.raises(CudaError, match=complaint) if complaint else contextlib.nullcontext():
            device.run(module(body, "x out"), TABLE, np.zeros(64, np.uint32), block=64)


GLOBAL_ACCESSES = {"r": "ld.global.u32 %r1, [%rd0];", "w": "st.global.u32 [%rd0], %r0;"}


@pytest.mark.parametrize("first", ["r", "w", "rr", "rw", "wr", "rwr", "wrw", "wrrr"])
@pytest.mark.parametrize("second", ["r", "w"])
@pytest.mark.parametrize("shift", [0, 8])
def test_a_line_that_one_block_uses_again_keeps_its_history(device, first, second, shift):
    """Block 0 makes several accesses to a row of words, and then block 1 makes one."""
    steps = [f"@%p0 {GLOBAL_ACCESSES[kind]}" for kind in first]
    body = f"""mov.u32 %r0, %ctaid.x; add.u32 %r0, %r0, 1; mov.u32 %r1, 0;
        add.u64 %rd0, x_4, {shift}; setp.eq.u32 %p0, %r0, 1;
        {" ".join(steps)} @!%p0 {GLOBAL_ACCESSES[second]}
        mad.wide.u32 %rd1, %r0, 256, x_4; st.global.u32 [%rd1], %r1;"""
    complaint = rf"race on global memory: .* block \(0,0,0\) {'wrote' if 'w' in first else 'read'}"
    races = "w" in first + second
    with pytest.raises(CudaError, match=complaint) if races else contextlib.nullcontext():
        device.run(module(body, "x"), np.zeros(256, np.uint32), grid=2)
