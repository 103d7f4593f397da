/* cache_entry.h - what a builder keeps in the cache. Only builds that gave machine code are kept.
 */
#ifndef KREPLAY_COMPILE_CACHE_ENTRY_H
#define KREPLAY_COMPILE_CACHE_ENTRY_H

#include "compile/job.h"

/* Gives the build its result, if an earlier run left it. */
bool cache_entry_load_build(struct job_context *context, struct build *build);

/* After job_take_reply(), for a build that was not in the cache. */
void cache_entry_store_build(struct job_context *context, const struct build *build,
			     const struct wire *reply);

/* See builder.h. */
bool cache_entry_load_conclusion(struct job_context *context,
				 const struct kernel *const pair[SIDES], struct arena *arena,
				 struct span *conclusion);
void cache_entry_store_conclusion(struct job_context *context,
				  const struct kernel *const pair[SIDES], struct span conclusion);

#endif
