#include "launch/devices.h"

#include "base/budget.h"
#include "base/fiber.h"
#include "base/progress.h"

enum { PAUSE_MILLISECONDS = 5 };

struct dispatch {
	struct devices *devices;
	const struct device_jobs *jobs;
	size_t next;
	bool failed;
	struct error *error;
};

bool devices_open(struct devices *devices, const struct replay_settings *settings,
		  struct error *error)
{
	if (devices->open.count)
		return true;
	struct device *first = device_open(settings, error);

	devices->settings = settings;
	if (first)
		VEC_PUSH(devices->open, first);
	return first;
}

void devices_close(struct devices *devices)
{
	VEC_EACH (device, devices->open)
		device_close(*device);
	VEC_RELEASE(devices->open);
}

static bool serve(struct dispatch *dispatch, struct device *device, struct error *error)
{
	const struct device_jobs *jobs = dispatch->jobs;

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
	bool ok = index < dispatch->devices->open.count
			  ? serve(dispatch, dispatch->devices->open.items[index], &error)
			  : builder_run(dispatch->jobs->builder, IN_ORDER_WANTED, &error);

	if (!ok && !dispatch->failed)
		*dispatch->error = error;
	dispatch->failed |= !ok;
}

bool devices_run(struct devices *devices, const struct device_jobs *jobs, struct error *error)
{
	struct dispatch dispatch = { devices, jobs, 0, false, error };

	if (!jobs->count)
		return true;
	size_t wanted = MIN_OF(device_facts(devices->open.items[0])->gpu_count, jobs->count);

	while (devices->open.count < wanted && !budget_is_spent()) {
		struct device *device =
			device_open_gpu(devices->settings, (unsigned)devices->open.count, error);

		if (!device)
			return false;
		VEC_PUSH(devices->open, device);
	}
	progress_expect(PROGRESS_DEVICE, jobs->count);
	fibers_run(devices->open.count + (jobs->builder != NULL), work, &dispatch);
	return !dispatch.failed;
}
