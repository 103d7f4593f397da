"""Edits of whole operators, model-labelled: bugs, and optimisations that keep the meaning."""

from math import cos, sin

from edits import Edit, Run, Zero


def f32(**counts):
    return {name: ("f32", count) for name, count in counts.items()}


def f16(**counts):
    return {name: ("f16", count) for name, count in counts.items()}


def bf16(**counts):
    return {name: ("bf16", count) for name, count in counts.items()}


def elementwise(body):
    return Run(body, 8, 128)


def warp_a_row(body):
    return Run(body, 16, 32)


def integers(body, head, dtype="i32", **more):
    return Edit(elementwise(body), head, o=(dtype, N), x=(dtype, N), **more)


def floats(body, head, kind=f32, **more):
    return Edit(elementwise(body), head, **kind(o=N, x=N, w=N), **more)


N = 1024
RMS = warp_a_row("""x += b * 256; o += b * 256; float s = 0;
  for (int j = t; j < 256; j += 32) s += (float)x[j] * (float)x[j];
  WARP(s, s + u) float r = rsqrtf(s / 256 + 1e-6f);
  for (int j = t; j < 256; j += 32) o[j] = (float)x[j] * r * (float)w[j];""")
RMS_DATA = {"o": 4096, "x": 4096, "w": 256}
NORM = warp_a_row("""x += b * 1000; o += b * 1000; float m = 0, v = 0;
  for (int j = t; j < 1000; j += 32) m += x[j];
  WARP(m, m + u) m /= 1000;
  for (int j = t; j < 1000; j += 32) v += (x[j] - m) * (x[j] - m);
  WARP(v, v + u) v /= 1000;
  for (int j = t; j < 1000; j += 32) o[j] = (x[j] - m) * rsqrtf(v + 1e-5f);""")
SCORE = "float z = 0; FOR(c, 16) z += (float)q[i * 16 + c] * (float)k[j * 16 + c]; z *= .25f;"
ATTENTION = f"""float m = -INF, l = 0, a[16] = {{}};
  FOR(j, 48) {{ {SCORE} m = fmaxf(m, z); }}
  FOR(j, 48) {{ {SCORE} float p = expf(z - m); l += p;
    FOR(c, 16) a[c] += p * (float)v[j * 16 + c]; }}
  FOR(c, 16) o[i * 16 + c] = a[c] / l;"""
FLASH = f"""float m = -INF, l = 0, a[16] = {{}};
  FOR(j, 48) {{ {SCORE} float n = fmaxf(m, z), r = expf(m - n), p = expf(z - n); m = n;
    l = l * r + p; FOR(c, 16) a[c] = a[c] * r + p * (float)v[j * 16 + c]; }}
  FOR(c, 16) o[i * 16 + c] = a[c] / l;"""
QKV = {"o": 1024, "q": 1024, "k": 768, "v": 768}
MASKED = """float m = -INF, s = 0; x += i * 40; o += i * 40;
  FOR(j, 40) m = fmaxf(m, j < len[i] ? x[j] : -INF);
  FOR(j, 40) s += j < len[i] ? expf(x[j] - m) : 0;
  FOR(j, 40) o[j] = j < len[i] ? expf(x[j] - m) / s : 0;"""
LENGTHS = {"len": ("i32", [1 + i * 7 % 40 for i in range(64)])} | f32(o=2560, x=2560)
MERGE = elementwise("""float m = fmaxf(la[i], lb[i]), p = expf(la[i] - m), r = expf(lb[i] - m);
  o[i] = (p * va[i] + r * vb[i]) / (p + r);""")
ROPE = elementwise("""int p = i / 16, c = i % 16; float a = pos[p] * powf(1e4f, -c / 16.f);
  float l = o[p * 32 + c], r = o[p * 32 + c + 16];
  o[p * 32 + c] = l * cosf(a) - r * sinf(a); o[p * 32 + c + 16] = r * cosf(a) + l * sinf(a);""")
POSITIONS = {"pos": ("i32", list(range(64)))}
ADAM = elementwise("""float m = om[i] = .9f * om[i] + .1f * g[i];
  float v = ov[i] = .999f * ov[i] + .001f * g[i] * g[i];
  float step = m / (1 - powf(.9f, n)) / (sqrtf(v / (1 - powf(.999f, n))) + 1e-8f);
  o[i] -= lr * (step + .01f * o[i]);""")
STATE = f32(o=N, om=N, g=N) | {"ov": ("f32", [0.1 + sin(i) ** 2 for i in range(N)])}
STATE |= {"lr": {"f32": 1e-3}, "n": {"i32": 10}}
QUANTISE = warp_a_row("""x += b * 128; float m = 0;
  for (int j = t; j < 128; j += 32) m = fmaxf(m, fabsf(x[j]));
  WARP(m, fmaxf(m, u)) float s = fmaxf(m, 1e-10f) / 127; if (!t) os[b] = s;
  for (int j = t; j < 128; j += 32) o[b * 128 + j] = __float2int_rn(x[j] / s);""")
QUANTISED = {"o": ("i8", 2048)} | f32(os=16, x=2048)
SCAN = Run(
    """__shared__ float s[128]; s[t] = x[i]; __syncthreads();
  for (int d = 1; d < 128; d *= 2) { float v = t >= d ? s[t - d] : 0; __syncthreads();
    s[t] += v; __syncthreads(); }
  o[i] = s[t]; if (t == 127) tmp[b] = s[t];""",
    8,
    128,
)
CARRY = elementwise("float c = 0; FOR(j, b) c += tmp[j]; o[i] += c;")
SERIAL_SCAN = Run("float s = 0; FOR(j, 1024) o[j] = s += x[j];", 1, 1)
LOSS = """x += i * 100; float m = -INF, s = 0; FOR(j, 100) m = fmaxf(m, x[j]);
  FOR(j, 100) s += expf(x[j] - m);
  o[i] = logf(s) + m - x[label[i]];"""
LOGITS = f32(o=64, x=6400) | {"label": ("i64", [i * 13 % 100 for i in range(64)])}
HISTOGRAM = elementwise("atomicAdd(o + min(max((int)floorf(x[i] * 8) + 16, 0), 31), 1);")
BINS = {"o": ("i32", 32), "x": ("f32", N)}
GEMV = """float s = 0; FOR(j, 512) s += (float)a[i * 512 + j] * (float)x[j]; o[i] = s;"""
MATRIX = {"o": 64, "a": 64 * 512, "x": 512}
INT8_DOT = "int s = 0; FOR(j, 64) s += a[i * 64 + j] * x[j]; o[i] = s;"
BYTES = {"o": ("i32", 64), "a": ("i8", 4096), "x": ("i8", 64)}
TOP2 = """float p = -INF, r = -INF; FOR(j, 32) { float v = x[i * 32 + j];
    if (v > p) { r = p; p = v; } else if (v > r) r = v; }
  o[2 * i] = p; o[2 * i + 1] = r;"""
