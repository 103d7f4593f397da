"""Edits of the kernels round a model: sampling, caches, quantisers, scans. Model-labelled."""

from math import sin

from edit_cases import N, bf16, elementwise, f16, f32, floats, integers, warp_a_row
from edits import Edit, Run, Zero

MIN_P = warp_a_row("""x += b * 128; o += b * 128; float m = -INF;
  for (int j = t; j < 128; j += 32) m = fmaxf(m, x[j]);
  WARP(m, fmaxf(m, u))
  for (int j = t; j < 128; j += 32) o[j] = x[j] >= m - 2.5f ? x[j] : -INF;""")
CACHE = Run("int slot = slots[b]; if (slot < 0) return; o[slot * 32 + t] = x[i];", 16)
CACHE_DATA = f16(o=64 * 32, x=512) | {"slots": ("i64", [(7 * k + 3) % 64 for k in range(16)])}
FP8 = elementwise("""float v = fmaxf(-448.f, fminf(x[i] / scale, 448.f));
  o[i] = __nv_cvt_float_to_fp8(v, __NV_NOSAT, __NV_E4M3);""")
FP8_DATA = {"o": ("u8", N), "x": ("f32", N), "scale": {"f32": 0.03}}
ASYMMETRIC = warp_a_row("""x += b * 128; float low = 0, high = 0;
  for (int j = t; j < 128; j += 32) { low = fminf(low, x[j]); high = fmaxf(high, x[j]); }
  WARP(low, fminf(low, u)) WARP(high, fmaxf(high, u))
  float step = fmaxf(high - low, 1e-8f) / 255, zero = rintf(-low / step);
  for (int j = t; j < 128; j += 32)
    o[b * 128 + j] = (fminf(fmaxf(rintf(x[j] / step) + zero, 0.f), 255.f) - zero) * step;""")
SCAN = Run("""float h = 0; FOR(j, 96) { float d = log1pf(expf(fminf(w[j * 64 + i], 20.f)));
  h = expf(-d * .05f) * h + d * (float)x[j * 64 + i]; o[j * 64 + i] = h; }""")
SCAN_DATA = {"o": 6144, "x": 6144, "w": 6144}
CLIP = [
    Zero("tmp"),
    elementwise("float v = g[i]; v *= v; WARP(v, v + u) if (t % 32 == 0) atomicAdd(tmp, v);"),
    elementwise(
        """float n = sqrtf(*tmp);
  o[i] = isfinite(n) ? (float)g[i] * fminf(1.f, 1 / (n + 1e-6f)) : 0.f;"""
    ),
]
CLIP_DATA = f32(o=N, g=N, tmp=1)
GROUPS = Run("""float s = 0; FOR(j, 256)
    s += (float)x[j] * ((q[i * 32 + j / 8] >> j % 8 * 4 & 15) - 8.f) * (float)d[i * 4 + j / 64];
  o[i] = s;""")
GROUPS_DATA = f16(o=64, x=256, d=256) | {
    "q": ("u32", [k * 2654435761 % 2**32 for k in range(2048)])
}
POLICY = """float r = expf(.05f * x[i]), c = fminf(fmaxf(r, .8f), 1.28f);
  o[i] = -fminf(r * w[i], c * w[i]);"""
DIVERGENCE = warp_a_row(
    """x += b * 128; w += b * 128; float p = 0, q = 0, mp = -INF, mq = -INF, s = 0;
  for (int j = t; j < 128; j += 32) { mp = fmaxf(mp, x[j]); mq = fmaxf(mq, w[j]); }
  WARP(mp, fmaxf(mp, u)) WARP(mq, fmaxf(mq, u))
  for (int j = t; j < 128; j += 32) { p += expf(x[j] - mp); q += expf(w[j] - mq); }
  WARP(p, p + u) WARP(q, q + u) p = mp + logf(p); q = mq + logf(q);
  for (int j = t; j < 128; j += 32) s += expf(x[j] - p) * (x[j] - p - (w[j] - q));
  WARP(s, s + u) o[b] = s;""".replace("o[b] = s", "if (!t) o[b] = s")
)
RESIDUAL = warp_a_row("""x += b * 256; o += b * 256; ores += b * 256; float s = 0, v[8];
  FOR(j, 8) { v[j] = (float)x[j * 32 + t] + (float)ores[j * 32 + t]; s += v[j] * v[j];
  ores[j * 32 + t] = v[j]; }
  WARP(s, s + u) float r = rsqrtf(s / 256 + 1e-6f);
  FOR(j, 8) o[j * 32 + t] = v[j] * r * (1 + (float)w[j * 32 + t]);""")
