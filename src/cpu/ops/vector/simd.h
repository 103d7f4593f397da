/* simd.h - a warp's lanes as the processor's vectors.
 *
 * The files of this folder are compiled once for each instruction set, and give the same bits in
 * all. Most are plain loops over lanes, which the compiler vectorises. This is the only place that
 * names the processor's own operations.
 */
#ifndef KREPLAY_CPU_OPS_VECTOR_SIMD_H
#define KREPLAY_CPU_OPS_VECTOR_SIMD_H

#if defined(BUILD_AVX512)
#define THIS_ISA ISA_AVX512
#define FOR_THIS_ISA(name) name##_avx512
#define THIS_NAME "avx512"
#define WIDTH 16
#elif defined(BUILD_AVX2)
#define THIS_ISA ISA_AVX2
#define FOR_THIS_ISA(name) name##_avx2
#define THIS_NAME "avx2"
#define WIDTH 8
#else
#define THIS_ISA ISA_PORTABLE
#define FOR_THIS_ISA(name) name##_portable
#define THIS_NAME "portable"
#define WIDTH 4
#endif

#include "cpu/ops/row.h"

#include <string.h>
#if WIDTH > 4
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE static __attribute__((noinline, unused))

typedef uint32_t vec __attribute__((vector_size(4 * WIDTH)));
typedef int32_t signed_vec __attribute__((vector_size(4 * WIDTH)));
typedef float float_vec __attribute__((vector_size(4 * WIDTH)));

/* Lanes are independent even where a destination is also a source. */
#ifdef __clang__
#define EVERY_LANE(i)                                                                              \
	_Pragma("clang loop vectorize(assume_safety)") for (unsigned i = 0; (i) < LANES; (i)++)
#else
#define EVERY_LANE(i) _Pragma("GCC ivdep") for (unsigned i = 0; (i) < LANES; (i)++)
#endif
/* `i` is the first lane of each vector. */
#define EVERY_VECTOR(i) _Pragma("GCC unroll 8") for (unsigned i = 0; (i) < LANES; (i) += WIDTH)

#define OPERAND(index) slot_at(warp, ins->op[index])

INLINE vec vec_load(const void *from)
{
	vec v;
	memcpy(&v, from, sizeof(v));
	return v;
}

INLINE void vec_store(void *to, vec v)
{
	memcpy(to, &v, sizeof(v));
}

INLINE vec vec_all(uint32_t value)
{
	return (vec){ 0 } + value;
}

/* 0, 1, 2 and so on, from `first`. */
INLINE vec vec_counting(unsigned first)
{
	static const uint32_t numbers[LANES] = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
						 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
						 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 };
	return vec_load(numbers + first);
}

/* All ones in the lanes from `first` on whose bit is set. */
INLINE vec vec_from_bits(uint32_t bits, unsigned first)
{
	vec own = vec_all(1) << vec_counting(first);
	return (vec)((own & bits) == own);
}

/* The result of a comparison as bits, for the lanes from `first` on. */
INLINE uint32_t vec_to_bits(signed_vec truth, unsigned first)
{
#if WIDTH == 16
	return (uint32_t)_mm512_movepi32_mask((__m512i)truth) << first;
#elif WIDTH == 8
	return (uint32_t)_mm256_movemask_ps((__m256)truth) << first;
#else
	vec own = (vec)truth & (vec){ 1, 2, 4, 8 };
	return (own[0] | own[1] | own[2] | own[3]) << first;
#endif
}

INLINE bool vec_is_zero(vec v)
{
#if WIDTH == 16
	return !_mm512_test_epi32_mask((__m512i)v, (__m512i)v);
#elif WIDTH == 8
	return _mm256_testz_si256((__m256i)v, (__m256i)v);
#else
	return !(v[0] | v[1] | v[2] | v[3]);
#endif
}

typedef uint64_t pair_vec __attribute__((vector_size(4 * WIDTH)));

