"""Loads, stores, addresses, atomics and asynchronous copies."""

import functools
from itertools import product

import numpy as np
from cases_float import fused
from cases_integer import LOGIC
from ptx_model import decode, flushed, register, rounded, same, source_rows, whole_kernel, width

CASES = []
kernel = functools.partial(whole_kernel, CASES)
SHARED = ".shared .align 16 .b8 s[1024];"
LANES = np.arange(32, dtype=np.uint32)
INDEXES = {
    "in order": LANES,
    "reversed": LANES[::-1],
    "all alike": LANES * 0 + 5,
    "in fours": LANES // 4,
    "strided": LANES * 2,
    "shuffled": np.random.default_rng(0).permutation(64)[:32].astype(np.uint32),
}


def through_memory(space, kind, count):
    """Copies element index[t] of `in` to `out` by way of the space, in each thread that is `on`."""
    size, vector = width(kind) // 8 * count, f".v{count}" if count > 1 else ""
    names = {16: "%h", 32: "%r1", 64: "%rd1"}[max(width(kind), 16)]
    data = "{" + ", ".join(f"{names}{i}" for i in range(count)) + "}"
    tail = f"{vector}.{kind}"
    home, through = space.split(":")[-1], "" if ":" in space else f".{space}"
    generic = "" if through else f"cvta.{home}.u64 %rd0, %rd0;"
    barrier = "bar.sync 0;" if home == "shared" else ""

    @kernel(
        f"""// {space}{tail}
        .{home} .align 16 .b8 s[1024]; mov.u64 %rd0, s; {generic}
        ld.global.v2.u32 {{%r0, %r1}}, [index_8]; setp.ne.u32 %p0, %r1, 0;
        mad.wide.u32 %rd2, %r0, {size}, in; mad.wide.u32 %rd3, %r0, {size}, %rd0;
        @%p0 ld.global.nc{tail} {data}, [%rd2]; @%p0 st{through}{tail} [%rd3], {data}; {barrier}
        @%p0 ld{through}{tail} {data}, [%rd3]; @%p0 st.global{tail} [out_{size}], {data};""",
        "index in out",
    )
    def copies(device, ptx):
        given = np.random.default_rng(1).integers(1, 256, (64, size), np.uint8)
        for index, on in product(INDEXES.values(), [LANES < 32, LANES % 3 == 1, LANES > 20]):
            out = np.zeros((32, size), np.uint8)
            device.run(ptx, np.stack([index, on], 1), given, out)
            np.testing.assert_array_equal(out, given[index] * on[:, None])


for where in ["shared", "local", "generic:shared", "generic:local"]:
    for element, elements in [*product(["u8", "b16", "f32"], [1, 2, 4]), ("u64", 1), ("f64", 2)]:
        through_memory(where, element, elements)


@kernel(
    """ld.global.s8 %r0, [in_4]; ld.global.u8 %r1, [in_4]; ld.global.s16 %r2, [in_4+2];
    ld.volatile.global.s16 %r3, [in_4]; st.global.v4.b32 [out_32], {%r0, %r1, %r2, %r3};
    ld.global.s32 %rd0, [in_4]; ldu.global.u16 %rd1, [in];
    st.relaxed.gpu.global.v2.b64 [out_32+16], {%rd0, %rd1};""",
    "in out",
)
def narrow_loads_extend_as_their_type_says(device, ptx):
    given, out = (
        np.random.default_rng(2).integers(0, 256, (32, 4), np.uint8),
        np.zeros((32, 8), "i4"),
    )
    device.run(ptx, given, out)
    halves = given.view("i2")
    assert (out[:, :4] == np.c_[given.view("i1")[:, 0], given[:, 0], halves[:, ::-1]]).all()
    assert (out.view("i8")[:, 2] == given.view("i4")[:, 0]).all()
    assert (out.view("i8")[:, 3] == given.view("u2")[0, 0]).all()


SPACES = ["global", "const", "shared", "local"]


@kernel(
    ".local .b32 local_word; .shared .b32 shared_word;"
    + "".join(
        f"""cvta.{space}.u64 %rd0, {space}_word; cvta.to.{space}.u64 %rd1, %rd0;
        mov.u64 %rd2, {space}_word; setp.eq.u64 %p0, %rd1, %rd2;
        @%p0 st.u8 [out+{8 * row + 4}], 1;"""
        + "".join(
            f"isspacep.{other} %p0, %rd0; @%p0 st.u8 [out+{8 * row + column}], 1;"
            for column, other in enumerate(SPACES)
        )
        for row, space in enumerate(SPACES)
    ),
    "out",
    ".global .b32 global_word; .const .b32 const_word;",
)
def generic_addresses_know_their_space(device, ptx):
    out = np.zeros((4, 8), np.uint8)
    device.run(ptx, out)
    np.testing.assert_array_equal(out[:, :5], np.c_[np.eye(4), np.ones(4)])


