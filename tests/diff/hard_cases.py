"""Changes that agree on ordinary inputs: bugs, with the family that shows each, and sound ones."""

import struct
from dataclasses import dataclass, field

from support.captures import buffer, kernel, launch, output, schedule

CTYPES = {"f16": "half", "bf16": "__nv_bfloat16", "f32": "float", "f64": "double"}
CTYPES |= {"i8": "signed char", "u8": "unsigned char", "i32": "int", "u32": "unsigned"}
CTYPES |= {"i64": "long long", "bool": "bool"}
HEADERS = {"f16": "#include <cuda_fp16.h>\n", "bf16": "#include <cuda_bf16.h>\n"}
CODES = {"f32": "f", "i32": "i", "i64": "q", "u8": "B"}
THREADS, WIDTH = 64, 96
ROW, X = f"for (int j = 0; j < {WIDTH}; j++)", f"(float)x[i * {WIDTH} + j]"
INF = "__int_as_float(0x7f800000)"


@dataclass
class Change:
    """A kernel of 64 threads that writes y. An input is (dtype, count or recorded values)."""

    base: str
    head: str | tuple[str, str]
    family: str | None = None
    y: tuple = ("f32", THREADS)
    inputs: dict = field(default_factory=lambda: {"x": ("f32", THREADS * WIDTH)})
    scalars: dict = field(default_factory=dict)
    options: tuple = ()

    def records(self, name, on_head):
        body = self.base
        if on_head and isinstance(self.head, tuple):
            assert self.head[0] in body, name
        if on_head:
            body = self.head if isinstance(self.head, str) else body.replace(*self.head)
        params, buffers = [f"{CTYPES[self.y[0]]} *y"], [output("y", *self.y)]
        for id, (dtype, values) in self.inputs.items():
            params.append(f"const {CTYPES[dtype]} *{id}")
            if isinstance(values, int):
                buffers.append(buffer(id, dtype, values, name=id))
            else:
                packed = struct.pack(f"<{len(values)}{CODES[dtype]}", *values).hex()
                buffers.append(buffer(id, dtype, len(values), name=id, contents=packed))
        params += [f"{CTYPES[dtype]} {id}" for id, (dtype, _) in self.scalars.items()]
        args = [each["id"] for each in buffers] + [dict([s]) for s in self.scalars.values()]
        prelude = "".join(dict.fromkeys(HEADERS.get(each["dtype"], "") for each in buffers))
        options = list(self.options) if on_head else []
        return [
            kernel(name, body, ", ".join(params), prelude, options=options),
            schedule(launch(name, *args), name=name, buffers=buffers),
        ]


def sides(changes):
    return [
        [record for name, change in changes.items() for record in change.records(name, on_head)]
        for on_head in (False, True)
    ]


def each(expression, head, family=None, x="f32", y="f32", **more):
    """Elementwise, of v."""
    loop = f"{ROW} {{ auto v = x[j * {THREADS} + i]; y[j * {THREADS} + i] = %s; }}"
    head = loop % head if isinstance(head, str) else head
    count = THREADS * WIDTH
    return Change(loop % expression, head, family, (y, count), {"x": (x, count)}, **more)


def once(expression, head, family):
    """Elementwise, without a loop."""
    inputs = {"x": ("f32", THREADS), "w": ("f32", THREADS)}
    return Change(f"y[i] = {expression};", f"y[i] = {head};", family, inputs=inputs)


def rows(dtype):
    return {"y": (dtype, THREADS), "inputs": {"x": (dtype, THREADS * WIDTH)}}


