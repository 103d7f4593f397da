"""What nvcc emits for ordinary code from sm_100 on."""

import math
import re
from functools import partial, reduce

import ml_dtypes
import numpy as np
from cases_float import EXACT, extreme, finish, spell
from hopper_model import (
    FINISH_STORES,
    OPEN_GATE,
    REPORTS,
    WAIT,
    dump,
    expect,
    fill,
    hopper_kernel,
    run_with_map,
    swizzled_bytes,
)
from ptx_model import flushed, lanewise, whole_kernel

CASES = []
SMALL_FLOATS = {
    "e2m1": ml_dtypes.float4_e2m1fn,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e3m2": ml_dtypes.float6_e3m2fn,
}


def case(*arguments):
    CASES.append(lanewise(*arguments))


def three_inputs(words, *values):
    values = [flushed("f32", value) for value in values] if "ftz" in words else values
    return reduce(partial(extreme, words), values)


def narrowed(kind, relu, value):
    """The bits. These formats have no NaN, which becomes the largest number."""
    most = float(ml_dtypes.finfo(SMALL_FLOATS[kind]).max)
    value = most if math.isnan(value) else 0.0 if relu and value <= 0 else value
    return int(np.clip(np.float32(value), -most, most).astype(SMALL_FLOATS[kind]).view(np.uint8))


def widened(kind, bits):
    mask = 15 if kind == "e2m1" else 63
    return float(np.uint8(bits & mask).view(SMALL_FLOATS[kind]))


def scale(words, value):
    """The bits of 2^(bits - 127) next to a magnitude."""
    if math.isnan(value):
        return 255
    powers = [2.0 ** (bits - 127) for bits in range(255)]
    if math.isinf(value) or "rp" in words:
        bits = sum(power < abs(value) for power in powers)
    else:
        bits = max(sum(power <= abs(value) for power in powers) - 1, 0)
    return min(bits, 254) if "satfinite" in words else bits


for name in spell("add sub mul fma", "rn rz.ftz rm", "f32x2"):
    words = name.split(".")
    exact = partial(EXACT[words[0]], words[1])

    def one(*values, words=words, exact=exact):
        values = [flushed("f32", value) for value in values] if "ftz" in words else values
        return finish("f32", exact(*values), words, "ftz" in words)

    sources = "a, b, c" if words[0] == "fma" else "a, b"
    kinds = "f32x2 " * (sources.count(",") + 2)
    case(f"{name} d, {sources}", kinds, lambda *pairs, one=one: tuple(map(one, *pairs)))
for name in spell("add sub fma", "rn rm rp.sat", "f32", "f16 bf16"):
    words = name.split(".")
    exact, halves = partial(EXACT[words[0]], words[1]), 1 + (words[0] == "fma")
    case(
        f"{name} d, {'a, b, c' if halves == 2 else 'a, b'}",
        f"f32 {f'{words[-1]} ' * halves} f32",
        lambda *values, words=words, exact=exact: finish("f32", exact(*values), words, False),
    )
for name in spell("min max", "- abs NaN", "f32"):
    body = f"ld.global.f32 %f0, [x_4]; redux.sync.{name} %f1, %f0, -1; st.global.f32 [x_4], %f1;"

    @whole_kernel(CASES, body, "x")
    def a_warp_reduces_floats(device, ptx, name=name):
        rows = [[-3, 2.5, -7, 1], [-1, -2], [0.0, -0.0], [math.nan, 4, -5], [math.nan]]
        x = np.array([np.resize(row, 32) for row in rows], np.float32)
        device.run(ptx, x, block=x.size)
        wanted = [reduce(partial(extreme, name.split(".")), row, row[0]) for row in rows]
        assert [repr(float(got)) for got in x[:, 17]] == [repr(float(w)) for w in wanted]

    CASES[-1].name = f"redux.sync.{name}"
for name in spell("min max", "- ftz NaN abs NaN.abs", "f32"):
    case(f"{name} d, a, b, c", "f32 " * 4, partial(three_inputs, name.split(".")))