@kernel(
    """ld.const.f32 %r0, [table+4]; ld.global.u64 %rd0, [pointers+8]; ld.u32 %r1, [%rd0];
    ld.global.u64 %rd0, [bytes]; ld.u32 %r2, [%rd0]; ld.global.u32 %r3, [grid+12];
    st.global.v4.b32 [out], {%r0, %r1, %r2, %r3};""",
    "out",
    """.const .f32 table[] = {1.0, 0f40200000}; .global .u32 grid[2][3] = {{7, 8}, {9}};
    .global .u64 pointers[2] = {0, generic(grid)+4};
    .global .align 8 .u8 bytes[8] = {"""
    + ", ".join(f"{0xFF << 8 * i:#x}(generic(grid))" for i in range(8))
    + "};",
)
def module_variables_have_their_initial_values(device, ptx):
    out = np.zeros(4, np.uint32)
    device.run(ptx, out)
    assert out.tolist() == [0x40200000, 8, 7, 9]


@kernel(
    """createpolicy.fractional.L2::evict_last.b64 %rd0, 1.0; prefetch.global.L2 [in+4096];
    createpolicy.range.global.L2::evict_first.b64 %rd1, [in], 128, 256;
    createpolicy.cvt.L2.b64 %rd1, %rd1; applypriority.global.L2::evict_normal [in], 128;
    ld.global.L1::evict_last.L2::cache_hint.L2::128B.b32 %r0, [in_4], %rd0; membar.gl;
    fence.acq_rel.gpu; fence.proxy.async; nanosleep.u32 10; griddepcontrol.wait;
    st.global.L2::cache_hint.b32 [out_4], %r0, %rd0;""",
    "in out",
)
def hints_and_fences_change_no_value(device, ptx):
    out = np.zeros(32, np.uint32)
    device.run(ptx, LANES + 1, out)
    assert (out == LANES + 1).all()


def atomic(operation, kind, meaning, opcode="atom", space="global"):
    """Each thread updates a cell of its own, a, with b and c."""
    bits = register(kind)
    result, third = "d, " if opcode == "atom" else "", ", c" if operation == "cas" else ""
    cell = "[io_32]" if space == "global" else "[%rd0]"

    @kernel(
        f"""// {opcode}.{space}.{operation}.{kind}
        .shared .align 8 .b64 s[256]; mov.u64 %rd0, s; mad.wide.u32 %rd0, %t, 8, %rd0;
        .reg .{bits} d, b, c; ld.{bits} b, [io_32]; st.{space}.{bits} {cell}, b; mov.{bits} d, b;
        ld.{bits} b, [io_32+8]; ld.{bits} c, [io_32+16];
        {"mov." + bits + " d, 0;" if result else ""}
        {opcode}.{space}.{operation}.{kind} {result}{cell}, b{third};
        ld.{space}.{bits} b, {cell}; st.{bits} [io_32], b; st.{bits} [io_32+24], d;""",
        "io",
    )
    def updates(device, ptx):
        rows = source_rows((kind, kind, kind))
        cells = np.array([(*row, 0) for row in rows], np.uint64)
        device.run(ptx, cells, block=256)
        for row, (after, _, _, returned) in zip(rows, cells.tolist(), strict=True):
            expected = meaning(*(decode(kind, value) for value in row[: 3 if third else 2]))
            assert same(kind, decode(kind, after), expected, 0), row
            assert returned == row[0]


def float_sum(kind, flush, a, b):
    if kind.endswith("x2"):
        return tuple(map(functools.partial(float_sum, kind[:-2], flush), a, b))
    tidy = functools.partial(flushed, kind) if flush else float
    return tidy(rounded(kind, fused("rn", tidy(a), 1.0, tidy(b))))


for instruction, place in [("atom", "global"), ("atom", "shared"), ("red", "global")]:
    add = functools.partial(atomic, opcode=instruction, space=place)
    for (name, function), t in product(LOGIC.items(), ["b32", "b64"]):
        add(name, t, function)
    for function, t in product([min, max], ["u32", "s32", "u64", "s64"]):
        add(function.__name__, t, function)
    for t in ("u32", "u64"):
        add("add", t, lambda a, b: a + b)
    add("inc", "u32", lambda a, b: 0 if a >= b else a + 1)
    add("dec", "u32", lambda a, b: b if a == 0 or a > b else a - 1)
    for t in ("f32", "f64"):
        add("add", t, functools.partial(float_sum, t, (t, place) == ("f32", "global")))
    for t in ("f16", "f16x2", "bf16", "bf16x2"):
        add("add.noftz", t, functools.partial(float_sum, t, False))
for t in ("b16", "b32", "b64"):
    atomic("cas", t, lambda a, b, c: c if a == b else a)
atomic("exch", "b64", lambda _, b: b)


