"""Integer, bit, comparison and move instructions."""

import operator
from functools import partial
from itertools import product

from ptx_model import clamp, lanewise, width, wrap

CASES = []
INTEGERS = ["s16", "s32", "s64", "u16", "u32", "u64"]
BITS = ["b16", "b32", "b64"]
ORDERS = {"eq": operator.eq, "ne": operator.ne, "lt": operator.lt, "le": operator.le}
ORDERS |= {"gt": operator.gt, "ge": operator.ge}
UNSIGNED_ORDERS = {"lo": operator.lt, "ls": operator.le, "hi": operator.gt, "hs": operator.ge}
LOGIC = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


def case(*arguments):
    CASES.append(lanewise(*arguments))


def uniform(mnemonic, kind, meaning, sources="a, b"):
    case(f"{mnemonic}.{kind} d, {sources}", f"{kind} " * (sources.count(",") + 2), meaning)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def arithmetic(t):
    n = width(t)
    for name, meaning in {"add": operator.add, "sub": operator.sub, "min": min, "max": max}.items():
        uniform(name, t, meaning)
    uniform("mul.lo", t, operator.mul)
    uniform("mul.hi", t, lambda a, b: a * b >> n)
    uniform("mad.lo", t, lambda a, b, c: a * b + c, "a, b, c")
    uniform("mad.hi", t, lambda a, b, c: (a * b >> n) + c, "a, b, c")
    uniform("sad", t, lambda a, b, c: abs(a - b) + c, "a, b, c")
    uniform("div", t, lambda a, b: quotient(a, b) if b else None)
    uniform("rem", t, lambda a, b: a - quotient(a, b) * b if b else None)
    case(f"shr.{t} d, a, b", f"{t} {t} u32", lambda a, b: a >> min(b, n))
    if n < 64:
        w = f"{t[0]}{2 * n}"
        case(f"mul.wide.{t} d, a, b", f"{w} {t} {t}", operator.mul)
        case(f"mad.wide.{t} d, a, b, c", f"{w} {t} {t} {w}", lambda a, b, c: a * b + c)
        for factor in (1, 4, 12, 2 ** (n - 2)):
            case(f"mul.wide.{t} d, a, {factor}", f"{w} {t}", partial(operator.mul, factor))
    if t[0] == "s":
        uniform("neg", t, operator.neg, "a")
        uniform("abs", t, abs, "a")
    for name, holds in (ORDERS | (UNSIGNED_ORDERS if t[0] == "u" else {})).items():
        case(f"setp.{name}.{t} d, a, b", f"pred {t} {t}", holds)
    case(f"set.lt.u32.{t} d, a, b", f"u32 {t} {t}", lambda a, b: -(a < b))
    case(f"set.ge.f32.{t} d, a, b", f"f32 {t} {t}", lambda a, b: float(a >= b))
    case(f"slct.{t}.s32 d, a, b, c", f"{t} {t} {t} s32", lambda a, b, c: a if c >= 0 else b)