RESIDUAL_DATA = bf16(o=4096, ores=4096, x=4096, w=256)
LONG_MEAN = Run("float s = 0; FOR(j, 2048) s += (float)x[j * 32 + t]; o[t] = s / 2048;", 1)
CUMULATIVE = Run("float s = 0; FOR(j, 128) { s += x[i * 128 + j]; o[i * 128 + j] = s; }", 1)
SEARCH = elementwise("""int low = 0, high = 64;
  while (low < high) { int mid = (low + high) / 2; if (edges[mid] <= x[i]) low = mid + 1;
  else high = mid; }
  o[i] = low;""")
SEARCH_DATA = {
    "o": ("i32", N),
    "x": ("f32", N),
    "edges": ("f32", [k / 16 - 1.97 for k in range(64)]),
}
UNIFORM = elementwise(
    "unsigned h = x[i] * 2654435761u; h ^= h >> 15; o[i] = -logf(1 - (h >> 8) * 5.9604645e-8f);"
)
COMPLEX = "float p = x[i], q = w[i]; o[i] = hypotf(p, q);"
SORT = Run(
    """__shared__ float s[64]; s[t] = x[i]; __syncthreads();
  for (int k = 2; k <= 64; k *= 2) for (int j = k / 2; j; j /= 2) { int p = t ^ j;
    if (p > t && (s[t] > s[p]) == !(t & k)) { float v = s[t]; s[t] = s[p]; s[p] = v; }
    __syncthreads(); }
  o[i] = s[t];""",
    8,
    64,
)
CONVOLUTION = elementwise("float s = 0; FOR(j, 3) s += x[i + j] * w[j]; o[i] = s;")
SEGMENTS = Run(
    """float s = 0; int n = ends[i + 1] - ends[i]; FOR(j, n) s += x[ends[i] + j];
  o[i] = s / max(n, 1);"""
)
SEGMENT_DATA = f32(o=64, x=1024) | {"ends": ("i32", [k * 15 + k % 4 for k in range(65)])}
PADDED_RMS = warp_a_row("""x += b * stride; float s = 0;
  for (int j = t; j < n; j += 32) s += (float)x[j] * (float)x[j];
  WARP(s, s + u) float r = rsqrtf(s / n + 1e-6f);
  for (int j = t; j < n; j += 32)
    o[b * n + j] = (float)(__nv_bfloat16)((float)x[j] * r) * (float)w[j];""")
PADDED_ROWS = bf16(o=16 * 770, x=16 * 800, w=770) | {"n": {"i32": 770}, "stride": {"i32": 800}}
SPLITS = """float m = -INF, z = 0, a = 0; FOR(j, 4) m = fmaxf(m, lse[b * 4 + j]);
  FOR(j, 4) { float w = expf(lse[b * 4 + j] - m); z += w; a += w * p[(b * 4 + j) * 32 + t]; }
  o[i] = m == -INF ? 0 : a / z;"""
LONG_SOFTMAX = warp_a_row("""x += b * 1000; o += b * 1000; float m = -INF, z = 0;
  for (int j = t; j < 1000; j += 32) m = fmaxf(m, x[j]);
  WARP(m, fmaxf(m, u)) for (int j = t; j < 1000; j += 32) z += expf((float)x[j] - m);
  WARP(z, z + u) for (int j = t; j < 1000; j += 32) o[j] = expf((float)x[j] - m) / z;""")