MEAN = f"float m = 0, v = 0; {ROW} m += {X}; m /= {WIDTH};"
VARIANCE = f"{MEAN} {ROW} v += ({X} - m) * ({X} - m); v /= {WIDTH};"
NORMALISE = f" y[i] = ((float)x[i * {WIDTH}] - m) / sqrtf(v + 1e-5f);"
WELFORD = (
    f"float m = 0, v = 0; {ROW} {{ float d = {X} - m; m += d / (j + 1); v += d * ({X} - m); }}"
    f" v /= {WIDTH};"
)
MAXIMUM = f"float m = -{INF}; {ROW} m = fmaxf(m, {X});"
LOGSUMEXP = f"{MAXIMUM} float s = 0; {ROW} s += expf({X} - m); y[i] = m + logf(s);"
GUARDED = LOGSUMEXP.replace("float s", "m = isinf(m) ? 0 : m; float s")
SOFTMAX = LOGSUMEXP.replace("m + logf(s)", f"expf((float)x[i * {WIDTH} + 1] - m) / s")
SUM = f"float s = 0; {ROW} s += {X}; y[i] = s;"
DOT = f"float s = 0; {ROW} s += {X} * (float)x[j]; y[i] = s;"
BACKWARDS = ROW, f"for (int j = {WIDTH - 1}; j >= 0; j--)"
LOOKUP = {"t": ("i32", [i * 7 % 50 for i in range(THREADS)]), "x": ("f32", 70_000)}
LABELS = {"t": ("i64", [i * 7 % WIDTH for i in range(THREADS)]), "x": ("f32", THREADS * WIDTH)}
SEGMENTS = {"t": ("i32", list(range(0, 5 * THREADS + 1, 5))), "x": ("f32", 5 * THREADS)}
SEGMENT = "float s = 0; for (int j = t[i]; j < t[i + 1]; j++) s += x[j];"
SHUFFLED = {"t": ("i32", [i * 5 % THREADS for i in range(THREADS)]), "x": ("f32", THREADS)}
EDGES = {"e": ("f32", [k / 4 - 2 for k in range(16)]), "x": ("f32", THREADS)}
PACKED = {"q": ("u32", THREADS), "g": ("i32", THREADS), "x": ("f32", 200)}

