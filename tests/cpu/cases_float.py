"""Floating-point instructions and conversions."""

import math
import operator
from fractions import Fraction
from functools import partial
from itertools import product

import numpy as np
from cases_integer import ORDERS
from ptx_model import (
    FORMATS,
    clamp,
    flushed,
    lanewise,
    rounded,
    smallest_normal,
    whole_kernel,
    width,
)

CASES = []
ROUNDINGS = ["rn", "rz", "rm", "rp"]
TO_INTEGRAL = {"rni": round, "rzi": math.trunc, "rmi": math.floor, "rpi": math.ceil}
FLOATS = ["f16", "bf16", "f32", "f64"]
INTEGERS = [f"{sign}{bits}" for sign in "su" for bits in (8, 16, 32, 64)]


def case(*arguments):
    CASES.append(lanewise(*arguments))


def in_doubles(function, *values):
    with np.errstate(all="ignore"):
        return float(function(*map(np.float64, values)))


def root(value):
    """So close to the square root that it rounds the same."""
    scaled = Fraction(value) * 4**1200
    whole = math.isqrt(math.floor(scaled))
    return (whole + Fraction(whole * whole != scaled, 2)) / 2**1200


def signed_sum(mode, x, y, x_sign):
    """x + y for an exact x. A zero is negative if both are or, rounding down, if either is."""
    if x + Fraction(y):
        return x + Fraction(y)
    signs = [x_sign < 0, math.copysign(1, y) < 0]
    return -0.0 if (any(signs) if mode == "rm" else all(signs)) else 0.0


def fused(mode, a, b, c):
    if not all(map(math.isfinite, (a, b, c))):
        return c if math.isfinite(a) and math.isfinite(b) else a * b + c
    return signed_sum(mode, Fraction(a) * Fraction(b), c, math.copysign(1, a) * math.copysign(1, b))


def exactly(function, *values):
    if all(math.isfinite(value) and value for value in values):
        return function(*map(Fraction, values))
    return in_doubles(function, *values)


EXACT = {
    "add": lambda mode, a, b: fused(mode, a, 1.0, b),
    "sub": lambda mode, a, b: fused(mode, a, 1.0, -b),
    "mul": lambda _, a, b: exactly(operator.mul, a, b),
    "fma": fused,
    "mad": fused,
    "div": lambda _, a, b: exactly(operator.truediv, a, b),
    "rcp": lambda _, a: exactly(operator.truediv, 1.0, a),
    "sqrt": lambda _, a: root(a) if 0 < a < math.inf else in_doubles(np.sqrt, a),
    "neg": lambda _, a: -a,
    "abs": lambda _, a: abs(a),
}
APPROXIMATE = {"ex2": np.exp2, "lg2": np.log2, "sin": np.sin, "cos": np.cos, "tanh": np.tanh}
APPROXIMATE |= {"rsqrt": lambda a: 1 / np.sqrt(a), "sqrt": np.sqrt, "rcp": np.reciprocal}


def finish(kind, exact, words, flush):
    """Rounds a result, and applies the modifiers that follow rounding."""
    mode = next((w for w in words if w in [*ROUNDINGS, "rna"]), "rn")
    value = rounded(kind, exact, mode)
    if flush and kind == "f32" and abs(value) == smallest_normal(kind):
        value = rounded(kind, exact * 2**24, mode) / 2**24  # with all of its digits
    if math.isnan(value):
        return 0.0 if "sat" in words else value
    if ("relu" in words or "sat" in words) and value <= 0:
        return 0.0
    if "satfinite" in words and abs(value) > FORMATS[kind][2]:
        return math.copysign(FORMATS[kind][2], value)
    value = min(value, 1.0) if "sat" in words else value
    return flushed(kind, value) if flush else value