SQUARES = [Zero("tmp"), elementwise("atomicAdd(tmp, o[i] * o[i]);")]
CLIP = elementwise("o[i] *= fminf(1.f, 1 / (sqrtf(*tmp) + 1e-6f));")
EMBEDDING_GRADIENT = [Zero("o"), Run("atomicAdd(o + id[b] * 32 + t, g[i]);", 32, 32)]
TOKENS = f32(o=50 * 32, g=N) | {"id": ("i32", [i * 11 % 20 for i in range(32)])}
WEIGHTS = [sin(i * i) for i in range(64 * 48)]
TABLE = [cos(i) for i in range(N)]
PRODUCT = Run(
    """float s = 0; FOR(j, 256) s += (float)a[i / 32 * 256 + j] * (float)w[j * 32 + i % 32];
  o[i] = s;""",
    8,
    128,
)
OPERANDS = {"o": N, "a": 8192, "w": 8192}
FRAGMENTS = """using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> p;
  fragment<matrix_b, 16, 16, 16, half, row_major> r;
  fragment<accumulator, 16, 16, 16, float> c; fill_fragment(c, 0); __shared__ float s[256];
  FOR(j, 16) { load_matrix_sync(p, a + b / 2 * 4096 + j * 16, 256);
    load_matrix_sync(r, w + j * 512 + b % 2 * 16, 32); mma_sync(c, p, r, c); }
  store_matrix_sync(s, c, 16, mem_row_major); __syncwarp();
  for (int j = t; j < 256; j += 32) o[(b / 2 * 16 + j / 16) * 32 + b % 2 * 16 + j % 16] = s[j];"""
TENSOR_CORES = Run(FRAGMENTS, 4)
SOFTMAX = warp_a_row("""x += b * 200; o += b * 200; float m = -INF, s = 0;
  for (int j = t; j < 200; j += 32) m = fmaxf(m, x[j]);
  WARP(m, fmaxf(m, u))
  for (int j = t; j < 200; j += 32) s += expf((float)x[j] - m);
  WARP(s, s + u)
  for (int j = t; j < 200; j += 32) o[j] = expf((float)x[j] - m) / s;""")
SCORES = {"o": 3200, "x": 3200}
SHORT_NORM = """x += i * 64; o += i * 64; float m = 0, v = 0; FOR(j, 64) m += (float)x[j] / 64;
  FOR(j, 64) v += ((float)x[j] - m) * ((float)x[j] - m);
  FOR(j, 64) o[j] = ((float)x[j] - m) * rsqrtf(v / 64 + 1e-5f);"""
PARTS = Run("float s = 0; FOR(j, 64) s += x[i * 64 + j]; tmp[i] = s;")
TOTAL = Run("float s = 0; FOR(j, 64) s += tmp[j]; *o = s;", 1, 1)
STRIDED = Run("float s = 0; FOR(j, 64) s += x[j * 64 + i]; tmp[i] = s;")
ROW_MAXIMA = "float m = -INF; FOR(j, 32) m = fmaxf(m, x[%s]); tmp[i] = m;"
WHERE_LARGEST = Run("float m = -INF; FOR(j, 64) m = fmaxf(m, tmp[j]); *o = m;", 1, 1)
ARGMAX = "int k = 0; FOR(j, 128) if (x[i * 128 + j] > x[i * 128 + k]) k = j; o[i] = k;"
WARP_ARGMAX = """int k = t; x += b * 128; for (int j = t; j < 128; j += 32) if (x[j] > x[k]) k = j;
  WARP(k, x[u] > x[k] || (x[u] == x[k] && u < k) ? u : k) if (!t) o[b] = k;"""
CHOICES = {"o": ("i32", 64), "x": ("f32", 8192)}
GELU = "float v = x[i]; o[i] = .5f * v * (1 + tanhf(.7978846f * (v + .044715f * v * v * v)));"
RECURRENCE = (
    "float h = 0; FOR(j, 64) o[j * 64 + i] = h = h * expf(-fabsf(a[j * 64 + i])) + x[j * 64 + i];"
)
NIBBLES = """float s = 0;
  FOR(j, 64) s += ((int)(q[i * 8 + j / 8] >> j % 8 * 4 & 15) - 8) * w[i] * x[j];
  o[i] = s;"""
