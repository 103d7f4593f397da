/* sample.h - what is kept of an input that is too large to record, and the stand-in made from it.
 *
 * A sample is rows of SAMPLE_ROW bytes, taken in order from all over the input, each at a multiple
 * of that size. Nothing here allocates, since the hook uses it too.
 */
#ifndef KREPLAY_BASE_SAMPLE_H
#define KREPLAY_BASE_SAMPLE_H

#include "base/span.h"

/* A row holds whole elements of any dtype, and whole records of 2, 3, 4, 6 or 12 words. */
enum { SAMPLE_ROW = 48, SAMPLE_SIZE = 512 * SAMPLE_ROW };

/* Fills SAMPLE_SIZE bytes from an input that is no smaller. With `read_all`, they include the
 * largest 32-bit word of each 32nd of the input, since one rare index may be all that overflows. */
void sample_take(struct span input, bool read_all, char *sample);
/* 48 bits, never 0. It can show that two inputs differ, but not that they are the same. */
uint64_t sample_checksum(struct span input);

/* Writes `size` bytes, from `offset` on, of a stand-in of `total` bytes. It holds each row once,
 * near where it came from. Its other values are drawn by `key` from the same column of the rows
 * nearby, so it has no period that could hide a wrong index. The sample has at least one row. */
void sample_expand(struct span sample, uint64_t total, uint64_t key, uint64_t offset, char *bytes,
		   size_t size);

#endif
