"""Edits of reductions, gradients and data movement, model-labelled."""

from math import cos

from edit_cases import N, bf16, elementwise, f16, f32, floats, integers, warp_a_row
from edits import Edit, Run, Zero

BLOCK_SUM = Run(
    """__shared__ float s[32]; float v = x[i]; WARP(v, v + u)
  if (t % 32 == 0) s[t / 32] = v; __syncthreads();
  v = t % 32 < blockDim.x / 32 ? s[t % 32] : 0; WARP(v, v + u) o[i] = x[i] - v / blockDim.x;""",
    4,
    192,
)
LOSS_GRADIENT = warp_a_row("""x += b * 512; o += b * 512; float m = -INF, s = 0;
  for (int j = t; j < 509; j += 32) m = fmaxf(m, x[j]);
  WARP(m, fmaxf(m, u))
  for (int j = t; j < 509; j += 32) s += expf((float)x[j] - m);
  WARP(s, s + u)
  for (int j = t; j < 509; j += 32) o[j] = (expf((float)x[j] - m) / s - (j == y[b])) / 16;""")
LOSS_DATA = bf16(o=8192, x=8192) | {"y": ("i32", 16)}
ONLINE = warp_a_row("""x += b * 128; float m = -INF, s = 0;
  for (int j = t; j < 128; j += 32) { float top = fmaxf(m, x[j]);
  if (top > -INF) s = s * expf(m - top) + expf(x[j] - top); m = top; }
  float all = m; WARP(all, fmaxf(all, u)) s = m > -INF ? s * expf(m - all) : 0; WARP(s, s + u)
  if (!t) o[b] = all + logf(s);""")
MOMENTUM = elementwise("float m = .9f * om[i] + g[i]; om[i] = m; o[i] -= 1e-3f * (g[i] + .9f * m);")
LAMB = warp_a_row("""float p = o[i] * o[i], q = g[i] * g[i]; WARP(p, p + u) WARP(q, q + u)
  o[i] -= .01f * (p > 0 && q > 0 ? sqrtf(p / q) : 1) * g[i];""")
POOL = Run(
    """int k = 0; FOR(j, 4) if (x[i * 4 + j] > x[i * 4 + k]) k = j;
  FOR(j, 4) o[i * 4 + j] = j == k ? g[i] : (half)0;""",
    4,
    64,
)
COUNTED = warp_a_row("""float s = y[i] != -100 ? x[i] : 0;
  int n = __popc(__ballot_sync(~0u, y[i] != -100));
  WARP(s, s + u) if (!t) o[b] = n ? s / n : 0;""")
COUNTED_DATA = f32(o=16, x=512) | {"y": ("i64", 512)}
TRIANGLE = Run(
    """float v[8]; FOR(r, 8) { float s = x[i * 8 + r]; FOR(c, r) s -= .2f * w[r * 8 + c] * v[c];
  o[i * 8 + r] = v[r] = s; }"""
)
DIVIDED = "float v = x[i]; o[i] = v == 0 ? 1 : sinf(v) / v;"
KAHAN = Run(
    """float s = 0, c = 0; FOR(j, 4096) { float v = fabsf(x[j * 32 + t]) - c, n = s + v;
  c = n - s - v; s = n; } o[t] = s;""",
    1,
)
ROW_MEAN = warp_a_row(
    """float s = 0; for (int j = t; j < 512; j += 32) s += (float)x[b * 512 + j];
  WARP(s, s + u) if (!t) o[b] = s / 512;"""
)
ABSMAX = [
    Zero("o"),
    elementwise(
        """float m = fabsf(x[i]); WARP(m, fmaxf(m, u)) if (t % 32 == 0) atomicMax((int *)o,
  __float_as_int(m));"""
    ),
]
NORMALISE = warp_a_row(
    "float s = x[i] * x[i]; WARP(s, s + u) o[i] = x[i] / fmaxf(sqrtf(s), 1e-12f);"
)