@kernel(
    """.reg .b128 old, new, seen; ld.global.b128 old, [io_32]; mov.b128 {%rd0, %rd1}, old;
    mov.b128 new, {%rd1, %rd0}; atom.global.cas.b128 seen, [io_32+16], old, new;
    mov.b128 new, seen; atom.global.exch.b128 seen, [io_32], new;
    st.global.b128 [out_16], seen;""",
    "io out",
)
def registers_of_128_bits(device, ptx):
    cells, out = np.array([[1, 2, 1, 2], [1, 2, 1, 3]], np.uint64), np.zeros((2, 2), np.uint64)
    device.run(ptx, cells, out, block=2)
    assert cells.tolist() == [[1, 2, 2, 1], [1, 3, 1, 3]] and out.tolist() == [[1, 2], [1, 2]]


@kernel(
    """cvt.rn.f32.u32 %f0, %t; mov.f32 %f1, 1.0;
    atom.global.add.v2.f32 {%f2, %f3}, [sums], {%f0, %f1}; st.f32 [out_4], %f3;""",
    "sums out",
)
def contending_atomics_each_take_a_turn(device, ptx):
    sums, out = np.zeros(2, np.float32), np.zeros(96, np.float32)
    device.run(ptx, sums, out, block=96)
    assert sums.tolist() == [sum(range(96)), 96] and sorted(out) == list(range(96))


@kernel(
    """.reg .b16 a<8>; ld.global.v4.b16 {a0, a1, a2, a3}, [in_16];
    ld.global.v4.b16 {a4, a5, a6, a7}, [in_16+8];
    red.global.add.noftz.v8.f16 [sums], {a0, a1, a2, a3, a4, a5, a6, a7};
    atom.global.max.noftz.v8.f16 {a0, a1, a2, a3, a4, a5, a6, a7}, [in_16],
        {a7, a6, a5, a4, a3, a2, a1, a0};
    st.global.v4.b16 [out_8], {a4, a5, a6, a7};""",
    "in sums out",
)
def atomics_take_eight_halves(device, ptx):
    given = np.random.default_rng(0).integers(-9, 9, (32, 8)).astype(np.float16)
    peaks, sums, out = given.copy(), np.zeros(8, np.float16), np.zeros((32, 4), np.float16)
    device.run(ptx, peaks, sums, out)
    assert (sums == given.sum(0)).all() and (out == given[:, 4:]).all()
    assert (peaks == np.maximum(given, given[:, ::-1])).all()


@kernel(
    SHARED
    + """mov.u32 %r0, s; mad.lo.u32 %r0, %t, 32, %r0; rem.u32 %r1, %t, 17; and.b32 %r2, %t, 1;
    setp.ne.u32 %p0, %r2, 0;
    cp.async.cg.shared.global [%r0], [in_32], 16, %r1; cp.async.commit_group;
    cp.async.ca.shared.global [%r0+16], [in_32+16], 8, %p0; cp.async.commit_group;
    cp.async.ca.shared.global [%r0+24], [in_32+24], 8;
    cp.async.wait_group 1; ld.shared.v2.b64 {%rd0, %rd1}, [%r0]; st.v2.b64 [out_32], {%rd0, %rd1};
    cp.async.wait_all; ld.shared.v2.b64 {%rd0, %rd1}, [%r0+16];
    st.v2.b64 [out_32+16], {%rd0, %rd1};""",
    "in out",
)
def asynchronous_copies_fill_up_with_zeros(device, ptx):
    given = np.random.default_rng(3).integers(1, 256, (32, 32), np.uint8)
    out = np.zeros_like(given)
    device.run(ptx, given, out)
    given[:, :16] *= np.arange(16) < LANES[:, None] % 17
    given[1::2, 16:24] = 0
    np.testing.assert_array_equal(out, given)


@kernel(
    SHARED
    + """.shared .align 8 .b64 gate; setp.eq.u32 %p0, %t, 0;
    @%p0 mbarrier.init.shared.b64 [gate], 128; bar.sync 0;
    mov.u32 %r0, s; mad.lo.u32 %r1, %t, 4, %r0; cp.async.ca.shared.global [%r1], [in_4], 4;
    cp.async.mbarrier.arrive.noinc.shared.b64 [gate]; mbarrier.arrive.shared.b64 %rd0, [gate];
    FIRST: mbarrier.test_wait.shared.b64 %p1, [gate], %rd0; @!%p1 bra FIRST;
    sub.u32 %r2, 63, %t; mad.lo.u32 %r2, %r2, 4, %r0; ld.shared.u32 %r3, [%r2];
    mbarrier.arrive.noComplete.shared.b64 %rd0, [gate], 1; mbarrier.pending_count.b64 %r4, %rd0;
    st.v2.u32 [out_8], {%r3, %r4}; bar.sync 0; mbarrier.arrive.shared.b64 _, [gate];
    SECOND: mbarrier.try_wait.parity.shared.b64 %p1, [gate], 1; @!%p1 bra SECOND;
    st.shared.u32 [%r1], 0;""",
    "in out",
)
def an_mbarrier_orders_two_warps(device, ptx):
    given, out = np.arange(64, dtype=np.uint32), np.zeros((64, 2), np.uint32)
    device.run(ptx, given, out, block=64)
    assert (out[:, 0] == given[::-1]).all() and sorted(out[:, 1]) == list(range(65, 129))
