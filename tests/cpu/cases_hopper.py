"""Bulk copies, tensor maps, wgmma and clusters."""

import functools

import ml_dtypes
import numpy as np
from hopper_model import (
    CLUSTER_SYNC,
    FINISH_STORES,
    OPEN_GATE,
    REPORTS,
    WAIT,
    by_thread,
    coordinates,
    descriptor,
    dump,
    expect,
    fill,
    hopper_kernel,
    place_matrix,
    run_with_map,
    swizzled_bytes,
)
from numpy.testing import assert_array_equal

CASES = []
kernel = functools.partial(hopper_kernel, CASES)
TYPES = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "tf32": np.float32, "f32": np.float32}
TYPES |= {"e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2, "f64": np.float64}
TYPES |= {"s8": np.int8, "u8": np.uint8, "s32": np.int32, "u32": np.uint32, "b64": np.uint64}
# %r0 is the block's rank, %r1 the next one's, and %rd0 and %rd1 its kilobytes of `in` and `out`.
RANKS = """mov.u32 %r0, %cluster_ctarank; mov.u32 %r1, %cluster_nctarank; add.u32 %r2, %r0, 1;
rem.u32 %r1, %r2, %r1; mov.u32 %r2, %ctaid.x; mad.wide.u32 %rd0, %r2, 1024, in;
mad.wide.u32 %rd1, %r2, 1024, out; mapa.shared::cluster.u32 %r3, %r39, %r1;
mapa.shared::cluster.u32 %r4, %r38, %r1;"""


def numbers(shape, dtype=np.uint32, low=1, high=100, seed=0):
    return np.random.default_rng(seed).integers(low, high, shape).astype(dtype)


@kernel(
    "bulk copies go to shared memory and back",
    f"""{OPEN_GATE} createpolicy.fractional.L2::evict_first.b64 %rd0;
    @%p7 cp.async.bulk.prefetch.L2.global [in], 64;
    @%p7 mbarrier.expect_tx.relaxed.cta.shared.b64 [gate], 64; {expect(1008)}
    @%p7 cp.async.bulk.shared::cluster.global.{REPORTS}.L2::cache_hint [s], [in+16], 1008,
    [gate], %rd0;
    @%p7 cp.async.bulk.shared::cluster.global.{REPORTS} [%r39+1008], [in], 16, [%r38];
    @%p7 mbarrier.complete_tx.relaxed.cta.shared.b64 [gate], 48; {WAIT}
    @%p7 cp.async.bulk.global.shared::cta.bulk_group [out], [s], 1024;
    cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0; @%p7 st.shared.b32 [s], 0;
    cp.async.bulk.wait_group 0; fence.proxy.async.global; fence.proxy.alias;""",
    "in out",
)
def _(device, ptx):
    given, out = numbers(256), np.zeros(256, np.uint32)
    device.run(ptx, given, out, block=64)
    assert_array_equal(out, np.roll(given, -4))


def bulk_reduction(operation, kind, meaning):
    @kernel(
        f"a bulk reduction: {operation}.{kind}",
        f"""{fill(256)}
        @%p7 cp.reduce.async.bulk.global.shared::cta.bulk_group.{operation}.{kind} [out], [s], 256;
        {FINISH_STORES}""",
        "in out",
    )
    def _(device, ptx):
        count, low = 256 // np.dtype(TYPES[kind]).itemsize, -20 * (kind[0] not in "ub")
        given, out = numbers((2, count), TYPES[kind], low, 20)
        expected = meaning(meaning(out, given), given)
        device.run(ptx, given, out, grid=2)
        assert_array_equal(out, expected)


for kind in ("u32", "f32", "f64"):
    bulk_reduction("add", kind, np.add)
bulk_reduction("add.noftz", "bf16", np.add)
bulk_reduction("min", "s32", np.minimum)
bulk_reduction("max", "f16", np.maximum)
bulk_reduction("or", "b64", np.bitwise_or)
bulk_reduction("inc", "u32", lambda a, b: np.where(a >= b, 0, a + 1))


@kernel(
    "a parameter's address fits in 32 bits",
    """mov.b32 %r0, out_param; cvt.u64.u32 %rd0, %r0; cvta.param.u64 %rd0, %rd0;
    ld.u64 %rd1, [%rd0]; st.global.u32 [%rd1], 7;""",
    "in out",
)
def _(device, ptx):
    out = np.zeros(1, np.uint32)
    device.run(ptx, np.zeros(1), out, block=1)
    assert out[0] == 7


def box_load(dtype, shape, box, corner, width=0, steps=None, nan=False):
    """Shapes and coordinates are in NumPy's order."""
    tensor, rank = numbers(shape, dtype), len(shape)
    padded = np.pad(tensor, [(n, n) for n in box], constant_values=np.nan if nan else 0)
    ends = zip(corner, box, steps or [1] * rank, strict=True)
    expected = padded[tuple(slice(at + n, at + 2 * n, step) for at, n, step in ends)]
    place = f"[map, {coordinates(corner)}]"

    @kernel(
        f"a box {box} of {tensor.dtype}{shape} at {corner}, swizzled by {width}",
        f"""{OPEN_GATE} {expect(expected.nbytes)} prefetch.tensormap [map];
        @%p7 cp.async.bulk.prefetch.tensor.{rank}d.L2.global.tile {place};
        @%p7 cp.async.bulk.tensor.{rank}d.shared::cluster.global.tile.{REPORTS} [s], {place},
        [gate];
        {WAIT} {dump(expected.nbytes)}""",
        "map out",
    )
    def _(device, ptx):
        out = np.ones(expected.nbytes, np.uint8)
        run_with_map(device, ptx, tensor, out, box=box, width=width, steps=steps, nan=nan)
        assert_array_equal(swizzled_bytes(out, width).view(dtype), expected.ravel())


box_load(np.uint8, (100,), (64,), (48,))
box_load(np.float16, (40, 72), (16, 64), (30, 16), width=128)
box_load(np.float32, (9, 12), (16, 16), (-3, -4), width=64, nan=True)
box_load(np.float64, (3, 20, 6), (2, 8, 4), (2, 1, 0), width=32)
box_load(np.uint16, (3, 4, 9, 8), (2, 3, 7, 8), (0, 1, 3, 0), steps=[1, 2, 3, 1])
box_load(np.int32, (2, 3, 2, 3, 4), (2, 2, 1, 3, 4), (1, -1, 1, 0, 0))


def box_store(dtype, width, operation=""):
    box, corner = (16, (width or 48) // np.dtype(dtype).itemsize), (5, 16)
    start = "cp.reduce" if operation else "cp"

    @kernel(
        f"a box of {np.dtype(dtype)} stored{operation} past the edges, swizzled by {width}",
        f"""{fill(16 * (width or 48))}
        @%p7 {start}.async.bulk.tensor.2d.global.shared::cta{operation}.tile.bulk_group
            [map, {coordinates(corner)}], [s]; {FINISH_STORES}""",
        "map in",
    )
    def _(device, ptx):
        tensor, given = numbers((12, 24), dtype), numbers(box, dtype, seed=1)
        expected = tensor.copy()
        expected[5:, 16:] = given[:7, :8] + (expected[5:, 16:] if operation else 0)
        run_with_map(device, ptx, tensor, swizzled_bytes(given, width), box=box, width=width)
        assert_array_equal(tensor, expected)


box_store(np.float32, 128)
box_store(np.uint16, 0)
box_store(np.float16, 64, ".add")
box_store(ml_dtypes.bfloat16, 32, ".add")


def pixels_load(shape, window, padding, strides, tap, first, multicast=""):
    """What one tap of a convolution's window sees from 24 output pixels, the `first` one on."""
    tensor, rank = numbers(shape, np.float32), len(shape)
    padded = np.pad(tensor, [(0, 9), *((p, p) for p in padding), (0, 0)])
    views = np.lib.stride_tricks.sliding_window_view(padded, window, range(1, rank - 1))
    seen = views[(slice(None), *(slice(None, None, s) for s in strides), slice(4, 12), *tap)]
    image, *place = np.unravel_index(first, seen.shape[:-1])
    start = coordinates([image, *(np.multiply(place, strides) - padding), 4])
    corners = [-p for p in padding], [p - w + 1 for p, w in zip(padding, window, strict=True)]
    moves = "".join(f"mov.b16 %h{i}, {offset};" for i, offset in enumerate([*tap, 1]))
    offsets = coordinates([f"%h{i}" for i in range(rank - 2)])

    @kernel(
        f"im2col of {shape} for a window {window}, at its tap {tap}",
        f"""{OPEN_GATE} {expect(768)} {moves}
        @%p7 cp.async.bulk.prefetch.tensor.{rank}d.L2.global.im2col [map, {start}], {offsets};
        @%p7 cp.async.bulk.tensor.{rank}d.shared::cluster.global.im2col.{REPORTS}{multicast}
            [s], [map, {start}], [gate], {offsets} {f", %h{rank - 2}" * bool(multicast)};
        {WAIT} {dump(768)}""",
        "map out",
        cluster=1,
    )
    def _(device, ptx):
        out, layout = np.ones(768, np.uint8), {"steps": [1, *strides, 1], "corners": corners}
        run_with_map(device, ptx, tensor, out, box=(24, 8), width=32, **layout)
        expected = seen.reshape(-1, 8)[first : first + 24]
        assert_array_equal(swizzled_bytes(out, 32).view(np.float32), expected.ravel())


pixels_load((2, 9, 12), (3,), (1,), (1,), (0,), 2)
pixels_load((3, 5, 8, 12), (3, 4), (1, 2), (1, 2), (2, 1), 13)
pixels_load((2, 3, 7, 4, 16), (2, 3, 1), (1, 0, 0), (2, 3, 1), (1, 2, 0), 5, ".multicast::cluster")


@kernel(
    "pixels are added to the images of a batch",
    f"""{fill(320)} fence.proxy.async::generic.release.sync_restrict::shared::cta.cluster;
    @%p7 cp.reduce.async.bulk.tensor.4d.global.shared::cta.add.im2col_no_offs.bulk_group
        [map, {{0, 2, 1, 0}}], [s]; {FINISH_STORES}""",
    "map in",
)
def _(device, ptx):
    tensor, given = numbers((2, 3, 4, 4)), numbers((20, 4), seed=1)
    expected = tensor.reshape(24, 4) + np.pad(given[:18], [(6, 0), (0, 0)])
    run_with_map(device, ptx, tensor, given, box=(20, 4), corners=[(0, 0), (0, 0)])
    assert_array_equal(tensor.reshape(24, 4), expected)


CASES[-1].ptx = CASES[-1].ptx.replace(".version 8.5", ".version 8.6")

FIELDS = ["rank 1", "elemtype 7", "swizzle_mode 1", "fill_mode 1", "interleave_layout 0"]
FIELDS += ["global_dim 0, 12", "global_dim 1, 9", "box_dim 0, 8", "box_dim 1, 16"]
FIELDS += ["element_stride 0, 1", "element_stride 1, 2"]
REPLACE = "@%p7 tensormap.replace.tile.{}.shared::cta.b1024.b{} [s], {};".format


@kernel(
    "a kernel makes a tensor map",
    f"""{OPEN_GATE} mad.lo.u32 %r0, %t, 4, %r39; st.shared.b32 [%r0], 0; bar.warp.sync -1;
    {REPLACE("global_address", 64, "in")} {REPLACE("global_stride", 64, "0, 48")}
    {" ".join(REPLACE(field.split()[0], 32, field.split(" ", 1)[1]) for field in FIELDS)}
    tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned
        [map], [s], 128; fence.proxy.tensormap::generic.release.gpu;
    fence.proxy.tensormap::generic.acquire.gpu [map], 128; fence.proxy.async; bar.sync 0;
    {expect(256)}
    @%p7 cp.async.bulk.tensor.2d.shared::cluster.global.{REPORTS} [s], [map, {{8, 1}}], [gate];
    {WAIT} {dump(256)}""",
    "map in out",
)
def _(device, ptx):
    tensor, out = numbers((9, 12), np.float32), np.zeros(64, np.float32)
    device.run(ptx, np.zeros(128, np.uint8), tensor, out)
    expected = np.pad(tensor[1::2, 8:], [(0, 4), (0, 4)], constant_values=np.nan)
    assert_array_equal(swizzled_bytes(out, 32).view(np.float32), expected.ravel())


def product(n, kinds, width, transposed=(0, 0), in_registers=False, sign=1, adds=1):
    """One wgmma. Every sum of these small integers is exact, even in f16."""
    result, *factors = kinds.split(".")[-3:]
    size = np.dtype(TYPES[factors[0]]).itemsize
    a, b = (
        numbers((rows, 32 // size), TYPES[kind], -4 * (kind != "u8"), 5, seed)
        for seed, (rows, kind) in enumerate(zip((64, n), factors, strict=True))
    )
    c, image = numbers((64, n), TYPES[result], -9, 9), np.zeros(32768, np.uint8)
    if "satfinite" in kinds:
        c[::2] += np.int32(2**31 - 9)
    # The second matrix starts in the middle of a swizzled row, as a later step along k does.
    starts = 0, 12288 + 32 * (width > 32 and not transposed[1])
    rests = [
        place_matrix(image, matrix, start, width, flipped)
        for matrix, start, flipped in zip((a, b), starts, transposed, strict=True)
    ]
    words = c.nbytes // 512
    first = "{%r0, %r1, %r2, %r3}" if in_registers else "%rd0"
    options = [adds] + [sign, 1] * (result != "s32") + [*transposed[in_registers:]] * (size == 2)
    sums = ", ".join(f"d{i}" for i in range(words))

    @kernel(
        f"wgmma n{n} {kinds}, swizzled by {width}, options {options}, A in {first}",
        f""".reg .b32 d<{words}>; {fill(32768)} setmaxnreg.dec.sync.aligned.u32 200;
        {descriptor("%rd0", starts[0], rests[0])} {descriptor("%rd1", starts[1], rests[1])}
        ld.global.v4.b32 {{%r0, %r1, %r2, %r3}}, [a_16];
        {" ".join(f"ld.global.b32 d{i}, [io_{4 * words}+{4 * i}];" for i in range(words))}
        wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n{n}k{32 // size}.{kinds} {{{sums}}}, {first}, %rd1,
            {", ".join(map(str, options))};
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
        {" ".join(f"st.global.b32 [io_{4 * words}+{4 * i}], d{i};" for i in range(words))}""",
        "in a io",
    )
    def _(device, ptx):
        out = by_thread(c, 2)
        device.run(ptx, image, by_thread(a, 4 // size), out, block=128)
        expected = sign * a.astype(float) @ b.astype(float).T + adds * c.astype(float)
        assert_array_equal(out, by_thread(np.minimum(expected, 2**31 - 1), 2))


for width in (0, 32, 64, 128):
    product(72, "f32.f16.f16", width)
    product(80, "f32.bf16.bf16", width, transposed=(1, 1))
product(256, "f32.f16.f16", 32, adds=0)
product(16, "f16.f16.f16", 64, transposed=(0, 1), in_registers=True, sign=-1)
product(8, "f32.tf32.tf32", 128, in_registers=True)
product(24, "f32.e4m3.e5m2", 64, sign=-1)
product(16, "f16.e5m2.e4m3", 0, in_registers=True)
product(32, "s32.s8.s8", 128, adds=0)
product(16, "satfinite.s32.u8.u8", 32, in_registers=True)

SPECIALS = ["clusterid", "nclusterid", "cluster_ctaid", "cluster_nctaid"]
SPECIALS = [f"%{name}.{axis}" for name in SPECIALS for axis in "xyz"]
SPECIALS += ["%cluster_ctarank", "%cluster_nctarank"]


@kernel(
    "a block knows its place in its cluster",
    """mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ctaid.y; mov.u32 %r2, %ctaid.z;
    mad.lo.u32 %r1, %r2, 6, %r1; mad.lo.u32 %r0, %r1, 4, %r0; mad.wide.u32 %rd0, %r0, 60, out;
    mov.pred %p0, %is_explicit_cluster; selp.u32 %r0, 1, 0, %p0; st.global.u32 [%rd0+56], %r0;"""
    + "".join(f"mov.u32 %r0, {x}; st.u32 [%rd0+{4 * i}], %r0;" for i, x in enumerate(SPECIALS)),
    "out",
    cluster="2, 3, 1",
)
def _(device, ptx):
    out = np.zeros((2, 6, 4, 15), np.uint32)
    device.run(ptx, out, grid=(4, 6, 2), block=1)
    for z, y, x in np.ndindex(2, 6, 4):
        expected = [x // 2, y // 3, z, 2, 2, 2, x % 2, y % 3, 0, 2, 3, 1, y % 3 * 2 + x % 2, 6, 1]
        assert out[z, y, x].tolist() == expected


@kernel(
    "cuTile: each block has global memory of its own",
    """mov.u64 %rd0, %perctamemoryoffset; mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ctaid.y;
    mad.lo.u32 %r0, %r1, 3, %r0; add.u32 %r1, %r0, 1; st.global.u32 [%rd0+252], %r1; bar.sync 0;
    mad.wide.u32 %rd1, %r0, 16, out; st.global.u64 [%rd1], %rd0;
    ld.volatile.global.u32 %r1, [%rd0+252]; st.global.u32 [%rd1+8], %r1;""",
    "out",
)
def _(device, ptx):
    out = np.zeros((6, 2), np.uint64)
    device.run(ptx, out, grid=(3, 2), block=1)
    assert out[:, 1].tolist() == [1, 2, 3, 4, 5, 6] and not (out[:, 0] % 128).any()
    assert np.diff(np.sort(out[:, 0])).min() >= 256


CASES[-1].ptx = CASES[-1].ptx.replace(")\n{", ") .minperctamemory 256\n{", 1)


def ring(name, body, meaning):
    """Two clusters of four. `meaning` takes a block's kilobyte, the next block's and the last's."""

    @kernel(name, f"{RANKS} {body} {dump(1024, '%rd1')}", "in out", cluster=4)
    def _(device, ptx):
        given, out = numbers((2, 4, 256)), np.zeros((2, 4, 256), np.uint32)
        device.run(ptx, given, out, grid=8, block=256)
        assert_array_equal(out, meaning(given, np.roll(given, -1, 1), np.roll(given, 1, 1)))


OWN_WORD = "mad.lo.u32 %r5, %t, 4, %r39; mad.lo.u32 %r6, %t, 4, %r3;"
OWN_WORD += "mad.wide.u32 %rd2, %t, 4, %rd0; ld.global.u32 %r7, [%rd2];"
ready = f"{OPEN_GATE} fence.mbarrier_init.release.cluster; {expect(1024)} {CLUSTER_SYNC}"
ring(
    "blocks load, store and add in each other's shared memory",
    f"""{OWN_WORD} st.shared.u32 [%r5], %r7; {CLUSTER_SYNC} ld.shared::cluster.u32 %r8, [%r6];
    barrier.cluster.arrive.release.aligned; barrier.cluster.wait.acquire.aligned;
    cvt.u64.u32 %rd3, %r5; cvta.shared.u64 %rd3, %rd3; mapa.u64 %rd3, %rd3, %r1; st.u32 [%rd3], %r8;
    {CLUSTER_SYNC} getctarank.shared::cluster.u32 %r9, %r6; isspacep.shared::cluster %p0, %rd3;
    @%p0 red.cluster.shared::cluster.add.u32 [%r6], %r9; {CLUSTER_SYNC}""",
    lambda own, after, before: own + np.arange(4)[:, None],
)
ring(
    "the cluster's barrier orders global memory",
    f"""{OWN_WORD} add.u32 %r8, %r7, 1; st.global.u32 [%rd2], %r8; {CLUSTER_SYNC}
    sub.s32 %r9, %r1, %r0; mad.wide.s32 %rd3, %r9, 1024, %rd2; ld.global.u32 %r8, [%rd3];
    st.shared.u32 [%r5], %r8; {CLUSTER_SYNC} st.global.u32 [%rd2], %r7;""",
    lambda own, after, before: after + 1,
)
ring(
    "threads arrive at the mbarrier of another block",
    f"""{OWN_WORD} @%p7 mbarrier.init.shared.b64 [gate], 256; {CLUSTER_SYNC}
    st.shared::cluster.u32 [%r6], %r7; mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r4];
    {WAIT.replace("parity", "parity.acquire.cluster")}""",
    lambda own, after, before: before,
)
ring(
    "asynchronous stores report to another block",
    f"{OWN_WORD} {ready} st.async.weak.shared::cluster.{REPORTS}.u32 [%r6], %r7, [%r4]; {WAIT}",
    lambda own, after, before: before,
)
ring(
    "asynchronous reductions report to another block",
    f"""{OWN_WORD} st.shared.u32 [%r5], %r7; {ready}
    red.async.relaxed.cluster.shared::cluster.{REPORTS}.max.u32 [%r6], %r7, [%r4]; {WAIT}""",
    lambda own, after, before: np.maximum(own, before),
)
for start, end, meaning in [
    ("cp", "", lambda own, after, before: before),
    ("cp.reduce", ".add.u32", lambda own, after, before: own + before),
]:
    ring(
        f"{start}.async.bulk between blocks",
        f"""{OWN_WORD} st.shared.u32 [%r5], %r7; st.shared.u32 [%r5+1024], %r7; {ready}
        @%p7 {start}.async.bulk.shared::cluster.shared::cta.{REPORTS}{end}
            [%r3], [s+1024], 1024, [%r4]; {WAIT} {CLUSTER_SYNC}""",
        meaning,
    )
ring(
    "each block multicasts a quarter",
    f"""{ready} mad.lo.u32 %r5, %r0, 256, %r39; mov.b16 %h0, 15;
    @%p7 cp.async.bulk.shared::cluster.global.{REPORTS}.multicast::cluster
        [%r5], [%rd0], 256, [gate], %h0; {WAIT} {CLUSTER_SYNC}""",
    lambda own, after, before: np.tile(own[..., :64].reshape(2, 1, 256), (1, 4, 1)),
)


@kernel(
    "a box is multicast to the blocks of a mask",
    f"""{OPEN_GATE} {expect(512)} {CLUSTER_SYNC} mov.u32 %r0, %cluster_ctarank; mov.b16 %h0, 6;
    setp.eq.u32 %p0, %r0, 0; and.pred %p1, %p0, %p7;
    @%p1 cp.async.bulk.tensor.2d.shared::cluster.global.{REPORTS}.multicast::cluster
        [s], [map, {{0, 2}}], [gate], %h0;
    @%p0 bra END; {WAIT} mad.wide.u32 %rd0, %r0, 512, out;
    {dump(512, "%rd0")} END: {CLUSTER_SYNC}""",
    "map out",
    cluster=3,
)
def _(device, ptx):
    tensor, out = numbers((12, 16)), np.zeros((3, 512), np.uint8)
    run_with_map(device, ptx, tensor, out, grid=3, box=(8, 16), width=64)
    assert_array_equal(out, np.outer([0, 1, 1], swizzled_bytes(tensor[2:10], 64)))