BUGS = {
    "block_sum_reads_absent_warps": Edit(
        BLOCK_SUM, ("t % 32 < blockDim.x / 32", "t % 32 < 8"), **f32(o=768, x=768)
    ),
    "loss_sums_its_padded_vocabulary": Edit(
        LOSS_GRADIENT, ("509; j += 32) s", "512; j += 32) s"), **LOSS_DATA
    ),
    "label_kept_in_a_byte": Edit(LOSS_GRADIENT, ("== y[b]", "== (unsigned char)y[b]"), **LOSS_DATA),
    "online_softmax_unguarded": Edit(ONLINE, ("if (top > -INF) ", ""), **f32(o=16, x=2048)),
    "nesterov_term_stale": Edit(MOMENTUM, (".9f * m)", ".9f * (m - g[i]))"), **f32(o=N, om=N, g=N)),
    "trust_ratio_of_zero_weights": Edit(LAMB, ("p > 0 && q > 0", "q > 0"), **f32(o=512, g=512)),
    "pool_gradient_goes_to_every_maximum": Edit(
        POOL, ("j == k ?", "x[i * 4 + j] == x[i * 4 + k] ?"), **f16(o=N, x=N, g=256)
    ),
    "mean_over_ignored_labels_too": Edit(COUNTED, ("s / n", "s / 32"), **COUNTED_DATA),
    "all_labels_ignored": Edit(COUNTED, ("n ? s / n : 0", "s / n"), **COUNTED_DATA),
    "relu_gradient_at_zero": floats("o[i] = x[i] > (half)0 ? w[i] : (half)0;", (">", ">="), f16),
    "sinc_of_zero": floats(DIVIDED, ("v == 0 ? 1 : ", "")),
    "sine_intrinsic_for_large_angles": floats("o[i] = sinf(x[i] * 4);", ("sinf", "__sinf")),
    "half_mean_overflows_its_sum": Edit(
        ROW_MEAN, ("s / 512", "(float)(half)s / 512"), **f16(o=16, x=8192)
    ),
    "absolute_maximum_loses_its_abs": Edit(
        ABSMAX, ("fabsf(x[i])", "x[i]"), **f32(o=1), x=("f32", [cos(k) + 0.2 for k in range(N)])
    ),
    "epsilon_added_under_the_root": Edit(
        NORMALISE, ("fmaxf(sqrtf(s), 1e-12f)", "sqrtf(s + 1e-12f)"), **f32(o=512, x=512)
    ),
    "hard_swish_lacks_its_lower_clamp": floats(
        "float v = x[i]; o[i] = v * fminf(fmaxf(v + 3, 0.f), 6.f) / 6;",
        ("fmaxf(v + 3, 0.f)", "v + 3"),
        bf16,
    ),
    "log_sigmoid_naive": floats(
        "float v = x[i]; o[i] = fminf(v, 0.f) - log1pf(expf(-fabsf(v)));",
        elementwise("o[i] = -logf(1 + expf(-x[i]));"),
    ),
    "floor_through_an_integer": floats("o[i] = floorf(x[i]);", ("floorf", "__float2int_rd")),
    "ceiling_division_overflows": integers(
        "o[i] = x[i] / 32 + (x[i] % 32 != 0);", elementwise("o[i] = (x[i] + 31) / 32;"), "u32"
    ),
    "product_by_mul24": integers("o[i] = x[i] * 3;", ("x[i] * 3", "__mul24(x[i], 3)")),
    "logarithm_of_two_through_floats": integers(
        "o[i] = 31 - __clz(x[i] | 1);", ("31 - __clz(x[i] | 1)", "(int)log2f(x[i] | 1)"), "u32"
    ),
    "equality_within_a_tolerance": Edit(
        elementwise("o[i] = x[i] == w[i];"),
        ("x[i] == w[i]", "fabsf(x[i] - w[i]) < 1e-7f"),
        o=("bool", N),
        **f32(x=N, w=N),
    ),
    "negated_comparison_passes_nan": floats(
        "o[i] = x[i] >= w[i] ? 1.f : 0.f;", ("x[i] >= w[i]", "!(x[i] < w[i])")
    ),
    "bf16_cast_through_half": floats(
        "o[i] = (float)x[i] * 2;", ("(float)x[i]", "(float)__float2half(x[i])"), bf16
    ),
}

