#include "compare/run/launching.h"

#include "base/text.h"
#include "compare/pairs/findings.h"
#include "compare/run/results.h"
#include "compile/arguments.h"
#include "compile/builder.h"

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

bool launching_open(struct launcher *launcher)
{
	struct outcome *outcome = launcher->comparison->outcome;

	if (!devices_open(&launcher->devices, &launcher->comparison->settings->replay,
			  &launcher->comparison->error))
		return false;
	const struct device_facts *facts = device_facts(launcher->devices.open.items[0]);

	outcome->device = facts->is_gpu ? ON_GPU : ON_CPU;
	outcome->device_name = arena_strdup(&outcome->arena, facts->name);
	return check_counts_can_be_had(launcher->comparison);
}

/* A GPU is opened even if nothing changed, so that a broken driver shows on the day it breaks. */
bool launching_prepare(struct launcher *launcher, bool has_schedules)
{
	bool gpu = expects_gpu(&launcher->comparison->settings->replay);

	launcher->comparison->outcome->device = gpu ? ON_GPU : ON_CPU;
	if (gpu && launcher->comparison->settings->launch != LAUNCH_NONE && has_schedules)
		return launching_open(launcher);
	return check_counts_can_be_had(launcher->comparison);
}

void launching_close(struct launcher *launcher)
{
	bool recompiled = false;

	VEC_EACH (device, launcher->devices.open)
		recompiled |= device_facts(*device)->recompiled;
	if (recompiled)
		outcome_note(
			launcher->comparison->outcome, false,
			"Some kernels were built for another architecture than the GPU's, so its "
			"driver recompiled them from PTX. Their results and times are of that code.");
	devices_close(&launcher->devices);
}

struct launch_list {
	struct launcher *launcher;
	VEC(struct schedule_pair *) pairs;
};

static bool is_built(void *context, size_t job)
{
	const struct launch_list *list = context;
	const struct pairing *pairing = &list->pairs.items[job]->pairing;

	return builder_has_schedule(list->launcher->builder, pairing->sides[BASE]) &&
	       builder_has_schedule(list->launcher->builder, pairing->sides[HEAD]);
}

static bool launch_pair(void *context, size_t job, struct device *device, struct error *error)
{
	const struct launch_list *list = context;
	struct schedule_pair *pair = list->pairs.items[job];

	for (int side = HEAD; side >= BASE; side--)
		if (pair->pairing.sides[side] &&
		    !arguments_check(list->launcher->builder, pair->pairing.sides[side], error))
			return false;
	return results_judge(list->launcher->comparison, list->launcher->builder, pair, device,
			     error);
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

bool launching_run(struct launcher *launcher, const struct pairs *pairs, size_t first_pair)
{
	struct launch_list list = { .launcher = launcher };

	for (size_t i = first_pair; i < pairs->schedules.count; i++) {
		struct schedule_pair *pair = &pairs->schedules.items[i];
		const char *foreign = pair->to_launch ? foreign_kernel(pair->pairing.sides[HEAD],
								       &launcher->comparison->arena)
						      : NULL;

		/* Until results_judge() knows better. */
		launcher->comparison->outcome->results.unjudged += pair->changed;
		if (foreign)
			results_report_unjudged(launcher->comparison->outcome,
						pair->pairing.sides[HEAD], foreign);
		if (foreign || !pair->to_launch)
			continue;
		builder_want_schedule(launcher->builder, pair->pairing.sides[BASE]);
		builder_want_schedule(launcher->builder, pair->pairing.sides[HEAD]);
		VEC_PUSH(list.pairs, pair);
	}
	struct device_jobs jobs = { list.pairs.count, &list, launch_pair, launcher->builder,
				    is_built };
	bool ok = !jobs.count ||
		  (launching_open(launcher) &&
		   devices_run(&launcher->devices, &jobs, &launcher->comparison->error));

	VEC_RELEASE(list.pairs);
	return ok;
}
