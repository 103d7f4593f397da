/* grid.c - blocks run in waves that grow eightfold. After each, the instructions counted so far
 * decide whether the rest fits the budget and whether more cores are worth starting.
 *
 * A cluster counts as one block here, until the outcome is complete. */
#include "cpu/run/grid.h"

#include "cpu/run/cluster.h"
#include "cpu/run/global_races.h"
#include "cpu/run/line_records.h"

#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
	MOST_WORKERS = 256,
	WAVE_GROWTH = 8,
	STEPS_PER_WORKER = 100000, /* less work does not repay starting a thread */
	STEPS_PER_CLAIM = 10000,
	MOST_RESIDENT_BLOCKS = 1024,
	MOST_WAITING_BLOCKS = 256, /* what 8 multiprocessors hold at most */
	TURNS_OF_A_STALL = 256,
};

typedef unsigned __int128 wide;

/* `count` blocks, evenly spread over the `span` that begins at `first` and ending with its last. */
struct wave {
	uint64_t first, span, count, claim;
	bool leading;     /* take the first ones instead: a block may wait for those before it */
	bool has_stalled; /* after `count` blocks, at one that waits for a later one */
	_Atomic uint64_t next, failed; /* positions in the wave */
};

struct worker {
	const struct grid *grid;
	struct wave *wave;
	struct cluster *cluster;
	uint64_t steps, failed;
	pthread_t thread;
};

static void note_failure(struct worker *worker, uint64_t position)
{
	worker->failed = position;
	uint64_t lowest = atomic_load(&worker->wave->failed);
	while (position < lowest &&
	       !atomic_compare_exchange_weak(&worker->wave->failed, &lowest, position))
		;
}

/* A persistent kernel counts on all its blocks being resident, though its launch does not say so.
 */
static bool may_wait_for_later_blocks(const struct grid *grid)
{
	return grid->program->ordered &&
	       (wide)grid->blocks[0] * grid->blocks[1] * grid->blocks[2] <= MOST_WAITING_BLOCKS;
}

/* Gives up, with BLOCK_POLLING, on a cluster that seems to wait for others. */
static enum block_status run_cluster(const struct grid *grid, struct cluster *cluster,
				     uint64_t number)
{
	enum block_status status = cluster_start(cluster, number);
	for (uint64_t idle = 0; status == BLOCK_POLLING;) {
		uint64_t signals = cluster->signals;
		if (idle == TURNS_OF_A_STALL && may_wait_for_later_blocks(grid))
			break;
		status = cluster_resume(cluster);
		idle = signals == cluster->signals ? idle + 1 : 0;
	}
	return status;
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct wave *wave = worker->wave;
	if (!worker->cluster && !(worker->cluster = cluster_new(worker->grid)))
		return NULL;
	for (;;) {
		uint64_t position = atomic_fetch_add(&wave->next, wave->claim);
		for (uint64_t end = position + wave->claim; position < end; position++) {
			if (position >= wave->count || position > atomic_load(&wave->failed))
				return NULL;
			uint64_t within = wave->span == wave->count || wave->leading
						  ? position
						  : (uint64_t)((wide)(position + 1) * wave->span /
							       wave->count) -
							    1;
			enum block_status status =
				run_cluster(worker->grid, worker->cluster, wave->first + within);
			if (status == BLOCK_POLLING) {
				wave->has_stalled = true;
				wave->count = position;
				return NULL;
			}
			worker->steps += worker->cluster->steps;
			if (status == BLOCK_FAILED) {
				note_failure(worker, position);
				return NULL;
			}
		}
	}
}

/* The caller is the first worker. The others block signals, which are the host program's. */
static void run_wave(struct worker *workers, unsigned wanted, struct wave *wave)
{
	unsigned started = 1;
	for (unsigned i = 0; i < wanted; i++)
		workers[i].wave = wave;
	line_records_share(wanted > 1);
	if (wanted > 1) {
		sigset_t all, before;
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, &before);
		while (started < wanted &&
		       pthread_create(&workers[started].thread, NULL, work, &workers[started]) == 0)
			started++;
		pthread_sigmask(SIG_SETMASK, &before, NULL);
	}
	work(&workers[0]);
	while (--started)
		pthread_join(workers[started].thread, NULL);
}

static uint64_t clamp(wide value, uint64_t least, uint64_t most)
{
	return value < least ? least : value > most ? most : (uint64_t)value;
}

/* Plans the next wave, and returns how many workers it deserves. */
static unsigned plan_wave(const struct grid *grid, const struct grid_limits *limits,
			  const struct grid_outcome *so_far, uint64_t steps, struct wave *wave)
{
	uint64_t done = so_far->blocks_run, left = so_far->blocks_launched - done;
	uint64_t each = done ? steps / done + 1 : 0;
	uint64_t spare = steps < limits->grid_budget ? limits->grid_budget - steps : 0;
	*wave = (struct wave){ .first = done, .failed = UINT64_MAX };
	if ((wide)each * left > spare) {
		wave->span = left;
		wave->count = clamp(spare / each, 1, left);
		wave->leading = grid->program->ordered;
	} else {
		wave->span = wave->count = clamp((wide)done * WAVE_GROWTH, 1, left);
	}
	wave->claim = clamp(STEPS_PER_CLAIM / (each + 1), 1, wave->count);
	uint64_t workers = clamp((wide)each * wave->count / STEPS_PER_WORKER, 1, wave->count);
	return grid->program->ordered ? 1 : (unsigned)clamp(workers, 1, limits->threads);
}

