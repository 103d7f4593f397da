#include "launch/stopwatch.h"

#include <math.h>

#include "base/wire.h"
#include "compile/arguments.h"

enum { WARM_UPS = 2, FEWEST_SAMPLES = 3, USUAL_FEWEST_SAMPLES = 10, MOST_SAMPLES = 4000 };
#define WANTED_UNCERTAINTY 0.01
/* Events resolve about half a microsecond, and no change under a whole one is reported. */
#define FINE_ENOUGH_SECONDS 1e-7
#define SHORTEST_SECONDS 1e-9
#define T_QUANTILE 2.26 /* of 95% at ten samples; it only falls with more */

struct lane {
	struct instance *instance;
	VEC(struct copy) restores;
	VEC(double) samples; /* a row for each run: every op, then the total */
};

/* Keeps a copy of each buffer that a run may both read and write, to start every run alike. */
static bool keep_inputs(struct lane *lane)
{
	const struct instance *instance = lane->instance;
	const struct schedule *schedule = instance->schedule;
	unsigned *access = xcalloc(schedule->buffer_count, sizeof *access);
	bool ok = true;

	for (const struct op *op = schedule->ops; op < schedule->ops + schedule->op_count; op++)
		for (size_t i = 0; i < op->ref_count; i++)
			access[op->refs[i].buffer] |=
				arguments_access(instance->builder, op, &op->refs[i]);
	for (size_t i = 0; ok && i < schedule->buffer_count; i++) {
		struct copy restore = { instance->addresses[i], 0, schedule->buffers[i].size };

		if (access[i] != ACCESS_BOTH || !restore.size)
			continue;
		ok = device_allocate(instance->device, restore.size, &restore.from) &&
		     device_copy(instance->device,
				 (struct copy){ restore.from, restore.to, restore.size });
		VEC_PUSH(lane->restores, restore);
	}
	free(access);
	return ok;
}

static bool take_sample(struct lane *lane)
{
	const struct instance *instance = lane->instance;
	struct timed_run run = { instance->schedule, instance->functions, instance->addresses,
				 lane->restores.items, lane->restores.count };
	double *seconds = xcalloc(run.schedule->op_count, sizeof *seconds), total = 0;
	bool ok = device_time(instance->device, &run, seconds);

	for (size_t i = 0; i < run.schedule->op_count; i++) {
		VEC_PUSH(lane->samples, fmax(seconds[i], SHORTEST_SECONDS));
		total += seconds[i];
	}
	VEC_PUSH(lane->samples, fmax(total, SHORTEST_SECONDS));
	free(seconds);
	return ok;
}

/* The first run, step by step, also has the driver load and compile every kernel. */
static bool prepare(struct lane *lane, struct arena *arena, struct times *times)
{
	struct instance *instance = lane->instance;
	const struct schedule *schedule = instance->schedule;
	bool ok = instance_set_up(instance) && keep_inputs(lane) && instance_finish(instance);

	times->ops = ARENA_NEW(arena, struct measure, schedule->op_count);
	times->occupancy = ARENA_NEW(arena, double, schedule->op_count);
	for (size_t i = 0; ok && i < schedule->op_count; i++)
		ok = !schedule->ops[i].kernel ||
		     device_occupancy(instance->device, &schedule->ops[i], instance->functions[i],
				      &times->occupancy[i]);
	for (int i = 0; ok && i < WARM_UPS; i++)
		ok = take_sample(lane);
	lane->samples.count = 0;
	return ok;
}

double stopwatch_uncertainty(const struct measure *measure)
{
	return isnan(measure->spread) ? INFINITY
				      : T_QUANTILE * measure->spread / sqrt((double)measure->count);
}

/* Returns whether every time is known well enough. */
static bool summarise(const struct lane *lane, struct times *times)
{
	size_t width = lane->instance->schedule->op_count + 1, runs = lane->samples.count / width;
	double *column = xcalloc(runs, sizeof *column);
	bool known = true;

	for (size_t i = 0; i < width; i++) {
		struct measure *measure = i + 1 < width ? &times->ops[i] : &times->total;

		for (size_t run = 0; run < runs; run++)
			column[run] = lane->samples.items[run * width + i];
		*measure = measure_of_samples(column, runs);
		known &= stopwatch_uncertainty(measure) <=
			 fmax(WANTED_UNCERTAINTY, FINE_ENOUGH_SECONDS / measure->value);
	}
	free(column);
	return known;
}

static bool sample_in_turns(struct lane *lanes, size_t count, double seconds, struct times *times)
{
	double deadline = wire_now() + seconds;

	for (size_t runs = 1, next_look = USUAL_FEWEST_SAMPLES;; runs++) {
		/* A B, B A: a clock that drifts then weighs on both alike. */
		for (size_t i = 0; i < count; i++)
			if (!take_sample(&lanes[runs % 2 ? i : count - 1 - i]))
				return false;
		bool last = runs == MOST_SAMPLES ||
			    (runs >= FEWEST_SAMPLES && wire_now() > deadline),
		     known = true;

		if (runs < next_look && !last)
			continue;
		for (size_t i = 0; i < count; i++)
			known &= summarise(&lanes[i], &times[i]);
		if (known || last)
			return true;
		next_look += (next_look + 7) / 8 * 2;
	}
}

static bool measure_once(struct instance *instances, size_t count, double seconds,
			 struct arena *arena, struct times *times)
{
	struct lane *lanes = xcalloc(count, sizeof *lanes);
	bool ok = true;

	for (size_t i = 0; i < count; i++) {
		lanes[i].instance = &instances[i];
		ok = ok && prepare(&lanes[i], arena, &times[i]);
	}
	ok = ok && sample_in_turns(lanes, count, seconds, times);
	for (size_t i = 0; i < count; i++) {
		VEC_EACH (restore, lanes[i].restores)
			device_free(instances[i].device, restore->from);
		instance_release(&instances[i]);
		VEC_RELEASE(lanes[i].restores);
		VEC_RELEASE(lanes[i].samples);
	}
	free(lanes);
	return ok;
}

bool stopwatch_measure(struct instance *instances, size_t count, double seconds,
		       struct arena *arena, struct times *times)
{
	struct device *device = instances->device;
	unsigned kills = device_kill_count(device);
	struct error error;

	if (measure_once(instances, count, seconds, arena, times))
		return true;
	if (device_kill_count(device) == kills)
		return false;
	return device_restart(device, &error)
		       ? measure_once(instances, count, seconds, arena, times)
		       : device_fail(device, FAILURE_CRASH, "%s", error.message);
}
