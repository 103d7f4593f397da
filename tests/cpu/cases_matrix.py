"""Tensor-core instructions, against NumPy's matrix product."""

import functools
import re
from itertools import product

import ml_dtypes
import numpy as np
from ptx_model import limits, whole_kernel, width

CASES = []
kernel = functools.partial(whole_kernel, CASES)
DTYPES = {"f16": "f2", "bf16": ml_dtypes.bfloat16, "tf32": "f4", "f32": "f4", "f64": "f8"}
DTYPES |= {"e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2}
DTYPES |= {"s8": "i1", "u8": "u1", "s32": "i4"}
GROUP, MEMBER = np.arange(32)[:, None] // 4, np.arange(32)[:, None] % 4


def layout(matrix, bits, i):
    """(row, column) of each lane's elements i: the manual's "Matrix Fragments for mma"."""
    g, t = GROUP, MEMBER
    if matrix == "c":
        return g + 8 * (i >= 2), 2 * t + i % 2
    if matrix == "b":
        rows = {
            64: t + 4 * i,
            32: t + 4 * i,
            16: 2 * t + i % 2 + 8 * (i >= 2),
            8: 4 * t + i % 4 + 16 * (i >= 4),
            4: 8 * t + i % 8 + 32 * (i >= 8),
            1: 32 * t + i % 32 + 128 * (i >= 32),
        }
        return rows[bits], g + 0 * i
    return {
        64: (g + 8 * (i % 2), t + 4 * (i // 2)),
        32: (g + 8 * (i % 2), t + 4 * (i >= 2)),
        16: (g + 8 * (i % 4 >= 2), 2 * t + i % 2 + 8 * (i >= 4)),
        8: (g + 8 * (i % 8 >= 4), 4 * t + i % 4 + 16 * (i >= 8)),
        4: (g + 8 * (i % 16 >= 8), 8 * t + i % 8 + 32 * (i >= 16)),
        1: (g + 8 * (i % 64 >= 32), 32 * t + i % 32 + 128 * (i >= 64)),
    }[bits]


def spread(matrix, kind, values):
    """Each lane's registers as 64 bytes."""
    own = values[layout(matrix, width(kind), np.arange(values.size // 32))]
    if kind in DTYPES:
        raw = np.ascontiguousarray(own.astype(DTYPES[kind])).view(np.uint8)
    else:
        bits = own[..., None] >> np.arange(width(kind)) & 1
        raw = np.packbits(bits.reshape(32, -1), axis=1, bitorder="little")
    return np.pad(raw, ((0, 0), (0, 64 - raw.shape[1])))


def operands(shape, kinds):
    """Small whole numbers, so that every order of summing gives the same."""
    m, n, k = map(int, re.findall(r"\d+", shape))
    random = np.random.default_rng(5)
    for size, kind in zip([(m, k), (k, n), (m, n)], kinds, strict=True):
        low, high = limits(kind) if kind[0] in "su" or kind == "b1" else (-4, 4)
        yield random.integers(low // (1 + (kind == "s32")), high // (1 + (kind == "s32")) + 1, size)


def registers(kind, elements, first):
    prefix, bits = ("%rd", 64) if kind == "f64" else ("%r", 32)
    return [f"{prefix}{first + i}" for i in range(elements * width(kind) // 32 // bits)]


def braced(names):
    return "{" + ", ".join(names) + "}"


def mma(shape, types, suffix=""):
    kinds = types.split(".")
    a, b, c = operands(shape, kinds[1:])
    sizes = [c.size, a.size, b.size, c.size]
    lists = [registers(kind, sizes[i], 10 * i) for i, kind in enumerate(kinds)]
    bits = 64 if kinds[0] == "f64" else 32
    moves = [
        [f"ld.b{bits} {name}, [{source}_64+{i * bits // 8}];" for i, name in enumerate(names)]
        for source, names in zip("abc", lists[1:], strict=True)
    ]
    stores = [f"st.b{bits} [d_64+{i * bits // 8}], {name};" for i, name in enumerate(lists[0])]
    statement = f"mma.sync.aligned.{shape}.row.col.{types}{suffix} {', '.join(map(braced, lists))};"

    @kernel(
        "\n".join([f"// {shape}.{types}{suffix}", *sum(moves, []), statement, *stores]), "a b c d"
    )
    def multiplies(device, ptx):
        out = np.zeros((32, 64), np.uint8)
        device.run(ptx, *map(spread, "abc", kinds[1:], (a, b, c)), out)
        products = (a[:, :, None] ^ b).sum(1) if "xor" in suffix else a @ b
        np.testing.assert_array_equal(out, spread("c", kinds[0], products + c))


for form in [
    *product(["m16n8k8", "m16n8k16"], ["f32.f16.f16.f32", "f16.f16.f16.f16", "f32.bf16.bf16.f32"]),
    *product(["m16n8k4", "m16n8k8"], ["f32.tf32.tf32.f32"]),
    *product(["m16n8k32"], ["f32.e4m3.e5m2.f32", "f32.e5m2.e4m3.f32"]),
    *product(["m8n8k4", "m16n8k4", "m16n8k8", "m16n8k16"], ["f64.f64.f64.f64"]),
    *product(["m8n8k16", "m16n8k16", "m16n8k32"], ["s32.s8.u8.s32"]),
    *product(["m8n8k32", "m16n8k32", "m16n8k64"], ["s32.u4.s4.s32"]),
    *product(["m8n8k128", "m16n8k256"], ["s32.b1.b1.s32"], [".xor.popc", ".and.popc"]),
]:
    mma(*form)


def wmma(shape, factor, total, layouts):
    a, b, c = operands(shape, [factor, factor, total])
    lists = [registers(total, c.size, 0)]
    lists += [
        registers(factor, 512 if factor == "f16" else x.size, i) for x, i in [(a, 10), (b, 20)]
    ]
    d, *factors = map(braced, lists)
    types = f"{total}.{total}" if factor == "f16" else f"{total}.{factor}.{factor}.{total}"
    order_a, order_b, order_c = layouts.split()

    @kernel(
        f"""// {shape} {factor} {total} {layouts}
        wmma.load.a.sync.aligned.{order_a}.{shape}.global.{factor} {factors[0]}, [a], 48;
        wmma.load.b.sync.aligned.{order_b}.{shape}.{factor} {factors[1]}, [b], 48;
        wmma.load.c.sync.aligned.{order_c}.{shape}.{total} {d}, [c], 48;
        wmma.mma.sync.aligned.{order_a}.{order_b}.{shape}.{types} {d}, {", ".join(factors)}, {d};
        wmma.store.d.sync.aligned.row.{shape}.{total} [d], {d};""",
        "a b c d",
    )
    def multiplies(device, ptx):
        def stored(values, kind, order):
            values = values if order == "row" else values.T
            return np.pad(values, ((0, 0), (0, 48 - values.shape[1]))).astype(DTYPES[kind], "C")

        out = np.zeros(c.shape, DTYPES[total])
        device.run(ptx, *map(stored, (a, b, c), (factor, factor, total), layouts.split()), out)
        np.testing.assert_array_equal(out, a @ b + c)


for orders in ["row col row", "col row col"]:
    wmma("m16n16k8", "tf32", "f32", orders)
    wmma("m8n8k4", "f64", "f64", orders)
    for tile in ["m16n16k16", "m8n32k16", "m32n8k16"]:
        for pair in [("f16", "f32"), ("f16", "f16"), ("bf16", "f32"), ("s8", "s32")]:
            wmma(tile, *pair, orders)


def tiles(count, transposed):
    """Lane t names row 31 - t of shared memory."""
    names = braced(f"%r{10 + i}" for i in range(count))
    form = f"sync.aligned.m8n8.x{count}{'.trans' * transposed}.shared.b16"
    rows = """.shared .align 16 .b8 s[512]; mov.u32 %r0, s; mad.lo.u32 %r1, %t, 16, %r0;
        mad.lo.s32 %r2, %t, -16, %r0; ld.v4.b32 {%r10, %r11, %r12, %r13}, [io_16];
        st.shared.v4.b32 [%r1], {%r10, %r11, %r12, %r13}; bar.sync 0;"""
    keep = "st.v4.b32 [io_16], {%r10, %r11, %r12, %r13};"
    given = np.arange(256, dtype=np.uint16).reshape(32, 8)

    def held(memory):
        matrices = memory[::-1].reshape(4, 8, 8)[:count]
        matrices = matrices.transpose(0, 2, 1) if transposed else matrices
        return matrices.reshape(count, 32, 2).transpose(1, 0, 2).reshape(32, -1)

    @kernel(f"// {form}\n{rows} ldmatrix.{form} {names}, [%r2+496]; {keep}", "io")
    def loads(device, ptx):
        out = given.copy()
        device.run(ptx, out)
        np.testing.assert_array_equal(out[:, : 2 * count], held(given))

    @kernel(
        f"""// {form}\n{rows} stmatrix.{form} [%r2+496], {names}; bar.sync 0;
        ld.shared.v4.b32 {{%r10, %r11, %r12, %r13}}, [%r1]; {keep}""",
        "io",
    )
    def stores(device, ptx):
        out = given.copy()
        device.run(ptx, out)
        np.testing.assert_array_equal(held(out), given[:, : 2 * count])


for variant in product([1, 2, 4], [False, True]):
    tiles(*variant)


@kernel(
    "ld.b32 %r0, [io_4]; movmatrix.sync.aligned.m8n8.trans.b16 %r0, %r0; st.b32 [io_4], %r0;", "io"
)
def movmatrix_transposes(device, ptx):
    matrix = np.arange(64, dtype=np.uint16).reshape(8, 8)
    out = matrix.copy()
    device.run(ptx, out)
    np.testing.assert_array_equal(out, matrix.T)