BUGS = {
    "sigmoid_overflows": each("1 / (1 + expf(-v))", "expf(v) / (1 + expf(v))", "wide"),
    "softplus_lacks_its_threshold": each("v > 20 ? v : log1pf(expf(v))", "log1pf(expf(v))", "wide"),
    "log1p_expanded": each("log1pf(v * v) + v * v", "logf(1 + v * v) + v * v", "wide"),
    "hypot_overflows": once("hypotf(x[i], w[i])", "sqrtf(x[i] * x[i] + w[i] * w[i])", "wide"),
    "int8_wraps": each("fminf(fmaxf(v * 9, -127), 127)", "(int)(v * 9)", "wide", y="i8"),
    "logsumexp_unshifted": Change(LOGSUMEXP, (MAXIMUM, "float m = 0;"), "wide"),
    "epsilon_outside_the_root": Change(
        VARIANCE + NORMALISE, ("sqrtf(v + 1e-5f)", "(sqrtf(v) + 1e-5f)"), "wide"
    ),
    "variance_in_one_pass": Change(
        VARIANCE + " y[i] = v;",
        f"{MEAN} {ROW} v += {X} * {X}; y[i] = v / {WIDTH} - m * m;",
        "offset",
    ),
    "maximum_starts_at_minus_10000": Change(MAXIMUM + " y[i] = m;", (INF, "1e4f"), "offset"),
    "maximum_starts_at_zero": Change(MAXIMUM + " y[i] = m;", (INF, "0"), "one-sign"),
    "minimum_starts_at_zero": Change(
        f"float m = {INF}; {ROW} m = fminf(m, {X}); y[i] = m;", (INF, "0"), "one-sign"
    ),
    "zero_scale_unguarded": Change(
        f"float m = 0; {ROW} m = fmaxf(m, fabsf({X})); y[i] = m > 0 ? x[i * {WIDTH}] / m : 0;",
        ("m > 0 ?", "true ?"),
        "zeros",
    ),
    "gradient_at_zero": each("v > 0", "v >= 0", "zeros"),
    "halves_round_away": each("rintf(v)", "roundf(v)", "ties"),
    "last_of_equal_maxima": Change(
        f"int b = 0; x += i * {WIDTH}; {ROW} if (x[j] > x[b]) b = j; y[i] = b;",
        ("> x[b]", ">= x[b]"),
        "zeros",
        ("i32", THREADS),
    ),
    "nan_dropped_by_maximum": Change(
        f"float m = -{INF}; {ROW} m = isnan({X}) || {X} > m ? {X} : m; y[i] = m;",
        MAXIMUM + " y[i] = m;",
        "non-finite",
    ),
    "masked_row_unguarded": Change(GUARDED, LOGSUMEXP, "non-finite"),
    "mask_multiplied_in": each("j % 2 ? v : 0", "(j % 2) * v", "non-finite"),
    "denormals_flushed": each("logf(fabsf(v))", ("", ""), "denormals", options=["--ftz=true"]),
    "threshold_moved": each("v < 1000 ? v : 0", "v <= 1000 ? v : 0", "constants"),
    "limit_argument_inclusive": each(
        "v > c ? 0 : v", "v >= c ? 0 : v", "constants", scalars={"c": ("f32", 0.7)}
    ),
    "one_value_special": each("v == 4242 ? 0 : v", "v", "constants", "i32", "i32"),
    "midpoint_overflows": each(
        "((long long)v + v + 2) / 2", "(v + v + 2) / 2", "integers", "i32", "i32"
    ),
    "byte_read_as_signed": each("v", "(signed char)v", "integers", "u8"),
    "long_truncated": each("v % 1000", "(int)v % 1000", "integers", "i64", "i64"),
    "nibble_lost_beside_an_index": Change(
        "y[i] = (q[i] >> 28) * x[g[i]] + 1;", ("28", "29"), "integers", inputs=PACKED
    ),
    "index_narrowed": Change(
        "y[i] = x[t[i]];", ("t[i]", "(unsigned short)t[i]"), "indexes", inputs=LOOKUP
    ),
    "last_label_clamped": Change(
        f"y[i] = x[i * {WIDTH} + t[i]];",
        ("t[i]", f"min((int)t[i], {WIDTH - 2})"),
        "indexes",
        inputs=LABELS | {"t": ("i64", [i % 9 for i in range(THREADS)])},
    ),
    "ignored_label_read": Change(
        f"y[i] = t[i] == -100 ? 0 : x[i * {WIDTH} + t[i]];",
        ("t[i] == -100", "false"),
        "constants",
        inputs=LABELS,
    ),
    "empty_segment_unguarded": Change(
        SEGMENT + " y[i] = s / max(t[i + 1] - t[i], 1);", (", 1)", ", 0)"), "zeros", inputs=SEGMENTS
    ),
    "scatter_lacks_its_atomic": Change(
        "atomicAdd(y + t[i], x[i]);", "y[t[i]] += x[i];", "zeros", inputs=SHUFFLED
    ),
}

