/* strip.h - vectors of at most eight lanes, for work that crosses lanes.
 *
 * A strip is one or two quads of four words. Processors rearrange words cheaply within a quad, and
 * load or store each quad by itself.
 */
#ifndef KREPLAY_CPU_OPS_VECTOR_STRIP_H
#define KREPLAY_CPU_OPS_VECTOR_STRIP_H

#include "cpu/ops/vector/simd.h"

#include "cpu/run/quad.h"

enum { STRIP = WIDTH < 8 ? WIDTH : 8, STRIPS = LANES / STRIP };

typedef uint32_t strip __attribute__((vector_size(4 * STRIP)));
typedef int32_t signed_strip __attribute__((vector_size(4 * STRIP)));
typedef float float_strip __attribute__((vector_size(4 * STRIP)));

/* In each quad, picks from a's words (0 to 3) and b's (4 to 7). */
#if WIDTH > 4
#define LOW(i) ((i) / 4 * 8 + (i) % 4)
#define IN_QUADS(a, b, i, j, k, l)                                                                 \
	SHUFFLE(a, b, LOW(i), LOW(j), LOW(k), LOW(l), LOW(i) + 4, LOW(j) + 4, LOW(k) + 4,          \
		LOW(l) + 4)
#else
#define IN_QUADS SHUFFLE
#endif

INLINE strip strip_load(const void *from)
{
	strip s;
	memcpy(&s, from, sizeof(s));
	return s;
}

INLINE void strip_store(void *to, strip s)
{
	memcpy(to, &s, sizeof(s));
}

/* Where a strip is one quad, both addresses must be the same. */
INLINE strip strip_of_quads(const void *first, const void *last)
{
#if WIDTH > 4
	return (strip)_mm256_inserti128_si256(_mm256_castsi128_si256(_mm_loadu_si128(first)),
					      _mm_loadu_si128(last), 1);
#else
	(void)last;
	return strip_load(first);
#endif
}

/* The same quad throughout. */
INLINE strip strip_repeating(const void *words)
{
#if WIDTH > 4
	return (strip)_mm256_broadcastsi128_si256(_mm_loadu_si128(words));
#else
	return strip_load(words);
#endif
}

INLINE quad strip_quad(strip s, unsigned index)
{
#if WIDTH > 4
	return (quad)(index ? _mm256_extracti128_si256((__m256i)s, 1)
			    : _mm256_castsi256_si128((__m256i)s));
#else
	(void)index;
	return s;
#endif
}

/* One word of each quad, throughout that quad. */
INLINE strip strip_spread(strip s, unsigned word)
{
	return word == 0   ? IN_QUADS(s, s, 0, 0, 0, 0)
	       : word == 1 ? IN_QUADS(s, s, 1, 1, 1, 1)
	       : word == 2 ? IN_QUADS(s, s, 2, 2, 2, 2)
			   : IN_QUADS(s, s, 3, 3, 3, 3);
}

/* In each quad, word j of s[i] and word i of s[j] change places. */
INLINE void strips_transpose(strip s[4])
{
	strip a = IN_QUADS(s[0], s[1], 0, 4, 1, 5), b = IN_QUADS(s[2], s[3], 0, 4, 1, 5);
	strip c = IN_QUADS(s[0], s[1], 2, 6, 3, 7), d = IN_QUADS(s[2], s[3], 2, 6, 3, 7);
	s[0] = IN_QUADS(a, b, 0, 1, 4, 5);
	s[1] = IN_QUADS(a, b, 2, 3, 6, 7);
	s[2] = IN_QUADS(c, d, 0, 1, 4, 5);
	s[3] = IN_QUADS(c, d, 2, 3, 6, 7);
}

/* a * b + c, rounded once, for factors of at most 12 significant bits. Their product is exact in a
 * double, which has enough digits for the two roundings of the sum to be as one. */
INLINE float_strip strip_add_product(float_strip a, float_strip b, float_strip c)
{
#if WIDTH > 4
	return _mm256_fmadd_ps(a, b, c);
#else
	typedef double wide __attribute__((vector_size(8 * STRIP)));
	wide sum = __builtin_convertvector(a, wide) * __builtin_convertvector(b, wide) +
		   __builtin_convertvector(c, wide);
	return __builtin_convertvector(sum, float_strip);
#endif
}

/* The values of the low and the high f16 of each word. A NaN stays some NaN. */
INLINE void strip_from_halves(strip words, float_strip *low, float_strip *high)
{
#if WIDTH > 4
	const __m256i order = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15));
	__m256i sorted = _mm256_permute4x64_epi64(_mm256_shuffle_epi8((__m256i)words, order), 0xd8);
	*low = _mm256_cvtph_ps(_mm256_castsi256_si128(sorted));
	*high = _mm256_cvtph_ps(_mm256_extracti128_si256(sorted, 1));
#else
	float values[2][STRIP];
	for (unsigned i = 0; i < STRIP; i++) {
		values[0][i] = half_to_float(words[i]);
		values[1][i] = half_to_float(words[i] >> 16);
	}
	*low = (float_strip)strip_load(values[0]);
	*high = (float_strip)strip_load(values[1]);
#endif
}

