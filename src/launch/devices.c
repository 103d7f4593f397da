#include "launch/devices.h"

#include "base/budget.h"
#include "base/fiber.h"
#include "base/progress.h"

enum { PAUSE_MILLISECONDS = 5 };

struct dispatch {
	struct fleet *fleet;
	const struct fleet_jobs *jobs;
	size_t next;
	bool failed;
	struct error *error;
};

bool fleet_open(struct fleet *fleet, const struct replay_settings *settings, struct error *error)
{
	if (fleet->devices.count)
		return true;
	struct device *first = device_open(settings, error);

	fleet->settings = settings;
	if (first)
		VEC_PUSH(fleet->devices, first);
	return first;
}

void fleet_close(struct fleet *fleet)
{
	VEC_EACH (device, fleet->devices)
		device_close(*device);
	VEC_RELEASE(fleet->devices);
}

static bool serve(struct dispatch *dispatch, struct device *device, struct error *error)
{
	const struct fleet_jobs *jobs = dispatch->jobs;

	while (!dispatch->failed && dispatch->next < jobs->count) {
		if (jobs->is_ready && !jobs->is_ready(jobs->context, dispatch->next)) {
			fiber_poll(NULL, 0, PAUSE_MILLISECONDS);
			continue;
		}
		size_t job = dispatch->next++;

		if (!device_restart(device, error) || !jobs->run(jobs->context, job, device, error))
			return false;
		progress_advance(PROGRESS_DEVICE);
	}
	return true;
}

static void work(void *context, size_t index)
{
	struct dispatch *dispatch = context;
	struct error error;
	bool ok = index < dispatch->fleet->devices.count
			  ? serve(dispatch, dispatch->fleet->devices.items[index], &error)
			  : builder_run(dispatch->jobs->builder, IN_ORDER_WANTED, &error);

	if (!ok && !dispatch->failed)
		*dispatch->error = error;
	dispatch->failed |= !ok;
}

bool fleet_run(struct fleet *fleet, const struct fleet_jobs *jobs, struct error *error)
{
	struct dispatch dispatch = { fleet, jobs, 0, false, error };

	if (!jobs->count)
		return true;
	size_t wanted = MIN_OF(device_facts(fleet->devices.items[0])->gpu_count, jobs->count);

	while (fleet->devices.count < wanted && !budget_is_spent()) {
		struct device *device =
			device_open_gpu(fleet->settings, (unsigned)fleet->devices.count, error);

		if (!device)
			return false;
		VEC_PUSH(fleet->devices, device);
	}
	progress_expect(PROGRESS_DEVICE, jobs->count);
	fibers_run(fleet->devices.count + (jobs->builder != NULL), work, &dispatch);
	return !dispatch.failed;
}
