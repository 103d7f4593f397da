/* transfer.h - moving the bytes of a patterned access between memory and planes of words.
 *
 * A load may read a little past its bytes, which ALLOCATION_SLACK allows, and fills inactive lanes
 * too. Lanes store in ascending order, so the highest wins.
 */
#ifndef KREPLAY_CPU_OPS_VECTOR_TRANSFER_H
#define KREPLAY_CPU_OPS_VECTOR_TRANSFER_H

#include "cpu/ops/vector/strip.h"

typedef uint16_t half_vec __attribute__((vector_size(2 * WIDTH)));

INLINE uint32_t word_at(const uint8_t *from)
{
	uint32_t word;
	memcpy(&word, from, sizeof(word));
	return word;
}

/* The word that starts at each lane's address. */
INLINE void gather_words(uint32_t *d, const uint8_t *origin, const int32_t *delta)
{
	EVERY_VECTOR (i) {
		vec words = { 0 };
		FOR_UNROLLED (unsigned j = 0; j < WIDTH; j++)
			words[j] = word_at(origin + delta[i + j]);
		vec_store(d + i, words);
	}
}

/* For one word a lane. `layout` is the pattern's. */
INLINE void load_word(uint32_t *d, const uint8_t *origin, const struct pattern *pattern,
		      enum word_layout layout)
{
	if (layout == LAYOUT_SCATTERED) {
		gather_words(d, origin, pattern->delta);
		return;
	}
	vec words[LANES / WIDTH];
	EVERY_VECTOR (i) {
		const uint8_t *window = origin + pattern->window[i / WIDTH];
		words[i / WIDTH] = layout == LAYOUT_ROW             ? vec_load(origin + 4 * i)
				   : layout == LAYOUT_ONE_WORD      ? vec_all(word_at(origin))
				   : layout == LAYOUT_WHOLE_WINDOWS ? vec_load(window)
				   : layout == LAYOUT_ONE_WORD_WINDOWS
					   ? vec_all(word_at(window))
					   : vec_pick(window, vec_load(pattern->in_window + i));
	}
	EVERY_VECTOR (i)
		vec_store(d + i, words[i / WIDTH]);
}

/* For one or two bytes a lane, in windows. They arrive in the low end of each word. */
INLINE void load_narrow_windows(uint32_t *d, const uint8_t *origin, const struct pattern *pattern)
{
	EVERY_VECTOR (i) {
		int32_t start = pattern->window[i / WIDTH];
		vec place = vec_load(pattern->delta + i) - (uint32_t)start;
		vec_store(d + i, vec_pick(origin + start, place >> 2) >> (place << 3 & 31));
	}
}

/* The first `count` of the four words that start at each lane's address. */
INLINE void load_quads(uint32_t *const *planes, unsigned count, const uint8_t *origin,
		       const int32_t *delta)
{
	FOR_UNROLLED (unsigned i = 0; i < LANES; i += STRIP) {
		strip s[4];
		FOR_UNROLLED (unsigned k = 0; k < 4; k++) {
			unsigned near = i + k, far = near + STRIP - 4;
			s[k] = strip_of_quads(
				origin + (delta ? delta[near] : (int)(near * 4 * count)),
				origin + (delta ? delta[far] : (int)(far * 4 * count)));
		}
		strips_transpose(s);
		FOR_UNROLLED (unsigned k = 0; k < count; k++)
			strip_store(planes[k] + i, s[k]);
	}
}

/* `count` words for every lane. Here and above, a NULL `delta` stands for a row. */
INLINE void store_quads(uint32_t *const *planes, unsigned count, uint8_t *origin,
			const int32_t *delta)
{
	FOR_UNROLLED (unsigned i = 0; i < LANES; i += STRIP) {
		strip s[4];
		FOR_UNROLLED (unsigned k = 0; k < 4; k++)
			s[k] = strip_load(planes[k % count] + i);
		strips_transpose(s);
		FOR_UNROLLED (unsigned k = 0; k < STRIP; k++) {
			quad words = strip_quad(s[k % 4], k / 4);
			memcpy(origin + (delta ? delta[i + k] : (int)((i + k) * 4 * count)), &words,
			       4 * count);
		}
	}
}

INLINE void store_row(uint8_t *origin, const uint32_t *words)
{
	EVERY_VECTOR (i)
		vec_store(origin + 4 * i, vec_load(words + i));
}

/* Leaves each lane's bytes in as many planes as they fill. */
INLINE void load_words(uint32_t *const *planes, const uint8_t *origin,
		       const struct pattern *pattern)
{
	if (pattern->size == 16 && pattern->is_row)
		load_quads(planes, 4, origin, NULL);
	else if (pattern->size == 16)
		load_quads(planes, 4, origin, pattern->delta);
	else if (pattern->size == 8)
		load_quads(planes, 2, origin, pattern->delta);
	else if (pattern->layout == LAYOUT_SCATTERED)
		gather_words(planes[0], origin, pattern->delta);
	else if (pattern->size == 4)
		load_word(planes[0], origin, pattern, LAYOUT_WINDOWS);
	else
		load_narrow_windows(planes[0], origin, pattern);
}

INLINE void store_lanes(uint32_t *const *planes, uint8_t *origin, const struct pattern *pattern,
			uint32_t size)
{
	EACH_LANE (lane, pattern->lanes) {
		uint8_t *to = origin + pattern->delta[lane];
		FOR_UNROLLED (unsigned k = 0; 4 * k < size; k++)
			memcpy(to + 4 * k, &planes[k][lane], size < 4 ? size : 4);
	}
}

INLINE void store_words(uint32_t *const *planes, uint8_t *origin, const struct pattern *pattern)
{
	bool is_whole = pattern->lanes == ALL_LANES;
	if (pattern->size == 16 && pattern->is_row) {
		store_quads(planes, 4, origin, NULL);
	} else if (pattern->size == 16) {
		is_whole ? store_quads(planes, 4, origin, pattern->delta)
			 : store_lanes(planes, origin, pattern, 16);
	} else if (pattern->size == 8) {
		is_whole ? store_quads(planes, 2, origin, pattern->delta)
			 : store_lanes(planes, origin, pattern, 8);
	} else if (pattern->size == 4) {
		pattern->is_row ? store_row(origin, planes[0])
				: store_lanes(planes, origin, pattern, 4);
	} else if (pattern->size == 2 && pattern->is_row) {
		EVERY_VECTOR (i) {
			half_vec halves =
				__builtin_convertvector(vec_load(planes[0] + i), half_vec);
			memcpy(origin + 2 * i, &halves, sizeof(halves));
		}
	} else {
		pattern->size == 2 ? store_lanes(planes, origin, pattern, 2)
				   : store_lanes(planes, origin, pattern, 1);
	}
}

#endif