#if WIDTH > 4
/* The values of as many neighbouring f16 as a strip or a vector has lanes. */
INLINE float_strip strip_of_halves(const void *halves)
{
	return _mm256_cvtph_ps(_mm_loadu_si128(halves));
}

INLINE float_vec vec_of_halves(const void *halves)
{
#if WIDTH == 16
	return (float_vec)_mm512_cvtph_ps(_mm256_loadu_si256(halves));
#else
	return strip_of_halves(halves);
#endif
}

/* The first two words of every quad, and then the last two of every quad. */
INLINE vec vec_sort_pairs(vec words)
{
#if WIDTH == 16
	return (vec)SHUFFLE((pair_vec)words, (pair_vec)words, 0, 2, 4, 6, 1, 3, 5, 7);
#else
	return (vec)_mm256_permute4x64_epi64((__m256i)words, 0xd8);
#endif
}

/* Of 8x8 halves, s[i] holds rows i and i + 4 before, and columns 2i and 2i + 1 afterwards. */
INLINE void strips_transpose_halves(strip s[4])
{
	strip upper[2] = { (strip)_mm256_unpacklo_epi16((__m256i)s[0], (__m256i)s[1]),
			   (strip)_mm256_unpackhi_epi16((__m256i)s[0], (__m256i)s[1]) },
	      lower[2] = { (strip)_mm256_unpacklo_epi16((__m256i)s[2], (__m256i)s[3]),
			   (strip)_mm256_unpackhi_epi16((__m256i)s[2], (__m256i)s[3]) };
	FOR_UNROLLED (unsigned i = 0; i < 2; i++) {
		s[2 * i] = (strip)_mm256_permute4x64_epi64(
			(__m256i)IN_QUADS(upper[i], lower[i], 0, 4, 1, 5), 0xd8);
		s[2 * i + 1] = (strip)_mm256_permute4x64_epi64(
			(__m256i)IN_QUADS(upper[i], lower[i], 2, 6, 3, 7), 0xd8);
	}
}

/* As strip_spread. */
INLINE float_vec vec_spread(float_vec v, unsigned word)
{
#if WIDTH == 16
	return (float_vec)(word == 0   ? _mm512_permute_ps(v, 0x00)
			   : word == 1 ? _mm512_permute_ps(v, 0x55)
			   : word == 2 ? _mm512_permute_ps(v, 0xaa)
				       : _mm512_permute_ps(v, 0xff));
#else
	return (float_vec)strip_spread((strip)v, word);
#endif
}

/* A bit for each lane where either is a NaN. */
INLINE uint32_t vec_unordered(float_vec a, float_vec b)
{
#if WIDTH == 16
	return _mm512_cmp_ps_mask(a, b, _CMP_UNORD_Q);
#else
	return (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_UNORD_Q));
#endif
}
#endif

/* The opposite of strip_from_halves, rounding to nearest. */
INLINE strip strip_to_halves(float_strip low, float_strip high)
{
#if WIDTH > 4
	const __m256 nan = (__m256)_mm256_set1_epi32(0x7fffffff);
	__m128i a = _mm256_cvtps_ph(_mm256_blendv_ps(low, nan, (__m256)(low != low)), 0),
		b = _mm256_cvtps_ph(_mm256_blendv_ps(high, nan, (__m256)(high != high)), 0);
	return (strip)_mm256_set_m128i(_mm_unpackhi_epi16(a, b), _mm_unpacklo_epi16(a, b));
#else
	strip words = { 0 };
	for (unsigned i = 0; i < STRIP; i++)
		words[i] = float_to_half(low[i]) | float_to_half(high[i]) << 16;
	return words;
#endif
}

/* All ones in the lanes where either is a NaN. */
INLINE strip strip_unordered(float_strip a, float_strip b)
{
#if WIDTH > 4
	return (strip)_mm256_cmp_ps(a, b, _CMP_UNORD_Q);
#else
	return ~(strip)((a <= b) | (a > b));
#endif
}

/* The larger or the smaller; b where neither is. */
INLINE strip strip_extreme(float_strip a, float_strip b, bool wants_larger)
{
#if WIDTH > 4
	return (strip)(wants_larger ? _mm256_max_ps(a, b) : _mm256_min_ps(a, b));
#else
	return vec_select((vec)(wants_larger ? a > b : a < b), (vec)a, (vec)b);
#endif
}

/* For the result of a comparison. */
INLINE bool strip_any(strip truth)
{
#if WIDTH > 4
	return _mm256_movemask_ps((__m256)truth);
#else
	return !vec_is_zero(truth);
#endif
}

/* Gives each NaN of a plane the bits that a GPU would. Results seldom hold one, so it is cheaper to
 * look for any than to treat all. */
OUT_OF_LINE void replace_nans(uint32_t *words)
{
	EVERY_LANE (i)
		words[i] = float_result(as_float(words[i]));
}

INLINE bool has_nan(const uint32_t *words)
{
	strip nans = { 0 };
	FOR_UNROLLED (unsigned i = 0; i < LANES; i += 2 * STRIP)
		nans |= strip_unordered((float_strip)strip_load(words + i),
					(float_strip)strip_load(words + i + STRIP));
	return UNLIKELY(strip_any(nans));
}

#endif
