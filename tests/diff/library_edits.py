"""Edits of the kind that pull requests to machine learning libraries make, model-labelled."""

from edit_cases import N, bf16, elementwise, f16, f32, floats, warp_a_row
from edits import Edit, Run, Zero


def scrambled(count, modulus):
    return [(k * 2654435761 >> 7) % modulus for k in range(count)]


def softmax(read="x[j]"):
    return warp_a_row(f"""x += b * 256; o += b * 256; float m = -INF, s = 0;
  for (int j = t; j < 256; j += 32) m = fmaxf(m, {read});
  WARP(m, fmaxf(m, u))
  for (int j = t; j < 256; j += 32) s += expf({read} - m);
  WARP(s, s + u)
  for (int j = t; j < 256; j += 32) o[j] = expf({read} - m) / s;""")


def product(term, depth=128, result="s"):
    return Run(f"float s = 0; FOR(j, {depth}) s += {term}; o[i] = {result};", 4, 64)


def tensor_cores(rounding):
    return Run(
        f"""using namespace nvcuda::wmma; fragment<accumulator, 16, 16, 8, float> c;
  fill_fragment(c, 0);
  fragment<matrix_a, 16, 16, 8, precision::tf32, row_major> p;
  fragment<matrix_b, 16, 16, 8, precision::tf32, row_major> q;
  FOR(j, 16) {{ load_matrix_sync(p, x + j * 8, 128); load_matrix_sync(q, w + j * 128, 16);
    FOR(e, 4) {{ p.x[e] = {rounding}(p.x[e]); q.x[e] = {rounding}(q.x[e]); }}
    mma_sync(c, p, q, c); }}
  store_matrix_sync(o, c, 16, mem_row_major);""",
        1,
    )


TERM = "(float)x[i / 16 * 128 + j] * (float)w[j * 16 + i % 16]"
MATRICES = {"o": 256, "x": 2048, "w": 2048}
ROWS = {"o": 4096, "x": 4096}
LOSS = warp_a_row("""x += b * 256; float m = -INF, s = 0, all = 0;
  for (int j = t; j < 256; j += 32) { m = fmaxf(m, x[j]); all += x[j]; }
  WARP(m, fmaxf(m, u)) WARP(all, all + u)
  for (int j = t; j < 256; j += 32) s += expf(x[j] - m);
  WARP(s, s + u) float lse = m + logf(s);
  if (!t) o[b] = y[b] == ignored ? 0 :
    .9f * (lse - x[y[b]]) + .1f * (lse - all / 256) + 1e-4f * lse * lse;""")