def elementwise(mnemonic, count, exact, ulps=0):
    words = mnemonic.split(".")
    kind, element = words[-1], words[-1].removesuffix("x2")

    def scalar(*values):
        values = [flushed(element, v) for v in values] if "ftz" in words else values
        return finish(element, exact(*values), words, "ftz" in words)

    meaning = scalar if kind == element else lambda *pairs: tuple(map(scalar, *pairs))
    case(f"{mnemonic} d, {', '.join('abc'[:count])}", f"{kind} " * (count + 1), meaning, ulps)


def arithmetic(mnemonic):
    words = mnemonic.split(".")
    exact = EXACT[words[0]]
    mode = "rm" if "rm" in words else "rn"
    elementwise(mnemonic, exact.__code__.co_argcount - 1, partial(exact, mode))


def extreme(words, a, b):
    if "NaN" in words and (math.isnan(a) or math.isnan(b)):
        return math.nan
    numbers = [abs(v) if "abs" in words else v for v in (a, b) if not math.isnan(v)] or [math.nan]
    chosen = (min if "min" in words else max)(numbers, key=lambda v: (v, math.copysign(1, v)))
    if "xorsign" not in words:
        return chosen
    # The model does not keep the sign of a NaN, which matters here.
    return None if len(numbers) < 2 else chosen * math.copysign(1, a) * math.copysign(1, b)


def compare(name, a, b):
    if math.isnan(a) or math.isnan(b):
        return name == "nan" or (name.endswith("u") and name != "num")
    return name == "num" or (name != "nan" and ORDERS[name[:2]](a, b))


def convert(words, to, source, value):
    if "rna" in words and math.isnan(value):
        return None  # its bits decide
    if source not in FORMATS:
        if to in FORMATS:
            return finish(to, value, words, False)
        return clamp(to, value) if "sat" in words else value
    if "ftz" in words and source == "f32" and to != "f16":
        value = flushed(source, value)
    integral = next((TO_INTEGRAL[word] for word in words if word in TO_INTEGRAL), None)
    if integral and math.isfinite(value):
        value = math.copysign(integral(value), value)
    if to in FORMATS:
        return finish(to, value, words, "ftz" in words and to == "f32")
    if math.isnan(value):
        return 1 << width(to) - 1 if source == "f64" or width(to) == 64 else 0
    return clamp(to, value)


def conversion(mnemonic):
    words = mnemonic.split(".")
    to, source = words[-2:]
    one = partial(convert, words, to.removesuffix("x2"), source.removesuffix("x2"))
    if source.endswith("x2"):
        case(f"{mnemonic} d, a", f"{to} {source}", lambda a: tuple(map(one, a)))
    elif to.endswith("x2"):
        case(f"{mnemonic} d, a, b", f"{to} {source} {source}", lambda a, b: (one(b), one(a)))
    else:
        case(f"{mnemonic} d, a", f"{to} {source}", one)


def spell(*choices):
    """Every mnemonic made of one choice from each list; `-` is none."""
    for words in product(*(choice.split() for choice in choices)):
        yield ".".join(word for word in words if word != "-")


for name in [
    *spell("add sub mul fma div rcp sqrt", "rn rz rm rp", "f32 ftz.f32 f64"),
    *spell("add sub mul", "- sat", "f32 f16 f16x2"),
    *spell("add sub mul fma", "rn", "bf16 bf16x2 ftz.f16 f16x2"),
    *spell("fma.rn", "f16 sat.f32 relu.f16 relu.bf16x2"),
    *spell("mad.rn", "f32 f64"),
    *spell("neg abs", "f32 ftz.f32 f64 f16 f16x2 bf16 bf16x2"),
]:
    arithmetic(name)
for name in spell("min max", "f32 ftz.f32 NaN.f32 f64 f16 NaN.f16x2 bf16 bf16x2"):
    elementwise(name, 2, partial(extreme, name.split(".")))
for name in spell("min max", "xorsign.abs.f32"):
    case(f"{name} d, a, b", "f32 f32 f32", partial(extreme, name.split(".")))
