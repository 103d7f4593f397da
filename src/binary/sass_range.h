/* sass_range.h - the values that a register can hold at an instruction, such as a table's index. */
#ifndef KREPLAY_BINARY_SASS_RANGE_H
#define KREPLAY_BINARY_SASS_RANGE_H

#include "binary/sass.h"

/* Past the size of a constant bank, an extent says nothing. */
enum { UNBOUNDED = 1 << 16 };

/* From `least` to `least + extent`. If that is unbounded, `least` is the sum's constant part. */
struct range {
	int64_t least, extent;
	/* The largest immediate that was added in, which may be a variable's address. Its field is
	 * empty if there was none. */
	struct term addend;
	size_t addend_offset; /* of its instruction */
};

/* Set the first two members and zero the rest. */
struct range_finder {
	const struct sass *code;
	struct span jump_targets; /* 32-bit words, among which are those of computed jumps */
	bool *joins;              /* by 8 bytes of code: whether a branch leads there */
	bool lost;                /* a jump may lead anywhere */
	unsigned steps_left;
};

/* Just before the instruction at `offset`. It looks back only as far as there is one way to come.
 */
struct range range_find(struct range_finder *finder, size_t offset, unsigned reg);
void range_finder_release(struct range_finder *finder);

#endif
