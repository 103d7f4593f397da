#include "compile/pool.h"

#include <math.h>
#include <time.h>

#include "base/budget.h"
#include "base/fiber.h"
#include "compile/worker_process.h"
#include "worker/protocol.h"

#define START_SECONDS 120.0 /* NVRTC is 100 MB, and may come from a cold disk */
#define REPLY_SECONDS 30.0
#define SHORTEST_EXTENSION_SECONDS 1.0 /* in which even a busy machine gives a worker a turn */
enum { WATCH_MILLISECONDS = 50 };

enum slot_state { SLOT_IDLE, SLOT_WAITING, SLOT_STARTING, SLOT_BUSY };

struct slot {
	struct worker_process child;
	enum slot_state state;
	size_t job;
	bool second_try;
	double start, deadline;
	double cpu_seen, cpu_limit; /* readings of the worker's CPU clock */
};

struct pool {
	struct pool_limits limits;
	const struct wire *setup;
	struct worker_setup child_setup;
	struct slot *slots;
	struct pollfd *watched;
	struct wire message;
	char *compiler;
};

struct pool *pool_new(struct pool_limits limits, const struct wire *setup, const char *scratch)
{
	struct pool *pool = xcalloc(1, sizeof *pool);

	pool->limits = limits;
	pool->setup = setup;
	pool->child_setup =
		(struct worker_setup){ .role = ROLE_COMPILER, .scratch = scratch, .library = -1 };
	pool->slots = xcalloc(limits.workers, sizeof *pool->slots);
	pool->watched = xcalloc(limits.workers, sizeof *pool->watched);
	return pool;
}

