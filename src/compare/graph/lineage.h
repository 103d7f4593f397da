/* lineage.h - how each buffer of a recorded schedule was computed.
 *
 * Kernels are not built yet, so what a launch writes is a guess. The hashes only steer pairing.
 */
#ifndef KREPLAY_COMPARE_GRAPH_LINEAGE_H
#define KREPLAY_COMPARE_GRAPH_LINEAGE_H

#include "capture/capture.h"

/* What a name that `kreplay capture` gave says: "in2@4096", "held0@4096" or "out1". */
enum host_role { HOST_NONE, HOST_UPLOADED, HOST_HELD, HOST_RESULT };

enum host_role buffer_host_role(const struct buffer *buffer);
bool buffer_is_host_input(const struct buffer *buffer);
/* The number in such a name. */
unsigned long buffer_host_ordinal(const struct buffer *buffer);

/* A buffer's contents after some op, or at the start. */
struct value {
	size_t buffer;
	const struct kernel *kernel; /* or NULL: the last that had a part in it */
	struct value **sources;      /* none at the start */
	size_t source_count;
	uint64_t code;       /* of the sources, sizes and wiring of all ops that led to it */
	uint64_t code_fresh; /* the same, without ops that work in place */
	uint64_t shapes;     /* the same as `code`, without the sources */
	uint64_t data;  /* of the inputs' contents, in the order in which those ops take them */
	size_t updates; /* the longest chain of ops in place */
	/* Sets of the inputs that it comes from, which a changed fusion leaves alone. */
	uint64_t input_sizes, input_contents;
	unsigned walks; /* for the user: a bit for each walk that has passed it */
};

/* Each buffer's last value. All of it lives in `arena`. */
struct value **lineage_trace(const struct schedule *schedule, struct arena *arena);

#endif
