/* scratch.h - whether a buffer that differs, while the outputs agree, was only laid out anew.
 *
 * The other explanation is a wrong result that the outputs do not show, as an argmax hides most
 * errors in its input. Further runs of head tell the two apart.
 */
#ifndef KREPLAY_COMPARE_RUN_SCRATCH_H
#define KREPLAY_COMPARE_RUN_SCRATCH_H

#include "compare/run/reading.h"

enum scratch_verdict {
	SCRATCH_RELAID,
	SCRATCH_UNKNOWN, /* one launch's workspace, or else a result that the host did not read */
	SCRATCH_WRONG,
	SCRATCH_FAILED, /* the device did, and both sides' results are lost */
};

/* Whether the buffer is no output, and a launch reads what was last written to it. `writer` is the
 * last op of head that may write it. */
bool scratch_may_be(const struct run_pair *run, struct buffer_pair buffers, size_t writer);

/* For one that may be scratch. The plan must compare only the others, and those must agree. */
enum scratch_verdict scratch_judge(struct run_pair *run, struct buffer_pair buffers, size_t writer,
				   const struct slack *slack);

#endif