SOUND = {
    "sum_backwards": Change(SUM, BACKWARDS),
    "sum_in_doubles": Change(SUM, ("float s", "double s")),
    "sum_by_atomics": Change(SUM, f"y[i] = 0; {ROW} atomicAdd(y + i, {X});"),
    "dot_backwards": Change(DOT, BACKWARDS),
    "welford": Change(VARIANCE + NORMALISE, WELFORD + NORMALISE),
    "reciprocal_root": Change(VARIANCE + NORMALISE, ("/ sqrtf", "* rsqrtf")),
    "mean_by_reciprocal": Change(VARIANCE + NORMALISE, (f"/= {WIDTH}", f"*= 1.f / {WIDTH}")),
    "softmax_in_base_two": Change(
        SOFTMAX, ("expf(", "[](float v) { return exp2f(v * 1.442695f); }(")
    ),
    "softmax_backwards": Change(SOFTMAX, BACKWARDS),
    "fast_exponential": each("v / (1 + expf(-v))", "__fdividef(v, 1 + __expf(-v))"),
    "polynomial_by_horner": each("3 * v * v * v + 2 * v * v + v", "v * (1 + v * (2 + 3 * v))"),
    "product_regrouped": once(
        "x[i] / (1 + expf(-x[i])) * w[i]", "x[i] * w[i] * __frcp_rn(1 + expf(-x[i]))", None
    ),
    "long_product_backwards": Change(f"float s = 1; {ROW} s *= {X}; y[i] = s;", BACKWARDS),
    "quantised_by_reciprocal": each("rintf(v / .37f)", "rintf(v * (1 / .37f))", y="i32"),
    "overflow_mended": Change(LOGSUMEXP.replace(MAXIMUM, "float m = 0;"), GUARDED),
    "variance_mended": Change(
        f"{MEAN} {ROW} v += {X} * {X}; y[i] = v / {WIDTH} - m * m;", VARIANCE + " y[i] = v;"
    ),
    "log1p_brought_in": each("logf(1 + fabsf(v))", "log1pf(fabsf(v))"),
    "expm1_brought_in": each("expf(v) - 1", "expm1f(v)"),
    "division_by_magic_number": each(
        "v / d", "__umulhi(v, 0xcccccccd) >> 3", x="u32", y="u32", scalars={"d": ("u32", 10)}
    ),
    "lookup_in_a_long": Change(
        "y[i] = x[t[i]];", "y[i] = __ldg(x + (long long)t[i]);", inputs=LOOKUP
    ),
    "label_in_an_int": Change(
        f"y[i] = x[i * {WIDTH} + t[i]];", ("t[i]", "(int)t[i]"), inputs=LABELS
    ),
    "segment_by_its_length": Change(
        SEGMENT + " y[i] = s;",
        "float s = 0; for (unsigned n = t[i + 1] - t[i]; n--;) s += x[t[i] + n]; y[i] = s;",
        inputs=SEGMENTS,
    ),
    "sorted_edges_bisected": Change(
        "int n = 0; for (int k = 0; k < 15; k++) n += e[k] < x[i]; y[i] = n;",
        "int n = 0; for (int d = 8; d; d /= 2) n += e[n + d - 1] < x[i] ? d : 0; y[i] = n;",
        y=("i32", THREADS),
        inputs=EDGES,
    ),
    "flags_multiplied": Change(
        "y[i] = t[i] ? 3 : 0;",
        "y[i] = t[i] * 3;",
        inputs={"t": ("u8", [i % 3 % 2 for i in range(THREADS)])},
    ),
}

# Their headers make these several times slower to compile.
HALF_BUGS = {
    "f16_softmax_unshifted": Change(SOFTMAX, (MAXIMUM, "float m = 0;"), "wide", **rows("f16")),
    "f16_squared_in_halves": Change(
        f"float s = 0; {ROW} s += {X} * {X}; y[i] = sqrtf(s);",
        (f"{X} * {X}", f"(float)(x[i * {WIDTH} + j] * x[i * {WIDTH} + j])"),
        "wide",
        **rows("f16"),
    ),
    "bf16_clamp_dropped": each(
        "__hmin(v, __nv_bfloat16(448.f))", "v", "non-finite", "bf16", "bf16"
    ),
    "f16_threshold_moved": each(
        "v < half(777.f) ? v : -v", ("v <", "v <="), "constants", "f16", "f16"
    ),
}
HALF_SOUND = {
    f"{dtype}_{name}": Change(base, head, **rows(dtype))
    for dtype in ("f16", "bf16")
    for name, (base, head) in {
        "dot_backwards": (DOT, BACKWARDS),
        "welford": (VARIANCE + NORMALISE, WELFORD + NORMALISE),
        "softmax_backwards": (SOFTMAX, BACKWARDS),
        "accumulator_widened": (SUM.replace("float s = 0", f"{CTYPES[dtype]} s = 0.f"), SUM),
    }.items()
}
