"""PTX's number formats in exact arithmetic, and kernels that try one instruction.

Expected values come from here and from the case lists, which restate the PTX manual's definitions
on Python's integers and fractions. They share no code with the device.
"""

import functools
import itertools
import math
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

# Exponent bits, fraction bits, the largest finite number.
FORMATS = {
    "e4m3": (4, 3, 448),
    "e5m2": (5, 2, 57344),
    "f16": (5, 10, 65504),
    "bf16": (8, 7, 2**128 - 2**120),
    "tf32": (8, 10, 2**128 - 2**117),
    "f32": (8, 23, 2**128 - 2**104),
    "f64": (11, 52, 2**1024 - 2**971),
}


def width(kind):
    if kind.endswith("x2"):
        return 2 * width(kind[:-2])
    return {"pred": 1, "e4m3": 8, "e5m2": 8}.get(kind) or int(re.search(r"\d+", kind)[0])


def smallest_normal(kind):
    return 2.0 ** (2 - 2 ** (FORMATS[kind][0] - 1))


def wrap(kind, value):
    """The integer of that type with the same low bits."""
    value = int(value) % 2 ** width(kind)
    return value - 2 ** width(kind) if kind[0] == "s" and value >> width(kind) - 1 else value


def limits(kind):
    bits = width(kind)
    return (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if kind[0] == "s" else (0, 2**bits - 1)


def clamp(kind, value):
    return max(limits(kind)[0], min(limits(kind)[1], value))


def decode(kind, bits):
    """An int, a float or, for a packed type, the pair (low, high)."""
    if kind.endswith("x2"):
        return decode(kind[:-2], bits), decode(kind[:-2], bits >> width(kind) // 2)
    if kind not in FORMATS:
        return wrap(kind, bits)
    exponent_bits, fraction_bits, largest = FORMATS["f32" if kind == "tf32" else kind]
    exponent, fraction = divmod(bits % 2 ** (exponent_bits + fraction_bits), 2**fraction_bits)
    sign = -1.0 if bits >> exponent_bits + fraction_bits & 1 else 1.0
    digits = fraction + (2**fraction_bits if exponent else 0)
    scale = max(exponent, 1) - (2 ** (exponent_bits - 1) - 1) - fraction_bits
    if (digits << scale if scale > 0 else digits >> -scale) > largest:
        return math.nan if fraction else sign * math.inf
    return sign * math.ldexp(digits, scale)


def rounded(kind, exact, mode="rn"):
    """The number of that format which an exact one rounds to, as a float."""
    if isinstance(exact, float) and (exact == 0 or not math.isfinite(exact)):
        return exact
    if exact == 0:
        return 0.0
    exponent_bits, fraction_bits, largest = FORMATS[kind]
    sign, size = (-1 if exact < 0 else 1), abs(Fraction(exact))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, 2 - 2 ** (exponent_bits - 1)) - fraction_bits)
    outwards = mode == ("rp" if sign > 0 else "rm")
    if mode in ("rn", "rna"):
        steps = round(size / step) if mode == "rn" else math.floor(size / step + Fraction(1, 2))
    else:
        steps = math.ceil(size / step) if outwards else math.floor(size / step)
    if steps * step > largest:
        return sign * (math.inf if outwards or mode in ("rn", "rna") else float(largest))
    return math.copysign(float(steps * step), sign)


def flushed(kind, value):
    return math.copysign(0, value) if abs(value) < smallest_normal(kind) else value