PACKED = {"q": ("u32", 512)} | f32(o=64, w=64, x=64)
COUNT = [Zero("o"), elementwise("atomicAdd(o + x[i], 1);")]
COMPACT = Run("int n = 0; FOR(j, 256) if (x[j] > 0) o[n++] = j; *on = n;", 1, 1)
KEPT = {"o": ("i32", 256), "on": ("i32", 1), "x": ("f32", 256)}
SPARSE = "float s = 0; for (int j = row[i]; j < row[i + 1]; j++) s += v[j] * x[col[j]]; o[i] = s;"
CSR = {
    "row": ("i32", [i * 9 // 2 for i in range(65)]),
    "col": ("i32", [i * 31 % 100 for i in range(288)]),
}
CSR |= f32(o=64, v=288, x=100)
POOL = """float m = -INF; FOR(j, 3) { int k = 2 * i + j; if (k < 128) m = fmaxf(m, x[k]); }
  o[i] = m;"""
COSINE = """float p = 0, r = 0, s = 0;
  FOR(j, 64) { float u = x[i * 64 + j], v = w[i * 64 + j]; p += u * u; r += v * v; s += u * v; }
  o[i] = s / (fmaxf(sqrtf(p), 1e-8f) * fmaxf(sqrtf(r), 1e-8f));"""
DISTANCE = (
    "float s = 0; FOR(j, 32) { float d = x[i * 32 + j] - w[j]; s += d * d; } o[i] = sqrtf(s);"
)
W = [sin(i * i) for i in range(64 * 48)]
BY_ROWS = "float s = 0; FOR(j, 48) s += w[i * 48 + j] * x[j]; o[i] = fminf(s, 50);"
RELAID = {"w": ("f32", W), "x": ("f32", [cos(i) for i in range(48)]), "o": ("f32", 64)}
TRANSPOSED = {"w": ("f32", [W[i % 64 * 48 + i // 64] for i in range(64 * 48)])}
FAST = ("--use_fast_math",)


def fast(run):
    return Run(run.body, run.grid, run.block, FAST)


LONG = FRAGMENTS.replace("FOR(j, 16)", "FOR(j, 128)").replace(
    "* 4096 + j * 16, 256", "* 32768 + j * 16, 2048"
)
HALF_SUMS = LONG.replace("16, float>", "16, half>").replace("float s", "half s")
LONG_OPERANDS = f16(o=N, a=65536, w=65536)
EIGHT = """uint4 p = ((const uint4 *)x)[i]; half *h = (half *)&p;
  FOR(j, 8) { float v = h[j]; h[j] = %s; }
  ((uint4 *)o)[i] = p;"""
WORDS = {"o": ("u32", 256), "x": ("u32", 256)}
FOUR = """uint4 p = ((const uint4 *)x)[i]; float *h = (float *)&p;
  FOR(j, 4) { float v = h[j]; h[j] = %s; }
  ((uint4 *)o)[i] = p;"""
SORT = Run(
    """__shared__ float s[64]; s[t] = x[i]; __syncthreads(); int r = 0;
  FOR(j, 64) r += s[j] < s[t] || (s[j] == s[t] && j < t);
  o[b * 64 + r] = t;""",
    4,
    64,
)
BILINEAR = """float p = fminf(fmaxf(u[i] * 8 + 16, 0), 31); int k = p; float f = p - k;
  o[i] = x[k] * (1 - f) + x[min(k + 1, 31)] * f;"""
BATCH_NORM = """float m = 0, v = 0; FOR(j, 64) m += x[j * 64 + i] / 64;
  FOR(j, 64) v += (x[j * 64 + i] - m) * (x[j * 64 + i] - m);
  om[i] = .9f * om[i] + .1f * m; ov[i] = .9f * ov[i] + .1f * v / 63;"""
HASH = "unsigned long long h = x[i]; h *= 0x9e3779b97f4a7c15; o[i] = (h ^ h >> 32) % 1000;"
CONVOLUTION = elementwise("""float s = 0; int r = i / 32, c = i % 32;
  FOR(j, 9) { int y = r + j / 3 - 1, z = c + j % 3 - 1;
    if (y >= 0 && y < 32 && z >= 0 && z < 32) s += (float)x[y * 32 + z] * (float)w[j]; }
  o[i] = s;""")
SOFTMAX_GRADIENT = """float s = 0; FOR(j, 64) s += (float)p[i * 64 + j] * (float)g[i * 64 + j];
  FOR(j, 64) o[i * 64 + j] = (float)p[i * 64 + j] * ((float)g[i * 64 + j] - s);"""
LION = elementwise("""float c = .9f * om[i] + .1f * g[i];
  o[i] -= 1e-4f * ((c > 0) - (c < 0)); om[i] = .99f * om[i] + .01f * g[i];""")
SAMPLE = """float s = 0, c = 0; FOR(j, 32) s += fabsf(x[i * 32 + j]);
  int k = 0; for (; k < 31; k++) { c += fabsf(x[i * 32 + k]); if (c > s * .5f) break; }
  o[i] = k;"""
PAGED = """float s = 0; FOR(j, len[i]) s += kv[table[i * 4 + j / 8] * 8 + j % 8]; o[i] = s;"""
PAGES = {
    "len": ("i32", [1 + i * 5 % 20 for i in range(64)]),
    "table": ("i32", [i * 7 % 100 for i in range(256)]),
} | f32(o=64, kv=800000)

BUGS = {
    "rms_epsilon_of_another_model": Edit(RMS, ("1e-6f", "1e-5f"), **bf16(**RMS_DATA)),
    "rms_sum_kept_in_half": Edit(
        RMS, ("s += (float)x[j] * (float)x[j]", "s = (half)s + x[j] * x[j]"), **f16(**RMS_DATA)
    ),
    "norm_with_bessels_correction": Edit(NORM, ("v /= 1000", "v /= 999"), **f32(o=16000, x=16000)),
    "norm_counts_its_padding": Edit(
        NORM,
        (
            "j < 1000; j += 32) v += (x[j] - m) * (x[j] - m);",
            "j < 1024; j += 32) { float d = (j < 1000 ? x[j] : 0) - m; v += d * d; }",
        ),
        **f32(o=16000, x=16000),
    ),
    "flash_sum_not_rescaled": Edit(FLASH, ("l * r + p", "l + p"), **f16(**QKV)),
    "flash_maximum_starts_at_zero": Edit(FLASH, ("m = -INF", "m = 0"), **f32(**QKV)),
    "attention_skips_the_last_key": Edit(FLASH, ("FOR(j, 48)", "FOR(j, 47)"), **bf16(**QKV)),
    "maximum_sees_masked_scores": Edit(MASKED, ("j < len[i] ? x[j] : -INF", "x[j]"), **LENGTHS),
    "splits_merged_without_their_maximum": Edit(
        MERGE, ("fmaxf(la[i], lb[i])", "la[i]"), **f32(o=N, la=N, lb=N, va=N, vb=N)
    ),
    "rope_reads_what_it_wrote": Edit(
        ROPE, ("+ l * sinf", "+ (float)o[p * 32 + c] * sinf"), **f16(o=2048), **POSITIONS
    ),
    "rope_position_in_bf16": Edit(
        ROPE, ("pos[p] *", "(float)(__nv_bfloat16)pos[p] *"), **bf16(o=2048), **POSITIONS
    ),
    "adam_decay_dropped": Edit(ADAM, (" + .01f * o[i]", ""), **STATE),
    "adam_epsilon_under_the_root": Edit(ADAM, (")) + 1e-8f)", ") + 1e-8f))"), **STATE),
    "adam_step_off_by_one": Edit(ADAM, (", n)", ", n + 1)"), **STATE),
    "moving_average_in_bf16_stalls": Edit(
        elementwise("o[i] = .999f * o[i] + .001f * (float)x[i];"),
        ("= .999f * o[i]", "= (float)(__nv_bfloat16).999f * o[i]"),
        **f32(o=N),
        **bf16(x=N),
    ),
    "clipping_also_scales_up": Edit(
        [*SQUARES, CLIP], ("fminf(1.f, 1 /", "(1 /"), **f32(o=N, tmp=1)
    ),
    "clipping_before_the_norm": Edit(
        [*SQUARES, CLIP], [SQUARES[0], CLIP, SQUARES[1]], **f32(o=N, tmp=1)
    ),
    "quantiser_truncates": Edit(QUANTISE, ("2int_rn", "2int_rz"), **QUANTISED),
    "quantiser_scale_unguarded": Edit(QUANTISE, ("fmaxf(m, 1e-10f)", "m"), **QUANTISED),
    "quantiser_misses_half_the_warp": Edit(
        QUANTISE,
        ("WARP(m, fmaxf(m, u))", "FOR(d, 4) m = fmaxf(m, __shfl_xor_sync(~0u, m, 1 << d));"),
        **QUANTISED,
    ),
    "bf16_rounding_loses_nan": Edit(
        elementwise("""unsigned u = __float_as_uint(x[i]);
  o[i] = isnan(x[i]) ? 0x7fc0 : (u + 0x7fff + (u >> 16 & 1)) >> 16;"""),
        ("isnan(x[i]) ? 0x7fc0 : ", ""),
        o=("u16", N),
        x=("f32", N),
    ),
    "saturation_dropped_before_half": Edit(
        elementwise("o[i] = fminf(fmaxf(x[i] * w[i], -65504), 65504);"),
        ("fminf(fmaxf(x[i] * w[i], -65504), 65504)", "x[i] * w[i]"),
        **f16(o=N),
        **f32(x=N, w=N),
    ),
    "int8_dot_in_a_short": Edit(INT8_DOT, ("int s", "short s"), **BYTES),
    "scan_carry_includes_its_own_block": Edit(
        [SCAN, CARRY], ("FOR(j, b)", "FOR(j, b + (b == 7))"), **f32(o=N, x=N, tmp=8)
    ),
    "exclusive_scan_by_subtraction": Edit(
        "float s = 0; FOR(j, 32) { o[i * 32 + j] = s; s += x[i * 32 + j]; }",
        "float s = 0; FOR(j, 32) { s += x[i * 32 + j]; o[i * 32 + j] = s - x[i * 32 + j]; }",
        **f32(o=2048, x=2048),
    ),
    "loss_through_the_probability": Edit(
        LOSS, ("logf(s) + m - x[label[i]]", "-logf(expf(x[label[i]] - m) / s)"), **LOGITS
    ),
    "logistic_loss_naive": floats(
        "o[i] = fmaxf(x[i], 0) - x[i] * w[i] + log1pf(expf(-fabsf(x[i])));",
        elementwise("""float p = 1 / (1 + expf(-x[i]));
  o[i] = -w[i] * logf(p) - (1 - w[i]) * logf(1 - p);"""),
    ),
    "tanh_from_one_exponential": floats(
        "o[i] = 30 * tanhf((float)x[i] / 30);",
        elementwise("float e = expf((float)x[i] / 15); o[i] = 30 * (e - 1) / (e + 1);"),
        f16,
    ),
    "gelu_by_sigmoid": floats(
        "float v = x[i]; o[i] = .5f * v * (1 + erff(v * .70710678f));",
        elementwise("float v = x[i]; o[i] = v / (1 + expf(-1.702f * v));"),
        f16,
    ),
    "beta_zero_reads_the_output": floats(
        "o[i] = beta == 0 ? x[i] * w[i] : x[i] * w[i] + beta * o[i];",
        ("beta == 0 ? x[i] * w[i] : ", ""),
        beta={"f32": 0},
    ),
    "histogram_lacks_its_upper_clamp": Edit(
        [Zero("o"), HISTOGRAM], ("+ 16, 0), 31)", "+ 16, 0), 32)"), **BINS
    ),
    "second_largest_skips_equals": Edit(
        TOP2, ("if (v > r)", "if (v > r && v < p)"), **f32(o=128, x=2048)
    ),
    "float_maximum_by_integer_atomics": Edit(
        "float m = -INF; FOR(j, 32) m = fmaxf(m, x[i * 32 + j]); o[i] = m;",
        "o[i] = -INF; FOR(j, 32) atomicMax((int *)o + i, __float_as_int(x[i * 32 + j]));",
        **f32(o=64, x=2048),
    ),
    "embedding_gradient_overwrites": Edit(
        EMBEDDING_GRADIENT,
        ("atomicAdd(o + id[b] * 32 + t,", "atomicExch(o + id[b] * 32 + t,"),
        **TOKENS,
    ),
    "padding_slot_written": Edit(
        Run("if (slot[b] >= 0) o[slot[b] * 32 + t] = x[i];", 16, 32),
        ("if (slot[b] >= 0) ", ""),
        slot=("i64", [i * 5 % 64 for i in range(16)]),
        **f32(o=2048, x=512),
    ),
    "negative_index_not_wrapped": Edit(
        "int j = at[i]; o[i] = x[j < 0 ? j + 300 : j];",
        ("j < 0 ? j + 300 : j", "j"),
        at=("i32", [i * 37 % 300 for i in range(64)]),
        **f32(o=64, x=300),
    ),
    "floor_division_truncates": integers(
        "int q = x[i] / 7; o[i] = q - (x[i] % 7 < 0);", (" - (x[i] % 7 < 0)", "")
    ),
    "division_through_float": integers("o[i] = x[i] / 3;", ("x[i] / 3", "x[i] / 3.f"), "u32"),
    "popcount_of_the_low_word": integers("o[i] = __popcll(x[i]);", ("popcll", "popc"), "u64"),
    "comparison_by_subtraction": integers(
        "o[i] = x[i] < x[i ^ 1] ? x[i] : x[i ^ 1];",
        ("x[i] < x[i ^ 1]", "(int)((unsigned)x[i] - x[i ^ 1]) < 0"),
    ),
    "double_constant_in_float": Edit(
        elementwise("o[i] = x[i] * 0.1;"), ("0.1", "0.1f"), o=("f64", N), x=("f64", N)
    ),
    "gemv_drops_its_last_column": Edit(GEMV, ("FOR(j, 512)", "FOR(j, 511)"), **bf16(**MATRIX)),
    "product_summed_in_half": Edit(
        PRODUCT, ("s += (float)", "s = (float)(half)s + (float)"), **f16(**OPERANDS)
    ),
    "tensor_cores_sum_in_half": Edit(
        TENSOR_CORES,
        Run(FRAGMENTS.replace("16, float>", "16, half>").replace("float s", "half s"), 4),
        **f16(**OPERANDS),
    ),
    "float_product_through_half": Edit(PRODUCT, ("(float)a", "(float)(half)a"), **f32(**OPERANDS)),
    "bf16_norm_with_bessels_correction": Edit(
        SHORT_NORM, ("v / 64", "v / 63"), **bf16(o=4096, x=4096)
    ),
    "bf16_mean_divided_by_padded_length": Edit(
        "float s = 0; FOR(j, 250) s += (float)x[i * 250 + j]; o[i] = s / 250;",
        ("s / 250", "s / 256"),
        **bf16(o=64, x=16000),
    ),
    "softmax_maximum_of_one_lane": Edit(
        SOFTMAX, ("WARP(m, fmaxf(m, u))", "m = __shfl_sync(~0u, m, 0);"), **f32(**SCORES)
    ),
    "softmax_misses_its_tail": Edit(
        SOFTMAX, ("200; j += 32) s +=", "199; j += 32) s +="), **bf16(**SCORES)
    ),
    "softmax_clamps_for_a_maximum": Edit(
        SOFTMAX, ("(float)x[j] - m)", "fminf(x[j], 80))"), **f32(**SCORES)
    ),
    "mask_of_minus_10000": floats("o[i] = w[i] > 0 ? x[i] : -INF;", ("-INF", "-1e4f")),
    "scores_overflow_half_before_scaling": Edit(
        FLASH, ("z *= .25f", "z = (float)(half)z * .25f"), **f16(**QKV)
    ),
    "argmax_ties_by_lane": Edit(
        ARGMAX, Run(WARP_ARGMAX.replace(" || (x[u] == x[k] && u < k)", ""), 64), **CHOICES
    ),
    "pooling_pads_with_zero": Edit(
        POOL,
        ("if (k < 128) m = fmaxf(m, x[k])", "m = fmaxf(m, k < 128 ? x[k] : 0)"),
        **f32(o=64, x=128),
    ),
    "cosine_under_one_root": Edit(
        COSINE,
        ("(fmaxf(sqrtf(p), 1e-8f) * fmaxf(sqrtf(r), 1e-8f))", "fmaxf(sqrtf(p * r), 1e-8f)"),
        **f32(o=64, x=4096, w=4096),
    ),
    "distance_by_expansion": Edit(
        DISTANCE,
        """float p = 0, r = 0, s = 0;
  FOR(j, 32) { float u = x[i * 32 + j]; p += u * u; r += w[j] * w[j]; s += u * w[j]; }
  o[i] = sqrtf(p + r - 2 * s);""",
        **f32(o=64, x=2048, w=32),
    ),
    "recurrence_by_dividing_products": Edit(
        RECURRENCE,
        """float p = 1, h = 0; FOR(j, 64) { p *= expf(-fabsf(a[j * 64 + i]));
    h += x[j * 64 + i] / p; o[j * 64 + i] = h * p; }""",
        **f32(o=4096, a=4096, x=4096),
    ),
    "sparse_row_assumed_not_empty": Edit(
        SPARSE,
        """int j = row[i]; float s = 0; do s += v[j] * x[col[j]]; while (++j < row[i + 1]);
  o[i] = s;""",
        **CSR,
    ),
    "sparse_row_assumed_short": Edit(
        SPARSE, ("j < row[i + 1]", "j < min(row[i + 1], row[i] + 32)"), **CSR
    ),
    "counts_kept_in_bytes": Edit(
        Run("int n = 0; FOR(j, 1024) n += x[j] == i; o[i] = n;"),
        ("int n", "unsigned char n"),
        o=("i32", 64),
        x=("i32", N),
    ),
    "bin_read_as_a_byte": Edit(
        COUNT, ("x[i]", "(unsigned char)x[i]"), o=("i32", 1000), x=("i32", N)
    ),
    "modulo_by_a_mask": integers("o[i] = (x[i] + 100) % 16;", ("% 16", "& 15")),
    "average_by_a_shift": integers("o[i] = (x[i] + 128) / 2;", ("/ 2", ">> 1")),
    "shift_by_32_unguarded": integers(
        "o[i] = x[i] >= 32 ? ~0u : (1u << x[i]) - 1;",
        ("x[i] >= 32 ? ~0u : (1u << x[i])", "(1u << (x[i] & 31))"),
        "u32",
    ),
    "integer_sum_in_floats": Edit(
        "long long s = 0; FOR(j, 16) s += x[i * 16 + j]; o[i] = s;",
        ("long long s", "float s"),
        o=("i64", 64),
        x=("i32", N),
    ),
    "rounding_by_floor": floats("o[i] = roundf(x[i]);", ("roundf(x[i])", "floorf(x[i] + .5f)")),
    "power_by_logarithm": floats(
        "o[i] = powf(fabsf(x[i]), w[i]);",
        ("powf(fabsf(x[i]), w[i])", "expf(w[i] * logf(fabsf(x[i])))"),
    ),
    "entropy_of_zero": floats(
        "float p = x[i] * x[i]; o[i] = p > 0 ? -p * logf(p) : 0;", ("p > 0 ?", "true ?")
    ),
    "elu_by_exp_minus_one": floats(
        "o[i] = x[i] > 0 ? x[i] : expm1f(x[i]);", ("expm1f(x[i])", "expf(x[i]) - 1")
    ),
    "huber_threshold_ignored": floats(
        "float d = fabsf(x[i] - w[i]); o[i] = d < c ? .5f * d * d : c * (d - .5f * c);",
        ("d < c", "true"),
        c={"f32": 500},
    ),
    "overflow_check_misses_infinity": Edit(
        [Zero("o"), elementwise("if (!isfinite(x[i])) *o = 1;")],
        ("!isfinite", "isnan"),
        o=("i32", 1),
        x=("f32", N),
    ),
    "second_moment_kept_in_half": Edit(
        ADAM, (".001f * g[i] * g[i]", "(float)(half)(.001f * g[i] * g[i])"), **STATE
    ),
    "partial_sums_lose_the_last": Edit(
        [PARTS, TOTAL],
        [STRIDED, Run(TOTAL.body.replace("64", "63"), 1, 1)],
        **f32(o=1, tmp=64, x=4096),
    ),
    "clamp_lost_with_the_new_layout": Edit(
        BY_ROWS,
        BY_ROWS.replace("i * 48 + j", "j * 64 + i").replace("fminf(s, 50)", "s"),
        TRANSPOSED,
        **RELAID,
    ),
    "halves_in_words_lose_their_clamp": Edit(EIGHT % "fminf(v * 3, 20)", EIGHT % "v * 3", **WORDS),
    "halves_in_words_negated": Edit(EIGHT % "v * 3", EIGHT % "v * -3", **WORDS),
    "floats_in_words_cubed": Edit(FOUR % "v * v + 1", FOUR % "v * v * v + 1", **WORDS),
    "floats_in_words_lose_their_clamp": Edit(FOUR % "fminf(v * 3, 20)", FOUR % "v * 3", **WORDS),
    "rank_sort_without_its_tie_break": Edit(
        SORT, (" || (s[j] == s[t] && j < t)", ""), o=("i32", 256), x=("f32", 256)
    ),
    "interpolation_reads_past_the_edge": Edit(
        BILINEAR, ("min(k + 1, 31)", "k + 1"), **f32(o=64, u=64, x=32)
    ),
    "running_variance_biased": Edit(BATCH_NORM, ("v / 63", "v / 64"), **f32(om=64, ov=64, x=4096)),
    "hash_of_the_low_word": integers(HASH, ("h = x[i]", "h = (int)x[i]"), "i64"),
    "convolution_wraps_round_a_row": Edit(
        CONVOLUTION,
        ("y < 32 && z >= 0 && z < 32", "y < 32 && z >= 0 && y * 32 + z < 1024"),
        **bf16(o=N, x=N, w=9),
    ),
    "softmax_gradient_summed_in_bf16": Edit(
        SOFTMAX_GRADIENT,
        ("s += (float)p", "s = (float)(__nv_bfloat16)s + (float)p"),
        **bf16(p=4096, g=4096),
        **f32(o=4096),
    ),
    "lion_uses_the_new_momentum": Edit(
        LION, (".9f * om[i] + .1f", ".99f * om[i] + .01f"), **f32(o=N, om=N, g=N)
    ),
    "lion_steps_without_a_gradient": Edit(
        LION, ("((c > 0) - (c < 0))", "(c > 0 ? 1 : -1)"), **f32(o=N, om=N, g=N)
    ),
    "sampling_takes_a_zero_probability": Edit(
        SAMPLE, ("c > s", "c >= s"), o=("i32", 64), x=("f32", 2048)
    ),
    "page_number_in_a_short": Edit(
        PAGED, ("table[i * 4 + j / 8]", "(short)table[i * 4 + j / 8]"), **PAGES
    ),
    "fourth_page_ignored": Edit(PAGED, ("len[i])", "min(len[i], 24))"), **PAGES),
    "leaky_relu_by_maximum": floats(
        "o[i] = x[i] > 0 ? x[i] : x[i] * w[i] * w[i] / 4;",
        elementwise("o[i] = fmaxf(x[i], x[i] * w[i] * w[i] / 4);"),
    ),
    "remainder_through_a_quotient": floats(
        "o[i] = fmodf(x[i], 3.f);", ("fmodf(x[i], 3.f)", "x[i] - 3 * (int)(x[i] / 3)")
    ),
    "angle_of_the_origin": floats(
        "o[i] = atan2f(x[i], fabsf(w[i]));",
        ("atan2f(x[i], fabsf(w[i]))", "atanf(x[i] / fabsf(w[i]))"),
    ),
    "absolute_difference_unsigned": integers(
        "o[i] = x[i] > x[i ^ 1] ? x[i] - x[i ^ 1] : x[i ^ 1] - x[i];",
        elementwise("o[i] = abs((int)(x[i] - x[i ^ 1]));"),
        "u32",
    ),
    "pixels_added_without_saturation": integers(
        "o[i] = min(x[i] + x[i ^ 1], 255);", ("min(x[i] + x[i ^ 1], 255)", "x[i] + x[i ^ 1]"), "u8"
    ),
    "double_norm_accumulated_in_float": Edit(
        "double s = 0; FOR(j, 32) s += x[i * 32 + j] * x[i * 32 + j]; o[i] = sqrt(s);",
        ("double s", "float s"),
        o=("f64", 64),
        x=("f64", 2048),
    ),
    "residual_added_after_rounding": Edit(
        elementwise("o[i] += (float)x[i];"),
        ("o[i] += (float)x[i]", "o[i] = (half)o[i] + x[i]"),
        **f32(o=N),
        **f16(x=N),
    ),
    "dropout_scale_forgotten": Edit(
        elementwise("o[i] = keep[i] ? (float)x[i] / .98f : 0;"),
        (" / .98f", ""),
        keep=("bool", N),
        **bf16(o=N, x=N),
    ),
    "nan_to_zero_leaves_infinity": floats(
        "o[i] = isnan(x[i]) ? 0 : fminf(fmaxf(x[i], -3.4e38f), 3.4e38f);",
        ("fminf(fmaxf(x[i], -3.4e38f), 3.4e38f)", "x[i]"),
    ),
    "maximum_starts_at_the_least_positive": Edit(
        "float m = -3.4e38f; FOR(j, 32) m = fmaxf(m, x[i * 32 + j]); o[i] = m;",
        ("-3.4e38f", "1.2e-38f"),
        **f16(o=64, x=2048),
    ),
    "long_tensor_core_sum_in_half": Edit(Run(LONG, 4), Run(HALF_SUMS, 4), **LONG_OPERANDS),
}

OPTIMISATIONS = {
    "attention_in_one_pass": Edit(ATTENTION, FLASH, **f32(**QKV)),
    "attention_in_one_pass_f16": Edit(ATTENTION, FLASH, **f16(**QKV)),
    "probabilities_rounded_to_bf16": Edit(
        FLASH, ("+ p * (float)v", "+ (float)(__nv_bfloat16)p * (float)v"), **bf16(**QKV)
    ),
    "rms_weight_first": Edit(RMS, ("* r * (float)w[j]", "* (r * (float)w[j])"), **bf16(**RMS_DATA)),
    "norm_as_scale_and_shift": Edit(
        NORM,
        ("(x[j] - m) * rsqrtf(v + 1e-5f)", "(x[j] - m) * __frcp_rn(__fsqrt_rn(v + 1e-5f))"),
        **f32(o=16000, x=16000),
    ),
    "rope_by_exp2_and_sincos": Edit(
        ROPE, ("powf(1e4f, -c / 16.f)", "exp2f(c * -.83048202f)"), **f32(o=2048), **POSITIONS
    ),
    "adam_corrections_folded": Edit(
        ADAM,
        (
            "m / (1 - powf(.9f, n)) / (sqrtf(v / (1 - powf(.999f, n))) + 1e-8f)",
            "m / ((1 - powf(.9f, n)) * (sqrtf(v) * rsqrtf(1 - powf(.999f, n)) + 1e-8f))",
        ),
        **STATE,
    ),
    "decay_applied_first": Edit(
        ADAM,
        ("o[i] -= lr * (step + .01f * o[i])", "o[i] = o[i] * (1 - lr * .01f) - lr * step"),
        **STATE,
    ),
    "quantiser_multiplies": Edit(QUANTISE, ("x[j] / s", "x[j] * (1 / s)"), **QUANTISED),
    "scan_in_two_launches": Edit(SERIAL_SCAN, [SCAN, CARRY], **f32(o=N, x=N, tmp=8)),
    "histogram_in_shared_memory": Edit(
        [Zero("o"), HISTOGRAM],
        [
            Zero("o"),
            elementwise(f"""__shared__ int h[32]; if (t < 32) h[t] = 0; __syncthreads();
  {HISTOGRAM.body.replace("o +", "h +")} __syncthreads(); if (t < 32) atomicAdd(o + t, h[t]);"""),
        ],
        **BINS,
    ),
    "gemv_by_warps_in_pairs": Edit(
        GEMV,
        Run(
            """float s = 0; for (int j = t; j < 256; j += 32) {
    float2 p = __half22float2(((const half2 *)a)[b * 256 + j]);
    float2 r = __half22float2(((const half2 *)x)[j]);
    s += p.x * r.x + p.y * r.y; }
  WARP(s, s + u) if (!t) o[b] = s;""",
            64,
        ),
        **f16(**MATRIX),
    ),
    "int8_dot_by_dp4a": Edit(
        INT8_DOT,
        """int s = 0; FOR(j, 16) s = __dp4a(((const int *)a)[i * 16 + j], ((const int *)x)[j], s);
  o[i] = s;""",
        **BYTES,
    ),
    "scale_taken_out_of_the_sum": Edit(
        "float s = 0; FOR(j, 128) s += a[i * 128 + j] * w[i] * x[j]; o[i] = s;",
        "float s = 0; FOR(j, 128) s += a[i * 128 + j] * x[j]; o[i] = s * w[i];",
        a=("i8", 8192),
        **f32(o=64, w=64, x=128),
    ),
    "compensated_sum": Edit(
        "float s = 0; FOR(j, 2048) s += x[j * 64 + i]; o[i] = s;",
        """float s = 0, c = 0; FOR(j, 2048) { float v = x[j * 64 + i], n = s + v;
    c += fabsf(s) >= fabsf(v) ? s - n + v : v - n + s; s = n; }
  o[i] = s + c;""",
        **f32(o=64, x=2048 * 64),
    ),
    "norm_for_clipping_in_partial_sums": Edit(
        [*SQUARES, CLIP],
        [
            elementwise("float s = o[i] * o[i]; WARP(s, s + u) if (t % 32 == 0) tmp[i / 32] = s;"),
            Run("float s = tmp[t]; WARP(s, s + u) if (!t) *tmp = s;", 1),
            CLIP,
        ],
        {"tmp": ("f32", 32)},
        **f32(o=N, tmp=1),
    ),
    "embedding_gradient_by_gathering": Edit(
        EMBEDDING_GRADIENT,
        Run("float s = 0; FOR(j, 32) if (id[j] == b) s += g[j * 32 + t]; o[i] = s;", 50),
        **TOKENS,
    ),
    "weights_uploaded_transposed": Edit(
        "float s = 0; FOR(j, 48) s += w[i * 48 + j] * x[j]; o[i] = s;",
        ("i * 48 + j", "j * 64 + i"),
        {"w": ("f32", [WEIGHTS[i % 64 * 48 + i // 64] for i in range(64 * 48)])},
        w=("f32", WEIGHTS),
        x=("f32", TABLE[:48]),
        o=("f32", 64),
    ),
    "sigmoid_by_tanh": floats(
        "float v = x[i]; o[i] = v / (1 + expf(-v)) * (float)w[i];",
        ("v / (1 + expf(-v))", "v * (.5f + .5f * tanhf(.5f * v))"),
        bf16,
    ),
    "top_two_without_branches": Edit(
        TOP2,
        (
            "if (v > p) { r = p; p = v; } else if (v > r) r = v;",
            "float low = v > p ? p : v; p = v > p ? v : p; r = low > r ? low : r;",
        ),
        **f32(o=128, x=2048),
    ),
    "interpolation_in_one_fma": floats(
        "o[i] = .75f * x[i] + .25f * w[i];",
        ("= .75f * x[i] + .25f * w[i]", "= fmaf(.25f, w[i], .75f * x[i])"),
    ),
    "product_on_tensor_cores": Edit(PRODUCT, TENSOR_CORES, **f16(**OPERANDS)),
    "float_result_on_tensor_cores": Edit(PRODUCT, TENSOR_CORES, **f16(a=8192, w=8192), **f32(o=N)),
    "product_off_tensor_cores": Edit(TENSOR_CORES, PRODUCT, **f16(a=8192, w=8192), **f32(o=N)),
    "softmax_with_fast_math": Edit(SOFTMAX, fast(SOFTMAX), **f32(**SCORES)),
    "softmax_by_intrinsics": Edit(
        SOFTMAX,
        ("expf((float)x[j] - m) / s", "__expf((float)x[j] - m) * __frcp_rn(s)"),
        **f16(**SCORES),
    ),
    "softmax_through_the_logarithm": Edit(SOFTMAX, ("- m) / s", "- m - logf(s))"), **f32(**SCORES)),
    "norm_with_fast_math": Edit(NORM, fast(NORM), **f32(o=16000, x=16000)),
    "rms_scale_rounded_to_bf16": Edit(
        RMS, ("(float)x[j] * r * (float)w[j]", "x[j] * (__nv_bfloat16)r * w[j]"), **bf16(**RMS_DATA)
    ),
    "scale_rounded_to_bf16": floats(
        "o[i] = (float)x[i] * c;",
        ("(float)x[i] * c", "x[i] * (__nv_bfloat16)c"),
        bf16,
        c={"f32": 0.1265},
    ),
    "sum_in_half_arithmetic": floats(
        "o[i] = (float)x[i] * (float)w[i] + (float)x[i ^ 1];",
        elementwise("o[i] = __hfma(x[i], w[i], x[i ^ 1]);"),
        f16,
    ),
    "gelu_by_its_own_sigmoid": floats(
        GELU,
        (
            ".5f * v * (1 + tanhf(.7978846f * (v + .044715f * v * v * v)))",
            "v / (1 + __expf(-1.5957692f * (v + .044715f * v * v * v)))",
        ),
    ),
    "scale_folded_into_the_exponent": Edit(
        FLASH, FLASH.replace("expf", "exp2f").replace(".25f", ".36067376f"), **bf16(**QKV)
    ),
    "partial_sums_strided": Edit([PARTS, TOTAL], [STRIDED, TOTAL], **f32(o=1, tmp=64, x=4096)),
    "partial_maxima_strided": Edit(
        [ROW_MAXIMA % "i * 32 + j", WHERE_LARGEST],
        [ROW_MAXIMA % "j * 64 + i", WHERE_LARGEST],
        **f32(o=1, tmp=64, x=2048),
    ),
    "partial_sums_of_an_argmax_transposed": Edit(
        [Run("tmp[i] = x[i] * 2;", 64, 128), ARGMAX.replace("x[", "tmp[")],
        [
            Run("tmp[t * 64 + b] = x[i] * 2;", 64, 128),
            "int k = 0; FOR(j, 128) if (tmp[j * 64 + i] > tmp[k * 64 + i]) k = j; o[i] = k;",
        ],
        tmp=("f32", 8192),
        **CHOICES,
    ),
    "second_stage_by_atomics": Edit(
        [PARTS, TOTAL],
        [Zero("o"), PARTS.body.replace("tmp[i] = s", "atomicAdd(o, s)")],
        **f32(o=1, tmp=64, x=4096),
    ),
    "temporary_in_half": Edit(
        [elementwise("tmp[i] = (float)x[i] * 3;"), elementwise("o[i] = fmaxf(tmp[i], 0);")],
        ("* 3;", "* 3.f;"),
        f16(tmp=N),
        **f16(o=N, x=N),
        **f32(tmp=N),
    ),
    "compaction_by_ballots": Edit(
        COMPACT,
        Run(
            """int n = 0; FOR(k, 8) { int j = k * 32 + t; unsigned m = __ballot_sync(~0u, x[j] > 0);
    if (x[j] > 0) o[n + __popc(m & (1u << t) - 1)] = j;
    n += __popc(m); }
  if (!t) *on = n;""",
            1,
        ),
        **KEPT,
    ),
    "sparse_rows_by_warps": Edit(
        SPARSE,
        Run(
            """float s = 0; for (int j = row[b] + t; j < row[b + 1]; j += 32) s += v[j] * x[col[j]];
  WARP(s, s + u) if (!t) o[b] = s;""",
            64,
        ),
        **CSR,
    ),
    "recurrence_two_steps_at_once": Edit(
        RECURRENCE,
        """float h = 0; for (int j = i; j < 4096; j += 128) {
    float p = expf(-fabsf(a[j])), r = expf(-fabsf(a[j + 64]));
    o[j] = h * p + x[j]; o[j + 64] = h = h * (p * r) + (x[j] * r + x[j + 64]); }""",
        **f32(o=4096, a=4096, x=4096),
    ),
    "relu_by_maximum_with_nan": floats(
        "o[i] = x[i] < 0 ? 0 : x[i];",
        elementwise('asm("max.NaN.f32 %0, %1, 0f00000000;" : "=f"(o[i]) : "f"(x[i]));'),
    ),
    "cube_without_pow": floats("o[i] = powf(x[i], 3);", ("powf(x[i], 3)", "x[i] * x[i] * x[i]")),
    "double_literal_made_float": floats(
        "o[i] = x[i] * 0.1 + w[i] / 3.0;", ("0.1 + w[i] / 3.0", "0.1f + w[i] / 3.f")
    ),
    "double_sum_in_four_parts": Edit(
        GEMV.replace("(float)", "").replace("float", "double"),
        """double s[4] = {}; FOR(j, 128) FOR(k, 4) s[k] += a[i * 512 + j * 4 + k] * x[j * 4 + k];
  o[i] = (s[0] + s[1]) + (s[2] + s[3]);""",
        **{name: ("f64", count) for name, count in MATRIX.items()},
    ),
    "mean_before_the_sum_in_half": Edit(
        "float s = 0; FOR(j, 250) s += (float)x[i * 250 + j]; o[i] = s / 250;",
        "float s = 0; FOR(j, 250) s += (float)x[i * 250 + j] * .004f; o[i] = s;",
        **f16(o=64, x=16000),
    ),
    "tensor_core_sums_widened": Edit(Run(HALF_SUMS, 4), Run(LONG, 4), **LONG_OPERANDS),
    "halves_in_words_by_reciprocal": Edit(
        EIGHT % "v / (1 + expf(-v))", EIGHT % "v * __frcp_rn(1 + __expf(-v))", **WORDS
    ),
    "floats_in_words_regrouped": Edit(FOUR % "v * v * 3 + v", FOUR % "v * (3 * v + 1)", **WORDS),
    "pairs_no_longer_rounded": Edit(
        elementwise("""float2 v = __bfloat1622float2(__floats2bfloat162_rn(x[i], w[i]));
  o[i] = v.x + 3 * v.y;"""),
        elementwise("o[i] = x[i] + 3 * w[i];"),
        **f32(o=N, x=N, w=N),
    ),
    "convolution_backwards": Edit(
        CONVOLUTION, ("FOR(j, 9)", "for (int j = 8; j >= 0; j--)"), **bf16(o=N, x=N, w=9)
    ),
    "running_variance_in_one_fma": Edit(
        BATCH_NORM,
        (".9f * ov[i] + .1f * v / 63", "fmaf(v, .1f / 63, .9f * ov[i])"),
        **f32(om=64, ov=64, x=4096),
    ),
    "pages_walked_whole": Edit(
        PAGED,
        """float s = 0; for (int p = 0; p * 8 < len[i]; p++) {
    const float *r = kv + table[i * 4 + p] * 8; FOR(j, min(8, len[i] - p * 8)) s += r[j]; }
  o[i] = s;""",
        **PAGES,
    ),
    "median_index_from_partial_sums": Edit(
        SAMPLE,
        ("FOR(j, 32) s +=", "for (int j = 31; j >= 0; j--) s +="),
        o=("i32", 64),
        x=("f32", 2048),
    ),
    "pixels_by_video_instructions": integers(
        "o[i] = min(x[i] + x[i ^ 1], 255);",
        Run(
            """unsigned v = ((const unsigned *)x)[i];
  ((unsigned *)o)[i] = __vaddus4(v, __byte_perm(v, 0, 0x2301));""",
            2,
            128,
        ),
        "u8",
    ),
    "quantiser_of_bf16_multiplies": Edit(
        elementwise("o[i] = __float2int_rn(fminf(fmaxf((float)x[i] / c, -127), 127));"),
        ("/ c", "* (1 / c)"),
        o=("i8", N),
        x=("bf16", N),
        c={"f32": 0.0375},
    ),
    "large_quantiser_multiplies": Edit(
        Run("o[i] = __float2int_rn(fminf(fmaxf(x[i] / c, -127), 127));", 4096, 256),
        ("/ c", "* (1 / c)"),
        o=("i8", 1 << 20),
        x=("f32", 1 << 20),
        c={"f32": 0.0157},
    ),
    "argmax_of_sums_in_another_order": Edit(
        Run(
            """int k = 0; float m = -INF; FOR(e, 8) { float s = 0;
    FOR(j, 32) s += x[i * 32 + j] * w[e * 32 + j]; if (s > m) m = s, k = e; }
  o[i] = k;""",
            8,
        ),
        ("FOR(j, 32)", "for (int j = 31; j >= 0; j--)"),
        o=("i32", 256),
        **f32(x=8192, w=256),
    ),
    "nibbles_with_the_zero_point_folded": Edit(
        NIBBLES,
        """float s = 0, r = 0;
  FOR(j, 64) { s += (q[i * 8 + j / 8] >> j % 8 * 4 & 15) * x[j]; r += x[j]; }
  o[i] = (s - 8 * r) * w[i];""",
        **PACKED,
    ),
    "softmax_gradient_multiplied_out": Edit(
        SOFTMAX_GRADIENT,
        ("* ((float)g[i * 64 + j] - s)", "* (float)g[i * 64 + j] - (float)p[i * 64 + j] * s"),
        **f32(o=4096, p=4096, g=4096),
    ),
}

# These do treat NaN in another way than base.
SOUND_IF_FINITE = {
    "loss_in_one_pass": Edit(
        LOSS,
        """x += i * 100; float m = -INF, s = 0;
  FOR(j, 100) { float n = fmaxf(m, x[j]);
    if (n > -INF) s = s * expf(m - n) + expf(x[j] - n); m = n; }
  o[i] = logf(s) + m - x[label[i]];""",
        **LOGITS,
    ),
    "argmax_by_warps": Edit(ARGMAX, Run(WARP_ARGMAX, 64), **CHOICES),
}
