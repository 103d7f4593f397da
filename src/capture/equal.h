/* equal.h - whether two kernels, or two schedules, are the same in all but ids and places. */
#ifndef KREPLAY_CAPTURE_EQUAL_H
#define KREPLAY_CAPTURE_EQUAL_H

#include "capture/capture.h"

/* A kernel with a shortfall is the same as no other. */
bool kernels_are_same(const struct kernel *a, const struct kernel *b);

/* Finds kernels in a capture. Set `capture`, and leave the rest zeros. */
struct kernel_index {
	const struct capture *capture;
	struct map firsts; /* identity -> an item of its list of kernels; filled when needed */
	size_t expected;   /* the item after the last one found */
};

/* An item of the capture's list that is the same as `kernel`, or NULL. Among several of one
 * identity it may be missed. */
struct kernel **kernel_index_find_same(struct kernel_index *index, const struct kernel *kernel);
/* Fills `firsts`, and sets for each item the place of the first with its identity, unless NULL. */
void kernel_index_fill(struct kernel_index *index, size_t *first_of);
void kernel_index_release(struct kernel_index *index);

/* With buffers and ops in the same order. Their names are not looked at. */
bool schedules_are_same(const struct schedule *a, const struct schedule *b);

#endif