for kind in SMALL_FLOATS:
    shift = 4 if kind == "e2m1" else 8
    byte = ".reg .b8 pair, rest;"
    for relu in ("", ".relu"):
        text = f"cvt.rn.satfinite{relu}.{kind}x2.f32"
        bits = partial(narrowed, kind, relu)
        case(
            f"{byte} {text} pair, a, b; mov.b16 d, {{pair, 0}}"
            if shift == 4
            else f"{text} d, a, b",
            "b16 f32 f32",
            lambda a, b, bits=bits, shift=shift: bits(a) << shift | bits(b),
        )
    text = f"cvt.rn.f16x2.{kind}x2 d,"
    case(
        f"{byte} mov.b16 {{pair, rest}}, a; {text} pair"
        if shift == 4
        else f"and.b16 %h0, a, 0x3f3f; {text} %h0",
        "f16x2 b16",
        lambda a, kind=kind, shift=shift: (widened(kind, a), widened(kind, a >> shift)),
    )
for name in spell("cvt", "rz rp", "- satfinite", "ue8m0x2"):
    bits = partial(scale, name.split("."))
    case(f"{name}.f32 d, a, b", "b16 f32 f32", lambda a, b, f=bits: f(a) << 8 | f(b))
    case(f"{name}.bf16x2 d, a", "b16 bf16x2", lambda a, f=bits: f(a[1]) << 8 | f(a[0]))
case(
    "cvt.rn.bf16x2.ue8m0x2 d, a",
    "bf16x2 b16",
    lambda a: [float(np.uint8(b).view(ml_dtypes.float8_e8m0fnu)) for b in (a & 255, a >> 8)],
)
WORDS = [f"%r{n}" for n in range(8)]
LONGS = [f"%rd{n}" for n in range(4)]
for suffix, names in [("v8.b32", WORDS), ("L2::evict_first.v4.b64", LONGS)]:
    body = f"""ld.global.{suffix} {{{", ".join(names)}}}, [x_32];
    st.global.{suffix} [y_32], {{{", ".join(reversed(names))}}};"""

    @whole_kernel(CASES, body, "x y")
    def accesses_of_32_bytes(device, ptx, names=names):
        count = len(names)
        x = np.arange(256, dtype=np.uint32).view(f"u{32 // count}").reshape(32, count)
        y = np.zeros_like(x)
        device.run(ptx, x, y)
        np.testing.assert_array_equal(y, x[:, ::-1])


@hopper_kernel(
    CASES,
    "four rows are gathered, and scattered to others",
    f"""{OPEN_GATE} {expect(256)}
    @%p7 cp.async.bulk.tensor.2d.shared::cta.global.tile::gather4.{REPORTS}.cta_group::1
        [s], [map, {{4, 5, 0, 9, 5}}], [gate]; {WAIT} {dump(256)}
    @%p7 cp.async.bulk.tensor.2d.global.shared::cta.tile::scatter4.bulk_group
        [map, {{0, 7, 2, 1, 8}}], [s]; {FINISH_STORES}""",
    "map out",
)
def _(device, ptx):
    tensor, out = np.arange(128, dtype=np.uint32).reshape(8, 16), np.ones(256, np.uint8)
    rows, expected = np.pad(tensor, [(0, 2), (0, 4)])[[5, 0, 9, 5], 4:], tensor.copy()
    expected[[7, 2, 1]] = rows[:3]
    run_with_map(device, ptx, tensor, out, box=(1, 16), width=64)
    np.testing.assert_array_equal(swizzled_bytes(out, 64).view(np.uint32), rows.ravel())
    np.testing.assert_array_equal(tensor, expected)


@hopper_kernel(
    CASES,
    "a bulk store clears a range",
    f"{fill(128)} @%p7 st.bulk.weak.shared::cta [%r39+8], 40, 0; bar.sync 0; {dump(128)}",
    "in out",
)
def _(device, ptx):
    out = np.zeros(32, np.uint32)
    device.run(ptx, np.ones(32, np.uint32), out)
    assert out.tolist() == 2 * [1] + 10 * [0] + 20 * [1]


for each in CASES:
    each.ptx = re.sub(r"8\.5\n\.target sm_90a?", "8.8\n.target sm_100a", each.ptx)
