/* launching.c - opens the devices, and launches schedules while their kernels still compile. */
#include "base/text.h"
#include "compare/run/run_pair.h"
#include "compile/arguments.h"

static bool expects_gpu(const struct replay_settings *settings)
{
	return settings->device == DEVICE_GPU ||
	       (settings->device == DEVICE_AUTO && device_gpu_is_present());
}

static bool check_counts_can_be_had(struct comparison *comparison)
{
	const struct compare_settings *settings = comparison->settings;

	if (settings->count_threshold > 0 &&
	    (comparison->outcome->device == ON_GPU || settings->launch == LAUNCH_NONE))
		return error_set(
			&comparison->error,
			"--count-threshold needs the CPU device's counts: pass --device cpu, and not --launch none");
	return true;
}

bool launching_open(struct comparison *comparison)
{
	struct outcome *outcome = comparison->outcome;

	if (!devices_open(&comparison->devices, &comparison->settings->replay, &comparison->error))
		return false;
	const struct device_facts *facts = device_facts(comparison->devices.open.items[0]);

	outcome->device = facts->is_gpu ? ON_GPU : ON_CPU;
	outcome->device_name = arena_strdup(&outcome->arena, facts->name);
	return check_counts_can_be_had(comparison);
}

/* A GPU is opened even if nothing changed, so that a broken driver shows on the day it breaks. */
bool launching_prepare(struct comparison *comparison)
{
	bool gpu = expects_gpu(&comparison->settings->replay);

	comparison->outcome->device = gpu ? ON_GPU : ON_CPU;
	if (gpu && comparison->settings->launch != LAUNCH_NONE && comparison->has_schedules)
		return launching_open(comparison);
	return check_counts_can_be_had(comparison);
}

void launching_close(struct comparison *comparison)
{
	bool recompiled = false;

	VEC_EACH (device, comparison->devices.open)
		recompiled |= device_facts(*device)->recompiled;
	if (recompiled)
		outcome_note(
			comparison->outcome, false,
			"Some kernels were built for another architecture than the GPU's, so its "
			"driver recompiled them from PTX. Their results and times are of that code.");
	devices_close(&comparison->devices);
}

struct launch_list {
	struct comparison *comparison;
	VEC(struct schedule_pair *) pairs;
};

static bool is_built(void *context, size_t job)
{
	const struct launch_list *list = context;
	const struct pairing *pairing = &list->pairs.items[job]->pairing;

	return builder_has_schedule(list->comparison->builder, pairing->sides[BASE]) &&
	       builder_has_schedule(list->comparison->builder, pairing->sides[HEAD]);
}

static bool launch_pair(void *context, size_t job, struct device *device, struct error *error)
{
	const struct launch_list *list = context;
	struct schedule_pair *pair = list->pairs.items[job];

	for (int side = HEAD; side >= BASE; side--)
		if (pair->pairing.sides[side] &&
		    !arguments_check(list->comparison->builder, pair->pairing.sides[side], error))
			return false;
	return results_judge(list->comparison, pair, device, error);
}

/* Known before any device is opened or anything more compiled, so that other languages need
 * neither. */
static const char *foreign_kernel(const struct schedule *schedule, struct arena *arena)
{
	for (size_t i = 0; schedule && i < schedule->op_count; i++) {
		const struct kernel *kernel = schedule->ops[i].kernel;

		if (kernel && kernel->language == LANGUAGE_OTHER)
			return arena_printf(arena,
					    "kernel '%s' is %s, which is compared as text only",
					    kernel->name, kernel->language_name);
	}
	return NULL;
}

bool launching_run(struct comparison *comparison, size_t first_pair)
{
	struct launch_list list = { .comparison = comparison };

	for (size_t i = first_pair; i < comparison->schedules.count; i++) {
		struct schedule_pair *pair = &comparison->schedules.items[i];
		const char *foreign = pair->to_launch ? foreign_kernel(pair->pairing.sides[HEAD],
								       &comparison->arena)
						      : NULL;

		if (foreign)
			results_report_unjudged(comparison->outcome, pair->pairing.sides[HEAD],
						foreign);
		if (foreign || !pair->to_launch)
			continue;
		builder_want_schedule(comparison->builder, pair->pairing.sides[BASE]);
		builder_want_schedule(comparison->builder, pair->pairing.sides[HEAD]);
		VEC_PUSH(list.pairs, pair);
	}
	struct device_jobs jobs = { list.pairs.count, &list, launch_pair, comparison->builder,
				    is_built };
	bool ok = !jobs.count || (launching_open(comparison) &&
				  devices_run(&comparison->devices, &jobs, &comparison->error));

	VEC_RELEASE(list.pairs);
	return ok;
}
