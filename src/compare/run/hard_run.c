#include "compare/run/hard_run.h"

#include <math.h>

#include "base/budget.h"

/* Work is counted and not timed, so that the same families are tried on every machine. These are
 * about what one core does. */
#define STEPS_PER_SECOND 2e7
#define BYTES_PER_SECOND 7e8
#define HARD_VALUES_PER_SECOND 5e7
#define LAUNCHES_PER_SECOND 1e4

enum { PROBE_STEPS_FACTOR = 16, LEAST_PROBE_STEPS = 1 << 18, GPU_PROBE_STEPS = 1 << 22 };

static double ordinary_steps(const struct run_pair *run, enum side side)
{
	double steps = 0;

	for (size_t i = 0; i < run->sides[side].schedule->op_count; i++)
		steps += (double)run->costs[side][i].counts[CPU_COUNT_INSTRUCTIONS];
	return steps;
}

void hard_run_start(struct hard_run *hard)
{
	struct run_pair *run = hard->run;

	hard->plan = hard_plan_make(run);
	hard->variations = ARENA_NEW(&run->arena, struct variation, hard->plan.inputs.count);
	hard->allowance = run->settings->edge_budget;
	VEC_EACH (input, hard->plan.inputs)
		hard->cost += (double)input->variation.count / HARD_VALUES_PER_SECOND;
	for (int side = 0; side < SIDES; side++) {
		const struct schedule *schedule = run->sides[side].schedule;

		hard->seeds[side] = ARENA_NEW(&run->arena, struct seed, schedule->buffer_count);
		hard->cost += ordinary_steps(run, side) / STEPS_PER_SECOND +
			      (double)schedule->op_count / LAUNCHES_PER_SECOND;
		for (size_t i = 0; i < schedule->buffer_count; i++)
			hard->cost += (double)schedule->buffers[i].size / BYTES_PER_SECOND;
		for (size_t i = 0; i < schedule->op_count; i++)
			hard->cost += run->costs[side][i].gpu_seconds;
	}
}

/* The schedules that wait for their ordinary run come first, so they keep half of --time-budget. */
bool hard_run_affords(const struct hard_run *hard, double launches)
{
	return !hard->gave_out && hard->allowance >= launches * hard->cost &&
	       !budget_is_half_spent();
}

static void release_sides(struct hard_run *hard)
{
	for (int side = 0; side < SIDES; side++)
		instance_release(&hard->sides[side]);
}

void hard_run_recover(struct hard_run *hard)
{
	hard->failure = *device_failure(hard->run->device);
	release_sides(hard);
	hard->gave_out |= !device_restart(hard->run->device, hard->error);
	if (hard->failure.kind == FAILURE_TIMEOUT)
		hard->allowance -= hard->run->settings->edge_budget / 2;
}

/* Hard values are slow to make, so head gets a copy of base's. */
static bool set_up_sides(struct hard_run *hard)
{
	struct instance *base = &hard->sides[BASE], *head = &hard->sides[HEAD];

	*base = hard_plan_instance(&hard->plan, hard->run, BASE, hard->variations,
				   hard->seeds[BASE]);
	*head = instance_like(&hard->run->sides[HEAD]);
	bool ok = instance_set_up(base) && instance_set_up(head);

	for (size_t i = 0; ok && i < hard->plan.inputs.count; i++) {
		const size_t *buffers = hard->plan.inputs.items[i].sides;

		if (hard->variations[i].round)
			ok = device_copy(
				head->device,
				(struct copy){ head->addresses[buffers[HEAD]],
					       base->addresses[buffers[BASE]],
					       base->schedule->buffers[buffers[BASE]].size });
	}
	return ok;
}

enum hard_end hard_run_launch(struct hard_run *hard)
{
	unsigned kills = device_kill_count(hard->run->device);

	release_sides(hard);
	hard->allowance -= hard->cost;
	if (!set_up_sides(hard)) {
		hard_run_recover(hard);
		return HARD_NOT_RUN;
	}
	for (int side = 0; side < SIDES; side++) {
		struct instance *instance = &hard->sides[side];

		if (!instance_finish(instance)) {
			hard->failed_op =
				instance->failed
					? (size_t)(instance->failed - instance->schedule->ops)
					: UNPAIRED;
			hard_run_recover(hard);
			if (hard->failure.kind < FAILURE_FAULT ||
			    device_kill_count(hard->run->device) != kills)
				return HARD_NOT_RUN;
			return side == BASE ? HARD_BASE_FAILS : HARD_HEAD_FAILS;
		}
		if (instance_was_sampled(instance))
			return HARD_NOT_RUN;
	}
	return HARD_RAN;
}

enum hard_end hard_run_probe(struct hard_run *hard)
{
	const struct run_pair *run = hard->run;
	bool gpu = device_facts(run->device)->is_gpu;
	double steps =
		gpu ? GPU_PROBE_STEPS
		    : fmax(PROBE_STEPS_FACTOR * ordinary_steps(run, BASE), LEAST_PROBE_STEPS);
	struct error ignored; /* the hard inputs do without a probe that does not start */

	if (!hard->probe)
		hard->probe = device_open_probe(&run->settings->replay, (uint64_t)steps, &ignored);
	if (!hard->probe || !device_restart(hard->probe, &ignored))
		return HARD_NOT_RUN;
	struct instance instance =
		hard_plan_instance(&hard->plan, run, BASE, hard->variations, hard->seeds[BASE]);

	instance.device = hard->probe;
	hard->allowance -= hard->cost / SIDES;
	enum hard_end end = instance_run(&instance) && !instance_was_sampled(&instance) ? HARD_RAN
			    : device_failure(hard->probe)->kind >= FAILURE_FAULT ? HARD_BASE_FAILS
										 : HARD_NOT_RUN;

	instance_release(&instance);
	return end;
}

void hard_run_release(struct hard_run *hard)
{
	release_sides(hard);
	device_close(hard->probe);
}