for name in [
    *spell("ex2 lg2 sin cos rsqrt sqrt rcp", "approx", "f32 ftz.f32"),
    *spell("tanh.approx", "f32 f16 bf16x2"),
    *spell("ex2.approx", "f16 f16x2 ftz.bf16"),
    "rsqrt.approx.f64",
]:
    elementwise(name, 1, partial(in_doubles, APPROXIMATE[name.split(".")[0]]), ulps=1)
elementwise("div.full.f32", 2, partial(exactly, operator.truediv), ulps=2)
elementwise(
    "div.approx.f32",
    2,
    lambda a, b: a * math.copysign(0, b) if abs(b) > 2**126 else exactly(operator.truediv, a, b),
    ulps=2,
)
for name in ("rcp", "rsqrt"):  # good for 19 of a double's 52 bits
    elementwise(f"{name}.approx.ftz.f64", 1, partial(in_doubles, APPROXIMATE[name]), ulps=2**33)

COMPARISONS = [*ORDERS, *(name + "u" for name in ORDERS), "num", "nan"]
for name, t in product(COMPARISONS, FLOATS):
    case(f"setp.{name}.{t} d, a, b", f"pred {t} {t}", partial(compare, name))
case("setp.eq.ftz.f32 d, a, b", "pred f32 f32", lambda a, b: flushed("f32", a) == flushed("f32", b))
case("setp.lt.f32 d|q, a, b", "pred pred f32 f32", lambda a, b: (a < b, not a < b))
case("setp.gt.or.f64 d, a, b, c", "pred f64 f64 pred", lambda a, b, c: a > b or c)
case("setp.le.f16x2 d|q, a, b", "pred pred f16x2 f16x2", lambda a, b: list(map(ORDERS["le"], a, b)))
case("set.lt.f32.f32 d, a, b", "f32 f32 f32", lambda a, b: float(a < b))
case("set.gt.s32.f64 d, a, b", "s32 f64 f64", lambda a, b: -(a > b))
case("set.eq.f16.f16 d, a, b", "f16 f16 f16", lambda a, b: float(a == b))
for t in ("f16x2", "bf16x2"):
    less = partial(map, operator.lt)
    case(f"set.lt.{t}.{t} d, a, b", f"{t} {t} {t}", lambda a, b, f=less: list(map(float, f(a, b))))
    case(f"set.lt.u32.{t} d, a, b", f"u16x2 {t} {t}", lambda a, b, f=less: [-x for x in f(a, b)])
case("slct.u32.f32 d, a, b, c", "u32 u32 u32 f32", lambda a, b, c: a if c >= 0 else b)
for t in ("f32", "f64"):
    tests = {"finite": math.isfinite, "infinite": math.isinf, "notanumber": math.isnan}
    tests["number"] = lambda a: not math.isnan(a)
    tests["normal"] = lambda a, t=t: a == 0 or smallest_normal(t) <= abs(a) < math.inf
    tests["subnormal"] = lambda a, t=t: 0 < abs(a) < smallest_normal(t)
    for name, holds in tests.items():
        case(f"testp.{name}.{t} d, a", f"pred {t}", holds)
    signed = lambda a, b: None if math.isnan(a) else math.copysign(b, a)  # noqa: E731
    case(f"copysign.{t} d, a, b", f"{t} {t} {t}", signed)
    case(f"add.{t} d, a, -1.5e0", f"{t} {t}", lambda a, t=t: rounded(t, fused("rn", a, 1.0, -1.5)))

