/* video.h - the last operand of a video instruction's row, which holds the selectors of d, a and b.
 *
 * A selector is 0 if none was written. Else it has its digits, the last one lowest; their count;
 * and whether they name halves.
 */
#ifndef KREPLAY_CPU_OPS_VIDEO_H
#define KREPLAY_CPU_OPS_VIDEO_H

#include <stdint.h>

enum {
	SELECTED_OPERANDS = 3,
	SELECTOR_DIGIT_BITS = 3,
	SELECTOR_COUNT_PLACE = 12,
	SELECTOR_HALVES = 1 << 15,
	SELECTOR_BITS = 16,
};

/* Operand 1, 2 or 3 was written with a minus sign. */
#define SELECTOR_MINUS(index) (UINT64_C(1) << (SELECTED_OPERANDS * SELECTOR_BITS + (index)))

#endif
