/* pool.h - long-lived compiler processes, each job under a deadline and a memory cap.
 *
 * A worker holds one job at a time, so a crash or hang is charged to exactly one kernel. A job
 * whose worker was killed from outside gets a second one.
 */
#ifndef KREPLAY_COMPILE_POOL_H
#define KREPLAY_COMPILE_POOL_H

#include "base/error.h"
#include "base/wire.h"

struct pool;

struct pool_limits {
	unsigned workers;
	uint64_t memory; /* resident bytes of one worker */
};

enum job_end { JOB_ANSWERED, JOB_TIMED_OUT, JOB_OVER_MEMORY, JOB_CRASHED, JOB_UNDONE };

struct job_outcome {
	enum job_end end;
	double seconds;
	struct wire *reply; /* if it was answered */
	const char *how;    /* if it crashed */
};

struct pool_jobs {
	size_t count; /* `finish` may raise it */
	void *context;
	bool (*request)(void *context, size_t job, struct wire *request, struct error *error);
	double (*timeout)(void *context, size_t job); /* seconds, from when a worker takes it */
	void (*finish)(void *context, size_t job, const struct job_outcome *outcome);
};

/* `setup`, every worker's first request, and `scratch` must outlive the pool. Workers start when
 * there is work for them. */
struct pool *pool_new(struct pool_limits limits, const struct wire *setup, const char *scratch);

/* Finishes every job, in any order: as JOB_UNDONE once the time budget is spent. Fails only if
 * workers cannot be had. */
bool pool_run(struct pool *pool, const struct pool_jobs *jobs, struct error *error);

/* What the workers loaded; NULL before the first has. */
const char *pool_compiler(const struct pool *pool);

/* Kills and reaps the workers. Accepts NULL. */
void pool_free(struct pool *pool);

#endif
