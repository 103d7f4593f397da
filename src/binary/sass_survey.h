/* sass_survey.h - what one pass over a function's instructions finds.
 *
 * Decoding is over half of the time that a cubin takes to read, and most functions recur, on the
 * other side or in another library. So a survey is made once for each distinct code.
 */
#ifndef KREPLAY_BINARY_SASS_SURVEY_H
#define KREPLAY_BINARY_SASS_SURVEY_H

#include <pthread.h>

#include "base/arena.h"
#include "base/hash.h"
#include "base/map.h"
#include "binary/sass.h"

enum { CONSTANT_BANK = 3, ADDRESS_BANK = 4 };

struct survey {
	struct digest digest; /* of the code as it is */
	uint64_t dataflow;    /* a quick hash that the names of registers do not change */
	uint32_t counts[CLASS_COUNT];
	/* The offsets of instructions that may read bank 3 or 4, or the address of bank 3. */
	VEC(size_t) data_uses;
};

/* All zeros is an empty set, which threads may share. Its owner releases the arena. */
struct surveys {
	const struct surveys *sibling; /* NULL, or more to look among, to which nobody adds */
	pthread_mutex_t lock;
	struct arena arena;
	struct map by_digest;
};

const struct survey *sass_survey(struct surveys *surveys, const struct sass *code);

#endif