def interesting_bits(kind, generator):
    """Endless: the edge cases of a type, and then random values of all sizes."""
    bits = width(kind)
    if kind.endswith("x2"):
        low, high = (interesting_bits(kind[:-2], generator) for _ in range(2))
        next(high)
        yield from (a | b << bits // 2 for a, b in zip(low, high, strict=False))
    if kind in FORMATS:
        exponent_bits, fraction_bits, _ = FORMATS[kind]
        one = 2 ** (exponent_bits - 1) - 1 << fraction_bits
        top, unit = 2**exponent_bits - 1 << fraction_bits, 2**fraction_bits
        sign = 2 ** (bits - 1)
        edges = [0, sign, one, sign | one, top, sign | top, sign - 1, 1, sign | unit - 1, top - 1]
        yield from [*edges, one + 1, one + unit + unit // 4]
        while True:
            spread = generator.choice([1, 4, 34, 2**exponent_bits])
            exponent = (one // unit + generator.randint(-spread, spread)) % 2**exponent_bits
            fraction = generator.getrandbits(fraction_bits)
            fraction &= -(2 ** generator.choice([0, 0, generator.randrange(fraction_bits)]))
            yield generator.getrandbits(1) * sign | exponent * unit | fraction
    yield from (n % 2**bits for n in [0, 1, -1, 2, 31, 32, 33, 64, 2**bits // 2, 2**bits // 2 - 1])
    while True:
        value = generator.getrandbits(generator.choice([3, 6, bits, bits, max(bits // 2, 1)]))
        yield generator.choice([value, value, -value]) % 2**bits


@functools.cache
def source_rows(kinds):
    """256 tuples of bits: the first two sources' edge cases against each other, then others."""
    generator = random.Random(repr(kinds))
    streams = [interesting_bits(kind, generator) for kind in kinds]
    edges = [list(itertools.islice(stream, 12)) for stream in streams]
    rows = [
        (*pair, *(generator.choice(rest) for rest in edges[2:]))
        for pair in itertools.product(*edges[:2])
    ]
    return rows + [tuple(next(stream) for stream in streams) for _ in range(256 - len(rows))]


def module(body, parameters="", outside=""):
    """A kernel `k`. Each named parameter is a pointer, loaded into the register of its name.

    %t is the thread's number, and `name_n` points at its n-byte element of `name`.
    """
    names = parameters.split()
    lines = [".reg .b32 %t, %r<40>; .reg .b64 %rd<40>; .reg .b16 %h<8>; .reg .pred %p<8>;"]
    lines += [".reg .f32 %f<8>; mov.u32 %t, %tid.x;"]
    for name in names:
        lines += [f".reg .b64 {name}; ld.param.u64 {name}, [{name}_param];"]
        for size in sorted(set(re.findall(rf"\b{name}_(\d+)", body))):
            lines += [f".reg .b64 {name}_{size}; mad.wide.u32 {name}_{size}, %t, {size}, {name};"]
    head = ", ".join(f".param .u64 {name}_param" for name in names)
    preamble = f".version 8.5\n.target sm_90\n.address_size 64\n{outside}\n"
    return preamble + "\n".join([f".visible .entry k({head})", "{", *lines, body, "ret;", "}\n"])


@dataclass
class Case:
    name: str
    ptx: str
    check: Callable  # of the device and the PTX


def same(kind, got, expected, ulps):
    if kind.endswith("x2"):
        return all(same(kind[:-2], *pair, ulps) for pair in zip(got, expected, strict=True))
    if kind not in FORMATS:
        return got == wrap(kind, expected)
    if math.isnan(got) or math.isnan(expected):
        return math.isnan(got) and math.isnan(expected)
    if got == expected:
        return math.copysign(1, got) == math.copysign(1, expected)
    unit = max(abs(expected), smallest_normal(kind)) * 2.0 ** -FORMATS[kind][1]
    return math.isfinite(expected) and abs(got - expected) <= ulps * unit


def register(kind):
    return "pred" if kind == "pred" else f"b{max(width(kind), 16)}"


def load(name, kind, address):
    if kind == "pred":
        return f"ld.global.b32 %r0, {address}; setp.ne.b32 {name}, %r0, 0;"
    return f"ld.global.{register(kind)} {name}, {address};"


def store(name, kind, address):
    if kind == "pred":
        return f"selp.b32 %r0, 1, 0, {name}; st.global.b32 {address}, %r0;"
    return f"st.global.{register(kind)} {address}, {name};"


def lanewise(text, kinds, meaning, ulps=0):
    """A case for statements on the registers d, q (results) and a, b, c, e (sources).

    `kinds` gives the types of those that `text` names, in that order. `meaning` takes the
    sources' values and returns the results', or None where PTX does not define them. The text
    runs twice: in all threads, and then in every third while the others keep what they had.
    """
    names = [name for name in "dqabce" if re.search(rf"(?<![.%\w]){name}\b", text)]
    typed = list(zip(names, kinds.split(), strict=True))
    results = [pair for pair in typed if pair[0] in "dq"]
    sources = typed[len(results) :]
    lines = [f".reg .{register(kind)} {name};" for name, kind in typed]
    lines += [load(n, kind, f"[in_32+{8 * i}]") for i, (n, kind) in enumerate(sources)]
    lines += [f"{{ {text}; }}"]
    lines += [store(n, kind, f"[out_32+{8 * i}]") for i, (n, kind) in enumerate(results)]
    lines += [f"mov.{register(kind)} {name}, 1;" for name, kind in results]
    lines += [f"rem.u32 %r1, %t, 3; setp.ne.u32 %p0, %r1, 0; @%p0 bra END; {{ {text}; }} END:"]
    lines += [store(n, kind, f"[out_32+{16 + 8 * i}]") for i, (n, kind) in enumerate(results)]
    rows = source_rows(tuple(kind for _, kind in sources))

    def values(row):
        return [decode(kind, bits) for (_, kind), bits in zip(sources, row, strict=True)]

    @functools.cache
    def expectations():
        return [meaning(*values(row)) for row in rows]

    def check(device, ptx):
        given, out = np.zeros((2, len(rows), 4), np.uint64)
        given[:, : len(sources)] = np.array(rows, np.uint64)
        device.run(ptx, given, out, block=len(rows))
        for thread, (expected, bits) in enumerate(zip(expectations(), out.tolist(), strict=True)):
            for i, (_, kind) in enumerate(results if expected is not None else []):
                got, wanted = decode(kind, bits[i]), expected[i] if results[1:] else expected
                assert same(kind, got, wanted, ulps), (text, values(rows[thread]), got, wanted)
                assert bits[2 + i] == (1 if thread % 3 else bits[i]), (text, "in thread", thread)

    return Case(text, module("\n".join(lines), "in out"), check)


def whole_kernel(cases, body, parameters="", outside=""):
    """Decorates a check of a kernel, adding it to a list of cases."""

    def add(check):
        first = re.sub(r"\s+", " ", body).strip()[:60]
        cases.append(Case(f"{check.__name__}: {first}", module(body, parameters, outside), check))
        return check

    return add