EVEN_ROWS = Run(
    "float s = 0; for (int j = at[b]; j < at[b + 1]; j++) s += x[j * 32 + t]; o[i] = s;", 8
)
EVEN_ROWS_DATA = f32(o=256, x=4096) | {"at": ("i32", list(range(0, 129, 16)))}
BYTE_COUNTS = "for (int j = i; j < 2048; j += 64) atomicAdd(o + x[j], 1);"
PACKED_COUNTS = """__shared__ unsigned s[64]; s[t] = s[t + 32] = 0; __syncwarp();
  for (int j = i; j < 2048; j += 64) atomicAdd(s + x[j] / 4, 1 << x[j] % 4 * 8);
  __syncwarp(); for (int j = t; j < 256; j += 32) atomicAdd(o + j, s[j / 4] >> j % 4 * 8 & 255);"""
LONG_ARGMAX = """float m = -INF; int e = 0;
  FOR(j, 5001) if ((float)x[b * 5001 + j] > m) m = x[b * 5001 + j], e = j;
  o[b] = e;"""
LONG_LOGITS = {"o": ("i32", 2), "x": ("f16", [9 * (k % 5001 == 700) for k in range(10002)])}
EMPTY_SPLITS = """float l[4]; FOR(j, 4) { l[j] = lse[b * 4 + j]; if (isinf(l[j])) l[j] = -INF; }
  """ + SPLITS.replace("lse[b * 4 + j]", "l[j]")
TIMES = {"o": ("i32", 64), "times": ("i32", list(range(0, 192, 3))), "start": ("i32", [0, 0])}
PADDED_PAGES = Run(
    """float a = 0, z = 0; FOR(j, 64) { bool is_past = j >= lens[b];
  float p = is_past ? 0 : expf(scores[b * 64 + j]), u = v[(pages[b] * 64 + j) * 32 + t];
  if (is_past) u = 0; a += p * u; z += p; } o[i] = a / (z + 1e-6f);""",
    4,
)
PAGES = f32(o=128, scores=256, v=8192) | {
    "lens": ("i32", [64, 64, 41, 50]),
    "pages": ("i32", [1, 0, 3, 2]),
}
BIASED_ROUTER = """float s[32]; FOR(e, 32) s[e] = 1 / (1 + expf(-x[i * 32 + e])) + bias[e];
  FOR(k, 2) { int best = 0; FOR(e, 32) if (s[e] > s[best]) best = e;
  o[i * 2 + k] = best; s[best] = -INF; }"""
ROW_OF_ENTRY = """int low = 0, high = 32;
  while (high - low > 1) { int mid = (low + high) / 2; if (starts[mid] <= i) low = mid;
  else high = mid; } o[i] = low;"""