for name in [
    *spell("cvt", " ".join(INTEGERS), " ".join(INTEGERS)),
    *spell("cvt.sat", "s8 u8 s16 u16 s32 u32", "s64 u64"),
    *spell("cvt.sat", "u64.s64 s64.u64 u32.s8"),
    *spell("cvt", "rn rz rm rp", " ".join(FLOATS), "s32 u32 s64 u64"),
    *spell("cvt.rn", "f16 f32 f64", "s8 u8 s16 u16"),
    *spell("cvt", " ".join(TO_INTEGRAL), "s32 u32 s64 u64", " ".join(FLOATS)),
    *spell("cvt.rzi", "s8 u8 s16 u16", "f16 f32 f64"),
    *spell("cvt", " ".join(TO_INTEGRAL), "f16.f16 f32.f32 f64.f64 ftz.f32.f32 ftz.s32.f32"),
    *spell("cvt", "rn rz rm rp", "f32.f64 f16.f32 f16.f64 bf16.f32 bf16.f64 ftz.f32.f64"),
    *spell("cvt", "f32.f16 f32.bf16 f64.f16 f64.f32 ftz.f64.f32 sat.f32.f32 ftz.f32.f32"),
    *spell("cvt", "rn.bf16.f16 rn.f16.bf16 rn.sat.f16.f32 rna.tf32.f32 rn.tf32.f32 rz.tf32.f32"),
    *spell("cvt", "rm rp", "ftz", "f16.f32 bf16.f32"),
    *spell("cvt", "rn rz", "- relu satfinite", "f16 bf16 f16x2 bf16x2", "f32"),
    *spell("cvt.rn.satfinite", "- relu", "e4m3x2 e5m2x2", "f32 f16x2"),
    *spell("cvt.rn", "- relu", "f16x2", "e4m3x2 e5m2x2"),
]:
    conversion(name)

# Statements, their sources' bits, and the bits that a GPU gives.
QUIET = 0x7FF8 << 48
for text, sources, wanted in [
    ("mul.rn.ftz.f32 d, a, b", [0x00800000, 0x3F7FFFFF], 0),
    ("mul.rp.ftz.f32 d, a, b", [0x00800001, 0x3F7FFFFE], 0x00800000),
    ("fma.rn.ftz.f32 d, a, b, c", [0x80800000, 0x3F7FFFFF, 0], 0x80000000),
    ("div.rn.ftz.f32 d, a, b", [0x00FFFFFF, 0x40000000], 0),
    ("rcp.rp.ftz.f32 d, a", [0x7E800001], 0),
    ("cvt.rn.ftz.f32.f64 d, a", [0x380FFFFFEFFFFFFF], 0),
    ("cvt.rn.ftz.f32.f64 d, a", [0x380FFFFFF0000000], 0x00800000),
    ("cvt.f32.f32 d, a", [0xFFC12345], 0xFFC12345),
    ("mov.b32 {%h0, %h1}, a; cvt.f32.bf16 d, %h0", [0xFFC1], 0xFFC10000),
    ("cvt.rna.tf32.f32 d, a", [0xFFC12345], 0xFFC12000),
    ("cvt.rna.tf32.f32 d, a", [0x7F800001], 0x7F800000),
    ("min.f64 d, a, b", [QUIET + 1, (0x7FF0 << 48) + 2], QUIET + 2),
]:
    source = "b64" if "f64" in text else "b32"
    result = "b64" if text.startswith("min") else "b32"
    lines = [f".reg .{source} a, b, c; .reg .{result} d;"]
    lines += [f"ld.global.{source} {'abc'[i]}, [x + {8 * i}];" for i in range(len(sources))]

    @whole_kernel(CASES, "\n".join([*lines, f"{text}; st.global.{result} [y], d;"]), "x y")
    def bits_at_an_edge(device, ptx, sources=sources, wanted=wanted):
        y = np.zeros(1, np.uint64)
        device.run(ptx, np.array(sources, np.uint64), y, block=1)
        assert hex(y[0]) == hex(wanted)

    CASES[-1].name = f"{text} of {sources[0]:#x}"

case("cvt.s16.s32 d, a", "s64 s64", lambda a: (a + 2**15) % 2**16 - 2**15)  # wider registers
case("cvt.pack.sat.s16.s32 d, a, b", "s16x2 s32 s32", lambda *v: [clamp("s16", x) for x in v[::-1]])
case(
    "cvt.pack.sat.u8.s32.b32 d, a, b, c",
    "b32 s32 s32 b32",
    lambda a, b, c: c << 16 | clamp("u8", a) << 8 | clamp("u8", b),
)