OPTIMISATIONS = {
    "block_sum_by_shared_atomics": Edit(
        BLOCK_SUM,
        Run(
            """__shared__ float s; if (!t) s = 0; __syncthreads(); float v = x[i]; WARP(v, v + u)
  if (t % 32 == 0) atomicAdd(&s, v); __syncthreads(); o[i] = x[i] - s * (1.f / 192);""",
            4,
            192,
        ),
        **f32(o=768, x=768),
    ),
    "loss_gradient_scaled_in_the_exponent": Edit(
        LOSS_GRADIENT,
        (
            "(expf((float)x[j] - m) / s - (j == y[b])) / 16",
            "__expf((float)x[j] - m - __logf(16 * s)) - (j == y[b]) * .0625f",
        ),
        **LOSS_DATA,
    ),
    "triangle_solved_by_columns": Edit(
        TRIANGLE,
        Run(
            """float v[8]; FOR(r, 8) v[r] = x[i * 8 + r]; FOR(c, 8) { o[i * 8 + c] = v[c];
  float p = .2f * v[c]; for (int r = c + 1; r < 8; r++) v[r] -= w[r * 8 + c] * p; }"""
        ),
        **f32(o=512, x=512, w=64),
    ),
    "compensation_replaced_by_a_tree": Edit(
        KAHAN,
        Run(
            """float s = 0; FOR(j, 128) s += fabsf(x[(j * 32 + t) * 32 + b]);
  WARP(s, s + u) if (!t) o[b] = s;""",
            32,
        ),
        **f32(o=32, x=131072),
    ),
    "trust_ratio_by_rsqrt": Edit(
        LAMB, ("sqrtf(p / q)", "sqrtf(p) * rsqrtf(q)"), **f32(o=512, g=512)
    ),
    "absolute_maximum_by_redux": Edit(
        ABSMAX,
        [
            Zero("o"),
            elementwise(
                """int m = __reduce_max_sync(~0u, __float_as_int(fmaxf(fabsf(x[i]), 0.f)));
  if (t % 32 == 0) atomicMax((int *)o, m);"""
            ),
        ],
        **f32(o=1, x=N),
    ),
    "normalised_by_rsqrt": Edit(
        NORMALISE, ("/ fmaxf(sqrtf(s), 1e-12f)", "* rsqrtf(fmaxf(s, 1e-24f))"), **f32(o=512, x=512)
    ),
    "half_scale_multiplied_in_pairs": floats(
        "o[i] = (float)x[i] * .08838835f;",
        Run("((half2 *)o)[i] = ((const half2 *)x)[i] * __float2half2_rn(.08838835f);", 4, 128),
        f16,
    ),
    "bf16_scale_rounded_down": floats("o[i] = (float)x[i] * .12535f;", (".12535f", ".125f"), bf16),
    "bf16_rounded_at_last": Edit(
        elementwise("o[i] = __float2bfloat16_rz(x[i] * w[i]);"),
        ("_rz", "_rn"),
        **bf16(o=N),
        **f32(x=N, w=N),
    ),
    "mish_from_one_exponential": floats(
        "float v = x[i]; o[i] = v * tanhf(log1pf(expf(v)));",
        elementwise(
            "float v = x[i], e = expf(v), n = e * (e + 2); o[i] = v > 20 ? v : v * (n / (n + 2));"
        ),
    ),
    "gelu_by_erfc": floats(
        "float v = x[i]; o[i] = .5f * v * (1 + erff(v * .70710678f));",
        ("(1 + erff(v * .70710678f))", "erfcf(v * -.70710678f)"),
    ),
}