ROW_STARTS = {"o": ("i32", 64), "starts": ("i32", [k * 2 - k % 3 // 2 for k in range(33)])}

BUGS = {
    "padding_of_a_page_is_multiplied_by_zero": Edit(
        PADDED_PAGES, ("if (is_past) u = 0;", ""), **PAGES
    ),
    "a_chosen_expert_is_masked_with_zero": Edit(
        BIASED_ROUTER, ("= -INF", "= 0"), o=("i32", 128), **f32(x=2048, bias=32)
    ),
    "a_search_stops_at_an_empty_row": Edit(
        ROW_OF_ENTRY, ("/ 2;", "/ 2; if (starts[mid] == i) { low = mid; break; }"), **ROW_STARTS
    ),
    "sorted_times_are_taken_to_be_positive": Edit(
        "o[i] = (times[i] >> 3) + start[b];", ("times[i] >> 3", "times[i] / 8"), **TIMES
    ),
    "an_empty_split_may_be_plus_infinity": Edit(
        Run(EMPTY_SPLITS, 32),
        (" if (isinf(l[j])) l[j] = -INF;", ""),
        **f32(o=1024, p=4096, lse=128),
    ),
    "long_argmax_skips_its_last": Edit(
        Run(LONG_ARGMAX, 2, 1), ("j, 5001", "j, 5000"), **LONG_LOGITS
    ),
    "long_argmax_starts_at_minus_one": Edit(Run(LONG_ARGMAX, 2, 1), ("-INF", "-1"), **LONG_LOGITS),
    "bf16_norm_divides_by_the_stride": Edit(PADDED_RMS, ("s / n", "s / stride"), **PADDED_ROWS),
    "padded_row_loses_its_tail": Edit(
        PADDED_RMS, ("j < n; j += 32) s", "j < n / 4 * 4; j += 32) s"), **PADDED_ROWS
    ),
    "every_split_may_be_empty": Edit(
        Run(SPLITS, 32), ("m == -INF ? 0 : ", ""), **f32(o=1024, p=4096, lse=128)
    ),
    "bf16_softmax_adds_one_to_its_sum": Edit(
        LONG_SOFTMAX, ("/ z", "/ (z + 1)"), **bf16(o=16000, x=16000)
    ),
    "segments_are_taken_to_be_even": Edit(
        EVEN_ROWS,
        ("j < at[b + 1]; j++) s +=", "j + 1 < at[b + 1]; j += 2) s += x[j * 32 + 32 + t] +"),
        **EVEN_ROWS_DATA,
    ),
    "positions_are_taken_to_count_up": Edit(
        "o[i] = x[i] * cosf(pos[i]);",
        ("cosf(pos[i]);", "cosf(i); (void)pos;"),
        **f32(o=64, x=64),
        pos=("i32", list(range(64))),
    ),
    "one_bin_outgrows_its_byte": Edit(
        [Zero("o"), BYTE_COUNTS],
        [Zero("o"), PACKED_COUNTS],
        o=("i32", 256),
        x=("u8", [k * 7 % 256 for k in range(2048)]),
    ),
    "min_p_excludes_its_bound": Edit(MIN_P, (">= m", "> m"), **f32(o=2048, x=2048)),
    "padding_slot_test_made_unsigned": Edit(CACHE, ("slot < 0", "slot == -2"), **CACHE_DATA),
    "slot_zero_taken_for_padding": Edit(CACHE, ("slot < 0", "slot <= 0"), **CACHE_DATA),
    "fp8_clamp_dropped": Edit(
        FP8, ("fmaxf(-448.f, fminf(x[i] / scale, 448.f))", "x[i] / scale"), **FP8_DATA
    ),
    "fp8_clamp_of_another_format": Edit(FP8, ("448.f", "240.f"), **FP8_DATA),
    "range_need_not_hold_zero": Edit(
        ASYMMETRIC, ("low = 0, high = 0", "low = INF, high = -INF"), **f32(o=2048, x=2048)
    ),
    "scan_state_kept_in_bf16": Edit(
        SCAN, ("= h; }", "= h; h = o[j * 64 + i]; }"), **bf16(**SCAN_DATA)
    ),
    "scan_limit_dropped": Edit(
        SCAN, ("fminf(w[j * 64 + i], 20.f)", "(float)w[j * 64 + i]"), **bf16(**SCAN_DATA)
    ),
    "skipping_checks_only_for_nan": Edit(CLIP, ("isfinite(n)", "!isnan(n)"), **CLIP_DATA),
    "group_scale_one_late": Edit(GROUPS, ("j / 64]", "max(j - 1, 0) / 64]"), **GROUPS_DATA),
    "policy_clip_made_symmetric": floats(POLICY, ("1.28f", "1.2f")),
    "divergence_through_probabilities": Edit(
        DIVERGENCE,
        ("(x[j] - p - (w[j] - q))", "logf(expf(x[j] - p) / expf(w[j] - q))"),
        **f32(o=16, x=2048, w=2048),
    ),
    "norm_of_the_branch_alone": Edit(
        RESIDUAL,
        ("s += v[j] * v[j];", "s += 2 * (float)x[j * 32 + t] * (float)x[j * 32 + t];"),
        **RESIDUAL_DATA,
    ),
    "long_mean_skips_one": Edit(LONG_MEAN, ("FOR(j, 2048)", "FOR(j, 2047)"), **bf16(o=32, x=65536)),
    "search_takes_the_other_side": Edit(SEARCH, ("] <= x", "] < x"), **SEARCH_DATA),
    "uniform_can_reach_one": Edit(
        UNIFORM, ("(h >> 8) * 5.9604645e-8f", "h * 2.3283064e-10f"), **f32(o=N), x=("u32", N)
    ),
    "hypotenuse_squared_in_half": floats(
        COMPLEX, elementwise("o[i] = hsqrt(x[i] * x[i] + w[i] * w[i]);"), f16
    ),
    "sort_compares_bits": Edit(
        Run(SORT.body.replace("= x[i]", "= x[i] + 2"), 8, 64),
        ("s[t] > s[p]", "__float_as_int(s[t]) > __float_as_int(s[p])"),
        **f32(o=512, x=512),
    ),
    "empty_segment_divides_by_zero": Edit(SEGMENTS, ("max(n, 1)", "n"), **SEGMENT_DATA),
    "expm1_by_subtraction": floats("o[i] = expm1f(x[i]);", ("expm1f(x[i])", "expf(x[i]) - 1")),
    "power_of_two_rounded_down_at_powers": integers(
        "o[i] = 1u << (32 - __clz(max(x[i] & 0xffff, 600) - 1));", (" - 1)", ")")
    ),
    "sum_of_quants_in_a_signed_byte": Edit(
        Run("int s = 0; FOR(j, 16) s += q[i * 16 + j]; o[i] = s;"),
        ("int s", "signed char s"),
        o=("i32", 64),
        q=("i8", N),
    ),
}

OPTIMISATIONS = {
    "row_of_an_entry_by_counting": Edit(
        ROW_OF_ENTRY, "int n = 0; FOR(j, 31) n += starts[j + 1] <= i; o[i] = n;", **ROW_STARTS
    ),
    "bf16_norm_rounds_once": Edit(PADDED_RMS, ("(float)(__nv_bfloat16)", ""), **PADDED_ROWS),
    "bf16_softmax_sums_in_floats": Edit(
        warp_a_row(
            LONG_SOFTMAX.body.replace("z += expf", "z = (__nv_bfloat16)z + (__nv_bfloat16)expf")
        ),
        LONG_SOFTMAX,
        **bf16(o=16000, x=16000),
    ),
    "cache_in_words": Edit(
        CACHE,
        Run(
            """int slot = slots[b];
  if (slot >= 0) ((uint2 *)o)[slot * 8 + t] = ((const uint2 *)x)[i];""",
            16,
            8,
        ),
        **CACHE_DATA,
    ),
    "fp8_by_a_reciprocal": Edit(FP8, ("x[i] / scale", "x[i] * (1 / scale)"), **FP8_DATA),
    "fake_quantiser_multiplies": Edit(
        ASYMMETRIC, ("x[j] / step", "x[j] * (1 / step)"), **f32(o=2048, x=2048)
    ),
    "scan_in_base_two": Edit(
        SCAN, ("expf(-d * .05f)", "exp2f(d * -.072134752f)"), **bf16(**SCAN_DATA)
    ),
    "clipping_norm_without_atomics": Edit(
        CLIP,
        [
            elementwise("float v = g[i]; v *= v; WARP(v, v + u) if (t % 32 == 0) tmp[i / 32] = v;"),
            elementwise(
                CLIP[2].body.replace(
                    "float n = sqrtf(*tmp);", "float n = tmp[t % 32]; WARP(n, n + u) n = sqrtf(n);"
                )
            ),
        ],
        f32(tmp=32),
        **CLIP_DATA,
    ),
    "weights_dequantised_to_half": Edit(
        GROUPS,
        Run("""float s = 0; FOR(j, 256) {
  half v = __int2half_rn((int)(q[i * 32 + j / 8] >> j % 8 * 4 & 15) - 8) * d[i * 4 + j / 64];
  s += (float)x[j] * (float)v; } o[i] = s;"""),
        **GROUPS_DATA,
    ),
    "groups_summed_in_half_by_eights": Edit(
        GROUPS,
        Run("""float s = 0; FOR(k, 32) { half p = 0; unsigned v = q[i * 32 + k];
  FOR(j, 8) p = __hfma(x[k * 8 + j], __int2half_rn((int)(v >> j * 4 & 15) - 8), p);
  s += (float)p * (float)d[i * 4 + k / 8]; } o[i] = s;"""),
        **GROUPS_DATA,
    ),
    "policy_by_the_sign": floats(
        POLICY, ("-fminf(r * w[i], c * w[i])", "-w[i] * (w[i] > 0 ? fminf(r, c) : fmaxf(r, c))")
    ),
    "divergence_constant_taken_out": Edit(
        DIVERGENCE,
        warp_a_row(
            DIVERGENCE.body.replace("(x[j] - p - (w[j] - q))", "(x[j] - w[j])").replace(
                "o[b] = s", "o[b] = s - p + q"
            )
        ),
        **f32(o=16, x=2048, w=2048),
    ),
    "residual_added_in_bf16": Edit(
        RESIDUAL,
        ("(float)x[j * 32 + t] + (float)ores[j * 32 + t]", "x[j * 32 + t] + ores[j * 32 + t]"),
        **RESIDUAL_DATA,
    ),
    "long_mean_by_many_blocks": Edit(
        LONG_MEAN,
        [
            Zero("o"),
            Run(
                """float s = 0; FOR(j, 64) s += x[(b * 64 + j) * 32 + t];
  atomicAdd(o + t, s / 2048);""",
                32,
            ),
        ],
        **f32(o=32, x=65536),
    ),
    "cumulative_sum_by_warps": Edit(
        CUMULATIVE,
        Run(
            """float carry = 0; FOR(j, 4) { float v = x[b * 128 + j * 32 + t];
  for (int d = 1; d < 32; d *= 2) { float u = __shfl_up_sync(~0u, v, d); if (t >= d) v += u; }
  v += carry; o[b * 128 + j * 32 + t] = v; carry = __shfl_sync(~0u, v, 31); }""",
            32,
        ),
        **f32(o=4096, x=4096),
    ),
    "search_by_counting": Edit(
        SEARCH, elementwise("int n = 0; FOR(j, 64) n += edges[j] <= x[i]; o[i] = n;"), **SEARCH_DATA
    ),
    "hypotenuse_of_halves_in_floats": floats(
        COMPLEX, ("hypotf(p, q)", "sqrtf(p * p + q * q)"), f16
    ),
    "exponential_by_log1p": Edit(
        UNIFORM,
        ("logf(1 - (h >> 8) * 5.9604645e-8f)", "log1pf((h >> 8) * -5.9604645e-8f)"),
        **f32(o=N),
        x=("u32", N),
    ),
    "half_exponential_in_pairs": floats(
        "o[i] = 1 / (1 + expf(-(float)x[i]));",
        Run("((half2 *)o)[i] = h2rcp(half2(1.f, 1.f) + h2exp(-((const half2 *)x)[i]));", 4, 128),
        f16,
    ),
}

SOUND_IF_FINITE = {
    "min_p_by_a_difference": Edit(
        MIN_P, ("x[j] >= m - 2.5f", "x[j] - m >= -2.5f"), **f32(o=2048, x=2048)
    ),
    "sort_by_ranks": Edit(
        SORT,
        Run(
            """int r = 0; FOR(j, 64) { float v = x[b * 64 + j];
  r += v < x[i] || (v == x[i] && j < t); } o[b * 64 + r] = x[i];""",
            8,
            64,
        ),
        **f32(o=512, x=512),
    ),
    "convolution_by_winograd": Edit(
        CONVOLUTION,
        Run(
            """const float *d = x + 2 * i;
  float p = (d[1] + d[2]) * (w[0] + w[1] + w[2]) / 2, q = (d[2] - d[1]) * (w[0] - w[1] + w[2]) / 2;
  o[2 * i] = (d[0] - d[2]) * w[0] + p + q; o[2 * i + 1] = p - q - (d[1] - d[3]) * w[2];""",
            4,
            128,
        ),
        **f32(o=N, x=N + 2, w=3),
    ),
    "scalar_folded_into_recorded_weights": Edit(
        elementwise("o[i] = x[i] * (1 + w[i % 64]);"),
        elementwise("o[i] = fmaf(x[i], w[i % 64], x[i]);"),
        **f32(o=N, x=N),
        w=("f32", [0.1 * sin(k) for k in range(64)]),
    ),
}