/* The 64-bit products of the even lanes. */
INLINE pair_vec vec_even_products(pair_vec a, pair_vec b, bool is_signed)
{
#if WIDTH == 16
	return (pair_vec)(is_signed ? _mm512_mul_epi32((__m512i)a, (__m512i)b)
				    : _mm512_mul_epu32((__m512i)a, (__m512i)b));
#elif WIDTH == 8
	return (pair_vec)(is_signed ? _mm256_mul_epi32((__m256i)a, (__m256i)b)
				    : _mm256_mul_epu32((__m256i)a, (__m256i)b));
#else
	return (pair_vec){ extend(a[0], 32, is_signed) * extend(b[0], 32, is_signed),
			   extend(a[1], 32, is_signed) * extend(b[1], 32, is_signed) };
#endif
}

INLINE vec vec_select(vec truth, vec yes, vec no)
{
	return (truth & yes) | (~truth & no);
}

/* Without sign. */
INLINE vec vec_larger(vec a, vec b)
{
#if WIDTH == 16
	return (vec)_mm512_max_epu32((__m512i)a, (__m512i)b);
#elif WIDTH == 8
	return (vec)_mm256_max_epu32((__m256i)a, (__m256i)b);
#else
	return vec_select((vec)(a > b), a, b);
#endif
}

/* Lane i takes words[index[i] % WIDTH]. All WIDTH words must be readable. */
INLINE vec vec_pick(const void *words, vec index)
{
#if WIDTH == 16
	return (vec)_mm512_permutexvar_epi32((__m512i)index, (__m512i)vec_load(words));
#elif WIDTH == 8
	return (vec)_mm256_permutevar8x32_epi32((__m256i)vec_load(words), (__m256i)index);
#else
	vec v = vec_load(words);
	return (vec){ v[index[0] % 4], v[index[1] % 4], v[index[2] % 4], v[index[3] % 4] };
#endif
}

/* Lane i takes four[i % 4]. */
INLINE float_vec vec_repeat_four(const float *four)
{
#if WIDTH == 16
	return (float_vec)_mm512_broadcast_f32x4(_mm_loadu_ps(four));
#elif WIDTH == 8
	return (float_vec)_mm256_broadcast_ps((const __m128 *)(const void *)four);
#else
	return (float_vec)vec_load(four);
#endif
}

/* a * b + c, rounded once. */
INLINE float_vec vec_fused(float_vec a, float_vec b, float_vec c)
{
#if WIDTH == 16
	return (float_vec)_mm512_fmadd_ps((__m512)a, (__m512)b, (__m512)c);
#elif WIDTH == 8
	return (float_vec)_mm256_fmadd_ps((__m256)a, (__m256)b, (__m256)c);
#else
	for (unsigned i = 0; i < WIDTH; i++)
		c[i] = __builtin_fmaf(a[i], b[i], c[i]);
	return c;
#endif
}

INLINE float as_float(uint32_t bits)
{
	float value;
	memcpy(&value, &bits, sizeof(value));
	return value;
}

