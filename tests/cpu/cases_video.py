"""Scalar video instructions, operands that name their parts, and vector registers."""

import operator
from itertools import product

import numpy as np
from cases_integer import VIDEO, pack, parts
from ptx_model import clamp, lanewise, whole_kernel, wrap

CASES = []
PARTS = {"": (32, 0), ".b0": (8, 0), ".b2": (8, 16), ".b3": (8, 24), ".h1": (16, 16)}
SECONDARY = {"": lambda value, _: value, ".add": operator.add, ".min": min, ".max": max}
PRIMARY = {name: meaning for name, meaning in VIDEO.items() if name != "vavrg"}
SHIFTS = {
    "vshl.clamp": lambda a, b: a << min(b, 32),
    "vshl.wrap": lambda a, b: a << b % 32,
    "vshr.clamp": lambda a, b: a >> min(b, 32),
    "vshr.wrap": lambda a, b: a >> b % 32,
}


def part(sign, selector, word):
    bits, at = PARTS[selector]
    return wrap(f"{sign}{bits}", word >> at)


def is_plain(*values):
    """Outside this range the assembler's emulation departs from the manual."""
    return all(0 <= value < 2**31 for value in values)


def scalar(name, signs, sat="", second="", selectors=("", "", "")):
    opcode, dot, mode = name.partition(".")
    types = ".".join(f"{sign}32" for sign in signs[opcode == "vset" :])
    mode = ".lt" if opcode == "vset" else dot + mode
    d, a, b = selectors
    bits, at = PARTS[d]

    def meaning(x, y, c=0):
        value = (PRIMARY | SHIFTS)[name](part(signs[1], a, x), part(signs[2], b, y))
        if (second in (".min", ".max") or (sat and d)) and not is_plain(value, c):
            return None
        if sat and abs(value) >= 2**33:
            return None
        value = clamp(f"{signs[0]}{bits}", value) if sat else value
        return SECONDARY[second](value, c) % 2**bits << at | c & ~(2**bits - 1 << at)

    operands = f"d{d}, a{a}, b{b}" + (", c" if second or d else "")
    kinds = "u32 " * (operands.count(",") + 1)
    CASES.append(lanewise(f"{opcode}.{types}{sat}{mode}{second} {operands}", kinds, meaning))


def multiply_add(signs, modifiers, minus=("", "", "")):
    signed = "s" in signs or minus[0] != minus[1] or minus[2]

    def meaning(a, b, c):
        if not signed and not is_plain(c):
            return None
        values = part(signs[0], ".h1", a), part(signs[1], ".b2", b), wrap("s32", c)
        a, b, c = (-value if m else value for m, value in zip(minus, values, strict=True))
        total = a * b + c + (".po" in modifiers) >> int(modifiers.partition("shr")[2] or 0)
        return clamp("s32" if signed else "u32", total) if ".sat" in modifiers else total

    types = f"{'s' if signed else 'u'}32.{signs[0]}32.{signs[1]}32"
    text = f"vmad.{types}{modifiers} d, {minus[0]}a.h1, {minus[1]}b.b2, {minus[2]}c"
    CASES.append(lanewise(text, "u32 u32 u32 u32", meaning))


for name in [*PRIMARY, *SHIFTS]:
    last = "u" if name in SHIFTS else "s"
    sat = "" if name == "vset" else ".sat"
    scalar(name, "uuu")
    scalar(name, "ss" + last, sat)
    scalar(name, "usu", second=".add", selectors=("", ".b3", ".h1"))
    scalar(name, "uuu", sat, selectors=(".b2", ".h1", ".b0"))
for second in (".min", ".max"):
    scalar("vabsdiff", "sss", second=second, selectors=("", ".h1", ""))
scalar("vsub", "uuu", ".sat")
scalar("vadd", "sss", selectors=(".h1", "", ""))
for plus_one, shift in product(["", ".po"], ["", ".shr7", ".shr15"]):
    multiply_add("uu", plus_one + shift)
multiply_add("ss", ".sat")
multiply_add("su", ".sat.shr7", ("-", "", ""))
multiply_add("uu", "", ("", "", "-"))
multiply_add("ss", "", ("-", "-", ""))


def chosen_bytes(a, b, c):
    both, kept = parts("u", 8, a) + parts("u", 8, b), parts("u", 8, c)
    return pack(8, [kept[0], both[1] - both[4], kept[2], both[7] - both[0]])


def chosen_halves(a, b, c):
    return c + max(parts("s", 16, b)[1], parts("s", 16, a)[0])


CASES += [
    lanewise("vsub4.u32.u32.u32 d.b31, a.b7210, b.b0444, c", "u32 " * 4, chosen_bytes),
    lanewise("vmax2.s32.s32.s32.add d.h0, a.h13, b.h20, c", "u32 " * 4, chosen_halves),
    lanewise(
        ".reg .v2 .b32 v, w; mov.v2.b32 v, {a, b}; mov.v2.b32 w, {v.y, v.x}; sub.u32 d, w.r, w.g",
        "u32 u32 u32",
        lambda a, b: b - a,
    ),
    lanewise(
        ".reg .v2 .b64 v; mov.v2.b64 v, {a, b}; mov.v2.b64 v, {v.y, v.x}; mov.v2.b64 {d, q}, v",
        "u64 u64 u64 u64",
        lambda a, b: (b, a),
    ),
]


@whole_kernel(
    CASES,
    """.reg .v4 .u32 %v<2>; .reg .v2 .u32 pair, sums;
    ld.global.v4.u32 %v0, [x_16]; mov.v4.u32 %v1, %v0; mov.v2.u32 pair, {%v1.z, %v0.w};
    call (sums), both, (pair, 7); mov.u32 %v1.x, sums.x; mov.u32 %v1.a, sums.y;
    st.global.v4.u32 [x_16], %v1;""",
    "x",
    """.func (.reg .v2 .u32 out) both(.reg .v2 .u32 given, .reg .u32 n)
    { add.u32 out.x, given.x, given.y; add.u32 out.y, given.y, n; ret; }""",
)
def vector_registers_are_loaded_stored_and_passed(device, ptx):
    x = np.arange(128, dtype=np.uint32).reshape(32, 4)
    wanted = np.stack([x[:, 2] + x[:, 3], x[:, 1], x[:, 2], x[:, 3] + 7], axis=1)
    device.run(ptx, x)
    np.testing.assert_array_equal(x, wanted)