static void report_no_memory(struct grid_outcome *outcome)
{
	problem_set(&outcome->problem, CPU_PROBLEM_UNSUPPORTED, CUDA_ERROR_OUT_OF_MEMORY,
		    "the CPU device has no memory for the kernel's blocks");
}

/* Returns whether a block has stalled. It is then the first worker's. */
static bool run_waves(const struct grid *grid, const struct grid_limits *limits,
		      struct worker *workers, struct grid_outcome *outcome)
{
	for (uint64_t covered = 0, steps = 0; covered < outcome->blocks_launched;) {
		struct wave wave;
		unsigned wanted = plan_wave(grid, limits, outcome, steps, &wave);
		run_wave(workers, wanted, &wave);
		if (!workers[0].cluster) {
			report_no_memory(outcome);
			return false;
		}
		for (unsigned i = 0; i < wanted; i++) {
			steps += workers[i].steps;
			workers[i].steps = 0;
			if (wave.failed != UINT64_MAX && workers[i].failed == wave.failed) {
				outcome->problem = *workers[i].cluster->problem;
				return false;
			}
		}
		covered += wave.span;
		outcome->blocks_run += wave.count;
		if (wave.has_stalled)
			return true;
	}
	return false;
}

/* All blocks that have not run exist at once and take turns. After a stall, the first unfinished
 * one gets as many turns as all others, so that an endless wait soon passes its budget. */
static void run_resident(const struct grid *grid, struct worker *workers, bool has_stalled,
			 struct grid_outcome *outcome)
{
	const uint64_t first = outcome->blocks_run, count = outcome->blocks_launched - first;
	while (outcome->blocks_run < outcome->blocks_launched) {
		uint64_t turns = has_stalled ? count : 1;
		for (uint64_t i = 0; i < count; i++) {
			struct cluster *cluster = workers[i].cluster;
			if (cluster && cluster->status == BLOCK_DONE)
				continue;
			if (cluster) {
				while (cluster_resume(cluster) == BLOCK_POLLING && --turns)
					;
			} else if ((cluster = workers[i].cluster = cluster_new(grid))) {
				cluster_start(cluster, first + i);
			} else {
				report_no_memory(outcome);
				return;
			}
			if (cluster->status == BLOCK_FAILED) {
				outcome->problem = *cluster->problem;
				return;
			}
			outcome->blocks_run += cluster->status == BLOCK_DONE;
			turns = 1;
		}
	}
}

static void collect(struct worker *workers, size_t count, struct grid_outcome *outcome)
{
	for (size_t i = 0; i < count; i++) {
		for (uint32_t rank = 0; workers[i].cluster && rank < workers[i].cluster->count;
		     rank++)
			block_add_counts(workers[i].cluster->blocks[rank], outcome->counts);
		cluster_free(workers[i].cluster);
	}
	if (outcome->problem.kind) {
		*outcome = (struct grid_outcome){ .problem = outcome->problem };
		return;
	}
	for (int kind = 0; outcome->blocks_run && kind < CPU_COUNT_KINDS; kind++)
		outcome->counts[kind] =
			clamp((wide)outcome->counts[kind] * outcome->blocks_launched /
				      outcome->blocks_run,
			      0, UINT64_MAX);
}

void grid_run(const struct grid *grid, const struct grid_limits *limits,
	      struct grid_outcome *outcome)
{
	struct grid_limits capped = *limits;
	capped.threads = (unsigned)clamp(limits->threads, 1, MOST_WORKERS);
	*outcome = (struct grid_outcome){ .blocks_launched = (uint64_t)grid->blocks[0] *
							     grid->blocks[1] * grid->blocks[2] /
							     cluster_size(grid) };
	if (limits->cooperative &&
	    outcome->blocks_launched * cluster_size(grid) > MOST_RESIDENT_BLOCKS) {
		*outcome = (struct grid_outcome){ 0 };
		problem_set(&outcome->problem, CPU_PROBLEM_UNSUPPORTED, CUDA_ERROR_NOT_SUPPORTED,
			    "the CPU device holds at most %d blocks of a cooperative launch",
			    MOST_RESIDENT_BLOCKS);
		return;
	}
	size_t count = limits->cooperative || may_wait_for_later_blocks(grid)
			       ? outcome->blocks_launched
			       : capped.threads;
	struct worker *workers = calloc(count, sizeof(*workers));
	if (!workers) {
		*outcome = (struct grid_outcome){ 0 };
		report_no_memory(outcome);
		return;
	}
	for (size_t i = 0; i < count; i++)
		workers[i] = (struct worker){ .grid = grid, .failed = UINT64_MAX };

	/* The host program may have chosen another rounding, or to flush subnormals. New threads
	 * inherit what is set here. */
	fenv_t host;
	fegetenv(&host);
	fesetenv(FE_DFL_ENV);
	global_races_begin(grid);
	if (limits->cooperative || run_waves(grid, &capped, workers, outcome))
		run_resident(grid, workers, !limits->cooperative, outcome);
	global_races_end();
	fesetenv(&host);
	collect(workers, count, outcome);
	free(workers);
	outcome->blocks_launched *= cluster_size(grid);
	outcome->blocks_run *= cluster_size(grid);
}