LOSS_DATA = f32(o=16, x=4096) | {"y": ("i32", scrambled(16, 256)), "ignored": {"i32": -100}}
Q8 = Run(
    """float v = x[i], m = fabsf(v); WARP(m, fmaxf(m, u))
  float d = m / 127, r = d ? 1 / d : 0; oq[i] = roundf(v * r); if (t % 32 == 0) od[i / 32] = d;""",
    8,
    128,
)
Q8_DATA = {"oq": ("i8", N), "od": ("f16", N // 32), "x": ("f32", N)}
Q4 = Run(
    """float top = 0, m = 0; FOR(j, 32) { float v = x[i * 32 + j];
  if (top < fabsf(v)) { top = fabsf(v); m = v; } }
  float d = m / -8, r = d ? 1 / d : 0; od[i] = d;
  FOR(j, 16) oq[i * 16 + j] = min(15, (int)(x[i * 32 + j] * r + 8.5f)) |
    min(15, (int)(x[i * 32 + j + 16] * r + 8.5f)) << 4;"""
)
Q4_DATA = {"oq": ("u8", 1024), "od": ("f16", 64), "x": ("f32", 2048)}
Q5 = elementwise("""int j = i % 32, low = q[i / 32 * 16 + j % 16] >> j / 16 * 4 & 15,
  high = h[i / 32] >> j & 1;
  o[i] = ((low | high << 4) - 16) * (float)d[i / 32];""")
Q5_DATA = {"o": ("f32", N), "q": ("u8", N // 2), "h": ("u32", N // 32), "d": ("f16", N // 32)}
NF4 = elementwise("""float v = x[i], m = fabsf(v); WARP(m, fmaxf(m, u)) v /= m;
  const float cut[7] = {-.6106329f, -.3396794f, -.1379117f, .0397901f, .2035212f, .3893125f,
  .6427869f};
  int code = 0; FOR(j, 7) code += v > cut[j]; o[i] = code;""")
NF4_DATA = {"o": ("u8", N), "x": ("f32", N)}
ATTENTION = Run(
    """float m = -INF, s = 0, acc[8] = {};
  for (int j = max(0, i - 47); j <= i; j++) {
    float z = 0; FOR(c, 8) z += (float)q[i * 8 + c] * (float)k[j * 8 + c]; z *= .35355339f;
    float top = fmaxf(m, z), old = expf(m - top), p = expf(z - top); m = top; s = s * old + p;
    FOR(c, 8) acc[c] = acc[c] * old + p * (float)v[j * 8 + c]; }
  FOR(c, 8) o[i * 8 + c] = acc[c] / s; olse[i] = m + logf(s);"""
)
ATTENTION_DATA = f16(o=512, q=512, k=512, v=512) | f32(olse=64)
MERGE = """float m = fmaxf(x[i], w[i]); if (m == -INF) m = 0;
  float s = expf(x[i] - m) + expf(w[i] - m); o[i] = m + logf(s);"""
ADAM = elementwise("""float d = g[i], m = .9f * om[i] + .1f * d,
    v = .999f * fabsf(ov[i]) + .001f * d * d;
  om[i] = m; ov[i] = v; o[i] -= rate * (m / c1 / (sqrtf(v / c2) + 1e-8f) + .1f * o[i]);""")
ADAM_DATA = f32(o=N, om=N, ov=N, g=N) | {
    "rate": {"f32": 3e-4},
    "c1": {"f32": 0.65},
    "c2": {"f32": 0.01},
}
NORM_GRADIENT = warp_a_row("""x += b * 256; g += b * 256; o += b * 256; float s = 0, dot = 0;
  for (int j = t; j < 256; j += 32) { float v = x[j]; s += v * v;
  dot += v * (float)g[j] * (float)w[j]; }
  WARP(s, s + u) WARP(dot, dot + u) float r = rsqrtf(s / 256 + 1e-5f);
  for (int j = t; j < 256; j += 32)
    o[j] = r * ((float)g[j] * (float)w[j] - (float)x[j] * r * r * dot / 256);""")
GRADIENT_DATA = {"o": 4096, "x": 4096, "g": 4096, "w": 256}
VARIANCE = warp_a_row("""x += b * 200; float m = 0, v = 0;
  for (int j = t; j < 200; j += 32) m += x[j];
  WARP(m, m + u) m /= 200;
  for (int j = t; j < 200; j += 32) v += (x[j] - m) * (x[j] - m);
  WARP(v, v + u) if (!t) o[b] = rsqrtf(v / 200 + 1e-5f);""")
WELFORD = warp_a_row("""x += b * 200; float m = 0, v = 0, n = 0;
  for (int j = t; j < 200; j += 32) { float e = x[j] - m; m += e / ++n; v += e * (x[j] - m); }
  for (int d = 16; d; d /= 2) {
    float m2 = __shfl_down_sync(~0u, m, d), v2 = __shfl_down_sync(~0u, v, d),
  n2 = __shfl_down_sync(~0u, n, d);
    float e = m2 - m, f = n2 / (n + n2); m += e * f; v += v2 + e * e * n * f; n += n2; }
  if (!t) o[b] = rsqrtf(v / 200 + 1e-5f);""")
GELU = "float v = x[i]; o[i] = .5f * v * (1 + tanhf(.7978846f * (v + .044715f * v * v * v)));"
GELU_GRADIENT = """float v = x[i], z = .7978846f * (v + .044715f * v * v * v), c = coshf(z);
  o[i] = (float)w[i] * (.5f * (1 + tanhf(z)) +
    .5f * v * (1 / (c * c)) * .7978846f * (1 + .134145f * v * v));"""
SWIGLU = "float v = x[i]; o[i] = v / (1 + expf(-v)) * (float)w[i];"
BIAS_GRADIENT = Run("float s = 0; FOR(j, 128) s += (float)g[j * 64 + i]; o[i] = (float)o[i] + s;")
ROUTER = Run("""x += i * 16; int e = 0, f = -1; FOR(j, 16) if (x[j] > x[e]) e = j;
  FOR(j, 16) if (j != e && (f < 0 || x[j] > x[f])) f = j;
  float m = x[e], s = 0; FOR(j, 16) s += expf(x[j] - m);
  float p = 1 / s, q = expf(x[f] - m) / s; o[2 * i] = p / (p + q); o[2 * i + 1] = q / (p + q);
  oe[2 * i] = e; oe[2 * i + 1] = f;""")
ROUTER_DATA = f32(o=128, x=1024) | {"oe": ("i32", 128)}
ROPE = elementwise("""float angle = at[i / 32] * powf(10000.f, -(i % 32) / 32.f), c = cosf(angle),
  s = sinf(angle);
  float p = x[2 * i], q = x[2 * i + 1]; o[2 * i] = p * c - q * s; o[2 * i + 1] = p * s + q * c;""")
ROPE_DATA = f32(o=2 * N, x=2 * N) | {"at": ("i32", list(range(32)))}
TO_BF16 = "unsigned v = __float_as_uint(x[i] * w[i]); o[i] = __ushort_as_bfloat16(v >> 16);"

BUGS = {
    "smoothing_over_one_class_fewer": Edit(LOSS, ("all / 256", "all / 255"), **LOSS_DATA),
    "z_loss_dropped": Edit(LOSS, (" + 1e-4f * lse * lse", ""), **LOSS_DATA),
    "label_zero_ignored_too": Edit(
        LOSS, ("y[b] == ignored", "y[b] <= 0"), **LOSS_DATA | {"y": ("i32", list(range(5, 21)))}
    ),
    "soft_cap_dropped": Edit(
        softmax("50 * tanhf(x[j] / 50.f)"), ("50 * tanhf(x[j] / 50.f)", "x[j]"), **f32(**ROWS)
    ),
    "bf16_soft_cap_dropped": floats("o[i] = 30 * tanhf((float)x[i] / 30);", "o[i] = x[i];", bf16),
    "q8_scale_over_128": Edit(Q8, ("m / 127", "m / 128"), **Q8_DATA),
    "q8_rounds_halves_to_even": Edit(Q8, ("roundf", "rintf"), **Q8_DATA),
    "q4_maximum_loses_its_sign": Edit(Q4, ("m = v;", "m = top;"), **Q4_DATA),
    "q4_upper_clamp_dropped": Edit(Q4, ("min(15,", "min(16,"), **Q4_DATA),
    "q5_high_bits_of_the_first_half": Edit(Q5, (">> j & 1", ">> j % 16 & 1"), **Q5_DATA),
    "nf4_threshold_mistyped": Edit(NF4, (".3893125f", ".3983125f"), **NF4_DATA),
    "window_one_too_wide": Edit(ATTENTION, ("i - 47", "i - 48"), **ATTENTION_DATA),
    "lse_left_in_base_two": Edit(ATTENTION, ("logf(s)", "log2f(s)"), **ATTENTION_DATA),
    "merge_of_two_empty_splits": floats(MERGE, (" if (m == -INF) m = 0;", "")),
    "second_beta_mistyped": Edit(
        ADAM, (".999f * fabsf(ov[i]) + .001f", ".9999f * fabsf(ov[i]) + .0001f"), **ADAM_DATA
    ),
    "master_weights_through_bf16": Edit(
        ADAM, ("o[i] -= rate", "o[i] = (float)__float2bfloat16(o[i]) - rate"), **ADAM_DATA
    ),
    "norm_gradient_lacks_a_factor": Edit(
        NORM_GRADIENT, ("r * r * dot", "r * dot"), **bf16(**GRADIENT_DATA)
    ),
    "welford_assumes_equal_counts": Edit(
        WELFORD, ("f = n2 / (n + n2)", "f = .5f"), **f32(o=16, x=3200)
    ),
    "bf16_gelu_cubic_mistyped": floats(GELU, (".044715f", ".0044715f"), bf16),
    "bf16_gelu_gradient_lacks_its_three": floats(GELU_GRADIENT, (".134145f", ".044715f"), bf16),
    "sech_from_overflowing_exponentials": floats(
        GELU_GRADIENT,
        ("(1 / (c * c))", "(4 * expf(2 * z) / ((expf(2 * z) + 1) * (expf(2 * z) + 1)))"),
    ),
    "swiglu_limit_clamps_both_sides": floats(
        """float v = fminf(x[i], 7.f);
  o[i] = v / (1 + expf(-1.702f * v)) * (fmaxf(fminf(w[i], 7.f), -7.f) + 1);""",
        ("fmaxf(fminf(w[i], 7.f), -7.f)", "fminf(w[i], 7.f)"),
        bf16,
    ),
    "softplus_threshold_dropped": floats(
        "float v = x[i]; o[i] = v > 20 ? v : log1pf(expf(v));", ("v > 20 ? v : ", ""), f16
    ),
    "bias_gradient_not_accumulated": Edit(
        BIAS_GRADIENT, ("(float)o[i] + s", "s"), **bf16(o=64, g=8192)
    ),
    "router_takes_one_expert_twice_in_a_tie": Edit(
        ROUTER, ("j != e &&", "x[j] < x[e] &&"), **ROUTER_DATA
    ),
    "rope_angle_in_half": Edit(ROPE, ("cosf(angle)", "cosf(__float2half(angle))"), **ROPE_DATA),
    "bf16_truncated": Edit(
        elementwise("o[i] = x[i] * w[i];"), elementwise(TO_BF16), **bf16(o=N), **f32(x=N, w=N)
    ),
    "float_product_on_tf32": Edit(
        product(TERM), tensor_cores("__float_to_tf32"), **f32(**MATRICES)
    ),
    "repetition_penalty_ignores_the_sign": floats(
        "float v = x[i]; o[i] = v <= 0 ? v * 1.02f : v / 1.02f;",
        ("v <= 0 ? v * 1.02f : ", ""),
        bf16,
    ),
    "fast_division_lacks_its_carry": Edit(
        elementwise("o[i] = x[i] / 7;"),
        elementwise("o[i] = (__umulhi(x[i], 0x24924925u) + x[i]) >> 3;"),
        o=("u32", N),
        x=("u32", N),
    ),
    "mask_applied_by_multiplying": Edit(
        elementwise("o[i] = keep[i] ? x[i] : 0.f;"),
        elementwise("o[i] = keep[i] * x[i];"),
        **f32(o=N, x=N),
        keep=("bool", scrambled(N, 2)),
    ),
    "divergence_clamp_of_another_size": floats(
        """float p = fabsf(x[i]); o[i] = p * (logf(fmaxf(p, 1e-10f)) - logf(fmaxf(fabsf(w[i]),
  1e-10f)));""",
        ("1e-10f", "1e-6f"),
    ),
}

OPTIMISATIONS = {
    "tf32_product_in_floats": Edit(
        tensor_cores("__float_to_tf32"), product(TERM), **f32(**MATRICES)
    ),
    "tf32_inputs_rounded_at_last": Edit(
        tensor_cores(""), tensor_cores("__float_to_tf32"), **f32(**MATRICES)
    ),
    "weights_no_longer_rounded_to_half": Edit(
        product(
            TERM.replace("(float)w[j * 16 + i % 16]", "(float)__float2half(w[j * 16 + i % 16])")
        ),
        product(TERM),
        **f32(**MATRICES),
    ),
    "bf16_temporary_fused_away": Edit(
        [elementwise("tmp[i] = x[i] * x[i] + 1;"), elementwise("o[i] = (float)tmp[i] * w[i];")],
        elementwise("o[i] = (x[i] * x[i] + 1) * w[i];"),
        **f32(o=N, x=N, w=N),
        **bf16(tmp=N),
    ),
    "half_sum_widened": Edit(
        Run(
            """half s = 0; FOR(j, 128) s = __hfma(x[i / 16 * 128 + j], w[j * 16 + i % 16], s);
  o[i] = s;""",
            4,
            64,
        ),
        product(TERM),
        **f16(**MATRICES),
    ),
    "bf16_bias_gradient_widened": Edit(
        [Zero("o"), Run("FOR(j, 4) atomicAdd(o + t, g[(b * 4 + j) * 64 + t]);", 16, 64)],
        Run("float s = 0; FOR(j, 64) s += (float)g[j * 64 + i]; o[i] = s;"),
        **bf16(o=64, g=4096),
    ),
    "variance_by_welford": Edit(VARIANCE, WELFORD, **f32(o=16, x=3200)),
    "sech_from_tanh": floats(GELU_GRADIENT, ("(1 / (c * c))", "(1 - tanhf(z) * tanhf(z))")),
    "bf16_gelu_by_the_tanh_instruction": floats(
        GELU,
        elementwise("""float v = x[i], z = .7978846f * (v + .044715f * v * v * v);
  asm("tanh.approx.f32 %0, %0;" : "+f"(z)); o[i] = .5f * v * (1 + z);"""),
        bf16,
    ),
    "swiglu_rounds_as_the_framework_does": floats(
        SWIGLU,
        elementwise("float v = x[i]; o[i] = __float2bfloat16(v / (1 + expf(-v))) * w[i];"),
        bf16,
    ),
    "swiglu_in_packs_of_eight": floats(
        SWIGLU,
        Run(
            """uint4 p = ((const uint4 *)x)[i], q = ((const uint4 *)w)[i];
  half *g = (half *)&p, *h = (half *)&q;
  FOR(j, 8) { float v = g[j]; g[j] = __fdividef(v, 1 + __expf(-v)) * (float)h[j]; }
  __stcs((uint4 *)o + i, p);""",
            4,
        ),
        f16,
    ),
    "attention_in_base_two": Edit(
        ATTENTION,
        Run(
            ATTENTION.body.replace(".35355339f", ".51006972f")
            .replace("expf", "exp2f")
            .replace("m + logf", "m * .69314718f + __logf")
        ),
        **ATTENTION_DATA,
    ),
    "attention_rescales_lazily": Edit(
        ATTENTION, ("top = fmaxf(m, z)", "top = z > m + 5 ? z : m"), **ATTENTION_DATA
    ),
    "attention_from_the_diagonal_backwards": Edit(
        ATTENTION,
        ("j = max(0, i - 47); j <= i; j++", "j = i; j >= max(0, i - 47); j--"),
        **ATTENTION_DATA,
    ),
    "merge_by_log1p": floats(
        MERGE,
        elementwise("""float p = x[i], q = w[i], m = fmaxf(p, q);
  o[i] = p == -INF && q == -INF ? p : m + log1pf(expf(-fabsf(p - q)));"""),
    ),
    "q8_by_one_division": Edit(Q8, ("d ? 1 / d", "m ? 127 / m"), **Q8_DATA),
    "q5_by_the_magic_number": Edit(
        Q5,
        ("((low | high << 4) - 16)", "(__int_as_float(0x4b000000 | low | high << 4) - 8388624.f)"),
        **Q5_DATA,
    ),
    "nf4_by_a_reciprocal": Edit(NF4, ("v /= m;", "v *= 1 / m;"), **NF4_DATA),
    "norm_gradient_regrouped": Edit(
        NORM_GRADIENT,
        (
            "r * ((float)g[j] * (float)w[j] - (float)x[j] * r * r * dot / 256)",
            "r * (float)(g[j] * w[j]) - (r * dot / 256) * (r * (float)x[j]) * r",
        ),
        **bf16(**GRADIENT_DATA),
    ),
    "bias_gradient_in_two_stages": Edit(
        BIAS_GRADIENT,
        [
            Run("float s = 0; FOR(j, 16) s += (float)g[(b * 16 + j) * 64 + t]; tmp[i] = s;", 8, 64),
            Run("float s = o[i]; FOR(j, 8) s += tmp[j * 64 + i]; o[i] = s;"),
        ],
        **bf16(o=64, g=8192),
        **f32(tmp=512),
    ),
    "rope_with_fast_math": Edit(ROPE, Run(ROPE.body, 8, 128, ("--use_fast_math",)), **ROPE_DATA),
    "loss_terms_collected": Edit(
        LOSS,
        (
            ".9f * (lse - x[y[b]]) + .1f * (lse - all / 256)",
            "lse - .9f * x[y[b]] - all * (.1f / 256)",
        ),
        **LOSS_DATA,
    ),
    "soft_cap_stands_for_the_maximum": Edit(
        softmax("30 * tanhf(x[j] / 30.f)"), ("WARP(m, fmaxf(m, u))", "m = 30;"), **f32(**ROWS)
    ),
    "division_by_a_magic_number": Edit(
        elementwise("o[i] = x[i] / n;"),
        elementwise("o[i] = (__umulhi(x[i], 0x24924925u) + (unsigned long long)x[i]) >> 3;"),
        o=("u32", N),
        x=("u32", N),
        n={"u32": 7},
    ),
    "sine_by_a_polynomial_becomes_the_library_s": floats(
        """float v = x[i], k = rintf(v * .31830989f);
  v = fmaf(k, 8.742278e-8f, fmaf(k, -3.14159274f, v));
  float s = v * v, p = ((2.6083159e-6f * s - 1.9810690e-4f) * s + 8.3330786e-3f) * s - .16666660f;
  v += v * s * p; o[i] = (int)k & 1 ? -v : v;""",
        elementwise("o[i] = sinf(x[i]);"),
    ),
    "activations_quantised_no_more": Edit(
        product("rintf(x[i / 16 * 128 + j] * 4096) / 4096 * w[j * 16 + i % 16]"),
        product(TERM),
        **f32(**MATRICES),
    ),
}

SOUND_IF_FINITE = {
    "adam_by_interpolation": Edit(
        ADAM, (".9f * om[i] + .1f * d", "fmaf(.9f, om[i], fmaf(-.9f, d, d))"), **ADAM_DATA
    ),
    "router_softmax_of_the_chosen": Edit(
        ROUTER, ("FOR(j, 16) s += expf(x[j] - m);", "s = 1;"), **ROUTER_DATA
    ),
    "q5_offset_in_one_fma": Edit(
        Q5,
        (
            "((low | high << 4) - 16) * (float)d[i / 32]",
            "fmaf(low | high << 4, d[i / 32], -16 * (float)d[i / 32])",
        ),
        **Q5_DATA,
    ),
}

SOUND_IF_NORMAL = {
    "adam_with_fast_math": Edit(ADAM, Run(ADAM.body, 8, 128, ("--use_fast_math",)), **ADAM_DATA),
}