INLINE uint32_t float_bits(float value)
{
	uint32_t bits;
	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

/* Processors disagree on which NaN an operation gives. GPUs always give this one. */
INLINE uint32_t float_result(float value)
{
	return value != value ? 0x7fffffff : float_bits(value);
}

/* Without branches, so that loops around them are vectorised. */
INLINE float half_to_float(uint32_t half)
{
	uint32_t shifted = (half & 0x7fff) << 13;
	uint32_t finite = float_bits(as_float(shifted + 0x38000000));
	uint32_t tiny = float_bits(as_float(shifted + 0x38800000) - 0x1p-14f);
	uint32_t magnitude = shifted >= 0x0f800000  ? shifted | 0x7f800000
			     : shifted < 0x00800000 ? tiny
						    : finite;
	return as_float(magnitude | (half & 0x8000) << 16);
}

INLINE uint32_t float_to_half(float value)
{
	uint32_t bits = float_bits(value), magnitude = bits & 0x7fffffff;
	uint32_t tiny =
		float_bits(as_float(magnitude) + 0.5f) - 0x3f000000; /* the addition rounds */
	uint32_t normal = (magnitude - 0x38000000 + 0xfff + (magnitude >> 13 & 1)) >> 13;
	uint32_t half = magnitude >= 0x47800000 ? 0x7c00 : magnitude < 0x38800000 ? tiny : normal;
	return magnitude > 0x7f800000 ? 0x7fff : half | (bits >> 16 & 0x8000);
}

INLINE uint32_t float_to_bfloat(float value)
{
	uint32_t bits = float_bits(value);
	return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

#define UNUSED __attribute__((unused))

/* A row that runs a statement for each lane i, whose sources' low words are a, b and c. */
#define FOR_EACH_LANE(name, class, syntax, signature, ...)                                         \
	WARPWIDE(name, class, syntax, signature, .flags = ROW_PURE)                                \
	{                                                                                          \
		uint32_t *d = OPERAND(0);                                                          \
		const uint32_t *as = OPERAND(1), *bs = OPERAND(2), *cs = OPERAND(3);               \
		EVERY_LANE (i) {                                                                   \
			UNUSED const uint32_t a = as[i], b = bs[i], c = cs[i];                     \
			__VA_ARGS__;                                                               \
		}                                                                                  \
	}                                                                                          \
	struct requires_semicolon

/* A row whose result is `expression` of the 32-bit sources a, b and c. */
#define LANEWISE(name, class, syntax, signature, expression)                                       \
	FOR_EACH_LANE(name, class, syntax, signature, d[i] = (uint32_t)(expression))

/* The same for a 64-bit result, as its two words. The sources' high words are ah, bh and ch. */
#define LANEWISE_64(name, class, syntax, signature, low, high)                                     \
	FOR_EACH_LANE(name, class, syntax, signature, {                                            \
		UNUSED const uint32_t ah = as[LANES + i], bh = bs[LANES + i], ch = cs[LANES + i];  \
		d[i] = (uint32_t)(low);                                                            \
		d[LANES + i] = (uint32_t)(high);                                                   \
	})

INLINE uint64_t joined(uint32_t low, uint32_t high)
{
	return low | (uint64_t)high << 32;
}

/* The lanes for which a comparison holds, given those in which it is less and so on. */
INLINE uint32_t relation_bits(unsigned relation, uint32_t less, uint32_t equal, uint32_t greater)
{
	return (relation & IS_LESS ? less : 0) | (relation & IS_EQUAL ? equal : 0) |
	       (relation & IS_GREATER ? greater : 0) |
	       (relation & IS_UNORDERED ? ~(less | equal | greater) : 0);
}

#define LANES_WHERE(condition)                                                                     \
	EVERY_VECTOR (i) {                                                                         \
		float_vec a = (float_vec)vec_load(as + i), b = (float_vec)vec_load(bs + i);        \
		lanes |= vec_to_bits(condition, i);                                                \
	}

/* The lanes in which the relation holds between two planes of f32. */
INLINE uint32_t compare_floats(unsigned relation, const uint32_t *left, const uint32_t *right)
{
	uint32_t opposite = relation & IS_UNORDERED ? ALL_LANES : 0, lanes = 0;
	unsigned ordered = (relation ^ opposite) & (IS_LESS | IS_EQUAL | IS_GREATER);
	const uint32_t *as = ordered & IS_LESS ? left : right,
		       *bs = ordered & IS_LESS ? right : left;
	if (ordered == IS_LESS || ordered == IS_GREATER)
		LANES_WHERE(a < b)
	else if (ordered == IS_EQUAL)
		LANES_WHERE(a == b)
	else if (ordered == (IS_LESS | IS_GREATER))
		LANES_WHERE((a < b) | (a > b))
	else if (ordered == (IS_LESS | IS_EQUAL | IS_GREATER))
		LANES_WHERE((a <= b) | (a > b))
	else
		LANES_WHERE(a <= b)
	return lanes ^ opposite;
}

#endif