def logic(t):
    n = width(t)
    for name, meaning in LOGIC.items():
        uniform(name, t, meaning)
    uniform("not", t, operator.invert, "a")
    uniform("cnot", t, operator.not_, "a")
    uniform("mov", t, lambda a: a, "a")
    case(f"shl.{t} d, a, b", f"{t} {t} u32", lambda a, b: a << min(b, n))
    case(f"shr.{t} d, a, b", f"{t} {t} u32", lambda a, b: a >> min(b, n))
    for count in (0, 2, n // 2, n - 1, n):
        case(f"shl.{t} d, a, {count}", f"{t} {t}", lambda a, count=count: a << count)
    case(f"selp.{t} d, a, b, c", f"{t} {t} {t} pred", lambda a, b, c: a if c else b)
    case(f"setp.ne.{t} d, a, b", f"pred {t} {t}", operator.ne)


def bit(value, place):
    return value >> place & 1


def from_bits(bits):
    return sum(value << place for place, value in enumerate(bits))


def measures(n, *values):
    """Only the machine code for 32 bits keeps the low byte of each, as the manual has it."""
    return values if n == 64 else [value & 255 for value in values]


def extract(t, a, b, c):
    top, (place, length) = width(t) - 1, measures(width(t), b, c)
    sign = bit(a, min(place + length - 1, top)) if t[0] == "s" and length else 0
    inside = [i < length and place + i <= top for i in range(top + 1)]
    return from_bits(bit(a, place + i) if inside[i] else sign for i in range(top + 1))


def insert(n, a, b, c, e):
    place, length = measures(n, c, e)
    return from_bits(bit(a, i - place) if 0 <= i - place < length else bit(b, i) for i in range(n))


def fields(n):
    t = f"b{n}"
    case(f"popc.{t} d, a", f"u32 {t}", int.bit_count)
    case(f"clz.{t} d, a", f"u32 {t}", lambda a: n - a.bit_length())
    uniform("brev", t, lambda a: int(f"{a:0{n}b}"[::-1], 2), "a")
    case(f"bfi.{t} d, a, b, c, e", f"{t} {t} {t} u32 u32", partial(insert, n))
    for t in (f"s{n}", f"u{n}"):
        case(f"bfe.{t} d, a, b, c", f"{t} {t} u32 u32", partial(extract, t))
        case(f"bfind.{t} d, a", f"u32 {t}", lambda a: max(a, ~a).bit_length() - 1)
        shift = lambda a: n - max(a, ~a).bit_length() if a not in (0, -1) else -1  # noqa: E731
        case(f"bfind.shiftamt.{t} d, a", f"u32 {t}", shift)


def carries(t):
    """Each instruction stands between one that sets the flag from e and one that reads it."""
    n, u = width(t), f"u{width(t)}"

    def chained(statement, kinds, total, reads=False, writes=True):
        def meaning(*values):
            result = total(*values[:-1], int(values[-1] > 0 and reads))
            return result, bit(result, n) if writes else values[-1] > 0

        text = f"add.cc.u32 %r2, e, 0xffffffff; {statement}; addc.u32 q, 0, 0"
        case(text, f"{u} u32 {kinds} u32", meaning)

    def part(half, a, b):
        return wrap(u, wrap(t, a) * wrap(t, b) >> (n if half == "hi" else 0))

    for suffix, reads, writes in [(".cc", False, True), ("c", True, False), ("c.cc", True, True)]:
        chained(f"add{suffix}.{t} d, a, b", f"{u} {u}", lambda a, b, k: a + b + k, reads, writes)
        # In machine code the flag is set where there is no borrow.
        difference = lambda a, b, k, reads=reads: 2**n + a - b - (reads and not k)  # noqa: E731
        chained(f"sub{suffix}.{t} d, a, b", f"{u} {u}", difference, reads, writes)
        for half in ("lo", "hi"):
            name = f"mad{'c' if reads else ''}.{half}{'.cc' if writes else ''}.{t}"
            total = lambda a, b, c, k, half=half: part(half, a, b) + c + k  # noqa: E731
            chained(f"{name} d, a, b, c", f"{u} {u} {u}", total, reads, writes)


def parts(sign, bits, word):
    return [wrap(f"{sign}{bits}", word >> at) for at in range(0, 32, bits)]


def pack(bits, values):
    return sum(value % 2**bits << bits * i for i, value in enumerate(values))


def word_forms(t):
    s = t[0]

    def narrow(a, b):
        return wrap(f"{s}24", a) * wrap(f"{s}24", b)

    uniform("mul24.lo", t, narrow)
    uniform("mul24.hi", t, lambda a, b: narrow(a, b) >> 16)
    uniform("mad24.lo", t, lambda a, b, c: narrow(a, b) + c, "a, b, c")
    uniform("mad24.hi", t, lambda a, b, c: (narrow(a, b) >> 16) + c, "a, b, c")
    for mode, amount in {"clamp": lambda b: min(b, 32), "wrap": lambda b: b % 32}.items():
        extend = lambda a, b, n=amount: wrap(f"{s}{n(b)}", a) if n(b) else 0  # noqa: E731
        case(f"szext.{mode}.{t} d, a, b", f"{t} {t} u32", extend)
    for other, (name, bits, start) in product("su", DOTS):

        def dot(a, b, c, other=other, bits=bits, start=start):
            return c + sum(map(operator.mul, parts(s, bits, a), parts(other, 8, b)[start:]))

        case(f"{name}.{t}.{other}32 d, a, b, c", "u32 u32 u32 u32", dot)
    pair = f"{s}16x2"
    for name, meaning in {"add": operator.add, "min": min, "max": max}.items():
        uniform(name, pair, lambda a, b, f=meaning: tuple(map(f, a, b)))


def video(name, meaning, count, s):
    bits = 32 // count

    def each(a, b):
        return list(map(meaning, parts(s, bits, a), parts(s, bits, b)))

    def saturated(a, b, _):
        return pack(bits, [clamp(f"{s}{bits}", value) for value in each(a, b)])

    types = f"{s}32.{s}32.lt" if name == "vset" else f"{s}32.{s}32.{s}32"
    forms = {
        "": lambda a, b, _: pack(bits, each(a, b)),
        ".add": lambda a, b, c: sum(each(a, b)) + c,
    }
    for suffix, form in (forms if name == "vset" else forms | {".sat": saturated}).items():
        case(f"{name}{count}.{types}{suffix} d, a, b, c", "u32 u32 u32 u32", form)


def permute(mode, a, b, c):
    source = parts("u", 8, a) + parts("u", 8, b)
    if mode:
        return pack(
            8, [source[int(digit)] for digit in reversed(PERMUTATIONS[mode].split()[c & 3])]
        )
    selectors = [c >> 4 * i & 15 for i in range(4)]
    return pack(8, [-(source[n - 8] >> 7) if n >= 8 else source[n] for n in selectors])


def nth_set_bit(a, b, c):
    base, offset = b % 32, wrap("s4", c)
    places = range(base, 32) if offset > 0 else range(base, -1, -1) if offset else [base]
    found = [place for place in places if bit(a, place)][max(abs(offset), 1) - 1 :]
    return found[0] if found else -1


DOTS = [("dp4a", 8, 0), ("dp2a.lo", 16, 0), ("dp2a.hi", 16, 2)]
# The source byte of d.b3 to d.b0, for each value of the selector.
PERMUTATIONS = {
    ".f4e": "3210 4321 5432 6543",
    ".b4e": "5670 6701 7012 0123",
    ".rc8": "0000 1111 2222 3333",
    ".ecl": "3210 3211 3222 3333",
    ".ecr": "0000 1110 2210 3210",
    ".rc16": "1010 3232 1010 3232",
}
VIDEO = {"vadd": operator.add, "vsub": operator.sub, "vmin": min, "vmax": max, "vset": operator.lt}
VIDEO["vabsdiff"] = lambda a, b: abs(a - b)
VIDEO["vavrg"] = lambda a, b: (a + b + 1) >> 1 if a + b >= 0 else (a + b) >> 1

for kind in INTEGERS:
    arithmetic(kind)
for kind in BITS:
    logic(kind)
for size in (32, 64):
    fields(size)
    carries(f"u{size}")
    carries(f"s{size}")
word_forms("u32")
word_forms("s32")
for (opcode, function), lanes, sign in product(VIDEO.items(), (2, 4), "su"):
    video(opcode, function, lanes, sign)
for variant in ["", *PERMUTATIONS]:
    case(f"prmt.b32{variant} d, a, b, c", "b32 b32 b32 b32", partial(permute, variant))
for opcode, function in LOGIC.items():
    uniform(opcode, "pred", function)
    case(
        f"setp.lt.{opcode}.s32 d|q, a, b, !c",
        "pred pred s32 s32 pred",
        lambda a, b, c, f=function: (f(a < b, not c), f(a >= b, not c)),
    )
for variant, count_of in {"clamp": lambda n: min(n, 32), "wrap": lambda n: n % 32}.items():
    words = "a, b, c"
    uniform(
        f"shf.l.{variant}", "b32", lambda a, b, c, n=count_of: b << n(c) | a >> 32 - n(c), words
    )
    uniform(
        f"shf.r.{variant}", "b32", lambda a, b, c, n=count_of: b << 32 - n(c) | a >> n(c), words
    )
    uniform(f"bmsk.{variant}", "b32", lambda a, b, n=count_of: 2 ** n(b) - 1 << n(a))

uniform("not", "pred", operator.not_, "a")
uniform("mov", "pred", bool, "a")
uniform("add.sat", "s32", lambda a, b: clamp("s32", a + b))
uniform("sub.sat", "s32", lambda a, b: clamp("s32", a - b))
uniform("mad.hi.sat", "s32", lambda a, b, c: clamp("s32", (a * b >> 32) + c), "a, b, c")
uniform(
    "mad24.hi.sat",
    "s32",
    lambda a, b, c: clamp("s32", (wrap("s24", a) * wrap("s24", b) >> 16) + c),
    "a, b, c",
)
uniform("min.relu", "s32", lambda a, b: max(0, min(a, b)))
uniform("max.relu", "s16x2", lambda a, b: tuple(map(max, a, b, (0, 0))))
case("lop3.b32 d, a, b, c, 0x1a", "b32 " * 4, lambda a, b, c: (a & b | c) ^ a)
case("lop3.b32 d, a, b, c, 0xe8", "b32 " * 4, lambda a, b, c: a & b | a & c | b & c)
case("and.b32 %r2, b, 31; bfe.s32 %r3, c, 0, 4; fns.b32 d, a, %r2, %r3", "b32 " * 4, nth_set_bit)
for text, wanted in {
    "bfe.u64 d, 0xff, 0, a": lambda a: 0xFF & 2 ** min(a, 64) - 1,
    "or.b32 %r2, a, 256; bfe.u64 d, 0xff, 0, %r2": lambda _: 0xFF,
    "or.b32 %r2, a, 256; bfi.b64 d, 0xff, 0, 0, %r2": lambda _: 0xFF,
}.items():
    case(text, "u64 u32", wanted)
case("mov.b32 d, {a, b}", "b32 b16 b16", lambda a, b: a | b << 16)
case("mov.b64 d, {a, b}", "b64 b32 b32", lambda a, b: a | b << 32)
case("mov.b64 d, {a, b, c, e}", "b64" + " b16" * 4, lambda *values: pack(16, values))
case("mov.b32 {d, q}, a", "b16 b16 b32", lambda a: (a, a >> 16))
case("mov.b64 {d, q}, a", "b32 b32 b64", lambda a: (a, a >> 32))
case("mov.b64 {_, d, _, q}, a", "b16 b16 b64", lambda a: (a >> 16, a >> 48))
case("add.s32 d, a, -(3 + 4 * 2) + (1 << 4) + 0x10 + 010 + WARP_SZ", "s32 s32", lambda a: a + 61)
