/* devices.h - every device that a run may use: one executor per visible GPU, or the CPU device. */
#ifndef KREPLAY_LAUNCH_DEVICES_H
#define KREPLAY_LAUNCH_DEVICES_H

#include "compile/builder.h"
#include "launch/device.h"

/* All zeros: not open. */
struct fleet {
	const struct replay_settings *settings;
	VEC(struct device *)
	devices; /* the first at once, the others when there is work for them */
};

bool fleet_open(struct fleet *fleet, const struct replay_settings *settings, struct error *error);
void fleet_close(struct fleet *fleet);

struct fleet_jobs {
	size_t count;
	void *context;
	/* Gets a device that works, and may leave it failed. Returning false ends all jobs. */
	bool (*run)(void *context, size_t job, struct device *device, struct error *error);
	/* Optional: a builder to run meanwhile, and whether it has built enough for a job. */
	struct builder *builder;
	bool (*is_ready)(void *context, size_t job);
};

/* Starts the jobs in order, each on the next free device. */
bool fleet_run(struct fleet *fleet, const struct fleet_jobs *jobs, struct error *error);

#endif