static double cpu_seconds(const struct slot *slot)
{
	struct timespec used = { 0 };
	clockid_t clock;

	if (clock_getcpuclockid(slot->child.pid, &clock) == 0)
		clock_gettime(clock, &used);
	return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

/* A job that still computes is not charged for the time in which other programs had the cores. */
static bool extend_deadline(struct slot *slot)
{
	double used = cpu_seconds(slot);

	if (used <= slot->cpu_seen)
		return false;
	slot->cpu_seen = used;
	slot->deadline = wire_now() + fmax(slot->cpu_limit - used, SHORTEST_EXTENSION_SECONDS);
	return true;
}

static bool start_worker(struct pool *pool, struct slot *slot, struct error *error)
{
	if (!worker_process_start(&slot->child, &pool->child_setup, error))
		return false;
	slot->state = SLOT_STARTING;
	slot->deadline = wire_now() + START_SECONDS;
	wire_send(pool->setup, slot->child.socket,
		  slot->deadline); /* a failure shows in the reply */
	return true;
}

static bool send_job(struct pool *pool, struct slot *slot, const struct pool_jobs *jobs,
		     struct error *error)
{
	wire_clear(&pool->message);
	if (!jobs->request(jobs->context, slot->job, &pool->message, error))
		return false;
	wire_send(&pool->message, slot->child.socket, wire_now() + REPLY_SECONDS);
	slot->state = SLOT_BUSY;
	slot->start = wire_now();
	slot->deadline = slot->start + jobs->timeout(jobs->context, slot->job);
	slot->cpu_seen = cpu_seconds(slot);
	slot->cpu_limit = slot->cpu_seen + slot->deadline - slot->start;
	return true;
}

static bool assign(struct pool *pool, struct slot *slot, const struct pool_jobs *jobs,
		   struct error *error)
{
	/* Neither a death between jobs nor what earlier jobs leaked is this kernel's doing. */
	if (slot->child.pid &&
	    (worker_process_is_lost(&slot->child) ||
	     worker_process_resident_bytes(&slot->child) > pool->limits.memory / 2))
		worker_process_stop(&slot->child, NULL);
	return slot->child.pid ? send_job(pool, slot, jobs, error)
			       : start_worker(pool, slot, error);
}

/* Returns whether the job waits for another worker. */
static bool stop_and_forgive(struct slot *slot, bool died, struct strbuf *how)
{
	bool again = worker_process_stop(&slot->child, how) && died && !slot->second_try;

	slot->second_try |= again;
	slot->state = again ? SLOT_WAITING : SLOT_IDLE;
	return again;
}

static bool finish_start(struct pool *pool, struct slot *slot, const struct pool_jobs *jobs,
			 struct error *error)
{
	struct strbuf how = STRBUF_INIT;

	enum wire_status status = wire_receive(&pool->message, slot->child.socket, slot->deadline);

	if (status != WIRE_OK) {
		bool again = stop_and_forgive(slot, status == WIRE_CLOSED, &how);

		error_format(error, "a compiler process did not start (%s)", how.data);
		strbuf_release(&how);
		return again;
	}
	bool loaded = wire_get_number(&pool->message);
	const char *words = wire_get_text(&pool->message);

	if (!loaded)
		return error_set(error, "NVRTC could not be loaded: %s", words);
	if (!pool->compiler)
		pool->compiler = xstrdup(words);
	return send_job(pool, slot, jobs, error);
}

static void finish_job(struct pool *pool, struct slot *slot, const struct pool_jobs *jobs,
		       enum job_end end)
{
	double seconds = wire_now() - slot->start;
	struct strbuf how = STRBUF_INIT;

	if (end == JOB_ANSWERED &&
	    wire_receive(&pool->message, slot->child.socket, wire_now() + REPLY_SECONDS) != WIRE_OK)
		end = JOB_CRASHED;
	slot->state = SLOT_IDLE;
	if (end == JOB_ANSWERED || !stop_and_forgive(slot, end == JOB_CRASHED, &how))
		jobs->finish(jobs->context, slot->job,
			     &(struct job_outcome){ end, seconds, &pool->message, how.data });
	strbuf_release(&how);
}

static bool attend(struct pool *pool, struct slot *slot, bool spoke, const struct pool_jobs *jobs,
		   struct error *error)
{
	bool late = wire_now() > slot->deadline;

	if (slot->state == SLOT_STARTING)
		return !(spoke || late) || finish_start(pool, slot, jobs, error);
	if (spoke)
		finish_job(pool, slot, jobs, JOB_ANSWERED);
	else if (cpu_seconds(slot) > slot->cpu_limit || (late && !extend_deadline(slot)))
		finish_job(pool, slot, jobs, JOB_TIMED_OUT);
	else if (worker_process_resident_bytes(&slot->child) > pool->limits.memory)
		finish_job(pool, slot, jobs, JOB_OVER_MEMORY);
	return true;
}

static void abandon(struct pool *pool, const struct pool_jobs *jobs, size_t next)
{
	for (unsigned i = 0; i < pool->limits.workers; i++)
		if (pool->slots[i].state != SLOT_IDLE)
			finish_job(pool, &pool->slots[i], jobs, JOB_UNDONE);
	for (; next < jobs->count; next++)
		jobs->finish(jobs->context, next, &(struct job_outcome){ .end = JOB_UNDONE });
}

bool pool_run(struct pool *pool, const struct pool_jobs *jobs, struct error *error)
{
	for (size_t next = 0;;) {
		bool working = false;

		if (budget_is_spent()) {
			abandon(pool, jobs, next);
			return true;
		}

		for (unsigned i = 0; i < pool->limits.workers; i++) {
			struct slot *slot = &pool->slots[i];

			if (slot->state == SLOT_IDLE && next < jobs->count)
				*slot = (struct slot){ .child = slot->child,
						       .state = SLOT_WAITING,
						       .job = next++ };
			if (slot->state == SLOT_WAITING && !assign(pool, slot, jobs, error))
				return false;
			working |= slot->state != SLOT_IDLE;
			pool->watched[i] =
				(struct pollfd){ slot->state == SLOT_IDLE ? -1 : slot->child.socket,
						 POLLIN, 0 };
		}
		if (!working)
			return true;
		fiber_poll(pool->watched, pool->limits.workers, WATCH_MILLISECONDS);
		for (unsigned i = 0; i < pool->limits.workers; i++)
			if (pool->slots[i].state != SLOT_IDLE &&
			    !attend(pool, &pool->slots[i], pool->watched[i].revents, jobs, error))
				return false;
	}
}

const char *pool_compiler(const struct pool *pool)
{
	return pool->compiler;
}

void pool_free(struct pool *pool)
{
	if (!pool)
		return;
	for (unsigned i = 0; i < pool->limits.workers; i++)
		worker_process_stop(&pool->slots[i].child, NULL);
	wire_release(&pool->message);
	free(pool->compiler);
	free(pool->watched);
	free(pool->slots);
	free(pool);
}
